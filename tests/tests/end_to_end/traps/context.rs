//! Conditions that explain a reading.

use std::f64::consts::TAU;

use misfit_core::{Status, Verdict};

use super::{Row, Sensor, Trained, train, train_on_each};

impl Sensor {
    /// The air's temperature, the load, and a bearing that lags behind the load, every ten minutes.
    fn plant(&self, days: usize, season: f64, hotter: f64) -> Vec<Row> {
        let (mut weather, mut load, mut warmth) = (0.0, 0.0, 6.0);
        self.rows(144 * days, |row, [a, b, c]| {
            (weather, load) = (0.99 * weather + 0.28 * a, 0.95 * load + 7.5 * b);
            warmth += 0.3 * (0.3 * load - warmth);
            let air = season + 4.0 * (TAU * row as f64 / 144.0).sin() + weather;
            [air, 60.0 + load, air + 28.0 + hotter + warmth + 0.3 * c]
        })
    }

    /// Two axes that shake with the square of the speed, and the speed.
    fn rotor(&self, count: usize, rpm: f64, imbalance: f64) -> Vec<Row> {
        self.rows(count, |row, [a, b, c]| {
            let (phase, size) = (TAU * rpm / 60.0 * row as f64 / 400.0, (rpm / 3000.0).powi(2));
            [
                imbalance * size * phase.sin() + 0.02 * a,
                0.5 * size * phase.cos() + 0.02 * b,
                rpm + 3.0 * c,
            ]
        })
    }
}

fn share(trained: &Trained, rows: Vec<Row>, is_on: fn(&Verdict) -> bool) -> f64 {
    let verdicts = trained.verdicts(&[rows]);
    verdicts.iter().filter(|verdict| is_on(verdict)).count() as f64 / verdicts.len() as f64
}

#[test]
fn summer_is_no_fault_and_hides_none() {
    let sensor = Sensor::new();
    let trained = train(&sensor.plant(40, 5.0, 0.0), "--rate 0.00167 --context x,y");
    for season in [5.0, 22.0, -10.0] {
        trained.accepts(&sensor.plant(10, season, 0.0));
        assert!(share(&trained, sensor.plant(10, season, 8.0), |it| it.alarm) > 0.95, "{season}");
    }
    // Without its lag, the load would leave the bearing a scatter of 2 degrees.
    trained.catches(&sensor.plant(10, 5.0, 2.5));
    let mut causes = trained
        .verdicts(&[sensor.plant(2, 22.0, 8.0)])
        .into_iter()
        .flat_map(|it| it.cause.features());
    let model = trained.file.model();
    assert!(causes.all(|feature| model.feature_name(feature).to_string().starts_with('z')));
}

#[test]
fn a_context_far_outside_is_named_and_neither_raises_nor_ends_an_alarm() {
    let sensor = Sensor::new();
    let trained = train(&sensor.plant(40, 5.0, 0.0), "--rate 0.00167 --context x,y");
    for (hotter, far) in [(0.0, 90.0), (0.0, 9e3), (8.0, 90.0)] {
        let mut rows = sensor.plant(2, 5.0, hotter);
        rows[144..].iter_mut().for_each(|row| row[0] = far);
        let last = *trained.verdicts(&[rows]).last().unwrap();
        assert_eq!(
            (last.status, last.anomalous, last.alarm),
            (Status::UnknownContext, false, hotter > 0.0)
        );
        let cause =
            trained.file.model().feature_name(last.cause.features().next().unwrap()).to_string();
        assert!(cause.starts_with(if hotter > 0.0 { 'z' } else { 'x' }), "{cause}");
    }
}

#[test]
fn a_speed_explains_the_vibration_between_those_that_were_trained() {
    let sensor = Sensor::new();
    let runs = [1200.0, 2100.0, 3000.0].map(|rpm| sensor.rotor(30_000, rpm, 1.0));
    let trained = train_on_each(&runs, "--rate 400 --context z");
    for rpm in [1200.0, 1700.0, 2100.0, 2600.0, 3050.0] {
        assert_eq!(
            share(&trained, sensor.rotor(2000, rpm, 1.0), |it| it.status == Status::Ok),
            1.0
        );
        trained.accepts(&sensor.rotor(20_000, rpm, 1.0));
        trained.catches(&sensor.rotor(6000, rpm, 2.0));
    }
    // What is normal at full speed is not at a lower one.
    let mut overloaded = sensor.rotor(6000, 3000.0, 1.0);
    overloaded.iter_mut().for_each(|row| row[2] -= 900.0);
    trained.catches(&overloaded);
    assert_eq!(
        share(&trained, sensor.rotor(2000, 0.0, 1.0), |it| it.status == Status::UnknownContext),
        1.0
    );
}

#[test]
fn a_doubt_does_not_pull_a_machine_out_of_its_state() {
    let sensor = Sensor::new();
    // A pump that is on or off follows the air less closely in summer than it did in winter.
    let pump = |season: f64, slope: f64| {
        sensor.rows(6000, |row, [a, b, c]| {
            let (air, is_on) =
                (season + 5.0 * (row as f64 / 23.0).sin() + a, (row / 50 % 2) as f64);
            [air, 30.0 * is_on + slope * air + 0.2 * b, 4.0 * is_on + 0.05 * c]
        })
    };
    let trained = train(&pump(0.0, 1.0), "--rate 0.01 --window 1 --context x");
    trained.accepts(&pump(20.0, 0.95));
    trained.catches(&pump(20.0, 1.5));
}
