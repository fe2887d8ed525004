//! C programs that are linked with the library by GCC alone, and run under QEMU.

use std::path::{Path, PathBuf};

use anyhow::Result;
use misfit_tests::{Scratch, signals};
use misfit_trainer::export::Plan;
use misfit_trainer::model::ModelFile;
use xshell::cmd;
use xtask::cross::Cpu;
use xtask::setup::{self, Program};
use xtask::{bench, libraries, workspace};

use crate::released_programs::lasting_lines;

/// Each library with GCC's flags for it and a QEMU machine.
const TARGETS: [(&str, &[&str], &str); 2] = [
    ("cortex-m0", &["-mcpu=cortex-m0"], "microbit"),
    ("cortex-m4f", &["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"], "mps2-an386"),
];

fn release() -> PathBuf {
    workspace::root().join("tests/fixtures/release")
}

/// Builds `source` with the folder's `auto_model.c` for each target, and gives what each prints.
fn printed(scratch: &Scratch, source: &Path) -> Result<Vec<String>> {
    let (model, mut printed) = (scratch.path(""), Vec::new());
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
        printed.push(run.stdin("").read()?);
    }
    Ok(printed)
}

#[test]
fn a_program_of_the_release_prints_what_it_printed_then() -> Result<()> {
    // The upgrade step is to export the model again, which writes today's header too.
    let scratch = Scratch::default();
    scratch.write("auto.misfit", std::fs::read(release().join("../models/v1/auto.misfit"))?);
    scratch.write("program.c", std::fs::read(release().join("program.c"))?);
    scratch.run("export auto.misfit --c .");
    let then = std::fs::read_to_string(release().join("program.c.txt"))?;
    for now in printed(&scratch, &scratch.path("program.c"))? {
        let relearned = ["lesson", "restored", "code"];
        assert_eq!(lasting_lines(&now, &relearned), lasting_lines(&then, &relearned));
        assert_eq!(now.matches(" 0 0 0 0 ok 0 []").count(), 2, "{now}");
    }
    Ok(())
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
    assert_eq!(printed(&scratch, &source)?, [expected.repeat(2).trim_end(); 2]);
    Ok(())
}

#[test]
fn a_program_links_the_code_that_is_stated_for_its_model() -> Result<()> {
    let (scratch, library) = (Scratch::default(), libraries::build_fresh("cortex-m4f")?);
    let linked = |name: &str| -> Result<usize> {
        let path = release().join(format!("../models/v2/{name}.misfit"));
        let stated = Plan::of(&ModelFile::load(&path)?)?.code_bytes(&std::fs::read(&library)?)?;
        scratch.write("auto.misfit", std::fs::read(path)?);
        scratch.run("export auto.misfit --c .");
        let linked = bench::linked_code_bytes(Cpu::M4, &scratch.path(""), &library)? as usize;
        assert!(stated.abs_diff(linked) < linked / 30, "{name}: {stated} for {linked}");
        Ok(linked)
    };
    // An envelope brings the 32-bit FFT.
    assert!(linked("auto")? + 1500 < linked("envelope")?);
    linked("self-taught").map(drop)
}
