//! Tools from PyPI, kept under `target/`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{Program, programs};
use crate::workspace;

/// The version of each package that a check uses, so that a new release cannot fail an unchanged
/// project.
const PINS: &str = "\
maturin==1.17.0
mypy==2.5.0
numpy==2.4.6
pandas==3.1.2
pandas-stubs==3.1.2.261202
platformio==6.2.0
pytest==9.2.0
ruff==0.17.8
scikit-learn==1.9.1
scons==4.11.1
";

/// Installs these packages if need be, and returns the folder of their programs and of `pip`.
pub fn python_tools(packages: &[&str]) -> Result<PathBuf> {
    python_environment(workspace::output_dir("python")?, packages)
}

/// Like [`python_tools`], in a virtual environment at `folder`.
pub fn python_environment(folder: PathBuf, packages: &[&str]) -> Result<PathBuf> {
    programs(&[Program::PYTHON])?;
    let (sh, bin, pins) = (workspace::shell()?, folder.join("bin"), folder.join("pins.txt"));
    if !bin.join("pip").exists() {
        cmd!(sh, "python3 -m venv {folder}").run()?;
    }
    sh.write_file(&pins, PINS)?;
    let quickly = ["--quiet", "--disable-pip-version-check", "--no-compile"];
    let install = cmd!(sh, "{bin}/pip install {quickly...} --constraint {pins} {packages...}");
    install.run().context("cannot install Python packages; check that PyPI is in reach")?;
    Ok(bin)
}
