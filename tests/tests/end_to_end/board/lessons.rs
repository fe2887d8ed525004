//! Lessons over the line: what keeps one, and what ends one.

use std::fs::File;

use misfit_core::link::{LessonState, Order, Topic};
use misfit_tests::firmware::{eventually, run};
use misfit_trainer::device::Board;

use super::{Virtual, assert_fails, in_alarm, monitor, recording, with_fan};

#[test]
fn relearn_quiets_a_remounted_sensor_and_only_forget_or_force_undoes_it() {
    let scratch = with_fan();
    scratch.write("remounted.csv", recording(12_000, 23.0, 0.9, 4));
    let board = Virtual::start(&scratch, "remounted.csv --model fan.misfit --speed 20");
    let port = &board.port;
    let _attached = File::open(port).unwrap();
    assert!(in_alarm(&monitor(&scratch, port, 20)) >= 16);
    assert!(run(&scratch, &format!("relearn --port {port}")).stdout.contains("learned and saved"));
    assert_eq!(in_alarm(&monitor(&scratch, port, 20)), 0);

    scratch.run("tune fan.misfit --alarm 5/6 -o tuned.misfit");
    scratch.run("train normal.csv --window 32 --kind pca -o other.misfit");
    assert_fails(&scratch, &format!("push other.misfit --port {port}"), "misfit learn --save");
    let save = format!("learn --port {port} --model fan.misfit --save");
    assert_fails(&scratch, &format!("{save} fan.misfit"), "also an input");
    run(&scratch, &format!("{save} taught.misfit"));
    for model in ["fan", "taught", "tuned"] {
        run(&scratch, &format!("push {model}.misfit --port {port}"));
        assert_eq!(in_alarm(&monitor(&scratch, port, 20)), 0, "{model}");
    }
    run(&scratch, &format!("learn --port {port} --forget"));
    assert!(in_alarm(&monitor(&scratch, port, 20)) >= 16);
}

#[test]
fn learn_gives_up_on_a_lasting_fault() {
    let scratch = with_fan();
    scratch.write("stuck.csv", format!("x,y,z\n{}", "0.01,0.02,1.0\n".repeat(20_000)));
    let board = Virtual::start(&scratch, "stuck.csv --rate 200 --model fan.misfit --speed 20");
    assert_fails(&scratch, &format!("learn --port {}", board.port), "in a row were `frozen`");
}

#[test]
fn a_lesson_changes_nothing_if_its_command_is_killed() {
    let scratch = with_fan();
    scratch.write("faster.csv", recording(12_000, 47.0, 1.0, 3));
    let board = Virtual::start(&scratch, "faster.csv --model fan.misfit --speed 10");
    let _attached = File::open(&board.port).unwrap();
    // What a killed command leaves: a lesson that has begun, and no word of farewell.
    let mut host = Board::open(&board.port).unwrap();
    host.listen(Topic::Lesson).unwrap();
    host.order(Order::Learn { windows: Some(20), force: false }).unwrap();
    for state in [LessonState::Waiting, LessonState::None] {
        let has_state = |host: &mut Board| host.status().unwrap().model.unwrap().lesson == state;
        eventually("the lesson ends, and is given up", || has_state(&mut host).then_some(()));
    }
    drop(host);
    assert!(in_alarm(&monitor(&scratch, &board.port, 20)) >= 16);
}
