//! Rows of results as CSV or NumPy files.

use std::io::Write;

use anyhow::Result;
use npyz::{WriteOptions, WriterBuilder};

use crate::output::csv_text;
use crate::tasks::NamedRows;

pub fn write_csv(table: &NamedRows, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}", Vec::from_iter(table.names.iter().map(|name| csv_text(name))).join(","))?;
    for row in table.rows() {
        for (column, value) in row.iter().enumerate() {
            write!(out, "{value}{}", if column + 1 == row.len() { '\n' } else { ',' })?;
        }
    }
    Ok(out.flush()?)
}

/// Whether a file starts like `table` as CSV. A recording may have the very same names, so the
/// numbers must be alike too: spelled as an `f32` prints, and not rounded as a logger rounds.
pub fn could_write_csv(table: &NamedRows, start: &[u8]) -> bool {
    /// An `f32` that was never rounded prints at least this many digits, nearly always.
    const UNROUNDED_DIGITS: usize = 7;
    let text = String::from_utf8_lossy(start);
    let Some(rest) = text.strip_prefix(&csv_text(&table.names[0])) else { return false };
    // The last line may be cut short, and so may a header of thousands of names.
    let rows = rest.split_inclusive('\n').skip(1).filter_map(|line| line.strip_suffix('\n'));
    let old = Vec::from_iter(rows.flat_map(|row| row.split(',')));
    let digits = |cell: &str| cell.trim_start_matches(['-', '0', '.']).replace('.', "").len();
    let new = table.values.iter().take(old.len()).map(|value| digits(&value.to_string()));
    let expected = new.max().unwrap_or(0).saturating_sub(1).min(UNROUNDED_DIGITS);
    rest.starts_with([',', '\n'])
        && old.iter().all(|cell| cell.parse().is_ok_and(|value: f32| value.to_string() == *cell))
        && old.iter().map(|cell| digits(cell)).max().unwrap_or(0) >= expected
}

/// Whether a file is an array from [`write_npy`], or starts with the values of `table` anyway.
pub fn could_write_npy(table: &NamedRows, start: &[u8]) -> bool {
    let Some(end) = memchr::memchr(b'}', start).filter(|_| start.starts_with(b"\x93NUMPY")) else {
        return false;
    };
    let old = start[end..].splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    let new = table.values.iter().flat_map(|value| value.to_le_bytes());
    // `npyz` ends a shape with a comma and NumPy does not, which tells a result from a user's array.
    start[..end].ends_with(b", ), ") || new.take(old.len()).eq(old.iter().copied())
}

pub fn write_npy(table: &NamedRows, out: &mut dyn Write) -> Result<()> {
    let shape = [table.rows().len() as u64, table.names.len() as u64];
    let mut array = WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    array.extend(table.values.iter().copied())?;
    Ok(array.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_told_from_an_array_that_numpy_wrote() {
        let table =
            |values| NamedRows { names: vec!["a".into(), "b".into()], values, warnings: vec![] };
        let (earlier, later) = (table(vec![1.0, -2.0]), table(vec![3.0, 4.0]));
        let mut written = Vec::new();
        write_npy(&earlier, &mut written).unwrap();
        assert!(written.ends_with(b"\n\0\0\x80?\0\0\0\xc0") && could_write_npy(&later, &written));
        let numpy =
            b"\x93NUMPY\x01\0<\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }\n";
        let numpy = [&numpy[..], &written[written.len() - 8..]].concat();
        assert!(could_write_npy(&earlier, &numpy) && !could_write_npy(&later, &numpy));
    }
}
