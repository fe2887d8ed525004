//! Runs layers at all four alignments, and compares the results with the host's.
//!
//! The inputs come in threes: the packed bytes, the input and the output.

#![no_std]
#![no_main]

mod loops;
mod ties;
mod wide;

use bytemuck::{cast_slice, cast_slice_mut};
use misfit_core::internals::network::Layers;
use misfit_core::internals::{Arena, Channel, Count, Record, Records, Sampling, Window, Wired};

/// Fills all memory that is lent out, so that a write beyond it, or a read before a write, shows.
const PAINT: i32 = 0x5a5a_5a5a;

misfit_device_tests::entry!(main);

fn main() -> ! {
    misfit_device_tests::enforce_alignment();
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
    blocks_convert_as_single_samples_do();
    loops::agree();
    ties::agree();
    wide::agree();
    misfit_device_tests::finish(cases)
}

/// The tuned conversion of counts against the plain one, in and beyond the range of a sample.
fn blocks_convert_as_single_samples_do() {
    const EDGES: [i32; 6] = [i32::MIN, -32_769, -32_768, 32_767, 32_768, i32::MAX];
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as i32
    };
    let scales = [(1.0, 0), (0.37, -900), (2.75, 5000), (1e-6, 0), (65_536.0, 7), (0.5, 1 << 22)];
    for (size, offset) in scales {
        let channel = Channel { offset, exponent: 0, frozen_log2: 0 }.emit();
        let (channels, rate_hz, full_scale) = (Records::new(&channel), None, None);
        let sampling = Sampling {
            channel_count: 3,
            names: &[],
            channels,
            rate_hz,
            full_scale,
            window: 9,
            hop: 9,
        };
        for case in 0..60 {
            let mut counts: [i32; 27] = core::array::from_fn(|_| random() >> (12 + case % 20));
            // The quickest loops take only a run with no such count.
            if case < 40 {
                counts[case % 27] = EDGES[case % 6];
            }
            let narrow = counts.map(|count| count as i16);
            let same = paths_agree(
                &sampling,
                size,
                &counts,
                |it, c| it.push_fast_block(c),
                |it, c| it.push_counts(c),
            ) && paths_agree(
                &sampling,
                size,
                &narrow,
                |it, c| it.push_fast_block(c),
                |it, c| it.push_counts(c),
            ) && wired_paths_agree(&sampling, size, &counts)
                && wired_paths_agree(&sampling, size, &narrow);
            assert!(same, "counts of size {size} differ in case {case}");
        }
    }
}

fn wired_paths_agree<C: Count>(sampling: &Sampling, size: f32, counts: &[C]) -> bool {
    // A reading that no scale gives shows which counts each path takes to be near a tie.
    let wired = Wired { stride: 3, columns: &[2, 0, 1], reading: |_| 12_345.0 };
    paths_agree(
        sampling,
        size,
        counts,
        |window, counts| window.push_fast_wired(counts, &wired),
        |window, sample| window.push_wired(sample, &wired),
    )
}

/// Whether a window fills alike with and without its `fast` path.
fn paths_agree<'c, C>(
    sampling: &Sampling,
    size: f32,
    counts: &'c [C],
    fast: impl Fn(&mut Window, &'c [C]) -> &'c [C],
    general: impl Fn(&mut Window, &'c [C]) -> bool,
) -> bool {
    let [singly, in_blocks] = [false, true].map(|in_blocks| {
        let mut memory = [PAINT; 64];
        let mut window = Window::new(sampling, &mut Arena(&mut memory));
        window.set_count_sizes(core::iter::repeat(size)).unwrap();
        window.round_as_floats();
        let mut rest = counts;
        while !window.is_full() && !general(&mut window, rest.split_off(..3).unwrap()) {
            rest = if in_blocks { fast(&mut window, rest) } else { rest };
        }
        (window.inspect(), memory)
    });
    singly == in_blocks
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
