//! Extracts features at both alignments of a window, and compares them with the host's.

use bytemuck::{cast_slice, cast_slice_mut};
use misfit_core::internals::features::{MAX_FRAME, Recipe};

use crate::PAINT;

/// `blocks` are the recipe's, as they are emitted.
pub fn agrees([blocks, samples, expected]: [&[u8]; 3]) -> bool {
    let (recipe, samples) = (Recipe::new(blocks), cast_slice::<_, i16>(samples));
    (0..2).all(|offset| {
        let mut room = [PAINT; MAX_FRAME as usize];
        let window = &mut cast_slice_mut(&mut room)[offset..][..samples.len()];
        window.copy_from_slice(samples);
        gives(&recipe, window, cast_slice(expected))
    })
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
