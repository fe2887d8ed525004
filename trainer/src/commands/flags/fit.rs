//! The flags that describe an autoencoder.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use super::{flags_for, values_for};
use crate::fit::network::Activation;
use crate::fit::{Covariance, FitOptions, Kind, Loss, Noise};

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
struct FitFlags {
    /// The family of model
    #[arg(long, value_enum, default_value_t)]
    kind: Kind,
    /// The encoder's widths down to the code, such as 256,64,8; for pca and svd, the rank
    #[arg(long, value_name = "WIDTHS", value_delimiter = ',',
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=4096))]
    layers: Vec<usize>,
    /// For pca and svd, the share of the variance to keep, in place of a rank [default: 0.9]
    #[arg(long, value_name = "SHARE", conflicts_with = "layers")]
    variance: Option<f64>,
    /// Ends each hidden layer, or the code if there is no other [default: relu, and a linear code]
    #[arg(long, value_enum)]
    activation: Option<Activation>,
    /// Ends the last layer [default: sigmoid for images, otherwise linear]
    #[arg(long, value_name = "ACTIVATION",
          value_parser = PossibleValuesParser::new(["linear", "relu", "sigmoid"])
              .try_map(|name| Activation::from_str(&name, false)))]
    output: Option<Activation>,
    /// What training minimises [default: bce for a sigmoid output, otherwise mse]
    #[arg(long, value_enum)]
    loss: Option<Loss>,
    /// Corrupts inputs: gaussian:DEVIATION in scaled units, or mask:SHARE [dae: gaussian:0.3]
    #[arg(long)]
    noise: Option<Noise>,
    /// The weight of the penalty on the encoder's Jacobian [cae: 0.1]
    #[arg(long, value_name = "WEIGHT")]
    contraction: Option<f32>,
    /// For vae, the covariance of the posterior [default: diagonal]
    #[arg(long, value_enum)]
    posterior: Option<Covariance>,
    /// The most passes over the data [default: enough for about 6,000 updates]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    epochs: Option<usize>,
    /// For auto, the most centres: fewer are faster, and less exact [default: as many as fit]
    #[arg(long, value_name = "N")]
    centres: Option<usize>,
    /// The machine may run at any speed between those that were recorded
    #[arg(long)]
    variable_speed: bool,
    /// The same data and seed give the same model
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
}

flags_for!(FitOptions from FitFlags { kind, layers, variance, activation, output, loss, noise, contraction, posterior, epochs, centres, variable_speed, seed });

values_for!(Kind {
    Auto: "auto" "Chosen from the data",
    Pca: "pca" "Principal component analysis",
    Svd: "svd" "Truncated singular value decomposition of the uncentred data",
    Ae: "ae" "Autoencoder",
    Dae: "dae" "Denoising autoencoder",
    Cae: "cae" "Contractive autoencoder",
    Vae: "vae" "Variational autoencoder",
});

values_for!(Loss {
    Mse: "mse" "Squared error; for vae, a Gaussian decoder",
    Bce: "bce" "Cross-entropy; for vae, a Bernoulli decoder",
});

values_for!(Covariance {
    Diagonal: "diagonal" "The values of a code are independent",
    Full: "full" "They may be correlated, which gives a tighter bound",
});

values_for!(Activation {
    Linear: "linear" "The identity",
    Relu: "relu" "`max(x, 0)`",
    Sigmoid: "sigmoid" "`1 / (1 + exp(-x))`",
    Tanh: "tanh" "The hyperbolic tangent",
});
