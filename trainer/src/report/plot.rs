//! Axes and marks in SVG. Colours and line widths are left to the style sheet.

use std::fmt::{self, Display, Formatter};

use askama::Template;

use super::markup::{Markup, legend};
use crate::words::number;

/// Widths in pixels of a chart across the page, and across half of it.
pub const WIDE: f64 = 1040.0;
pub const HALF: f64 = 492.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = 16.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = 40.0;

/// A range of values, and the labelled ticks along it.
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
    pub title: String,
}

impl Axis {
    /// An axis with round ticks, at most about `most`.
    pub fn linear(low: f64, high: f64, most: f64, title: &str) -> Self {
        let high = if high > low { high } else { low + 1.0 };
        let least = (high - low) / most;
        let decade = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|m| m * decade).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * decade);
        let multiples = (low / step).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        let ticks = multiples.map(|n| n as f64 * step).map(|value| (value, label(value))).collect();
        Self { low, high, ticks, title: title.to_owned() }
    }

    /// An axis of whole things, such as windows or epochs.
    pub fn counting(low: f64, high: f64, title: &str) -> Self {
        Self::linear(low, high, (high - low).clamp(1.0, 8.0), title)
    }

    /// An axis on which values are plotted as their common logarithms.
    pub fn logarithmic(low: f64, high: f64, title: &str) -> Self {
        let multiples: &[f64] = if high - low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = low.floor() as i32..=high.ceil() as i32;
        let values = decades.flat_map(|n| multiples.iter().map(move |m| m * 10_f64.powi(n)));
        let ticks = values.map(|value| (value.log10(), label(value)));
        let ticks = ticks.filter(|(at, _)| (low..=high).contains(at)).collect();
        Self { low, high, ticks, title: title.to_owned() }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

fn label(value: f64) -> String {
    number(value).replace('-', "−")
}

/// A chart being drawn, in the units of its axes. Later marks cover earlier ones.
pub struct Plot {
    width: f64,
    height: f64,
    pub x: Axis,
    pub y: Axis,
    /// Each with its class.
    marks: Vec<(String, Mark)>,
}

enum Mark {
    Line { points: String },
    Strokes { thickness: Pixels, path: String },
    Rectangle { left: Pixels, top: Pixels, across: Pixels, down: Pixels, hint: String },
    Text { left: Pixels, top: Pixels, text: String },
    UprightText { top: Pixels, text: String },
}

/// A length, shown no more exactly than it can be seen.
struct Pixels(f64);

impl Display for Pixels {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}", self.0)
    }
}

#[derive(Template)]
#[template(path = "report/plot.html")]
struct Svg<'a> {
    width: f64,
    height: f64,
    description: &'a str,
    marks: Vec<(String, Mark)>,
}

#[derive(Template)]
#[template(path = "report/chart.html")]
struct Card<'a> {
    is_wide: bool,
    title: &'a str,
    caption: &'a str,
    legend: Markup,
    plot: Markup,
}

impl Plot {
    pub fn new(width: f64, height: f64, x: Axis, y: Axis) -> Self {
        let mut plot = Self { width, height, x, y, marks: Vec::new() };
        let (Axis { low: left, high: right, .. }, floor) = (&plot.x, plot.y.low);
        let (left, right) = (*left, *right);
        for (at, text) in plot.y.ticks.clone() {
            plot.line("grid", [(left, at), (right, at)]);
            plot.text("end", (left, at), (-7.0, 4.0), &text);
        }
        for (at, text) in plot.x.ticks.clone() {
            plot.text("middle", (at, floor), (0.0, 17.0), &text);
        }
        plot.line("axis", [(left, floor), (right, floor)]);
        plot.text("middle", ((left + right) / 2.0, floor), (0.0, 35.0), plot.x.title.clone());
        let (top, text) = (Pixels((TOP + height - BOTTOM) / 2.0), plot.y.title.clone());
        plot.add("middle", Mark::UprightText { top, text });
        plot
    }

    /// A line through the points, without those that would not be seen to move it.
    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let mut pixels: Vec<(f64, f64)> =
            points.into_iter().map(|point| self.pixel(point)).collect();
        pixels.dedup_by(|a, b| (a.0 - b.0).abs() < 0.5 && (a.1 - b.1).abs() < 0.5);
        let points: String = pixels.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        self.add(class, Mark::Line { points });
    }

    /// Upright strokes with round ends, each an x and two y. One of no length is a dot.
    pub fn strokes(
        &mut self,
        class: &str,
        width: f64,
        strokes: impl Iterator<Item = (f64, f64, f64)>,
    ) {
        let stroke = |(x, from, to)| {
            let ((x, from), (_, to)) = (self.pixel((x, from)), self.pixel((x, to)));
            format!("M{x:.1} {from:.1}V{to:.1}")
        };
        let path = strokes.map(stroke).collect();
        self.add(class, Mark::Strokes { thickness: Pixels(width), path });
    }

    /// A rectangle between two corners, which shows `hint` under the pointer.
    pub fn rectangle(&mut self, class: &str, from: (f64, f64), to: (f64, f64), hint: &str) {
        let ((left, bottom), (right, top)) = (self.pixel(from), self.pixel(to));
        let [left, top, across, down] = [left, top, right - left, bottom - top].map(Pixels);
        self.add(class, Mark::Rectangle { left, top, across, down, hint: hint.into() });
    }

    /// Text at a point, moved by some pixels. The class says how it is anchored.
    pub fn text(&mut self, class: &str, at: (f64, f64), shift: (f64, f64), text: impl Display) {
        let (x, y) = self.pixel(at);
        let [left, top] = [x + shift.0, y + shift.1].map(Pixels);
        self.add(class, Mark::Text { left, top, text: text.to_string() });
    }

    /// The chart, with a description for those who cannot see it.
    pub fn finish(self, description: &str) -> Markup {
        Svg { width: self.width, height: self.height, description, marks: self.marks }.into()
    }

    /// A card that holds only this chart, under a legend of classes and their labels.
    pub fn card(self, title: &str, caption: &str, keys: &[(&str, &str)]) -> Markup {
        let is_wide = self.width > HALF;
        Card { is_wide, title, caption, legend: legend(keys), plot: self.finish(title) }.into()
    }

    fn add(&mut self, class: &str, mark: Mark) {
        self.marks.push((class.into(), mark));
    }

    fn pixel(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (
            LEFT + self.x.share(x) * (self.width - LEFT - RIGHT),
            TOP + (1.0 - self.y.share(y)) * (self.height - TOP - BOTTOM),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Axis::linear(-0.25, 0.6, 5.0, "")), "−0.2 0 0.2 0.4 0.6");
        assert_eq!(labels(Axis::counting(1.0, 3.0, "")), "1 2 3");
        assert_eq!(labels(Axis::logarithmic(-1.2, 3.1, "")), "0.1 1 10 100 1000");
        assert_eq!(labels(Axis::logarithmic(-0.4, 0.4, "")), "0.5 1 2");
    }
}
