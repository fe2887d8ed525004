//! A board that is taught where it is mounted.

use misfit_core::link::{LEASE_MS, LessonState, Order, Refusal, Reply, Request};
use misfit_core::{LessonOutcome, LessonReport};
use misfit_trainer::plan::{SensorFacts, SignalOptions};
use misfit_trainer::tasks;

use super::rig::{Flash, MEMORY_BYTES, Rig};
use super::{WINDOW_MS, flash_with_model, healthy, machine};
use crate::sensor::fake::FakeChip;
use crate::{Button, Condition};

pub fn flash_with_blank() -> Flash {
    let names = vec!["x".into(), "z".into()];
    let sensor = SensorFacts { names, channels: 2, rate_hz: 200.0, full_scale: 4.0 };
    let signal = SignalOptions { window: Some(64), ..SignalOptions::default() };
    let mut flash = Flash::blank();
    let blank = tasks::blank(
        &sensor,
        &tasks::BlankOptions { signal, ram: Some(MEMORY_BYTES), ..<_>::default() },
    )
    .unwrap();
    crate::store::save(&mut flash.models, blank.bytes()).unwrap();
    flash
}

impl Rig {
    fn lesson(&mut self) -> LessonReport {
        self.status().model.unwrap().report.unwrap()
    }
}

#[test]
fn a_blank_board_waits_learns_and_remembers() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_blank(), &chip);
    assert_eq!((rig.watch(10).len(), rig.showing()), (0, Condition::Idle));
    rig.teach(Order::Learn { windows: Some(4), force: false }, 20);
    assert_eq!((rig.lesson().outcome, rig.showing()), (LessonOutcome::TooShort, Condition::Idle));

    rig.begin_lesson(Order::Learn { windows: Some(1000), force: false }, 40);
    chip.state().signal = machine(47.0, 1.0);
    rig.attend(40);
    assert_eq!((rig.lesson().states, rig.lesson().is_settled()), (2, false));
    rig.attend(40);
    assert_eq!((rig.lesson().is_settled(), rig.showing()), (true, Condition::Settled));
    rig.order(Order::Keep).unwrap();
    rig.pass(WINDOW_MS);

    let mut rig = Rig::boot(rig.power_off(), &chip);
    assert_eq!([23.0, 47.0, 71.0].map(|hz| rig.is_alarmed_by(&chip, hz)), [false, false, true]);
    rig.order(Order::Forget).unwrap();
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
        rig.teach(Order::Learn { windows: Some(20), force: false }, 24)
    };
    assert_eq!(add(&mut rig, 47.0), LessonState::Saved);
    for steps in (0..).step_by(9) {
        supply.cut_after(steps);
        let is_saved = add(&mut rig, 71.0) == LessonState::Saved;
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
    assert_eq!(rig.lesson_state(), LessonState::Saved, "the lesson ends by itself");
    let mut rig = Rig::boot(rig.power_off(), chip);
    assert_eq!([23.0, 71.0, 5.0].map(|hz| rig.is_alarmed_by(chip, hz)), [false, false, true]);
}

#[test]
fn a_lesson_whose_host_has_gone_changes_nothing() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    chip.state().signal = machine(47.0, 1.0);
    assert_eq!(rig.teach(Order::Learn { windows: Some(20), force: false }, 24), LessonState::Saved);
    let known = rig.ask(&Request::ReadBaseline(0));

    chip.state().signal = machine(71.0, 1.0);
    let (learn, relearn) = (
        Order::Learn { windows: Some(20), force: false },
        Order::Relearn { windows: 20, force: false },
    );
    // The host goes early, a moment before the lesson ends, and after that.
    for (order, windows) in [learn, relearn].into_iter().flat_map(|it| [1, 18, 24].map(|n| (it, n)))
    {
        rig.begin_lesson(order, windows);
        rig.pass(LEASE_MS as u32 + 10 * WINDOW_MS);
        assert_eq!((rig.lesson_state(), rig.showing()), (LessonState::Saved, Condition::Alarm));
        assert_eq!(rig.ask(&Request::ReadBaseline(0)), known, "{order:?} for {windows}");
    }

    // One lesson cuts another short, and is itself too short to count.
    rig.begin_lesson(relearn, 12);
    assert_eq!(rig.teach(learn, 4), LessonState::Saved);
    // Another command takes the line.
    rig.begin_lesson(learn, 24);
    rig.watch(1);
    rig.order(Order::Keep).unwrap();
    let mut rig = Rig::boot(rig.power_off(), &chip);
    assert_eq!(rig.ask(&Request::ReadBaseline(0)), known);
}

#[test]
fn a_lesson_ends_by_itself_and_waits_only_briefly_to_be_kept() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    chip.state().signal = machine(47.0, 1.0);
    rig.begin_lesson(Order::Learn { windows: None, force: false }, 90);
    assert_eq!((rig.lesson_state(), rig.showing()), (LessonState::Waiting, Condition::Settled));
    rig.attend(80);
    assert_eq!((rig.lesson_state(), rig.showing()), (LessonState::None, Condition::Alarm));
}

#[test]
fn a_first_lesson_whose_teacher_has_walked_away_ends_by_itself() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_blank(), &chip);
    rig.outside().pressed = Some(Button::Learn);
    rig.pass(100 * WINDOW_MS);
    rig.outside().now_ms += 5 * 60_000;
    rig.pass(WINDOW_MS);
    assert!(rig.lesson_state() == LessonState::Saved && rig.is_alarmed_by(&chip, 71.0));
}
