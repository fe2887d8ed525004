//! Bytes that the writer of a model file can place at a multiple of four.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A serializer cannot tell a value where in the file it is. So the padding is written empty, from
/// this address, and the trainer's writer, which does know, recognises it and widens it.
pub static PADDING_MARK: [u8; 1] = [0];

/// Stored as two byte strings: padding, then the contents. Alignment only buys speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aligned<'a>(pub &'a [u8]);

/// Serializes in one piece, where a plain slice goes byte by byte.
struct Whole<'a>(&'a [u8]);

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl Serialize for Aligned<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Whole(&PADDING_MARK[..0]), Whole(self.0)).serialize(serializer)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Aligned<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (_padding, contents) = <(&[u8], &[u8])>::deserialize(deserializer)?;
        Ok(Self(contents))
    }
}
