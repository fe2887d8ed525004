//! What today's code stores must keep opening once it is released. Until then, a change of format may
//! write the fixtures again: their README says how.

use std::os::unix::fs::symlink;

use misfit_core::{Detector, Model, Verdict};
use misfit_tests::Scratch;
use misfit_tests::firmware::run;
use misfit_tests::stored::{self, FIELDS, MODELS};
use misfit_trainer::device::Board;

use crate::board::{assert_fails, recording};
use crate::released_boards::{assert_alarms, assert_scores, boot, fixture, todays_images};

fn with_fixtures() -> Scratch {
    let scratch = Scratch::default();
    symlink(fixture("unreleased"), scratch.path("kept")).unwrap();
    scratch
}

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(&format!("kept/{name}"))).unwrap()
}

#[test]
fn models_give_their_recorded_verdicts_on_the_host_and_the_device() {
    let scratch = with_fixtures();
    for (name, data) in MODELS {
        let recorded = text(&scratch, &format!("{name}.scores.csv"));
        let arguments = format!("kept/{name}.misfit kept/{data} --fields {FIELDS}");
        for command in ["score", "emulate --cpu m4"] {
            let scores = run(&scratch, &format!("{command} {arguments}")).stdout;
            assert_eq!(scores, recorded, "{command} {name}");
        }
    }
}

#[test]
fn a_blank_model_is_still_blank_and_takes_a_lesson() {
    let scratch = with_fixtures();
    assert!(scratch.fail("score kept/blank.misfit kept/played.csv").contains("is blank"));
    scratch.write("normal.csv", recording(6000, 23.0, 0.9, 1));
    scratch.run("adapt kept/blank.misfit normal.csv -o taught");
    let lines = scratch.score("taught kept/played.csv");
    assert!(!lines[0].anomaly && lines.last().unwrap().alarm);
}

#[test]
fn a_lesson_a_history_and_packets_open_whole() {
    let scratch = with_fixtures();
    let [file, lesson, history, packets, played] =
        ["fan.misfit", "lesson.bin", "history.bin", "packets.bin", "played.csv"]
            .map(|name| scratch.read(&format!("kept/{name}")));
    let model = Model::parse(&file).unwrap();
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    detector.restore(&lesson).unwrap();
    detector.resume(&history).unwrap();
    let verdicts = stored::verdicts(&mut detector, &played);
    assert_eq!(stored::table(&verdicts), text(&scratch, "resumed.csv"));

    assert_eq!(packets.len(), 11 * verdicts.len());
    for (packet, verdict) in packets.as_chunks::<11>().0.iter().zip(verdicts) {
        let sent = Verdict::unpack(packet).unwrap();
        let exact = |it: Verdict| (it.anomalous, it.alarm, it.status, it.level, it.state, it.cause);
        assert_eq!(exact(sent), exact(verdict));
        for (sent, score) in [(sent.score, verdict.score), (sent.trend, verdict.trend)] {
            assert!((1.0..1.008).contains(&(sent.to_f32() / score.to_f32())), "{verdict:?}");
        }
        assert!((sent.rise.to_f32() - verdict.rise.to_f32()).abs() <= 0.5, "{verdict:?}");
    }
}

#[test]
fn a_board_boots_with_its_signed_model_its_lessons_and_its_alarms() {
    let scratch = with_fixtures();
    let (board, _attached) = boot(&todays_images(), "unreleased", "unreleased/played.csv");
    assert_scores(&board.port, 1024, "unreleased/verdicts.jsonl");
    assert_alarms(&board.port, "unreleased");
    let lock = Board::open(&board.port).unwrap().status().unwrap().lock.unwrap();
    assert!(lock.challenge.orders >= 2, "the orders for its lessons could be replayed: {lock:?}");

    let push = |name| format!("push kept/{name}.misfit --port {}", board.port);
    assert_fails(&scratch, &format!("{} --force", push("m0")), "was signed later");
    assert!(run(&scratch, &push("fan")).stdout.contains("with what it has learned"));
}
