//! Model updates.

use ed25519_compact::{KeyPair, Seed};
use misfit_core::Status;
use misfit_core::internals::write;
use misfit_core::link::{Refusal, Reply};

use super::rig::{MEMORY_BYTES, SLOT_PAGES, id, transfer};
use super::*;
use crate::Condition;
use crate::store::fake::PAGE;

fn successor() -> Vec<u8> {
    variant(|contents| contents.alarm.span += 1)
}

fn wrong_answer() -> Vec<u8> {
    let contents = Contents { known_answer: !MODEL.contents().known_answer, ..MODEL.contents() };
    write(&contents)
}

#[test]
fn with_the_power_cut_at_any_step_the_board_boots_the_old_model_or_the_new() {
    // Both slots are in use and there is a baseline, so that every kind of step is taken.
    let (old, new) = (successor(), variant(|contents| contents.alarm.span += 2));
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.push(&old, None).unwrap();
    rig.ask(&Request::Learn { windows: 2 }).unwrap();
    rig.pass(5 * WINDOW_MS);
    let before = rig.power_off();

    let mut outcomes = Vec::new();
    for steps in 0.. {
        let mut rig = Rig::boot(before.clone(), &healthy());
        before.supply.cut_after(steps);
        let accepted = rig.push(&new, None).is_ok();
        let unharmed = rig.status().counters.flash_faults == 0;
        let running = Rig::boot(rig.power_off(), &healthy()).status().model.unwrap();
        outcomes.push((running.id, running.baseline));
        assert!(running.id == id(&new) || !accepted);
        if unharmed {
            break;
        }
    }
    assert!(outcomes.len() > new.len() / 4);
    outcomes.dedup();
    assert_eq!(outcomes, [(id(&old), Baseline::Learned), (id(&new), Baseline::Trained)]);
}

#[test]
fn a_model_that_is_refused_leaves_the_old_one_running() {
    let mut damaged = successor();
    damaged[100] ^= 1;
    let mut newer = successor();
    newer[4] += 1;
    let capacity = (SLOT_PAGES * PAGE - 16) as u32;
    let refused = [
        (damaged, Refusal::Damaged),
        (successor()[..200].to_vec(), Refusal::Damaged),
        (newer, Refusal::Incompatible),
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
    for request in transfer(&successor(), None) {
        assert_eq!([rig.ask(&request), rig.ask(&request)], [Ok(Reply::Done), Ok(Reply::Done)]);
    }
    assert_eq!(rig.model_id(), id(&successor()));
}

#[test]
fn after_a_reset_in_mid_transfer_the_board_asks_to_begin_again() {
    let requests = transfer(&successor(), None);
    for sent in 1..requests.len() {
        let mut rig = Rig::boot(flash_with_model(), &healthy());
        requests[..sent].iter().for_each(|request| _ = rig.ask(request).unwrap());
        let mut rig = Rig::boot(rig.power_off(), &healthy());
        assert_eq!(rig.ask(&requests[sent]), Err(Refusal::OutOfStep));
        assert_eq!(rig.model_id(), MODEL.model().id());
        rig.push(&successor(), None).unwrap();
        assert_eq!(rig.model_id(), id(&successor()));
    }
}

#[test]
fn the_samples_that_an_update_loses_raise_no_alarm_and_no_counter() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.watch(4);
    for request in transfer(&successor(), None) {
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
fn a_model_that_comes_back_starts_as_trained() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.ask(&Request::Learn { windows: 2 }).unwrap();
    rig.pass(5 * WINDOW_MS);
    assert_eq!(rig.baseline(), Baseline::Learned);
    rig.push(&successor(), None).unwrap();
    rig.push(MODEL.bytes(), None).unwrap();
    assert_eq!(rig.baseline(), Baseline::Trained);
}

#[test]
fn a_board_with_a_key_takes_only_what_that_key_signed() {
    let [ours, theirs] = [1, 2].map(|seed| KeyPair::from_seed(Seed::new([seed; 32])));
    let sign = |pair: &KeyPair, file: &[u8]| Some(*pair.sk.sign(file, None));
    let new = successor();
    let mut rig = Rig::boot(Flash { key: Some(*ours.pk), ..flash_with_model() }, &healthy());
    assert!(rig.status().needs_signature);
    assert_eq!(rig.push(&new, None), Err(Refusal::Unsigned));
    for signature in [sign(&theirs, &new), sign(&ours, MODEL.bytes()), Some([0; 64])] {
        assert_eq!(rig.push(&new, signature), Err(Refusal::BadSignature));
    }

    // The refused file lies whole in the spare slot, and must not run even if nothing else can.
    let mut flash = rig.power_off();
    flash
        .models
        .iter_mut()
        .filter(|slot| slot.cells[16..].starts_with(MODEL.bytes()))
        .for_each(|slot| slot.cells[99] ^= 1);
    let mut rig = Rig::boot(flash, &healthy());
    assert_eq!(rig.status().model, Err(Refusal::Damaged));

    rig.push(&new, sign(&ours, &new)).unwrap();
    assert_eq!(rig.model_id(), id(&new));
}
