//! `cargo xtask bench`: what the detector costs on each CPU.

mod figures;
mod footprint;
mod image;
mod inputs;
mod linked;
mod speed;
mod tables;

use anyhow::Result;
use figures::Figures;
pub use image::Image;
use inputs::Inputs;
pub use linked::linked_code_bytes;
pub use speed::{Count, traced_counts};

use crate::cross::Cpu;

/// Those that are timed, in the order of the tables' columns.
const CPUS: [Cpu; 4] = [Cpu::M4, Cpu::M0, Cpu::M55, Cpu::Rv32];

/// The flags of `cargo xtask bench`.
#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Prints the main Cortex-M rows as JSON, with the image and region that repeat each.
    #[arg(long)]
    pub json: bool,
    /// Fails if a count or a size is more than 2 % above its recorded figure.
    #[arg(long)]
    pub check: bool,
    /// Makes these the recorded figures, and rewrites the manual's tables of them.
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
    for packing in Cpu::ALL {
        let inputs = Inputs::make(packing)?;
        for cpu in CPUS.into_iter().filter(|cpu| cpu.packing() == packing) {
            eprintln!("measuring {}", cpu.name());
            for &case in speed::CASES {
                speeds.push(speed::measure(case, cpu, &inputs)?);
            }
        }
        footprints.push(footprint::measure(packing, &inputs)?);
    }
    let figures = Figures::new(&speeds, &footprints);
    if args.json {
        speeds.retain(|row| !row.name.contains('-') && row.cpu != Cpu::Rv32.name());
        println!("{}", serde_json::to_string_pretty(&speeds)?);
    } else {
        tables::print(&figures)?;
    }
    if args.record {
        figures.record()?;
        tables::write(&figures)?;
    }
    if args.check {
        let recorded = Figures::recorded()?;
        figures.check(&recorded)?;
        tables::check(&recorded)?;
    }
    Ok(())
}
