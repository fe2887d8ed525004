//! Scores over time.

use std::ops::Range;

use misfit_core::{Score, Verdict};

use super::clock::Clock;
use super::markup::{KINDS, Markup, kind};
use super::plot::{Plot, WIDE};
use super::separation::{level, level_of, score_axis};
use crate::evaluate::{Evaluation, Outcome};

/// More windows than this are grouped into columns.
const DOTS: usize = 1_500;
const COLUMNS: usize = 400;
/// More files than this are not marked on the chart.
const FILES: usize = 60;
/// The lanes below the scores.
const LANES: [Lane; 2] = [("standstill", |it| it.standstill), ("alarm", |it| it.alarm)];

/// A lane's name, and what fills it.
type Lane = (&'static str, fn(&Verdict) -> bool);

/// Scores, and for a signal the trend, which shows a change above `change_level`.
pub fn chart(evaluation: &Evaluation, change_level: Score) -> Markup {
    let outcomes: Vec<&Outcome> = evaluation.outcomes().collect();
    let count = outcomes.len();
    let columns = if count <= DOTS { count } else { COLUMNS };
    let span = |column: usize| column * count / columns..(column + 1) * count / columns;
    let lanes = Vec::from_iter(LANES.into_iter().filter(|(name, is_on)| {
        *name == "alarm" || outcomes.iter().any(|outcome| is_on(&outcome.verdict))
    }));

    let mut y = score_axis(evaluation);
    let (floor, top, lane) = (y.low, y.high, (y.high - y.low) * 0.06);
    y.low -= lane * lanes.len() as f64;
    let Clock { axis, places, is_end_to_end } = Clock::of(evaluation);
    // Even one window must be wide enough to see.
    let margin = (axis.high - axis.low) / count.min(2 * COLUMNS) as f64 / 2.0;
    let across =
        |windows: Range<usize>| (places[windows.start] - margin, places[windows.end - 1] + margin);
    let middle = |column| (across(span(column)).0 + across(span(column)).1) / 2.0;
    let mut plot = Plot::new(WIDE, 340.0, axis, y);
    let ends = [plot.x.low, plot.x.high];

    let mut start = 0;
    for (index, track) in
        evaluation.tracks.iter().enumerate().filter(|_| evaluation.tracks.len() <= FILES)
    {
        let (left, right) = across(start..start + track.outcomes.len());
        let class = if index % 2 == 0 { "file" } else { "file odd" };
        plot.rectangle(class, (left, floor), (right, top), &track.name);
        start += track.outcomes.len();
    }

    let mut keys = Vec::new();
    for anomalous in KINDS.into_iter().filter(|&kind| outcomes.iter().any(|o| o.anomalous == kind))
    {
        let summary = |column| {
            let of_kind = outcomes[span(column)].iter().filter(|o| o.anomalous == anomalous);
            let mut levels: Vec<f64> = of_kind.map(|outcome| level(outcome)).collect();
            levels.sort_by(f64::total_cmp);
            Some([middle(column), *levels.first()?, levels[levels.len() / 2], *levels.last()?])
        };
        let marks: Vec<[f64; 4]> = (0..columns).filter_map(summary).collect();
        let class = format!("marks {}", kind(anomalous).0);
        if count > DOTS {
            let ranges = marks.iter().map(|&[x, low, _, high]| (x, low, high));
            plot.strokes(&format!("{class} pale"), 2.6, ranges);
        }
        let medians = marks.iter().map(|&[x, _, median, _]| (x, median, median));
        plot.strokes(&class, if count > COLUMNS { 3.2 } else { 4.5 }, medians);
        keys.push(if evaluation.is_labelled() { kind(anomalous) } else { ("muted", "score") });
    }

    for (&(name, is_on), place) in lanes.iter().zip(0..) {
        let lane_top = floor - f64::from(place) * lane;
        let has_any = |column: &usize| outcomes[span(*column)].iter().any(|it| is_on(&it.verdict));
        let on: Vec<usize> = (0..columns).filter(has_any).collect();
        for stretch in on.chunk_by(|a, b| a + 1 == *b) {
            let (left, right) =
                across(span(stretch[0]).start..span(stretch[stretch.len() - 1]).end);
            plot.rectangle(
                name,
                (left, lane_top - 0.8 * lane),
                (right, lane_top - 0.2 * lane),
                name,
            );
        }
        plot.text("end", (ends[0], lane_top - lane / 2.0), (-5.0, 4.0), name);
    }
    plot.line("threshold", ends.map(|x| (x, 0.0)));
    let mut lines = "The dashed line is the threshold.";
    if evaluation.is_signal {
        let trend = |column| level_of(outcomes[span(column).end - 1].verdict.trend);
        plot.line("level trend", ends.map(|x| (x, level_of(change_level))));
        plot.line("curve trend", (0..columns).map(|column| (middle(column), trend(column))));
        keys.push(("trend", "trend"));
        lines =
            "The dashed line is the threshold, and above the dotted one the machine has changed.";
    }

    let mark = match count.div_ceil(columns) {
        1 => "Each dot is one window".to_owned(),
        n => format!("Each dot is the median of up to {n} windows, and the band is their range"),
    };
    let has_several = is_end_to_end && evaluation.tracks.len() > 1;
    let files = if has_several { " The files are laid end to end." } else { "" };
    let title = if evaluation.is_signal { "Score and trend over time" } else { "Scores in order" };
    plot.card(title, &format!("{mark}. {lines}{files}"), &keys)
}
