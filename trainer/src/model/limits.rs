//! Absolute limits, between the units that users state them in and a model's own.

use anyhow::{Result, bail, ensure};
use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use misfit_core::internals::{Bound, Channel, contents};
use misfit_core::{Level, Model};

use super::features::features;
use crate::calibrate::AbsoluteLimit;
use crate::words;

/// The model's bounds, after each of `limits` has replaced any on the features that it names.
pub fn bounds_with(model: &Model, limits: &[AbsoluteLimit]) -> Result<Vec<u8>> {
    let mut bounds = Vec::from_iter(contents(model).bounds.iter());
    for AbsoluteLimit { name, levels } in limits {
        for (index, feature, channel) in named(model, name)? {
            bounds.retain(|bound| bound.feature != index);
            let Some(levels) = levels else { continue };
            ensure!(
                !is_ratio(feature) || levels.iter().all(|&level| level > 0.0),
                "{name} is never zero or less; give --limit two numbers above zero"
            );
            let [warning, danger] = levels.map(|level| in_counts(level, feature, channel));
            bounds.push(Bound { feature: index, warning, danger });
        }
    }
    Ok(bounds.into_iter().flat_map(Bound::emit).collect())
}

/// Each of the model's limits: its feature's index, and its two levels in that feature's unit.
pub fn absolute_limits(model: &Model) -> Vec<(u16, [f64; 2])> {
    let all = described(model);
    let in_units = |Bound { feature: index, warning, danger }| {
        let &(_, feature, channel) = all.get(usize::from(index))?;
        let (zero, per_unit) = scale(feature, channel);
        let values = [warning, danger].map(|bound| f64::from(bound) / per_unit + zero);
        Some((index, if is_ratio(feature) { values.map(f64::exp2) } else { values }))
    };
    contents(model).bounds.iter().filter_map(in_units).collect()
}

/// For each of [`absolute_limits`], the level that it gives a window with these measured features.
pub fn limit_checks(model: &Model) -> Vec<impl Fn(&[f32]) -> Level + use<>> {
    let all = described(model);
    let check = |bound: Bound| {
        let &(index, feature, channel) = all.get(usize::from(bound.feature))?;
        Some(move |measured: &[f32]| {
            bound.level(in_counts(measured[usize::from(index)].into(), feature, channel))
        })
    };
    contents(model).bounds.iter().filter_map(check).collect()
}

/// The unscaled feature that has this `value` in its unit.
fn in_counts(value: f64, feature: Feature, channel: Channel) -> i32 {
    let (zero, per_unit) = scale(feature, channel);
    let value = if is_ratio(feature) { value.log2() } else { value };
    ((value - zero) * per_unit).round() as i32
}

/// Whether the model holds the logarithm of what users state.
fn is_ratio(feature: Feature) -> bool {
    feature.is_logarithm() || feature == Feature::Duration
}

/// The value, or its logarithm to base 2, at which an unscaled feature is zero; and its counts to one.
fn scale(feature: Feature, channel: Channel) -> (f64, f64) {
    let step = f64::from(channel.step());
    match feature {
        Feature::Kurtosis => (0.0, LOG_ONE.into()),
        Feature::Duration => (100f64.log2(), LOG_ONE.into()),
        _ if feature.is_logarithm() => (step.log2(), LOG_ONE.into()),
        Feature::Sample(_) => (f64::from(channel.offset) * step, 1.0 / step),
        _ => (f64::from(channel.offset) * step, f64::from(LEVEL_ONE) / step),
    }
}

fn described(model: &Model) -> Vec<(u16, Feature, Channel)> {
    let contents = contents(model);
    let each = (0..).zip(features(contents)).map(|(index, (channel, feature))| {
        (index, feature, contents.sampling.channels.get(channel).expect("each has a record"))
    });
    each.collect()
}

fn named(model: &Model, name: &str) -> Result<Vec<(u16, Feature, Channel)>> {
    // Few keyboards have the dash in a band's name.
    let plain = |text: &str| text.to_lowercase().replace('–', "-");
    let (wanted, per_channel) = (plain(name), model.feature_count() / model.channel_count());
    let matches = |&(index, ..): &(u16, Feature, Channel)| {
        let full = plain(&model.feature_name(index).to_string());
        let channel = model.feature_count() + usize::from(index) / per_channel;
        let channel = plain(&model.feature_name(channel as u16).to_string());
        let full = full.strip_suffix(" %").filter(|_| !wanted.ends_with('%')).unwrap_or(&full);
        full == wanted || full == format!("{channel} {wanted}") || full == format!("{wanted} level")
    };
    let found = Vec::from_iter(described(model).into_iter().filter(matches));
    if found.is_empty() {
        let names = (0..model.feature_count() as u16).map(|at| model.feature_name(at).to_string());
        match &*wanted {
            "velocity" => {
                bail!("this model measures no velocity; make it with --unit g, mg or m/s2")
            }
            _ => bail!(
                "--limit names `{name}`, which this model does not measure; its features are {}",
                words::list(&Vec::from_iter(names))
            ),
        }
    }
    Ok(found)
}
