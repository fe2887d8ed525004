//! The bytes of every message. Boards in the field depend on them, so they change only with `VERSION`.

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

fn verdict() -> Verdict {
    let (score, cause) = (Score::from_bits(9), Cause::from_iter([4, 5]));
    let (status, state) = (Status::Frozen, Some(1));
    Verdict { score, anomalous: true, status, cause, state, ..Verdict::default() }
}
const VERDICT_BYTES: &[u8] = &[9, 1, 0, 2, 4, 5, 0xff, 0xff, 3, 0, 0, 1, 1, 0, 0, 0];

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
    assert_bytes(Request::Order { order: Order::Forget, signature: None }, &[8, 3, 0]);
    assert_bytes(Request::Feed([2.0].into()), &[9, 1, 0, 0, 0, 0x40]);
    assert_bytes(Request::Mark(Mark::Reset), &[10, 2]);
    assert_bytes(Request::Profile, &[11]);
    assert_bytes(Request::FeedCounts([-1, 2].into()), &[12, 2, 1, 4]);
    assert_bytes(Request::ReadAlarm { number: 7, offset: 8 }, &[13, 7, 8]);
    assert_bytes(Request::ReadModel(7), &[14, 7]);
    assert_bytes(Request::ReadBaseline(7), &[15, 7]);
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
    let change = Change { feature: 4, amount: 2.0, in_decibels: true };
    let changes = [Some(change), None, None];
    let verdict =
        Message::Verdict { sample: 7, at_ms: 8, verdict: verdict(), changes, velocity: None };
    assert_bytes(
        verdict,
        &[&[2, 7, 8], VERDICT_BYTES, &[1, 4, 0, 0, 0, 0x40, 1, 0, 0, 0]].concat(),
    );
    let samples = Samples { first: 7, at_ms: 8, seam: Seam::Loss, counts: [-1, 2].into() };
    assert_bytes(Message::Samples(samples), &[3, 7, 8, 2, 2, 1, 4]);
    let range = Range { full_scale: Some(8.0), micros_per_count: 32.0 };
    let bytes = [4, 7, 1, 1, b'x', 1, b'g', 1, 0, 0, 0, 0x40, 1, 1, 0, 0, 0, 0x41, 0, 0, 0, 0x42];
    let offer = Offer::new(&["x"], "g", &[2.0], &[range]);
    assert_bytes(Message::Offer { sensor: 7, offer }, &bytes);
}

#[test]
fn orders() {
    assert_bytes(Order::Learn { windows: Some(60), force: false }, &[0, 1, 60, 0]);
    assert_bytes(Order::Relearn { windows: 40, force: true }, &[1, 40, 1]);
    assert_bytes(Order::Keep, &[2]);
    assert_bytes(Order::Listen(Topic::Lesson), &[4, 4]);
    assert_bytes(Order::Acknowledge, &[5]);
    let signed = Order::Forget.to_sign(Challenge { chip: 7, orders: 8 });
    assert_eq!(signed, b"\x0cmisfit order\x07\x08\x03");
    let longest = Order::Learn { windows: Some(u16::MAX), force: true };
    assert!(longest.to_sign(Challenge { chip: u64::MAX, orders: u64::MAX }).len() > 33);
}

#[test]
fn replies() {
    let status = BoardStatus {
        board: "b".try_into().unwrap(),
        uptime_ms: 7,
        model: Ok(Running {
            id: 8,
            settings: Some(SETTINGS),
            is_blank: false,
            lesson: LessonState::Unsaved,
            report: None,
            gain: 9,
            lesson_rate_hz: None,
        }),
        sensor_fault: Some(SensorFault::WrongIdentity { found: 0xc7 }),
        lock: Some(Lock {
            key: [5; 32],
            signed_at_ms: 6,
            challenge: Challenge { chip: 7, orders: 8 },
        }),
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
    let before_key = [1, 1, b'b', 7, 0, 8, 1, 1, 2, 0, 3, 0, 9, 0, 1, 1, 0xc7, 1];
    let bytes = [&before_key[..], &[5; 32], &[6, 7, 8, 1, 2, 3, 4, 5, 6, 7]].concat();
    assert_bytes(Reply::Status(status), &bytes);
    assert_bytes(Reply::Sensors(7), &[2, 7]);

    let alarm = Alarm { number: 6, from_ms: 7, until_ms: Some(8), worst: verdict() };
    assert_bytes(Reply::Alarm(Some(alarm)), &[&[3, 1, 6, 7, 1, 8], VERDICT_BYTES].concat());
    assert_bytes(Reply::Name("x".try_into().unwrap()), &[4, 1, b'x']);
    assert_bytes(Reply::Cost(Cost { windows: 9, ticks: [1, 2, 3, 4] }), &[5, 9, 1, 2, 3, 4]);
    let piece = AlarmPiece { number: 7, since_reset: true, len: 8, bytes: [9].into() };
    assert_bytes(Reply::AlarmPiece(Some(piece)), &[6, 1, 7, 1, 8, 1, 9]);
    assert_bytes(Reply::Piece([0xff].into()), &[7, 1, 0xff]);
}

/// These bytes lie in flash, so not even a new `VERSION` may change them.
#[test]
fn stored_records() {
    let Verdict { score, anomalous, alarm, status, cause, .. } = verdict();
    let record = AlarmRecord {
        model: 6,
        at_ms: 7,
        score,
        anomalous,
        alarm,
        status,
        cause,
        cause_names: ["x".try_into().unwrap()].into(),
        skipped: 8,
        sensor: Offer::default(),
        tail: AlarmTail::Counts16,
    };
    assert_bytes(record, &[6, 7, 9, 1, 0, 2, 4, 5, 0xff, 0xff, 3, 1, 1, b'x', 8, 0, 0, 0, 0, 1]);
    let (level, rise) = (crate::Level::Danger, crate::Rise::from_bits(200));
    assert_bytes(AlarmTail::Graded { is_16_bit: true, level, rise }, &[2, 1, 3, 200]);

    let preface = Preface { rate_hz: Some(2.0), orders: 7 };
    let record = b"\0\0\0\x40note\x07\0\0\0\0\0\0\0baseline";
    assert_eq!(preface.emit(), record[..16]);
    assert_eq!(Preface::split(record), (preface, &record[16..]));
    assert_eq!(Preface::split(&record[1..]), (Preface::default(), &record[1..]));
}

#[test]
fn lists() {
    assert_tags([Topic::Nothing, Topic::Verdicts, Topic::Samples(SETTINGS)]);
    assert_tags([Mark::Gap, Mark::Restart, Mark::Reset]);
    assert_tags([Seam::None, Seam::Restart, Seam::Loss]);
    {
        use LessonState::*;
        assert_tags([None, Running, Saved, Unsaved, Waiting]);
    }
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
        Superseded,
        OldFormat,
        NoFlash,
    ]);
}

#[test]
fn a_part_from_a_later_version_is_incompatible_and_not_damaged() {
    let error = crate::Error::UnknownPart { part: "score term", tag: 99 };
    assert_eq!(Refusal::from(error), Refusal::Incompatible);
}

#[test]
fn lessons() {
    use crate::LessonOutcome::{Learned, NoRoom, NothingNew, Refused, Running, TooShort};
    assert_tags([Running, Learned, NothingNew, TooShort, NoRoom, Refused]);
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
        louder: crate::Rise::from_bits(7),
        threshold: Score::from_bits(8),
    };
    assert_bytes(report, &[1, 60, 2, 52, 3, 8, 9, 4, 5, 6, 0xff, 7, 8]);
}
