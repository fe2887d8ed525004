//! The units that make a channel an acceleration.

use serde::{Deserialize, Serialize};

/// A unit of acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Unit {
    /// Standard gravity.
    G,
    /// A thousandth of that.
    #[value(name = "mg")]
    MilliG,
    /// Metres a second squared.
    #[value(name = "m/s2")]
    Metric,
}

impl Unit {
    /// As `--unit` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::G => "g",
            Self::MilliG => "mg",
            Self::Metric => "m/s2",
        }
    }

    /// One of it in mm/s².
    pub fn mm_per_s2(self) -> f32 {
        const GRAVITY: f32 = 9.80665;
        match self {
            Self::G => 1000.0 * GRAVITY,
            Self::MilliG => GRAVITY,
            Self::Metric => 1000.0,
        }
    }

    /// The one that every channel has, as files spell it.
    pub fn of_all(spellings: &[String]) -> Option<Self> {
        let mut units = spellings.iter().map(|spelling| match spelling.to_lowercase().as_str() {
            "g" => Some(Self::G),
            "mg" => Some(Self::MilliG),
            "m/s2" | "m/s^2" | "m/s²" | "m/s/s" => Some(Self::Metric),
            _ => None,
        });
        let first = units.next()??;
        units.all(|unit| unit == Some(first)).then_some(first)
    }
}
