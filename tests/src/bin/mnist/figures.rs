//! What one model achieves. Everything is computed by `misfit-core`, as on a device.

use anyhow::Result;
use misfit_core::{Detector, Model};
use misfit_trainer::model::ModelFile;
use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::digits::Digits;
use crate::neighbours;

/// Squared errors are per pixel, with white as 1.
pub struct Figures {
    pub error: f64,
    pub error_from_noisy: f64,
    pub knn_percent: f64,
    pub knn_seconds: f64,
    /// Digits against Fashion-MNIST, by squared error.
    pub auc: f64,
    /// The same by the model's score.
    pub score_auc: f64,
    pub shoes_percent: f64,
    pub negative_elbo: Option<f64>,
}

impl Figures {
    pub fn measure(file: &ModelFile, digits: &Digits) -> Result<Self> {
        let model = file.model();
        let test = Outputs::of(&model, &digits.test, &digits.test)?;
        let noisy = Outputs::of(&model, &digits.noisy, &digits.test)?;
        let fashion = Outputs::of(&model, &digits.fashion, &digits.fashion)?;
        let training = Outputs::of(&model, &digits.training, &digits.training)?;
        let (knn_percent, knn_seconds) = neighbours::classify(digits, &training.codes, &test.codes);
        let shoes = fashion.scores.select(Axis(0), &digits.shoes);
        let is_variational = file.contents().network.variational.is_some();
        Ok(Self {
            error: mean(&test.errors),
            error_from_noisy: mean(&noisy.errors),
            knn_percent,
            knn_seconds,
            auc: auc(&test.errors, &fashion.errors),
            score_auc: auc(&test.scores, &fashion.scores),
            shoes_percent: mean(&shoes.mapv(|score| if score > 1.0 { 100.0 } else { 0.0 })),
            negative_elbo: is_variational
                .then(|| negative_elbo(&model, &digits.test))
                .transpose()?,
        })
    }
}

/// One row or value an image.
struct Outputs {
    codes: Array2<f32>,
    errors: Array1<f32>,
    scores: Array1<f32>,
}

impl Outputs {
    /// Errors are against the `clean` images.
    fn of(model: &Model, images: &Array2<f32>, clean: &Array2<f32>) -> Result<Self> {
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(model, &mut memory)?;
        let mut codes = Array2::zeros((0, model.code_len()));
        let (mut errors, mut scores) = (Vec::new(), Vec::new());
        let mut pixels = vec![0.0; images.ncols()];
        for (image, clean) in images.rows().into_iter().zip(clean.rows()) {
            scores.extend(detector.push(&image.to_vec()).map(|verdict| verdict.score.to_f32()));
            codes.push_row(real_code(model, &detector).view())?;
            detector.reconstruct(&mut pixels)?;
            errors.extend(((&clean - &ndarray::aview1(&pixels)) / 255.0).pow2().mean());
        }
        Ok(Self { codes, errors: errors.into(), scores: scores.into() })
    }
}

/// In nats an image, from one draw of each posterior.
fn negative_elbo(model: &Model, images: &Array2<f32>) -> Result<f64> {
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(model, &mut memory)?;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut spread, mut pixels) = (vec![0.0; model.code_len()], vec![0.0; images.ncols()]);
    let mut nats = 0.0;
    for image in images.rows() {
        detector.push(&image.to_vec());
        detector.spread(&mut spread)?;
        let mut drawn = Vec::new();
        for (mean, deviation) in real_code(model, &detector).iter().zip(&spread) {
            nats += f64::from(0.5 * (mean.powi(2) + deviation.powi(2) - 1.0) - deviation.ln());
            let value = mean + deviation * rng.sample::<f32, _>(StandardNormal);
            drawn.push((value / model.code_step()).round() as i16);
        }
        detector.decode(&drawn, &mut pixels)?;
        for (pixel, output) in image.iter().zip(&pixels) {
            // Outputs come in steps of 1/1024, so a 0 or a 1 stands for the middle of its half step.
            let (x, p) = (pixel / 255.0, (output / 255.0).clamp(1.0 / 4096.0, 1.0 - 1.0 / 4096.0));
            nats -= f64::from(x * p.ln() + (1.0 - x) * (1.0 - p).ln());
        }
    }
    Ok(nats / images.nrows() as f64)
}

fn real_code(model: &Model, detector: &Detector) -> Array1<f32> {
    detector.code().iter().map(|&count| f32::from(count) * model.code_step()).collect()
}

fn mean(values: &Array1<f32>) -> f64 {
    values.mapv(f64::from).sum() / values.len() as f64
}

/// The chance that an anomaly scores above a normal example, with a tie counting half.
fn auc(normal: &Array1<f32>, anomalous: &Array1<f32>) -> f64 {
    let mut sorted = normal.to_vec();
    sorted.sort_by(f32::total_cmp);
    let beaten = |&score: &f32| {
        sorted.partition_point(|&x| x < score) + sorted.partition_point(|&x| x <= score)
    };
    anomalous.iter().map(beaten).sum::<usize>() as f64 / (2 * normal.len() * anomalous.len()) as f64
}
