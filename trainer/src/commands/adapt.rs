//! `misfit adapt`.

use std::path::PathBuf;

use anyhow::Result;
use misfit_core::Detector;
use misfit_core::internals::{Contents, Record, Records, Scale, baseline_in_use};

use super::Data;
use super::normal::{self, Scored};
use crate::model::{ModelFile, Notes, print_lines};
use crate::output::Output;
use crate::stream;
use crate::words;

/// With fewer windows, the average and the threshold would be mostly noise.
const FEWEST_WINDOWS: u16 = 8;
/// With a larger share of its own windows still over the threshold, a lesson has failed.
const MOST_LEFT_OVER: f64 = 0.1;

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
    let output = Output::for_model(&args.output, sources.iter().flat_map(|source| &source.path))?;
    let corpus = normal::read(&file, &sources, &args.data.read)?;
    let sound = Scored::of(&file, &corpus, FEWEST_WINDOWS.into())?.scores.len();
    let windows = sound.min(args.windows.unwrap_or(u16::MAX).into()) as u16;

    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.relearn(windows);
    let mut rows = corpus.replay();
    while detector.is_learning()
        && let Some((_, row)) = rows.next()
    {
        stream::push(&mut detector, &row);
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
    let notes = Notes { relearned_from: windows.into(), ..file.notes() };
    let adapted = ModelFile::build(contents, &notes)?;
    let mut lesson = Scored::of(&adapted, &corpus, 1)?;
    lesson.scores.truncate(windows.into());
    if lesson.share_over() > MOST_LEFT_OVER {
        eprintln!(
            "warning: {} of these windows are still anomalous; relearn from one steady state, or \
             train again with them all",
            words::percent(lesson.share_over())
        );
    }
    output.write(adapted.bytes())?;
    Ok(print_lines(&[
        ("relearned", format!("from {}", words::count(windows.into(), "window"))),
        ("threshold", format!("{} times the trained one", words::number(1.0 / gain))),
    ])?)
}
