//! The features of an event: its course, its extremes and its duration.
//!
//! An event may have any length, so its samples are not kept. Each channel keeps running totals at
//! evenly spaced *marks*. When the marks run out, every other one is dropped and their spacing
//! doubles. The mean between any two moments is then the difference of two totals over their distance.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::block::ChannelSizes;
use super::feature::{Feature, LEVEL_ONE, LOG_ONE};
use super::log::log2;
use crate::error::{Error, require};
use crate::memory::words;

/// So every part spans two to four marks.
const MARKS_PER_PART: usize = 4;
/// With more, a mark would outgrow 32 bits.
const MOST_PARTS: u8 = 32;
/// An event that goes on for longer is described by its beginning.
const MOST_SAMPLES: u32 = 1 << 30;
/// The words at the front of a channel's state that are the trigger's.
pub const TRIGGER_WORDS: usize = 4;

/// What a model says about events. A model file holds these bytes, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct EventRule {
    /// The samples in a usual event.
    pub usual: u32,
    /// An event of this many samples is overdue.
    pub longest: u32,
    /// The usual samples from one event's start to the next.
    pub period: u32,
    /// An event ends after this many samples without activity.
    pub hold: u32,
    /// The channel that shows activity.
    pub channel: u16,
    /// Its sample while the machine stands.
    pub rest: i16,
    /// Activity above this many counts is an event.
    pub threshold: u16,
    /// What activity is: [`Self::ALWAYS`], [`Self::BY_LEVEL`] or [`Self::BY_STEP`].
    pub trigger: u8,
    /// Activity is a running mean over two to this power of samples.
    pub smoothing_log2: u8,
    /// The equal parts of an event whose means are features.
    pub means: u8,
    /// Those whose ripple is one.
    pub ripples: u8,
    /// 1 if each recording held one event, so that a restart announces one.
    pub is_told: u8,
}

impl EventRule {
    /// All zeros.
    pub const NONE: Self = Self {
        usual: 0,
        longest: 0,
        period: 0,
        hold: 0,
        channel: 0,
        rest: 0,
        threshold: 0,
        trigger: 0,
        smoothing_log2: 0,
        means: 0,
        ripples: 0,
        is_told: 0,
    };
    /// Every sample is active, so firmware must tell where events end.
    pub const ALWAYS: u8 = 0;
    /// Activity is the distance from [`Self::rest`].
    pub const BY_LEVEL: u8 = 1;
    /// Activity is the distance from the sample before.
    pub const BY_STEP: u8 = 2;

    /// The bytes that an [`Event`] borrows.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// The bytes of an [`EventRule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event<'a>(pub &'a [u8]);

/// What a channel keeps of the open event, beside its marks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Course {
    /// Of the samples, counted from the lowest there can be, and of the sizes of their steps.
    totals: [u64; 2],
    /// The same up to the latest active sample, which is where the event ends.
    active_totals: [u64; 2],
    count: u32,
    active_count: u32,
    highest: i16,
    lowest: i16,
    /// The latest sample, also between events.
    pub previous: i16,
    /// Marks are two to this power of samples apart.
    spacing_log2: u16,
}

/// Both totals over the marks' spacing, in units of [`LEVEL_ONE`].
type Mark = [u32; 2];

impl<'a> Event<'a> {
    /// The rule. Bytes of another length give one that fails the check.
    pub fn rule(self) -> &'a EventRule {
        bytemuck::try_from_bytes(self.0).unwrap_or(&EventRule::NONE)
    }

    /// How many features after the first are levels. The others are logarithms.
    pub(super) fn levels(self) -> u8 {
        self.rule().means.saturating_add(2)
    }

    pub(super) fn check(self, window: u16) -> Result<(), Error> {
        let rule = self.rule();
        require(window == 1 && rule.trigger <= EventRule::BY_STEP && rule.smoothing_log2 < 16)?;
        require((1..=MOST_PARTS).contains(&rule.means) && rule.ripples <= MOST_PARTS)?;
        require(1 < rule.usual && rule.usual < rule.longest && rule.hold > 0 && rule.period > 0)
    }

    pub(super) fn sizes(self) -> ChannelSizes {
        let EventRule { means, ripples, .. } = *self.rule();
        let marks = MARKS_PER_PART * usize::from(means.max(ripples)) + 1;
        ChannelSizes {
            features: 3 + usize::from(means) + usize::from(ripples),
            scratch_words: 0,
            state_words: TRIGGER_WORDS + words::<Course>(1) + words::<Mark>(marks),
        }
    }

    /// Writes the features of the event that a channel's `state` holds.
    #[inline(never)]
    pub(super) fn measure(self, state: &mut [i32], mut out: &mut [i32]) {
        let (rule, Some((course, marks))) = (self.rule(), Course::within(state)) else { return };
        let Some([duration, highest, lowest]) = out.split_off_mut(..3) else { return };
        *duration = log2(course.active_count.into()) - log2(rule.usual.into());
        *highest = i32::from(course.highest) * LEVEL_ONE;
        *lowest = i32::from(course.lowest) * LEVEL_ONE;
        for (index, slot) in (0..).zip(out) {
            let (means, ripples) = (u32::from(rule.means), u32::from(rule.ripples));
            *slot = if index < means {
                course.mean(marks, 0, index, means) as i32 + i32::from(i16::MIN) * LEVEL_ONE
            } else {
                // As in every logarithm, a flicker of one count is taken to be there already.
                let ripple = course.mean(marks, 1, index - means, ripples) + LEVEL_ONE as u32;
                log2(ripple.into()) - LEVEL_ONE.ilog2() as i32 * LOG_ONE
            };
        }
    }

    /// What the feature at `index` measures.
    pub(super) fn describe(self, index: usize) -> Feature {
        let EventRule { means, ripples, .. } = *self.rule();
        match index as u8 {
            0 => Feature::Duration,
            1 => Feature::Highest,
            2 => Feature::Lowest,
            index if index - 3 < means => Feature::Part { index: index - 3, count: means },
            index => Feature::Ripple { index: index - 3 - means, count: ripples },
        }
    }
}

impl Course {
    /// The course and the marks in a channel's `state`.
    #[inline(never)]
    pub fn within(state: &mut [i32]) -> Option<(&mut Self, &mut [Mark])> {
        let own = state.get_mut(TRIGGER_WORDS..)?;
        let (course, marks) = own.split_at_mut_checked(words::<Self>(1))?;
        let course = bytemuck::try_cast_slice_mut(course).ok()?.first_mut()?;
        Some((course, bytemuck::try_cast_slice_mut(marks).ok()?))
    }

    /// Forgets the event before. The first mark is always zero, and the others are written in turn.
    pub fn begin(&mut self) {
        (self.totals, self.count, self.spacing_log2) = ([0; 2], 0, 0);
        (self.highest, self.lowest) = (i16::MIN, i16::MAX);
    }

    /// Adds a sample. The first must be active.
    pub fn push(&mut self, marks: &mut [Mark], sample: i16, is_active: bool) {
        if self.count >= MOST_SAMPLES {
            return;
        }
        if (self.count >> self.spacing_log2) as usize + 1 >= marks.len() {
            for index in 0..marks.len() {
                let kept = marks.get(2 * index).map_or([0; 2], |mark| mark.map(|it| it / 2));
                marks[index] = kept;
            }
            self.spacing_log2 += 1;
        }
        let [sum, steps] = self.totals;
        let [height, step] = [i16::MIN, self.previous].map(|it| u64::from(sample.abs_diff(it)));
        self.totals = [sum + height, steps + step];
        if let Some(mark) = marks.get_mut((self.count >> self.spacing_log2) as usize + 1) {
            *mark = self.as_mark(self.totals);
        }
        self.count += 1;
        if is_active {
            (self.active_totals, self.active_count) = (self.totals, self.count);
            (self.highest, self.lowest) = (sample.max(self.highest), sample.min(self.lowest));
        }
    }

    #[inline(never)]
    fn as_mark(&self, totals: [u64; 2]) -> Mark {
        totals.map(|total| (total * LEVEL_ONE as u64).wrapping_shr(self.spacing_log2.into()) as u32)
    }

    /// The mean of one `series` over the part at `index` among `count`, in units of [`LEVEL_ONE`].
    #[inline(never)]
    fn mean(&self, marks: &[Mark], series: usize, index: u32, count: u32) -> u32 {
        // Moments count marks, with 16 fraction bits.
        let end =
            (u64::from(self.active_count) << 16).wrapping_shr(self.spacing_log2.into()) as u32;
        let total_at = |moment: u32| {
            let at = (moment >> 16) as usize;
            let [before, after] =
                [at, at + 1].map(|at| marks.get(at).map_or(0, |it| it[series % 2]));
            let between = u64::from(after.saturating_sub(before)) * u64::from(moment & 0xffff);
            match moment == end {
                true => self.as_mark(self.active_totals)[series % 2],
                false => before + (between >> 16) as u32,
            }
        };
        let [first, last] = [index, index + 1].map(|edge| end * edge / count.max(1));
        let sum = u64::from(total_at(last).saturating_sub(total_at(first))) << 16;
        (sum / u64::from(last - first).max(1)).min(u64::from(u16::MAX) * LEVEL_ONE as u64) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The features of the `active` samples, after which as many `quiet` zeros follow.
    fn features(active: impl Iterator<Item = i16>, quiet: usize) -> Vec<f64> {
        let rule = EventRule { usual: 100, means: 8, ripples: 2, ..EventRule::NONE };
        let event = Event(rule.as_bytes());
        let sizes = event.sizes();
        let (mut state, mut out) = (vec![0; sizes.state_words], vec![0; sizes.features]);
        let (course, marks) = Course::within(&mut state).unwrap();
        course.begin();
        for (sample, is_active) in active.map(|it| (it, true)).chain(vec![(0, false); quiet]) {
            course.push(marks, sample, is_active);
            course.previous = sample;
        }
        event.measure(&mut state, &mut out);
        let levels = 1..=usize::from(event.levels());
        let one = |index| if levels.contains(&index) { LEVEL_ONE } else { LOG_ONE };
        (0..out.len()).map(|index| f64::from(out[index]) / f64::from(one(index))).collect()
    }

    #[test]
    fn a_ramp_of_any_length_has_the_same_course() {
        for length in [64, 100, 257, 4099, 1_000_003] {
            let ramp =
                (0..length).map(|at| ((f64::from(at) + 0.5) / f64::from(length) * 8e3) as i16);
            let found = features(ramp, length as usize / 5);
            assert!((found[0] - (f64::from(length) / 100.0).log2()).abs() < 0.001);
            assert!(found[1] > 7930.0 && found[2] < 70.0);
            for (part, mean) in (0..8).zip(&found[3..]) {
                // Between two marks the total is taken for a straight line.
                let exact = 1000.0 * f64::from(part) + 500.0;
                assert!((mean - exact).abs() < 0.005 * 8e3, "{length}: {found:?}");
            }
        }
    }

    #[test]
    fn the_ripple_follows_the_shaking_and_the_extremes_do_not_wrap() {
        let shaking = (0..512).map(|at| [[-8, 7], [i16::MIN, i16::MAX]][at / 256][at % 2]);
        let found = features(shaking, 0);
        assert_eq!(found[1..3], [32_767.0, -32_768.0]);
        assert!(found[3..11].iter().all(|&mean| mean == -0.5), "{found:?}");
        assert!((found[11] - 4.0).abs() < 0.01 && (found[12] - 16.0).abs() < 0.01);
    }

    #[test]
    fn one_sample_is_the_mean_of_every_part() {
        assert_eq!(features([-70].into_iter(), 9)[1..11], [-70.0; 10]);
    }
}
