//! What training learned about the data, as lines for the summary.

use ndarray::{ArrayView2, s};

use super::corpus::Corpus;
use super::scaling::Meaning;
use super::scorer::Scorer;
use crate::words;

type Finding = (&'static str, String);

/// The channels that count less for having drifted.
pub fn drift(corpus: &Corpus, meaning: Meaning) -> Option<Finding> {
    let drifting = meaning.drift().into_iter().enumerate().filter(|&(_, drift)| drift >= 2.0);
    let names = Vec::from_iter(drifting.map(|(channel, _)| corpus.channel_name(channel)));
    let line = format!("less weight for {}, which drifted", words::list(&names));
    (!names.is_empty()).then_some(("drift", line))
}

/// What quantizing did to the reconstruction.
pub fn error(scorer: &Scorer, rows: ArrayView2<f32>) -> Finding {
    let (float, integer) = scorer.errors(rows.slice(s![..;rows.nrows().div_ceil(2000), ..]));
    let [float, integer] = [float, integer].map(|error| words::number((error * 1e7).round() / 1e7));
    ("error", format!("mean squared, in scaled units: {float} in float, {integer} in int8"))
}

/// Whether a whole new recording would break the threshold's promise. The data cannot tell whether
/// recordings differ because each is its own state, which is fine, or because every run differs.
pub fn recordings(unseen: &[f64], threshold: f64, false_alarms: f64) -> Option<Finding> {
    let share =
        unseen.iter().filter(|&&misfit| misfit > threshold).count() as f64 / unseen.len() as f64;
    let line = format!(
        "they differ: one held back whole has {} of its windows over the threshold; unless each is \
         its own speed or load, record more runs",
        words::percent(share)
    );
    (share > 5.0 * false_alarms).then_some(("recordings", line))
}
