//! Finds wild readings: a sensor's error codes, flipped bits and the like.
//!
//! One of them would stretch its channel's scale until real faults look small. They are told by the
//! gap between them and all other readings, so that a long tail, which has no such gap, stays.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{FEWEST_TO_JUDGE, RECURRENCES};
use crate::data::Dataset;
use crate::findings::Warning;

/// At most one reading in this many is wild at each end. What is more common is part of the process.
const RAREST_NORMAL: usize = 50;
/// The same for a positive code, which may be a real reading at full scale. A negative one is not,
/// and may take up to half.
const RAREST_NORMAL_CODE: usize = 9;
/// Readings that move in coarse steps leave gaps of a few steps by chance.
const LEAST_GAP_STEPS: f64 = 8.0;
/// Far readings are alike if they differ by less than this share of their distance from the others.
const ALIKE: f64 = 0.25;
/// A flipped bit is told from chance once it is worth this many times the range of the others.
const LEAST_FLIP: f64 = 16.0;

/// The `dataset` with its wild readings marked so that no window uses them, unless the caller would
/// `keep_all`; and a warning that says where they were.
///
/// The rows stay, so that windows and cycles begin where they would have. Sound readings from
/// nearby take the wild ones' places, which keeps those out of every summary.
pub fn readings(dataset: &Dataset, keep_all: bool) -> (Cow<'_, Dataset>, Option<Warning>) {
    let mut screened = Cow::Borrowed(dataset);
    // A pixel that is nearly always black is no sensor.
    if keep_all || dataset.layout.image.is_some() {
        return (screened, None);
    }
    let (mut channels, mut values) = (Vec::new(), Vec::new());
    for channel in 0..dataset.layout.count {
        let readings = Vec::from_iter(dataset.rows(0..dataset.row_count()).map(|row| row[channel]));
        let wild = wild_rows(&readings);
        if wild.is_empty() {
            continue;
        }
        for run in wild.chunk_by(|a, b| a + 1 == *b) {
            let following = (run[0]..).map(|row| row % readings.len());
            let sound = following.filter(|row| wild.binary_search(row).is_err());
            for (&row, stand_in) in run.iter().zip(sound) {
                screened.to_mut().replace_wild(row, channel, readings[stand_in]);
            }
        }
        channels.push(dataset.channel_name(channel));
        values.extend(wild.iter().map(|&row| readings[row]));
    }
    let readings = values.len();
    values.sort_by(f32::total_cmp);
    values.dedup();
    let places = screened.places(screened.wild_rows.iter().copied(), 1);
    let warning = Warning::WildReadings { readings, channels, values, places };
    (screened, (readings > 0).then_some(warning))
}

/// The indices of the wild ones among one channel's readings.
fn wild_rows(readings: &[f32]) -> Vec<usize> {
    let mut codes = BTreeMap::<u32, usize>::new();
    for reading in readings.iter().filter(|&&reading| looks_like_a_code(reading)) {
        *codes.entry(reading.to_bits()).or_default() += 1;
    }
    codes.retain(|&code, count| {
        *count <= readings.len() / if f32::from_bits(code) < 0.0 { 2 } else { RAREST_NORMAL_CODE }
    });
    let is_code = |reading: f32| codes.contains_key(&reading.to_bits());
    let others = Vec::from_iter(readings.iter().copied().filter(|&reading| !is_code(reading)));
    let Some(body) = Body::of(others) else { return Vec::new() };

    let far = Vec::from_iter((0..readings.len()).filter_map(|row| {
        let beyond = body.beyond(readings[row]);
        (beyond != 0.0 && !is_code(readings[row])).then_some(Far { row, beyond })
    }));
    let accepted = |sign: f64| {
        let side = Vec::from_iter(far.iter().copied().filter(|far| far.beyond * sign > 0.0));
        (1.0 + ALIKE) * furthest_state(side, &body, readings)
    };
    let (below, above) = (accepted(-1.0), accepted(1.0));
    let is_wild = |reading: f32| {
        let beyond = body.beyond(reading);
        let excess = if beyond < 0.0 { -beyond - below } else { beyond - above };
        // Codes had no part in the body, so one that lies just outside is an ordinary reading.
        excess > if is_code(reading) { body.range() } else { 0.0 }
    };
    (0..readings.len()).filter(|&row| is_wild(readings[row])).collect()
}

/// All nines, or a power of two or one less, as in −999, −127, 32767, 999.9 and 327.67; or so large
/// that nothing measures it. Up to 256, it is as likely a percentage or a byte that is fully on.
fn looks_like_a_code(reading: f32) -> bool {
    let size = reading.abs();
    let has_such_digits = |scale: f64| {
        let digits = (f64::from(size) * scale).round() as u64;
        (digits as f64 / scale) as f32 == size
            && (digits.is_power_of_two()
                || (digits + 1).is_power_of_two()
                || digits + 1 == 10u64.pow((digits + 1).ilog10()))
    };
    let is_large = reading <= -99.0 || reading > 256.0;
    size >= 1e15 || (is_large && [1.0, 10.0, 100.0].into_iter().any(has_such_digits))
}

/// The readings that no wide gap separates from the middle.
struct Body {
    low: f64,
    high: f64,
    /// From their 1 % quantile to their 99 % quantile.
    span: f64,
}

impl Body {
    /// Grows it from the middle, always across the narrower of the two next gaps.
    fn of(mut readings: Vec<f32>) -> Option<Self> {
        let count = Some(readings.len()).filter(|&count| count >= FEWEST_TO_JUDGE)?;
        let tail = count.div_ceil(RAREST_NORMAL);
        // Only the ends need to be in order: the tails, and the quantiles within them.
        let sorted = 2 * tail;
        readings.select_nth_unstable_by(sorted, f32::total_cmp).0.sort_by(f32::total_cmp);
        let upper =
            readings[sorted..].select_nth_unstable_by(count - 2 * sorted - 1, f32::total_cmp);
        upper.2.sort_by(f32::total_cmp);
        let steps = readings.array_windows().map(|[a, b]| f64::from(a - b).abs());
        let step = steps.filter(|&step| step > 0.0).fold(f64::INFINITY, f64::min);

        let at = |index: usize| f64::from(readings[index]);
        let (mut first, mut last) = (tail, count - 1 - tail);
        loop {
            let rare = (last - first) / 100;
            let body =
                Self { low: at(first), high: at(last), span: at(last - rare) - at(first + rare) };
            let below = if first > 0 { body.low - at(first - 1) } else { f64::INFINITY };
            let above = if last + 1 < count { at(last + 1) - body.high } else { f64::INFINITY };
            // The longer the tails already are, the wider a gap they may have.
            let widest = match body.span > 0.0 {
                true => (body.range() * body.range() / body.span).max(LEAST_GAP_STEPS * step),
                false => f64::MAX,
            };
            match () {
                _ if below.min(above) > widest => return Some(body),
                _ if below < above => first -= 1,
                _ => last += 1,
            }
        }
    }

    fn range(&self) -> f64 {
        self.high - self.low
    }

    /// How far `reading` lies outside: negative below, and 0 within.
    fn beyond(&self, reading: f32) -> f64 {
        f64::from(reading) - f64::from(reading).clamp(self.low, self.high)
    }

    /// Whether `reading` is a count that one high bit would bring back inside.
    fn has_a_flipped_bit(&self, reading: f32) -> bool {
        let beyond = self.beyond(reading).abs();
        let bit = beyond.log2().ceil().exp2();
        reading.fract() == 0.0 && bit - beyond <= self.range() && bit >= LEAST_FLIP * self.range()
    }
}

/// A reading outside the [`Body`].
#[derive(Clone, Copy)]
struct Far {
    row: usize,
    beyond: f64,
}

/// How far out those of one side's `far` readings reach that last or recur; 0 if none do. An inrush
/// current recurs with alike but unequal values, and an error code with equal ones.
fn furthest_state(mut far: Vec<Far>, body: &Body, readings: &[f32]) -> f64 {
    let follows = |a: &Far, b: &Far| a.row + 1 == b.row;
    let lasting = far.chunk_by(follows).filter(|run| run.len() >= RECURRENCES);
    let mut furthest = lasting.flatten().fold(0.0, |most, far| far.beyond.abs().max(most));

    far.retain(|far| !body.has_a_flipped_bit(readings[far.row]));
    far.sort_by(|a, b| a.beyond.abs().total_cmp(&b.beyond.abs()));
    let are_alike =
        |a: &Far, b: &Far| (b.beyond - a.beyond).abs() <= body.range().max(ALIKE * b.beyond.abs());
    for group in far.chunk_by_mut(are_alike) {
        let (nearest, outermost) = (group[0].beyond, group[group.len() - 1].beyond);
        group.sort_by_key(|far| far.row);
        if nearest != outermost && group.chunk_by(follows).count() >= RECURRENCES {
            furthest = furthest.max(outermost.abs());
        }
    }
    furthest
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    /// How many are wild among 5,000 readings made from their index and some noise.
    fn wild(reading: impl Fn(usize, f32) -> f32) -> usize {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        wild_rows(&Vec::from_iter((0..5000).map(|row| reading(row, random.sample(StandardNormal)))))
            .len()
    }

    #[test]
    fn codes_are_wild_up_to_a_tenth_of_the_readings_and_however_long_they_last() {
        for code in [-999.0, -127.0, 32_767.0, 999.9, 327.67, 9.9e37] {
            for every in [5000, 500, 10] {
                let sensor = |row, noise| if row % every == 7 { code } else { 20.0 + noise };
                assert_eq!(wild(sensor), 5000 / every, "{code}");
            }
            assert_eq!(wild(|row, noise| if row < 300 { code } else { 20.0 + noise }), 300);
            assert_eq!(wild(|row, _| if row == 9 { code } else { 20.0 }), 1);
        }
    }

    #[test]
    fn dropouts_spikes_and_flipped_bits_are_wild() {
        assert_eq!(wild(|row, noise| if row % 500 == 7 { 0.0 } else { 50.0 + noise }), 10);
        let spike =
            |row| [(100, 400.0), (900, -3e4), (2000, 7e3)].into_iter().find(|it| it.0 == row);
        assert_eq!(wild(|row, noise| spike(row).map_or(noise, |it| it.1)), 3);
        let bit = |row| if row % 500 == 7 { 4096.0 } else { 0.0 };
        assert_eq!(wild(|row, noise| (600.0 + 10.0 * noise).round() + bit(row)), 10);
    }

    #[test]
    fn what_recurs_or_lasts_stays_and_hides_no_code() {
        let motor = |row, noise: f32| match row {
            1000..1040 => 0.0,
            _ if row % 400 == 7 => 60.0 + 2.0 * noise,
            _ => 10.0 + 0.1 * noise,
        };
        assert_eq!(wild(motor), 0);
        assert_eq!(wild(|row, noise| if row % 500 < 40 { 255.0 } else { 20.0 + noise }), 0);
        assert_eq!(wild(|row, noise| if row == 3 { -999.0 } else { motor(row, noise) }), 1);
    }

    #[test]
    fn long_tails_sparse_columns_and_flags_stay() {
        assert_eq!(wild(|_, noise| (2.0 * noise).exp()), 0);
        assert_eq!(wild(|_, noise| (noise - 2.5).max(0.0).powi(3)), 0);
        assert_eq!(wild(|_, noise| (128.0 + 50.0 * noise).round().clamp(0.0, 255.0)), 0);
        for on in [0.0, 1.0, 255.0] {
            assert_eq!(wild(|row, _| if row == 9 { on } else { 0.0 }), 0);
        }
    }
}
