//! The functions as C calls them, against the Rust API. The end-to-end tests run real C.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every call passes the test's own buffers")]

use std::ffi::CStr;
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use misfit_core::{Detector, Model, Score, Status};

use crate::baseline::*;
use crate::coding::*;
use crate::learning::*;
use crate::load::*;
use crate::monitoring::*;
use crate::result::misfit_result::{self, *};
use crate::stream::*;
use crate::text::*;
use crate::verdict::{MISFIT_THRESHOLD, misfit_verdict};

static MODEL: &[u8] = misfit_core::include_model!("../../core/src/pump.misfit");

struct Loaded {
    detector: *mut misfit_detector,
    info: misfit_info,
    memory: Vec<u64>,
}

fn load() -> Loaded {
    let (mut info, mut detector) = (unsafe { zeroed::<misfit_info>() }, null_mut());
    assert_eq!(unsafe { misfit_inspect(MODEL.as_ptr(), MODEL.len(), &mut info) }, MISFIT_OK);
    let bytes = MISFIT_STATE_POINTERS * size_of::<usize>() + info.ram_bytes as usize;
    let mut memory = vec![u64::MAX; bytes.div_ceil(8)];
    let start = memory.as_mut_ptr();
    let result = unsafe { misfit_load(MODEL.as_ptr(), MODEL.len(), start, bytes, &mut detector) };
    assert_eq!(result, MISFIT_OK);
    Loaded { detector, info, memory }
}

fn counts(time: i32) -> [i32; 3] {
    [time * 37 % 101, time * time % 83, 1000 + time * 11 % 29]
}

/// Pushes counts up to the next verdict.
fn next(detector: *mut misfit_detector) -> misfit_verdict {
    let mut verdict = unsafe { zeroed() };
    let mut push =
        |time| unsafe { misfit_push_counts(detector, counts(time).as_ptr(), 3, &mut verdict) };
    assert_eq!((0..).map(&mut push).find(|&result| result != MISFIT_OK), Some(MISFIT_VERDICT));
    verdict
}

#[test]
fn an_event_that_is_told_gets_one_verdict() {
    let file = misfit_core::include_model!("../../tests/fixtures/models/unreleased/told.misfit");
    let (mut memory, mut detector) = ([0u64; 1024], null_mut());
    let (start, mut verdict) = (memory.as_mut_ptr(), unsafe { zeroed::<misfit_verdict>() });
    unsafe {
        assert_eq!(misfit_load(file.as_ptr(), file.len(), start, 8192, &mut detector), MISFIT_OK);
        assert_eq!(misfit_start_event(detector), MISFIT_OK);
        assert_eq!(misfit_push(detector, &0.6, 1, &mut verdict), MISFIT_OK);
        assert_eq!(misfit_end_event(detector, &mut verdict), MISFIT_VERDICT);
        assert_eq!(misfit_end_event(detector, &mut verdict), MISFIT_OK);
    }
    assert!(verdict.anomalous);
}

#[test]
fn the_structs_keep_their_sizes() {
    assert_eq!((size_of::<misfit_verdict>(), size_of::<misfit_info>()), (32, 64));
    assert_eq!(MISFIT_THRESHOLD, Score::THRESHOLD.to_bits());
}

#[test]
fn verdicts_and_codes_are_those_of_the_rust_api() {
    let Loaded { detector, info, memory: _memory } = load();
    let model = Model::parse(MODEL).unwrap();
    let mut memory = vec![0; model.ram_bytes()];
    let mut twin = Detector::new(&model, &mut memory).unwrap();
    twin.set_count_size(0.001).unwrap();
    assert_eq!(unsafe { misfit_set_count_size(detector, 0.001) }, MISFIT_OK);

    let mut seen = Vec::new();
    for time in 0..4000 {
        let done = match time {
            300 => (twin.gap(), unsafe { misfit_gap(detector) }).1,
            450 => (twin.restart(), unsafe { misfit_restart(detector) }).1,
            600 => (twin.reset(), unsafe { misfit_reset(detector) }).1,
            700 => (twin.relearn(4), unsafe { misfit_relearn(detector, 4) }).1,
            900 => (twin.set_threshold(2.5), unsafe { misfit_set_threshold(detector, 2.5) }).1,
            1200 => (twin.forget(), unsafe { misfit_forget(detector) }).1,
            _ => MISFIT_OK,
        };
        assert_eq!(done, MISFIT_OK);
        let mut verdict = unsafe { zeroed() };
        let (expected, result) = if time < 1500 {
            let counts = counts(time);
            (twin.push_counts(&counts), unsafe {
                misfit_push_counts(detector, counts.as_ptr(), 3, &mut verdict)
            })
        } else {
            let faults = [(1600, f32::NAN), (1900, 1e9)];
            let x = faults.iter().find(|fault| fault.0 == time).map_or(0.1, |fault| fault.1);
            let readings = [x, 0.0, 1.0];
            (twin.push(&readings), unsafe {
                misfit_push(detector, readings.as_ptr(), 3, &mut verdict)
            })
        };
        assert_eq!(result, if expected.is_some() { MISFIT_VERDICT } else { MISFIT_OK });
        let Some(expected) = expected else { continue };
        assert_eq!(
            (verdict.score, verdict.anomalous, verdict.alarm),
            (expected.score.to_bits(), expected.anomalous, expected.alarm)
        );
        let cause = &verdict.cause[..verdict.cause_count.into()];
        assert_eq!(cause, Vec::from_iter(expected.cause.features()));
        let name = unsafe { CStr::from_ptr(misfit_status_name(verdict.status as u8)) };
        assert_eq!(name.to_str(), Ok(expected.status.name()));
        seen.push(expected.status);

        let mut code = vec![0; info.code_len as usize];
        assert_eq!(unsafe { misfit_encode(detector, code.as_mut_ptr(), code.len()) }, MISFIT_OK);
        assert_eq!(code, twin.code());
        let count = info.feature_count as usize;
        let (mut decoded, mut rebuilt) = (vec![0.0; count], vec![0.0; count]);
        twin.reconstruct(&mut rebuilt).unwrap();
        unsafe { misfit_decode(detector, code.as_ptr(), code.len(), decoded.as_mut_ptr(), count) };
        assert_eq!(decoded, rebuilt);
    }
    use Status::{Frozen, Gap, Invalid, Learning, OutOfRange};
    assert!([Frozen, Gap, Invalid, Learning, OutOfRange].iter().all(|each| seen.contains(each)));
}

#[test]
fn a_block_gives_the_verdicts_of_its_samples() {
    let (single, block) = (load(), load());
    let all = Vec::from_iter((0..200).flat_map(counts));
    let (mut rest, mut length, mut verdict) = (all.as_ptr(), all.len(), unsafe { zeroed() });
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    unsafe {
        misfit_set_count_size(single.detector, 0.001);
        misfit_set_count_sizes(block.detector, [0.001; 3].as_ptr(), 3);
        for sample in all.chunks(3) {
            let result = misfit_push_counts(single.detector, sample.as_ptr(), 3, &mut verdict);
            expected.extend((result == MISFIT_VERDICT).then_some(verdict));
        }
        let torn = misfit_push_block(block.detector, &mut rest, &mut 4, &mut verdict);
        assert_eq!(torn, MISFIT_ERROR_LENGTH);
        while misfit_push_block(block.detector, &mut rest, &mut length, &mut verdict) != MISFIT_OK {
            found.push(verdict);
            assert!(found.len() <= 5);
        }
    }
    assert_eq!((found.len(), rest, length), (5, all.as_ptr_range().end, 0));
    assert_eq!(found, expected);
}

#[test]
fn a_stored_baseline_carries_over_to_a_new_detector() {
    let (first, second) = (load(), load());
    let mut stored = vec![0xff; first.info.baseline_bytes as usize];
    let (start, len) = (stored.as_mut_ptr(), stored.len());
    unsafe {
        misfit_set_count_size(first.detector, 0.001);
        misfit_set_count_size(second.detector, 0.001);
        assert_eq!(misfit_restore(second.detector, start, len), MISFIT_ERROR_FOREIGN_BASELINE);
        misfit_relearn(first.detector, 4);
        assert_eq!(misfit_store(first.detector, start, len), MISFIT_ERROR_NO_BASELINE);
        let learned = [(); 5].map(|()| next(first.detector).learned);
        assert_eq!(learned, [false, false, false, true, false]);
        assert_eq!(misfit_store(first.detector, start, len - 1), MISFIT_ERROR_LENGTH);
        assert_eq!(misfit_store(first.detector, start, len), MISFIT_OK);

        let as_trained = next(second.detector);
        assert_eq!(misfit_restore(second.detector, start, len), MISFIT_OK);
        misfit_reset(first.detector);
        misfit_reset(second.detector);
        let relearned = next(second.detector);
        assert_eq!(relearned, next(first.detector));
        assert!(relearned.score < as_trained.score);
    }
}

#[test]
fn health_history_and_features_are_those_of_the_rust_api() {
    let (Loaded { detector, info, memory: _memory }, woken) = (load(), load());
    let (model, count) = (Model::parse(MODEL).unwrap(), info.feature_count as usize);
    let (mut memory, mut rooms) = (vec![0; model.ram_bytes()], vec![0; 2 * count]);
    let (room, twins_room) = rooms.split_at_mut(count);
    let mut twin = Detector::new(&model, &mut memory).unwrap();
    twin.keep_measured(twins_room).and(twin.set_count_size(0.001)).unwrap();
    unsafe {
        assert_eq!(misfit_keep_features(detector, room.as_mut_ptr(), count), MISFIT_OK);
        misfit_set_count_size(detector, 0.001);
        let verdict = (0..40).map(|_| next(detector)).reduce(|_, later| later).unwrap();
        let twins = (0..40).filter_map(|_| (0..).find_map(|time| twin.push_counts(&counts(time))));
        let expected = twins.last().unwrap();

        let (mut health, mut history) = (zeroed(), [0; MISFIT_HISTORY_BYTES]);
        assert_eq!(
            misfit_resume(woken.detector, history.as_ptr(), 20),
            MISFIT_ERROR_FOREIGN_HISTORY
        );
        assert_eq!(misfit_save_history(detector, history.as_mut_ptr(), 20), MISFIT_OK);
        assert_eq!(misfit_resume(woken.detector, history.as_ptr(), 20), MISFIT_OK);
        assert_eq!(misfit_read_health(woken.detector, &mut health), MISFIT_OK);
        assert_eq!((health.trend, health.warning), (expected.trend.to_bits(), true));

        let (mut packed, mut unpacked) = ([0; MISFIT_PACKED_BYTES], zeroed::<misfit_verdict>());
        assert_eq!(misfit_pack(detector, &verdict, packed.as_mut_ptr(), 11), MISFIT_OK);
        assert_eq!(packed, expected.pack());
        assert_eq!(misfit_unpack(packed.as_ptr(), 11, &mut unpacked, &mut health), MISFIT_OK);
        assert_eq!((unpacked.cause, unpacked.alarm), (verdict.cause, true));
        let short = misfit_unpack(packed.as_ptr(), 10, &mut unpacked, &mut health);
        assert_eq!(short, MISFIT_ERROR_LENGTH);

        let (mut features, mut measured) = (vec![0.0; count], vec![0.0; count]);
        twin.measured(&mut measured).unwrap();
        assert_eq!(misfit_features(detector, features.as_mut_ptr(), count), MISFIT_OK);
        assert_eq!(features, measured);
        assert_eq!(misfit_velocity(detector, 0, &mut 0.0), MISFIT_ERROR_NO_VELOCITY);

        let (mut text, first) = ([0; 200], twin.changes(&expected)[0].unwrap());
        assert_eq!(misfit_feature_name(detector, first.feature, text.as_mut_ptr(), 200), MISFIT_OK);
        let start = format!("{} {first}", CStr::from_ptr(text.as_ptr()).to_str().unwrap());
        assert_eq!(misfit_change_text(detector, &verdict, text.as_mut_ptr(), 200), MISFIT_OK);
        assert!(CStr::from_ptr(text.as_ptr()).to_str().unwrap().starts_with(&start));
    }
}

#[test]
fn a_failed_load_says_why_and_leaves_no_detector() {
    let Loaded { detector: stale, info, mut memory } = load();
    let enough = MISFIT_STATE_POINTERS * size_of::<usize>() + info.ram_bytes as usize;
    let memory = memory.as_mut_ptr();
    let load = |model: &[u8], memory, bytes| {
        let mut detector = stale;
        let result =
            unsafe { misfit_load(model.as_ptr(), model.len(), memory, bytes, &mut detector) };
        assert_eq!(detector.is_null(), result != MISFIT_OK);
        result
    };
    let flipped = |at: usize| [&MODEL[..at], &[MODEL[at] ^ 2], &MODEL[at + 1..]].concat();
    assert_eq!(load(&[MODEL, &[0xff; 99]].concat(), memory, enough), MISFIT_OK);
    assert_eq!(load(&[0xff; 99], memory, enough), MISFIT_ERROR_NOT_A_MODEL);
    assert_eq!(load(&flipped(4), memory, enough), MISFIT_ERROR_VERSION);
    assert_eq!(load(&flipped(99), memory, enough), MISFIT_ERROR_DAMAGED);
    assert_eq!(load(&MODEL[..99], memory, enough), MISFIT_ERROR_TRUNCATED);
    assert_eq!(load(MODEL, null_mut(), enough), MISFIT_ERROR_NULL);
    assert_eq!(load(MODEL, memory.wrapping_byte_add(4), enough - 4), MISFIT_ERROR_MISALIGNED);
    assert_eq!(load(MODEL, memory, enough - 1), MISFIT_ERROR_MEMORY);
    assert_eq!(load(MODEL, memory, 0), MISFIT_ERROR_MEMORY);
    assert_eq!(load(MODEL, memory, usize::MAX), MISFIT_ERROR_LENGTH);
}

#[test]
fn every_pointer_is_checked() {
    let Loaded { detector, info, mut memory } = load();
    let mut buffer = [0u64; 1000];
    let (any, model, size) = (buffer.as_mut_ptr(), MODEL.as_ptr(), MODEL.len());
    let (code, features) = (info.code_len as usize, info.feature_count as usize);
    let odd = any.wrapping_byte_add(1);
    let all = |results: &[misfit_result], error| assert_eq!(results, vec![error; results.len()]);
    unsafe {
        for (bad, error) in [(null_mut(), MISFIT_ERROR_NULL), (odd, MISFIT_ERROR_MISALIGNED)] {
            let results = [
                misfit_inspect(model, size, bad.cast()),
                misfit_load(model, size, memory.as_mut_ptr(), 0, bad.cast()),
                misfit_push(bad.cast(), any.cast(), 3, any.add(9).cast()),
                misfit_push(detector, bad.cast(), 3, any.add(9).cast()),
                misfit_push_counts(detector, any.cast(), 3, bad.cast()),
                misfit_push_block(detector, bad.cast(), &mut 3, any.cast()),
                misfit_push_block_i16(detector, bad.cast(), &mut 3, any.cast()),
                misfit_push_block_i16(detector, &mut bad.cast_const().cast(), &mut 3, any.cast()),
                misfit_set_count_size(bad.cast(), 1.0),
                misfit_set_count_sizes(detector, bad.cast(), 3),
                misfit_gap(bad.cast()),
                misfit_restart(bad.cast()),
                misfit_reset(bad.cast()),
                misfit_relearn(bad.cast(), 4),
                misfit_forget(bad.cast()),
                misfit_set_threshold(bad.cast(), 2.0),
                misfit_store(bad.cast(), any.cast(), 8),
                misfit_restore(bad.cast(), any.cast(), 8),
                misfit_encode(bad.cast(), any.cast(), code),
                misfit_encode(detector, bad.cast(), code),
                misfit_decode(detector, bad.cast(), code, any.cast(), features),
                misfit_decode(detector, any.cast(), code, bad.cast(), features),
                misfit_cause_text(detector, bad.cast(), any.cast(), 8),
                misfit_channel_name(bad.cast(), 0, any.cast(), 8),
                misfit_read_health(detector, bad.cast()),
                misfit_save_history(bad.cast(), any.cast(), 20),
                misfit_resume(bad.cast(), any.cast(), 20),
                misfit_pack(detector, bad.cast(), any.cast(), 11),
                misfit_unpack(model, 11, any.cast(), bad.cast()),
                misfit_keep_features(detector, bad.cast(), features),
                misfit_features(detector, bad.cast(), features),
                misfit_feature_name(bad.cast(), 0, any.cast(), 8),
                misfit_velocity(detector, 0, bad.cast()),
                misfit_change_text(detector, bad.cast(), any.cast(), 8),
            ];
            all(&results, error);
        }
        let nulls = [
            misfit_inspect(null(), size, any.cast()),
            misfit_restore(detector, null(), 8),
            misfit_channel_name(detector, 0, null_mut(), 8),
        ];
        all(&nulls, MISFIT_ERROR_NULL);
        let short = [
            misfit_push(detector, any.cast(), 2, any.add(9).cast()),
            misfit_encode(detector, any.cast(), code - 1),
            misfit_decode(detector, any.cast(), code - 1, any.add(99).cast(), features),
            misfit_decode(detector, any.cast(), code, any.add(99).cast(), features - 1),
            misfit_channel_name(detector, 3, any.cast(), 8),
            misfit_channel_name(detector, 0, any.cast(), 0),
        ];
        all(&short, MISFIT_ERROR_LENGTH);
        assert_eq!(misfit_set_count_size(detector, -1.0), MISFIT_ERROR_COUNT_SIZE);
    }
}

#[test]
fn text_is_cut_between_characters_and_always_terminated() {
    let loaded = load();
    let last = loaded.info.feature_count as u16 - 1;
    let verdict = misfit_verdict { cause: [last, 0, 0], cause_count: 2, ..unsafe { zeroed() } };
    let whole = format!("{} + x level", Model::parse(MODEL).unwrap().feature_name(last));
    assert!(!whole.is_ascii());
    for len in 1..=whole.len() + 1 {
        let mut text = vec![b'#'; len + 1];
        let result =
            unsafe { misfit_cause_text(loaded.detector, &verdict, text.as_mut_ptr().cast(), len) };
        assert_eq!(result, if len > whole.len() { MISFIT_OK } else { MISFIT_ERROR_TEXT_CUT });
        let written = CStr::from_bytes_until_nul(&text).unwrap().to_str();
        assert_eq!((written, text[len]), (Ok(&whole[..whole.floor_char_boundary(len - 1)]), b'#'));
    }
    let mut name = *b"##";
    unsafe { misfit_channel_name(loaded.detector, 2, name.as_mut_ptr().cast(), 2) };
    assert_eq!(&name, b"z\0");
}

#[test]
fn an_added_state_is_reported_stored_and_restored() {
    let Loaded { detector: small, info, memory: _memory } = load();
    assert_eq!(unsafe { misfit_learn(small, 0) }, MISFIT_ERROR_MEMORY);
    let bytes = MISFIT_STATE_POINTERS * size_of::<usize>() + info.learning_ram_bytes as usize;
    let (mut memory, mut detector) = (vec![u64::MAX; bytes.div_ceil(8)], null_mut());
    let mut stored = vec![0xff; info.learning_baseline_bytes as usize];
    unsafe {
        misfit_load(MODEL.as_ptr(), MODEL.len(), memory.as_mut_ptr(), bytes, &mut detector);
        misfit_set_count_size(detector, 0.001);
        let (mut lesson, mut is_blank) = (zeroed(), true);
        assert_eq!((misfit_is_blank(detector, &mut is_blank), is_blank), (MISFIT_OK, false));
        assert_eq!(misfit_read_lesson(detector, &mut lesson), MISFIT_ERROR_NO_BASELINE);
        assert!(next(detector).anomalous);

        assert_eq!(misfit_learn(detector, 0), MISFIT_OK);
        (0..80).for_each(|_| assert!(!next(detector).learned));
        assert_eq!(misfit_finish_learning(detector), MISFIT_OK);
        assert_eq!(misfit_read_lesson(detector, &mut lesson), MISFIT_OK);
        assert_eq!(lesson.outcome, misfit_outcome::MISFIT_OUTCOME_LEARNED);
        assert_eq!((lesson.windows, lesson.states), (80, 1));
        assert!(lesson.settled && lesson.differs_grossly && lesson.cause_count > 0);

        assert_eq!(misfit_store(detector, stored.as_mut_ptr(), stored.len()), MISFIT_OK);
        misfit_forget(detector);
        assert!(next(detector).anomalous);
        assert_eq!(misfit_restore(small, stored.as_ptr(), stored.len()), MISFIT_ERROR_MEMORY);
        assert_eq!(misfit_restore(detector, stored.as_ptr(), stored.len()), MISFIT_OK);
        assert!(!next(detector).anomalous);
    }
}
