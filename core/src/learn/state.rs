//! One learned state. Its bytes are the same in RAM, in a stored baseline and in a model file.
//!
//! | bytes | holds, little-endian |
//! | --- | --- |
//! | 8 | the gain from a distance to a total, with 16 fraction bits |
//! | 2 | the windows that it was learned from |
//! | 2 | the share of a score that goes into the trend, with 16 fraction bits |
//! | 2 + 2 a feature | its mean, and its weight: 2^17 over its mean absolute deviation |

use super::dither::Dither;
use super::observation::{DOUBLING, Kind, Observation};
use crate::score::{Learned, fixed_product};

/// A feature's deviation times its weight. The weight is stored so that scoring never divides.
const WEIGHT_ONE: u32 = 1 << 17;
/// One deviation, and a distance of 1.
pub const ONE: u32 = 1 << 8;
/// A fall in a logarithm counts this many sixteenths of a rise: wear seldom makes a machine quieter.
const FALL: u32 = 11;
/// A logarithm starts with a deviation of 2 dB, which is that of noise in a band of a few bins,
const FIRST_LOG_DEVIATION: u32 = DOUBLING / 3;
/// and that guess counts as this many windows.
const GUESS_WINDOWS: u32 = 4;
/// However steady it proves, it keeps 0.24 dB, so that alone it can rise by about 1.3 dB.
const LEAST_LOG_DEVIATION: u32 = DOUBLING / 25;
/// A feature that changes alone reaches the least threshold at about this many deviations.
pub const TOLERATED_DEVIATIONS: u32 = 5;
/// A window moves a state no more than if each feature were this far out,
const CLIP: u32 = 4 * ONE;
/// once there is a guess at the deviation or this many windows have shown it.
const CLIP_FROM: u16 = 4;

/// A state's record.
#[derive(Clone, Copy)]
pub struct State<'s>(pub &'s [u8]);

impl<'s> State<'s> {
    /// The whole records in each of `lists`.
    pub fn each(lists: [&'s [u8]; 2], features: usize) -> impl Iterator<Item = Self> {
        let ([mut first, mut second], len) = (lists, Learned::state_len(features));
        core::iter::from_fn(move || {
            first.split_off(..len).or_else(|| second.split_off(..len)).map(Self)
        })
    }

    /// The total that it gives a window, in the units of the trained terms.
    pub fn total(self, window: &Observation) -> u64 {
        let gain = self.0.first_chunk().map_or(u64::MAX, |&bytes| u64::from_le_bytes(bytes));
        fixed_product(self.distance(window).into(), gain, 16)
    }

    /// The share of a score that goes into the trend, with 16 fraction bits. It brings the state's
    /// usual score down to the model's, which the warning level was set for.
    pub fn trend_share(self) -> u32 {
        let bytes = self.0.get(Learned::HEADER_LEN - 2..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |&bytes| u16::from_le_bytes(bytes).into())
    }

    /// Each feature's mean and weight.
    fn features(self) -> impl Iterator<Item = (i16, u16)> {
        self.0.get(Learned::HEADER_LEN..).unwrap_or_default().as_chunks().0.iter().map(parse)
    }

    /// The mean of the feature at `index`.
    pub fn mean(self, index: usize) -> Option<i16> {
        self.features().nth(index).map(|(mean, _)| mean)
    }

    /// The deviation of the feature at `index`.
    pub fn deviation(self, index: usize) -> Option<u32> {
        self.features().nth(index).and_then(|(_, weight)| WEIGHT_ONE.checked_div(weight.into()))
    }

    /// How many deviations out each feature is, in units of [`ONE`].
    pub fn deviations(self, window: &Observation) -> impl Iterator<Item = u32> {
        self.weighted(window, FALL)
    }

    /// How badly a window fits, in units of [`ONE`]. Gaussian noise gives about 2.
    pub fn distance(self, window: &Observation) -> u32 {
        self.distance_with(window, FALL)
    }

    /// The same with a fall counted in full, since a quieter speed is another state.
    pub fn even_distance(self, window: &Observation) -> u32 {
        self.distance_with(window, 16)
    }

    #[inline(always)]
    fn weighted(self, window: &Observation, fall: u32) -> impl Iterator<Item = u32> {
        let features = self.features().zip(&*window.values).zip(&*window.kinds);
        features.map(move |(((mean, weight), &value), &kind)| {
            let out = deviations_out(value, mean, weight);
            if value < mean && kind == Kind::LOGARITHM { out * fall / 16 } else { out }
        })
    }

    /// The mean of the squared deviations, which notices many features that move a little, plus a
    /// sixteenth of the largest, which notices one that moves alone.
    #[inline(never)]
    fn distance_with(self, window: &Observation, fall: u32) -> u32 {
        let (mut sum, mut largest) = (0u32, 0);
        for square in self.weighted(window, fall).map(|out| out * out / ONE) {
            (sum, largest) = (sum.saturating_add(square), largest.max(square));
        }
        sum.checked_div(window.values.len() as u32).unwrap_or(0).saturating_add(largest / 16)
    }
}

/// In units of [`ONE`], and within 16 bits so that it can be squared.
#[inline(always)]
fn deviations_out(value: i16, mean: i16, weight: u16) -> u32 {
    (u32::from(value.abs_diff(mean)) * u32::from(weight) / (WEIGHT_ONE / ONE)).min(u16::MAX.into())
}

fn parse(&[a, b, c, d]: &[u8; 4]) -> (i16, u16) {
    (i16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]))
}

fn emit(mean: i16, weight: u32) -> [u8; 4] {
    let ([a, b], [c, d]) = (mean.to_le_bytes(), (weight.clamp(1, 0xffff) as u16).to_le_bytes());
    [a, b, c, d]
}

fn features_mut(record: &mut [u8]) -> &mut [[u8; 4]] {
    record.get_mut(Learned::HEADER_LEN..).unwrap_or_default().as_chunks_mut().0
}

/// Makes the feature at `index` that of a new state at `window`. One that is no logarithm takes
/// the `deviation` given.
pub fn start(record: &mut [u8], window: &Observation, index: usize, deviation: u32) {
    let (Some(&value), Some(&kind)) = (window.values.get(index), window.kinds.get(index)) else {
        return;
    };
    let deviation = if kind == Kind::LOGARITHM { FIRST_LOG_DEVIATION } else { deviation };
    if let Some(slot) = features_mut(record).get_mut(index) {
        *slot = emit(value, WEIGHT_ONE / deviation.max(1));
    }
}

/// Takes `window` into the running means of a state, as its `count`th, from the second on.
pub fn absorb(record: &mut [u8], window: &Observation, count: u16, mut dither: Dither) {
    let step = (1 << 15) / i32::from(count).max(2);
    for ((slot, &value), &kind) in
        features_mut(record).iter_mut().zip(&*window.values).zip(&*window.kinds)
    {
        let (mean, weight) = parse(slot);
        let (guessed, greatest_weight) = match kind {
            Kind::LOGARITHM => (GUESS_WINDOWS, WEIGHT_ONE / LEAST_LOG_DEVIATION),
            // It started with the least deviation that it may have.
            Kind::OFFSET => (GUESS_WINDOWS, weight.into()),
            _ => (0, u32::MAX),
        };
        let mut out = deviations_out(value, mean, weight);
        let mut change = i32::from(value) - i32::from(mean);
        if out > CLIP && (guessed > 0 || count >= CLIP_FROM) {
            let reach = (CLIP / ONE * WEIGHT_ONE / u32::from(weight).max(1)) as i32;
            (out, change) = (CLIP, change.max(-reach).min(reach));
        }
        // Over n windows the deviation grows by a factor of 1 + (out − 1) / n. So the weight, which
        // is its reciprocal, grows by (1 − out) / (n − 1 + out) of itself.
        let earlier = u32::from(count).saturating_sub(1) + guessed;
        let growth = ((ONE as i32 - out as i32) << 15) / (earlier * ONE + out).max(ONE) as i32;
        let weight = i32::from(weight) + dither.round(i32::from(weight) * growth);
        let mean = i32::from(mean) + dither.round(change * step);
        *slot = emit(mean as i16, (weight.max(0) as u32).min(greatest_weight));
    }
}

/// Completes a state's record.
pub fn finish(record: &mut [u8], gain: u64, windows: u16, trend_share: u16) {
    let header = gain
        .to_le_bytes()
        .into_iter()
        .chain(windows.to_le_bytes())
        .chain(trend_share.to_le_bytes());
    record.iter_mut().zip(header).for_each(|(slot, byte)| *slot = byte);
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn means_and_deviations_are_as_exact_as_dithering_allows() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (kind, reach) in [(Kind::LOGARITHM, 200), (Kind::LOGARITHM, 900), (Kind::SAMPLE, 30)] {
            let mut record = vec![0; Learned::state_len(1)];
            for count in 1..=2000 {
                let values = &mut [-5000 + rng.random_range(-reach..=reach)];
                let window = Observation { values, kinds: &mut [kind] };
                match count {
                    1 => start(&mut record, &window, 0, 0),
                    _ => absorb(&mut record, &window, count, Dither::new(count.into())),
                }
            }
            // Even noise has a mean absolute deviation of half its reach.
            let (state, deviation) = (State(&record), f64::from(reach) / 2.0);
            // The kth rounding has a variance of deviation / k, and fades as k / n. So they add up
            // to half of the deviation. Sampling adds the noise's variance over n.
            let variance = deviation / 2.0 + f64::from(reach).powi(2) / 3.0 / 2000.0;
            assert!(f64::from(state.mean(0).unwrap() + 5000).abs() < 3.0 * variance.sqrt());
            assert!((f64::from(state.deviation(0).unwrap()) / deviation - 1.0).abs() < 1.0 / 7.0);
        }
    }

    #[test]
    fn extreme_windows_neither_wrap_nor_overflow() {
        for kind in [Kind::LOGARITHM, Kind::OFFSET, Kind::SAMPLE] {
            let (mut record, kinds) = (vec![0; Learned::state_len(1)], &mut [kind]);
            start(&mut record, &Observation { values: &mut [i16::MIN], kinds }, 0, 0);
            let window = Observation { values: &mut [i16::MAX], kinds };
            assert!(State(&record).distance(&window) > 30_000 * ONE);
            (2..99).for_each(|count| absorb(&mut record, &window, count, Dither::new(0)));
            assert!(State(&record).mean(0) > Some(i16::MIN));
        }
    }
}
