//! The trainer's errors and warnings as Python's.

use std::io;

use pyo3::create_exception;
use pyo3::exceptions::{PyTypeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use crate::keywords::UnknownKeyword;

create_exception!(misfit, MisfitError, PyValueError, "Data, a model or an option cannot be used.");
create_exception!(misfit, MisfitWarning, PyUserWarning, "A reason to doubt the data or a result.");

/// The command's message, in the exception that fits.
pub fn exception(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    match error.downcast_ref::<io::Error>().filter(|cause| cause.raw_os_error().is_some()) {
        Some(cause) => io::Error::new(cause.kind(), message).into(),
        None if error.is::<UnknownKeyword>() => PyTypeError::new_err(message),
        None => MisfitError::new_err(message),
    }
}
