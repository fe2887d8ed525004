//! A machine that has merely changed raises no alarm, and one that is failing does.

use misfit_core::{Level, Status, Verdict};

use super::{Row, Sensor, Trained, train, train_on_each};

const FLAGS: &str = "--rate 400";
const MINUTE: usize = 400 * 60;

fn share(verdicts: &[Verdict], is_on: impl Fn(&Verdict) -> bool) -> f64 {
    verdicts.iter().filter(|verdict| is_on(verdict)).count() as f64 / verdicts.len() as f64
}

fn second_half(verdicts: &[Verdict]) -> &[Verdict] {
    &verdicts[verdicts.len() / 2..]
}

fn needs_a_visit(verdict: &Verdict) -> bool {
    verdict.alarm || verdict.warning
}

/// The same rows, shaking by so many `decibels` more at each index.
fn amplified(rows: Vec<Row>, decibels: impl Fn(usize) -> f64) -> Vec<Row> {
    let amplify = |(index, [x, y, z]): (usize, Row)| {
        let gain = 10f64.powf(decibels(index) / 20.0);
        [gain * x, gain * y, 1.0 + gain * (z - 1.0)]
    };
    rows.into_iter().enumerate().map(amplify).collect()
}

/// The vibration changes evenly over 15 minutes, and then stays for 5.
fn drifting(sensor: &Sensor, decibels: f64) -> Vec<Row> {
    let progress = |index: usize| (index as f64 / (15 * MINUTE) as f64).min(1.0);
    amplified(sensor.healthy(20 * MINUTE), |index| decibels * progress(index))
}

fn healthy_model(sensor: &Sensor) -> Trained {
    train(&sensor.healthy(5 * MINUTE), FLAGS)
}

#[test]
fn growing_quieter_is_a_change_and_a_new_tone_after_it_an_alarm() {
    let sensor = Sensor::new();
    let whining = amplified(sensor.whining(MINUTE), |_| -5.0);
    let verdicts = healthy_model(&sensor).verdicts(&[[drifting(&sensor, -5.0), whining].concat()]);
    let (drift, tone) = verdicts.split_at(verdicts.len() * 20 / 21 - 1);
    assert!(share(drift, needs_a_visit) <= 0.02);
    assert!(share(second_half(drift), |it| it.level == Level::Changed) >= 0.9);
    assert!(share(second_half(tone), |it| it.alarm) >= 0.9);
}

#[test]
fn slow_wear_passes_through_each_level_and_alarms_only_at_danger() {
    let sensor = Sensor::new();
    let model = healthy_model(&sensor);
    let worn = *model.verdicts(&[drifting(&sensor, 4.5)]).last().unwrap();
    assert_eq!((worn.level, worn.warning), (Level::Warning, true));

    let failing = model.verdicts(&[drifting(&sensor, 10.0)]);
    let first = |level| failing.iter().position(|it| it.level == level).unwrap();
    assert!([Level::Normal, Level::Changed, Level::Warning, Level::Danger].map(first).is_sorted());
    let last = failing.last().unwrap();
    assert!(last.alarm && last.level == Level::Danger && (last.rise.to_f32() - 10.0).abs() < 2.0);
}

#[test]
fn a_sudden_fall_keeps_its_alarm() {
    let sensor = Sensor::new();
    let belt_off = [sensor.healthy(MINUTE / 2), sensor.shaking(10 * MINUTE, 0.4, 47.0)].concat();
    let verdicts = healthy_model(&sensor).verdicts(&[belt_off]);
    assert!(share(second_half(&verdicts), |it| it.alarm) >= 0.9);
}

#[test]
fn knocks_warn_if_they_keep_coming() {
    let sensor = Sensor::new();
    let model = healthy_model(&sensor);
    let knocked = |rows_apart: usize| {
        let mut rows = sensor.healthy(5 * MINUTE);
        for (index, row) in rows.iter_mut().enumerate().skip(1000) {
            let since = (index % rows_apart) as f64;
            *row = row.map(|g| g + 1.5 * (-since / 5.0).exp() * (1.9 * since).cos());
        }
        model.verdicts(&[rows])
    };
    assert!(share(second_half(&knocked(2000)), needs_a_visit) >= 0.9);
    assert!(share(&knocked(2 * MINUTE), needs_a_visit) <= 0.02);
}

#[test]
fn the_alarm_counts_bursts() {
    let sensor = Sensor::new();
    let bursts =
        |sizes: &[f64]| Vec::from_iter(sizes.iter().map(|&it| sensor.shaking(2048, it, 47.0)));
    let model = train_on_each(&bursts(&[1.0; 150]), "--rate 400 --bursts --every 10min");
    let one_odd = model.verdicts(&bursts(&[1.0, 1.0, 1.0, 1.5, 1.0, 1.0]));
    assert!(share(&one_odd, |it| it.anomalous) > 0.15 && share(&one_odd, needs_a_visit) == 0.0);
    // A knock in the first window of the next burst must not raise the alarm for a moment.
    let mut knocked = bursts(&[1.5, 1.0]);
    knocked[1][60][0] += 1.0;
    assert_eq!(share(&model.verdicts(&knocked), |it| it.alarm), 0.0);
    assert!(model.verdicts(&bursts(&[1.0, 1.0, 1.5, 1.5, 1.5])).last().unwrap().alarm);
}

#[test]
fn the_further_out_a_reading_the_higher_its_score() {
    let sensor = Sensor::new();
    let line =
        |rows, bar: f64| sensor.rows(rows, |_, [a, b, c]| [bar + 2.0 * a, 110.0 + 0.1 * b, c]);
    let model = train(&line(5000, 22_000.0), "--rate 1");
    let scores = [21_980.0, 21_800.0, 21_500.0, 15_000.0].map(|pressure| {
        let verdict = *model.verdicts(&[line(50, pressure)]).last().unwrap();
        assert_eq!((verdict.status, verdict.cause.features().next()), (Status::Ok, Some(0)));
        verdict.score.to_f32()
    });
    assert!(scores[0] > 1.0 && scores.is_sorted(), "{scores:?}");
}

#[test]
fn idle_time_does_not_dilute_strokes_that_take_three_times_the_current() {
    let sensor = Sensor::new();
    let strokes = |count: usize, size: f64| {
        let stroke = |number: usize| {
            sensor.rows(360 + number * 7919 % 2400, |index, [noise, ..]| {
                let at = index as f64 / 60.0;
                let current = if at < 1.0 { 1.5 * (-12.0 * at).exp() + 0.7 } else { 0.0 };
                [size * current + 0.01 * noise; 3]
            })
        };
        Vec::from_iter((0..count).flat_map(stroke))
    };
    let model = train(&strokes(200, 1.0), "--rate 100 --columns x --window 128");
    assert!(share(&model.verdicts(&[strokes(60, 1.0)]), needs_a_visit) <= 0.03);
    assert!(share(second_half(&model.verdicts(&[strokes(60, 3.0)])), needs_a_visit) >= 0.9);
}

#[test]
fn slow_data_stands_too_and_its_level_holds_meanwhile() {
    let sensor = Sensor::new();
    // A current, a flow and a temperature.
    let shift =
        |amperes: f64| sensor.rows(50, |_, [a, b, c]| [amperes + 0.3 * a, 40.0 + b, 30.0 + c]);
    let night = || sensor.rows(100, |_, [a, b, c]| [0.02 * a, 0.1 * b, 30.0 + c]);
    let days = Vec::from_iter((0..40).flat_map(|_| [shift(12.0), night()].concat()));
    let model = train(&days, "--rate 0.001 --window 1");
    let verdicts = model.verdicts(&[[shift(16.0), night()].concat()]);
    let (evening, morning) = (verdicts[49], verdicts[149]);
    assert!(!evening.standstill && evening.warning && morning.standstill);
    assert_eq!((morning.level, morning.cause), (evening.level, evening.cause));
}
