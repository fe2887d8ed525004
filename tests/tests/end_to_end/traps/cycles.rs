//! In slow data that repeats a cycle, an ordinary reading at the wrong moment is a fault.

use super::{Row, Sensor, train, train_on_each};

const CYCLE: usize = 60;

/// A press whose pressure rises through each cycle and falls at once, and whose flow follows it.
/// From its 20th to its 30th row, it is `ahead` by this many rows.
fn press(sensor: &Sensor, rows: usize, ahead: usize) -> Vec<Row> {
    sensor.rows(rows, |row, [a, b, c]| {
        let phase = row % CYCLE;
        let pressure = (phase + if (20..30).contains(&phase) { ahead } else { 0 }) as f64;
        [pressure + a, 0.5 * pressure + b, c]
    })
}

#[test]
fn recordings_of_one_cycle_are_judged_whole() {
    let sensor = Sensor::new();
    let cycles = |count, ahead| Vec::from_iter((0..count).map(|_| press(&sensor, CYCLE, ahead)));
    let model = train_on_each(&cycles(200, 0), "--rate 1");
    assert!(model.findings.contains("each recording is one of 60 rows"), "{}", model.findings);
    let (false_alarms, caught) = (model.over(&cycles(200, 0)), model.over(&cycles(50, 4)));
    assert!(false_alarms <= 0.05 && caught >= 0.9, "{false_alarms}, {caught}");

    for flags in ["--rate 1 --window 4", "--rate 1 --features raw"] {
        assert!(train_on_each(&cycles(40, 0), flags).file.model().window() <= 4, "{flags}");
    }
}

#[test]
fn a_long_recording_of_cycles_may_start_at_any_point_of_one() {
    let sensor = Sensor::new();
    let model = train(&press(&sensor, 60 * CYCLE, 0), "--rate 1");
    assert_eq!(model.file.model().window(), CYCLE);
    model.warned("the threshold is an estimate");
    for start in [0, 7, 31] {
        // One unlucky reading is in a whole cycle's windows, which are 2.5 % of these.
        let false_alarms = model.over(&[&press(&sensor, 40 * CYCLE, 0)[start..]]);
        assert!(false_alarms <= 0.12, "{false_alarms} from row {start}");
        model.catches(&press(&sensor, 10 * CYCLE, 10)[start..]);
    }
}

#[test]
fn the_end_of_a_restless_recording_is_no_cycle() {
    let sensor = Sensor::new();
    let flat = |count| sensor.climate(count, 20.0);
    let rising =
        sensor.rows(300, |row, [a, b, c]| [20.0 + row as f64 + a, 5.0 + 0.1 * b, 50.0 + c]);
    let model = super::train_on_each(&[flat(3000), rising, flat(3000)], "--rate 1 --keep-all");
    assert!(model.file.model().window() <= 4, "{}", model.findings);
}

#[test]
fn a_day_is_no_cycle_to_span() {
    let model = train(&press(&Sensor::new(), 20 * CYCLE, 0), "--rate 0.0007");
    assert!(model.file.model().window() <= 4, "{}", model.findings);
}

#[test]
fn a_long_window_does_not_hide_a_brief_fault() {
    let sensor = Sensor::new();
    let model = train(&press(&sensor, 60 * CYCLE, 0), "--rate 1");
    let mut rows = press(&sensor, 4 * CYCLE, 0);
    rows.iter_mut().step_by(CYCLE).for_each(|row| row[2] += 15.0);
    model.catches(&rows);
}
