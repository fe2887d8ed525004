//! Learning from nothing, adding to what is normal, and how a lesson went.

use misfit_core::{LessonOutcome, LessonReport};

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::attempt;
use crate::result::misfit_result::{self, MISFIT_ERROR_NO_BASELINE};

/// What came of a lesson. Later versions may add outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum misfit_outcome {
    /// It still wants windows.
    MISFIT_OUTCOME_RUNNING = 0,
    /// What it saw is now normal.
    MISFIT_OUTCOME_LEARNED = 1,
    /// It found no lasting state that was not normal already, and changed nothing.
    MISFIT_OUTCOME_NOTHING_NEW = 2,
    /// It had fewer than 16 windows, and changed nothing.
    MISFIT_OUTCOME_TOO_SHORT = 3,
    /// A state turned up that there was no room for, and stays anomalous. Any before it were learned.
    MISFIT_OUTCOME_NO_ROOM = 4,
    /// It looks like a fault, and changed nothing. `misfit_force_lesson` overrides that.
    MISFIT_OUTCOME_REFUSED = 5,
}

/// How the running lesson is going, or how the latest ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct misfit_lesson {
    /// The windows so far.
    pub windows: u32,
    /// Those that fitted no state, such as a knock's.
    pub left_out: u32,
    /// What its least familiar state scored before it, where `MISFIT_THRESHOLD` stands for 1.0.
    pub difference: u32,
    /// The entries of `cause` in use.
    pub cause_count: u16,
    /// The features that made it score so, the largest first.
    pub cause: [u16; 3],
    /// How far the first of those has risen or fallen, if it is measured in decibels; or else 0.
    pub decibels: i8,
    /// Whether it was far from all that was known. That may be a fault: have the machine checked.
    pub differs_grossly: bool,
    /// Whether new states have stopped turning up.
    pub settled: bool,
    /// Whether it is over, and what came of it.
    pub outcome: misfit_outcome,
    /// The learned states, with those of earlier lessons.
    pub states: u8,
    /// The most that there can be.
    pub room: u8,
    /// Zero. Later versions may use it.
    pub reserved: [u16; 5],
}

impl misfit_lesson {
    fn new(report: LessonReport) -> Self {
        let (mut cause, mut cause_count) = ([0; _], 0);
        for (slot, index) in cause.iter_mut().zip(report.cause.features()) {
            (*slot, cause_count) = (index, cause_count + 1);
        }
        Self {
            windows: report.windows,
            left_out: report.left_out,
            difference: report.difference.to_bits(),
            cause_count,
            cause,
            decibels: report.decibels,
            differs_grossly: report.differs_grossly(),
            settled: report.is_settled(),
            outcome: match report.outcome {
                LessonOutcome::Running => misfit_outcome::MISFIT_OUTCOME_RUNNING,
                LessonOutcome::Learned => misfit_outcome::MISFIT_OUTCOME_LEARNED,
                LessonOutcome::TooShort => misfit_outcome::MISFIT_OUTCOME_TOO_SHORT,
                LessonOutcome::NoRoom => misfit_outcome::MISFIT_OUTCOME_NO_ROOM,
                LessonOutcome::Refused => misfit_outcome::MISFIT_OUTCOME_REFUSED,
                _ => misfit_outcome::MISFIT_OUTCOME_NOTHING_NEW,
            },
            states: report.states,
            room: report.room,
            reserved: [0; _],
        }
    }
}

/// Adds the states in the next `windows` windows to what is normal, and keeps all that is known. With
/// 0 it goes on until `misfit_finish_learning`. A blank model learns everything in this way.
///
/// The memory given to `misfit_load` must be `MISFIT_MEMORY_WORDS(learning_ram_bytes)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_learn(
    detector: *mut misfit_detector,
    windows: u16,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let detector = unsafe { pointer::one_mut(detector) }?;
        Ok(detector.inner.learn((windows > 0).then_some(windows))?)
    })
}

/// Ends a lesson that `misfit_learn` began, and puts what it found into use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_finish_learning(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|found| found.inner.finish_learning()))
}

/// Has the running lesson accepted even if the machine shakes twice as hard as it should, or the
/// threshold would rise more than threefold. Call it only for someone who has checked the machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_force_lesson(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|found| found.inner.force_lesson()))
}

/// Gives up the running lesson. All that was known and seen before it stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_cancel_lesson(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|found| found.inner.cancel_lesson()))
}

/// Describes the running lesson or the latest, of either kind. If there has been none since loading,
/// restoring or forgetting, it gives `MISFIT_ERROR_NO_BASELINE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_read_lesson(
    detector: *mut misfit_detector,
    lesson: *mut misfit_lesson,
) -> misfit_result {
    attempt(|| {
        pointer::check(lesson, 1)?;
        // SAFETY: the header's contract, and the check above.
        unsafe {
            let report =
                pointer::one_mut(detector)?.inner.lesson().ok_or(MISFIT_ERROR_NO_BASELINE)?;
            lesson.write(misfit_lesson::new(report));
        }
        Ok(())
    })
}

/// Tells whether the model is blank and nothing has been learned or restored. Outside a lesson every
/// window is then anomalous.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_is_blank(
    detector: *const misfit_detector,
    is_blank: *mut bool,
) -> misfit_result {
    attempt(|| {
        pointer::check(is_blank, 1)?;
        // SAFETY: the header's contract, and the check above.
        unsafe { is_blank.write(pointer::one(detector)?.inner.is_blank()) };
        Ok(())
    })
}
