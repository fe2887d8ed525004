//! The rotations, with 15 fraction bits. A shorter frame takes every second, fourth, … entry.

use core::f64::consts::TAU;

use super::point::{Point, pack};

/// The longest frame that any build takes.
pub const LONGEST: u16 = 2048;
/// The longest frame that the Cargo feature `fft16` takes without `spectrum`.
pub const SHORT_FRAME: u16 = 256;
/// The longest frame that this build has tables for. They take 2.5 bytes a sample.
pub const MAX_FRAME: u16 = if cfg!(feature = "spectrum") { LONGEST } else { SHORT_FRAME };
/// The complex points of that frame.
pub const MAX_POINTS: usize = MAX_FRAME as usize / 2;

/// For the passes: entry `k` turns clockwise by once, twice and three times `k / MAX_POINTS`.
pub static MULTIPLES: [[Point; 3]; MAX_POINTS / 4] = {
    let (mut table, mut k) = ([[0; 3]; _], 0);
    while k < table.len() {
        table[k] = [clockwise(2 * k), clockwise(4 * k), clockwise(6 * k)];
        k += 1;
    }
    table
};

/// For separating: entry `k` turns clockwise by `k / MAX_FRAME`, and then by a quarter.
pub static SEPARATING: [Point; MAX_POINTS / 2 + 1] = {
    let (mut table, mut k) = ([0; _], 0);
    while k < table.len() {
        table[k] = clockwise(k + MAX_POINTS / 2);
        k += 1;
    }
    table
};

/// The rotation by `steps / MAX_FRAME` of a turn. One is stored as 32,767.
const fn clockwise(steps: usize) -> Point {
    // `cos` and `sin` cannot run at compile time, so this sums the series of e^(−i·angle). Its 32nd
    // term is under 10⁻⁹ for any angle within a turn.
    let angle = TAU * steps as f64 / MAX_FRAME as f64;
    let (mut sum, mut term, mut n) = ([0.0; 2], [32_767.0, 0.0], 1);
    while n <= 32 {
        sum = [sum[0] + term[0], sum[1] + term[1]];
        term = [term[1] * angle / n as f64, -term[0] * angle / n as f64];
        n += 1;
    }
    // A cast cuts towards zero, so this rounds.
    pack([(sum[0] + 0.5f64.copysign(sum[0])) as i32, (sum[1] + 0.5f64.copysign(sum[1])) as i32])
}
