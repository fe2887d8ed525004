//! Each tuned kernel under QEMU against the portable kernel on the host, bit for bit.
//!
//! The packed bytes are random, so sums overflow and padding is not zero: even then all must agree.

use anyhow::Result;
use misfit_core::internals::network::{Layers, Layout, padded};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xtask::bench::Image;
use xtask::cross::Cpu;

const LAYOUTS: [Layout; 5] =
    [Layout::Thumb1, Layout::Dsp, Layout::DspBytes, Layout::Helium, Layout::HeliumBytes];
/// One, primes, and the neighbours of every tile, panel and unrolled loop.
const ROWS: [usize; 11] = [1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 23];
const COLUMNS: [usize; 16] = [1, 2, 3, 4, 15, 16, 17, 31, 32, 33, 61, 63, 64, 65, 127, 197];
/// Cases are added to an image until it is this full.
const IMAGE_BYTES: usize = 350_000;

/// Values that are all random, all extreme, or all one extreme.
fn values<T: Copy>(rng: &mut ChaCha8Rng, len: usize, extremes: &[T]) -> Vec<T>
where
    rand::distr::StandardUniform: rand::distr::Distribution<T>,
{
    match rng.random_range(0..6) {
        0 => vec![*extremes.choose(rng).unwrap(); len],
        1 => (0..len).map(|_| *extremes.choose(rng).unwrap()).collect(),
        _ => (0..len).map(|_| rng.random()).collect(),
    }
}

fn layer(rng: &mut ChaCha8Rng, rows: usize, columns: usize, layout: Layout) -> Vec<u8> {
    let activation = *[0, 0, 0, 1, 1, 1, 2, 3, 4].choose(rng).unwrap();
    let boost = if rng.random_bool(0.1) { rng.random_range(0..32) } else { 0 };
    // Mostly shifts that leave outputs neither zero nor saturated.
    let most_shift = if rng.random_bool(0.2) { 32 } else { 16 };
    let mut bytes = [(rows as u16).to_le_bytes(), (columns as u16).to_le_bytes()].concat();
    bytes.extend([layout as u8, activation, boost, rng.random_range(0..most_shift)]);
    bytes.extend(values(rng, padded(rows) * padded(columns), &[0x00, 0x7f, 0x80, 0xff]));
    let smaller = rng.random_range(0..16);
    let biases = values(rng, padded(rows), &[i32::MIN, i32::MAX]);
    bytes.extend(biases.iter().flat_map(|bias| (bias >> smaller).to_le_bytes()));
    let multipliers = values(rng, padded(rows), &[i16::MIN, -1, 1, i16::MAX]);
    bytes.extend(multipliers.iter().flat_map(|multiplier| multiplier.to_le_bytes()));
    bytes
}

/// The three inputs of one case: its packed bytes, input and expected output.
fn case(rng: &mut ChaCha8Rng, own_layouts: &[Layout]) -> [Vec<u8>; 3] {
    let layouts = if rng.random_bool(0.85) { own_layouts } else { &LAYOUTS };
    let layout = *layouts.choose(rng).unwrap();
    let rows = *ROWS.choose(rng).unwrap();
    let columns =
        if rng.random() { *COLUMNS.choose(rng).unwrap() } else { rng.random_range(1..140) };
    let input = values(rng, columns, &[i16::MIN, -128, 127, i16::MAX]);
    let input_bytes = input.iter().flat_map(|value| value.to_le_bytes()).collect();

    let mut packed = layer(rng, rows, columns, layout);
    if rng.random_bool(0.25) {
        let next_rows = *ROWS.choose(rng).unwrap();
        packed.extend(layer(rng, next_rows, rows, layout));
    }
    let layers = Layers::new(&packed);
    let mut output = vec![0; layers.outputs()];
    layers.apply(&input, &mut output, &mut vec![0; layers.scratch_words()]);
    let expected = output.iter().flat_map(|value| value.to_le_bytes()).collect();
    [packed, input_bytes, expected]
}

fn agrees_with_the_host(cpu: Cpu, own_layouts: &[Layout]) -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    for _ in 0..3 {
        let mut inputs: Vec<Vec<u8>> = Vec::new();
        while inputs.iter().map(Vec::len).sum::<usize>() < IMAGE_BYTES {
            inputs.extend(case(&mut rng, own_layouts));
        }
        let printed = Image::check("layers", cpu, &inputs)?;
        assert_eq!(printed, format!("{} cases agree\n", inputs.len() / 3));
    }
    Image::check("loops", cpu, &[]).map(drop)
}

#[test]
fn thumb1_agrees_with_the_host() -> Result<()> {
    agrees_with_the_host(Cpu::M0, &[Layout::Thumb1])
}

#[test]
fn dsp_agrees_with_the_host() -> Result<()> {
    agrees_with_the_host(Cpu::M4, &[Layout::Dsp, Layout::DspBytes])
}

#[test]
fn dsp_on_a_cortex_m33_agrees_with_the_host() -> Result<()> {
    agrees_with_the_host(Cpu::M33, &[Layout::Dsp, Layout::DspBytes])
}

#[test]
fn risc_v_agrees_with_the_host() -> Result<()> {
    agrees_with_the_host(Cpu::Rv32, &[Layout::Dsp, Layout::DspBytes])
}

#[test]
fn helium_agrees_with_the_host() -> Result<()> {
    agrees_with_the_host(Cpu::M55, &[Layout::Helium, Layout::HeliumBytes])
}

#[test]
fn a_wrong_answer_is_noticed() -> Result<()> {
    let mut inputs = case(&mut ChaCha8Rng::seed_from_u64(6), &[Layout::Dsp]);
    inputs[2][0] ^= 1;
    for cpu in [Cpu::M4, Cpu::Rv32] {
        let error = Image::check("layers", cpu, &inputs).unwrap_err();
        assert!(error.to_string().contains("case 0 differs"), "{error}");
    }
    Ok(())
}
