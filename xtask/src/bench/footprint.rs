//! Code size and RAM, and the proof that integer samples need no float routine.

use std::fs;

use anyhow::{Result, bail, ensure};
use object::{Object, ObjectSegment, ObjectSymbol};

use super::{Image, Inputs};
use crate::cross::Cpu;

/// What is measured, in bytes.
pub const NAMES: [&str; 5] = [
    "code for rows",
    "code for vibration",
    "code for any model",
    "vibration model",
    "RAM for vibration",
];

/// The size of each of [`NAMES`] on one CPU.
pub struct Footprint {
    pub cpu: &'static str,
    pub sizes: [u64; NAMES.len()],
}

pub fn measure(cpu: Cpu, inputs: &Inputs) -> Result<Footprint> {
    let (tiny, stream) = (inputs.of("tiny")?, inputs.of("vibration")?);
    // An anomalous window goes deepest into the stack.
    let [_job, model, _settings, _normal, _score, anomalous, _] = &stream[..] else {
        bail!("a stream's inputs have changed");
    };
    let count_size = 0.001f32.to_le_bytes().to_vec();
    let one_row = [tiny[1].clone(), count_size.clone(), vec![0; 4 * 32]];
    let window = [model.clone(), count_size, anomalous.clone()];

    let build = |name, features, inputs| Image::build(name, "footprint", features, cpu, inputs);
    let frame = build("footprint-frame", &[], &[])?;
    let rows = build("footprint-rows", &["rows"], &one_row)?;
    let vibration = build("footprint-vibration", &["vibration"], &window)?;
    let any = build("footprint-any", &["vibration", "front-end"], &window)?;
    any.run()?;
    rows.run()?;
    if cpu == Cpu::M0 {
        let linked = float_routines(&vibration)?;
        ensure!(linked.is_empty(), "integer samples link the float routines {linked:?}");
        let control = build("footprint-float", &["float"], &[])?;
        ensure!(!float_routines(&control)?.is_empty(), "float routines are no longer recognised");
    }
    let sizes = [
        flash_bytes(&rows)? - flash_bytes(&frame)?,
        flash_bytes(&vibration)? - flash_bytes(&frame)?,
        flash_bytes(&any)? - flash_bytes(&frame)?,
        model.len() as u64,
        u64::from_str_radix(&vibration.run()?, 16)?,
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
