//! Boards that the release left behind: today's command with the released firmware, and today's
//! firmware with a released board's flash.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use misfit_tests::firmware;
use misfit_tests::{Outcome, Scratch};
use misfit_trainer::data::{self, ReadOptions};
use misfit_trainer::device::{Firmware, Replay, VirtualBoard};
use serde_json::Value;

use crate::board::{Virtual, monitor};

fn release(part: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/release").join(part)
}

/// `misfit` with the released images in place of its own.
fn with_released_images(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.command(arguments);
    command.env("MISFIT_FIRMWARE", release("images"));
    command
}

fn try_run(scratch: &Scratch, arguments: &str) -> Outcome {
    let output = with_released_images(scratch, arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    Outcome { status: output.status.code(), stdout, stderr }
}

#[track_caller]
fn run(scratch: &Scratch, arguments: &str) -> String {
    let outcome = try_run(scratch, arguments);
    assert_eq!(outcome.status, Some(0), "misfit {arguments}: {}", outcome.stderr);
    outcome.stdout
}

#[test]
fn todays_firmware_boots_from_a_released_boards_flash_and_gives_its_verdicts() {
    let options = ReadOptions { rate: Some(200.0), ..ReadOptions::default() };
    let replay = Replay::read(&data::sources(&[release("remounted.csv")]).unwrap(), &options);
    let mut image =
        Firmware::VIRTUAL_BOARD.image_in(&firmware::folder_with(&["virtual-board"])).unwrap();
    image.set_recording(replay.unwrap().pack(10.0).unwrap()).unwrap();
    for slot in fs::read_dir(release("flash")).unwrap().map(|entry| entry.unwrap().path()) {
        let address = u32::from_str_radix(slot.file_stem().unwrap().to_str().unwrap(), 16);
        image.set_piece(address.unwrap(), fs::read(slot).unwrap());
    }
    let board = VirtualBoard::start(&image, &[]).unwrap();

    const PASS: u64 = 512;
    let recorded = fs::read_to_string(release("verdicts.jsonl")).unwrap();
    let recorded = Vec::from_iter(recorded.lines().map(|line| line.parse::<Value>().unwrap()));
    let lines = monitor(&Scratch::default(), &board.port, 3 * recorded.len());
    let mut verdicts = Vec::new();
    for mut line in lines.into_iter().filter(|line| line["sample"].as_u64() >= Some(PASS)) {
        line["sample"] = (line["sample"].as_u64().unwrap() % PASS).into();
        line.as_object_mut().unwrap().retain(|key, _| recorded[0].get(key).is_some());
        verdicts.push(line);
    }
    verdicts.sort_by_key(|line| line["sample"].as_u64());
    verdicts.dedup();
    assert_eq!(verdicts, recorded);
}

#[test]
fn the_released_emulator_gives_the_released_verdicts() {
    let scratch = Scratch::default();
    symlink(release("../models/v1"), scratch.path("v1")).unwrap();
    let emulated = run(&scratch, "emulate v1/auto.misfit v1/signal.csv --cpu m4 --profile");
    assert_eq!(emulated.as_bytes(), scratch.read("v1/auto.scores.csv"));
}

#[test]
fn a_released_board_serves_every_command_and_runs_a_format_1_model() {
    let scratch = Scratch::default();
    for (name, fixture) in [
        ("old.misfit", "../models/v1/auto.misfit"),
        ("normal.csv", "../models/v1/signal.csv"),
        ("fault.csv", "remounted.csv"),
    ] {
        symlink(release(fixture), scratch.path(name)).unwrap();
    }
    let board = Virtual::spawn(with_released_images(
        &scratch,
        "virtual-board normal.csv --rate 200 --speed 20",
    ));
    let port = &board.port;
    // QEMU looks for a new user of its terminal only once a second.
    let _attached = File::open(port).unwrap();
    run(&scratch, &format!("capture --port {port} --seconds 30 -o got.csv"));
    scratch.run("train got.csv --window 64 --kind pca -o new.misfit");

    run(&scratch, &format!("push old.misfit --port {port}"));
    for command in [
        &format!("push new.misfit --port {port}"),
        "emulate new.misfit fault.csv",
        "flash new.misfit -o new.hex",
        "virtual-board normal.csv --model new.misfit",
    ] {
        let Outcome { status, stderr, .. } = try_run(&scratch, command);
        let parts = ["firmware is older", "version 2", "misfit flash"];
        assert!(status == Some(1) && parts.iter().all(|part| stderr.contains(part)), "{stderr}");
    }
    assert!(!scratch.path("new.hex").exists());

    // The model that it had is still running.
    assert_eq!(monitor(&scratch, port, 20).len(), 20);
    assert!(run(&scratch, &format!("learn --port {port}")).contains("learned and saved"));
    run(&scratch, &format!("learn --port {port} --forget"));

    let refusal = try_run(&scratch, &format!("alarms --port {port}")).stderr;
    assert!(refusal.contains("keeps no alarms in flash"), "{refusal}");

    run(&scratch, "flash old.misfit -o old.hex");
    let data = "old.misfit got.csv fault.csv";
    let scored = scratch.run(&format!("score {data}")).stdout;
    assert!(scored.contains(",1,1,"));
    assert_eq!(run(&scratch, &format!("emulate {data}")), scored);
}
