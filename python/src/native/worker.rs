//! Runs a task on a thread of its own, while the caller's thread lets other Python code run, raises
//! the task's warnings and watches for Ctrl-C.

use std::ffi::CString;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;
use std::{panic, thread};

use anyhow::Result;
use pyo3::prelude::*;

use super::errors::{MisfitWarning, exception};
use super::source::Source;
use crate::caller::Caller;
use crate::keywords::Keywords;
use crate::tasks::Call;

/// Too short for a person to notice.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// A warning is blamed on the line that called the package's function.
const USERS_FRAME: i32 = 2;

/// The fields of a [`Call`].
pub type Arguments = (Vec<u8>, Vec<Source>, Keywords);

/// Gives the task's result. After Ctrl-C it returns at once, and the task ends at its next report.
pub fn run<T: Send + 'static>(
    py: Python,
    (model, data, keywords): Arguments,
    task: impl FnOnce(Call, &Caller) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let call = Call { model, data: Source::unwrap_all(data), keywords };
    let (caller, mut waiter) = Caller::connect();
    let worker = thread::Builder::new().spawn(move || task(call, &caller))?;
    loop {
        // A receiver may move to the closure, but not be shared with it.
        let received = &mut waiter.warnings;
        match py.detach(move || received.recv_timeout(SIGNAL_CHECK_INTERVAL)) {
            Ok(warning) => {
                let text = CString::new(warning.replace('\0', ""))?;
                PyErr::warn(py, &py.get_type::<MisfitWarning>(), &text, USERS_FRAME)?;
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(exception)
}
