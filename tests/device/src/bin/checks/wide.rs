//! Wide layers of 16-bit inputs against their definition, to the last bit of every sum.

use bytemuck::cast_slice_mut;
use misfit_core::internals::network::{Layers, Layout};

const ROWS: usize = 12;
const MOST: usize = 300;

pub fn agree() {
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as i16
    };
    for columns in [92, 96, 100, 128, 188, 192, 236, MOST] {
        // On either side of the greatest input that two signed bytes make.
        for greatest in [32_639, 32_640] {
            let mut input: [i16; MOST] = core::array::from_fn(|_| random().min(32_639));
            (input[columns / 5], input[7]) = (greatest, i16::MIN);
            let mut room = [0i32; ROWS * MOST / 4 + 32];
            let bytes: &mut [u8] = &mut cast_slice_mut(&mut room)[..8 + ROWS * (columns + 6)];
            let (header, rest) = bytes.split_at_mut(8);
            let (weights, rest) = rest.split_at_mut(ROWS * columns);
            let (biases, multipliers) = rest.split_at_mut(4 * ROWS);
            // Two doublings and a multiplier of a quarter leave a sum as it is.
            let [low, high] = (columns as u16).to_le_bytes();
            header.copy_from_slice(&[ROWS as u8, 0, low, high, Layout::Helium as u8, 0, 2, 0]);
            multipliers.as_chunks_mut().0.fill((1i16 << 14).to_le_bytes());
            weights.fill_with(|| random() as u8);
            let expected: [i16; ROWS] = core::array::from_fn(|_| random());
            for (row, bias) in biases.as_chunks_mut().0.iter_mut().enumerate() {
                let product = |column| {
                    let weight = weights[Layout::Helium.column((ROWS, columns), column).row(row)];
                    i32::from(weight as i8) * i32::from(input[column])
                };
                let sum: i32 = (0..columns).map(product).sum();
                *bias = (i32::from(expected[row]) - sum).to_le_bytes();
            }
            let mut output = [0; ROWS];
            Layers::new(bytes).apply(&input[..columns], &mut output, &mut [-1; ROWS]);
            assert_eq!(output, expected, "{columns} columns");
        }
    }
}
