//! For each warning or alarm: when it began, the spectrum over its normal range, and the waveform.

use std::cmp::Reverse;

use askama::Template;
use misfit_core::Level;
use misfit_core::internals::features::Feature;

use super::markup::{Markup, legend, remark};
use super::plot::{Axis, Plot};
use crate::evaluate::{Episode, Evaluation};
use crate::model::{self, ModelFile};
use crate::words::{self, duration, number};

const HEIGHT: f64 = 230.0;
/// The width of all of an episode's charts together.
const ROW: f64 = 1020.0;
/// The features that are named.
const NAMED: usize = 4;
/// A longer waveform is drawn as the range of each of this many columns.
const WAVE_COLUMNS: usize = 256;

#[derive(Template)]
#[template(path = "report/episode.html")]
struct Card {
    title: String,
    windows: String,
    lasted: Option<String>,
    /// The features that changed most, and how. None did if there were only sensor faults.
    changes: Vec<String>,
    status: &'static str,
    /// The channel that is plotted.
    channel: String,
    legend: Option<Markup>,
    plots: Vec<(&'static str, Markup)>,
}

/// One feature during an episode, in the sensor's units or decibels.
struct Seen {
    index: u16,
    channel: usize,
    feature: Feature,
    /// The lower limit, the mean and the upper limit.
    normal: [f64; 3],
    beginning: f64,
    whole: f64,
}

impl Seen {
    /// How far it was from its mean, as a share of the way to the limit on that side.
    fn deviation(&self) -> f64 {
        let [low, mean, high] = self.normal;
        ((self.whole - mean) / (high - mean)).max((self.whole - mean) / (low - mean))
    }

    fn change(&self) -> String {
        self.feature.change(self.index, (self.whole - self.normal[1]) as f32).to_string()
    }
}

/// A card for each episode that was kept: the gravest first, and of those the latest.
pub fn cards(file: &ModelFile, evaluation: &Evaluation) -> Vec<Markup> {
    if !evaluation.is_signal {
        return Vec::new();
    }
    let episodes = &evaluation.episodes;
    let mut kept = Vec::from_iter(episodes.kept.iter().rev());
    kept.sort_by_key(|episode| Reverse(episode.level));
    let mut cards = Vec::from_iter(kept.into_iter().map(|it| episode(file, evaluation, it)));
    if let more @ 1.. = episodes.total - episodes.kept.len() {
        let more = words::count(more, "lesser episode");
        cards.push(remark(&format!("{more} with a warning or an alarm not shown.")));
    }
    cards
}

fn episode(file: &ModelFile, evaluation: &Evaluation, episode: &Episode) -> Markup {
    let (model, when) = (file.model(), |moment| evaluation.moment_text(moment));
    let title = match &episode.alarm {
        _ if episode.level == Level::Danger => format!("Danger from {}", when(&episode.start)),
        _ if episode.level < Level::Warning => format!("Alarm from {}", when(&episode.start)),
        Some(alarm) if !episode.start.outcome.verdict.alarm => {
            format!("Warning from {}; alarm from {}", when(&episode.start), when(alarm))
        }
        Some(_) => format!("Warning and alarm from {}", when(&episode.start)),
        None => format!("Warning from {}", when(&episode.start)),
    };
    let seen = seen(file, episode);
    let mut furthest = Vec::from_iter(&seen);
    furthest.sort_by(|a, b| b.deviation().total_cmp(&a.deviation()));
    let channel = furthest.first().map_or(0, |seen| seen.channel);
    // An envelope's band says which part knocks, so the furthest is named though others are further.
    let knock = furthest.iter().position(|seen| matches!(seen.feature, Feature::Envelope { .. }));
    let named = furthest.iter().enumerate().filter(|&(place, seen)| {
        place == 0 || (place < NAMED - 1 || Some(place) == knock) && seen.deviation() > 0.5
    });
    let changes =
        named.map(|(_, seen)| format!("{} {}", model.feature_name(seen.index), seen.change()));
    let stamps = episode.start.outcome.stamp.zip(episode.end.stamp).filter(|_| episode.windows > 1);
    let stamps = stamps.filter(|_| !evaluation.is_bursts || evaluation.common_clock().is_some());
    let lasted = stamps.map(|(start, end)| duration(end.seconds - start.seconds));

    let name = model.feature_name((model.feature_count() + channel) as u16).to_string();
    let unit = file.unit_of(channel).map_or("input unit", |unit| unit.name());
    let spectra = [("spectrum", false), ("envelope spectrum", true)].map(|(title, is_envelope)| {
        let of_channel = seen.iter().filter(|seen| seen.channel == channel);
        let bands = of_channel.filter_map(|seen| Some((edges(seen.feature, is_envelope)?, seen)));
        (title, Vec::from_iter(bands))
    });
    let spectra = Vec::from_iter(spectra.into_iter().filter(|(_, bands)| !bands.is_empty()));
    let width = ROW / (spectra.len() + 1) as f64;
    let plot =
        |(title, bands): &(_, Vec<_>)| (*title, spectrum(bands, evaluation.rate_hz, unit, width));
    let mut plots = Vec::from_iter(spectra.iter().map(plot));
    if model.window() > 1 {
        let samples = episode.samples.iter().skip(channel).step_by(model.channel_count());
        let samples = Vec::from_iter(samples.map(|&sample| f64::from(sample)));
        let title = if episode.alarm.is_some() { "at the alarm" } else { "at the warning" };
        plots.push((title, waveform(&samples, evaluation.rate_hz, unit, width)));
    }
    let keys =
        [("normal pale", "normal range"), ("ink", "at the beginning"), ("alarm", "on average")];
    Markup::from(Card {
        title,
        windows: words::count(episode.windows, "window"),
        lasted,
        changes: changes.collect(),
        status: episode.end.verdict.status.name(),
        channel: name,
        legend: (!spectra.is_empty()).then(|| legend(&keys)),
        plots,
    })
}

/// Every feature, or none if the episode had only sensor faults.
fn seen(file: &ModelFile, episode: &Episode) -> Vec<Seen> {
    let normal = model::normal_ranges(&file.contents(), episode.start.outcome.verdict.state);
    let values = episode.beginning.values.iter().zip(&episode.whole.values);
    let each = model::features(&file.contents()).into_iter().zip(normal).zip(values).zip(0..);
    Vec::from_iter(each.map(|((((channel, feature), normal), (&beginning, &whole)), index)| Seen {
        index,
        channel,
        feature,
        normal: normal.map(f64::from),
        beginning: beginning.into(),
        whole: whole.into(),
    }))
}

/// The edges of a band of the envelope or of the signal itself, as shares of the sample rate.
fn edges(feature: Feature, is_envelope: bool) -> Option<[f64; 2]> {
    let (low, high, fft_len) = match feature {
        Feature::Band { frame: None | Some(0), low, high, fft_len } if !is_envelope => {
            (low, high, fft_len)
        }
        Feature::Envelope { low, high, fft_len } if is_envelope => (low, high, fft_len),
        _ => return None,
    };
    Some([low, high].map(|bins| f64::from(bins) / f64::from(fft_len)))
}

fn spectrum(bands: &[([f64; 2], &Seen)], rate_hz: Option<f64>, unit: &str, width: f64) -> Markup {
    let (rate, title) = rate_hz.map_or((1.0, "cycles a sample"), |hz| (hz, "Hz"));
    let ([lowest, first_top], [last_bottom, highest]) = (bands[0].0, bands[bands.len() - 1].0);
    // Bands that widen are told apart only on a logarithmic axis.
    let widens = lowest > 0.0 && highest - last_bottom > 4.0 * (first_top - lowest);
    let place = |share: f64| if widens { (share * rate).log10() } else { share * rate };
    let x = match widens {
        true => Axis::logarithmic(place(lowest), place(highest), title),
        false => Axis::linear(0.0, place(highest), 7.0, title),
    };
    let levels =
        bands.iter().flat_map(|(_, it)| [it.normal[0], it.normal[2], it.beginning, it.whole]);
    let (low, high) = range(levels);
    let y =
        Axis::linear(low - 2.0, high + 0.12 * (high - low) + 1.0, 6.0, &format!("dB re 1 {unit}"));
    let mut plot = Plot::new(width, HEIGHT, x, y);

    let span =
        |[from, to]: [f64; 2]| format!("{}–{} {title}", number(from * rate), number(to * rate));
    for &([from, to], seen) in bands {
        let hint = format!("{}: {}", span([from, to]), seen.change());
        plot.rectangle(
            "normal pale",
            (place(from), seen.normal[0]),
            (place(to), seen.normal[2]),
            &hint,
        );
    }
    let middle = |[from, to]: [f64; 2]| (place(from) + place(to)) / 2.0;
    plot.line("thin ink", bands.iter().map(|(edges, seen)| (middle(*edges), seen.beginning)));
    plot.line("curve alarm", bands.iter().map(|(edges, seen)| (middle(*edges), seen.whole)));
    let furthest = bands.iter().max_by(|a, b| a.1.deviation().total_cmp(&b.1.deviation()));
    if let Some(&(edges, seen)) = furthest.filter(|(_, seen)| seen.deviation() > 0.5) {
        let class = match plot.x.share(middle(edges)) {
            ..0.3 => "note",
            0.7.. => "end note",
            _ => "middle note",
        };
        let at = (middle(edges), seen.whole);
        plot.strokes("marks alarm", 7.0, [(at.0, at.1, at.1)].into_iter());
        plot.text(class, at, (0.0, -9.0), format!("{} {}", span(edges), seen.change()));
    }
    plot.finish("Bands over their normal range")
}

fn waveform(samples: &[f64], rate_hz: Option<f64>, unit: &str, width: f64) -> Markup {
    let (step, title) = match rate_hz {
        Some(hz) if (samples.len() as f64) < hz => (1000.0 / hz, "milliseconds"),
        Some(hz) => (1.0 / hz, "seconds"),
        None => (1.0, "samples"),
    };
    let (low, high) = range(samples.iter().copied());
    let x = Axis::linear(0.0, samples.len() as f64 * step, 6.0, title);
    let mut plot = Plot::new(width, HEIGHT, x, Axis::linear(low, high, 6.0, unit));
    let run = samples.len().div_ceil(WAVE_COLUMNS).max(1);
    let points = samples.chunks(run).enumerate().flat_map(|(column, samples)| {
        let (at, (low, high)) = ((column * run) as f64 * step, range(samples.iter().copied()));
        [(at, low), (at, high)]
    });
    plot.line("wave ink", points);
    plot.finish("Waveform")
}

/// The least and the greatest of the finite `values`, or zeros if there are none.
fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let each = values.filter(|value| value.is_finite()).map(|value| (value, value));
    each.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}
