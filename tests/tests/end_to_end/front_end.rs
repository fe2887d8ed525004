//! The front end under QEMU against the host's, bit for bit.

use anyhow::Result;
use misfit_core::internals::List;
use misfit_core::internals::features::{Block, Fft, Frames, Recipe, Spacing, Spectrum, Statistics};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xtask::bench::Image;
use xtask::cross::Cpu;

/// Every length of FFT, and every remainder that an unrolled loop can leave.
const FRAMES: [u16; 15] = [16, 17, 32, 50, 64, 99, 128, 255, 256, 400, 512, 1024, 2047, 2048, 4096];

/// Noise from one count to full scale, a tone, and three ways to use only the ends of the range.
fn windows(rng: &mut ChaCha8Rng, length: u16) -> [Vec<i16>; 6] {
    let (level, pitch) = (rng.random_range(-30000..30000), rng.random_range(0.05..3.0));
    let end = |high| if high { i16::MAX } else { i16::MIN };
    [
        (0..length).map(|_| level + rng.random_range(0..2)).collect(),
        (0..length).map(|_| rng.random()).collect(),
        (0..length).map(|t| (4000.0 * f64::sin(pitch * f64::from(t))) as i16).collect(),
        (0..length).map(|_| end(rng.random())).collect(),
        (0..length).map(|t| end(t % 2 == 0)).collect(),
        (0..length).map(|t| end(t == length / 2)).collect(),
    ]
}

/// The three inputs of one case: its recipe, samples and expected features.
fn case(blocks: &[Block], samples: &[i16]) -> Result<[Vec<u8>; 3]> {
    let blocks: Vec<u8> = List::emit(blocks);
    let recipe = Recipe::new(&blocks);
    let window = samples.len().try_into()?;
    recipe.check(window)?;
    let mut features = vec![0; recipe.features_per_channel(window)];
    recipe.extract(samples, &mut [], &mut features, &mut vec![0; recipe.scratch_words(window)]);
    Ok([
        blocks,
        samples.iter().flat_map(|sample| sample.to_le_bytes()).collect(),
        features.iter().flat_map(|feature| feature.to_le_bytes()).collect(),
    ])
}

fn cases() -> Result<Vec<Vec<u8>>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(7);
    let statistics = Block::Statistics(Statistics::ALL);
    let mut inputs = Vec::new();
    for samples in (1..10).flat_map(|length| windows(rng, length)) {
        let segments = Block::Segments(samples.len().div_ceil(3) as u16);
        inputs.extend(case(&[statistics, segments], &samples)?);
    }
    for frame in FRAMES {
        for window in [frame, frame + 71] {
            for samples in windows(rng, window) {
                let spacings = [Spacing::Linear, Spacing::Log, Spacing::Mel { rate_hz: 16e3 }];
                let spacing = spacings.choose(rng).unwrap();
                let edges: Vec<u8> = spacing.edges(frame, rng.random_range(1..100)).collect();
                let (frames, stride) = match rng.random() {
                    true => (Frames::Stacked, rng.random_range(20..70)),
                    false => (Frames::Averaged, if frame < 64 { 1 } else { 30 }),
                };
                let shape = spacing.shape();
                let (edges, fft, kept_frames) = (&edges[..], Fft::Bits32, 0);
                let wide = Spectrum { frame, stride, frames, shape, edges, fft, kept_frames };
                let mut blocks = vec![statistics, Block::Spectrum(wide)];
                if wide.suits_fft16() {
                    blocks.push(Block::Spectrum(Spectrum { fft: Fft::Bits16, ..wide }));
                }
                inputs.extend(case(&blocks, &samples)?);
            }
        }
    }
    Ok(inputs)
}

#[test]
fn every_cpu_agrees_with_the_host() -> Result<()> {
    let inputs = cases()?;
    for cpu in Cpu::TESTED {
        assert_eq!(
            Image::check("front end", cpu, &inputs)?,
            format!("{} cases agree\n", inputs.len() / 3)
        );
    }
    Ok(())
}

#[test]
fn a_wrong_feature_is_noticed() -> Result<()> {
    let mut inputs = case(&[Block::Samples], &[1, 2, 3])?;
    inputs[2][0] ^= 1;
    let error = Image::check("front end", Cpu::M4, &inputs).unwrap_err();
    assert!(error.to_string().contains("case 0 differs"), "{error}");
    Ok(())
}
