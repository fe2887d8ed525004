//! Whether `05/03/24` has its day, its month or its year first, settled once for all the files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::calendar::{Calendar, Days, Written};
use super::lines::Lines;
use super::scan::{Form, Scanner};
use crate::formats::{self, Request};
use crate::limits;
use crate::options::{DateOrder, ReadOptions};
use crate::read_log::{ReadLog, excerpt};

/// A day where another order makes a month, squared: the least lead that decides.
const DECISIVE: f64 = 28.0 * 28.0;

/// The files that were given together.
#[derive(Debug, Default)]
pub struct Siblings {
    paths: Vec<PathBuf>,
    /// What their dates show, and the first file that has one. They are searched only if needed.
    dates: OnceLock<(Dates, Option<PathBuf>)>,
}

impl Siblings {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, dates: OnceLock::new() }
    }

    /// The order of their dates and whether it is beyond doubt, if any of them has had to ask.
    pub fn order(&self) -> Option<(DateOrder, bool)> {
        self.dates.get()?.0.verdict()
    }

    fn dates(&self, options: &ReadOptions) -> &(Dates, Option<PathBuf>) {
        self.dates.get_or_init(|| {
            let (mut dates, mut first) = (Dates::default(), None);
            // A pipe can be read only once. A file that cannot be read says so in its turn.
            for path in self.paths.iter().filter(|path| path.is_file()) {
                let Ok(file) = File::open(path) else { continue };
                let Ok((_, input)) = formats::unpacked(Box::new(file)) else { continue };
                let mut lines = Lines::new(formats::decoded(input, options));
                dates.search(|line| lines.read(line).unwrap_or(false));
                first = first.or_else(|| dates.example.as_ref().map(|_| path.clone()));
                if dates.verdict().is_some_and(|(_, is_sure)| is_sure) {
                    break;
                }
            }
            (dates, first)
        })
    }
}

/// The calendar for a file that begins with these `rows`.
pub fn calendar(rows: &[Vec<u8>], request: Request<'_>, log: &mut ReadLog) -> Calendar {
    if let Some(order) = request.options.date_order {
        return Calendar::new(order, true);
    }
    let (mut own, mut rows) = (Dates::default(), rows.iter());
    own.search(|line| rows.next().map(|row| line.clone_from(row)).is_some());
    let Some((mut order, mut is_sure)) = own.verdict() else { return Calendar::default() };
    let mut is_first = true;
    if let Some((siblings, path)) = request.siblings.filter(|_| !is_sure) {
        let (all, first): &(_, Option<PathBuf>) = siblings.dates(request.options);
        if let Some(verdict) = all.verdict().filter(|it| own.allow(it.0)) {
            ((order, is_sure), is_first) = (verdict, first.as_deref() == Some::<&Path>(path));
        }
    }
    if !is_sure && is_first {
        log.remarks.push(format!(
            "a date such as {} is taken to have its {} first; if that is wrong, give --date-order",
            own.example.unwrap_or_default(),
            ["day", "month", "year"][order as usize]
        ));
    }
    Calendar::new(order, is_sure)
}

/// The dates that were found so far.
#[derive(Debug, Default)]
struct Dates {
    /// Those of each file, with no date twice in a row.
    files: Vec<Vec<Days>>,
    custom: Option<DateOrder>,
    example: Option<String>,
}

impl Dates {
    /// Adds the dates in the lines of one file, until they leave no doubt.
    fn search(&mut self, mut read: impl FnMut(&mut Vec<u8>) -> bool) {
        let (mut scanner, mut line, mut found) = (Scanner::new(b'.'), Vec::new(), Vec::new());
        // The line before up to the end of its date, where it had one.
        let (mut start, mut undated) = (None::<Vec<u8>>, 0);
        while undated < limits::HEAD_LINES && found.len() < 64 && read(&mut line) {
            if start.as_ref().is_some_and(|start| !found.is_empty() && line.starts_with(start)) {
                continue;
            }
            scanner.scan(&line);
            let instants = scanner.values.iter().filter(|value| value.form == Form::Instant);
            let date = instants.map(|value| value.text.clone()).find_map(|span| {
                let (written, _) = Written::at_start(&line[span.clone()])?;
                Some((written.days?, written.custom, span))
            });
            let Some((days, custom, span)) = date else {
                (start, undated) = (None, undated + 1);
                continue;
            };
            // A date on a line of its own belongs to a title, and may be written otherwise.
            if start.is_some() && found.last() != Some(&days) {
                found.push(days);
                self.custom = self.custom.or(custom);
                self.example.get_or_insert_with(|| excerpt(&line[span.clone()]));
            }
            start = Some(line[..span.end.min(span.start + "00/00/0000".len())].to_vec());
        }
        self.files.extend((!found.is_empty()).then_some(found));
    }

    fn allow(&self, order: DateOrder) -> bool {
        self.files.iter().flatten().all(|days| days[order as usize].is_some())
    }

    /// The order that puts the dates closest together, and whether it is beyond doubt.
    fn verdict(&self) -> Option<(DateOrder, bool)> {
        let all = Vec::from_iter(self.files.iter().flatten().copied());
        let is_dotted = self.custom == Some(DateOrder::Dmy) && self.allow(DateOrder::Dmy);
        // How far apart the dates lie within files, and across them.
        let judge = |order: DateOrder| {
            let within: f64 = self.files.iter().map(|dates| spread(dates, order)).sum();
            (order, within, spread(&all, order))
        };
        let orders = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd].into_iter();
        let orders = orders.filter(|&it| self.allow(it) && !(is_dotted && it == DateOrder::Mdy));
        let mut orders = Vec::from_iter(orders.map(judge));
        orders.sort_by_key(|it| Some(it.0) != self.custom);
        orders.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)));
        let (&(best, within, _), others) = orders.split_first().filter(|_| !all.is_empty())?;
        let is_beaten = |&(other, its_within, _): &(DateOrder, f64, f64)| {
            (within > 0.0 && its_within >= DECISIVE * within)
                || (is_dotted && best == DateOrder::Dmy)
                || all.iter().all(|days| days[other as usize] == days[best as usize])
        };
        Some((best, others.iter().all(is_beaten)))
    }
}

/// The sum of the squared steps between dates. A wrong order makes a few steps that are far too long.
fn spread(dates: &[Days], order: DateOrder) -> f64 {
    let mut days = Vec::from_iter(dates.iter().filter_map(|days| days[order as usize]));
    days.sort_unstable();
    days.array_windows().map(|[before, after]| f64::from(after - before).powi(2)).sum()
}
