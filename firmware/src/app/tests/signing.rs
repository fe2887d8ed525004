//! A board with a key.

use ed25519_compact::{KeyPair, Seed};
use misfit_core::link::{Challenge, Refusal, Reply, Settings};

use super::rig::id;
use super::*;

static OURS: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::from_seed(Seed::new([1; 32])));

fn keyed(chip: &FakeChip) -> Rig {
    Rig::boot(Flash { key: Some(*OURS.pk), ..flash_with_model() }, chip)
}

fn signed_for(order: Order, challenge: Challenge) -> Request {
    let signature = bytemuck::cast(*OURS.sk.sign(order.to_sign(challenge), None));
    Request::Order { order, signature: Some(signature) }
}

impl Rig {
    fn signed(&mut self, order: Order) -> Request {
        signed_for(order, self.status().lock.unwrap().challenge)
    }

    fn obeys(&mut self, order: Order) -> Request {
        let request = self.signed(order);
        assert_eq!([self.ask(&request), self.ask(&request)], [Ok(Reply::Done), Ok(Reply::Done)]);
        request
    }

    fn push_signed_at(&mut self, file: &[u8], time_ms: Option<u64>) -> Result<(), Refusal> {
        let record = Vec::from_iter(
            file.iter().copied().chain(time_ms.into_iter().flat_map(u64::to_le_bytes)),
        );
        self.push(&record, Some(*OURS.sk.sign(&record, None)))
    }
}

#[test]
fn a_board_with_a_key_takes_only_what_that_key_signed() {
    let [ours, theirs] = [1, 2].map(|seed| KeyPair::from_seed(Seed::new([seed; 32])));
    let sign = |pair: &KeyPair, file: &[u8]| Some(*pair.sk.sign(file, None));
    let new = tuned();
    let mut rig = Rig::boot(Flash { key: Some(*ours.pk), ..flash_with_model() }, &healthy());
    assert!(rig.status().lock.is_some());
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

#[test]
fn an_order_needs_a_signature_that_is_good_only_once() {
    let chip = healthy();
    let mut rig = keyed(&chip);
    let relearn = Order::Relearn { windows: 24, force: false };
    for order in [
        relearn,
        Order::Learn { windows: None, force: false },
        Order::Keep,
        Order::Forget,
        Order::Acknowledge,
    ] {
        assert_eq!(rig.order(order), Err(Refusal::Unsigned));
    }
    let Request::Order { signature, .. } = rig.signed(Order::Keep) else { panic!() };
    let for_another_board = Challenge { chip: 1, ..rig.status().lock.unwrap().challenge };
    for misused in [
        Request::Order { order: Order::Forget, signature },
        signed_for(Order::Forget, for_another_board),
    ] {
        assert_eq!(rig.ask(&misused), Err(Refusal::BadSignature));
    }

    let forget = rig.obeys(Order::Forget);
    rig.attend(1);
    rig.obeys(relearn);
    rig.attend(28);
    rig.obeys(Order::Keep);
    assert_eq!(rig.ask(&forget), Err(Refusal::BadSignature));
    // Neither a reset nor a model that the lesson does not fit brings an old count back.
    let mut rig = Rig::boot(rig.power_off(), &chip);
    assert_eq!(
        (rig.ask(&forget), rig.lesson_state()),
        (Err(Refusal::BadSignature), LessonState::Saved)
    );
    rig.push_signed_at(&retrained(), Some(1)).unwrap();
    assert_eq!(rig.ask(&forget), Err(Refusal::BadSignature));
}

#[test]
fn only_a_signed_recording_may_pause_the_model() {
    let mut rig = keyed(&healthy());
    let own = Topic::Samples(rig.status().model.unwrap().settings.unwrap());
    let other = Topic::Samples(Settings::default());
    assert_eq!(rig.ask(&Request::Listen(own)), Ok(Reply::Done));
    assert_eq!(rig.ask(&Request::Listen(other)), Err(Refusal::Unsigned));
    rig.obeys(Order::Listen(other));
    assert_eq!(
        (rig.ask(&Request::Listen(other)), rig.showing()),
        (Ok(Reply::Done), Condition::Paused)
    );
    rig.pass(4000);
    assert_eq!(rig.ask(&Request::Listen(other)), Err(Refusal::Unsigned));
}

#[test]
fn a_model_that_was_signed_before_the_boards_own_is_refused() {
    let chip = FakeChip::new(machine(71.0, 1.0));
    let (mut rig, old, new) = (keyed(&chip), tuned(), variant(|it| it.alarm.span += 2));
    rig.push_signed_at(&old, None).unwrap();
    rig.push_signed_at(&new, Some(2000)).unwrap();
    let mut rig = Rig::boot(rig.power_off(), &chip);
    for time_ms in [None, Some(1000), Some(2000)] {
        assert_eq!(rig.push_signed_at(&old, time_ms), Err(Refusal::Superseded));
    }

    // The running model may come again, and its alarm stays on.
    rig.pass(10 * WINDOW_MS);
    rig.outside().shown.clear();
    rig.push_signed_at(&new, Some(2000)).unwrap();
    rig.pass(WINDOW_MS);
    assert!(rig.outside().shown.iter().all(|&shown| shown == Condition::Alarm));
    rig.push_signed_at(&old, Some(2001)).unwrap();
    assert_eq!(rig.model_id(), id(&old));
}
