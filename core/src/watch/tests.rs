//! Whole stories, told as scores and rises.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::verdict::Cause;

const TYPICAL: f32 = 0.4;

struct Machine(Watch, Rules);

fn bits(score: f32) -> Score {
    Score::from_bits((score * 65536.0) as u32)
}

impl Machine {
    fn new(counts_bursts: bool) -> Self {
        let (alarm, typical) = (AlarmRule { needed: 3, span: 4 }, bits(TYPICAL));
        let trend = TrendRule::implied(typical);
        Self(
            Watch::new(typical),
            Rules { alarm, trend, typical, burst_windows: counts_bursts.into(), is_table: false },
        )
    }

    /// Windows with this score, whose worst band has risen by so many decibels. Gives whether the
    /// alarm was on in any.
    fn run(&mut self, windows: usize, score: f32, decibels: f32) -> bool {
        let level = match decibels {
            18.0.. => Level::Danger,
            6.0.. => Level::Warning,
            _ => Level::Normal,
        };
        let finding = Finding { level, rise: Rise::from_bits((4.0 * decibels) as u8) };
        let window = &Window {
            score: bits(score),
            own_score: bits(score),
            gain: 1 << 16,
            finding,
            is_quieter: false,
        };
        let alarms = (0..windows).filter(|_| {
            self.0.push(&self.1, window);
            self.0.is_alarm(&self.1)
        });
        alarms.count() > 0
    }

    /// Takes the score evenly from the typical one to 20.
    fn drift(&mut self) -> bool {
        (0..2000u16).any(|at| self.run(1, TYPICAL * 50f32.powf(f32::from(at) / 2000.0), 0.0))
    }

    fn burst(&mut self, score: f32, decibels: f32) -> bool {
        self.0.pause(&self.1);
        self.run(5, score, decibels)
    }

    fn is(&self) -> (Level, bool) {
        (self.0.level(), self.0.is_alarm(&self.1))
    }
}

#[test]
fn a_drift_is_a_change_and_a_step_keeps_its_alarm() {
    let mut machine = Machine::new(false);
    assert!(!machine.drift());
    assert_eq!(machine.is(), (Level::Changed, false));
    machine.run(5000, 100.0, 0.0);
    assert_eq!(machine.is(), (Level::Changed, true));
}

#[test]
fn a_fault_that_barely_passes_the_threshold_raises_the_alarm() {
    let mut machine = Machine::new(false);
    machine.run(1000, 1.2 * TYPICAL, 0.0);
    machine.run(1000, 1.01, 0.0);
    assert!(machine.is().1);
}

#[test]
fn a_new_tone_raises_the_alarm_even_if_a_drift_hides_its_score() {
    let mut machine = Machine::new(false);
    machine.drift();
    machine.run(500, 25.0, 9.0);
    assert_eq!(machine.is(), (Level::Warning, true));
    machine.run(500, 20.0, 0.0);
    assert_eq!(machine.is(), (Level::Changed, false));
}

#[test]
fn the_usual_score_follows_no_further_than_the_warning() {
    let mut machine = Machine::new(false);
    machine.drift();
    assert!(!(40..70u8).any(|tenths| machine.run(8, 20.0, f32::from(tenths) / 10.0)));
    assert_eq!(machine.is(), (Level::Warning, false));
    assert!((20..80u8).any(|score| machine.run(500, score.into(), 7.0)));
}

#[test]
fn knocks_warn_when_they_keep_coming_and_the_warning_ends_when_they_do() {
    for (quiet, expected) in [(60, Level::Warning), (400, Level::Normal)] {
        let mut machine = Machine::new(false);
        assert!(!(0..20).any(|_| machine.run(2, 300.0, 20.0) | machine.run(quiet, TYPICAL, 0.0)));
        assert_eq!(machine.is().0, expected);
        machine.run(600, TYPICAL, 0.0);
        assert_eq!(machine.is(), (Level::Normal, false));
    }
}

#[test]
fn one_burst_is_one_event() {
    let mut machine = Machine::new(true);
    assert!(!machine.burst(500.0, 30.0) && !machine.burst(TYPICAL, 0.0));
    assert!(machine.is().0 < Level::Warning);
    let levels = [(); 12].map(|()| (machine.burst(9.0, 8.0), machine.is().0).1);
    assert_eq!(levels.iter().position(|&level| level == Level::Warning), Some(3));
    assert_eq!(machine.0.rise().to_f32().round(), 8.0);
    [(); 2].into_iter().for_each(|()| _ = machine.burst(900.0, 20.0));
    assert_eq!(machine.is(), (Level::Danger, true));
}

#[test]
fn an_acknowledged_alarm_is_silent_until_things_get_worse() {
    let silenced = |score, decibels| {
        let mut machine = Machine::new(false);
        machine.run(40, score, decibels);
        assert!(machine.is().1);
        machine.0.acknowledge(&machine.1);
        assert!(!machine.run(2000, score, decibels));
        machine
    };
    assert!(silenced(30.0, 0.0).run(9, 200.0, 0.0), "something new");
    assert!(silenced(30.0, 7.0).run(9, 30.0, 19.0), "a higher level");
    let mut mended = silenced(30.0, 19.0);
    assert_eq!(mended.is().0, Level::Danger);
    assert!(!mended.run(500, TYPICAL, 0.0) && mended.run(9, 30.0, 0.0), "the same fault again");
}

#[test]
fn an_acknowledged_sensor_fault_is_silent_until_it_comes_back() {
    let mut machine = Machine::new(false);
    let fail = |Machine(watch, rules): &mut Machine| {
        (0..99).for_each(|_| watch.push_fault(rules));
        watch.is_alarm(rules)
    };
    assert!(fail(&mut machine));
    machine.0.acknowledge(&machine.1);
    assert!(!fail(&mut machine) && !machine.run(9, TYPICAL, 0.0) && fail(&mut machine));
}

#[test]
fn a_history_goes_on_exactly_as_the_watch_does() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (counts_bursts, span) in [(true, 4), (true, 16), (false, 5), (false, 25), (false, 64)] {
        let [mut awake, mut asleep] = [(); 2].map(|()| Machine::new(counts_bursts));
        let alarm = AlarmRule { needed: span - span / 4, span };
        (awake.1.alarm, asleep.1.alarm) = (alarm, alarm);
        let (mut seen, mut decibels) = (std::collections::BTreeSet::new(), 0.0f32);
        for _ in 0..3000 {
            if random.random_bool(0.05) {
                decibels = [0.0, 0.0, 3.0, 8.0, 20.0][random.random_range(0..5)];
            }
            let (windows, acknowledges) = (random.random_range(1..9), random.random_bool(0.02));
            let score = TYPICAL * 10f32.powf(decibels / 8.0) * random.random_range(0.5..2.0);
            awake.0.pause(&awake.1);
            asleep.0 = History::new(asleep.0, &asleep.1, Cause::NONE, 0).watch(&asleep.1);
            let [first, second] = [&mut awake, &mut asleep].map(|machine| {
                machine.run(windows, score, decibels);
                if acknowledges {
                    machine.0.acknowledge(&machine.1);
                }
                (machine.is(), machine.0.rise(), machine.0.trend())
            });
            assert_eq!(first, second);
            seen.insert(first.0);
        }
        assert!(seen.len() >= 6, "{seen:?}");
    }
}
