//! Long tables, in which each row holds a time, a sensor's name and its reading.
//!
//! Historians, Home Assistant and InfluxDB export them. Read as they stand, all the sensors would
//! be pooled as one, so they are widened: each sensor gets a column.

mod align;
mod sensors;

use anyhow::{Result, ensure};

use self::align::Long;
use self::sensors::{Sensors, is_turn_number, times};
use super::columns::{find, finest};
use super::formats::Request;
use super::limits;
use super::names::plain;
use super::preview::{CONVINCING_STEPS, Preview};
use super::read_log::ReadLog;
use super::roles::{self, Role};
use super::table::{Cell, Header, RecordReader};

/// What a column of sensors' names is called, before any `name` or `id`.
const NAME_WORDS: [&str; 24] = [
    "tag",
    "node",
    "port",
    "probe",
    "imu",
    "axis",
    "address",
    "addr",
    "ch",
    "entity",
    "field",
    "sensor",
    "variable",
    "metric",
    "channel",
    "point",
    "topic",
    "item",
    "parameter",
    "signal",
    "measurement",
    "series",
    "device",
    "key",
];
/// What the column of readings is called. Other numbers beside it are codes, such as a quality.
const VALUE_WORDS: [&str; 5] = ["value", "val", "state", "reading", "measurement"];
/// The most cells that are held in memory.
const HELD_CELLS: usize = limits::HELD_BYTES as usize / size_of::<Cell>();

/// Gives the whole of a long table with a column for each sensor, and any other table as it was.
pub fn widen(
    header: Header,
    mut preview: Preview,
    table: &mut dyn RecordReader,
    request: Request<'_>,
    log: &mut ReadLog,
) -> Result<(Header, Preview)> {
    let has_all = |names: &[String]| names.iter().all(|name| find(&header, name).is_ok());
    let columns = &request.options.columns;
    let suits_model = request.wanted.is_some_and(|wanted| has_all(&wanted.names));
    let is_settled = (!columns.is_empty() && has_all(columns)) || (request.live && suits_model);
    if is_settled || !header.is_text || request.options.axes.is_some() {
        return Ok((header, preview));
    }
    let shape = Shape::of(&header, &preview, request);
    // Sorted by name, a long table may show only one name in its first rows.
    let long = shape.long(&header, &preview, suits_model);
    if long.is_some() || (!suits_model && shape.may_be_sorted(&header, &preview)) {
        while preview.cells.len() < HELD_CELLS && preview.extend(table, log)? {}
    }
    let Some(long) = shape.long(&header, &preview, suits_model) else {
        return Ok((header, preview));
    };
    let column = header.title(long.column);
    ensure!(
        preview.is_whole,
        "it is a long table, in which {column} names the sensors, of over {} million cells; \
         split it by time, or save it with a column for each sensor",
        HELD_CELLS >> 20
    );
    if request.wanted.is_none() && long.sensors.names.len() > 1 {
        log.remarks.push(format!(
            "a long table in which {column} names {} sensors, now side by side and aligned in time; \
             --columns chooses among them",
            long.sensors.names.len()
        ));
    }
    long.widened(header, &preview)
}

/// The columns that could play each part.
struct Shape {
    time: Option<usize>,
    names: Vec<usize>,
    values: Vec<usize>,
    label: Option<usize>,
}

impl Shape {
    fn of(header: &Header, preview: &Preview, request: Request<'_>) -> Self {
        let flagged = |flag: &Option<String>| find(header, flag.as_deref()?).ok();
        let (time, label) = (flagged(&request.options.time), flagged(&request.options.label));
        let all = (0..header.width).filter(|&column| ![time, label].contains(&Some(column)));
        let roles =
            Vec::from_iter(all.map(|column| (column, roles::named(header, preview, column))));
        let with = |wanted| roles.iter().filter(move |it| it.1 == wanted).map(|it| it.0);

        let is_value = |&column: &usize| VALUE_WORDS.contains(&plain(header.name(column)).as_str());
        let is_code = |&column: &usize| {
            preview.quantities(column).all(|it| it.fract() == 0.0)
                && (is_named_for_names(header, column) || is_turn_number(preview, column))
        };
        let with_numbers =
            with(Role::Text).filter(|&column| preview.quantities(column).next().is_some());
        let mut values = Vec::from_iter(with(Role::Sensor).chain(with_numbers).filter(is_value));
        if values.is_empty() {
            values.extend(with(Role::Sensor).filter(|column| !is_code(column)));
        }
        if values.is_empty() {
            // The first sensors may all be switches, whose readings are words.
            values.extend(with(Role::Text).filter(is_value));
        }
        let codes = with(Role::Sensor).chain(with(Role::Index)).filter(is_code);
        let names = with(Role::Text).chain(codes).filter(|column| !values.contains(column));
        let mut names = Vec::from_iter(names);
        names.sort_by_key(|&column| !is_named_for_names(header, column));
        let ticks = |&column: &usize| {
            !names.is_empty()
                && matches!(
                    roles::behaving(header, preview, column, CONVINCING_STEPS),
                    Some((Role::Time, true))
                )
        };
        let time = time.or_else(|| finest(preview, with(Role::Time)));
        let time = time.or_else(|| values.iter().copied().find(ticks));
        values.retain(|&column| Some(column) != time);
        Self { time, names, values, label }
    }

    /// Whether a column that has held one word so far could go on to name other sensors.
    fn may_be_sorted(&self, header: &Header, preview: &Preview) -> bool {
        let could_name = |&column: &usize| {
            (self.values.len() == 1 || is_named_for_names(header, column))
                && Sensors::named_by(&[column], preview).names.len() == 1
        };
        self.time.is_some() && self.names.iter().any(could_name)
    }

    fn long(&self, header: &Header, preview: &Preview, suits_model: bool) -> Option<Long> {
        let times = self.time.map(|column| times(preview, column));
        let several = self.names.iter().filter_map(|&column| {
            let sensors = Sensors::named_by(&[column], preview);
            let is_long = match &times {
                Some(times) => self.run_side_by_side(header, preview, column, &sensors, times),
                None => {
                    sensors.take_turns()
                        && (self.values.len() == 1 || Some(&column) < self.values.first())
                }
            };
            is_long.then_some((column, sensors))
        });
        // One file for each sensor, each with the same `Value` column, must not be pooled either.
        let single = || {
            let is_plain = matches!(self.values[..], [column] if VALUE_WORDS.contains(&plain(header.name(column)).as_str()));
            let column = *self.names.first().filter(|_| is_plain && !suits_model)?;
            let sensors = Sensors::named_by(&[column], preview);
            let is_word = preview.word(0, column).is_some();
            (is_word && is_named_for_names(header, column) && sensors.names.len() == 1)
                .then_some((column, sensors))
        };
        let (column, mut sensors) = { several }.next().or_else(single)?;

        // It may take two columns to name a sensor, such as a room and a quantity.
        let mut columns = vec![column];
        if let Some(times) = &times {
            for &further in self.names.iter().filter(|&&further| further != column) {
                let finer = Sensors::named_by(&[&columns[..], &[further]].concat(), preview);
                if 2 * finer.clashes(times) < sensors.clashes(times) && finer.recur() {
                    columns.push(further);
                    sensors = finer;
                }
            }
        }
        let Self { time, label, .. } = *self;
        (!self.values.is_empty()).then(|| Long {
            column,
            sensors,
            values: self.values.clone(),
            time,
            label,
        })
    }

    /// Whether the sensors that `column` names cover the same time. The values of a column such
    /// as an operating mode do so too, but change seldom and follow one another in time.
    fn run_side_by_side(
        &self,
        header: &Header,
        preview: &Preview,
        column: usize,
        sensors: &Sensors,
        times: &[f64],
    ) -> bool {
        let span = |times: &mut dyn Iterator<Item = f64>| {
            let (first, last) = times.fold((f64::MAX, f64::MIN), |(a, b), t| (a.min(t), b.max(t)));
            (last - first).max(0.0)
        };
        let spans: f64 =
            sensors.split(times).into_iter().map(|own| span(&mut own.into_iter())).sum();
        let overlap = spans > 1.25 * span(&mut times.iter().copied());

        let changes =
            (1..times.len()).filter(|&at| sensors.of_record[at] != sensors.of_record[at - 1]);
        let (count, unadvanced) = changes.fold((0, 0), |(count, unadvanced), at| {
            (count + 1, unadvanced + usize::from(times[at] <= times[at - 1]))
        });
        let is_word = preview.word(0, column).is_some();
        // A category may change with every row too, but then beside several readings of one moment.
        let interleave = 5 * count >= 2 * times.len()
            && !matches!(preview.record(0)[column], Cell::Flag(_))
            && (self.values.len() == 1 || 3 * unadvanced > count || sensors.take_turns());
        // Trials that each start at 0 overlap too, but dates do not start again.
        let are_sorted = count < 2 * sensors.names.len() && times[0] > 1e8;
        let is_named_so = is_named_for_names(header, column);
        sensors.recur()
            && overlap
            && (is_word || 2 * unadvanced > count || sensors.take_turns())
            && (interleave || are_sorted || is_named_so)
    }
}

fn is_named_for_names(header: &Header, column: usize) -> bool {
    let name = plain(header.name(column));
    let stem = ["name", "id", "type", "number", "no", "nr", "index"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    ["name", "id"].contains(&name.as_str()) || NAME_WORDS.contains(&stem.unwrap_or(&name))
}
