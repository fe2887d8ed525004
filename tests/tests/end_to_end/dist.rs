//! What `cargo xtask dist` gathers, used as on a machine that has no checkout.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use misfit_tests::{Scratch, example, misfit};
use xshell::{Shell, cmd};
use xtask::setup::{self, Program};
use xtask::{dist, workspace};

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
    assert_eq!(checked.lines().count(), 4, "{checked}");

    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let (command, c) = (unpack(&sh, &host, "tar.gz")?, unpack(&sh, "c", "zip")?);
    let model = workspace::root().join("core/src/pump.misfit");
    cmd!(sh, "{command}/misfit export {model} --c out --target rv32imc").read()?;
    for (exported, packed) in [("libmisfit.a", "rv32imc/libmisfit.a"), ("misfit.h", "misfit.h")] {
        // An exported header ends with a check of the CPU.
        let packed = sh.read_binary_file(c.join(packed))?;
        assert!(scratch.read(&format!("out/{exported}")).starts_with(&packed), "{exported}");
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
        .env("MISFIT_FIXTURES", root.join("tests/fixtures"))
        .run()?;
    Ok(())
}

/// Rust's standard library gets its random numbers from this DLL, which Windows 10 has, and which
/// Wine has only from version 8.14.
const RANDOM_DLL: &str = r#"
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(void *bytes, ULONG count);
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return SystemFunction036(bytes, (ULONG)count);
}
"#;

/// Wine with a Windows of its own, which is shut down at the end.
struct Wine(Shell);

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = cmd!(self.0, "wineserver --kill").quiet().ignore_status().run();
    }
}

#[test]
#[ignore = "slow: `cargo xtask release dist` runs it"]
fn the_command_for_windows_works_under_wine() -> Result<()> {
    setup::programs(&[Program::WINE])?;
    let scratch = Scratch::default();
    let Wine(sh) = &Wine(shell(&scratch)?);
    sh.set_var("WINEPREFIX", workspace::output_dir("wine")?);
    // No offers to download .NET or a browser, and file names in UTF-8.
    sh.set_var("WINEDLLOVERRIDES", "mscoree,mshtml=");
    sh.set_var("WINEDEBUG", "-all");
    sh.set_var("LC_ALL", "C.UTF-8");
    let folder = unpack(sh, dist::WINDOWS, "zip")?;
    cmd!(sh, "x86_64-w64-mingw32-gcc -shared -xc - -o {folder}/bcryptprimitives.dll")
        .stdin(RANDOM_DLL)
        .run()?;
    let windows = |arguments: &[&str]| cmd!(sh, "wine {folder}/misfit.exe {arguments...}").read();
    let linux = |arguments: &[&str]| sh.cmd(misfit().get_program()).args(arguments).read();

    let (data, model) = ("données-d'été", "mes modèles/pompe à eau.misfit");
    sh.create_dir("mes modèles")?;
    cmd!(sh, "cp -R").arg(example("")).arg(data).run()?;
    let under = |part: &str| format!(r"{data}\{part}");
    let on_windows = &model.replace('/', r"\");

    // Wine passes the pattern on as cmd.exe would.
    let summary = windows(&["train", &under(r"train\*.csv"), "--kind=pca", "-o", on_windows])?;
    assert!(summary.contains("14 files"), "{summary}");
    let scores = windows(&["score", on_windows, &under(r"test\anomaly\*.csv")])?;
    let expected = linux(&["score", model, &format!("{data}/test/anomaly")])?;
    assert!(scores.replace('\\', "/") == expected && expected.contains(",1,1,"), "{scores}");

    let (normal, anomaly) = (format!("{data}/test/normal"), format!("{data}/test/anomaly"));
    let eval = ["eval", model, "--normal", &normal, "--anomaly", &anomaly];
    assert_eq!(windows(&eval)?, linux(&eval)?);
    windows(&[&eval[..], &["--report", "rapport d'été.html"]].concat())?;
    assert!(sh.read_file("rapport d'été.html")?.contains("pompe à eau"));

    // A model that the micro:bit's sensor can feed.
    windows(&["blank", "--channels=x,y,z", "--rate=400", "--full-scale=4", "-o", on_windows])?;
    let writes: [(&[&str], &str); 3] = [
        (&["export", model, "--c", "projet é", "--target", "cortex-m4f"], "projet é/libmisfit.a"),
        (&["export", model, "--arduino", "pompe é.zip"], "pompe é.zip"),
        (&["flash", model, "-o", "carte é.hex"], "carte é.hex"),
    ];
    for (arguments, file) in writes {
        let written = |run: &dyn Fn(&[&str]) -> xshell::Result<String>| -> Result<Vec<u8>> {
            sh.remove_path(file)?;
            run(arguments)?;
            sh.read_binary_file(Path::new(file)).context("nothing was written")
        };
        assert!(written(&linux)? == written(&windows)?, "{file}");
        // Windows is stricter about replacing a file.
        windows(arguments)?;
    }
    Ok(())
}
