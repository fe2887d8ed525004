//! Chooses a spectrum's frames and bands.

use misfit_core::internals::features::{
    BandShape, Block, Fft, Frames, MIN_FRAME, Spacing, Spectrum,
};

use super::{AUDIO_HZ, Chooser, MOST_FEATURES};
use crate::plan::options::Features;

/// Mel features stack this many frames, which shows how a sound changes within a window.
const STACKED_FRAMES: u16 = 4;
/// Shafts turn at 10 Hz and up, so a band this wide tells a shaft's turn from its second harmonic.
const NARROWEST_HZ: f64 = 10.0;
/// The taper spreads a tone over its neighbours, so a band of one bin would resolve no more.
const NARROWEST_BINS: f64 = 2.0;
/// This frame has bins of 10 Hz at 20 kHz, and its FFT takes 8 KB.
pub const LONGEST_FRAME: u16 = 2048;

/// A [`Spectrum`] that owns its edges.
pub struct Bands {
    frame: u16,
    stride: u16,
    frames: Frames,
    shape: BandShape,
    edges: Vec<u8>,
}

impl Bands {
    pub fn block(&self) -> Block<'_> {
        let &Self { frame, stride, frames, shape, ref edges } = self;
        Block::Spectrum(Spectrum {
            frame,
            stride,
            frames,
            shape,
            edges,
            fft: Fft::Bits32,
            kept_frames: 0,
        })
    }
}

impl Chooser<'_> {
    /// The bands for `window`, half as many for each of the `halvings`; or none if too few are left.
    pub(super) fn bands(&self, window: u16, halvings: u32) -> Option<Bands> {
        let (options, layout) = (self.options, &self.dataset.layout);
        let stacked = options.features == Features::Mel;
        // The flags for bands ask for equal or logarithmic ones, though equal ones never suit sound.
        let is_left_open = options.features == Features::Auto
            && !options.log_bands
            && (options.bands.is_none() || self.is_audio());
        let widening_at_hz = layout.rate_hz.filter(|_| is_left_open);
        // Several short frames are steadier than one long one and need a smaller FFT, but only a
        // long one resolves narrow bands.
        let short_frame = window.min(if window < 2048 { 512 } else { 1024 });
        let frame = match widening_at_hz {
            _ if stacked => (window / 2).clamp(MIN_FRAME, 1024),
            Some(_) if halvings == 0 => window.min(LONGEST_FRAME),
            _ => short_frame,
        };
        let spare = window - frame;
        let steps = if stacked { STACKED_FRAMES - 1 } else { spare.div_ceil(frame / 2) };

        // A band's energy is too noisy unless it sums about eight bins, on average.
        let copies = layout.count * usize::from(if stacked { STACKED_FRAMES } else { 1 });
        let affordable = (MOST_FEATURES / copies).clamp(4, 32) as u16;
        let count = match (frame.next_power_of_two() / 16).clamp(4, affordable) >> halvings {
            _ if options.bands.is_some() => options.bands?,
            ..4 if self.wants_bands => 4,
            ..4 => return None,
            count => count,
        };
        let spacing = match layout.rate_hz {
            _ if options.log_bands => Spacing::Log,
            rate_hz if stacked => Spacing::Mel { rate_hz: rate_hz.unwrap_or(2.0 * AUDIO_HZ) },
            _ => Spacing::Linear,
        };
        let edges = match widening_at_hz.and_then(|hz| widening_edges(frame, hz, count)) {
            Some(edges) => edges.into_iter().flat_map(u16::to_le_bytes).collect(),
            None => spacing.edges(frame, count).collect(),
        };
        Some(Bands {
            frame,
            stride: (spare / steps.max(1)).max(1),
            frames: if stacked { Frames::Stacked } else { Frames::Averaged },
            shape: spacing.shape(),
            edges,
        })
    }
}

/// The edges of `count` bands that begin narrow, and widen by one factor until they fill the
/// spectrum. There are none if equal bands are as narrow.
fn widening_edges(frame: u16, rate_hz: f32, count: u16) -> Option<Vec<u16>> {
    let fft_len = f64::from(frame.next_power_of_two());
    let (bins, first) = (fft_len / 2.0, NARROWEST_HZ / f64::from(rate_hz) * fft_len);
    let first = first.max(NARROWEST_BINS);
    if count < 2 || first * f64::from(count) >= bins {
        return None;
    }
    let widths = |factor: f64| {
        std::iter::successors(Some(first), move |width| Some(width * factor)).take(count.into())
    };
    // The total width rises with the factor, so bisection finds it.
    let (mut low, mut high) = (1.0, bins);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = (low + high) / 2.0;
        *(if widths(middle).sum::<f64>() < bins { &mut low } else { &mut high }) = middle;
    }
    // Bin 0 holds only what is left of the mean.
    let upper_edges = widths(low).scan(1.0, |edge: &mut f64, width| {
        *edge += width;
        Some(edge.round() as u16)
    });
    Some([1].into_iter().chain(upper_edges).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_begin_narrow_and_fill_the_spectrum() {
        // At 20 kHz the first bands are 10 to 29, 29 to 49 and 49 to 78 Hz.
        assert_eq!(widening_edges(2048, 20e3, 32).unwrap()[..4], [1, 3, 5, 8]);
        for (frame, rate_hz, count) in [(2048, 48e3, 2), (1000, 4e3, 32), (256, 400.0, 16)] {
            let edges = widening_edges(frame, rate_hz, count).unwrap();
            assert_eq!(edges.len(), usize::from(count) + 1);
            assert_eq!(edges.last(), Some(&(frame.next_power_of_two() / 2 + 1)));
            assert!(edges.array_windows().all(|[low, high]| high - low >= 2), "{edges:?}");
        }
    }

    #[test]
    fn equal_bands_stay_where_they_are_narrow_enough() {
        assert_eq!(widening_edges(200, 200.0, 16), None);
        assert_eq!(widening_edges(64, 16e3, 16), None);
    }
}
