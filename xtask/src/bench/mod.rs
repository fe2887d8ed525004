//! `cargo xtask bench`: what the detector costs on each CPU.

mod figures;
mod footprint;
mod image;
mod inputs;
mod speed;
mod table;

use anyhow::Result;
use figures::Figures;
pub use image::Image;
use inputs::Inputs;

use crate::cross::Cpu;

/// The flags of `cargo xtask bench`.
#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Prints the speed rows as JSON, with the image and region that repeat each.
    #[arg(long)]
    pub json: bool,
    /// Fails if an instruction count or a size is more than 2 % above its recorded figure.
    #[arg(long)]
    pub check: bool,
    /// Makes these the recorded figures.
    #[arg(long, conflicts_with = "check")]
    pub record: bool,
}

/// Fails if a figure has grown.
pub fn check() -> Result<()> {
    run(Args { check: true, ..Args::default() })
}

/// Measures everything and prints it.
pub fn run(args: Args) -> Result<()> {
    let (mut speeds, mut footprints) = (Vec::new(), Vec::new());
    for cpu in Cpu::ALL {
        eprintln!("measuring {}", cpu.name());
        let inputs = Inputs::make(cpu)?;
        speeds.extend(speed::measure(cpu, &inputs)?);
        footprints.push(footprint::measure(cpu, &inputs)?);
    }
    if args.json {
        let rows: Vec<_> =
            speeds.iter().filter(|row| !speed::VARIANTS.contains(&row.name)).collect();
        println!("{}", serde_json::to_string_pretty(&rows)?);
    } else {
        table::print(&speeds, &footprints);
    }
    let figures = Figures::new(&speeds, &footprints);
    if args.record {
        figures.record()?;
    }
    if args.check {
        figures.check(&Figures::recorded()?)?;
    }
    Ok(())
}
