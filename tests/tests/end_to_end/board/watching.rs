//! A board's verdicts, as `misfit monitor` and its LED show them.

use std::fs::File;

use misfit_tests::firmware::{eventually, run};
use misfit_tests::{Scratch, signals};
use serde_json::{Value, json};

use super::{Virtual, magnetic_model, monitor, recording, with_fan, with_qmp};

#[test]
fn live_verdicts_equal_those_of_score_on_a_capture() {
    // No multiple of the hop or of a batch, so windows end everywhere in a batch.
    const PASS: usize = 1501;
    let scratch = with_fan();
    scratch.run("train normal.csv --columns z,x --window 64 --hop 13 --kind pca -o zx.misfit");
    // Seven digits put many values within a float's rounding of halfway between two steps.
    let mut noise = signals::noise(5);
    let mut rows = [signals::vibration(1000, 23.0, 3), signals::vibration(501, 71.0, 4)].concat();
    rows.as_flattened_mut().iter_mut().for_each(|g| *g += 0.001 * noise());
    scratch.write("played.csv", signals::csv("x,y,z", rows));
    let board = Virtual::start(&scratch, "played.csv --rate 200 --speed 10");
    let port = &board.port;
    let _attached = File::open(port).unwrap();
    run(&scratch, &format!("capture --port {port} --seconds 16 -o got.csv"));

    // The time column skips where the recording starts again, and one whole pass follows.
    let got = String::from_utf8(scratch.read("got.csv")).unwrap();
    let lines = Vec::from_iter(got.lines());
    let (head, rows) = lines.split_at(2);
    let time = |row: &str| row.split(',').next().unwrap().parse::<f64>().unwrap();
    let start = 1 + rows.windows(2).position(|r| time(r[1]) - time(r[0]) > 0.01).unwrap();
    scratch.write("pass.csv", [head, &rows[start..][..PASS], &[""]].concat().join("\n"));
    let expected = scratch.score("zx.misfit pass.csv");
    assert!(expected.iter().any(|line| line.alarm) && expected.iter().any(|line| !line.anomaly));

    for (model, expected) in [("zx", expected), ("fan", scratch.score("fan.misfit pass.csv"))] {
        run(&scratch, &format!("push {model}.misfit --port {port}"));
        let lines = monitor(&scratch, port, 2 * expected.len() + 1);
        let row = |line: &Value| Some(line["sample"].as_u64()? as usize % PASS);
        // The model started in the middle of a pass, so its windows line up from the next one.
        let start = 1 + lines.windows(2).position(|pair| row(&pair[1]) < row(&pair[0])).unwrap();
        assert!(lines.len() - start >= expected.len());
        for (live, line) in lines[start..].iter().zip(&expected) {
            let bits = live["score"].as_f64().unwrap() as f32 * 65536.0;
            assert_eq!((row(live), &live["anomaly"]), (Some(line.row), &json!(line.anomaly)));
            // `score` cuts to five decimals, which still tell any two scores apart.
            assert_eq!((line.score * 65536.0 - 1e-6).ceil() as f32, bits, "{model}: {live}");
        }
    }
}

#[test]
fn monitor_begins_with_the_alarms_that_nobody_saw() {
    let scratch = with_fan();
    scratch.write("fault.csv", recording(600, 71.0, 1.0, 3));
    let board = Virtual::start(&scratch, "fault.csv normal.csv --model fan.misfit --speed 10");
    let worst = scratch.score("fan.misfit fault.csv").into_iter().filter(|line| line.alarm);
    let worst = worst.max_by(|a, b| a.score.total_cmp(&b.score)).unwrap();

    let lines = eventually("the alarm ends", || {
        Some(monitor(&scratch, &board.port, 2)).filter(|lines| lines[0]["until"].is_number())
    });
    assert_eq!([&lines[0]["event"], &lines[lines.len() - 1]["event"]], ["alarm", "verdict"]);
    assert_eq!(lines[0]["cause"], json!(Vec::from_iter(worst.cause.split(" + "))));
    assert!((lines[0]["score"].as_f64().unwrap() / worst.score - 1.0).abs() < 1e-5);
}

#[test]
fn readings_on_the_i2c_bus_raise_the_alarm() {
    let scratch = Scratch::default();
    magnetic_model(&scratch, "field.misfit", 1);
    let (board, mut qmp) = with_qmp(&scratch, "field.misfit");
    qmp.set_field([20.0, 30.0, 40.0]);
    eventually("the alarm is off", || (!qmp.alarm_led()).then_some(()));
    let captured = run(&scratch, &format!("capture --port {} --seconds 0.1", board.port)).stdout;
    assert!(
        captured.starts_with(
            "# full scale: 130 µT\n# count size: 0.001\ntime,x,y,z\n0.000000,20,30,40\n"
        )
    );

    qmp.set_field([20.0, 30.1, 40.0]);
    eventually("the alarm is off", || (!qmp.alarm_led()).then_some(()));
    qmp.set_field([20.0, 30.0, 47.0]);
    eventually("the alarm is on", || qmp.alarm_led().then_some(()));
    let last = monitor(&scratch, &board.port, 1).pop().unwrap();
    assert_eq!(
        (&last["alarm"], &last["status"], &last["cause"][0]),
        (&json!(true), &json!("ok"), &json!("z"))
    );
}
