//! Boards in Renode, as the scripts in `tests/renode` set them up.
//!
//! Everything here waits on emulated time, so a busy computer only makes it take longer.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::{Deref, DerefMut};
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

/// A running board. Its serial port is `port` in the scratch folder.
pub struct Renode {
    process: Child,
    lines: Receiver<String>,
    log: PathBuf,
    /// Prints the emulated time. It follows each command, whose end its answer shows.
    clock: &'static str,
    /// The emulated time at the last command.
    pub seconds: f64,
}

impl Renode {
    /// Starts the board of a `script`, with each of its variables set to a file in `scratch`.
    pub fn start(
        scratch: &Scratch,
        script: &str,
        files: &[(&str, &str)],
        clock: &'static str,
    ) -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("renode").join(script);
        let log = scratch.path("renode.log");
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
        let mut board = Self { process, lines, log: log.clone(), clock, seconds: 0.0 };
        let set =
            |(name, file): &(&str, &str)| format!("${name}={}; ", quoted(&scratch.path(file)));
        let variables = String::from_iter(files.iter().chain(&[("port", "port")]).map(set));
        board.run(&format!(
            "logFile {} true; {variables}include {}",
            quoted(&log),
            quoted(&script)
        ));
        board.run("start");
        board
    }

    /// Runs a command of Renode's monitor, and gives what it printed.
    #[track_caller]
    pub fn run(&mut self, command: &str) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{command}\n{}", self.clock).unwrap();
        let mut printed = Vec::new();
        let next = || self.lines.recv_timeout(PATIENCE).expect("Renode answers").trim().to_owned();
        loop {
            match next() {
                line if line.ends_with(self.clock) => break,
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

    /// Lets emulated time pass.
    pub fn pass(&mut self, seconds: f64) {
        self.run("");
        let end = self.seconds + seconds;
        self.wait(seconds + LIMIT_SECONDS, "time passes", |board| board.seconds >= end);
    }

    /// Waits until something is `done`, for a minute of emulated time.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, done: impl FnMut(&mut Self) -> bool) {
        self.wait(LIMIT_SECONDS, what, done);
    }

    #[track_caller]
    fn wait(&mut self, seconds: f64, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        self.run("");
        let (end, mut moved) = (self.seconds + seconds, Instant::now());
        while !done(self) {
            let before = self.seconds;
            assert!(before < end, "never true: {what}");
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

impl Drop for Renode {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The micro:bit v2.
pub struct Microbit(Renode);

impl Microbit {
    /// Starts one that was programmed with the file `hex`.
    pub fn start(scratch: &Scratch, hex: &str) -> Self {
        Self(Renode::start(scratch, "microbit-v2.resc", &[("hex", hex)], "pins Seconds"))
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

    /// Holds down the buttons whose letters are named, and returns once they are up again.
    pub fn press(&mut self, buttons: &str, seconds: f64) {
        self.run(&format!("pins Press \"{buttons}\" {seconds}"));
        self.pass(seconds);
    }

    /// Waits until the LEDs' picture, five rows with slashes between them, is one that is `wanted`.
    #[track_caller]
    pub fn wait_for_leds(&mut self, what: &str, wanted: impl Fn(&str) -> bool) {
        let mut seen = String::new();
        self.wait_until(what, |board| {
            let leds = board.run("pins Leds");
            if leds != std::mem::replace(&mut seen, leds.clone()) {
                println!("{leds} at {:.1} s", board.seconds);
            }
            wanted(&leds)
        });
    }
}

impl Deref for Microbit {
    type Target = Renode;

    fn deref(&self) -> &Renode {
        &self.0
    }
}

impl DerefMut for Microbit {
    fn deref_mut(&mut self) -> &mut Renode {
        &mut self.0
    }
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.display())
}
