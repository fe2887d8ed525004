//! No command gives a board a model that would leave it blind, or always in alarm.

use misfit_tests::firmware::run;
use misfit_tests::signals::{csv, vibration};

use super::{Virtual, assert_fails, with_fan};

#[test]
fn a_model_whose_events_need_marking_is_refused() {
    let scratch = with_fan();
    scratch.write("told.misfit", include_bytes!("../../../fixtures/models/unreleased/told.misfit"));
    let board = Virtual::start(&scratch, "normal.csv");
    let push = format!("push told.misfit --port {}", board.port);
    for command in
        [&push, "flash told.misfit -o x.hex", "virtual-board normal.csv --model told.misfit"]
    {
        assert_fails(&scratch, command, "cannot tell when one begins");
    }
}

#[test]
fn a_model_in_another_unit_is_refused_and_the_advice_mends_it() {
    let scratch = with_fan();
    let in_mg = vibration(20_000, 23.0, 1).into_iter().map(|row| row.map(|g| 1000.0 * g));
    scratch.write("mg.csv", csv("x,y,z", in_mg));
    let (train, advice) = ("train mg.csv --rate 200 --window 64 -o m", "--scale 0.001 --unit g");
    scratch.run(train);
    assert!(run(&scratch, "flash m -o x.hex").stderr.contains("unless its data was in g"));
    scratch.run(&format!("{train} --unit mg"));
    assert_fails(&scratch, "flash m -o x.hex", advice);
    scratch.run(&format!("{train} {advice}"));
    assert_eq!(run(&scratch, "flash m -o x.hex").stderr, "");
    assert!(scratch.score("m normal.csv").iter().all(|line| !line.alarm));
}
