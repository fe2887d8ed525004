//! What is said differently of a model of events.

use misfit_core::internals::features::EventRule;

use super::Line;
use crate::model::ModelFile;
use crate::words;

/// Puts events in the place of windows in the `lines` that describe `file`, if it has any.
pub fn amend(lines: &mut Vec<Line>, file: &ModelFile) {
    let (model, contents) = (file.model(), file.contents());
    let Some(rule) = contents.recipe.event().map(|event| event.rule()) else { return };
    let time = |samples: u32| match model.rate_hz() {
        Some(hz) => words::duration(f64::from(samples) / f64::from(hz)),
        None => words::count(samples as usize, "sample"),
    };
    let (usual, longest) = (time(rule.usual), time(rule.longest));
    for (label, text) in &mut *lines {
        match *label {
            "window" => {
                (*label, *text) = (
                    "events",
                    format!("usually {usual}; one that lasts {longest} raises the alarm"),
                );
            }
            "features" => {
                *text = format!(
                    "{}: the duration, and each channel's highest and lowest, its means over {} and its ripple over {}",
                    model.feature_count(),
                    words::count(rule.means.into(), "part"),
                    rule.ripples
                );
            }
            "threshold" | "alarm" | "changed" | "time" => {
                *text = text
                    .replace("a window", "an event")
                    .replace("window", "event")
                    .replace(" of bursts", "");
            }
            _ => {}
        }
    }

    let name = model.feature_name((model.feature_count() + usize::from(rule.channel)) as u16);
    let channel = contents.sampling.channels.get(rule.channel.into()).expect("it was checked");
    let threshold = words::number(f64::from(rule.threshold) * f64::from(channel.step()));
    let (rest, hold) = (words::number(channel.reading(rule.rest.into()).into()), time(rule.hold));
    let trigger = match rule.trigger {
        EventRule::BY_LEVEL => {
            format!(
                "when {name} is more than {threshold} from {rest}, until it has been back for {hold}"
            )
        }
        EventRule::BY_STEP => {
            format!(
                "when {name} moves by more than {threshold} a sample, until it has not for {hold}"
            )
        }
        _ => {
            "none: each file is one event, and firmware tells the start and the end of each".into()
        }
    };
    let after_events =
        lines.iter().position(|(label, _)| *label == "events").map_or(0, |at| at + 1);
    lines.insert(after_events, ("trigger", trigger));
}
