//! Seeded, made-up sensor data.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A source of standard normal numbers.
pub fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    move || random.sample(StandardNormal)
}

/// A three-axis accelerometer at 200 Hz on a machine that turns at `hz`, to the nearest 1/1024 g.
pub fn vibration(rows: usize, hz: f64, seed: u64) -> Vec<[f64; 3]> {
    let mut noise = noise(seed);
    let row = |index| {
        let phase = TAU * hz * index as f64 / 200.0;
        [0.2 * phase.sin(), 0.1 * phase.cos(), 1.0 + 0.05 * (2.0 * phase).sin()]
            .map(|g| ((g + 0.02 * noise()) * 1024.0).round() / 1024.0)
    };
    (0..rows).map(row).collect()
}

/// A CSV file with this header line.
pub fn csv(header: &str, rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> String {
    let line = |row: &[f64]| Vec::from_iter(row.iter().map(f64::to_string)).join(",") + "\n";
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &line(row.as_ref()))
}
