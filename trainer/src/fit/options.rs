//! The flags that describe an autoencoder, and their defaults.

use std::fmt;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use super::Noise;
use crate::network::Activation;

/// The family of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// Chosen from the data
    #[default]
    Auto,
    /// Principal component analysis
    Pca,
    /// Truncated singular value decomposition of the uncentred data
    Svd,
    /// Autoencoder
    Ae,
    /// Denoising autoencoder
    Dae,
    /// Contractive autoencoder
    Cae,
    /// Variational autoencoder
    Vae,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no kind is hidden").get_name())
    }
}

/// How a reconstruction is compared with its example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Loss {
    /// Squared error; for vae, a Gaussian decoder
    Mse,
    /// Cross-entropy; for vae, a Bernoulli decoder
    Bce,
}

/// How features must be scaled before they are fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// Each feature to mean 0 and deviation 1.
    Standard,
    /// All features by one divisor that brings the largest magnitude to 1. Zero stays zero.
    Unit,
}

/// What to fit.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "model-options")]
#[command(next_help_heading = "Model")]
pub struct Options {
    /// The family of model
    #[arg(long, value_enum, default_value_t)]
    pub kind: Kind,
    /// The encoder's widths down to the code, such as 256,64,8; for pca and svd, the rank
    #[arg(long, value_name = "WIDTHS", value_delimiter = ',',
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=4096))]
    pub layers: Vec<usize>,
    /// For pca and svd, the share of the variance to keep, in place of a rank [default: 0.9]
    #[arg(long, value_name = "SHARE", conflicts_with = "layers")]
    pub variance: Option<f64>,
    /// Ends each hidden layer, or the code if there is no other [default: relu, and a linear code]
    #[arg(long, value_enum)]
    pub activation: Option<Activation>,
    /// Ends the last layer [default: sigmoid for images, otherwise linear]
    #[arg(long, value_name = "ACTIVATION",
          value_parser = PossibleValuesParser::new(["linear", "relu", "sigmoid"])
              .try_map(|name| Activation::from_str(&name, false)))]
    pub output: Option<Activation>,
    /// What training minimises [default: bce for a sigmoid output, otherwise mse]
    #[arg(long, value_enum)]
    pub loss: Option<Loss>,
    /// Corrupts inputs: gaussian:DEVIATION in scaled units, or mask:SHARE [dae: gaussian:0.3]
    #[arg(long)]
    pub noise: Option<Noise>,
    /// The weight of the penalty on the encoder's Jacobian [cae: 0.1]
    #[arg(long, value_name = "WEIGHT")]
    pub contraction: Option<f32>,
    /// The most passes over the data [default: enough for about 6,000 updates]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub epochs: Option<usize>,
    /// The same data and seed give the same model
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

impl Options {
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

    /// The scaling that this kind and output need.
    pub fn scaling(&self, is_image: bool) -> Scaling {
        let centred =
            !is_image && self.kind != Kind::Svd && self.output(is_image) == Activation::Linear;
        if centred { Scaling::Standard } else { Scaling::Unit }
    }

    /// Refuses flags that contradict each other. It needs no data, so it can run before any is read.
    pub fn check(&self) -> Result<()> {
        let kind = self.kind();
        if matches!(kind, Kind::Pca | Kind::Svd) {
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
        assert_eq!(options("--kind pca").scaling(false), Scaling::Standard);
        assert_eq!(options("--kind pca").scaling(true), Scaling::Unit);
        for flags in ["--kind svd", "--output relu", "--loss bce"] {
            assert_eq!(options(flags).scaling(false), Scaling::Unit, "{flags}");
        }
    }
}
