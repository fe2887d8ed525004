//! From C's pointers to Rust's references.
//!
//! # Safety
//!
//! A pointer that is neither null nor misaligned must be valid for its length, and nothing else may
//! use what it points to while the result lives. An input must be initialised.

use core::slice;

use crate::result::Outcome;
use crate::result::misfit_result::{
    MISFIT_ERROR_LENGTH, MISFIT_ERROR_MISALIGNED, MISFIT_ERROR_NULL,
};

/// Refuses what cannot be an array of `len` values.
#[inline(always)]
pub fn check<T>(pointer: *const T, len: usize) -> Outcome {
    check_address(pointer.addr(), align_of::<T>())?;
    if len > isize::MAX as usize / size_of::<T>() { Err(MISFIT_ERROR_LENGTH) } else { Ok(()) }
}

#[inline(never)]
fn check_address(address: usize, alignment: usize) -> Outcome {
    match address {
        0 => Err(MISFIT_ERROR_NULL),
        _ if address & (alignment - 1) != 0 => Err(MISFIT_ERROR_MISALIGNED),
        _ => Ok(()),
    }
}

pub unsafe fn one<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    // SAFETY: checked, or else promised by the caller.
    check(pointer, 1).map(|()| unsafe { &*pointer })
}

pub unsafe fn one_mut<'a, T>(pointer: *mut T) -> Outcome<&'a mut T> {
    // SAFETY: as in `one`.
    check(pointer, 1).map(|()| unsafe { &mut *pointer })
}

pub unsafe fn input<'a, T>(pointer: *const T, len: usize) -> Outcome<&'a [T]> {
    // SAFETY: as in `one`.
    check(pointer, len).map(|()| unsafe { slice::from_raw_parts(pointer, len) })
}

/// An array to fill, which C may have left uninitialised. It is written only once its length has
/// proved to be the `expected` one.
pub unsafe fn output<'a, T: Default>(
    pointer: *mut T,
    len: usize,
    expected: usize,
) -> Outcome<&'a mut [T]> {
    check(pointer, len)?;
    crate::result::expect_len(len, expected)?;
    // SAFETY: as in `one`, and every value is initialised before the slice exists.
    unsafe {
        (0..len).for_each(|index| pointer.add(index).write(T::default()));
        Ok(slice::from_raw_parts_mut(pointer, len))
    }
}
