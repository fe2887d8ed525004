//! How fast a rise grows and, if it does so steadily, when it will be a danger.
//!
//! Two straight lines are fitted: to the latest half of the time since the rise began, and to the
//! latest quarter. Where they agree, the range runs from half of what the steeper gives to twice
//! what the flatter does. Wear speeds up, so the range never begins further ahead than the longer
//! line reaches back.

use misfit_core::Level;

use super::series::Point;

const DAY: f64 = 86_400.0;
/// A line through fewer points proves nothing.
const FEWEST_POINTS: usize = 4;
/// A slope is real if it is this many times its standard error.
const STANDARD_ERRORS: f64 = 3.0;
/// Two slopes agree if neither is more than this many times the other.
const AGREEMENT: f64 = 3.0;
/// A line is followed for no more than this many times the time that it was fitted to.
const REACH: f64 = 10.0;
/// The ways to [`Level::Danger`], each as the share of it that has been gone: 18 dB in a band, 6 dB
/// in the RMS or the velocity, or an absolute limit.
const WAYS: [fn(&Point) -> f32; 3] = [|it| it.rise / 18.0, |it| it.overall / 6.0, |it| it.limit];

/// Where a rise leads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outlook {
    /// Decibels a day, or 0 if the rise only scatters. There is none without enough of a rise.
    pub growth: Option<f64>,
    /// The least and the most days from the latest burst until danger.
    pub days: Option<[f64; 2]>,
}

impl Outlook {
    /// For the points of a `climb` that goes on until `now`, in seconds.
    pub(super) fn of(climb: &[Point], now: f64, level: Level) -> Self {
        let [half, quarter] = [2, 4].map(|part| &climb[climb.len() - climb.len() / part..]);
        let range = |way: fn(&Point) -> f32| {
            let (long, short) = (Line::fit(half, now, way)?, Line::fit(quarter, now, way)?);
            let (flatter, steeper) = (long.slope.min(short.slope), long.slope.max(short.slope));
            let left = (1.0 - short.now).max(0.0);
            let is_steady = long.is_real && flatter > 0.0 && steeper <= AGREEMENT * flatter;
            let fitted_days = (now - half[0].time) / DAY;
            let is_in_reach = left / long.slope <= REACH * fitted_days;
            (is_steady && is_in_reach)
                .then(|| [fitted_days.min(left / steeper / 2.0), 2.0 * left / flatter])
        };
        let earliest = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].min(b[1])];
        let rise = Line::fit(half, now, |point| point.rise);
        Self {
            growth: rise.map(|line| if line.is_real { line.slope } else { 0.0 }),
            days: WAYS
                .into_iter()
                .filter(|_| level < Level::Danger)
                .filter_map(range)
                .reduce(earliest),
        }
    }
}

/// A least-squares line.
struct Line {
    /// Its value at present, and what it gains in a day.
    now: f64,
    slope: f64,
    is_real: bool,
}

impl Line {
    fn fit(points: &[Point], now: f64, value: fn(&Point) -> f32) -> Option<Self> {
        let count = points.len() as f64;
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            let each = points.iter().map(|it| term((it.time - now) / DAY, value(it).into()));
            each.sum::<f64>() / count
        };
        let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
        let spread = mean(&|x, _| (x - mean_x).powi(2));
        let slope = mean(&|x, y| (x - mean_x) * (y - mean_y)) / spread;
        let now = mean_y - slope * mean_x;
        let error = (mean(&|x, y| (y - now - slope * x).powi(2)) / spread / (count - 2.0)).sqrt();
        let is_real = slope.abs() > STANDARD_ERRORS * error;
        (points.len() >= FEWEST_POINTS && spread > 0.0).then_some(Self { now, slope, is_real })
    }
}

#[cfg(test)]
mod tests {
    use misfit_core::{Rise, Verdict};

    use super::*;

    /// After 32 days with these rises of a band and of the RMS.
    fn outlook(rises: fn(f32) -> [f32; 2]) -> Outlook {
        let point = |day: u8| {
            let ([band, overall], mut verdict) = (rises(day.into()), Verdict::default());
            verdict.rise = Rise::from_bits((4.0 * band) as u8);
            Point::new(f64::from(day) * DAY, &verdict, overall, 0.0)
        };
        Outlook::of(&Vec::from_iter((1..=32).map(point)), 32.0 * DAY, Level::Warning)
    }

    #[test]
    fn a_steady_rise_gives_half_to_twice_the_days_of_the_nearest_danger() {
        let days = |rises| outlook(rises).days.unwrap().map(f64::round);
        assert_eq!(outlook(|day| [day / 4.0, 0.0]).growth, Some(0.25));
        assert_eq!(days(|day| [day / 4.0, 0.0]), [15.0, 80.0]);
        assert_eq!(days(|day| [day / 4.0, day / 8.0]), [8.0, 32.0]);
    }

    #[test]
    fn scatter_a_step_and_a_fall_give_no_range() {
        assert_eq!(
            outlook(|day| [8.0 + day % 2.0, 0.0]),
            Outlook { growth: Some(0.0), days: None }
        );
        assert_eq!(outlook(|day| [if day < 22.0 { 3.0 } else { 9.0 }, 0.0]).days, None);
        assert_eq!(
            outlook(|day| [16.0 - day / 4.0, 0.0]),
            Outlook { growth: Some(-0.25), days: None }
        );
    }
}
