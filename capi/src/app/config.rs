//! A board, as C describes it.

use core::ffi::{c_char, c_void};

use misfit_core::link::{BATCH_COUNTS, MAX_CHANNELS, Offer, Range};

use super::MISFIT_APP_STACK_BYTES;
use crate::pointer;
use crate::result::Outcome;
use crate::result::misfit_result::{self, *};

/// The longest name and unit that an [`Offer`] holds.
const NAME_BYTES: usize = 20;
const UNIT_BYTES: usize = 8;

/// The sensor whose samples you hand over. If none comes for a second, it counts as failed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct misfit_app_sensor {
    /// From 1 to 8.
    pub channel_count: usize,
    /// A name of at most 20 bytes for each, or null.
    pub channel_names: *const *const c_char,
    /// That of the readings, such as "g", in at most 8 bytes; or null.
    pub unit: *const c_char,
    /// Its nominal rate. The application measures the true one, which must be within 15 %.
    pub rate_hz: f32,
    /// The reading that one count stands for.
    pub count_size: f32,
    /// The largest reading, or 0 if it is not known.
    pub full_scale: f32,
    /// The counts that can wait for a poll: at least 48, and twice what comes during the longest.
    pub queue_counts: usize,
}

/// Flash for lessons, models and alarms, in that order. Leave it zero if there is none.
///
/// It is `2 * lesson_pages + 2 * model_pages + alarm_pages` equal pages that can be read in place
/// and hold nothing else. Keep the numbers as they are once a board is in service.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct misfit_app_flash {
    /// The first page.
    pub start: *const u8,
    /// What one erase clears: a multiple of 16.
    pub page_bytes: usize,
    /// Enough for the model's `learning_baseline_bytes` and 32 more.
    pub lesson_pages: usize,
    /// Enough for the largest model and 24 bytes more.
    pub model_pages: usize,
    /// At least 2, or 0 to keep no alarms.
    pub alarm_pages: usize,
    /// Sets a page to 0xff, and tells whether that worked.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, page: *const u8) -> bool>,
    /// Programs erased flash within one page, and tells whether that worked. `length` and the place
    /// in the page are multiples of 16, but `from` may be unaligned.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            to: *const u8,
            from: *const u8,
            length: usize,
        ) -> bool,
    >,
}

/// All that the application needs of a board. Start from zeros. The callbacks are called only by
/// `misfit_app_poll`, and must not call it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct misfit_app_config {
    /// Given to each callback.
    pub context: *mut c_void,
    /// Copies the bytes that have come from the PC, at 115,200 baud, and gives their number. It must
    /// not wait. Let an interrupt gather at least 324.
    pub read: Option<unsafe extern "C" fn(context: *mut c_void, to: *mut u8, room: usize) -> usize>,
    /// Sends bytes to the PC. It may wait for the line, but not for a PC that has gone.
    pub write: Option<unsafe extern "C" fn(context: *mut c_void, from: *const u8, length: usize)>,
    /// A clock in microseconds, which wraps at 2^32.
    pub micros: Option<unsafe extern "C" fn(context: *mut c_void) -> u32>,
    /// The sensor.
    pub sensor: misfit_app_sensor,
    /// Without it, `push` is refused and a lesson lasts until the next reset.
    pub flash: misfit_app_flash,
    /// The model to run while flash holds none, or null.
    pub model: *const u8,
    /// Its length.
    pub model_bytes: usize,
    /// A stack for polls to run on, in place of a small one of yours; or null. Interrupts may use it
    /// too. Under an RTOS, or a stack limit in hardware, make your own stack larger instead.
    pub stack: *mut u64,
    /// Its length: `MISFIT_APP_STACK_BYTES`, and what the callbacks and interrupts take.
    pub stack_bytes: usize,
}

impl misfit_app_config {
    /// Its pointers must keep the header's contract.
    pub(super) unsafe fn check(&self) -> Outcome {
        let Self { read, write, micros, stack, stack_bytes, .. } = self;
        require(read.is_some() && write.is_some() && micros.is_some(), MISFIT_ERROR_NULL)?;
        if !stack.is_null() || *stack_bytes > 0 {
            pointer::check(*stack, stack_bytes / size_of::<u64>())?;
            require(*stack_bytes >= MISFIT_APP_STACK_BYTES, MISFIT_ERROR_MEMORY)?;
        }
        // SAFETY: the caller's promise.
        require(unsafe { self.sensor.is_sound() }, MISFIT_ERROR_SENSOR)?;
        require(self.flash.is_sound(), MISFIT_ERROR_FLASH)
    }
}

impl misfit_app_sensor {
    unsafe fn is_sound(&self) -> bool {
        let is_positive = |number: f32| number > 0.0 && number.is_finite();
        // SAFETY: the header's contract. The channels are counted before their names are read.
        let fits = |at, most| unsafe { text(at) }.is_some_and(|text| text.len() <= most);
        (1..=MAX_CHANNELS).contains(&self.channel_count)
            // SAFETY: as above.
            && (0..self.channel_count).all(|channel| fits(unsafe { self.name(channel) }, NAME_BYTES))
            && fits(self.unit, UNIT_BYTES)
            && is_positive(self.rate_hz)
            && is_positive(self.count_size)
            && (self.full_scale == 0.0 || is_positive(self.full_scale))
            && self.queue_counts >= BATCH_COUNTS
    }

    unsafe fn name(&self, channel: usize) -> *const c_char {
        match pointer::check(self.channel_names, 1) {
            // SAFETY: the header's contract.
            Ok(()) => unsafe { self.channel_names.add(channel).read() },
            Err(_) => core::ptr::null(),
        }
    }

    /// It must be part of a config that was checked.
    pub(super) unsafe fn offer(&self) -> Offer {
        let mut names = [""; MAX_CHANNELS];
        let names = names.get_mut(..self.channel_count).unwrap_or_default();
        // SAFETY: the caller's promise, and the header's contract.
        let unit = unsafe {
            for (channel, name) in names.iter_mut().enumerate() {
                *name = text(self.name(channel)).unwrap_or_default();
            }
            text(self.unit).unwrap_or_default()
        };
        let full_scale = Some(self.full_scale).filter(|&full_scale| full_scale > 0.0);
        let range = Range { full_scale, micros_per_count: self.count_size * 1e6 };
        Offer::new(names, unit, &[self.rate_hz], &[range])
    }
}

impl misfit_app_flash {
    fn is_sound(&self) -> bool {
        let Self { page_bytes, lesson_pages, model_pages, alarm_pages, .. } = *self;
        let pages =
            lesson_pages.saturating_add(model_pages).saturating_mul(2).saturating_add(alarm_pages);
        let is_whole = pointer::check(self.start, pages.saturating_mul(page_bytes)).is_ok()
            && self.erase.is_some()
            && self.write.is_some()
            && page_bytes > 0
            && page_bytes.is_multiple_of(16)
            && lesson_pages.min(model_pages) > 0
            && alarm_pages != 1;
        is_whole || (pages == 0 && self.start.is_null())
    }
}

/// A C string, unless it is not UTF-8. Null is the empty one.
unsafe fn text<'a>(at: *const c_char) -> Option<&'a str> {
    if at.is_null() {
        return Some("");
    }
    // SAFETY: the header's contract. The reads are volatile, or they would become a call of `strlen`.
    unsafe {
        let len = (0..).take_while(|&index| at.add(index).read_volatile() != 0).count();
        str::from_utf8(core::slice::from_raw_parts(at.cast(), len)).ok()
    }
}

fn require(condition: bool, error: misfit_result) -> Outcome {
    condition.then_some(()).ok_or(error)
}
