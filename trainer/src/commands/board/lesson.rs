//! A lesson on a board, for `misfit learn` and `misfit relearn`.
//!
//! The board gives a lesson up unless it is told to keep it, so after any error here it is as before.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use misfit_core::link::{BoardStatus, LessonState, Message, Order, Topic};
use misfit_core::{LessonOutcome, Status};

use super::{explain::fault_text, running};
use crate::commands::wording::added;
use crate::commands::{print_lines, warn};
use crate::device::{Board, interrupted};
use crate::findings::{LessonDoubt, RefusedLesson};
use crate::words;

/// Windows with a sensor fault do not count towards a lesson. After this many of them in a row, it
/// is not going to end.
const MOST_FAULTS: u32 = 40;
/// How often the board is asked how its lesson is going.
const REPORT_TIME: Duration = Duration::from_millis(250);
/// A gain of one, in the 16 fraction bits that a board reports it with.
const UNIT_GAIN: f64 = 65536.0;

/// Gives the lesson that `order` starts, which has this many `windows` or else ends by itself.
pub fn give(board: &mut Board, order: Order, windows: Option<u16>) -> Result<()> {
    let was_blank = running(&board.status()?)?.is_blank;
    board.listen(Topic::Lesson)?;
    board.order(order)?;
    follow(board, windows).context("the lesson changed nothing")?;
    board.order(Order::Keep).context("the board could not keep the lesson")?;
    conclude(board, matches!(order, Order::Learn { .. }), was_blank)
}

/// Shows a lesson's progress until it ends. Ctrl-C ends one that has no set number of `windows`.
fn follow(board: &mut Board, windows: Option<u16>) -> Result<()> {
    let progress = windows.map_or_else(ProgressBar::no_length, |it| ProgressBar::new(it.into()));
    let template =
        if windows.is_some() { "{bar} {pos}/{len} {msg}" } else { "{pos} windows {msg}" };
    progress.set_style(ProgressStyle::with_template(template)?);
    let (resets, mut faults_in_a_row) = (board.resets(), 0);
    loop {
        let status = board.status()?;
        ensure!(board.resets() == resets, "the board reset; check its power, and try again");
        require_sensor(&status)?;
        let model = running(&status)?;
        let lesson = model.report.context(STOPPED)?;
        if model.lesson != LessonState::Running || (interrupted() && windows.is_none()) {
            progress.finish_and_clear();
            return Ok(());
        }
        ensure!(!interrupted(), "interrupted");
        progress.set_position(lesson.windows.into());
        if windows.is_none() {
            let states = words::count(lesson.states.into(), "learned state");
            progress.set_message(format!(
                "({states}, none new in the last {})",
                lesson.since_new_state
            ));
        }

        let reported = Instant::now();
        while reported.elapsed() < REPORT_TIME {
            let Some(Message::Verdict { verdict, .. }) = board.receive()? else { continue };
            let is_fault = !matches!(verdict.status, Status::Ok | Status::Learning);
            faults_in_a_row = if is_fault { faults_in_a_row + 1 } else { 0 };
            ensure!(
                faults_in_a_row < MOST_FAULTS,
                "{MOST_FAULTS} windows in a row were `{}` and do not count; check the sensor, or \
                 if readings are out of range, capture and train again",
                verdict.status.name()
            );
        }
    }
}

const STOPPED: &str = "the board gave it up, as it does if its button B is held or if it hears \
    nothing from this computer for 3 s; try again";

fn require_sensor(status: &BoardStatus) -> Result<()> {
    status.sensor_fault.map_or(Ok(()), |fault| bail!(fault_text(fault)))
}

/// Says what came of the lesson.
fn conclude(board: &mut Board, adds: bool, was_blank: bool) -> Result<()> {
    let status = board.status()?;
    let model = running(&status)?;
    let lesson = model.report.context(STOPPED).context("the lesson changed nothing")?;
    if lesson.outcome == LessonOutcome::Refused {
        bail!("{}", RefusedLesson::of(&lesson, |index| board.feature_name(index))?);
    }
    ensure!(
        lesson.outcome != LessonOutcome::TooShort,
        "the lesson was too short, and changed nothing"
    );
    ensure!(
        !model.is_blank,
        "no lasting state turned up; keep the machine running steadily, for longer"
    );
    let moved_to = if adds { 1.0 } else { UNIT_GAIN / f64::from(model.gain) };
    warn(LessonDoubt::of(&lesson, was_blank, moved_to, |index| board.feature_name(index))?);
    ensure!(
        model.lesson != LessonState::Unsaved,
        "the board has learned, but its flash did not keep the result"
    );
    if adds {
        print_lines(&added(&lesson))?;
    }
    ensure!(lesson.outcome != LessonOutcome::NoRoom, "the board could not learn all that it saw");
    if lesson.outcome == LessonOutcome::Learned {
        println!("The {} has learned and saved a new baseline.", status.board);
    }
    if !adds {
        println!("Its threshold is {} times the trained one.", words::number(moved_to));
    }
    Ok(())
}
