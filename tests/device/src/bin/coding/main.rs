//! Prints the transcript of each model, for the host to compare with its own.
//!
//! The inputs come in pairs: a model file, and the readings to push.

#![no_std]
#![no_main]

mod transcript;

misfit_device_tests::entry!(main);

fn main() -> ! {
    let mut out = misfit_device_tests::Output;
    let mut inputs = misfit_device_tests::inputs();
    while let (Some(model), Some(readings)) = (inputs.next(), inputs.next()) {
        transcript::write(model, bytemuck::cast_slice(readings), &mut out).unwrap();
    }
    misfit_device_tests::exit(true)
}
