//! `misfit capture`: what it records, and what it keeps when something goes wrong.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use misfit_tests::Scratch;
use misfit_tests::firmware::{self, eventually, run, signal};
use misfit_trainer::device::{Firmware, VirtualBoard};

use super::{Virtual, assert_fails, in_alarm, magnetic_model, monitor, with_fan, with_qmp};

#[test]
fn capture_train_push_and_monitor_work_together() {
    let scratch = with_fan();
    let mut board = Virtual::start(&scratch, "normal.csv --speed 20");
    let port = &board.port;
    assert_fails(&scratch, &format!("monitor --port {port}"), "has no model");
    assert_fails(&scratch, &format!("capture --port {port} --rate 400"), "rates are 200 Hz");

    let report = run(&scratch, &format!("capture --port {port} --seconds 30 -o got.csv")).stderr;
    assert!(report.contains("6000 samples (30 s) at 200 Hz") && report.contains("none lost"));
    assert!(report.contains("warning: the sensor did not keep to its rate"), "{report}");
    let text = |name| String::from_utf8(scratch.read(name)).unwrap();
    let (got, played) = (text("got.csv"), text("normal.csv"));
    assert!(got.starts_with("# full scale: 4\n# count size: 0.000001\ntime,x,y,z\n0.000000,"));
    let values = |text: &str| -> String {
        let rows = text.lines().filter(|line| !line.starts_with(['#', 't']));
        let rows = rows.map(|line| line.split_once(',').unwrap().1.to_owned());
        rows.map(|row| format!(",{row},").replace(",-0,", ",0,").replace(",-0,", ",0,")).collect()
    };
    assert!(values(&played).repeat(2).contains(&values(&got)));

    scratch.run("train got.csv --window 64 -o got.misfit");
    run(&scratch, &format!("push got.misfit --port {port}"));
    let lines = monitor(&scratch, port, 50);
    assert_eq!((lines.len(), in_alarm(&lines)), (50, 0));

    signal(board.process.id(), "INT");
    assert!(board.process.wait().unwrap().success());
    assert_fails(
        &scratch,
        &format!("monitor --port {}", scratch.path("none").display()),
        "cannot open",
    );
}

#[test]
fn a_sensors_true_rate_goes_into_captures_and_saved_lessons() {
    let scratch = with_fan();
    let board = Virtual::start(&scratch, "normal.csv --model fan.misfit --speed 1.1");
    let (port, _attached) = (&board.port, File::open(&board.port).unwrap());
    let capture = format!("capture --port {port} --seconds 5 -o got.csv");
    assert!(!run(&scratch, &capture).stderr.contains("warning"));
    let got = scratch.read("got.csv");
    assert_fails(&scratch, &capture, "got.csv exists and would be lost");
    assert_eq!(scratch.read("got.csv"), got);

    scratch.run("train got.csv --window 16 --kind pca -o got.misfit");
    run(&scratch, &format!("relearn --port {port} --windows 24"));
    run(&scratch, &format!("learn --port {port} --save taught.misfit"));
    for model in ["got.misfit", "taught.misfit"] {
        let rate_hz = misfit_core::Model::parse(&scratch.read(model)).unwrap().rate_hz().unwrap();
        assert!((215.0..225.0).contains(&rate_hz), "{model}: {rate_hz} Hz");
    }
    run(&scratch, &format!("push got.misfit --port {port} --force"));
}

#[test]
fn a_reset_during_a_capture_or_a_lesson_is_named() {
    let scratch = Scratch::default();
    magnetic_model(&scratch, "field.misfit", 1);
    let (board, mut qmp) = with_qmp(&scratch, "field.misfit");
    qmp.set_field([20.0, 30.0, 40.0]);
    let _attached = File::open(&board.port).unwrap();
    for (command, status) in [("capture --seconds 4", 0), ("relearn --windows 10000", 1)] {
        let mut command = scratch.command(&format!("{command} --port {}", board.port));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // Nothing outside shows when the command has begun, so the board resets until it has ended.
        while child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1500));
            qmp.reset();
            qmp.set_field([20.0, 30.0, 40.0]);
        }
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{said}");
        assert!(said.contains("the board reset") && !said.contains("about 0"), "{said}");
    }
}

#[test]
fn capture_keeps_what_it_has_on_ctrl_c_or_unplugging() {
    let scratch = with_fan();
    let board = Virtual::start(&scratch, "normal.csv");
    for (status, unplug) in [(0, false), (1, true)] {
        scratch.write("out/got.csv", "old");
        let capture = format!("capture --port {} -o out/got.csv --force", board.port);
        let child = scratch.command(&capture).stderr(Stdio::piped()).spawn().unwrap();
        let files = || fs::read_dir(scratch.path("out")).unwrap().flatten();
        eventually("samples come", || files().find(|f| f.metadata().unwrap().len() > 6000));
        assert_eq!(scratch.read("out/got.csv"), b"old");
        signal(if unplug { board.process.id() } else { child.id() }, "INT");

        let output = child.wait_with_output().unwrap();
        let report = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{report}");
        assert!(report.contains("at 200 Hz, measured"), "{report}");
        assert!(!scratch.score("fan.misfit out/got.csv").is_empty());
        assert_eq!(files().count(), 1);
    }
}

#[test]
fn capture_keeps_its_whole_rows_when_the_disk_fills() {
    let scratch = with_fan();
    let board = Virtual::start(&scratch, "normal.csv --speed 10");
    // A limit on a file's size fails a write as a full disk does, once its signal is ignored.
    let limited = r#"trap "" XFSZ; ulimit -f 40; exec "$0" capture -o got.csv --port "$1""#;
    let mut capture = Command::new("sh");
    capture.args(["-c", limited]).arg(misfit_tests::misfit().get_program()).arg(&board.port);
    let output = capture.current_dir(scratch.path("")).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && report.contains("what it had is kept"), "{report}");

    let got = String::from_utf8(scratch.read("got.csv")).unwrap();
    let rows = got.lines().count() - 3;
    assert!(
        got.ends_with('\n') && report.contains(&format!("Recorded {rows} samples")),
        "{report}"
    );
    assert!(rows > 500 && scratch.run("score fan.misfit got.csv").stderr.is_empty());
}

#[test]
fn a_board_without_its_sensor_says_so() {
    let scratch = Scratch::default();
    let image =
        Firmware::VIRTUAL_BOARD.image_in(&firmware::folder_with(&["virtual-board"])).unwrap();
    let board = VirtualBoard::start(&image, &[]).unwrap();
    scratch.write("got.csv", "old");
    let capture = format!("capture --port {} -o got.csv --force", board.port);
    assert_fails(&scratch, &capture, "the sensor does not answer");
    assert_eq!(scratch.read("got.csv"), b"old");
}
