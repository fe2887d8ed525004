//! Binaries that are committed, and the check that they are those of today's sources.
//!
//! Their bytes cannot be compared with a new build's. Those vary with the compiler, and with where
//! each token stands in its file: a panic holds its line, and defmt names a message by a hash of
//! its position. So a record beside the binaries holds a hash of the code that they were built
//! from, without its comments and layout, and they are left alone for as long as that holds.

mod code;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use xshell::cmd;

use crate::cross::Cpu;
use crate::workspace;

const RECORD: &str = "sources.sha256";

/// A folder of committed binaries. Paths are from the workspace's folder.
pub struct Prebuilt {
    /// It holds nothing but the binaries and their record.
    pub folder: &'static str,
    /// The package whose dependencies go into them.
    pub package: &'static str,
    /// The files and folders that they are made from.
    pub sources: &'static [&'static str],
    /// Builds them into a folder.
    pub build: fn(&Path) -> Result<()>,
}

impl Prebuilt {
    /// Whether the sources and the binaries are as they were after the last build.
    pub fn is_current(&self) -> Result<bool> {
        self.is_current_in(workspace::root(), &self.dependencies()?)
    }

    /// Builds the binaries, and records what from.
    pub fn rebuild(&self) -> Result<()> {
        self.rebuild_in(workspace::root(), &self.dependencies()?)
    }

    fn is_current_in(&self, root: &Path, dependencies: &str) -> Result<bool> {
        let path = root.join(self.folder).join(RECORD);
        Ok(path.exists()
            && fs::read_to_string(path)?.lines().eq(self.record(root, dependencies)?.lines()))
    }

    fn rebuild_in(&self, root: &Path, dependencies: &str) -> Result<()> {
        let folder = root.join(self.folder);
        fs::create_dir_all(&folder)?;
        (self.build)(&folder)?;
        Ok(fs::write(folder.join(RECORD), self.record(root, dependencies)?)?)
    }

    /// A line for the sources and one for each binary, which a merge could replace on its own.
    fn record(&self, root: &Path, dependencies: &str) -> Result<String> {
        let mut sources = dependencies.to_owned();
        for source in self.sources {
            for (name, path) in files(root, source)? {
                let code = code::of(&name, &fs::read(path)?).with_context(|| name.clone())?;
                sources.extend(code.map(|code| format!("\n{name} {}", sha256(&code))));
            }
        }
        let mut record = format!("{}  sources\n", sha256(sources.as_bytes()));
        for (name, path) in files(root, self.folder)? {
            if !path.ends_with(RECORD) {
                record += &format!("{}  {name}\n", sha256(&fs::read(path)?));
            }
        }
        Ok(record)
    }

    /// The name, version and features of each crate that is linked in. The rest of the lock file
    /// may change. Macros are left out, since their own dependencies differ from host to host.
    fn dependencies(&self) -> Result<String> {
        let (sh, package, target) = (workspace::shell()?, self.package, Cpu::M4.target());
        let tree = cmd!(sh, "cargo tree --locked --package {package} --all-features")
            .args(["--target", target, "--edges", "normal,no-proc-macro"])
            .args(["--prefix", "none", "--no-dedupe", "--format", "{f} {p}"])
            .output()?;
        // What follows the version is the crate's folder, which differs from checkout to checkout.
        let without_folder = |line: &str| Vec::from_iter(line.split(' ').take(3)).join(" ") + "\n";
        let crates = BTreeSet::from_iter(str::from_utf8(&tree.stdout)?.lines().map(without_folder));
        Ok(crates.into_iter().collect())
    }
}

/// The files at or below a path, in order, each with a name that is the same on any system.
fn files(root: &Path, path: &str) -> Result<Vec<(String, PathBuf)>> {
    // Editors and file managers leave these behind.
    let is_stray = |name: &str| name.starts_with('.') || name.ends_with('~');
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root.join(path)).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && !is_stray(&entry.file_name().to_string_lossy()) {
            let name = entry.path().strip_prefix(root)?.to_string_lossy().replace('\\', "/");
            files.push((name, entry.into_path()));
        }
    }
    Ok(files)
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUMP: Prebuilt = Prebuilt {
        folder: "images",
        package: "pump",
        sources: &["src"],
        build: |folder| Ok(fs::write(folder.join("pump.elf"), "built")?),
    };

    /// Whether the binary is still current in a checkout that has moved, and had a file written.
    fn is_current_after(file: &str, text: &str, dependencies: &str) -> bool {
        let parent = tempfile::tempdir().unwrap();
        let [here, there] = ["here", "there"].map(|name| parent.path().join(name));
        fs::create_dir_all(here.join("src")).unwrap();
        fs::write(here.join("src/lib.rs"), "const A: u8 = 1;\n").unwrap();
        assert!(!PUMP.is_current_in(&here, "crc v3").unwrap());
        PUMP.rebuild_in(&here, "crc v3").unwrap();
        fs::rename(here, &there).unwrap();
        fs::write(there.join(file), text).unwrap();
        PUMP.is_current_in(&there, dependencies).unwrap()
    }

    #[test]
    fn only_a_real_change_asks_for_a_rebuild() {
        assert!(is_current_after("src/lib.rs", "\r\n/// One.\r\nconst A: u8 = 1;\r\n", "crc v3"));
        assert!(is_current_after("src/tests.rs", "fn new() {}", "crc v3"));
        assert!(is_current_after("src/.DS_Store", "", "crc v3"));

        assert!(!is_current_after("src/lib.rs", "const A: u8 = 2;\n", "crc v3"));
        assert!(!is_current_after("src/lib.rs", "const A: u8 = 1;\n", "crc v4"));
        assert!(!is_current_after("src/table.bin", "new", "crc v3"));
        assert!(!is_current_after("images/pump.elf", "older", "crc v3"));
    }

    #[test]
    fn the_firmwares_dependencies_have_versions_and_features_but_no_folders() {
        let listed = crate::images::BUNDLED.dependencies().unwrap();
        let core = listed.lines().find(|line| line.contains(" misfit-core v")).unwrap();
        assert!(core.contains("link") && listed.contains(" postcard v1."), "{listed}");
        assert!(!listed.contains(['/', '\\', '(']), "{listed}");
    }
}
