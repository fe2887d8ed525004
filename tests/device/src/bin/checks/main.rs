//! Everything that the tests compare with the host, in one image for each CPU. The first input
//! names the job, and the job reads the others.

#![no_std]
#![no_main]

mod coding;
mod counts;
mod front_end;
mod layers;
mod learning;
mod loops;
mod wide;

use bytemuck::cast_slice;
use misfit_device_tests::{Output, enforce_alignment, exit, finish, inputs};

/// Fills all memory that is lent out, so that a write beyond it, or a read before a write, shows.
const PAINT: i32 = 0x5a5a_5a5a;

misfit_device_tests::entry!(main);

fn main() -> ! {
    enforce_alignment();
    match inputs().next().expect("the image has no job") {
        b"layers" => finish(compare(layers::agree)),
        b"front end" => finish(compare(front_end::agrees)),
        // These compare the tuned loops with their definitions on the device itself.
        b"loops" => {
            counts::agree();
            loops::agree();
            wide::agree();
        }
        // These print a transcript of each model and its samples, which the host writes too.
        b"coding" => cases().for_each(|[model, readings]| {
            coding::write(model, cast_slice(readings), &mut Output).unwrap();
        }),
        b"learning" => cases().for_each(|[model, counts]| {
            learning::write(model, cast_slice(counts), &mut Output).unwrap();
        }),
        _ => panic!("no such job"),
    }
    exit(true)
}

/// Fails at the first case that does not agree, and otherwise gives how many there were.
fn compare(agrees: fn([&[u8]; 3]) -> bool) -> usize {
    cases().fold(0, |number, case| {
        assert!(agrees(case), "case {number} differs");
        number + 1
    })
}

/// The inputs after the first, `N` at a time.
fn cases<const N: usize>() -> impl Iterator<Item = [&'static [u8]; N]> {
    let mut inputs = inputs().skip(1).peekable();
    core::iter::from_fn(move || {
        inputs.peek()?;
        Some(core::array::from_fn(|_| inputs.next().expect("a case lacks an input")))
    })
}
