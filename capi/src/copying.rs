//! The routines that the compiler calls on Arm to copy and clear structs.
//!
//! Rust's own are tuned for long arrays, and take 1,400 bytes. The library moves only a few words at a
//! time. `misfit-localize` keeps these from the rest of the program.

// A copy has its target in r0, its source in r1 and its length in r2; a clearing its length in r1. The
// names that end in a number promise that alignment, though not of the length. Each loop goes backwards.
core::arch::global_asm!(
    r#".section .text.misfit_copying, "ax", %progbits"#,
    // Without it the section may follow an odd number of bytes, and the CPU then faults.
    ".balign 2",
    ".macro function name",
    r".global \name",
    r".type \name, %function",
    ".thumb_func",
    r"\name:",
    ".endm",
    "2: ldr r3, [r1, r2]; str r3, [r0, r2]",
    "3: subs r2, #4; bhs 2b; bx lr",
    "function __aeabi_memcpy8",
    "function __aeabi_memcpy4",
    "lsls r3, r2, #30; beq 3b; b 5f",
    "4: ldrb r3, [r1, r2]; strb r3, [r0, r2]",
    "function __aeabi_memcpy",
    "5: subs r2, #1; bhs 4b; bx lr",
    "function __aeabi_memclr8",
    "function __aeabi_memclr4",
    "function __aeabi_memclr",
    "movs r2, #0; b 7f",
    "6: strb r2, [r0, r1]",
    "7: subs r1, #1; bhs 6b; bx lr",
    ".purgem function",
    ".text",
);
