//! Everything in a model that is settled before fitting, and what a model on it costs.

use anyhow::{Result, bail, ensure};
use misfit_core::Score;
use misfit_core::internals::network::Network;
use misfit_core::internals::{
    AlarmRule, Channel, Codebook, Contents, MAX_FEATURES, MAX_SAMPLES, Record, Records, Sampling,
    Scale, Scoring, Term,
};
use ndarray::{Array1, Array2};

use super::auto::{Shape, full_rank};
use super::corpus::Corpus;
use super::front_end::FrontEnd;
use super::grid::{self, Use};
use super::options::Target;
use super::survey::Survey;
use crate::calibrate::Calibration;
use crate::model::{ModelFile, Notes};
use crate::network::{Activation, Autoencoder, Layer};
use crate::quantize::{Cpu, quantize};

/// Alignment and the known answer can make a real file this much longer than its mock-up.
const SLACK_BYTES: usize = 12;

/// A front end, laid over the channels of some data.
pub struct Blueprint<'a> {
    corpus: &'a Corpus,
    pub front_end: FrontEnd,
    pub channels: Vec<Channel>,
    usage: Use,
    names: String,
    channel_records: Vec<u8>,
}

/// What a model takes on the device, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub flash: usize,
    pub ram: usize,
}

impl Cost {
    pub fn of(file: &ModelFile) -> Self {
        Self { flash: file.bytes().len(), ram: file.model().ram_bytes() }
    }

    fn is_within(self, target: &Target) -> bool {
        target.flash.is_none_or(|flash| self.flash <= flash)
            && target.ram.is_none_or(|ram| self.ram <= ram)
    }

    /// Refuses a cost beyond `target`.
    pub fn check(self, target: &Target) -> Result<()> {
        let needs = self.flags_beyond(target);
        ensure!(
            self.is_within(target),
            "this model needs {needs}; allow that, or use a network with smaller layers"
        );
        Ok(())
    }

    /// The flags that would allow this cost, for those limits of `target` that it passes.
    fn flags_beyond(self, target: &Target) -> String {
        let limits = [("--flash", self.flash, target.flash), ("--ram", self.ram, target.ram)];
        let passed =
            limits.into_iter().filter(|(_, cost, limit)| limit.is_some_and(|limit| *cost > limit));
        Vec::from_iter(passed.map(|(flag, cost, _)| format!("{flag} {cost}"))).join(" ")
    }
}

impl<'a> Blueprint<'a> {
    /// `alike` says that all features are to share one unit and one zero.
    pub fn new(corpus: &'a Corpus, surveys: &[Survey], front_end: FrontEnd, alike: bool) -> Self {
        let usage = match front_end.is_raw() {
            true if alike => Use::Alike,
            true => Use::Raw,
            false => Use::Summarised,
        };
        let channels = grid::channels(surveys, usage, front_end.is_signal);
        let names = corpus.layout.names.iter().map(|name| name.replace('\n', " ") + "\n").collect();
        Self { corpus, front_end, usage, names, channel_records: emit(&channels), channels }
    }

    /// The first of `candidates` on which a useful model fits `target`, or else a minimal one.
    pub fn choose(mut candidates: Vec<Self>, target: &Target) -> Result<Self> {
        let features = candidates[0].features();
        candidates.retain(|candidate| {
            let samples = candidate.channels.len() * usize::from(candidate.front_end.window);
            candidate.features() <= MAX_FEATURES && samples <= MAX_SAMPLES
        });
        if candidates.is_empty() {
            bail!(
                "a model can have {MAX_FEATURES} features and {MAX_SAMPLES} samples in a window, and \
                 this one has {features} features; use a shorter --window or fewer --columns"
            );
        }
        let minimal = Shape { rank: 4, centres: 1 };
        for shape in [Shape { rank: 8, centres: 16 }, minimal] {
            if let Some(index) = candidates.iter().position(|it| it.cost(shape).is_within(target)) {
                return Ok(candidates.swap_remove(index));
            }
        }
        let costs = candidates.iter().map(|candidate| candidate.cost(minimal));
        let least = costs.min_by_key(|cost| cost.flash + cost.ram).expect("there is a candidate");
        bail!("no model of this data fits; the smallest needs {}", least.flags_beyond(target))
    }

    pub fn features(&self) -> usize {
        self.channels.len() * self.front_end.features_per_channel()
    }

    pub fn sampling(&self) -> Sampling<'_> {
        Sampling {
            channel_count: self.channels.len() as u16,
            names: self.names.as_bytes(),
            channels: Records::new(&self.channel_records),
            rate_hz: self.corpus.layout.rate_hz,
            full_scale: self.corpus.layout.full_scale,
            window: self.front_end.window,
            hop: self.front_end.hop,
        }
    }

    /// The largest linear model with this many centres that fits `target`.
    pub fn largest_shape(&self, centres: usize, target: &Target) -> Option<Shape> {
        let full = full_rank(self.features());
        // Kernels work on four rows at a time, so the ranks in between would cost the same.
        let shapes =
            (1..=full.div_ceil(4)).map(|fours| Shape { rank: (4 * fours).min(full), centres });
        let shapes = Vec::from_iter(shapes);
        shapes[..shapes.partition_point(|&shape| self.cost(shape).is_within(target))]
            .last()
            .copied()
    }

    /// The most that a linear model of this shape takes, measured on a mock-up.
    pub fn cost(&self, shape: Shape) -> Cost {
        let (features, rank) = (self.features(), shape.rank.min(self.features()));
        let layer = |rows, columns| {
            let (weights, bias) = (Array2::from_elem((rows, columns), 0.01), Array1::zeros(rows));
            vec![Layer { weights, bias, activation: Activation::Linear }]
        };
        let (encoder, decoder) = (layer(rank, features), layer(features, rank));
        let float = Autoencoder { encoder, decoder, variational: None };
        let network = quantize(&float, Array2::ones((1, features)).view(), Cpu::default());

        let (steps, centres) = (vec![1; rank], vec![1; shape.centres * (rank + 1)]);
        let codebook = Codebook { steps: &steps, centres: &centres };
        let terms = [Term::Residual { weight: 1 << 41 }, Term::Centre(codebook)];
        let scoring = Scoring { terms: terms.map(Some), gain: 1 << 48 };
        let distinct = if self.usage == Use::Alike { 1 } else { features };
        let scales = Vec::from_iter((0..distinct as i32).map(|centre| Scale { centre, gain: 1 }));
        let notes = Notes {
            kind: "auto".into(),
            image: self.corpus.layout.image,
            false_alarms: 0.0,
            calibration: Calibration { windows: u32::MAX, typical: 1.0, ..Calibration::default() },
            witness: u32::MAX,
            relearned_from: 0,
        };
        let alarm = AlarmRule { needed: 1, span: 1 };
        let file = network.and_then(|it| self.build(&scales, it.network(), scoring, alarm, &notes));
        let cost = Cost::of(&file.expect("a mock-up within the limits is valid"));
        Cost { flash: cost.flash + SLACK_BYTES, ..cost }
    }

    /// The model file with these parts.
    pub fn build(
        &self,
        scales: &[Scale],
        network: Network,
        scoring: Scoring,
        alarm: AlarmRule,
        notes: &Notes,
    ) -> Result<ModelFile> {
        let scales = emit(scales);
        let contents = Contents {
            sampling: self.sampling(),
            recipe: self.front_end.recipe(),
            scales: Records::new(&scales),
            network,
            scoring,
            typical: Score::default(),
            alarm,
            known_answer: 0,
            notes: &[],
        };
        ModelFile::build(contents, notes)
    }
}

/// The bytes of [`Records`]: just one if all are equal.
fn emit<const N: usize, T: Record<N> + PartialEq>(records: &[T]) -> Vec<u8> {
    let all_equal = records.iter().all(|record| *record == records[0]);
    records.iter().take(if all_equal { 1 } else { usize::MAX }).flat_map(T::emit).collect()
}
