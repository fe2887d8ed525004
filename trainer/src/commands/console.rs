//! Printing that survives a full disk or a closed pipe.
//!
//! The standard `println!` and `eprintln!` panic then. These macros take their place in every
//! command: a message that cannot be shown is dropped, and lost output fails the command at its end.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::Mutex;

static FAILURE: Mutex<Option<io::Error>> = Mutex::new(None);

macro_rules! println {
    ($($format:tt)*) => { $crate::commands::console::output_line(format_args!($($format)*)) };
}

macro_rules! eprint {
    ($($format:tt)*) => { $crate::commands::console::message(format_args!($($format)*)) };
}

macro_rules! eprintln {
    ($($format:tt)*) => { eprint!("{}\n", format_args!($($format)*)) };
}

pub fn output_line(line: Arguments) {
    if let (Err(error), Ok(mut failure)) = (writeln!(io::stdout(), "{line}"), FAILURE.lock()) {
        failure.get_or_insert(error);
    }
}

pub fn message(text: Arguments) {
    // There is nowhere left to say that this failed.
    let _ = io::stderr().write_fmt(text);
}

/// Fails if any output was lost.
pub fn finish() -> io::Result<()> {
    let failure = FAILURE.lock().ok().and_then(|mut failure| failure.take());
    failure.map_or_else(|| io::stdout().flush(), Err)
}
