//! What a model will take, from the shapes of its parts, before any of them is fitted.

use super::contents::{Contents, Sizes};
use super::envelope::{CRC_LEN, HEADER_LEN};
use super::schema::{Body, encoded_len};
use super::write::ALIGNMENT;
use crate::alarm::AlarmRule;
use crate::encoding::{List, Record, Records};
use crate::features::Recipe;
use crate::network::{
    ChainSizes, Layer, LayerShape, Layers, Likelihood, Network, NetworkSizes, Variational,
};
use crate::scale::Scale;
use crate::score::{Codebook, Scoring, States, Term};
use crate::trend::TrendRule;
use crate::verdict::Score;
use crate::window::Sampling;

/// A model without its fitted numbers.
#[derive(Clone, Copy, Debug)]
pub struct Outline<'a> {
    /// As in the model.
    pub sampling: Sampling<'a>,
    /// As in the model.
    pub recipe: Recipe<'a>,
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

/// A [`Term`] without its fitted numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermShape {
    /// See [`Term::Residual`].
    Residual,
    /// See [`Term::Centre`].
    Centre {
        /// How many the codebook has.
        centres: usize,
    },
    /// See [`Term::States`].
    States {
        /// How many there are.
        states: usize,
        /// The centres of all of them.
        centres: usize,
    },
}

impl Outline<'_> {
    pub(crate) fn sizes(&self) -> Sizes {
        let head = self.log_variance.map(|layer| ChainSizes::of(&[layer]));
        let network =
            NetworkSizes::new(&ChainSizes::of(self.encoder), &ChainSizes::of(self.decoder), head);
        Sizes::new(self.recipe.sizes(self.sampling.window), network)
    }

    /// The longest that the file can be, in either version. Only padding and the varints of fitted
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
        HEADER_LEN + self.empty_body_len() + length_growth(self.terms.len()) + grown + CRC_LEN
    }

    /// The body of version 2, which is no shorter than that of version 1, with every fitted table
    /// empty and every fitted number at its longest.
    fn empty_body_len(&self) -> usize {
        let likelihood = Likelihood::Gaussian { deviation: 0.0 };
        let variational = Variational { log_variance: Layer::new(&[]), likelihood };
        let contents = Contents {
            sampling: self.sampling,
            recipe: self.recipe,
            scales: Records::new(&[]),
            network: Network {
                encoder: Layers::new(&[]),
                decoder: Layers::new(&[]),
                code_step: 0.0,
                variational: self.log_variance.map(|_| variational),
            },
            scoring: Scoring { terms: List::default(), gain: u64::MAX },
            typical: Score::from_bits(u32::MAX),
            alarm: AlarmRule { needed: 0, span: 0 },
            trend: TrendRule {
                level: Score::from_bits(u32::MAX),
                span_log2: 0,
                standstill: u16::MAX,
            },
            known_answer: u32::MAX,
            notes: &[],
        };
        let (blocks, terms) = (contents.recipe.blocks, contents.scoring.terms);
        encoded_len(&Body::new(&contents, blocks, |count| count, terms, contents.trend))
    }
}

impl TermShape {
    fn max_len(self, features: usize, code_len: usize) -> usize {
        match self {
            Self::Residual => encoded_len(&Term::Residual { weight: u64::MAX }),
            Self::Centre { centres } => {
                let empty = encoded_len(&Term::Centre(Codebook { steps: &[], centres: &[] }));
                empty + growth(code_len) + growth(centres * Codebook::centre_len(code_len))
            }
            Self::States { states, centres } => {
                let empty = Term::States(States { limit_total: u64::MAX, records: &[] });
                let states = states * States::state_len(features, code_len);
                encoded_len(&empty) + growth(states + centres * States::centre_len(code_len))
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
