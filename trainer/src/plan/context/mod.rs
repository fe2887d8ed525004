//! Learns what the context channels explain, and takes that off the training windows as a device does.

mod regression;
mod tables;

use std::borrow::Cow;

use anyhow::{Context as _, Result, bail, ensure};
use misfit_core::internals::Context;
use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use ndarray::{Array2, Axis};
use regression::{Observations, Regression};
use tables::Tables;

use super::Plan;
use super::windows::Windows;
use crate::data::{Dataset, HOUR};
use crate::words;

/// Each needs a few knots' worth of data, and the core limits the terms.
const MOST_CONTEXTS: usize = 16;
/// Knots and lags may take one part in so many of the flash.
const FLASH_SHARE: usize = 3;
/// An effect on a logarithm counts 1,024ths of a doubling.
const LOG_SHIFT: u8 = (LOG_ONE / 1024).ilog2() as u8;
/// A context that hardly moved is still known within this share of its reading, or so many counts.
const LEAST_SHARE: f64 = 0.02;
const LEAST_COUNTS: f64 = 2.5;

/// What the context explains of a plan's features.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    shifts: Vec<u8>,
    terms: Vec<u8>,
    /// The share of each channel's variance that it explains, in the feature that it explains best.
    pub shares: Vec<f64>,
}

/// The channels with these `names`, ascending. A channel without a name goes by its number, from 1.
/// `hour` adds the hour of the day to the dataset, unless that has such a channel.
pub fn channels<'d>(
    dataset: &'d Dataset,
    names: &[String],
) -> Result<(Cow<'d, Dataset>, Vec<usize>)> {
    let is_hour = |name: &String| name.trim().eq_ignore_ascii_case("hour");
    let adds_hour = names.iter().any(is_hour) && !dataset.layout.names.iter().any(is_hour);
    let dataset = if adds_hour { Cow::Owned(dataset.with_hour()?) } else { Cow::Borrowed(dataset) };
    let all = Vec::from_iter((0..dataset.layout.count).map(|it| dataset.channel_name(it)));
    let find = |name: &String| {
        let name = if adds_hour && is_hour(name) { HOUR } else { name.trim() };
        let numbered = format!("column {name}");
        let exact = all.iter().position(|it| it == name || *it == numbered);
        exact.or_else(|| all.iter().position(|it| it.eq_ignore_ascii_case(name))).with_context(
            || {
                format!(
                    "--context names `{name}`, which is no channel; they are {}",
                    words::list(&all)
                )
            },
        )
    };
    let mut found = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    found.sort_unstable();
    found.dedup();
    ensure!(
        found.len() < all.len(),
        "--context names every channel; leave out those to be watched"
    );
    ensure!(found.len() <= MOST_CONTEXTS, "--context takes up to {MOST_CONTEXTS} channels");
    Ok((dataset, found))
}

impl Explanation {
    /// As the model holds it.
    pub fn context(&self) -> Context<'_> {
        Context { shifts: &self.shifts, terms: &self.terms }
    }

    /// Fits it to the `windows`, and leaves them as they would be in the usual context.
    pub(super) fn of(plan: &Plan, windows: &mut Windows) -> Result<Self> {
        if plan.context.is_empty() {
            return Ok(Self::default());
        }
        let described = (0..plan.feature_count()).map(|index| plan.units().feature(index));
        let features =
            Vec::from_iter(described.map(|it| (!plan.context.contains(&it.0)).then_some(it)));
        let shifts =
            Vec::from_iter(features.iter().map(|it| it.map_or(Context::OWN, |it| shift(it.1))));
        let inputs = plan.context.iter().map(|&channel| input(plan, channel));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;

        let reading =
            |&(index, _): &(usize, f64)| windows.features.column(index).mapv(f64::from).to_vec();
        let in_counts = |(window, index): (usize, usize)| match shifts[index] {
            Context::OWN => 0.0,
            shift => windows.features[[window, index]] as f32 / (1 << shift) as f32,
        };
        let seen = Observations {
            readings: inputs.iter().map(reading).collect(),
            runs: windows.runs.clone(),
            features: Array2::from_shape_fn(windows.features.dim(), in_counts),
        };
        let tables = Tables {
            features: &features,
            shifts: &shifts,
            inputs: &inputs,
            readings: &seen.readings,
        };
        let room = plan.target.flash.map_or(usize::MAX, |flash| flash / FLASH_SHARE);
        let regression = Regression::best(&seen, |forms| tables.len(forms) <= room);

        let whole = seen.features.var_axis(Axis(0), 0.0).mapv(f64::from);
        let explained = (1.0 - (&regression.variances + 1.0) / (whole + 1.0)).to_vec();
        let by_channel = explained.chunks(plan.choice.features_per_channel());
        let shares = by_channel.map(|shares| shares.iter().copied().fold(0.0, f64::max)).collect();
        let explanation = Self { terms: tables.emit(&regression), shifts, shares };
        explanation.take_off(windows);
        Ok(explanation)
    }

    fn take_off(&self, windows: &mut Windows) {
        let context = self.context();
        let means = windows.features.mapv(i64::from).mean_axis(Axis(0)).expect("there is a window");
        windows.explained = windows.features.clone();
        for run in &windows.runs {
            let mut state = vec![0; context.state_words()];
            for window in run.clone() {
                let mut row = windows.features.row_mut(window);
                context.follow(&row.to_vec(), &mut state);
                for (index, (feature, &mean)) in row.iter_mut().zip(&means).enumerate() {
                    let mean = mean as i32;
                    *feature = context.effect(index, &state).map_or(mean, |[effect, doubt]| {
                        // There is doubt only just after a start, and there are no states yet.
                        *feature - effect - (*feature - effect - mean).clamp(-doubt, doubt)
                    });
                }
            }
        }
        windows.explained -= &windows.features;
    }
}

fn shift(feature: Feature) -> u8 {
    match feature {
        Feature::Sample(_) => 0,
        _ if feature.is_level() => LEVEL_ONE.ilog2() as u8,
        _ => LOG_SHIFT,
    }
}

/// The feature that stands for a context `channel`'s reading, and its least change that means anything.
fn input(plan: &Plan, channel: usize) -> Result<(usize, f64)> {
    let (units, count) = (plan.units(), plan.choice.features_per_channel());
    let own = || channel * count..(channel + 1) * count;
    let level = own().find(|&index| units.feature(index).1 == Feature::Level);
    let is_part = |&index: &usize| {
        matches!(
            units.feature(index).1,
            Feature::Sample(_) | Feature::Segment { .. } | Feature::Part { .. }
        )
    };
    let parts = Vec::from_iter(own().filter(is_part));
    let Some(index) = level.or(parts.get(parts.len() / 2).copied()) else {
        bail!("these --features have no level to take a context from; use --features spectrum");
    };
    let (summary, (unit, _)) = (&plan.summaries[channel], units.unit_and_zero(index));
    let count = if summary.is_constant() { plan.channels[channel].step() } else { summary.count };
    // The count of a setting is the whole step between two of its values.
    let count = count.min((summary.max - summary.min) / 16.0).max(plan.channels[channel].step());
    let least =
        (LEAST_SHARE * f64::from(summary.median.abs())).max(LEAST_COUNTS * f64::from(count));
    Ok((index, least / unit))
}
