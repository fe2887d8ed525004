//! From normal data to a new model.

use anyhow::{Result, ensure};
use misfit_core::Score;
use misfit_core::internals::{Contents, Records, Sampling, TrendRule};
use rayon::prelude::*;

use super::monitoring;
use super::speeds::Speeds;
use crate::calibrate::{AlarmOptions, HeldBack, Threshold, Timing};
use crate::data::Dataset;
use crate::findings::{Finding, Warning};
use crate::fit::network::Step;
use crate::fit::{self, Fit, FitOptions, Kind};
use crate::model::{ModelFile, Notes};
use crate::plan::{
    self, ChannelSummary, Events, Plan, Planner, ScaledWindows, Scaling, SignalOptions, Target,
    checks,
};
use crate::progress::{Epoch, OnProgress};
use crate::quantize::Quantized;
use crate::screen;

/// The default detector's flash, unless the caller states it. Every supported board has this room.
const AUTO_FLASH: usize = 16 * 1024;

/// Everything that decides what model a dataset gives.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// Windows and features.
    pub signal: SignalOptions,
    /// The autoencoder.
    pub network: FitOptions,
    /// The threshold and the alarm.
    pub alarm: AlarmOptions,
    /// The device.
    pub target: Target,
    /// Leaves nothing out as suspect.
    pub keep_all: bool,
    /// Gives one verdict for each burst of activity, or for each recording that holds one. By
    /// default that is so only if the data is plainly of that kind.
    pub events: bool,
    /// The names of the channels that explain the others, and are never at fault themselves.
    pub context: Vec<String>,
}

/// A model, and how it came about.
pub struct Trained {
    /// The result.
    pub file: ModelFile,
    /// The windows that it was made from.
    pub windows: usize,
    /// The loss after each epoch; empty unless it was trained by descent.
    pub curve: Vec<Epoch>,
    /// Facts for the summary.
    pub findings: Vec<Finding>,
    /// Reasons to doubt the result. The reader's are in the dataset.
    pub warnings: Vec<Warning>,
}

/// Screens the data, and plans, fits, quantizes and calibrates a model. The same arguments give the same bytes.
pub fn train(
    dataset: &Dataset,
    options: &TrainOptions,
    progress: &mut OnProgress,
) -> Result<Trained> {
    let TrainOptions { signal, network, alarm, target, keep_all, events, context } = options;
    network.check()?;
    alarm.check()?;
    let (kind, is_image) = (network.kind(), dataset.layout.image.is_some());
    let flash = target.flash.or((kind == Kind::Auto).then_some(AUTO_FLASH));
    let flash = flash.map(|flash| flash.saturating_sub(alarm.limit_bytes(dataset.layout.count)));
    let target = &Target { flash, ..*target };

    ensure!(
        !(*events && signal.is_stated()),
        "events take the place of windows and their features; drop --events, or else --window, \
         --hop, --features and the bands"
    );
    let (dataset, context) = &plan::context::channels(dataset, context)?;
    let (events, of_events) = match events {
        true => (Some(Events::asked_for(dataset, context)?), None),
        false if kind == Kind::Auto && !signal.is_stated() => Events::unasked(dataset, context),
        false => (None, None),
    };
    // The readings of rare events would pass for wild ones. Odd events are screened as windows are.
    let (dataset, wild) = screen::readings(dataset, *keep_all || events.is_some());
    let (dataset, events) = (&*dataset, events.as_ref());
    let summaries = &mut plan::summarise(dataset);
    events.into_iter().for_each(|events| events.amend(summaries));
    let scaling = match network.standardises(is_image) {
        true => Scaling::Standard,
        false => Scaling::Unit((is_image && are_bytes(summaries)).then_some(255.0)),
    };
    let planner = Planner { dataset, summaries, signal, events, context, scaling, target };
    let mut plan =
        if network.layers.is_empty() { planner.best_affordable()? } else { planner.best()? };
    let windows = plan.windows(*keep_all, progress)?;
    let fits = fit::fit(network, &plan, &windows, alarm.share(), progress)?;

    let mut warnings = checks::channels(&plan);
    warnings.extend(wild);
    if network.epochs.is_some() && kind.has_closed_form() {
        warnings.push(Warning::EpochsIgnored(kind.name()));
    }
    warnings.extend(checks::bands(&plan, signal));
    let mut trained = finish(&plan, &windows, fits, (kind.name(), network), alarm, warnings)?;
    trained.findings.extend(of_events);
    Ok(trained)
}

/// Whether the readings look like 8-bit pixels.
pub(super) fn are_bytes(summaries: &[ChannelSummary]) -> bool {
    let brightest = summaries.iter().fold(0.0, |most, summary| summary.max.max(most));
    brightest <= 255.0 && brightest > 1.0 && summaries.iter().all(|summary| summary.is_whole)
}

/// Quantizes and calibrates the first of the `fits`, writes it as a model of this `kind`, and adds
/// what remains to be said to `warnings`.
pub(super) fn finish(
    plan: &Plan,
    windows: &ScaledWindows,
    mut fits: Vec<Fit<impl Step>>,
    (kind, &FitOptions { seed, variable_speed, .. }): (&str, &FitOptions),
    alarm: &AlarmOptions,
    mut warnings: Vec<Warning>,
) -> Result<Trained> {
    let models = fits.par_iter().map(|fit| Quantized::new(fit, windows, plan.target.cpu, seed));
    let models = models.collect::<Result<Vec<_>>>()?;

    let held_back = HeldBack::score(&fits, &models, windows);
    let (model, fitted) = (&models[0], fits.swap_remove(0).fitted);
    let scorer = model.scorer(&held_back.weighting);
    let (floor, correlation_time) =
        (scorer.harmless_misfit as f32, windows.correlation_time as u32);
    let (threshold, level) =
        Threshold::trained(&held_back.misfits, floor, alarm.share(), correlation_time);

    let (dataset, timed) = (plan.dataset, &plan::as_timed(&plan.sampling(), &plan.recipe()));
    let pace = match plan.recipe().event() {
        // Each recording is a burst with one verdict, so the alarm carries on from one to the next.
        Some(event) if event.rule().is_told == 1 => {
            monitoring::pace_of_bursts(dataset, &Sampling { hop: u32::MAX, ..*timed })
        }
        _ => monitoring::pace(dataset, timed),
    };
    let timing = Timing::new(timed, pace);
    let image = dataset.layout.image;
    let scales = plan::record_bytes(&windows.scales);
    let mut contents = Contents {
        sampling: plan.sampling(),
        recipe: plan.recipe(),
        context: plan.explanation.context(),
        scales: Records::new(&scales),
        network: model.network(),
        scoring: scorer.scoring(level),
        alarm: threshold.alarm_rule(alarm, timing),
        trend: TrendRule::implied(Score::default()),
        // `ModelFile::build` fills these in.
        typical: Score::default(),
        lesson_key: None,
        burst_windows: 0,
        bounds: Default::default(),
        known_answer: 0,
        notes: &[],
    };
    let unseen = Vec::from_iter(held_back.misfits.iter().map(|misfit| misfit / level));
    contents.trend = monitoring::trend_rule(dataset, &contents, &unseen, &threshold);
    let speeds = Speeds::of(&contents, windows);
    let neighbours = if variable_speed { speeds.neighbours() } else { Vec::new() };
    contents.scoring.paths = speeds.paths(&neighbours, &contents, windows, alarm.share());
    warnings.extend(monitoring::unnoticed_bursts(dataset, &contents.sampling, contents.alarm));
    let hashes = windows.rows.rows().into_iter().map(|row| Notes::hash(&plan::counts(row)));
    let training_fingerprint = hashes.min().unwrap_or(0);
    let (kind, unit, scale) = (kind.into(), plan.unit, dataset.layout.scale);
    let notes = Notes { kind, image, threshold, training_fingerprint, unit, scale, pace };
    let file = ModelFile::build(contents, &notes)?;
    file.cost().check(plan.target)?;
    let file = file.with_limits(&alarm.limits)?;
    warnings.extend(monitoring::over_limits(&file, dataset)?);

    warnings.extend(checks::out_of_range(dataset, windows));
    warnings.extend(checks::set_aside(dataset, windows));
    let (odd_recording, recordings_differ) = checks::unlike_recordings(dataset, windows);
    warnings.extend(odd_recording);
    warnings.extend(notes.threshold.too_little_data(timing, windows.count()));
    warnings.extend(fitted.warnings);
    let mut findings = fitted.findings;
    if variable_speed || (speeds.count() > 1 && plan.recipe().spectrum().is_some()) {
        findings.push(Finding::Speeds { count: speeds.count(), is_variable: variable_speed });
    }
    findings.extend(checks::cycle(plan));
    findings.extend(checks::context(plan));
    findings.extend(checks::drift(plan));
    findings.push(model.reconstruction_error(&fitted.autoencoder, windows.rows.view()));
    findings.extend(recordings_differ);
    findings.extend(held_back.unusual_recordings(dataset, windows, level));
    Ok(Trained { file, windows: windows.count(), curve: fitted.curve, findings, warnings })
}
