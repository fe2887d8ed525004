//! What training used, chose and found.

use std::fmt::{self, Display, Formatter};

use super::Line;
use super::model::describe;
use crate::data::Dataset;
use crate::findings::{Cycle, Finding, InputOrder, InputUnit};
use crate::tasks::Trained;
use crate::words::{count, list, number, percent};

/// The lines of [`describe`], with the data before them and the findings after the model's.
pub fn summary(dataset: &Dataset, trained: &Trained) -> Vec<Line> {
    let mut data = format!(
        "{} in {}, making {}",
        count(dataset.row_count(), "row"),
        count(dataset.sources.len(), "file"),
        count(trained.windows, if trained.file.model().has_events() { "event" } else { "window" })
    );
    if dataset.anomalous_rows > 0 {
        data += &format!("; {} labelled anomalous left out", dataset.anomalous_rows);
    }
    let mut lines = describe(&trained.file);
    let after_model = lines.iter().position(|(label, _)| *label == "model").map_or(0, |at| at + 1);
    let findings = trained.findings.iter().map(|finding| (label(finding), finding.to_string()));
    lines.splice(after_model..after_model, findings);
    if !dataset.layout.left_out.is_empty() {
        let left_out = Vec::from_iter(dataset.layout.left_out.iter().map(ToString::to_string));
        lines.insert(1, ("left out", list(&left_out)));
    }
    lines.insert(0, ("data", data));
    lines
}

/// The word or two that stand before a finding.
pub fn label(finding: &Finding) -> &'static str {
    match finding {
        Finding::Score { .. } => "score",
        Finding::Cycle(_) => "cycle",
        Finding::EventsChosen | Finding::EventsLikely => "kind",
        Finding::Explained(_) => "explained",
        Finding::States(_) => "states",
        Finding::Speeds { .. } => "speeds",
        Finding::UnusualRecordings(_) => "most unusual",
        Finding::KnownFaults { .. } => "known faults",
        Finding::Variances { .. } => "variances",
        Finding::Subspace { .. } => "subspace",
        Finding::Approximation { .. } => "approximation",
        Finding::Compression { .. } => "compression",
        Finding::Epochs { .. } => "epochs",
        Finding::NegativeElbo(_) => "negative ELBO",
        Finding::ImportedInput { .. } => "input",
        Finding::ImportedDifference(_) => "difference",
        Finding::Drift(_) => "drift",
        Finding::ReconstructionError { .. } => "error",
        Finding::RecordingsDiffer { .. } => "recordings",
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Score { centres, code_len, has_limits } => {
                let from = match centres {
                    1 => "the centre".into(),
                    _ => format!("the nearest of {centres} centres"),
                };
                let limits = if has_limits { ", and limits on each feature" } else { "" };
                write!(f, "distance from {from} in a code of {code_len}{limits}")
            }
            Self::Speeds { count, is_variable: false } => write!(
                f,
                "it runs in {count} separate states; if they are speeds, and it may also run between \
                 them, give --variable-speed"
            ),
            Self::Speeds { count: ..2, .. } => write!(
                f,
                "the model has no separate running states, so --variable-speed changes nothing; \
                 record the lowest and the highest speed, and allow enough --flash for both"
            ),
            Self::Speeds { count, .. } => write!(f, "{count}, and any speed between them"),
            Self::Cycle(Cycle { rows, is_one_a_recording: true }) => write!(
                f,
                "each recording is one of {rows} rows, and is judged whole; on a device, restart the \
                 detector as each cycle begins, or else train on one unbroken recording"
            ),
            Self::Cycle(Cycle { rows, .. }) => write!(
                f,
                "the readings repeat every {rows} rows, so the window spans that; if other rhythms \
                 are normal too, give --window 1"
            ),
            Self::EventsChosen => f.write_str(
                "the machine stands, acts and stands again, so each event gets one verdict; for \
                 windows instead, give --window",
            ),
            Self::EventsLikely => f.write_str(
                "the machine seems to stand, act and stand again; --events would give each event \
                 one verdict, from its shape and duration",
            ),
            Self::Explained(ref shares) => {
                let each = shares
                    .iter()
                    .map(|(name, share)| format!("{name} {:.0} %", (100.0 * share).floor()));
                write!(
                    f,
                    "the share of the variance that follows the context: {}",
                    list(&Vec::from_iter(each))
                )
            }
            Self::States(ref shares) if shares.len() == 1 => f.write_str("1"),
            Self::States(ref shares) => {
                let each = shares.iter().map(|share| format!("{:.0}", (100.0 * share).max(1.0)));
                write!(f, "{}, with {} % of the windows", shares.len(), list(&Vec::from_iter(each)))
            }
            Self::UnusualRecordings(ref recordings) => {
                let each = recordings.iter().map(|(name, score)| format!("{name} ({score:.2})"));
                write!(f, "{}, by median score when held back", list(&Vec::from_iter(each)))
            }
            Self::KnownFaults { front_ends, windows, caught, caught_by_default } => {
                // Rounded down, so that 100 % means that nothing was missed.
                let whole = |share: f64| (100.0 * share).floor();
                write!(f, "catches {} % of {}", whole(caught), count(windows, "unseen window"))?;
                match caught_by_default.map(whole) {
                    Some(default) => write!(
                        f,
                        " with the best of {front_ends} front ends, and the default {default} %"
                    ),
                    None if front_ends > 1 => {
                        write!(f, "; none of {front_ends} front ends clearly beat the default")
                    }
                    None => Ok(()),
                }
            }
            Self::Variances { ref kept, share } => {
                write!(f, "{}; together {:.1} % of the total", shortened(kept), 100.0 * share)
            }
            Self::Subspace { rank, error, gap, degrees } => {
                let (error, gap, next) = (number(error), number(gap), rank + 1);
                let figures = format!(
                    "the covariance's error is about {error} and the gap between eigenvalues \
                     {rank} and {next} is {gap}"
                );
                match degrees.map(f64::ceil) {
                    Some(angle) => {
                        write!(f, "enough data to trust it to {angle}° (Davis–Kahan): {figures}")
                    }
                    None => write!(
                        f,
                        "too little data to trust its last directions (Davis–Kahan): {figures}; \
                         more data, or a rank at a wider gap, would settle them"
                    ),
                }
            }
            Self::Approximation { rank, relative_error } => {
                let error = 100.0 * relative_error;
                write!(f, "rank {rank}, with an error of {error:.2} % of the data's norm")
            }
            Self::Compression { whole, factors } => {
                let ratio = whole as f64 / factors as f64;
                write!(f, "ratio {ratio:.1}: {factors} numbers stand for {whole}")
            }
            Self::Epochs { done, limit, best } if done < limit => {
                write!(f, "{done} of {limit}; the best was {best}")
            }
            Self::Epochs { done, best, .. } => write!(f, "{done}; the best was {best}"),
            Self::NegativeElbo(nats) => write!(f, "{nats:.1} nats"),
            Self::ImportedInput { unit, order, is_output_scaled } => {
                let units = match unit {
                    InputUnit::Readings => "readings as they are",
                    InputUnit::DividedBy255 => "readings divided by 255",
                    InputUnit::Decibels => "features in decibels",
                    InputUnit::Amplitudes => "features as amplitudes",
                };
                let order = match order {
                    None => "",
                    Some(InputOrder::ByChannel) => ", channel by channel",
                    Some(InputOrder::BySample) => ", sample by sample",
                };
                let output = if is_output_scaled { ", and gives them back scaled" } else { "" };
                write!(f, "the network takes the {units}{order}{output}")
            }
            Self::ImportedDifference(share) => {
                write!(f, "{} of the data's deviation, from the float network", percent(share))
            }
            Self::Drift(ref names) => write!(f, "less weight for {}, which drifted", list(names)),
            Self::ReconstructionError { float, integer } => {
                // Seven decimals are all that `f32` arithmetic gives.
                let [float, integer] = [float, integer].map(|x| number((x * 1e7).round() / 1e7));
                write!(f, "mean squared, in scaled units: {float} in float, {integer} in int8")
            }
            Self::RecordingsDiffer { unlike, recordings } => write!(
                f,
                "they differ: {unlike} of {recordings} are unlike every other; unless each is its \
                 own speed or load, record more runs"
            ),
        }
    }
}

/// The values, with the middle of a long list left out.
fn shortened(values: &[f64]) -> String {
    let mut shown = Vec::from_iter(values.iter().copied().map(number));
    if values.len() > 8 {
        shown.splice(6..values.len() - 1, ["…".to_owned()]);
    }
    shown.join(", ")
}
