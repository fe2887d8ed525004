//! The definition of the body: its bytes are what postcard makes of these types.

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use crate::alarm::AlarmRule;
use crate::encoding::Records;
use crate::network::Likelihood;
use crate::scale::Scale;
use crate::verdict::Score;
use crate::window::Sampling;

/// The body of a file. [`Contents`] explains the fields.
///
/// | parameter | version 2 | version 1 |
/// | --- | --- | --- |
/// | `Blocks` | a sequence of `Block` | `version1::Recipe` |
/// | `Count` | `usize` | `()`, which takes no bytes |
/// | `Terms` | a sequence of `Term` | `[Option<Term>; 2]` |
/// | `Trend` | `TrendRule` | `()` |
#[derive(Debug, Serialize, Deserialize)]
pub struct Body<'a, Blocks, Count, Terms, Trend> {
    #[serde(borrow)]
    pub sampling: Sampling<'a>,
    pub blocks: Blocks,
    pub scales: Records<'a, Scale, 8>,
    pub encoder: (Count, Aligned<'a>),
    pub decoder: (Count, Aligned<'a>),
    pub code_step: f32,
    pub variational: Option<(Aligned<'a>, Likelihood)>,
    pub terms: Terms,
    pub gain: u64,
    pub typical: Score,
    pub alarm: AlarmRule,
    pub trend: Trend,
    pub known_answer: u32,
    pub notes: &'a [u8],
}

/// Layers, after padding that puts them at a multiple of four in the file. That only buys speed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Aligned<'a> {
    pub padding: &'a [u8],
    pub layers: &'a [u8],
}

impl<'a, Blocks, Count, Terms, Trend> Body<'a, Blocks, Count, Terms, Trend> {
    /// The body of `contents`, with no padding yet, given the parts that depend on the version.
    pub fn new(
        contents: &Contents<'a>,
        blocks: Blocks,
        count: fn(usize) -> Count,
        terms: Terms,
        trend: Trend,
    ) -> Self {
        let Contents {
            sampling,
            recipe: _,
            scales,
            network,
            scoring,
            typical,
            alarm,
            trend: _,
            known_answer,
            notes,
        } = *contents;
        let unpadded = |layers| Aligned { padding: &[], layers };
        let [encoder, decoder] = [network.encoder, network.decoder]
            .map(|layers| (count(layers.iter().count()), unpadded(layers.bytes())));
        let variational =
            network.variational.map(|it| (unpadded(it.log_variance.bytes()), it.likelihood));
        Self {
            sampling,
            blocks,
            scales,
            encoder,
            decoder,
            code_step: network.code_step,
            variational,
            terms,
            gain: scoring.gain,
            typical,
            alarm,
            trend,
            known_answer,
            notes,
        }
    }
}

/// The bytes that postcard makes of `value`.
pub fn encoded_len(value: &impl Serialize) -> usize {
    // Counting cannot run out of room, which is the only way for these types to fail.
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}
