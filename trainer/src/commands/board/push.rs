//! `misfit push`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use misfit_core::{Model, link::Offer};

use super::explain::{fault_text, in_words};
use super::{Port, keys, running};
use crate::model::ModelFile;

/// Replace the model on a running board
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit push fan.misfit --port /dev/ttyACM0")]
pub struct Args {
    /// The model file.
    model: PathBuf,
    #[command(flatten)]
    port: Port,
    /// The model's signature [default: MODEL.sig, if the board needs one].
    #[arg(long, value_name = "FILE.sig")]
    signature: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, name) = (file.model(), args.model.display());
    let mut board = args.port.open()?;
    let needs_signature = board.status()?.needs_signature;
    let beside =
        Some(keys::signature_path(&args.model)).filter(|at| needs_signature && at.exists());
    let signature = args.signature.clone().or(beside).map(|path| keys::read_signature(&path));
    let signature = signature.transpose()?;
    if signature.is_some() && !needs_signature {
        eprintln!(
            "warning: the board has no key and checks no signature; see `misfit flash --key`"
        );
    }

    let offer = board.offer_for(&model)?;
    let progress = ProgressBar::new(file.bytes().len() as u64);
    let pushed = board.push(file.bytes(), signature, |sent| progress.set_position(sent as u64));
    progress.finish_and_clear();
    let pushed = pushed.map_err(|error| in_words(error, Some(&model), Some(&offer)));
    pushed.with_context(|| format!("cannot push {name}"))?;

    let status = board.status()?;
    ensure!(running(&status)?.id == model.id(), "the board did not start {name}; push it again");
    warn_of_units(&model, &offer);
    if let Some(fault) = status.sensor_fault {
        eprintln!("warning: {}", fault_text(fault));
    }
    println!("The {} now runs {name} (model {:08x}).", status.board, model.id());
    Ok(())
}

/// Only a recording from `misfit capture` is known to be in the sensor's unit.
pub fn warn_of_units(model: &Model, offer: &Offer) {
    if model.full_scale().is_none() && !offer.unit.is_empty() {
        eprintln!(
            "warning: the model was not trained on a recording from `misfit capture`; \
             unless its data was in {}, every window will be anomalous",
            offer.unit
        );
    }
}
