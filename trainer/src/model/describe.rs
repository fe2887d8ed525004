//! What is in a model, in plain words.

use std::io::{self, Write};

use misfit_core::internals::Contents;
use misfit_core::internals::features::{Frames, Recipe, Shape, Statistics};

use super::ModelFile;
use crate::calibrate::{Cadence, onsets_per_window};
use crate::words;

/// A label and a line for each part of a model.
pub fn describe(file: &ModelFile) -> Vec<(&'static str, String)> {
    let (model, contents, notes) = (file.model(), file.contents(), file.notes());
    let channels = match (notes.image, Vec::from_iter(model.channel_names())) {
        (Some((height, width)), _) => format!("the pixels of a {height} × {width} image"),
        (None, names) if names.is_empty() => {
            words::count(model.channel_count(), "column") + ", by position"
        }
        (None, names) => words::list(&names),
    };
    let widths = Vec::from_iter(layer_widths(&contents).iter().map(usize::to_string)).join("-");
    let kind = if notes.kind == "auto" { "auto: a linear autoencoder" } else { &notes.kind };
    let share = words::percent(notes.false_alarms);
    let threshold = match notes.relearned_from {
        0 => format!(
            "1.0, for {share} false alarms, set on {}",
            words::count(notes.calibration.windows as usize, "unseen window")
        ),
        windows => format!(
            "1.0, relearned from {windows} windows; the {share} false alarms and the estimate \
             below are those of training"
        ),
    };
    vec![
        ("channels", channels),
        ("window", window(&contents)),
        ("features", format!("{}: {}", model.feature_count(), features(&contents))),
        ("model", format!("{kind}, {widths}")),
        ("threshold", threshold),
        ("alarm", alarm(file)),
        ("flash", format!("{} bytes", file.bytes().len())),
        ("RAM", format!("{} bytes", model.ram_bytes())),
    ]
}

/// Prints labelled lines to standard output, in two columns.
pub fn print_lines(lines: &[(&str, String)]) -> io::Result<()> {
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    lines.iter().try_for_each(|(label, line)| writeln!(io::stdout(), "{label:width$}  {line}"))
}

/// The width of the input and of each layer's output.
pub fn layer_widths(contents: &Contents) -> Vec<usize> {
    let layers = contents.network.encoder.iter().chain(contents.network.decoder.iter());
    [contents.network.features()].into_iter().chain(layers.map(|layer| layer.rows())).collect()
}

fn window(contents: &Contents) -> String {
    let (window, hop) = (contents.sampling.window, contents.sampling.hop);
    let samples = words::count(window.into(), "sample");
    match contents.sampling.rate_hz.map(f64::from) {
        None if window == 1 && hop == 1 => "each row is one example".into(),
        None => format!("{samples}, a new one every {hop}"),
        Some(hz) => format!(
            "{samples} ({} at {} Hz), a new one every {hop}",
            words::duration(f64::from(window) / hz),
            words::number(hz)
        ),
    }
}

fn features(contents: &Contents) -> String {
    let Recipe::Summary { statistics, spectrum } = contents.recipe else {
        return "the readings themselves".into();
    };
    let all = [
        (Statistics::LEVEL, "level"),
        (Statistics::RMS, "RMS"),
        (Statistics::PEAK, "peak"),
        (Statistics::KURTOSIS, "kurtosis"),
    ];
    let chosen = all.into_iter().filter(|&(statistic, _)| statistics.contains(statistic));
    let mut parts = Vec::from_iter(chosen.map(|(_, name)| name.to_owned()));
    if let Some(spectrum) = spectrum {
        let count = contents.recipe.features_per_channel(contents.sampling.window) - parts.len();
        let shape = if spectrum.shape == Shape::Triangular { "mel" } else { "frequency" };
        let stacked = if spectrum.frames == Frames::Stacked {
            ", counted over successive frames"
        } else {
            ""
        };
        parts.push(format!("{count} {shape} bands{stacked}"));
    }
    format!("each channel's {}", parts.join(", "))
}

fn alarm(file: &ModelFile) -> String {
    let (rule, notes) = (file.contents().alarm, file.notes());
    let (share, calibration) = (notes.false_alarms, &notes.calibration);
    let cadence = Cadence::of(&file.model());
    if rule.span == 1 && cadence.seconds().is_none() {
        return "whenever a window is anomalous".into();
    }
    let mut expected = match cadence.alarms_a_day(rule, share, calibration) {
        Some(a_day) if a_day < 0.001 => "under 0.001 false alarms a day".into(),
        Some(a_day) => format!("about {} false alarms a day", words::number(a_day)),
        None => {
            let onsets = onsets_per_window(rule, share, calibration.persistence.into());
            format!("about {:.0} false alarms in a million windows", 1e6 * onsets)
        }
    };
    if let Some(rarer) = cadence.rarer_rule(rule, share, calibration) {
        expected += &format!(" (under 1 with --alarm {}/{})", rarer.needed, rarer.span);
    }
    format!(
        "when {} of the last {} windows are anomalous; expect {expected}",
        rule.needed, rule.span
    )
}
