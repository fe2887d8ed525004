//! Fits every feature to the context by least squares, with as few knots and lags as the data supports.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis, concatenate, s};

use crate::numeric::{FITTED_WINDOWS, sample_indices};

/// A fit is judged on blocks of time that it has not seen: one in so many of so many.
const FOLDS: usize = 5;
const BLOCKS: usize = 40;
/// Knots are looked for near the points of grids with so many steps.
const GRIDS: [usize; 4] = [2, 4, 8, 24];
/// A knot needs this share of the windows near it, and at least so many.
const KNOT_SHARE: f64 = 0.01;
const KNOT_WINDOWS: usize = 5;
/// Lags are tried from one window on, each this many times the last,
const LAG_STEP: f64 = 1.3;
/// up to this share of a recording: for some lags after a start, they cause doubt.
const LAG_SHARE: f64 = 0.04;
/// More knots or a lag must take a tenth off one feature's variance, or as much off several.
const LEAST_GAIN: f64 = 0.1;
/// Keeps contexts that moved together from getting large weights that cancel.
const RIDGE: f64 = 1e-4;

/// The training windows, in the order of time.
pub struct Observations {
    /// Each context's reading in each window.
    pub readings: Vec<Vec<f64>>,
    /// The windows that follow one another without a restart.
    pub runs: Vec<Range<usize>>,
    /// One row a window, in the units of the effects.
    pub features: Array2<f32>,
}

/// How one context acts.
#[derive(Clone)]
pub struct Form {
    /// Ascending, from its least reading to its greatest. The effect is linear between them.
    pub knots: Vec<f64>,
    /// The windows by which the features lag behind it, if they do.
    pub lag: Option<f64>,
    /// How far each window's reading is from the running mean with that lag.
    pub leads: Vec<f64>,
}

/// The forms of all the contexts, with their weights.
pub struct Regression {
    pub forms: Vec<Form>,
    /// For each form a row a knot, and then one for any lag; a column a feature.
    weights: Array2<f64>,
    /// The same without each fold.
    partial: Vec<Array2<f64>>,
    /// What the mean window's effect comes to.
    pub mean_effect: Array1<f64>,
    /// Each feature's variance round the effects, in unseen blocks.
    pub variances: Array1<f64>,
}

/// The share of the way that a running mean with this `lag` moves in a window.
pub fn gain(lag: f64) -> f64 {
    1.0 - (-lag.recip()).exp()
}

impl Form {
    fn width(&self) -> usize {
        self.knots.len() + usize::from(self.lag.is_some())
    }

    /// The same with knots where the `readings` are, near the points of a grid with so many `steps`.
    fn with_grid(&self, readings: &[f64], steps: usize) -> Self {
        let (low, high) = (self.knots[0], self.knots[self.knots.len() - 1]);
        let mut cells = vec![(0.0, 0); steps + 1];
        for reading in readings {
            let (sum, count) =
                &mut cells[((reading - low) / (high - low) * steps as f64).round() as usize];
            (*sum, *count) = (*sum + reading, *count + 1);
        }
        let fewest = KNOT_WINDOWS.max((KNOT_SHARE * readings.len() as f64) as usize);
        let inner = cells[1..steps].iter().filter(|&&(_, count)| count >= fewest);
        let inner = inner.map(|&(sum, count)| (sum / count as f64).round());
        let mut knots = Vec::from_iter([low].into_iter().chain(inner).chain([high]));
        knots.dedup();
        Self { knots, ..self.clone() }
    }

    fn with_lag(&self, readings: &[f64], runs: &[Range<usize>], lag: f64) -> Self {
        let (gain, mut leads) = (gain(lag), Vec::new());
        for run in runs {
            let mut mean = readings[run.start];
            leads.extend(readings[run.clone()].iter().map(|reading| {
                mean += gain * (reading - mean);
                reading - mean
            }));
        }
        Self { knots: self.knots.clone(), lag: Some(lag), leads }
    }

    /// For each of the `windows`, the share that each knot has in its reading, and then its lead.
    fn basis(&self, readings: &[f64], windows: &[usize]) -> Array2<f64> {
        let (knots, mut basis) = (&self.knots, Array2::zeros((windows.len(), self.width())));
        for (mut row, &window) in basis.rows_mut().into_iter().zip(windows) {
            let after =
                knots.partition_point(|&knot| knot <= readings[window]).min(knots.len() - 1);
            row[after] = (readings[window] - knots[after - 1]) / (knots[after] - knots[after - 1]);
            row[after - 1] = 1.0 - row[after];
            if self.lag.is_some() {
                row[knots.len()] = self.leads[window];
            }
        }
        basis
    }
}

impl Regression {
    /// Begins with straight lines, and takes each refinement that helps and that `fits`.
    pub fn best(seen: &Observations, fits: impl Fn(&[Form]) -> bool) -> Self {
        let line = |readings: &Vec<f64>| {
            let [low, high] =
                [f64::min, f64::max].map(|pick| readings.iter().copied().fold(readings[0], pick));
            Form { knots: vec![low, high.max(low + 1.0)], lag: None, leads: Vec::new() }
        };
        let windows = sample_indices(seen.features.nrows(), FITTED_WINDOWS);
        let targets = seen.features.select(Axis(0), &windows).mapv(f64::from);
        let targets = &targets - targets.mean_axis(Axis(0)).expect("there is a window");
        let fit = |forms| Self::fit(forms, seen, &windows, &targets);
        let mut best = fit(seen.readings.iter().map(line).collect());

        let usual_run =
            seen.runs.iter().map(|run| run.len().pow(2)).sum::<usize>() / seen.features.nrows();
        let lags = std::iter::successors(Some(1.0), |lag| Some(lag * LAG_STEP));
        let lags =
            Vec::from_iter(lags.take_while(|&lag| lag <= (LAG_SHARE * usual_run as f64).min(1e3)));
        let refine = |best: &mut Self, context: usize, tried: Vec<Form>, is_each_dearer: bool| {
            let mut to_beat = best.loss() - LEAST_GAIN;
            for form in tried {
                let mut forms = best.forms.clone();
                forms[context] = form;
                if let Some(next) =
                    fits(&forms).then(|| fit(forms)).filter(|it| it.loss() < to_beat)
                {
                    to_beat = next.loss() - if is_each_dearer { LEAST_GAIN } else { 0.0 };
                    *best = next;
                }
            }
        };
        // Lags come first, since knots would otherwise bend to imitate them.
        for (context, readings) in seen.readings.iter().enumerate() {
            let tried =
                lags.iter().map(|&lag| best.forms[context].with_lag(readings, &seen.runs, lag));
            let tried = tried.collect();
            refine(&mut best, context, tried, false);
        }
        for (context, readings) in seen.readings.iter().enumerate() {
            let tried = GRIDS.map(|steps| best.forms[context].with_grid(readings, steps));
            refine(&mut best, context, tried.into(), true);
        }
        best
    }

    fn fit(
        forms: Vec<Form>,
        seen: &Observations,
        windows: &[usize],
        targets: &Array2<f64>,
    ) -> Self {
        let parts = forms.iter().zip(&seen.readings).map(|(form, it)| form.basis(it, windows));
        let parts = Vec::from_iter(parts);
        let basis = concatenate(Axis(1), &Vec::from_iter(parts.iter().map(|part| part.view())));
        let basis: Array2<f64> = basis.expect("each has a row a window");
        let mean = basis.mean_axis(Axis(0)).expect("there is a window");
        let basis = basis - &mean;

        // Each fold's share of the normal equations, which its own fit then goes without.
        let width = basis.ncols();
        let mut folds =
            vec![(Array2::zeros((width, width)), Array2::zeros((width, targets.ncols()))); FOLDS];
        for block in 0..BLOCKS {
            let rows = s![block * windows.len() / BLOCKS..(block + 1) * windows.len() / BLOCKS, ..];
            let (own, (gram, moments)) = (basis.slice(rows), &mut folds[block % FOLDS]);
            *gram += &own.t().dot(&own);
            *moments += &own.t().dot(&targets.slice(rows));
        }
        let (gram, moments) =
            folds.iter().cloned().reduce(|a, b| (a.0 + b.0, a.1 + b.1)).expect("there are folds");
        let gram = &gram + Array2::from_diag(&gram.diag().mapv(|it: f64| RIDGE * it + 1e-9));
        let partial =
            Vec::from_iter(folds.iter().map(|own| solve(&gram - &own.0, &moments - &own.1)));
        let mut squares = targets.pow2().sum_axis(Axis(0));
        for ((gram, moments), weights) in folds.iter().zip(&partial) {
            squares += &((gram.dot(weights) - 2.0 * moments) * weights).sum_axis(Axis(0));
        }
        let (weights, variances) = (solve(gram, moments), squares / windows.len() as f64);
        Self { forms, mean_effect: mean.dot(&weights), weights, partial, variances }
    }

    /// No feature is known to less than one count of its effects.
    fn loss(&self) -> f64 {
        self.variances.iter().map(|variance| (variance.max(0.0) + 1.0).ln()).sum()
    }

    fn first_row(&self, context: usize) -> usize {
        self.forms[..context].iter().map(Form::width).sum()
    }

    /// The effects at the knot with this `index` or, after the last, of a lead of one.
    pub fn effects(&self, context: usize, index: usize) -> Array1<f64> {
        self.weights.row(self.first_row(context) + index).to_owned()
    }

    /// The slopes between two knots, and their standard errors by the jackknife.
    pub fn slopes(&self, context: usize, [from, to]: [usize; 2]) -> [Array1<f64>; 2] {
        let (first, knots) = (self.first_row(context), &self.forms[context].knots);
        let slopes = |it: &Array2<f64>| {
            (&it.row(first + to) - &it.row(first + from)) / (knots[to] - knots[from])
        };
        let whole = slopes(&self.weights);
        let squares =
            self.partial.iter().fold(0.0 * &whole, |sum, it| sum + (slopes(it) - &whole).pow2());
        [whole, (squares * (1.0 - 1.0 / FOLDS as f64)).sqrt()]
    }
}

/// The `x` of `matrix · x = right`, by Gauss and Jordan. A positive definite matrix needs no pivoting.
fn solve(matrix: Array2<f64>, right: Array2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let mut both = concatenate![Axis(1), matrix, right];
    for pivot in 0..size {
        let unit = &both.row(pivot) / both[[pivot, pivot]];
        for mut row in both.rows_mut() {
            let factor = row[pivot];
            row.scaled_add(-factor, &unit);
        }
        both.row_mut(pivot).assign(&unit);
    }
    both.slice_move(s![.., size..])
}
