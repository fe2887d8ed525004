//! Gets what a chore needs and the machine lacks, or says which command would.

mod node;
mod programs;
mod python;
mod renode;
mod rust;

use std::fs::File;

use anyhow::Result;

pub use node::node_tools;
pub use programs::{Program, programs};
pub use python::{python_environment, python_tools};
pub use renode::{renode, renode_platforms};
pub use rust::{rust_component, rust_target};

/// Waits for other set-ups, since tests call them side by side. Dropping the file ends the turn.
fn take_turn() -> Result<File> {
    let lock = File::create(crate::workspace::output_dir("setup")?.join("lock"))?;
    lock.lock()?;
    Ok(lock)
}
