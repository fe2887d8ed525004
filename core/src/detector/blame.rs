//! What the detector holds against the machine, from the latest window that showed anything.

use crate::features::Kind;
use crate::model::Model;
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

    /// Takes a window with this `cause`. Its level is that of the feature that has `risen`, if any has.
    #[inline(never)]
    pub fn set(&mut self, found: &Match, cause: &Cause, risen: u16) {
        let [first, second, third] = cause.0;
        let is_named = [Cause::UNUSED, first, second, third].contains(&risen);
        (self.cause, self.is_quieter) = (*cause, false);
        self.moved = if is_named { *cause } else { Cause([risen, first, second]) };
        for (&index, distance) in self.moved.0.iter().zip(&mut self.distances) {
            *distance = 0;
            let Some(departure) = found.departure(index.into()) else { continue };
            *distance = departure.distance;
            self.is_quieter |= departure.kind == Kind::RMS && departure.distance < 0;
        }
    }
}
