//! Which of a model's states are the machine standing still.
//!
//! The trend, the level and the alarm hold in those, so a slow speed that was taken for one would go
//! unwatched. Being quiet is therefore not enough: what turns also makes a tone, and a reading that
//! is plainly more than zero.

/// A standing machine has at most a tenth of the power that it has at its slowest speed.
const QUIETER_DB: f32 = 10.0;
/// Noise has no band that is this much denser than both of its neighbours.
const TONE_DB: f32 = 4.0;
/// With a hundredth of the power it stands whatever hums nearby.
const FAR_QUIETER_DB: f32 = 20.0;
/// A state whose limits of loudness are further apart is the passages between the others.
const STEADY_DB: f32 = 2.0 * QUIETER_DB;
/// At standstill, a reading that follows the drive is at most this share of what it is when running,
const AT_REST: f32 = 0.2;
/// and at least one channel in so many is of that kind. The others are temperatures and the like.
const DRIVEN_ONE_IN: usize = 3;

/// How one state sounds.
#[derive(Default)]
pub struct Sound {
    /// The RMS of all channels together, in decibels: its lower limit, its mean and its upper limit.
    pub loudness: [f32; 3],
    /// For each channel, each band's power over its width, in decibels.
    pub densities: Vec<Vec<f32>>,
}

impl Sound {
    fn has_tone(&self) -> bool {
        let mut threes = self.densities.iter().flat_map(|bands| bands.array_windows());
        threes.any(|[low, band, high]| band - low.max(*high) > TONE_DB)
    }
}

/// One bit for each of `states` that is below the first wide gap in their loudness, and is no more
/// than noise.
pub fn by_sound(states: &[Sound]) -> u16 {
    let is_steady = |state: &Sound| state.loudness[2] - state.loudness[0] < STEADY_DB;
    let steady = || states.iter().zip(0..u16::BITS).filter(|(state, _)| is_steady(state));
    let mut levels = Vec::from_iter(steady().map(|(state, _)| state.loudness[1]));
    levels.sort_by(f32::total_cmp);
    let gap = levels.array_windows().find(|[low, high]| high - low >= QUIETER_DB);
    // Several quiet levels that are far apart are speeds.
    let Some(&[_, running]) = gap.filter(|[low, _]| low - levels[0] < QUIETER_DB / 2.0) else {
        return 0;
    };
    let stands = |state: &Sound| {
        running - state.loudness[1] >= if state.has_tone() { FAR_QUIETER_DB } else { QUIETER_DB }
    };
    steady().filter(|(state, _)| stands(state)).map(|(_, index)| 1 << index).sum()
}

/// The same for slow data, from each reading's lower limit, mean and upper limit in each state.
/// A state stands if it is at rest beside another, and none is at rest beside it.
pub fn by_readings(states: &[Vec<[f32; 3]>]) -> u16 {
    let rests_beside = |quiet: &[[f32; 3]], running: &[[f32; 3]]| {
        // What is left is lost in the running machine's own scatter, as a slow speed is not.
        let is_zero = |([_, left, _], [low, mean, high]): &(&[f32; 3], &[f32; 3])| {
            left.abs() < (AT_REST * mean.abs()).min((high - low) / 2.0)
        };
        DRIVEN_ONE_IN * quiet.iter().zip(running).filter(is_zero).count() >= quiet.len()
    };
    let stands = |state: &Vec<_>| {
        states.iter().any(|other| rests_beside(state, other))
            && !states.iter().any(|other| rests_beside(other, state))
    };
    states.iter().zip(0..u16::BITS).filter(|(state, _)| stands(state)).map(|(_, at)| 1 << at).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sound(loudness: f32, tone: f32) -> Sound {
        Sound { loudness: [loudness; 3], densities: vec![vec![0.0, tone, 0.0]] }
    }

    #[test]
    fn readings_stand_at_zero_but_not_at_a_slow_speed() {
        // A pump's flow, pressure and temperature.
        let pump = |speed: f32| {
            let means = [50.0 * speed + 0.1, 10.0 * speed * speed, 30.0 + 20.0 * speed];
            Vec::from(means.map(|mean| [0.9 * mean - 0.1, mean, 1.1 * mean + 0.1]))
        };
        assert_eq!(by_readings(&[1.0, 0.0].map(pump)), 0b10);
        assert_eq!(by_readings(&[1.0, 0.4].map(pump)), 0);
        assert_eq!(by_readings(&[1.0, 0.2, 0.0].map(pump)), 0b100);
    }

    #[test]
    fn a_quiet_state_stands_unless_it_has_a_tone_or_is_one_of_many_speeds() {
        assert_eq!(by_sound(&[sound(0.0, 20.0), sound(-12.0, 1.0)]), 0b10);
        assert_eq!(by_sound(&[sound(0.0, 20.0), sound(-12.0, 9.0)]), 0);
        let passing = Sound { loudness: [-50.0, -23.0, 5.0], ..Sound::default() };
        assert_eq!(by_sound(&[sound(-30.0, 9.0), sound(0.0, 20.0), passing]), 0b1);
        assert_eq!(by_sound(&[-30.0, -23.0, -16.0, 0.0].map(|level| sound(level, 0.0))), 0);
        assert_eq!(by_sound(&[sound(0.0, 0.0)]), 0);
    }
}
