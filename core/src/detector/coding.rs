//! The autoencoder for its own sake: compressing, denoising and generating.
//!
//! Features come out channel by channel, in the order of [`Model::feature_name`]. Samples and
//! levels are in the sensor's units, and logarithmic features in decibels. Until the first verdict
//! there is no latest window, and what is said of it means nothing.
//!
//! [`Model::feature_name`]: crate::Model::feature_name

use super::Detector;
use crate::error::Error;
use crate::network::Random;

/// What [`Detector::generate`] gives for the code that it draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Draw {
    /// The mean of the decoder's distribution.
    Mean,
    /// One sample from the decoder's distribution.
    Sample,
}

impl Detector<'_> {
    /// The latest window's code, in steps of [`Model::code_step`](crate::Model::code_step).
    /// Sending it in place of the window is compression; [`Self::decode`] undoes it. It means
    /// nothing before the first verdict.
    pub fn code(&self) -> &[i16] {
        self.search.back_end.code()
    }

    /// Writes the latest window's features, in the sensor's units or decibels.
    pub fn features(&mut self, features: &mut [f32]) -> Result<(), Error> {
        expect_len(features, self.search.back_end.scaled.len())?;
        self.model.write_in_units(self.search.back_end.scaled, self.baseline.centres(), features);
        Ok(())
    }

    /// Writes what the network makes of [`Self::features`]. A denoising model denoises them.
    pub fn reconstruct(&mut self, features: &mut [f32]) -> Result<(), Error> {
        let (_, space) = self.search.back_end.split();
        space.spare_code.iter_mut().zip(space.code).for_each(|(slot, value)| *slot = *value);
        self.decode_spare_code(None, features)
    }

    /// Writes the features that a [`Self::code`] stands for.
    pub fn decode(&mut self, code: &[i16], features: &mut [f32]) -> Result<(), Error> {
        let (_, space) = self.search.back_end.split();
        expect_len(code, space.spare_code.len())?;
        space.spare_code.iter_mut().zip(code).for_each(|(slot, value)| *slot = *value);
        self.decode_spare_code(None, features)
    }

    /// Writes a variational model's posterior deviation of each value in the latest window's code.
    pub fn spread(&mut self, deviations: &mut [f32]) -> Result<(), Error> {
        let (scaled, space) = self.search.back_end.split();
        expect_len(deviations, space.code.len())?;
        self.model.contents.network.spread(scaled, deviations, space.network)
    }

    /// Decodes a code drawn from a variational model's prior. A seed gives the same features on
    /// every CPU.
    pub fn generate(&mut self, seed: u64, draw: Draw, features: &mut [f32]) -> Result<(), Error> {
        let mut random = Random::new(seed);
        self.model
            .contents
            .network
            .draw_code(&mut random, self.search.back_end.split().1.spare_code)?;
        self.decode_spare_code((draw == Draw::Sample).then_some(random), features)
    }

    fn decode_spare_code(&mut self, noise: Option<Random>, out: &mut [f32]) -> Result<(), Error> {
        let (network, (_, space)) = (&self.model.contents.network, self.search.back_end.split());
        expect_len(out, space.output.len())?;
        network.decode(space.spare_code, space.output, space.network);
        if let Some(mut random) = noise {
            network.draw_example(&mut random, space.output)?;
        }
        self.model.write_in_units(space.output, self.baseline.centres(), out);
        Ok(())
    }
}

pub fn expect_len<T>(values: &[T], expected: usize) -> Result<(), Error> {
    if values.len() == expected { Ok(()) } else { Err(Error::WrongLength { expected }) }
}
