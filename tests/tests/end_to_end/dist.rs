//! What `cargo xtask dist` gathers, used as on a machine that has no checkout.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use misfit_tests::{Scratch, misfit};
use xshell::{Shell, cmd};
use xtask::{dist, setup, workspace};

/// Built once, with the wheel's source gone afterwards.
static DIST: LazyLock<PathBuf> = LazyLock::new(|| {
    let sh = workspace::shell().unwrap();
    let copy = sh.create_temp_dir().unwrap();
    let mut sources = sh.read_dir(".").unwrap();
    sources.retain(|path| !path.ends_with("target") && !path.ends_with(".git"));
    cmd!(sh, "cp -R -p {sources...}").arg(copy.path()).quiet().run().unwrap();
    dist::gather(copy.path(), "dev").unwrap()
});

/// The one published file whose name ends so.
fn published(end: &str) -> Result<PathBuf> {
    let mut files = Shell::new()?.read_dir(&*DIST)?;
    files.retain(|file| file.to_string_lossy().ends_with(end));
    assert_eq!(files.len(), 1, "{end}: {files:?}");
    Ok(files.remove(0))
}

/// Unpacks the archive whose name ends in `kind.extension`, and gives its folder.
fn unpack(sh: &Shell, kind: &str, extension: &str) -> Result<PathBuf> {
    let archive = published(&format!("{kind}.{extension}"))?;
    let module = if extension == "zip" { "zipfile" } else { "tarfile" };
    cmd!(sh, "python3 -m {module} --extract {archive} .").quiet().run()?;
    Ok(sh.current_dir().join(format!("misfit-{}-{kind}", env!("CARGO_PKG_VERSION"))))
}

fn shell(scratch: &Scratch) -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(scratch.path(""));
    Ok(sh)
}

#[test]
#[ignore = "slow: `cargo xtask release dist` runs it"]
fn the_archives_hold_the_command_and_the_libraries() -> Result<()> {
    let scratch = Scratch::default();
    let (sh, folder) = (shell(&scratch)?, &*DIST);
    let checked = cmd!(sh, "env --chdir {folder} sha256sum --check SHA256SUMS").read()?;
    assert_eq!(checked.lines().count(), 3, "{checked}");

    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let (command, c) = (unpack(&sh, &host, "tar.gz")?, unpack(&sh, "c", "zip")?);
    let model = workspace::root().join("core/src/pump.misfit");
    cmd!(sh, "{command}/misfit export {model} --c out --target rv32imc").read()?;
    for (exported, packed) in [("libmisfit.a", "rv32imc/libmisfit.a"), ("misfit.h", "misfit.h")] {
        assert!(scratch.read(&format!("out/{exported}")) == sh.read_binary_file(c.join(packed))?);
    }
    assert!(sh.path_exists(command.join("LICENSE-MIT")) && sh.path_exists(c.join("LICENSE-MIT")));
    Ok(())
}

#[test]
#[ignore = "slow: `cargo xtask release dist` runs it"]
fn the_wheel_passes_its_tests_in_a_clean_environment() -> Result<()> {
    let (scratch, wheel) = (Scratch::default(), published(".whl")?);
    assert!(wheel.to_string_lossy().contains("-abi3-"), "{wheel:?}");
    let (sh, root) = (shell(&scratch)?, workspace::root());
    let wheel = format!("{}[sklearn]", wheel.display());
    let bin = setup::python_environment(scratch.path("clean"), &[&wheel, "pytest"])?;
    cmd!(sh, "cp -R {root}/python/tests tests").run()?;
    cmd!(sh, "{bin}/python -m pytest --quiet tests")
        .env("MISFIT_COMMAND", misfit().get_program())
        .run()?;
    Ok(())
}
