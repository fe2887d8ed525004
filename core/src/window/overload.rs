//! Tells a signal that outgrew the samples' range from a sensor that gives wild readings.
//!
//! A real signal passes through the values between the trained range and the limit, or else is so
//! strong that it clips at both ends. A wild reading or a stuck rail does neither.

/// Training readings span at most this many steps from end to end.
pub const TRAINED_SPAN: u32 = 8192;
/// One or two samples may be wild by themselves.
pub const ENOUGH_SAMPLES: u32 = 3;

/// Whether one channel's window shows a real signal that is too strong for it.
#[cold]
#[inline(never)]
pub fn is_overload(samples: &[i16]) -> bool {
    let unclipped = || samples.iter().filter(|&&sample| sample != i16::MIN && sample != i16::MAX);
    let (mut lowest, mut highest, mut sum) = (0, 0, 0);
    for &sample in samples {
        match sample {
            i16::MIN => lowest += 1,
            i16::MAX => highest += 1,
            _ => sum += i32::from(sample),
        }
    }
    // Measured from the window's own mean, since a relearned sensor may rest far from sample 0.
    let count = (samples.len() as u32).wrapping_sub(lowest + highest);
    let mean = sum.checked_div(count as i32).unwrap_or(0);
    let between = unclipped().filter(|&&sample| mean.abs_diff(sample.into()) > TRAINED_SPAN);
    lowest.min(highest).max(between.count() as u32) >= ENOUGH_SAMPLES
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(amplitude: f32, level: f32) -> Vec<i16> {
        (0..64u8).map(|at| (level + amplitude * (f32::from(at) * 0.7).sin()) as i16).collect()
    }

    #[test]
    fn a_strong_signal_or_a_knock_is_an_overload() {
        assert!(is_overload(&tone(34_000.0, 0.0)) && is_overload(&tone(1e9, 0.0)));
        let mut knock = tone(2000.0, 0.0);
        knock[20..25].copy_from_slice(&[i16::MAX, -25_000, 16_000, -11_000, 6000]);
        assert!(is_overload(&knock));
    }

    #[test]
    fn wild_readings_and_a_stuck_rail_are_not() {
        for level in [0.0, 20_000.0] {
            let mut samples = tone(4000.0, level);
            (samples[3], samples[9]) = (i16::MAX, i16::MIN);
            assert!(!is_overload(&samples));
            samples[30..].fill(i16::MAX);
            assert!(!is_overload(&samples));
        }
        assert!(!is_overload(&[i16::MIN; 64]));
    }
}
