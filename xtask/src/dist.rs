//! Gathers the files that a release publishes.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup::{self, Program};
use crate::{images, libraries, prebuilt, workspace};

/// The Rust target of the command for Windows.
pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const NOTICES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
/// A `dev` build only tries the packaging, and optimising would take most of its time.
const QUICK_DEV: [&str; 2] = [
    "--config=profile.dev.package.misfit-recordings.opt-level=0",
    "--config=profile.dev.package.misfit-trainer.opt-level=0",
];

/// The options of `cargo xtask dist`.
#[derive(clap::Args)]
pub struct Args {
    /// Cargo's profile. `dev` is quicker to build, for trying the packaging.
    #[arg(long, default_value = "release")]
    pub profile: String,
}

/// Fills `target/xtask/dist` afresh, and lists it.
pub fn run(Args { profile }: &Args) -> Result<()> {
    images::check()?;
    let folder = gather(workspace::root(), profile)?;
    for file in workspace::shell()?.read_dir(folder)? {
        println!("{} ({} KB)", file.display(), file.metadata()?.len().div_ceil(1024));
    }
    Ok(())
}

/// Builds everything, the wheel from the copy of the project in `checkout`, and gives its folder.
pub fn gather(checkout: &Path, profile: &str) -> Result<PathBuf> {
    let sh = workspace::shell()?;
    sh.remove_path(workspace::output_dir("dist")?)?;
    let dist = workspace::output_dir("dist")?;
    wheel(checkout, profile, &dist)?;

    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let command = (workspace::host_binary("misfit", profile)?, "misfit".into());
    archive(&sh, &dist, &host, "tar.gz", [command])?;
    archive(&sh, &dist, WINDOWS, "zip", [(windows_command(profile)?, "misfit.exe".into())])?;

    let carried = |file: &str| Path::new(libraries::BUNDLED.folder).join(file);
    let names = libraries::TARGETS.map(|target| target.name);
    let archives = names.map(|name| (carried(&format!("{name}.a")), format!("{name}/libmisfit.a")));
    let header = (carried("misfit.h"), "misfit.h".into());
    archive(&sh, &dist, "c", "zip", archives.into_iter().chain([header]))?;

    let mut sums = String::new();
    for file in sh.read_dir(&dist)? {
        let sum = prebuilt::sha256(&sh.read_binary_file(&file)?);
        sums += &format!("{sum}  {}\n", file.strip_prefix(&dist)?.display());
    }
    sh.write_file(dist.join("SHA256SUMS"), sums)?;
    Ok(dist)
}

/// Cross-builds `misfit.exe`, and gives its path.
fn windows_command(profile: &str) -> Result<PathBuf> {
    setup::programs(&[Program::MINGW])?;
    setup::rust_target(WINDOWS)?;
    let sh = workspace::shell()?;
    // With all selected, as for the host, the macros and build scripts are built already.
    let build = cmd!(sh, "cargo build --locked --workspace --target {WINDOWS}");
    workspace::build(build.args(["--profile", profile]).args(QUICK_DEV), "misfit")
}

/// Builds the Python package into `folder` as `pip install ./python` would.
fn wheel(checkout: &Path, profile: &str, folder: &Path) -> Result<()> {
    let (sh, bin) = (workspace::shell()?, setup::python_tools(&["maturin"])?);
    let path = env::var_os("PATH").unwrap_or_default();
    cmd!(sh, "{bin}/pip wheel --quiet --disable-pip-version-check --no-deps -w {folder}")
        // The pinned maturin, which pip finds on the path.
        .arg("--no-build-isolation")
        .env("PATH", env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?)
        .arg(checkout.join("python"))
        // By itself, pip tags a wheel for this machine alone, which PyPI does not take.
        .env(
            "MATURIN_PEP517_ARGS",
            format!("--profile {profile} {} --compatibility pypi", QUICK_DEV.join(" ")),
        )
        .env("CARGO_TARGET_DIR", workspace::root().join("target"))
        .run()
        .context("the wheel does not build")
}

/// Packs the notices and `files`, each a source and its name there, in one folder.
fn archive(
    sh: &Shell,
    dist: &Path,
    kind: &str,
    extension: &str,
    files: impl IntoIterator<Item = (PathBuf, String)>,
) -> Result<()> {
    let (name, stage) = (format!("misfit-{VERSION}-{kind}"), sh.create_temp_dir()?);
    for (source, place) in files.into_iter().chain(NOTICES.map(|file| (file.into(), file.into()))) {
        let place = stage.path().join(&name).join(place);
        sh.create_dir(place.parent().context("a file has a folder")?)?;
        sh.copy_file(source, place)?;
    }
    let _inside = sh.push_dir(stage.path());
    let module = if extension == "zip" { "zipfile" } else { "tarfile" };
    Ok(cmd!(sh, "python3 -m {module} --create {dist}/{name}.{extension} {name}").quiet().run()?)
}
