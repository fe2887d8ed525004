//! Builds the firmware images that the `misfit` command carries, so that an installed one needs
//! no checkout and no cross compiler.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use xshell::cmd;

use crate::cross::{self, Cpu};
use crate::workspace;

/// Each binary of `misfit-firmware`, with the feature and the CPU that it is built for.
pub const IMAGES: [(&str, &str, Cpu); 6] = [
    ("microbit", "qemu", Cpu::M0),
    ("mps2-an385", "qemu", Cpu::M0),
    ("mps2-an386", "qemu", Cpu::M4),
    ("mps3-an547", "qemu", Cpu::M55),
    ("virtual-board", "qemu", Cpu::M4),
    ("microbit-v2", "microbit-v2", Cpu::M4),
];

const FOLDER: &str = "trainer/images";
const HASH_FILE: &str = "sources.sha256";

/// What the images are made from, besides the versions of their dependencies.
const SOURCES: [&str; 9] = [
    ".cargo/config.toml",
    "Cargo.toml",
    "core/Cargo.toml",
    "core/build.rs",
    "core/src",
    "firmware/Cargo.toml",
    "firmware/build.rs",
    "firmware/memory",
    "firmware/src",
];

/// The options of `cargo xtask images`.
#[derive(clap::Args)]
pub struct Args {
    /// Builds nothing, and fails if the sources have changed since the images were built.
    #[arg(long)]
    pub check: bool,
}

/// Rebuilds the images in the trainer, or checks that they are up to date.
pub fn run(args: &Args) -> Result<()> {
    let folder = workspace::root().join(FOLDER);
    let hash = hash_sources()?;
    if args.check {
        let recorded = fs::read_to_string(folder.join(HASH_FILE))?;
        ensure!(recorded.trim() == hash, "{FOLDER} is out of date; run `cargo xtask images`");
        return Ok(());
    }
    for (name, feature, cpu) in IMAGES {
        let elf = build_to_publish(name, feature, cpu)?;
        fs::write(folder.join(name).with_extension("elf"), &elf)?;
        println!("{FOLDER}/{name}.elf: {} bytes", elf.len());
    }
    Ok(fs::write(folder.join(HASH_FILE), hash + "\n")?)
}

/// Fails if the images in the trainer are out of date.
pub fn check() -> Result<()> {
    run(&Args { check: true })
}

/// Where [`build_fresh`] puts images, for `MISFIT_FIRMWARE` to name.
pub fn fresh_folder() -> Result<PathBuf> {
    workspace::output_dir("images")
}

/// Builds one image from the sources as they are now.
pub fn build_fresh(name: &str) -> Result<()> {
    let image = IMAGES.into_iter().find(|image| image.0 == name);
    let (_, feature, cpu) = image.with_context(|| format!("no image is named {name}"))?;
    let folder = fresh_folder()?;
    // Replaced in one step, since a test may be reading the old one.
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    fs::copy(cross::build("misfit-firmware", name, &[feature], cpu)?, &draft)?;
    draft.persist(folder.join(name).with_extension("elf"))?;
    Ok(())
}

/// A panic's location names a dependency's file by its absolute path, which must not be published.
fn build_to_publish(name: &str, feature: &str, cpu: Cpu) -> Result<Vec<u8>> {
    let (sh, target, out) = (workspace::shell()?, cpu.target(), workspace::output_dir("firmware")?);
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or(env::home_dir().map(|home| home.join(".cargo"))).context("no cargo home")?;
    let mut remaps = vec![format!("--remap-path-prefix={}=build", out.display())];
    for registry in fs::read_dir(home.join("registry/src"))? {
        remaps.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    let flags = format!("target.{target}.rustflags={}", serde_json::to_string(&remaps)?);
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

fn hash_sources() -> Result<String> {
    let root = workspace::root();
    let mut hash = Sha256::new();
    for source in SOURCES {
        for entry in walkdir::WalkDir::new(root.join(source)).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|kind| kind == "rs" || kind == "toml" || kind == "x") {
                // A checkout on Windows has other slashes and line ends.
                hash.update(path.strip_prefix(root)?.to_string_lossy().replace('\\', "/"));
                hash.update(fs::read_to_string(&path)?.replace('\r', ""));
            }
        }
    }
    dependencies()?.iter().for_each(|package| hash.update(package));
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The name and version of each package in the firmware. The rest of the lock file may change.
fn dependencies() -> Result<BTreeSet<String>> {
    let (sh, target) = (workspace::shell()?, Cpu::M4.target());
    let tree = cmd!(sh, "cargo tree --locked --package misfit-firmware --all-features").args([
        "--target",
        target,
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
    ]);
    let tree = Command::from(tree).output().context("cannot run cargo")?;
    ensure!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout)?;
    Ok(tree.lines().map(|line| line.split(' ').take(2).collect()).collect())
}
