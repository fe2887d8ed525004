//! Scores over time, and file by file.

use std::ops::Range;

use super::markup::{KINDS, Text, bar, card, kind, legend};
use super::plot::{Axis, Plot, WIDE};
use super::separation::{level, score_axis};
use crate::evaluate::{Evaluation, Outcome, Track};
use crate::words::{self, duration, number, percent};

/// More windows than this are grouped into columns.
const DOTS: usize = 1_500;
const COLUMNS: usize = 400;
/// More files than this are not marked on the chart or listed in full.
const FILES: usize = 60;

pub fn chart(evaluation: &Evaluation) -> String {
    let outcomes: Vec<&Outcome> = evaluation.outcomes().collect();
    let count = outcomes.len();
    let columns = if count <= DOTS { count } else { COLUMNS };
    let span = |column: usize| column * count / columns..(column + 1) * count / columns;

    // The alarm has a lane of its own below the scores.
    let mut y = score_axis(evaluation);
    let (floor, top, lane) = (y.low, y.high, (y.high - y.low) * 0.07);
    y.low -= lane;
    let mut plot = Plot::new(WIDE, 300.0, position_axis(evaluation, count), y);
    let unit = plot.x.high / count as f64;
    let across = |windows: Range<usize>| (windows.start as f64 * unit, windows.end as f64 * unit);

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
            let (left, right) = across(span(column));
            let of_kind = outcomes[span(column)].iter().filter(|o| o.anomalous == anomalous);
            let mut levels: Vec<f64> = of_kind.map(|outcome| level(outcome)).collect();
            levels.sort_by(f64::total_cmp);
            Some([
                (left + right) / 2.0,
                *levels.first()?,
                levels[levels.len() / 2],
                *levels.last()?,
            ])
        };
        let marks: Vec<[f64; 4]> = (0..columns).filter_map(summary).collect();
        let class = format!("marks {}", kind(anomalous).0);
        if count > DOTS {
            let ranges = marks.iter().map(|&[x, low, _, high]| (x, low, high));
            plot.strokes(&format!("{class} pale"), 2.6, ranges);
        }
        let medians = marks.iter().map(|&[x, _, median, _]| (x, median, median));
        plot.strokes(&class, if count > COLUMNS { 3.2 } else { 4.5 }, medians);
        keys.push(kind(anomalous));
    }

    let is_on =
        |column: &usize| outcomes[span(*column)].iter().any(|outcome| outcome.verdict.alarm);
    let on: Vec<usize> = (0..columns).filter(is_on).collect();
    for stretch in on.chunk_by(|a, b| a + 1 == *b) {
        let (left, right) = across(span(stretch[0]).start..span(stretch[stretch.len() - 1]).end);
        plot.rectangle(
            "alarm",
            (left, floor - 0.8 * lane),
            (right, floor - 0.2 * lane),
            "alarm on",
        );
    }
    plot.text("end", (0.0, floor - lane / 2.0), (-7.0, 4.0), "alarm");
    plot.line("threshold", [(0.0, 0.0), (plot.x.high, 0.0)]);
    keys.push(("alarm", "alarm on"));

    let mark = match count.div_ceil(columns) {
        1 => "Each dot is one window".to_owned(),
        n => format!("Each dot is the median of up to {n} windows, the band is their range"),
    };
    let files = if evaluation.tracks.len() > 1 { " The files are laid end to end." } else { "" };
    let title = if evaluation.is_signal { "Scores over time" } else { "Scores in order" };
    card(
        "wide",
        title,
        &format!("{mark}, and the dashed line is the threshold.{files}"),
        &(legend(&keys) + &plot.finish(title)),
    )
}

fn position_axis(evaluation: &Evaluation, windows: usize) -> Axis {
    let Some(seconds) = evaluation.seconds() else {
        return Axis::counting(0.0, windows as f64, "window");
    };
    let units = [(86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let unit = units.into_iter().find(|(size, _)| seconds > 3.0 * size).unwrap_or((1.0, "seconds"));
    Axis::linear(0.0, seconds / unit.0, 10.0, unit.1)
}

/// A table of the files, those that the model got most wrong first.
pub fn files(evaluation: &Evaluation) -> Option<String> {
    let share = |track: &Track, test: &dyn Fn(&Outcome) -> bool| {
        track.outcomes.iter().filter(|o| test(o)).count() as f64 / track.outcomes.len() as f64
    };
    let wrong = |track| share(track, &|o| o.anomalous == Some(!o.verdict.anomalous));
    let mut tracks: Vec<(f64, &Track)> =
        evaluation.tracks.iter().map(|track| (wrong(track), track)).collect();
    tracks.sort_by(|a, b| b.0.total_cmp(&a.0));

    let row = |&(_, track): &(f64, &Track)| {
        let over =
            KINDS.map(|k| (kind(k).0, share(track, &|o| o.anomalous == k && o.verdict.anomalous)));
        let truth = match share(track, &|o| o.anomalous == Some(true)) {
            0.0 => "normal".to_owned(),
            1.0 => "anomalous".to_owned(),
            part => format!("{} anomalous", percent(part)),
        };
        let alarm = track.outcomes.iter().find(|outcome| outcome.verdict.alarm).map(|first| {
            evaluation
                .rate_hz
                .map_or(format!("row {}", first.row), |hz| duration(first.row as f64 / hz))
        });
        let peak = track.outcomes.iter().map(|o| o.verdict.score.to_f32()).fold(0.0, f32::max);
        format!(
            r#"<tr><th>{}<td class="words">{truth}<td>{}<td>{}<td>{}<td>{}<td class="graph">{}"#,
            Text(&track.name),
            track.outcomes.len(),
            number(peak.into()),
            alarm.as_deref().unwrap_or("–"),
            percent(over.iter().map(|part| part.1).sum()),
            bar(&over),
        )
    };
    let rows: String = tracks.iter().take(FILES).map(row).collect();
    let head = r#"<th>file<td class="words">truth<td>windows<td>top score<td>first alarm<td>over threshold<td>"#;
    let caption = match tracks.len() {
        ..=1 => return None,
        2..=FILES => "Those with the largest share of wrong verdicts come first.".to_owned(),
        all => format!(
            "The {FILES} of {} with the largest share of wrong verdicts.",
            words::count(all, "file")
        ),
    };
    let table =
        format!(r#"<div class="chart"><table><thead><tr>{head}<tbody>{rows}</table></div>"#);
    Some(card("wide", "File by file", &caption, &table))
}
