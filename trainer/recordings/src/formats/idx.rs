//! IDX, the format of MNIST: a type, the dimensions, then big-endian numbers.

use anyhow::{Result, bail};

use super::packed::{self, Encoding, Kind, Length};
use super::{Input, Opened, bytes};

pub fn open(mut input: Input) -> Result<Opened> {
    let [_, _, code, dimensions] = bytes(&mut input)?;
    let (kind, size) = match code {
        0x08 => (Kind::Unsigned, 1),
        0x09 => (Kind::Signed, 1),
        0x0b => (Kind::Signed, 2),
        0x0c => (Kind::Signed, 4),
        0x0d => (Kind::Float, 4),
        0x0e => (Kind::Float, 8),
        _ => bail!("its number type {code:#x} is unknown"),
    };
    let side = |_| Ok(u32::from_be_bytes(bytes(&mut input)?).into());
    let shape = (0..dimensions).map(side).collect::<Result<Vec<u64>>>()?;
    let (rows, header) = packed::describe(&shape)?;
    Ok(packed::open(input, header, Encoding::new(kind, size, true)?, Length::Exactly(rows)))
}
