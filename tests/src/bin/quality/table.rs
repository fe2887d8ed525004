//! The main table, in Markdown: a row for each set, with kNN beside it.

use crate::measure::{Detection, Figures};
use crate::sets::Set;

pub fn head() {
    println!(
        "| set | AUC | kNN | false alarms, % | kNN | caught, % | kNN | alarm when healthy, % | bytes | seconds |"
    );
    println!("| --- |{}", " ---: |".repeat(9));
}

pub fn row(set: &Set, &Figures { detection, needless_alarm, bytes, seconds }: &Figures) {
    println!(
        "| {} | {} | {needless_alarm:.1} | {bytes} | {seconds:.1} |",
        set.name,
        cells(detection, set.knn, 3)
    );
}

/// The means of some sets, and the median of their false alarms.
pub fn summary(name: &str, sets: &[(&Set, Figures)]) {
    let knn = Detection::over_sets(sets.iter().filter_map(|(set, _)| set.knn));
    if let Some(ours) = Detection::over_sets(sets.iter().map(|(_, figures)| figures.detection)) {
        println!("| **{name}: {} sets** | {} | | | |", sets.len(), cells(ours, knn, 4));
    }
}

fn cells(ours: Detection, knn: Option<Detection>, auc_decimals: usize) -> String {
    let pair = |of: fn(Detection) -> f64, decimals: usize| {
        let text = |detection| format!("{:.decimals$}", of(detection));
        format!("{} | {}", text(ours), knn.map(text).unwrap_or_default())
    };
    [pair(|it| it.auc, auc_decimals), pair(|it| it.false_alarms, 1), pair(|it| it.caught, 1)]
        .join(" | ")
}
