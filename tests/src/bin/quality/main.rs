//! `cargo xtask quality`: how well default training detects, on public data sets.

mod learning;
mod lives;
mod measure;
mod monitoring;
mod relearning;
mod requirements;
mod sets;
mod skab;
mod speeds;
mod table;
mod trial;
mod wear;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use measure::Figures;
use requirements::Requirements;
use sets::{Half, OTHERS, SUITE, Set};

/// Measures detection with default settings, prints the tables of docs/results.md, and fails if a
/// figure is worse than required.
#[derive(Parser)]
#[command(bin_name = "cargo xtask quality")]
struct Args {
    /// The folder that holds the data sets
    #[arg(value_name = "DIR", required_unless_present = "data", conflicts_with = "data")]
    folder: Option<PathBuf>,
    /// The same
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Only the sets whose names start so, or these groups: suite, chosen-on, unseen, skab, relearning,
    /// learning, monitoring, lives, speeds
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    sets: Vec<String>,
    /// Build for release, and check the training times too
    #[arg(long)]
    timed: bool,
    /// Further flags for `misfit train`, to compare with the defaults; nothing is then required
    #[arg(last = true)]
    flags: Vec<String>,
}

fn main() -> Result<()> {
    let Args { folder, data, sets, timed, flags } = Args::parse();
    let (data, flags) = (folder.or(data).context("name the folder")?, flags.join(" "));
    let all = || {
        SUITE.iter().chain(&OTHERS).flat_map(Set::names).chain([
            "skab",
            "speeds",
            "relearning",
            "learning",
            "monitoring",
            "lives",
        ])
    };
    for start in &sets {
        ensure!(all().any(|name| name.starts_with(start)), "no set's name starts with {start}");
    }
    let is_wanted = |name: &str| sets.is_empty() || sets.iter().any(|it| name.starts_with(it));
    let measure = |of: &'static [Set]| -> Result<Vec<(&Set, Figures)>> {
        let mut measured = Vec::new();
        for set in of.iter().filter(|set| set.names().any(is_wanted)) {
            match Figures::of(&data.join(set.name), &format!("{} {flags}", set.flags)) {
                Ok(figures) => {
                    table::row(set, &figures);
                    measured.push((set, figures));
                }
                // Further flags, such as a small budget, may rule some sets out.
                Err(error) if !flags.is_empty() => println!("| {} | {error:#} |", set.name),
                Err(error) => return Err(error).context(set.name),
            }
        }
        Ok(measured)
    };

    table::head();
    let suite = measure(&SUITE)?;
    table::summary("all", &suite);
    for half in [Half::ChosenOn, Half::Unseen] {
        let of_half = suite.iter().filter(|(set, _)| set.half() == Some(half));
        table::summary(half.name(), &Vec::from_iter(of_half.copied()));
    }
    let others = measure(&OTHERS)?;
    let skab = is_wanted("skab").then(|| skab::report(&data.join("skab"), &flags)).transpose()?;
    if is_wanted("relearning") {
        relearning::report(&data.join("ceiling-fan"), &flags)?;
    }
    let mut requirements = Requirements::of(&suite, &others, skab, timed);
    if is_wanted("speeds") {
        speeds::report(&data.join("mems-rig"), &flags, &mut requirements)?;
    }
    if is_wanted("monitoring") {
        monitoring::report(&data, &flags, &mut requirements)?;
    }
    if is_wanted("lives") {
        lives::report(&data, &flags, &mut requirements)?;
    }
    if !flags.is_empty() {
        return Ok(());
    }
    if is_wanted("learning") {
        learning::report(&data, &mut requirements)?;
    }
    requirements.report()
}
