//! From normal data to a model file.
//!
//! ```text
//! corpus → survey → front end → blueprint → windows → scaling → fitting → threshold → model file
//! ```
//!
//! Features and calibration scores come from `misfit-core` itself, so they are the device's.

mod auto;
mod blueprint;
mod checks;
mod corpus;
mod findings;
mod fitting;
mod front_end;
mod given;
mod grid;
mod kmeans;
mod options;
mod scaling;
mod scorer;
mod split;
mod survey;
mod windows;

use anyhow::{Result, ensure};
use blueprint::{Blueprint, Cost};
pub use corpus::Corpus;
use fitting::Fitter;
pub use options::{Features, Options, SignalOptions, Target};
use scaling::{Meaning, Method};
pub use scorer::Scorer;
use split::Splitter;
use windows::Windows;

use crate::calibrate::{self, Cadence, Calibration, DEFAULT_FALSE_ALARMS};
use crate::fit::{Epoch, Kind, Scaling};
use crate::model::{ModelFile, Notes};
use crate::network::Autoencoder;
use crate::words;

/// The budget of `--kind auto`, unless the user states one.
const AUTO_FLASH: usize = 16 * 1024;
/// The fewest windows that can be split into some to fit and some to judge by.
const MIN_WINDOWS: usize = 4;

/// A model, and how it came about.
pub struct Trained {
    /// The result.
    pub file: ModelFile,
    /// The detector in float and in integers, before its threshold.
    pub scorer: Scorer,
    /// The windows that it was made from.
    pub windows: usize,
    /// The loss after each epoch; empty for the kinds that have a closed form.
    pub curve: Vec<Epoch>,
    /// Lines for the summary: a short label and plain words.
    pub findings: Vec<(&'static str, String)>,
    /// Reasons to doubt the result, each with the next step.
    pub warnings: Vec<String>,
}

/// Fits, quantizes and calibrates a model. If an autoencoder is `given`, which works in the data's
/// own units, it takes the place of fitting. The same arguments give the same bytes.
pub fn train(
    corpus: &Corpus,
    options: &Options,
    given: Option<&Autoencoder>,
    progress: &mut dyn FnMut(Epoch),
) -> Result<Trained> {
    let mut options = options.clone();
    if given.is_none() && options.network.kind() == Kind::Auto {
        options.target.flash.get_or_insert(AUTO_FLASH);
    }
    let surveys = survey::survey(corpus);
    let method = scaling_method(corpus, &surveys, &options, given);
    let front_ends = front_end::candidates(corpus, &surveys, &options.signal)?.into_iter();
    let alike = matches!(method, Method::Unit(_));
    let candidates = front_ends.map(|front_end| Blueprint::new(corpus, &surveys, front_end, alike));
    // A network of a stated size gets the best front end, and is held to the budget at the end.
    let is_stated = given.is_some() || !options.network.layers.is_empty();
    let budget = if is_stated { &Target::default() } else { &options.target };
    let blueprint = Blueprint::choose(candidates.collect(), budget)?;
    let front_end = &blueprint.front_end;

    let Windows { features, origins, glitches } = cut_windows(corpus, &blueprint)?;
    let meaning = Meaning { front_end, channels: &blueprint.channels, surveys: &surveys };
    let scales = scaling::scales(features.view(), meaning, method);
    let rows = scaling::apply(features, &scales);

    let splitter = Splitter { origins: &origins, window: front_end.window.into() };
    let is_image = corpus.layout.image.is_some();
    let fitter =
        Fitter { rows: rows.view(), splitter, blueprint: &blueprint, options: &options, is_image };
    let mut fit = match given {
        Some(given) => fitter.adopt(given::fitted(given, rows.view(), &scales, meaning, method))?,
        None => fitter.fit(progress)?,
    };
    let kind = given.map_or(options.network.kind().to_string(), |_| "imported".into());
    let false_alarms = options.alarm.false_alarms.unwrap_or(DEFAULT_FALSE_ALARMS);
    let may_flicker = !is_image && surveys.iter().any(survey::Survey::is_constant);
    let threshold = calibrate::exceeded_by(&fit.unseen, false_alarms)
        .max(fit.scorer.least_threshold(may_flicker));
    let hashes = rows.rows().into_iter().map(|row| Notes::hash(&scaling::counts(row)));
    let notes = Notes {
        kind,
        image: corpus.layout.image,
        false_alarms,
        calibration: Calibration::of(&fit.unseen).relative_to(threshold),
        relearned_from: 0,
        witness: hashes.min().unwrap_or(0),
    };
    let cadence = Cadence::new(&blueprint.sampling());
    let alarm = options
        .alarm
        .alarm
        .unwrap_or_else(|| cadence.default_rule(false_alarms, &notes.calibration));
    let (network, scoring) = (fit.scorer.network.network(), fit.scorer.scoring(threshold));
    let file = blueprint.build(&scales, network, scoring, alarm, &notes)?;
    Cost::of(&file).check(&options.target)?;

    let mut warnings = checks::channels(corpus, &surveys, front_end.is_signal);
    warnings.extend(checks::flags(&options, front_end));
    warnings.extend(checks::glitches(corpus, &glitches));
    warnings.extend(checks::odd_recording(corpus, rows.view(), &origins));
    warnings.extend(cadence.too_little_data(false_alarms, &notes.calibration, origins.len()));
    warnings.append(&mut fit.warnings);
    fit.findings.extend(findings::drift(corpus, meaning));
    fit.findings.push(findings::error(&fit.scorer, rows.view()));
    fit.findings.extend(findings::recordings(&fit.unseen_recordings, threshold, false_alarms));
    let windows = origins.len();
    Ok(Trained {
        file,
        scorer: fit.scorer,
        windows,
        curve: fit.curve,
        findings: fit.findings,
        warnings,
    })
}

fn scaling_method(
    corpus: &Corpus,
    surveys: &[survey::Survey],
    options: &Options,
    given: Option<&Autoencoder>,
) -> Method {
    let is_image = corpus.layout.image.is_some();
    let brightest = surveys.iter().fold(0.0, |most, survey| survey.max.max(most));
    let are_bytes = brightest <= 255.0 && brightest > 1.0 && surveys.iter().all(|s| s.is_whole);
    match (given, options.network.scaling(is_image)) {
        (Some(given), _) => given::scaling(given, is_image, are_bytes),
        (None, Scaling::Standard) => Method::Standard,
        (None, Scaling::Unit) => Method::Unit((is_image && are_bytes).then_some(255.0)),
    }
}

fn cut_windows(corpus: &Corpus, blueprint: &Blueprint) -> Result<Windows> {
    let sampling = blueprint.sampling();
    let windows = windows::cut(corpus, &sampling, blueprint.front_end.recipe());
    ensure!(
        windows.origins.len() >= MIN_WINDOWS,
        "the data makes {} of {}, and training needs at least {MIN_WINDOWS}; {}",
        words::count(windows.origins.len(), "window"),
        words::count(sampling.window.into(), "row"),
        match corpus.typical_run() {
            _ if sampling.window == 1 => "record more".into(),
            run if run < sampling.window.into() => format!(
                "its unbroken stretches have about {run} rows, so record longer ones or use a \
                 shorter --window"
            ),
            _ => "record more, or use a shorter --window".into(),
        }
    );
    Ok(windows)
}
