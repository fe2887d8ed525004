//! The steps that run `cargo test`.

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::setup::{self, Program};
use crate::workspace::{as_typed, shell};

pub fn workspace() -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    Ok(cargo_test(&shell()?).run()?)
}

pub fn bare_core() -> Result<()> {
    let bare = ["--package", "misfit-core", "--no-default-features", "--test", "front_ends"];
    let sh = shell()?;
    Ok(cmd!(sh, "cargo test --quiet --locked {bare...}").run()?)
}

pub fn slow_tests_in(module: &str) -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    let (sh, filter) = (shell()?, format!("{module}::"));
    let tests = || cargo_test(&sh).args(["--test", "end_to_end", "--", "--ignored", &filter]);
    // Cargo counts it a success if no test matches.
    ensure!(tests().arg("--list").read()?.contains(&filter), "{module} has no slow tests");
    Ok(tests().run()?)
}

pub fn slow_tests_outside<'a>(modules: impl Iterator<Item = &'a str>) -> Result<()> {
    let skips = modules.map(|module| format!("--skip={module}::"));
    Ok(cargo_test(&shell()?).args(["--tests", "--", "--ignored"]).args(skips).run()?)
}

fn cargo_test(sh: &Shell) -> Cmd<'_> {
    as_typed(cmd!(sh, "cargo test --quiet --locked --workspace"))
}
