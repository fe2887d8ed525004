//! What an evaluation says without labels: when the warning and the alarm were on.

use misfit_core::Verdict;

use super::episodes::Moment;
use super::evaluation::Evaluation;
use super::figures::Figures;
use super::headlines::Headline;
use crate::words::{count, duration, number, percent};

impl Evaluation {
    /// Those of the `figures` or, without labels, how the machine is and since when.
    pub fn headlines(&self, figures: &Figures) -> Vec<Headline> {
        let Some(last) = self.outcomes().last().filter(|_| !self.is_labelled()) else {
            return figures.headlines();
        };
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
        let state = match last.verdict {
            Verdict { alarm: true, .. } => "alarm",
            Verdict { warning: true, .. } => "warning",
            _ => "normal",
        };
        let detail = format!("with a trend of {}", number(last.verdict.trend.to_f32().into()));
        vec![
            Headline { label: "at the end", value: state.into(), detail },
            share("warning on", |verdict| verdict.warning),
            share("alarm on", |verdict| verdict.alarm),
        ]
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
