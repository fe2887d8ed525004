//! The pattern for a static detector in docs/rust.md.

use anyhow::{Context, Result};
use misfit_tests::Scratch;
use xshell::cmd;
use xtask::cross::Cpu;
use xtask::setup::{self, Program};
use xtask::workspace;

#[test]
#[ignore = "slow: `cargo xtask release embassy` runs it"]
fn a_copy_of_the_example_finds_the_pump_healthy_and_then_raises_the_alarm() -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    setup::rust_target(Cpu::M4.target())?;
    let (sh, scratch, root) = (workspace::shell()?, Scratch::default(), workspace::root());
    let copy = scratch.path("copy");
    cmd!(sh, "cp -r examples/embassy {copy}").run()?;
    sh.change_dir(&copy);
    // The versions that the product is built with, so that a new release cannot fail this test.
    sh.copy_file(root.join("Cargo.lock"), &copy)?;
    sh.set_var("CARGO_TARGET_DIR", workspace::output_dir("embassy")?);
    cmd!(sh, "cargo remove --quiet misfit-core misfit-embed").run()?;
    for part in ["core", "embed"] {
        cmd!(sh, "cargo add --quiet --path {root}/{part}").run()?;
    }
    let printed =
        cmd!(sh, "timeout 900 cargo run --quiet --release --features qemu").stdin("").read()?;
    let is_over = |line: &str| line.strip_suffix(" ok")?.parse().ok().map(|score: f64| score > 1.0);
    let over = Vec::from_iter(printed.lines().map(is_over));
    // It exits with success only at an alarm.
    assert!(over.starts_with(&[Some(false); 3]) && over.ends_with(&[Some(true)]), "{printed}");
    assert!(over.iter().all(Option::is_some), "{printed}");
    Ok(())
}

#[test]
fn the_manual_shows_the_code_that_is_compiled() -> Result<()> {
    let sh = workspace::shell()?;
    let manual = sh.read_file("docs/rust.md")?;
    let block = manual.split("```rust\n").find(|block| block.contains("#[embassy_executor::task]"));
    let shown = block.and_then(|block| block.split("```").next()).context("no example")?;
    let source = sh.read_file("examples/embassy/src/main.rs")?;
    assert!(source.contains(shown));
    Ok(())
}
