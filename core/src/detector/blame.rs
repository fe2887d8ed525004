//! What the detector holds against the machine, from the latest window that showed anything.

use crate::model::Model;
use crate::score::observation::Kind;
use crate::search::Match;
use crate::verdict::Cause;

#[derive(Clone, Copy, Debug)]
pub struct Blame {
    pub cause: Cause,
    /// The features that have moved: those of the cause, after any that sets the level.
    pub moved: Cause,
    /// How far each is from its mean in that window's state, unscaled.
    pub distances: [i32; Cause::MAX_FEATURES],
    /// Whether one of them is an RMS that has fallen.
    pub is_quieter: bool,
}

impl Blame {
    pub const NONE: Self = Self::only(Cause::NONE);

    /// A cause with no distances, as of a sensor fault.
    pub const fn only(cause: Cause) -> Self {
        Self { cause, moved: Cause::NONE, distances: [0; _], is_quieter: false }
    }

    /// Whether the cause is the machine's. The channels of a sensor fault are numbered after the features.
    pub fn names_a_feature(&self, model: &Model) -> bool {
        usize::from(self.cause.0[0]) < model.sizes.features
    }

    /// For a window with this `cause`, whose level is that of the feature that has `risen`.
    #[inline(never)]
    pub fn new(found: &Match, cause: Cause, risen: Option<u16>) -> Self {
        let mut blame = Self { moved: cause, ..Self::only(cause) };
        if let Some(risen) = risen.filter(|risen| !cause.0.contains(risen)) {
            blame.moved = Cause([risen, cause.0[0], cause.0[1]]);
        }
        for (&index, distance) in blame.moved.0.iter().zip(&mut blame.distances) {
            let Some(departure) = found.departure(index.into()) else { break };
            *distance = departure.distance;
            blame.is_quieter |= departure.kind == Kind::RMS && departure.distance < 0;
        }
        blame
    }
}
