//! The link-time proof that `misfit-core` cannot panic. `tests/no-panic` says how it works.

use anyhow::Result;
use xtask::cross::Cpu;
use xtask::workspace;

/// Whether the binary links, and what the linker said.
fn link(cpu: Cpu, feature: &str) -> Result<(bool, String)> {
    let sh = workspace::shell()?;
    let output = cpu
        .cargo(&sh, "build")?
        .args(["--package", "misfit-no-panic", "--features", feature])
        .quiet()
        .ignore_status()
        .output()?;
    Ok((output.status.success(), String::from_utf8(output.stderr)?))
}

#[test]
fn no_panic_is_reachable_on_any_cpu() -> Result<()> {
    // A Cortex-M33 runs the M4's code.
    for cpu in Cpu::TESTED.into_iter().filter(|&cpu| cpu != Cpu::M33) {
        let (linked, said) = link(cpu, "proof")?;
        assert!(linked, "on {}: {said}", cpu.name());
    }
    Ok(())
}

#[test]
fn one_unchecked_index_fails_the_proof() -> Result<()> {
    let (linked, said) = link(Cpu::M4, "control")?;
    assert!(!linked && said.contains("undefined symbol: a_panic_is_reachable"), "{said}");
    Ok(())
}
