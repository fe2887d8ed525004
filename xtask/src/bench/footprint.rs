//! Code size and RAM, and the proof that integer samples need no float routine.

use std::fs;

use anyhow::{Result, bail, ensure};
use object::{Object, ObjectSegment, ObjectSymbol};
use xshell::cmd;

use super::{Image, Inputs, linked_code_bytes};
use crate::cross::Cpu;
use crate::{libraries, workspace};

/// What is measured, in bytes.
pub const NAMES: [&str; 5] = [
    "code for vibration, from C",
    "code for vibration, from Rust",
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
    let (stream, file) = (inputs.of("vibration")?, inputs.model("vibration"));
    // An anomalous window goes deepest into the stack.
    let [_job, model, _settings, _normal, _score, anomalous, _] = &stream[..] else {
        bail!("a stream's inputs have changed");
    };
    let count_size = 0.001f32.to_le_bytes().to_vec();
    let window = [model.clone(), count_size, anomalous.clone()];

    let build = |name, features, inputs| Image::build(name, "footprint", features, cpu, inputs);
    let frame = build("footprint-frame", &[], &[])?;
    let vibration =
        Image::build_with_model("footprint-vibration", ("footprint", &[]), &file, cpu, &window)?;
    let any = build("footprint-any", &["front-end"], &window)?;
    any.run()?;
    if cpu == Cpu::M0 {
        let linked = float_routines(&vibration)?;
        ensure!(linked.is_empty(), "integer samples link the float routines {linked:?}");
        let control = build("footprint-float", &["float"], &[])?;
        ensure!(!float_routines(&control)?.is_empty(), "float routines are no longer recognised");
    }
    let sizes = [
        code_from_c(cpu, model)?,
        flash_bytes(&vibration)? - flash_bytes(&frame)? - model.len() as u64,
        flash_bytes(&any)? - flash_bytes(&frame)?,
        model.len() as u64,
        u64::from_str_radix(&vibration.run()?, 16)?,
    ];
    Ok(Footprint { cpu: cpu.name(), sizes })
}

/// Exports the model, and links it as a user would.
fn code_from_c(cpu: Cpu, model: &[u8]) -> Result<u64> {
    let (sh, folder) = (workspace::shell()?, tempfile::tempdir()?);
    let (folder, misfit) = (folder.path(), workspace::host_binary("misfit", "dev")?);
    sh.write_file(folder.join("auto.misfit"), model)?;
    cmd!(sh, "{misfit} export {folder}/auto.misfit --c {folder}").quiet().read()?;
    let target =
        if cpu == Cpu::M4 { "cortex-m4f".into() } else { format!("cortex-{}", cpu.name()) };
    linked_code_bytes(cpu, folder, &libraries::build_fresh(&target)?)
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
