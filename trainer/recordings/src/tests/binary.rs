use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

pub fn npy(descr: &str, fortran: &str, shape: &str, body: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), body]
        .concat()
}

/// One channel of 16 bits at 8 kHz.
pub fn wav(stated_bytes: u32, body: &[u8]) -> Vec<u8> {
    let header =
        b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0data";
    [header, &stated_bytes.to_le_bytes()[..], body].concat()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_number_type_keeps_its_value() {
    for (descr, bytes, value) in [
        ("|u1", &[200][..], 200.0),
        ("|i1", &[200], -56.0),
        ("|b1", &[1], 1.0),
        (">i2", &(-300_i16).to_be_bytes(), -300.0),
        ("<u4", &4_000_000_000_u32.to_le_bytes(), 4e9),
        ("<i8", &(-5_i64).to_le_bytes(), -5.0),
        ("<f2", &[0x00, 0xbe], -1.5),
        (">f8", &0.1_f64.to_be_bytes(), 0.1),
    ] {
        assert_eq!(read(npy(descr, "False", "(1,)", bytes), "").rows, [[value]], "{descr}");
    }
    assert_refused(try_read(npy("<c8", "False", "(1,)", &[0; 8]), "", None), &["astype"]);
}

#[test]
fn images_in_fortran_order_come_out_row_by_row() {
    let stored = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11];
    let contents = read(npy("|u1", "True", "(2, 2, 3)", &stored), "");
    assert_eq!(contents.layout.image, Some((2, 3)));
    assert_eq!(contents.rows.concat(), (0..12_u8).map(f32::from).collect::<Vec<_>>());
}

#[test]
fn a_header_is_not_taken_at_its_word() {
    let huge = |fortran, shape| try_read(npy("<f4", fortran, shape, &[0; 64]), "", None);
    assert_refused(huge("False", "(999999999999999, 4)"), &["ends after 4 of"]);
    assert_refused(huge("True", "(999999999999999, 4)"), &["256 MiB"]);
    assert_refused(huge("False", "(1, 99999999999, 99999999999)"), &["65536"]);
    assert_refused(try_read(b"\x93NUMPY\x02\0\xff\xff\xff\xff", "", None), &["4294967295 bytes"]);
    assert_refused(
        try_read([[0, 0, 8, 3], [255; 4], [255; 4], [255; 4]].concat(), "", None),
        &["65536"],
    );
}

#[test]
fn an_unfinished_wav_keeps_what_it_has() {
    let body = [0x00, 0x40, 0x00, 0x80, 0x01];
    for (stated, warning) in
        [(0, ""), (u32::MAX, ""), (100, "log: it ends after 2 of the 50 rows it announces")]
    {
        let contents = read(wav(stated, &body), "");
        assert_eq!(
            (contents.rows.concat(), contents.warnings.as_str()),
            (vec![0.5, -1.0], warning)
        );
    }
}

#[test]
fn gzip_is_read_to_its_last_member_and_checked() {
    let whole = [gzip(b"x\n1\n"), gzip(b"2\n")].concat();
    assert_eq!(read(&whole, "").rows, [[1.0], [2.0]]);
    assert_refused(try_read(&whole[..whole.len() - 3], "", None), &["gzip"]);

    let mut array = gzip(&npy("|u1", "False", "(2,)", &[1, 2]));
    let checksum = array.len() - 8;
    array[checksum] ^= 1;
    assert_refused(try_read(array, "", None), &["gzip"]);
}
