//! C programs that are linked with the library by GCC alone, and run under QEMU.

use std::path::{Path, PathBuf};

use anyhow::Result;
use misfit_tests::{Scratch, signals};
use xshell::cmd;
use xtask::setup::{self, Program};
use xtask::{libraries, workspace};

/// Each library with GCC's flags for it and a QEMU machine.
const TARGETS: [(&str, &[&str], &str); 2] = [
    ("cortex-m0", &["-mcpu=cortex-m0"], "microbit"),
    ("cortex-m4f", &["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"], "mps2-an386"),
];

fn release() -> PathBuf {
    workspace::root().join("tests/fixtures/release")
}

/// Builds `source` with `auto_model.c` from `model`, for each target, and checks what it prints.
/// A header beside the source comes before today's.
fn assert_prints(scratch: &Scratch, source: &Path, model: &Path, expected: &str) -> Result<()> {
    setup::programs(&[Program::ARM_GCC, Program::QEMU])?;
    let (sh, program) = (workspace::shell()?, scratch.path("program"));
    for (target, cpu_flags, machine) in TARGETS {
        let library = libraries::build_fresh(target)?;
        cmd!(
            sh,
            "arm-none-eabi-gcc -mthumb {cpu_flags...} -std=c99 -Os -o {program}
             -Wall -Wextra -Wpedantic -Wconversion -Werror -Icapi/include -I{model}
             {source} {model}/auto_model.c examples/c/startup.c {library}
             -Texamples/c/memory.ld -nostartfiles --specs=nano.specs --specs=rdimon.specs
             -Wl,--gc-sections,-z,noexecstack"
        )
        .run()?;
        let qemu = ["-nographic", "-nic", "none", "-semihosting", "-kernel"];
        let run = cmd!(sh, "qemu-system-arm -machine {machine} {qemu...} {program}");
        let printed = run.stdin("").read()?;
        assert_eq!(Vec::from_iter(printed.lines()), Vec::from_iter(expected.lines()), "{target}");
    }
    Ok(())
}

#[test]
fn a_program_of_the_release_prints_what_it_printed_then() -> Result<()> {
    let expected = std::fs::read_to_string(release().join("program.c.txt"))?;
    assert_prints(&Scratch::default(), &release().join("program.c"), &release(), &expected)
}

#[test]
fn blocks_of_32_and_16_bit_counts_give_the_hosts_verdicts() -> Result<()> {
    let scratch = Scratch::default();
    scratch.write("train.csv", signals::csv("x,y,z", signals::vibration(9000, 23.0, 1)));
    scratch.run("train train.csv --rate 200 --window 64 --kind pca -o auto.misfit");
    scratch.run("export auto.misfit --c .");
    let mut rows = [signals::vibration(300, 23.0, 2), signals::vibration(300, 71.0, 3)].concat();
    // The most negative 16-bit count.
    rows[150][1] = -32.0;
    scratch.write("samples.csv", signals::csv("x,y,z", &rows));
    let counts =
        Vec::from_iter(rows.as_flattened().iter().map(|g| ((g * 1024.0) as i32).to_string()));
    let header = format!("#define COUNT_SIZE (1.0f / 1024)\n#define COUNTS {}\n", counts.join(","));
    scratch.write("counts.h", header);

    let lines = scratch.score("auto.misfit samples.csv").into_iter().map(|line| {
        let (anomaly, alarm) = (u8::from(line.anomaly), u8::from(line.alarm));
        format!("{},{:.5},{anomaly},{alarm},{}\n", line.row, line.score, line.status)
    });
    let expected = String::from_iter(lines);
    assert!([",0,0,ok", ",1,1,ok", ",out-of-range"].iter().all(|part| expected.contains(part)));
    let source = workspace::root().join("tests/c/blocks.c");
    assert_prints(&scratch, &source, &scratch.path(""), &expected.repeat(2))
}
