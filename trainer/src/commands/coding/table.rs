//! Rows of results as CSV or NumPy files.

use std::io::Write;

use anyhow::Result;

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

/// With the 10 bytes before it, the data starts at 128. The format asks for a multiple of 64.
const HEADER_BYTES: u16 = 118;
const NPY_START: &[u8] = b"\x93NUMPY\x01\x00";

/// Whether a file is an array from [`write_npy`], or starts with the values of `table` anyway.
pub fn could_write_npy(table: &NamedRows, start: &[u8]) -> bool {
    let Some((header, old)) = start.split_at_checked(10 + usize::from(HEADER_BYTES)) else {
        return false;
    };
    let new = table.values.iter().flat_map(|value| value.to_le_bytes());
    header.starts_with(NPY_START)
        && (header.trim_ascii_end().ends_with(b")}") || new.take(old.len()).eq(old.iter().copied()))
}

/// Writes version 1.0 of NumPy's format: the magic, the header's length, the header, the data.
pub fn write_npy(table: &NamedRows, out: &mut dyn Write) -> Result<()> {
    let shape = (table.rows().len(), table.names.len());
    // NumPy puts a comma before the brace. Its absence tells a result from a user's own array.
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}}}");
    out.write_all(NPY_START)?;
    out.write_all(&HEADER_BYTES.to_le_bytes())?;
    writeln!(out, "{header:0$}", usize::from(HEADER_BYTES - 1))?;
    table.values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    Ok(out.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_has_the_layout_that_numpy_loads() {
        let names = vec!["a".into(), "b".into()];
        let table = NamedRows { names, values: vec![1.0, -2.0], warnings: Vec::new() };
        let mut written = Vec::new();
        write_npy(&table, &mut written).unwrap();
        let header = b"\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2)}";
        assert_eq!(written, [&header[..], &[b' '; 60], b"\n\0\0\x80?\0\0\0\xc0"].concat());
    }
}
