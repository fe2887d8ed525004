//! The rotations, with 15 fraction bits. A shorter frame takes every second, fourth, … entry.

use core::f64::consts::TAU;

use super::point::{Point, pack};

/// The longest frame that any build takes.
pub const LONGEST: u16 = 2048;
/// The longest frame that the Cargo feature `fft16` takes without `spectrum`.
pub const SHORT_FRAME: u16 = 256;
/// The longest frame of a model that this build parses.
pub const MAX_FRAME: u16 = if cfg!(feature = "spectrum") { LONGEST } else { SHORT_FRAME };

/// The tables for frames of up to some length. They take 2.5 bytes a sample.
///
/// Only [`Self::of`] makes them, since the tuned loops rely on their lengths.
#[derive(Debug)]
pub struct Rotations {
    multiples: &'static [[Point; 3]],
    separating: &'static [Point],
}

/// The tables' entries, for so many complex points.
struct Tables<const QUARTER: usize, const HALF_AND_ONE: usize>;

impl<const QUARTER: usize, const HALF_AND_ONE: usize> Tables<QUARTER, HALF_AND_ONE> {
    const ROTATIONS: Rotations =
        Rotations { multiples: &Self::MULTIPLES, separating: &Self::SEPARATING };
    const MULTIPLES: [[Point; 3]; QUARTER] = {
        let (mut table, mut k, points) = ([[0; 3]; _], 0, 4 * QUARTER);
        while k < QUARTER {
            table[k] = [clockwise(k, points), clockwise(2 * k, points), clockwise(3 * k, points)];
            k += 1;
        }
        table
    };
    const SEPARATING: [Point; HALF_AND_ONE] = {
        let (mut table, mut k) = ([0; _], 0);
        while k < HALF_AND_ONE {
            table[k] = clockwise(k + 2 * QUARTER, 8 * QUARTER);
            k += 1;
        }
        table
    };
}

impl Rotations {
    /// The shortest that serve this frame.
    pub const fn of<const FRAME: usize>() -> &'static Self {
        match FRAME {
            ..=256 => &Tables::<32, 65>::ROTATIONS,
            257..=512 => &Tables::<64, 129>::ROTATIONS,
            513..=1024 => &Tables::<128, 257>::ROTATIONS,
            _ => &Tables::<256, 513>::ROTATIONS,
        }
    }

    /// The complex points of their longest frame, a power of two.
    pub fn points(&self) -> usize {
        4 * self.multiples.len()
    }

    /// For the passes: entry `k` turns clockwise by once, twice and three times `k / points`.
    pub fn multiples(&self) -> &[[Point; 3]] {
        self.multiples
    }

    /// For separating: entry `k`, up to `points / 2`, turns clockwise by half of `k / points`, and
    /// then by a quarter.
    pub fn separating(&self) -> &[Point] {
        self.separating
    }
}

/// The rotation by `steps / whole` of a turn. One is stored as 32,767.
const fn clockwise(steps: usize, whole: usize) -> Point {
    // `cos` and `sin` cannot run at compile time, so this sums the series of e^(−i·angle). Its 32nd
    // term is under 10⁻⁹ for any angle within a turn.
    let angle = TAU * steps as f64 / whole as f64;
    let (mut sum, mut term, mut n) = ([0.0; 2], [32_767.0, 0.0], 1);
    while n <= 32 {
        sum = [sum[0] + term[0], sum[1] + term[1]];
        term = [term[1] * angle / n as f64, -term[0] * angle / n as f64];
        n += 1;
    }
    // A cast cuts towards zero, so this rounds.
    pack([(sum[0] + 0.5f64.copysign(sum[0])) as i32, (sum[1] + 0.5f64.copysign(sum[1])) as i32])
}
