//! Ctrl-C and `kill`, for commands that must finish tidily.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether the user has asked the command to stop. From the first call on, such a request no
/// longer ends the process by itself.
pub fn interrupted() -> bool {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    static HANDLER: Once = Once::new();
    // This fails only in a program with a handler of its own, which then decides.
    HANDLER.call_once(|| _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)));
    INTERRUPTED.load(Ordering::Relaxed)
}
