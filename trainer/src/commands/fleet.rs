//! `misfit fleet`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::Value;

use super::flags::Mqtt;
use super::wording::describe;
use crate::data::{self, ReadOptions};
use crate::evaluate::{Evaluation, Truth};
use crate::fleet::{self, Machine, Row};
use crate::mqtt::State;
use crate::output::{Guard, Kind, Output};
use crate::report::{self, Report};
use crate::{progress, words};

const NO_INPUTS: [&Path; 0] = [];

/// List many machines, the one that most needs a visit first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit fleet plant/ --report plant.html")]
pub(super) struct Args {
    /// A folder with a folder for each machine, which holds its bursts and one .misfit file
    #[arg(value_name = "DIR")]
    plant: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page, and each machine's own report in the folder FILE_reports
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The time without a burst after which a machine is silent, such as 25h [default: three of its
    /// usual pauses, and at least an hour]
    #[arg(long, value_name = "TIME", value_parser = data::seconds)]
    silent_after: Option<f64>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    mqtt: Mqtt,
}

pub(super) fn run(args: Args) -> Result<()> {
    let page = args.report.as_deref().map(|path| args.guard.output(path, Kind::REPORT, NO_INPUTS));
    let page = page.transpose()?;
    let rows = fleet::survey(&args.plant, &args.read, args.silent_after)?;
    for row in &rows {
        super::warn(row.warnings.iter().map(|it| printable(&format!("{}: {it}", row.machine))));
    }
    // A reader that has left, as `head` does, or a broker that is down must not stop the rest.
    let printed = match args.json {
        true => writeln!(io::stdout(), "{:#}", Value::from_iter(rows.iter().map(Row::to_json))),
        false => print_table(&rows),
    };
    let published = publish(&args, &rows);
    if let Some((page, path)) = page.zip(args.report.as_deref()) {
        write_pages(&args, &page, path, &rows)?;
    }
    published.and(printed.map_err(Into::into))
}

fn publish(args: &Args, rows: &[Row]) -> Result<()> {
    let Some(mut publisher) = args.mqtt.connect(args.mqtt.name_or(&plant_name(args)), false)?
    else {
        return Ok(());
    };
    for row in rows {
        let state = State {
            machine: &row.machine,
            level: row.level(),
            alarm: row.is_alarm(),
            cause: row.reason(),
            rise: row.verdict.map(|verdict| verdict.rise.to_f32()),
            velocity: row.velocity,
            details: row.to_json(),
        };
        publisher.publish(&state, Some(row.patience.ceil() as u64));
    }
    publisher.finish()
}

fn plant_name(args: &Args) -> String {
    let path = args.plant.canonicalize().unwrap_or_else(|_| args.plant.clone());
    path.file_name().map_or("fleet".into(), |name| name.to_string_lossy().into_owned())
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Without the columns that no machine has anything in.
fn print_table(rows: &[Row]) -> io::Result<()> {
    let cells = |row: &Row| {
        let first = [("machine", row.machine.clone()), ("level", row.headline().into())];
        Vec::from_iter(first.into_iter().chain(row.figures()).chain([("why", row.reason())]))
    };
    let table = Vec::from_iter(rows.iter().map(cells));
    let mut lines = vec![String::new(); 1 + rows.len()];
    for (column, (title, _)) in table[0].iter().enumerate() {
        let texts = || table.iter().map(|cells| cells[column].1.as_str());
        let width = texts().map(|text| text.chars().count()).max().unwrap_or(0);
        for (line, text) in
            lines.iter_mut().zip([*title].into_iter().chain(texts())).filter(|_| width > 0)
        {
            *line += &format!("{:1$}  ", printable(text), width.max(title.len()));
        }
    }
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", line.trim_end()))
}

fn write_pages(args: &Args, page: &Output, path: &Path, rows: &[Row]) -> Result<()> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = format!("{stem}{}", fleet::REPORTS_SUFFIX);
    let folder = path.with_file_name(&name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let in_link = |text: &str| {
        words::escaped(text, '%', |it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    let link = |row: &Row| {
        let own = format!("{}.html", row.machine);
        match row.verdict.map(|_| write_own_report(args, row, &folder.join(&own)))? {
            Ok(()) => return Some(format!("{}/{}", in_link(&name), in_link(&own))),
            Err(error) => {
                super::warn([printable(&format!("{} has no report: {error:#}", row.machine))])
            }
        }
        None
    };
    let links = Vec::from_par_iter(rows.par_iter().map(link));
    page.write(report::fleet::page(&plant_name(args), rows, &links).as_bytes())
}

/// It takes all the machine's files, so one that is up to date is left as it is.
fn write_own_report(args: &Args, row: &Row, path: &Path) -> Result<()> {
    let machine = Machine::open(&row.folder, &args.read)?;
    let mark = format!("<!-- {:016x} -->\n", machine.fingerprint());
    if fs::read(path).is_ok_and(|old| old.ends_with(mark.as_bytes())) {
        return Ok(());
    }
    let output = args.guard.output(path, Kind::REPORT, NO_INPUTS)?;
    let inputs = Vec::from_iter(machine.bursts().into_iter().map(|it| (it, Truth::Labelled)));
    let file = &machine.file;
    let evaluation =
        &Evaluation::score(&file.model(), &inputs, &machine.read, &mut progress::ignore)?;
    let report =
        Report { name: &row.machine, file, facts: &describe(file), evaluation, training: None };
    output.write((report.to_html() + &mark).as_bytes())
}
