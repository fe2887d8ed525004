//! The figures that the default detector must reach.

use anyhow::{Result, ensure};

use crate::measure::{Detection, Figures};
use crate::sets::{SUITE, Set};
use crate::skab::Skab;

/// The least AUC on the sets of slow process data.
const LEAST_AUC: [(&str, f64); 5] = [
    ("hydraulic", 0.92),
    ("ims-3-stats", 0.98),
    ("oil-well", 0.95),
    ("screws", 0.96),
    ("tennessee-eastman", 0.89),
];
/// The most of their healthy time that the alarm may be on, in per cent.
const MOST_ALARM: [(&str, f64); 2] = [("ims-3-stats", 5.0), ("oil-well", 10.0)];

/// Each requirement that what was measured can answer: whether it holds, and a line about it.
#[derive(Default)]
pub struct Requirements(Vec<(bool, String)>);

impl Requirements {
    pub fn of(
        suite: &[(&Set, Figures)],
        others: &[(&Set, Figures)],
        skab: Option<Skab>,
        is_timed: bool,
    ) -> Self {
        let mut all = Self::default();
        let overall = Detection::over_sets(suite.iter().map(|(_, figures)| figures.detection));
        if let Some(overall) = overall.filter(|_| suite.len() == SUITE.len()) {
            all.at_least("mean AUC", overall.auc, 0.903);
            all.at_most("median false alarms, %", overall.false_alarms, 1.5);
            all.at_least("mean caught, %", overall.caught, 49.0);
        }
        let losses = suite
            .iter()
            .filter_map(|(set, ours)| Some((set.knn?.auc - ours.detection.auc, set.name)));
        if let Some((loss, name)) = greatest(losses) {
            all.at_most(&format!("greatest loss to kNN, on {name}"), loss, 0.05);
        }
        let figures = |name: &str| Some(others.iter().find(|(set, _)| set.name == name)?.1);
        for (name, least) in LEAST_AUC {
            if let Some(figures) = figures(name) {
                all.at_least(&format!("AUC on {name}"), figures.detection.auc, least);
            }
        }
        for (name, most) in MOST_ALARM {
            if let Some(figures) = figures(name) {
                all.at_most(
                    &format!("alarm when {name} is healthy, %"),
                    figures.needless_alarm,
                    most,
                );
            }
        }
        if let Some(Figures { detection, .. }) = figures("screws") {
            all.at_most("false alarms on screws, %", detection.false_alarms, 2.0);
            all.at_least("caught of screws, %", detection.caught, 55.0);
        }
        if let [Some(a), Some(b), Some(c), Some(d)] =
            ["asd-02", "asd-04", "asd-08", "asd-10"].map(figures)
        {
            let sum: f64 = [a, b, c, d].map(|it| it.detection.auc).iter().sum();
            all.at_least("mean AUC on the servers", sum / 4.0, 0.83);
        }
        if let Some(Skab { f1, false_alarms }) = skab {
            all.at_least("F1 on SKAB", f1, 0.79);
            all.at_most("false alarms on SKAB, %", false_alarms, 12.0);
        }
        let times = suite.iter().chain(others).map(|(set, figures)| (figures.seconds, set.name));
        if let Some((seconds, name)) = greatest(times).filter(|_| is_timed) {
            all.at_most(&format!("longest training, on {name}, s"), seconds, 20.0);
        }
        all
    }

    pub fn at_least(&mut self, what: &str, found: f64, least: f64) {
        self.0.push((found >= least, format!("{what}: {found:.4}, at least {least}")));
    }

    pub fn at_most(&mut self, what: &str, found: f64, most: f64) {
        self.0.push((found <= most, format!("{what}: {found:.4}, at most {most}")));
    }

    /// Prints them all, and fails if any is missed.
    pub fn report(self) -> Result<()> {
        println!();
        for (holds, line) in &self.0 {
            println!("{:6} {line}", if *holds { "ok" } else { "MISSED" });
        }
        let missed = self.0.iter().filter(|(holds, _)| !holds).count();
        ensure!(missed == 0, "{missed} of {} requirements missed", self.0.len());
        Ok(())
    }
}

fn greatest<'a>(of_sets: impl Iterator<Item = (f64, &'a str)>) -> Option<(f64, &'a str)> {
    of_sets.max_by(|a, b| a.0.total_cmp(&b.0))
}
