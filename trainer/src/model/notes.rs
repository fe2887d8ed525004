//! The part of a model file that devices skip.

use serde::{Deserialize, Serialize};

use crate::calibrate::Calibration;

/// What the host needs beyond the detector itself. Bytes after the known fields are ignored, so a
/// later version can add more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    /// `auto`, `pca`, `svd`, `ae`, `dae`, `cae`, `vae` or `imported`.
    pub kind: String,
    /// The height and width, if the channels are an image's pixels.
    pub image: Option<(usize, usize)>,
    /// The share of normal windows allowed over the threshold.
    pub false_alarms: f64,
    /// How unseen normal windows scored.
    pub calibration: Calibration,
    /// The least hash of any training window's features. Data that has it is the training data.
    pub witness: u32,
    /// The windows that `misfit adapt` took, if it set the threshold; or else 0.
    pub relearned_from: u32,
}

impl Notes {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// The hash of a window's scaled features from which [`Self::witness`] is taken.
    pub fn hash(features: &[i16]) -> u32 {
        let mut crc = flate2::Crc::new();
        features.iter().for_each(|feature| crc.update(&feature.to_le_bytes()));
        crc.sum()
    }
}
