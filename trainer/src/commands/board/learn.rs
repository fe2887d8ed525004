//! `misfit learn`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use misfit_core::link::{Baseline, BoardStatus, Message, Request, Topic};
use misfit_core::{Detector, LessonOutcome, Status};

use super::{Port, require_sensor, running};
use crate::commands::wording::{added, describe};
use crate::commands::{print_lines, usage, warn};
use crate::device::{Board, interrupted};
use crate::findings::LessonDoubt;
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::{tasks, words};

/// The default length of a lesson that relearns.
const RELEARNING_WINDOWS: u16 = 40;
/// A lesson that is to end when it has settled ends after this many all the same, so that a board
/// whose host has gone goes back to watching.
const MOST_WINDOWS: u16 = 2000;
/// Windows with a sensor fault do not count towards a lesson. After a whole default lesson's worth
/// of them in a row, it is not going to end.
const MOST_FAULTS: u32 = 40;
/// How often the board is asked how its lesson is going.
const REPORT_TIME: Duration = Duration::from_millis(250);
/// A gain of one, in the 16 fraction bits that a board reports it with.
const UNIT_GAIN: f64 = 65536.0;
const OLD_FIRMWARE: &str = "this board's firmware can only relearn; update it with `misfit flash`";

/// Have a board take its next windows as normal
///
/// It moves all that it knows, as after remounting. For a new speed or load, give --add. A blank
/// board learns every state that it sees.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit learn --port /dev/ttyACM0\n  \
    misfit learn --port /dev/ttyACM0 --add\n  misfit learn --port /dev/ttyACM0 --save fan.misfit")]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// Add what it sees to what is normal, and keep the rest
    #[arg(long)]
    add: bool,
    /// How many windows to take as normal. The machine must be healthy meanwhile [default: 40; with
    /// --add or on a blank board, until no new state turns up or Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..))]
    windows: Option<u16>,
    /// Go back to the model as trained instead
    #[arg(long, conflicts_with_all = ["windows", "add"])]
    forget: bool,
    /// Instead, write the model with all that the board has learned
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["windows", "add", "forget"])]
    save: Option<PathBuf>,
    /// With --save, the model that the board runs. One that takes only signed models keeps it secret
    #[arg(long, value_name = "MODEL", requires = "save")]
    model: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let status = board.status()?;
    running(&status)?;
    if args.forget {
        board.request(&Request::Forget)?;
        println!("The {} is back to the model as trained.", status.board);
        return Ok(());
    }
    if let Some(path) = &args.save {
        return save(&mut board, &status, args, path);
    }

    require_sensor(&status)?;
    let before = board.learning()?;
    ensure!(before.is_some() || !args.add, OLD_FIRMWARE);
    let was_blank = before.is_some_and(|before| before.is_blank);
    let (adds, least) = (args.add || was_blank, Detector::LEAST_LEARNING_WINDOWS);
    if adds && args.windows.is_some_and(|windows| windows < least) {
        return Err(usage(format!("learning a state needs --windows {least} or more")));
    }
    let windows = args.windows.or((!adds).then_some(RELEARNING_WINDOWS));
    board.listen(Topic::Verdicts)?;
    board.request(&match windows.unwrap_or(MOST_WINDOWS) {
        windows if adds => Request::Add { windows },
        windows => Request::Learn { windows },
    })?;
    let status = follow(&mut board, windows, adds)?;
    conclude(&mut board, &status, adds, was_blank)
}

/// Shows a lesson's progress, and gives the board's status after it. A lesson of no set number of
/// `windows` is ended once it has settled.
fn follow(board: &mut Board, windows: Option<u16>, adds: bool) -> Result<BoardStatus> {
    let mut status = board.status()?;
    let progress = windows.map_or_else(ProgressBar::no_length, |it| ProgressBar::new(it.into()));
    let template =
        if windows.is_some() { "{bar} {pos}/{len} {msg}" } else { "{pos} windows {msg}" };
    progress.set_style(ProgressStyle::with_template(template)?);
    let (mut faults_in_a_row, mut reported) = (0, Instant::now());
    while running(&status)?.baseline == Baseline::Learning {
        let is_stopped = interrupted();
        ensure!(
            !is_stopped || windows.is_none(),
            "interrupted; the board goes on learning unless told to --forget"
        );
        if let Some(Message::Verdict { verdict, .. }) = board.receive()? {
            if verdict.status == Status::Learning {
                progress.inc(1);
                faults_in_a_row = 0;
            } else if verdict.status != Status::Ok {
                faults_in_a_row += 1;
                ensure!(
                    faults_in_a_row < MOST_FAULTS,
                    "{MOST_FAULTS} windows in a row were `{}` and do not count; check the sensor, \
                     or if readings are out of range, capture and train again. The board goes on \
                     learning unless told to --forget",
                    verdict.status.name()
                );
            }
        }
        if adds && reported.elapsed() > REPORT_TIME {
            reported = Instant::now();
            if let Some(lesson) = board.learning()?.and_then(|learning| learning.report) {
                let states = words::count(lesson.states.into(), "learned state");
                progress.set_message(format!(
                    "({states}, none new in the last {})",
                    lesson.since_new_state
                ));
                if windows.is_none() && (is_stopped || lesson.is_settled()) {
                    board.request(&Request::Finish)?;
                }
            }
        }
        let before = std::mem::replace(&mut status, board.recent_status()?);
        ensure!(status.uptime_ms >= before.uptime_ms, "the board reset while learning; try again");
        require_sensor(&status)?;
    }
    progress.finish_and_clear();
    Ok(status)
}

/// Says what came of the lesson.
fn conclude(board: &mut Board, status: &BoardStatus, adds: bool, was_blank: bool) -> Result<()> {
    const STOPPED: &str = "the board stopped learning, as it does when button B is held; try again";
    let (model, after) = (running(status)?, board.learning()?);
    let lesson = after.map(|after| after.report.context(STOPPED)).transpose()?;
    let moved_to = if adds { 1.0 } else { UNIT_GAIN / f64::from(model.gain) };
    if let Some(lesson) = &lesson {
        ensure!(
            lesson.outcome != LessonOutcome::TooShort,
            "the lesson was too short, and changed nothing"
        );
        ensure!(
            after.is_some_and(|after| !after.is_blank),
            "no lasting state turned up; keep the machine running steadily, for longer"
        );
        warn(LessonDoubt::of(lesson, was_blank, moved_to, |index| board.feature_name(index))?);
    }
    match (model.baseline, lesson.filter(|_| adds)) {
        (Baseline::Unsaved, _) => {
            bail!("the board has learned, but its flash did not keep the result")
        }
        (_, Some(lesson)) => {
            print_lines(&added(&lesson))?;
            ensure!(
                lesson.outcome != LessonOutcome::NoRoom,
                "the board could not learn all that it saw"
            );
            if lesson.outcome == LessonOutcome::Learned {
                println!("The {} has learned and saved a new baseline.", status.board);
            }
        }
        (Baseline::Learned, None) => println!(
            "The {} has learned and saved a new baseline. Its threshold is {} times the trained one.",
            status.board,
            words::number(moved_to)
        ),
        _ => bail!(STOPPED),
    }
    Ok(())
}

fn save(board: &mut Board, status: &BoardStatus, args: &Args, path: &Path) -> Result<()> {
    let output = args.guard.output(path, Kind::MODEL, None::<&Path>)?;
    let running = running(status)?;
    board.learning()?.context(OLD_FIRMWARE)?;
    ensure!(
        running.baseline != Baseline::Learning,
        "the board is still learning; wait until it has finished"
    );
    let file = match &args.model {
        Some(path) => ModelFile::load(path)?,
        None if status.needs_signature => {
            bail!("this board keeps its model secret; name the file with --model")
        }
        None => ModelFile::new(board.read(Request::ReadModel)?)
            .context("the board's model changed; try again")?,
    };
    ensure!(file.model().id() == running.id, "the board runs another model, {:08x}", running.id);
    let baseline = board.read(Request::ReadBaseline)?;
    ensure!(!baseline.is_empty(), "the board has learned nothing; teach it with `misfit learn`");
    let taught =
        tasks::with_baseline(&file, &baseline).context("the board learned meanwhile; try again")?;
    output.write(taught.bytes())?;
    Ok(print_lines(&describe(&taught))?)
}
