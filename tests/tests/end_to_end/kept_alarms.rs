//! `misfit alarms`, against the virtual board.

use misfit_tests::Scratch;
use misfit_tests::firmware::{eventually, run};
use serde_json::{Value, json};

use crate::board::{Virtual, recording, with_fan};

/// The lines of `misfit alarms --save alarms`.
pub fn saved_alarms(scratch: &Scratch, port: &str) -> Vec<Value> {
    let lines = run(scratch, &format!("alarms --port {port} --save alarms")).stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `misfit score` must find in an alarm's file just what the board did.
#[track_caller]
pub fn assert_scores_alike(scratch: &Scratch, model: &str, alarm: &Value) {
    let scored = scratch.score(&format!("{model} {}", alarm["file"].as_str().unwrap()));
    let [line] = &scored[..] else { panic!("one window gave {scored:?}") };
    assert!(line.anomaly && (alarm["score"].as_f64().unwrap() / line.score - 1.0).abs() < 1e-5);
    assert_eq!(alarm["cause"], json!(Vec::from_iter(line.cause.split(" + "))));
}

#[test]
fn a_false_alarm_becomes_a_file_for_score_eval_and_train() {
    let scratch = with_fan();
    scratch.write("other-speed.csv", recording(400, 71.0, 1.0, 3));
    scratch.write("pause.csv", recording(600, 23.0, 1.0, 4));
    let board = Virtual::start(&scratch, "other-speed.csv pause.csv --model fan.misfit --speed 10");
    let enough = |alarms: &Vec<Value>| alarms.len() >= 3;
    let alarms =
        eventually("it flaps", || Some(saved_alarms(&scratch, &board.port)).filter(enough));
    for (alarm, number) in alarms.iter().zip(0..).take(3) {
        assert_eq!((&alarm["number"], &alarm["samples"]), (&json!(number), &json!(64)));
        assert!(alarm["seconds_ago"].is_number());
        assert_scores_alike(&scratch, "fan.misfit", alarm);
    }

    // They outlast their model, and saving them again changes nothing.
    let file = alarms[0]["file"].as_str().unwrap();
    let noted = [&b"# the belt was loose\n"[..], &scratch.read(file)].concat();
    scratch.write(file, &noted);
    scratch.run("train normal.csv --window 32 --kind pca -o other.misfit");
    run(&scratch, &format!("push other.misfit --port {}", board.port));
    let again = saved_alarms(&scratch, &board.port);
    assert_eq!([&again[0]["file"], &again[0]["cause"]], [&alarms[0]["file"], &alarms[0]["cause"]]);
    assert_eq!(scratch.read(file), noted);
    drop(board);

    let first = alarms[0]["file"].as_str().unwrap();
    scratch
        .run(&format!("eval fan.misfit --normal normal.csv --anomaly {first} --report page.html"));
    let windows = |data: &str| {
        let trained = scratch.run(&format!("train {data} --window 64 -o more.misfit"));
        assert!(!trained.stderr.contains("alarm-"), "{}", trained.stderr);
        scratch.score(&format!("more.misfit {first}"))[0].score
    };
    assert!(windows(&format!("normal.csv {first} --keep-all")) < windows("normal.csv"));
}
