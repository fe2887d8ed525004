//! A board that is taught where it is mounted.

use misfit_core::link::{Baseline, Refusal, Reply, Request};
use misfit_core::{LessonOutcome, LessonReport};
use misfit_trainer::plan::{SensorFacts, SignalOptions};
use misfit_trainer::tasks;

use super::rig::{Flash, MEMORY_BYTES, Rig};
use super::{WINDOW_MS, flash_with_model, healthy, machine};
use crate::sensor::fake::FakeChip;
use crate::{Button, Condition};

fn flash_with_blank() -> Flash {
    let names = vec!["x".into(), "z".into()];
    let sensor = SensorFacts { names, channels: 2, rate_hz: 200.0, full_scale: 4.0 };
    let signal = SignalOptions { window: Some(64), ..SignalOptions::default() };
    let mut flash = Flash::blank();
    let blank = tasks::blank(&sensor, &signal, Some(MEMORY_BYTES)).unwrap();
    crate::store::save(&mut flash.models, blank.bytes()).unwrap();
    flash
}

impl Rig {
    fn lesson(&mut self) -> LessonReport {
        let Ok(Reply::Lesson { report, .. }) = self.ask(&Request::Lesson) else { panic!() };
        report.unwrap()
    }

    fn is_alarmed_by(&mut self, chip: &FakeChip, hz: f32) -> bool {
        chip.state().signal = machine(hz, 1.0);
        self.pass(20 * WINDOW_MS);
        self.showing() == Condition::Alarm
    }
}

#[test]
fn a_blank_board_waits_learns_and_remembers() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_blank(), &chip);
    assert_eq!((rig.watch(10).len(), rig.showing()), (0, Condition::Idle));
    rig.ask(&Request::Learn { windows: 4 }).unwrap();
    rig.pass(20 * WINDOW_MS);
    assert_eq!((rig.lesson().outcome, rig.showing()), (LessonOutcome::TooShort, Condition::Idle));

    rig.ask(&Request::Add { windows: 1000 }).unwrap();
    rig.pass(40 * WINDOW_MS);
    chip.state().signal = machine(47.0, 1.0);
    rig.pass(40 * WINDOW_MS);
    assert_eq!((rig.lesson().states, rig.lesson().is_settled()), (2, false));
    rig.pass(40 * WINDOW_MS);
    assert_eq!((rig.lesson().is_settled(), rig.showing()), (true, Condition::Settled));
    rig.ask(&Request::Finish).unwrap();
    rig.pass(WINDOW_MS);

    let mut rig = Rig::boot(rig.power_off(), &chip);
    assert_eq!([23.0, 47.0, 71.0].map(|hz| rig.is_alarmed_by(&chip, hz)), [false, false, true]);
    rig.ask(&Request::Forget).unwrap();
    rig.pass(WINDOW_MS);
    assert_eq!(rig.showing(), Condition::Idle);
}

#[test]
fn a_power_cut_while_a_state_is_stored_loses_no_earlier_one() {
    let (chip, flash) = (healthy(), flash_with_model());
    let supply = flash.supply.clone();
    let mut rig = Rig::boot(flash, &chip);
    let add = |rig: &mut Rig, hz: f32| {
        chip.state().signal = machine(hz, 1.0);
        rig.ask(&Request::Add { windows: 20 }).unwrap();
        rig.pass(24 * WINDOW_MS);
        assert!(rig.lesson().differs_grossly());
        rig.baseline()
    };
    assert_eq!(add(&mut rig, 47.0), Baseline::Learned);
    for steps in (0..).step_by(9) {
        supply.cut_after(steps);
        let is_saved = add(&mut rig, 71.0) == Baseline::Learned;
        rig = Rig::boot(rig.power_off(), &chip);
        let alarms = [23.0, 47.0, 71.0].map(|hz| rig.is_alarmed_by(&chip, hz));
        assert_eq!(alarms, [false, false, !is_saved], "cut at {steps}");
        if is_saved {
            return assert!(steps > 0);
        }
    }
}

#[test]
fn a_board_that_takes_only_signed_models_keeps_its_own_secret() {
    let mut rig = Rig::boot(Flash { key: Some([7; 32]), ..flash_with_model() }, &healthy());
    assert_eq!(rig.ask(&Request::ReadModel(0)), Err(Refusal::Unsupported));
    assert_eq!(rig.ask(&Request::ReadBaseline(u32::MAX)), Ok(Reply::Piece([].into())));
}

#[test]
fn the_buttons_alone_teach_a_blank_board() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_blank(), &chip);
    rig.outside().pressed = Some(Button::Learn);
    rig.pass(300 * WINDOW_MS);
    assert_eq!(rig.showing(), Condition::Settled, "it waits for further states");
    chip.state().signal = machine(47.0, 1.0);
    rig.pass(60 * WINDOW_MS);
    assert_eq!(rig.showing(), Condition::Learning);
    rig.outside().pressed = Some(Button::Finish);
    assert_eq!([23.0, 47.0, 71.0].map(|hz| rig.is_alarmed_by(&chip, hz)), [false, false, true]);
    assert_a_button_adds_a_state(rig, &chip, Button::Learn);
}

#[test]
fn a_trained_board_adds_a_state_at_a_button() {
    let chip = healthy();
    assert_a_button_adds_a_state(Rig::boot(flash_with_model(), &chip), &chip, Button::Add);
}

#[track_caller]
fn assert_a_button_adds_a_state(mut rig: Rig, chip: &FakeChip, button: Button) {
    assert!(rig.is_alarmed_by(chip, 71.0));
    rig.outside().pressed = Some(button);
    rig.pass(100 * WINDOW_MS);
    assert_eq!(rig.baseline(), Baseline::Learned, "the lesson ends by itself");
    let mut rig = Rig::boot(rig.power_off(), chip);
    assert_eq!([23.0, 71.0, 5.0].map(|hz| rig.is_alarmed_by(chip, hz)), [false, false, true]);
}
