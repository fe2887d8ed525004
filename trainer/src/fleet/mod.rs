//! Many machines, each a folder with its bursts and its model: which one needs a visit?
//!
//! | module | job |
//! | --- | --- |
//! | `machine` | Finds a folder's model, and scores the files that its saved state lacks. |
//! | `ledger` | Knows which files those are, without a list of them. |
//! | `record` | What a machine's bursts add up to, in a fixed size. |
//! | `series`, `outlook` | The rise over time, and where it leads. |
//! | `row` | A machine's line in the table. |

mod ledger;
mod machine;
mod outlook;
mod record;
mod row;
mod series;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
pub use machine::Machine;
pub use outlook::Outlook;
use rayon::prelude::*;
pub use record::Record;
pub use row::{Row, Time};
pub use series::Point;

use crate::data::ReadOptions;

/// How the name ends of the folder that holds the machines' reports.
pub const REPORTS_SUFFIX: &str = "_reports";

/// A row for each folder in `plant`, the worst first. A machine is silent once nothing has come from
/// it for `patience` seconds, or by default for three of its usual pauses.
pub fn survey(plant: &Path, read: &ReadOptions, patience: Option<f64>) -> Result<Vec<Row>> {
    let folders = folders(plant).with_context(|| format!("cannot read {}", plant.display()))?;
    ensure!(
        !folders.is_empty(),
        "{} holds no folders; give each machine one, with its bursts and its model",
        plant.display()
    );
    let row = |folder: &PathBuf| {
        let scored = Machine::open(folder, read).map(|it| Row::of(folder, &it.file, it.record()));
        scored.unwrap_or_else(|error| Row::unscored(folder, format!("{error:#}")))
    };
    let mut rows = Vec::from_par_iter(folders.par_iter().map(row));

    let now = seconds_since_1970(SystemTime::now());
    let newest = rows.iter().filter_map(Row::last_date).fold(f64::MIN, f64::max).min(now);
    rows.iter_mut().for_each(|row| row.notice_silence(patience, newest, now));
    rows.sort_by_key(|row| Reverse(row.urgency()));
    Ok(rows)
}

fn folders(plant: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(plant)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_ours = name.ends_with(REPORTS_SUFFIX) && machine::model_in(&entry.path()).is_err();
        // A link that leads nowhere is a machine whose share is not mounted.
        if !(name.starts_with('.') || is_ours || entry.path().is_file()) {
            folders.push(entry.path());
        }
    }
    folders.sort();
    Ok(folders)
}

fn seconds_since_1970(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
