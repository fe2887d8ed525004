//! Builds the C libraries that the `misfit` command carries, so that `misfit export` needs no Rust.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::prebuilt::Prebuilt;
use crate::{cross, header, workspace};

/// A CPU and float ABI that has a library.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// What `misfit export --target` calls it.
    pub name: &'static str,
    /// What rustc calls it.
    triple: &'static str,
    features: &'static str,
    flags: &'static str,
}

const fn plain(name: &'static str, triple: &'static str) -> Target {
    Target { name, triple, features: "default", flags: "" }
}

/// Every one.
pub const TARGETS: [Target; 8] = [
    plain("cortex-m0", "thumbv6m-none-eabi"),
    plain("cortex-m3", "thumbv7m-none-eabi"),
    plain("cortex-m4", "thumbv7em-none-eabi"),
    plain("cortex-m4f", "thumbv7em-none-eabihf"),
    // Naming the CPU would also turn on the FPU, which this one may lack.
    Target { features: "default,dsp", ..plain("cortex-m33", "thumbv8m.main-none-eabi") },
    Target {
        flags: "-Ctarget-cpu=cortex-m33",
        ..plain("cortex-m33f", "thumbv8m.main-none-eabihf")
    },
    Target { flags: "-Ctarget-cpu=cortex-m55", ..plain("cortex-m55", "thumbv8m.main-none-eabihf") },
    plain("rv32imc", "riscv32imc-unknown-none-elf"),
];

/// The libraries in the trainer, with the header that belongs to them.
pub const BUNDLED: Prebuilt = Prebuilt {
    folder: "trainer/libraries",
    package: "misfit-capi",
    sources: &[
        ".cargo/config.toml",
        "Cargo.toml",
        "capi/Cargo.toml",
        "capi/include",
        "capi/localize/src",
        "capi/src",
        "core/Cargo.toml",
        "core/build.rs",
        "core/src",
        "firmware/Cargo.toml",
        "firmware/src",
        "xtask/src/libraries.rs",
    ],
    build: build_all,
};

/// Builds one library from the sources as they are now, and gives its path.
pub fn build_fresh(name: &str) -> Result<PathBuf> {
    let target = TARGETS.iter().find(|target| target.name == name);
    let target = target.with_context(|| format!("no library is named {name}"))?;
    build(target, &workspace::output_dir("libraries")?)
}

fn build_all(folder: &Path) -> Result<()> {
    for target in &TARGETS {
        println!("{}.a: {} bytes", target.name, build(target, folder)?.metadata()?.len());
    }
    Ok(workspace::shell()?.copy_file(header::HEADER, folder)?)
}

fn build(target: &Target, folder: &Path) -> Result<PathBuf> {
    let (sh, Target { name, triple, features, flags }) = (workspace::shell()?, *target);
    // Tests ask side by side, and two targets with one triple share the path of cargo's archive.
    let turn = File::create(workspace::output_dir("libraries")?.join("lock"))?;
    turn.lock()?;
    let library = folder.join(format!("{name}.a"));
    let object = |features: &str, prefix| -> Result<Vec<u8>> {
        let cargo = cross::cargo(&sh, "build", triple)?
            .args(["--package", "misfit-capi", "--no-default-features", "--features", features])
            .env("RUSTFLAGS", flags);
        Ok(misfit_localize::extract(&workspace::build_archive(cargo)?, prefix, &library)?)
    };
    // The application is built apart, so that it changes nothing in a program that does not call it.
    let detector = ("misfit.o", object(features, "misfit_")?);
    let application = ("misfit_app.o", object(&format!("{features},app"), "misfit_app_")?);
    misfit_localize::write_archive(&[detector, application], &library)?;
    Ok(library)
}
