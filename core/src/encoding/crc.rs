//! The file's checksum, which is most of the time from a reset to a working detector.
//!
//! The `crc` crate offers no table, at 70 instructions a byte, or one of a kilobyte. This takes
//! four bits a step, from a table of 64 bytes.

/// The polynomial of CRC-32/ISO-HDLC, with its bits reversed.
const POLYNOMIAL: u32 = 0xedb8_8320;

/// What four steps of the division make of each four bits.
static TABLE: [u32; 16] = {
    let (mut table, mut step) = ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0);
    while step < 4 * 16 {
        let entry = &mut table[step / 4];
        *entry = (*entry >> 1) ^ ((*entry & 1) * POLYNOMIAL);
        step += 1;
    }
    table
};

pub fn crc32(bytes: &[u8]) -> u32 {
    extend_crc32(0, bytes)
}

/// The checksum of some bytes whose checksum is `earlier`, followed by `bytes`.
#[inline(never)]
pub fn extend_crc32(earlier: u32, bytes: &[u8]) -> u32 {
    let half = |crc: u32| (crc >> 4) ^ TABLE[(crc & 15) as usize];
    let byte = |crc| half(half(crc));
    let (words, rest) = bytes.as_chunks();
    let mut crc = !earlier;
    for &word in words {
        crc = byte(byte(byte(byte(crc ^ u32::from_le_bytes(word)))));
    }
    !rest.iter().fold(crc, |crc, &next| byte(crc ^ u32::from(next)))
}

#[cfg(test)]
mod tests {
    use ::crc::{CRC_32_ISO_HDLC, Crc};

    #[test]
    fn equals_the_standard_checksum_at_every_length() {
        let bytes = Vec::from_iter((0..70u8).map(|at| at.wrapping_mul(151) ^ 0xa5));
        for part in (0..bytes.len()).map(|len| &bytes[..len]) {
            assert_eq!(super::crc32(part), Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(part));
        }
    }
}
