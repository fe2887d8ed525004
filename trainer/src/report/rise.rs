//! The rise over time, against the levels.

use misfit_core::Level;

use super::clock::Clock;
use super::markup::Markup;
use super::plot::{Axis, Plot, WIDE};
use crate::evaluate::Evaluation;

/// The most points of the curve.
const COLUMNS: usize = 1000;
/// The rises of a band that are a warning and a danger, in decibels.
const LINES: [(Level, f64); 2] = [(Level::Warning, 6.0), (Level::Danger, 18.0)];

/// The rise, over a strip in the colour of each level that the machine had.
pub fn chart(evaluation: &Evaluation) -> Markup {
    let Clock { axis, places, .. } = Clock::of(evaluation);
    let windows =
        Vec::from_iter(places.into_iter().zip(evaluation.outcomes().map(|it| it.verdict)));
    // Each column shows its worst, so that a short spell of danger is not lost in a long life.
    let columns = Vec::from_iter(windows.chunks(windows.len().div_ceil(COLUMNS)).map(|column| {
        let rise = column.iter().map(|(_, it)| it.rise).max().unwrap_or_default();
        let level = column.iter().map(|(_, it)| it.level).max().unwrap_or_default();
        (column[0].0, f64::from(rise.to_f32()), level)
    }));
    let top = columns.iter().fold(20.0, |top, &(_, rise, _)| f64::max(top, rise + 2.0));
    let (mut y, strip) = (Axis::linear(0.0, top, 6.0, "dB above normal"), top / 12.0);
    y.low = -strip;
    let mut plot = Plot::new(WIDE, 260.0, axis, y);
    let ends = [plot.x.low, plot.x.high];

    let mut spells = columns.chunk_by(|a, b| a.2 == b.2).map(|spell| spell[0]).peekable();
    while let Some((from, _, level)) = spells.next() {
        let to = spells.peek().map_or(ends[1], |next| next.0);
        let from = from.min(to - (ends[1] - ends[0]) / 400.0);
        plot.rectangle(level.name(), (from, -0.85 * strip), (to, -0.25 * strip), level.name());
    }
    plot.text("end", (ends[0], -0.55 * strip), (-5.0, 5.0), "level");
    for (level, decibels) in LINES {
        plot.line(&format!("level {}", level.name()), ends.map(|x| (x, decibels)));
        plot.text("note", (ends[0], decibels), (6.0, -5.0), level.name());
    }
    plot.line("curve ink", columns.iter().map(|&(x, rise, _)| (x, rise)));
    let caption = "How far the feature that has risen most is above its normal. The dotted lines \
                   are the levels for one band; the RMS and the velocity reach them at 3 and 6 dB.";
    let keys = [0, 1, 2, 3].map(|level| Level::from_bits(level).name()).map(|name| (name, name));
    plot.card("Rise and level over time", caption, &keys)
}
