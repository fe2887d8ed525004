//! Instructions and modelled cycles, as `xtask/cycles.py` counts them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use xshell::cmd;

use super::{Image, Inputs};
use crate::cross::Cpu;
use crate::setup::{self, Program};
use crate::workspace;

/// The bench image's regions, in order.
const NAMES: [&str; 8] =
    ["tiny", "small", "mlperf", "fft256", "fft1024", "vibration", VARIANTS[0], VARIANTS[1]];
/// `vibration` on a window whose cause must be found too, and with samples pushed one by one.
pub const VARIANTS: [&str; 2] = ["anomalous", "singly"];

/// The cost of one region on one CPU.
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
    pub instructions: u64,
    /// There is no timing model for the Cortex-M55.
    pub cycles: Option<u64>,
    pub region: usize,
}

pub fn measure(cpu: Cpu, inputs: &Inputs) -> Result<Vec<Speed>> {
    setup::programs(&[Program::QEMU, Program::ARM_BINUTILS, Program::PYTHON])?;
    let image = Image::build("bench", "bench", &["vibration"], cpu, &inputs.all())?;
    // A wrong answer is explained here, where the image's own message is not lost in a trace.
    image.run()?;
    let (sh, elf, machine) = (workspace::shell()?, &image.elf, image.machine());
    let core = match cpu {
        Cpu::M0 => "m0plus",
        Cpu::M4 => "m4",
        _ => "none",
    };
    let count = cmd!(sh, "python3 xtask/cycles.py {elf} --machine {machine} --core {core} --json");
    let output = count.ignore_status().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let counts: Vec<Count> = serde_json::from_slice(&output.stdout)?;
    ensure!(counts.len() == NAMES.len(), "the image has {} regions", counts.len());
    let row = |(name, count)| Speed { name, cpu: cpu.name(), count, elf: elf.clone() };
    Ok(NAMES.into_iter().zip(counts).map(row).collect())
}
