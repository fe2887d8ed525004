//! The binaries of `tests/device`, with their inputs put in, and QEMU to run them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol};
use tempfile::NamedTempFile;

use crate::cross::{self, Cpu};
use crate::setup::{self, Program};
use crate::workspace;

const PACKAGE: &str = "misfit-device-tests";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const ARM_OPTIONS: &str = "-serial none -semihosting-config enable=on,target=native";
/// No extension beyond `imc`, and a counter of instructions that is exact.
const RISCV_OPTIONS: &str = "-serial stdio -bios none -icount shift=0 \
    -cpu rv32,a=off,f=off,d=off,zba=off,zbb=off,zbc=off,zbs=off";

/// An ELF file that needs nothing else to run.
pub struct Image {
    /// Where it is.
    pub elf: PathBuf,
    /// What it is built for.
    pub cpu: Cpu,
}

impl Image {
    /// Builds `binary`, and saves it under `name` with `inputs`, of which none may be empty.
    pub fn build(
        name: &str,
        binary: &str,
        features: &[&str],
        cpu: Cpu,
        inputs: &[Vec<u8>],
    ) -> Result<Self> {
        let features = [features, &["qemu"], if cpu == Cpu::M33 { &["dsp"] } else { &[] }].concat();
        Self::with_inputs(name, &cross::build(PACKAGE, binary, &features, cpu)?, cpu, inputs)
    }

    /// The same with the file `model` compiled in.
    pub(super) fn build_with_model(
        name: &str,
        (binary, features): (&str, &[&str]),
        model: &Path,
        cpu: Cpu,
        inputs: &[Vec<u8>],
    ) -> Result<Self> {
        let (sh, features) =
            (workspace::shell()?, [features, &["qemu", "compiled"]].concat().join(","));
        let build = cpu.cargo(&sh, "build")?.args(["--package", PACKAGE, "--features", &features]);
        Self::with_inputs(
            name,
            &workspace::build(build.env("MISFIT_MODEL", model), binary)?,
            cpu,
            inputs,
        )
    }

    fn with_inputs(name: &str, binary: &Path, cpu: Cpu, inputs: &[Vec<u8>]) -> Result<Self> {
        let mut bytes = fs::read(binary)?;
        let mut packed = Vec::new();
        for input in inputs {
            packed.extend(u32::try_from(input.len())?.to_le_bytes());
            packed.extend(input);
            packed.resize(packed.len().next_multiple_of(4), 0);
        }
        let file = object::File::parse(&*bytes)?;
        let room = file.symbol_by_name("INPUTS").context("the binary takes no inputs")?;
        ensure!(packed.len() as u64 <= room.size(), "{name}'s inputs do not fit its image");
        let section =
            file.section_by_index(room.section_index().context("INPUTS is undefined")?)?;
        let (section_start, _) = section.file_range().context("INPUTS is not in the file")?;
        let start = usize::try_from(section_start + room.address() - section.address())?;
        bytes[start..][..packed.len()].copy_from_slice(&packed);

        let elf = workspace::output_dir("images")?.join(format!("{name}-{}.elf", cpu.name()));
        fs::write(&elf, bytes)?;
        Ok(Self { elf, cpu })
    }

    /// Runs a job of the `checks` binary on `inputs`, and gives what it printed.
    pub fn check(job: &str, cpu: Cpu, inputs: &[Vec<u8>]) -> Result<String> {
        // Tests run side by side, so each image has a name of its own.
        static IMAGES: AtomicUsize = AtomicUsize::new(0);
        let name = format!("check-{}", IMAGES.fetch_add(1, Ordering::Relaxed));
        Self::build(&name, "checks", &["front-end"], cpu, &[&[job.into()], inputs].concat())?.run()
    }

    /// QEMU's name for a board that runs it.
    pub fn machine(&self) -> &'static str {
        match self.cpu {
            Cpu::M0 => "mps2-an385",
            Cpu::M4 => "mps2-an386",
            Cpu::M33 => "mps2-an505",
            Cpu::M55 => "mps3-an547",
            Cpu::Rv32 => "virt",
        }
    }

    /// Runs it to a successful end, and gives what it printed.
    pub fn run(&self) -> Result<String> {
        let (program, qemu, options) = match self.cpu {
            Cpu::Rv32 => (Program::QEMU_RISCV, "qemu-system-riscv32", RISCV_OPTIONS),
            _ => (Program::QEMU, "qemu-system-arm", ARM_OPTIONS),
        };
        setup::programs(&[program])?;
        let (log, messages) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let mut qemu = Command::new(qemu)
            .args(["-machine", self.machine(), "-kernel"])
            .arg(&self.elf)
            .args(["-display", "none", "-monitor", "none", "-nic", "none"])
            .args(options.split(' '))
            .stdin(Stdio::null())
            .stdout(log.reopen()?)
            .stderr(messages.reopen()?)
            .spawn()?;
        let started = Instant::now();
        while qemu.try_wait()?.is_none() {
            if started.elapsed() > TIME_LIMIT {
                qemu.kill()?;
                qemu.wait()?;
                bail!("{} did not end within {TIME_LIMIT:?}", self.elf.display());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let (printed, messages) = (fs::read_to_string(log)?, fs::read_to_string(messages)?);
        ensure!(qemu.wait()?.success(), "{} failed: {printed}{messages}", self.elf.display());
        Ok(printed)
    }
}
