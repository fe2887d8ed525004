//! The known-answer test: does this build compute what the trainer's did?

use super::Detector;
use crate::error::Error;
use crate::model::Model;
use crate::window::CountScale;

impl Model<'_> {
    /// Runs every stage from counts to score on a fixed input, and compares the result with the one
    /// that the trainer stored. Call it at boot, with the memory that the detector will get.
    pub fn self_test(&self, memory: &mut [u8]) -> Result<(), Error> {
        let passed = answer(self, memory)? == self.contents.known_answer;
        if passed { Ok(()) } else { Err(Error::SelfTestFailed) }
    }
}

/// A digest of the features of a noisy window, and of the network and score on noisy features.
/// Every model stores it, so it must never change.
///
/// Noise makes features so unlike the trained ones that they would saturate, and hide a fault on
/// either side. So the two halves get their own inputs. Floats stay out of it, since they would
/// link soft-float routines into firmware that pushes only counts.
pub fn answer(model: &Model, memory: &mut [u8]) -> Result<u32, Error> {
    let Detector { mut window, mut pipeline, mut baseline, .. } = Detector::new(model, memory)?;
    let mut digest = 0u32;
    let mut absorb =
        |value: i32| digest = (digest ^ value as u32).wrapping_mul(0x9e37_79b1).rotate_left(7);
    let mut state = 1u32;
    let mut noise = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state as i32 >> 21) as i16
    };

    for channel in model.contents.sampling.channels.iter().take(model.channel_count()) {
        // About five sixths of a step.
        let count_size = f32::from_bits(channel.step().to_bits().wrapping_sub(0x2a_aaab));
        let scale = CountScale::new(channel, count_size).ok_or(Error::SelfTestFailed)?;
        absorb(scale.sample(noise().into()) as i32);
    }
    while !window.store((0..model.channel_count()).map(|_| Some(noise().into())), true) {}
    pipeline.extract(window.channels(), baseline.centres(), |feature, _| absorb(feature));

    for (scaled, scale) in pipeline.scaled.iter_mut().zip(model.contents.scales.iter()) {
        *scaled = noise();
        absorb(scale.apply(scale.centre.wrapping_add((*scaled).into())).into());
    }
    pipeline.reconstruct();
    let total = pipeline.measure().total;
    absorb(total as i32);
    absorb(model.contents.scoring.score(total).to_bits() as i32);
    pipeline.split().2.output.iter().for_each(|&output| absorb(output.into()));
    Ok(digest)
}
