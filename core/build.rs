//! Chooses the tuned kernels, since stable Rust does not expose Arm's `dsp` and `mve` features.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_dsp, tuned)");
    println!(r#"cargo::rustc-check-cfg=cfg(kernel, values("thumb1", "dsp", "helium", "riscv"))"#);

    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // The Armv8-M target leaves both extensions open. Naming a CPU settles them, unless a target
    // feature takes one away again.
    let armv8m = target.starts_with("thumbv8m.main");
    let names = |cpus: [&str; 2]| armv8m && cpus.iter().any(|cpu| flags.contains(cpu));
    let lacks = |feature: &str| flags.split(['=', ',', '\x1f']).any(|flag| flag == feature);
    let has_vectors = names(["cortex-m55", "cortex-m85"]);
    let dsp_is_named = (has_vectors || names(["cortex-m33", "cortex-m35p"])) && !lacks("-dsp");
    let dsp_is_asked_for = armv8m && env::var_os("CARGO_FEATURE_DSP").is_some();
    let helium = has_vectors && dsp_is_named && !lacks("-mve");
    let dsp = dsp_is_named || dsp_is_asked_for || target.starts_with("thumbv7em");

    if dsp {
        println!("cargo::rustc-cfg=has_dsp");
    }
    // The Cargo feature tells the compiler nothing, so each piece of assembly tells the assembler.
    let directive = if dsp_is_asked_for && !dsp_is_named { ".cpu cortex-m33" } else { "" };
    println!("cargo::rustc-env=MISFIT_ALLOW_DSP={directive}");

    let (thumb1, riscv) = (target.starts_with("thumbv6m"), target.starts_with("riscv32im"));
    let kernels = [("helium", helium), ("dsp", dsp), ("thumb1", thumb1), ("riscv", riscv)];
    if let Some((kernel, _)) = kernels.into_iter().find(|&(_, runs)| runs) {
        println!("cargo::rustc-cfg=tuned");
        println!(r#"cargo::rustc-cfg=kernel="{kernel}""#);
    }
}
