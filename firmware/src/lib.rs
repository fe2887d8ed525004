//! Part of misfit.

#![cfg_attr(not(test), no_std)]
