//! How long a window takes on a device, estimated from the model's shape.
//!
//! The weights are instructions on a Cortex-M4, rounded from `misfit emulate --profile`. A test
//! holds the total to within a factor of three of that count.

use misfit_core::internals::Centres;
use misfit_core::internals::features::{Block, Fft};

use super::ModelFile;

/// A Cortex-M4 at 64 MHz, as on the micro:bit, that takes 1.5 cycles for an instruction.
const INSTRUCTIONS_A_SECOND: f64 = 64e6 / 1.5;

/// Calls, checks, the alarm and the trend.
const PER_WINDOW: f64 = 1500.0;
const PER_NEW_SAMPLE: f64 = 15.0;
/// A model of events takes each sample by itself, also between events.
const PER_SAMPLE_OF_EVENTS: f64 = 400.0;
/// For each sample that a block reads.
const PER_SAMPLE_READ: f64 = 12.0;
/// For each point and stage of an FFT.
const PER_POINT_16_BITS: f64 = 3.0;
const PER_POINT_32_BITS: f64 = 5.0;
/// A logarithm, scaling, the residual and the limits.
const PER_FEATURE: f64 = 120.0;
const PER_WEIGHT: f64 = 2.0;
/// The least certain of these, since a codebook's search drops a centre as soon as it cannot win.
const PER_CODEBOOK_BYTE: f64 = 7.0;
const PER_STATES_CENTRE: f64 = 55.0;
const PER_STATES_BYTE: f64 = 2.0;
/// For each feature, if the window lies beside the path.
const PER_PATH_FEATURE: f64 = 100.0;

impl ModelFile {
    /// The estimated instructions of a Cortex-M4 from one verdict to the next.
    pub fn estimated_instructions(&self) -> f64 {
        let (model, contents) = (self.model(), self.contents());
        let window = model.window() as f64;
        let blocks: f64 = contents.recipe.blocks.iter().map(|it| block_cost(it, window)).sum();
        let channel = match model.has_events() {
            true => PER_SAMPLE_OF_EVENTS * model.hop() as f64,
            false => PER_NEW_SAMPLE * window.min(model.hop() as f64) + blocks,
        };
        let layers = contents.network.encoder.iter().chain(contents.network.decoder.iter());
        let weights: usize = layers.map(|layer| layer.products()).sum();
        let search = match contents.scoring.centres {
            Centres::Codebook(codebook) => PER_CODEBOOK_BYTE * codebook.centres.len() as f64,
            Centres::States(states) => {
                let each = states.iter(model.feature_count(), model.code_len());
                let centres: usize = each.map(|state| state.centre_count()).sum();
                PER_STATES_CENTRE * centres as f64 + PER_STATES_BYTE * states.records.len() as f64
            }
            Centres::None => 0.0,
        };
        PER_WINDOW
            + channel * model.channel_count() as f64
            + PER_FEATURE * model.feature_count() as f64
            + PER_WEIGHT * weights as f64
            + search
            + PER_PATH_FEATURE
                * (contents.scoring.paths.ends.len() / 2 * model.feature_count()) as f64
    }

    /// The time that they take at 64 MHz.
    pub fn estimated_seconds(&self) -> f64 {
        self.estimated_instructions() / INSTRUCTIONS_A_SECOND
    }
}

fn block_cost(block: Block, window: f64) -> f64 {
    let count = |samples: f64, frame: f64, stride: f64| ((samples - frame) / stride).floor() + 1.0;
    let half_overlapped = |samples: f64, frame: f64| {
        count(samples, frame, frame / 2.0).max(1.0) * frame_cost(frame, Fft::Bits32)
    };
    match block {
        Block::Samples => 0.0,
        // Its work is done as the samples come.
        Block::Event(_) => 0.0,
        Block::Statistics(_) | Block::Segments(_) => PER_SAMPLE_READ * window,
        Block::Spectrum(spectrum) => {
            let frames = count(window, spectrum.frame.into(), spectrum.stride.into());
            let new_frames = frames - f64::from(spectrum.kept_frames);
            new_frames * frame_cost(spectrum.frame.into(), spectrum.fft)
        }
        Block::Velocity(velocity) => half_overlapped(window, velocity.frame.into()),
        Block::Envelope(envelope) => {
            let samples = window / f64::from(1u32 << envelope.run_log2);
            PER_SAMPLE_READ * window + half_overlapped(samples, envelope.frame.into())
        }
    }
}

fn frame_cost(frame: f64, fft: Fft) -> f64 {
    let stages = frame.log2().ceil();
    let per_point = if fft == Fft::Bits16 { PER_POINT_16_BITS } else { PER_POINT_32_BITS };
    PER_SAMPLE_READ * frame + per_point * stages * stages.exp2()
}
