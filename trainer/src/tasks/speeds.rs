//! Which of a model's states are speeds, and which of those are neighbours.

use misfit_core::internals::{Contents, Limit, Paths};

use crate::model;
use crate::numeric::{FITTED_WINDOWS, quantile, sample_indices};
use crate::plan::{self, ScaledWindows};

/// The states in which the machine runs steadily.
pub struct Speeds {
    /// Each one's number, and its limits.
    states: Vec<(u8, Vec<Limit>)>,
}

impl Speeds {
    /// Those in the `contents` of a model of these `windows`. A standstill is none, so that a machine
    /// which turns more slowly than it ever did stays anomalous.
    pub fn of(contents: &Contents, windows: &ScaledWindows) -> Self {
        let mut states = Vec::from_iter((0..).zip(model::states(contents)));
        if windows.states.has_passages && states.len() == windows.states.count() {
            states.pop();
        }
        states.retain(|&(number, _)| !contents.trend.is_standstill(number));
        Self { states }
    }

    pub fn count(&self) -> usize {
        self.states.len()
    }

    /// The ends of the shortest paths that join them all: a minimum spanning tree, by Prim's method.
    pub fn neighbours(&self) -> Vec<u8> {
        let squared_gap = |a: &[Limit], b: &[Limit]| -> u64 {
            a.iter().zip(b).map(|(a, b)| u64::from(a.mean.abs_diff(b.mean)).pow(2)).sum()
        };
        let (mut apart, mut ends) = (Vec::from_iter(&self.states), Vec::new());
        let mut joined = Vec::from_iter(apart.pop());
        while let Some((from, next)) = (joined.iter())
            .flat_map(|&from| (0..apart.len()).map(move |next| (from, next)))
            .min_by_key(|&(from, next)| squared_gap(&from.1, &apart[next].1))
        {
            ends.extend([from.0, apart[next].0]);
            joined.push(apart.remove(next));
        }
        ends
    }

    /// The paths with these `ends`. Their gain puts the threshold where the training `windows` would
    /// put it if each were measured in the same way, from the means and limits of its own state.
    pub fn paths<'a>(
        &self,
        ends: &'a [u8],
        contents: &Contents,
        windows: &ScaledWindows,
        false_alarms: f64,
    ) -> Paths<'a> {
        if ends.is_empty() {
            return Paths::default();
        }
        let all = Vec::from_iter(model::states(contents).zip(0..));
        let distances =
            sample_indices(windows.count(), FITTED_WINDOWS).into_iter().filter_map(|at| {
                let features = plan::counts(windows.rows.row(at));
                let distances =
                    all.iter().map(|(limits, number)| (distance(limits, &features), number));
                let (least, nearest) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
                self.states.iter().any(|(number, _)| number == nearest).then_some(least)
            });
        // However steady they were, one feature may go as far as its limit.
        let level = quantile(distances.chain([1.0]), 1.0 - false_alarms).max(1.0);
        // The total that scores 1.0. A score has 16 fraction bits, and its gain 32.
        let threshold = 2f64.powi(48) / contents.scoring.gain as f64;
        Paths { gain: (256.0 * threshold / level) as u64, ends }
    }
}

/// The sum of the squares of how far each of the `features` has gone towards its limit.
fn distance(limits: &[Limit], features: &[i16]) -> f64 {
    let shares = limits.iter().zip(features).map(|(limit, &feature)| limit.deviation(feature));
    shares.map(|share| (f64::from(share) / f64::from(Limit::REACHED)).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_speed_is_joined_to_the_next_in_whatever_order_they_were_recorded() {
        let state = |mean: i16| vec![Limit { mean, ..Limit::parse(&[0; 4]) }];
        let states = Vec::from_iter((0..).zip([3000, 600, 2900, 1800].map(state)));
        assert_eq!(Speeds { states }.neighbours(), [3, 2, 2, 0, 3, 1]);
    }
}
