//! Names, as C strings.

use core::ffi::c_char;
use core::fmt::{self, Write};

use crate::load::misfit_detector;
use crate::pointer;
use crate::result::misfit_result::{self, MISFIT_ERROR_LENGTH, MISFIT_ERROR_TEXT_CUT};
use crate::result::{Outcome, attempt};
use crate::verdict::misfit_verdict;

/// Writes a verdict's cause as `misfit score` prints it, such as `z RMS + x level`, or an empty
/// string. The text is UTF-8, and is terminated even if it is cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_cause_text(
    detector: *const misfit_detector,
    verdict: *const misfit_verdict,
    text: *mut c_char,
    text_bytes: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract. Only integers are read from the verdict, so whatever C has
        // put in its other fields does no harm.
        let (mut text, model, cause, count) = unsafe {
            let text = Text::new(text, text_bytes)?;
            pointer::check(verdict, 1)?;
            (text, pointer::one(detector)?.model, (*verdict).cause, (*verdict).cause_count)
        };
        let mut separator = "";
        for &index in cause.get(..count.into()).ok_or(MISFIT_ERROR_LENGTH)? {
            text.write_str(separator)?;
            write!(text, "{}", model.feature_name(index))?;
            separator = " + ";
        }
        Ok(())
    })
}

/// Writes the name of the channel with this place in a sample, or an empty string if the training
/// data had no names. The text is UTF-8, and is terminated even if it is cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_channel_name(
    detector: *const misfit_detector,
    channel: usize,
    text: *mut c_char,
    text_bytes: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let (mut text, model) =
            unsafe { (Text::new(text, text_bytes)?, pointer::one(detector)?.model) };
        if channel >= model.channel_count() {
            return Err(MISFIT_ERROR_LENGTH);
        }
        Ok(text.write_str(model.channel_names().nth(channel).unwrap_or_default())?)
    })
}

/// The word that `misfit score` prints for a `misfit_status`, such as `ok`. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn misfit_status_name(status: u8) -> *const c_char {
    let names =
        [c"ok", c"learning", c"invalid", c"frozen", c"gap", c"out-of-range", c"unknown-context"];
    names.get(usize::from(status)).unwrap_or(&c"unknown").as_ptr()
}

/// The word that `misfit score` prints for a `misfit_level`, such as `warning`. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn misfit_level_name(level: u8) -> *const c_char {
    let names = [c"normal", c"changed", c"warning", c"danger"];
    names.get(usize::from(level)).unwrap_or(&c"unknown").as_ptr()
}

/// The part of a zeroed buffer that is still free, without the byte that ends the string.
pub struct Text<'a>(&'a mut [u8]);

impl Text<'_> {
    pub unsafe fn new(text: *mut c_char, len: usize) -> Outcome<Self> {
        // SAFETY: the header's contract.
        let bytes = unsafe { pointer::output(text.cast::<u8>(), len, len) }?;
        Ok(Self(bytes.split_last_mut().ok_or(MISFIT_ERROR_LENGTH)?.1))
    }
}

impl Write for Text<'_> {
    /// Writes only whole characters, so that a string that is cut short is still UTF-8.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = (0..=self.0.len().min(text.len())).rfind(|&end| text.is_char_boundary(end));
        let taken = self.0.split_off_mut(..fits.unwrap_or(0)).unwrap_or_default();
        taken.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        if taken.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl From<fmt::Error> for misfit_result {
    fn from(_: fmt::Error) -> Self {
        MISFIT_ERROR_TEXT_CUT
    }
}
