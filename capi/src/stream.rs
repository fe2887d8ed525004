//! Samples in, verdicts out.

use misfit_core::{Count, Detector, Verdict};

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::misfit_result::{self, MISFIT_OK, MISFIT_VERDICT};
use crate::result::{Outcome, attempt, expect_len};
use crate::verdict::misfit_verdict;

/// Adds one reading of each channel, in the units of the training data.
///
/// Returns `MISFIT_VERDICT` if that completes a window, and only then writes `*verdict`. This call
/// does the whole window's work, so it takes far longer than the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_push(
    detector: *mut misfit_detector,
    readings: *const f32,
    channel_count: usize,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { push_one(detector, readings, channel_count, verdict, Detector::push) }
}

/// States the reading that one count stands for, such as 0.001 for a sensor that counts
/// thousandths of the training data's unit. Call it once, before pushing any counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_set_count_size(
    detector: *mut misfit_detector,
    size: f32,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| Ok(unsafe { pointer::one_mut(detector) }?.inner.set_count_size(size)?))
}

/// Like `misfit_set_count_size`, with a size for each channel, as an accelerometer with a
/// gyroscope needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_set_count_sizes(
    detector: *mut misfit_detector,
    sizes: *const f32,
    channel_count: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let detector = pointer::one_mut(detector)?;
        Ok(detector.inner.set_count_sizes(pointer::input(sizes, channel_count)?)?)
    })
}

/// Like `misfit_push`, for the sensor's own integers. It uses no float arithmetic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_push_counts(
    detector: *mut misfit_detector,
    counts: *const i32,
    channel_count: usize,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { push_one(detector, counts, channel_count, verdict, Detector::push_counts) }
}

/// Like `misfit_push_counts` for several samples in a row, as a sensor's FIFO gives them, and
/// faster. `*length` is the number of counts, a multiple of the channels.
///
/// It stops at a verdict, with `*counts` and `*length` moved past what it has taken, so call it for
/// as long as it returns `MISFIT_VERDICT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_push_block(
    detector: *mut misfit_detector,
    counts: *mut *const i32,
    length: *mut usize,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { push_many(detector, counts, length, verdict) }
}

/// Like `misfit_push_block` for 16-bit counts, as most sensors and DMA buffers hold them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_push_block_i16(
    detector: *mut misfit_detector,
    counts: *mut *const i16,
    length: *mut usize,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { push_many(detector, counts, length, verdict) }
}

/// For a model of events: says that one starts with the next sample, as when the motor is switched
/// on. Firmware need not, if the model finds its events by itself; `misfit inspect` says whether it does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_start_event(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|detector| detector.inner.start_event()))
}

/// Says that the event has ended with the latest sample. Returns `MISFIT_VERDICT` and writes
/// `*verdict`, unless a push has given this event's verdict already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_end_event(
    detector: *mut misfit_detector,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract.
    let ended = || unsafe {
        let detector = pointer::one_mut(detector)?;
        pointer::check(verdict, 1)?;
        Outcome::Ok(detector.inner.end_event().map_or(MISFIT_OK, |_| hand_over(detector, verdict)))
    };
    ended().unwrap_or_else(|error| error)
}

/// Reports that samples were lost. The unfinished window is dropped, and the next push gives a
/// verdict with `MISFIT_STATUS_GAP`, unless windows are one sample long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_gap(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|detector| detector.inner.gap()))
}

/// Starts a new window after a deliberate pause, as of a sensor that sleeps between bursts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_restart(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|detector| detector.inner.restart()))
}

/// Starts a new window and clears the alarm. What was relearned stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_reset(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|detector| detector.inner.reset()))
}

/// Makes the model's score `threshold` the new 1.0, as `misfit tune --threshold` does: with 2.0
/// every score halves. It must lie from 0.01 to 100. Each call replaces the last, and nothing stores it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_set_threshold(
    detector: *mut misfit_detector,
    threshold: f32,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| Ok(unsafe { pointer::one_mut(detector) }?.inner.set_threshold(threshold)?))
}

#[inline(always)]
unsafe fn push_one<T>(
    detector: *mut misfit_detector,
    sample: *const T,
    len: usize,
    verdict: *mut misfit_verdict,
    method: impl FnOnce(&mut Detector<'static>, &[T]) -> Option<Verdict>,
) -> misfit_result {
    // SAFETY: the header's contract.
    let pushed = || unsafe {
        let detector = pointer::one_mut(detector)?;
        pointer::check(verdict, 1)?;
        let sample = pointer::input(sample, len)?;
        expect_len(len, detector.model.channel_count())?;
        let found = method(&mut detector.inner, sample);
        Outcome::Ok(found.map_or(MISFIT_OK, |_| hand_over(detector, verdict)))
    };
    pushed().unwrap_or_else(|error| error)
}

#[inline(always)]
unsafe fn push_many<T: Count>(
    detector: *mut misfit_detector,
    counts: *mut *const T,
    length: *mut usize,
    verdict: *mut misfit_verdict,
) -> misfit_result {
    // SAFETY: the header's contract. What is left is the end of the same array.
    let pushed = || unsafe {
        let detector = pointer::one_mut(detector)?;
        pointer::check(verdict, 1)?;
        let (counts, length) = (pointer::one_mut(counts)?, pointer::one_mut(length)?);
        let mut rest = pointer::input(*counts, *length)?;
        expect_len(rest.len().checked_rem(detector.model.channel_count()).unwrap_or(0), 0)?;
        let is_judged = detector.inner.judge_block(&mut rest);
        (*counts, *length) = (counts.add(*length - rest.len()), rest.len());
        Outcome::Ok(if is_judged { hand_over(detector, verdict) } else { MISFIT_OK })
    };
    pushed().unwrap_or_else(|error| error)
}

/// Gives C the latest verdict. `to` must have been checked.
#[inline(never)] // Its copies are not on the stack during a push.
unsafe fn hand_over(detector: &misfit_detector, to: *mut misfit_verdict) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe {
        to.write(misfit_verdict::new(detector.inner.verdict(), detector.inner.is_learning()))
    };
    MISFIT_VERDICT
}
