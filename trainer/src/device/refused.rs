//! A board's refusal as an error.

use std::fmt;

use misfit_core::link::Refusal;

/// The remedy for old firmware.
pub const REFLASH: &str = "update the board with `misfit flash`";

/// Firmware refused a request or a model, or is known to. A caller can downcast an error to this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refused(pub Refusal);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the board refused: {:?}", self.0)
    }
}

impl std::error::Error for Refused {}
