//! What training settles about watching a machine over time: the trend, standstill, bursts and limits.

use anyhow::Result;
use misfit_core::internals::features::Feature;
use misfit_core::internals::{AlarmRule, Contents, Sampling, TrendRule};
use misfit_core::{Detector, Level, Status};

use super::normal;
use crate::calibrate::standstill::{self, Sound};
use crate::calibrate::{Pace, Threshold, Timing, trend};
use crate::data::{Dataset, regular_period};
use crate::findings::Warning;
use crate::model::{self, ModelFile};
use crate::{plan, progress};

/// How often verdicts come, by the dataset's own clock.
pub fn pace(dataset: &Dataset, sampling: &Sampling) -> Pace {
    if !dataset.is_bursts {
        return Pace::Continuous;
    }
    pace_of_bursts(dataset, sampling)
}

/// The same if the sensor paused after each stretch.
pub fn pace_of_bursts(dataset: &Dataset, sampling: &Sampling) -> Pace {
    let (bursts, windows) = (dataset.stretch_times(), windows_in(dataset, sampling).sum::<usize>());
    let span = bursts.last().zip(bursts.first()).map(|(last, first)| last[0] - first[0]);
    let span = span.filter(|&span| span > 0.0 && bursts.array_windows().all(|[a, b]| a[0] < b[0]));
    let period = span.map(|span| span / (bursts.len() - 1) as f64);
    let windows =
        windows as f32 / windows_in(dataset, sampling).filter(|&it| it > 0).count() as f32;
    Pace::BurstsOf { windows: windows.round() as u8, period: period.map(|period| period as f32) }
}

/// The rule for a model with these `contents`, given its `unseen` scores in the order of time.
pub fn trend_rule(
    dataset: &Dataset,
    contents: &Contents,
    unseen: &[f64],
    threshold: &Threshold,
) -> TrendRule {
    let sampling = &plan::as_timed(&contents.sampling, &contents.recipe);
    let in_a_row = windows_in(dataset, sampling).max().unwrap_or(0);
    let a_second = Timing::new(sampling, Pace::Continuous).seconds().map(f64::recip);
    let span_log2 = trend::span_log2(unseen.len(), in_a_row, a_second);
    let rule = TrendRule { span_log2, standstill: standstill(contents), ..contents.trend };
    trend::calibrated(rule, unseen.iter().copied(), threshold)
}

/// One bit for each state that is the machine standing still.
fn standstill(contents: &Contents) -> u16 {
    if contents.recipe.event().is_some() {
        return 0;
    }
    let sounds = sounds(contents);
    if !sounds.is_empty() || contents.is_table() {
        return standstill::by_sound(&sounds);
    }
    let states = 0..model::states(contents).count() as u8;
    let readings = Vec::from_iter(states.map(|state| model::normal_ranges(contents, Some(state))));
    standstill::by_readings(&readings)
}

/// How each state sounds, if the model measures loudness.
fn sounds(contents: &Contents) -> Vec<Sound> {
    let features = model::features(contents);
    let sound = |state| {
        let densities = vec![Vec::new(); contents.sampling.channel_count.into()];
        let (mut powers, mut sound) = ([0.0; 3], Sound { densities, ..Sound::default() });
        for (&(channel, feature), range) in
            features.iter().zip(model::normal_ranges(contents, Some(state)))
        {
            match feature {
                Feature::Rms => {
                    powers.iter_mut().zip(range).for_each(|(sum, db)| *sum += 10f32.powf(db / 10.0))
                }
                Feature::Band { low, high, .. } => {
                    sound.densities[channel]
                        .push(range[1] - 10.0 * f32::from((high - low).max(1)).log10());
                }
                _ => {}
            }
        }
        (powers[1] > 0.0)
            .then(|| Sound { loudness: powers.map(|power| 10.0 * power.log10()), ..sound })
    };
    (0..model::states(contents).count() as u8).map_while(sound).collect()
}

/// Warnings if the dataset looks like bursts, but was not read as such.
pub fn unnoticed_bursts(dataset: &Dataset, sampling: &Sampling, rule: AlarmRule) -> Vec<Warning> {
    if dataset.is_bursts || sampling.window == 1 {
        return Vec::new();
    }
    let mut by_source = vec![0; dataset.sources.len()];
    for (stretch, windows) in dataset.stretches.iter().zip(windows_in(dataset, sampling)) {
        by_source[stretch.source] += windows;
    }
    let short = by_source.iter().filter(|&&windows| windows < rule.needed.into());
    let cannot_fire = Warning::FilesTooShort { files: short.clone().count(), needed: rule.needed };
    let cannot_fire = (2 * short.sum::<usize>() > by_source.iter().sum()).then_some(cannot_fire);
    let pauses = regular_period(&dataset.stretch_times()).map(Warning::RegularPauses);
    pauses.into_iter().chain(cannot_fire).collect()
}

/// A warning for each absolute limit that more of the normal windows pass than may be false alarms.
pub fn over_limits(file: &ModelFile, normal: &Dataset) -> Result<Vec<Warning>> {
    const LEVELS: [Level; 2] = [Level::Warning, Level::Danger];
    let model = file.model();
    let (limits, checks) = (model::absolute_limits(&model), model::limit_checks(&model));
    if limits.is_empty() {
        return Ok(Vec::new());
    }
    let (mut memory, mut measured) = (vec![0; model.ram_bytes()], vec![0.0; model.feature_count()]);
    let mut detector = Detector::new(&model, &mut memory)?;
    let (mut windows, mut passed) = (0, vec![[0; 2]; limits.len()]);
    normal::replay(&model, normal, &mut detector, &mut progress::ignore, |verdict, detector| {
        if verdict.status == Status::Ok && detector.measured(&mut measured).is_ok() {
            windows += 1;
            for (check, passed) in checks.iter().zip(&mut passed) {
                let reached = check(&measured);
                *passed = [0, 1].map(|at| passed[at] + usize::from(reached >= LEVELS[at]));
            }
        }
        true
    })?;
    let (titles, allowed) = (file.feature_titles(), file.notes().threshold.false_alarms);
    let warning = |(&(index, limits), passed): (&(u16, [f64; 2]), &[usize; 2])| {
        let shares = passed.map(|passed| passed as f64 / f64::from(windows));
        let worst = shares.iter().rposition(|&share| share > allowed)?;
        Some(Warning::OverLimit {
            feature: titles[usize::from(index)].clone(),
            level: LEVELS[worst],
            limit: limits[worst],
            share: shares[worst],
        })
    };
    Ok(limits.iter().zip(&passed).filter_map(warning).collect())
}

/// The windows that each stretch gives.
fn windows_in(dataset: &Dataset, sampling: &Sampling) -> impl Iterator<Item = usize> {
    let (window, hop) = (usize::from(sampling.window), sampling.hop as usize);
    let count = move |rows: usize| rows.checked_sub(window).map_or(0, |spare| spare / hop + 1);
    dataset.stretches.iter().map(move |stretch| count(stretch.rows.len()))
}
