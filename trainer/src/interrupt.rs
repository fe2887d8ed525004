//! Ctrl-C and `kill`: a command either finishes by itself, or ends at once and leaves no draft.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, process};

use tempfile::NamedTempFile;

/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;

static IS_COMMAND: AtomicBool = AtomicBool::new(false);
static IS_POLLED: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Says that the process is the command's own. A program that uses the library keeps its signals.
pub fn own_the_process() {
    IS_COMMAND.store(true, Relaxed);
}

/// Whether the user has asked the command to stop. From the first call on, such a request no
/// longer ends the process by itself.
pub fn interrupted() -> bool {
    if !IS_POLLED.swap(true, Relaxed) {
        // This fails only if a handler is set already.
        _ = ctrlc::set_handler(on_signal);
    }
    INTERRUPTED.load(Relaxed)
}

/// A new hidden file in `folder`, which is removed when it is dropped or the command is ended.
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    if IS_COMMAND.load(Relaxed) {
        // This leaves alone a process that was told to ignore signals, as by `nohup`.
        _ = ctrlc::try_set_handler(on_signal);
    }
    let mut drafts = drafts();
    // Created like any other file, since a temporary one would be private.
    let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    drafts.retain(|path| path.exists());
    drafts.push(draft.path().into());
    Ok(draft)
}

/// Runs on a thread of its own, so it may do what any code may.
fn on_signal() {
    INTERRUPTED.store(true, Relaxed);
    if !IS_POLLED.load(Relaxed) {
        // Held to the end, so that no further draft is made.
        let drafts = drafts();
        drafts.iter().for_each(|path| _ = fs::remove_file(path));
        process::exit(INTERRUPTED_STATUS);
    }
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}
