//! The pattern for a static detector in docs/rust.md.

use anyhow::{Context, Result};
use xshell::cmd;
use xtask::cross::{self, Cpu};
use xtask::setup::{self, Program};
use xtask::workspace;

#[test]
#[ignore = "slow: `cargo xtask release embassy` runs it"]
fn the_task_finds_the_pump_healthy_and_then_raises_the_alarm() -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    let sh = workspace::shell()?;
    let firmware = cross::build("misfit-embassy-example", "embassy-example", &["qemu"], Cpu::M4)?;
    // Time follows the instructions, so that a busy PC cannot make the FIFO overrun.
    let qemu = ["-nographic", "-nic", "none", "-semihosting", "-icount", "shift=5,sleep=off"];
    let run =
        cmd!(sh, "timeout 600 qemu-system-arm -machine mps2-an386 {qemu...} -kernel {firmware}");
    let printed = run.stdin("").read()?;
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
    let source = sh.read_file("examples/embassy/src/main.rs")?.replace("../../../core/src/", "");
    assert!(source.contains(shown));
    Ok(())
}
