//! Instructions and modelled cycles, as `xtask/cycles.py` counts them.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xshell::cmd;

use super::{Image, Inputs};
use crate::cross::Cpu;
use crate::setup::{self, Program};
use crate::workspace;

/// The cases that `bench_inputs` writes. A name with a hyphen is a variant of another case.
pub const CASES: &[&str] = &[
    "vibration",
    "vibration-default",
    "vibration-singly",
    "sound",
    "sound-default",
    "mlperf-floats",
    "wake",
    "wake-parsed",
    "tiny",
    "small",
    "mlperf",
    "conv",
    "fft256",
    "fft1024",
];

/// The cost of one case on one CPU: that of its slowest region.
#[derive(Serialize)]
pub struct Speed {
    pub name: &'static str,
    pub cpu: &'static str,
    #[serde(flatten)]
    pub count: Count,
    pub elf: PathBuf,
}

/// A row of the counting tool's output.
#[derive(Serialize, Deserialize)]
pub struct Count {
    /// How many ran.
    pub instructions: u64,
    /// There is a timing model for the Cortex-M0+ and M4 only.
    pub cycles: Option<u64>,
    /// Which region of the image this is.
    pub region: usize,
}

pub fn measure(name: &'static str, cpu: Cpu, inputs: &Inputs) -> Result<Speed> {
    let own = inputs.of(name)?;
    let image = match name {
        "wake" => {
            Image::build_with_model(name, (name, &["bench"]), &inputs.model(name), cpu, &own)?
        }
        _ => Image::build(name, "bench", &["bench"], cpu, &own)?,
    };
    // A wrong answer is explained here, where the image's own message is not lost in a trace.
    let printed = image.run()?;
    let counts = if cpu == Cpu::Rv32 { own_counts(&printed)? } else { traced_counts(&image)? };
    let slowest = counts.into_iter().max_by_key(|count| (count.cycles, count.instructions));
    Ok(Speed { name, cpu: cpu.name(), count: slowest.context("no region ran")?, elf: image.elf })
}

/// A RISC-V image prints the instructions of each region.
fn own_counts(printed: &str) -> Result<Vec<Count>> {
    let count = |(region, line): (usize, &str)| {
        Ok(Count { instructions: line.parse()?, cycles: None, region })
    };
    printed.lines().enumerate().map(count).collect()
}

/// The cost of each region of an Arm image, from a trace of its run.
pub fn traced_counts(image: &Image) -> Result<Vec<Count>> {
    setup::programs(&[Program::ARM_BINUTILS, Program::PYTHON])?;
    let (sh, elf, machine) = (workspace::shell()?, &image.elf, image.machine());
    let core = match image.cpu {
        Cpu::M0 => "m0plus",
        Cpu::M4 => "m4",
        _ => "none",
    };
    let count = cmd!(sh, "python3 xtask/cycles.py {elf} --machine {machine} --core {core} --json");
    let output = count.ignore_status().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}
