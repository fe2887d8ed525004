//! The commands for boards, against freshly built firmware under QEMU on a pseudo-terminal. This file
//! has what the tests share.

mod capture;
mod keys;
mod lessons;
mod line;
mod suitability;
mod watching;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use misfit_tests::firmware::{self, run, try_run};
use misfit_tests::qmp::Qmp;
use misfit_tests::{Scratch, signals};
use misfit_trainer::device::{Firmware, VirtualBoard};
use serde_json::Value;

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

/// The healthy machine, shaking four times as hard.
pub fn failing(rows: usize, rate_hz: f64) -> String {
    let rows = signals::vibration(rows, 23.0, 6).into_iter().zip(0..);
    let row = |([x, y, z], row): ([f64; 3], u32)| {
        [f64::from(row) / rate_hz, 4.0 * x, 4.0 * y, 4.0 * (z - 1.0) + 1.0]
    };
    signals::csv("# full scale: 4 g\ntime,x,y,z", rows.map(row))
}

fn with_qmp(scratch: &Scratch, model: &str) -> (VirtualBoard, Qmp) {
    let mut image =
        Firmware::VIRTUAL_BOARD.image_in(&firmware::folder_with(&["virtual-board"])).unwrap();
    image.set_model(&scratch.read(model)).unwrap();
    Qmp::start(scratch, &image, &["-device", "lsm303dlhc_mag,bus=i2c,address=0x1e,id=mag"])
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
