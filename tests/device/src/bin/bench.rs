//! Temporary.
#![no_std]
#![no_main]
#![allow(unsafe_code)]
use core::hint::black_box;
use misfit_core::internals::network::Layers;
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_start() {
    black_box(1);
}
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_stop() {
    black_box(2);
}
#[cortex_m_rt::entry]
fn main() -> ! {
    let mut inputs = misfit_device_tests::inputs();
    let (mut code, mut out, mut scratch) = ([0; 640], [0; 640], [0; 2048]);
    while let [Some(a), Some(b), Some(input)] = core::array::from_fn(|_| inputs.next()) {
        let input: &[i16] = bytemuck::cast_slice(input);
        bench_start();
        Layers::new(a).apply(input, &mut code, &mut scratch);
        Layers::new(b).apply(&code, black_box(&mut out), &mut scratch);
        bench_stop();
    }
    misfit_device_tests::exit(true)
}
