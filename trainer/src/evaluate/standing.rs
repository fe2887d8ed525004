//! How a machine is at the end of its recordings, since when, and why.

use misfit_core::{Changes, Verdict};

use super::episodes::Moment;
use super::outcome::Outcome;

/// The latest verdict, with its story.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The latest verdict.
    pub verdict: Verdict,
    /// The window from which it has had that verdict's level.
    pub since: Moment,
    /// What has moved.
    pub changes: Changes,
}

impl Standing {
    /// The standing after the window with this `outcome`, given the one `before` it.
    pub(super) fn after(
        before: Option<Self>,
        file: &str,
        outcome: Outcome,
        changes: Changes,
    ) -> Self {
        let verdict = outcome.verdict;
        let same_level = before.filter(|before| before.verdict.level == verdict.level);
        let since = same_level.map_or_else(|| Moment { file: file.into(), outcome }, |it| it.since);
        Self { verdict, since, changes }
    }
}
