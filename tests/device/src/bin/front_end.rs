//! Extracts features at both alignments of a window, and compares them with the host's.
//!
//! The inputs come in threes: the recipe's emitted blocks, the samples and the features.

#![no_std]
#![no_main]

use bytemuck::{cast_slice, cast_slice_mut};
use misfit_core::internals::features::{MAX_FRAME, Recipe};

/// Fills all memory that is lent out, so that a write beyond it, or a read before a write, shows.
const PAINT: i32 = 0x5a5a_5a5a;

misfit_device_tests::entry!(main);

fn main() -> ! {
    misfit_device_tests::enforce_alignment();
    let mut inputs = misfit_device_tests::inputs();
    let mut cases = 0;
    while let [Some(recipe), Some(samples), Some(expected)] =
        core::array::from_fn(|_| inputs.next())
    {
        let recipe = Recipe::new(recipe);
        let samples: &[i16] = cast_slice(samples);
        for offset in 0..2 {
            let mut room = [PAINT; MAX_FRAME as usize];
            let window = &mut cast_slice_mut(&mut room)[offset..][..samples.len()];
            window.copy_from_slice(samples);
            let same = gives(&recipe, window, cast_slice(expected));
            assert!(same, "case {cases} differs at offset {offset}");
        }
        cases += 1;
    }
    misfit_device_tests::finish(cases)
}

/// Whether the recipe writes `expected`, and nothing outside its output and its scratch.
fn gives(recipe: &Recipe, window: &[i16], expected: &[i32]) -> bool {
    let (mut output, mut scratch) = ([PAINT; 2048], [PAINT; MAX_FRAME as usize + 256]);
    let output_at = 4..4 + expected.len();
    let scratch_at = 4..4 + recipe.scratch_words(window.len() as u16);
    recipe.extract(
        window,
        &mut [],
        &mut output[output_at.clone()],
        &mut scratch[scratch_at.clone()],
    );

    let same = output[output_at.clone()] == *expected;
    output[output_at].fill(PAINT);
    scratch[scratch_at].fill(PAINT);
    same && output.iter().chain(&scratch).all(|&word| word == PAINT)
}
