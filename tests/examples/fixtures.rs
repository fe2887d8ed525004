//! Writes what today's code stores into `tests/fixtures/unreleased`, whose README lists it:
//! `cargo run -p misfit-tests --example fixtures`.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fs::File;

use anyhow::{Context, Result};
use misfit_core::{Detector, Model};
use misfit_tests::firmware::{self, eventually, run};
use misfit_tests::qmp::Qmp;
use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Scratch, stored};
use misfit_trainer::data::{ReadOptions, sources};
use misfit_trainer::device::{Firmware, Replay};
use serde_json::{Value, json};

const FAN: &str = "fan.csv --rate 200 --window 64 --flash 2K";
const PLAYED_ROWS: u64 = 1024;

fn main() -> Result<()> {
    let scratch = Scratch::default();
    write_recordings(&scratch);
    write_models(&scratch);
    write_records(&scratch)?;
    write_board(&scratch)?;
    let sh = xtask::workspace::shell()?;
    let (from, to) = (scratch.path("kept/."), "tests/fixtures/unreleased");
    sh.remove_path(format!("{to}/flash"))?;
    Ok(xshell::cmd!(sh, "cp -R {from} {to}").run()?)
}

/// A fan at `hz` that shakes so many `times` as hard as when new, on a sensor that reads this `gravity`.
fn fan(rows: usize, hz: f64, times: f64, gravity: f64) -> Vec<[f64; 3]> {
    let row = |[x, y, z]: [f64; 3]| [times * x, times * y, times * (z - 1.0) + gravity];
    let rows = vibration(rows, hz, rows as u64).into_iter().map(row);
    rows.map(|row| row.map(|g| (g * 1e3).round() / 1e3)).collect()
}

/// A burst of an accelerometer and a gyroscope, in counts, each minute.
fn bursts(count: u32, times: fn(f64) -> f64) -> String {
    let burst = |at: u32| {
        let rows = vibration(64, 23.0, (count + at).into()).into_iter().zip(0..);
        rows.map(move |([x, y, _], row)| {
            [f64::from(60_000 * at + 5 * row), 1e3 * x * times(at.into()), 1e3 * y].map(f64::round)
        })
    };
    csv("t_ms,x,gyro_x", (0..count).flat_map(burst))
}

/// A pump that is warmer by day, read every half hour.
fn days(rows: u32, bar: fn(f64) -> f64) -> String {
    let mut noise = noise(rows.into());
    let line = |row: u32| {
        let (day, hour, minute) = (1 + row / 48, row / 2 % 24, row % 2 * 30);
        let oil = bar(row.into()) + 0.05 * noise();
        let water = 60.0 - 8.0 * (TAU * f64::from(row) / 48.0).cos() + 0.3 * noise();
        format!("2024-03-{day:02} {hour:02}:{minute:02}:00,{oil:.2},{water:.1}\n")
    };
    format!("time,oil,water\n{}", String::from_iter((0..rows).map(line)))
}

fn write_recordings(scratch: &Scratch) {
    let write = |name, rows: &[Vec<[f64; 3]>]| scratch.write(name, csv("x,y,z", rows.concat()));
    write("fan.csv", &[fan(12_000, 23.0, 1.0, 1.0)]);
    write("remounted.csv", &[fan(6000, 23.0, 1.0, 0.9)]);
    write("faster.csv", &[fan(6000, 47.0, 1.0, 0.9)]);
    let played = [(192, 23.0, 1.0), (192, 47.0, 1.0), (640, 23.0, 3.0)];
    write("kept/played.csv", &played.map(|(rows, hz, times)| fan(rows, hz, times, 0.9)));
    scratch.write("healthy.csv", bursts(300, |_| 1.0));
    scratch.write("kept/wearing.csv", bursts(20, |at| 1.06_f64.powf(at)));
    scratch.write("month.csv", days(30 * 48, |_| 4.0));
    scratch.write("kept/leaking.csv", days(48, |row| 4.0 - 0.03 * (row - 16.0).max(0.0)));
}

fn write_models(scratch: &Scratch) {
    for (name, command) in [
        ("fan", &*format!("train {FAN} --unit g")),
        ("m0", &format!("train {FAN} --cpu m0")),
        ("m55", &format!("train {FAN} --cpu m55")),
        ("posterior", &format!("train {FAN} --kind vae --posterior full --layers 4,2 --epochs 5")),
        ("relearned", "adapt kept/fan.misfit remounted.csv"),
        ("added", "adapt kept/relearned.misfit faster.csv --add"),
        ("blank", "blank --channels x,y,z --rate 200 --full-scale 4 --window 64"),
        ("self-taught", "adapt kept/blank.misfit remounted.csv faster.csv"),
        ("bursts", "train healthy.csv --bursts --scale 0.001 --unit g --flash 2K"),
        ("limits", "tune kept/bursts.misfit --limit velocity=11,14"),
        ("hour", "train month.csv --context hour --limit oil=3.7,3.4 --flash 2K"),
    ] {
        scratch.run(&format!("{command} -o kept/{name}.misfit"));
    }
    for (name, data) in stored::MODELS {
        let arguments = format!("kept/{name}.misfit kept/{data} --fields {}", stored::FIELDS);
        let scores = scratch.run(&format!("score {arguments}")).stdout;
        scratch.write(&format!("kept/{name}.scores.csv"), scores);
    }
}

/// What firmware of one's own stores and sends: a lesson, a history in the midst of a fault, and packets.
fn write_records(scratch: &Scratch) -> Result<()> {
    let file = scratch.read("kept/fan.misfit");
    let model = Model::parse(&file)?;
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.relearn(40);
    stored::verdicts(&mut detector, &scratch.read("remounted.csv"));
    detector.learn(Some(80))?;
    stored::verdicts(&mut detector, &scratch.read("faster.csv"));
    scratch.write("kept/lesson.bin", detector.baseline().context("nothing was learned")?);

    let played = scratch.read("kept/played.csv");
    stored::verdicts(&mut detector, &played);
    detector.restart();
    scratch.write("kept/history.bin", detector.history());
    let verdicts = stored::verdicts(&mut detector, &played);
    scratch.write("kept/resumed.csv", stored::table(&verdicts));
    scratch.write("kept/packets.bin", Vec::from_iter(verdicts.iter().flat_map(|it| it.pack())));
    Ok(())
}

/// One board with a key, which is pushed a signed model, taught twice and then sees a fault.
fn write_board(scratch: &Scratch) -> Result<()> {
    scratch.run("keygen key");
    scratch.write("kept/key.pub", scratch.read("key.pub"));
    for name in ["m0", "fan"] {
        scratch.run(&format!("sign kept/{name}.misfit --key key"));
    }
    let images = firmware::folder_with(&["virtual-board"]);
    let mut image = Firmware::VIRTUAL_BOARD.image_in(&images)?;
    let key = public_key(&scratch.read("key.pub"))?;
    image.set_key(key)?;
    let (address, _) = image.pieces().find(|(_, bytes)| *bytes == key).context("it has no key")?;
    scratch.write(&format!("kept/flash/{address:08x}.bin"), key);

    let mut slots = Vec::new();
    for (region, count) in [("models", 2), ("baselines", 2), ("alarms", 1)] {
        let (start, len) = image.region(region)?;
        slots.extend((0..count).map(|slot| (start + slot * len / count, len / count)));
    }
    let read = ReadOptions { rate: Some(200.0), ..ReadOptions::default() };
    for (recording, commands) in [
        ("remounted.csv", &["push kept/fan.misfit", "relearn --key key"][..]),
        ("faster.csv", &["learn --key key"]),
        ("kept/played.csv", &[]),
    ] {
        let replay = Replay::read(&sources(&[scratch.path(recording)])?, &read)?;
        image.set_recording(replay.pack(10.0)?)?;
        let (board, mut qmp) = Qmp::start(scratch, &image, &[]);
        let _attached = File::open(&board.port)?;
        let output = |command| run(scratch, &format!("{command} --port {}", board.port)).stdout;
        commands.iter().for_each(|&command| print!("{}", output(command)));
        if commands.is_empty() {
            scratch.write("kept/verdicts.jsonl", one_pass(&output("monitor --windows 100"))?);
            let alarms = || Some(output("alarms")).filter(|it| it.contains("danger"));
            scratch.write("kept/alarms.jsonl", without_ages(&eventually("danger", alarms))?);
        }
        for &(address, len) in &slots {
            let mut bytes = qmp.dump(scratch, address, len);
            // QEMU's memory starts as zeros.
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            scratch.write(&format!("kept/flash/{address:08x}.bin"), &bytes);
            image.set_piece(address, bytes);
        }
    }
    Ok(())
}

fn public_key(pem: &[u8]) -> Result<[u8; 32]> {
    let (sh, line) = (xtask::workspace::shell()?, str::from_utf8(pem)?.lines().nth(1));
    let der = xshell::cmd!(sh, "base64 -d").stdin(line.context("it is no PEM")?).output()?.stdout;
    der.last_chunk().copied().context("it is too short")
}

/// The samples and scores of one whole pass through `played.csv`, of those that `monitor` printed.
fn one_pass(monitored: &str) -> Result<String> {
    let mut scores = BTreeMap::new();
    for line in monitored.lines() {
        let line: Value = line.parse()?;
        if let Some(sample @ PLAYED_ROWS..) = line["sample"].as_u64() {
            scores.insert(sample % PLAYED_ROWS, line["score"].clone());
        }
    }
    let line = |(sample, score)| format!("{}\n", json!({ "sample": sample, "score": score }));
    Ok(scores.into_iter().map(line).collect())
}

/// What `alarms` printed, as it will after a reset.
fn without_ages(alarms: &str) -> Result<String> {
    let line = |line: &str| {
        let mut alarm: Value = line.parse()?;
        alarm["seconds_ago"] = Value::Null;
        Ok(format!("{alarm}\n"))
    };
    alarms.lines().map(line).collect()
}
