//! Fits a detector, and scores windows that it has not seen.

use anyhow::{Context, Result};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::auto::{self, Shape};
use super::blueprint::Blueprint;
use super::options::Options;
use super::scorer::{Balance, Scorer};
use super::split::{Split, Splitter};
use crate::calibrate::DEFAULT_FALSE_ALARMS;
use crate::fit::{self, Epoch, Examples, Fitted, Kind};
use crate::network::Autoencoder;
use crate::quantize::layer_bytes;
use crate::words;

/// Centres and principal components settle on this many rows.
const SAMPLED_ROWS: usize = 8000;
/// A network's codes get this many centres, which is enough to tell when a code is far from all.
const NETWORK_CENTRES: usize = 8;
/// With this many windows a hold-out costs little, and fitting once a fold would cost much.
const MANY_WINDOWS: usize = 10_000;

/// A detector, and the evidence for its threshold.
pub struct Fit {
    pub scorer: Scorer,
    /// The integer misfits of windows that the model which scored them had not seen, in order.
    pub unseen: Vec<f64>,
    /// The same with whole recordings held back, if that was tried.
    pub unseen_recordings: Vec<f64>,
    pub curve: Vec<Epoch>,
    pub findings: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// Scaled windows, and what to make of them.
#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    pub rows: ArrayView2<'a, f32>,
    pub splitter: Splitter<'a>,
    pub blueprint: &'a Blueprint<'a>,
    pub options: &'a Options,
    pub is_image: bool,
}

impl Fitter<'_> {
    /// Fits the kind of model that the options ask for.
    pub fn fit(self, progress: &mut dyn FnMut(Epoch)) -> Result<Fit> {
        match self.options.network.kind() {
            Kind::Auto => self.fit_auto(),
            Kind::Pca | Kind::Svd if self.rows.nrows() < MANY_WINDOWS => self.fit_subspace(),
            _ => self.fit_network(progress),
        }
    }

    /// Takes a network that was trained elsewhere, so that every window is unseen.
    pub fn adopt(self, fitted: Fitted) -> Result<Fit> {
        let sample = self.sample(&self.all());
        let scorer = self.scorer(fitted.autoencoder.clone(), &sample, (Balance::Residual, 1))?;
        Ok(Fit::new(scorer.misfits(self.rows), scorer).with_notes_of(fitted))
    }

    fn fit_auto(self) -> Result<Fit> {
        let seed = self.options.network.seed;
        let Split { fit, held } = self.splitter.hold_out(&self.all(), 0.25);
        let affordable = |centres| self.blueprint.largest_shape(centres, &self.options.target);
        let shape = auto::choose_shape(
            self.sample(&fit).view(),
            self.sample(&held).view(),
            affordable,
            seed,
        )
        .context("no model fits the budget; raise --flash or --ram")?;
        let fit_on = |windows: &[usize]| {
            let rows = self.sample(windows);
            let (autoencoder, weight) = auto::fit(rows.view(), shape, seed);
            self.scorer(autoencoder, &rows, (Balance::Whitened(weight), shape.centres))
        };
        let mut fit =
            Fit::new(self.cross_fit(self.splitter.folds(), fit_on)?, fit_on(&self.all())?);
        fit.unseen_recordings = self.cross_fit(self.splitter.folds_by_recording(), fit_on)?;
        let Shape { rank, centres } = shape;
        let how = format!(
            "distance from the nearest of {} in a code of {rank}, plus the reconstruction error",
            words::count(centres, "normal state")
        );
        fit.findings
            .push(("score", how.replace("the nearest of 1 normal state", "the one normal state")));
        Ok(fit)
    }

    fn fit_subspace(self) -> Result<Fit> {
        let (scorer, fitted) = self.network(self.options, &self.all(), &[], &mut |_| ())?;
        // Every fold gets the final rank, which may have come from the variance or the budget.
        let rank = fitted.autoencoder.encoder[0].bias.len();
        let unseen = self.cross_fit(self.splitter.folds(), |windows| {
            let mut options = self.options.clone();
            options.network.kind = options.network.kind();
            // A fold has fewer windows, which may span fewer directions.
            options.network.layers = vec![rank.min(windows.len() - 1)];
            options.network.variance = None;
            let (fold, _) = self.network(&options, windows, &[], &mut |_| ())?;
            Ok(fold)
        })?;
        Ok(Fit::new(unseen, scorer).with_notes_of(fitted))
    }

    /// Networks from different starts score on different scales, so there is one, and a hold-out.
    fn fit_network(self, progress: &mut dyn FnMut(Epoch)) -> Result<Fit> {
        let count = self.rows.nrows() as f64;
        let false_alarms = self.options.alarm.false_alarms.unwrap_or(DEFAULT_FALSE_ALARMS);
        let share = ((20.0 / false_alarms) / count).min(0.25);
        let Split { fit, held } = self.splitter.hold_out(&self.all(), share);
        let stops_early =
            !matches!(self.options.network.kind(), Kind::Pca | Kind::Svd) && fit.len() >= 30;
        let inner = match stops_early {
            true => self.splitter.hold_out(&fit, (1000.0 / count).min(0.1)),
            false => Split { fit, held: Vec::new() },
        };
        let (scorer, fitted) = self.network(self.options, &inner.fit, &inner.held, progress)?;
        let unseen = scorer.misfits(self.select(&held).view());
        Ok(Fit::new(unseen, scorer).with_notes_of(fitted))
    }

    fn network(
        self,
        options: &Options,
        training: &[usize],
        validation: &[usize],
        progress: &mut dyn FnMut(Epoch),
    ) -> Result<(Scorer, Fitted)> {
        let features = self.rows.ncols();
        let budget = options.target.flash.map(|flash| {
            let mock_up = self.blueprint.cost(Shape { rank: 16, centres: NETWORK_CENTRES }).flash;
            let rank = features.min(16);
            (flash + layer_bytes(rank, features) + layer_bytes(features, rank))
                .saturating_sub(mock_up)
                * 7
                / 8
        });
        let (training_rows, validation_rows) = (self.select(training), self.select(validation));
        let (training_view, validation) = (training_rows.view(), validation_rows.view());
        let examples = Examples { training: training_view, validation, is_image: self.is_image };
        let fitted = fit::fit(&options.network, examples, budget, progress)?;
        let centres = NETWORK_CENTRES.min(training.len().div_ceil(50));
        let terms = (Balance::Residual, centres);
        Ok((self.scorer(fitted.autoencoder.clone(), &self.sample(training), terms)?, fitted))
    }

    /// Scores each window with a model that was fitted without it. The final model sees a little
    /// more data than these and so fits new windows no worse.
    fn cross_fit(
        self,
        folds: Vec<Split>,
        fit_on: impl Fn(&[usize]) -> Result<Scorer> + Sync,
    ) -> Result<Vec<f64>> {
        let score = |fold: &Split| Ok(fit_on(&fold.fit)?.misfits(self.select(&fold.held).view()));
        let scored: Vec<Vec<f64>> = folds.par_iter().map(score).collect::<Result<_>>()?;
        let mut unseen = vec![0.0; folds.iter().map(|fold| fold.held.len()).sum()];
        for (fold, misfits) in folds.iter().zip(scored) {
            fold.held.iter().zip(misfits).for_each(|(&window, misfit)| unseen[window] = misfit);
        }
        Ok(unseen)
    }

    fn scorer(
        self,
        autoencoder: Autoencoder,
        rows: &Array2<f32>,
        terms: (Balance, usize),
    ) -> Result<Scorer> {
        Scorer::fit(
            autoencoder,
            rows.view(),
            terms,
            self.options.target.cpu,
            self.options.network.seed,
        )
    }

    fn all(self) -> Vec<usize> {
        (0..self.rows.nrows()).collect()
    }

    fn select(self, windows: &[usize]) -> Array2<f32> {
        self.rows.select(Axis(0), windows)
    }

    /// At most [`SAMPLED_ROWS`] of `windows`, evenly spread.
    fn sample(self, windows: &[usize]) -> Array2<f32> {
        let count = windows.len().min(SAMPLED_ROWS);
        self.select(&Vec::from_iter((0..count).map(|i| windows[i * windows.len() / count])))
    }
}

impl Fit {
    fn new(unseen: Vec<f64>, scorer: Scorer) -> Self {
        let (unseen_recordings, curve, findings, warnings) = Default::default();
        Self { scorer, unseen, unseen_recordings, curve, findings, warnings }
    }

    fn with_notes_of(self, Fitted { curve, findings, warnings, .. }: Fitted) -> Self {
        Self { curve, findings, warnings, ..self }
    }
}
