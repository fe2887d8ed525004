//! Output files, written whole or not at all, and never over a file of another kind.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use misfit_core::{Error, Model};
use same_file::{Handle, is_same_file};

use crate::interrupt;

/// How much of an existing file is read to tell what wrote it. It holds a header of 1,000 names.
const START_BYTES: u64 = 1 << 16;

/// What an output holds, and how to know an earlier one of its kind.
#[derive(Clone, Copy)]
pub struct Kind<'a> {
    /// What to call it, as in "run.csv is not *a model*".
    pub name: &'a str,
    /// Whether this output could have written a file that starts with these bytes.
    pub could_write: &'a dyn Fn(&[u8]) -> bool,
}

impl Kind<'static> {
    /// A model file of any format version, whole or damaged.
    pub const MODEL: Self = Self {
        name: "a model",
        could_write: &|start| Model::parse(start).err() != Some(Error::NotAModel),
    };
    /// The page of `--report`.
    pub const REPORT: Self = Self {
        name: "a misfit report",
        could_write: &|start| {
            start.starts_with(b"<!doctype html>")
                && memmem::find(start, ">misfit · ".as_bytes()).is_some()
        },
    };
}

/// Which existing files a command may replace.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guard {
    /// Any file but the command's own inputs, and those that are read-only.
    pub force: bool,
}

/// A place to write to, checked before the work whose result it will hold.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
}

impl Guard {
    /// Refuses a `path` that cannot be a file, that is read-only or one of the command's `inputs`, or
    /// that holds something of another `kind`, as it does after a slip such as `-o recordings/*.csv`.
    pub fn output<P: AsRef<Path>>(
        self,
        path: &Path,
        kind: Kind,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<Output> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder; name a file to write");
        let folder = folder_of(path);
        ensure!(folder.is_dir(), "there is no folder {}; create it first", folder.display());
        // Comparing opens both files, which for a pipe would wait for a writer.
        let is_stdin = || Handle::from_path(path).ok() == Handle::stdin().ok();
        let is_input = |input| is_same_file(input, path).unwrap_or(false);
        if path.is_file() && (is_stdin() || inputs.into_iter().any(is_input)) {
            bail!("{name} is also an input and would be lost; write to another file");
        }
        // Renaming a draft over a file would need no right to write that file.
        ensure!(
            !is_read_only(path),
            "{name} is read-only; write to another file, or make it writable"
        );
        if path.is_file() && !self.force {
            let mut start = Vec::new();
            File::open(path)
                .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
                .with_context(|| {
                    format!("cannot tell what {name} holds; give --force to replace it")
                })?;
            ensure!(
                start.is_empty() || (kind.could_write)(&start),
                "{name} is not {} and would be lost; write to another file, or give --force",
                kind.name
            );
        }
        // Writing through a link must replace its target, not the link.
        Ok(Output { path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()) })
    }
}

impl Output {
    /// Replaces the file with `bytes`.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| Ok(file.write_all(bytes)?))
    }

    /// Replaces the file with what `fill` writes, if it succeeds.
    pub fn write_with(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.write_file_with(|file| {
            let mut buffered = BufWriter::new(file);
            fill(&mut buffered)?;
            buffered.flush().with_context(|| format!("cannot write {}", self.path.display()))
        })
    }

    /// The same for a caller that needs the file itself, with no buffer.
    pub fn write_file_with(&self, finish: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        let failure = || format!("cannot write {}", self.path.display());
        // A device or a pipe, such as /dev/null, has no contents to protect and must stay what it is.
        if self.path.exists() && !self.path.is_file() {
            return finish(&File::create(&self.path).with_context(failure)?);
        }
        let draft = interrupt::draft_in(folder_of(&self.path)).with_context(failure)?;
        if let Ok(old) = fs::metadata(&self.path) {
            inherit(draft.as_file(), &old);
        }
        finish(draft.as_file())?;
        draft.as_file().sync_all().with_context(failure)?;
        draft.persist(&self.path).with_context(failure)?;
        Ok(())
    }
}

fn is_read_only(path: &Path) -> bool {
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    // The first test holds for an administrator too, and the second for another user's file.
    path.is_file()
        && (fs::metadata(path).is_ok_and(|file| file.permissions().readonly())
            || File::options().write(true).open(path).is_err_and(is_denied))
}

/// Gives a draft the owner and mode of the file that it replaces, as far as this user may and the
/// file system has them.
fn inherit(draft: &File, old: &Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(draft, None, Some(old.gid()));
        _ = fchown(draft, Some(old.uid()), None);
    }
    _ = draft.set_permissions(old.permissions());
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A user's text as a CSV cell that a spreadsheet shows as text rather than runs as a formula.
pub fn csv_text(text: &str) -> String {
    let formula = text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    let text = if formula { format!("'{text}") } else { text.to_owned() };
    // Quoted for a semicolon or tab too: some spreadsheets split there, and start a new cell.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_INPUTS: [&Path; 0] = [];

    #[test]
    fn a_failure_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        let output = Guard::default().output(&path, Kind::MODEL, NO_INPUTS).unwrap();
        output.write(b"old").unwrap();
        let failed = output.write_with(|file| {
            file.write_all(&[0; 100_000])?;
            bail!("out of data")
        });
        assert_eq!(failed.unwrap_err().to_string(), "out of data");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_recognised_under_another_name() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("data.csv");
        fs::write(&input, "1").unwrap();
        let error = Guard { force: true }
            .output(&folder.path().join("./data.csv"), Kind::MODEL, [&input])
            .unwrap_err();
        assert!(error.to_string().contains("also an input"));
    }

    #[test]
    fn text_never_becomes_a_formula_or_a_second_cell() {
        let cells = ["-", "x 1–2 Hz", "=1+1", "a;=b", "say \"hi\""].map(csv_text);
        assert_eq!(cells, ["-", "x 1–2 Hz", "'=1+1", "\"a;=b\"", "\"say \"\"hi\"\"\""]);
    }
}
