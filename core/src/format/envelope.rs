//! The envelope round a model's contents: magic, version, length, body, CRC.

use crate::encoding::crc32;
use crate::error::{Error, require};

const MAGIC: [u8; 4] = *b"MFIT";
/// The format version. It grows by tags, and `migrate` brings earlier ones up to it.
pub const VERSION: u16 = 2;
/// The bytes before the body.
pub const HEADER_LEN: usize = 10;
/// The bytes after the body.
pub const CRC_LEN: usize = 4;

/// The length of the whole file that `bytes` begin.
pub fn stated_len(bytes: &[u8]) -> Result<usize, Error> {
    header(bytes).map(|(_, len)| len)
}

/// The version, and the length of the whole file.
fn header(bytes: &[u8]) -> Result<(u16, usize), Error> {
    if bytes.is_empty() || bytes.iter().zip(MAGIC).any(|(&found, magic)| found != magic) {
        return Err(Error::NotAModel);
    }
    let Some(&[_, _, _, _, low, high, a, b, c, d]) = bytes.first_chunk::<HEADER_LEN>() else {
        return Err(Error::Truncated { needed: HEADER_LEN + CRC_LEN });
    };
    match u16::from_le_bytes([low, high]) {
        version @ 1..=VERSION => Ok((version, u32::from_le_bytes([a, b, c, d]) as usize)),
        found => Err(Error::UnknownVersion { found }),
    }
}

/// The version, the body and the CRC of an intact file.
pub fn open(bytes: &[u8]) -> Result<(u16, &[u8], u32), Error> {
    let (version, needed) = header(bytes)?;
    if bytes.len() < needed {
        return Err(Error::Truncated { needed });
    }
    let (covered, &crc) = bytes.split_last_chunk::<CRC_LEN>().ok_or(Error::Damaged)?;
    let crc = u32::from_le_bytes(crc);
    if crc32(covered) != crc {
        return Err(Error::Damaged);
    }
    require(bytes.len() == needed)?;
    Ok((version, covered.get(HEADER_LEN..).ok_or(Error::Malformed)?, crc))
}

/// The header of a file of this length.
pub fn emit_header(len: usize) -> [u8; HEADER_LEN] {
    let ([m, f, i, t], [low, high]) = (MAGIC, VERSION.to_le_bytes());
    let [a, b, c, d] = (len as u32).to_le_bytes();
    [m, f, i, t, low, high, a, b, c, d]
}

/// Fills in the header and the CRC of `file`, a body with room for both round it.
#[cfg(feature = "internals")]
pub fn seal(file: &mut [u8]) {
    let header = emit_header(file.len());
    file.iter_mut().zip(header).for_each(|(slot, byte)| *slot = byte);
    if let Some((covered, crc)) = file.split_last_chunk_mut() {
        *crc = crc32(covered).to_le_bytes();
    }
}

#[cfg(all(test, feature = "internals"))]
mod tests {
    use super::*;

    fn sealed() -> Vec<u8> {
        let mut file = b"0123456789hi0123".to_vec();
        seal(&mut file);
        file
    }

    #[test]
    fn the_envelope_has_these_exact_bytes() {
        let file = sealed();
        assert_eq!(file[..12], *b"MFIT\x02\x00\x10\x00\x00\x00hi");
        assert_eq!(open(&file), Ok((2, &b"hi"[..], crc32(&file[..12]))));
    }

    #[test]
    fn each_kind_of_harm_has_its_own_error() {
        let file = sealed();
        let flipped = |at: usize| {
            let mut file = file.clone();
            file[at] ^= 2;
            open(&file).unwrap_err()
        };
        assert_eq!(flipped(0), Error::NotAModel);
        assert_eq!(flipped(4), Error::UnknownVersion { found: 0 });
        assert_eq!(flipped(11), Error::Damaged);
        assert_eq!(open(&file[..15]), Err(Error::Truncated { needed: 16 }));
        assert_eq!(open(&[&file[..], &[0]].concat()), Err(Error::Damaged));
    }
}
