//! `misfit decode`.

use std::path::PathBuf;

use anyhow::Result;
use misfit_core::Detector;

use super::destination::Destination;
use super::picture::Picture;
use super::table::{Table, feature_names, numbered};
use crate::commands::warn;
use crate::data::{self, ReadOptions, Recording, Wanted};
use crate::model::ModelFile;
use crate::words;

/// Write the example that each code stands for
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit decode pump.misfit codes.csv -o features.csv")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// One code a row, as `encode` writes them; `-` is standard input
    #[arg(required = true)]
    codes: Vec<PathBuf>,
    /// The columns that hold the code, by name or by number from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// A .csv, .npy or .png file [default: CSV on standard output]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let sources = data::sources(&args.codes)?;
    let destination =
        Destination::new(args.output.as_deref(), &args.model, &sources, Picture::of(&file))?;

    let model = file.model();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let options = ReadOptions { columns: args.columns, ..ReadOptions::default() };
    let wanted =
        Wanted { names: numbered("code", &model), count: model.code_len(), ..Wanted::default() };
    let (step, mut clipped) = (model.code_step(), 0);
    let reach = -f32::from(i16::MIN) * step;
    let mut table = Table::new(feature_names(&model));
    for source in &sources {
        let mut recording = Recording::open(source, &options, Some(&wanted))?;
        while let Some(row) = recording.next_row()? {
            let features = table.add_row();
            if row.values.iter().all(|value| value.is_finite()) {
                clipped += usize::from(row.values.iter().any(|value| value.abs() > reach));
                let code = Vec::from_iter(row.values.iter().map(|x| (x / step).round() as i16));
                detector.decode(&code, features)?;
            }
        }
        warn(recording.warnings());
    }
    if clipped > 0 {
        let (codes, reach) = (words::count(clipped, "code"), words::number(reach.into()));
        eprintln!(
            "warning: clipped {codes} to the model's range of ±{reach}; \
             a device's counts must first be multiplied by {step}"
        );
    }
    destination.write(&table)
}
