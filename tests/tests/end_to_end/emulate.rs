//! `misfit emulate`: freshly built firmware under QEMU, against `misfit score`.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use misfit_tests::firmware::{self, eventually, signal};
use misfit_tests::{Scratch, signals};

/// The default model for windows of 3 × 256.
static FAN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = Scratch::default();
    scratch.write("train.csv", signals::csv("x,y,z", signals::vibration(40_000, 23.0, 1)));
    scratch.run("train train.csv --rate 200 --window 256 -o fan.misfit");
    scratch.read("fan.misfit")
});

fn with_fan() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("fan.misfit", &*FAN);
    scratch.write("normal.csv", signals::csv("x,y,z", signals::vibration(3000, 23.0, 2)));
    scratch
}

/// Checks that every CPU prints what the host does, and gives that and each one's profile.
#[track_caller]
fn same_everywhere(scratch: &Scratch, arguments: &str) -> (String, [String; 3]) {
    let host = scratch.run(&format!("score {arguments}"));
    let profiles = ["m0", "m4", "m55"].map(|cpu| {
        let emulate = format!("emulate {arguments} --cpu {cpu} --profile");
        let device = firmware::run(scratch, &emulate);
        assert_eq!(device.stdout, host.stdout, "{cpu}");
        device.stderr.strip_prefix(&host.stderr).expect("the same warnings").to_owned()
    });
    (host.stdout, profiles)
}

fn table(rows: usize, columns: usize, seed: u64) -> String {
    let mut noise = signals::noise(seed);
    let rows = (0..rows).map(|_| Vec::from_iter((0..columns).map(|_| (noise() * 50.0).round())));
    signals::csv(&Vec::from_iter((0..columns).map(|i| format!("c{i}"))).join(","), rows)
}

#[test]
fn real_recordings_score_alike_however_the_weights_are_packed() {
    let scratch = Scratch::default();
    for cpu in ["m0", "m4", "m55"] {
        scratch.run(&format!("train wrist/train --alarm 2/3 --cpu {cpu} -o wrist.misfit"));
        let (verdicts, _) = same_everywhere(&scratch, "wrist.misfit wrist/test");
        assert!(verdicts.contains(",0,0,,ok") && verdicts.contains(",1,1,"));
    }
}

#[test]
fn faults_gaps_and_new_files_score_alike() {
    let scratch = with_fan();
    let rows = signals::vibration(9000, 23.0, 3).into_iter().zip(0..).map(|([x, y, z], row)| {
        let time = f64::from(row) / 200.0 + if row < 1000 { 0.0 } else { 5.0 };
        match row {
            2000 => [time, f64::NAN, y, z],
            3000 => [time, x, 1e30, z],
            4000..8000 => [time, x, y, 1.0],
            _ => [time, x, y, z],
        }
    });
    scratch.write("faults.csv", signals::csv("time,x,y,z", rows));
    scratch.write("fast.csv", signals::csv("z,y,x", signals::vibration(3000, 61.0, 4)));
    scratch.write("short.csv", signals::csv("x,y,z", signals::vibration(100, 23.0, 5)));
    let windows = signals::vibration(2560, 23.0, 6);
    scratch.write("lines.csv", &signals::csv("", windows.chunks(256).map(|w| w.concat()))[1..]);

    let files = "fan.misfit faults.csv fast.csv short.csv normal.csv lines.csv";
    let (verdicts, _) = same_everywhere(&scratch, files);
    for expected in [",gap\n", ",invalid\n", ",out-of-range\n", ",frozen\n", "lines.csv,2559,"] {
        assert!(verdicts.contains(expected), "{expected}");
    }
}

#[test]
fn a_vibration_model_of_16_kb_runs_in_the_microbits_16_kb_of_ram() {
    let scratch = with_fan();
    scratch.write("train.csv", signals::csv("x,y,z", signals::vibration(20_000, 23.0, 1)));
    let network = "--kind ae --layers 128,32 --epochs 2 --cpu m0";
    scratch.run(&format!("train train.csv --rate 200 --window 128 {network} -o big.misfit"));
    assert!(scratch.read("big.misfit").len() > 16_384);
    let (_, [m0, ..]) = same_everywhere(&scratch, "big.misfit normal.csv");
    assert!(m0.contains("QEMU's microbit"), "{m0}");
}

#[test]
fn changes_are_alike_to_the_last_digit_however_little_memory_is_left() {
    let scratch = with_fan();
    let loud = signals::vibration(800, 61.0, 4).into_iter().map(|row| row.map(|g| 1.5 * g));
    scratch.write("loud.csv", signals::csv("x,y,z", loud));
    let mut machines = BTreeSet::new();
    // These take the micro:bit's memory from ample to just too little.
    for window in (384..=576).step_by(16) {
        let shape = format!("--rate 200 --window {window} --hop 32 --features stats --kind pca");
        scratch.run(&format!("train normal.csv {shape} -o m"));
        let arguments = "m loud.csv --fields change";
        let device = firmware::run(&scratch, &format!("emulate {arguments} --cpu m0 --profile"));
        assert!(device.stdout.contains(" up "));
        assert_eq!(device.stdout, scratch.run(&format!("score {arguments}")).stdout, "{window}");
        machines.insert(device.stderr.contains("QEMU's microbit"));
    }
    assert_eq!(machines.len(), 2);
}

#[test]
fn half_a_megabyte_with_784_channels_scores_alike() {
    let scratch = Scratch::default();
    scratch.write("train.csv", table(60, 784, 1));
    scratch.write("test.csv", table(5, 784, 2));
    scratch.run("train train.csv --kind ae --layers 320,16 --epochs 1 -o wide.misfit");
    assert!(scratch.read("wide.misfit").len() > 500_000);
    let (verdicts, [m0, m4, _]) = same_everywhere(&scratch, "wide.misfit test.csv");
    assert_eq!(verdicts.lines().count(), 6);
    assert!(m0.contains("QEMU's mps2-an385"), "{m0}");

    // The M4 multiplies two weights an instruction at best, and must also load them.
    let network = m4.lines().find_map(|line| line.trim().strip_prefix("network")).unwrap();
    let instructions: f64 = network.split_whitespace().next().unwrap().parse().unwrap();
    let weights = 2.0 * (784.0 * 320.0 + 320.0 * 16.0);
    assert!((0.75..2.5).contains(&(instructions / weights)), "{m4}");
}

#[test]
fn the_rows_before_an_unreadable_file_still_get_their_verdicts() {
    let scratch = with_fan();
    scratch.write("other.csv", "a,b\n1,2\n");
    let host = scratch.try_run("score fan.misfit normal.csv other.csv");
    let device = firmware::try_run(&scratch, "emulate fan.misfit normal.csv other.csv");
    assert!(host.stdout.lines().count() > 5);
    assert_eq!((device.status, device.stdout, device.stderr), (Some(1), host.stdout, host.stderr));
}

#[test]
#[ignore = "slow: `cargo xtask release log` runs it"]
fn the_real_log_decodes() {
    let scratch = with_fan();
    let elf = firmware::folder_with(&["mps2-an386"]).join("mps2-an386.elf");
    let wrapped = "PATH=$REAL_PATH; for a; do shift; set -- \"$@\" \"$(echo \"$a\" | \
        sed s/^null,id=log/file,path=log,id=log/)\"; done; exec qemu-system-arm \"$@\"";
    scratch.write("fast.csv", signals::csv("x,y,z", signals::vibration(3000, 61.0, 4)));
    let mut emulate = with_qemu(&scratch, wrapped, "emulate fan.misfit fast.csv normal.csv");
    assert!(emulate.output().unwrap().status.success());

    let mut decode = Command::new(xtask::workspace::tool("defmt-log").unwrap());
    let decoded = decode.arg(elf).arg(scratch.path("log")).output().unwrap().stdout;
    let messages = String::from_utf8(decoded).unwrap();
    let [start, model, on, off] = Vec::from_iter(messages.lines()).try_into().unwrap();

    let id = misfit_core::Model::parse(&FAN).unwrap().id();
    let first = scratch.score("fan.misfit fast.csv").into_iter().find(|line| line.alarm).unwrap();
    assert_eq!(start, "emulator starts");
    assert_eq!(model, format!("running model {id:08x}, learned baseline: false"));
    assert!(on.starts_with(&format!("alarm on: Verdict {{ score: {:.5},", first.score)), "{on}");
    assert_eq!(off, "alarm off");
}

/// A command for which a shell script stands in for QEMU.
fn with_qemu(scratch: &Scratch, script: &str, arguments: &str) -> Command {
    scratch.write("bin/qemu-system-arm", format!("#!/bin/sh\necho $$ > pid\n{script}\n"));
    let executable = Permissions::from_mode(0o755);
    fs::set_permissions(scratch.path("bin/qemu-system-arm"), executable).unwrap();
    let mut command = firmware::command(scratch, arguments);
    command.env("REAL_PATH", std::env::var_os("PATH").unwrap()).env("PATH", scratch.path("bin"));
    command
}

const REAL: &str = "PATH=$REAL_PATH; exec qemu-system-arm \"$@\"";
/// `-S` leaves the processor stopped.
const HUNG: &str = "PATH=$REAL_PATH; exec qemu-system-arm -S \"$@\"";

fn qemu_pid(scratch: &Scratch) -> u32 {
    eventually("QEMU starts", || fs::read_to_string(scratch.path("pid")).ok()?.trim().parse().ok())
}

#[track_caller]
fn assert_qemu_ends(scratch: &Scratch) {
    let stat = format!("/proc/{}/stat", qemu_pid(scratch));
    let running = || fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
    eventually("QEMU ends", || (!running()).then_some(()));
}

#[test]
fn a_missing_broken_or_hung_qemu_is_named() {
    let scratch = with_fan();
    let error = |command: &mut Command| {
        let output = command.output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(1), &b""[..]));
        String::from_utf8(output.stderr).unwrap()
    };
    let emulate = "emulate fan.misfit normal.csv";
    let missing = error(firmware::command(&scratch, emulate).env("PATH", scratch.path("none")));
    assert!(missing.contains("install QEMU"), "{missing}");
    let broken = error(&mut with_qemu(&scratch, "echo no such machine >&2; exit 3", emulate));
    assert!(broken.contains("exit status: 3): no such machine"), "{broken}");
    let hung = error(&mut with_qemu(&scratch, HUNG, emulate));
    assert!(hung.contains("QEMU hung"), "{hung}");
    assert_qemu_ends(&scratch);
}

#[test]
fn firmware_that_crashes_is_named() {
    let scratch = with_fan();
    // The M4's image runs on this Cortex-M3 up to the first instruction that it lacks.
    let on_m3 = "PATH=$REAL_PATH; shift 2; exec qemu-system-arm -machine mps2-an385 \"$@\"";
    let output = with_qemu(&scratch, on_m3, "emulate fan.misfit normal.csv").output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("the firmware crashed"), "{error}");
}

/// Starts emulating standard input, and waits for the first verdict.
fn streaming(scratch: &Scratch) -> Child {
    let mut command = with_qemu(scratch, REAL, "emulate fan.misfit -");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(&scratch.read("normal.csv")).unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.nth(1).unwrap().unwrap().contains(",255,"));
    child
}

fn feed_more(mut child: Child) -> (Option<i32>, String) {
    _ = child.stdin.take().unwrap().write_all("0,0,1\n".repeat(1000).as_bytes());
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_a_killed_qemu_does_not() {
    let scratch = with_fan();
    let mut child = streaming(&scratch);
    child.stdout = None;
    assert_eq!(feed_more(child), (Some(0), String::new()));
    assert_qemu_ends(&scratch);

    let child = streaming(&scratch);
    signal(qemu_pid(&scratch), "KILL");
    let (status, error) = feed_more(child);
    assert!(status == Some(1) && error.contains("QEMU stopped"), "{error}");
}

#[test]
fn no_signal_leaves_even_a_hung_qemu_running() {
    for name in ["INT", "TERM", "KILL"] {
        let scratch = with_fan();
        let mut emulate = with_qemu(&scratch, HUNG, "emulate fan.misfit normal.csv");
        let mut child = emulate.env("TMPDIR", scratch.path("")).spawn().unwrap();
        qemu_pid(&scratch);
        signal(child.id(), name);
        child.wait().unwrap();
        assert_qemu_ends(&scratch);
    }
}
