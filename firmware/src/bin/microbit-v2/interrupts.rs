//! Work that an interrupt does at a steady pace, and the wakers that it takes with no executor.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::pin::pin;
use core::ptr;
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

use cortex_m::interrupt::{Mutex, free};
use embassy_nrf::interrupt::{Interrupt, InterruptExt, Priority};
use embassy_time::{Duration, Instant, Timer};

/// Ends a `wfe`, the present one or the next.
// SAFETY: its functions use no data, and may be called from anywhere.
pub static SEND_EVENT: Waker = unsafe { Waker::new(ptr::null(), &SEND_EVENT_TABLE) };

static SEND_EVENT_TABLE: RawWakerVTable = RawWakerVTable::new(
    |data| RawWaker::new(data, &SEND_EVENT_TABLE),
    |_| cortex_m::asm::sev(),
    |_| cortex_m::asm::sev(),
    drop,
);

/// For a waker whose data is a `&'static Interrupt`, which it raises.
static RAISE_TABLE: RawWakerVTable =
    RawWakerVTable::new(|data| RawWaker::new(data, &RAISE_TABLE), raise, raise, drop);

unsafe fn raise(interrupt: *const ()) {
    // SAFETY: only `Periodic::tick` makes a waker with this function, from such a reference.
    unsafe { *interrupt.cast::<Interrupt>() }.pend();
}

/// The next whole multiple of `period`. Work with the same period so shares one wake-up.
pub fn next_tick(period: Duration) -> Instant {
    let now = Instant::now().as_ticks();
    Instant::from_ticks(now - now % period.as_ticks() + period.as_ticks())
}

/// A value that a software interrupt works on once a period, and the main loop in between.
pub struct Periodic<T: 'static> {
    interrupt: Interrupt,
    period: Duration,
    /// Whoever works on it takes it out, so other interrupts stay on meanwhile.
    value: Mutex<Cell<Option<&'static mut T>>>,
}

impl<T> Periodic<T> {
    pub const fn new(interrupt: Interrupt, period: Duration) -> Self {
        Self { interrupt, period, value: Mutex::new(Cell::new(None)) }
    }

    /// `priority` must be below that of the drivers that the work waits for.
    pub fn start(&self, value: &'static mut T, priority: Priority) {
        self.interrupt.set_priority(priority);
        self.give_back(value);
        self.interrupt.pend();
    }

    /// The body of the interrupt's handler.
    pub fn tick(&'static self, work: impl FnOnce(&mut T)) {
        // SAFETY: the data is what the table's functions expect, and lives for ever.
        let waker = unsafe { Waker::new((&raw const self.interrupt).cast(), &RAISE_TABLE) };
        // A timer's first poll queues the waker, which stays queued when the timer is dropped.
        _ = pin!(Timer::at(next_tick(self.period))).poll(&mut Context::from_waker(&waker));
        self.lock(work);
    }

    /// Works on the value. A tick that comes meanwhile waits, and is not lost.
    pub fn lock<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.interrupt.disable();
        let value = free(|section| self.value.borrow(section).take()).unwrap();
        let result = work(value);
        self.give_back(value);
        result
    }

    fn give_back(&self, value: &'static mut T) {
        free(|section| self.value.borrow(section).set(Some(value)));
        // SAFETY: no memory depends on the mask for its safety: the value is behind the mutex.
        unsafe { self.interrupt.enable() };
    }
}
