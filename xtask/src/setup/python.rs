//! Linters from PyPI, kept under `target/`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{Program, programs};
use crate::workspace;

/// Pinned, so that a new release cannot fail an unchanged project. NumPy is there for its types.
const LINTERS: [&str; 3] = ["ruff==0.17.8", "mypy==2.5.0", "numpy==2.4.6"];

/// Installs ruff and mypy if need be, and returns the folder that holds them.
pub fn python_linters() -> Result<PathBuf> {
    programs(&[Program::PYTHON])?;
    let sh = workspace::shell()?;
    let environment = workspace::output_dir("python")?;
    let bin = environment.join("bin");
    if !bin.join("pip").exists() {
        cmd!(sh, "python3 -m venv {environment}").run()?;
    }
    let install = cmd!(sh, "{bin}/pip install --quiet --disable-pip-version-check {LINTERS...}");
    install.run().context("cannot install the Python linters; check that PyPI is in reach")?;
    Ok(bin)
}
