//! The trend and the warning, bursts, real units and the report without labels, on made-up machines.

use std::f64::consts::TAU;

use misfit_core::{Detector, Error, Model};
use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Scratch, firmware};

const RATE: usize = 200;

/// A command's CSV output, whose cells need no quotes.
struct Table(Vec<Vec<String>>);

impl Table {
    fn of(scratch: &Scratch, arguments: &str) -> Self {
        let stdout = scratch.run(arguments).stdout;
        Self(stdout.lines().map(|line| line.split(',').map(String::from).collect()).collect())
    }

    fn texts(&self, name: &str) -> Vec<&str> {
        let column = self.0[0].iter().position(|title| title == name);
        let column = column.unwrap_or_else(|| panic!("no {name} in {:?}", self.0[0]));
        self.0[1..].iter().map(|row| row[column].as_str()).collect()
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        self.texts(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn running(seconds: usize, seed: u64) -> Vec<[f64; 3]> {
    vibration(seconds * RATE, 23.0, seed)
}

/// The sensor's own noise.
fn standing(seconds: usize, seed: u64) -> Vec<[f64; 3]> {
    let mut noise = noise(seed);
    (0..seconds * RATE).map(|_| [0.0, 0.0, 1.0].map(|g| g + 0.004 * noise())).collect()
}

/// Adds a tone at 61 Hz to z, whose noise has a deviation of 0.02.
fn with_tone(mut rows: Vec<[f64; 3]>, size: f64) -> Vec<[f64; 3]> {
    rows.iter_mut()
        .zip(0..)
        .for_each(|(row, at)| row[2] += size * (TAU * 0.305 * f64::from(at)).sin());
    rows
}

/// A scratch folder with the model `m` of these rows.
fn trained(rows: Vec<[f64; 3]>, flags: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("x,y,z", rows));
    scratch.run(&format!("train train.csv --rate {RATE} -o m {flags}"));
    scratch
}

fn score(scratch: &Scratch, rows: Vec<[f64; 3]>) -> Table {
    scratch.write("test.csv", csv("x,y,z", rows));
    Table::of(
        scratch,
        "score m test.csv --fields score,alarm,trend,level,warning,state,standstill,change",
    )
}

/// One second of each of `bursts`, ten minutes apart from 1 March 2024.
fn dated(bursts: impl Iterator<Item = Vec<[f64; 3]>>) -> String {
    let mut text = String::from("time,x,y,z\n");
    for (burst, rows) in bursts.enumerate() {
        let (day, hour, minute) = (1 + burst / 144, burst / 6 % 24, burst % 6 * 10);
        for (row, [x, y, z]) in rows.iter().enumerate() {
            text +=
                &format!("2024-03-{day:02} {hour:02}:{minute:02}:00.{:03},{x},{y},{z}\n", 5 * row);
        }
    }
    text
}

#[test]
fn a_faint_lasting_tone_is_a_change_and_a_knock_is_none() {
    let scratch = trained(running(400, 1), "");
    let mut knocked = running(120, 2);
    knocked[12_000][0] += 1.5;
    let knocked = score(&scratch, knocked);
    assert!(knocked.numbers("score").iter().any(|&score| score > 10.0));
    assert!(knocked.texts("level").iter().all(|&level| level == "normal"));
    assert_eq!(mean(&knocked.numbers("alarm")), 0.0);
    assert!(knocked.numbers("trend").array_windows().all(|[before, after]| after / before < 1.06));

    let changed = score(&scratch, with_tone(running(60, 3), 0.0155));
    assert_eq!(mean(&changed.numbers("alarm")), 0.0);
    assert_eq!(changed.texts("level").last(), Some(&"changed"));
    assert!(
        changed
            .texts("change")
            .iter()
            .any(|text| text.starts_with("z 5") && text.contains("Hz up"))
    );
}

#[test]
fn a_change_gives_its_size_and_a_stop_reads_as_down() {
    let scratch = trained(running(200, 1), "");
    let louder = score(&scratch, running(9, 2).iter().map(|&[x, y, z]| [4.0 * x, y, z]).collect());
    assert!(
        louder
            .texts("change")
            .iter()
            .all(|text| text.starts_with("x ") && text.contains("up 12 dB"))
    );

    // Noise has a higher kurtosis than a tone, however quiet it is.
    let is_down = |change: &str| change.contains(" down ") || change.contains(" kurtosis ");
    let stopped = score(&scratch, standing(30, 3));
    assert_eq!(
        (stopped.numbers("alarm").last(), mean(&stopped.numbers("standstill"))),
        (Some(&1.0), 0.0)
    );
    assert!(stopped.texts("change").iter().all(|text| text.split(" + ").all(is_down)));
}

#[test]
fn the_trend_holds_while_the_machine_stands() {
    let scratch = trained([running(200, 1), standing(200, 2)].concat(), "");
    let day = score(&scratch, [with_tone(running(32, 3), 0.05), standing(96, 4)].concat());
    let (standstill, trend, states) =
        (day.numbers("standstill"), day.numbers("trend"), day.texts("state"));
    let (evening, morning) = (60, trend.len() - 1);
    assert_eq!((mean(&standstill[..45]), mean(&standstill[evening..])), (0.0, 1.0));
    assert_ne!(states[0], states[morning]);
    assert_eq!((trend[evening], day.numbers("warning")[morning]), (trend[morning], 1.0));
    assert!(day.texts("change")[morning].starts_with("z 5"));
}

#[test]
fn pauses_are_noticed_and_with_bursts_are_no_fault() {
    let scratch = Scratch::default();
    scratch.write("train.csv", dated((0..300).map(|seed| running(1, seed))));
    let worn = |seed| with_tone(running(1, seed), if seed < 340 { 0.0 } else { 0.05 });
    scratch.write("later.csv", dated((300..380).map(worn)));
    let unaware = scratch.run("train train.csv -o m").stderr;
    assert!(unaware.contains("every 10 minutes") && unaware.contains("--bursts"), "{unaware}");

    let training = scratch.run("train train.csv --bursts -o m");
    assert!(training.stdout.contains("200 samples") && training.stderr.is_empty(), "{training:?}");
    // A verdict each ten minutes is 4,320 a month, and three in 300 would have been counted.
    let a_month = scratch.json("inspect m --json")["false_alarms_per_month_below"].as_f64();
    assert!(a_month.is_some_and(|a_month| (a_month - 43.2).abs() < 1.5), "{a_month:?}");
    let later = Table::of(&scratch, "score m later.csv --fields time,status,alarm");
    assert_eq!(later.texts("status"), ["ok"; 80]);
    assert_eq!(later.texts("time")[7], "2024-03-01T01:10:00.995");
    assert_eq!(
        (mean(&later.numbers("alarm")[..40]), mean(&later.numbers("alarm")[46..])),
        (0.0, 1.0)
    );

    let figures = scratch.json("eval m --normal train.csv --bursts --json");
    assert!((figures["normal_seconds"].as_f64().unwrap() / 180_000.0 - 1.0).abs() < 0.01);
    let summary = scratch.run("eval m later.csv --bursts --report page.html").stdout;
    let page = String::from_utf8(scratch.read("page.html")).unwrap();
    assert!(summary.contains("1 Mar 2024 0"), "{summary}");
    for part in
        ["Monitoring report", "from 1 Mar 2024 0", "z spectrum", " Hz up ", "z at the alarm"]
    {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn the_alarm_carries_from_file_to_file_only_with_bursts_and_a_board_agrees() {
    let scratch = Scratch::default();
    for file in 0..150 {
        scratch.write(&format!("good/{file:03}.csv"), csv("x,y,z", running(1, file)));
    }
    for file in 0..30 {
        scratch
            .write(&format!("worn/{file:03}.csv"), csv("x,y,z", with_tone(running(1, file), 0.05)));
    }
    let warnings = scratch.run("train good --rate 200 --unit g -o m").stderr;
    assert!(warnings.contains("cannot come on") && warnings.contains("--bursts"), "{warnings}");
    assert!(scratch.score("m worn").iter().all(|line| !line.alarm));
    assert!(scratch.score("m worn --bursts").last().unwrap().alarm);

    let fields = "time,score,alarm,trend,warning,state,standstill,change";
    let arguments = format!("m worn --bursts --every 10min --fields {fields}");
    let host = scratch.run(&format!("score {arguments}")).stdout;
    assert!(
        host.lines().last().unwrap().starts_with("17400.995,") && host.contains(",1,0,0,z "),
        "{host}"
    );
    for cpu in ["m0", "m4", "m55"] {
        assert_eq!(
            firmware::run(&scratch, &format!("emulate {arguments} --cpu {cpu}")).stdout,
            host
        );
    }
}

#[test]
fn a_saved_history_gives_the_verdicts_of_a_detector_that_stayed_on() {
    let file = trained(running(200, 1), "").read("m");
    let model = Model::parse(&file).unwrap();
    let (mut memory, mut lost) = (vec![0; model.ram_bytes()], vec![0; model.ram_bytes()]);
    let mut awake = Detector::new(&model, &mut memory).unwrap();
    let (mut history, mut seen) = (awake.history(), Vec::new());
    for burst in 0..60 {
        lost.fill(0xa5);
        let mut woken = Detector::new(&model, &mut lost).unwrap();
        woken.resume(&history).unwrap();
        awake.restart();
        for row in with_tone(running(2, burst), if (10..25).contains(&burst) { 0.05 } else { 0.0 })
        {
            let row = row.map(|g| g as f32);
            let verdicts = [awake.push(&row), woken.push(&row)];
            let [kept, resumed] = verdicts.map(|it| it.map(|verdict| (verdict, verdict.health())));
            assert_eq!(kept, resumed);
            seen.extend(kept.map(|(verdict, _)| (verdict.alarm, verdict.warning)));
        }
        history = woken.history();
    }
    assert!([(true, true), (false, true), (false, false)].iter().all(|it| seen.contains(it)));
    history[3] ^= 1;
    for damaged in [&history[..], &history[1..], &[0; 20], &[0xff; 20]] {
        assert_eq!(awake.resume(damaged), Err(Error::ForeignHistory));
    }
}

#[test]
fn a_threshold_set_by_firmware_moves_the_alarm_and_not_the_warning() {
    let file = trained(running(200, 1), "").read("m");
    let model = Model::parse(&file).unwrap();
    let [usual, lenient] = [1.0, 100.0].map(|threshold| {
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory).unwrap();
        detector.set_threshold(threshold).unwrap();
        let rows = with_tone(running(30, 2), 0.05).into_iter();
        rows.filter_map(|row| detector.push(&row.map(|g| g as f32))).last().unwrap()
    });
    assert_eq!((usual.alarm, lenient.alarm, lenient.warning), (true, false, true));
    assert_eq!(usual.health(), lenient.health());
}

#[test]
fn features_have_units_and_velocity_is_that_of_the_tones() {
    let scratch = trained(running(200, 1), "--unit g");
    // Four times as much lies far beyond what the network's inputs can hold.
    let rows = Vec::from_iter(running(9, 2).iter().map(|&[x, y, z]| [4.0 * x, y, z]));
    let timed = rows.iter().zip(0..).map(|(&[x, y, z], at)| [f64::from(7000 + 5 * at), x, y, z]);
    scratch.write("test.csv", csv("time (ms),x,y,z", timed));
    let features = Table::of(&scratch, "features m test.csv");
    let velocity = 0.8 * 9806.65 / (TAU * 23.0) / 2f64.sqrt();
    for (name, expected) in
        [("x velocity (mm/s)", velocity), ("x RMS (g)", 0.571), ("z level (g)", 1.0)]
    {
        assert!((mean(&features.numbers(name)) / expected - 1.0).abs() < 0.02, "{name}");
    }
    assert_eq!(features.texts("time")[0], "8275");

    let file = scratch.read("m");
    let model = Model::parse(&file).unwrap();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    assert_eq!(detector.velocity(0), None);
    rows.iter().find_map(|row| detector.push(&row.map(|g| g as f32))).unwrap();
    let printed = features.texts("x velocity (mm/s)")[0].parse().ok();
    assert_eq!([detector.velocity(0), detector.velocity(3)], [printed, None]);
}

#[test]
fn a_bearing_that_knocks_is_named_by_its_rate() {
    let recording = |rows: u32, size: f64, seed| {
        let mut noise = noise(seed);
        let ringing = |seconds: f64| {
            (-(seconds % (1.0 / 236.0)) / 5e-4).exp() * (TAU * 4500.0 * seconds).sin()
        };
        csv("z", (0..rows).map(|at| [0.1 * noise() + size * ringing(f64::from(at) / 20_480.0)]))
    };
    let scratch = Scratch::default();
    scratch.write("train.csv", recording(200_000, 0.0, 1));
    scratch.write("worn.csv", recording(10_000, 1.0, 2));
    scratch.run("train train.csv --rate 20480 --features envelope -o m");
    assert!(
        scratch.score("m worn.csv").iter().all(|line| line.cause.contains("z envelope 210–250 Hz"))
    );
    let arguments = "m worn.csv --fields score,trend,warning,change";
    let host = scratch.run(&format!("score {arguments}")).stdout;
    for cpu in ["m0", "m4", "m55"] {
        assert_eq!(
            firmware::run(&scratch, &format!("emulate {arguments} --cpu {cpu}")).stdout,
            host
        );
    }
    assert!(scratch.fail("train wrist/train --features envelope -o n").contains("4000 Hz"));
}
