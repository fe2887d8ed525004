//! What in the training data or the options will hurt.

use ndarray::{Array1, Array2, Axis, Zip};

use super::Plan;
use super::options::SignalOptions;
use super::scaled::ScaledWindows;
use super::summary::ChannelSummary;
use crate::data::Dataset;
use crate::findings::{Finding, Warning};

/// A recording is odd if it lies this many times further from its nearest neighbour than is usual.
const ODD_DISTANCE: f32 = 4.0;
/// Comparing recordings is quadratic, so each is compared with at most this many.
const MAX_COMPARED: usize = 500;
/// A channel is worth naming once drift has halved its weight.
const NOTABLE_DRIFT: f64 = 2.0;

/// The channels that count less for having drifted.
pub fn drift(plan: &Plan) -> Option<Finding> {
    let drifts = plan.units().drift().into_iter().enumerate();
    let drifting = drifts.filter(|&(_, drift)| drift >= NOTABLE_DRIFT);
    let names = Vec::from_iter(drifting.map(|(channel, _)| plan.dataset.channel_name(channel)));
    (!names.is_empty()).then_some(Finding::Drift(names))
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
pub fn glitches(dataset: &Dataset, windows: &ScaledWindows) -> Option<Warning> {
    let &(first, channel) = windows.glitches.first()?;
    Some(Warning::OutOfRange {
        source: dataset.sources[first.source].clone(),
        channel: dataset.channel_name(channel),
        windows: windows.glitches.len(),
    })
}

/// Windows that were left out for being unlike the rest, by source and rows.
pub fn set_aside(dataset: &Dataset, windows: &ScaledWindows) -> Option<Warning> {
    let outliers = &windows.outliers;
    let share = outliers.len() as f64 / (outliers.len() + windows.count()) as f64;
    (share > 0.0).then(|| Warning::SetAside {
        windows: outliers.len(),
        share,
        places: dataset.places(outliers.iter().map(|origin| origin.row), windows.length),
    })
}

/// The one recording, if any, whose average of some feature is far from that of all the others.
pub fn odd_recording(dataset: &Dataset, windows: &ScaledWindows) -> Option<Warning> {
    let ScaledWindows { rows, origins, .. } = windows;
    let (mut start, mut means) = (0, Vec::new());
    let mut variances = Array1::zeros(rows.ncols());
    for group in origins.chunk_by(|a, b| a.source == b.source) {
        let rows = rows.slice_axis(Axis(0), (start..start + group.len()).into());
        means.push((group[0].source, rows.mean_axis(Axis(0))?));
        variances
            .scaled_add(group.len() as f32 / origins.len() as f32, &rows.var_axis(Axis(0), 0.0));
        start += group.len();
    }
    if means.len() < 3 {
        return None;
    }
    // In deviations within a recording; the floor is for recordings of a single window.
    let scatter = variances.mapv(|variance: f32| variance.sqrt().max(0.2));
    let distance = |a: &Array1<f32>, b: &Array1<f32>| {
        Zip::from(a)
            .and(b)
            .and(&scatter)
            .fold(0.0f32, |most, a, b, scatter| most.max((a - b).abs() / scatter))
    };
    let compared = means.iter().step_by(means.len().div_ceil(MAX_COMPARED));
    let mut isolation = Vec::from_iter(means.iter().map(|(source, mean)| {
        let others = compared.clone().filter(|(other, _)| other != source);
        (others.map(|(_, other)| distance(mean, other)).fold(f32::MAX, f32::min), *source)
    }));
    isolation.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((usual, _), &(furthest, source)) = (isolation[isolation.len() / 2], isolation.last()?);
    let is_odd = furthest > ODD_DISTANCE * usual.max(1.0);
    is_odd.then(|| Warning::OddRecording(dataset.sources[source].clone()))
}
