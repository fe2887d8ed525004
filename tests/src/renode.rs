//! The micro:bit v2 in Renode, as `tests/renode` models it.
//!
//! Everything here waits on emulated time, so a busy computer only makes it take longer.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::Scratch;

/// Wall-clock time after which Renode counts as hung.
const PATIENCE: Duration = Duration::from_secs(180);
/// Emulated time in which the board must do what a test waits for.
const LIMIT_SECONDS: f64 = 60.0;
/// Sent after each command, since its answer shows that the command has ended.
const CLOCK: &str = "pins Seconds";

/// A running board. Its serial port is `port` in the scratch folder.
pub struct Microbit {
    process: Child,
    lines: Receiver<String>,
    log: PathBuf,
    /// The emulated time at the last command.
    pub seconds: f64,
}

impl Microbit {
    /// Starts a board that was programmed with the file `hex`.
    pub fn start(scratch: &Scratch, hex: &str) -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("renode/microbit-v2.resc");
        let [hex, port, log] = [hex, "port", "renode.log"].map(|name| scratch.path(name));
        let mut process = (xtask::setup::renode().unwrap())
            .args(["--console", "--disable-gui", "--plain", "--hide-log"])
            // It keeps its settings and its compiled models in these.
            .env("XDG_CONFIG_HOME", scratch.path(""))
            .env("TMPDIR", scratch.path(""))
            .current_dir(scratch.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        let mut board = Self { process, lines, log: log.clone(), seconds: 0.0 };
        let [hex, port, log, script] = [hex, port, log, script].map(|path| quoted(&path));
        board.run(&format!("logFile {log} true; $hex={hex}; $port={port}; include {script}"));
        board.run("start");
        board
    }

    /// Runs a command of Renode's monitor, and gives what it printed.
    #[track_caller]
    pub fn run(&mut self, command: &str) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{command}\n{CLOCK}").unwrap();
        let mut printed = Vec::new();
        let next = || self.lines.recv_timeout(PATIENCE).expect("Renode answers").trim().to_owned();
        loop {
            match next() {
                line if line.ends_with(CLOCK) => break,
                // The prompt, and the command again.
                line if line.starts_with('(') => {}
                line => printed.push(line),
            }
        }
        let (printed, clock) = (printed.join("\n"), next());
        assert!(!printed.contains("error"), "{command}: {printed}");
        self.seconds = clock.parse().unwrap_or_else(|_| panic!("{command}: {printed}\n{clock}"));
        printed
    }

    /// A count of the model's, such as `sensor Overwritten`.
    pub fn count(&mut self, property: &str) -> u64 {
        u64::from_str_radix(self.run(property).trim_start_matches("0x"), 16).unwrap()
    }

    /// A truth of the model's, such as `pins Ring0`.
    pub fn is(&mut self, property: &str) -> bool {
        self.run(property).to_lowercase().parse().unwrap()
    }

    /// Has the `sensor` play a CSV file, or the `microphone` a WAV file.
    pub fn play(&mut self, part: &str, file: &Path) {
        self.run(&format!("{part} Load {}", quoted(file)));
    }

    /// Programs the board anew, as its USB drive does.
    pub fn program(&mut self, hex: &Path) {
        self.run(&format!("pause; nvmc EraseAll; sysbus LoadHEX {}; machine Reset", quoted(hex)));
        self.run("start");
    }

    /// Lets emulated time pass.
    pub fn pass(&mut self, seconds: f64) {
        self.run("");
        let end = self.seconds + seconds;
        self.wait(seconds + LIMIT_SECONDS, "time passes", |board| board.seconds >= end);
    }

    /// Holds down the buttons whose letters are named, and returns once they are up again.
    pub fn press(&mut self, buttons: &str, seconds: f64) {
        self.run(&format!("pins Press \"{buttons}\" {seconds}"));
        self.pass(seconds);
    }

    /// Waits until the LEDs' picture, five rows with slashes between them, is one that is `wanted`.
    #[track_caller]
    pub fn wait_for_leds(&mut self, what: &str, wanted: impl Fn(&str) -> bool) {
        self.wait(LIMIT_SECONDS, what, |board| wanted(&board.run("pins Leds")));
    }

    #[track_caller]
    fn wait(&mut self, seconds: f64, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        self.run("");
        let (end, mut moved) = (self.seconds + seconds, Instant::now());
        while !done(self) {
            let before = self.seconds;
            assert!(before < end, "never true: {what}; the LEDs show {}", self.run("pins Leds"));
            thread::sleep(Duration::from_millis(50));
            self.run("");
            if self.seconds > before {
                moved = Instant::now();
            }
            assert!(moved.elapsed() < PATIENCE, "emulated time stands still");
        }
    }

    /// What the models have objected to.
    pub fn errors(&self) -> Vec<String> {
        let log = fs::read_to_string(&self.log).unwrap();
        // Renode's PPI looks for the radio and for RTC0, which the model leaves out.
        let counts = |line: &&str| line.contains("[ERROR]") && !line.contains("register PPI");
        log.lines().filter(counts).map(String::from).collect()
    }
}

impl Drop for Microbit {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.display())
}
