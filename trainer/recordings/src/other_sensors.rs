//! Tells files of different sensors from further runs of one, where their columns are alike.

use crate::layout::Layout;
use crate::names::{plain, words};
use crate::time_unit::Start;

/// How the words begin that logging apps name each kind of sensor's file with.
const KINDS: [&str; 10] = [
    "acc",
    "gyr",
    "magnet",
    "gravity",
    "orientation",
    "baro",
    "temperature",
    "humidity",
    "pressure",
    "light",
];

/// Files recorded together lie side by side, so only this many before each are compared with it.
const COMPARED: usize = 64;

/// What is known of the sensor behind one source.
pub struct Origin {
    name: String,
    kind: Option<&'static str>,
    units: Vec<String>,
    /// When it starts and ends, in seconds since 1970.
    dates: Option<(f64, f64)>,
}

impl Origin {
    /// For a source whose last row came so many `seconds` after its first.
    pub fn new(name: &str, layout: &Layout, seconds: Option<f64>) -> Self {
        let words = words(name.rsplit(['/', '\\']).next().unwrap_or(name));
        let kind = KINDS.into_iter().find(|kind| words.iter().any(|word| word.starts_with(kind)));
        let dates = match (layout.start, seconds) {
            (Some(Start::Date(start)), Some(seconds)) => Some((start, start + seconds)),
            _ => None,
        };
        let units = layout.units.iter().map(|unit| plain(unit).replace('²', "2")).collect();
        Self { name: name.into(), kind, units, dates }
    }

    /// A sentence if it seems to be another sensor than one of the `earlier`, and whether to leave it
    /// out. That takes two signs, since any one may mislead: two like machines can be logged at once.
    pub fn conflict(&self, earlier: &[Self]) -> Option<(String, bool)> {
        let compared = earlier.iter().rev().take(COMPARED).map(|other| (other, self.signs(other)));
        let (other, signs) = compared.max_by_key(|(_, signs)| signs.len())?;
        let (sign, is_left_out) = (signs.first()?, signs.len() > 1);
        let sentence = format!(
            "{} a different sensor from {}, since {sign}; train a model for each sensor, or put \
             their columns side by side in one file",
            if is_left_out { "left out as" } else { "pooled with the rest, but it may be" },
            other.name
        );
        Some((sentence, is_left_out))
    }

    fn signs(&self, other: &Self) -> Vec<&'static str> {
        let overlap = self.dates.zip(other.dates).is_some_and(|(a, b)| {
            2.0 * (a.1.min(b.1) - a.0.max(b.0)) > (a.1 - a.0).max(b.1 - b.0).max(0.0)
        });
        let differ = |(a, b): (&String, &String)| !a.is_empty() && !b.is_empty() && a != b;
        let signs = [
            ("the two cover the same time", overlap),
            ("their units differ", self.units.iter().zip(&other.units).any(differ)),
            ("their names say so", self.kind.zip(other.kind).is_some_and(|(a, b)| a != b)),
        ];
        signs.into_iter().filter_map(|(sign, holds)| holds.then_some(sign)).collect()
    }
}
