//! Where the project is.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::Shell;

/// The folder that holds the workspace's manifest.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// A shell in the workspace's folder.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// A folder under `target/` for what a chore leaves behind, made if need be.
pub fn output_dir(name: &str) -> Result<PathBuf> {
    Ok(shell()?.create_dir(Path::new("target/xtask").join(name))?)
}
