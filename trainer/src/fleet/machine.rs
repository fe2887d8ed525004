//! One machine's folder, and the state that is kept there from run to run.
//!
//! The state only saves time. Wherever it might not give what scoring every file would, it is
//! dropped, and every file is scored.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::ledger::{Entry, Ledger};
use super::record::Record;
use crate::data::{self, DateOrder, PlaceInTime, ReadOptions, Recording, Source};
use crate::model::ModelFile;
use crate::stream;

const STATE: &str = ".misfit-state";
const DRAFT: &str = ".misfit-state.new";

/// A folder that has a model.
pub struct Machine {
    folder: PathBuf,
    /// Its model.
    pub file: ModelFile,
    /// How its files are read.
    pub read: ReadOptions,
}

/// How things stood before the latest burst.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    ledger: Ledger,
    last_place: Option<PlaceInTime>,
    /// What the files have shown of dates such as `05/03/24`, which a new one alone may not.
    date_order: Option<DateOrder>,
    record: Record,
}

/// The files that a ledger lacks.
#[derive(Default)]
struct News {
    files: Vec<(Entry, PathBuf)>,
    /// The sum of the other files' checksums.
    others: u64,
    /// Why a part of the folder could not be listed.
    fault: Option<String>,
}

impl Machine {
    /// Finds and loads the folder's model.
    pub fn open(folder: &Path, read: &ReadOptions) -> Result<Self> {
        let file = ModelFile::load(&model_in(folder)?)?;
        ensure!(!file.model().is_blank(), stream::BLANK);
        Ok(Self { folder: folder.into(), file, read: ReadOptions { bursts: true, ..read.clone() } })
    }

    /// What all its bursts add up to.
    pub fn record(&self) -> Record {
        let resumed = self.load().and_then(|state| self.advance(state));
        resumed.or_else(|| self.advance(State::default())).expect("no file is late for a new state")
    }

    /// A number that changes with its model, its options and any of its files.
    pub fn fingerprint(&self) -> u64 {
        let entries = data::files_below(&self.folder).flatten();
        entries.fold(self.key(), |sum, (path, facts)| {
            sum.wrapping_add(Entry::new(self.name_of(&path), &facts).checksum)
        })
    }

    /// Its files that can be opened, in the order of time.
    pub fn bursts(&self) -> Vec<Source> {
        let wanted = stream::wanted_by(&self.file.model());
        let all = self.in_order(self.news(&Ledger::default()).files, &self.read).into_iter();
        let opens = |source: &Source| Recording::open(source, &self.read, Some(&wanted)).is_ok();
        all.map(|(_, _, source)| source).filter(opens).collect()
    }

    /// Scores what is new since `state`, unless that would differ from starting afresh.
    fn advance(&self, mut state: State) -> Option<Record> {
        let (news, is_afresh) = (self.news(&state.ledger), state.last_place.is_none());
        let date_order = self.read.date_order.or(state.date_order);
        let read = &ReadOptions { date_order, ..self.read.clone() };
        if news.others != state.ledger.sum {
            return None;
        }
        let files = self.in_order(news.files, read);
        let is_late = |(place, ..): &(_, _, _)| Some(place) < state.last_place.as_ref();
        // Without the latest burst, the state has nothing to say about its own last one.
        let Some(((_, latest, source), earlier)) =
            files.split_last().filter(|_| !is_late(&files[0]))
        else {
            return is_afresh.then(|| Record::default().with_fault(news.fault));
        };

        let mut is_repeatable = news.fault.is_none();
        for (place, entry, source) in earlier {
            let outcome = state.record.score(&self.file, source, read, entry.modified);
            // A file that the system could not read may be readable next time, though unchanged.
            is_repeatable &= !outcome.is_err_and(|error| is_of_the_system(&error));
            state.ledger.add(entry);
            state.last_place = Some(place.clone());
        }
        let mut record = state.record.clone();
        _ = record.score(&self.file, source, read, latest.modified);

        match source.date_order_of_siblings() {
            None => {}
            Some(_) if !is_afresh => return None,
            Some((order, true)) => state.date_order = Some(order),
            Some((_, false)) => {
                is_repeatable = false;
                record
                    .warnings
                    .push("its dates leave their order in doubt; give --date-order".into());
            }
        }
        if is_repeatable && !earlier.is_empty() {
            state.ledger.open.clone_from(&latest.name);
            record.warnings.extend(self.save(&state).err().map(|error| {
                format!("cannot write {STATE} ({error}), so each run scores every file again")
            }));
        }
        Some(record.with_fault(news.fault))
    }

    fn news(&self, ledger: &Ledger) -> News {
        let mut news = News::default();
        for found in data::files_below(&self.folder) {
            match found {
                Ok((path, facts)) => match Entry::new(self.name_of(&path), &facts) {
                    entry if ledger.is_new(&entry) => news.files.push((entry, path)),
                    entry => news.others = news.others.wrapping_add(entry.checksum),
                },
                Err(error) => _ = news.fault.get_or_insert_with(|| error.to_string()),
            }
        }
        news
    }

    fn in_order(
        &self,
        mut files: Vec<(Entry, PathBuf)>,
        read: &ReadOptions,
    ) -> Vec<(PlaceInTime, Entry, Source)> {
        files.sort_by(|a, b| a.1.cmp(&b.1));
        let (entries, paths): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let wanted = stream::wanted_by(&self.file.model());
        let placed = |(entry, mut source): (Entry, Source)| {
            source.name.clone_from(&entry.name);
            (PlaceInTime::of(&source, read, &wanted), entry, source)
        };
        let mut files = Vec::from_iter(entries.into_iter().zip(Source::files(paths)).map(placed));
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// All that a state depends on but the files.
    fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), self.file.bytes(), format!("{:?}", self.read))
            .hash(&mut hasher);
        hasher.finish()
    }

    /// Ties a state's bytes to the [`Self::key`], and shows any damage to them.
    fn seal(&self, bytes: &[u8]) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        (self.key(), bytes).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }

    fn load(&self) -> Option<State> {
        let file = fs::read(self.folder.join(STATE)).ok()?;
        let (seal, bytes) = file.split_first_chunk()?;
        (*seal == self.seal(bytes)).then(|| postcard::from_bytes(bytes).ok())?
    }

    /// With one name for the draft, runs that are killed leave no litter.
    fn save(&self, state: &State) -> Result<()> {
        let (bytes, draft) = (postcard::to_stdvec(state)?, self.folder.join(DRAFT));
        fs::write(&draft, [&self.seal(&bytes)[..], &bytes].concat())?;
        Ok(fs::rename(draft, self.folder.join(STATE))?)
    }
}

fn is_of_the_system(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|it| it.downcast_ref::<io::Error>())
        .any(|it| it.raw_os_error().is_some())
}

/// The one model file in a folder.
pub fn model_in(folder: &Path) -> Result<PathBuf> {
    let entries = fs::read_dir(folder).context("cannot read its folder")?;
    let is_model = |name: &str| name.ends_with(".misfit") && !name.starts_with('.');
    let names = entries.flatten().map(|entry| entry.file_name());
    match &Vec::from_iter(names.filter(|name| is_model(&name.to_string_lossy())))[..] {
        [name] => Ok(folder.join(name)),
        [] => bail!("no model; put its .misfit file in its folder"),
        several => bail!("{} models; keep one .misfit file in its folder", several.len()),
    }
}
