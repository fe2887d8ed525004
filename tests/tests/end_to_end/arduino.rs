//! The Arduino library's examples, built by Arduino's builder for the platform in tests/arduino,
//! and run under QEMU.

use anyhow::Result;
use misfit_core::link::{Decoder, Encoder, Message, Refusal, Request, Settings, Topic};
use misfit_tests::{Scratch, signals};
use xshell::{Shell, cmd};
use xtask::setup::{self, Program};
use xtask::workspace;

use crate::c_targets::{Machine, shell_without_rust, toolchain};

/// The target whose machine runs a board's code, and the flags that its real core compiles C with.
pub struct Board(pub &'static str, pub &'static str);

/// The Zero, Due, Nano 33 BLE, UNO R4, GIGA, an STM32F4 with LTO, the Portenta C33, Pico 2 and ESP32-C3.
pub const BOARDS: [Board; 9] = [
    Board("cortex-m0", "-mcpu=cortex-m0plus -mthumb -DARDUINO_ARCH_SAMD"),
    Board("cortex-m3", "-mcpu=cortex-m3 -mthumb -DARDUINO_ARCH_SAM"),
    Board("cortex-m4", "-mcpu=cortex-m4 -mthumb -mfloat-abi=softfp -mfpu=fpv4-sp-d16"),
    Board(
        "cortex-m4",
        "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -DARDUINO_ARCH_RENESAS",
    ),
    Board("cortex-m7", "-mcpu=cortex-m7 -mthumb -mfloat-abi=softfp -mfpu=fpv5-d16"),
    Board("cortex-m4", "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -flto"),
    Board(
        "cortex-m33",
        "-mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16 -DARDUINO_ARCH_RENESAS",
    ),
    Board(
        "cortex-m33",
        "-mcpu=cortex-m33 -mthumb -march=armv8-m.main+fp+dsp -mfloat-abi=softfp -DARDUINO_ARCH_RP2040",
    ),
    // With the Pico's name, so that a stack is lent on RISC-V too.
    Board("rv32imc", "-march=rv32imc -mabi=ilp32 -DARDUINO_ARCH_RP2040"),
];

/// What the sketches' three pins read.
fn counts(rows: usize, hz: f64, seed: u64) -> Vec<[f64; 3]> {
    signals::vibration(rows, hz, seed).into_iter().map(|row| row.map(|g| g * 1024.0)).collect()
}

fn played() -> Vec<[f64; 3]> {
    [counts(400, 23.0, 2), counts(410, 71.0, 3)].concat()
}

/// Writes pump.zip, and gives the PC's score, alarm and level for each window that is played.
pub fn export(scratch: &Scratch) -> Vec<String> {
    let names = r#"x,"y, ""up"" or down",zé"#;
    scratch.write("normal.csv", signals::csv(names, counts(9000, 23.0, 1)));
    scratch.write("samples.csv", signals::csv(names, played()));
    scratch.run("train normal.csv --rate 200 --window 64 -o pump.misfit");
    scratch.run("export pump.misfit --arduino pump.zip");
    let scores = scratch.run("score pump.misfit samples.csv --fields score,alarm,level").stdout;
    scores.lines().skip(1).map(String::from).collect()
}

/// Writes counts.h: what the pins read, and the `requests` that the PC sends every second.
pub fn play(scratch: &Scratch, requests: &[Request]) {
    let list = |numbers: Vec<String>| numbers.join(",");
    let counts = list(played().as_flattened().iter().map(f64::to_string).collect());
    let frames = requests.iter().flat_map(|it| Encoder::new(0).encode(it).unwrap().to_vec());
    let bytes = list(frames.map(|byte| byte.to_string()).collect());
    scratch.write("counts.h", format!("#define COUNTS {counts}\n#define REQUESTS {bytes}\n"));
}

/// The messages among what a sketch printed.
fn messages(printed: &str) -> Vec<Message> {
    let lines = printed.lines().filter_map(|line| line.strip_prefix("sent"));
    let bytes = lines.flat_map(str::split_whitespace).map(|byte| byte.parse().unwrap());
    let mut decoder = Decoder::new();
    bytes.filter_map(|byte| Some(decoder.push(byte)?.unwrap().body)).collect()
}

/// The verdicts that `Watch` sent, as [`export`] gives the PC's.
pub fn verdicts(printed: &str) -> Vec<String> {
    let line = |message| match message {
        Message::Verdict { verdict: it, .. } => {
            Some(format!("{},{},{}", it.score, u8::from(it.alarm), it.level.name()))
        }
        _ => None,
    };
    messages(printed).into_iter().filter_map(line).collect()
}

/// Builds an example, runs it, and gives what it printed.
fn run_sketch(sh: &Shell, Board(target, flags): &Board, sketch: &str) -> Result<String> {
    let (machine, build) = (Machine::of(target), sh.create_temp_dir()?);
    let settings = [
        format!("build.flags={flags} -I{}", sh.current_dir().display()),
        format!("build.toolchain={}", toolchain(target)),
        format!("bare={}/tests/c/bare", workspace::root().display()),
        format!("link=\"{}\"", machine.link_flags().join("\" \"")),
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
fn the_examples_give_the_hosts_verdicts_on_every_cpu_and_watch_can_be_captured() -> Result<()> {
    setup::programs(&[Program::ARDUINO_BUILDER])?;
    let scratch = Scratch::default();
    let sh = shell_without_rust(&scratch)?;
    sh.create_dir("hardware/test")?;
    let platform = workspace::root().join("tests/arduino");
    std::os::unix::fs::symlink(platform, scratch.path("hardware/test/bare"))?;
    let host = export(&scratch);
    cmd!(sh, "unzip -q pump.zip -d libraries").run()?;

    play(&scratch, &[Request::Listen(Topic::Verdicts)]);
    let as_printed = Vec::from_iter(host.iter().map(|line| {
        let cells = Vec::from_iter(line.split(','));
        // The sketch prints two decimals fewer.
        let score = &cells[0][..cells[0].len() - 2];
        format!("{score} {} {} ok", if cells[1] == "1" { "ALARM" } else { "-" }, cells[2])
    }));
    for board in &BOARDS {
        let printed = run_sketch(&sh, board, "Watch")?;
        assert_eq!(verdicts(&printed), host, "{}", board.1);
        assert!(printed.contains("LED on"), "{printed}");

        let printed = run_sketch(&sh, board, "DetectorOnly")?;
        let lines = printed.lines().filter(|line| !line.starts_with("LED"));
        let without_cause = |line: &str| Vec::from_iter(line.split(' ').take(4)).join(" ");
        assert_eq!(Vec::from_iter(lines.map(without_cause)), as_printed, "{}", board.1);
    }

    let capture = Request::Listen(Topic::Samples(Settings::default()));
    play(&scratch, &[capture, Request::Begin { len: 1000 }]);
    let (mut got, mut frames) = (Vec::new(), 0);
    let sent = messages(&run_sketch(&sh, &BOARDS[0], "Watch")?);
    assert!(sent.contains(&Message::Reply { to: 0, result: Err(Refusal::NoFlash) }));
    for message in sent {
        let Message::Samples(samples) = message else { continue };
        got.extend(samples.counts.into_iter().map(f64::from));
        frames += 1;
    }
    assert!(got.len() >= 3 * 800 && played().as_flattened().starts_with(&got) && frames < 250);

    // The methods that no sketch calls.
    let classes = "#include <MisfitApp.h>\n#include <MisfitDetector.h>\n\
                   template class MisfitApp<4096>; template class MisfitDetector<4096>;";
    let strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"];
    let folders = ["-Ilibraries/pump_model/src", "-Ihardware/test/bare/cores/bare"];
    cmd!(sh, "arm-none-eabi-g++ {strict...} {folders...} -xc++ -").stdin(classes).run()?;

    let source = "libraries/pump_model/src/misfit.c";
    cmd!(sh, "clang --target=arm-none-eabi -mcpu=cortex-m4 -c {source} -o clang.o").run()?;
    // The PC stands for a CPU that has no code.
    let refusal = cmd!(sh, "cc -E -o /dev/null {source}").ignore_status();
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
