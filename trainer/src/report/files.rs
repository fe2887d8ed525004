//! The verdicts, file by file.

use askama::Template;

use super::markup::{KINDS, Markup, bar, kind};
use crate::evaluate::{Evaluation, Outcome, Track};
use crate::words::{self, duration, number, percent};

const SHOWN: usize = 60;

#[derive(Template)]
#[template(path = "report/files.html")]
struct Files<'a> {
    rows: Vec<Row<'a>>,
    /// How many there are, shown or not.
    files: usize,
    /// What they are ordered by.
    worst: &'a str,
}

struct Row<'a> {
    name: &'a str,
    truth: String,
    windows: usize,
    top_score: String,
    first_alarm: Option<String>,
    over_threshold: String,
    bar: Markup,
}

/// A table of the files, those that the model got most wrong first.
pub fn table(evaluation: &Evaluation) -> Option<Markup> {
    let share = |track: &Track, test: &dyn Fn(&Outcome) -> bool| {
        track.outcomes.iter().filter(|o| test(o)).count() as f64 / track.outcomes.len() as f64
    };
    // The chart has said all that there is to say of bursts without labels.
    if evaluation.tracks.len() < 2 || evaluation.is_bursts && !evaluation.is_labelled() {
        return None;
    }
    let wrong = |track| share(track, &|o| o.anomalous.unwrap_or(false) != o.verdict.anomalous);
    let mut tracks: Vec<(f64, &Track)> =
        evaluation.tracks.iter().map(|track| (wrong(track), track)).collect();
    tracks.sort_by(|a, b| b.0.total_cmp(&a.0));

    let rows = tracks.iter().take(SHOWN).map(|&(_, track)| {
        let over =
            KINDS.map(|k| (kind(k).0, share(track, &|o| o.anomalous == k && o.verdict.anomalous)));
        let truth = match share(track, &|o| o.anomalous == Some(true)) {
            0.0 if share(track, &|o| o.anomalous.is_none()) == 1.0 => "unknown".to_owned(),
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
        Row {
            name: &track.name,
            truth,
            windows: track.outcomes.len(),
            top_score: number(peak.into()),
            first_alarm: alarm,
            over_threshold: percent(over.iter().map(|part| part.1).sum()),
            bar: bar(&over),
        }
    });
    let worst = if evaluation.is_labelled() { "wrong verdicts" } else { "anomalous windows" };
    Some(Files { rows: rows.collect(), files: tracks.len(), worst }.into())
}
