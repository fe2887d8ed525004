//! The distributions of a variational autoencoder. All float maths is libm's, so a seed gives the
//! same draw on every CPU.

use serde::{Deserialize, Serialize};

use super::layer::Layer;
use super::{Network, ONE};
use crate::error::Error;

/// The distribution whose mean the decoder gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Likelihood {
    /// Independent normal noise on every output.
    Gaussian {
        /// As a multiple of [`ONE`].
        deviation: f32,
    },
    /// Every output is the probability of a [`ONE`].
    Bernoulli,
}

/// What a variational autoencoder has beyond a plain one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variational<'a> {
    /// Takes the place of the encoder's last layer, and gives log variances in units of [`ONE`].
    pub log_variance: Layer<'a>,
    /// How examples scatter round the decoder's output.
    pub likelihood: Likelihood,
}

/// A seeded source of random numbers (SplitMix64). Not for secrets.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// Any seed is as good as any other.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Uniform in `0.0..1.0`.
    fn uniform(&mut self) -> f32 {
        // The constants are SplitMix64's own. Its top 24 bits fit an `f32` exactly.
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits >> 40) as u32 as f32 / (1 << 24) as f32
    }

    /// Standard normal, by Marsaglia's polar method, which needs no cosine.
    fn normal(&mut self) -> f32 {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * libm::sqrtf(-2.0 * libm::logf(square) / square);
            }
        }
    }
}

impl<'a> Network<'a> {
    fn require_variational(&self) -> Result<Variational<'a>, Error> {
        self.variational.ok_or(Error::NotVariational)
    }

    /// The posterior's standard deviations for scaled `features`, as real values of the code.
    pub fn spread(
        &self,
        features: &[i16],
        deviations: &mut [f32],
        scratch: &mut [i32],
    ) -> Result<(), Error> {
        let head = self.require_variational()?.log_variance;
        if let Some((logs, scratch)) = scratch.split_at_mut_checked(head.rows().div_ceil(2)) {
            let logs = bytemuck::try_cast_slice_mut(logs).unwrap_or_default();
            self.encoder.apply_with_head(head, features, logs, scratch);
            for (deviation, log) in deviations.iter_mut().zip(logs).take(head.rows()) {
                *deviation = libm::expf(f32::from(*log) / f32::from(2 * ONE));
            }
        }
        Ok(())
    }

    /// Draws a code from the prior, which is the standard normal distribution.
    pub fn draw_code(&self, random: &mut Random, code: &mut [i16]) -> Result<(), Error> {
        self.require_variational()?;
        for count in code {
            *count = libm::roundf(random.normal() / self.code_step) as i16;
        }
        Ok(())
    }

    /// Replaces the decoder's output with a draw from the distribution whose mean it is.
    pub fn draw_example(&self, random: &mut Random, features: &mut [i16]) -> Result<(), Error> {
        let likelihood = self.require_variational()?.likelihood;
        for feature in features {
            let (mean, one) = (f32::from(*feature), f32::from(ONE));
            *feature = match likelihood {
                Likelihood::Gaussian { deviation } => {
                    libm::roundf(mean + random.normal() * deviation * one) as i16
                }
                Likelihood::Bernoulli => ONE * i16::from(random.uniform() * one < mean),
            };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_draws_have_the_right_moments() {
        let mut random = Random::new(0);
        let draws: Vec<f64> = (0..100_000).map(|_| random.normal().into()).collect();
        let moment = |n| draws.iter().map(|x| x.powi(n)).sum::<f64>() / draws.len() as f64;
        assert!(moment(1).abs() < 0.01);
        assert!((moment(2) - 1.0).abs() < 0.02);
        assert!((moment(4) - 3.0).abs() < 0.1);
    }
}
