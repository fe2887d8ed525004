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

/// Writes version 1.0 of NumPy's format: the magic, the header's length, the header, the data.
pub fn write_npy(table: &NamedRows, out: &mut dyn Write) -> Result<()> {
    // With the 10 bytes before it, the data starts at 128. The format asks for a multiple of 64.
    const HEADER_BYTES: u16 = 118;
    let shape = (table.rows().len(), table.names.len());
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}, }}");
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&HEADER_BYTES.to_le_bytes())?;
    writeln!(out, "{header:0$}", usize::from(HEADER_BYTES - 1))?;
    table.values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    Ok(out.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_has_the_bytes_that_numpy_saves() {
        let names = vec!["a".into(), "b".into()];
        let table = NamedRows { names, values: vec![1.0, -2.0], warnings: Vec::new() };
        let mut written = Vec::new();
        write_npy(&table, &mut written).unwrap();
        let header =
            b"\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }";
        assert_eq!(written, [&header[..], &[b' '; 58], b"\n\0\0\x80?\0\0\0\xc0"].concat());
    }
}
