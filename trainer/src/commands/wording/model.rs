//! What is in a model, in plain words.

use misfit_core::internals::Contents;
use misfit_core::internals::features::{BandShape, Block, Feature, Frames, Statistics};

use super::Line;
use crate::calibrate::Threshold;
use crate::export::Target;
use crate::model::{self, ModelFile};
use crate::words;

/// A label and a line for each part of a model.
pub fn describe(file: &ModelFile) -> Vec<Line> {
    let (model, contents, notes) = (file.model(), file.contents(), file.notes());
    let channels = match (notes.image, Vec::from_iter(model.channel_names())) {
        (Some((height, width)), _) => format!("the pixels of a {height} × {width} image"),
        (None, names) if names.is_empty() => {
            words::count(model.channel_count(), "column") + ", by position"
        }
        (None, names) => words::list(&names),
    };
    let widths = Vec::from_iter(file.layer_widths().iter().map(usize::to_string)).join("-");
    let kind = if notes.kind == "auto" { "auto: a linear autoencoder" } else { &notes.kind };
    let share = words::percent(notes.threshold.false_alarms);
    let threshold = match notes.threshold.relearned_from {
        0 if notes.threshold.is_by_hand => by_hand(&notes.threshold),
        0 => format!(
            "1.0, for {share} false alarms, set on {}",
            words::count(notes.threshold.calibration.windows as usize, "unseen window")
        ),
        windows => format!(
            "1.0, relearned from {windows} windows; the {share} false alarms and the estimate \
             below are those of training"
        ),
    };
    let mut lines = vec![
        ("channels", channels),
        ("window", window(&contents)),
        ("features", format!("{}: {}", model.feature_count(), features(&contents))),
        ("model", format!("{kind}, {widths}")),
        ("threshold", threshold),
    ];
    lines.extend(super::watching::lines(file));
    lines.extend([
        ("flash", flash(file)),
        ("RAM", format!("{} bytes", model.ram_bytes())),
        ("time", time(file)),
    ]);
    if let Some(scale) = notes.scale.filter(|scale| scale.factor != 1.0) {
        let (factor, unit) = (scale.factor, notes.unit.map_or("", |unit| unit.name()));
        let reading = format!("{factor} {unit}");
        lines.insert(1, ("scale", format!("a file's 1.0 is a reading of {}", reading.trim_end())));
    }
    if let Some(context) = context(file) {
        lines.insert(1, ("context", context));
    }
    super::lesson::amend(&mut lines, file);
    super::events::amend(&mut lines, file);
    lines
}

fn flash(file: &ModelFile) -> String {
    let code = Target::suiting(file).and_then(|target| {
        Ok(format!(", and {} of code for it on {}", target.code_bytes(file)?, target.name))
    });
    format!("{} bytes{}", file.bytes().len(), code.unwrap_or_default())
}

fn context(file: &ModelFile) -> Option<String> {
    let each = model::contexts(&file.model()).into_iter().map(|it| {
        let [low, high] = it.trained.map(|it| words::number(it.into()));
        let [lowest, highest] = it.known.map(|it| words::number(it.into()));
        format!("{}, trained from {low} to {high} and known from {lowest} to {highest}", it.name)
    });
    Some(Vec::from_iter(each).join("; ")).filter(|text| !text.is_empty())
}

fn by_hand(threshold: &Threshold) -> String {
    let (share, windows) = (threshold.false_alarms, threshold.calibration.windows);
    let over = match share * f64::from(windows) {
        _ if share >= *Threshold::SHARES.end() => "half or more".into(),
        ..2.0 => "hardly any".into(),
        _ => format!("about {} %", words::rough(100.0 * share)),
    };
    let windows = words::count(windows as usize, "unseen window");
    format!("1.0, set by hand; {over} of {windows} were over it")
}

fn time(file: &ModelFile) -> String {
    let (model, seconds) = (file.model(), file.estimated_seconds());
    let share = model.rate_hz().map(|hz| seconds * f64::from(hz) / model.hop() as f64);
    let of_its_time = share.map_or(String::new(), |share| {
        // A board allows a model half of its time.
        let advice = if share > 0.5 { "; a micro:bit may need a longer --hop" } else { "" };
        format!(", or {} % of its time{advice}", words::rough(100.0 * share))
    });
    let ms = words::rough(1000.0 * seconds);
    format!("an estimated {ms} ms a window on a Cortex-M4 at 64 MHz{of_its_time}")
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
    if contents.recipe.is_raw() {
        return "the readings themselves".into();
    }
    let (statistics, spectrum) = (contents.recipe.statistics(), contents.recipe.spectrum());
    let all = [
        (Statistics::LEVEL, "level"),
        (Statistics::RMS, "RMS"),
        (Statistics::PEAK, "peak"),
        (Statistics::KURTOSIS, "kurtosis"),
    ];
    let chosen = all.into_iter().filter(|&(statistic, _)| statistics.contains(statistic));
    let mut parts = Vec::from_iter(chosen.map(|(_, name)| name.to_owned()));
    if let Some(spectrum) = spectrum {
        let features = model::features(contents).into_iter();
        let count = features.filter(|it| matches!(it, (0, Feature::Band { .. }))).count();
        let shape = if spectrum.shape == BandShape::Triangular { "mel" } else { "frequency" };
        let stacked = if spectrum.frames == Frames::Stacked {
            ", counted over successive frames"
        } else {
            ""
        };
        parts.push(format!("{count} {shape} bands{stacked}"));
    }
    let rate_hz = contents.sampling.rate_hz.unwrap_or(1.0);
    parts.extend(contents.recipe.blocks.iter().filter_map(|block| match block {
        Block::Velocity(velocity) => {
            let [low, high] = velocity.band_hz(rate_hz).map(|hz| words::number(hz.into()));
            let mut channels =
                contents.sampling.channels.iter().take(contents.sampling.channel_count.into());
            let only =
                if channels.any(|it| it.lacks_velocity) { " if it is an acceleration" } else { "" };
            Some(format!("velocity from {low} to {high} Hz{only}"))
        }
        Block::Segments(count) => Some(format!("means over {count} parts of the window")),
        Block::Envelope(it) => {
            Some(format!("{} bands of the envelope", it.spectrum().band_count()))
        }
        _ => None,
    }));
    format!("each channel's {}", parts.join(", "))
}
