//! `cargo xtask throughput`: the time and memory that `misfit` takes on very large files.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use misfit_tests::Scratch;
use misfit_tests::signals::vibration;

/// A day at 400 Hz.
const TRAINING_ROWS: usize = 35_000_000;
const SCORED_ROWS: usize = 10_000_000;

fn main() -> Result<()> {
    let scratch = Scratch::default();
    write_rows(&scratch, "day.csv", TRAINING_ROWS)?;
    write_rows(&scratch, "long.csv", SCORED_ROWS)?;
    println!("| command | rows | seconds | rows a second | peak memory, MB |");
    println!("| --- | --- | --- | --- | --- |");
    measure(&scratch, "train day.csv --rate 400 -o signal.misfit", TRAINING_ROWS)?;
    measure(&scratch, "score signal.misfit long.csv", SCORED_ROWS)?;
    measure(&scratch, "train long.csv -o table.misfit", SCORED_ROWS)?;
    measure(&scratch, "score table.misfit long.csv", SCORED_ROWS)
}

fn write_rows(scratch: &Scratch, name: &str, rows: usize) -> Result<()> {
    const PIECE: usize = 100_000;
    let mut file = BufWriter::new(File::create(scratch.path(name))?);
    writeln!(file, "x,y,z")?;
    for piece in 0..rows / PIECE {
        for row in vibration(PIECE, 12.0 + (piece % 3) as f64 * 9.0, piece as u64) {
            let [x, y, z] = row.map(|g| (g * 1000.0).round() / 1000.0);
            writeln!(file, "{x},{y},{z}")?;
        }
    }
    Ok(file.flush()?)
}

fn measure(scratch: &Scratch, arguments: &str, rows: usize) -> Result<()> {
    let ([seconds, _, peak], millions) = (scratch.measure(arguments)?, rows as f64 / 1e6);
    println!(
        "| `{arguments}` | {millions} million | {seconds:.1} | {:.1} million | {peak:.0} |",
        millions / seconds
    );
    Ok(())
}
