//! Builds binaries for microcontrollers.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{setup, workspace};

/// A CPU that has a tuned kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// Cortex-M0 and M0+.
    M0,
    /// Cortex-M4F.
    M4,
    /// Cortex-M55, with Helium.
    M55,
}

impl Cpu {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::M0, Self::M4, Self::M55];

    /// What `--cpu` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::M0 => "m0",
            Self::M4 => "m4",
            Self::M55 => "m55",
        }
    }

    /// What rustc calls it.
    pub fn target(self) -> &'static str {
        match self {
            Self::M0 => "thumbv6m-none-eabi",
            Self::M4 => "thumbv7em-none-eabihf",
            Self::M55 => "thumbv8m.main-none-eabihf",
        }
    }
}

/// Builds a package's binary with these extra features, and returns the path of its ELF file.
pub fn build(package: &str, binary: &str, features: &[&str], cpu: Cpu) -> Result<PathBuf> {
    let sh = workspace::shell()?;
    let build = cargo(&sh, "build", cpu.target())?;
    workspace::build(build.args(["--package", package, "--features", &features.join(",")]), binary)
}

/// A cargo command with the `device` profile for a Rust target, which is installed if need be.
pub fn cargo<'a>(sh: &'a Shell, subcommand: &str, target: &str) -> Result<Cmd<'a>> {
    setup::rust_target(target)?;
    // Flags meant for the host would replace those in .cargo/config.toml, and so the kernel.
    Ok(cmd!(sh, "cargo {subcommand} --locked --profile device --target {target}")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS"))
}
