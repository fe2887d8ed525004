//! Models of events, with a context and of a variable speed, through the commands, on the device and as firmware calls them.

use std::f64::consts::TAU;
use std::os::unix::fs::symlink;
use std::path::Path;

use misfit_core::{Detector, LessonOutcome, Model, Status, Verdict};
use misfit_tests::{Scratch, firmware, signals};

const FIELDS: &str = "row,score,anomaly,cause,status";

fn with_fixtures() -> Scratch {
    let scratch = Scratch::default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/models/unreleased");
    symlink(folder, scratch.path("kept")).unwrap();
    scratch
}

/// A stroke of 40 rows like those that the fixtures were trained on, in milliamperes.
fn stroke(size: f64, noise: &mut impl FnMut() -> f64) -> Vec<i32> {
    let current = |row: u8| size * (600.0 + 1500.0 * (-0.3 * f64::from(row)).exp());
    (0..40).map(|row| (current(row) + 10.0 * noise()) as i32).collect()
}

fn with_detector(name: &str, test: impl FnOnce(&mut Detector)) {
    let file = with_fixtures().read(&format!("kept/{name}.misfit"));
    let model = Model::parse(&file).unwrap();
    let mut memory = vec![0xa5; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    detector.set_count_size(0.001).unwrap();
    test(&mut detector);
}

fn push(detector: &mut Detector, mut counts: &[i32]) -> Vec<Verdict> {
    std::iter::from_fn(|| detector.push_block(&mut counts)).collect()
}

#[test]
fn the_fixtures_give_their_recorded_verdicts_and_the_device_gives_the_hosts() {
    let scratch = with_fixtures();
    for name in ["strokes", "told", "context", "speeds"] {
        let arguments = format!("kept/{name}.misfit kept/{name}.csv");
        let recorded = String::from_utf8(scratch.read(&format!("kept/{name}.scores.csv"))).unwrap();
        assert_eq!(scratch.run(&format!("score {arguments} --fields {FIELDS}")).stdout, recorded);
        let arguments = format!("{arguments} --fields {FIELDS},alarm,level,rise,change");
        let host = scratch.run(&format!("score {arguments}")).stdout;
        for cpu in ["m0", "m4"] {
            let device = firmware::run(&scratch, &format!("emulate {arguments} --cpu {cpu}"));
            assert_eq!(device.stdout, host, "{name} on {cpu}");
        }
    }
}

#[test]
fn firmware_tells_where_events_start_and_end() {
    with_detector("told", |detector| {
        let noise = &mut signals::noise(1);
        let mut told = |detector: &mut Detector, size| {
            detector.start_event();
            assert_eq!(push(detector, &stroke(size, noise)), []);
            detector.end_event().unwrap()
        };
        assert!(told(detector, 1.0).score < told(detector, 1.3).score);
        assert!(told(detector, 1.3).anomalous);
        // What comes between an end and a start is not looked at.
        detector.gap();
        assert_eq!((push(detector, &[0; 500]), detector.end_event()), (vec![], None));

        detector.start_event();
        let jammed = push(detector, &Vec::from_iter((0..200).map(|row| 600 + row % 7)));
        assert!(jammed.len() > 1 && jammed.iter().all(|verdict| verdict.alarm));
    });
}

#[test]
fn a_gap_counts_only_in_an_event() {
    with_detector("strokes", |detector| {
        let noise = &mut signals::noise(2);
        let (pause, stroke) = (Vec::from_iter((0..60).map(|row| row % 7)), stroke(1.0, noise));
        let mut after_a_gap = |before: &[i32], after: &[i32]| {
            push(detector, &[&pause, before].concat());
            detector.gap();
            Vec::from_iter(push(detector, &[after, &pause].concat()).iter().map(|it| it.status))
        };
        assert_eq!(after_a_gap(&[], &[&pause[..], &stroke].concat()), [Status::Ok]);
        assert_eq!(after_a_gap(&stroke[..10], &stroke[20..]), [Status::Gap]);
    });
}

#[test]
fn a_lesson_takes_events_but_none_that_does_not_end() {
    with_detector("strokes", |detector| {
        let noise = &mut signals::noise(3);
        let pause = Vec::from_iter((0..60).map(|row| row % 7));
        let mut over = |detector: &mut Detector, size| {
            let counts = Vec::from_iter((0..60).flat_map(|_| [pause.clone(), stroke(size, noise)]));
            let verdicts = push(detector, &[counts.concat(), pause.clone()].concat());
            verdicts.iter().filter(|verdict| verdict.anomalous).count()
        };
        assert_eq!(over(detector, 1.2), 60);
        detector.learn(Some(60)).unwrap();
        let stuck = push(detector, &Vec::from_iter((0..300).map(|row| 600 + row % 7)));
        assert!(stuck[0].alarm && detector.lesson().unwrap().windows == 0);
        over(detector, 1.2);
        assert_eq!(detector.lesson().unwrap().outcome, LessonOutcome::Learned);
        assert!(over(detector, 1.2) <= 4 && over(detector, 1.0) <= 4 && over(detector, 1.5) == 60);
    });
}

/// Every ten minutes, a room that is `warmer` than it should be and 6 degrees warmer by day.
fn room(days: usize, warmer: f64, seed: u64) -> String {
    let mut noise = signals::noise(seed);
    let line = |row: usize| {
        let degrees = 20.0 + warmer - 3.0 * (TAU * row as f64 / 144.0).cos() + 0.1 * noise();
        format!("2024-03-{:02} {:02}:{}0:00,{degrees:.2}\n", 1 + row / 144, row / 6 % 24, row % 6)
    };
    "time,room\n".to_owned() + &String::from_iter((0..144 * days).map(line))
}

#[test]
fn the_hour_of_the_day_explains_a_room_in_every_command() {
    let scratch = Scratch::default();
    scratch.write("train.csv", room(20, 0.0, 1));
    scratch.write("normal.csv", room(5, 0.0, 2));
    scratch.write("warm.csv", room(5, 1.0, 3));
    scratch.run(
        "train train.csv --context hour --limit room=23.7,25 -o room.misfit --report room.html",
    );
    let facts = scratch.json("inspect room.misfit --json");
    assert_eq!(facts["context"][0]["channel"], "hour of the day");
    let figures = scratch.json("eval room.misfit --normal normal.csv --anomaly warm.csv --json");
    let share = |name: &str| figures[name].as_f64().unwrap();
    assert!(share("false_alarm_rate") < 0.04 && share("detection_rate") > 0.99, "{figures}");

    // A lesson moves what is normal at every hour, and the limit stays one on the reading itself.
    scratch.run("adapt room.misfit warm.csv -o moved.misfit");
    let verdicts = scratch.score("moved.misfit warm.csv");
    assert!(verdicts.iter().filter(|line| line.anomaly).count() < verdicts.len() / 25);
    let levels = scratch.run("score moved.misfit warm.csv --fields level").stdout;
    assert!(levels.contains("warning") && levels.ends_with("normal\n"));

    scratch.write("bare.csv", "room\n20\n21\n");
    assert!(scratch.fail("score room.misfit bare.csv").contains("has no dates"));
}

#[test]
fn what_cannot_be_done_is_refused_with_the_next_step() {
    let scratch = Scratch::default();
    scratch.write("steady.csv", signals::csv("x,y,z", signals::vibration(4000, 23.0, 1)));
    let refusal = |flags| scratch.fail(&format!("train steady.csv --rate 200 -o m.misfit {flags}"));
    assert!(refusal("--events").contains("one event a file"));
    assert!(refusal("--context load").contains("they are x, y"));
    assert!(refusal("--context x,y,z").contains("every channel"));
}
