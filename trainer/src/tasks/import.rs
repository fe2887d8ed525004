//! From a network that was trained elsewhere, and normal data, to a model.

use anyhow::{Context, Result, ensure};

use super::normal::read_for;
use super::train::{Trained, are_bytes, finish};
use crate::calibrate::AlarmOptions;
use crate::data::{Dataset, ReadOptions, Source};
use crate::findings::Finding;
use crate::fit::Fit;
use crate::fit::curve::Line;
use crate::fit::imported::{self, Imported, Readings};
use crate::model::ModelFile;
use crate::plan::{self, Features, Planner, Scaling, SignalOptions, Split, Target, checks};
use crate::progress::OnProgress;
use crate::words::percent;

/// A model that differs from its network by more than this share of the data's deviation is another
/// network. Rounding to bytes leaves a few hundredths at most.
const GROSS_DIFFERENCE: f64 = 0.1;

/// What is left to decide about a model whose network is imported.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The rows in a window, if the network takes any number.
    pub window: Option<u16>,
    /// If the network takes a window of rows, the rows from one to the next; by default half a window.
    pub hop: Option<u32>,
    /// The threshold and the alarm.
    pub alarm: AlarmOptions,
    /// The device.
    pub target: Target,
}

/// Reads the data for [`import`], with the channels and the rate of any `front_end`.
pub fn read_for_import(
    front_end: Option<&ModelFile>,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
) -> Result<Dataset> {
    let Some(file) = front_end else { return Dataset::read(sources, options, progress) };
    ensure!(
        !file.model().has_events() && !file.contents().context.is_present(),
        "a model with events or a context cannot be a front end; make one with `misfit blank`"
    );
    let (mut dataset, model) = (read_for(file, sources, options, progress)?, file.model());
    dataset.layout.names = model.channel_names().map(String::from).collect();
    dataset.layout.rate_hz = model.rate_hz().or(dataset.layout.rate_hz);
    dataset.layout.full_scale = model.full_scale().or(dataset.layout.full_scale);
    dataset.layout.scale = dataset.layout.scale.or(file.notes().scale);
    Ok(dataset)
}

/// Quantizes and calibrates a `network` that takes readings, or else the features of a `front_end`.
/// Only `force` accepts a model that differs grossly from it.
pub fn import(
    (network, front_end): (&Imported, Option<&ModelFile>),
    dataset: &Dataset,
    options: &ImportOptions,
    force: bool,
    progress: &mut OnProgress,
) -> Result<Trained> {
    let ImportOptions { window, hop, alarm, target } = options;
    alarm.check()?;
    let (values, channels) = (network.inputs(), dataset.layout.count);
    let (summaries, is_image) = (&plan::summarise(dataset), dataset.layout.image.is_some());
    // This only chooses the samples' steps. The network decides the scales.
    let scaling = if is_image { Scaling::Unit(None) } else { Scaling::Standard };
    let planner = Planner {
        dataset,
        summaries,
        signal: &SignalOptions::default(),
        events: None,
        context: &[],
        scaling,
        target,
    };
    let signal;
    let plan = match front_end {
        Some(file) => {
            let (contents, features) = (file.contents(), file.model().feature_count());
            ensure!(hop.is_none(), "the front end has its own hop; leave out --hop");
            ensure!(
                values == features,
                "the network takes {values} values, and the front end gives {features} features; train \
                 it on what `misfit features` prints for that model, without file, row and time"
            );
            planner.like(&contents.sampling, contents.recipe, file.notes().unit)
        }
        None => {
            ensure!(
                values.is_multiple_of(channels),
                "the network takes {values} values, which is no whole number of rows of {channels} \
                 columns; choose its columns with --columns"
            );
            let rows =
                u16::try_from(values / channels).context("the network's window is too long")?;
            ensure!(
                window.is_none_or(|it| it == rows),
                "the network takes windows of {rows} rows; leave out --window"
            );
            signal = SignalOptions {
                window: Some(rows),
                hop: *hop,
                features: Features::Raw,
                ..<_>::default()
            };
            Planner { signal: &signal, ..planner }.best()?
        }
    };

    let unscaled = plan.unscaled_windows(progress)?;
    let lines = (0..values).map(|feature| plan.units().reading(feature));
    let lines = lines.map(|[scale, shift]| Line { scale, shift }).collect();
    let amplitudes = (0..values).map(|feature| plan.units().amplitude(feature)).collect();
    let are_bytes = front_end.is_none() && are_bytes(summaries);
    let readings = Readings {
        features: unscaled.features.view(),
        lines,
        amplitudes,
        channels,
        are_bytes,
        is_image,
    };
    let (fitted, scales, reference) = imported::fit(network, &readings)?;
    let windows = plan.scaled_by(unscaled, scales);
    // Every window is unseen. Its one centre is their mean, whatever the seed.
    let fits = vec![Fit { fitted, split: Split { fit: windows.all(), held: windows.all() } }];
    let mut trained = finish(
        &plan,
        &windows,
        fits,
        ("imported", &<_>::default()),
        alarm,
        checks::channels(&plan),
    )?;

    let difference = reference.difference(&trained.file.contents().network, windows.rows.view());
    ensure!(
        force || difference <= GROSS_DIFFERENCE,
        "in integers the reconstructions differ from the network's by {} of the data's deviation; train \
         it on standardised data with some weight decay, or give --force to take it as it is",
        percent(difference)
    );
    trained.findings.insert(1, Finding::ImportedDifference(difference));
    Ok(trained)
}
