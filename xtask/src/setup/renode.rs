//! Renode, from conda-forge. It takes a gigabyte, so checkouts share it in the user's cache.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use xshell::cmd;

use crate::workspace;

/// The models in `tests/renode` are compiled against this version.
const VERSION: &str = "1.16.1";
/// Names a conda environment that already holds it.
const PREFIX_VARIABLE: &str = "RENODE_PREFIX";

/// A command that runs Renode, which is installed if need be.
pub fn renode() -> Result<Command> {
    let prefix = prefix()?;
    let mut command = Command::new(prefix.join("bin/renode"));
    // What activating the environment would set.
    command.env("DOTNET_ROOT", prefix.join("lib/dotnet")).env("CONDA_PREFIX", prefix);
    command.env("DOTNET_CLI_TELEMETRY_OPTOUT", "true").env("DOTNET_LTTNG", "0");
    Ok(command)
}

/// The folder of Renode's own descriptions of chips and boards.
pub fn renode_platforms() -> Result<PathBuf> {
    Ok(prefix()?.join("share/renode-cli/platforms"))
}

fn prefix() -> Result<PathBuf> {
    env::var_os(PREFIX_VARIABLE).map_or_else(install, |prefix| Ok(prefix.into()))
}

fn install() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or(env::home_dir().map(|home| home.join(".cache")));
    let prefix = cache.context("there is no home folder")?.join(format!("misfit/renode-{VERSION}"));
    let _turn = super::take_turn()?;
    if !prefix.join("bin/renode").exists() {
        let (sh, package) = (workspace::shell()?, format!("renode-cli={VERSION}"));
        let channel = ["--override-channels", "--channel", "conda-forge"];
        let create = cmd!(sh, "micromamba create --yes --quiet --prefix {prefix} {channel...}");
        create.arg(&package).run().with_context(|| {
            format!(
                "cannot install Renode; install micromamba, or install conda-forge's {package} \
                 with conda and set {PREFIX_VARIABLE} to the folder of that environment"
            )
        })?;
    }
    Ok(prefix)
}
