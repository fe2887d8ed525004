//! `misfit adapt`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use misfit_core::internals::{Contents, Record, Records, Scale, baseline_in_use};
use misfit_core::{Detector, Status};

use super::Data;
use crate::model::{ModelFile, print_lines};
use crate::output::Output;
use crate::stream::{self, Event};
use crate::words;

/// With fewer windows, the average and the threshold would be mostly noise.
const FEWEST_WINDOWS: u16 = 8;

/// Relearn what is normal, exactly as a device does when it is told to
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  misfit adapt pump.misfit after-remounting.csv -o remounted.misfit"
)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    /// Learn from the first N windows only [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(FEWEST_WINDOWS)..))]
    windows: Option<u16>,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, sources) = (file.model(), args.data.sources()?);
    let output = Output::new(&args.output, sources.iter().flat_map(|source| &source.path))?;

    // A lesson's length must be known before it starts, and standard input can be read only once.
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let (mut rows, mut windows, most) = (Vec::new(), 0, args.windows.unwrap_or(u16::MAX));
    stream::feed(&model, &sources, &args.data.read, |event| {
        if let Event::Row(_, row) = event
            && windows < most
        {
            let verdict = stream::push(&mut detector, &row);
            windows += u16::from(verdict.is_some_and(|verdict| verdict.status == Status::Ok));
            rows.push((row.index, row.follows, row.values.to_vec()));
        }
        Ok(())
    })?;
    ensure!(
        windows >= FEWEST_WINDOWS,
        "relearning needs at least {FEWEST_WINDOWS} windows without a sensor fault, and the data has \
         {windows}; record more, or train a new model if readings are out of range"
    );
    detector.relearn(windows);
    for (index, follows, values) in rows {
        stream::push(
            &mut detector,
            &crate::data::Row { index, follows, values: &values, time: None, label: None },
        );
    }

    let (centres, gain) = baseline_in_use(&mut detector);
    let (trained, gain) = (file.contents(), f64::from(gain) / 65536.0);
    let scales = trained
        .scales
        .iter()
        .zip(centres)
        .flat_map(|(scale, &centre)| Scale { centre, ..scale }.emit());
    let scales = Vec::from_iter(scales);
    let mut contents = Contents { scales: Records::new(&scales), ..trained };
    contents.scoring.gain = (contents.scoring.gain as f64 * gain) as u64;
    output.write(ModelFile::build(contents, &file.notes())?.bytes())?;
    Ok(print_lines(&[
        ("relearned", format!("from {}", words::count(windows.into(), "window"))),
        ("threshold", format!("{} times the trained one", words::number(1.0 / gain))),
    ])?)
}
