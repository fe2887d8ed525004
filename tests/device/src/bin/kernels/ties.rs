//! A wired sensor's blocks against its single samples, at every length of block, with counts that
//! come near ties at every distance.

use misfit_core::internals::{Arena, Channel, Count, Record, Records, Sampling, Window, Wired};

const WINDOW: usize = 40;

pub fn agree() {
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as i32
    };
    for case in 0..1200 {
        // From 1/16 to 32 steps a count. With few bits in the size, some counts are exactly on a tie.
        let mantissa = random() as u32 >> 9 & !0 << [0, 0, 0, 12, 20][case % 5];
        let size = f32::from_bits((123 + case as u32 % 9) << 23 | mantissa);
        let counts: [i32; 3 * WINDOW] = core::array::from_fn(|_| random() >> (15 + case % 11));
        let block = 1 + case % 37;
        assert!(paths_agree(size, &counts, block), "case {case}");
        assert!(paths_agree(size, &counts.map(|count| count as i16), block), "case {case}");
    }
}

fn paths_agree<C: Count>(size: f32, counts: &[C], block: usize) -> bool {
    let channel = Channel { offset: -300, exponent: 0, frozen_log2: 0 }.emit();
    let sampling = Sampling {
        channel_count: 3,
        names: &[],
        channels: Records::new(&channel),
        rate_hz: None,
        full_scale: None,
        window: WINDOW as u16,
        hop: WINDOW as u32,
    };
    // A reading that no scale gives shows which counts each path takes to be near a tie.
    let wired = Wired { stride: 3, columns: &[2, 0, 1], reading: |_| 12_345.0 };
    let [singly, in_blocks] = [false, true].map(|in_blocks| {
        let mut memory = [-1; 2 * WINDOW + 8];
        let mut window = Window::new(&sampling, &mut Arena(&mut memory));
        window.set_count_sizes(core::iter::repeat(size)).unwrap();
        window.round_as_floats();
        let mut rest = counts;
        while !window.is_full() && !window.push_wired(rest.split_off(..3).unwrap(), &wired) {
            let offered = &rest[..if in_blocks { rest.len().min(3 * block) } else { 0 }];
            rest = &rest[offered.len() - window.push_fast_wired(offered, &wired).len()..];
        }
        (window.inspect(), memory)
    });
    singly == in_blocks
}
