//! Writes a file of either version, with its layers where kernels read them fastest.

use core::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::contents::Contents;
use super::envelope::{CRC_LEN, HEADER_LEN, VERSION, seal};
use super::schema::{Aligned, Body, encoded_len};
use super::version1::{self, NotInVersion1};
use crate::error::Error;

/// Layers start at a multiple of this many bytes: a word.
pub const ALIGNMENT: usize = 4;

/// Bytes that can grow, such as a `Vec<u8>`, which this crate cannot name.
pub trait Buffer: Default + Extend<u8> + AsMut<[u8]> {}
impl<B: Default + Extend<u8> + AsMut<[u8]>> Buffer for B {}

/// Why no file was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// There is no such format version.
    UnknownVersion {
        /// The version that was asked for.
        found: u16,
    },
    /// The contents need a later version.
    NotInVersion1(NotInVersion1),
    /// The contents are no model.
    Invalid(Error),
}

/// The file that holds `contents` just as they are, unchecked.
pub fn write<B: Buffer>(contents: &Contents, version: u16) -> Result<B, WriteError> {
    let (blocks, terms) = (contents.recipe.blocks, contents.scoring.terms);
    match version {
        1 => {
            let blocks = version1::recipe(blocks).map_err(WriteError::NotInVersion1)?;
            let terms = version1::terms(terms).map_err(WriteError::NotInVersion1)?;
            file(Body::new(contents, blocks, |_| (), terms, ()), version)
        }
        VERSION => file(Body::new(contents, blocks, |count| count, terms, contents.trend), version),
        found => Err(WriteError::UnknownVersion { found }),
    }
}

fn file<B: Buffer>(
    mut body: Body<impl Serialize, impl Serialize, impl Serialize, impl Serialize>,
    version: u16,
) -> Result<B, WriteError> {
    let mut offset = HEADER_LEN + encoded_len(&(body.sampling, &body.blocks, body.scales));
    for (count, layers) in [&mut body.encoder, &mut body.decoder] {
        offset = pad(layers, offset + encoded_len(count));
    }
    if let Some((layer, _)) = &mut body.variational {
        pad(layer, offset + encoded_len(&(body.code_step, Some(()))));
    }

    let framed = ([0u8; HEADER_LEN], body, [0u8; CRC_LEN]);
    let file = postcard::to_extend(&framed, B::default());
    let mut file = file.map_err(|_| WriteError::Invalid(Error::Malformed))?;
    seal(file.as_mut(), version);
    Ok(file)
}

/// Pads layers whose field begins at `offset` in the file, and gives the offset of its end.
fn pad(field: &mut Aligned, offset: usize) -> usize {
    // The padding's own length takes one byte, whether it is 0 or 3.
    let start = offset + encoded_len(field) - field.layers.len();
    let padded_start = start.next_multiple_of(ALIGNMENT);
    field.padding = &[0; ALIGNMENT][..padded_start - start];
    padded_start + field.layers.len()
}

impl Display for WriteError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnknownVersion { found } => Error::UnknownVersion { found }.fmt(f),
            Self::NotInVersion1(NotInVersion1::Blocks) => {
                f.write_str("format version 1 cannot hold these features")
            }
            Self::NotInVersion1(NotInVersion1::Terms) => {
                f.write_str("format version 1 cannot hold these score terms")
            }
            Self::Invalid(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for WriteError {}
