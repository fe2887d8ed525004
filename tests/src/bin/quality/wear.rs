//! How worn a bearing is in each file of its life, measured from the signal without misfit's features.
//!
//! The classes are model-labelled. Files between two classes are in neither, and are not judged.

use std::f64::consts::TAU;

/// The samples in each of the overlapping segments whose spectra are averaged.
const SEGMENT: usize = 512;
/// Third-octave bands begin here.
const LOWEST_HZ: f64 = 200.0;

/// The classes that one file is in.
#[derive(Clone, Copy)]
pub struct Wear {
    /// In the last nine files, no band has been 4 dB up, nor the RMS 1.5 dB.
    pub is_steady: bool,
    /// A band has been 10 dB up in most of them.
    pub has_risen: bool,
    /// The RMS has been 8 dB up in most of the last three.
    pub has_doubled: bool,
    /// In the last nine, no band has been 12 dB up, nor the RMS 4 dB.
    pub is_moderate: bool,
}

/// One file's levels in decibels: each channel's RMS, and each channel's bands.
#[derive(Default)]
pub struct Levels([Vec<f64>; 2]);

impl Levels {
    pub fn of(channels: &[Vec<f64>], rate_hz: f64) -> Self {
        let Self([mut overall, mut bands]) = Self::default();
        let decibels = |powers: &[f64]| 10.0 * (powers.iter().sum::<f64>() + 1e-20).log10();
        let bin = |band: i32| LOWEST_HZ * (f64::from(band) / 3.0).exp2() * SEGMENT as f64 / rate_hz;
        let edges = (0..18).map(|band| (bin(band).ceil() as usize).min(SEGMENT / 2));
        let mut edges = Vec::from_iter(edges.chain([SEGMENT / 2 + 1]));
        edges.dedup();
        for powers in channels.iter().map(|samples| spectrum(samples)) {
            overall.push(decibels(&powers));
            bands.extend(edges.array_windows().map(|&[low, high]| decibels(&powers[low..high])));
        }
        Self([overall, bands])
    }
}

/// The wear in each file after the first `trained`, whose 90th percentile a rise is counted from.
pub fn after_training(life: &[Levels], trained: usize) -> Vec<Wear> {
    let quantile = |files: &[Levels], kind: usize, index: usize, share: f64| {
        let mut levels = Vec::from_iter(files.iter().map(|file| file.0[kind][index]));
        levels.sort_by(f64::total_cmp);
        let place = share * (levels.len() - 1) as f64;
        let [below, above] = [place.floor(), place.ceil()].map(|at| levels[at as usize]);
        below + place.fract() * (above - below)
    };
    let normal = [0, 1].map(|kind| {
        Vec::from_iter(
            (0..life[0].0[kind].len()).map(|at| quantile(&life[..trained], kind, at, 0.9)),
        )
    });
    let wear = |end: usize| {
        let rises = |files: usize, share: f64| {
            [0, 1].map(|kind| {
                let rise =
                    |(at, normal)| quantile(&life[end - files..end], kind, at, share) - normal;
                normal[kind].iter().enumerate().map(rise).fold(f64::MIN, f64::max)
            })
        };
        let [rms, band] = rises(9, 1.0);
        Wear {
            is_steady: rms < 1.5 && band < 4.0,
            has_risen: rises(9, 0.5)[1] > 10.0,
            has_doubled: rises(3, 0.5)[0] > 8.0,
            is_moderate: rms < 4.0 && band < 12.0,
        }
    };
    (trained + 1..=life.len()).map(wear).collect()
}

/// Welch's estimate, with a Hann taper and half of each segment overlapping.
fn spectrum(samples: &[f64]) -> Vec<f64> {
    let mut powers = vec![0.0; SEGMENT / 2 + 1];
    for segment in samples.windows(SEGMENT).step_by(SEGMENT / 2) {
        let mean = segment.iter().sum::<f64>() / SEGMENT as f64;
        let taper = |at: i32| 0.5 - 0.5 * (TAU * f64::from(at) / SEGMENT as f64).cos();
        let tapered =
            segment.iter().zip(0..).map(|(sample, at)| [(sample - mean) * taper(at), 0.0]);
        for (power, [re, im]) in powers.iter_mut().zip(fourier(tapered.collect())) {
            *power += re * re + im * im;
        }
    }
    powers
}

fn fourier(points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let length = points.len();
    if length == 1 {
        return points;
    }
    let [even, odd] =
        [0, 1].map(|first| fourier(points[first..].iter().step_by(2).copied().collect()));
    let bin = |at: usize| {
        let ([a, b], [c, d]) = (even[at % (length / 2)], odd[at % (length / 2)]);
        let (sin, cos) = (-TAU * at as f64 / length as f64).sin_cos();
        [a + c * cos - d * sin, b + c * sin + d * cos]
    };
    (0..length).map(bin).collect()
}
