//! Chooses a file's channels, clock and label, and puts the channels in the model's order.

use std::collections::{HashMap, VecDeque};
use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, bail, ensure};

use crate::names::plain;
use crate::options::ReadOptions;
use crate::preview::{CONVINCING_STEPS, Preview};
use crate::problem::ReadProblem;
use crate::read_log::ReadLog;
use crate::roles::{self, Role};
use crate::split_clock::SplitClock;
use crate::steps::rises;
use crate::table::Header;

/// So many unnamed values in a line of a signal are more often a window than a sample.
const WINDOW_LIKE: usize = 32;
/// Few sensors have more axes than this, and few images a side so short.
const MOST_AXES: usize = 16;

/// What a model, or the first training file, expects of a recording.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wanted {
    /// The channels' names, or none if they are unnamed.
    pub names: Vec<String>,
    /// How many channels there are.
    pub count: usize,
    /// The sample rate, if the data is a signal.
    pub rate_hz: Option<f32>,
    /// Rows in a window. An unnamed line of `window × count` values is taken for one window.
    pub window: Option<usize>,
}

impl Wanted {
    fn is_one_window(&self, values: usize) -> bool {
        self.window.is_some_and(|rows| rows > 1 && rows * self.count == values)
    }
}

/// A column that is not a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// What it was taken for. A sensor is left out only if it was not asked for.
    pub role: Role,
}

impl LeftOut {
    /// The column's name, if it was left out for looking like a label.
    pub fn label(&self) -> Option<&str> {
        (self.role == Role::Label).then_some(&self.name)
    }
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let reason = match self.role {
            Role::Sensor => "not asked for",
            Role::Time => "a clock",
            Role::Index => "an index",
            Role::Label => "a label",
            Role::Derived => "derived from other columns",
            Role::Text => "text",
            Role::Empty => "empty",
        };
        write!(f, "{} ({reason})", self.name)
    }
}

/// The columns to read, by position in a record.
pub struct Columns {
    /// The sensor values. A record that is a whole window has `axes` of them to a row.
    pub values: Vec<usize>,
    pub axes: Option<usize>,
    pub clock: Option<usize>,
    /// The parts to join into the `clock` column, if the time is spread over several.
    pub split: Option<SplitClock>,
    pub label: Option<usize>,
    pub left_out: Vec<LeftOut>,
}

impl Columns {
    pub fn choose(
        header: &Header,
        preview: &Preview,
        options: &ReadOptions,
        wanted: Option<&Wanted>,
        log: &mut ReadLog,
    ) -> Result<Self> {
        let all = 0..header.width;
        let mut roles: Vec<Role> = all.clone().map(|c| roles::named(header, preview, c)).collect();
        let label = options.label.as_deref().map(|name| find(header, name)).transpose()?;
        let time = options.time.as_deref().filter(|&name| name != "none");
        let time = time.map(|name| find(header, name)).transpose()?;
        label.into_iter().for_each(|column| roles[column] = Role::Label);
        time.into_iter().for_each(|column| roles[column] = Role::Time);

        let chosen = options.columns.iter().map(|name| find(header, name));
        let mut values = chosen.collect::<Result<Vec<_>>>()?;
        if let Some(twice) = values.iter().enumerate().find(|(i, c)| values[..*i].contains(c)) {
            bail!("--columns names {} twice; name each once", header.title(*twice.1));
        }
        let as_named = roles.clone();
        let split =
            options.axes.is_none().then(|| judge_behaviour(header, preview, wanted, &mut roles));
        if values.is_empty() {
            values = all.clone().filter(|&column| roles[column] == Role::Sensor).collect();
        }

        let axes = axes(header, values.len(), options, wanted)?;
        if let Some(wanted) = wanted {
            values = arrange(header, values, axes, !options.columns.is_empty(), wanted).map_err(
                |error| match looks_transposed(preview) && preview.len() == wanted.count {
                    true => error.context("it looks transposed; store one sample a row"),
                    false => error,
                },
            )?;
        } else if axes.is_none() && options.columns.is_empty() {
            let ticking =
                all.clone().filter(|&c| roles[c] != as_named[c] && roles[c] != Role::Empty);
            let ticking = Vec::from_iter(ticking.map(|column| header.title(column)));
            log.remarks.extend((!ticking.is_empty()).then_some(ReadProblem::NoSensors(ticking)));
            log.remarks.extend(odd_shape(header, preview, values.len(), options.rate.is_some()));
        }
        ensure!(
            !values.is_empty(),
            "none of its columns ({}) holds sensor readings; name them with --columns",
            list(header, all.clone())
        );
        if let Some(shared) = label.or(time).filter(|column| values.contains(column)) {
            let name = header.title(shared);
            bail!("{name} is a sensor channel, so it cannot be the label or the time as well");
        }

        let mut is_value = vec![false; header.width];
        values.iter().for_each(|&column| is_value[column] = true);
        let others = all.filter(|&column| !is_value[column]);
        let has_clock = options.time.is_none() && axes.is_none();
        let times = others.clone().filter(|&column| has_clock && roles[column] == Role::Time);
        let clock = time.filter(|_| axes.is_none()).or_else(|| finest(preview, times));
        let single = clock.map(|column| fineness(&preview.steps(column)));
        let split = split.flatten().filter(|split| {
            has_clock
                && !split.columns().any(|column| is_value[column])
                && split.columns().count() > 1
                && Some(fineness(&split.steps(preview))) >= single
        });
        let clock = split.as_ref().map(SplitClock::column).or(clock);
        let left_out = others.map(|c| LeftOut { name: header.title(c), role: roles[c] }).collect();
        Ok(Self { values, axes, clock, split, label, left_out })
    }
}

/// Gives another role to the supposed sensors that behave like none, and tells which columns make
/// up a clock together. It always leaves as many sensors as are `wanted`, and at least one.
fn judge_behaviour(
    header: &Header,
    preview: &Preview,
    wanted: Option<&Wanted>,
    roles: &mut [Role],
) -> Option<SplitClock> {
    let sensors = Vec::from_iter((0..header.width).filter(|&column| roles[column] == Role::Sensor));
    let fits =
        wanted.is_some_and(|it| it.count == sensors.len() || it.is_one_window(sensors.len()));
    if fits || header.rate_hz.is_some() || header.image.is_some() {
        return None;
    }
    // A model that has no use for so many columns is evidence too, and a live stream has few rows.
    let fewest = if wanted.is_some() { preview.len() / 2 } else { usize::MAX };
    let fewest = fewest.clamp(1, CONVINCING_STEPS);
    let split = SplitClock::find(header, preview, fewest);
    let parts = Vec::from_iter(split.iter().flat_map(SplitClock::columns));
    let others =
        Vec::from_iter(sensors.iter().filter_map(|&column| match parts.contains(&column) {
            true => Some((column, Role::Time)),
            false => Some((column, roles::behaving(header, preview, column, fewest)?)),
        }));
    let spare = sensors.len().saturating_sub(wanted.map_or(1, |wanted| wanted.count));
    others.into_iter().take(spare).for_each(|(column, role)| roles[column] = role);
    split.filter(|_| parts.iter().all(|&column| roles[column] == Role::Time))
}

/// A remark if the values of one record are less likely to be channels than samples in time.
fn odd_shape(
    header: &Header,
    preview: &Preview,
    values: usize,
    has_rate: bool,
) -> Option<ReadProblem> {
    let rows = preview.len();
    match header.image {
        Some((samples, axes)) if axes <= MOST_AXES && (has_rate || samples >= 4 * axes) => {
            Some(ReadProblem::ArrayOfWindows { samples, axes, is_transposed: false })
        }
        Some((axes, samples)) if axes <= MOST_AXES && (has_rate || samples >= 4 * axes) => {
            Some(ReadProblem::ArrayOfWindows { samples, axes, is_transposed: true })
        }
        None if looks_transposed(preview) => {
            Some(ReadProblem::Transposed { rows, columns: values })
        }
        None if header.names.is_empty() && has_rate && values >= WINDOW_LIKE => {
            Some(ReadProblem::MayBeWindows(values))
        }
        _ => None,
    }
}

/// Whether the table is a few very long rows.
fn looks_transposed(preview: &Preview) -> bool {
    let rows = preview.len();
    preview.is_whole && rows <= MOST_AXES && preview.width >= 2 * WINDOW_LIKE * rows
}

/// How many interleaved axes a record of `values` values has, if it is a whole window.
fn axes(
    header: &Header,
    values: usize,
    options: &ReadOptions,
    wanted: Option<&Wanted>,
) -> Result<Option<usize>> {
    if let Some(axes) = options.axes.map(usize::from) {
        ensure!(
            values.is_multiple_of(axes),
            "a line has {values} values, which {axes} axes cannot share equally; check --axes"
        );
        return Ok(Some(axes));
    }
    let fits = |wanted: &&Wanted| header.names.is_empty() && wanted.is_one_window(values);
    Ok(wanted.filter(fits).map(|wanted| wanted.count))
}

/// Matches by name where both sides have names, and by position otherwise.
fn arrange(
    header: &Header,
    values: Vec<usize>,
    axes: Option<usize>,
    by_hand: bool,
    wanted: &Wanted,
) -> Result<Vec<usize>> {
    if axes.is_none() && !header.names.is_empty() && !wanted.names.is_empty() {
        let candidates = if by_hand { values.clone() } else { (0..header.width).collect() };
        match by_name(header, &candidates, &wanted.names) {
            Ok(matched) => return Ok(matched),
            // Columns chosen by hand may stand in for channels of other names.
            Err(_) if by_hand => {}
            Err(name) => bail!(
                "it has no column named {name:?}, only {}; if the names differ, list the {} \
                 to use with --columns, in the order {}",
                list(header, 0..header.width),
                if wanted.count == 1 { "column" } else { "columns" },
                shortened(wanted.names.iter().cloned())
            ),
        }
    }
    let found = axes.unwrap_or(values.len());
    ensure!(
        found == wanted.count,
        "it has {found} sensor channel{} where {} {} expected; choose them with --columns{}",
        if found == 1 { "" } else { "s" },
        wanted.count,
        if wanted.count == 1 { "is" } else { "are" },
        wanted.window.map_or("", |_| ", or give --axes if each line is a whole window")
    );
    Ok(values)
}

/// The column of each name, or the first name that has none.
fn by_name<'a>(
    header: &Header,
    candidates: &[usize],
    names: &'a [String],
) -> Result<Vec<usize>, &'a str> {
    let mut alike: HashMap<String, VecDeque<usize>> = HashMap::new();
    for &column in candidates {
        alike.entry(plain(header.name(column))).or_default().push_back(column);
    }
    let mut take = |name: &str| {
        let columns = alike.get_mut(&plain(name))?;
        // `V+` and `V-`, or `t` and `T`, are told apart by their exact spelling.
        columns.remove(columns.iter().position(|&c| header.name(c) == name).unwrap_or(0))
    };
    names.iter().map(|name| take(name).ok_or(name.as_str())).collect()
}

/// The column that a flag refers to, by name or by number.
pub fn find(header: &Header, name: &str) -> Result<usize> {
    let named: Vec<usize> = (0..header.names.len()).collect();
    let matched = by_name(header, &named, &[name.to_owned()]).ok().map(|columns| columns[0]);
    let numbered = name.trim().parse().ok().filter(|n| (1..=header.width).contains(n));
    matched.or(numbered.map(|n: usize| n - 1)).with_context(|| match named.len() {
        0 => format!("it has no column {name:?}; its columns go by number, 1 to {}", header.width),
        n => format!("it has no column {name:?}; choose from {}", list(header, 0..n)),
    })
}

/// Of several time columns, such as a date and a time of day, the first that moves most often.
pub fn finest(preview: &Preview, times: impl DoubleEndedIterator<Item = usize>) -> Option<usize> {
    times.rev().max_by_key(|&column| fineness(&preview.steps(column)))
}

fn fineness(steps: &[f64]) -> (bool, usize) {
    (rises(steps), steps.iter().filter(|&&step| step != 0.0).count())
}

fn list(header: &Header, columns: impl ExactSizeIterator<Item = usize>) -> String {
    shortened(columns.map(|column| header.title(column)))
}

fn shortened(names: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let more = if names.len() > SHOWN { ", …" } else { "" };
    names.take(SHOWN).collect::<Vec<_>>().join(", ") + more
}
