//! A first look at each channel's readings.

use crate::data::Dataset;

/// Order statistics come from at most about this many readings over all channels.
const SAMPLED_READINGS: usize = 2_000_000;
/// To find gaps between levels, the sorted readings are cut into this many equal shares.
const SLICES: usize = 32;
/// A slice counts for at most this many times the median slice's range; the rest is a gap.
const WIDEST_SLICE: f32 = 4.0;
/// Readings keep to levels if gaps take this share of their range, as with two levels nine
/// deviations apart. An exponential distribution's tail leaves a quarter.
const GAP_SHARE: f32 = 1.0 / 3.0;

/// One channel's readings, summed up.
#[derive(Clone, Debug)]
pub struct ChannelSummary {
    pub min: f32,
    pub max: f32,
    pub median: f32,
    /// How far from the median all but a thousandth of the readings lie.
    pub usual_reach: f32,
    /// The least change from one reading to the next: the sensor's count. Infinite if constant.
    pub count: f32,
    /// Half the mean squared change between readings, over their variance: 1 for noise, and near 0
    /// for a slow drift.
    pub roughness: f64,
    /// The share of the variance that lies between the quarters of the data: near 1 for a drift, and
    /// near 0 for a channel that went through its range many times.
    pub trend: f64,
    /// Whether it keeps to separate levels, as at several loads. What drifts fills its range.
    pub has_levels: bool,
    /// The most equal readings in succession.
    pub longest_still: usize,
    /// Whether readings pile up at an end of their range.
    pub is_clipped: bool,
    pub is_whole: bool,
}

impl ChannelSummary {
    pub fn is_constant(&self) -> bool {
        self.min == self.max
    }
}

/// What a pass over all the rows keeps for one channel.
#[derive(Clone)]
struct RunningSummary {
    min: f32,
    max: f32,
    count: f32,
    squared_changes: f64,
    still: usize,
    longest_still: usize,
}

/// Sums up every channel.
pub fn summarise(dataset: &Dataset) -> Vec<ChannelSummary> {
    let (min, max, count) = (f32::INFINITY, f32::NEG_INFINITY, f32::INFINITY);
    let empty =
        RunningSummary { min, max, count, squared_changes: 0.0, still: 0, longest_still: 0 };
    let mut channels = vec![empty; dataset.layout.count];
    for stretch in &dataset.stretches {
        channels.iter_mut().for_each(|running| running.still = 0);
        let rows = dataset.rows(stretch.rows.clone());
        let previous = rows.clone().take(1).chain(rows.clone());
        for (row, previous) in rows.zip(previous) {
            for ((running, &reading), &previous) in channels.iter_mut().zip(row).zip(previous) {
                running.add(reading, (reading - previous).abs());
            }
        }
    }

    // Odd, so as not to fall into step with a period of two to some power.
    let stride = (dataset.row_count() * channels.len() / SAMPLED_READINGS) | 1;
    let rows = dataset.rows(0..dataset.row_count()).step_by(stride);
    let finish = |(channel, running): (usize, RunningSummary)| {
        running.finish(rows.clone().map(|row| row[channel]).collect(), dataset.row_count())
    };
    channels.into_iter().enumerate().map(finish).collect()
}

impl RunningSummary {
    fn add(&mut self, reading: f32, change: f32) {
        (self.min, self.max) = (self.min.min(reading), self.max.max(reading));
        self.count = self.count.min(if change > 0.0 { change } else { f32::INFINITY });
        self.squared_changes += f64::from(change).powi(2);
        self.still = if change > 0.0 { 1 } else { self.still + 1 };
        self.longest_still = self.longest_still.max(self.still);
    }

    fn finish(self, mut sample: Vec<f32>, rows: usize) -> ChannelSummary {
        let size = sample.len();
        let average =
            |part: &[f32]| part.iter().map(|&x| f64::from(x)).sum::<f64>() / part.len() as f64;
        let mean = average(&sample);
        let quarters = sample.chunks(size.div_ceil(4));
        let between =
            quarters.map(|part| (average(part) - mean).powi(2) * part.len() as f64).sum::<f64>();
        sample.sort_unstable_by(f32::total_cmp);
        let (median, rare) = (sample[size / 2], size / 1000);
        let variance =
            sample.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / size as f64;
        let piles = Vec::from_iter(sample.chunk_by(|a, b| a == b).map(<[f32]>::len));
        // An end is clipped if it holds over half a per cent of the readings, and eight times as many
        // as the value next to it. With 20 values or fewer, a channel is a switch or a setting,
        // whose ends are ordinary.
        let piled_up = |end: usize, next: usize| piles[end] > (size / 200).max(8 * piles[next]);
        let last = piles.len() - 1;
        ChannelSummary {
            min: self.min,
            max: self.max,
            median,
            usual_reach: (median - sample[rare]).max(sample[size - 1 - rare] - median),
            count: self.count,
            roughness: if variance > 0.0 {
                self.squared_changes / (2 * rows) as f64 / variance
            } else {
                1.0
            },
            trend: between / size as f64 / variance.max(f64::MIN_POSITIVE),
            has_levels: has_levels(&sample, self.count),
            longest_still: self.longest_still,
            is_clipped: last >= 20 && (piled_up(0, 1) || piled_up(last, last - 1)),
            is_whole: sample.iter().all(|reading| reading.fract() == 0.0),
        }
    }
}

/// Whether there are wide gaps among the `sorted` readings of a sensor that moves by at least `count`.
fn has_levels(sorted: &[f32], count: f32) -> bool {
    let middle = |slice: usize| sorted[(2 * slice + 1) * sorted.len() / (2 * SLICES)];
    let mut widths = Vec::from_iter((1..SLICES).map(|slice| middle(slice) - middle(slice - 1)));
    widths.sort_by(f32::total_cmp);
    let widest = WIDEST_SLICE * widths[widths.len() / 2].max(count);
    let gaps: f32 = widths.iter().map(|width| (width - widest).max(0.0)).sum();
    gaps > GAP_SHARE * widths.iter().sum::<f32>()
}
