//! The means of equal parts of a window: the course of a slow cycle.

use super::feature::{Feature, LEVEL_ONE};
use super::moments::{FRACTION, Moments};

/// Where the segment at `index` begins. Lengths differ by at most one sample.
fn start(index: usize, count: usize, window: usize) -> usize {
    index * window / count.max(1)
}

/// Writes the mean of each segment, of which there are as many as `out` holds.
#[inline(never)]
pub fn measure(samples: &[i16], out: &mut [i32]) {
    let (count, window) = (out.len(), samples.len());
    for (index, out) in out.iter_mut().enumerate() {
        let segment = samples.get(start(index, count, window)..start(index + 1, count, window));
        *out = Moments::of(segment.unwrap_or_default()).mean >> (FRACTION - LEVEL_ONE.ilog2());
    }
}

/// The segment at `index` among `count`.
pub fn describe(index: usize, count: u16, window: u16) -> Feature {
    let [first, end] = [index, index + 1].map(|at| start(at, count.into(), window.into()) as u16);
    Feature::Segment { first, last: end.saturating_sub(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_cover_the_window_and_give_their_means() {
        let mut means = [0; 3];
        measure(&[1, 2, -5, -5, -5, i16::MAX, i16::MAX, i16::MAX], &mut means);
        assert_eq!(means, [3 * LEVEL_ONE / 2, -5 * LEVEL_ONE, 32_767 * LEVEL_ONE]);
        assert_eq!(describe(1, 3, 8), Feature::Segment { first: 2, last: 4 });
    }
}
