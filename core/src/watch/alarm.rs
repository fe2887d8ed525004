//! Has something just happened? One odd window is no alarm, and nor is a slow drift.
//!
//! The alarm compares a score with the *usual* one, which creeps up after the trend. So the bar
//! rises with a machine that drifts, and a sudden change stays over it.

use serde::{Deserialize, Serialize};

use super::votes::Votes;
use crate::error::{Error, require};
use crate::verdict::Score;

/// The bar rises this many times as far as the usual score has, with 16 fraction bits. A score that
/// has drifted scatters more too.
const MARGIN: u32 = 5 << 15;
/// A usual score up to this many times the typical one is chance, and no drift.
const CHANCE: u32 = 5 << 14;
/// The usual score is a short float with this many bits after its leading one.
const MANTISSA_BITS: u32 = 11;

/// The alarm is on while at least `needed` of the last `span` windows, or bursts, departed suddenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlarmRule {
    /// From 1 to `span`.
    pub needed: u8,
    /// Up to [`Self::MAX_SPAN`].
    pub span: u8,
}

impl AlarmRule {
    /// The steps that an alarm remembers.
    pub const MAX_SPAN: u8 = 64;

    /// Checks the fields' ranges.
    pub fn check(self) -> Result<(), Error> {
        require(1 <= self.needed && self.needed <= self.span && self.span <= Self::MAX_SPAN)
    }

    /// How many votes one of the 16 in a stored history stands for.
    fn votes_a_bit(self) -> u32 {
        self.span.div_ceil(16).into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarm {
    pub votes: Votes,
    /// The usual score, as a short float. Anything below the typical score stands for that.
    pub usual: u16,
}

impl Alarm {
    pub fn is_on(&self, rule: AlarmRule) -> bool {
        self.votes.count(rule.span) >= rule.needed
    }

    /// How far above the threshold the bar is, for a model that usually scored `typical` in training.
    pub fn allowance(&self, typical: Score) -> Score {
        let usual = Score::lengthen(self.usual.into(), MANTISSA_BITS);
        Score::from_bits(usual.to_bits().saturating_sub(typical.times(CHANCE).to_bits()))
            .times(MARGIN)
    }

    /// Lets the usual score rise towards the `trend`, so that it doubles in `2^steps_log2` calls.
    pub fn creep(&mut self, trend: Score, typical: Score, steps_log2: u8) {
        let pace = (1u16 << MANTISSA_BITS).unbounded_shr(steps_log2.into()).max(1);
        let raised = self.usual.max(short(typical)).saturating_add(pace);
        self.usual = self.usual.max(raised.min(short(trend)));
    }

    /// Keeps the usual score from lying above this one. It falls at once, so that a fault which was
    /// mended raises the alarm when it comes back.
    pub fn lower_to(&mut self, score: Score) {
        self.usual = self.usual.min(short(score));
    }

    /// Takes this score for usual.
    pub fn raise_to(&mut self, score: Score) {
        self.usual = self.usual.max(short(score));
    }

    /// The votes in 16 bits. Of a longer rule it keeps one in every few.
    #[inline(never)]
    pub fn packed_votes(&self, rule: AlarmRule) -> u16 {
        let vote = |bit: u32| (self.votes.bits.wrapping_shr(bit * rule.votes_a_bit()) as u16) & 1;
        (0..16).fold(0, |packed, bit| packed | vote(bit) << bit)
    }

    /// Undoes [`Self::packed_votes`].
    #[inline(never)]
    pub fn unpack_votes(&mut self, rule: AlarmRule, packed: u16) {
        let mut bits = 0;
        for bit in (0..16).rev() {
            (0..rule.votes_a_bit()).for_each(|_| bits = bits << 1 | u64::from(packed >> bit & 1));
        }
        self.votes = Votes::new(bits);
    }
}

fn short(score: Score) -> u16 {
    score.shorten(MANTISSA_BITS) as u16
}
