//! The Arduino library under PlatformIO, for the platform in tests/platformio, with no network.

use std::os::unix::fs::symlink;

use anyhow::Result;
use misfit_core::link::{Request, Topic};
use misfit_tests::Scratch;
use xshell::cmd;
use xtask::{setup, workspace};

use crate::arduino::{BOARDS, Board, export, play, verdicts};
use crate::c_targets::{Machine, shell_without_rust};

#[test]
#[ignore = "slow: `cargo xtask release platformio` runs it"]
fn the_zip_links_for_either_float_abi_and_gives_the_hosts_verdicts() -> Result<()> {
    let (scratch, tests) = (Scratch::default(), workspace::root().join("tests"));
    let folder = workspace::output_dir("platformio")?;
    let bin = setup::python_environment(folder, &["platformio", "scons"])?;
    let sh = shell_without_rust(&scratch)?;
    sh.set_var("PLATFORMIO_CORE_DIR", scratch.path("core"));
    sh.set_var("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "no");
    sh.set_var("PLATFORMIO_DISABLE_UPGRADE_CHECK", "true");
    sh.set_var("PYTHONDONTWRITEBYTECODE", "1");
    // It would download SCons, unless it finds a package of that name.
    let manifest = r#"{"name": "tool-scons", "version": "4.41101.0"}"#;
    let installed = r#"{"type": "tool", "name": "tool-scons", "version": "4.41101.0",
        "spec": {"owner": "platformio", "name": "tool-scons"}}"#;
    scratch.write("core/packages/tool-scons/package.json", manifest);
    scratch.write("core/packages/tool-scons/.piopm", installed);
    symlink(bin.join("scons"), scratch.path("core/packages/tool-scons/scons.py"))?;

    let host = export(&scratch);
    play(&scratch, &[Request::Listen(Topic::Verdicts)]);
    let sketch = cmd!(sh, "unzip -p pump.zip pump_model/examples/Watch/Watch.ino").read()?;
    scratch.write("src/main.cpp", format!("#include <Arduino.h>\n{sketch}"));
    for Board(target, flags) in [&BOARDS[0], &BOARDS[3]] {
        let (machine, here, tests) = (Machine::of(target), scratch.path(""), tests.display());
        let (here, link) = (here.display(), machine.link_flags().join(" "));
        let project = format!(
            "[env:bare]\nplatform = file://{tests}/platformio\nlib_deps = file://{here}/pump.zip\n\
             ; This platform has no framework named Arduino.\nlib_compat_mode = off\n\
             custom_tests = {tests}\ncustom_flags = {flags} -I{here}\ncustom_link = {link}\n"
        );
        scratch.write("platformio.ini", project);
        cmd!(sh, "{bin}/pio run --silent").run()?;
        assert_eq!(verdicts(&machine.run(&sh, ".pio/build/bare/program")?), host, "{flags}");
    }
    Ok(())
}
