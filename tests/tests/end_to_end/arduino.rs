//! The Arduino library's examples, built by Arduino's builder for the platform in tests/arduino,
//! and run under QEMU.

use anyhow::Result;
use misfit_tests::{Scratch, signals};
use xshell::{Shell, cmd};
use xtask::setup::{self, Program};
use xtask::workspace;

use crate::c_targets::{Machine, shell_without_rust, toolchain};

/// A board's `build.mcu`, its compiler flags, and the target whose machine runs its code.
struct Board(&'static str, &'static str, &'static str);

/// Like the Zero, Due, Nano 33 BLE, UNO R4, GIGA, Portenta C33 and an ESP32-C3 board.
const BOARDS: [Board; 7] = [
    Board("cortex-m0plus", "-mcpu=cortex-m0plus", "cortex-m0"),
    Board("cortex-m3", "-mcpu=cortex-m3", "cortex-m3"),
    Board("cortex-m4", "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=softfp", "cortex-m4"),
    Board("cortex-m4", "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard", "cortex-m4"),
    Board("cortex-m7", "-mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=softfp", "cortex-m7"),
    Board("cortex-m33", "-mcpu=cortex-m33 -mfpu=fpv5-sp-d16 -mfloat-abi=hard", "cortex-m33"),
    Board("esp32c3", "-march=rv32imc -mabi=ilp32", "rv32imc"),
];

/// The folder of the board's archive, by the rule of Arduino's library specification. Debian's
/// builder is older than that rule, so the test applies it, and sets what a newer builder would.
fn archive_folder(sh: &Shell, Board(mcu, flags, _): &Board) -> String {
    let value = |flag| flags.split(' ').find_map(|word| word.strip_prefix(flag));
    let floats = Vec::from_iter(["-mfpu=", "-mfloat-abi="].into_iter().filter_map(value));
    let general = format!("libraries/pump_model/src/{mcu}");
    let special = format!("{general}/{}", floats.join("-"));
    if sh.path_exists(&special) { special } else { general }
}

/// Builds an example, runs it, and gives what it printed.
fn run_sketch(sh: &Shell, board: &Board, sketch: &str) -> Result<String> {
    let (Board(mcu, flags, target), here) = (board, sh.current_dir().display().to_string());
    let (machine, build) = (Machine::of(target), sh.create_temp_dir()?);
    let settings = [
        format!("build.mcu={mcu}"),
        format!("build.flags={flags} -I{here}"),
        format!("build.toolchain={}", toolchain(target)),
        format!("bare={}/tests/c/bare", workspace::root().display()),
        format!("link=\"{}\"", machine.link_flags().join("\" \"")),
        format!("compiler.libraries.ldflags=-L{here}/{} -lmisfit", archive_folder(sh, board)),
    ];
    let (settings, build) = (settings.map(|setting| format!("-prefs={setting}")), build.path());
    cmd!(
        sh,
        "arduino-builder -compile -hardware /usr/share/arduino-builder -hardware hardware
         -tools hardware -libraries libraries -fqbn test:bare:any -build-path {build} {settings...}
         libraries/pump_model/examples/{sketch}/{sketch}.ino"
    )
    .read()?;
    machine.run(sh, &build.join("program").to_string_lossy())
}

#[test]
#[ignore = "slow: `cargo xtask release arduino` runs it"]
fn the_examples_log_what_train_reads_and_give_the_hosts_verdicts() -> Result<()> {
    setup::programs(&[Program::ARDUINO_BUILDER])?;
    let scratch = Scratch::default();
    let sh = shell_without_rust(&scratch)?;
    sh.create_dir("hardware/test")?;
    let platform = workspace::root().join("tests/arduino");
    std::os::unix::fs::symlink(platform, scratch.path("hardware/test/bare"))?;

    let counts = |rows, hz, seed| {
        let rows = signals::vibration(rows, hz, seed).into_iter();
        Vec::from_iter(rows.map(|row| row.map(|g| g * 1024.0)))
    };
    let play = |rows: &[[f64; 3]]| {
        let counts = Vec::from_iter(rows.as_flattened().iter().map(f64::to_string));
        scratch.write("counts.h", format!("#define COUNTS {}\n", counts.join(",")));
    };
    let (names, normal) = (r#"x,"y, ""up"" or down",zé"#, counts(9000, 23.0, 1));
    scratch.write("normal.csv", signals::csv(names, &normal));
    scratch.run("train normal.csv --rate 200 --window 64 -o pump.misfit");
    scratch.run("export pump.misfit --arduino pump.zip");
    cmd!(sh, "unzip -q pump.zip -d libraries").run()?;

    play(&normal);
    scratch.write("logged.csv", run_sketch(&sh, &BOARDS[1], "LogData")?);
    scratch.run("train logged.csv --window 64 -o logged.misfit");
    let [logged, first] =
        ["logged", "pump"].map(|name| scratch.json(&format!("inspect {name}.misfit --json")));
    assert_eq!(logged["channels"], first["channels"]);
    assert!(logged["rate_hz"].as_f64().is_some_and(|hz| (hz - 200.0).abs() < 0.1), "{logged}");

    let rows = [counts(400, 23.0, 2), counts(400, 71.0, 3)].concat();
    play(&rows);
    scratch.write("samples.csv", signals::csv(names, &rows));
    let scores = scratch.run("score pump.misfit samples.csv --fields score,alarm,level").stdout;
    let host = Vec::from_iter(scores.lines().skip(1).map(|line| {
        let cells = Vec::from_iter(line.split(','));
        // The sketch prints two decimals fewer.
        let score = &cells[0][..cells[0].len() - 2];
        format!("{score} {} {} ok", if cells[1] == "1" { "ALARM" } else { "-" }, cells[2])
    }));
    for board in &BOARDS {
        let printed = run_sketch(&sh, board, "Watch")?;
        let verdicts = printed.lines().filter(|line| !line.starts_with("LED"));
        let without_cause = |line: &str| Vec::from_iter(line.split(' ').take(4)).join(" ");
        assert_eq!(Vec::from_iter(verdicts.map(without_cause)), host, "{}", board.1);
        assert!(printed.contains("LED on"), "{printed}");
    }

    // The methods that no sketch calls.
    let class = "#include <MisfitDetector.h>\ntemplate class MisfitDetector<4096>;";
    let strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"];
    cmd!(sh, "arm-none-eabi-g++ {strict...} -Ilibraries/pump_model/src -xc++ -")
        .stdin(class)
        .run()?;

    // The PC stands for a CPU that has no archive.
    let refusal = cmd!(sh, "cc -xc -E -o /dev/null libraries/pump_model/src/MisfitDetector.h")
        .ignore_status();
    assert!(refusal.read_stderr()?.contains("AVR and Xtensa"));
    Ok(())
}

#[test]
fn a_library_replaces_an_earlier_one_and_no_other_file() {
    let scratch = Scratch::default();
    scratch.write("pump.misfit", include_bytes!("../../../core/src/pump.misfit"));
    scratch.run("export pump.misfit --arduino pump.zip");
    let first = scratch.read("pump.zip");
    scratch.run("export pump.misfit --arduino pump.zip");
    assert!(scratch.read("pump.zip") == first);
    scratch.write("photos.zip", "PK\x03\x04 and photos");
    assert!(scratch.fail("export pump.misfit --arduino photos.zip").contains("would be lost"));
}
