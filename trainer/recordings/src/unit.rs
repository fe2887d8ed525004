//! Which channels are accelerations, in which unit, and what a file's numbers stand for.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::layout::Layout;
use crate::names::{is_among, is_unit, plain, words};
use crate::wording::list;

/// How the words begin that name what else lies beside an accelerometer on a board,
const OTHER_SENSORS: [&str; 9] =
    ["gyr", "mag", "temp", "press", "humid", "mic", "rot", "angular", "current"];
/// and the short names of a gyroscope's and a compass's axes.
const OTHER_AXES: &str = "gx gy gz wx wy wz mx my mz";

/// A unit of acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Standard gravity.
    G,
    /// A thousandth of that.
    MilliG,
    /// Metres a second squared.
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

    /// The unit that is written so, if any is.
    pub fn spelled(spelling: &str) -> Option<Self> {
        match spelling.trim().to_lowercase().as_str() {
            "g" => Some(Self::G),
            "mg" => Some(Self::MilliG),
            "m/s2" | "m/s^2" | "m/s²" | "m/s/s" => Some(Self::Metric),
            _ => None,
        }
    }
}

/// What `--unit g` or `--unit ax,ay,az=g` says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatedUnit {
    /// The unit.
    pub unit: Unit,
    /// The channels that have it, by name or by number from 1. With none, all that may have it do.
    pub channels: Vec<String>,
}

impl FromStr for StatedUnit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (channels, unit) = text.rsplit_once('=').unwrap_or(("", text));
        let unit = Unit::spelled(unit).ok_or("expected g, mg or m/s2, or such as ax,ay,az=g")?;
        Ok(Self { unit, channels: channels.split_terminator(',').map(String::from).collect() })
    }
}

/// The channels that are accelerations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accelerations {
    /// Their unit.
    pub unit: Unit,
    /// For each channel, whether it is one.
    pub channels: Vec<bool>,
}

impl Accelerations {
    /// Those that are `stated`, or else those that the file's header shows.
    pub fn of(layout: &Layout, stated: Option<&StatedUnit>) -> Result<Option<Self>> {
        // A header's unit is that of the numbers before they are scaled.
        let own = |at: usize| match layout.units.get(at) {
            Some(unit) if layout.scale.is_none() => unit.as_str(),
            _ => "",
        };
        let all = 0..layout.count;
        let Some(StatedUnit { unit, channels: chosen }) = stated else {
            let unit = all.clone().find_map(|at| Unit::spelled(own(at)));
            let channels = all.map(|at| Unit::spelled(own(at)) == unit).collect();
            return Ok(unit.map(|unit| Self { unit, channels }));
        };
        let may_be_one = |at: usize| {
            let name = layout.names.get(at).map_or("", String::as_str);
            Unit::spelled(own(at)).is_some() || !(is_unit(own(at)) || names_another_sensor(name))
        };
        let mut channels = Vec::from_iter(all.map(|at| chosen.is_empty() && may_be_one(at)));
        for name in chosen {
            channels[find(layout, name)?] = true;
        }
        ensure!(
            channels.contains(&true),
            "by their names or units, none of {} is an acceleration; drop --unit, or name those \
             that are, as in --unit \"{}={}\"",
            list(&layout.names),
            layout.names.first().map_or("1", String::as_str),
            unit.name()
        );
        Ok(Some(Self { unit: *unit, channels }))
    }
}

fn names_another_sensor(name: &str) -> bool {
    let words = words(name);
    let has = |start: &str| words.iter().any(|word| word.starts_with(start));
    let is_other_axis = words.first().is_some_and(|word| is_among(OTHER_AXES, word));
    !has("acc") && (is_other_axis || OTHER_SENSORS.into_iter().any(has))
}

fn find(layout: &Layout, name: &str) -> Result<usize> {
    let named = layout.names.iter().position(|its| plain(its) == plain(name));
    let numbered = name.trim().parse().ok().filter(|n| (1..=layout.count).contains(n));
    match named.or(numbered.map(|n: usize| n - 1)) {
        Some(channel) => Ok(channel),
        None if layout.names.is_empty() => bail!(
            "--unit names {name:?}, but the channels go by number, 1 to {}; name them with --names",
            layout.count
        ),
        None => bail!("--unit names {name:?}; choose from {}", list(&layout.names)),
    }
}

/// The reading that a file's 1.0 stands for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileScale {
    /// What each number is multiplied by.
    pub factor: f32,
    /// Whether it was given for files that state their unit. If not, such a file needs none: a
    /// capture is in g already, though the model was trained on WAV files.
    pub overrules_units: bool,
}

impl FileScale {
    /// Leaves every file as it is.
    pub const ONE: Self = Self { factor: 1.0, overrules_units: false };

    /// What to do about a file of counts that must be in a unit.
    pub const HOW_TO_STATE: &str = "give --scale with the reading that 1.0 stands for: the sensor's \
        range for a WAV file, such as --scale 8 for ±8 g, and otherwise one count";

    /// That of a file, from the `flag` or else from what is `remembered` of the training data.
    pub(crate) fn of(flag: Option<f32>, remembered: Option<Self>, has_unit: bool) -> Option<Self> {
        let given = flag.map(|factor| Self { factor, overrules_units: has_unit });
        given.or(remembered.filter(|scale| scale.overrules_units || !has_unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The channels with a velocity, of those with these names and units.
    fn accelerations(names: &str, units: &str, flag: Option<&str>) -> Result<String> {
        let [names, units] = [names, units].map(|it| Vec::from_iter(it.split(',').map(Into::into)));
        let layout = Layout { count: names.len(), names, units, ..Layout::default() };
        let found = Accelerations::of(&layout, flag.map(|it| it.parse().unwrap()).as_ref())?;
        let each = layout.names.into_iter().zip(found.into_iter().flat_map(|it| it.channels));
        Ok(Vec::from_iter(each.filter_map(|(name, is_one)| is_one.then_some(name))).join(","))
    }

    #[test]
    fn a_unit_applies_to_the_channels_that_can_have_it() {
        for (names, units, flag, expected) in [
            ("x,y", "", Some("G"), "x,y"),
            ("ax,gx,accMagnitude,GyroZ,magX,temp", "", Some("mg"), "ax,accMagnitude"),
            ("a,b,c", "m/s²,rad/s,", Some("m/s2"), "a,c"),
            ("a,b,c,d", "dps,g,,mg", None, "b"),
            ("gx,gy", "g,g", None, "gx,gy"),
            ("gx,gy,gz", "", Some("GX,3=g"), "gx,gz"),
            ("x,y", "V,V", None, ""),
        ] {
            assert_eq!(accelerations(names, units, flag).unwrap(), expected);
        }
        let error = |flag| accelerations("gyro_x,gyro_y", "", Some(flag)).unwrap_err().to_string();
        assert!(error("g").contains("--unit \"gyro_x=g\"") && error("q=g").contains("choose from"));
    }
}
