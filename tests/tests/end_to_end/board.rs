//! The commands for boards, against freshly built firmware under QEMU on a pseudo-terminal.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use misfit_core::link::{LessonState, Order, Topic};
use misfit_tests::firmware::{self, eventually, run, signal, try_run};
use misfit_tests::{Scratch, signals};
use misfit_trainer::device::{Board, Firmware, VirtualBoard};
use serde_json::{Value, json};
use serialport::{SerialPort, TTYPort};

pub fn recording(rows: usize, hz: f64, gravity: f64, seed: u64) -> String {
    let rows = signals::vibration(rows, hz, seed).into_iter().zip(0..);
    let rounded = |g: f64| (g * 1000.0).round() / 1000.0;
    let rows =
        rows.map(|([x, y, z], row)| [f64::from(row) / 200.0, x, y, z + gravity - 1.0].map(rounded));
    signals::csv("# full scale: 4 g\ntime,x,y,z", rows)
}

static FAN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = Scratch::default();
    scratch.write("train.csv", recording(20_000, 23.0, 1.0, 1));
    scratch.run("train train.csv --window 64 --alarm 4/5 -o fan.misfit");
    scratch.read("fan.misfit")
});

pub fn with_fan() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("fan.misfit", &*FAN);
    scratch.write("normal.csv", recording(12_000, 23.0, 1.0, 2));
    scratch
}

/// A running `misfit virtual-board`.
pub struct Virtual {
    process: Child,
    pub port: String,
}

impl Virtual {
    pub fn start(scratch: &Scratch, arguments: &str) -> Self {
        Self::spawn(firmware::command(scratch, &format!("virtual-board {arguments}")))
    }

    pub fn spawn(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { port: lines.next().expect("it prints its port").unwrap(), process }
    }
}

impl Drop for Virtual {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn monitor(scratch: &Scratch, port: &str, windows: usize) -> Vec<Value> {
    let lines = run(scratch, &format!("monitor --port {port} --windows {windows}")).stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn in_alarm(lines: &[Value]) -> usize {
    lines.iter().filter(|line| line["event"] == "verdict" && line["alarm"] == true).count()
}

#[track_caller]
pub fn assert_fails(scratch: &Scratch, arguments: &str, cause: &str) {
    let outcome = try_run(scratch, arguments);
    assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome:?}");
}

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

/// The healthy machine, shaking four times as hard.
pub fn failing(rows: usize, rate_hz: f64) -> String {
    let rows = signals::vibration(rows, 23.0, 6).into_iter().zip(0..);
    let row = |([x, y, z], row): ([f64; 3], u32)| {
        [f64::from(row) / rate_hz, 4.0 * x, 4.0 * y, 4.0 * (z - 1.0) + 1.0]
    };
    signals::csv("# full scale: 4 g\ntime,x,y,z", rows.map(row))
}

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
            qmp.execute("system_reset", json!({}));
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

/// The board's own magnetometer and alarm LED, reached through QEMU's machine protocol.
struct Qmp(BufReader<UnixStream>);

impl Qmp {
    fn execute(&mut self, command: &str, arguments: Value) -> Value {
        let request = json!({ "execute": command, "arguments": arguments });
        self.0.get_mut().write_all(request.to_string().as_bytes()).unwrap();
        let lines = self.0.by_ref().lines();
        let mut replies = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let reply =
            replies.find(|reply| reply["return"] != Value::Null || reply["error"].is_object());
        reply.unwrap().get("return").expect("QEMU accepts it").clone()
    }

    fn set_field(&mut self, microtesla: [f64; 3]) {
        for (axis, value) in ["mag-x", "mag-y", "mag-z"].into_iter().zip(microtesla) {
            let (path, value) = ("/machine/peripheral/mag", (value * 1000.0) as i64);
            self.execute("qom-set", json!({ "path": path, "property": axis, "value": value }));
        }
    }

    fn alarm_led(&mut self) -> bool {
        let line = json!({ "command-line": "xp /1wx 0x40028000" });
        self.execute("human-monitor-command", line).as_str().unwrap().trim().ends_with('1')
    }
}

fn with_qmp(scratch: &Scratch, model: &str) -> (VirtualBoard, Qmp) {
    let mut image =
        Firmware::VIRTUAL_BOARD.image_in(&firmware::folder_with(&["virtual-board"])).unwrap();
    image.set_model(&scratch.read(model)).unwrap();
    let socket = format!("unix:{},server=on,wait=off", scratch.path("qmp").display());
    let sensor = "lsm303dlhc_mag,bus=i2c,address=0x1e,id=mag";
    let board = VirtualBoard::start(&image, &["-device", sensor, "-qmp", &socket]).unwrap();
    let mut qmp = Qmp(BufReader::new(UnixStream::connect(scratch.path("qmp")).unwrap()));
    qmp.execute("qmp_capabilities", json!({}));
    (board, qmp)
}

/// Trains on a field that stays at one value for seconds, since QMP cannot set each sample.
fn magnetic_model(scratch: &Scratch, name: &str, seed: u64) {
    let mut noise = signals::noise(seed);
    let fields = Vec::from_iter((0..200).map(|_| [20.0, 30.0, 40.0].map(|mean| mean + noise())));
    let rows = fields.into_iter().flat_map(|field| [field; 100]);
    scratch.write("field.csv", signals::csv("x,y,z", rows));
    let shape = "--rate 50 --window 1 --features raw --kind pca --alarm 8/10";
    scratch.run(&format!("train field.csv {shape} -o {name}"));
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

/// Copies bytes until either end closes, through `harm`.
fn relay(mut from: TTYPort, mut to: TTYPort, mut harm: impl FnMut(u8) -> Vec<u8> + Send + 'static) {
    from.set_timeout(Duration::from_secs(60)).unwrap();
    thread::spawn(move || {
        let mut buffer = [0; 1024];
        while let Ok(len @ 1..) = from.read(&mut buffer)
            && to.write_all(&Vec::from_iter(buffer[..len].iter().flat_map(|&b| harm(b)))).is_ok()
        {
        }
    });
}

/// Loses, adds to or changes one byte in every `period`.
fn bad_line(period: u32) -> impl FnMut(u8) -> Vec<u8> + Send {
    let mut count = 0;
    move |byte| {
        count += 1;
        match (count % period, count / period % 3) {
            (0, 0) => vec![],
            (0, 1) => [b"<DAPLink:Overflow>\n", &[byte][..]].concat(),
            (0, _) => vec![!byte],
            _ => vec![byte],
        }
    }
}

#[test]
fn a_push_gets_through_noise_and_a_reset() {
    let scratch = Scratch::default();
    magnetic_model(&scratch, "old.misfit", 1);
    magnetic_model(&scratch, "new.misfit", 2);
    let (board, mut qmp) = with_qmp(&scratch, "old.misfit");
    let far = serialport::new(&board.port, 115_200).open_native().unwrap();
    let (near, terminal) = TTYPort::pair().unwrap();
    relay(far.try_clone_native().unwrap(), near.try_clone_native().unwrap(), bad_line(97));
    relay(near, far, bad_line(499));

    let file = scratch.read("new.misfit");
    let mut host = Board::open(&terminal.name().unwrap()).unwrap();
    let mut progress = Vec::new();
    let note = |sent| {
        if progress.is_empty() {
            qmp.execute("system_reset", json!({}));
        }
        progress.push(sent);
    };
    host.push(&file, None, note).unwrap();
    assert_eq!(progress.iter().filter(|&&sent| sent == progress[0]).count(), 2, "{progress:?}");
    let status = host.status().unwrap();
    assert_eq!(status.model.unwrap().id, misfit_core::Model::parse(&file).unwrap().id());
    assert!(host.lost_frames() > 0, "the line did harm");
}

#[test]
fn a_port_with_no_firmware_behind_it_is_named() {
    let (_silent, terminal) = TTYPort::pair().unwrap();
    let monitor = format!("monitor --port {}", terminal.name().unwrap());
    assert_fails(&Scratch::default(), &monitor, "no misfit firmware answers");
}
