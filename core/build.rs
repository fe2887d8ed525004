//! Chooses the tuned kernels, since stable Rust does not expose Arm's `dsp` and `mve` features.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_dsp, tuned)");
    println!(r#"cargo::rustc-check-cfg=cfg(kernel, values("thumb1", "dsp", "helium"))"#);

    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let armv8m = target.starts_with("thumbv8m.main");
    let helium = armv8m && ["cortex-m55", "cortex-m85"].iter().any(|cpu| flags.contains(cpu));
    let dsp = helium
        || target.starts_with("thumbv7em")
        || (armv8m && env::var_os("CARGO_FEATURE_DSP").is_some());

    if dsp {
        println!("cargo::rustc-cfg=has_dsp");
    }
    let kernels = [("helium", helium), ("dsp", dsp), ("thumb1", target.starts_with("thumbv6m"))];
    if let Some((kernel, _)) = kernels.into_iter().find(|&(_, runs)| runs) {
        println!("cargo::rustc-cfg=tuned");
        println!(r#"cargo::rustc-cfg=kernel="{kernel}""#);
    }
}
