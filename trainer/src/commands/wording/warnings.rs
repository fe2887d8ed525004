//! Each warning as a sentence: what is doubtful, and then the next step.

use std::fmt::{self, Display, Formatter};

use crate::findings::{Place, Warning};
use crate::words::{count, duration, list, number, percent, rough, rough_duration};

impl Display for Warning {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Reading { source, problem } => write!(f, "{source}: {problem}"),
            Self::UnusedLabel(name) => write!(
                f,
                "every row is learned as normal, whatever {name} says; if it marks faults, give \
                 --label {name}"
            ),
            Self::ConstantChannels(names) => write!(
                f,
                "constant in the training data: {}; any real change there will be anomalous, so \
                 check the sensor or leave it out with --columns",
                list(names)
            ),
            Self::ClippedChannels(names) => write!(
                f,
                "clipped at the end of the sensor's range: {}; record again with a wider range",
                list(names)
            ),
            Self::OverLimit { feature, level, limit, share } => write!(
                f,
                "{feature} is already past its {} limit of {} in {} of the normal windows; have the \
                 machine checked, or check the limit and its unit",
                level.name(),
                number(*limit),
                percent(*share)
            ),
            Self::LooksLikeSignal => f.write_str(
                "the rows look like a signal, but with no rate each is taken as a separate \
                 example; if they are samples in time, give --rate HZ",
            ),
            Self::EpochsIgnored(kind) => write!(
                f,
                "--epochs has no effect, since {kind} is solved in one step; it is for --kind ae"
            ),
            Self::FewerBands { asked, made } => write!(
                f,
                "--bands asks for {asked}, but the spectrum of this window has room for only \
                 {made}; ask for fewer"
            ),
            Self::WildReadings { readings, channels, values, places } => write!(
                f,
                "set aside {} of {} ({}): {}; check the sensor or, if that is normal, give \
                 --keep-all",
                count(*readings, "wild reading"),
                list(channels),
                match &values[..] {
                    [least, _, _, .., most] => format!("from {least:?} to {most:?}"),
                    few => list(&Vec::from_iter(few.iter().map(|value| format!("{value:?}")))),
                },
                listed(places)
            ),
            Self::OutOfRange { source, channel, windows } => write!(
                f,
                "{source}: {channel} has a reading too far out for 16 bits to hold beside the \
                 others, so {} {} left out; if such readings are normal, record more of them",
                count(*windows, "window"),
                if *windows == 1 { "was" } else { "were" }
            ),
            Self::OddRecording(source) => write!(
                f,
                "{source}: unlike every other recording, and now learned as normal; if it holds a \
                 fault or a loose sensor, leave it out"
            ),
            Self::SetAside { windows, share, places } => write!(
                f,
                "set aside {} ({} % of the data) unlike all the rest: {}; if that is normal, \
                 record more of it or give --keep-all",
                count(*windows, "window"),
                rough(100.0 * share),
                listed(places)
            ),
            Self::TooLittleData { false_alarms, more_rows, more_seconds, wanders } => write!(
                f,
                "too little data to vouch for {} false alarms, {}; record about {} more, or raise \
                 --false-alarms",
                percent(*false_alarms),
                match wanders {
                    true => "since the readings wander and have not shown their whole range",
                    false => "so the threshold is an estimate",
                },
                more_seconds.map_or_else(|| format!("{} rows", rough(*more_rows)), rough_duration)
            ),
            Self::LearnedNothing => f.write_str(
                "the network reconstructs no better than the mean example does; try more data or \
                 --epochs, less --noise or --contraction, or --kind pca",
            ),
            Self::ImportDoesNotFit => f.write_str(
                "the network reconstructs this data far worse than its mean does; give the data \
                 in the units and column order that the network was trained on",
            ),
            Self::TunedOnAnomalies(share) => write!(
                f,
                "{} of the windows were anomalous, so the new threshold may hide faults; if they \
                 are a new speed or load, use `misfit adapt --add` instead",
                percent(*share)
            ),
            Self::FitsTooWell(score) => write!(
                f,
                "this data fits as only training data does, so the threshold still rests on the \
                 unseen windows; give new data of every condition, or else --threshold {}",
                number(*score)
            ),
            Self::RegularPauses(seconds) => write!(
                f,
                "the data comes in bursts, one every {}, and each pause will count as lost samples \
                 or a fresh start; if the device will pause too, give --bursts",
                duration(*seconds)
            ),
            Self::FilesTooShort { files, needed } => write!(
                f,
                "the alarm needs {needed} anomalous windows, so it cannot come on in {} with fewer; \
                 if they are snapshots of one machine give --bursts, or else record for longer or \
                 lower --alarm",
                count(*files, "file")
            ),
            Self::Lesson(doubt) => doubt.fmt(f),
            Self::StillAnomalous(share) => write!(
                f,
                "{} of these windows are still anomalous; relearn from one steady state, add new \
                 ones with --add, or train again with them all",
                percent(*share)
            ),
            Self::ClippedCodes { codes, reach, step } => write!(
                f,
                "clipped {} to the model's range of ±{}; a device's counts must first be \
                 multiplied by {step}",
                count(*codes, "code"),
                number((*reach).into())
            ),
        }
    }
}

/// For instance `a.csv (row 7), b.csv (rows 0–9, 30)`.
fn listed(places: &[Place]) -> String {
    let place = |Place { source, rows }: &Place| {
        let runs = Vec::from_iter(rows.iter().map(|run| match run.start() == run.end() {
            true => run.start().to_string(),
            false => format!("{}–{}", run.start(), run.end()),
        }));
        let is_one = matches!(&rows[..], [run] if run.start() == run.end());
        format!("{source} ({} {})", if is_one { "row" } else { "rows" }, list(&runs))
    };
    list(&Vec::from_iter(places.iter().map(place)))
}
