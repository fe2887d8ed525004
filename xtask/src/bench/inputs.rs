//! The models and data that are measured.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::cross::Cpu;
use crate::workspace;

/// Named byte strings, in the order in which the bench image reads them.
pub struct Inputs(Vec<(String, Vec<u8>)>);

impl Inputs {
    /// Trains the vibration model as a user would, and has the host work out every answer.
    pub fn make(cpu: Cpu) -> Result<Self> {
        let (sh, cpu) = (workspace::shell()?, cpu.name());
        let folder = sh.create_temp_dir()?;
        let folder = folder.path();
        let maker = workspace::host_binary("bench_inputs", "dev")?;
        cmd!(sh, "{maker} {cpu} {folder}").quiet().run()?;

        let files = sh.read_dir(folder)?.into_iter();
        let named = files.map(|path| Ok((path.display().to_string(), sh.read_binary_file(path)?)));
        named.collect::<Result<_>>().map(Self)
    }

    pub fn all(&self) -> Vec<Vec<u8>> {
        self.0.iter().map(|(_, bytes)| bytes.clone()).collect()
    }

    pub fn get(&self, name: &str) -> Result<Vec<u8>> {
        let found = self.0.iter().find(|(path, _)| path.ends_with(name));
        found.map(|(_, bytes)| bytes.clone()).with_context(|| format!("no input is named {name}"))
    }
}
