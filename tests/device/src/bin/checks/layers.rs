//! Runs layers at all four alignments, and compares the results with the host's.

use bytemuck::{cast_slice, cast_slice_mut};
use misfit_core::internals::network::Layers;

use crate::PAINT;

pub fn agree([packed, input, expected]: [&[u8]; 3]) -> bool {
    (0..4).all(|offset| {
        let (mut packed_room, mut input_room) = ([PAINT; 4096], [PAINT; 1024]);
        let packed = place(packed, &mut packed_room, offset);
        let input = cast_slice(place(input, &mut input_room, offset & 2));
        gives(Layers::new(packed), input, cast_slice(expected), offset)
    })
}

fn place<'a>(bytes: &[u8], room: &'a mut [i32], offset: usize) -> &'a [u8] {
    let copy = &mut cast_slice_mut(room)[offset..][..bytes.len()];
    copy.copy_from_slice(bytes);
    copy
}

/// Whether the layers write `expected`, and nothing outside their output and their scratch.
fn gives(layers: Layers, input: &[i16], expected: &[i16], offset: usize) -> bool {
    let (mut output, mut scratch) = ([PAINT as i16; 256], [PAINT; 1024]);
    let output_at = 4 + offset..4 + offset + expected.len();
    let scratch_at = 4..4 + layers.scratch_words();
    layers.apply(input, &mut output[output_at.clone()], &mut scratch[scratch_at.clone()]);

    let same = output[output_at.clone()] == *expected;
    output[output_at].fill(PAINT as i16);
    scratch[scratch_at].fill(PAINT);
    same && output == [PAINT as i16; _] && scratch == [PAINT; _]
}
