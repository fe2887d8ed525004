//! NumPy's `.npy`: plain arrays of any number type, in either order.
//!
//! The sizes that a header claims are not trusted, since a damaged one can claim any.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::packed::{self, Encoding, Kind, Length};
use super::{Input, Opened, buffered, bytes};
use crate::limits;

/// NumPy itself refuses longer headers.
const HEADER_BYTES: usize = 10_000;
const NOT_PLAIN: &str = "it holds no plain real numbers; save it after `.astype('float32')`";

pub fn open(mut input: Input) -> Result<Opened> {
    let array = NpyHeader::from_reader(&checked_header(&mut input)?[..])
        .ok()
        .context("its header is damaged; save or copy it again")?;
    let DType::Plain(number) = array.dtype() else { bail!(NOT_PLAIN) };
    let kind = match number.type_char() {
        TypeChar::Uint | TypeChar::Bool => Kind::Unsigned,
        TypeChar::Int => Kind::Signed,
        TypeChar::Float => Kind::Float,
        _ => bail!(NOT_PLAIN),
    };
    let big_endian = number.endianness() == Endianness::Big;
    let encoding = Encoding::new(kind, number.size_field() as usize, big_endian)?;
    let (rows, header) = packed::describe(array.shape())?;
    if array.order() == Order::Fortran {
        input = buffered(Box::new(Cursor::new(row_major(input, array.shape(), encoding.size)?)));
    }
    Ok(packed::open(input, header, encoding, Length::Exactly(rows)))
}

/// `npyz` allocates whatever length a header claims, and its time doubles with each nested bracket.
fn checked_header(input: &mut Input) -> Result<Vec<u8>> {
    let mut header = bytes::<10>(input)?.to_vec();
    if header[6] > 1 {
        // From version 2 on, the length has four bytes.
        header.extend(bytes::<2>(input)?);
    }
    let (start, length) = (header.len(), packed::unsigned(&header[8..], false));
    ensure!(length <= HEADER_BYTES as u64, "its header claims {length} bytes");
    input.take(length).read_to_end(&mut header)?;
    ensure!(header[start..].iter().filter(|byte| b"{([".contains(byte)).count() <= 2, NOT_PLAIN);
    Ok(header)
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
