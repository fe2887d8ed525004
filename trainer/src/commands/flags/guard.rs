//! The flag that says which files may be replaced.

use super::flags_for;
use crate::output::Guard;

#[derive(clap::Args)]
struct GuardFlags {
    /// Replace the output file even if it holds something else
    #[arg(long)]
    force: bool,
}

flags_for!(Guard from GuardFlags { force });
