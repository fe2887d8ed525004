//! Blocks of counts against single samples, at every length of block, in and beyond the range of
//! a sample.

use misfit_core::internals::{Arena, Channel, Columns, Count, Record, Records, Sampling, Window};

use crate::PAINT;
use crate::loops::Random;

const WINDOW: usize = 40;
const EDGES: [i32; 6] = [i32::MIN, -32_769, -32_768, 32_767, 32_768, i32::MAX];
const OFFSETS: [i32; 7] = [0, 0, -300, 5000, 40_000, 1 << 22, -1 << 29];

pub fn agree() {
    let mut random = Random(1);
    for case in 0..1500 {
        // From 2⁻¹⁰ to 2¹⁶ steps a count. With few bits in the size, some counts fall on halves.
        let (doublings, mantissa) = (case as i32 % 26 - 10, random.next() >> 9);
        let mantissa = mantissa & !0 << [0, 0, 12, 20, 23][case % 5];
        let size = f32::from_bits(((127 + doublings) as u32) << 23 | mantissa);
        let offset = OFFSETS[case % 7];
        // The loops take only a run in which every sample is in range, so most cases have no other.
        let bits = (15 - doublings + random.next() as i32 % 3).clamp(1, 32) as usize;
        let centre = (offset as f32 / size) as i32;
        let mut counts: [i32; 3 * WINDOW] = random.values(bits).map(|it| it.wrapping_add(centre));
        if case % 3 == 0 {
            counts[case % counts.len()] = EDGES[case / 3 % 6];
        }
        let (channel, block) =
            (Channel { offset, exponent: 0, frozen_log2: 0, lacks_velocity: false }, 1 + case % 37);
        assert!(paths_agree(channel, size, &counts, block), "case {case}");
        assert!(paths_agree(channel, size, &counts.map(|it| it as i16), block), "case {case}");
    }
}

fn paths_agree<C: Count>(channel: Channel, size: f32, counts: &[C], block: usize) -> bool {
    let channel = channel.emit();
    let sampling = Sampling {
        channel_count: 3,
        names: &[],
        channels: Records::new(&channel),
        rate_hz: None,
        full_scale: None,
        window: WINDOW as u16,
        hop: WINDOW as u32,
    };
    let places = [[0, 1, 2], [2, 0, 1], [2, 2, 0], [0, 1, 2], [0, 3, 1]][block % 5];
    let columns = &Columns { stride: 3, places: Some(&places) };
    let [defined, singly, in_blocks] = [0, 1, 2].map(|way| {
        let mut memory = [PAINT; 2 * WINDOW + 8];
        let mut window = Window::new(&sampling, &mut Arena(&mut memory));
        window.set_count_sizes(|_| Some(size)).unwrap();
        for mut rest in counts.chunks(if way == 2 { 3 * block } else { 3 }) {
            while !rest.is_empty() {
                _ = match way {
                    2 => window.push_block(&mut rest, columns),
                    1 if places == [0, 1, 2] => {
                        let sample = core::mem::take(&mut rest);
                        window.push_counts(&[0, 1, 2].map(|at| sample[at].into()))
                    }
                    _ => window.push_first(&mut rest, columns),
                };
            }
        }
        assert!(window.is_full());
        (window.inspect(), memory)
    });
    singly == defined && in_blocks == defined
}
