//! Anomaly detection for microcontrollers.

#![cfg_attr(not(test), no_std)]

mod error;
mod features;
#[cfg(feature = "link")]
pub mod link;
mod network;

pub use error::Error;

/// The pipeline's stages one by one, for the trainer of exactly this version.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub mod features {
        pub use crate::features::*;
    }
    pub mod network {
        pub use crate::network::*;
    }
}
