//! Which of a folder's files have been scored, in a size that does not grow with their number.
//!
//! A file with a later name or a later time of writing than any that was scored is new. All the
//! others must add up to the same checksum as before, or one of them has come late, changed or gone.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::seconds_since_1970;

/// A data file, as it was before it was read.
pub struct Entry {
    /// Its path within the machine's folder.
    pub name: String,
    /// When it was last written, in seconds since 1970.
    pub modified: f64,
    pub checksum: u64,
}

impl Entry {
    pub fn new(name: String, facts: &Metadata) -> Self {
        let modified = facts.modified().map_or(0.0, seconds_since_1970);
        let mut hasher = DefaultHasher::new();
        (&name, facts.len(), facts.modified().ok()).hash(&mut hasher);
        Self { name, modified, checksum: hasher.finish() }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    last_name: String,
    last_modified: f64,
    /// The sum of the files' checksums, which is the same in any order.
    pub sum: u64,
    /// The latest burst. It is scored again in each run, since it may not be whole yet.
    pub open: String,
}

impl Ledger {
    pub fn add(&mut self, entry: &Entry) {
        if self.is_later(&entry.name) {
            self.last_name.clone_from(&entry.name);
        }
        self.last_modified = self.last_modified.max(entry.modified);
        self.sum = self.sum.wrapping_add(entry.checksum);
    }

    pub fn is_new(&self, entry: &Entry) -> bool {
        entry.modified > self.last_modified || self.is_later(&entry.name) || entry.name == self.open
    }

    /// The length comes first, so that `burst100` is later than `burst99`.
    fn is_later(&self, name: &str) -> bool {
        (name.len(), name) > (self.last_name.len(), &self.last_name)
    }
}
