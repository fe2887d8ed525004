//! The C header, which is generated from `misfit-capi` and committed.

use anyhow::{Result, ensure};

use crate::workspace;

pub(crate) const HEADER: &str = "capi/include/misfit.h";

/// Writes the header anew.
pub fn write() -> Result<()> {
    Ok(workspace::shell()?.write_file(HEADER, generate()?)?)
}

/// Fails if the header differs from what the sources give.
pub fn check() -> Result<()> {
    let committed = workspace::shell()?.read_binary_file(HEADER)?;
    ensure!(committed == generate()?, "{HEADER} is out of date; run `cargo xtask header`");
    Ok(())
}

fn generate() -> Result<Vec<u8>> {
    Ok(workspace::shell()?.cmd(workspace::tool("c-header")?).arg("capi").output()?.stdout)
}
