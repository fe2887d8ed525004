//! Relearning what is normal, and keeping it over a power cut.

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::attempt;
use crate::result::misfit_result::{self, MISFIT_ERROR_NO_BASELINE};

/// Takes the next `windows` windows (an even number; 40 is good) as the new normal, as after
/// remounting the sensor. Faulty windows do not count. The last one's verdict has `learned` set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_relearn(
    detector: *mut misfit_detector,
    windows: u16,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|found| found.inner.relearn(windows)))
}

/// Copies what was relearned into exactly `baseline_bytes`. The copy has no checksum of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_store(
    detector: *const misfit_detector,
    baseline: *mut u8,
    baseline_bytes: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let detector = unsafe { pointer::one(detector) }?;
        let learned = detector.inner.baseline().ok_or(MISFIT_ERROR_NO_BASELINE)?;
        // SAFETY: the header's contract.
        let copy = unsafe { pointer::output(baseline, baseline_bytes, learned.len()) }?;
        copy.copy_from_slice(learned);
        Ok(())
    })
}

/// Puts what `misfit_store` wrote back into use. Erased flash, or the baseline of another model,
/// is refused and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_restore(
    detector: *mut misfit_detector,
    baseline: *const u8,
    baseline_bytes: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        Ok(pointer::one_mut(detector)?.inner.restore(pointer::input(baseline, baseline_bytes)?)?)
    })
}

/// Goes back to the model as trained, and ends any lesson.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_forget(detector: *mut misfit_detector) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one_mut(detector) }.map(|detector| detector.inner.forget()))
}
