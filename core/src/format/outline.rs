//! What a model will take, from the shapes of its parts, before any of them is fitted.

use super::contents::{ALIGNMENT, Contents, Sizes};
use super::envelope::{CRC_LEN, HEADER_LEN};
use super::schema::{Body, Part, encoded_len};
use crate::context::Context;
use crate::encoding::{Record, Records};
use crate::features::Recipe;
use crate::network::{
    ChainSizes, Layer, LayerShape, Layers, Likelihood, Network, NetworkSizes, Variational,
};
use crate::scale::Scale;
use crate::score::{Codebook, Paths, Scoring, States};
use crate::verdict::Score;
use crate::watch::{AlarmRule, Bounds, TrendRule};
use crate::window::Sampling;

/// A model without its fitted numbers.
#[derive(Clone, Copy, Debug)]
pub struct Outline<'a> {
    /// As in the model.
    pub sampling: Sampling<'a>,
    /// As in the model.
    pub recipe: Recipe<'a>,
    /// As in the model.
    pub context: Context<'a>,
    /// The records of scales: one for all features, or one each.
    pub scales: usize,
    /// The layers from the features to the code.
    pub encoder: &'a [LayerShape],
    /// The layers from the code back to the features.
    pub decoder: &'a [LayerShape],
    /// The extra layer of a variational model.
    pub log_variance: Option<LayerShape>,
    /// The score terms.
    pub terms: &'a [TermShape],
    /// The bytes of the trainer's notes.
    pub notes_len: usize,
}

/// A term of the score without its fitted numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermShape {
    /// The reconstruction error.
    Residual,
    /// See [`Codebook`].
    Centre {
        /// How many the codebook has.
        centres: usize,
    },
    /// See [`States`].
    States {
        /// How many there are.
        states: usize,
        /// The centres of all of them.
        centres: usize,
    },
    /// See [`Paths`].
    Paths {
        /// How many there are.
        paths: usize,
    },
}

impl Outline<'_> {
    pub(crate) fn sizes(&self) -> Sizes {
        let head = self.log_variance.map(|layer| ChainSizes::of(&[layer]));
        let network =
            NetworkSizes::new(&ChainSizes::of(self.encoder), &ChainSizes::of(self.decoder), head);
        Sizes::new(&self.sampling, &self.context, self.recipe.sizes(self.sampling.window), network)
    }

    /// The longest that the file can be. Only padding and the varints of fitted
    /// numbers are unknown, so a real one is only some tens of bytes shorter.
    pub fn max_file_bytes(&self) -> usize {
        let layers = [self.encoder, self.decoder, self.log_variance.as_slice()];
        let layers = layers.into_iter().filter(|layers| !layers.is_empty()).map(|layers| {
            let bytes = layers.iter().map(LayerShape::stored_len).sum();
            growth(bytes) + (ALIGNMENT - 1) + length_growth(layers.len())
        });
        let Sizes { features, code_len, .. } = self.sizes();
        let terms = self.terms.iter().map(|term| term.max_len(features, code_len));
        let tables = [self.scales * Scale { centre: 0, gain: 0 }.emit().len(), self.notes_len];
        let grown: usize = layers.chain(terms).chain(tables.map(growth)).sum();
        HEADER_LEN + self.empty_body_len() + grown + CRC_LEN
    }

    /// The body with every fitted table empty and every fitted number at its longest.
    fn empty_body_len(&self) -> usize {
        let likelihood = Likelihood::Gaussian { deviation: 0.0 };
        let variational = Variational { log_variance: Layer::new(&[]), likelihood };
        let contents = Contents {
            sampling: self.sampling,
            recipe: self.recipe,
            context: self.context,
            scales: Records::new(&[]),
            network: Network {
                encoder: Layers::new(&[]),
                decoder: Layers::new(&[]),
                code_step: 0.0,
                variational: self.log_variance.map(|_| variational),
            },
            scoring: Scoring { gain: u64::MAX, extrapolates: true, ..Scoring::default() },
            typical: Score::from_bits(u32::MAX),
            alarm: AlarmRule { needed: 0, span: 0 },
            trend: TrendRule {
                level: Score::from_bits(u32::MAX),
                span_log2: 0,
                standstill: u16::MAX,
            },
            burst_windows: 1,
            bounds: Bounds::default(),
            lesson_key: Some(u32::MAX),
            known_answer: u32::MAX,
            notes: &[],
        };
        encoded_len(&Body::new(&contents))
    }
}

impl TermShape {
    fn max_len(self, features: usize, code_len: usize) -> usize {
        match self {
            Self::Residual => encoded_len(&Part::ResidualWeight(u64::MAX)),
            Self::Centre { centres } => {
                let empty = encoded_len(&Part::Codebook(Codebook { steps: &[], centres: &[] }));
                empty + growth(code_len) + growth(centres * Codebook::centre_len(code_len))
            }
            Self::States { states, centres } => {
                let empty = Part::States(States { limit_total: u64::MAX, records: &[] });
                let states = states * States::state_len(features, code_len);
                encoded_len(&empty) + growth(states + centres * States::centre_len(code_len))
            }
            Self::Paths { paths } => {
                encoded_len(&Part::Paths(Paths { gain: u64::MAX, ends: &[] })) + growth(2 * paths)
            }
        }
    }
}

/// How much longer a string of `len` bytes is stored than an empty one.
fn growth(len: usize) -> usize {
    len + length_growth(len)
}

/// How much longer the varint of `len` is than that of zero.
fn length_growth(len: usize) -> usize {
    encoded_len(&len) - 1
}
