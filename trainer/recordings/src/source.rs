//! Where rows come from: the files that some paths stand for, standard input, or memory.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::formats::Siblings;
use crate::formats::memory::MemoryTable;
use crate::options::DateOrder;

/// What lies beside recordings in a folder without being one.
const OTHER_STEMS: [&str; 7] =
    ["license", "licence", "copying", "thumbs", "__macosx", "metadata", "meta"];
const OTHER_EXTENSIONS: [&str; 23] = [
    "md", "misfit", "html", "pdf", "png", "jpg", "jpeg", "ini", "py", "ipynb", "ino", "hex",
    "labels", "sig", "key", "pub", "c", "h", "onnx", "tflite", "js", "part", "tmp",
];

/// One input.
#[derive(Clone, Debug)]
pub struct Source {
    /// What to call it in results and messages.
    pub name: String,
    pub(super) location: Location,
}

#[derive(Clone, Debug)]
pub(super) enum Location {
    File(PathBuf, Arc<Siblings>),
    StandardInput,
    Memory(Arc<MemoryTable>),
}

impl Source {
    /// One recording that is already in memory.
    pub fn memory(name: impl Into<String>, table: MemoryTable) -> Self {
        Self { name: name.into(), location: Location::Memory(Arc::new(table)) }
    }

    fn file(path: PathBuf) -> Self {
        Self { name: path.display().to_string(), location: Location::File(path, Arc::default()) }
    }

    /// Files that are given together.
    pub fn files(paths: Vec<PathBuf>) -> Vec<Self> {
        together(paths.into_iter().map(Self::file).collect())
    }

    /// If any of the files that it was given with has left the order of its dates to the others: that
    /// order, and whether it is beyond doubt.
    pub fn date_order_of_siblings(&self) -> Option<(DateOrder, bool)> {
        match &self.location {
            Location::File(_, siblings) => siblings.order(),
            Location::StandardInput | Location::Memory(_) => None,
        }
    }

    /// Where it is, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Location::File(path, _) => Some(path),
            Location::StandardInput | Location::Memory(_) => None,
        }
    }
}

/// Expands files, folders and `-` (standard input). Folders are read at any depth, by name.
pub fn sources(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut found: Vec<Source> = Vec::new();
    for path in paths {
        if path.as_os_str() == "-" {
            let first = found.iter().all(|source| source.path().is_some());
            ensure!(first, "standard input can be read only once; give `-` once");
            found.push(Source { name: "-".into(), location: Location::StandardInput });
        } else if path.metadata().with_context(|| cannot_read(path))?.is_dir() {
            let files = files_in(path).with_context(|| cannot_read(path))?;
            ensure!(!files.is_empty(), "the folder {} holds no data files", path.display());
            found.extend(files);
        } else {
            found.push(Source::file(path.clone()));
        }
    }
    Ok(together(found))
}

/// Lets each file know the others.
fn together(mut found: Vec<Source>) -> Vec<Source> {
    let all =
        Arc::new(Siblings::new(found.iter().filter_map(Source::path).map(PathBuf::from).collect()));
    for source in &mut found {
        if let Location::File(_, siblings) = &mut source.location {
            *siblings = all.clone();
        }
    }
    found
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn files_in(folder: &Path) -> Result<Vec<Source>> {
    let mut paths = files_below(folder).map(|found| Ok(found?.0)).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths.into_iter().map(Source::file).collect())
}

/// The data files in a folder at any depth, in no order and in constant memory.
pub fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<(PathBuf, Metadata)>> + use<> {
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    let file = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let path = entry?.into_path();
        match path.metadata() {
            Ok(facts) => Ok((facts.is_file() && facts.len() > 0).then_some((path, facts))),
            // An upload has renamed it meanwhile.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    };
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || may_be_data(entry.path()));
    entries.map(file).filter_map(Result::transpose)
}

fn may_be_data(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let hidden = name.starts_with(['.', '~']) || name.ends_with('~');
    let notice = stem.starts_with("readme") || stem.starts_with("license-");
    !(hidden || notice || OTHER_STEMS.contains(&stem) || OTHER_EXTENSIONS.contains(&extension))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_yields_its_data_files_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let files =
            "b.csv a/z.WAV c-idx3-ubyte README.txt LICENSE .DS_Store .git/x m.misfit m.misfit.sig";
        for name in files.split(' ') {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "1").unwrap();
        }
        fs::write(folder.path().join("empty.csv"), "").unwrap();
        let found = sources(&[folder.path().into()]).unwrap();
        let expected = ["a/z.WAV", "b.csv", "c-idx3-ubyte"];
        let paths = Vec::from_iter(found.iter().filter_map(Source::path));
        assert_eq!(paths, expected.map(|name| folder.path().join(name)));
    }

    #[test]
    fn nothing_to_read_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let error = |paths: &[PathBuf]| sources(paths).unwrap_err().to_string();
        assert!(error(&[folder.path().into()]).contains("no data files"));
        assert!(error(&[folder.path().join("gone.csv")]).contains("gone.csv"));
        assert!(error(&["-".into(), "-".into()]).contains("only once"));
    }
}
