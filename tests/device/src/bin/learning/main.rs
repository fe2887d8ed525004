//! Prints the transcript of each model's lessons, for the host to compare with its own.
//!
//! The inputs come in pairs: a model file, and the counts to push.

#![no_std]
#![no_main]

mod transcript;

misfit_device_tests::entry!(main);

fn main() -> ! {
    let mut out = misfit_device_tests::Output;
    let mut inputs = misfit_device_tests::inputs();
    while let (Some(model), Some(counts)) = (inputs.next(), inputs.next()) {
        transcript::write(model, bytemuck::cast_slice(counts), &mut out).unwrap();
    }
    misfit_device_tests::exit(true)
}
