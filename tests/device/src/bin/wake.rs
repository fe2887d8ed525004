//! The case `wake` of `cargo xtask bench`: from a reset with RAM lost to a detector that can take
//! samples. The inputs are those of a stream, whose first verdict must then be the host's.

#![no_std]
#![no_main]

use core::hint::black_box;

use bytemuck::cast_slice;
use misfit_core::Detector;
use misfit_core::link::Range;
use misfit_device_tests::regions::{bench_start, bench_stop};

misfit_device_tests::entry!(main);

fn main() -> ! {
    let mut inputs = misfit_device_tests::inputs().skip(2);
    let mut next = || inputs.next().expect("the image lacks an input");
    wake(cast_slice(next())[0], cast_slice(next()), cast_slice(next())[0]);
    misfit_device_tests::exit(true)
}

#[inline(never)]
fn wake(micros_per_count: f32, mut counts: &[i16], expected: u32) {
    let mut memory = [0x5a; 8192];
    let memory = black_box(&mut memory);
    bench_start();
    let model = include!(concat!(env!("OUT_DIR"), "/model.rs"));
    // The compiler must not work out the detector from constants, as it cannot for a program in C.
    let mut detector = Detector::new(black_box(&model), memory).unwrap();
    detector.set_range(Range { full_scale: None, micros_per_count }).unwrap();
    black_box(&mut detector);
    bench_stop();
    assert_eq!(detector.push_block_i16(&mut counts).unwrap().score.to_bits(), expected);
}
