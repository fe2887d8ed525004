//! PCA and truncated SVD: linear autoencoders that have a closed form.

use anyhow::{Result, ensure};
use ndarray::{Array1, ArrayView2, s};

use super::spectrum::Spectrum;
use super::widths::within_budget;
use super::{Examples, FitOptions, Fitted, Kind};
use crate::findings::Finding;
use crate::fit::network::{Activation, Autoencoder, Layer};

/// The share of the variance that is kept when no rank is given.
const DEFAULT_SHARE: f64 = 0.9;

/// Fits SVD if `options` ask for it, and otherwise PCA. A rank that they leave open is chosen so
/// that the packed layers take `budget_bytes` at most.
pub(super) fn fit(
    options: &FitOptions,
    rows: ArrayView2<f32>,
    budget_bytes: Option<usize>,
) -> Result<Fitted> {
    Examples { training: rows, validation: rows.slice_move(s![..0, ..]), is_image: false }
        .check()?;
    match options.kind() {
        Kind::Svd => svd(options, rows, budget_bytes),
        _ => pca(options, rows, budget_bytes),
    }
}

/// Projects on the directions in which `rows` vary most round their mean.
fn pca(options: &FitOptions, rows: ArrayView2<f32>, budget_bytes: Option<usize>) -> Result<Fitted> {
    let (spectrum, estimation_error) = Spectrum::centred(rows);
    let variances = &spectrum.values;
    // Centring uses up one example.
    let rank = rank(options, variances, rows.nrows() - 1, budget_bytes)?;

    let kept = variances.slice(s![..rank]).to_vec();
    let mut findings = vec![Finding::Variances { kept, share: kept_share(variances, rank) }];
    if let Some(next) = variances.get(rank) {
        findings.push(davis_kahan(estimation_error, variances[rank - 1] - next, rank));
    }
    let autoencoder = projection(&spectrum, rank);
    Ok(Fitted::new(autoencoder, rows.nrows(), findings))
}

/// The best approximation of `rows` of a given rank (Eckart–Young).
///
/// The right singular vectors of X are the eigenvectors of XᵀX. Squaring loses half of `f64`'s
/// digits, which leaves far more than 8-bit weights can use.
fn svd(options: &FitOptions, rows: ArrayView2<f32>, budget_bytes: Option<usize>) -> Result<Fitted> {
    let (count, features) = rows.dim();
    let spectrum = Spectrum::uncentred(rows);
    let squares = &spectrum.values * count as f64;
    let rank = rank(options, &squares, count, budget_bytes)?;

    let relative_error = (1.0 - kept_share(&squares, rank)).max(0.0).sqrt();
    let findings = vec![
        Finding::Approximation { rank, relative_error },
        Finding::Compression { whole: count * features, factors: rank * (count + features) },
    ];
    let autoencoder = projection(&spectrum, rank);
    Ok(Fitted::new(autoencoder, rows.nrows(), findings))
}

/// The sine of the angle to the true subspace is at most twice the error over the gap (Davis and
/// Kahan's theorem, in the form of Yu, Wang and Samworth).
fn davis_kahan(error: f64, gap: f64, rank: usize) -> Finding {
    let sine = 2.0 * error / gap;
    Finding::Subspace { rank, error, gap, degrees: (sine < 1.0).then(|| sine.asin().to_degrees()) }
}

/// The rank asked for, or the least that keeps the share of `powers` asked for.
fn rank(
    options: &FitOptions,
    powers: &Array1<f64>,
    spanned: usize,
    budget_bytes: Option<usize>,
) -> Result<usize> {
    let features = powers.len();
    if let [rank] = options.layers[..] {
        ensure!(
            rank <= features,
            "rank {rank} is more than the {features} features; give --layers {features} or less"
        );
        ensure!(
            rank <= spanned,
            "the examples span only {spanned} directions, too few for rank {rank}; \
             record more data, or give --layers {spanned} or less"
        );
        return Ok(rank);
    }
    let share = options.variance.unwrap_or(DEFAULT_SHARE);
    let most = features.min(spanned);
    let rank = (1..most).find(|&rank| kept_share(powers, rank) >= share).unwrap_or(most);
    if options.variance.is_some() {
        return Ok(rank);
    }
    // At full rank everything is reconstructed, anomalies included.
    let rank = rank.min(features - 1).max(1);
    Ok(within_budget(vec![rank], features, budget_bytes)[0])
}

fn kept_share(powers: &Array1<f64>, rank: usize) -> f64 {
    let total = powers.sum();
    if total > 0.0 { powers.slice(s![..rank]).sum() / total } else { 1.0 }
}

fn projection(spectrum: &Spectrum, rank: usize) -> Autoencoder {
    let (basis, centre) = (spectrum.basis(rank), &spectrum.centre);
    let layer = |weights: ArrayView2<f64>, bias: &Array1<f64>| Layer {
        weights: weights.as_standard_layout().mapv(|x| x as f32),
        bias: bias.mapv(|x| x as f32),
        activation: Activation::Linear,
    };
    Autoencoder {
        encoder: vec![layer(basis.view(), &-basis.dot(centre))],
        decoder: vec![layer(basis.t(), centre)],
        variational: None,
    }
}
