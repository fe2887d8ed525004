//! Every feature against its definition in `f64`. The bounds are those of `docs/features.md`.

use std::f64::consts::{PI, TAU};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::spectrum::{BandShape, Fft, Frames, Spectrum};
use super::{Block, Feature, LEVEL_ONE, LOG_ONE, Recipe, Statistics};
use crate::Error;
use crate::encoding::List;

const NOISE_VARIANCE: f64 = 0.25;
const DECIBELS_PER_DOUBLING: f64 = 6.0206;

fn extract(recipe: Recipe, samples: &[i16]) -> Vec<i32> {
    let window = samples.len() as u16;
    assert_eq!(recipe.check(window), Ok(()));
    let mut out = vec![i32::MIN; recipe.features_per_channel(window)];
    recipe.extract(samples, &mut [], &mut out, &mut vec![-1; recipe.scratch_words(window)]);
    assert!(out.iter().all(|feature| feature.unsigned_abs() <= 1 << 23));
    out
}

fn doublings(feature: i32) -> f64 {
    f64::from(feature) / f64::from(LOG_ONE)
}

fn recipe_of(blocks: &[Block]) -> Recipe<'static> {
    Recipe::new(List::emit::<Vec<u8>>(blocks).leak())
}

fn statistics(statistics: Statistics) -> Recipe<'static> {
    recipe_of(&[Block::Statistics(statistics)])
}

fn bands(spectrum: Spectrum) -> Recipe {
    recipe_of(&[Block::Spectrum(spectrum)])
}

fn one_frame(frame: u16, edges: &[u8]) -> Spectrum<'_> {
    Spectrum {
        frame,
        stride: 1,
        frames: Frames::Averaged,
        shape: BandShape::Rectangular,
        edges,
        fft: Fft::Bits32,
        kept_frames: 0,
    }
}

fn bytes(edges: impl IntoIterator<Item = u16>) -> Vec<u8> {
    edges.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn signal(length: usize, mut at: impl FnMut(f64) -> f64) -> Vec<i16> {
    (0..length).map(|t| at(t as f64).round() as i16).collect()
}

/// Noise, tones and knocks from one count to full scale, and the extremes of the range.
fn windows(length: usize) -> Vec<Vec<i16>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(length as u64);
    let mut all = Vec::new();
    for size in [1.0, 30.0, 4000.0, 32000.0] {
        let offset = rng.random_range(-1.0..1.0) * (32767.0 - size);
        let pitch = rng.random_range(0.1..3.0);
        let mut noise = || size * rng.random_range(-1.0..1.0);
        all.push(signal(length, |_| offset + noise()));
        all.push(signal(length, |t| offset + 0.9 * size * (pitch * t).sin() + 0.01 * noise()));
        all.push(signal(length, |t| offset + 0.7 * size * (pitch * t).sin().signum()));
        all.push(signal(length, |t| offset + noise() * if t % 97.0 == 5.0 { 1.0 } else { 0.02 }));
    }
    for sign in [-1e5, 1e5] {
        all.push(signal(length, |_| sign));
        all.push(signal(length, |t| if t == (length / 2) as f64 { -sign } else { sign }));
        all.push(signal(length, |t| if t % 2.0 == 0.0 { -sign } else { sign }));
        all.push(signal(length, |t| if t % 4.0 < 2.0 { -sign } else { sign }));
    }
    all
}

fn centred(samples: &[i16]) -> (f64, Vec<f64>) {
    let mean = samples.iter().map(|&x| f64::from(x)).sum::<f64>() / samples.len() as f64;
    (mean, samples.iter().map(|&x| f64::from(x) - mean).collect())
}

/// The power in each bin of a tapered frame, in counts².
fn exact_bins(frame: &[i16]) -> Vec<f64> {
    let (length, n) = (frame.len() as f64, frame.len().next_power_of_two());
    let circle: Vec<_> = (0..n).map(|t| (TAU * t as f64 / n as f64).sin_cos()).collect();
    let taper = |(t, x)| x * (PI * t as f64 / length).sin().powi(2);
    let tapered: Vec<f64> = centred(frame).1.into_iter().enumerate().map(taper).collect();
    let power = |k: usize| {
        let (re, im) = tapered.iter().enumerate().fold((0.0, 0.0), |(re, im), (t, x)| {
            let (sin, cos) = circle[(k * t) & (n - 1)];
            (re + x * cos, im + x * sin)
        });
        2.0 * ((re * re + im * im) / (0.375 * length) + NOISE_VARIANCE) / n as f64
    };
    (0..=n / 2).map(power).collect()
}

/// The power in each band of each frame, or of their average, in counts².
fn exact_bands(spectrum: &Spectrum, samples: &[i16]) -> Vec<Vec<f64>> {
    let edges: Vec<f64> = spectrum.edges().map(|edge| edge as f64).collect();
    let weight = |edges: &[f64], k: f64| match *edges {
        [low, high] => f64::from((low..high).contains(&k)),
        [low, top, high] => ((k - low) / (top - low)).min((high - k) / (high - top)).max(0.0),
        _ => unreachable!(),
    };
    let of_frame = |frame| {
        let bins = exact_bins(frame);
        let band = |edges| (0..).zip(&bins).map(|(k, bin)| weight(edges, k.into()) * bin).sum();
        edges.windows(spectrum.shape.span() + 1).map(band).collect()
    };
    let newest_first = samples.windows(spectrum.frame.into()).rev().step_by(spectrum.stride.into());
    let frames: Vec<Vec<f64>> = newest_first.rev().map(of_frame).collect();
    let average =
        |band| frames.iter().map(|f: &Vec<f64>| f[band]).sum::<f64>() / frames.len() as f64;
    match spectrum.frames {
        Frames::Averaged => vec![(0..frames[0].len()).map(average).collect()],
        Frames::Stacked => frames,
    }
}

#[track_caller]
fn assert_errors(name: &str, errors: &[f64], worst_bound: f64, rms_bound: f64) {
    let worst = errors.iter().fold(0.0, |worst, error| error.abs().max(worst));
    let rms = (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    println!("{name}: worst {worst:.5}, RMS {rms:.5} over {}", errors.len());
    assert!(worst <= worst_bound && rms <= rms_bound, "{name}: worst {worst}, RMS {rms}");
}

#[test]
fn statistics_match_their_definitions() {
    let lengths = [1, 2, 3, 7, 24, 100, 256, 1001];
    assert_statistics(&lengths, [(0.004, 0.002), (0.001, 0.0003), (0.01, 0.002), (0.2, 0.04)]);
}

#[test]
fn the_longest_windows_lose_a_little_of_peak_and_kurtosis() {
    let lengths = [4096, 65535];
    assert_statistics(&lengths, [(0.004, 0.002), (0.001, 0.0003), (0.07, 0.02), (1.6, 0.5)]);
}

/// `bounds` are the worst and the RMS error of each statistic.
fn assert_statistics(lengths: &[usize], bounds: [(f64, f64); 4]) {
    let mut errors = [const { Vec::new() }; 4];
    for samples in lengths.iter().copied().flat_map(windows) {
        let (mean, distances) = centred(&samples);
        let moment = |n| distances.iter().map(|d| d.powi(n)).sum::<f64>() / samples.len() as f64;
        let variance = moment(2) + NOISE_VARIANCE;
        let peak = distances.iter().fold(0.0, |peak, d| d.abs().max(peak)).hypot(1.5);
        let kurtosis = 3.0 + (moment(4) - 3.0 * moment(2).powi(2)) / variance.powi(2);

        let found = extract(statistics(Statistics::ALL), &samples);
        errors[0].push(f64::from(found[0]) / f64::from(LEVEL_ONE) - mean);
        errors[1].push((doublings(found[1]) - variance.log2() / 2.0) * DECIBELS_PER_DOUBLING);
        errors[2].push((doublings(found[2]) - peak.log2()) * DECIBELS_PER_DOUBLING);
        errors[3].push((doublings(found[3]).exp2() / kurtosis - 1.0) * 100.0);
    }
    let names = ["level, counts", "RMS, dB", "peak, dB", "kurtosis, %"];
    for ((name, errors), (worst, rms)) in names.iter().zip(errors).zip(bounds) {
        assert_errors(name, &errors, worst, rms);
    }
}

#[test]
fn bands_match_their_definitions() {
    use {BandShape::*, Frames::*};
    // By how far a band lies under the strongest of its frame: up to 40 dB, and 40 to 70 dB.
    let mut errors = [const { Vec::new() }; 2];
    for (window, frame, stride, frames, shape) in [
        (16, 16, 1, Averaged, Rectangular),
        (25, 25, 1, Stacked, Triangular),
        (100, 100, 1, Averaged, Rectangular),
        (256, 256, 1, Averaged, Rectangular),
        (300, 64, 32, Averaged, Rectangular),
        (1100, 32, 1, Averaged, Triangular),
        (1000, 400, 160, Stacked, Triangular),
        (1024, 1024, 1, Averaged, Rectangular),
        (2000, 2000, 1, Averaged, Triangular),
        (4096, 4096, 1, Averaged, Rectangular),
    ] {
        let bins = u16::next_power_of_two(frame) / 2;
        let edges = &bytes((1..=bins + 1).step_by(usize::from(bins / 16).max(1)));
        let spectrum =
            Spectrum { frame, stride, frames, shape, edges, fft: Fft::Bits32, kept_frames: 0 };
        for samples in windows(window) {
            let (found, exact) =
                (extract(bands(spectrum), &samples), exact_bands(&spectrum, &samples));
            assert_eq!(found.len(), exact.concat().len());
            for (found, exact) in found.chunks(spectrum.band_count()).zip(exact) {
                let strongest = exact.iter().copied().fold(0.0, f64::max);
                for (&found, exact) in found.iter().zip(exact) {
                    let error = doublings(found) * DECIBELS_PER_DOUBLING - 10.0 * exact.log10();
                    match 10.0 * (strongest / exact).log10() {
                        ..40.0 => errors[0].push(error),
                        ..70.0 => errors[1].push(error),
                        _ => {}
                    }
                }
            }
        }
    }
    assert_errors("strong bands, dB", &errors[0], 0.03, 0.004);
    assert_errors("weak bands, dB", &errors[1], 0.25, 0.03);
}

#[test]
fn the_16_bit_fft_follows_the_32_bit_one_down_to_its_noise() {
    // By how far a band lies under the strongest of its frame: up to 30 dB, and 30 to 50 dB.
    let mut errors = [const { Vec::new() }; 2];
    for frame in [32, 64, 128, 256, 512, 1024, 2048] {
        for shape in [BandShape::Rectangular, BandShape::Triangular] {
            let edges = &bytes((1..=frame / 2 + 1).step_by(usize::from(frame / 32)));
            let wide = Spectrum { shape, ..one_frame(frame, edges) };
            for samples in windows(frame.into()) {
                let found = extract(bands(Spectrum { fft: Fft::Bits16, ..wide }), &samples);
                let exact = extract(bands(wide), &samples);
                let strongest = *exact.iter().max().unwrap();
                let decibels = |difference| doublings(difference) * DECIBELS_PER_DOUBLING;
                for (found, exact) in found.into_iter().zip(exact) {
                    match decibels(strongest - exact) {
                        ..30.0 => errors[0].push(decibels(found - exact)),
                        ..50.0 => errors[1].push(decibels(found - exact)),
                        _ => {}
                    }
                }
            }
        }
    }
    assert_errors("16 bits, strong bands, dB", &errors[0], 0.15, 0.025);
    assert_errors("16 bits, weak bands, dB", &errors[1], 0.6, 0.1);
}

#[test]
fn kept_frames_change_no_feature() {
    let (edges, stream) = (bytes([1, 4, 9, 17]), &windows(400)[8]);
    for (frames, fft, hop) in
        [(Frames::Stacked, Fft::Bits16, 16), (Frames::Averaged, Fft::Bits32, 48)]
    {
        let anew = Spectrum { stride: 16, frames, fft, ..one_frame(32, &edges) };
        let keeping = Spectrum { kept_frames: anew.shared_frames(100, hop), ..anew };
        assert_eq!(keeping.kept_frames, 5 - hop as u16 / 16);
        let (recipe, mut state) = (bands(keeping), vec![0; keeping.state_words()]);
        assert!(recipe.suits_hop(100, hop) && !recipe.suits_hop(100, hop + 1));
        for window in stream.windows(100).step_by(hop as usize) {
            let mut out = vec![0; recipe.features_per_channel(100)];
            recipe.extract(window, &mut state, &mut out, &mut vec![-1; recipe.scratch_words(100)]);
            assert_eq!(out, extract(bands(anew), window));
        }
    }
}

#[test]
fn a_tone_80_db_under_another_stands_out_at_its_own_level() {
    let edges = bytes((1..=129).step_by(8));
    let band_12 = |amplitude: f64| {
        let samples = signal(256, |t| 30000.0 * (0.5 * t).sin() + amplitude * (2.46 * t).sin());
        doublings(extract(bands(one_frame(256, &edges)), &samples)[12]).exp2()
    };
    assert!((band_12(3.0) / (3.0 / 2f64.sqrt()) - 1.0).abs() < 0.15, "{}", band_12(3.0));
    assert!(band_12(0.0) < band_12(3.0) / 4.0, "{}", band_12(0.0));
}

#[test]
fn a_flicker_barely_moves_a_constant_window() {
    let edges = bytes((1..=129).step_by(8));
    let spectrum = one_frame(256, &edges);
    let recipe = recipe_of(&[Block::Statistics(Statistics::ALL), Block::Spectrum(spectrum)]);
    let constant = extract(recipe, &[1000; 256]);
    let flicker = extract(recipe, &signal(256, |t| 1000.0 + f64::from(t == 128.0)));
    assert_eq!(constant[..2], [1000 * LEVEL_ONE, -LOG_ONE]);
    assert!(constant.iter().zip(flicker).all(|(a, b)| doublings(a - b).abs() < 0.3));
}

#[test]
fn features_come_in_the_order_described() {
    assert_eq!(extract(recipe_of(&[Block::Samples]), &[3, -32768, 7]), [3, -32768, 7]);
    assert_eq!(recipe_of(&[Block::Samples]).describe(3, 2), Feature::Sample(2));

    let edges = bytes([1, 4, 17]);
    let spectrum = Spectrum { stride: 32, frames: Frames::Stacked, ..one_frame(32, &edges) };
    let chosen = Statistics::LEVEL | Statistics::PEAK;
    let recipe = recipe_of(&[Block::Statistics(chosen), Block::Spectrum(spectrum)]);
    let band = |frame, low, high| Feature::Band { frame: Some(frame), low, high, fft_len: 32 };
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|index| recipe.describe(64, index)),
        [
            Feature::Level,
            Feature::Peak,
            band(0, 1, 4),
            band(0, 4, 16),
            band(1, 1, 4),
            band(1, 4, 16)
        ]
    );
    let samples = &windows(64)[4];
    let all = extract(statistics(Statistics::ALL), samples);
    let expected = [vec![all[0], all[2]], extract(bands(spectrum), samples)].concat();
    assert_eq!(extract(recipe, samples), expected);
}

#[test]
fn impossible_recipes_are_refused() {
    let edges = bytes([1, 5, 17]);
    let good = one_frame(32, &edges);
    assert_eq!(bands(good).check(32), Ok(()));
    for (recipe, window) in [
        (recipe_of(&[Block::Samples]), 0),
        (recipe_of(&[]), 32),
        (statistics(Statistics::ALL), 0),
        (statistics(Statistics::NONE), 32),
        (statistics(postcard::from_bytes(&[17]).unwrap()), 32),
        (bands(good), 31),
        (bands(Spectrum { stride: 0, ..good }), 32),
        (bands(Spectrum { frames: Frames::Stacked, ..good }), 65535),
        (bands(Spectrum { kept_frames: 1, ..good }), 32),
        (bands(Spectrum { frame: 33, fft: Fft::Bits16, ..good }), 33),
        (bands(one_frame(15, &bytes([1, 2]))), 32),
        (bands(one_frame(4097, &edges)), 5000),
        (bands(one_frame(32, &edges[..5])), 32),
        (bands(one_frame(32, &bytes([1]))), 32),
        (bands(one_frame(32, &bytes([0, 5]))), 32),
        (bands(one_frame(32, &bytes([5, 5]))), 32),
        (bands(one_frame(32, &bytes([5, 18]))), 32),
    ] {
        assert_eq!(recipe.check(window), Err(Error::Malformed), "{recipe:?}");
    }
}

#[test]
fn the_most_frames_at_full_scale_do_not_overflow() {
    let samples = signal(65535, |t| if t % 2.0 == 0.0 { -1e5 } else { 1e5 });
    let edges = bytes([1, 9]);
    let recipe = bands(one_frame(16, &edges));
    assert!((extract(recipe, &samples)[0] - extract(recipe, &samples[..16])[0]).abs() < 16);
}
