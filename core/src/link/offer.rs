//! What a sensor can supply, and how a model is matched to it.

use heapless::{String, Vec};
use serde::{Deserialize, Serialize};

use super::{Refusal, is_near_nominal, rates_agree};
use crate::Model;

/// The most channels that a board's sensor may have.
pub const MAX_CHANNELS: usize = 8;

/// What a sensor can supply. The first rate and the first range are its defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The names of its channels.
    pub channels: Vec<String<20>, MAX_CHANNELS>,
    /// The unit of its values, such as `g`.
    pub unit: String<8>,
    /// Its nominal sample rates.
    pub rates_hz: Vec<f32, 12>,
    /// Its measuring ranges.
    pub ranges: Vec<Range, 6>,
}

/// A measuring range of a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The largest value, if it is known.
    pub full_scale: Option<f32>,
    /// The size of a count, in millionths of the unit.
    pub micros_per_count: f32,
}

impl Range {
    /// The reading that one count stands for.
    pub fn count_size(&self) -> f32 {
        self.micros_per_count / 1e6
    }

    /// The reading of a count: the greatest `f32` that is not above its exact product with the
    /// count size. That never crosses the middle between two steps, as the nearest `f32` might, so
    /// it gives the sample that the count does. A captured file is read in the same way.
    pub fn value(&self, count: i32) -> f32 {
        let exact = f64::from(count) * f64::from(self.count_size());
        let nearest = exact as f32;
        if f64::from(nearest) > exact { nearest.next_down() } else { nearest }
    }
}

/// A choice from an [`Offer`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Settings {
    /// An index into the rates.
    pub rate: u8,
    /// An index into the ranges.
    pub range: u8,
}

/// How a sensor feeds a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wiring {
    /// The settings that the model was recorded with.
    pub settings: Settings,
    /// For each of the model's channels, the sensor's.
    pub channels: Vec<u8, MAX_CHANNELS>,
}

impl Offer {
    /// An offer from constants, less whatever exceeds the capacity of its fields.
    pub fn new(channels: &[&str], unit: &str, rates_hz: &[f32], ranges: &[Range]) -> Self {
        let mut offer = Self { unit: unit.try_into().unwrap_or_default(), ..Self::default() };
        for &name in channels {
            _ = offer.channels.push(name.try_into().unwrap_or_default());
        }
        rates_hz.iter().for_each(|&rate_hz| _ = offer.rates_hz.push(rate_hz));
        ranges.iter().for_each(|&range| _ = offer.ranges.push(range));
        offer
    }

    /// The rate and range that `settings` stand for.
    pub fn get(&self, settings: Settings) -> Option<(f32, Range)> {
        let rate_hz = self.rates_hz.get(usize::from(settings.rate))?;
        Some((*rate_hz, *self.ranges.get(usize::from(settings.range))?))
    }

    /// The settings for a range and the nearest rate. Either takes its default if it is not given.
    pub fn choose(
        &self,
        rate_hz: Option<f32>,
        full_scale: Option<f32>,
    ) -> Result<Settings, Refusal> {
        let distance = |offered: f32| rate_hz.map_or(0.0, |wanted| (wanted - offered).abs());
        let rate = (self.rates_hz.iter().copied().enumerate())
            .filter(|&(_, offered)| rate_hz.is_none_or(|wanted| is_near_nominal(wanted, offered)))
            .min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let range = self.ranges.iter().position(|offered| {
            full_scale.zip(offered.full_scale).is_none_or(|(wanted, offered)| wanted == offered)
        });
        Ok(Settings {
            rate: rate.ok_or(Refusal::Rate)?.0 as u8,
            range: range.ok_or(Refusal::Range)? as u8,
        })
    }

    /// Whether this sensor has the channels of `model`. Of a board's sensors, the first that does
    /// is the model's.
    pub fn has_channels_of(&self, model: &Model) -> bool {
        self.find(model.channel_names(), model.channel_count()).is_some()
    }

    /// How this sensor feeds `model`: by name, or by position if either side has no names.
    pub fn wire(&self, model: &Model) -> Result<Wiring, Refusal> {
        let channels = self.find(model.channel_names(), model.channel_count());
        let channels = channels.ok_or(Refusal::Channels)?;
        let rate_hz = model.rate_hz().ok_or(Refusal::Rate)?;
        let settings = self.choose(Some(rate_hz), model.full_scale())?;
        // Only a capture, which states its full scale, has the rate that was measured on a sensor.
        let is_nominal = self.get(settings).is_some_and(|(own_hz, _)| rates_agree(rate_hz, own_hz));
        if model.full_scale().is_none() && !is_nominal {
            return Err(Refusal::Rate);
        }
        Ok(Wiring { settings, channels })
    }

    fn find<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
        count: usize,
    ) -> Option<Vec<u8, MAX_CHANNELS>> {
        let mut found = Vec::new();
        let mut names = names.peekable();
        if names.peek().is_none() || self.channels.iter().all(|name| name.is_empty()) {
            (0..self.channels.len()).try_for_each(|index| found.push(index as u8)).ok()?;
        } else {
            for name in names {
                let index = self.channels.iter().position(|own| letters(own).eq(letters(name)))?;
                found.push(index as u8).ok()?;
            }
        }
        (found.len() == count).then_some(found)
    }
}

/// A name without its case and spacing.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| byte.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer() -> Offer {
        let range = |g| Range { full_scale: Some(g), micros_per_count: 3900.0 };
        Offer::new(&["x", "y", "z"], "g", &[400.0, 50.0], &[range(2.0), range(4.0)])
    }

    #[test]
    fn settings_are_found_or_refused_with_the_reason() {
        assert_eq!(offer().choose(None, None), Ok(Settings::default()));
        assert_eq!(offer().choose(Some(57.0), Some(4.0)), Ok(Settings { rate: 1, range: 1 }));
        assert_eq!(offer().choose(Some(60.0), None), Err(Refusal::Rate));
        assert_eq!(offer().choose(Some(f32::NAN), None), Err(Refusal::Rate));
        assert_eq!(offer().choose(None, Some(3.0)), Err(Refusal::Range));
    }

    #[test]
    fn an_offer_keeps_as_much_as_fits() {
        let offer = Offer::new(&["x"], "g", &[1.0; 20], &[offer().ranges[0]; 20]);
        assert_eq!((offer.rates_hz.len(), offer.ranges.len()), (12, 6));
    }

    #[test]
    fn channels_are_found_by_name_or_else_by_position() {
        let find = |names: &[&str], count| offer().find(names.iter().copied(), count);
        assert_eq!(find(&["Z", " x"], 2).unwrap(), [2, 0]);
        assert_eq!(find(&[], 3).unwrap(), [0, 1, 2]);
        assert_eq!(find(&[], 2), None);
        assert_eq!(find(&["x", "temperature"], 2), None);
    }
}
