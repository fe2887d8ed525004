//! The regions that `cargo xtask bench` measures, in its order. Each result is checked against
//! the host's, so that only a right answer is ever timed.

#![no_std]
#![no_main]

use core::hint::black_box;

use bytemuck::cast_slice;
use misfit_core::internals::{contents, features};
use misfit_core::{Detector, Model, Verdict};

/// Samples in a block: what the queue of a common accelerometer holds.
const QUEUE: usize = 32;

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_start() {
    black_box(1);
}

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_stop() {
    black_box(2);
}

misfit_device_tests::entry!(main);

fn main() -> ! {
    let mut inputs = misfit_device_tests::inputs();
    let mut next = || inputs.next().expect("the image lacks an input");
    for _ in 0..3 {
        forward_pass(next(), cast_slice(next()), cast_slice(next()));
    }
    for _ in 0..2 {
        fft(cast_slice(next()), cast_slice(next()));
    }
    let (model, count_size) = (next(), cast_slice(next())[0]);
    let [normal, anomalous] = [(); 2].map(|()| (cast_slice(next()), cast_slice(next())[0]));
    let in_blocks = |detector: &mut Detector, counts: &[i32]| {
        counts.chunks(3 * QUEUE).find_map(|mut block| detector.push_block(&mut block))
    };
    let singly = |detector: &mut Detector, counts: &[i32]| {
        counts.as_chunks::<3>().0.iter().find_map(|sample| detector.push_counts(sample))
    };
    window(model, count_size, normal, in_blocks);
    window(model, count_size, anomalous, in_blocks);
    window(model, count_size, normal, singly);
    misfit_device_tests::exit(true)
}

#[inline(never)]
fn forward_pass(model: &[u8], input: &[i16], expected: &[i16]) {
    let model = Model::parse(model).unwrap();
    let network = &contents(&model).network;
    let (mut code, mut output, mut scratch) = ([0; 16], [0; 640], [0; 1024]);
    let (code, output, scratch) = black_box((&mut code[..], &mut output[..], &mut scratch[..]));
    bench_start();
    network.encode(input, code, scratch);
    network.decode(code, output, scratch);
    bench_stop();
    assert_eq!(&output[..input.len()], expected);
}

#[inline(never)]
fn fft(samples: &[i16], expected: &[i32]) {
    let mut bins = [0; 1026];
    let bins = black_box(&mut bins[..samples.len() + 2]);
    bench_start();
    features::real_fft(samples, bins);
    bench_stop();
    assert_eq!(bins, expected);
}

#[inline(never)]
fn window(
    model: &[u8],
    count_size: f32,
    (counts, expected): (&[i32], u32),
    push: impl Fn(&mut Detector, &[i32]) -> Option<Verdict>,
) {
    let model = Model::parse(model).unwrap();
    let mut memory = [0; 8192];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    detector.set_count_size(count_size).unwrap();
    let detector = black_box(&mut detector);
    bench_start();
    let verdict = push(detector, counts);
    bench_stop();
    assert_eq!(verdict.unwrap().score.to_bits(), expected);
}
