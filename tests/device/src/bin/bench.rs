//! One case of `cargo xtask bench`. The first input names the job, and `bench_inputs` writes the
//! others. Each result is checked against the host's, so that only a right answer is ever timed.

#![no_std]
#![no_main]

use core::hint::black_box;

use bytemuck::cast_slice;
use misfit_core::internals::{contents, features};
use misfit_core::link::Range;
use misfit_core::{Detector, Model, Score, Verdict};
use misfit_device_tests::regions::{bench_start, bench_stop};

/// Samples in a block: what the queue of a common accelerometer holds.
const QUEUE: usize = 32;
/// And half of a microphone's DMA buffer.
const BUFFER: usize = 256;
const MEMORY_BYTES: usize = 32 * 1024;

misfit_device_tests::entry!(main);

fn main() -> ! {
    let mut inputs = misfit_device_tests::inputs();
    let mut next = || inputs.next().expect("the image lacks an input");
    match next() {
        b"network" => forward_pass(next(), cast_slice(next()), cast_slice(next())),
        b"fft" => fft(cast_slice(next()), cast_slice(next())),
        b"wake" => wake(next(), cast_slice(next())[0]),
        b"floats" => {
            let model = Model::parse(next()).unwrap();
            for _ in 0..2 {
                floats(&model, cast_slice(next()), cast_slice(next())[0]);
            }
        }
        job => {
            let (model, settings) = (Model::parse(next()).unwrap(), cast_slice(next()));
            for _ in 0..2 {
                stream(job, &model, settings, cast_slice(next()), cast_slice(next())[0]);
            }
        }
    }
    misfit_device_tests::exit(true)
}

#[inline(never)]
fn forward_pass(model: &[u8], input: &[i16], expected: &[i16]) {
    let model = Model::parse(model).unwrap();
    let network = &contents(&model).network;
    let (mut code, mut output, mut scratch) = ([0; 256], [0; 640], [0; 1024]);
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

/// From a model that must be parsed, and RAM that holds nothing, to a detector that can take samples.
#[inline(never)]
fn wake(model: &[u8], micros_per_count: f32) {
    let mut memory = [0x5a; MEMORY_BYTES];
    let (model, memory) = black_box((model, &mut memory));
    bench_start();
    let model = Model::parse(model).unwrap();
    let mut detector = Detector::new(&model, memory).unwrap();
    detector.set_range(Range { full_scale: None, micros_per_count }).unwrap();
    black_box(&mut detector);
    bench_stop();
}

#[inline(never)]
fn floats(model: &Model, row: &[f32], expected: u32) {
    let mut memory = [0; MEMORY_BYTES];
    let mut detector = Detector::new(model, &mut memory).unwrap();
    let detector = black_box(&mut detector);
    bench_start();
    let verdict = detector.push(row);
    bench_stop();
    assert_eq!(verdict.unwrap().score.to_bits(), expected);
}

/// `settings` are the bits of a count's size, and how many of the counts go untimed.
#[inline(never)]
fn stream(job: &[u8], model: &Model, settings: &[u32], counts: &[i16], expected: u32) {
    let mut memory = [0; MEMORY_BYTES];
    let mut detector = Detector::new(model, &mut memory).unwrap();
    let micros_per_count = f32::from_bits(settings[0]);
    detector.set_range(Range { full_scale: None, micros_per_count }).unwrap();
    let detector = black_box(&mut detector);
    let (mut lead_in, counts) = counts.split_at(settings[1] as usize);
    while detector.push_block_i16(&mut lead_in).is_some() {}

    // The firmware's sensors give 32-bit counts.
    let wide: [i32; 3 * 256] = core::array::from_fn(|at| counts[at].into());
    let score = match job {
        b"wired" => {
            timed(wide.chunks(3 * QUEUE), |block| detector.push_wired(block, 3, &[0, 1, 2]))
        }
        b"blocks" => timed(counts.chunks(BUFFER), |block| detector.push_block_i16(block)),
        b"singly" => timed([&wide[..]].into_iter(), |rest| {
            let samples = core::mem::take(rest).as_chunks::<3>().0;
            samples.iter().find_map(|sample| detector.push_counts(sample))
        }),
        _ => panic!("no such job"),
    };
    assert_eq!(score.unwrap().to_bits(), expected);
}

/// Has `push` empty each block, and gives the last score.
#[inline(never)]
fn timed<'c, C: 'c>(
    blocks: impl Iterator<Item = &'c [C]>,
    mut push: impl FnMut(&mut &'c [C]) -> Option<Verdict>,
) -> Option<Score> {
    let mut last = None;
    bench_start();
    for mut block in blocks {
        while let Some(verdict) = push(&mut block) {
            last = Some(verdict.score);
        }
    }
    bench_stop();
    last
}
