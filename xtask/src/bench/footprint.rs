//! Code size and RAM, and the proof that integer samples need no float routine.

use std::fs;

use anyhow::{Result, ensure};
use object::{Object, ObjectSegment, ObjectSymbol};

use super::{Image, Inputs};
use crate::cross::Cpu;

/// Sizes in bytes on one CPU.
pub struct Footprint {
    pub cpu: &'static str,
    pub sizes: [(&'static str, u64); 4],
}

pub fn measure(cpu: Cpu, inputs: &Inputs) -> Result<Footprint> {
    let count_size = inputs.get("vibration.count-size")?;
    let one_row = [inputs.get("tiny.misfit")?, count_size.clone(), vec![0; 4 * 32]];
    // An anomalous window goes deepest into the stack.
    let window = [inputs.get("vibration.misfit")?, count_size, inputs.get("anomalous.input")?];

    let frame = Image::build("frame", "footprint", &[], cpu, &[])?;
    let rows = Image::build("rows", "footprint", &["rows"], cpu, &one_row)?;
    let vibration = Image::build("vibration", "footprint", &["vibration"], cpu, &window)?;
    rows.run()?;
    if cpu == Cpu::M0 {
        let linked = float_routines(&vibration)?;
        ensure!(linked.is_empty(), "integer samples link the float routines {linked:?}");
        ensure!(!float_routines(&rows)?.is_empty(), "float routines are no longer recognised");
    }
    let sizes = [
        ("code for rows", flash_bytes(&rows)? - flash_bytes(&frame)?),
        ("code for vibration", flash_bytes(&vibration)? - flash_bytes(&frame)?),
        ("vibration model", window[0].len() as u64),
        ("RAM for vibration", u64::from_str_radix(&vibration.run()?, 16)?),
    ];
    Ok(Footprint { cpu: cpu.name(), sizes })
}

/// Code, constants and the first values of statics.
fn flash_bytes(image: &Image) -> Result<u64> {
    let bytes = fs::read(&image.elf)?;
    Ok(object::File::parse(&*bytes)?.segments().map(|segment| segment.file_range().1).sum())
}

/// Soft-float routines go by the names of Arm's run-time ABI, or of the crates that hold them.
fn float_routines(image: &Image) -> Result<Vec<String>> {
    let is_float = |name: &&str| match name.strip_prefix("__aeabi_") {
        Some(name) => name.starts_with(['f', 'd']) || name.ends_with("2f") || name.ends_with("2d"),
        None => name.contains("builtins5float") || name.contains("4libm"),
    };
    let bytes = fs::read(&image.elf)?;
    let file = object::File::parse(&*bytes)?;
    let code = file.symbols().filter(|symbol| symbol.kind() == object::SymbolKind::Text);
    Ok(code.filter_map(|symbol| symbol.name().ok()).filter(is_float).map(String::from).collect())
}
