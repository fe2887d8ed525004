//! Tools from npm, kept under `target/`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{Program, programs};
use crate::workspace;

/// Fixed versions, so that a new release cannot fail an unchanged project.
const PACKAGES: [&str; 2] = ["jshint@2.13.6", "typescript@5.9.3"];

/// Installs JavaScript's linter and type checker if need be, and returns the folder of their programs.
pub fn node_tools() -> Result<PathBuf> {
    programs(&[Program::NODE, Program::NPM])?;
    let (sh, folder) = (workspace::shell()?, workspace::output_dir("node")?);
    let quietly = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts"];
    let install = cmd!(sh, "npm install {quietly...} --prefix {folder} {PACKAGES...}");
    install.run().context("cannot install npm packages; check that the registry is in reach")?;
    Ok(folder.join("node_modules/.bin"))
}
