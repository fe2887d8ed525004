//! A normal window and the worst one, each against what the network made of it.

use std::iter::zip;

use askama::Template;
use misfit_core::Model;

use super::markup::{Markup, kind, legend};
use super::plot::{Axis, Plot, WIDE};
use crate::evaluate::{Evaluation, KeptWindow};
use crate::words::number;

/// More names than this do not fit under a chart.
const NAMES: usize = 12;
/// More features than this are too close for a dot each.
const DOTS: usize = 200;

#[derive(Template)]
#[template(path = "report/reconstruction.html")]
struct Reconstructions<'a> {
    windows: Vec<Window<'a>>,
}

struct Window<'a> {
    title: &'a str,
    file: &'a str,
    row: u64,
    score: String,
    /// Two pictures, or a legend and a chart.
    parts: [Markup; 2],
}

#[derive(Template)]
#[template(path = "report/picture.html")]
struct Picture {
    width: usize,
    height: usize,
    /// An opacity, and the path round the pixels that have it.
    shades: Vec<(f64, String)>,
}

pub fn charts(
    model: &Model<'_>,
    image: Option<(usize, usize)>,
    evaluation: &Evaluation,
) -> Option<Markup> {
    if model.is_self_taught() {
        return None;
    }
    let kept = [evaluation.kept.typical()?, evaluation.kept.worst()?];
    let units = units(evaluation, kept[0].features.len(), image.is_some());
    let in_units = |values: &[f32]| -> Vec<f64> {
        zip(values, &units).map(|(&value, (zero, one))| (f64::from(value) - zero) / one).collect()
    };
    let mut windows = Vec::new();
    for (title, window) in zip(["A typical normal window", "The highest score"], kept) {
        let (input, output) = (in_units(&window.features), in_units(&window.reconstruction));
        let KeptWindow { file, outcome, .. } = window;
        let parts = match image {
            Some(shape) => [picture(&input, shape), picture(&output, shape)],
            None => profile(model, window, &input, &output),
        };
        let score = number(outcome.verdict.score.to_f32().into());
        windows.push(Window { title, file, row: outcome.row, score, parts });
    }
    Some(Reconstructions { windows }.into())
}

/// The zero and the unit of each feature: mean and deviation, or for pixels black and white.
fn units(evaluation: &Evaluation, count: usize, is_image: bool) -> Vec<(f64, f64)> {
    if is_image {
        let pixels = evaluation.kept.typical().into_iter().chain(evaluation.kept.worst());
        let brightest = pixels.flat_map(|s| &s.features).fold(f32::MIN_POSITIVE, |a, &b| a.max(b));
        return vec![(0.0, brightest.into()); count];
    }
    let spreads = (0..count).map(|feature| evaluation.kept.spread(feature));
    spreads.map(|(mean, deviation)| (mean, if deviation > 0.0 { deviation } else { 1.0 })).collect()
}

fn profile(model: &Model<'_>, window: &KeptWindow, input: &[f64], output: &[f64]) -> [Markup; 2] {
    let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    let (low, high) = input.iter().chain(output).fold((-3.0, 3.0), widen);
    let (low, high) = (low - (high - low) * 0.08, high + (high - low) * 0.08);
    let y = Axis::linear(low, high, 5.0, "deviations from normal");
    let mut plot = Plot::new(WIDE, 210.0, feature_axis(model), y);

    let per_channel = input.len() / model.channel_count();
    let per_curve = if per_channel > 1 { per_channel } else { input.len() };
    let at = |feature: usize| feature as f64 + 0.5;
    let colour = kind(window.outcome.anomalous).0;
    for start in (0..input.len()).step_by(per_curve) {
        if model.channel_count() <= NAMES && (start / per_curve) % 2 == 1 {
            plot.rectangle("file odd", (start as f64, low), ((start + per_curve) as f64, high), "");
        }
        plot.line("curve thin muted", (start..start + per_curve).map(|i| (at(i), output[i])));
        plot.line(
            &format!("curve thin {colour}"),
            (start..start + per_curve).map(|i| (at(i), input[i])),
        );
    }
    for (class, values) in
        [("muted", output), (colour, input)].into_iter().filter(|_| input.len() <= DOTS)
    {
        let dots = values.iter().enumerate().map(|(i, &value)| (at(i), value, value));
        plot.strokes(&format!("marks {class}"), 4.5, dots);
    }

    let verdict = window.outcome.verdict;
    let causes = || verdict.cause.features().filter(|_| verdict.anomalous);
    let marked = causes().map(usize::from).filter_map(|i| Some((at(i), *input.get(i)?, input[i])));
    plot.strokes("marks ink", 8.0, marked);
    let names: Vec<String> = causes().map(|i| model.feature_name(i).to_string()).collect();
    let cause = format!("cause: {}", names.join(", "));
    let keys = [(colour, "input"), ("muted", "reconstruction"), ("ink", &cause)];
    let keys = &keys[..if names.is_empty() { 2 } else { 3 }];
    [legend(keys), plot.finish("Features and their reconstruction")]
}

/// The features in order, with each channel's name under the middle of its own.
fn feature_axis(model: &Model<'_>) -> Axis {
    let (features, channels) = (model.feature_count(), model.channel_count());
    let tick = |channel: usize| {
        // The indices after the features' stand for whole channels.
        let name = model.feature_name((features + channel) as u16).to_string();
        let room = 140 / channels.min(NAMES);
        let more = if name.chars().count() > room { "…" } else { "" };
        let middle = (channel as f64 + 0.5) * (features / channels) as f64;
        (middle, name.chars().take(room).collect::<String>() + more)
    };
    let ticks = (0..channels).step_by(channels.div_ceil(NAMES)).map(tick).collect();
    Axis { low: 0.0, high: features as f64, ticks, title: String::new() }
}

/// Pixels from 0 to 1 as a picture, in sixteen shades.
fn picture(pixels: &[f64], (height, width): (usize, usize)) -> Markup {
    let shade = |level: u8| {
        let has_shade =
            |(_, pixel): &(usize, &f64)| (pixel.min(1.0) * 15.0).round() == f64::from(level);
        let square = |(i, _)| format!("M{} {}h1v1h-1z", i % width, i / width);
        let path: String = pixels.iter().enumerate().filter(has_shade).map(square).collect();
        (f64::from(level) / 15.0, path)
    };
    Picture { width, height, shades: (1..=15).map(shade).collect() }.into()
}
