//! Scaled features in, the terms' total out. The detector and the trainer both run it.

use crate::memory::{Arena, words};
use crate::network::{self, Network, NetworkSizes};
use crate::score::{self, Coded, Limit, Measurement, Scoring, marks};
use crate::verdict::Cause;

/// The network and the score terms, with the latest window's scaled features and scratch space.
/// Between windows the scratch space keeps the code.
pub struct BackEnd<'a> {
    network: &'a Network<'a>,
    scoring: &'a Scoring<'a>,
    kernels: Kernels<'a>,
    pub(crate) scaled: &'a mut [i16],
    /// A bit for each feature that is [`Limit::UNUSUAL`] in the nearest trained state.
    pub(crate) unusual: &'a mut [u32],
    /// The front end borrows it while it runs.
    pub(crate) scratch: &'a mut [i32],
    code_len: usize,
    /// What [`Self::measure`] found last.
    pub(crate) measurement: Measurement<'a>,
    #[cfg(feature = "index")]
    pub(crate) index: Option<&'a dyn score::Index>,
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

/// The scratch space, as the network and the score divide it.
#[derive(Default)]
pub struct Workspace<'s> {
    pub code: &'s mut [i16],
    pub spare_code: &'s mut [i16],
    pub output: &'s mut [i16],
    pub network: &'s mut [i32],
}

/// Half of the network, and what it reads.
enum Half {
    Encoder,
    Decoder,
    /// The decoder, on the spare code.
    SpareDecoder,
}

/// The words of a [`Workspace`].
pub fn scratch_words(network: &NetworkSizes) -> usize {
    2 * words::<i16>(network.code_len) + words::<i16>(network.features) + network.scratch_words
}

impl<'a> BackEnd<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(network: &Network) -> usize {
        let sizes = network.check().unwrap_or_default();
        Self::own_words(sizes.features) + scratch_words(&sizes)
    }

    /// What it takes beside its scratch space.
    pub(crate) fn own_words(features: usize) -> usize {
        words::<i16>(features) + marks::words(features)
    }

    /// A back end for a network that passes its check, and terms that suit it.
    pub fn new(network: &'a Network<'a>, scoring: &'a Scoring<'a>, memory: &mut Arena<'a>) -> Self {
        let sizes = network.check().unwrap_or_default();
        let kernels = (&network::Kernels::ALL, &score::Kernels::ALL);
        let lengths = [sizes.features, sizes.code_len, scratch_words(&sizes)];
        Self::with_lengths(network, scoring, kernels, lengths, memory)
    }

    /// Like [`Self::new`], for a caller that knows the lengths and may want more scratch space.
    #[inline(always)]
    pub(crate) fn with_lengths(
        network: &'a Network<'a>,
        scoring: &'a Scoring<'a>,
        kernels: Kernels<'a>,
        [features, code_len, scratch_words]: [usize; 3],
        memory: &mut Arena<'a>,
    ) -> Self {
        Self {
            network,
            scoring,
            kernels,
            scaled: memory.take(features),
            unusual: memory.take(marks::words(features)),
            scratch: memory.take(scratch_words),
            code_len,
            // A model without a network measures nothing, and no window is like that.
            measurement: Measurement { total: u64::MAX, ..Measurement::default() },
            #[cfg(feature = "index")]
            index: None,
        }
    }

    /// Runs the network and the terms on the output of [`scale_features`](crate::scale::scale_features).
    pub fn run(&mut self, scaled: &[i16]) -> Outcome<'_, 'a> {
        self.scaled.iter_mut().zip(scaled).for_each(|(slot, &value)| *slot = value);
        self.reconstruct();
        let (measurement, energy) = (*self.measure(), self.energy());
        let (_, space) = self.split();
        Outcome { code: space.code, reconstruction: space.output, energy, measurement }
    }

    /// Encodes the scaled features and decodes them again.
    #[inline(always)]
    pub(crate) fn reconstruct(&mut self) {
        self.apply(Half::Encoder);
        self.apply(Half::Decoder);
    }

    #[inline(never)]
    fn apply(&mut self, half: Half) {
        let (network, kernels, (scaled, space)) = (self.network, self.kernels.0, self.split());
        let (layers, input, output) = match half {
            Half::Encoder => (network.encoder, scaled, space.code),
            Half::Decoder => (network.decoder, &*space.code, space.output),
            Half::SpareDecoder => (network.decoder, &*space.spare_code, space.output),
        };
        layers.apply_with(kernels, input, output, space.network);
    }

    /// Scores what [`Self::reconstruct`] has just computed.
    #[inline(never)]
    pub(crate) fn measure(&mut self) -> &Measurement<'a> {
        let Self { network, scoring, kernels, scaled, unusual, scratch, measurement, .. } = self;
        let space = Workspace::new(scratch, self.code_len, scaled.len());
        let energy = energy(network, kernels.0, scaled, space.output);
        let window = &mut Coded::new(scaled, space.code, space.spare_code, unusual);
        #[cfg(feature = "index")]
        (window.index = self.index);
        scoring.measure_with(kernels.1, window, energy, measurement);
        measurement
    }

    fn energy(&self) -> u64 {
        energy(self.network, self.kernels.0, self.scaled, self.output())
    }

    /// The features that are beyond their limits, or else those furthest from the nearest centre.
    #[inline(always)]
    pub(crate) fn explain_by_state(&mut self) -> Option<Cause> {
        let matched = self.measurement.matched.as_ref()?;
        if matched.deviation > Limit::REACHED {
            return Some(matched.state.cause(self.scaled, self.unusual));
        }
        self.write_spare_code(|found, code| {
            found.matched.iter().for_each(|it| it.write_code(code))
        });
        self.apply(Half::SpareDecoder);
        Some(self.furthest())
    }

    /// The features that are furthest from the reconstruction, until the code has strayed from a
    /// codebook. That spreads one feature's change over all the reconstructed ones, so they are then
    /// measured from the nearest centre. It has strayed when its distance adds a quarter to the residual.
    #[inline(always)]
    pub(crate) fn explain_by_output(&mut self) -> Cause {
        let Measurement { residual, nearest, .. } = &self.measurement;
        if nearest.as_ref().is_some_and(|it| it.exceeds(residual + residual / 4)) {
            self.write_spare_code(|found, code| {
                found.nearest.iter().for_each(|it| it.write_code(code))
            });
            self.apply(Half::SpareDecoder);
        }
        self.furthest()
    }

    #[inline(never)]
    fn write_spare_code(&mut self, write: impl FnOnce(&Measurement, &mut [i16])) {
        let space = Workspace::new(self.scratch, self.code_len, self.scaled.len());
        write(&self.measurement, space.spare_code);
    }

    #[inline(never)]
    fn furthest(&self) -> Cause {
        score::furthest(self.scaled, self.output())
    }

    /// The scaled features, and the scratch space.
    #[inline(always)]
    pub(crate) fn split(&mut self) -> (&[i16], Workspace<'_>) {
        (self.scaled, Workspace::new(self.scratch, self.code_len, self.scaled.len()))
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

/// The reconstruction's squared error, in the units that the network takes.
#[inline(always)]
fn energy(network: &Network, kernels: &network::Kernels, scaled: &[i16], output: &[i16]) -> u64 {
    let own = kernels.energy.and_then(|energy| energy(network.encoder.bytes(), scaled, output));
    own.unwrap_or_else(|| score::energy(scaled, output))
}

impl<'s> Workspace<'s> {
    #[inline(never)]
    fn new(scratch: &'s mut [i32], code_len: usize, features: usize) -> Self {
        // Each code is rounded up to whole words.
        let room = code_len.wrapping_add(1) & !1;
        let divide = |scratch: &'s mut [i32]| {
            let (front, network) =
                scratch.split_at_mut_checked(room.wrapping_add(features.div_ceil(2)))?;
            let (code, rest) =
                bytemuck::try_cast_slice_mut(front).ok()?.split_at_mut_checked(room)?;
            let (spare_code, output) = rest.split_at_mut_checked(room)?;
            let (code, spare_code) = (code.get_mut(..code_len)?, spare_code.get_mut(..code_len)?);
            Some(Self { code, spare_code, output: output.get_mut(..features)?, network })
        };
        divide(scratch).unwrap_or_default()
    }
}
