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
}

/// The optional code of both stages.
type Kernels<'a> = (&'a network::Kernels, &'a score::Kernels);

/// What [`BackEnd::run`] made of a window.
pub struct Outcome<'s, 'a> {
    /// The encoder's output.
    pub code: &'s [i16],
    /// The decoder's output.
    pub reconstruction: &'s [i16],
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
        Self { network, scoring, kernels, scaled, scratch, code_len }
    }

    /// Runs the network and the terms on the output of [`scale_features`](crate::scale::scale_features).
    pub fn run(&mut self, scaled: &[i16]) -> Outcome<'_, 'a> {
        self.scaled.iter_mut().zip(scaled).for_each(|(slot, &value)| *slot = value);
        self.reconstruct();
        let measurement = self.measure();
        let (_, code, space) = self.split();
        Outcome { code, reconstruction: space.output, measurement }
    }

    /// Encodes the scaled features and decodes them again.
    pub(crate) fn reconstruct(&mut self) {
        let (network, kernels, (scaled, code, space)) =
            (self.network, self.kernels.0, self.split());
        network.encoder.apply_with(kernels, scaled, code, space.network);
        network.decoder.apply_with(kernels, code, space.output, space.network);
    }

    /// Scores what [`Self::reconstruct`] has just computed.
    pub(crate) fn measure(&mut self) -> Measurement<'a> {
        let (scoring, kernels, (scaled, code, space)) =
            (self.scoring, self.kernels.1, self.split());
        scoring.measure_with(kernels, scaled, code, space.output, space.spare_code)
    }

    /// Replaces the reconstruction with the features of the nearest centre, if any.
    fn decode_nearest(&mut self, measurement: &Measurement) {
        let (network, kernels, (_, _, space)) = (self.network, self.kernels.0, self.split());
        match (&measurement.matched, &measurement.nearest) {
            (Some(matched), _) => matched.write_code(space.spare_code),
            (None, Some(nearest)) => nearest.write_code(space.spare_code),
            (None, None) => return,
        }
        network.decoder.apply_with(kernels, space.spare_code, space.output, space.network);
    }

    /// The features that are beyond their limits, or else those furthest from the nearest centre.
    ///
    /// With a codebook they are measured from the reconstruction until the code has strayed, which
    /// spreads one feature's change over all the reconstructed ones. It counts as strayed when its
    /// distance adds more than a quarter to the residual.
    pub(crate) fn explain(&mut self, measurement: &Measurement) -> Cause {
        let Measurement { residual, nearest, matched, .. } = measurement;
        if let Some(matched) = matched.filter(|matched| matched.deviation > Limit::REACHED) {
            return matched.cause;
        }
        if nearest.is_none_or(|nearest| nearest.exceeds(residual + residual / 4)) {
            self.decode_nearest(measurement);
        }
        let (scaled, _, space) = self.split();
        score::furthest(scaled, space.output)
    }

    /// The scaled features, the code and the rest of the scratch space.
    pub(crate) fn split(&mut self) -> (&[i16], &mut [i16], Workspace<'_>) {
        let mut scratch = Arena(self.scratch);
        let (code, spare_code) = (scratch.take(self.code_len), scratch.take(self.code_len));
        let output = scratch.take(self.scaled.len());
        (self.scaled, code, Workspace { output, spare_code, network: scratch.0 })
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
