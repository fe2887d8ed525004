//! What a score and its threshold promise.

use std::f64::consts::TAU;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Line, Scratch, example};

const KINDS: [&str; 3] = ["auto", "pca --layers 1", "ae --layers 8,1 --epochs 30"];

/// Three readings that follow one hidden quantity.
fn on_a_line(rows: usize, seed: u64) -> Vec<[f64; 3]> {
    let mut noise = noise(seed);
    let row = |_| {
        let hidden = noise();
        [1.0, 2.0, -1.0].map(|slope| slope * hidden + 0.05 * noise())
    };
    (0..rows).map(row).collect()
}

fn share_over(lines: &[Line]) -> f64 {
    lines.iter().filter(|line| line.anomaly).count() as f64 / lines.len() as f64
}

#[test]
fn the_threshold_keeps_its_word_on_new_data() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("a,b,c", on_a_line(4000, 1)));
    scratch.write("new.csv", csv("a,b,c", on_a_line(20_000, 2)));
    for (kind, asked) in KINDS.into_iter().flat_map(|kind| [(kind, 0.01), (kind, 0.1)]) {
        scratch.run(&format!("train train.csv --kind {kind} --false-alarms {asked} -o m"));
        let lines = scratch.score("m new.csv");
        assert!(
            (0.5..1.6).contains(&(share_over(&lines) / asked)),
            "{kind}: {}",
            share_over(&lines)
        );
        assert!(lines.iter().all(|line| line.anomaly == (line.score > 1.0)));
    }
}

#[test]
fn overlapping_windows_do_not_leak_into_the_threshold() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("x,y,z", vibration(20_000, 25.0, 1)));
    scratch.write("new.csv", csv("x,y,z", vibration(100_000, 25.0, 2)));
    scratch.run("train train.csv --rate 200 --window 128 --hop 4 --false-alarms 0.05 -o m");
    let share = share_over(&scratch.score("m new.csv"));
    assert!((0.02..0.08).contains(&share), "{share}");
}

#[test]
fn the_default_alarm_stays_off_through_an_hour_of_normal_windows() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("x,y,z", vibration(60_000, 25.0, 1)));
    scratch.write("hour.csv", csv("x,y,z", vibration(720_000, 25.0, 2)));
    scratch.run("train train.csv --rate 200 -o m");
    // Five minutes cannot show what happens once a day.
    assert!(scratch.json("inspect m --json")["false_alarms_per_day"].is_null());
    let lines = scratch.score("m hour.csv");
    assert!(share_over(&lines) > 0.0 && lines.iter().all(|line| !line.alarm));
}

#[test]
fn going_further_out_never_brings_the_score_back() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("a,b,c", on_a_line(2000, 1)));
    let distances = (0..400).map(|step| 10.0 * 1.03f64.powi(step));
    let directions = [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [1.0, 2.0, -1.0], [-1.0, -2.0, 1.0]];
    // The last two lie inside what the network has learned, and reconstruct perfectly.
    scratch.write(
        "far.csv",
        csv("a,b,c", distances.flat_map(|far| directions.map(|to| to.map(|x| x * far)))),
    );
    for kind in KINDS {
        scratch.run(&format!("train train.csv --kind {kind} -o m"));
        let lines = scratch.score("m far.csv");
        assert_eq!(lines.iter().find(|line| !line.anomaly), None, "{kind}");
        assert_eq!(lines.last().unwrap().status, "out-of-range");
    }
}

#[test]
fn the_residual_sees_beyond_the_normal_range() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("a,b,c", on_a_line(2000, 1)));
    scratch.write("far.csv", csv("a,b,c", [5.0, 10.0, 20.0].map(|a| [a, 0.0, 0.0])));
    for kind in KINDS {
        scratch.run(&format!("train train.csv --kind {kind} -o m"));
        let lines = scratch.score("m far.csv");
        assert!(lines.windows(2).all(|pair| pair[1].score > 3.0 * pair[0].score), "{lines:?}");
    }
}

#[test]
fn a_constant_channel_may_flicker_but_not_change() {
    let scratch = Scratch::default();
    let fan = |rows, seed, reading: &dyn Fn(usize) -> f64| {
        csv(
            "x,y,z,t",
            vibration(rows, 25.0, seed)
                .iter()
                .enumerate()
                .map(|(i, &[x, y, z])| [x, y, z, reading(i)]),
        )
    };
    scratch.write("train.csv", fan(30_000, 1, &|_| 512.0));
    scratch.write("flicker.csv", fan(10_000, 2, &|i| if i % 7 == 0 { 513.0 } else { 512.0 }));
    scratch.write("change.csv", fan(2000, 3, &|_| 700.0));
    for flags in ["", "--rate 200", "--kind ae --epochs 5"] {
        scratch.run(&format!("train train.csv {flags} -o m"));
        let flicker = scratch.score("m flicker.csv");
        assert!(
            share_over(&flicker) < 0.06 && flicker.iter().all(|line| line.status == "ok"),
            "{flags}"
        );
        assert_eq!(share_over(&scratch.score("m change.csv")), 1.0, "{flags}");
    }
}

#[test]
fn data_that_never_moved_may_flicker_too() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("a,b", [[512.0, 7.0]; 300]));
    scratch.write("test.csv", csv("a,b", [[513.0, 7.0], [512.0, 6.0], [512.0, 50.0]]));
    scratch.run("train train.csv -o m");
    let anomalies = Vec::from_iter(scratch.score("m test.csv").iter().map(|line| line.anomaly));
    assert_eq!(anomalies, [false, false, true]);
}

#[test]
fn a_drifting_channel_counts_less_and_a_cycling_one_does_not() {
    let scratch = Scratch::default();
    let mut noise = noise(1);
    // Without its noise, the warmth would be a counter.
    let row = |t: f64| [noise(), t / 100.0 + 0.02 * noise(), (t / 10.0).sin()];
    let rows = (0..1000).map(f64::from).map(row);
    scratch.write("plant.csv", csv("flow,warmth,tide", rows));
    let summary = scratch.run("train plant.csv --rate 1 -o m").stdout;
    assert!(summary.contains("less weight for warmth, which drifted"), "{summary}");
}

#[test]
fn a_tone_in_a_real_recording_is_named_by_channel_and_band() {
    let scratch = Scratch::default();
    scratch.run("train wrist/train -o m");
    let recording = fs::read_to_string(example("train/pendulum_person01_left.csv")).unwrap();
    let (header, rows) = recording.split_once('\n').unwrap();
    for (column, hz, cause) in [(3, 14.5, "az 13–16 Hz"), (5, 21.0, "wy 19–22 Hz")] {
        let with_tone = rows.lines().map(|line| {
            let mut row = Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().unwrap()));
            row[column] += (TAU * hz * row[0]).sin();
            row
        });
        scratch.write("tone.csv", csv(header, with_tone));
        let lines = scratch.score("m tone.csv");
        assert!(lines.iter().all(|line| line.anomaly && line.cause.contains(cause)), "{lines:?}");
    }
}

#[test]
fn each_sensor_fault_has_its_status_and_spoils_no_other_window() {
    let scratch = Scratch::default();
    let timed = |rows: &[[f64; 3]], lost: f64| {
        let time = |i: usize| i as f64 / 200.0 + if i >= 1050 { lost } else { 0.0 };
        csv("time,x,y,z", rows.iter().enumerate().map(|(i, &[x, y, z])| [time(i), x, y, z]))
    };
    scratch.write("train.csv", timed(&vibration(30_000, 25.0, 1), 0.0));
    scratch.run("train train.csv --window 100 --hop 100 --alarm 2/3 -o m");
    let clean = vibration(2000, 25.0, 2);
    scratch.write("test.csv", timed(&clean, 0.0));
    let expected = scratch.score("m test.csv");

    for (rows, reading, status) in [
        (1050..1051, f64::NAN, "invalid"),
        (1050..1051, 1e6, "out-of-range"),
        (1000..1100, 0.0, "frozen"),
    ] {
        let mut faulty = clean.clone();
        faulty[rows].iter_mut().for_each(|row| row[1] = reading);
        scratch.write("test.csv", timed(&faulty, 0.0));
        let mut lines = scratch.score("m test.csv");
        let line = std::mem::replace(&mut lines[10], expected[10].clone());
        assert_eq!((&*line.status, &*line.cause, line.anomaly), (status, "y", true));
        assert_eq!(lines, expected);
    }

    scratch.write("test.csv", timed(&clean, 1.0));
    let after_gap = Vec::from_iter(
        scratch.score("m test.csv")[9..12].iter().map(|l| (l.row, l.status.clone(), l.anomaly)),
    );
    assert_eq!(
        after_gap,
        [(999, "ok".into(), false), (1050, "gap".into(), true), (1149, "ok".into(), false)]
    );
}

#[test]
fn the_alarm_waits_for_its_rule_and_starts_afresh_in_each_file() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("a,b,c", on_a_line(1000, 1)));
    scratch.write("test.csv", csv("a,b,c", [3.0, 0.0, 3.0, 0.0, 0.0, 3.0].map(|a| [a, 0.0, 0.0])));
    scratch.run("train train.csv --alarm 2/3 -o m");
    let alarms = Vec::from_iter(
        scratch.score("m test.csv test.csv").iter().map(|line| u8::from(line.alarm)),
    );
    assert_eq!(alarms, [0, 0, 1, 0, 0, 0].repeat(2));
}

#[test]
fn tuning_moves_the_threshold_or_the_alarm_and_nothing_else() {
    let scratch = Scratch::default();
    let mut noise = noise(1);
    let mut table = |rows| csv("", (0..rows).map(|_| [(); 40].map(|()| noise())));
    for (name, rows) in [("train.csv", 300), ("more.csv", 3000), ("new.csv", 5000)] {
        scratch.write(name, table(rows));
    }
    // So few rows for so many columns fit the model far better than new ones do.
    scratch.run("train train.csv --kind pca --layers 20 -o m");
    for data in ["more.csv", "train.csv"] {
        scratch.run(&format!("tune m {data} --false-alarms 0.1 -o tuned"));
        let share = share_over(&scratch.score("tuned new.csv"));
        assert!((0.06..0.14).contains(&share), "{data}: {share}");
    }
    let scores = |model| {
        Vec::from_iter(scratch.score(&format!("{model} more.csv")).iter().map(|line| line.score))
    };
    let before = scores("m");
    scratch.run("tune m more.csv --alarm 3/4 -o m");
    assert_eq!(
        (scores("m"), &scratch.json("inspect m --json")["alarm"]["span"]),
        (before, &4.into())
    );
}

#[test]
fn standard_input_is_answered_as_it_comes_and_a_closed_pipe_ends_quietly() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("x,y,z", vibration(20_000, 25.0, 1)));
    scratch.run("train train.csv --rate 200 --window 64 -o m");
    let mut command = scratch.command("score m -");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let window = csv("x,y,z", vibration(64, 25.0, 2));
    input.write_all(window.as_bytes()).unwrap();
    let first = BufReader::new(output).lines().nth(1).unwrap().unwrap();
    assert!(first.starts_with("-,63,"), "{first}");

    while input.write_all(&window.as_bytes()[6..]).is_ok() {}
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), &b""[..]));
}

#[test]
fn missing_readings_are_not_taken_for_a_channel_standing_still() {
    let scratch = Scratch::default();
    let level = |row: usize| [[19.0, 20.0, 21.0][row % 3]];
    scratch.write("train.csv", csv("t1", (0..600).map(level)));
    scratch.write("test.csv", csv("t1", [[f64::NAN]; 200].into_iter().chain([[20.0]])));
    scratch.run("train train.csv --rate 1 --window 1 -o m");
    assert_eq!(scratch.score("m test.csv").pop().unwrap().status, "ok");
}
