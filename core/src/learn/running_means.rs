//! How a state takes in one window after another: running means of each feature and its deviation.

use super::dither::Dither;
use crate::features::{DOUBLING, Kind};
use crate::score::Learned;
use crate::score::learned::{ONE, WEIGHT_ONE, deviations_out, parse};
use crate::score::observation::Observation;

/// A logarithm starts with a deviation of 2 dB, which is that of noise in a band of a few bins,
const FIRST_LOG_DEVIATION: u32 = DOUBLING / 3;
/// and that guess counts as this many windows.
const GUESS_WINDOWS: u32 = 4;
/// However steady it proves, it keeps 0.24 dB, so that alone it can rise by about 1.3 dB.
const LEAST_LOG_DEVIATION: u32 = DOUBLING / 25;
/// A window moves a state no more than if each feature were this far out,
const CLIP: u32 = 4 * ONE;
/// once there is a guess at the deviation or this many windows have shown it.
const CLIP_FROM: u16 = 4;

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
    let deviation = if kind.is_logarithm() { FIRST_LOG_DEVIATION } else { deviation };
    if let Some(slot) = features_mut(record).get_mut(index) {
        *slot = emit(value, WEIGHT_ONE / deviation.max(1));
    }
}

/// Takes `window` into the running means of a state, as its `count`th, from the second on.
pub fn absorb(record: &mut [u8], window: &Observation, count: u16, mut dither: Dither) {
    let step = (1 << 15) / i32::from(count).max(2);
    for ((slot, &value), &kind) in
        features_mut(record).iter_mut().zip(&*window.values).zip(window.kinds)
    {
        let (mean, weight) = parse(slot);
        let (guessed, greatest_weight) = match kind {
            _ if kind.is_logarithm() => (GUESS_WINDOWS, WEIGHT_ONE / LEAST_LOG_DEVIATION),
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

/// Replaces each of a state's means with what `new` makes of its index and the old one.
pub fn change_means(record: &mut [u8], new: &mut dyn FnMut(usize, i16) -> i16) {
    for (index, slot) in features_mut(record).iter_mut().enumerate() {
        let (mean, weight) = parse(slot);
        *slot = emit(new(index, mean), weight.into());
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
    use crate::score::learned::LearnedState;

    #[test]
    fn means_and_deviations_are_as_exact_as_dithering_allows() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (kind, reach) in [(Kind::BAND, 200), (Kind::BAND, 900), (Kind::SAMPLE, 30)] {
            let mut record = vec![0; Learned::state_len(1)];
            for count in 1..=2000 {
                let values = &mut [-5000 + rng.random_range(-reach..=reach)];
                let window = Observation { values, kinds: &[kind] };
                match count {
                    1 => start(&mut record, &window, 0, 0),
                    _ => absorb(&mut record, &window, count, Dither::new(count.into())),
                }
            }
            // Even noise has a mean absolute deviation of half its reach.
            let (state, deviation) = (LearnedState(&record), f64::from(reach) / 2.0);
            // The kth rounding has a variance of deviation / k, and fades as k / n. So they add up
            // to half of the deviation. Sampling adds the noise's variance over n.
            let variance = deviation / 2.0 + f64::from(reach).powi(2) / 3.0 / 2000.0;
            assert!(f64::from(state.mean(0).unwrap() + 5000).abs() < 3.0 * variance.sqrt());
            assert!((f64::from(state.deviation(0).unwrap()) / deviation - 1.0).abs() < 1.0 / 7.0);
        }
    }

    #[test]
    fn extreme_windows_neither_wrap_nor_overflow() {
        for kind in [Kind::BAND, Kind::OFFSET, Kind::SAMPLE] {
            let (mut record, kinds) = (vec![0; Learned::state_len(1)], &[kind]);
            start(&mut record, &Observation { values: &mut [i16::MIN], kinds }, 0, 0);
            let window = Observation { values: &mut [i16::MAX], kinds };
            assert!(LearnedState(&record).distance(&window) > 30_000 * ONE);
            (2..99).for_each(|count| absorb(&mut record, &window, count, Dither::new(0)));
            assert!(LearnedState(&record).mean(0) > Some(i16::MIN));
        }
    }
}
