//! The autoencoder for its own sake.

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::{attempt, misfit_result};

/// Copies the code of the latest window, in steps of `code_step`. Sending it in place of the
/// window is compression. It is zero before the first window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_encode(
    detector: *const misfit_detector,
    code: *mut i16,
    code_len: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let latest = pointer::one(detector)?.inner.code();
        pointer::output(code, code_len, latest.len())?.copy_from_slice(latest);
        Ok(())
    })
}

/// Writes the features that a code stands for, channel by channel. Samples and levels are in the
/// sensor's units, and logarithmic features in decibels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_decode(
    detector: *mut misfit_detector,
    code: *const i16,
    code_len: usize,
    features: *mut f32,
    feature_count: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe {
        let (detector, code) = (pointer::one_mut(detector)?, pointer::input(code, code_len)?);
        let features = pointer::output(features, feature_count, detector.model.feature_count())?;
        Ok(detector.inner.decode(code, features)?)
    })
}
