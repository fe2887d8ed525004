//! What is a fault is caught, and what is merely the sensor's way is not.

use std::f64::consts::TAU;

use misfit_core::Status;

use super::{Sensor, train, train_on_each};

#[test]
fn two_channels_stop_moving_together() {
    let sensor = Sensor::new();
    let model = train(&sensor.rows(3000, |_, [a, b, c]| [a, a + 0.02 * b, c]), "");
    let caught = model.over(&[sensor.rows(1000, |_, noise| noise)]);
    assert!(caught >= 0.8, "{caught}");
}

#[test]
fn a_channel_that_was_constant_may_flicker_even_after_tuning_but_not_change() {
    let sensor = Sensor::new();
    let counts = |rows, flag: fn(usize) -> f64| {
        sensor.rows(rows, |row, [a, b, _]| [flag(row), (10.0 * a).round(), (10.0 * b).round()])
    };
    let rows = counts(1500, |_| 0.0);
    let model = train(&rows, "");
    for model in [model.tuned(&rows), model] {
        model.catches(&counts(300, |_| 5.0));
        model.accepts(&counts(1000, |row| (row % 2) as f64));
    }
}

#[test]
fn an_offset_and_a_slow_clock_are_no_fault_but_falling_off_is() {
    let sensor = Sensor::new();
    for hz in [47.0, 51.0] {
        let model = train(&sensor.shaking(40_000, 1.0, hz), "--rate 400");
        let later = sensor.shaking(20_000, 1.0, hz);
        model
            .accepts(&Vec::from_iter(later.iter().map(|[x, y, z]| [x + 0.02, y - 0.02, z + 0.02])));
        model.catches(&Vec::from_iter(later.iter().map(|&[x, y, z]| [x, -y, -z])));
        let over = model.over(&[sensor.shaking(20_000, 1.0, 1.015 * hz)]);
        assert!(over <= 0.1, "{over} at {hz} Hz");
    }
}

#[test]
fn units_and_offsets_do_not_matter() {
    let sensor = Sensor::new();
    let barometer = |rows, rise: f64| {
        sensor.rows(rows, |_, [a, b, c]| [101_325.0 + a, 1e-9 * (b + rise), 1e7 * c])
    };
    let model = train(&barometer(1500, 0.0), "");
    model.accepts(&barometer(1000, 0.0));
    model.catches(&barometer(300, 7.0));
}

#[test]
fn a_long_tail_in_one_channel_hides_nothing_in_the_others() {
    let sensor = Sensor::new();
    let dust = |rows, rise: f64| sensor.rows(rows, |_, [a, b, c]| [(1.5 * a).exp(), b + rise, c]);
    let model = train(&dust(3000, 0.0), "");
    model.accepts(&dust(1000, 0.0));
    model.catches(&dust(300, 8.0));
}

#[test]
fn a_slow_reading_that_starts_to_swing_is_caught() {
    let sensor = Sensor::new();
    let model = train(&sensor.climate(1500, 20.0), "--rate 1");
    for period in [2.0, 3.0, 4.0, 12.5] {
        let swing = |row: usize| 10.0 * (TAU * row as f64 / period).cos();
        let rows = sensor
            .rows(300, |row, [a, b, c]| [20.0 + swing(row) + a, 5.0 + 0.1 * b, 50.0 + 2.0 * c]);
        // A few windows of a slow swing end as it passes through what is normal.
        assert!(model.over(&[rows]) > 0.75, "every {period} rows");
    }
}

#[test]
fn a_reading_that_creeps_by_less_than_a_step_is_not_frozen() {
    let sensor = Sensor::new();
    let creeping =
        |level: f64| sensor.rows(1500, |row, [_, b, c]| [level + 0.002 * row as f64, b, c]);
    let model = train_on_each(&[creeping(1000.0), creeping(3000.0)], "--rate 1");
    let verdicts = model.verdicts(&[creeping(1000.0)]);
    assert!(verdicts.iter().all(|verdict| verdict.status == Status::Ok));
}

#[test]
fn a_violent_fault_is_the_machines_and_has_a_cause() {
    let sensor = Sensor::new();
    let model = train(&sensor.healthy(20_000), "--rate 400");
    for size in [20.0, 300.0] {
        for verdict in model.verdicts(&[sensor.shaking(2000, size, 47.0)]) {
            assert!(verdict.anomalous && verdict.status == Status::Ok, "{verdict:?}");
            assert!(verdict.cause.features().next().is_some(), "{verdict:?}");
        }
    }
}
