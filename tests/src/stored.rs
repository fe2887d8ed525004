//! What the files in `fixtures/unreleased` mean, for the example that writes them and their tests.

use misfit_core::{Detector, Verdict};

/// Each model that has recorded verdicts, and the data that it scores.
pub const MODELS: [(&str, &str); 10] = [
    ("fan", "played.csv"),
    ("m0", "played.csv"),
    ("m55", "played.csv"),
    ("posterior", "played.csv"),
    ("relearned", "played.csv"),
    ("added", "played.csv"),
    ("self-taught", "played.csv"),
    ("bursts", "wearing.csv"),
    ("limits", "wearing.csv"),
    ("hour", "leaking.csv"),
];

/// The recorded columns of `misfit score`.
pub const FIELDS: &str = "row,score,anomaly,alarm,cause,status,trend,level,rise,state";

/// Pushes every row of a plain CSV file.
pub fn verdicts(detector: &mut Detector, csv: &[u8]) -> Vec<Verdict> {
    let sample = |line: &str| Vec::from_iter(line.split(',').map(|cell| cell.parse().unwrap()));
    let rows = str::from_utf8(csv).unwrap().lines().skip(1);
    rows.filter_map(|line| detector.push(&sample(line))).collect()
}

/// The text of `resumed.csv`.
pub fn table(verdicts: &[Verdict]) -> String {
    let line = |Verdict { score, trend, alarm, level, rise, .. }: &Verdict| {
        format!("{score},{trend},{},{},{rise}\n", u8::from(*alarm), level.name())
    };
    format!("score,trend,alarm,level,rise\n{}", String::from_iter(verdicts.iter().map(line)))
}
