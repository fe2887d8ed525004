//! How far apart the scores of normal and anomalous windows lie.

use misfit_core::Score;

use super::markup::{KINDS, Markup, kind};
use super::plot::{Axis, HALF, Plot};
use crate::evaluate::{Evaluation, Figures, Outcome};
use crate::words::percent;

const BINS: f64 = 48.0;
const HEIGHT: f64 = 260.0;

/// Where a window goes on a [`score_axis`]. The threshold is at 0.
pub fn level(outcome: &Outcome) -> f64 {
    level_of(outcome.verdict.score)
}

/// The same for any score.
pub fn level_of(score: Score) -> f64 {
    f64::from(score.to_f32()).max(1e-3).log10()
}

/// A logarithmic axis that holds every score and the threshold.
pub fn score_axis(evaluation: &Evaluation) -> Axis {
    let widen = |(low, high): (f64, f64), level: f64| (low.min(level), high.max(level));
    let (low, high) = evaluation.outcomes().map(level).fold((-0.3, 0.3), widen);
    let margin = (high - low) * 0.04;
    Axis::logarithmic(low - margin, high + margin, "score")
}

pub fn histogram(evaluation: &Evaluation) -> Markup {
    let x = score_axis(evaluation);
    // Bins are counted from the threshold, so that none straddles it.
    let width = (x.high - x.low) / BINS;
    let first = (x.low / width).floor();
    let shares = |anomalous| {
        let mut counts = [0.0; BINS as usize + 2];
        for outcome in evaluation.outcomes().filter(|outcome| outcome.anomalous == anomalous) {
            counts[((level(outcome) / width).ceil() - 1.0 - first) as usize] += 1.0;
        }
        let total: f64 = counts.iter().sum();
        (total > 0.0).then(|| (kind(anomalous), counts.map(|count| count / total)))
    };
    let series: Vec<_> = KINDS.into_iter().filter_map(shares).collect();
    let tallest = series.iter().flat_map(|(_, shares)| *shares).fold(0.0, f64::max) * 108.0;

    let mut plot = Plot::new(HALF, HEIGHT, x, Axis::linear(0.0, tallest, 5.0, "% of windows"));
    for ((class, label), shares) in &series {
        for (bin, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            let left = (first + bin as f64) * width;
            // A rare score is the interesting one, so it must not vanish.
            let top = (left + 0.9 * width, (share * 100.0).max(tallest / 120.0));
            let hint = format!("{} of {label} windows", percent(share));
            plot.rectangle(&format!("bin {class}"), (left + 0.1 * width, 0.0), top, &hint);
        }
    }
    plot.line("threshold", [(0.0, 0.0), (0.0, tallest)]);
    plot.text("middle note", (0.0, tallest), (0.0, -6.0), "threshold");
    let keys: Vec<_> = series.iter().map(|(key, _)| *key).collect();
    let caption = "Windows to the right of the threshold count as anomalous.";
    plot.card("Distribution of scores", caption, &keys)
}

pub fn roc(evaluation: &Evaluation, figures: &Figures) -> Option<Markup> {
    let ranking = evaluation.ranking()?;
    let axis = |title| Axis::linear(0.0, 100.0, 5.0, title);
    let mut plot = Plot::new(
        HALF,
        HEIGHT,
        axis("% of normal windows flagged"),
        axis("% of anomalous windows caught"),
    );
    plot.line("grid", [(0.0, 0.0), (100.0, 100.0)]);
    plot.line("curve normal", ranking.curve().map(|(x, y)| (x * 100.0, y * 100.0)));
    let (x, y) = (figures.false_alarm_rate? * 100.0, figures.detection_rate? * 100.0);
    plot.strokes("marks ink", 9.0, [(x, y, y)].into_iter());
    let key = [("normal", "every possible threshold"), ("ink", "the model's threshold")];
    let caption = "What another threshold would catch, and at what cost.";
    Some(plot.card("ROC curve", caption, &key))
}
