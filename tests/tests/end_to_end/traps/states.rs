//! More normal data never makes the detector blinder.

use super::{Row, Sensor, train, train_on_each};

#[test]
fn a_distant_second_state_does_not_hide_a_fault_in_the_first() {
    let sensor = Sensor::new();
    let first = sensor.climate(600, 20.0);
    for (degrees, scatter, flags) in
        [(1000.0, 1.0, ""), (300.0, 20.0, ""), (60.0, 1.0, "--rate 1"), (300.0, 20.0, "--rate 1")]
    {
        let second = sensor.rows(600, |_, [a, b, c]| {
            [degrees + scatter * a, 9.0 + 0.1 * scatter * b, 50.0 + 2.0 * c]
        });
        let model = train_on_each(&[&first, &second], flags);
        model.accepts(&sensor.climate(1000, 20.0));
        model.catches(&sensor.climate(300, 28.0));
    }
}

#[test]
fn a_second_speed_and_a_night_of_standstill_cost_no_sensitivity() {
    let sensor = Sensor::new();
    let states = [(1.0, 47.0), (4.0, 90.0), (0.0, 0.0)];
    let model =
        train_on_each(&states.map(|(size, hz)| sensor.shaking(20_000, size, hz)), "--rate 400");
    states.iter().for_each(|&(size, hz)| model.accepts(&sensor.shaking(20_000, size, hz)));
    model.catches(&sensor.whining(6000));
    model.catches(&sensor.shaking(6000, 1.3, 47.0));
    model.catches(&sensor.shaking(6000, 2.0, 68.0));
}

#[test]
fn a_start_up_that_recurs_stays_normal_and_hides_nothing() {
    let sensor = Sensor::new();
    let runs = || (0..10).flat_map(|_| [sensor.shaking(256, 3.0, 20.0), sensor.healthy(7936)]);
    let model = train(&Vec::from_iter(runs().flatten()), "--rate 400");
    let over = model.over(&[Vec::from_iter(runs().flatten())]);
    assert!(over <= 0.025, "{over}");
    model.catches(&sensor.whining(6000));
}

#[test]
fn stopping_and_starting_cost_no_sensitivity() {
    let sensor = Sensor::new();
    let run = |number: usize| [sensor.healthy(3000 + 37 * number), sensor.shaking(2000, 0.0, 0.0)];
    let model = train(&Vec::from_iter((0..10).flat_map(run).flatten()), "--rate 400");
    model.catches(&sensor.shaking(6000, 1.3, 47.0));
}

fn pump(sensor: &Sensor, rows: usize, amps: impl Fn(usize) -> f64) -> Vec<Row> {
    sensor.rows(rows, |row, [a, b, c]| [amps(row) + 0.1 * a, 20.0 + b, 50.0 + c])
}

#[test]
fn a_pump_that_is_on_or_off_may_not_stay_in_between() {
    let sensor = Sensor::new();
    let model = train(&pump(&sensor, 2000, |row| (row / 100 % 2 * 10) as f64), "--rate 1");
    for amps in [15.0, 11.0, 5.0] {
        model.catches(&pump(&sensor, 300, |_| amps));
    }
}

#[test]
fn an_inrush_that_recurs_is_not_wild() {
    let sensor = Sensor::new();
    let mut rows = pump(&sensor, 3000, |_| 10.0);
    rows.iter_mut().step_by(100).for_each(|row| row[0] *= 6.0);
    let model = train(&rows, "");
    assert!(!model.warnings.contains("wild"), "{}", model.warnings);
    model.catches(&pump(&sensor, 300, |_| 11.0));
    model.catches(&pump(&sensor, 300, |_| 35.0));
}

#[test]
fn a_mix_of_two_states_is_neither() {
    let sensor = Sensor::new();
    let plant = |amps: f64, flow: f64| sensor.rows(800, |_, [a, b, c]| [amps + a, flow + b, c]);
    let model = train_on_each(&[plant(0.0, 0.0), plant(100.0, 40.0)], "--rate 1");
    model.catches(&plant(100.0, 0.0));
    model.catches(&plant(0.0, 40.0));
}

#[test]
fn a_variable_speed_may_lie_between_those_recorded_but_not_beyond() {
    let sensor = Sensor::new();
    // The vibration grows with the speed, in the noise as in the tone.
    let at = |speed: f64, count: usize| {
        let rows = sensor.shaking(count, 0.3, 47.0 + speed).into_iter();
        Vec::from_iter(rows.map(|[x, y, z]| [speed * x, speed * y, 1.0 + speed * (z - 1.0)]))
    };
    let recordings = [4.0, 0.05, 1.0, 2.0].map(|speed| at(speed, 12_000));
    let fixed = train_on_each(&recordings, "--rate 400");
    assert!(fixed.findings.contains("3 separate states"), "{}", fixed.findings);
    fixed.catches(&at(1.4, 6000));

    let variable = train_on_each(&recordings, "--rate 400 --variable-speed");
    [1.0, 1.2, 1.4, 2.8, 3.6].into_iter().for_each(|speed| variable.accepts(&at(speed, 12_000)));
    [0.3, 6.0].into_iter().for_each(|speed| variable.catches(&at(speed, 6000)));
    let louder_on_one_axis = at(1.4, 6000).into_iter().map(|[x, y, z]| [x, 3.0 * y, z]);
    variable.catches(&Vec::from_iter(louder_on_one_axis));
}

#[test]
fn what_differs_between_flat_recordings_is_normal() {
    let sensor = Sensor::new();
    let well = |pressure: f64, degrees: f64| {
        sensor.rows(600, |_, [a, b, c]| [pressure + 2.0 * a, degrees + 0.02 * b, 50.0 + c])
    };
    let levels = [(22_600.0, 111.8), (20_900.0, 113.3), (21_100.0, 113.0), (21_400.0, 112.5)];
    let model =
        train_on_each(&levels.map(|(pressure, degrees)| well(pressure, degrees)), "--rate 1");
    model.accepts(&well(21_260.0, 112.7));
    model.catches(&well(19_500.0, 112.7));
    model.catches(&well(21_260.0, 105.0));
}
