//! The options that describe an autoencoder, and their defaults.

use anyhow::{Result, bail, ensure};

use super::Noise;
use crate::fit::network::Activation;

/// The family of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Chosen from the data.
    #[default]
    Auto,
    /// Principal component analysis.
    Pca,
    /// Truncated singular value decomposition of the uncentred data.
    Svd,
    /// Autoencoder.
    Ae,
    /// Denoising autoencoder.
    Dae,
    /// Contractive autoencoder.
    Cae,
    /// Variational autoencoder.
    Vae,
}

impl Kind {
    /// Its name in a model's notes and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Pca => "pca",
            Self::Svd => "svd",
            Self::Ae => "ae",
            Self::Dae => "dae",
            Self::Cae => "cae",
            Self::Vae => "vae",
        }
    }

    /// Whether it is solved in one step, rather than trained by epochs.
    pub fn has_closed_form(self) -> bool {
        matches!(self, Self::Auto | Self::Pca | Self::Svd)
    }
}

/// How a reconstruction is compared with its example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Squared error; for vae, a Gaussian decoder.
    Mse,
    /// Cross-entropy; for vae, a Bernoulli decoder.
    Bce,
}

/// That of a variational model's posterior.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariance {
    /// The values of a code are independent.
    Diagonal,
    /// They may be correlated.
    Full,
}

/// What to fit.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// The family of model.
    pub kind: Kind,
    /// The encoder's widths down to the code, such as 256,64,8; for pca and svd, the rank.
    pub layers: Vec<usize>,
    /// For pca and svd, the share of the variance to keep, in place of a rank; by default 0.9.
    pub variance: Option<f64>,
    /// Ends each hidden layer, or the code if there is no other; by default relu, and a linear code.
    pub activation: Option<Activation>,
    /// Ends the last layer; by default sigmoid for images, otherwise linear.
    pub output: Option<Activation>,
    /// What training minimises; by default bce for a sigmoid output, otherwise mse.
    pub loss: Option<Loss>,
    /// Corrupts the inputs; for dae, by default Gaussian noise of 0.3.
    pub noise: Option<Noise>,
    /// The weight of the penalty on the encoder's Jacobian; for cae, by default 0.1.
    pub contraction: Option<f32>,
    /// For vae, the posterior's covariance; by default diagonal.
    pub posterior: Option<Covariance>,
    /// The most passes over the data; by default enough for about 6,000 updates.
    pub epochs: Option<usize>,
    /// The most centres that the default kind gets.
    pub centres: Option<usize>,
    /// For the default kind: the machine may run at any speed between those that were recorded.
    pub variable_speed: bool,
    /// The same data and seed give the same model.
    pub seed: u64,
}

impl FitOptions {
    /// The kind asked for, or else the one that the other flags imply.
    pub fn kind(&self) -> Kind {
        match self.kind {
            Kind::Auto if self.variance.is_some() => Kind::Pca,
            Kind::Auto | Kind::Ae if self.noise.is_some() => Kind::Dae,
            Kind::Auto if self.contraction.is_some() => Kind::Cae,
            Kind::Auto if !self.layers.is_empty() || self.network_flag().is_some() => Kind::Ae,
            kind => kind,
        }
    }

    /// Whether each feature is to get mean 0 and deviation 1. SVD, images and bounded outputs need
    /// zero to stay zero instead.
    pub fn standardises(&self, is_image: bool) -> bool {
        !is_image && self.kind != Kind::Svd && self.output(is_image) == Activation::Linear
    }

    /// Refuses flags that contradict each other. It needs no data, so it can run before any is read.
    pub fn check(&self) -> Result<()> {
        let kind = self.kind().name();
        if matches!(self.kind(), Kind::Pca | Kind::Svd) {
            if let Some(flag) = self.network_flag() {
                bail!("{flag} does not apply to {kind}; leave it out, or use --kind ae");
            }
            ensure!(
                self.layers.len() <= 1,
                "{kind} has a single layer; give --layers one number, the rank"
            );
        } else {
            ensure!(self.variance.is_none(), "--variance does not apply to {kind}; use --layers");
        }
        ensure!(
            self.centres.is_none() || self.kind() == Kind::Auto,
            "--centres does not apply to {kind}; leave it out, or use the default kind"
        );
        ensure!(
            !self.variable_speed || self.kind() == Kind::Auto,
            "--variable-speed does not apply to {kind}; leave it out, or use the default kind"
        );
        ensure!(
            self.posterior.is_none() || self.kind == Kind::Vae,
            "--posterior applies only to --kind vae"
        );
        ensure!(self.centres != Some(0), "--centres must be 1 or more");
        ensure!(!self.layers.contains(&0), "every layer needs a width of 1 or more");
        ensure!(
            self.variance.is_none_or(|share| share > 0.0 && share <= 1.0),
            "--variance is a share above 0 and up to 1; for 95 % give 0.95"
        );
        ensure!(
            self.contraction.is_none_or(|weight| weight >= 0.0 && weight.is_finite()),
            "--contraction is a weight of 0 or more; try 0.1"
        );
        ensure!(
            self.loss != Some(Loss::Bce) || self.output(false) == Activation::Sigmoid,
            "--loss bce needs outputs between 0 and 1; use --output sigmoid, or --loss mse"
        );
        Ok(())
    }

    /// The first flag given that means something only to a trained network.
    fn network_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--activation", self.activation.is_some()),
            ("--output", self.output.is_some()),
            ("--loss", self.loss.is_some()),
            ("--noise", self.noise.is_some()),
            ("--contraction", self.contraction.is_some()),
        ];
        flags.into_iter().find_map(|(flag, given)| given.then_some(flag))
    }

    pub(super) fn output(&self, is_image: bool) -> Activation {
        let bounded = is_image || self.loss == Some(Loss::Bce);
        self.output.unwrap_or(if bounded { Activation::Sigmoid } else { Activation::Linear })
    }

    pub(super) fn loss(&self, is_image: bool) -> Loss {
        let bounded = self.output(is_image) == Activation::Sigmoid;
        self.loss.unwrap_or(if bounded { Loss::Bce } else { Loss::Mse })
    }

    pub(super) fn noise(&self) -> Option<Noise> {
        self.noise.or((self.kind == Kind::Dae).then_some(Noise::Gaussian(0.3)))
    }

    pub(super) fn contraction(&self) -> f32 {
        self.contraction.unwrap_or(if self.kind == Kind::Cae { 0.1 } else { 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::options;
    use super::*;

    #[test]
    fn flags_imply_a_kind() {
        for (flags, kind) in [
            ("--epochs 3 --seed 1", Kind::Auto),
            ("--layers 8,2", Kind::Ae),
            ("--noise mask:0.2", Kind::Dae),
            ("--contraction 1", Kind::Cae),
            ("--variance 0.9", Kind::Pca),
            ("--kind vae --noise mask:0.2 --contraction 1", Kind::Vae),
        ] {
            assert_eq!(options(flags).kind(), kind, "{flags}");
        }
    }

    #[test]
    fn contradictions_are_refused_by_name() {
        for (flags, named) in [
            ("--kind pca --noise mask:0.2", "--noise"),
            ("--kind svd --activation relu", "--activation"),
            ("--kind pca --layers 8,2", "--layers"),
            ("--kind vae --variance 0.9", "--variance"),
            ("--kind ae --posterior full", "--posterior"),
            ("--variance 95", "--variance"),
            ("--contraction nan", "--contraction"),
            ("--loss bce --output linear", "--loss bce"),
        ] {
            let message = options(flags).check().unwrap_err().to_string();
            assert!(message.contains(named), "{flags}: {message}");
        }
    }

    #[test]
    fn only_unbounded_centred_models_are_standardised() {
        assert!(options("--kind pca").standardises(false));
        assert!(!options("--kind pca").standardises(true));
        for flags in ["--kind svd", "--output relu", "--loss bce"] {
            assert!(!options(flags).standardises(false), "{flags}");
        }
    }
}
