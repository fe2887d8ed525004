//! Builds the firmware images that the `misfit` command carries, so that an installed one needs
//! no checkout and no cross compiler.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::cross::{self, Cpu};
use crate::prebuilt::Prebuilt;
use crate::{header, libraries, workspace};

/// Each binary of `misfit-firmware`, with the feature and the CPU that it is built for.
pub const IMAGES: [(&str, &str, Cpu); 6] = [
    ("microbit", "qemu", Cpu::M0),
    ("mps2-an385", "qemu", Cpu::M0),
    ("mps2-an386", "qemu", Cpu::M4),
    ("mps3-an547", "qemu", Cpu::M55),
    ("virtual-board", "qemu", Cpu::M4),
    ("microbit-v2", "microbit-v2", Cpu::M4),
];

/// The images in the trainer.
pub const BUNDLED: Prebuilt = Prebuilt {
    folder: "trainer/images",
    package: "misfit-firmware",
    sources: &[
        ".cargo/config.toml",
        "Cargo.toml",
        "core/Cargo.toml",
        "core/build.rs",
        "core/src",
        "firmware/Cargo.toml",
        "firmware/build.rs",
        "firmware/memory",
        "firmware/src",
        "xtask/src/images.rs",
    ],
    build: build_all,
};

/// Everything that the command carries.
const CARRIED: [Prebuilt; 2] = [BUNDLED, libraries::BUNDLED];

/// The options of `cargo xtask images`.
#[derive(clap::Args)]
pub struct Args {
    /// Builds nothing, and fails if the code has changed since the images were built.
    #[arg(long)]
    pub check: bool,
    /// Builds them even if it has not, as for a new compiler.
    #[arg(long, conflicts_with = "check")]
    pub force: bool,
}

/// Rebuilds what is out of date, or checks that nothing is.
pub fn run(args: &Args) -> Result<()> {
    if !args.check {
        // The libraries take a copy of it.
        header::write()?;
    }
    for prebuilt in CARRIED {
        if args.force || !prebuilt.is_current()? {
            ensure!(!args.check, "{} is out of date; run `cargo xtask images`", prebuilt.folder);
            prebuilt.rebuild()?;
        }
        println!("{} is up to date", prebuilt.folder);
    }
    Ok(())
}

/// Fails if what the command carries is out of date.
pub fn check() -> Result<()> {
    run(&Args { check: true, force: false })
}

/// Where [`build_fresh`] puts images, for `MISFIT_FIRMWARE` to name.
pub fn fresh_folder() -> Result<PathBuf> {
    workspace::output_dir("images")
}

/// Builds one image from the sources as they are now.
pub fn build_fresh(name: &str) -> Result<()> {
    let image = IMAGES.into_iter().find(|image| image.0 == name);
    let (_, feature, cpu) = image.with_context(|| format!("no image is named {name}"))?;
    copy_to_fresh_folder(name, &cross::build("misfit-firmware", name, &[feature], cpu)?)
}

/// Like [`build_fresh`], but it takes the committed image while that is of these sources. A test
/// then saves a build, and runs the very bytes that ship.
pub fn supply_fresh(name: &str) -> Result<()> {
    static IS_CURRENT: LazyLock<bool> = LazyLock::new(|| BUNDLED.is_current().unwrap_or(false));
    let committed = workspace::root().join(BUNDLED.folder).join(name).with_extension("elf");
    if *IS_CURRENT { copy_to_fresh_folder(name, &committed) } else { build_fresh(name) }
}

fn copy_to_fresh_folder(name: &str, elf: &Path) -> Result<()> {
    let folder = fresh_folder()?;
    // Replaced in one step, since a test may be reading the old one.
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    fs::copy(elf, &draft)?;
    draft.persist(folder.join(name).with_extension("elf"))?;
    Ok(())
}

/// Fails unless every image builds with this compiler, which the committed ones do not show.
pub fn build_each() -> Result<()> {
    IMAGES.into_iter().try_for_each(|(name, ..)| build_fresh(name))
}

fn build_all(folder: &Path) -> Result<()> {
    for (name, feature, cpu) in IMAGES {
        let elf = build_to_publish(name, feature, cpu)?;
        println!("{name}.elf: {} bytes", elf.len());
        fs::write(folder.join(name).with_extension("elf"), elf)?;
    }
    Ok(())
}

/// A panic's location names a dependency's file by its absolute path, which must not be published.
fn build_to_publish(name: &str, feature: &str, cpu: Cpu) -> Result<Vec<u8>> {
    let (sh, target, out) = (workspace::shell()?, cpu.target(), workspace::output_dir("firmware")?);
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or(env::home_dir().map(|home| home.join(".cargo"))).context("no cargo home")?;
    let mut flags = Vec::from_iter(cpu.rustflag().map(String::from));
    flags.push(format!("--remap-path-prefix={}=build", out.display()));
    for registry in fs::read_dir(home.join("registry/src"))? {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    let flags = format!("target.{target}.rustflags={}", serde_json::to_string(&flags)?);
    cross::cargo(&sh, "build", target)?
        .args(["--quiet", "--package", "misfit-firmware", "--bin", name, "--features", feature])
        .args(["--config", &flags, "--target-dir"])
        .arg(&out)
        .quiet()
        .run()?;

    let elf = fs::read(out.join(target).join("device").join(name))?;
    for folder in [&home, workspace::root()] {
        let prefix = format!("{}{MAIN_SEPARATOR}", folder.display());
        ensure!(!String::from_utf8_lossy(&elf).contains(&prefix), "{name} holds the path {prefix}");
    }
    Ok(elf)
}
