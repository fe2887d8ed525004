//! For each model, two regions for `xtask/cycles.py`: the last window of a lesson, and the next.
//!
//! The inputs come in pairs: a model file, and the counts to push, which are 1,024ths.

#![no_std]
#![no_main]

use core::hint::black_box;

use misfit_core::{Detector, Model, Status};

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
    while let (Some(model), Some(counts)) = (inputs.next(), inputs.next()) {
        let (model, counts) = (Model::parse(model).unwrap(), bytemuck::cast_slice(counts));
        let mut memory = [0; 12_288];
        let mut detector = Detector::new(&model, &mut memory).unwrap();
        detector.set_count_size(1.0 / 1024.0).unwrap();
        detector.learn(None).unwrap();

        let hop = model.hop() * model.channel_count();
        let (mut earlier, timed) = counts.split_at(counts.len() - 2 * hop);
        while detector.push_block_i16(&mut earlier).is_some() {}
        assert_eq!(window(&mut detector, &timed[..hop]), Status::Learning);
        detector.finish_learning();
        assert_eq!(window(&mut detector, &timed[hop..]), Status::Ok);
    }
    misfit_device_tests::exit(true)
}

#[inline(never)]
fn window(detector: &mut Detector, mut counts: &[i16]) -> Status {
    bench_start();
    let verdict = detector.push_block_i16(&mut counts);
    bench_stop();
    let verdict = verdict.unwrap();
    assert!(!verdict.anomalous);
    verdict.status
}
