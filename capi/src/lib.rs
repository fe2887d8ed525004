//! `misfit-core` for C and C++. `include/misfit.h` is generated from this crate, so its items have
//! their C names, and their comments are written for C programmers.
//!
//! Every function hands its pointers to `pointer`, which checks what can be checked. The rest is
//! the contract at the top of the header, which is the safety condition of them all.

// On a PC the library links std, so that firmware can be tested there.
#![cfg_attr(target_os = "none", no_std)]
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

// The header has the functions in this order.
mod load;
mod stream;
mod text;

mod monitoring;

mod baseline;
mod coding;
mod learning;

#[cfg(feature = "app")]
mod app;

#[cfg(all(target_os = "none", target_arch = "arm"))]
mod copying;
mod pointer;
mod result;
#[cfg(test)]
mod tests;
mod verdict;

/// Nothing calls this: a test checks that the built library does not refer to `abort`.
#[cfg(all(target_os = "none", not(feature = "app")))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
