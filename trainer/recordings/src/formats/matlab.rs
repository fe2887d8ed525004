//! MATLAB files of versions 5 to 7. The numeric arrays that are as long as the largest become the
//! columns of one table, and a single number such as `fs` may give the rate.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use matfile::{MatFile, NumericData};
use ndarray::{Array2, Axis, ShapeBuilder, concatenate};

use super::memory::{self, MemoryTable};
use super::{Input, Opened, Request, held, noted_rate};
use crate::problem::ReadProblem;
use crate::read_log::ReadLog;

const HEADER_BYTES: usize = 128;
const DAMAGED: &str = "it is damaged or cut short; save or copy it again";
const UNREAD: &str = "a struct, cell, text or other variable that is no real matrix";

struct Variable {
    name: String,
    /// A vector is one column, whichever way it was stored.
    values: Array2<f64>,
}

pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let (variables, has_unread) = variables(&held(input)?)?;
    let (scalars, arrays): (Vec<_>, Vec<_>) =
        variables.into_iter().partition(|it| it.values.len() == 1);
    let rows = arrays.iter().max_by_key(|it| it.values.len()).map(|it| it.values.nrows());
    let rows = rows.context(
        "it holds no plain numeric array; take the readings out of their struct or cell, with \
         `save(FILE, '-struct', NAME)`, and save them as doubles",
    )?;
    let (read, others): (Vec<_>, Vec<_>) =
        arrays.into_iter().partition(|it| it.values.nrows() == rows);
    let mut others = Vec::from_iter(others.into_iter().map(|it| it.name));
    others.extend(has_unread.then(|| UNREAD.to_owned()));
    if !others.is_empty() {
        let read = read.iter().map(|it| it.name.clone()).collect();
        log.remarks.push(ReadProblem::OtherTables { read, others });
    }

    let asked = request.wanted.iter().flat_map(|it| &it.names).chain(&request.options.columns);
    let mut names = Vec::new();
    for Variable { name, values } in &read {
        let alike = asked.clone().find(|asked| without_number(asked) == without_number(name));
        match values.ncols() {
            1 => names.push(
                alike
                    .filter(|asked| read.iter().all(|it| it.name != **asked))
                    .unwrap_or(name)
                    .clone(),
            ),
            // A lone matrix is matched by position, like any other array.
            _ if read.len() == 1 => {}
            count => names.extend((1..=count).map(|column| format!("{name} {column}"))),
        }
    }
    let values = concatenate(Axis(1), &Vec::from_iter(read.iter().map(|it| it.values.view())))?;
    let (mut header, table) = memory::open(&Arc::new(MemoryTable { names, values }))?;
    header.noted_rate_hz = scalars
        .iter()
        .find_map(|it| noted_rate::find(&format!("{} {}", it.name, it.values.sum()), b'.'));
    Ok((header, table))
}

/// MATLAB puts an `X` before a name that starts with a digit, so recording 97 of a bearing holds
/// `X097_DE_time` and the next one `X098_DE_time`. They are the same channel.
fn without_number(name: &str) -> &str {
    let rest =
        name.strip_prefix('X').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    rest.filter(|rest| rest.starts_with('_')).unwrap_or(name)
}

/// The real matrices, and whether there is anything else.
///
/// `matfile` stops without a word at the first variable that it cannot parse, so it is given one
/// at a time. Each is a type, a length and that many bytes.
fn variables(file: &[u8]) -> Result<(Vec<Variable>, bool)> {
    const MATRIX: u32 = 14;
    const COMPRESSED: u32 = 15;
    let (header, mut rest) = file.split_at_checked(HEADER_BYTES).context(DAMAGED)?;
    let word = if header.ends_with(b"IM") { u32::from_le_bytes } else { u32::from_be_bytes };
    let (mut variables, mut has_unread) = (Vec::new(), false);
    while let [kind, length, ..] = *rest.as_chunks().0 {
        ensure!([MATRIX, COMPRESSED].contains(&word(kind)), DAMAGED);
        let element;
        (element, rest) = rest.split_at_checked(8 + word(length) as usize).context(DAMAGED)?;
        let parsed = MatFile::parse(header.chain(element)).ok();
        match parsed.as_ref().and_then(|file| variable(file.arrays().first()?)) {
            Some(variable) => variables.extend((!variable.values.is_empty()).then_some(variable)),
            None => has_unread = true,
        }
    }
    Ok((variables, has_unread))
}

fn variable(array: &matfile::Array) -> Option<Variable> {
    macro_rules! as_doubles {
        ($($kind:ident)*) => {
            match array.data() {
                $(NumericData::$kind { real, imag: None } => real.iter().map(|&it| it as f64).collect(),)*
                NumericData::Double { real, imag: None } => real.clone(),
                _ => return None,
            }
        };
    }
    let values: Vec<f64> = as_doubles!(Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64 Single);
    let shape = match array.size()[..] {
        [1, length] => (length, 1),
        [rows, columns] => (rows, columns),
        _ => return None,
    };
    let values = Array2::from_shape_vec(shape.f(), values).ok()?;
    Some(Variable { name: array.name().replace(char::is_control, " "), values })
}
