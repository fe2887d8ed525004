//! What misfit adds to a C program.

use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSegment, ObjectSymbol};
use xshell::cmd;

use crate::cross::Cpu;
use crate::setup::{self, Program};
use crate::workspace;

/// The flash of `tests/c/least.c` without its model, which was exported to `folder` as `auto_model`.
pub fn linked_code_bytes(cpu: Cpu, folder: &Path, library: &Path) -> Result<u64> {
    setup::programs(&[Program::ARM_GCC])?;
    let flags: &[&str] = match cpu {
        Cpu::M0 => &["-mcpu=cortex-m0"],
        Cpu::M55 => &["-mcpu=cortex-m55", "-mfloat-abi=hard"],
        _ => &["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"],
    };
    let (sh, program) = (workspace::shell()?, folder.join("least.elf"));
    cmd!(
        sh,
        "arm-none-eabi-gcc -mthumb {flags...} -Os -nostdlib -Wl,--gc-sections,-z,noexecstack -e start
         -Icapi/include -I{folder} tests/c/least.c {folder}/auto_model.c {library} -o {program}"
    )
    .quiet()
    .run()?;
    let bytes = sh.read_binary_file(program)?;
    let file = object::File::parse(&*bytes)?;
    let model = file.symbol_by_name("auto_model").context("the program has no model")?;
    Ok(file.segments().map(|segment| segment.file_range().1).sum::<u64>() - model.size())
}
