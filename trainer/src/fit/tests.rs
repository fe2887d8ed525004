//! What each kind promises, tested on data whose structure is known.

use clap::Parser;
use ndarray::{Array2, Axis, array, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::linalg::{Covariance, eigen};
use super::*;
use crate::commands::wording;
use crate::fit::network::Likelihood;
use crate::progress;

pub(super) fn options(flags: &str) -> FitOptions {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Command {
        #[command(flatten)]
        options: FitOptions,
    }
    Command::try_parse_from(flags.split_whitespace()).unwrap().options
}

pub(crate) fn normal(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

pub(super) fn examples(rows: &Array2<f32>) -> Examples<'_> {
    Examples { training: rows.view(), validation: rows.slice(s![..0, ..]), is_image: false }
}

fn try_fit(flags: &str, rows: &Array2<f32>) -> Result<Fitted> {
    let options = options(flags);
    match options.kind() {
        Kind::Pca | Kind::Svd => subspace::fit(&options, rows.view(), None),
        _ => descent::fit(&options, examples(rows), None, &mut progress::ignore),
    }
}

fn fitted(flags: &str, rows: &Array2<f32>) -> Autoencoder {
    try_fit(flags, rows).unwrap().autoencoder
}

fn finding(flags: &str, rows: &Array2<f32>, label: &str) -> String {
    let findings = try_fit(flags, rows).unwrap().findings;
    findings.into_iter().find(|finding| wording::label(finding) == label).unwrap().to_string()
}

fn error(autoencoder: &Autoencoder, input: &Array2<f32>, clean: &Array2<f32>) -> f32 {
    (autoencoder.reconstruct(input.view()) - clean).pow2().mean().unwrap()
}

/// Points near a plane in 8 dimensions, with noise of deviation 0.1.
fn flat(count: usize, seed: u64) -> Array2<f32> {
    normal((count, 2), seed).dot(&normal((2, 8), 100)) * 0.7 + normal((count, 8), seed + 50) * 0.1
}

/// Points on a curve that winds through 6 dimensions.
fn curved(count: usize, seed: u64) -> Array2<f32> {
    let along = normal((count, 1), seed).mapv(f32::tanh);
    Array2::from_shape_fn((count, 6), |(row, i)| {
        1.4 * (along[[row, 0]] * (1.0 + 0.5 * i as f32) + i as f32).sin()
    })
}

#[test]
fn pca_codes_are_decorrelated_and_ordered() {
    let rows = flat(500, 0) + 3.0;
    let codes = Covariance::of(fitted("--kind pca --layers 4", &rows).encode(rows.view()).view());
    let covariance = codes.matrix();
    assert!(codes.mean().iter().all(|mean| mean.abs() < 1e-4));
    assert!(covariance.diag().iter().is_sorted_by(|a, b| a > b));
    assert!(covariance.indexed_iter().all(|((i, j), value)| i == j || value.abs() < 1e-4));
}

#[test]
fn pca_takes_its_rank_from_the_explained_variance() {
    let rows = normal((2000, 4), 0) * array![3.0, 2.0, 1.0, 0.1];
    for (share, rank) in [(0.5, 1), (0.9, 2), (0.99, 3), (1.0, 4)] {
        assert_eq!(fitted(&format!("--variance {share}"), &rows).encoder[0].bias.len(), rank);
    }
}

#[test]
fn pca_trusts_a_subspace_only_with_a_gap_and_enough_data() {
    let verdict = |rank, rows| finding(&format!("--kind pca --layers {rank}"), &rows, "subspace");
    assert!(verdict(2, flat(5000, 0)).starts_with("enough data"));
    assert!(verdict(4, flat(5000, 0)).starts_with("too little data"));
    assert!(verdict(2, flat(6, 0)).starts_with("too little data"));
}

#[test]
fn svd_is_uncentred_and_reports_its_true_error() {
    let rows = flat(200, 0) + 2.0;
    let svd = fitted("--kind svd --layers 2", &rows);
    assert_eq!(svd.reconstruct(Array2::zeros((1, 8)).view()), Array2::<f32>::zeros((1, 8)));
    let percent = 100.0 * (error(&svd, &rows, &rows) / rows.pow2().mean().unwrap()).sqrt();
    let report = |label| finding("--kind svd --layers 2", &rows, label);
    assert!(report("approximation").contains(&format!("{percent:.2} %")));
    assert_eq!(report("compression"), "ratio 3.8: 416 numbers stand for 1600");
}

#[test]
fn a_linear_autoencoder_finds_the_principal_subspace() {
    let rows = normal((500, 6), 0).dot(&normal((6, 6), 1)) * 0.5;
    let basis = &fitted("--kind pca --layers 2", &rows).encoder[0].weights;
    let learned = fitted("--layers 2 --activation linear --epochs 150", &rows);
    for direction in learned.decoder[0].weights.columns() {
        let cosine = (basis.dot(&direction).pow2().sum() / direction.pow2().sum()).sqrt();
        let degrees = cosine.min(1.0).acos().to_degrees();
        assert!(degrees < 1.0, "{degrees}°");
    }
}

#[test]
fn with_any_seed_a_nonlinear_autoencoder_beats_pca_on_a_curve() {
    let (rows, unseen) = (curved(256, 0), curved(256, 1));
    let pca = error(&fitted("--kind pca --layers 2", &rows), &unseen, &unseen);
    for seed in 0..20 {
        let network = fitted(&format!("--layers 24,2 --epochs 80 --seed {seed}"), &rows);
        let network = error(&network, &unseen, &unseen);
        assert!(network < pca / 10.0, "seed {seed}: {network} against {pca}");
    }
}

#[test]
fn a_denoising_autoencoder_removes_its_noise() {
    let (rows, clean) = (curved(256, 0), curved(256, 1));
    let plain = fitted("--layers 24,8 --epochs 100", &rows);
    for noise in ["gaussian:0.3", "mask:0.2"] {
        let mut noisy = clean.clone();
        let corruption: Noise = noise.parse().unwrap();
        corruption.corrupt(&mut noisy, false, &mut ChaCha8Rng::seed_from_u64(2));
        let denoising = fitted(&format!("--layers 24,8 --epochs 100 --noise {noise}"), &rows);
        let [denoising, plain] = [&denoising, &plain].map(|model| error(model, &noisy, &clean));
        assert!(denoising < 0.7 * plain, "{noise}: {denoising} against {plain}");
    }
}

#[test]
fn a_contractive_code_moves_less_even_for_its_size() {
    let rows = curved(256, 0);
    let nudged = &rows + normal(rows.dim(), 1) * 0.05;
    let [plain, contractive] = ["ae", "cae"].map(|kind| {
        let model = fitted(&format!("--kind {kind} --layers 16,8,4 --epochs 100"), &rows);
        assert!(error(&model, &rows, &rows) < 0.05);
        let codes = model.encode(rows.view());
        let moved = (model.encode(nudged.view()) - &codes).pow2().mean().unwrap();
        (moved, moved / codes.var_axis(Axis(0), 0.0).sum())
    });
    assert!(contractive.0 < plain.0 / 4.0, "{contractive:?} against {plain:?}");
    // Merely shrinking the code would pass the first check, but not this one.
    assert!(contractive.1 < plain.1 * 0.8, "{contractive:?} against {plain:?}");
}

#[test]
fn a_variational_autoencoder_learns_the_distribution() {
    let rows = flat(1000, 0);
    let result = try_fit("--kind vae --layers 2 --epochs 150", &rows).unwrap();
    let model = &result.autoencoder;
    let Likelihood::Gaussian { deviation } = model.variational.as_ref().unwrap().likelihood else {
        panic!("unbounded data has a Gaussian decoder");
    };
    assert!((deviation - 0.1).abs() < 0.01, "{deviation}");

    let covariance = Covariance::of(rows.view()).matrix();
    let generated = Covariance::of(model.decode(normal((5000, 2), 7).view()).view()).matrix();
    assert!((generated - &covariance).pow2().sum() < 0.05 * covariance.pow2().sum());

    // The data is normal, so its entropy is known, and a tight bound comes close to it.
    let spread = std::f64::consts::TAU * std::f64::consts::E * eigen(covariance.view()).values;
    let entropy = 0.5 * spread.ln().sum() as f32;
    let bound = result.curve.last().unwrap().training_loss;
    assert!((bound - entropy).abs() < 0.3, "{bound} against {entropy}");
}

#[test]
fn the_seed_and_not_the_thread_count_decides_the_result() {
    // Wide enough for batches to be split between threads.
    let rows = normal((100, 200), 0);
    let run = |threads, seed| {
        let flags = format!("--kind vae --noise mask:0.1 --layers 200,4 --epochs 2 --seed {seed}");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fitted(&flags, &rows))
    };
    assert!(run(1, 0) == run(3, 0));
    assert!(run(1, 0) != run(1, 1));
}

#[test]
fn training_stops_early_and_keeps_its_best_epoch() {
    let (rows, unseen) = (normal((20, 16), 0), normal((100, 16), 1));
    let examples = Examples { validation: unseen.view(), ..examples(&rows) };
    let result =
        descent::fit(&options("--layers 32,2"), examples, None, &mut progress::ignore).unwrap();
    assert!(result.curve.len() < result.curve[0].limit);
    let least = result.curve.iter().map(|epoch| epoch.validation_loss).fold(f32::MAX, f32::min);
    assert!((16.0 * error(&result.autoencoder, &unseen, &unseen) - least).abs() < 1e-3);
}

#[test]
fn awkward_data_still_gives_a_finite_model() {
    let mut constant_column = flat(40, 0);
    constant_column.column_mut(3).fill(0.0);
    let sets = [normal((2, 30), 0), normal((40, 1), 0), Array2::zeros((9, 4)), constant_column];
    for rows in &sets {
        for kind in ["pca", "svd", "ae", "dae", "cae", "vae"] {
            let model = fitted(&format!("--kind {kind} --epochs 20"), rows);
            assert!(error(&model, rows, rows) < 2.0, "{kind} on {:?}", rows.dim());
        }
    }
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    for (flags, rows, cause) in [
        ("--kind ae", flat(1, 0), "at least 2 examples"),
        ("--kind pca", flat(9, 0) * f32::NAN, "not a finite number"),
        ("--kind pca --layers 9", flat(50, 0), "more than the 8 features"),
        ("--kind pca --layers 5", flat(4, 0), "span only 3 directions"),
        ("--output sigmoid", flat(50, 0), "sigmoid output reaches only 0 to 1"),
        ("--output relu", flat(50, 0), "relu output reaches only 0 and above"),
        ("--noise gaussian:1e30", flat(50, 0), "diverged"),
        ("--contraction 1e30", flat(50, 0), "diverged"),
    ] {
        let message = try_fit(flags, &rows).unwrap_err().to_string();
        assert!(message.contains(cause), "{flags}: {message}");
    }
}

#[test]
fn a_network_that_learned_nothing_says_so() {
    let warnings = |flags| try_fit(flags, &flat(100, 0)).unwrap().warnings.len();
    assert_eq!(warnings("--noise gaussian:1000 --epochs 20"), 1);
    assert_eq!(warnings("--noise gaussian:0.1 --epochs 20"), 0);
}
