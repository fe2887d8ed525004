//! What `train` says about false alarms and about its recordings is what the data can support.

use misfit_trainer::commands::wording::describe;

use super::{Row, Sensor, Trained, train, train_on_each};

/// Readings that keep this share of their last value, and have a deviation of 1 in the long run.
fn wandering(sensor: &Sensor, count: usize, memory: f64) -> Vec<Row> {
    let mut level = sensor.rows(1, |_, noise| noise)[0];
    sensor.rows(count, |_, noise| {
        level = [0, 1, 2].map(|at| memory * level[at] + (1.0 - memory * memory).sqrt() * noise[at]);
        level
    })
}

fn alarm_line(model: &Trained) -> String {
    describe(&model.file).into_iter().find(|(label, _)| *label == "alarm").unwrap().1
}

#[test]
fn readings_that_wander_get_a_warning_and_no_figure() {
    let sensor = Sensor::new();
    for count in [300, 3000] {
        let model = train(&wandering(&sensor, count, 0.999), "--rate 1");
        model.warned("the readings wander");
        assert!(alarm_line(&model).contains("too short to tell"), "{}", alarm_line(&model));
    }
    assert_eq!(train(&sensor.rows(3000, |_, noise| noise), "--rate 1").warnings, "");
}

#[test]
fn the_needless_alarms_a_month_that_are_promised_come_true() {
    const DAY: usize = 86_400;
    let sensor = Sensor::new();
    let model = train(&wandering(&sensor, 8000, 0.8), "--rate 1 --alarm 3/4");
    let line = alarm_line(&model);
    let promised = line
        .split_once("expect about ")
        .expect(&line)
        .1
        .split(' ')
        .next()
        .unwrap()
        .replace(',', "");
    assert_eq!(promised.trim_matches(['0', '.']).len(), 1, "an estimate has one digit: {line}");
    let verdicts = model.verdicts(&[wandering(&sensor, DAY / 4, 0.8)]);
    let alarms =
        30 * 4 * verdicts.windows(2).filter(|pair| pair[1].alarm && !pair[0].alarm).count();
    let ratio = alarms as f64 / promised.parse::<f64>().unwrap();
    assert!((0.33..3.0).contains(&ratio), "{alarms} came: {line}");
}

#[test]
fn daily_readings_raise_the_alarm_at_once_and_hourly_ones_wait() {
    let line =
        |rate| alarm_line(&train(&Sensor::new().climate(1000, 20.0), &format!("--rate {rate}")));
    let [daily, hourly] = [1.0 / 86_400.0, 1.0 / 3600.0].map(line);
    assert!(
        daily.contains("when a window is") && hourly.contains("of the last"),
        "{daily}\n{hourly}"
    );
}

#[test]
fn the_most_unusual_recording_is_named_first() {
    let sensor = Sensor::new();
    let with_one_day_at = |degrees: f64| {
        let day = |index| sensor.climate(200, if index == 4 { degrees } else { 20.0 });
        train_on_each(&Vec::from_iter((0..9).map(day)), "--rate 1")
    };
    let findings = with_one_day_at(22.0).findings;
    assert!(findings.lines().any(|line| line.starts_with("4.csv (")), "{findings}");
    with_one_day_at(26.0).warned("4.csv");
}
