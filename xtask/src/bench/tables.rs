//! The manual's tables of speed and size, made from the figures.
//!
//! In a page, a table stands between the lines `<!-- bench: NAME -->` and `<!-- end -->`.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::figures::Figures;
use super::speed::CASES;
use super::{CPUS, footprint};
use crate::cross::Cpu::{self, M0, M4, M55, Rv32};
use crate::workspace;

type Table = fn(&Figures) -> Result<String>;

/// Each table's page and name.
const TABLES: [(&str, &str, Table); 4] = [
    ("README.md", "summary", summary),
    ("docs/results.md", "costs", costs),
    ("docs/results.md", "peers", peers),
    ("docs/results.md", "sizes", sizes),
];

/// The best that a peer does, in the CPU's unit. `docs/results.md` says how they were taken.
const PEERS: &[(&str, Cpu, u64, &str)] = &[
    ("vibration", M4, 72_955, "CMSIS-DSP q15 in tuned C"),
    ("vibration", M0, 203_899, "CMSIS-DSP q15 in tuned C"),
    ("vibration", M55, 10_985, "CMSIS-DSP q15 in tuned C"),
    ("vibration", Rv32, 87_688, "CMSIS-DSP q15 in tuned C"),
    ("sound", M4, 2_391_409, "CMSIS-DSP q15, bands alone"),
    ("sound", M55, 344_536, "CMSIS-DSP q15, bands alone"),
    ("mlperf-floats", M4, 719_712, "CMSIS-NN, network alone"),
    ("mlperf-floats", M0, 2_191_802, "CMSIS-NN, network alone"),
    ("mlperf-floats", M55, 60_318, "CMSIS-NN, network alone"),
    ("mlperf-floats", Rv32, 1_009_357, "Tuned C, network alone"),
    ("tiny", M4, 7_260, "CMSIS-NN"),
    ("tiny", M0, 20_133, "CMSIS-NN"),
    ("tiny", M55, 1_456, "CMSIS-NN"),
    ("tiny", Rv32, 6_558, "Tuned C"),
    ("mlperf", M4, 719_712, "CMSIS-NN"),
    ("mlperf", M0, 2_191_802, "CMSIS-NN"),
    ("mlperf", M55, 60_318, "CMSIS-NN"),
    ("mlperf", Rv32, 1_009_357, "Tuned C"),
    ("conv", M4, 420_951, "CMSIS-NN's matrix kernel"),
    ("conv", M0, 1_597_518, "CMSIS-NN's matrix kernel"),
    ("conv", M55, 65_954, "CMSIS-NN's matrix kernel"),
    ("conv", Rv32, 630_466, "CMSIS-NN's matrix kernel"),
    ("fft1024", M4, 61_626, "CMSIS-DSP `f32`"),
    ("fft1024", M0, 873_759, "CMSIS-DSP q31"),
    ("fft1024", M55, 12_153, "CMSIS-DSP `f32`"),
];

/// The code of the `vibration` peer on the M4, the M0+ and the M55.
const PEER_CODE_BYTES: [u64; 3] = [6_080, 7_992, 6_580];

/// Cases that are recorded, but tell a reader nothing that their neighbours do not.
const UNLISTED: [&str; 2] = ["small", "fft256"];

/// The cases that the README shows.
const HEADLINES: [(&str, &str); 3] = [
    ("vibration", "3 × 256 samples of vibration"),
    ("sound", "One second of sound"),
    ("mlperf-floats", "MLPerf Tiny's network, from floats"),
];

/// All that was measured.
pub fn print(figures: &Figures) -> Result<()> {
    println!("{}\n{}\n{}", costs(figures)?, peers(figures)?, sizes(figures)?);
    Ok(())
}

/// Puts every table into its page.
pub fn write(figures: &Figures) -> Result<()> {
    for (page, name, table) in TABLES {
        let path = workspace::root().join(page);
        fs::write(&path, with_table(&fs::read_to_string(&path)?, name, &table(figures)?)?)?;
    }
    Ok(())
}

/// Fails unless every page has its tables just as [`write`] would put them.
pub fn check(figures: &Figures) -> Result<()> {
    for (page, name, table) in TABLES {
        let text = fs::read_to_string(workspace::root().join(page))?;
        ensure!(
            with_table(&text, name, &table(figures)?)? == text,
            "the table `{name}` in {page} is not that of the recorded figures; \
             run `cargo xtask bench --record`"
        );
    }
    Ok(())
}

fn with_table(page: &str, name: &str, table: &str) -> Result<String> {
    let (start, end) = (format!("<!-- bench: {name} -->\n"), "<!-- end -->");
    let parts = page.split_once(&start).and_then(|(before, rest)| {
        rest.split_once(end).map(|(_, after)| format!("{before}{start}\n{table}\n{end}{after}"))
    });
    parts.with_context(|| format!("a page has no place for the table `{name}`"))
}

fn summary(figures: &Figures) -> Result<String> {
    let title = |case| HEADLINES.iter().find(|row| row.0 == case).map(|row| row.1.to_string());
    comparison(figures, "from samples to verdict", title)
}

fn peers(figures: &Figures) -> Result<String> {
    comparison(figures, "case", |case| Some(format!("`{case}`")))
}

/// The cases that have a `title`, beside their peers.
fn comparison(
    figures: &Figures,
    heading: &str,
    title: impl Fn(&'static str) -> Option<String>,
) -> Result<String> {
    let mut table =
        format!("| {heading} | CPU and unit | misfit | best peer | speed-up | peer |\n");
    table += "| --- | --- | ---: | ---: | ---: | --- |\n";
    let mut previous = "";
    for &(case, cpu, theirs, peer) in PEERS {
        let Some(title) = title(case) else { continue };
        let title = if std::mem::replace(&mut previous, case) == case { "" } else { &title };
        let ours = figures.cost(cpu, case)?;
        let (ratio, ours, theirs) = (theirs as f64 / ours as f64, grouped(ours), grouped(theirs));
        table +=
            &format!("| {title} | {} | {ours} | {theirs} | {ratio:.2}× | {peer} |\n", unit(cpu));
    }
    Ok(table)
}

fn costs(figures: &Figures) -> Result<String> {
    let mut table = row("case", CPUS.map(unit));
    table += &row("---", CPUS.map(|_| "---:".into()));
    for case in CASES.iter().filter(|case| !UNLISTED.contains(case)) {
        let cells = CPUS.iter().map(|&cpu| figures.cost(cpu, case).map(grouped));
        table += &row(&format!("`{case}`"), cells.collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}

fn sizes(figures: &Figures) -> Result<String> {
    let cpus = [M4, M0, M55];
    let mut table = row("bytes", cpus.map(|cpu| title(cpu).into()));
    table += &row("---", cpus.map(|_| "---:".into()));
    for name in footprint::NAMES {
        let cells = cpus.iter().map(|&cpu| figures.bytes(cpu, name).map(grouped));
        table += &row(name, cells.collect::<Result<Vec<_>>>()?);
    }
    table += &row("the peer's code for vibration", PEER_CODE_BYTES.map(grouped));
    Ok(table)
}

fn row(first: &str, cells: impl IntoIterator<Item = String>) -> String {
    cells.into_iter().fold(format!("| {first} |"), |line, cell| format!("{line} {cell} |")) + "\n"
}

fn title(cpu: Cpu) -> &'static str {
    match cpu {
        M0 => "M0+",
        M4 => "M4",
        Cpu::M33 => "M33",
        M55 => "M55",
        Rv32 => "RV32",
    }
}

fn unit(cpu: Cpu) -> String {
    format!("{} {}", title(cpu), if matches!(cpu, M0 | M4) { "cycles" } else { "instructions" })
}

fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_shows_the_recorded_figures() -> Result<()> {
        check(&Figures::recorded()?)
    }

    #[test]
    fn a_table_replaces_only_what_is_between_its_marks() {
        let page = "a\n<!-- bench: x -->\nold\n<!-- end -->\nb\n<!-- end -->";
        let new = "a\n<!-- bench: x -->\n\nnew\n\n<!-- end -->\nb\n<!-- end -->";
        assert_eq!(with_table(page, "x", "new\n").unwrap(), new);
        assert!(with_table(page, "y", "new\n").is_err());
    }
}
