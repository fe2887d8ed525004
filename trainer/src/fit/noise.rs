//! The corruption that a denoising autoencoder learns to undo.

use std::str::FromStr;

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A way to corrupt an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    /// Adds normal noise of this deviation to every feature.
    Gaussian(f32),
    /// Sets each feature to zero with this probability.
    Mask(f32),
}

impl Noise {
    /// Corrupts `rows`. Pixels stay within 0..1, as those of a real noisy image do.
    pub(super) fn corrupt(self, rows: &mut Array2<f32>, is_image: bool, rng: &mut ChaCha8Rng) {
        match self {
            Self::Gaussian(deviation) => {
                rows.mapv_inplace(|x| x + deviation * rng.sample::<f32, _>(StandardNormal));
            }
            Self::Mask(share) => {
                rows.mapv_inplace(|x| if rng.random::<f32>() < share { 0.0 } else { x });
            }
        }
        if is_image {
            rows.mapv_inplace(|x| x.clamp(0.0, 1.0));
        }
    }
}

impl FromStr for Noise {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':').map(|(name, amount)| (name, amount.parse::<f32>())) {
            Some(("gaussian", Ok(size))) if size > 0.0 && size.is_finite() => {
                Ok(Self::Gaussian(size))
            }
            Some(("mask", Ok(share))) if share > 0.0 && share < 1.0 => Ok(Self::Mask(share)),
            _ => Err("give a deviation above 0 as in gaussian:0.3, \
                      or a share between 0 and 1 as in mask:0.2"),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn corrupted(noise: &str, is_image: bool) -> Array2<f32> {
        let mut rows = Array2::ones((100, 100));
        let noise: Noise = noise.parse().unwrap();
        noise.corrupt(&mut rows, is_image, &mut ChaCha8Rng::seed_from_u64(0));
        rows
    }

    #[test]
    fn noise_has_the_stated_size() {
        assert!((corrupted("gaussian:0.3", false).std(0.0) - 0.3).abs() < 0.01);
        assert!((corrupted("mask:0.2", false).mean().unwrap() - 0.8).abs() < 0.01);
        assert!(corrupted("gaussian:2", true).iter().all(|x| (0.0..=1.0).contains(x)));
    }

    #[test]
    fn impossible_noise_is_refused() {
        for text in ["0.3", "gaussian", "gaussian:-1", "gaussian:inf", "mask:1", "salt:0.1"] {
            assert!(text.parse::<Noise>().is_err(), "{text}");
        }
    }
}
