//! Gives the binaries their memory map, and a model to compile in.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=memory");
    // Of the Armv8-M targets, the Cortex-M33 is tested with soft floats and the M55 with hard.
    let board = match env::var("TARGET").unwrap_or_default().as_str() {
        "riscv32imc-unknown-none-elf" => "virt",
        "thumbv8m.main-none-eabi" => "an505",
        _ => "mps",
    };
    println!("cargo::rustc-link-arg-bins=-L{}/memory/{board}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg-bins=-Tlink.x");

    if env::var_os("CARGO_FEATURE_COMPILED").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-env-changed=MISFIT_MODEL");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../core/src/pump.misfit");
    let model = env::var("MISFIT_MODEL").unwrap_or(example.into());
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("model.rs"), format!("misfit_embed::model!({model:?})"))
}
