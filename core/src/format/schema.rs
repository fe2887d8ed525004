//! The definition of the body: its bytes are what postcard makes of these types.

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use crate::context::Context;
use crate::encoding::{List, Records};
use crate::features::Block;
use crate::network::Likelihood;
use crate::scale::Scale;
use crate::score::{Centres, Codebook, Learned, Paths, States};
use crate::verdict::Score;
use crate::watch::{AlarmRule, Bounds, TrendRule};
use crate::window::Sampling;

/// The body of a file. [`Contents`] explains the fields. `Blocks` is a sequence of [`Block`], and
/// `Parts` one of [`Part`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Body<'a, Blocks, Parts> {
    #[serde(borrow)]
    pub sampling: Sampling<'a>,
    pub blocks: Blocks,
    pub scales: Records<'a, Scale, 8>,
    pub encoder: (usize, Aligned<'a>),
    pub decoder: (usize, Aligned<'a>),
    pub code_step: f32,
    pub variational: Option<(Aligned<'a>, Likelihood)>,
    pub parts: Parts,
    pub gain: u64,
    pub typical: Score,
    pub alarm: AlarmRule,
    pub trend: TrendRule,
    pub known_answer: u32,
    pub notes: &'a [u8],
}

/// Layers, after padding that puts them at a multiple of four in the file. That only buys speed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Aligned<'a> {
    pub padding: &'a [u8],
    pub layers: &'a [u8],
}

/// What only some models have. A variant's place is its tag.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part<'a> {
    ResidualWeight(u64),
    Codebook(#[serde(borrow)] Codebook<'a>),
    States(#[serde(borrow)] States<'a>),
    Learned(#[serde(borrow)] Learned<'a>),
    LessonKey(u32),
    BurstWindows(u8),
    Bounds(#[serde(borrow)] Bounds<'a>),
    Extrapolates,
    Context(#[serde(borrow)] Context<'a>),
    Paths(#[serde(borrow)] Paths<'a>),
}

/// The parts of some contents, which are written as a `Vec` of them would be.
#[derive(Debug)]
pub struct Parts<'c, 'a>(pub &'c Contents<'a>);

impl<'a> Parts<'_, 'a> {
    pub fn iter(&self) -> impl Iterator<Item = Part<'a>> {
        let Contents { scoring, lesson_key, burst_windows, bounds, context, .. } = self.0;
        let parts = [
            (scoring.residual_weight > 0).then_some(Part::ResidualWeight(scoring.residual_weight)),
            match scoring.centres {
                Centres::None => None,
                Centres::Codebook(codebook) => Some(Part::Codebook(codebook)),
                Centres::States(states) => Some(Part::States(states)),
            },
            scoring.learned.map(Part::Learned),
            lesson_key.map(Part::LessonKey),
            (*burst_windows > 0).then_some(Part::BurstWindows(*burst_windows)),
            (!bounds.0.is_empty()).then_some(Part::Bounds(*bounds)),
            scoring.extrapolates.then_some(Part::Extrapolates),
            (!context.shifts.is_empty()).then_some(Part::Context(*context)),
            (!scoring.paths.ends.is_empty()).then_some(Part::Paths(scoring.paths)),
        ];
        parts.into_iter().flatten()
    }
}

impl Serialize for Parts<'_, '_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut parts = serializer.serialize_seq(Some(self.iter().count()))?;
        self.iter().try_for_each(|part| parts.serialize_element(&part))?;
        parts.end()
    }
}

impl<'c, 'a> Body<'a, List<'a, Block<'a>>, Parts<'c, 'a>> {
    /// The body of `contents`, with no padding yet.
    pub fn new(contents: &'c Contents<'a>) -> Self {
        let Contents { sampling, scales, network, typical, alarm, trend, .. } = *contents;
        let unpadded = |layers| Aligned { padding: &[], layers };
        let [encoder, decoder] = [network.encoder, network.decoder]
            .map(|layers| (layers.iter().count(), unpadded(layers.bytes())));
        let variational =
            network.variational.map(|it| (unpadded(it.log_variance.bytes()), it.likelihood));
        Self {
            sampling,
            blocks: contents.recipe.blocks,
            scales,
            encoder,
            decoder,
            code_step: network.code_step,
            variational,
            parts: Parts(contents),
            gain: contents.scoring.gain,
            typical,
            alarm,
            trend,
            known_answer: contents.known_answer,
            notes: contents.notes,
        }
    }
}

/// The bytes that postcard makes of `value`.
pub fn encoded_len(value: &impl Serialize) -> usize {
    // Counting cannot run out of room, which is the only way for these types to fail.
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}
