//! What an evaluation says without labels: how the machine is, and when the warning and the alarm
//! were on.

use misfit_core::{Level, Status, Verdict};

use super::episodes::Moment;
use super::evaluation::Evaluation;
use super::figures::Figures;
use super::headlines::Headline;
use crate::words::{count, duration, percent};

impl Evaluation {
    /// Those of the `figures` or, without labels, how the machine is and since when.
    pub fn headlines(&self, figures: &Figures) -> Vec<Headline> {
        if self.is_labelled() {
            return figures.headlines();
        }
        let windows = self.outcomes().count();
        let share = |label, is_on: fn(&Verdict) -> bool| {
            let on = self.outcomes().filter(|outcome| is_on(&outcome.verdict)).count();
            let mut moments = self
                .tracks
                .iter()
                .flat_map(|track| track.outcomes.iter().map(move |it| (track, *it)));
            let first =
                moments.find(|(_, outcome)| is_on(&outcome.verdict)).map(|(track, outcome)| {
                    format!(
                        ", first at {}",
                        self.moment_text(&Moment { file: track.name.clone(), outcome })
                    )
                });
            let detail = format!("of {}{}", count(windows, "window"), first.unwrap_or_default());
            Headline { label, value: percent(on as f64 / windows as f64), detail }
        };
        let rise = format!("{:.0} dB", self.standing.verdict.rise.to_f32());
        let detail = "above normal, in what has risen most".into();
        vec![
            self.at_the_end(),
            Headline { label: "rise", value: rise, detail },
            share("warning on", |verdict| verdict.warning),
            share("alarm on", |verdict| verdict.alarm),
        ]
    }

    fn at_the_end(&self) -> Headline {
        let verdict = self.standing.verdict;
        let since = (verdict.level > Level::Normal)
            .then(|| format!("since {}", self.moment_text(&self.standing.since)))
            .filter(|_| !verdict.alarm || verdict.warning);
        let why = Some(self.change.clone()).filter(|change| !change.is_empty());
        let fault = match verdict.status {
            Status::Ok => None,
            Status::UnknownContext => Some("not judged, as the context is unknown".into()),
            status => Some(format!("the sensor is {}", status.name())),
        };
        let stands = verdict.standstill.then(|| "the machine stands".to_owned());
        let alarm = (verdict.alarm && verdict.warning).then(|| "the alarm is on".to_owned());
        let parts = [since, why.filter(|_| verdict.alarm || verdict.level > Level::Normal)];
        let parts = parts.into_iter().chain([alarm, fault, stands]).flatten();
        // An alarm must never read as normal, though it has not lasted long enough for a level.
        let is_fresh = verdict.alarm && !verdict.warning;
        let value = if is_fresh { "alarm" } else { verdict.level.name() }.into();
        Headline { label: "at the end", value, detail: Vec::from_iter(parts).join("; ") }
    }

    /// Such as `16 Feb 2004 03:12, in 0534.wav`.
    pub fn moment_text(&self, Moment { file, outcome }: &Moment) -> String {
        let file = file.rsplit(['/', '\\']).next().unwrap_or(file);
        match outcome.stamp.map(|stamp| (stamp.date(), stamp.seconds)) {
            Some((Some(date), _)) => format!("{}, in {file}", date.strftime("%-d %b %Y %H:%M")),
            Some(_) if self.is_bursts && self.common_clock().is_none() => file.to_owned(),
            Some((None, seconds)) => format!("{}, in {file}", duration(seconds)),
            None => format!("row {} of {file}", outcome.row),
        }
    }
}
