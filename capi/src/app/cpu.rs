//! What takes an instruction that Rust has no word for.

/// Calls `work` with the stack pointer at the end of `stack`, unless that is null.
///
/// # Safety
///
/// `stack` must be null, or have `bytes` that nothing else uses and that are enough for `work`.
pub unsafe fn call_on_stack(stack: *mut u64, bytes: usize, mut work: &mut dyn FnMut()) {
    if stack.is_null() {
        return work();
    }
    // RISC-V wants the stack aligned to 16 bytes, and Arm to 8.
    let top = stack.wrapping_byte_add(bytes).map_addr(|address| address & !15);
    // SAFETY: the caller's promise.
    unsafe { switch_and_call(&mut work, top) }
}

extern "C" fn call(work: &mut &mut dyn FnMut()) {
    work();
}

/// The old stack pointer waits in a register that calls preserve.
#[cfg(all(target_os = "none", target_arch = "arm"))]
#[unsafe(naked)]
unsafe extern "C" fn switch_and_call(work: &mut &mut dyn FnMut(), top: *mut u64) {
    core::arch::naked_asm!(
        "push {{r4, lr}}",
        "mov r4, sp",
        "mov sp, r1",
        "bl {}",
        "mov sp, r4",
        "pop {{r4, pc}}",
        sym call
    )
}

/// Here it waits on the new stack.
#[cfg(all(target_os = "none", target_arch = "riscv32"))]
#[unsafe(naked)]
unsafe extern "C" fn switch_and_call(work: &mut &mut dyn FnMut(), top: *mut u64) {
    core::arch::naked_asm!(
        "sw ra, -4(a1)",
        "sw sp, -8(a1)",
        "addi sp, a1, -16",
        "call {}",
        "lw ra, 12(sp)",
        "lw sp, 8(sp)",
        "ret",
        sym call
    )
}

/// A PC has stack enough.
#[cfg(not(target_os = "none"))]
unsafe fn switch_and_call(work: &mut &mut dyn FnMut(), _: *mut u64) {
    call(work);
}

/// Unlike the detector, the application is not proved free of panics. One ends in the program's
/// fault handler, as a bad pointer would.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction is undefined, so it traps and touches nothing.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("udf #0", options(noreturn));
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("unimp", options(noreturn));
    }
}
