//! What a lesson taught, in plain words.

use std::fmt::{self, Display, Formatter};

use misfit_core::{LessonOutcome, LessonReport};

use super::Line;
use crate::findings::{LessonDoubt, RefusedLesson};
use crate::model::ModelFile;
use crate::words::{count, number};

impl Display for RefusedLesson {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("the lesson was refused and changed nothing: ")?;
        match self {
            Self::Louder { decibels, cause } => write!(
                f,
                "the machine shakes {} times as hard as in the state that it is most like ({}), \
                 which looks like a fault",
                number(10f64.powf(f64::from(*decibels) / 20.0)),
                cause.join(", ")
            ),
            Self::RaisedThreshold(times) => write!(
                f,
                "it would make the threshold {} times as high, which hides faults. A new speed or \
                 load needs `adapt --add`, or `learn` on a board",
                number(*times)
            ),
        }?;
        f.write_str(". If you have checked that the machine is healthy, give --force")
    }
}

impl Display for LessonDoubt {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::GrossDifference { score, cause, decibels } => {
                let mut cause = cause.clone();
                if let Some(first) = cause.first_mut().filter(|_| *decibels != 0) {
                    let way = if *decibels > 0 { "up" } else { "down" };
                    *first += &format!(" {way} {} dB", decibels.unsigned_abs());
                }
                write!(
                    f,
                    "this lesson differs grossly from what was known: it scored {} ({}). A new \
                     mounting or speed can do that, but so can a fault, which now counts as \
                     normal; have the machine checked",
                    number(*score),
                    cause.join(", ")
                )
            }
            Self::RaisedThreshold(times) => write!(
                f,
                "the threshold is now {} times as high, which hides faults",
                number(*times)
            ),
            Self::NoRoom(room) => write!(
                f,
                "there is no room for more than {}, so a further one stays anomalous; train with \
                 all the recordings, or give `misfit blank` more --ram",
                count((*room).into(), "learned state")
            ),
            Self::Unsettled(windows) => write!(
                f,
                "a new state turned up {} before the end, so there may be more; teach it any others \
                 with `adapt --add`, or `learn` on a board",
                count(*windows as usize, "window")
            ),
        }
    }
}

/// The lines about a lesson that adds states.
pub fn added(lesson: &LessonReport) -> Vec<Line> {
    let windows = count(lesson.windows as usize, "window");
    let learned = match (lesson.outcome, lesson.left_out) {
        (LessonOutcome::NothingNew, _) => {
            format!("nothing: {windows} held no lasting state that was not normal already")
        }
        (_, 0) => format!("from {windows}"),
        (_, strays) => {
            format!("from {windows}, of which {strays} fitted no state and stay anomalous")
        }
    };
    vec![("learned", learned), ("states", states(lesson.states.into(), lesson.room))]
}

/// Corrects the `lines` that describe a model as trained, if it has learned states or is blank.
pub(super) fn amend(lines: &mut Vec<Line>, file: &ModelFile) {
    let model = file.model();
    let Some(learned) = file.contents().scoring.learned else { return };
    let states = states(learned.count(model.feature_count()), learned.room);
    for (label, line) in lines.iter_mut().filter(|_| model.is_self_taught()) {
        match *label {
            "model" if model.is_blank() => *line = "blank: it knows nothing until a lesson".into(),
            "model" => *line = "self-taught: each state's means and deviations".into(),
            "threshold" if file.notes().threshold.calibration.windows == 0 => {
                *line = "1.0, which a lesson sets for about 1 % false alarms".into();
            }
            "alarm" => line.truncate(line.find(';').unwrap_or(line.len())),
            _ => {}
        }
    }
    let place = lines.iter().position(|(label, _)| *label == "threshold");
    lines.insert(place.unwrap_or(lines.len()), ("learned", states));
}

fn states(learned: usize, room: u8) -> String {
    format!("{} from lessons, of at most {room}", count(learned, "state"))
}
