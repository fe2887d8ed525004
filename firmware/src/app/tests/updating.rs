//! Model updates.

use misfit_core::Status;
use misfit_core::internals::write;
use misfit_core::link::{Refusal, Reply};

use super::rig::{MEMORY_BYTES, SLOT_PAGES, id, transfer};
use super::*;
use crate::store::fake::PAGE;

fn wrong_answer() -> Vec<u8> {
    let contents = Contents { known_answer: !MODEL.contents().known_answer, ..MODEL.contents() };
    write(&contents)
}

#[test]
fn with_the_power_cut_at_any_step_the_board_boots_the_old_model_or_the_new() {
    // Both slots are in use and there is a baseline, so that every kind of step is taken.
    let (old, new) = (tuned(), variant(|contents| contents.alarm.span += 2));
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.push(&old, None).unwrap();
    rig.relearn();
    let before = rig.power_off();

    let mut outcomes = Vec::new();
    for steps in 0.. {
        let mut rig = Rig::boot(before.clone(), &healthy());
        before.supply.cut_after(steps);
        let accepted = rig.push(&new, None).is_ok();
        let unharmed = rig.status().counters.flash_faults == 0;
        let running = Rig::boot(rig.power_off(), &healthy()).status().model.unwrap();
        outcomes.push((running.id, running.lesson));
        assert!(running.id == id(&new) || !accepted);
        if unharmed {
            break;
        }
    }
    assert!(outcomes.len() > new.len() / 4);
    outcomes.dedup();
    assert_eq!(outcomes, [(id(&old), LessonState::Saved), (id(&new), LessonState::Saved)]);
}

#[test]
fn a_model_that_is_refused_leaves_the_old_one_running() {
    let mut damaged = tuned();
    damaged[100] ^= 1;
    let mut newer = tuned();
    newer[4] += 1;
    let capacity = (SLOT_PAGES * PAGE - 16) as u32;
    let refused = [
        (damaged, Refusal::Damaged),
        (tuned()[..200].to_vec(), Refusal::Damaged),
        (newer, Refusal::Incompatible),
        (super::released::fixture("models/v1/auto.misfit"), Refusal::OldFormat),
        (vec![1; capacity as usize + 1], Refusal::TooLarge { capacity }),
        (wrong_answer(), Refusal::SelfTestFailed),
        (
            variant(|c| c.sampling.window = 2048),
            Refusal::TooLittleRam { available: MEMORY_BYTES as u32 },
        ),
        (variant(|c| c.sampling.names = b"x\nheat\n"), Refusal::Channels),
        (variant(|c| c.sampling.rate_hz = Some(300.0)), Refusal::Rate),
        (variant(|c| c.sampling.rate_hz = None), Refusal::Rate),
        (variant(|c| c.sampling.full_scale = Some(3.0)), Refusal::Range),
    ];

    let chip = FakeChip::new(machine(71.0, 1.0));
    let mut rig = Rig::boot(flash_with_model(), &chip);
    rig.pass(10 * WINDOW_MS);
    rig.outside().shown.clear();
    for (file, why) in &refused {
        assert_eq!(rig.push(file, None), Err(*why));
    }
    assert!(rig.outside().shown.iter().all(|&shown| shown == Condition::Alarm));
    assert_eq!(rig.status().counters.refused_models, refused.len() as u32);
    assert_eq!(rig.model_id(), MODEL.model().id());
    assert_eq!(Rig::boot(rig.power_off(), &chip).model_id(), MODEL.model().id());
}

#[test]
fn at_boot_a_bad_model_gives_way_to_the_one_before_or_else_shows_a_fault() {
    let mut flash = flash_with_model();
    crate::store::save(&mut flash.models, &wrong_answer()).unwrap();
    let mut rig = Rig::boot(flash, &healthy());
    assert_eq!((rig.model_id(), rig.status().counters.refused_models), (MODEL.model().id(), 1));

    let mut flash = Flash::blank();
    crate::store::save(&mut flash.models, &wrong_answer()).unwrap();
    let mut rig = Rig::boot(flash, &healthy());
    assert_eq!(
        (rig.status().model, rig.showing()),
        (Err(Refusal::SelfTestFailed), Condition::Fault)
    );
    rig.push(MODEL.bytes(), None).unwrap();
    assert_eq!(rig.watch(4)[0].status, Status::Ok);
}

#[test]
fn every_request_of_a_transfer_may_arrive_twice() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    for request in transfer(&tuned(), None) {
        assert_eq!([rig.ask(&request), rig.ask(&request)], [Ok(Reply::Done), Ok(Reply::Done)]);
    }
    assert_eq!(rig.model_id(), id(&tuned()));
}

#[test]
fn after_a_reset_in_mid_transfer_the_board_asks_to_begin_again() {
    let requests = transfer(&tuned(), None);
    for sent in 1..requests.len() {
        let mut rig = Rig::boot(flash_with_model(), &healthy());
        requests[..sent].iter().for_each(|request| _ = rig.ask(request).unwrap());
        let mut rig = Rig::boot(rig.power_off(), &healthy());
        assert_eq!(rig.ask(&requests[sent]), Err(Refusal::OutOfStep));
        assert_eq!(rig.model_id(), MODEL.model().id());
        rig.push(&tuned(), None).unwrap();
        assert_eq!(rig.model_id(), id(&tuned()));
    }
}

#[test]
fn the_samples_that_an_update_loses_raise_no_alarm_and_no_counter() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.watch(4);
    for request in transfer(&tuned(), None) {
        rig.outside().stall_ms = 200;
        rig.ask(&request).unwrap();
        rig.outside().stall_ms = 0;
        rig.pass(30);
    }
    assert!(rig.watch(6).iter().all(|verdict| verdict.status == Status::Ok));
    assert!(!rig.outside().shown.iter().any(|condition| condition.needs_attention()));
    assert_eq!(rig.status().counters, Default::default());
}

#[test]
fn a_lesson_stays_with_each_model_that_it_fits() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.relearn();
    for (file, state) in [
        (MODEL.bytes().to_vec(), LessonState::Saved),
        (tuned(), LessonState::Saved),
        (retrained(), LessonState::None),
    ] {
        rig.push(&file, None).unwrap();
        assert_eq!((rig.model_id(), rig.lesson_state()), (id(&file), state));
    }
    // The first model's lesson is now the older of two.
    assert_eq!(rig.teach(Order::Relearn { windows: 24, force: false }, 40), LessonState::Saved);
    rig.push(MODEL.bytes(), None).unwrap();
    let known = rig.ask(&Request::ReadBaseline(0));
    let flash = rig.power_off();
    let supply = flash.supply.clone();
    let mut rig = Rig::boot(flash, &healthy());
    for _ in 0..2 {
        supply.cut_after(5);
        assert_eq!(rig.relearn(), LessonState::Unsaved);
    }
    let mut rig = Rig::boot(rig.power_off(), &healthy());
    assert_eq!(
        (rig.lesson_state(), rig.ask(&Request::ReadBaseline(0))),
        (LessonState::Saved, known)
    );
}

#[test]
fn a_transfer_that_keeps_the_board_from_watching_shows() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.watch(4);
    rig.outside().stall_ms = 200;
    for _ in 0..25 {
        rig.ask(&Request::Begin { len: 100 }).unwrap();
        rig.pass(30);
    }
    assert_eq!(rig.showing(), Condition::Paused);
    rig.outside().stall_ms = 0;
    rig.pass(4 * WINDOW_MS);
    assert!(matches!(rig.showing(), Condition::Watching(_)));
}
