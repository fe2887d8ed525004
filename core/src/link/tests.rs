//! The bytes of every message. Boards in the field depend on them, so they never change.

use serde::Serialize;

use super::*;
use crate::{Cause, Change, Score, Status, Verdict};

#[track_caller]
fn assert_bytes(value: impl Serialize, expected: &[u8]) {
    assert_eq!(postcard::to_slice(&value, &mut [0; 320]).unwrap(), expected);
}

/// The variants must be numbered in this order, from zero.
#[track_caller]
fn assert_tags<T: Serialize>(variants: impl IntoIterator<Item = T>) {
    for (variant, tag) in variants.into_iter().zip(0..) {
        assert_eq!(postcard::to_slice(&variant, &mut [0; 320]).unwrap()[0], tag);
    }
}

const SETTINGS: Settings = Settings { rate: 1, range: 2 };
const VERDICT: Verdict = Verdict {
    score: Score::from_bits(9),
    anomalous: true,
    alarm: false,
    status: Status::Frozen,
    cause: Cause([4, 5, Cause::UNUSED]),
    trend: Score::THRESHOLD,
    warning: true,
    state: Some(1),
    standstill: true,
};
const VERDICT_BYTES: &[u8] = &[9, 1, 0, 2, 4, 5, 0xff, 0xff, 3];

#[test]
fn requests() {
    assert_bytes(Request::Status, &[0]);
    assert_bytes(Request::Offer, &[1]);
    assert_bytes(Request::Alarm(300), &[2, 0xac, 2]);
    assert_bytes(Request::FeatureName(7), &[3, 7]);
    assert_bytes(Request::Listen(Topic::Samples(SETTINGS)), &[4, 2, 1, 2]);
    assert_bytes(Request::Begin { len: 7 }, &[5, 7]);
    assert_bytes(Request::Write { offset: 7, bytes: [0xff].into() }, &[6, 7, 1, 0xff]);
    let signed = Request::Commit { id: 9, signature: Some([[2; 32], [3; 32]]) };
    assert_bytes(signed, &[&[7, 9, 1][..], &[2; 32], &[3; 32]].concat());
    assert_bytes(Request::Learn { windows: 40 }, &[8, 40]);
    assert_bytes(Request::Forget, &[9]);
    assert_bytes(Request::Feed([2.0].into()), &[10, 1, 0, 0, 0, 0x40]);
    assert_bytes(Request::Mark(Mark::Reset), &[11, 2]);
    assert_bytes(Request::Profile, &[12]);
    assert_bytes(Request::FeedCounts([-1, 2].into()), &[13, 2, 1, 4]);
    assert_bytes(Request::ExactStatus, &[14]);
    assert_bytes(Request::OfferOf(1), &[15, 1]);
    assert_bytes(Request::Add { windows: 60 }, &[17, 60]);
    assert_bytes(Request::Finish, &[18]);
    assert_bytes(Request::Lesson, &[19]);
    assert_bytes(Request::ReadModel(7), &[20, 7]);
    assert_bytes(Request::ReadBaseline(7), &[21, 7]);
    assert_bytes(Request::Evidence { number: 7, offset: 8 }, &[16, 7, 8]);
    assert_bytes(
        Request::Listen(Topic::Bursts { sensor: 7, settings: SETTINGS }),
        &[4, 3, 7, 1, 2],
    );
}

#[test]
fn messages() {
    assert_bytes(Message::Hello, &[0]);
    assert_bytes(Message::Reply { to: 7, result: Ok(Reply::Done) }, &[1, 7, 0, 0]);
    assert_bytes(Message::Reply { to: 7, result: Err(Refusal::Flash) }, &[1, 7, 1, 3]);
    let verdict = Message::Verdict { sample: 7, at_ms: 8, verdict: VERDICT };
    assert_bytes(verdict, &[&[2, 7, 8], VERDICT_BYTES].concat());
    let samples = Samples { first: 7, at_ms: 8, seam: Seam::Loss, counts: [-1, 2].into() };
    assert_bytes(Message::Samples(samples), &[3, 7, 8, 2, 2, 1, 4]);
}

#[test]
fn details() {
    assert_bytes(Request::Listen(Topic::Details), &[4, 4]);
    let change = Change { feature: 4, amount: 2.0, in_decibels: true, or_more: false };
    let (health, changes) = (VERDICT.health(), [Some(change), None, None]);
    let details = Message::Details { sample: 7, at_ms: 8, verdict: VERDICT, health, changes };
    let (health, changes) = (&[0x80, 0x80, 4, 1, 1, 1, 1], &[1, 4, 0, 0, 0, 0x40, 1, 0, 0, 0]);
    assert_bytes(details, &[&[4, 7, 8], VERDICT_BYTES, health, changes].concat());
}

#[test]
fn replies() {
    let status = BoardStatus {
        board: "b".try_into().unwrap(),
        uptime_ms: 7,
        model: Ok(Running {
            id: 8,
            settings: Some(SETTINGS),
            baseline: Baseline::Unsaved,
            gain: 9,
        }),
        sensor_fault: Some(SensorFault::WrongIdentity { found: 0xc7 }),
        needs_signature: false,
        counters: Counters {
            gaps: 1,
            lost_samples: 2,
            sensor_faults: 3,
            bad_frames: 4,
            unsent_frames: 5,
            refused_models: 6,
            flash_faults: 7,
        },
    };
    let bytes = [1, 1, b'b', 7, 0, 8, 1, 1, 2, 3, 9, 1, 1, 0xc7, 0, 1, 2, 3, 4, 5, 6, 7];
    assert_bytes(Reply::Status(status), &bytes);

    let range = Range { full_scale: Some(8.0), micros_per_count: 32.0 };
    let bytes = [2, 1, 1, b'x', 1, b'g', 1, 0, 0, 0, 0x40, 1, 1, 0, 0, 0, 0x41, 0, 0, 0, 0x42];
    assert_bytes(Reply::Offer(Offer::new(&["x"], "g", &[2.0], &[range])), &bytes);

    let alarm = Alarm { number: 6, from_ms: 7, until_ms: Some(8), worst: VERDICT };
    assert_bytes(Reply::Alarm(Some(alarm)), &[&[3, 1, 6, 7, 1, 8], VERDICT_BYTES].concat());
    assert_bytes(Reply::Name("x".try_into().unwrap()), &[4, 1, b'x']);
    assert_bytes(Reply::Cost(Cost { windows: 9, ticks: [1, 2, 3, 4] }), &[5, 9, 1, 2, 3, 4]);
    let piece = EvidencePiece { number: 7, since_reset: true, len: 8, bytes: [9].into() };
    assert_bytes(Reply::Evidence(Some(piece)), &[6, 1, 7, 1, 8, 1, 9]);
}

#[test]
fn evidence() {
    let evidence = Evidence {
        model: 6,
        at_ms: 7,
        verdict: VERDICT,
        cause: ["x".try_into().unwrap()].into(),
        skipped: 8,
        sensor: Offer::default(),
        is_16_bit: true,
    };
    assert_bytes(evidence, &[&[6, 7], VERDICT_BYTES, &[1, 1, b'x', 8, 0, 0, 0, 0, 1]].concat());
}

#[test]
fn lists() {
    assert_tags([Topic::Nothing, Topic::Verdicts, Topic::Samples(SETTINGS)]);
    assert_tags([Mark::Gap, Mark::Restart, Mark::Reset]);
    assert_tags([Seam::None, Seam::Restart, Seam::Loss]);
    assert_tags([Baseline::Trained, Baseline::Learning, Baseline::Learned, Baseline::Unsaved]);
    {
        use Status::*;
        assert_tags([Ok, Invalid, Frozen, Gap, OutOfRange, Learning]);
    }
    {
        use SensorFault::*;
        assert_tags([Absent, WrongIdentity { found: 0 }, Bus, Silent]);
        assert_bytes(WrongRate { measured_millihertz: 7, expected_millihertz: 8 }, &[4, 7, 8]);
    }
    use Refusal::*;
    assert_tags([
        Unsupported,
        NoModel,
        OutOfStep,
        Flash,
        TooLarge { capacity: 0 },
        TooLittleRam { available: 0 },
        Damaged,
        Incompatible,
        SelfTestFailed,
        Unsigned,
        BadSignature,
        Channels,
        Rate,
        Range,
        TooSlow { needed_us: 0, available_us: 0 },
    ]);
}

#[test]
fn a_part_from_a_later_version_is_incompatible_and_not_damaged() {
    let error = crate::Error::UnknownPart { part: "score term", tag: 99 };
    assert_eq!(Refusal::from(error), Refusal::Incompatible);
}

#[test]
fn lessons() {
    use crate::LessonOutcome::{Learned, NoRoom, NothingNew, Running, TooShort};
    assert_tags([Running, Learned, NothingNew, TooShort, NoRoom]);
    let report = crate::LessonReport {
        outcome: Learned,
        windows: 60,
        left_out: 2,
        since_new_state: 52,
        states: 3,
        room: 8,
        difference: Score::from_bits(9),
        cause: Cause([4, 5, 6]),
        decibels: -1,
    };
    let reply = Reply::Lesson { is_blank: false, report: Some(report) };
    assert_bytes(reply, &[7, 0, 1, 1, 60, 2, 52, 3, 8, 9, 4, 5, 6, 0xff]);
    assert_bytes(Reply::Piece([0xff].into()), &[8, 1, 0xff]);
}
