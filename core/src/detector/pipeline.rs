//! Runs the stages on one window, in the working memory that they share.

use crate::memory::{Arena, words};
use crate::model::{Contents, Model, Sizes};
use crate::scale::Scale;
use crate::score::{self, Misfit};
use crate::verdict::Cause;

/// The latest window's features, and scratch space for whichever stage is running. Between windows
/// the scratch space keeps the code.
pub struct Pipeline<'a> {
    contents: &'a Contents<'a>,
    pub scaled: &'a mut [i16],
    code_len: usize,
    scratch: &'a mut [i32],
    per_channel: usize,
}

/// The scratch space as the network and the score divide it.
pub struct Workspace<'s> {
    pub output: &'s mut [i16],
    pub spare_code: &'s mut [i16],
    pub network: &'s mut [i32],
}

impl<'a> Pipeline<'a> {
    pub fn words(sizes: &Sizes) -> usize {
        words::<i16>(sizes.features) + sizes.scratch_words
    }

    #[inline(always)]
    pub fn new(Model { contents, sizes, .. }: &'a Model<'a>, memory: &mut Arena<'a>) -> Self {
        Self {
            contents,
            scaled: memory.take(sizes.features),
            code_len: sizes.code_len,
            scratch: memory.take(sizes.scratch_words),
            per_channel: sizes.per_channel,
        }
    }

    /// Computes a window's features and scales each round its centre, which `observe` may first
    /// move. Returns whether all of them stayed within 16 bits.
    pub fn extract<'w>(
        &mut self,
        channels: impl Iterator<Item = &'w [i16]>,
        centres: &mut [i32],
        mut observe: impl FnMut(i32, &mut i32),
    ) -> bool {
        let mut scratch = Arena(self.scratch);
        let features = scratch.take::<i32>(self.per_channel);
        let (scales, mut index, mut in_range) = (self.contents.scales, 0, true);
        for samples in channels {
            self.contents.recipe.extract(samples, features, scratch.0);
            for &feature in &*features {
                if let Some(scaled) = self.scaled.get_mut(index)
                    && let Some(centre) = centres.get_mut(index)
                    && let Some(scale) = scales.get(index)
                {
                    observe(feature, centre);
                    *scaled = Scale { centre: *centre, ..scale }.apply(feature);
                    in_range &= *scaled != i16::MIN && *scaled != i16::MAX;
                }
                index += 1;
            }
        }
        in_range
    }

    /// Encodes the scaled features and decodes them again.
    pub fn reconstruct(&mut self) {
        let (network, (scaled, code, space)) = (&self.contents.network, self.split());
        network.encode(scaled, code, space.network);
        network.decode(code, space.output, space.network);
    }

    /// Scores what [`Self::reconstruct`] has just computed.
    pub fn measure(&mut self) -> Misfit<'a> {
        let (scoring, (scaled, code, space)) = (&self.contents.scoring, self.split());
        scoring.measure(scaled, code, space.output)
    }

    /// Replaces the reconstruction with the features of the nearest normal state, if any.
    pub fn decode_nearest(&mut self, misfit: &Misfit) {
        let (network, (_, _, space)) = (&self.contents.network, self.split());
        if let Some(nearest) = misfit.nearest {
            nearest.write_code(space.spare_code);
            network.decode(space.spare_code, space.output, space.network);
        }
    }

    /// The features furthest from the reconstruction, or from the nearest state once the code has
    /// strayed: a stray code spreads one feature's change over all the reconstructed ones.
    pub fn explain(&mut self, misfit: &Misfit) -> Cause {
        if misfit
            .nearest
            .is_some_and(|nearest| nearest.exceeds(misfit.residual + misfit.residual / 4))
        {
            self.decode_nearest(misfit);
        }
        let (scaled, _, space) = self.split();
        score::furthest(scaled, space.output)
    }

    /// The scaled features, the code and the scratch space.
    pub fn split(&mut self) -> (&[i16], &mut [i16], Workspace<'_>) {
        let mut scratch = Arena(self.scratch);
        let (code, spare_code) = (scratch.take(self.code_len), scratch.take(self.code_len));
        let output = scratch.take(self.scaled.len());
        (self.scaled, code, Workspace { output, spare_code, network: scratch.0 })
    }

    /// The code that [`Self::split`] gives.
    pub fn code(&self) -> &[i16] {
        bytemuck::pod_align_to(self.scratch).1.get(..self.code_len).unwrap_or_default()
    }
}
