//! A machine that gets worse: its level, acknowledging its alarm, and lessons that would learn it.

use misfit_core::link::{LEASE_MS, Reply};
use misfit_core::{LessonOutcome, Level};

use super::keeping::{flash_with_log, kept};
use super::*;
use crate::Button;

/// Has the healthy machine shake so many `times` as hard, for long enough to be graded.
fn shake(rig: &mut Rig, chip: &FakeChip, times: f32) {
    let mut usual = machine(23.0, 0.0);
    chip.state().signal = Box::new(move |index| {
        let [x, y, z] = usual(index).map(|g| g * times);
        [x, y, z + 1.0]
    });
    rig.pass(150 * WINDOW_MS);
}

#[test]
fn an_acknowledged_alarm_shows_its_level_and_comes_back_when_that_rises() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    shake(&mut rig, &chip, 1.7);
    assert_eq!(rig.showing(), Condition::Alarm);
    rig.order(Order::Acknowledge).unwrap();
    rig.outside().shown.clear();
    shake(&mut rig, &chip, 1.7);
    assert!(rig.outside().shown.iter().all(|shown| matches!(shown, Condition::Warning(_))));

    shake(&mut rig, &chip, 4.0);
    assert_eq!(rig.showing(), Condition::Alarm);
    rig.outside().pressed = Some(Button::Acknowledge);
    shake(&mut rig, &chip, 4.0);
    let Condition::Danger(rise) = rig.showing() else { panic!("{:?}", rig.showing()) };
    assert!((9.0..14.0).contains(&rise.to_f32()), "{rise}");

    let levels = [0, 1].map(|number| match rig.ask(&Request::Alarm(number)) {
        Ok(Reply::Alarm(Some(alarm))) if alarm.until_ms.is_some() => alarm.worst.level,
        other => panic!("{other:?}"),
    });
    assert_eq!(levels, [Level::Warning, Level::Danger]);
}

#[test]
fn an_alarm_that_grows_into_danger_is_kept_once_more() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_log(16), &chip);
    [1.7, 4.0, 5.0].into_iter().for_each(|times| shake(&mut rig, &chip, times));
    let alarms = kept(&mut Rig::boot(rig.power_off(), &healthy()));
    let grades = Vec::from_iter(alarms.iter().map(|(record, _)| record.tail.grade().unwrap()));
    let [(first, _), (Level::Danger, rise)] = grades[..] else { panic!("{grades:?}") };
    assert!(first < Level::Danger && rise.to_f32() >= 6.0, "{grades:?}");
}

#[test]
fn a_lesson_that_looks_like_a_fault_needs_force_and_until_then_the_alarm_holds() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    shake(&mut rig, &chip, 4.0);
    rig.outside().shown.clear();
    let learn = |force| Order::Learn { windows: Some(20), force };
    for order in [learn(false), Order::Relearn { windows: 20, force: false }] {
        assert_eq!(rig.teach(order, 24), LessonState::None);
        assert_eq!(rig.status().model.unwrap().report.unwrap().outcome, LessonOutcome::Refused);
    }
    // This one is accepted, but its host goes before it is kept.
    rig.begin_lesson(learn(true), 24);
    rig.pass(LEASE_MS as u32);
    rig.heard.clear();
    assert_eq!(rig.watch(4)[0].level, Level::Danger);
    assert!(rig.outside().shown.iter().all(|shown| shown.needs_attention()));

    assert_eq!(rig.teach(learn(true), 24), LessonState::Saved);
    rig.pass(20 * WINDOW_MS);
    assert!(matches!(rig.showing(), Condition::Watching(_)));
}

#[test]
fn a_lesson_at_the_buttons_is_refused_in_sight_and_can_be_forced() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    shake(&mut rig, &chip, 4.0);
    rig.outside().shown.clear();
    rig.outside().pressed = Some(Button::Add);
    rig.pass(200 * WINDOW_MS);
    let mut shown = rig.outside().shown.clone();
    shown.dedup();
    assert_eq!(shown, [Condition::LearningInAlarm, Condition::Refused, Condition::Alarm]);

    rig.outside().pressed = Some(Button::Force);
    rig.pass(100 * WINDOW_MS);
    assert!(matches!(rig.showing(), Condition::Watching(_)));
    assert!(!rig.is_alarmed_by(&chip, 23.0), "it was added, as the refused one would have been");
}
