//! The training loop: mini-batch Adam with a falling rate and early stopping.
//!
//! Every kind is a list of `layers` that this one loop moves downhill, and differs from the rest
//! only in its `objective`.

mod adam;
mod calculus;
mod contraction;
mod layers;
mod objective;
mod posterior;

use std::f32::consts::PI;

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::adam::Adam;
use self::calculus::Gradient;
use self::objective::{Objective, Sums};
use crate::findings::{Finding, Warning};
use crate::fit::network::{Autoencoder, Layer, Variational};
use crate::fit::{Examples, FitOptions, Fitted};
use crate::progress::{Epoch, OnProgress, Progress};

/// The number of updates that the default number of epochs aims at.
const UPDATES: usize = 6000;
/// The products in a batch below which a second thread costs more than it gives.
const THREAD_PRODUCTS: usize = 1 << 21;
/// The most examples on which a loss is measured after each epoch.
const MEASURED: usize = 2048;
/// They are measured in blocks of this many, so that threads can share them.
const MEASURED_AT_ONCE: usize = 256;
/// A batch is about this share of the examples: larger ones multiply faster, but make fewer updates.
const BATCHES_PER_EPOCH: usize = 100;
/// The learning rate times the layers. For a usual network that is a few times Adam's customary
/// 0.001, which a short run with a falling rate can bear.
const PEAK_RATE: f32 = 0.016;
/// The share of the run over which the rate rises, while Adam's running means are still rough.
const WARM_UP: f32 = 0.02;
/// A network has learned nothing if it leaves more than this share of the variance.
const USELESS_SHARE: f32 = 0.98;

/// Trains a network, and keeps it as it was when the validation loss was least.
///
/// Widths that `options` leave open are chosen so that the packed layers take `budget_bytes` at most.
pub fn fit(
    options: &FitOptions,
    examples: Examples,
    budget_bytes: Option<usize>,
    progress: &mut OnProgress,
) -> Result<Fitted> {
    options.check()?;
    examples.check()?;
    let layers = layers::initial_layers(options, examples, budget_bytes)?;
    let Examples { training, validation, .. } = examples;
    let validation = if validation.is_empty() { training } else { validation };
    let mut descent = Descent::new(options, layers, examples);
    let mut curve = Vec::new();
    let mut best: Option<(Epoch, Vec<Layer>)> = None;
    let limit = descent.epochs;
    for number in 1..=limit {
        descent.run_epoch(number - 1);
        let [training_loss, validation_loss] = [training, validation]
            .map(|rows| descent.objective.total(descent.measure(rows)) as f32);
        ensure!(
            (training_loss + validation_loss).is_finite() && descent.adam.is_finite(),
            "training diverged in epoch {number}; lower --noise or --contraction, \
             or remove extreme values from the data"
        );
        let epoch = Epoch { number, limit, training_loss, validation_loss };
        progress(Progress::Epoch(epoch))?;
        curve.push(epoch);
        match &best {
            Some((best, _)) if overfits(epoch, *best) => break,
            Some((best, _)) if best.validation_loss <= validation_loss => {}
            _ => best = Some((epoch, descent.layers.clone())),
        }
    }

    let (best, layers) = best.context("--epochs must be 1 or more")?;
    descent.layers = layers;
    descent.objective.standardise_code(&mut descent.layers, spread_out(training), &mut descent.rng);
    let sums = descent.measure(validation);
    let Descent { objective, layers: mut encoder, .. } = descent;
    objective.fold_centre(&mut encoder[0]);
    let decoder = encoder.split_off(encoder.len() / 2);
    let mut findings = vec![Finding::Epochs { done: curve.len(), limit, best: best.number }];
    let variational = objective.likelihood(sums).map(|likelihood| {
        findings.push(Finding::NegativeElbo(objective.unpenalised(sums)));
        let head = encoder.len() - 1;
        let [mean, log_variance] = posterior::split(&encoder[head], decoder[0].weights.ncols());
        encoder[head] = mean;
        Variational { log_variance, likelihood }
    });
    let autoencoder = Autoencoder { encoder, decoder, variational };
    let warnings = Vec::from_iter(learned_nothing(&autoencoder, spread_out(training)));
    Ok(Fitted { curve, warnings, ..Fitted::new(autoencoder, training.nrows(), findings) })
}

/// Whether only the training rows have gained, for a quarter of the run. If neither has, training goes on,
/// because the falling rate may yet help.
fn overfits(now: Epoch, best: Epoch) -> bool {
    now.number - best.number > (now.limit / 4).max(5)
        && now.validation_loss > best.validation_loss
        && now.training_loss < best.training_loss
}

/// Training in progress.
struct Descent<'a> {
    objective: Objective,
    layers: Vec<Layer>,
    adam: Adam,
    rows: ArrayView2<'a, f32>,
    batch: usize,
    epochs: usize,
    rng: ChaCha8Rng,
}

impl<'a> Descent<'a> {
    fn new(options: &FitOptions, layers: Vec<Layer>, examples: Examples<'a>) -> Self {
        let rows = examples.training;
        let batch = (rows.nrows() / BATCHES_PER_EPOCH).next_power_of_two().clamp(32, 256);
        let epochs = (UPDATES / rows.nrows().div_ceil(batch)).clamp(10, 1000);
        Self {
            objective: Objective::new(options, examples),
            adam: Adam::new(&layers),
            layers,
            rows,
            batch,
            epochs: options.epochs.unwrap_or(epochs),
            // The initial weights were drawn from the seed itself.
            rng: ChaCha8Rng::seed_from_u64(!options.seed),
        }
    }

    fn run_epoch(&mut self, done: usize) {
        let mut order: Vec<usize> = (0..self.rows.nrows()).collect();
        order.shuffle(&mut self.rng);
        // Batches differ in size by one at most: a last batch of a few rows would be a noisy one.
        let batches = order.len().div_ceil(self.batch);
        let weights: usize = self.layers.iter().map(|layer| layer.weights.len()).sum();
        let parts = if weights * self.batch < THREAD_PRODUCTS { 1 } else { 2 };
        let depth = self.layers.len();
        let mut halves = [(); 2].map(|()| self.layers.iter().map(Gradient::zero).collect());

        for index in 0..batches {
            let batch = &order[index * order.len() / batches..(index + 1) * order.len() / batches];
            let progress =
                (done as f32 + (index as f32 + 0.5) / batches as f32) / self.epochs as f32;
            // The split depends on sizes alone, so no thread count can change the order of a sum.
            let rngs: Vec<_> = (0..parts).map(|_| ChaCha8Rng::from_rng(&mut self.rng)).collect();
            let work = (batch.par_chunks(batch.len().div_ceil(parts)), rngs, &mut halves[..]);
            work.into_par_iter().for_each(|(part, mut rng, half): (_, _, &mut Vec<_>)| {
                let clean = gather(self.rows, part);
                self.objective.backpropagate(&self.layers, clean.view(), progress, &mut rng, half);
            });
            self.adam.step(&mut self.layers, &mut halves, rate(progress, depth));
        }
    }

    /// The loss on `rows`, with the same noise every time so that epochs can be compared.
    fn measure(&self, rows: ArrayView2<f32>) -> Sums {
        let rows = spread_out(rows);
        let blocks: Vec<_> = rows.axis_chunks_iter(Axis(0), MEASURED_AT_ONCE).zip(0..).collect();
        let measure = |(block, seed)| {
            self.objective.measure(&self.layers, block, &mut ChaCha8Rng::seed_from_u64(seed))
        };
        let sums: Vec<_> = blocks.into_par_iter().map(measure).collect();
        sums.into_iter().fold(Sums::default(), |total, block| total + block)
    }
}

/// The learning rate at `progress` from 0 to 1: a short rise, then half a cosine down to zero.
fn rate(progress: f32, depth: usize) -> f32 {
    // Every layer's step moves the output, so deep networks take smaller ones.
    let peak = PEAK_RATE / depth.max(3) as f32;
    peak * (progress / WARM_UP).min(1.0) * 0.5 * (1.0 + (PI * progress).cos())
}

fn gather(rows: ArrayView2<f32>, indices: &[usize]) -> Array2<f32> {
    let mut gathered = Array2::zeros((indices.len(), rows.ncols()));
    for (mut row, &index) in gathered.rows_mut().into_iter().zip(indices) {
        row.assign(&rows.row(index));
    }
    gathered
}

/// At most [`MEASURED`] of `rows`, evenly spaced.
fn spread_out(rows: ArrayView2<f32>) -> ArrayView2<f32> {
    let step = rows.nrows().div_ceil(MEASURED);
    rows.slice_move(s![..;step, ..])
}

/// A warning if answering with the mean example would do about as well.
fn learned_nothing(autoencoder: &Autoencoder, rows: ArrayView2<f32>) -> Option<Warning> {
    let variance = rows.var_axis(Axis(0), 0.0).sum();
    let error = (autoencoder.reconstruct(rows) - rows).pow2().sum() / rows.nrows() as f32;
    (error > USELESS_SHARE * variance).then_some(Warning::LearnedNothing)
}
