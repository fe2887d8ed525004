//! `--mqtt` against a real broker on loopback, which the tests start, stop and start again.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::panic::Location;
use std::process::{Child, Command, Stdio};

use misfit_tests::firmware::{self, eventually, signal};
use misfit_tests::{Scratch, signals};
use serde_json::Value;
use xtask::setup::{self, Program};

use crate::board::{self, Virtual, in_alarm, recording, with_fan};
use crate::fleet::add_machine;

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Mosquitto, which keeps its sessions in the scratch folder.
struct Broker<'a> {
    scratch: &'a Scratch,
    port: u16,
    process: Option<Running>,
}

#[track_caller]
fn until(mut holds: impl FnMut() -> bool) {
    eventually(&Location::caller().to_string(), || holds().then_some(()));
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn command(scratch: &Scratch, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    let path = env::var("PATH").unwrap() + ":/usr/sbin";
    command.args(words).env("PATH", path).current_dir(scratch.path("")).stderr(Stdio::null());
    command
}

impl<'a> Broker<'a> {
    /// With a plain listener, and any `more` settings.
    fn new(scratch: &'a Scratch, more: &str) -> Self {
        setup::programs(&[Program::MOSQUITTO]).unwrap();
        let port = free_port();
        // Started by root, it would otherwise become a user who cannot enter the scratch folder.
        let settings = format!(
            "user root\npersistence true\nper_listener_settings true\nlistener {port} 127.0.0.1\n\
             allow_anonymous true\n{more}"
        );
        scratch.write("mosquitto.conf", settings);
        let mut broker = Self { scratch, port, process: None };
        broker.start();
        broker
    }

    fn start(&mut self) {
        let mut mosquitto = command(self.scratch, "mosquitto -c mosquitto.conf");
        self.process = Some(Running(mosquitto.spawn().unwrap()));
        until(|| TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    fn stop(&mut self) {
        let mut process = self.process.take().unwrap();
        signal(process.0.id(), "TERM");
        process.0.wait().unwrap();
    }

    fn flag(&self) -> String {
        format!("--mqtt mqtt://127.0.0.1:{}", self.port)
    }

    /// The topic and the payload of each message that comes within a second.
    fn receive(&self, flags: &str) -> Vec<(String, String)> {
        let line = format!("mosquitto_sub -h 127.0.0.1 -p {} -W 1 -F %t\t%p {flags}", self.port);
        let text =
            String::from_utf8(command(self.scratch, &line).output().unwrap().stdout).unwrap();
        let messages = text.lines().filter_map(|line| line.split_once('\t'));
        messages.map(|(topic, payload)| (topic.into(), payload.into())).collect()
    }

    fn retained(&self) -> BTreeMap<String, String> {
        self.receive("-t # --retained-only").into_iter().collect()
    }

    /// The states since the call before, also those that came while nobody listened.
    fn states(&self) -> Vec<Value> {
        let messages = self.receive("-t misfit/+/state -q 1 -c -i dashboard -R");
        messages.iter().map(|(_, payload)| serde_json::from_str(payload).unwrap()).collect()
    }

    #[track_caller]
    fn wait_until(&self, name: &str, availability: &str) {
        let flags = format!("-t misfit/{name}/availability -C 1");
        until(|| self.receive(&flags).first().is_some_and(|it| it.1 == availability));
    }
}

#[test]
fn each_machine_of_a_fleet_appears_in_home_assistant() {
    let scratch = Scratch::default();
    add_machine(&scratch, "pompe à eau #1+", 12, |_| 12.0);
    scratch.write("plant/bare/1.csv", "1");
    let mut broker = Broker::new(&scratch, "");
    scratch.run(&format!("fleet plant {}", broker.flag()));

    let retained = broker.retained();
    let json = |topic: &str| serde_json::from_str::<Value>(&retained[topic]).unwrap();
    let state = json("misfit/pompe à eau %231%2B/state");
    assert!(state["level"] == "danger" && state["machine"] == "pompe à eau #1+", "{state}");
    assert!(state["velocity"].as_f64() > Some(30.0) && state["timestamp"].as_str() > Some("2025"));
    assert_eq!(json("misfit/bare/state")["level"], "unknown");

    let mut ids = Vec::new();
    for topic in retained.keys().filter(|topic| topic.starts_with("homeassistant/")) {
        let (levels, config) = (Vec::from_iter(topic.split('/')), json(topic));
        assert!(matches!(levels[..], [_, "sensor" | "binary_sensor", _, _, "config"]));
        assert!(
            topic.chars().all(|it| it.is_ascii_alphanumeric() || "/_-".contains(it)),
            "{topic}"
        );
        let text = |key: &str| config[key].as_str().unwrap();
        assert_eq!(retained[text("availability_topic")], "online");
        assert!(text("value_template").contains(&format!("value_json.{}", levels[3])));
        assert!(
            json(text("state_topic")).get(levels[3]).is_some() && config["expire_after"].is_u64()
        );
        ids.push(text("unique_id").to_owned());
    }
    ids.dedup();
    assert_eq!(ids.len(), 10);

    broker.stop();
    let outcome = scratch.try_run(&format!("fleet plant {}", broker.flag()));
    assert!(outcome.status == Some(1) && outcome.stdout.contains("danger"), "{outcome:?}");
}

#[test]
fn a_change_of_level_outlasts_the_broker_and_a_killed_command_goes_offline() {
    let scratch = with_fan();
    let mut broker = Broker::new(&scratch, "");
    broker.states();
    let flags = format!("--fields level {} --name fan", broker.flag());
    let verdicts = scratch.run(&format!("score fan.misfit normal.csv {flags}")).stdout;
    assert_eq!(broker.states().len(), verdicts.lines().count() - 1);

    let mut score = scratch.command(&format!("score fan.misfit - {flags}"));
    score.stdin(Stdio::piped()).stdout(File::create(scratch.path("out")).unwrap());
    let mut score =
        Running(score.stderr(File::create(scratch.path("err")).unwrap()).spawn().unwrap());
    let mut play = |gain: f64, rows: usize| {
        let rows = signals::vibration(rows, 23.0, 3).into_iter().map(|[x, y, z]| [gain * x, y, z]);
        let text = signals::csv("#", rows);
        score.0.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    };
    let text = |name| String::from_utf8(scratch.read(name)).unwrap();
    play(1.0, 3200);
    until(|| !broker.states().is_empty());
    broker.stop();
    until(|| text("err").contains("trying again"));
    play(4.0, 3200);
    play(1.0, 32_000);
    until(|| text("out").contains("danger") && text("out").ends_with("normal\n"));
    broker.start();

    let mut levels = Vec::new();
    until(|| {
        levels.extend(broker.states().iter().map(|state| state["level"].clone()));
        levels.contains(&"danger".into()) && levels.last().unwrap() == "normal"
    });
    broker.stop();
    fs::remove_file(scratch.path("mosquitto.db")).unwrap();
    broker.start();
    broker.wait_until("fan", "online");
    assert_eq!(broker.retained().len(), 7, "a broker that has forgotten is told again");
    drop(score);
    broker.wait_until("fan", "offline");
}

#[test]
fn monitor_outlasts_its_board_and_starts_without_its_broker() {
    let scratch = with_fan();
    let mut broker = Broker::new(&scratch, "");
    broker.stop();
    let plug_in = |board: &Virtual| symlink(&board.port, scratch.path("port")).unwrap();
    let board = Virtual::start(&scratch, "normal.csv --model fan.misfit");
    plug_in(&board);
    let mut monitor =
        firmware::command(&scratch, &format!("monitor --port ./port {} --name fan", broker.flag()));
    let mut monitor =
        Running(monitor.stdout(File::create(scratch.path("out")).unwrap()).spawn().unwrap());
    until(|| !scratch.read("out").is_empty());
    broker.start();
    broker.wait_until("fan", "online");
    // Another test's board may get the same terminal next.
    fs::remove_file(scratch.path("port")).unwrap();
    drop(board);
    broker.wait_until("fan", "offline");
    broker.states();
    scratch.write("odd.csv", recording(12_000, 41.0, 1.0, 3));
    let board = Virtual::start(&scratch, "odd.csv --model fan.misfit");
    until(|| in_alarm(&board::monitor(&scratch, &board.port, 1)) > 0);
    plug_in(&board);
    broker.wait_until("fan", "online");
    assert_eq!(broker.states()[0]["event"], "alarm", "it began while the board was away");

    signal(monitor.0.id(), "INT");
    assert!(monitor.0.wait().unwrap().success());
    let retained = broker.retained();
    let state: Value = serde_json::from_str(&retained["misfit/fan/state"]).unwrap();
    assert!(state["alarm"] == true && state["board"].is_string(), "{state}");
    assert_eq!(retained["misfit/fan/availability"], "offline");
}

#[test]
fn mqtts_checks_the_certificate_and_no_password_is_printed() {
    setup::programs(&[Program::MOSQUITTO]).unwrap();
    let (scratch, port) = (with_fan(), free_port());
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for line in [
        format!("{new} -subj /CN=plant -keyout ca.key -out ca.pem"),
        format!("{new} -subj /CN=other -keyout other.key -out other.pem"),
        format!(
            "{new} -subj /CN=broker -keyout broker.key -out broker.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false"
        ),
        "mosquitto_passwd -c -b passwords ada sesame".into(),
    ] {
        assert!(command(&scratch, &line).status().unwrap().success(), "{line}");
    }
    let secure = "certfile broker.pem\nkeyfile broker.key\npassword_file passwords\n";
    let broker = Broker::new(&scratch, &format!("listener {port} 127.0.0.1\n{secure}"));
    scratch.write("password", "sesame\r\n");

    for (place, flags, password, refusal) in [
        ("ada@127.0.0.1", "--mqtt-ca ca.pem", "sesame", ""),
        ("ada@127.0.0.1", "--mqtt-ca ca.pem --mqtt-password-file password", "wrong", ""),
        ("ada@127.0.0.1", "--mqtt-ca ca.pem", "sesame2", "refused the login"),
        ("ada@127.0.0.1", "--mqtt-ca other.pem", "sesame", "not trusted"),
        ("ada@127.0.0.1", "", "sesame", "trust"),
        ("ada@localhost", "--mqtt-ca ca.pem", "sesame", "not trusted"),
        ("ada:sesame@127.0.0.1", "--mqtt-ca ca.pem", "", "MISFIT_MQTT_PASSWORD"),
    ] {
        let arguments =
            format!("score fan.misfit normal.csv --mqtt mqtts://{place}:{port} {flags}");
        let output =
            scratch.command(&arguments).env("MISFIT_MQTT_PASSWORD", password).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.success(), refusal.is_empty(), "{arguments}: {said}");
        assert!(said.contains(refusal) && !said.contains("sesame"), "{arguments}: {said}");
    }
    assert!(broker.retained().contains_key("misfit/fan/state"));
}
