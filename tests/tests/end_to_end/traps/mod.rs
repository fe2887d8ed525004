//! Made-up situations in which a detector goes blind or cries wolf, with the right answers.
//!
//! They hold for any seed: `TRAP_SEED=7 cargo test --workspace --test end_to_end traps::` tries another.

mod bad_data;
mod changes;
mod context;
mod cycles;
mod events;
mod lessons;
mod levels;
mod promises;
mod states;

use std::cell::RefCell;
use std::f64::consts::TAU;

use clap::Parser;
use misfit_core::Verdict;
use misfit_tests::signals::noise;
use misfit_trainer::data::{Dataset, MemoryTable, ReadOptions, Source};
use misfit_trainer::model::ModelFile;
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, TrainOptions};
use ndarray::Array2;

type Row = [f64; 3];

/// Makes recordings, each with noise of its own.
struct Sensor(RefCell<Box<dyn FnMut() -> f64>>);

impl Sensor {
    fn new() -> Self {
        let seed = std::env::var("TRAP_SEED").map_or(0, |seed| seed.parse().unwrap());
        Self(RefCell::new(Box::new(noise(seed))))
    }

    /// Rows that `row` makes from their index and three standard normal numbers.
    fn rows(&self, count: usize, mut row: impl FnMut(usize, Row) -> Row) -> Vec<Row> {
        let mut noise = self.0.borrow_mut();
        (0..count).map(|index| row(index, [noise(), noise(), noise()])).collect()
    }

    /// A temperature near `degrees`, a pressure and a humidity.
    fn climate(&self, count: usize, degrees: f64) -> Vec<Row> {
        self.rows(count, |_, [a, b, c]| [degrees + a, 5.0 + 0.1 * b, 50.0 + 2.0 * c])
    }

    /// Three axes at 400 Hz, in g, on a machine that turns at `hz` and shakes `size` times as usual.
    fn shaking(&self, count: usize, size: f64, hz: f64) -> Vec<Row> {
        self.rows(count, |index, noise| {
            [0, 1, 2].map(|axis| {
                let wave = (TAU * hz * index as f64 / 400.0 + axis as f64).sin();
                [0.0, 0.0, 1.0][axis] + size * [0.2, 0.1, 0.05][axis] * wave + 0.02 * noise[axis]
            })
        })
    }

    fn healthy(&self, count: usize) -> Vec<Row> {
        self.shaking(count, 1.0, 47.0)
    }

    /// The healthy machine with a new, faint tone on one axis.
    fn whining(&self, count: usize) -> Vec<Row> {
        let tone = |index: usize| 0.05 * (TAU * 130.0 * index as f64 / 400.0).sin();
        let rows = self.healthy(count).into_iter().enumerate();
        rows.map(|(index, [x, y, z])| [x, y + tone(index), z]).collect()
    }
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    train: TrainOptions,
}

/// A model, with what training said.
struct Trained {
    file: ModelFile,
    warnings: String,
    findings: String,
}

/// The recordings, named `0.csv`, `1.csv` and so on.
fn sources(recordings: &[impl AsRef<[Row]>]) -> Vec<Source> {
    let source = |(index, rows): (usize, &[Row])| {
        let (names, values) =
            (["x", "y", "z"].map(String::from).into(), Array2::from(rows.to_vec()));
        Source::memory(format!("{index}.csv"), MemoryTable { names, values })
    };
    recordings.iter().map(AsRef::as_ref).enumerate().map(source).collect()
}

fn train(rows: &[Row], flags: &str) -> Trained {
    train_on_each(&[rows], flags)
}

fn train_on_each(recordings: &[impl AsRef<[Row]>], flags: &str) -> Trained {
    let flags = Flags::parse_from(["train"].into_iter().chain(flags.split_whitespace()));
    let dataset = Dataset::read(&sources(recordings), &flags.read, &mut ignore).unwrap();
    let trained = tasks::train(&dataset, &flags.train, &mut ignore).unwrap();
    Trained {
        warnings: trained.warnings.iter().map(|warning| format!("{warning}\n")).collect(),
        findings: trained.findings.iter().map(|finding| format!("{finding}\n")).collect(),
        file: trained.file,
    }
}

impl Trained {
    fn verdicts(&self, recordings: &[impl AsRef<[Row]>]) -> Vec<Verdict> {
        let read = ReadOptions::default();
        let scored = tasks::score(&self.file, &sources(recordings), &read, &mut ignore).unwrap();
        scored.windows.iter().map(|window| window.verdict).collect()
    }

    /// The share of windows over the threshold.
    fn over(&self, recordings: &[impl AsRef<[Row]>]) -> f64 {
        let verdicts = self.verdicts(recordings);
        verdicts.iter().filter(|verdict| verdict.anomalous).count() as f64 / verdicts.len() as f64
    }

    #[track_caller]
    fn catches(&self, rows: &[Row]) {
        let share = self.over(&[rows]);
        assert!(share >= 0.9, "only {share} of the windows are caught\n{}", self.warnings);
    }

    #[track_caller]
    fn accepts(&self, rows: &[Row]) {
        let share = self.over(&[rows]);
        assert!(share <= 0.05, "{share} of the windows are false alarms\n{}", self.warnings);
    }

    #[track_caller]
    fn warned(&self, words: &str) {
        assert!(self.warnings.contains(words), "no `{words}` in: {}", self.warnings);
    }

    /// The model after `misfit tune` on `rows`.
    fn tuned(&self, rows: &[Row]) -> Self {
        let read = ReadOptions::default();
        let dataset = tasks::read_for(&self.file, &sources(&[rows]), &read, &mut ignore).unwrap();
        let tuned = tasks::tune(&self.file, Some(&dataset), &<_>::default(), &mut ignore).unwrap();
        let warnings = tuned.warnings.iter().map(|warning| format!("{warning}\n")).collect();
        Self { file: tuned.file, warnings, findings: String::new() }
    }
}
