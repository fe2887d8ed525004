//! A window's features in 16 bits, on a scale that needs no training.
//!
//! A trained model's own scaling clips a feature that lies 32 deviations out, as those of a new speed
//! or a ruined bearing do. Learned states are kept on this scale, and a clipped feature is read from it.

use crate::features::{Kind, Steps};
use crate::memory::{Arena, words};

/// The latest window on that scale.
pub struct Observation<'m> {
    /// Each feature less its centre, so that relearning, which moves the centres, moves learned
    /// states too.
    pub values: &'m mut [i16],
    pub kinds: &'m [Kind],
}

impl<'m> Observation<'m> {
    pub fn words(features: usize) -> usize {
        words::<i16>(features) + words::<Kind>(features)
    }

    /// For so many `features`, which are those of these `steps` for each channel.
    #[inline(always)]
    pub fn new(steps: &Steps, features: usize, memory: &mut Arena<'m>) -> Self {
        let kinds = memory.take(features);
        steps.write_kinds(kinds);
        Self { values: memory.take(features), kinds }
    }

    /// Sets the values from `first` on.
    #[inline(never)]
    pub fn set(&mut self, first: usize, features: &[i32], centres: &[i32]) {
        let (Some(values), Some(kinds)) = (self.values.get_mut(first..), self.kinds.get(first..))
        else {
            return;
        };
        for (((value, kind), feature), &centre) in
            values.iter_mut().zip(kinds).zip(features).zip(centres)
        {
            *value = saturate(feature.saturating_sub(centre) >> kind.shift());
        }
    }

    /// The unscaled length that so many `counts` of the feature at `index` stand for.
    pub fn unscaled(&self, index: usize, counts: i32) -> Option<i32> {
        Some(counts << self.kinds.get(index)?.shift())
    }

    /// How far the feature at `index` is from its centre, unscaled.
    pub fn distance(&self, index: usize) -> Option<i32> {
        self.unscaled(index, (*self.values.get(index)?).into())
    }
}

pub fn saturate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
