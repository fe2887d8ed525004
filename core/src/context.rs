//! Channels that explain the others, such as the load or the air's temperature.
//!
//! ```text
//! feature − Σ effect(input of each term), give or take Σ doubt(input of each term) → scale
//! ```
//!
//! A term is a table with a row at each of a few *knots* of its input, and is linear between them. A
//! row holds the effect on every feature, and the doubt about it. So the trainer alone decides how
//! the effect bends, and how careful to be between and beyond the values that it has seen.

use serde::{Deserialize, Serialize};

use crate::error::{Error, require};

type Word = [u8; 4];

/// What a model knows of its context. One without any has no bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context<'a> {
    /// For each feature, the power of two that its effects count in, or else [`Self::OWN`].
    pub shifts: &'a [u8],
    /// The terms, back to back: a [`Head`] and then its rows.
    pub terms: &'a [u8],
}

/// The front of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// The feature that holds the context's reading.
    pub feature: u16,
    /// What the input is: [`Self::READING`], [`Self::AGE`], or else how far the reading is from its
    /// running mean, which moves by `input / 65536` of the way each window. That is how a bearing's
    /// temperature lags behind its load.
    pub input: u16,
    /// The rows that follow: each is its knot's `i32`, and an `i16` effect and a `u16` doubt a feature.
    pub knots: u32,
}

impl Head {
    /// The input is the reading. Beyond the outer knots the context is unknown.
    pub const READING: u16 = 0;
    /// The input is the number of earlier windows in the running means.
    pub const AGE: u16 = u16::MAX;

    /// The bytes that [`Context::terms`] holds.
    #[cfg(feature = "internals")]
    pub fn emit(self) -> [u8; 8] {
        bytemuck::cast([u32::from(self.feature) | u32::from(self.input) << 16, self.knots])
    }
}

/// Where the latest window lies in a term. It is kept in lent words.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Place {
    running_mean: i32,
    /// The word at which the row before it has its first feature.
    row: u32,
    /// How far it is on to the next row, with 15 fraction bits.
    fraction: i32,
}

impl<'a> Context<'a> {
    /// In place of a shift: the feature is of a context channel, and so is never at fault.
    pub const OWN: u8 = u8::MAX;
    /// With this, an effect is as large as a feature can be.
    const MOST_SHIFT: u8 = 8;
    /// With more, their sum could outgrow 32 bits.
    const MOST_TERMS: usize = 64;

    /// Whether the model has any, and this build can use it.
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        cfg!(feature = "context") && !self.shifts.is_empty()
    }

    /// Whether the feature at `index` is of a context channel.
    #[inline(always)]
    pub fn owns(&self, index: usize) -> bool {
        cfg!(feature = "context") && self.shifts.get(index) == Some(&Self::OWN)
    }

    #[inline(always)]
    pub(crate) fn check(&self, features: usize) -> Result<(), Error> {
        match self.shifts {
            [] => Ok(()),
            _ if cfg!(feature = "context") => require(self.fits(features)),
            _ => Err(Error::MissingFeature { name: "context" }),
        }
    }

    #[inline(never)]
    fn fits(&self, features: usize) -> bool {
        let (mut bytes, mut terms) = (0, 0);
        for (head, _, rows) in self.terms() {
            if head.knots < 2 || usize::from(head.feature) >= features {
                return false;
            }
            (bytes, terms) = (bytes + 8 + size_of_val(rows), terms + 1);
        }
        (self.shifts.len(), self.terms.len()) == (features, bytes)
            && terms <= Self::MOST_TERMS
            && self.shifts.iter().all(|&shift| shift <= Self::MOST_SHIFT || shift == Self::OWN)
    }

    /// Each whole term: its head, the word at which its rows begin, and the rows.
    pub fn terms(&self) -> impl Iterator<Item = (Head, usize, &'a [Word])> + use<'a> {
        let (words, row_len) = (self.terms.as_chunks().0, 1 + self.shifts.len());
        let mut rest = words;
        core::iter::from_fn(move || {
            let &[first, knots] = rest.split_off(..2)? else { return None };
            let [first, knots] = [first, knots].map(u32::from_le_bytes);
            let head = Head { feature: first as u16, input: (first >> 16) as u16, knots };
            let at = words.len() - rest.len();
            Some((head, at, rest.split_off(..row_len.checked_mul(knots as usize)?)?))
        })
    }

    /// The words of state that [`Self::follow`] takes. A stream starts with a zero in the first.
    #[inline(never)]
    pub fn state_words(&self) -> usize {
        1 + 3 * self.terms().count()
    }

    /// Takes in a window's `features`. If a context is far outside its training, it gives that feature.
    #[inline(never)]
    pub fn follow(&self, features: &[i32], state: &mut [i32]) -> Option<u16> {
        let (age, places) = state.split_first_mut()?;
        let places: &mut [Place] = bytemuck::try_cast_slice_mut(places).ok()?;
        let (row_len, mut unknown) = (1 + self.shifts.len(), None);
        for ((head, at, rows), place) in self.terms().zip(places) {
            let reading = *features.get(usize::from(head.feature))?;
            let input = match head.input {
                Head::READING => reading,
                Head::AGE => *age,
                gain => {
                    let mean = if *age == 0 { reading } else { place.running_mean };
                    let step = (i64::from(reading - mean) * i64::from(gain) + (1 << 15)) >> 16;
                    place.running_mean = mean + step as i32;
                    reading - place.running_mean
                }
            };
            let knot = |row: usize| rows.get(row * row_len).map(|&it| i32::from_le_bytes(it));
            let mut row = 0;
            while knot(row + 2).is_some() && knot(row + 1)? <= input {
                row += 1;
            }
            let (low, high) = (knot(row)?, knot(row + 1)?);
            if head.input == Head::READING && !(low..=high).contains(&input) {
                unknown = Some(head.feature);
            }
            // Both lose as many bits as keep the division within 32.
            let (along, width) = (input.min(high).max(low).abs_diff(low), high.abs_diff(low));
            let dropped = 16u32.saturating_sub(width.leading_zeros());
            place.fraction = ((along >> dropped << 15) / (width >> dropped).max(1)) as i32;
            place.row = (at + row * row_len + 1) as u32;
        }
        // A reading that may be wild must not linger in the running means.
        *age = if unknown.is_some() { 0 } else { age.saturating_add(1) };
        unknown
    }

    /// The effect of the latest window's context on the feature at `index`, and the doubt about it.
    /// A context's own feature has neither.
    #[inline(never)]
    pub fn effect(&self, index: usize, state: &[i32]) -> Option<[i32; 2]> {
        let shift = *self.shifts.get(index).filter(|&&shift| shift <= Self::MOST_SHIFT)?;
        let places = state.get(1..).and_then(|places| bytemuck::try_cast_slice(places).ok());
        let (words, mut sums) = (self.terms.as_chunks().0, [0; 2]);
        for &Place { row, fraction, .. } in places.unwrap_or_default() {
            let [before, after] = [0, 1 + self.shifts.len()].map(|next| {
                let [a, b, c, d] =
                    words.get(row as usize + next + index).copied().unwrap_or_default();
                [i16::from_le_bytes([a, b]).into(), i32::from(u16::from_le_bytes([c, d]))]
            });
            for ((sum, before), after) in sums.iter_mut().zip(before).zip(after) {
                *sum += (before << shift) + (((after - before) * fraction) >> (15 - shift));
            }
        }
        Some(sums)
    }
}

#[cfg(all(test, feature = "internals", feature = "context"))]
mod tests {
    use super::*;

    const SHIFTS: &[u8] = &[Context::OWN, 2];

    /// A term for a reading and one feature, from each knot with that feature's effect and doubt.
    fn term(input: u16, rows: &[(i32, i16, u16)]) -> Vec<u8> {
        let mut bytes = Head { feature: 0, input, knots: rows.len() as u32 }.emit().to_vec();
        for (knot, effect, doubt) in rows {
            bytes.extend(knot.to_le_bytes().into_iter().chain([0; 4]));
            bytes.extend(effect.to_le_bytes().into_iter().chain(doubt.to_le_bytes()));
        }
        bytes
    }

    /// The effect on the second feature and its doubt, at each of the `readings` that is known.
    fn effects<const N: usize>(terms: &[u8], readings: [i32; N]) -> [Option<[i32; 2]>; N] {
        let context = Context { shifts: SHIFTS, terms };
        context.check(2).unwrap();
        let mut state = vec![0; context.state_words()];
        readings.map(|reading| {
            let unknown = context.follow(&[reading, 0], &mut state);
            assert_eq!(context.effect(0, &state), None);
            context.effect(1, &state).filter(|_| unknown.is_none())
        })
    }

    #[test]
    fn a_term_is_linear_between_its_knots_and_unknown_beyond_them() {
        let terms = term(Head::READING, &[(0, 0, 0), (100, 50, 0), (1_000_100, -50, 20)]);
        let expected = [[0, 0], [100, 0], [200, 0], [0, 40], [-200, 80]].map(Some);
        assert_eq!(effects(&terms, [0, 50, 100, 500_100, 1_000_100]), expected);
        assert_eq!(effects(&terms, [-1, 1_000_101]), [None; 2]);
    }

    #[test]
    fn a_lag_fades_and_so_does_the_doubt_after_a_start() {
        let lag = term(1 << 15, &[(-1024, 256, 0), (1024, -256, 0)]);
        assert_eq!(effects(&lag, [0, 512, 512, 512]), [0, -256, -128, -64].map(|it| Some([it, 0])));
        let start = term(Head::AGE, &[(0, 0, 10), (2, 0, 0)]);
        assert_eq!(effects(&start, [0; 4]), [40, 20, 0, 0].map(|it| Some([0, it])));
    }

    #[test]
    fn the_widest_tables_do_not_wrap_and_broken_ones_are_refused() {
        let widest = term(Head::READING, &[(i32::MIN, i16::MIN, 0), (0, i16::MAX, u16::MAX)]);
        assert_eq!(effects(&widest.repeat(64), [0]), [Some([256 * 32_767, 256 * 65_535])]);
        for terms in [&widest[1..], &widest.repeat(65), &term(0, &[(0, 0, 0)])] {
            assert_eq!(Context { shifts: SHIFTS, terms }.check(2), Err(Error::Malformed));
        }
    }
}
