//! The figures in words, the same on the terminal and in the report.

use super::figures::Figures;
use crate::words::{count, duration, number, percent};

/// One figure, ready to show.
pub struct Headline {
    /// What it is.
    pub label: &'static str,
    /// The figure itself.
    pub value: String,
    /// What it was measured on, worded to follow the value.
    pub detail: String,
}

impl Figures {
    /// The figures that the data gave, in the order to read them.
    pub fn headlines(&self) -> Vec<Headline> {
        let line = |label, value, detail| Headline { label, value, detail };
        let (normal, anomalous) = (self.normal_windows, self.anomalous_windows);
        let chance = anomalous as f64 / (normal + anomalous) as f64;
        let area = |label, area: f64, chance: f64| {
            line(label, format!("{area:.3}"), format!("where guessing gives {chance:.3}"))
        };
        let of = |windows, noun| format!("of {}", count(windows, noun));
        let alarms = self.normal_seconds.zip(self.false_alarms_per_hour).map(|(seconds, rate)| {
            // Less than a day says little about a month.
            let (hours, period) =
                if seconds < 86_400.0 { (1.0, "an hour") } else { (720.0, "a month") };
            let detail = format!("in {}, or {} {period}", duration(seconds), number(rate * hours));
            line("needless alarms", self.false_alarms.to_string(), detail)
        });
        let events = self.events.as_ref().map(|events| {
            let rows = events.median_delay_rows.map(|rows| count(rows.round() as usize, "row"));
            let delay = events.median_delay_seconds.map(duration).or(rows);
            let detail = delay.map(|delay| format!("with a median delay of {delay}"));
            let value = format!("{} of {}", events.caught, events.total);
            line("events caught", value, detail.unwrap_or("by the alarm".into()))
        });
        let faults = (self.sensor_fault_windows > 0).then(|| {
            let detail = "with a gap, or a missing, frozen or wild reading".to_owned();
            line("faulty windows", self.sensor_fault_windows.to_string(), detail)
        });
        let lines = [
            self.auc.map(|auc| area("ROC AUC", auc, 0.5)),
            self.average_precision.map(|precision| area("average precision", precision, chance)),
            self.detection_rate
                .map(|rate| line("caught", short_of_all(rate), of(anomalous, "anomalous window"))),
            self.false_alarm_rate
                .map(|rate| line("false alarms", percent(rate), of(normal, "normal window"))),
            events,
            alarms,
            faults,
            (self.unknown_context_windows > 0).then(|| {
                let detail = "had a context far outside the training, and score zero".into();
                line("not judged", self.unknown_context_windows.to_string(), detail)
            }),
        ];
        lines.into_iter().flatten().collect()
    }

    /// The table of thresholds as lines of text, without a column that the data cannot fill.
    pub fn threshold_table(&self) -> Vec<String> {
        let line = |first: &str, rest: [Option<String>; 2]| {
            let cells = rest.into_iter().flatten().map(|cell| format!("{cell:>14}"));
            format!("{first:>9}{}", String::from_iter(cells))
        };
        let titles = [(self.false_alarm_rate, "false alarms"), (self.detection_rate, "caught")];
        let rows = self.thresholds.iter().map(|row| {
            let shares = [row.false_alarm_rate.map(percent), row.detection_rate.map(short_of_all)];
            line(&number(row.threshold), shares)
        });
        let head = line("threshold", titles.map(|(share, title)| share.map(|_| title.into())));
        [head].into_iter().chain(rows).collect()
    }
}

/// A share that reads as 100 % only if nothing was missed.
fn short_of_all(share: f64) -> String {
    percent(if share < 1.0 { share.min(0.999) } else { share })
}
