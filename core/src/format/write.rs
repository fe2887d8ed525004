//! Writes a file, with its layers where kernels read them fastest.

use super::contents::{ALIGNMENT, Contents};
use super::envelope::{CRC_LEN, HEADER_LEN, seal};
use super::schema::{Aligned, Body, encoded_len};
use crate::encoding::crc32;
use crate::score::Scoring;

/// Bytes that can grow, such as a `Vec<u8>`, which this crate cannot name.
pub trait Buffer: Default + Extend<u8> + AsMut<[u8]> {}
impl<B: Default + Extend<u8> + AsMut<[u8]>> Buffer for B {}

/// A checksum of all that a lesson depends on: the features, and what is known of them. The
/// threshold and the rules that follow a score over time are left out.
pub fn lesson_key<B: Buffer>(contents: &Contents) -> u32 {
    let Contents { sampling, recipe, scales, network, scoring, .. } = contents;
    let Scoring { residual_weight, centres, learned, .. } = scoring;
    let layers = (network.encoder.bytes(), network.decoder.bytes());
    let known = (sampling, recipe.blocks, scales, layers, residual_weight, centres, learned);
    let mut bytes = emit::<B>(&known);
    bytes.extend(contents.context.terms.iter().copied());
    crc32(bytes.as_mut())
}

/// The file that holds `contents` just as they are, unchecked.
pub fn write<B: Buffer>(contents: &Contents) -> B {
    let mut body = Body::new(contents);
    let mut offset = HEADER_LEN + encoded_len(&(body.sampling, &body.blocks, body.scales));
    for (count, layers) in [&mut body.encoder, &mut body.decoder] {
        offset = pad(layers, offset + encoded_len(count));
    }
    if let Some((layer, _)) = &mut body.variational {
        pad(layer, offset + encoded_len(&(body.code_step, Some(()))));
    }

    let mut file: B = emit(&([0u8; HEADER_LEN], body, [0u8; CRC_LEN]));
    seal(file.as_mut());
    file
}

fn emit<B: Buffer>(value: &impl serde::Serialize) -> B {
    // Postcard fails only when it runs out of room, and the buffer grows.
    postcard::to_extend(value, B::default()).unwrap_or_default()
}

/// Pads layers whose field begins at `offset` in the file, and gives the offset of its end.
fn pad(field: &mut Aligned, offset: usize) -> usize {
    // The padding's own length takes one byte, whether it is 0 or 3.
    let start = offset + encoded_len(field) - field.layers.len();
    let padded_start = start.next_multiple_of(ALIGNMENT);
    field.padding = &[0; ALIGNMENT][..padded_start - start];
    padded_start + field.layers.len()
}
