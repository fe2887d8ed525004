//! The line between a task's thread and the one that waits for it.

use std::fmt::Display;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};

use misfit_trainer::progress::{Cancelled, Progress};

/// The task's end.
pub struct Caller {
    warnings: Sender<String>,
    waiting: Weak<()>,
}

/// The other end. Dropping it cancels the task.
pub struct Waiter {
    /// It is disconnected once the task has ended.
    pub warnings: Receiver<String>,
    _waiting: Arc<()>,
}

impl Caller {
    /// Both ends.
    pub fn connect() -> (Self, Waiter) {
        let ((sender, receiver), waiting) = (mpsc::channel(), Arc::new(()));
        let caller = Self { warnings: sender, waiting: Arc::downgrade(&waiting) };
        (caller, Waiter { warnings: receiver, _waiting: waiting })
    }

    /// Has each raised as a `MisfitWarning`.
    pub fn warn(&self, warnings: impl IntoIterator<Item = impl Display>) {
        // It fails only if nobody waits any more.
        warnings.into_iter().for_each(|warning| _ = self.warnings.send(warning.to_string()));
    }

    /// The callback that cancels a task for which nobody waits.
    pub fn progress(&self) -> impl FnMut(Progress) -> Result<(), Cancelled> {
        |_| if self.waiting.strong_count() > 0 { Ok(()) } else { Err(Cancelled) }
    }
}
