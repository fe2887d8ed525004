//! What in the training data or the options will hurt.

use ndarray::{Array2, Axis};

use super::Plan;
use super::noise_floor::drifts;
use super::options::SignalOptions;
use super::scaled::ScaledWindows;
use super::split::FEWEST_RECORDINGS;
use super::summary::ChannelSummary;
use crate::data::Dataset;
use crate::findings::{Finding, Warning};
use crate::screen::FEWEST_WINDOWS;

/// A channel is worth naming once drift has halved its weight.
const NOTABLE_DRIFT: f64 = 2.0;

/// The channels that count less for having drifted.
pub fn drift(plan: &Plan) -> Option<Finding> {
    let drifts = drifts(plan).into_iter().enumerate();
    let drifting = drifts.filter(|&(_, drift)| drift >= NOTABLE_DRIFT);
    let names = Vec::from_iter(drifting.map(|(channel, _)| plan.dataset.channel_name(channel)));
    (!names.is_empty()).then_some(Finding::Drift(names))
}

/// How much of each other channel the context explains, if there is one.
pub fn context(plan: &Plan) -> Option<Finding> {
    let shares = plan.explanation.shares.iter().enumerate();
    let others = shares.filter(|(channel, _)| !plan.context.contains(channel));
    let shares =
        Vec::from_iter(others.map(|(channel, &share)| (plan.dataset.channel_name(channel), share)));
    (!shares.is_empty()).then_some(Finding::Explained(shares))
}

/// The cycle that the window spans, if it does.
pub fn cycle(plan: &Plan) -> Option<Finding> {
    plan.choice.cycle.map(Finding::Cycle)
}

/// Bands that were asked for, and that the spectrum has no room for.
pub fn bands(plan: &Plan, options: &SignalOptions) -> Option<Warning> {
    let (asked, made) = (usize::from(options.bands?), plan.choice.band_count());
    (asked > made).then_some(Warning::FewerBands { asked, made })
}

/// Constant and clipped channels, and a signal that was taken for a table.
pub fn channels(plan: &Plan) -> Vec<Warning> {
    let (dataset, is_signal) = (plan.dataset, plan.choice.is_signal);
    let named = |pick: fn(&ChannelSummary) -> bool| {
        let picked = plan.summaries.iter().enumerate().filter(|(_, summary)| pick(summary));
        // A context may well keep to one value, or to the end of its range.
        let picked = picked.filter(|(channel, _)| !plan.context.contains(channel));
        let names = Vec::from_iter(picked.map(|(channel, _)| dataset.channel_name(channel)));
        (!names.is_empty() && dataset.layout.image.is_none()).then_some(names)
    };
    let constant = named(ChannelSummary::is_constant).map(Warning::ConstantChannels);
    let clipped = named(|summary| summary.is_clipped).filter(|_| is_signal);
    let signal = (!is_signal && looks_like_a_signal(dataset)).then_some(Warning::LooksLikeSignal);
    [constant, clipped.map(Warning::ClippedChannels), signal].into_iter().flatten().collect()
}

/// Whether most channels resemble themselves a few rows earlier, as drift and vibration both do.
/// In 100 unrelated rows, a correlation of 0.4 is four deviations out. Over 32 channels are a table.
fn looks_like_a_signal(dataset: &Dataset) -> bool {
    let (width, length) = (dataset.layout.count, dataset.row_count().min(4000));
    if length < 100 || width > 32 {
        return false;
    }
    let values = dataset.rows(0..length).flatten().map(|&value| f64::from(value)).collect();
    let rows = Array2::from_shape_vec((length, width), values).expect("rows are whole");
    let rows = &rows - rows.mean_axis(Axis(0)).expect("there are rows");
    let is_correlated = |channel: &ndarray::ArrayView1<f64>| {
        let at_lag = |lag: usize| {
            channel.iter().zip(channel.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>()
        };
        (1..=8).any(|lag| at_lag(lag).abs() > 0.4 * at_lag(0))
    };
    2 * rows.columns().into_iter().filter(is_correlated).count() >= width
}

/// Windows that were left out for a reading that 16 bits cannot hold beside the others.
pub fn out_of_range(dataset: &Dataset, windows: &ScaledWindows) -> Option<Warning> {
    let &(first, channel) = windows.out_of_range.first()?;
    Some(Warning::OutOfRange {
        source: dataset.sources[first.source].clone(),
        channel: dataset.channel_name(channel),
        windows: windows.out_of_range.len(),
    })
}

/// Windows that were left out for being unlike the rest, by source and rows.
pub fn set_aside(dataset: &Dataset, windows: &ScaledWindows) -> Option<Warning> {
    let outliers = &windows.set_aside;
    let share = outliers.len() as f64 / (outliers.len() + windows.count()) as f64;
    (share > 0.0).then(|| Warning::SetAside {
        windows: outliers.len(),
        share,
        places: dataset.places(outliers.iter().map(|origin| origin.row), windows.length),
    })
}

/// The recordings that are mostly in states which no other shows. One alone may be a fault. If there
/// are several, either each is a speed or a load, which is fine, or every run differs.
pub fn unlike_recordings(
    dataset: &Dataset,
    windows: &ScaledWindows,
) -> (Option<Warning>, Option<Finding>) {
    let labels = &windows.states.labels;
    let counts = |labels: &[usize]| {
        let mut counts = vec![0; windows.states.count()];
        labels.iter().for_each(|&label| counts[label] += 1);
        counts
    };
    let (in_all, mut start, mut recordings, mut unlike) = (counts(labels), 0, 0, Vec::new());
    for recording in windows.origins.chunk_by(|a, b| a.source == b.source) {
        let in_own = counts(&labels[start..start + recording.len()]);
        let states = in_own.iter().zip(&in_all);
        let alone = states.filter(|&(own, all)| all - own < FEWEST_WINDOWS.min(*own));
        if 2 * alone.map(|(own, _)| own).sum::<usize>() > recording.len() {
            unlike.push((recording[0].source, recording.len()));
        }
        (start, recordings) = (start + recording.len(), recordings + 1);
    }
    match unlike[..] {
        // A recording that is most of the data is not the odd one.
        [(source, windows)] if recordings >= FEWEST_RECORDINGS && 2 * windows < labels.len() => {
            (Some(Warning::OddRecording(dataset.sources[source].clone())), None)
        }
        [_, _, ..] if recordings >= FEWEST_RECORDINGS => {
            (None, Some(Finding::RecordingsDiffer { unlike: unlike.len(), recordings }))
        }
        _ => (None, None),
    }
}
