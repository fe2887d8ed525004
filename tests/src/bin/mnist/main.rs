//! `cargo xtask mnist`: the classic results, measured on the int8 models that `misfit train` writes.

mod digits;
mod figures;
mod neighbours;
mod pictures;
mod reference;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use misfit_trainer::fit;
use misfit_trainer::model::ModelFile;
use misfit_trainer::progress::Progress;

use digits::Digits;
use figures::Figures;
use reference::ROWS;

/// Trains each model of docs/results.md on MNIST, and compares it with PyTorch's
#[derive(Parser)]
#[command(name = "cargo xtask mnist")]
struct Args {
    /// The folder of MNIST's four gzipped IDX files
    mnist: PathBuf,
    /// The folder of Fashion-MNIST's
    fashion: PathBuf,
    /// Where to write the models and pictures
    #[arg(short, long, default_value = "target/mnist")]
    output: PathBuf,
    /// Only these rows of the table
    #[arg(long, value_delimiter = ',', value_parser = ROWS.map(|row| row.name))]
    only: Vec<String>,
    /// In place of the table, time this many epochs of 784-256-64-8, as epoch.py does for PyTorch
    #[arg(long, value_name = "N")]
    time_epochs: Option<usize>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let digits = Digits::load(&args.mnist, &args.fashion)?;
    if let Some(epochs) = args.time_epochs {
        return time_epochs(&digits, epochs);
    }
    std::fs::create_dir_all(&args.output)?;

    let (mut table, mut misses) = (Vec::new(), Vec::new());
    let wanted = |name: &str| args.only.is_empty() || args.only.iter().any(|only| only == name);
    for row in ROWS.iter().filter(|row| wanted(row.name)) {
        let model = args.output.join(format!("{}.misfit", row.name));
        misfit(&format!("train {}", row.flags), &[&digits.training_file], &model)?;
        let figures = Figures::measure(&ModelFile::load(&model)?, &digits)?;
        pictures::draw(row, &model, &digits)?;
        table.push(row.beside(&figures));
        misses.extend(row.misses(&figures).map(|miss| format!("{}: {miss}", row.name)));
    }
    if args.only.is_empty() {
        let (accuracy, seconds) = neighbours::classify(&digits, &digits.training, &digits.test);
        table.push(format!("| raw pixels | | | {accuracy:.1} | {seconds:.1} | | | | |"));
    }
    println!("\n{}\n{}", reference::HEADER, table.join("\n"));
    ensure!(misses.is_empty(), "targets were missed: {}", misses.join("; "));
    Ok(())
}

/// Runs `misfit WORDS INPUTS -o OUTPUT`.
fn misfit(words: &str, inputs: &[&Path], output: &Path) -> Result<()> {
    let mut command = misfit_tests::misfit();
    command.args(words.split(' ')).args(inputs).arg("-o").arg(output).stdout(std::io::stderr());
    ensure!(command.status()?.success(), "misfit {words} failed");
    Ok(())
}

fn time_epochs(digits: &Digits, epochs: usize) -> Result<()> {
    let rows = &digits.training / 255.0;
    let options =
        fit::FitOptions { layers: vec![256, 64, 8], epochs: Some(epochs), ..<_>::default() };
    let examples = fit::Examples { training: rows.view(), validation: rows.view(), is_image: true };
    let mut started = Instant::now();
    fit::descent::fit(&options, examples, None, &mut |progress| {
        let Progress::Epoch(epoch) = progress else { return Ok(()) };
        println!("epoch {}: {:.2} s", epoch.number, started.elapsed().as_secs_f32());
        started = Instant::now();
        Ok(())
    })?;
    Ok(())
}
