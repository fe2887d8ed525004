//! The models and data that are measured.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use crate::cross::Cpu;
use crate::workspace;

/// A folder with the inputs of each case.
pub struct Inputs(PathBuf);

impl Inputs {
    /// Makes the models as a user would, and has the host work out every answer.
    pub fn make(cpu: Cpu) -> Result<Self> {
        let (sh, cpu) = (workspace::shell()?, cpu.name());
        let folder = workspace::output_dir("bench")?.join(cpu);
        sh.remove_path(&folder)?;
        let maker = workspace::host_binary("bench_inputs", "dev")?;
        cmd!(sh, "{maker} {cpu} {folder}").quiet().run()?;
        Ok(Self(folder))
    }

    /// The file that holds a case's model.
    pub fn model(&self, case: &str) -> PathBuf {
        self.0.join(case).join("01")
    }

    /// The name of a case's job, and then what the job reads.
    pub fn of(&self, case: &str) -> Result<Vec<Vec<u8>>> {
        let sh = workspace::shell()?;
        let files = sh.read_dir(self.0.join(case))?;
        files.iter().map(|path| Ok(sh.read_binary_file(path)?)).collect()
    }
}
