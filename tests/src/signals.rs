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

/// A 16-bit WAV file in which `full_scale` is 1.0.
pub fn wav<const N: usize>(rows: &[[f64; N]], rate_hz: u32, full_scale: f64) -> Vec<u8> {
    let sample = |reading: &f64| ((reading / full_scale * 32_768.0).round() as i16).to_le_bytes();
    let sound = Vec::from_iter(rows.as_flattened().iter().flat_map(sample));
    let (size, frame) = (sound.len() as u32, 2 * N as u32);
    // Each 32 bits with two fields: PCM and the channels, and the bytes of a frame and 16 bits.
    let format = [16, 1 | (N as u32) << 16, rate_hz, rate_hz * frame, frame | 16 << 16];
    let (format, [whole, size]) =
        (format.map(u32::to_le_bytes), [36 + size, size].map(u32::to_le_bytes));
    [b"RIFF", &whole[..], b"WAVEfmt ", format.as_flattened(), b"data", &size, &sound].concat()
}
