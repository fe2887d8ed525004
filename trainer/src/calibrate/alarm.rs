//! How often an alarm rule goes off on normal data.
//!
//! High scores come in bursts: windows overlap, and a passing lorry lasts several. So whether a
//! window is over the threshold is modelled as a two-state Markov chain, not as a coin toss.

use std::ops::RangeInclusive;

use misfit_core::internals::AlarmRule;

use super::tail;

/// Persistence is measured at a threshold that about this many windows exceed.
const BURST_SAMPLE: f64 = 40.0;
/// It is measured over up to this many windows, which is as long as most rules are.
const LONGEST_LAG: usize = 16;

/// The chance, beyond luck, that a window over the threshold is followed by another.
///
/// In a Markov chain that excess shrinks by the same factor with each further window. Real scores
/// also have slow moods that outlast it, so the slowest factor that any lag clearly shows is taken.
pub(super) fn persistence(scores: &[f64], sorted: &[f64]) -> f64 {
    let share = (BURST_SAMPLE / scores.len() as f64).clamp(0.01, 0.25);
    let threshold = tail::level(sorted, share);
    let at_lag = |lag: usize| {
        let over = scores.windows(lag + 1).filter(|run| run[0] > threshold);
        let again = over.clone().filter(|run| run[lag] > threshold).count() as f64;
        let count = over.count().max(1) as f64;
        // Three deviations of the count that luck gives, and one more, since a root magnifies it.
        let is_clear = lag == 1 || again > share * count + 3.0 * (share * count).sqrt() + 1.0;
        let excess = (again / count - share) / (1.0 - share);
        if is_clear { excess.max(0.0).powf(1.0 / lag as f64) } else { 0.0 }
    };
    (1..=LONGEST_LAG).map(at_lag).fold(0.0, f64::max).min(0.99)
}

/// The chance that the alarm comes on at a given normal window, when `share` of them are anomalous.
///
/// It comes on when a normal window leaves the span, an anomalous one enters, and `needed − 1` of
/// those in between are anomalous.
pub(super) fn onsets_per_window(rule: AlarmRule, share: f64, persistence: f64) -> f64 {
    chances_of_counts(rule.span, [1.0 - share, 0.0], share, persistence)[usize::from(rule.needed)]
        [1]
}

/// The chance that at least half of so many `windows` in a row are anomalous, as makes a burst so.
pub(super) fn share_of_bursts(windows: u8, share: f64, persistence: f64) -> f64 {
    let chances = chances_of_counts(windows, [1.0 - share, share], share, persistence);
    chances[usize::from(windows).div_ceil(2)..].as_flattened().iter().sum()
}

/// For each number of anomalous ones among so many `windows`, its chance with the last one normal and
/// with it anomalous. `before` has the same two chances for the window before them.
fn chances_of_counts(windows: u8, before: [f64; 2], share: f64, persistence: f64) -> Vec<[f64; 2]> {
    let after_normal = (1.0 - persistence) * share;
    let to_anomalous = [after_normal, persistence + after_normal];
    let mut chances = vec![[0.0; 2]; usize::from(windows) + 1];
    chances[0] = before;
    for _ in 0..windows {
        let mut next = vec![[0.0; 2]; chances.len()];
        for (count, by_last) in chances.iter().enumerate().take(windows.into()) {
            for (chance, rise) in by_last.iter().zip(to_anomalous) {
                next[count][0] += chance * (1.0 - rise);
                next[count + 1][1] += chance * rise;
            }
        }
        chances = next;
    }
    chances
}

/// The quickest rule that comes on at most `allowed` times a window, or else the strictest, among
/// those with so many windows `needed`. A fifth of its span may look normal, since real faults
/// flicker too.
pub(super) fn choose_rule(
    share: f64,
    persistence: f64,
    allowed: f64,
    needed: RangeInclusive<u8>,
) -> AlarmRule {
    let rule = |needed: u8| AlarmRule { needed, span: needed + (needed - 1).div_ceil(4) };
    let most_needed = (*needed.end()).min(AlarmRule::MAX_SPAN / 5 * 4);
    let rare = |rule: &AlarmRule| onsets_per_window(*rule, share, persistence) <= allowed;
    (*needed.start()..most_needed).map(rule).find(rare).unwrap_or(rule(most_needed))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_prediction_matches_a_simulation() {
        let mut random = ChaCha8Rng::seed_from_u64(5);
        let mut score = 0.0;
        let scores = Vec::from_iter((0..400_000).map(|_| {
            score = if random.random_bool(0.4) { score } else { random.random::<f64>() };
            score
        }));
        let measured = persistence(&scores, &tail::sorted(&scores));
        assert!((measured - 0.4).abs() < 0.03, "{measured}");
        for (needed, span) in [(1, 1), (2, 5), (4, 5)] {
            let over = |recent: &[f64]| recent.iter().filter(|&&score| score > 0.95).count();
            let on = Vec::from_iter(scores.windows(span.into()).map(|w| over(w) >= needed.into()));
            let onsets = on.windows(2).filter(|pair| pair == &[false, true]).count() as f64;
            let predicted = onsets_per_window(AlarmRule { needed, span }, 0.05, 0.4) * 4e5;
            assert!((onsets / predicted - 1.0).abs() < 0.08, "{needed}/{span}");
        }
    }

    #[test]
    fn a_burst_is_anomalous_less_often_than_a_window_unless_its_windows_agree() {
        let shares =
            [(1, 0.0), (3, 0.0), (3, 1.0)].map(|(n, agree)| share_of_bursts(n, 0.1, agree));
        assert!(
            shares.iter().zip([0.1, 0.028, 0.1]).all(|(a, b)| (a - b).abs() < 1e-9),
            "{shares:?}"
        );
    }

    #[test]
    fn slow_moods_count_as_persistence() {
        let mut random = ChaCha8Rng::seed_from_u64(6);
        let mood = |window: usize| if window % 2000 < 50 { 0.35 } else { 0.0 };
        let scores = Vec::from_iter((0..20_000).map(|at| mood(at) + random.random::<f64>()));
        assert!(persistence(&scores, &tail::sorted(&scores)) > 0.85);
    }

    #[test]
    fn windows_that_are_far_apart_each_raise_the_alarm() {
        assert_eq!(choose_rule(0.01, 0.0, 1.0 / 24.0, 1..=6), AlarmRule { needed: 1, span: 1 });
    }

    #[test]
    fn bursty_scores_get_a_longer_rule() {
        let needed = |persistence| choose_rule(0.01, persistence, 1e-5, 1..=20).needed;
        assert_eq!([0.0, 0.3, 0.9].map(needed), [3, 7, 20]);
    }
}
