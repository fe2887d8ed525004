//! Lets recordings of known faults choose the front end. They are only ever scored, never fitted.

use anyhow::{Result, ensure};
use misfit_core::Detector;

use super::train::{TrainOptions, Trained, train};
use crate::data::{Dataset, ReadOptions, Source};
use crate::findings::Finding;
use crate::model::ModelFile;
use crate::plan::{Features, SignalOptions};
use crate::progress::{Cancelled, OnProgress};
use crate::stream;

/// Other windows are this many times longer or shorter, since a smaller step changes little.
const WINDOW_FACTOR: u16 = 4;
/// A longer window would outgrow the RAM of a small board, which nobody has asked for.
const LONGEST_WINDOW: u16 = 2048;
/// A front end that leaves fewer normal windows may catch more only because its threshold is a guess.
const ENOUGH_WINDOWS: usize = 100;
/// However many faults there are, a smaller gain does not outweigh what is known to suit most faults.
const LEAST_GAIN: f64 = 0.02;

/// Reads the columns of `dataset` from recordings of faults. Every row counts, whatever its label.
pub fn read_faults(
    dataset: &Dataset,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
) -> Result<Dataset> {
    let options = ReadOptions { label: Some("none".into()), ..options.clone() };
    Dataset::read_as(sources, &options, Some(dataset.layout.wanted()), progress)
}

/// Trains with each of a few front ends, and keeps the one that catches most of one half of the
/// `faults` at the same share of false alarms. A finding says what it catches of the other half.
pub fn train_against(
    dataset: &Dataset,
    faults: &Dataset,
    options: &TrainOptions,
    progress: &mut OnProgress,
) -> Result<Trained> {
    let mut best = train(dataset, options, progress)?;
    let by_default = Catch::of(&best.file, faults)?;
    ensure!(
        by_default.choosing.windows + by_default.held_back.windows > 0,
        "the known faults make no window of {} rows; record them for longer",
        best.file.model().window()
    );
    // Twice the standard error of a share of one half: a smaller gain may be chance.
    let margin = (by_default.choosing.windows as f64).sqrt().recip().max(LEAST_GAIN);
    let (mut catch, mut to_beat, mut tried) = (by_default, by_default.choosing.share() + margin, 1);
    for signal in alternatives(&options.signal, &best.file) {
        if to_beat >= 1.0 {
            break;
        }
        let trained = match train(dataset, &TrainOptions { signal, ..options.clone() }, progress) {
            Err(error) if error.is::<Cancelled>() => return Err(error),
            Ok(trained) if trained.windows >= ENOUGH_WINDOWS.min(best.windows) => trained,
            // It does not suit the data, the other options or the budget.
            _ => continue,
        };
        let its = Catch::of(&trained.file, faults)?;
        tried += 1;
        if its.choosing.share() > to_beat && its.held_back.windows > 0 {
            (best, catch, to_beat) = (trained, its, its.choosing.share());
        }
    }
    // Where nothing was chosen, no fault has had a say.
    let unseen = if tried == 1 { catch.all() } else { catch.held_back };
    best.findings.push(Finding::KnownFaults {
        front_ends: tried,
        windows: unseen.windows,
        caught: unseen.share(),
        caught_by_default: (catch != by_default).then(|| by_default.held_back.share()),
    });
    Ok(best)
}

/// Front ends that differ from the `default` model's in one thing that was not `asked` for.
fn alternatives(asked: &SignalOptions, default: &ModelFile) -> Vec<SignalOptions> {
    let (contents, mut all) = (default.contents(), Vec::new());
    let (window, spectrum) = (contents.sampling.window, contents.recipe.spectrum());
    // The rows of a table are its features, and events have just one front end.
    if (window == 1 && contents.sampling.rate_hz.is_none()) || contents.recipe.event().is_some() {
        return all;
    }
    if asked.window.is_none() {
        // A long window shows a faint, lasting fault. A short one shows a knock, and so does a
        // spectrum with few bands; without bands, try a longer one again.
        let longer = window.saturating_mul(WINDOW_FACTOR);
        let other = match spectrum {
            Some(_) => window / WINDOW_FACTOR,
            None => longer.saturating_mul(WINDOW_FACTOR),
        };
        let lengths = [longer, other].map(|length| length.min(LONGEST_WINDOW));
        let lengths = lengths.into_iter().filter(|&length| length != window);
        all.extend(lengths.map(|length| SignalOptions { window: Some(length), ..asked.clone() }));
    }
    if asked.features == Features::Auto && asked.bands.is_none() && !asked.log_bands {
        let with = |features, bands| SignalOptions { features, bands, ..asked.clone() };
        match spectrum {
            Some(spectrum) => all.extend([
                with(Features::Spectrum, Some(2 * spectrum.band_count() as u16)),
                with(Features::Stats, None),
            ]),
            None if window > 1 => all.push(with(Features::Raw, None)),
            None => {}
        }
    }
    all
}

/// What a model catches of each half of the faults.
#[derive(Clone, Copy, Default, PartialEq)]
struct Catch {
    choosing: Count,
    held_back: Count,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Count {
    windows: usize,
    caught: usize,
}

impl Count {
    fn share(self) -> f64 {
        self.caught as f64 / self.windows.max(1) as f64
    }
}

impl Catch {
    /// Every other recording is held back or, if there is just one, its second half.
    fn of(file: &ModelFile, faults: &Dataset) -> Result<Self> {
        let model = file.model();
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory)?;
        let (mut catch, faults) = (Self::default(), &*stream::completed(&model, faults)?);
        for (index, (source, step)) in stream::replay(&model, faults).enumerate() {
            let Some(verdict) = stream::push(&mut detector, &step) else { continue };
            let is_held_back = match faults.sources.len() {
                1 => 2 * index >= faults.row_count(),
                _ => source % 2 == 1,
            };
            let count = if is_held_back { &mut catch.held_back } else { &mut catch.choosing };
            count.windows += 1;
            count.caught += usize::from(verdict.anomalous);
        }
        Ok(catch)
    }

    fn all(self) -> Count {
        let Self { choosing, held_back } = self;
        Count {
            windows: choosing.windows + held_back.windows,
            caught: choosing.caught + held_back.caught,
        }
    }
}
