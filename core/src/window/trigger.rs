//! Finds where events start and end. A model of events has windows of one row, which this takes in.
//!
//! ```text
//!             ┌─ active ─→ partial ─ quiet for the hold ─┐
//! restart → unsure ─────── quiet for the hold ─────────→ resting ─ active ─→ open
//!                                                        ↑                    │
//!                                                        └─ quiet for the hold: a verdict
//! ```

use bytemuck::{Pod, Zeroable};

use super::Window;
use super::overload::{ENOUGH_SAMPLES, TRAINED_SPAN};
use crate::features::{Course, EventRule, TRIGGER_WORDS};
use crate::verdict::Status;

/// No row has come since the restart.
const FRESH: u8 = 0;
/// An event may be under way whose start was missed.
const UNSURE: u8 = 1;
const RESTING: u8 = 2;
/// Firmware has ended an event, and nothing else could start the next.
const ENDED: u8 = 3;
/// Firmware has said that an event comes.
const EXPECTED: u8 = 4;
const OPEN: u8 = 5;
/// An event is open whose start was missed. It gets a verdict only if it becomes overdue.
const PARTIAL: u8 = 6;

/// Activity has this many fraction bits.
const FRACTION: u32 = 14;

/// Where the stream is. All zeros is the start of one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Progress {
    activity: i32,
    /// The samples since the latest active one.
    quiet: u32,
    /// The samples until the open event is next reported as overdue. Before the first row, any
    /// number says that an event is expected.
    left: u32,
    phase: u8,
    is_overdue: u8,
    has_fault: u8,
    /// The open event's samples that lie between the trained range and the end of 16 bits.
    strong: u8,
}

/// The events of a stream, in the front end's memory.
pub struct Trigger<'t, 'a> {
    pub(crate) window: &'t mut Window<'a>,
    /// That of one channel after another. The first holds the [`Progress`].
    pub(crate) state: &'t mut [i32],
    pub(crate) state_words: usize,
    pub(crate) rule: &'a EventRule,
}

impl EventRule {
    /// The activity after a `sample` of the trigger's channel, with 14 fraction bits.
    #[inline(always)]
    fn follow(&self, activity: i32, sample: i16, previous: i16) -> i32 {
        let from = if self.trigger == Self::BY_STEP { previous } else { self.rest };
        let latest = i32::from(sample.abs_diff(from)) << FRACTION;
        activity + (latest - activity).wrapping_shr(self.smoothing_log2.into())
    }
}

fn progress(state: &mut [i32]) -> Option<&mut Progress> {
    bytemuck::try_cast_mut::<[i32; TRIGGER_WORDS], _>(state.first_chunk_mut()?).ok()
}

/// Notes in the `state` of a model of events that samples were lost, and tells whether an event was hit.
pub fn interrupt(state: &mut [i32]) -> bool {
    let Some(progress) = progress(state) else { return false };
    let phase = progress.phase;
    (progress.phase, progress.quiet) = (if phase == ENDED { ENDED } else { UNSURE }, 0);
    phase >= EXPECTED
}

impl Trigger<'_, '_> {
    /// Takes the window's row. `true` means that an event has ended or is overdue, and then its
    /// features must be extracted next.
    pub fn take_row(&mut self) -> bool {
        self.follow_row().is_some() && self.hand_over()
    }

    fn follow_row(&mut self) -> Option<()> {
        let fault = self.window.inspect();
        self.window.slide();
        let (rule, mut now) = (self.rule, *progress(self.state)?);
        let is_fresh = now.phase == FRESH;
        if is_fresh {
            now.phase = if rule.is_told == 1 || now.left > 0 { EXPECTED } else { UNSURE };
        }

        let channel = usize::from(rule.channel);
        let sample = *self.window.samples.get(channel)?;
        let own = self.state.get_mut(channel * self.state_words..)?.get_mut(..self.state_words)?;
        let previous = if is_fresh { sample } else { Course::within(own)?.0.previous };
        now.activity = rule.follow(now.activity, sample, previous);
        // A sensor fault is activity too, or it would go unreported while the machine stands.
        let is_active = rule.trigger == EventRule::ALWAYS
            || now.activity >> FRACTION > rule.threshold.into()
            || fault.is_some();
        now.quiet = if is_active { 0 } else { now.quiet.saturating_add(1) };

        let begins = is_active && matches!(now.phase, UNSURE | RESTING | EXPECTED);
        if begins {
            now.phase = if now.phase == UNSURE { PARTIAL } else { OPEN };
            (now.left, now.is_overdue, now.has_fault, now.strong) = (rule.longest, 0, 0, 0);
        }
        if let Some(fault) = fault {
            (self.window.fault, now.has_fault) = (fault, 1);
        }
        let is_open = now.phase >= OPEN;
        let strong = self.record(is_fresh, begins, is_open.then_some(is_active));
        now.strong = now.strong.saturating_add(strong);

        now.left = now.left.saturating_sub(1);
        let mut is_due = false;
        if now.quiet >= rule.hold && (is_open || now.phase == UNSURE) {
            (is_due, now.phase) = (now.phase == OPEN, RESTING);
        } else if is_open && is_active && now.left == 0 {
            (is_due, now.phase, now.left, now.is_overdue) = (true, OPEN, rule.usual, 1);
        }
        *progress(self.state)? = now;
        is_due.then_some(())
    }

    /// Gives the row to each channel's course, if it is known whether it `is_active`. It tells
    /// whether a sample is beyond the trained range, and yet not clipped.
    #[inline(never)]
    fn record(&mut self, is_first: bool, begins: bool, is_active: Option<bool>) -> u8 {
        let (mut states, mut is_strong) = (&mut *self.state, false);
        for &sample in &*self.window.samples {
            let state = states.split_off_mut(..self.state_words);
            let Some((course, marks)) = state.and_then(Course::within) else { break };
            if is_first {
                course.previous = sample;
            }
            if begins {
                course.begin();
            }
            if let Some(is_active) = is_active {
                course.push(marks, sample, is_active);
            }
            course.previous = sample;
            is_strong |= (TRAINED_SPAN..i16::MAX as u32).contains(&sample.unsigned_abs().into());
        }
        is_strong.into()
    }

    /// Has the window report the event's sensor fault, if it had one.
    fn hand_over(&mut self) -> bool {
        let Some(now) = progress(self.state) else { return false };
        let fault = &mut self.window.fault;
        fault.is_overload =
            fault.status == Status::OutOfRange && u32::from(now.strong) >= ENOUGH_SAMPLES;
        self.window.fault_span = now.has_fault.into();
        true
    }

    /// Says that an event comes, after a restart.
    pub fn expect(&mut self) {
        progress(self.state).into_iter().for_each(|now| now.left = 1);
    }

    /// Ends the event at the latest row. `true` means that its features must be extracted next, and
    /// [`Self::rest`] comes last in any case.
    pub fn end(&mut self) -> bool {
        let Some(now) = progress(self.state) else { return false };
        match now.phase {
            // The machine has not moved though it should have. Its last row is all there is to judge.
            EXPECTED => _ = self.record(false, true, Some(true)),
            // An overdue event may have had its verdict at this very row.
            OPEN if now.is_overdue == 0 || now.left != self.rule.usual => {}
            _ => return false,
        }
        self.hand_over()
    }

    /// Waits for the next event.
    pub fn rest(&mut self) {
        let phase = if self.rule.trigger == EventRule::ALWAYS { ENDED } else { UNSURE };
        progress(self.state).into_iter().for_each(|now| now.phase = phase);
    }

    /// Whether the latest event has gone on for longer than any should.
    pub fn is_overdue(&mut self) -> bool {
        progress(self.state).is_some_and(|now| now.is_overdue == 1)
    }
}
