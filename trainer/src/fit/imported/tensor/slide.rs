//! From how a framework slides a kernel along an axis, to how the device does.

use anyhow::{Context, Result, ensure};
use misfit_core::internals::network::Axis;

use super::super::errors::{DAMAGED, unsupported};

/// No transposed convolution or folded upsampling has more phases.
const MAX_PHASES: usize = 256;

/// Output `o` reads `o · stride + t · dilation − before` for each tap `t`, in an input whose elements
/// lie `spread` apart with zeros between.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    pub spread: usize,
    pub before: i64,
    pub outputs: usize,
}

/// A tap of the framework's kernel, and where its weights go among the device's.
pub struct Placement {
    pub original: usize,
    pub phase: usize,
    pub tap: usize,
}

impl Slide {
    /// Along an axis of one element.
    pub const NONE: Self =
        Self { taps: 1, stride: 1, dilation: 1, spread: 1, before: 0, outputs: 1 };

    /// A kernel that has yet to be given its outputs.
    pub fn new(taps: i64, stride: i64, dilation: i64) -> Result<Self> {
        let numbers = [taps, stride, dilation];
        ensure!(numbers.iter().all(|number| (1..Axis::LIMIT as i64).contains(number)), DAMAGED);
        let [taps, stride, dilation] = numbers.map(|number| number as usize);
        Ok(Self { taps, stride, dilation, ..Self::NONE })
    }

    /// From the first tap to the last.
    pub fn span(&self) -> i64 {
        ((self.taps - 1) * self.dilation + 1) as i64
    }

    /// The padding with which every stride of this many `inputs` has an output. An odd one goes last.
    pub fn same_padding(&self, inputs: usize) -> [i64; 2] {
        let last = inputs.div_ceil(self.stride).saturating_sub(1) * self.stride;
        let total = (last as i64 + self.span() - inputs as i64).max(0);
        [total / 2, total - total / 2]
    }

    /// Over this many `inputs`, with padding before and after them.
    pub fn over(self, inputs: usize, [before, after]: [i64; 2]) -> Result<Self> {
        let room = (inputs as i64 - self.span()).saturating_add(before).saturating_add(after);
        let room = usize::try_from(room).ok().context("a kernel is longer than its input")?;
        self.checked(before, room / self.stride + 1)
    }

    /// As a transposed convolution, whose first `cropped` outputs are dropped. Its taps run backwards.
    pub fn transposed(self, cropped: i64, outputs: i64) -> Result<Self> {
        let outputs = usize::try_from(outputs).ok().context(DAMAGED)?;
        ensure!(
            self.stride <= MAX_PHASES,
            unsupported("a transposed convolution with so long a stride")
        );
        Self { stride: 1, spread: self.stride, ..self }
            .checked((self.span() - 1).saturating_sub(cropped), outputs)
    }

    fn checked(self, before: i64, outputs: usize) -> Result<Self> {
        ensure!(
            before.unsigned_abs() < Axis::LIMIT as u64 && (1..Axis::LIMIT).contains(&outputs),
            DAMAGED
        );
        Ok(Self { before, outputs, ..self })
    }

    /// Whether it pays to fold into the kernel that each input is there this many times. That saves
    /// products and RAM, and may take up to twice the weights.
    pub fn can_absorb(&self, repeats: usize) -> bool {
        (self.stride, self.spread) == (1, 1)
            && repeats <= MAX_PHASES
            && repeats * self.on_device(1, repeats).0.taps <= 2 * self.taps
    }

    /// The device's way over `inputs` that are each to be read `repeats` times.
    pub fn on_device(&self, inputs: usize, repeats: usize) -> (Axis, Vec<Placement>) {
        let Self { taps, stride, dilation, spread, before, outputs } = *self;
        let phases = spread * repeats;
        if phases == 1 {
            let axis = Axis {
                inputs,
                outputs,
                taps,
                stride,
                dilation,
                phases,
                crop: 0,
                start: -before as isize,
            };
            return (
                axis,
                (0..taps).map(|tap| Placement { original: tap, phase: 0, tap }).collect(),
            );
        }
        // Outputs that read the same inputs should share a step, so each grouping is tried.
        let grouped = |crop: usize| {
            let pairs =
                (0..phases).flat_map(|phase| (0..taps).map(move |original| (phase, original)));
            let reads = Vec::from_iter(pairs.filter_map(|(phase, original)| {
                let at = (phase + original * dilation) as i64 - crop as i64 - before;
                (at % spread as i64 == 0).then(|| (at.div_euclid(phases as i64), phase, original))
            }));
            let start = reads.iter().map(|read| read.0).min().unwrap_or(0);
            let place =
                |(at, phase, original)| Placement { original, phase, tap: (at - start) as usize };
            let placements = Vec::from_iter(reads.into_iter().map(place));
            let taps = placements.iter().map(|it| it.tap + 1).max().unwrap_or(1);
            (
                Axis {
                    inputs,
                    outputs,
                    taps,
                    stride: 1,
                    dilation: 1,
                    phases,
                    crop,
                    start: start as isize,
                },
                placements,
            )
        };
        (0..phases)
            .map(grouped)
            .min_by_key(|(axis, _)| (axis.taps, axis.steps()))
            .expect("there are phases")
    }
}
