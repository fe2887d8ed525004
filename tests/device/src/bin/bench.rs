//! The regions that `cargo xtask bench` measures, in its order. Each result is checked against
//! the host's, so that only a right answer is ever timed.

#![no_std]
#![no_main]

use core::hint::black_box;

use bytemuck::cast_slice;
use misfit_core::internals::{contents, features};
use misfit_core::{Detector, Model};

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

#[cortex_m_rt::entry]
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
    for _ in 0..2 {
        window(model, count_size, cast_slice(next()), cast_slice(next())[0]);
    }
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
fn window(model: &[u8], count_size: f32, samples: &[[i32; 3]], expected: u32) {
    let model = Model::parse(model).unwrap();
    let mut memory = [0; 8192];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    detector.set_count_size(count_size).unwrap();
    let detector = black_box(&mut detector);
    bench_start();
    let verdict = samples.iter().find_map(|sample| detector.push_counts(sample));
    bench_stop();
    assert_eq!(verdict.unwrap().score.to_bits(), expected);
}
