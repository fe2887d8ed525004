//! NumPy's `.npy`: plain arrays of any number type, in either order.
//!
//! The sizes that a header claims are not trusted, since a damaged one can claim any.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};

use super::packed::{self, Encoding, Kind, Length};
use super::{Input, Opened, buffered, bytes};
use crate::limits;

/// NumPy itself refuses longer headers.
const HEADER_BYTES: u32 = 10_000;

pub fn open(mut input: Input) -> Result<Opened> {
    let length = match bytes::<8>(&mut input)? {
        [.., 1, _] => u16::from_le_bytes(bytes(&mut input)?).into(),
        [.., 2 | 3, _] => u32::from_le_bytes(bytes(&mut input)?),
        [.., version, _] => bail!("its format version {version} is unknown"),
    };
    ensure!(length <= HEADER_BYTES, "its header claims {length} bytes");
    let mut text = String::new();
    input.by_ref().take(length.into()).read_to_string(&mut text)?;
    let text = text.replace(' ', "").replace('"', "'");
    let field = |start: &str, end: char| Some(text.split_once(start)?.1.split_once(end)?.0);

    let encoding = encoding(field("'descr':'", '\'').unwrap_or_default())?;
    let sides = field("'shape':(", ')').context("its header has no shape")?.split_terminator(',');
    let shape: Result<Vec<u64>, _> = sides.map(|side| side.trim_end_matches('L').parse()).collect();
    let shape = shape.context("its shape is damaged")?;
    let (rows, header) = packed::describe(&shape)?;
    if text.contains("'fortran_order':True") {
        input = buffered(Box::new(Cursor::new(row_major(input, &shape, encoding.size)?)));
    }
    Ok(packed::open(input, header, encoding, Length::Exactly(rows)))
}

/// Reads a type such as `<f4`.
fn encoding(descr: &str) -> Result<Encoding> {
    let kind = match descr.get(1..2) {
        Some("u" | "b") => Kind::Unsigned,
        Some("i") => Kind::Signed,
        Some("f") => Kind::Float,
        _ => bail!("it holds no plain real numbers; save it after `.astype('float32')`"),
    };
    let size = descr[2..].parse().context("its number type is damaged")?;
    Encoding::new(kind, size, descr.starts_with('>'))
}

/// Reads a whole array whose first index varies fastest, and reorders it so that the last does.
fn row_major(input: Input, shape: &[u64], size: usize) -> Result<Vec<u8>> {
    let total = shape.iter().fold(size as u64, |total, &side| total.saturating_mul(side));
    ensure!(
        total <= limits::HELD_BYTES,
        "it is in Fortran order and over {} MiB; save it after `numpy.ascontiguousarray`",
        limits::HELD_BYTES >> 20
    );
    let mut stored = Vec::new();
    input.take(total).read_to_end(&mut stored)?;
    ensure!(stored.len() as u64 == total, "it is cut short; save or copy it again");

    let sides: Vec<usize> = shape.iter().map(|&side| side as usize).filter(|&n| n != 1).collect();
    let mut ordered = Vec::with_capacity(stored.len());
    for index in 0..stored.len() / size {
        // Peels the indices off from the last, which is the slowest in the stored order.
        let peel = |(rest, at), &side| (rest / side, at * side + rest % side);
        let (_, at): (usize, usize) = sides.iter().rev().fold((index, 0), peel);
        ordered.extend(&stored[at * size..][..size]);
    }
    Ok(ordered)
}
