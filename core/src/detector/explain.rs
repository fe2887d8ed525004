//! Which features a verdict names.

use super::Detector;
use crate::features::Block;
use crate::score::{Limit, Measurement};
use crate::verdict::Cause;

impl Detector<'_> {
    /// The features that stand out in the window just measured.
    #[inline(always)]
    pub(super) fn explain(&mut self, measurement: &Measurement) -> Cause {
        if self.is_in_learned_state() {
            return self.explain_learned();
        }
        let mut cause = self.back_end.explain(measurement);
        if cfg!(feature = "envelope")
            && let Some(band) = self.knock(measurement).filter(|band| !cause.0.contains(band))
        {
            let [.., last] = cause.0;
            let place = cause.0.iter_mut().find(|index| **index == last);
            place.into_iter().for_each(|index| *index = band);
        }
        cause
    }

    /// The band of an envelope that is furthest above its limit. It says which part knocks, and so
    /// has a place in the cause even when the ringing itself has risen more.
    fn knock(&self, measurement: &Measurement) -> Option<u16> {
        let scaled = &*self.back_end.scaled;
        let is_envelope = |block: &Block| matches!(block, Block::Envelope(_));
        let (bands, _) = self.model.steps.locate(is_envelope)?;
        let places = (0..self.model.sizes.per_channel).cycle().zip(0..u16::MAX);
        let mut furthest = (Limit::REACHED, None);
        for ((limit, &value), (place, index)) in
            measurement.matched?.state.limits().zip(scaled).zip(places)
        {
            if bands.contains(&place) && value > limit.mean && limit.deviation(value) > furthest.0 {
                furthest = (limit.deviation(value), Some(index));
            }
        }
        furthest.1
    }
}
