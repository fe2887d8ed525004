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

/// Copies what lessons have taught, with a checksum. The size is the model's `baseline_bytes`, or its
/// `learning_baseline_bytes` if states may have been added.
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
        let is_padded = baseline_bytes == detector.model.max_baseline_bytes();
        let expected = if is_padded { baseline_bytes } else { learned.len() };
        // SAFETY: the header's contract.
        let copy = unsafe { pointer::output(baseline, baseline_bytes, expected) }?;
        copy.iter_mut().zip(learned).for_each(|(slot, &byte)| *slot = byte);
        Ok(())
    })
}

/// Puts what `misfit_store` wrote back into use. Erased flash, damaged bytes or the baseline of
/// another model is refused and changes nothing.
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
