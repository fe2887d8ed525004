//! Gives the binaries their memory map.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=memory");
    // Of the Armv8-M targets, the Cortex-M33 is tested with soft floats and the M55 with hard.
    let board = match env::var("TARGET").unwrap_or_default().as_str() {
        "riscv32imc-unknown-none-elf" => "virt",
        "thumbv8m.main-none-eabi" => "an505",
        _ => "mps",
    };
    println!("cargo::rustc-link-arg-bins=-L{}/memory/{board}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
}
