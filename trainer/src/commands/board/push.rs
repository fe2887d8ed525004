//! `misfit push`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use misfit_core::link::LessonState;

use super::carry::{Held, Lesson, read_model};
use super::explain::{fault_text, in_words};
use super::suitability::{check_unit, require_trigger};
use super::{Port, keys, running};
use crate::device::{Board, offer_for};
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
    /// Push it even if what the board has learned does not fit it.
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, name) = (file.model(), args.model.display());
    let mut board = args.port.open()?;
    let needs_signature = board.status()?.lock.is_some();
    let beside =
        Some(keys::signature_path(&args.model)).filter(|at| needs_signature && at.exists());
    let signature = args.signature.clone().or(beside).map(|path| keys::read_signature(&path));
    let signed = signature.transpose()?;
    if signed.is_some() && !needs_signature {
        eprintln!(
            "warning: the board has no key and checks no signature; see `misfit flash --key`"
        );
    }

    let offer = offer_for(&model, &board.offers()?).clone();
    require_trigger(&file)?;
    check_unit(&file, &offer)?;
    ensure!(
        args.force || keeps_lesson(&mut board, &file)?,
        "the board has learned what {name} cannot take over; save that with `misfit learn --save \
         taught.misfit`, and push again with --force"
    );
    let record = [file.bytes(), signed.as_ref().map_or(&[], |signed| &signed.time)].concat();
    let (progress, signature) =
        (ProgressBar::new(record.len() as u64), signed.map(|it| it.signature));
    let pushed = board.push(&record, signature, |sent| progress.set_position(sent as u64));
    progress.finish_and_clear();
    let pushed = pushed.map_err(|error| in_words(error, Some(&model), Some(&offer)));
    pushed.with_context(|| format!("cannot push {name}"))?;

    let status = board.status()?;
    let running = running(&status)?;
    ensure!(running.id == model.id(), "the board did not start {name}; push it again");
    if let Some(fault) = status.sensor_fault {
        eprintln!("warning: {}", fault_text(fault));
    }
    let lesson =
        if running.lesson == LessonState::None { "" } else { ", with what it has learned" };
    println!("The {} now runs {name} (model {:08x}){lesson}.", status.board, model.id());
    Ok(())
}

/// Whether the board will still know all that it has learned once it runs `file`.
fn keeps_lesson(board: &mut Board, file: &ModelFile) -> Result<bool> {
    let Held::Read(lesson) = Lesson::read(board)? else { return Ok(true) };
    let is_in_flash = running(&board.status()?)?.lesson == LessonState::Saved;
    Ok((is_in_flash && lesson.fits(file)) || lesson.is_in(file, &read_model(board)?))
}
