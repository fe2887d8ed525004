//! Recordings, packed for the virtual board to play as its sensor.

use anyhow::{Context, Result, ensure};
use misfit_core::link::{MAX_CHANNELS, Offer, Range};

use crate::data::{Follows, Layout, ReadOptions, Recording, Source};
use crate::findings::Warning;

/// The virtual board has 8 MiB for a recording, and each value takes four bytes.
const MAX_VALUES: usize = 2_000_000;

/// Recordings, as unbroken stretches of samples.
pub struct Replay {
    /// What the sensor that plays them supplies.
    pub offer: Offer,
    segments: Vec<Vec<f32>>,
    /// What the readers had to say.
    pub warnings: Vec<Warning>,
}

impl Replay {
    /// Reads the recordings, which must have the same channels and rate.
    pub fn read(sources: &[Source], options: &ReadOptions) -> Result<Self> {
        let mut first: Option<Layout> = None;
        let (mut segments, mut warnings, mut values) = (vec![Vec::<f32>::new()], Vec::new(), 0);
        for source in sources {
            let wanted = first.as_ref().map(Layout::wanted);
            let mut recording = Recording::open(source, options, wanted.as_ref())?;
            first.get_or_insert_with(|| recording.layout().clone());
            while let Some(row) = recording.next_row()? {
                // A sensor has no count for a missing value.
                let readable = row.values.iter().all(|value| value.is_finite());
                if row.follows != Follows::Directly || !readable {
                    segments.push(Vec::new());
                }
                if let (Some(segment), true) = (segments.last_mut(), readable) {
                    segment.extend(row.values);
                    // A segment begins with its length, which takes the room of one value.
                    values += row.values.len() + usize::from(segment.len() == row.values.len());
                }
                ensure!(
                    values <= MAX_VALUES,
                    "the virtual board holds {MAX_VALUES} values; give it fewer"
                );
            }
            warnings.extend(Warning::all_of(&recording));
        }
        segments.retain(|segment| !segment.is_empty());
        let layout =
            first.filter(|_| !segments.is_empty()).context("there are no samples to play")?;
        let peak = segments.iter().flatten().fold(0.0, |peak: f32, value| peak.max(value.abs()));
        Ok(Self { offer: offer(&layout, peak)?, segments, warnings })
    }

    /// What the firmware's `recording` reads.
    pub fn pack(&self, speed: f32) -> Result<Vec<u8>> {
        let counts_per_unit = 1e6 / f64::from(self.offer.ranges[0].micros_per_count);
        let count = |&value: &f32| (f64::from(value) * counts_per_unit).round() as i32;
        let segments = (self.segments.iter()).flat_map(|segment| {
            [segment.len() as i32].into_iter().chain(segment.iter().map(count))
        });
        let segments: Vec<u8> = segments.flat_map(i32::to_le_bytes).collect();
        Ok(postcard::to_stdvec(&(&self.offer, speed, segments))?)
    }
}

fn offer(layout: &Layout, peak: f32) -> Result<Offer> {
    let rate_hz = layout.rate_hz.context("the recordings state no rate; give it with --rate")?;
    ensure!(
        layout.count <= MAX_CHANNELS,
        "a board has at most {MAX_CHANNELS} channels, not {}; choose some with --columns",
        layout.count
    );
    let names: Vec<&str> =
        (0..layout.count).map(|i| layout.names.get(i).map_or("", String::as_str)).collect();
    // A count is 10^(digits − 7) units, or 10^(digits − 1) millionths. That gives the peak the seven
    // digits that a float holds, and a power of ten keeps short decimals exact.
    let digits = peak.max(1e-20).log10().ceil() as i32;
    let range = Range { full_scale: layout.full_scale, micros_per_count: 10f32.powi(digits - 1) };
    let offer = Offer::new(&names, "", &[rate_hz], &[range]);
    let long = names.iter().zip(&offer.channels).find(|(name, kept)| **name != kept.as_str());
    match long {
        Some((name, kept)) => anyhow::bail!(
            "a board's channel names have at most {} bytes; shorten `{name}`",
            kept.capacity()
        ),
        None => Ok(offer),
    }
}
