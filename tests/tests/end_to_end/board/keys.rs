//! A board with a key takes only signed models and orders.

use std::fs::File;

use misfit_tests::firmware::{eventually, run};
use serde_json::json;

use super::{Virtual, assert_fails, failing, in_alarm, monitor, with_fan};

#[test]
fn a_failing_machine_is_acknowledged_only_with_the_key_and_learned_only_by_force() {
    let scratch = with_fan();
    scratch.write("failing.csv", failing(40_000, 200.0));
    scratch.run("keygen key");
    let board = Virtual::start(&scratch, "failing.csv --model fan.misfit --key key.pub --speed 20");
    let (port, _attached) = (&board.port, File::open(&board.port).unwrap());
    let latest = || monitor(&scratch, port, 1).pop().unwrap();
    let verdict = eventually("danger", || Some(latest()).filter(|it| it["level"] == "danger"));
    assert!(verdict["alarm"] == true && verdict["rise"].as_f64() > Some(9.0), "{verdict}");
    let kept = crate::kept_alarms::saved_alarms(&scratch, port).pop().unwrap();
    assert!(kept["level"] == "danger" && kept["rise"].as_f64() >= Some(6.0), "{kept}");

    for lesson in ["learn", "relearn"] {
        assert_fails(&scratch, &format!("{lesson} --port {port} --key key"), "looks like a fault");
    }
    let acknowledge = format!("acknowledge --port {port}");
    assert_fails(&scratch, &acknowledge, "give the secret key with --key");
    assert_eq!(latest()["alarm"], true);
    for said in ["The alarm is off", "has no alarm"] {
        assert!(run(&scratch, &format!("{acknowledge} --key key")).stdout.contains(said));
    }
    let lines = monitor(&scratch, port, 40);
    assert_eq!((in_alarm(&lines), &lines[lines.len() - 1]["level"]), (0, &json!("danger")));

    run(&scratch, &format!("learn --port {port} --key key --force"));
    assert_eq!(latest()["level"], "normal");
}

#[test]
fn a_board_with_a_key_takes_only_signed_models_that_suit_it() {
    let scratch = with_fan();
    scratch.run("keygen ours");
    scratch.run("keygen theirs");
    assert_fails(&scratch, "keygen ours", "ours exists");
    assert_fails(&scratch, "sign fan.misfit --key ours.pub", "not a secret key");
    assert_fails(&scratch, "flash --key ours -o x.hex", "not a public key");

    let board = Virtual::start(&scratch, "normal.csv --key ours.pub");
    // QEMU looks for a new user of its terminal only once a second.
    let _attached = File::open(&board.port).unwrap();
    let push = format!("push fan.misfit --port {}", board.port);
    assert_fails(&scratch, &push, "only signed models");
    scratch.run("sign fan.misfit --key theirs");
    assert_fails(&scratch, &push, "signature is not of this file");
    scratch.run("sign fan.misfit --key ours");
    run(&scratch, &push);
    let forget = format!("learn --forget --port {}", board.port);
    assert_fails(&scratch, &forget, "give the secret key with --key");
    assert_fails(&scratch, &format!("{forget} --key theirs"), "another key");
    run(&scratch, &format!("{forget} --key ours"));

    scratch.run("train wrist/train --kind pca -o wrist.misfit");
    let channels = "channels (ax, ay, az, wx, wy, wz); it has x, y, z";
    assert_fails(&scratch, &format!("push wrist.misfit --port {}", board.port), channels);
    assert_fails(&scratch, "flash wrist.misfit -o x.hex", channels);
}
