//! The known-answer test: does this build compute what the trainer's did?

use super::Detector;
use crate::error::Error;
#[cfg(feature = "internals")]
use crate::format::{self, Buffer, Contents};
use crate::model::Model;
use crate::score::Measurement;
use crate::window::CountScale;

/// A third of the 2²³ that an `f32`'s mantissa spans. Taking it from the bits of a power of two
/// borrows one from the exponent and leaves a mantissa of 1⅔, which makes five sixths of that power
/// with no float arithmetic. So a count is no whole number of steps, and rounding is tested.
const THIRD_OF_MANTISSA: u32 = (1u32 << 23).div_ceil(3);
/// A prime near 2³² over the golden ratio, which spreads each bit over the higher ones.
const DIGEST_FACTOR: u32 = 0x9e37_79b1;
/// The factor and the increment of the linear congruential generator in Numerical Recipes.
const NOISE: (u32, u32) = (1_664_525, 1_013_904_223);

impl Model<'_> {
    /// Runs every stage from counts to score on a fixed input, and compares the result with the one
    /// that the trainer stored. Call it at boot, with the memory that the detector will get.
    pub fn self_test(&self, memory: &mut [u8]) -> Result<(), Error> {
        Detector::new(self, memory)?.self_test()
    }
}

impl Detector<'_> {
    /// [`Model::self_test`] for a stack that has no room for a detector. It needs a new one, and
    /// leaves it of no use.
    #[doc(hidden)]
    pub fn self_test(&mut self) -> Result<(), Error> {
        let passed = answer_of(self)? == self.model.contents.known_answer;
        if passed { Ok(()) } else { Err(Error::SelfTestFailed) }
    }
}

/// What the self-test of this model computes.
#[cfg(feature = "internals")]
pub fn answer(model: &Model, memory: &mut [u8]) -> Result<u32, Error> {
    answer_of(&mut Detector::new(model, memory)?)
}

/// A digest of the features of a noisy window, and of the network and score on noisy features.
/// Every model stores it, so it must never change.
///
/// Noise makes features so unlike the trained ones that they would saturate, and hide a fault on
/// either side. So the two halves get their own inputs. Floats stay out of it, since they would
/// link soft-float routines into firmware that pushes only counts.
fn answer_of(detector: &mut Detector) -> Result<u32, Error> {
    let trial = &mut Trial { digest: 0, noise: 1 };
    trial.fill_window(detector).ok_or(Error::SelfTestFailed)?;
    trial.measure_features(detector);
    trial.make_up_features(detector);
    detector.search.back_end.reconstruct();
    detector.search.back_end.measure();
    trial.absorb_results(detector);
    Ok(trial.digest)
}

/// A self-test that is under way. Its steps are never inlined, so that they take turns with the stack.
struct Trial {
    digest: u32,
    noise: u32,
}

impl Trial {
    #[inline(never)]
    fn absorb(&mut self, value: i32) {
        // The rotation brings the well-mixed high bits down again.
        self.digest = (self.digest ^ value as u32).wrapping_mul(DIGEST_FACTOR).rotate_left(7);
    }

    fn noise(&mut self) -> i16 {
        self.noise = self.noise.wrapping_mul(NOISE.0).wrapping_add(NOISE.1);
        // The top 11 bits span ±1,024, which is ±1.0 as a scaled feature.
        (self.noise as i32 >> 21) as i16
    }

    #[inline(never)]
    fn fill_window(&mut self, Detector { model, front_end, .. }: &mut Detector) -> Option<()> {
        let channels = model.channel_count();
        for channel in model.contents.sampling.channels.iter().take(channels) {
            let count_size =
                f32::from_bits(channel.step().to_bits().wrapping_sub(THIRD_OF_MANTISSA));
            let sample = CountScale::new(channel, count_size)?.sample(self.noise().into());
            self.absorb(sample);
        }
        while !front_end.window.store((0..channels).map(|_| Some(self.noise().into())), true) {}
        Some(())
    }

    #[inline(never)]
    fn measure_features(&mut self, detector: &mut Detector) {
        for part in 0..usize::MAX {
            let Some(count) = detector.measure_part(part) else { return };
            let features = detector.search.back_end.scratch.get(..count).unwrap_or_default();
            features.iter().for_each(|&feature| self.absorb(feature));
        }
    }

    #[inline(never)]
    fn make_up_features(&mut self, Detector { model, search, .. }: &mut Detector) {
        for (scaled, scale) in search.back_end.scaled.iter_mut().zip(model.contents.scales.iter()) {
            *scaled = self.noise();
            self.absorb(scale.apply(scale.centre.wrapping_add((*scaled).into())).into());
        }
        // A model without a network leaves these as they are.
        let output = search.back_end.split().1.output;
        output.iter_mut().for_each(|output| *output = core::hint::black_box(0));
    }

    #[inline(never)]
    fn absorb_results(&mut self, Detector { model, search, .. }: &mut Detector) {
        let Measurement { total, ref matched, .. } = search.back_end.measurement;
        // On noise a state's limits give the total, which would hide a fault in the search.
        matched.as_ref().inspect(|matched| self.absorb(matched.by_centre as i32));
        self.absorb(total as i32);
        self.absorb(model.contents.scoring.score(total).to_bits() as i32);
        search.back_end.output().iter().for_each(|&output| self.absorb(output.into()));
    }
}

/// The checked file that holds `contents`, with its known answer filled in.
#[cfg(feature = "internals")]
pub fn build<B: Buffer>(contents: &Contents) -> Result<B, Error> {
    let mut draft: B = format::write(contents);
    let model = Model::parse(draft.as_mut())?;
    let mut memory = B::default();
    memory.extend(core::iter::repeat_n(0, model.ram_bytes()));
    let known_answer = answer(&model, memory.as_mut())?;
    Ok(format::write(&Contents { known_answer, ..*contents }))
}
