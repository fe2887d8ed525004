//! Reads postcard's primitive values, and accepts exactly the bytes that postcard accepts.
//!
//! A derived `Deserialize` returns a `Result` from every field, and passing those up is most of
//! its code. Here the first failure is noted and zeros are read from then on, so there is one
//! thing to check, at the end. `docs/format.md` states the saving.

use crate::error::Error;

/// A place in some bytes.
pub struct Cursor<'a> {
    rest: &'a [u8],
    error: Option<Error>,
}

impl<'a> Cursor<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, error: None }
    }

    /// What has not been read. It is empty after a failure.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes that `read` goes past.
    #[inline(always)]
    pub fn span(&mut self, read: impl FnOnce(&mut Self)) -> &'a [u8] {
        let all = self.rest;
        read(self);
        all.get(..all.len() - self.rest.len()).unwrap_or_default()
    }

    /// Whether anything so far could not be read.
    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// The first failure. Bytes left over are one too.
    pub fn finish(&self) -> Result<(), Error> {
        match self.error {
            Some(error) => Err(error),
            None if self.rest.is_empty() => Ok(()),
            None => Err(Error::Malformed),
        }
    }

    /// Fails because `tag` is no kind of `part` that this build knows.
    #[inline(never)]
    pub fn refuse_tag(&mut self, part: &'static str, tag: u32) {
        self.fail(Error::UnknownPart { part, tag });
    }

    /// Fails because the bytes make no sense.
    #[inline(never)]
    pub fn refuse_bytes(&mut self) {
        self.fail(Error::Malformed);
    }

    #[inline(always)]
    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
        self.rest = &[];
    }

    /// The tag of an enum whose variants are numbered from 0 to `last`.
    #[inline(never)]
    pub fn tag(&mut self, part: &'static str, last: u32) -> u32 {
        let tag = self.u32();
        if tag > last {
            self.refuse_tag(part, tag);
        }
        tag
    }

    /// Whether an option's value follows. Unlike a tag, this is always one byte.
    #[inline(never)]
    pub fn is_some(&mut self) -> bool {
        let flag = self.u8();
        if flag > 1 {
            self.refuse_bytes();
        }
        flag == 1
    }

    /// A length, and then that many bytes.
    #[inline(never)]
    pub fn bytes(&mut self) -> &'a [u8] {
        let len = self.usize();
        self.rest.split_off(..len).unwrap_or_else(|| {
            self.refuse_bytes();
            &[]
        })
    }

    /// Four bytes, lowest first.
    #[inline(never)]
    pub fn f32(&mut self) -> f32 {
        f32::from_bits((0..4).fold(0, |bits, _| bits >> 8 | u32::from(self.u8()) << 24))
    }

    /// One byte.
    #[inline(never)]
    pub fn u8(&mut self) -> u8 {
        self.rest.split_off_first().copied().unwrap_or_else(|| {
            self.refuse_bytes();
            0
        })
    }

    /// A varint of up to 16 bits.
    pub fn u16(&mut self) -> u16 {
        self.varint(u16::BITS) as u16
    }

    /// A varint of up to 32 bits.
    pub fn u32(&mut self) -> u32 {
        self.varint(u32::BITS) as u32
    }

    /// A varint of up to 64 bits.
    pub fn u64(&mut self) -> u64 {
        self.varint(u64::BITS)
    }

    /// A length or a count.
    pub fn usize(&mut self) -> usize {
        self.varint(usize::BITS) as usize
    }

    /// Seven bits a byte, lowest first. The top bit says that more follow.
    #[inline(never)]
    fn varint(&mut self, mut bits_left: u32) -> u64 {
        let (mut number, mut place) = (0u64, 1u64);
        loop {
            let byte = self.u8();
            // The last byte that the type allows may neither overflow it nor ask for another.
            if bits_left < 8 && byte >> bits_left != 0 {
                self.refuse_bytes();
                return 0;
            }
            number |= place.wrapping_mul((byte & 0x7f).into());
            if byte < 0x80 {
                return number;
            }
            (place, bits_left) = (place << 7, bits_left - 7);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;

    use super::*;

    /// Every length of varint up to one beyond the longest, with every last byte.
    fn agrees<T: DeserializeOwned + PartialEq + core::fmt::Debug>(read: fn(&mut Cursor) -> T) {
        for (len, filling) in (0..11).flat_map(|len| [(len, 0x80), (len, 0xff)]) {
            for last in 0..=255 {
                let bytes = [vec![filling; len], vec![last]].concat();
                let mut cursor = Cursor::new(&bytes);
                let value = read(&mut cursor);
                let ours = (!cursor.has_failed()).then_some((value, cursor.rest()));
                assert_eq!(ours, postcard::take_from_bytes(&bytes).ok(), "{bytes:x?}");
            }
        }
    }

    #[test]
    fn numbers_and_flags_are_read_and_refused_as_postcard_does() {
        agrees(|cursor| cursor.u8());
        agrees(|cursor| cursor.u16());
        agrees(|cursor| cursor.u32());
        agrees(|cursor| cursor.u64());
        agrees(|cursor| cursor.usize());
        agrees(|cursor| cursor.is_some().then_some(()));
    }
}
