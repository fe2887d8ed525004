//! The C library, `misfit export` and the CMake example, built with the real compilers.

use anyhow::Result;
use misfit_core::Model;
use misfit_tests::{Scratch, example, signals};
use xshell::{Shell, cmd};
use xtask::cross::Cpu;
use xtask::setup::{self, Program};
use xtask::workspace;

use crate::c_targets::{assert_self_contained, shell_without_rust};

const STRICT: [&str; 5] = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"];

/// A shell in `scratch`, with the tools installed.
fn shell(scratch: &Scratch) -> Result<Shell> {
    setup::programs(&[Program::ARM_GCC, Program::CMAKE, Program::QEMU])?;
    let sh = Shell::new()?;
    sh.change_dir(scratch.path(""));
    Ok(sh)
}

/// Normal motion with a missing value and a wild one in it, then another motion.
fn samples(sh: &Shell) -> Result<String> {
    let normal = sh.read_file(example("test/normal/pendulum_person09_left.csv"))?;
    let other = sh.read_file(example("test/anomaly/row_person09_right.csv"))?;
    let rows = normal.lines().skip(1).chain(other.lines().skip(1)).enumerate();
    let rows = rows.map(|(row, line)| {
        let mut cells = Vec::from_iter(line.split(',').skip(1));
        match row {
            400 => cells[1] = "",
            800 => cells[2] = "1000",
            _ => {}
        }
        format!("{},{}\n", row as f64 / 50.0, cells.join(","))
    });
    Ok(format!("time,ax,ay,az,wx,wy,wz\n{}", String::from_iter(rows)))
}

/// Builds the example with wrist.misfit as it was exported to `model`, and checks what it prints.
fn run_example(scratch: &Scratch, sh: &Shell, options: &[String], machine: &str) -> Result<()> {
    let (root, model) = (workspace::root(), scratch.path("model"));
    scratch.write("samples.csv", samples(sh)?);
    cmd!(
        sh,
        "cmake -S {root}/examples/c -B build --toolchain cortex-m.cmake -DMODEL_DIR={model}
         {options...}"
    )
    .read()?;
    cmd!(sh, "cmake --build build").env_remove("RUSTFLAGS").read()?;
    let qemu = ["-nographic", "-nic", "none", "-semihosting", "-kernel", "build/example"];
    let printed = cmd!(sh, "qemu-system-arm -machine {machine} {qemu...}").stdin("").read()?;

    let host = scratch.run("score wrist.misfit samples.csv").stdout.replace("samples.csv,", "");
    assert_eq!(Vec::from_iter(printed.lines()), Vec::from_iter(host.lines().skip(1)));
    for part in [",0,0,,ok", ",1,1,", " Hz", ",ay,invalid", ",az,out-of-range"] {
        assert!(printed.contains(part), "no verdict has {part:?}:\n{printed}");
    }
    Ok(())
}

#[test]
#[ignore = "slow: `cargo xtask release c` runs it"]
fn the_example_runs_on_a_cortex_m4_with_a_library_built_from_source() -> Result<()> {
    let scratch = Scratch::default();
    let sh = shell(&scratch)?;
    setup::rust_target(Cpu::M4.target())?;
    scratch.run("train wrist/train -o wrist.misfit");
    scratch.run("export wrist.misfit --c model");
    let options = [
        "-DCPU=m4".into(),
        format!("-DMISFIT_CARGO={}", env!("CARGO")),
        format!("-DMISFIT_TARGET_DIR={}", workspace::root().join("target").display()),
    ];
    run_example(&scratch, &sh, &options, "mps2-an386")?;
    assert_self_contained(&sh, "build/misfit/libmisfit.a")
}

#[test]
#[ignore = "slow: `cargo xtask release c` runs it"]
fn the_example_runs_on_a_cortex_m0_with_no_rust() -> Result<()> {
    let scratch = Scratch::default();
    scratch.run("train wrist/train --cpu m0 -o wrist.misfit");
    scratch.run("export wrist.misfit --c model --target cortex-m0");
    run_example(&scratch, &shell_without_rust(&scratch)?, &["-DCPU=m0".into()], "microbit")
}

#[test]
fn cpp_sees_the_same_symbols_and_layout() -> Result<()> {
    let (scratch, root) = (Scratch::default(), workspace::root());
    let sh = shell(&scratch)?;
    scratch.run("train wrist/train -o wrist.misfit");
    scratch.run("export wrist.misfit --c .");
    scratch.write(
        "use.cpp",
        r#"#include "misfit.h"
        #include "wrist_model.h"
        static_assert(sizeof(misfit_verdict) == 32 && sizeof(misfit_info) == 64, "as in Rust");
        misfit_result describe(misfit_info &info) {
            return misfit_inspect(wrist_model, sizeof wrist_model, &info);
        }
        "#,
    );
    let flags = ["-std=c++11", "-fno-exceptions", "-c", "-x", "c++"];
    cmd!(
        sh,
        "arm-none-eabi-g++ {flags...} {STRICT...} -I{root}/capi/include use.cpp wrist_model.c"
    )
    .run()?;
    let symbols = cmd!(sh, "arm-none-eabi-nm use.o wrist_model.o").read()?;
    for symbol in [" U misfit_inspect", " U wrist_model", " R wrist_model"] {
        assert!(symbols.lines().any(|line| line.ends_with(symbol)), "{symbols}");
    }
    Ok(())
}

#[test]
fn exported_names_stay_text_and_sizes_are_the_models() -> Result<()> {
    let scratch = Scratch::default();
    let sh = shell(&scratch)?;
    let names = r#""a""};int x;*/\","µ??/ %s1","/*b""#;
    scratch.write("data.csv", signals::csv(names, signals::vibration(9000, 25.0, 1)));
    scratch.run("train data.csv --rate 200 -o 2*.misfit");
    let written = scratch.run("export 2*.misfit --c new/c").stdout;
    assert_eq!(written, "new/c/the_2_model.h\nnew/c/the_2_model.c\n");
    scratch.write(
        "show.c",
        r#"#include <stdio.h>
        #include "new/c/the_2_model.h"
        int main(void) {
            const char *names[THE_2_MODEL_CHANNEL_COUNT] = THE_2_MODEL_CHANNEL_NAMES;
            printf("%s|%s|%s|%d|%d|%g|%d", names[0], names[1], names[2], THE_2_MODEL_RAM_BYTES,
                   THE_2_MODEL_CODE_LEN, THE_2_MODEL_RATE_HZ, (int)((uintptr_t)the_2_model % 4));
            return !fwrite(the_2_model, sizeof the_2_model, 1, stderr);
        }
        "#,
    );
    cmd!(sh, "cc -std=c99 {STRICT...} show.c new/c/the_2_model.c -o show").run()?;
    let shown = sh.cmd(scratch.path("show")).output()?;

    let file = scratch.read("2*.misfit");
    let model = Model::parse(&file)?;
    let (ram, code) = (model.ram_bytes(), model.code_len());
    let expected = format!(r#"a"}};int x;*/\|µ??/ %s1|/*b|{ram}|{code}|200|0"#);
    assert_eq!((String::from_utf8(shown.stdout)?, shown.stderr), (expected, file));
    Ok(())
}

#[test]
fn a_failed_export_changes_neither_file() {
    let scratch = Scratch::default();
    scratch.write("pump.misfit", include_bytes!("../../../core/src/pump.misfit"));
    let old = "/* Written by `misfit export`; do not edit. */\nold";
    scratch.write("out/pump_model.h", old);
    scratch.write("out/pump_model.c/in-the-way", "");
    assert!(scratch.fail("export pump.misfit --c out").contains("pump_model.c is a folder"));
    assert_eq!(scratch.read("out/pump_model.h"), old.as_bytes());
    assert!(scratch.fail("export pump.misfit --c pump.misfit").contains("cannot make the folder"));
}
