//! The application of `misfit-firmware`, on a board that C describes with callbacks.
//!
//! | module | job |
//! | --- | --- |
//! | `config`, `status` | What C gives, and what it gets. |
//! | `board`, `port`, `flash`, `queue` | The application's traits, over the callbacks and C's samples. |
//! | `cpu` | Running on a lent stack, and what a panic does. |
//!
//! The application is a future that borrows from itself. It lies in the caller's memory, where
//! nothing moves it, and each `misfit_app_poll` polls it once.

mod board;
mod config;
mod cpu;
mod flash;
mod port;
mod queue;
mod status;

use core::cell::Cell;
use core::pin::Pin;
use core::ptr;
use core::sync::atomic::AtomicI32;
use core::task::{Context, Waker};

use misfit_core::{Model, Verdict};
use misfit_firmware::{AlarmRing, Condition, Hardware};

use self::board::{CallbackBoard, Lock, Panel};
use self::config::misfit_app_config;
use self::status::{misfit_app_status, misfit_button};
use self::{port::Port, queue::Queue, queue::QueueReader};
use crate::pointer;
use crate::result::misfit_result::{self, *};
use crate::result::{attempt, expect_len};

/// The application's own share of its memory, in pointers. Use `MISFIT_APP_MEMORY_WORDS`.
pub const MISFIT_APP_STATE_POINTERS: usize = 1536;
const STATE_BYTES: usize = MISFIT_APP_STATE_POINTERS * size_of::<usize>();

/// The stack that `misfit_app_poll` needs: yours, or the one that the config lends.
pub const MISFIT_APP_STACK_BYTES: usize = 6144;
/// The same after `misfit_app_require_signatures`.
#[allow(dead_code, reason = "it is for the header")]
pub const MISFIT_APP_SIGNATURE_STACK_BYTES: usize = 10240;

/// A running application. It lies in the memory given to `misfit_app_start`.
pub struct misfit_app {
    shared: Shared,
    passes: *mut dyn Future<Output = ()>,
}

/// What both the application and C's calls use. Of it, an interrupt may change only the queue.
struct Shared {
    config: misfit_app_config,
    queue: Queue,
    panel: Panel,
    lock: Cell<Option<Lock>>,
}

/// The start of the caller's memory. The queue follows at `STATE_BYTES`, and then the working memory.
struct State<F> {
    app: misfit_app,
    passes: F,
}

async fn application(shared: &'static Shared, model: &'static [u8], memory: &'static mut [u8]) {
    let Shared { config, queue, .. } = shared;
    let (mut baselines, mut models, mut alarms) = flash::divide(config);
    let alarms = (config.flash.alarm_pages > 0).then(|| AlarmRing::open(&mut alarms));
    misfit_firmware::run_in_passes(Hardware {
        board: CallbackBoard::new(shared, model, alarms),
        port: Port::new(config),
        sensor: Some(QueueReader::new(queue, &config.sensor)),
        models: &mut models,
        baselines: &mut baselines,
        memory,
    })
    .await;
}

/// Builds the whole application in `memory`: all that `misfit capture`, `monitor`, `push`, `learn`
/// and `alarms` talk to. Then hand it samples, and call `misfit_app_poll`.
///
/// `memory_bytes` is the `sizeof` an array of `MISFIT_APP_MEMORY_WORDS`. The config is copied, but
/// what it points to must stay. After an error `*app` is null, which every other function refuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_start(
    config: *const misfit_app_config,
    memory: *mut u64,
    memory_bytes: usize,
    app: *mut *mut misfit_app,
) -> misfit_result {
    attempt(|| {
        pointer::check(app, 1)?;
        // SAFETY: the header's contract, which also keeps the model and the memory in place for as
        // long as the 'static references to them are used. `memory` is checked to hold a `State`,
        // the queue and the working memory, which are borrowed separately.
        unsafe {
            app.write(ptr::null_mut());
            let config = pointer::one(config)?;
            config.check()?;
            let model = match config.model_bytes {
                0 => &[],
                len => pointer::input(config.model, len)?,
            };
            // A file that is no model is left for the application to refuse, and to tell the PC why.
            let model =
                Model::stated_len(model).ok().and_then(|len| model.get(..len)).unwrap_or(model);

            pointer::check(memory, memory_bytes / size_of::<u64>())?;
            let cells = config.sensor.queue_counts.saturating_add(1);
            let queue_end = cells.saturating_mul(size_of::<i32>()).saturating_add(STATE_BYTES);
            let left = memory_bytes.checked_sub(queue_end).ok_or(MISFIT_ERROR_MEMORY)?;
            let queue = memory.byte_add(STATE_BYTES).cast::<AtomicI32>();
            let queue = Queue::new(pointer::output(queue, cells, cells)?);
            let working = pointer::output(memory.cast::<u8>().add(queue_end), left, left)?;

            app.write(place(memory, config, queue, |shared| application(shared, model, working)));
        }
        Ok(())
    })
}

/// Writes a `State` at `memory`, which must have `STATE_BYTES` and stay where it is.
unsafe fn place<F: Future<Output = ()> + 'static>(
    memory: *mut u64,
    config: &misfit_app_config,
    queue: Queue,
    application: impl FnOnce(&'static Shared) -> F,
) -> *mut misfit_app {
    const { assert!(size_of::<State<F>>() <= STATE_BYTES && align_of::<State<F>>() <= 8) };
    let (state, panel, lock) = (memory.cast::<State<F>>(), Panel::new(), Cell::new(None));
    // SAFETY: the caller's promise, and the assertion above.
    unsafe {
        let (app, passes) = (&raw mut (*state).app, &raw mut (*state).passes);
        app.write(misfit_app { shared: Shared { config: *config, queue, panel, lock }, passes });
        passes.write(application(&(*app).shared));
        app
    }
}

/// Has it take only models and orders that were signed with the secret half of `key`, which is 32
/// bytes. `chip_id` is the chip's unique number, with which an order for another board is no good.
///
/// Call it before the first poll. It needs flash, and `MISFIT_APP_SIGNATURE_STACK_BYTES`. A program
/// that does not call it links no code for signatures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_require_signatures(
    app: *mut misfit_app,
    key: *const u8,
    key_bytes: usize,
    chip_id: u64,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let (app, key) = unsafe { (pointer::one(app)?, pointer::input(key, key_bytes)?) };
        let Shared { config, lock, .. } = &app.shared;
        let key = key.try_into().map_err(|_| MISFIT_ERROR_LENGTH)?;
        // Signed orders are counted there, so that none can be replayed.
        if config.flash.lesson_pages == 0 {
            return Err(MISFIT_ERROR_FLASH);
        }
        if (1..MISFIT_APP_SIGNATURE_STACK_BYTES).contains(&config.stack_bytes) {
            return Err(MISFIT_ERROR_MEMORY);
        }
        lock.set(Some(Lock { key, chip_id, is_signed: misfit_firmware::is_signed }));
        Ok(())
    })
}

/// Queues whole samples of the sensor's counts, channels interleaved. `length` is the number of counts.
///
/// It only copies, so one interrupt or thread may call it, and `misfit_app_gap`, during a poll. If
/// the queue is full, the application is told of a gap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_add_samples(
    app: *mut misfit_app,
    counts: *const i32,
    length: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { add_samples(app, counts, length) }
}

/// Like `misfit_app_add_samples` for 16-bit counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_add_samples_i16(
    app: *mut misfit_app,
    counts: *const i16,
    length: usize,
) -> misfit_result {
    // SAFETY: the header's contract.
    unsafe { add_samples(app, counts, length) }
}

unsafe fn add_samples<T: Copy + Into<i32>>(
    app: *mut misfit_app,
    counts: *const T,
    length: usize,
) -> misfit_result {
    attempt(|| {
        // SAFETY: the header's contract.
        let (app, counts) = unsafe { (pointer::one(app)?, pointer::input(counts, length)?) };
        expect_len(length.checked_rem(app.shared.config.sensor.channel_count).unwrap_or(0), 0)?;
        app.shared.queue.add(counts);
        Ok(())
    })
}

/// Reports that samples were lost, as when the sensor's FIFO has overrun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_gap(app: *mut misfit_app) -> misfit_result {
    // SAFETY: the header's contract.
    attempt(|| unsafe { pointer::one(app) }.map(|app| app.shared.queue.note_loss()))
}

/// Has the next poll do what a button asks for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_press(
    app: *mut misfit_app,
    button: misfit_button,
) -> misfit_result {
    attempt(|| {
        let button = status::button(button).ok_or(MISFIT_ERROR_LENGTH)?;
        // SAFETY: the header's contract.
        unsafe { pointer::one(app) }.map(|app| app.shared.panel.pressed.set(Some(button)))
    })
}

/// Does one pass of the work: up to 48 counts from the queue, and one request from the PC. Call it
/// from the main loop, at least every 20 ms. It always writes `*status`, and returns
/// `MISFIT_VERDICT` if a window was judged.
///
/// A pass takes as long as the longest push, and its writes to the line and to flash. One that starts a
/// model takes about ten windows' work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn misfit_app_poll(
    app: *mut misfit_app,
    status: *mut misfit_app_status,
) -> misfit_result {
    // SAFETY: the header's contract. The future never moves, and only this function touches it.
    let polled = || unsafe {
        pointer::check(status, 1)?;
        status.write(misfit_app_status::new(Condition::Fault, Verdict::default(), false));
        let misfit_app { shared: Shared { config, panel, .. }, passes } = pointer::one(app)?;
        panel.begin_pass();
        cpu::call_on_stack(config.stack, config.stack_bytes, &mut || {
            // It never ends, since the port never does.
            _ = Pin::new_unchecked(&mut **passes).poll(&mut Context::from_waker(Waker::noop()));
        });
        status.write(panel.status());
        Ok(if panel.has_verdict.get() { MISFIT_VERDICT } else { MISFIT_OK })
    };
    polled().unwrap_or_else(|error| error)
}
