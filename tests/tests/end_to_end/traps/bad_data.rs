//! A little bad data is set aside and reported, and costs no sensitivity.

use super::{Row, Sensor, train, train_on_each};

/// 600 rows round 20 degrees, with `code` in place of the temperature in the chosen ones.
fn with_code(sensor: &Sensor, code: f64, is_chosen: impl Fn(usize) -> bool) -> Vec<Row> {
    let mut rows = sensor.climate(600, 20.0);
    (0..rows.len()).filter(|&row| is_chosen(row)).for_each(|row| rows[row][0] = code);
    rows
}

#[test]
fn error_codes_are_reported_and_hide_nothing() {
    let sensor = Sensor::new();
    for (code, every, flags) in [
        (-999.0, 600, ""),
        (-127.0, 150, "--rate 1"),
        (32_767.0, 15, ""),
        (65_535.0, 40, "--rate 1"),
        (85.0, 100, ""),
        (0.0, 100, "--rate 1"),
    ] {
        let model = train(&with_code(&sensor, code, |row| row % every == 7), flags);
        model.warned(&format!("of x ({code:?}): 0.csv (row"));
        model.catches(&sensor.climate(300, 28.0));
        model.accepts(&sensor.climate(1000, 20.0));
        model.catches(&with_code(&sensor, code, |_| true));
    }
}

#[test]
fn wild_readings_are_named_by_file_and_rows_unless_all_is_kept() {
    let sensor = Sensor::new();
    let unplugged = with_code(&sensor, -999.0, |row| (300..500).contains(&row) || row == 550);
    let recordings = [sensor.climate(500, 20.0), unplugged];
    let model = train_on_each(&recordings, "");
    model.warned("set aside 201 wild readings of x (-999.0): 1.csv (rows 300–499, 550);");
    model.catches(&recordings[1][300..500]);

    let model = train_on_each(&recordings, "--keep-all");
    assert!(!model.warnings.contains("set aside"), "{}", model.warnings);
    model.accepts(&recordings[1][300..500]);
}

#[test]
fn spikes_in_a_vibration_hide_nothing() {
    let sensor = Sensor::new();
    let mut rows = sensor.healthy(30_000);
    for (row, axis, spike) in [(900, 1, 16.0), (9000, 1, -16.0), (20_000, 2, 0.0)] {
        rows[row][axis] = spike;
    }
    let model = train(&rows, "--rate 400");
    model.warned("3 wild readings of y, z (-16.0, 0.0, 16.0): 0.csv (rows 900, 9000, 20000)");
    model.catches(&sensor.whining(6000));
}

#[test]
fn wild_readings_do_not_raise_a_tuned_threshold() {
    let sensor = Sensor::new();
    let model = train(&sensor.climate(600, 20.0), "");
    let tuned = model.tuned(&with_code(&sensor, 0.0, |row| row % 60 == 7));
    tuned.warned("10 wild readings of x");
    tuned.catches(&sensor.climate(300, 28.0));
}

#[test]
fn bad_seconds_are_named_by_their_rows_unless_all_is_kept() {
    let sensor = Sensor::new();
    let rows = [sensor.healthy(5120), sensor.shaking(512, 3.0, 47.0), sensor.healthy(40_000)];
    let model = train(&rows.concat(), "--rate 400");
    let named =
        model.warnings.split_once("unlike all the rest: 0.csv (rows ").expect("a warning").1;
    let mut numbers = named.split(['–', ',', ')']).map(|row| row.trim().parse::<usize>().unwrap());
    let (first, last) = (numbers.next().unwrap(), numbers.next().unwrap());
    assert!((4800..=5120).contains(&first) && (5631..6000).contains(&last), "{named}");
    model.catches(&sensor.whining(6000));
    model.catches(&sensor.shaking(6000, 1.3, 47.0));

    let model = train(&rows.concat(), "--rate 400 --keep-all");
    assert!(!model.warnings.contains("set aside"), "{}", model.warnings);
}

#[test]
fn a_few_recordings_of_the_fault_do_not_teach_it() {
    let sensor = Sensor::new();
    let recording = |index| if index % 50 == 7 { sensor.whining(512) } else { sensor.healthy(512) };
    let model = train_on_each(&Vec::from_iter((0..100).map(recording)), "--rate 400");
    model.warned("7.csv (rows 0–511), 57.csv (rows 0–511)");
    model.catches(&sensor.whining(6000));
}

#[test]
fn a_sensor_that_settles_after_power_on_hides_nothing() {
    let sensor = Sensor::new();
    let mut rows = sensor.climate(2000, 20.0);
    (0..40).for_each(|row| rows[row][0] += 60.0 * (-(row as f64) / 6.0).exp());
    let model = train(&rows, "--rate 1");
    model.warned("set aside");
    model.catches(&sensor.climate(300, 26.0));
}
