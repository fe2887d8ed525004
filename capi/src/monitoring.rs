//! The level and the trend, their history, and what was measured in real units.

use core::ffi::c_char;
use core::fmt::Write;

use misfit_core::{Changes, Detector, Model, Verdict};

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::misfit_result::{self, MISFIT_ERROR_LENGTH, MISFIT_ERROR_NO_VELOCITY};
use crate::result::{Outcome, attempt};
use crate::text::Text;
use crate::verdict::{misfit_level, misfit_verdict};

/// The size of what `misfit_save_history` writes.
pub const MISFIT_HISTORY_BYTES: usize = 20;
/// The size of what `misfit_pack` writes.
pub const MISFIT_PACKED_BYTES: usize = 11;
const _: () = assert!(
    MISFIT_HISTORY_BYTES == Detector::HISTORY_LEN && MISFIT_PACKED_BYTES == Verdict::PACKED_LEN
);

/// The part of a verdict that is about the machine rather than one window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct misfit_health {
    /// The score of late, where `MISFIT_THRESHOLD` stands for 1.0. A knock hardly moves it.
    pub trend: u32,
    /// Whether the level is `MISFIT_LEVEL_WARNING` or higher.
    pub warning: bool,
    /// Whether the machine is standing still. The level and the trend hold meanwhile.
    pub standstill: bool,
    /// The state that the window is most like, or -1.
    pub state: i16,
    /// As in the verdict.
    pub level: misfit_level,
    /// As in the verdict.
    pub rise: u8,
    /// Zero. Later versions may use it.
    pub reserved: [u16; 3],
}

impl misfit_health {
    fn new(health: misfit_core::Health) -> Self {
        let misfit_core::Health { trend, warning, state, standstill, level, rise, .. } = health;
        let state = state.map_or(-1, i16::from);
        let (level, rise) = (level.into(), rise.to_bits());
        Self { trend: trend.to_bits(), warning, standstill, state, level, rise, reserved: [0; _] }
    }
}

/// Writes the trend, level and state that go with the latest verdict.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_read_health(
    detector: *const misfit_detector,
    health: *mut misfit_health,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        pointer::check(health, 1)?;
        health.write(misfit_health::new(pointer::one(detector)?.inner.health()));
        Ok(())
    })
}

/// Silences the alarm until the level rises or something new happens. Nothing is learned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_acknowledge(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|found| found.inner.acknowledge()))
}

/// Writes the alarm, the level and the trend into exactly `MISFIT_HISTORY_BYTES`, to keep while RAM is off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_save_history(
    detector: *const misfit_detector,
    history: *mut u8,
    history_bytes: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let saved = pointer::one(detector)?.inner.history();
        pointer::output(history, history_bytes, saved.len())?.copy_from_slice(&saved);
        Ok(())
    })
}

/// Carries on from what `misfit_save_history` wrote. Damaged bytes, or those of another model, are
/// refused and change nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_resume(
    detector: *mut misfit_detector,
    history: *const u8,
    history_bytes: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        Ok(pointer::one_mut(detector)?.inner.resume(pointer::input(history, history_bytes)?)?)
    })
}

/// Packs the latest `verdict` and its health into exactly `MISFIT_PACKED_BYTES`, for a radio.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_pack(
    detector: *const misfit_detector,
    verdict: *const misfit_verdict,
    packed: *mut u8,
    packed_bytes: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let health = pointer::one(detector)?.inner.health();
        let bytes = misfit_verdict::read(verdict)?.with_health(health).pack();
        pointer::output(packed, packed_bytes, bytes.len())?.copy_from_slice(&bytes);
        Ok(())
    })
}

/// Reads what `misfit_pack` wrote. Score and trend come back rounded up, by less than 0.8 %.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_unpack(
    packed: *const u8,
    packed_bytes: usize,
    verdict: *mut misfit_verdict,
    health: *mut misfit_health,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        pointer::check(verdict, 1).and(pointer::check(health, 1))?;
        let unpacked = Verdict::unpack(pointer::input(packed, packed_bytes)?);
        let unpacked = unpacked.ok_or(MISFIT_ERROR_LENGTH)?;
        verdict.write(misfit_verdict::new(unpacked, true));
        health.write(misfit_health::new(unpacked.health()));
        Ok(())
    })
}

/// Lends the detector `feature_count` words, for as long as it is in use, in which it keeps each
/// window's features as measured. Without them, `misfit_features` has them as the network took them,
/// rounded to about a thousandth of a deviation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_keep_features(
    detector: *mut misfit_detector,
    room: *mut i32,
    feature_count: usize,
) -> misfit_result {
    // SAFETY: the header's contract, and the caller keeps `room` in place as stated above.
    attempt(|| unsafe {
        let detector = pointer::one_mut(detector)?;
        let room = pointer::output(room, feature_count, detector.model.feature_count())?;
        Ok(detector.inner.keep_measured(room)?)
    })
}

/// Writes the latest window's features as `misfit features` prints them: kurtosis as a ratio,
/// velocity in mm/s, and all else in the sensor's units. See `misfit_keep_features`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_features(
    detector: *mut misfit_detector,
    features: *mut f32,
    feature_count: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let detector = pointer::one_mut(detector)?;
        let features = pointer::output(features, feature_count, detector.model.feature_count())?;
        Ok(detector.inner.measured(features)?)
    })
}

/// Writes the name of the feature with this index, such as `x velocity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_feature_name(
    detector: *const misfit_detector,
    feature: u16,
    text: *mut c_char,
    text_bytes: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let (mut text, model) =
            unsafe { (Text::new(text, text_bytes)?, pointer::one(detector)?.model) };
        if usize::from(feature) >= model.feature_count() {
            return Err(MISFIT_ERROR_LENGTH);
        }
        Ok(write!(text, "{}", model.feature_name(feature))?)
    })
}

/// Writes a channel's RMS velocity in the latest window, in mm/s, from 10 to 1,000 Hz or as much of
/// that as the model's rate and window allow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_velocity(
    detector: *const misfit_detector,
    channel: usize,
    mm_per_s: *mut f32,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        pointer::check(mm_per_s, 1)?;
        let velocity = pointer::one(detector)?.inner.velocity(channel);
        mm_per_s.write(velocity.ok_or(MISFIT_ERROR_NO_VELOCITY)?);
        Ok(())
    })
}

/// Like `misfit_cause_text` for the latest `verdict`, with which way and how far each feature has
/// moved: `z 13–16 Hz up 9 dB`. It also explains a level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_change_text(
    detector: *mut misfit_detector,
    verdict: *const misfit_verdict,
    text: *mut c_char,
    text_bytes: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let (mut text, (changes, model)) =
            unsafe { (Text::new(text, text_bytes)?, &changes(detector, verdict)?) };
        let mut separator = "";
        for change in changes.iter().flatten() {
            text.write_str(separator)?;
            write!(text, "{} {change}", model.feature_name(change.feature))?;
            separator = " + ";
        }
        Ok(())
    })
}

/// It has the conditions for safety of its caller.
#[inline(never)] // The verdict is not on the stack while text is written.
unsafe fn changes(
    detector: *mut misfit_detector,
    verdict: *const misfit_verdict,
) -> Outcome<(Changes, &'static Model<'static>)> {
    // SAFETY: the header's contract.
    let (verdict, detector) =
        unsafe { (misfit_verdict::read(verdict)?, pointer::one_mut(detector)?) };
    Ok((detector.inner.changes(&verdict.with_health(detector.inner.health())), detector.model))
}
