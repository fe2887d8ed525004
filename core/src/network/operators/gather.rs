//! The same values in another order: transposed, cropped, repeated or mirrored.

use core::cell::Cell;

use super::{Sizes, product, take_u16, take_u32};

/// Output `[i][j][k]` is the input at `base` plus an offset for each of the three, or if there is none
/// there the next constant, or else zero.
///
/// | bytes | holds |
/// | --- | --- |
/// | 4, 4 | the number of inputs, and the base |
/// | 4, 2, 2, three times | a step, a length, and the entries of the list that follows |
/// | 2 an entry | the steps in each offset; with no list, they count from 0 |
/// | 2 a constant | its count |
pub struct Gather<'a> {
    inputs: usize,
    base: u32,
    axes: [Offsets<'a>; 3],
    constants: &'a [[u8; 2]],
}

#[derive(Clone, Copy, Default)]
struct Offsets<'a> {
    step: u32,
    len: usize,
    list: &'a [[u8; 2]],
}

impl Offsets<'_> {
    #[inline(always)]
    fn add_to(&self, place: u32, index: usize) -> u32 {
        let steps = self.list.get(index).map_or(index as u32, |it| u16::from_le_bytes(*it).into());
        place.wrapping_add(steps.wrapping_mul(self.step))
    }
}

impl<'a> Gather<'a> {
    #[inline(always)]
    pub(super) fn parse(mut body: &'a [u8]) -> Option<(Self, Sizes)> {
        let (inputs, base) = (take_u32(&mut body)?, take_u32(&mut body)? as u32);
        let mut axes = [Offsets::default(); 3];
        for axis in &mut axes {
            let (step, len) = (take_u32(&mut body)? as u32, take_u16(&mut body)?);
            let list_len = 2 * take_u16(&mut body)?;
            let list;
            (list, body) = body.split_at_checked(list_len)?;
            *axis = Offsets { step, len, list: list.as_chunks().0 };
        }
        let outputs = product([axes[0].len, axes[1].len, axes[2].len])?;
        Some((
            Self { inputs, base, axes, constants: body.as_chunks().0 },
            Sizes { inputs, outputs, work_words: 0 },
        ))
    }

    #[inline(never)]
    pub(super) fn apply(&self, values: &mut [i16], lead: usize) -> Option<()> {
        let [outer, middle, inner] = &self.axes;
        // The outputs may overlap the inputs.
        let mut outputs = Cell::from_mut(values).as_slice_of_cells();
        let (inputs, mut constants) = (outputs.get(lead..)?.get(..self.inputs)?, self.constants);
        for i in 0..outer.len {
            let (start, plane) =
                (outer.add_to(self.base, i), outputs.split_off(..middle.len * inner.len)?);
            let is_even = middle.list.is_empty() && inner.list.is_empty();
            let from_start = inputs.get(start as usize..).unwrap_or_default();
            if is_even && transpose(from_start, [middle, inner], plane).is_some() {
                continue;
            }
            for j in 0..middle.len {
                for k in 0..inner.len {
                    let value = match inputs.get(inner.add_to(middle.add_to(start, j), k) as usize)
                    {
                        Some(input) => input.get(),
                        None => constants.split_off_first().map_or(0, |it| i16::from_le_bytes(*it)),
                    };
                    plane.get(j * inner.len + k)?.set(value);
                }
            }
        }
        Some(())
    }
}

/// The quick way for evenly spaced `lines` of evenly spaced values. It does nothing unless the last
/// of them is an input.
#[inline(never)]
fn transpose(
    inputs: &[Cell<i16>],
    [lines, line]: [&Offsets; 2],
    plane: &[Cell<i16>],
) -> Option<()> {
    let reach = |axis: &Offsets| axis.len.checked_sub(1)?.checked_mul(axis.step as usize);
    inputs.get(reach(lines)?.checked_add(reach(line)?)?)?;
    let (mut start, mut plane) = (inputs.as_ptr(), plane.get(..lines.len * line.len)?);
    let (between, within, len) = (lines.step as usize, line.step as usize, line.len);
    while let Some(outputs) = plane.split_off(..len) {
        let mut source = start;
        for output in outputs {
            #[allow(unsafe_code)]
            // SAFETY: no source lies beyond the last, which was just looked up.
            output.set(unsafe { &*source }.get());
            source = source.wrapping_add(within);
        }
        start = start.wrapping_add(between);
    }
    Some(())
}
