//! `c-header FOLDER` prints the C header of the crate in a folder.

use std::path::PathBuf;
use std::{env, io};

use anyhow::{Context, Error, Result};

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: c-header FOLDER")?);
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).map_err(Error::msg)?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate()?.write(io::stdout());
    Ok(())
}
