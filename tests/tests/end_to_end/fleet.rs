//! `misfit fleet`: the worst machine comes first, none hides, and the saved state changes nothing.

use std::fs::{self, File};
use std::process::Stdio;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, SystemTime};

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration, wav};
use serde_json::{Value, json};

/// A burst so many decibels above normal.
fn burst(seed: u32, decibels: f64) -> Vec<[f64; 3]> {
    let gain = 10_f64.powf(decibels / 20.0);
    vibration(256, 23.0, seed.into()).into_iter().map(|[x, y, z]| [gain * x, y, z]).collect()
}

pub static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = Scratch::default();
    (0..200).for_each(|at| {
        scratch.write(&format!("good/{at}.wav"), wav(&burst(1000 + at, 0.0), 200, 4.0))
    });
    scratch.run("train good --bursts --every 6h --names x,y,z --scale 4 --unit g -o m");
    scratch.read("m")
});

/// There are four bursts a day, from 1 March 2024.
fn name(machine: &str, at: u32) -> String {
    format!("plant/{machine}/202403{:02}T{:02}00.wav", 1 + at / 4, at % 4 * 6)
}

fn add(scratch: &Scratch, machine: &str, at: u32, decibels: f64) {
    scratch.write(&name(machine, at), wav(&burst(at, decibels), 200, 4.0));
}

pub fn add_machine(scratch: &Scratch, machine: &str, bursts: u32, decibels: fn(f64) -> f64) {
    scratch.write(&format!("plant/{machine}/m.misfit"), &*MODEL);
    (0..bursts).for_each(|at| add(scratch, machine, at, decibels(at.into())));
}

/// It gains 0.2 dB a day, and so has doubled on day 30.
fn wearing(at: f64) -> f64 {
    at / 20.0
}

fn rows(scratch: &Scratch, flags: &str) -> Vec<Value> {
    scratch.json(&format!("fleet plant --json {flags}")).as_array().unwrap().clone()
}

fn state(scratch: &Scratch) -> std::path::PathBuf {
    scratch.path("plant/pump/.misfit-state")
}

/// The only row, which must be the same without the saved state. That is left as the first run left it.
#[track_caller]
fn as_from_the_start(scratch: &Scratch, flags: &str) -> Value {
    let (resumed, saved) = (rows(scratch, flags), fs::read(state(scratch)));
    _ = fs::remove_file(state(scratch));
    assert_eq!(resumed, rows(scratch, flags));
    saved.into_iter().for_each(|bytes| fs::write(state(scratch), bytes).unwrap());
    resumed[0].clone()
}

fn set_modified(scratch: &Scratch, name: &str, time: SystemTime) {
    File::options().write(true).open(scratch.path(name)).unwrap().set_modified(time).unwrap();
}

#[test]
fn the_worst_comes_first_and_no_machine_in_doubt_reads_as_normal() {
    let scratch = Scratch::default();
    for machine in ["fine", "damaged", "undated", "two models"] {
        add_machine(&scratch, machine, 96, |_| 0.0);
    }
    add_machine(&scratch, "wearing", 96, wearing);
    add_machine(&scratch, "<b>failed #1", 96, |at| if at < 90.0 { 0.0 } else { 12.0 });
    add_machine(&scratch, "silent", 80, |_| 0.0);
    add_machine(&scratch, "new", 0, |_| 0.0);
    add(&scratch, "no model", 0, 0.0);
    scratch.write(&name("damaged", 50), "RIFF");
    scratch.write("plant/undated/latest.wav", wav(&burst(0, 0.0), 200, 4.0));
    scratch.write("plant/two models/old.misfit", &*MODEL);

    let rows = rows(&scratch, "--report plant/index.html");
    let row = |machine: &str| rows.iter().find(|row| row["machine"] == machine).unwrap();
    let levels = Vec::from_iter(rows.iter().map(|row| row["level"].as_str().unwrap()));
    assert_eq!(levels, [&["danger", "warning"][..], &["unknown"; 6], &["normal"]].concat());
    for (machine, problem) in [
        ("damaged", "20240313T1200.wav"),
        ("undated", "latest.wav: it has no date"),
        ("two models", "2 models"),
        ("silent", "silent for 4 days"),
        ("new", "no bursts"),
        ("no model", "no model"),
    ] {
        assert!(row(machine)["problem"].as_str().unwrap().contains(problem), "{}", row(machine));
    }
    let (failed, wearing) = (&rows[0], row("wearing"));
    assert!(failed["since"].as_str().unwrap().starts_with("2024-03-23T"), "{failed}");
    assert!(failed["change"].as_str().unwrap().contains(" up 12 dB"), "{failed}");
    assert_eq!(failed["last_seen"], "2024-03-24T18:00:01");
    let number = |value: &Value| value.as_f64().unwrap();
    let [least, most] = [0, 1].map(|end| number(&wearing["days_to_danger"][end]));
    assert!((2.0..6.0).contains(&least) && (7.0..25.0).contains(&most), "{wearing}");
    assert!((0.1..0.3).contains(&number(&wearing["growth"])), "{wearing}");
    assert!((9.3..9.9).contains(&number(&row("fine")["velocity"])));
    assert_eq!([&failed["days_to_danger"], &row("fine")["days_to_danger"]], [&Value::Null; 2]);

    let scored =
        scratch.run("score plant/wearing/m.misfit plant/wearing --fields level,rise").stdout;
    assert!(scored.ends_with(&format!("warning,{:.2}\n", number(&wearing["rise"]))));
    let table = scratch.run("fleet plant").stdout;
    assert!(
        table.lines().count() == 10 && table.lines().nth(1).unwrap().contains("danger"),
        "{table}"
    );
    let page = String::from_utf8(scratch.read("plant/index.html")).unwrap();
    assert!(
        page.contains("href=\"index_reports/%3Cb%3Efailed%20%231.html\"")
            && !page.contains("<b>failed")
    );
    for machine in ["<b>failed #1", "damaged"] {
        assert!(scratch.path(&format!("plant/index_reports/{machine}.html")).is_file());
    }
}

#[test]
fn a_plant_whose_files_have_all_stopped_coming_is_silent() {
    let scratch = Scratch::default();
    add_machine(&scratch, "pump", 9, |_| 0.0);
    let yesterday = SystemTime::now() - Duration::from_hours(24);
    (0..9).for_each(|at| set_modified(&scratch, &name("pump", at), yesterday));
    assert_eq!(rows(&scratch, "")[0]["problem"], "silent for 24 hours");
    assert_eq!(rows(&scratch, "--silent-after 25h")[0]["level"], "normal");
}

#[test]
fn a_later_run_gives_what_a_run_from_the_start_would() {
    let scratch = Scratch::default();
    add_machine(&scratch, "pump", 70, wearing);
    let mut seen = vec![as_from_the_start(&scratch, "")];
    let mut check = |flags: &str| {
        let row = as_from_the_start(&scratch, flags);
        assert_ne!(seen.last(), Some(&row));
        seen.push(row);
    };
    for at in (70..90).filter(|&at| at != 86) {
        add(&scratch, "pump", at, wearing(at.into()));
        check("");
    }
    // A late file, which keeps the time at which it was first written.
    add(&scratch, "pump", 86, 9.0);
    set_modified(&scratch, &name("pump", 86), SystemTime::UNIX_EPOCH);
    check("");
    let whole = wav(&burst(90, 20.0), 200, 4.0);
    for length in [10, 900, whole.len()] {
        scratch.write(&name("pump", 90), &whole[..length]);
        check("");
    }
    add(&scratch, "pump", 88, 20.0);
    check("");
    for at in [90, 88] {
        fs::remove_file(scratch.path(&name("pump", at))).unwrap();
        check("");
    }
    check("--scale 8");
    check("");
    scratch.run("train plant/pump --bursts --kind pca -o plant/pump/m.misfit");
    check("");

    let saved = fs::read(state(&scratch)).unwrap();
    let mut flipped = saved.clone();
    flipped[saved.len() / 2] ^= 1;
    for damaged in [&saved[..saved.len() / 2], &flipped, &[]] {
        fs::write(state(&scratch), damaged).unwrap();
        assert_eq!(rows(&scratch, "").last(), seen.last());
    }
}

#[test]
fn a_later_run_reads_only_new_files_and_the_state_does_not_grow() {
    let scratch = Scratch::default();
    scratch.write("plant/pump/m.misfit", &*MODEL);
    let (name, sound) = (|at| format!("plant/pump/{at}.wav"), wav(&burst(0, 0.0), 200, 4.0));
    (0..600).for_each(|at| scratch.write(&name(at), &sound));
    rows(&scratch, "--every 10min");
    // Damage that only reading the file would show.
    let written = scratch.path(&name(5)).metadata().unwrap().modified().unwrap();
    scratch.write(&name(5), vec![0; sound.len()]);
    set_modified(&scratch, &name(5), written);
    for at in 600..603 {
        scratch.write(&name(at), &sound);
        assert_eq!(rows(&scratch, "--every 10min")[0]["problem"], Value::Null);
    }
    assert!(state(&scratch).metadata().unwrap().len() < 4096);
}

#[test]
fn a_new_file_takes_the_order_of_its_date_from_the_old_ones() {
    let scratch = Scratch::default();
    scratch.write("plant/pump/m.misfit", &*MODEL);
    for (at, date) in (0..).zip(["03/30", "03/31", "04/01", "04/02", "04/03"]) {
        let text = csv("", burst(at, 0.0).into_iter().map(|row| row.map(|g| g / 4.0)));
        let stamped =
            |(row, line)| format!("{date}/2024 08:00:{:06.3},{line}\n", row as f64 / 200.0);
        let lines = String::from_iter(text.lines().skip(1).enumerate().map(stamped));
        scratch.write(&format!("plant/pump/{at}.csv"), format!("time,x,y,z\n{lines}"));
        let expected = format!("2024-{}T08:00:01", date.replace('/', "-"));
        assert_eq!(as_from_the_start(&scratch, "")["last_seen"], json!(expected));
    }
}

#[test]
fn a_run_may_be_killed_at_any_moment() {
    let scratch = Scratch::default();
    add_machine(&scratch, "pump", 60, wearing);
    for at in 60..90 {
        add(&scratch, "pump", at, wearing(at.into()));
        let mut run = scratch.command("fleet plant").stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis((at - 60).into()));
        run.kill().unwrap();
        run.wait().unwrap();
    }
    as_from_the_start(&scratch, "");
}
