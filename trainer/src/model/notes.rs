//! The part of a model file that devices skip.

use crate::calibrate::{Calibration, Pace, Threshold};
use crate::data::{FileScale, Unit};

/// What the host needs beyond the detector itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Notes {
    /// `auto`, `pca`, `svd`, `ae`, `dae`, `cae`, `vae` or `imported`.
    pub kind: String,
    /// The height and width, if the channels are an image's pixels.
    pub image: Option<(usize, usize)>,
    /// What the threshold rests on.
    pub threshold: Threshold,
    /// The least hash of any training window's features. Data that has it is the training data.
    pub training_fingerprint: u32,
    /// The unit of the accelerations, if there are any.
    pub unit: Option<Unit>,
    /// What the training data's numbers were multiplied by, and so those of later files are.
    pub scale: Option<FileScale>,
    /// Whether the training data came in bursts.
    pub pace: Pace,
}

/// The fields that every file has, in their order. The threshold's floor may follow, and then the
/// rest of [`Notes`]. Bytes after those are ignored, so a later version can add more.
type Required = (String, Option<(usize, usize)>, f64, Calibration, u32, u32);

impl Notes {
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let (required, rest) = postcard::take_from_bytes::<Required>(bytes).ok()?;
        let (kind, image, false_alarms, calibration, training_fingerprint, relearned_from) =
            required;
        let (floor, rest) = postcard::take_from_bytes::<f32>(rest).ok().unzip();
        let ((correlation_time, unit, pace, is_by_hand), rest) =
            postcard::take_from_bytes(rest.unwrap_or_default()).unwrap_or_default();
        // A model from before scales took every file's numbers for readings in its unit.
        let scale =
            postcard::from_bytes(rest).unwrap_or(Option::<Unit>::and(unit, Some(FileScale::ONE)));
        let floor = floor.filter(|floor| floor.is_finite());
        let floor = floor.unwrap_or_else(|| Threshold::implied_floor(&calibration, false_alarms));
        let threshold = Threshold {
            false_alarms,
            calibration,
            floor,
            relearned_from,
            correlation_time,
            is_by_hand,
        };
        Some(Self { kind, image, threshold, training_fingerprint, unit, scale, pace })
    }

    pub(super) fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        let Self { kind, image, threshold, training_fingerprint, unit, scale, pace } = self.clone();
        let Threshold {
            false_alarms,
            calibration,
            floor,
            relearned_from,
            correlation_time,
            is_by_hand,
        } = threshold;
        let required: Required =
            (kind, image, false_alarms, calibration, training_fingerprint, relearned_from);
        postcard::to_stdvec(&(required, floor, correlation_time, unit, pace, is_by_hand, scale))
    }

    /// The hash of a window's scaled features, from which the training fingerprint is taken.
    pub fn hash(features: &[i16]) -> u32 {
        let mut crc = flate2::Crc::new();
        features.iter().for_each(|feature| crc.update(&feature.to_le_bytes()));
        crc.sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::NOTES_BYTES;

    /// The longest notes of a new model, whose unseen windows all scored `level`.
    fn longest(level: f32) -> Notes {
        let calibration =
            Calibration { windows: u32::MAX, levels: [level; _], ..Calibration::default() };
        let threshold = Threshold {
            false_alarms: 0.01,
            calibration,
            floor: 0.25,
            relearned_from: 0,
            correlation_time: u32::MAX,
            is_by_hand: true,
        };
        let (kind, image) = ("imported".into(), Some((128, 128)));
        Notes {
            kind,
            image,
            threshold,
            training_fingerprint: u32::MAX,
            unit: Some(Unit::G),
            scale: Some(FileScale { factor: 8.0, overrules_units: false }),
            pace: Pace::BurstsOf { windows: u8::MAX, period: Some(1.0) },
        }
    }

    #[test]
    fn notes_read_back_and_take_what_planning_allows() {
        let bytes = longest(1.0).to_bytes().unwrap();
        assert_eq!(bytes.len(), NOTES_BYTES);
        assert_eq!(Notes::parse(&bytes), Some(longest(1.0)));
    }

    #[test]
    fn notes_with_a_unit_and_no_word_of_a_scale_take_files_as_they_are() {
        let bytes = longest(1.0).to_bytes().unwrap();
        assert_eq!(Notes::parse(&bytes[..bytes.len() - 6]).unwrap().scale, Some(FileScale::ONE));
    }

    #[test]
    fn notes_without_a_floor_imply_one_only_if_it_set_the_threshold() {
        for (level, floor) in [(1.0, 0.0), (0.1, 1.0)] {
            let bytes = longest(level).to_bytes().unwrap();
            let notes = Notes::parse(&bytes[..bytes.len() - size_of::<f32>() - 21]).unwrap();
            assert_eq!(notes.threshold.floor, floor);
        }
    }
}
