//! The marks round a region whose cost is measured.
//!
//! On Arm, `xtask/cycles.py` finds them by name in a trace. On RISC-V they read the counter of
//! instructions, and the second prints the difference on a line.

#![allow(unsafe_code)]

#[cfg(target_arch = "riscv32")]
static STARTED: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);

/// Begins a region.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn bench_start() {
    core::hint::black_box(1);
    #[cfg(target_arch = "riscv32")]
    STARTED.store(instructions(), core::sync::atomic::Ordering::Relaxed);
}

/// Ends it.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn bench_stop() {
    #[cfg(target_arch = "riscv32")]
    {
        use core::fmt::Write;
        let count =
            instructions().wrapping_sub(STARTED.load(core::sync::atomic::Ordering::Relaxed));
        let _ = writeln!(crate::Output, "{count}");
    }
    core::hint::black_box(2);
}

#[cfg(target_arch = "riscv32")]
fn instructions() -> u32 {
    let count;
    // SAFETY: reading the counter changes nothing, and machine mode may read it.
    unsafe { core::arch::asm!("csrr {}, minstret", out(reg) count, options(nostack)) };
    count
}
