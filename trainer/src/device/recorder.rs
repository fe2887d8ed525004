//! Turns a board's samples into a CSV file that `misfit train` takes as it is.

use std::io::Write;

use anyhow::{Context, Result};
use misfit_core::link::{Offer, Samples, Seam, Settings};

use crate::output::csv_text;

/// Readers take a step of more than 2.5 samples as a gap, so no break may look shorter.
const SHORTEST_BREAK: u64 = 3;

/// Writes samples as CSV, with a time column that skips wherever the signal is broken.
pub struct Recorder<W> {
    out: W,
    rate_hz: f64,
    /// The size of a count as the header states it, and how many decimals that has.
    count_size: (f64, usize),
    channels: usize,
    /// The next row's time, in samples.
    position: u64,
    /// The board's index for the next sample, and its clock at the last.
    previous: Option<(u64, u64)>,
    /// What has been written so far.
    pub stats: CaptureStats,
}

/// How a recording went.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CaptureStats {
    /// The rows written.
    pub samples: u64,
    /// The places where samples are missing.
    pub gaps: u64,
    /// The samples that are known to be missing.
    pub lost: u64,
    /// The places where the board left samples out on purpose, between bursts.
    pub pauses: u64,
    timed_samples: u64,
    timed_ms: u64,
}

impl CaptureStats {
    /// The sample rate by the board's clock, over the unbroken stretches.
    pub fn measured_hz(&self) -> Option<f64> {
        (self.timed_ms > 0).then(|| self.timed_samples as f64 * 1000.0 / self.timed_ms as f64)
    }

    /// Whether they last a second. A batch may be read 10 ms late, which is then 1 % of the time.
    pub fn is_well_timed(&self) -> bool {
        self.timed_ms >= 1000
    }
}

impl<W: Write> Recorder<W> {
    /// Writes the header.
    pub fn new(mut out: W, offer: &Offer, settings: Settings) -> Result<Self> {
        let (rate_hz, range) = offer.get(settings).context("the board lacks its own settings")?;
        if let Some(full_scale) = range.full_scale {
            writeln!(out, "{}", format!("# full scale: {full_scale} {}", offer.unit).trim_end())?;
        }
        let size = range.count_size().to_string();
        writeln!(out, "# count size: {size}")?;
        let count_size = (size.parse()?, size.split_once('.').map_or(0, |(_, it)| it.len()));
        let names = offer.channels.iter().zip(1..).map(|(name, number)| match name.as_str() {
            "" => format!("channel {number}"),
            name => csv_text(name),
        });
        writeln!(out, "time,{}", Vec::from_iter(names).join(","))?;

        let (rate_hz, channels) = (rate_hz.into(), offer.channels.len().max(1));
        let stats = CaptureStats::default();
        Ok(Self { out, rate_hz, count_size, channels, position: 0, previous: None, stats })
    }

    /// Writes the samples, but no more than `limit` in all.
    pub fn write(&mut self, samples: &Samples, limit: u64) -> Result<()> {
        let rows = samples.counts.chunks_exact(self.channels);
        let len = rows.len() as u64;
        let previous = self.previous.replace((samples.first.saturating_add(len), samples.at_ms));
        if let Some((expected, last_ms)) = previous {
            match (samples.first.checked_sub(expected), samples.at_ms.checked_sub(last_ms)) {
                (Some(0), Some(_)) if samples.seam != Seam::None => self.position += SHORTEST_BREAK,
                (Some(0), Some(ms)) => {
                    self.stats.timed_samples += len;
                    self.stats.timed_ms += ms;
                }
                // The pause between two bursts.
                (Some(skipped), Some(_)) if samples.seam == Seam::Restart => {
                    self.stats.pauses += 1;
                    self.position += skipped.max(SHORTEST_BREAK);
                }
                // Its count or its clock runs backwards if the board has reset.
                (missing, ms) => {
                    let missing = ms.and(missing).unwrap_or(0);
                    self.stats.gaps += 1;
                    self.stats.lost += missing;
                    self.position += missing.max(SHORTEST_BREAK);
                }
            }
        }
        let (mut text, len) = (Vec::new(), len.min(limit - self.stats.samples));
        for row in rows.take(len as usize) {
            write!(text, "{:.6}", self.position as f64 / self.rate_hz)?;
            row.iter().try_for_each(|&count| write!(text, ",{}", self.reading(count)))?;
            writeln!(text)?;
            self.position += 1;
        }
        // In one call, so that a file can be cut back to its whole rows if the disk is full.
        self.out.write_all(&text)?;
        self.stats.samples += len;
        Ok(self.out.flush()?)
    }

    /// The count times its size in full, so that a reader can work out the count again.
    fn reading(&self, count: i32) -> String {
        let (size, decimals) = self.count_size;
        let text = format!("{:.decimals$}", f64::from(count) * size);
        if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
    }
}

#[cfg(test)]
mod tests {
    use misfit_core::link::Range;

    use super::*;
    use crate::data::{Follows, ReadOptions, Recording};
    use crate::device::microbit_v2_offer;

    fn record(batches: &[(u64, u64, Seam)], limit: u64) -> (String, CaptureStats) {
        let mut text = Vec::new();
        let settings = Settings { rate: 5, range: 1 };
        let mut recorder = Recorder::new(&mut text, &microbit_v2_offer(), settings).unwrap();
        for &(first, at_ms, seam) in batches {
            let counts = [1, -2, 128].repeat(4).into_iter().collect();
            recorder.write(&Samples { first, at_ms, seam, counts }, limit).unwrap();
        }
        let stats = recorder.stats;
        (String::from_utf8(text).unwrap(), stats)
    }

    #[test]
    fn the_file_states_its_range_and_ends_at_the_limit() {
        let (text, _) = record(&[(70, 900, Seam::Loss)], 2);
        let head = "# full scale: 4 g\n# count size: 0.00782";
        let row = "0.00782,-0.01564,1.00096";
        assert_eq!(text, format!("{head}\ntime,x,y,z\n0.000000,{row}\n0.010000,{row}\n"));
    }

    #[test]
    fn each_count_is_read_back_as_the_value_that_gives_its_sample() {
        for micros_per_count in [3900.0, 46_900.0, 1e6 / 8192.0, 0.1, 1.0, 1e7] {
            let range = Range { full_scale: None, micros_per_count };
            let (offer, mut text) = (Offer::new(&["x"], "", &[100.0], &[range]), Vec::new());
            let mut recorder = Recorder::new(&mut text, &offer, Settings::default()).unwrap();
            let counts = Vec::from_iter((-600..600).flat_map(|count| [count, count * 27_961]));
            for (&count, first) in counts.iter().zip(0..) {
                let counts = [count].into_iter().collect();
                let samples = Samples { first, at_ms: 0, seam: Seam::None, counts };
                recorder.write(&samples, u64::MAX).unwrap();
            }
            let (text, options) = (std::io::Cursor::new(text), ReadOptions::default());
            let mut file = Recording::from_reader("a", text, &options, None).unwrap();
            for count in counts {
                assert_eq!(file.next_row().unwrap().unwrap().values, [range.value(count)]);
            }
        }
    }

    #[test]
    fn every_break_is_a_gap_to_the_reader() {
        let batches = [
            (0, 1000, Seam::None),
            (4, 1050, Seam::None),
            (9, 1100, Seam::None),
            (13, 1150, Seam::Restart),
            (117, 2200, Seam::Loss),
            (2, 30, Seam::None),
        ];
        let (text, stats) = record(&batches, u64::MAX);
        assert_eq!((stats.samples, stats.gaps, stats.lost), (24, 3, 101));
        assert_eq!(stats.measured_hz(), Some(80.0));

        let text = std::io::Cursor::new(text);
        let mut file = Recording::from_reader("a", text, &ReadOptions::default(), None).unwrap();
        assert_eq!((file.layout().rate_hz, file.layout().full_scale), (Some(100.0), Some(4.0)));
        let mut gaps = Vec::new();
        while let Some(row) = file.next_row().unwrap() {
            gaps.extend((row.follows == Follows::Gap).then_some(row.index));
        }
        assert_eq!(gaps, [8, 12, 16, 20]);
    }
}
