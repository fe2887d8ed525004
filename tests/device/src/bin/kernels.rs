//! Runs layers at all four alignments, and compares the results with the host's.
//!
//! The inputs come in threes: the packed bytes, the input and the output.

#![no_std]
#![no_main]

use bytemuck::{cast_slice, cast_slice_mut};
use cortex_m_semihosting::hprintln;
use misfit_core::internals::network::Layers;

/// Fills all memory that is lent out, so that a write beyond it, or a read before a write, shows.
const PAINT: i32 = 0x5a5a_5a5a;

#[cortex_m_rt::entry]
fn main() -> ! {
    #[cfg(not(target_has_atomic = "8"))]
    trap_unaligned_access();
    let mut inputs = misfit_device_tests::inputs();
    let mut cases = 0;
    while let [Some(packed), Some(input), Some(expected)] = core::array::from_fn(|_| inputs.next())
    {
        for offset in 0..4 {
            let (mut packed_room, mut input_room) = ([PAINT; 4096], [PAINT; 1024]);
            let packed = place(packed, &mut packed_room, offset);
            let input = cast_slice(place(input, &mut input_room, offset & 2));
            let same = gives(Layers::new(packed), input, cast_slice(expected), offset);
            assert!(same, "case {cases} differs at offset {offset}");
        }
        cases += 1;
    }
    hprintln!("{} cases agree", cases);
    misfit_device_tests::exit(true)
}

/// QEMU's board for large Thumb-1 images has a Cortex-M3, which is lenient unless told otherwise.
#[cfg(not(target_has_atomic = "8"))]
#[allow(unsafe_code)]
fn trap_unaligned_access() {
    const UNALIGN_TRP: u32 = 1 << 3;
    // SAFETY: nothing else uses the register, and the bit only turns an access into a fault.
    unsafe { (*cortex_m::peripheral::SCB::PTR).ccr.modify(|bits| bits | UNALIGN_TRP) }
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
