//! A code as seen from a state's origin, ready to be compared with many centres.
//!
//! With offsets `d`, and a centre of counts `c` in steps of `s`, the squared distance is
//!
//! ```text
//! Σ(d − s·c)² = Σd² + s·(s·Σc² − 2·Σd·c)
//! ```
//!
//! The first sum is the same for every centre, and the other two need only multiplications. All are
//! exact: 64 products of 16 bits by 8 stay within 2²⁸, and the bracket within 2³⁰.

use super::sums::{dot_and_norm, subtract};

/// The most values in a code.
pub const MAX_LEN: usize = 64;

/// Each value of a code less that of an origin, saturating.
pub struct Offsets<'r> {
    /// In the order that [`dot_and_norm`] wants.
    pub values: &'r [i16],
    /// The sum of their squares.
    pub energy: u64,
}

impl<'r> Offsets<'r> {
    #[inline(always)]
    pub fn new(code: &[i16], origin: &[[u8; 2]], room: &'r mut [i16]) -> Option<Self> {
        let values = room.get_mut(..code.len()).filter(|_| code.len() <= MAX_LEN)?;
        let energy = subtract(code, origin, values);
        Some(Self { values, energy })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// What the squared distance from a centre has more than [`Self::energy`]. `shift` is below 8.
    #[inline(always)]
    pub fn change_of_energy(&self, counts: &[u8], shift: u8) -> i64 {
        let (dot, norm) = dot_and_norm(self.values, counts);
        i64::from((norm << shift) - 2 * dot) * i64::from(1i32 << shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_is_exact_even_at_the_ends_of_every_range() {
        for (value, count, shift) in [(i16::MIN, 127, 7), (i16::MAX, -128, 7), (700, 87i8, 3)] {
            for len in [1, 7, 12, MAX_LEN] {
                let mut room = [0; MAX_LEN];
                let offsets = Offsets::new(&vec![value; len], &[[0; 2]; 64], &mut room).unwrap();
                let change = offsets.change_of_energy(&vec![count as u8; len], shift);
                let one = (i64::from(value) - (i64::from(count) << shift)).pow(2);
                assert_eq!(offsets.energy as i64 + change, one * len as i64);
            }
        }
    }
}
