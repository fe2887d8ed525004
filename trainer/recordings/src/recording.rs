//! One file as a stream of rows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};

use crate::bursts::{Stamp, Stamper};
use crate::clock::{Clock, Step, rate_problem, rounded, settle_rate};
use crate::columns::{Columns, Wanted};
use crate::formats::{self, Opened, Request};
use crate::layout::Layout;
use crate::long;
use crate::options::ReadOptions;
use crate::preview::Preview;
use crate::read_log::ReadLog;
use crate::roles::{is_in_doubt, may_be_clock};
use crate::source::{Location, Source};
use crate::table::{Cell, Header, RecordReader};
use crate::unit::{FileScale, Unit};

/// Records worth waiting for on a live stream that may have a clock.
const CLOCK_RECORDS: usize = 5;
/// The cells that are read ahead to see whether a reading that has only risen ever falls.
const DOUBTING_CELLS: usize = 1 << 20;

/// How a row relates to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follows {
    /// It is the next sample.
    Directly,
    /// Samples were lost, or the clock went back.
    Gap,
    /// It starts a file or a separate example.
    Start,
    /// It starts a burst, after a deliberate pause.
    Pause,
}

/// One sample of every channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// The number of data rows before this one.
    pub index: u64,
    /// One value a channel, NaN where the file has none.
    pub values: &'a [f32],
    /// Seconds since the first row, if the file has a clock.
    pub time: Option<f64>,
    /// When it was sampled, if the file has a clock or a rate.
    pub stamp: Option<Stamp>,
    /// Whether the `--label` column marks the row as anomalous.
    pub label: Option<bool>,
    /// Whether a window may span this row and the one before.
    pub follows: Follows,
}

/// An open file of any format, read in constant memory.
///
/// ```
/// use misfit_recordings::{ReadOptions, Recording};
///
/// let text = "Time (ms);x;y\n0;0,5;1\n20;0,25;2\n";
/// let mut recording = Recording::from_reader("log", text.as_bytes(), &ReadOptions::default(), None)?;
/// assert_eq!(recording.layout().rate_hz, Some(50.0));
/// assert_eq!(recording.next_row()?.unwrap().values, [0.5, 1.0]);
/// # anyhow::Ok(())
/// ```
pub struct Recording {
    name: String,
    /// Whether the input is a pipe or a terminal, where reading may wait.
    live: bool,
    header: Header,
    table: Box<dyn RecordReader>,
    preview: Preview,
    columns: Columns,
    clock: Option<Clock>,
    stamper: Stamper,
    is_bursts: bool,
    normal_label: Option<f64>,
    layout: Layout,
    log: ReadLog,
    /// The current record, and how many of its values have been handed out.
    cells: Vec<Cell>,
    values: Vec<f32>,
    taken: usize,
    label: Option<bool>,
    records: u64,
    rows: u64,
}

impl Recording {
    /// Opens a source and matches its columns and rate to what is `wanted`.
    pub fn open(source: &Source, options: &ReadOptions, wanted: Option<&Wanted>) -> Result<Self> {
        let request = Request { options, live: false, wanted, siblings: None };
        match &source.location {
            Location::File(path, siblings) => {
                let name = &source.name;
                let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
                let siblings = Some((&**siblings, &**path));
                Self::of_bytes(
                    name,
                    Box::new(file),
                    Request { live: !path.is_file(), siblings, ..request },
                )
            }
            Location::StandardInput => Self::of_bytes(
                "standard input",
                Box::new(io::stdin()),
                Request { live: true, ..request },
            ),
            Location::Memory(table) => {
                let opened = formats::memory::open(table);
                let start = |opened| Self::start(&source.name, opened, request, ReadLog::default());
                opened.and_then(start).context(source.name.clone())
            }
        }
    }

    /// Like [`open`](Self::open), for bytes from anywhere.
    pub fn from_reader(
        name: &str,
        input: impl Read + 'static,
        options: &ReadOptions,
        wanted: Option<&Wanted>,
    ) -> Result<Self> {
        Self::of_bytes(
            name,
            Box::new(input),
            Request { options, live: false, wanted, siblings: None },
        )
    }

    pub(crate) fn of_bytes(name: &str, input: Box<dyn Read>, request: Request<'_>) -> Result<Self> {
        let mut log = ReadLog::default();
        let opened = formats::open(input, request, &mut log);
        opened.and_then(|opened| Self::start(name, opened, request, log)).context(name.to_owned())
    }

    fn start(
        name: &str,
        (header, mut table): Opened,
        request: Request<'_>,
        mut log: ReadLog,
    ) -> Result<Self> {
        let Request { options, live, wanted, .. } = request;
        let distinct = HashSet::<&str>::from_iter(options.names.iter().map(|name| name.trim()));
        ensure!(
            distinct.len() == options.names.len() && !distinct.contains(""),
            "each channel in --names needs a name of its own"
        );
        let preview = read_ahead(&header, table.as_mut(), request, &mut log)?;
        check_readable(&log, preview.len() as u64, "line")?;
        ensure!(!preview.places.is_empty(), "it holds no rows of data");
        let (mut header, mut preview) =
            long::widen(header, preview, table.as_mut(), request, &mut log)?;
        // Names for all the columns are as good as a header, so that other flags can use them.
        if header.names.is_empty() && options.names.len() == header.width && options.axes.is_none()
        {
            header.names.clone_from(&options.names);
        }
        // Whether a column only ever rises may take more rows to show.
        let is_judged = wanted.is_none_or(|wanted| wanted.names.is_empty() && !live);
        while is_judged
            && !preview.is_whole
            && preview.cells.len() < DOUBTING_CELLS
            && is_in_doubt(&header, &preview)
        {
            let twice = 2 * preview.len();
            while preview.len() < twice && preview.extend(table.as_mut(), &mut log)? {}
        }
        let mut columns = Columns::choose(&header, &preview, options, wanted, &mut log)?;
        if let Some(split) = &mut columns.split {
            preview.cells.chunks_exact_mut(header.width).for_each(|record| split.join(record));
        }

        let flag_hz = options.rate.map(f64::from);
        let wanted_hz = wanted.and_then(|wanted| wanted.rate_hz).map(f64::from);
        let noted_hz = header.noted_rate_hz.filter(|_| options.time.as_deref() != Some("none"));
        let matters = wanted.is_none() || flag_hz.or(wanted_hz).is_some();
        let expected_hz = flag_hz.or(wanted_hz).or(noted_hz);
        let clock = columns.clock.map(|column| {
            Clock::start(column, &header, &preview, options, expected_hz, matters, &mut log)
        });
        let clock = clock.transpose()?.flatten();
        let own_hz = header.rate_hz.or(clock.as_ref().and_then(Clock::rate_hz)).or(noted_hz);
        let rates = own_hz.or(flag_hz).zip(wanted_hz.or(flag_hz));
        log.remarks.extend(rates.and_then(|(rate, expected)| rate_problem(rate, expected)));

        let count = columns.axes.unwrap_or(columns.values.len());
        let units =
            Vec::from_iter(columns.values[..count].iter().map(|&at| header.unit(at).into()));
        let has_unit = header.count_size.is_some()
            || units.iter().any(|unit: &String| Unit::spelled(unit).is_some());
        let scale = FileScale::of(options.scale, wanted.and_then(|it| it.scale), has_unit);
        let is_counts = header.is_integer && scale.is_none();
        ensure!(
            !(is_counts && wanted.is_some_and(|wanted| wanted.has_unit)),
            "it holds integers, and the model needs readings in its unit; {}",
            FileScale::HOW_TO_STATE
        );
        let layout = Layout {
            names: columns.names.clone(),
            units,
            scale,
            is_counts,
            start: clock.as_ref().and_then(Clock::first_reading),
            count,
            rate_hz: settle_rate(own_hz, flag_hz, wanted_hz)?,
            left_out: columns.left_out.clone(),
            image: header.image.filter(|_| columns.axes.is_none() && columns.left_out.is_empty()),
            example_len: columns.axes.map(|axes| columns.values.len() / axes),
            full_scale: header.full_scale.map(|range| range * scale.map_or(1.0, |it| it.factor)),
        };
        Ok(Self {
            name: name.to_owned(),
            live,
            stamper: Stamper::new(name, &layout, options, wanted_hz),
            is_bursts: options.bursts,
            normal_label: options.normal_label,
            cells: vec![Cell::Missing; header.width],
            values: vec![f32::NAN; columns.values.len()],
            taken: columns.values.len(),
            label: None,
            records: 0,
            rows: 0,
            header,
            table,
            preview,
            columns,
            clock,
            layout,
            log,
        })
    }

    /// States that this many sources come before it, which places it in time if it has no date.
    pub fn after(mut self, sources: usize) -> Self {
        self.stamper.move_on(sources);
        self
    }

    /// What to call it in a message.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The channels and the rate.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The next row, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let mut follows = Follows::Directly;
        if self.taken == self.values.len() {
            let Some(next) = self.next_record().with_context(|| self.name.clone())? else {
                return Ok(None);
            };
            let is_pause = self.is_bursts && next != Follows::Directly;
            (follows, self.taken) = (if is_pause { Follows::Pause } else { next }, 0);
        }
        let values = &self.values[self.taken..][..self.layout.count];
        let time = self.clock.as_ref().and_then(Clock::seconds);
        let written = self.clock.as_ref().and_then(|clock| match self.cells[clock.column] {
            Cell::Number(number) => Some(number),
            _ => None,
        });
        let stamp = self.stamper.stamp(self.rows, time, written);
        let row = Row { index: self.rows, values, time, stamp, label: self.label, follows };
        self.taken += self.layout.count;
        self.rows += 1;
        Ok(Some(row))
    }

    /// Whether the next row may not have arrived yet, which is the moment to flush results.
    pub fn would_wait(&mut self) -> bool {
        let in_hand = self.taken < self.values.len() || self.previewed().is_some();
        self.live && !in_hand && !self.table.is_ready()
    }

    /// What was skipped, missing or assumed so far.
    pub fn problems(&self) -> Vec<String> {
        let drift = self.clock.as_ref().and_then(Clock::drift);
        self.log.problems(self.place()).chain(drift).collect()
    }

    /// Whether a column says which rows are anomalous.
    pub fn has_label(&self) -> bool {
        self.columns.label.is_some()
    }

    /// The first column in which a number was missing.
    pub fn incomplete_column(&self) -> Option<String> {
        let counts = [&self.log.missing, &self.log.unreadable];
        counts.into_iter().find(|count| count.times > 0).map(|count| count.detail.clone())
    }

    fn place(&self) -> &'static str {
        if self.header.is_text { "line" } else { "row" }
    }

    /// The position of the next record in the preview, while that lasts.
    fn previewed(&self) -> Option<usize> {
        usize::try_from(self.records).ok().filter(|&next| next < self.preview.places.len())
    }

    fn next_record(&mut self) -> Result<Option<Follows>> {
        loop {
            let place = if let Some(next) = self.previewed() {
                self.cells.copy_from_slice(self.preview.record(next));
                self.preview.places[next]
            } else if let Some(place) = self.table.read(&mut self.cells, &mut self.log)? {
                self.columns.split.iter_mut().for_each(|split| split.join(&mut self.cells));
                place
            } else {
                check_readable(&self.log, self.rows.min(self.records), self.place())?;
                return Ok(None);
            };
            self.records += 1;
            // A spreadsheet's totals, or a line torn within its time.
            if self.clock.as_ref().is_some_and(|clock| self.cells[clock.column] == Cell::Text) {
                self.log.skipped.add(place, || "text in place of a time".into());
                continue;
            }
            self.take_values(place);
            self.take_label(place)?;
            return Ok(Some(self.take_time(place)));
        }
    }

    fn take_values(&mut self, place: u64) {
        let (mut fault, factor) = (None, self.layout.scale.map_or(1.0, |scale| scale.factor));
        for (value, &column) in self.values.iter_mut().zip(&self.columns.values) {
            *value = match self.cells[column] {
                Cell::Number(number) => {
                    factor * self.header.count_size.map_or(number as f32, |it| it.reading(number))
                }
                Cell::Flag(flag) => f32::from(flag),
                _ => f32::NAN,
            };
            if !value.is_finite() {
                *value = f32::NAN;
                fault = fault.or(Some(column));
            }
        }
        if let Some(column) = fault {
            let count = match self.cells[column] {
                Cell::Text | Cell::Instant(_) => &mut self.log.unreadable,
                _ => &mut self.log.missing,
            };
            count.add(place, || self.header.title(column));
        }
    }

    fn take_label(&mut self, place: u64) -> Result<()> {
        let Some(column) = self.columns.label else { return Ok(()) };
        self.label = match self.cells[column] {
            Cell::Number(class) if self.normal_label.is_some() => {
                Some(Some(class) != self.normal_label)
            }
            Cell::Number(class) if class >= 0.0 && class.fract() == 0.0 => Some(class > 0.0),
            Cell::Flag(anomalous) => Some(anomalous),
            Cell::Missing => {
                self.log.unlabelled.add(place, || self.header.title(column));
                None
            }
            Cell::Number(class) => bail!(
                "{} {place}: {} is {class}, where 0 would be normal and 1 anomalous; give \
                 --normal-label with the number that means normal",
                self.place(),
                self.header.title(column)
            ),
            _ => bail!(
                "{} {place}: {} holds no label there; write 0 for normal and 1 for anomalous",
                self.place(),
                self.header.title(column)
            ),
        };
        Ok(())
    }

    fn take_time(&mut self, place: u64) -> Follows {
        if let Some(clock) = &mut self.clock {
            let time = self.cells[clock.column].quantity();
            if time.is_none() {
                self.log.untimed.add(place, || self.header.title(clock.column));
            }
            match clock.advance(time) {
                Step::OnTime => {}
                Step::LostSample(step) => {
                    self.log.lost.add(place, || format!("a step of {} s", rounded(step)))
                }
                Step::Gap(_) if self.is_bursts => return Follows::Gap,
                Step::Gap(step) => {
                    self.log.gaps.add(place, || format!("a step of {} s", rounded(step)));
                    return Follows::Gap;
                }
            }
        }
        if self.rows == 0 || self.columns.axes.is_some() {
            Follows::Start
        } else {
            Follows::Directly
        }
    }
}

/// Reads the preview. On a live stream that is what has arrived, or the little that is needed.
fn read_ahead(
    header: &Header,
    table: &mut dyn RecordReader,
    request: Request<'_>,
    log: &mut ReadLog,
) -> Result<Preview> {
    // Training has no verdicts to deliver, so it can wait for a full preview.
    let in_a_hurry = request.live && request.wanted.is_some();
    let (mut preview, mut needed) = (Preview::new(header.width), 1);
    while !preview.is_full() {
        let would_delay = in_a_hurry && preview.len() >= needed && !table.is_ready();
        if would_delay || !preview.extend(table, log)? {
            break;
        }
        let has_spare = request.width() != Some(header.width);
        if preview.len() == 1 && has_spare && may_be_clock(header, preview.record(0)) {
            needed = CLOCK_RECORDS;
        }
    }
    Ok(preview)
}

fn check_readable(log: &ReadLog, records: u64, place: &str) -> Result<()> {
    let (skipped, unreadable) = (&log.skipped, &log.unreadable);
    let (bad, all) = (skipped.times + unreadable.times, skipped.times + records);
    let commoner = if skipped.times > unreadable.times { skipped } else { unreadable };
    ensure!(
        bad < 3 || bad * 2 <= all,
        "{bad} of {all} {place}s cannot be read, such as {place} {}; if the file is intact, \
         settle its layout with --delimiter, --decimal or --columns",
        commoner.first()
    );
    Ok(())
}
