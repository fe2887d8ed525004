//! `misfit emulate`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use misfit_core::link::Mark;

use super::explain::in_words;
use crate::commands::flags::Fields;
use crate::commands::{Data, print_warnings};
use crate::device::{Emulator, Profile};
use crate::model::ModelFile;
use crate::quantize::Cpu;
use crate::stream::{self, Event, Place, Step, VerdictWriter};

/// Score data on the real firmware under QEMU, with the same output as `score`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit emulate fan.misfit today.csv --cpu m0 --profile")]
pub struct Args {
    /// The model file.
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    /// The processor to emulate.
    #[arg(long, value_enum, default_value_t)]
    cpu: Cpu,
    /// Also print the instructions that a window takes, by stage, on standard error.
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    fields: Fields,
}

pub fn run(args: &Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, sources) = (file.model(), args.data.sources()?);
    let mut emulator = Emulator::start(file.bytes(), args.cpu, args.profile)
        .map_err(|error| in_words(error, Some(&model), None))?;
    let fields = args.fields.chosen();
    let mut out = VerdictWriter::new(&model, &sources, fields, io::stdout().lock());

    let mut device_failed = false;
    let fed = stream::feed(&model, &sources, &args.data.read, &mut print_warnings, |event| {
        forward(&event, &mut emulator, &mut out).inspect_err(|_| device_failed = true)
    });
    // The rows before an unreadable one still get their verdicts, as they do from `score`.
    if !device_failed {
        emulator.flush()?;
        print_verdicts(&mut emulator, &mut out)?;
    }
    fed?;
    out.flush()?;
    if args.profile {
        eprint!("{}", table(&emulator.profile()?));
    }
    Ok(())
}

fn forward(
    event: &Event,
    emulator: &mut Emulator<Place>,
    out: &mut VerdictWriter<impl Write>,
) -> Result<()> {
    let Event::Row(source, Step { row, ends_event }) = event else {
        emulator.flush()?;
        print_verdicts(emulator, out)?;
        return Ok(out.flush()?);
    };
    stream::mark(row).map_or(Ok(()), |mark| emulator.mark(mark))?;
    emulator.push(Place::of(*source, row), row.values)?;
    if *ends_event {
        emulator.mark(Mark::EndEvent)?;
    }
    Ok(print_verdicts(emulator, out)?)
}

fn print_verdicts(
    emulator: &mut Emulator<Place>,
    out: &mut VerdictWriter<impl Write>,
) -> io::Result<()> {
    emulator
        .verdicts()
        .try_for_each(|(place, verdict, changes)| out.write(place, &verdict, &changes))
}

fn table(&Profile { machine, windows, instructions }: &Profile) -> String {
    if windows == 0 {
        return "warning: no window was scored, so there is no profile\n".into();
    }
    let total: f64 = instructions.iter().sum();
    let mut text = format!(
        "Instructions per window (not cycles), counted by QEMU's {machine}; mean of {windows}:\n"
    );
    let stages = ["samples", "features", "network", "score", "total"];
    for (stage, count) in stages.into_iter().zip(instructions.into_iter().chain([total])) {
        text += &format!("  {stage:<8} {count:>10.0} {:>4.0} %\n", 100.0 * count / total);
    }
    text
}
