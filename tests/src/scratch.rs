//! Runs the `misfit` binary in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

/// Cargo hands a test only its own package's binaries, so this asks for the trainer's.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    xtask::workspace::host_binary("misfit", profile).unwrap()
});

/// The `misfit` command, freshly built.
pub fn misfit() -> Command {
    Command::new(&*BINARY)
}

/// A file or folder of the example recordings, such as `train` or `test/normal`.
pub fn example(part: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/wrist-imu").join(part)
}

/// A temporary folder to run `misfit` in. `wrist` in it is the example recordings.
pub struct Scratch(TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status.
    pub status: Option<i32>,
    /// Its results.
    pub stdout: String,
    /// Its warnings and errors.
    pub stderr: String,
}

/// A line of `misfit score`.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are the columns")]
pub struct Line {
    pub file: String,
    pub row: usize,
    pub score: f64,
    pub anomaly: bool,
    pub alarm: bool,
    pub cause: String,
    pub status: String,
}

impl Default for Scratch {
    fn default() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(example(""), folder.path().join("wrist")).unwrap();
        Self(folder)
    }
}

impl Scratch {
    /// Where `name` is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and any folders that it needs.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `misfit` with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = misfit();
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs [`Self::command`], however it ends.
    pub fn try_run(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Outcome {
        let outcome = self.try_run(arguments);
        assert_eq!(outcome.status, Some(0), "misfit {arguments}: {}", outcome.stderr);
        outcome
    }

    /// Runs a command that must fail with status 1, and gives its message.
    #[track_caller]
    pub fn fail(&self, arguments: &str) -> String {
        let outcome = self.try_run(arguments);
        assert_eq!(outcome.status, Some(1), "misfit {arguments}: {}", outcome.stderr);
        outcome.stderr
    }

    /// The seconds, the seconds of CPU time and the most megabytes of memory that a command takes.
    pub fn measure(&self, arguments: &str) -> Result<[f64; 3]> {
        let mut command = self.command(arguments);
        let (start, cpu_before, mut peak_kb) = (Instant::now(), cpu_seconds_of_children()?, 0.0);
        let mut child = command.stdout(Stdio::null()).spawn()?;
        let status = loop {
            // Linux keeps the high-water mark, so only the last moments could be missed.
            let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
            let mark = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
            peak_kb = mark.map_or(Ok(peak_kb), str::parse)?;
            match child.try_wait()? {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        ensure!(status.success(), "misfit {arguments} failed");
        let seconds = start.elapsed().as_secs_f64();
        Ok([seconds, cpu_seconds_of_children()? - cpu_before, peak_kb / 1024.0])
    }

    /// Runs a command that prints JSON.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments).stdout).unwrap()
    }

    /// Runs `misfit score` with these further arguments, on files whose names need no quotes.
    #[track_caller]
    pub fn score(&self, arguments: &str) -> Vec<Line> {
        let stdout = self.run(&format!("score {arguments}")).stdout;
        let mut lines = stdout.lines();
        assert_eq!(lines.next(), Some("file,row,score,anomaly,alarm,cause,status"));
        let parse = |line: &str| {
            let cells: [&str; 7] = Vec::from_iter(line.split(',')).try_into().unwrap();
            let [file, row, score, anomaly, alarm, cause, status] = cells.map(String::from);
            let (row, score) = (row.parse().unwrap(), score.parse().unwrap());
            Line { file, row, score, anomaly: anomaly == "1", alarm: alarm == "1", cause, status }
        };
        lines.map(parse).collect()
    }
}

/// Those of the processes that this one has waited for: Linux's fields 16 and 17, in hundredths.
fn cpu_seconds_of_children() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let ticks = stat.split(' ').skip(15).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / 100.0)
}
