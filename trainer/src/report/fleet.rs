//! The page of `misfit fleet`: a card for each machine, the worst first.

use askama::Template;

use super::markup::Markup;
use super::page::Page;
use super::plot::{Axis, Plot};
use crate::evaluate::Headline;
use crate::fleet::Row;
use crate::words;

const DAY: f64 = 86_400.0;

#[derive(Template)]
#[template(path = "report/machine.html")]
struct Card<'a> {
    row: &'a Row,
    link: Option<&'a str>,
    figures: Vec<(&'static str, String)>,
    plot: Option<Markup>,
}

/// The whole page for the plant with this `name`. Each machine may have a link to its own report.
pub fn page(name: &str, rows: &[Row], links: &[Option<String>]) -> String {
    let tile = |label, headlines: &[&str], detail: &str| {
        let count = rows.iter().filter(|row| headlines.contains(&row.headline())).count();
        Headline { label, value: count.to_string(), detail: detail.into() }
    };
    let tiles = vec![
        tile("danger", &["danger"], "act now"),
        tile("warning or alarm", &["warning", "alarm"], "plan a visit"),
        tile("unknown", &["unknown"], "check the sensor or its files"),
        tile("normal or changed", &["normal", "changed"], "leave alone"),
    ];
    let card = |(row, link): (&Row, &Option<String>)| {
        let figures = row.figures().into_iter().filter(|(_, text)| !text.is_empty()).collect();
        Markup::from(Card { row, link: link.as_deref(), figures, plot: plot(row) })
    };
    let machines = words::count(rows.len(), "machine");
    let scope = format!(
        "{machines}, the worst first. Each plot shows the rise above normal, over a strip in the colour of the level."
    );
    let cards = rows.iter().zip(links).map(card).collect();
    Page { title: "Fleet", name, scope, tiles, cards, subject: machines }.to_string()
}

/// The rise, over a strip in the colour of each level that the machine had.
fn plot(row: &Row) -> Option<Markup> {
    let [first, .., last] = row.past[..] else { return None };
    let (unit, title) = match last.time - first.time {
        _ if !row.is_timed => (1.0, "files before the latest"),
        span if span < 2.0 * DAY => (3_600.0, "hours before the latest burst"),
        _ => (DAY, "days before the latest burst"),
    };
    let x = |time: f64| (time - last.time) / unit;
    let top = row.past.iter().fold(20.0, |top, point| f64::max(top, point.rise.into()));
    let (mut y, strip) = (Axis::linear(0.0, top, 3.0, "dB"), top / 6.0);
    y.low = -strip;
    let mut plot = Plot::new(320.0, 140.0, Axis::linear(x(first.time), 0.0, 5.0, title), y);
    // From the latest back, so that a short spell at the end is wide enough to see.
    let mut to = 0.0;
    for spell in row.past.chunk_by(|a, b| a.level == b.level).rev() {
        let (from, level) =
            (x(spell[0].time).min(to + x(first.time) / 100.0), spell[0].level.name());
        plot.rectangle(level, (from, -0.9 * strip), (to, -0.3 * strip), level);
        to = from;
    }
    plot.line("curve ink", row.past.iter().map(|point| (x(point.time), point.rise.into())));
    Some(plot.finish(&format!("The rise of {} over time", row.machine)))
}
