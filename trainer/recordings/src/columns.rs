//! Chooses a file's channels, clock and label, and puts the channels in the model's order.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, bail, ensure};

use crate::names::plain;
use crate::options::ReadOptions;
use crate::preview::{CONVINCING_STEPS, Preview};
use crate::read_log::ReadLog;
use crate::roles::{self, Role};
use crate::split_clock::SplitClock;
use crate::steps::rises;
use crate::table::Header;
use crate::unit::FileScale;
use crate::{unsigned, wording};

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
    /// What the training data's numbers were multiplied by.
    pub scale: Option<FileScale>,
    /// Whether readings must be in a real unit, which a file of integers needs a scale for.
    pub has_unit: bool,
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
    /// The channels' names, or none.
    pub names: Vec<String>,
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
        let flagged = |flag: &Option<String>| {
            flag.as_deref()
                .filter(|&name| name != "none")
                .map(|name| find(header, name))
                .transpose()
        };
        let (label, time) = (flagged(&options.label)?, flagged(&options.time)?);
        label.into_iter().for_each(|column| roles[column] = Role::Label);
        time.into_iter().for_each(|column| roles[column] = Role::Time);

        let chosen = options.columns.iter().map(|name| find(header, name));
        let mut values = chosen.collect::<Result<Vec<_>>>()?;
        if let Some(twice) = values.iter().enumerate().find(|(i, c)| values[..*i].contains(c)) {
            bail!("--columns names {} twice; name each once", header.title(*twice.1));
        }
        let as_named = roles.clone();
        let splits = match options.axes {
            None => judge_behaviour(header, preview, options, wanted, &mut roles),
            Some(_) => Vec::new(),
        };
        if values.is_empty() {
            values = all.clone().filter(|&column| roles[column] == Role::Sensor).collect();
        }

        let axes = axes(header, values.len(), options, wanted)?;
        let is_unnamed = axes.is_some() || values.iter().all(|&column| header.is_unnamed(column));
        let given = if is_unnamed { &options.names[..] } else { &[] };
        let count = axes.unwrap_or(values.len());
        ensure!(
            given.is_empty() || given.len() == count,
            "it has {} and --names has {}; name each channel",
            wording::count(count, "channel"),
            given.len()
        );
        if let Some(wanted) = wanted {
            let by_hand = !options.columns.is_empty();
            let arranged = match given.is_empty() || wanted.names.is_empty() {
                true => arrange(header, values, axes, by_hand, wanted),
                false => arrange_as_named(&values, given, wanted),
            };
            values = match arranged {
                Ok(values) => values,
                Err(error) if looks_transposed(preview) && preview.len() == wanted.count => {
                    return Err(error.context("it looks transposed; store one sample a row"));
                }
                Err(error) => return check_spelling(header, all).and(Err(error)),
            };
        } else {
            check_spelling(header, values.iter().copied())?;
            log.remarks.extend(values.iter().find_map(|&column| unsigned(header, preview, column)));
        }
        if wanted.is_none() && axes.is_none() && options.columns.is_empty() {
            let ticking =
                all.clone().filter(|&c| roles[c] != as_named[c] && roles[c] != Role::Empty);
            let ticking = list(header, ticking);
            log.remarks.extend((!ticking.is_empty()).then(|| format!(
                "taken for a counter or a clock, and not for a sensor: {ticking}; to overrule that, \
                 list the sensors with --columns, or name the clock with --time"
            )));
            let is_mixed = |&c: &usize| {
                roles[c] == Role::Text && 10 * preview.quantities(c).count() > preview.len()
            };
            let mixed = list(header, all.clone().filter(is_mixed));
            log.remarks.extend((!mixed.is_empty()).then(|| {
                format!("left out for holding more text than numbers: {mixed}; to use it, give --columns")
            }));
            log.remarks.extend(odd_shape(header, preview, values.len(), options.rate.is_some()));
        }
        let left_out = |column| LeftOut { name: header.title(column), role: roles[column] };
        ensure!(
            !values.is_empty(),
            "none of its columns holds sensor readings: {}; if one does, name it with --columns",
            wording::list(&Vec::from_iter(all.clone().map(|c| left_out(c).to_string())))
        );
        if let Some(shared) = label.or(time).filter(|column| values.contains(column)) {
            let name = header.title(shared);
            bail!("{name} is a sensor channel, so it cannot be the label or the time as well");
        }

        let mut is_value = vec![false; header.width];
        values.iter().for_each(|&column| is_value[column] = true);
        let others = all.filter(|&column| !is_value[column]);
        let finds_label = options.finds_label && options.label.is_none();
        let marks_faults =
            |&column: &usize| finds_label && roles::marks_faults(header, preview, column);
        let label = label.or_else(|| others.clone().find(marks_faults));
        let has_clock = options.time.is_none() && axes.is_none();
        let times = others.clone().filter(|&column| has_clock && roles[column] == Role::Time);
        let clock = time.filter(|_| axes.is_none()).or_else(|| finest(preview, times));
        // A time in parts must be finer than the best single column, or add to that very one.
        let single = clock.map(|column| fineness(&preview.steps(column)));
        let splits =
            splits.into_iter().filter(|it| has_clock && !it.columns().any(|c| is_value[c]));
        let splits = splits.map(|split| (fineness(&split.steps(preview)), split));
        let split = splits.max_by_key(|it| it.0).and_then(|(fineness, split)| {
            let adds = Some(fineness) == single && split.columns().any(|it| Some(it) == clock);
            (adds || (fineness.0 && Some(fineness) > single)).then_some(split)
        });
        let clock = split.as_ref().map(SplitClock::column).or(clock);
        let left_out = others.map(left_out).collect();
        let names = match wanted {
            Some(wanted) if !given.is_empty() && !wanted.names.is_empty() => wanted.names.clone(),
            _ if !given.is_empty() || header.names.is_empty() || axes.is_some() => given.to_vec(),
            _ => values.iter().map(|&column| header.title(column)).collect(),
        };
        if wanted.is_none()
            && !options.names.is_empty()
            && !names.iter().all(|it| options.names.contains(it))
        {
            log.remarks.push("its columns have names of their own, so --names is not used".into());
        }
        let axes = axes.map(|axes| wanted.map_or(axes, |wanted| wanted.count));
        Ok(Self { values, axes, names, clock, split, label, left_out })
    }
}

/// Gives another role to the supposed sensors that behave like none, and tells which columns could
/// make up a clock together. It always leaves as many sensors as are `wanted`.
fn judge_behaviour(
    header: &Header,
    preview: &Preview,
    options: &ReadOptions,
    wanted: Option<&Wanted>,
    roles: &mut [Role],
) -> Vec<SplitClock> {
    let sensors = Vec::from_iter((0..header.width).filter(|&column| roles[column] == Role::Sensor));
    let spare = match wanted {
        Some(wanted) if wanted.is_one_window(sensors.len()) => 0,
        _ => sensors.len().saturating_sub(wanted.map_or(0, |wanted| wanted.count)),
    };
    if header.rate_hz.is_some()
        || header.image.is_some()
        || (spare == 0 && !roles.contains(&Role::Time))
    {
        return Vec::new();
    }
    // A model that has no use for so many columns is evidence too, and a live stream has few rows.
    let fewest = if wanted.is_some() { preview.len() / 2 } else { usize::MAX };
    let fewest = fewest.clamp(1, CONVINCING_STEPS);
    let may_be_part = |column: usize| spare > 0 || roles[column] != Role::Sensor;
    let mut splits = SplitClock::find(header, preview, &may_be_part, options.date_order, fewest);
    let parts = Vec::from_iter(splits.iter().flat_map(SplitClock::columns));
    let judge = |column: usize| {
        // A logger may put its own number before the time.
        let is_id = header.is_unnamed(column)
            && parts.first().is_some_and(|&first| column == 0 && first == 1)
            && preview.steps(column).iter().all(|&step| step == 0.0);
        match (parts.contains(&column), is_id) {
            (true, _) => Some((Role::Time, true)),
            (_, true) => Some((Role::Index, false)),
            _ => roles::behaving(header, preview, column, fewest),
        }
    };
    let judged =
        sensors.iter().filter(|_| spare > 0).filter_map(|&column| Some((column, judge(column)?)));
    let mut others = Vec::from_iter(judged);
    others.sort_by_key(|(_, (_, is_sure))| !is_sure);
    others.into_iter().take(spare).for_each(|(column, (role, _))| roles[column] = role);
    splits.retain(|split| split.columns().all(|column| roles[column] != Role::Sensor));
    splits
}

/// Refuses names that would be garbled in the model, and in all that it reports.
fn check_spelling(header: &Header, columns: impl Iterator<Item = usize>) -> Result<()> {
    let mut texts = columns.flat_map(|column| [header.name(column), header.unit(column)]);
    match texts.find(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        Some(text) => bail!(
            "{text:?} in its header is not UTF-8; save it as that, or name its encoding, as in \
             --encoding windows-1252"
        ),
        None => Ok(()),
    }
}

fn unsigned(header: &Header, preview: &Preview, column: usize) -> Option<String> {
    let size = unsigned::wraps_at(&Vec::from_iter(preview.quantities(column)))?;
    Some(format!(
        "{} jumps between 0 and {size}, as signed counts do that were printed unsigned; print them \
         as signed, or subtract {size} from those of {} and more",
        header.title(column),
        size / 2.0
    ))
}

/// A remark if the values of one record are less likely to be channels than samples in time.
fn odd_shape(header: &Header, preview: &Preview, values: usize, has_rate: bool) -> Option<String> {
    let is_window =
        |samples: usize, axes: usize| axes <= MOST_AXES && (has_rate || samples >= 4 * axes);
    let stack = |samples: usize, first: &str, axes: usize| {
        format!(
            "it is read as images, but looks like windows of {samples} samples; if so, {first}give \
             --axes {axes}"
        )
    };
    match header.image {
        Some((samples, axes)) if is_window(samples, axes) => Some(stack(samples, "", axes)),
        Some((axes, samples)) if is_window(samples, axes) => {
            Some(stack(samples, "transpose it to put the axes last, and ", axes))
        }
        None if looks_transposed(preview) => Some(format!(
            "it looks transposed, with {} of {values} values; if each row is a channel, transpose \
             it to one sample a row, and if each is a window, give --axes",
            wording::count(preview.len(), "row")
        )),
        None if header.names.is_empty() && has_rate && values >= WINDOW_LIKE => {
            Some(format!("it is read as {values} channels; if each line is a window, give --axes"))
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
        // Of two columns with one name, the one that holds readings is meant.
        let mut candidates = values.clone();
        if !by_hand {
            let sensors = HashSet::<_>::from_iter(&values);
            candidates.extend((0..header.width).filter(|column| !sensors.contains(column)));
        }
        match by_name(header, &candidates, &wanted.names) {
            Ok(matched) => return Ok(matched),
            // Columns chosen by hand may stand in for channels of other names.
            Err(_) if by_hand => {}
            Err(name) => bail!(
                "it has no column named {name:?}, only {}; if the names differ, list the {} \
                 to use with --columns, in the order {}",
                list(header, 0..header.width),
                if wanted.count == 1 { "column" } else { "columns" },
                wording::list(&wanted.names)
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

/// Matches by the `names` that were given for the channels, of which `values` may hold a whole window.
fn arrange_as_named(values: &[usize], names: &[String], wanted: &Wanted) -> Result<Vec<usize>> {
    let named = Header { width: names.len(), names: names.to_vec(), ..Header::default() };
    let order = arrange(&named, (0..names.len()).collect(), None, false, wanted)?;
    Ok(values.chunks(names.len()).flat_map(|row| order.iter().map(|&at| row[at])).collect())
}

/// The column of each name, or the first name that has none.
fn by_name<'a>(
    header: &Header,
    candidates: &[usize],
    names: &'a [String],
) -> Result<Vec<usize>, &'a str> {
    let mut alike: HashMap<String, VecDeque<usize>> = HashMap::new();
    for &column in candidates {
        alike.entry(plain(&header.title(column))).or_default().push_back(column);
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

fn list(header: &Header, columns: impl Iterator<Item = usize>) -> String {
    wording::list(&Vec::from_iter(columns.map(|column| header.title(column))))
}
