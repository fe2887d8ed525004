//! Makes a plan's spectrum cheaper, where that costs no accuracy and the memory is there.

use misfit_core::internals::features::{Fft, LOG_ONE, MAX_STATE_WORDS, Spectrum};
use ndarray::{Array2, Axis};

use super::front_end::FeatureChoice;
use super::windows::features_of;
use super::{LinearSize, Plan};
use crate::numeric::{quantile, spread_evenly};

/// The two FFTs are compared on this many pairs of successive windows.
const SAMPLED_PAIRS: usize = 100;
/// A band's rounding error may be this share of its usual change from one window to the next. That
/// adds a sixteenth to its variance.
const SHARE_OF_CHANGE: f64 = 0.25;
/// However steady a band is, a hundredth of a doubling is harmless: a twentieth of its least limit.
const HARMLESS_DOUBLINGS: f64 = 0.01;
/// A shortcut must leave memory for the default detector's longest code.
const ROOM_FOR: LinearSize = LinearSize { code_len: 32, centres: 1, states: 0 };

impl Plan<'_> {
    /// Takes the 16-bit FFT if this data cannot tell it from the 32-bit one, and keeps the frames
    /// that successive windows share.
    pub(super) fn with_shortcuts(mut self) -> Self {
        let narrow = self.choice.with_spectra(|spectrum| {
            if spectrum.suits_fft16() {
                spectrum.fft = Fft::Bits16;
            }
        });
        if narrow != self.choice && self.is_as_precise(&narrow) {
            self.take_if_affordable(narrow);
        }
        let FeatureChoice { window, hop, .. } = self.choice;
        self.take_if_affordable(self.choice.with_spectra(|spectrum| {
            let kept_frames = spectrum.shared_frames(window, hop);
            if (Spectrum { kept_frames, ..*spectrum }).state_words() <= MAX_STATE_WORDS {
                spectrum.kept_frames = kept_frames;
            }
        }));
        self
    }

    fn take_if_affordable(&mut self, choice: FeatureChoice) {
        let before = std::mem::replace(&mut self.choice, choice);
        if self.target.ram.is_some_and(|ram| self.budget().cost(ROOM_FOR).ram > ram) {
            self.choice = before;
        }
    }

    /// Whether every feature of `other` differs from ours by little beside its own changes.
    fn is_as_precise(&self, other: &FeatureChoice) -> bool {
        let (length, hop) = (usize::from(self.choice.window), self.choice.hop as usize);
        let starts = self.dataset.stretches.iter().flat_map(|stretch| {
            (stretch.rows.start..(stretch.rows.end + 1).saturating_sub(length)).step_by(hop)
        });
        let starts = Vec::from_iter(starts);
        let pairs = spread_evenly(&Vec::from_iter(1..starts.len()), SAMPLED_PAIRS);
        let features = |choice: &FeatureChoice, back: usize| {
            let rows = pairs.iter().flat_map(|pair| {
                let start = starts[pair - back];
                features_of(self, choice, &Vec::from_iter(self.dataset.rows(start..start + length)))
            });
            let shape = (pairs.len(), self.feature_count());
            Array2::from_shape_vec(shape, rows.map(f64::from).collect()).expect("rows are whole")
        };
        let exact = features(&self.choice, 0);
        let changes = (features(&self.choice, 1) - &exact).abs();
        let Some(errors) = (features(other, 0) - &exact).pow2().mean_axis(Axis(0)) else {
            return false;
        };
        errors.sqrt().iter().zip(changes.columns()).all(|(&error, changes)| {
            let usual = quantile(changes.iter().copied(), 0.5);
            error <= (SHARE_OF_CHANGE * usual).max(HARMLESS_DOUBLINGS * f64::from(LOG_ONE))
        })
    }
}
