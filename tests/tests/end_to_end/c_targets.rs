//! The folder of `misfit export --target`, used with no Rust on every CPU that has a library.

use std::env;

use anyhow::{Context, Result, ensure};
use misfit_tests::{Scratch, misfit, signals};
use xshell::{Shell, cmd};
use xtask::setup::{self, Program};
use xtask::{libraries, workspace};

const STRICT: [&str; 6] = ["-Os", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"];

/// A board that QEMU emulates.
#[derive(Clone, Copy)]
pub struct Machine {
    qemu: &'static str,
    code: u32,
    ram: u32,
    /// One instruction takes a nanosecond, so this is 1e9 over the rate of `ticks()`.
    instructions_per_tick: f64,
}

const fn arm(qemu: &'static str, megahertz: f64) -> Machine {
    Machine { qemu, code: 0, ram: 0x2000_0000, instructions_per_tick: 1000.0 / megahertz }
}

impl Machine {
    /// The one that runs a target's code, and no more than that where QEMU has such a CPU.
    pub fn of(target: &str) -> Self {
        match target.trim_end_matches('f') {
            "cortex-m0" => arm("arm -machine microbit -global nrf51-soc.sram-size=65536", 16.0),
            "cortex-m3" => arm("arm -machine mps2-an385", 25.0),
            "cortex-m4" => arm("arm -machine mps2-an386", 25.0),
            "cortex-m7" => arm("arm -machine mps2-an500", 25.0),
            "cortex-m33" => {
                Self { code: 0x1000_0000, ram: 0x3800_0000, ..arm("arm -machine mps2-an505", 20.0) }
            }
            "cortex-m55" => arm("arm -machine mps3-an547", 32.0),
            _ => Self {
                qemu: "riscv32 -machine virt -bios none -cpu rv32,a=false,f=false,d=false",
                code: 0x8000_0000,
                ram: 0x8010_0000,
                instructions_per_tick: 1.0,
            },
        }
    }

    /// What a compiler needs to link a program with tests/c/bare.
    pub fn link_flags(self) -> Vec<String> {
        let (Self { code, ram, .. }, root) = (self, workspace::root().display());
        vec![
            "-nostdlib".into(),
            format!("-Wl,--gc-sections,-z,noexecstack,--defsym=CODE={code},--defsym=RAM={ram}"),
            format!("-Wl,-T,{root}/tests/c/bare/bare.ld"),
        ]
    }

    /// Runs a program that must succeed, and gives what it printed.
    pub fn run(self, sh: &Shell, program: &str) -> Result<String> {
        let line = format!(
            "timeout 600 qemu-system-{} -display none -nic none -icount shift=0 -kernel {program} \
             -chardev stdio,id=out -semihosting-config enable=on,chardev=out",
            self.qemu
        );
        let mut words = line.split(' ');
        let qemu = sh.cmd(words.next().unwrap_or_default()).args(words);
        let output = qemu.stdin("").ignore_status().output()?;
        let [printed, errors] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(output.status.success(), "{line} failed:\n{printed}\n{errors}");
        Ok(printed.trim_end().into())
    }
}

/// A shell in `scratch` that finds the C tools, and no cargo.
pub fn shell_without_rust(scratch: &Scratch) -> Result<Shell> {
    setup::programs(&[Program::ARM_GCC, Program::RISCV_GCC, Program::CLANG, Program::CMAKE])?;
    setup::programs(&[Program::QEMU, Program::QEMU_RISCV])?;
    let (sh, path) = (Shell::new()?, env::var_os("PATH").context("no PATH")?);
    let folders = env::split_paths(&path).filter(|folder| !folder.join("cargo").exists());
    sh.set_var("PATH", env::join_paths(folders)?);
    sh.change_dir(scratch.path(""));
    Ok(sh)
}

/// Exports auto.misfit to the folder `out`, and gives the warnings.
fn export_without_rust(sh: &Shell, target: &str) -> Result<String> {
    let misfit = misfit().get_program().to_owned();
    let export = cmd!(sh, "{misfit} export auto.misfit --c out --target {target}");
    Ok(String::from_utf8(export.output()?.stderr)?)
}

/// GCC's name for a target.
pub fn toolchain(target: &str) -> &'static str {
    if target == "rv32imc" { "riscv64-unknown-elf" } else { "arm-none-eabi" }
}

/// The flags that the exported notes tell the user to compile with.
fn stated_flags(sh: &Shell) -> Result<Vec<String>> {
    let notes = sh.read_file("out/README-misfit.md")?;
    let line = notes.lines().find(|line| line.starts_with("GCC's flags")).context("no flags")?;
    Ok(line.split('`').nth(1).unwrap_or_default().split(' ').map(String::from).collect())
}

/// The number that follows `name` in the exported header.
pub fn stated_figure(sh: &Shell, name: &str) -> Result<f64> {
    let header = sh.read_file("out/misfit.h")?;
    let after = header.split_whitespace().skip_while(|&word| word != name).nth(1);
    Ok(after.with_context(|| format!("the header has no {name}"))?.replace(',', "").parse()?)
}

/// Writes data to train on, and a recording as samples.csv and counts.h.
fn write_data(scratch: &Scratch) {
    write_shaken(scratch, |_| 1.0);
}

/// The same for a machine whose vibration has the `strength` that goes with each row.
fn write_shaken(scratch: &Scratch, strength: fn(usize) -> f64) {
    let shaken = |rows: Vec<[f64; 3]>| {
        let scale = |(row, [x, y, z]): (usize, [f64; 3])| {
            [x * strength(row), y * strength(row), z].map(|g| (g * 1024.0).round() / 1024.0)
        };
        Vec::from_iter(rows.into_iter().enumerate().map(scale))
    };
    scratch.write("train.csv", signals::csv("x,y,z", shaken(signals::vibration(30_000, 23.0, 1))));
    let rows =
        shaken([signals::vibration(700, 23.0, 2), signals::vibration(900, 71.0, 3)].concat());
    scratch.write("samples.csv", signals::csv("x,y,z", &rows));
    let counts = Vec::from_iter(rows.as_flattened().iter().map(|g| (g * 1024.0).to_string()));
    let header = format!("#define COUNT_SIZE (1.0f / 1024)\n#define COUNTS {}\n", counts.join(","));
    scratch.write("counts.h", header);
}

/// Builds tests/c/exported.c with the folder `out`, and checks its verdicts against the host's.
/// Gives the bytes of stack that a call took, and the instructions of the longest push.
fn run_exported(sh: &Shell, compiler: &[&str], machine: Machine, host: &str) -> Result<[f64; 2]> {
    let (c, link) = (workspace::root().join("tests/c"), machine.link_flags());
    let (program, flags) = (compiler[0], &compiler[1..]);
    cmd!(
        sh,
        "{program} -std=c99 -ffreestanding {STRICT...} -I. -Iout -I{c}/bare -o program {link...}
         {c}/exported.c {c}/bare/bare.c out/auto_model.c out/libmisfit.a {flags...}"
    )
    .quiet()
    .run()?;
    let printed = machine.run(sh, "program")?;
    let (verdicts, figures) = printed.rsplit_once('\n').context("nothing was printed")?;
    assert_eq!(format!("{verdicts}\n"), host.repeat(2), "{compiler:?}");
    let (stack, ticks) = figures.split_once(' ').context("no figures")?;
    Ok([stack.parse()?, ticks.parse::<f64>()? * machine.instructions_per_tick])
}

/// Trains auto.misfit, and gives its verdicts on samples.csv from the column `row` on.
fn train(scratch: &Scratch, options: &str) -> String {
    scratch.run(&format!("train train.csv --rate 200 {options} -o auto.misfit"));
    let scores = scratch.run("score auto.misfit samples.csv").stdout.replace("samples.csv,", "");
    assert!(scores.contains(",0,0,,ok") && scores.contains(",1,1,"), "{scores}");
    scores.split_once('\n').unwrap().1.into()
}

#[test]
#[ignore = "slow: `cargo xtask release c-targets` runs it"]
fn every_target_gives_the_hosts_verdicts_within_the_headers_figures() -> Result<()> {
    let scratch = Scratch::default();
    let sh = shell_without_rust(&scratch)?;
    write_data(&scratch);
    // The header's times are for the first. The others take other paths, and so other stack.
    let models = [
        "--window 256",
        "--window 512 --hop 32 --unit g --alarm 2/3",
        "--window 256 --features mel --kind pca",
        "--window 32 --features raw --kind vae --layers 16,4 --activation tanh --epochs 10",
    ];
    for options in models {
        for cpu in ["m0", "m4", "m55"] {
            let host = train(&scratch, &format!("{options} --cpu {cpu}"));
            let packing = |name: &str| match name {
                "cortex-m0" => "m0",
                "cortex-m55" => "m55",
                _ => "m4",
            };
            let names = libraries::TARGETS.map(|target| target.name);
            for name in names.into_iter().filter(|name| packing(name) == cpu) {
                assert_eq!(export_without_rust(&sh, name)?, "");
                let (gcc, flags) = (format!("{}-gcc", toolchain(name)), stated_flags(&sh)?);
                let mut compiler = vec![&*gcc, "-lgcc"];
                compiler.extend(flags.iter().map(String::as_str));
                let [stack, longest] = run_exported(&sh, &compiler, Machine::of(name), &host)?;

                println!("{name}, {options}: {stack} bytes of stack, {longest} instructions");
                assert!((200.0..=stated_figure(&sh, "MISFIT_STACK_BYTES")?).contains(&stack));
                if options == models[0] {
                    assert!((10e3..=stated_figure(&sh, name)?).contains(&longest), "{name}");
                }
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "slow: `cargo xtask release c-targets` runs it"]
fn the_deepest_kinds_of_model_keep_within_the_headers_stack() -> Result<()> {
    let steady: fn(usize) -> f64 = |_| 1.0;
    let network = workspace::root().join("tests/fixtures/import/conv.onnx");
    let models = [
        ("train train.csv --rate 20000 --window 1024 --hop 64 --unit g".into(), steady),
        ("train train.csv --rate 200 --window 200 --context z --limit RMS=1,2".into(), steady),
        (
            "train train.csv --rate 200 --events".into(),
            |row| if row % 160 < 70 { 1.0 } else { 0.03 },
        ),
        (format!("import {} train.csv", network.display()), steady),
    ];
    for (command, strength) in models {
        let scratch = Scratch::default();
        let sh = shell_without_rust(&scratch)?;
        write_shaken(&scratch, strength);
        scratch.run(&format!("{command} -o auto.misfit"));
        let scores =
            scratch.run("score auto.misfit samples.csv").stdout.replace("samples.csv,", "");
        let host = scores.split_once('\n').context("no verdicts")?.1;
        let is_imported = command.starts_with("import");
        for name in libraries::TARGETS.map(|target| target.name) {
            assert_eq!(export_without_rust(&sh, name)?.contains("bytes of stack"), is_imported);
            let (gcc, flags) = (format!("{}-gcc", toolchain(name)), stated_flags(&sh)?);
            let mut compiler = vec![&*gcc, "-lgcc"];
            compiler.extend(flags.iter().map(String::as_str));
            let [stack, _] = run_exported(&sh, &compiler, Machine::of(name), host)?;

            println!("{name}, {command}: {stack} bytes of stack");
            let most =
                if is_imported { "MISFIT_CONVOLUTION_STACK_BYTES" } else { "MISFIT_STACK_BYTES" };
            assert!(sh.read_file("out/auto_model.h")?.contains(&format!("_STACK_BYTES {most}\n")));
            assert!((200.0..=stated_figure(&sh, most)?).contains(&stack));
        }
    }
    Ok(())
}

#[test]
#[ignore = "slow: `cargo xtask release c-targets` runs it"]
fn clang_and_its_linker_take_the_library() -> Result<()> {
    let scratch = Scratch::default();
    let sh = shell_without_rust(&scratch)?;
    write_data(&scratch);
    let host = train(&scratch, "--window 64 --kind pca");
    export_without_rust(&sh, "cortex-m4f")?;
    let flags = stated_flags(&sh)?;
    let mut clang = vec!["clang", "--target=arm-none-eabi", "-fuse-ld=lld"];
    clang.extend(flags.iter().map(String::as_str));
    run_exported(&sh, &clang, Machine::of("cortex-m4f"), &host)?;

    for language in [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]] {
        cmd!(sh, "clang {language...} {STRICT...} -fsyntax-only out/misfit.h").run()?;
    }
    Ok(())
}

/// Fails unless the archive defines the header's functions and the kernels and no other symbol, needs
/// nothing (so no allocator or panic handler), and has no variables.
pub fn assert_self_contained(sh: &Shell, archive: &str) -> Result<()> {
    let header = sh.read_file(workspace::root().join("capi/include/misfit.h"))?;
    let words = header.split([' ', '*']).filter_map(|word| Some(word.split_once('(')?.0));
    let mut functions = Vec::from_iter(words.filter(|name| name.starts_with("misfit_")));
    functions.sort_unstable();
    assert!(functions.len() > 10);

    // Binutils read any 32-bit ELF file, and list undefined symbols too.
    let list = cmd!(sh, "arm-none-eabi-nm --extern-only --just-symbols {archive}").read()?;
    let mut symbols = Vec::from_iter(list.lines().filter(|it| !it.starts_with("misfit_kernel_")));
    symbols.sort_unstable();
    // A build from source has the application only if it was asked for.
    if !list.contains("misfit_app_") {
        functions.retain(|name| !name.starts_with("misfit_app_"));
    }
    assert_eq!(symbols, functions, "{archive}");
    let sizes = cmd!(sh, "arm-none-eabi-size {archive}").read()?;
    let has_none = |line: &str| line.split_whitespace().skip(1).take(2).eq(["0", "0"]);
    assert!(sizes.lines().skip(1).all(has_none), "{sizes}");
    Ok(())
}

#[test]
#[ignore = "slow: `cargo xtask release c-targets` runs it"]
fn the_libraries_export_only_their_own_functions() -> Result<()> {
    let (scratch, root) = (Scratch::default(), workspace::root());
    let sh = shell_without_rust(&scratch)?;
    for target in libraries::TARGETS {
        let archive = root.join(libraries::BUNDLED.folder).join(format!("{}.a", target.name));
        assert_self_contained(&sh, &archive.to_string_lossy())?;
        let text = String::from_utf8_lossy(&sh.read_binary_file(archive)?).into_owned();
        assert!(!text.contains(&*root.to_string_lossy()), "it names the builder's folder");
    }
    Ok(())
}

#[test]
fn a_program_keeps_its_own_maths_and_pays_only_for_what_it_calls() -> Result<()> {
    setup::programs(&[Program::ARM_GCC])?;
    let (scratch, sh) = (Scratch::default(), Shell::new()?);
    sh.change_dir(scratch.path(""));
    let archive = libraries::build_fresh("cortex-m0")?;
    let archive = &*archive.to_string_lossy();
    assert_self_contained(&sh, archive)?;

    scratch.write(
        "own.c",
        "float sinf(float); void *memcpy(void *, const void *, unsigned);
         float own(float *to, float *from, unsigned n) {
             memcpy(to, from, n);
             return sinf(*to) / *from;
         }",
    );
    let code = |entry: &str, libraries: &[&str]| -> Result<Vec<u8>> {
        let link = format!("-Wl,--gc-sections,-z,noexecstack,--entry={entry},--undefined={entry}");
        let cpu = ["-mcpu=cortex-m0", "-mthumb", "-nostartfiles"];
        cmd!(sh, "arm-none-eabi-gcc {cpu...} {link} own.c {libraries...} -lm").quiet().run()?;
        cmd!(sh, "arm-none-eabi-objcopy -Obinary -j.text -j.rodata a.out code").quiet().run()?;
        Ok(sh.read_binary_file("code")?)
    };
    assert!(code("own", &[archive])? == code("own", &[])?, "the library changed the program");
    let [name, load] = ["misfit_status_name", "misfit_load"].map(|entry| code(entry, &[archive]));
    assert!(name?.len() < 500 && load?.len() > 5000);

    let list = |entry: &str| -> Result<String> {
        let link = format!("-Wl,--entry={entry},--undefined={entry},-z,noexecstack");
        cmd!(sh, "arm-none-eabi-gcc -mcpu=cortex-m0 -nostdlib {link} {archive}").quiet().run()?;
        Ok(cmd!(sh, "arm-none-eabi-nm a.out").quiet().read()?)
    };
    assert!(!list("misfit_load")?.contains("misfit_app"), "not even without --gc-sections");
    assert!(list("misfit_app_start")?.contains("misfit_app_poll"));
    Ok(())
}

#[test]
fn a_library_for_another_cpu_stops_the_build() -> Result<()> {
    setup::programs(&[Program::ARM_GCC])?;
    let (scratch, sh) = (Scratch::default(), Shell::new()?);
    sh.change_dir(scratch.path(""));
    scratch.write("pump.misfit", include_bytes!("../../../core/src/pump.misfit"));
    for (target, unfit) in [
        ("cortex-m0", "-mcpu=arm7tdmi"),
        ("cortex-m3", "-mcpu=cortex-m23"),
        ("cortex-m4", "-mcpu=cortex-m3"),
        ("cortex-m4f", "-mcpu=cortex-m4 -mfloat-abi=softfp"),
        ("cortex-m33", "-mcpu=cortex-m33+nodsp"),
        ("cortex-m33f", "-mcpu=cortex-m7 -mfloat-abi=hard"),
        ("cortex-m55", "-mcpu=cortex-m55+nomve -mfloat-abi=hard"),
    ] {
        scratch.run(&format!("export pump.misfit --c out --target {target}"));
        let gcc =
            || cmd!(sh, "arm-none-eabi-gcc -Wundef -Werror -fsyntax-only out/misfit.h").quiet();
        gcc().args(stated_flags(&sh)?).run()?;
        let refusal = gcc().args(unfit.split(' ')).ignore_status().read_stderr()?;
        assert!(refusal.contains(&format!("is for {target} ")), "{target}: {refusal}");
    }
    Ok(())
}

#[test]
fn export_warns_of_another_packing_lists_every_model_and_keeps_the_users_files() {
    let scratch = Scratch::default();
    for name in ["pump.misfit", "fan.misfit"] {
        scratch.write(name, include_bytes!("../../../core/src/pump.misfit"));
    }
    scratch.write("out/motor_model.c", "/* The user's own. */");
    let warning = scratch.run("export pump.misfit --c out --target cortex-m0").stderr;
    assert!(warning.contains("for --cpu m4") && warning.contains("with --cpu m0"), "{warning}");
    assert_eq!(scratch.run("export fan.misfit --c out --target cortex-m33f").stderr, "");
    let cmake = String::from_utf8(scratch.read("out/CMakeLists.txt")).unwrap();
    let listed = ["pump_model.c", "fan_model.c", "motor_model.c"].map(|name| cmake.contains(name));
    assert_eq!(listed, [true, true, false]);

    scratch.write("CMakeLists.txt", "project(mine)");
    let refusal = scratch.fail("export pump.misfit --c . --target cortex-m4");
    assert!(refusal.contains("CMakeLists.txt") && refusal.contains("would be lost"), "{refusal}");
    assert_eq!(scratch.read("CMakeLists.txt"), b"project(mine)");
    assert!(!scratch.path("pump_model.h").exists());
}
