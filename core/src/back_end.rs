//! Scaled features in, the terms' total out. The detector and the trainer both run it.

use crate::memory::{Arena, words};
use crate::network::{self, Network, NetworkSizes};
use crate::score::{self, Limit, Measurement, Scoring};
use crate::verdict::Cause;

/// The network and the score terms, with the latest window's scaled features and scratch space.
/// Between windows the scratch space keeps the code.
pub struct BackEnd<'a> {
    network: &'a Network<'a>,
    scoring: &'a Scoring<'a>,
    kernels: Kernels<'a>,
    pub(crate) scaled: &'a mut [i16],
    /// The front end borrows it while it runs.
    pub(crate) scratch: &'a mut [i32],
    code_len: usize,
    /// What [`Self::measure`] found last.
    pub(crate) measurement: Measurement<'a>,
}

/// The optional code of both stages.
type Kernels<'a> = (&'a network::Kernels, &'a score::Kernels);

/// What [`BackEnd::run`] made of a window.
pub struct Outcome<'s, 'a> {
    /// The encoder's output.
    pub code: &'s [i16],
    /// The decoder's output.
    pub reconstruction: &'s [i16],
    /// Its squared error.
    pub energy: u64,
    /// The terms' findings.
    pub measurement: Measurement<'a>,
}

/// The scratch space that follows the code, as the network and the score divide it.
pub struct Workspace<'s> {
    pub output: &'s mut [i16],
    pub spare_code: &'s mut [i16],
    pub network: &'s mut [i32],
}

/// The code and a [`Workspace`].
pub fn scratch_words(network: &NetworkSizes) -> usize {
    2 * words::<i16>(network.code_len) + words::<i16>(network.features) + network.scratch_words
}

impl<'a> BackEnd<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(network: &Network) -> usize {
        let sizes = network.check().unwrap_or_default();
        words::<i16>(sizes.features) + scratch_words(&sizes)
    }

    /// A back end for a network that passes its check, and terms that suit it.
    pub fn new(network: &'a Network<'a>, scoring: &'a Scoring<'a>, memory: &mut Arena<'a>) -> Self {
        let sizes = network.check().unwrap_or_default();
        let (scaled, scratch) = (memory.take(sizes.features), memory.take(scratch_words(&sizes)));
        let kernels = (&network::Kernels::ALL, &score::Kernels::ALL);
        Self::in_memory(network, scoring, kernels, scaled, scratch, sizes.code_len)
    }

    /// Like [`Self::new`], for a caller that knows the sizes and may want more scratch space.
    #[inline(always)]
    pub(crate) fn in_memory(
        network: &'a Network<'a>,
        scoring: &'a Scoring<'a>,
        kernels: Kernels<'a>,
        scaled: &'a mut [i16],
        scratch: &'a mut [i32],
        code_len: usize,
    ) -> Self {
        Self {
            network,
            scoring,
            kernels,
            scaled,
            scratch,
            code_len,
            measurement: Measurement::default(),
        }
    }

    /// Runs the network and the terms on the output of [`scale_features`](crate::scale::scale_features).
    pub fn run(&mut self, scaled: &[i16]) -> Outcome<'_, 'a> {
        self.scaled.iter_mut().zip(scaled).for_each(|(slot, &value)| *slot = value);
        self.reconstruct();
        let (measurement, energy) = (*self.measure(), self.energy());
        let (_, code, space) = self.split();
        Outcome { code, reconstruction: space.output, energy, measurement }
    }

    /// Encodes the scaled features and decodes them again.
    #[inline(never)]
    pub(crate) fn reconstruct(&mut self) {
        let (network, kernels, (scaled, code, space)) =
            (self.network, self.kernels.0, self.split());
        network.encoder.apply_with(kernels, scaled, code, space.network);
        network.decoder.apply_with(kernels, code, space.output, space.network);
    }

    /// Scores what [`Self::reconstruct`] has just computed.
    #[inline(never)]
    pub(crate) fn measure(&mut self) -> &Measurement<'a> {
        let energy = self.energy();
        let Self { scoring, kernels, scaled, scratch, code_len, measurement, .. } = self;
        let (code, space) = split(scratch, *code_len, scaled.len());
        scoring.measure_with(kernels.1, scaled, code, energy, space.spare_code, measurement);
        measurement
    }

    /// The reconstruction's squared error, in the units that the network takes.
    #[inline(always)]
    fn energy(&self) -> u64 {
        let (encoder, output) = (self.network.encoder.bytes(), self.output());
        let own = self.kernels.0.energy.and_then(|energy| energy(encoder, self.scaled, output));
        own.unwrap_or_else(|| score::energy(self.scaled, output))
    }

    /// The features that are beyond their limits, or else those furthest from the nearest centre.
    ///
    /// With a codebook they are measured from the reconstruction until the code has strayed, which
    /// spreads one feature's change over all the reconstructed ones. It counts as strayed when its
    /// distance adds more than a quarter to the residual.
    pub(crate) fn explain(&mut self) -> Cause {
        let Self { network, kernels, scaled, scratch, code_len, measurement, .. } = self;
        let Measurement { residual, nearest, matched, .. } = &*measurement;
        let (_, space) = split(scratch, *code_len, scaled.len());
        match (matched, nearest) {
            (Some(matched), _) if matched.deviation > Limit::REACHED => return matched.cause,
            (Some(matched), _) => matched.write_code(space.spare_code),
            (_, Some(nearest)) if nearest.exceeds(residual + residual / 4) => {
                nearest.write_code(space.spare_code);
            }
            _ => return score::furthest(scaled, space.output),
        }
        network.decoder.apply_with(kernels.0, space.spare_code, space.output, space.network);
        score::furthest(scaled, space.output)
    }

    /// The scaled features, the code and the rest of the scratch space.
    #[inline(always)]
    pub(crate) fn split(&mut self) -> (&[i16], &mut [i16], Workspace<'_>) {
        let (code, space) = split(self.scratch, self.code_len, self.scaled.len());
        (self.scaled, code, space)
    }

    /// The code that [`Self::split`] gives.
    pub(crate) fn code(&self) -> &[i16] {
        self.part(0, self.code_len)
    }

    /// The output that it gives, after the two codes.
    pub(crate) fn output(&self) -> &[i16] {
        self.part(2 * words::<i16>(self.code_len), self.scaled.len())
    }

    fn part(&self, first_word: usize, len: usize) -> &[i16] {
        let words = self.scratch.get(first_word..).unwrap_or_default();
        bytemuck::pod_align_to(words).1.get(..len).unwrap_or_default()
    }
}

/// The code, and the rest of the scratch space.
#[inline(never)]
fn split(mut scratch: &mut [i32], code_len: usize, features: usize) -> (&mut [i16], Workspace<'_>) {
    let code_room = 2 * words::<i16>(code_len);
    let front = scratch.split_off_mut(..code_room + words::<i16>(features)).unwrap_or_default();
    let parts = bytemuck::try_cast_slice_mut(front).ok().and_then(|values: &mut [i16]| {
        let (code, rest) = values.split_at_mut_checked(code_room)?;
        let (spare_code, output) = rest.split_at_mut_checked(code_room)?;
        Some((
            code.get_mut(..code_len)?,
            spare_code.get_mut(..code_len)?,
            output.get_mut(..features)?,
        ))
    });
    let (code, spare_code, output) = parts.unwrap_or_default();
    (code, Workspace { output, spare_code, network: scratch })
}
