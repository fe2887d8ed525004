//! Machines that stand, act and stand again.

use std::f64::consts::PI;

use misfit_core::{Level, Status};

use super::{Row, Sensor, train, train_on_each};

impl Sensor {
    fn pause(&self, rows: usize) -> Vec<Row> {
        self.rows(rows, |_, [a, b, c]| [0.01 * a, 0.01 * b, 24.0 + 0.01 * c])
    }

    /// An actuator's current, its force, and a supply that dips.
    fn stroke(&self, rows: usize, size: f64) -> Vec<Row> {
        let rows = (rows as f64 * (1.0 + 0.02 * self.0.borrow_mut()())) as usize;
        self.rows(rows, |row, [a, b, c]| {
            let along = row as f64 / rows as f64;
            let current = size * (1.5 * (-12.0 * along).exp() + 0.6 + 0.2 * (PI * along).sin());
            [current + 0.01 * a, 3.0 * along + 0.01 * b, 24.0 - current + 0.01 * c]
        })
    }

    /// So many of what `act` makes, at uneven times.
    fn now_and_then(&self, count: usize, act: impl Fn() -> Vec<Row>) -> Vec<Row> {
        let each = (0..count).map(|number| [self.pause(200 + number * 137 % 400), act()]);
        each.flatten().flatten().chain(self.pause(200)).collect()
    }

    fn strokes(&self, count: usize, rows: usize, size: f64) -> Vec<Row> {
        self.now_and_then(count, || self.stroke(rows, size))
    }
}

#[test]
fn plain_strokes_get_one_verdict_each_unasked() {
    let sensor = Sensor::new();
    let trained = train(&sensor.strokes(200, 60, 1.0), "--rate 100");
    assert!(trained.findings.contains("each event gets one verdict"), "{}", trained.findings);
    let healthy = sensor.strokes(200, 60, 1.0);
    assert_eq!(trained.verdicts(&[&healthy]).len(), 200);
    trained.accepts(&healthy);
    trained.catches(&sensor.strokes(30, 75, 1.0));
    trained.catches(&sensor.strokes(30, 60, 1.15));

    // So much is still the machine's doing, and it is graded as any lasting fault is.
    let last = *trained.verdicts(&[sensor.strokes(30, 60, 25.0)]).last().unwrap();
    assert_eq!((last.status, last.level, last.alarm), (Status::Ok, Level::Danger, true));
    assert!(!train(&healthy, "--rate 100 --window 64").file.model().has_events());
}

#[test]
fn a_recording_that_begins_or_ends_in_a_stroke_raises_nothing() {
    let sensor = Sensor::new();
    let trained = train(&sensor.strokes(100, 60, 1.0), "--rate 100 --events");
    let stroke = sensor.stroke(60, 1.0);
    let cut = [&stroke[30..], &sensor.strokes(2, 60, 1.0), &stroke[..30]].concat();
    assert_eq!(trained.verdicts(&[cut]).len(), 2);
}

#[test]
fn a_compressor_that_mostly_runs_may_not_stay_on() {
    let sensor = Sensor::new();
    let running = |rows| sensor.rows(rows, |_, [a, b, c]| [80.0 + a, 0.01 * b, 24.0 + 0.01 * c]);
    let cycles = |count: usize| {
        let each =
            (0..count).map(|number| [sensor.pause(12 + number % 5), running(25 + number % 7)]);
        Vec::from_iter(each.flatten().flatten().chain(sensor.pause(12)))
    };
    let trained = train(&cycles(200), "--rate 0.0167 --events");
    trained.accepts(&cycles(200));
    // Also if it has been on since the start.
    for before in [20, 0] {
        let rows =
            [&cycles(before)[..cycles(before).len().min(999 * before)], &running(400)].concat();
        let verdicts = &trained.verdicts(&[rows])[before..];
        assert!(verdicts.len() >= 10 && verdicts.iter().all(|it| it.alarm && it.anomalous));
        assert_eq!(verdicts[0].cause.features().next(), Some(0));
    }
}

#[test]
fn a_door_is_judged_by_how_it_shakes_and_the_flag_is_named() {
    let sensor = Sensor::new();
    let slam = |rattle: f64| {
        let phase = 9.0 * sensor.0.borrow_mut()();
        sensor.rows(300, |row, [a, b, c]| {
            let size = (-(row as f64) / 100.0).exp() + if row / 40 == 4 { rattle } else { 0.0 };
            [size * (1.3 * row as f64 + phase).sin() + 0.01 * a, 0.01 * b, 24.0 + 0.01 * c]
        })
    };
    let healthy = sensor.now_and_then(150, || slam(0.0));
    assert!(train(&healthy, "--rate 400").findings.contains("--events would"));
    let trained = train(&healthy, "--rate 400 --events");
    trained.accepts(&sensor.now_and_then(200, || slam(0.0)));
    trained.catches(&sensor.now_and_then(30, || slam(0.2)));
}

#[test]
fn each_file_that_holds_one_event_gets_one_verdict_even_if_nothing_moved() {
    let sensor = Sensor::new();
    for pause in [0, 150] {
        let files = |count: usize, size: f64| {
            let pause = |number: usize| sensor.pause(pause * (2 + number % 3) / 3);
            let file =
                |number| [pause(number), sensor.stroke(60, size), pause(number + 1)].concat();
            Vec::from_iter((0..count).map(file))
        };
        let trained = train_on_each(&files(200, 1.0), "--rate 100 --events");
        assert!(trained.over(&files(200, 1.0)) <= 0.05);
        let verdicts = trained.verdicts(&files(20, 1.15));
        assert!(
            verdicts.len() == 20 && verdicts[10..].iter().all(|it| it.alarm),
            "{pause}: {verdicts:?}"
        );
        assert_eq!(trained.over(&[sensor.pause(70)]), 1.0);
    }
}

#[test]
fn a_sensor_that_fails_between_events_is_reported() {
    let sensor = Sensor::new();
    let trained = train(&sensor.strokes(100, 60, 1.0), "--rate 100 --events");
    for (row, status) in
        [([f64::NAN, 0.0, 24.0], Status::Invalid), ([0.0, 0.0, 24.0], Status::Frozen)]
    {
        let last =
            *trained.verdicts(&[[sensor.pause(200), vec![row; 400]].concat()]).last().unwrap();
        assert_eq!((last.status, last.alarm), (status, true));
    }
}
