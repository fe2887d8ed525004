//! Builds binaries for microcontrollers.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{setup, workspace};

/// A CPU that the tests emulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// Cortex-M0 and M0+.
    M0,
    /// Cortex-M4F.
    M4,
    /// Cortex-M33, with the DSP extension.
    M33,
    /// Cortex-M55, with Helium.
    M55,
    /// RISC-V `rv32imc`, as in the ESP32-C3.
    Rv32,
}

impl Cpu {
    /// Those that have a kernel, a packing and firmware of their own.
    pub const ALL: [Self; 3] = [Self::M0, Self::M4, Self::M55];
    /// Those whose results are compared with the host's.
    pub const TESTED: [Self; 5] = [Self::M0, Self::M4, Self::M33, Self::M55, Self::Rv32];

    /// Its short name, which for [`Self::ALL`] is what `--cpu` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::M0 => "m0",
            Self::M4 => "m4",
            Self::M33 => "m33",
            Self::M55 => "m55",
            Self::Rv32 => "rv32",
        }
    }

    /// The CPU that its models are packed for.
    pub fn packing(self) -> Self {
        if Self::ALL.contains(&self) { self } else { Self::M4 }
    }

    /// What rustc calls it.
    pub fn target(self) -> &'static str {
        match self {
            Self::M0 => "thumbv6m-none-eabi",
            Self::M4 => "thumbv7em-none-eabihf",
            Self::M33 => "thumbv8m.main-none-eabi",
            Self::M55 => "thumbv8m.main-none-eabihf",
            Self::Rv32 => "riscv32imc-unknown-none-elf",
        }
    }

    /// What rustc needs to know beside the target. An M55's is also an M33's, which has no Helium.
    pub fn rustflag(self) -> Option<&'static str> {
        (self == Self::M55).then_some("-Ctarget-cpu=cortex-m55")
    }

    /// [`cargo`] for this CPU.
    pub fn cargo<'a>(self, sh: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
        let flag = self.rustflag().map(|flag| ("RUSTFLAGS", flag));
        Ok(cargo(sh, subcommand, self.target())?.envs(flag))
    }
}

/// Builds a package's binary with these extra features, and returns the path of its ELF file.
pub fn build(package: &str, binary: &str, features: &[&str], cpu: Cpu) -> Result<PathBuf> {
    let sh = workspace::shell()?;
    let build = cpu.cargo(&sh, "build")?;
    workspace::build(build.args(["--package", package, "--features", &features.join(",")]), binary)
}

/// A cargo command with the `device` profile for a Rust target, which is installed if need be.
pub fn cargo<'a>(sh: &'a Shell, subcommand: &str, target: &str) -> Result<Cmd<'a>> {
    setup::rust_target(target)?;
    // Flags meant for the host would change the code, and might change the kernel.
    Ok(cmd!(sh, "cargo {subcommand} --locked --profile device --target {target}")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS"))
}
