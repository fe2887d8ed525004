//! Workbooks, MATLAB files, CBOR, the rarer forms of WAV, and formats that are only named.

use super::binary::npy;
use super::*;

fn element(kind: u32, body: &[u8]) -> Vec<u8> {
    let padding = vec![0; body.len().next_multiple_of(8) - body.len()];
    [&kind.to_le_bytes()[..], &(body.len() as u32).to_le_bytes(), body, &padding].concat()
}

/// A MATLAB array, with the elements that follow its name.
fn array(class: u64, shape: [u32; 2], name: &str, contents: &[u8]) -> Vec<u8> {
    let shape = shape.map(u32::to_le_bytes).concat();
    let head = [element(6, &class.to_le_bytes()), element(5, &shape), element(1, name.as_bytes())];
    element(14, &[&head.concat(), contents].concat())
}

fn doubles(name: &str, shape: [u32; 2], values: &[f64]) -> Vec<u8> {
    array(
        6,
        shape,
        name,
        &element(9, &Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()))),
    )
}

/// A MATLAB file of these arrays of doubles.
pub fn mat(arrays: &[(&str, [u32; 2], &[f64])]) -> Vec<u8> {
    let mut file = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes();
    file.extend(arrays.iter().flat_map(|(name, shape, values)| doubles(name, *shape, values)));
    file
}

/// A MATLAB file of one compressed `array`.
fn compressed(array: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, array).unwrap();
    let body = encoder.finish().unwrap();
    [mat(&[]), [15, body.len() as u32].map(u32::to_le_bytes).concat(), body].concat()
}

pub fn cbor() -> Vec<u8> {
    let document = serde_json::json!({"payload": {
        "interval_ms": 10,
        "sensors": [{"name": "x", "units": "m/s2"}, {"name": "y"}],
        "values": [[1, 0.5], [-2, 0.1]],
    }});
    let mut bytes = Vec::new();
    ciborium::into_writer(&document, &mut bytes).unwrap();
    bytes
}

/// A ZIP archive without compression.
fn zip(files: &[(&str, String)]) -> Vec<u8> {
    let (mut archive, mut directory) = (Vec::new(), Vec::new());
    let word = |value: usize| (value as u32).to_le_bytes();
    for (name, text) in files {
        let mut crc = flate2::Crc::new();
        crc.update(text.as_bytes());
        let sizes = [crc.sum() as usize, text.len(), text.len(), name.len()].map(word).concat();
        let common = [&b"\x0a\0\0\0\0\0\0\0\x21\0"[..], &sizes].concat();
        let start = word(archive.len());
        directory.extend(
            [&b"PK\x01\x02\x0a\0"[..], &common, &[0; 10], &start, name.as_bytes()].concat(),
        );
        archive.extend([b"PK\x03\x04", &common[..], name.as_bytes(), text.as_bytes()].concat());
    }
    let end = [0, files.len() * 0x1_0001, directory.len(), archive.len()].map(word).concat();
    [&archive[..], &directory, b"PK\x05\x06", &end, &[0; 2]].concat()
}

/// A workbook of the rows of two sheets. Style 1 is a date, and 2 a duration.
fn workbook(notes: &str, log: &str) -> Vec<u8> {
    let sheet = |rows: &str| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let links = |links: &[(&str, &str)]| {
        let link = |(kind, to): &(&str, &str)| {
            format!(
                r#"<Relationship Id="{to}" Target="{to}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"/>"#
            )
        };
        format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
    };
    let sheets = r#"<sheet name="Notes" r:id="worksheets/a.xml"/><sheet name="Log" r:id="worksheets/b.xml"/>"#;
    let formats = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/></cellXfs></styleSheet>"#;
    zip(&[
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets></workbook>")),
        (
            "xl/_rels/workbook.xml.rels",
            links(&[("worksheet", "worksheets/a.xml"), ("worksheet", "worksheets/b.xml")]),
        ),
        ("xl/styles.xml", formats.into()),
        ("xl/worksheets/a.xml", sheet(notes)),
        ("xl/worksheets/b.xml", sheet(log)),
    ])
}

#[test]
fn a_workbook_reads_like_its_largest_sheet_saved_as_csv() {
    let text = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let row = |i| {
        let day = 45_355.0 + f64::from(i) / 1_440.0;
        format!(r#"<row><c s="1"><v>{day}</v></c><c><v>{}</v></c></row>"#, reading(i))
    };
    let top = format!("<row>{}</row><row>{}{}</row>", text("Pump 3"), text("when"), text("flow"));
    let workbook = workbook(&row(0), &lines(&top, 9, row));
    let contents = read(&workbook, "");
    assert_eq!(contents.layout.names, ["flow"]);
    assert_eq!(contents.rows.concat(), Vec::from_iter((0..9).map(reading)));
    assert_rate(&contents, 1.0 / 60.0);
    assert!(contents.warnings.contains(r#"read sheet "Log" but not sheet "Notes""#));
    assert_refused(try_read(zip(&[("a.csv", "1".into())]), "", None), &["ZIP", "unpack"]);
}

#[test]
fn matlab_arrays_of_one_length_are_the_channels() {
    let run = |number: u32| {
        let (drive, fan) = (format!("X{number}_DE_time"), format!("X{number}_FE_time"));
        mat(&[
            (&drive, [3, 1], &[1.0, -2.0, 0.5]),
            ("fs", [1, 1], &[12e3]),
            ("notes", [2, 1], &[7.0, 8.0]),
            (&fan, [1, 3], &[4.0, 3.0, 5.0]),
        ])
    };
    let contents = read(run(97), "");
    assert_eq!(contents.layout.names, ["X97_DE_time", "X97_FE_time"]);
    assert_eq!(contents.rows, [[1.0, 4.0], [-2.0, 3.0], [0.5, 5.0]]);
    assert_rate(&contents, 12e3);
    assert!(contents.warnings.contains("but not notes"));
    assert_eq!(try_read(run(98), "", Some(&contents.layout.wanted())).unwrap().rows, contents.rows);
    assert_refused(try_read(&run(97)[..run(97).len() - 9], "", None), &["cut short"]);

    let matrix = read(mat(&[("data", [3, 2], &[1.0, -2.0, 0.5, 4.0, 3.0, 5.0])]), "");
    assert_eq!((matrix.layout.names.len(), matrix.rows), (0, contents.rows));
}

#[test]
fn edge_impulse_cbor_keeps_its_rate_and_units() {
    let contents = read(cbor(), "");
    assert_eq!(contents.rows, [[1.0, 0.5], [-2.0, 0.1]]);
    assert_eq!(contents.layout.units, ["m/s2", ""]);
    assert_rate(&contents, 100.0);
    assert_refused(try_read(&cbor()[..40], "", None), &["CBOR", "cut short"]);
}

#[test]
fn every_form_of_wav_gives_the_same_values() {
    let wav = |form: &[u8; 4], tag: u16, bits: u16, body: &[u8]| {
        let half = if form == b"RIFX" { u16::to_be_bytes } else { u16::to_le_bytes };
        let word = if form == b"RIFX" { u32::to_be_bytes } else { u32::to_le_bytes };
        let (frame, size) = (body.len() as u16 / 2, body.len() as u32);
        let format = [&half(tag)[..], &half(1), &word(8_000), &word(0), &half(frame), &half(bits)];
        let long = [&b"ds64"[..], &word(16), &[0; 8], &u64::from(size).to_le_bytes()].concat();
        let (long, size) = if form == b"RF64" { (&long[..], u32::MAX) } else { (&[][..], size) };
        let chunks = [long, b"fmt ", &word(16), &format.concat(), b"data", &word(size), body];
        read([&form[..], b"\0\0\0\0WAVE", &chunks.concat(), b"LIST\0\0\0\0"].concat(), "")
            .rows
            .concat()
    };
    for (form, bits, body) in [
        (b"RF64", 16, &[0, 0x40, 0, 0xe0][..]),
        (b"RIFX", 16, &[0x40, 0, 0xe0, 0]),
        (b"RIFF", 24, &[0, 0, 0, 0x40, 0, 0, 0, 0xe0]),
        (b"RIFF", 24, &[0, 0, 0x40, 0, 0, 0, 0xe0, 0]),
        (b"RIFF", 24, &[0, 0, 0x40, 0, 0, 0, 0xe0, 0xff]),
    ] {
        assert_eq!(wav(form, 1, bits, body), [0.5, -0.25], "{body:?}");
    }
    assert_eq!(wav(b"RIFF", 6, 8, &[0xd5, 0x2a]), [8.0 / 32_768.0, -32_256.0 / 32_768.0]);
    assert_eq!(wav(b"RIFF", 7, 8, &[0xfe, 0x00]), [8.0 / 32_768.0, -32_124.0 / 32_768.0]);
}

#[test]
fn other_formats_are_named_and_their_bytes_are_not_shown() {
    let noise = Vec::from_iter(
        (0..20_000_u32).map(|i| (i.wrapping_mul(i).wrapping_mul(2_654_435_761) >> 24) as u8),
    );
    for (start, named) in [
        (&b"PAR1\x15\x04"[..], "Parquet"),
        (b"TDSm", "TDMS"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"1,2\n", "binary"),
    ] {
        assert_refused(try_read([start, &noise].concat(), "", None), &[named]);
    }
    assert_eq!(read("PAR1,MATLAB\n1,2\n", "").layout.names, ["PAR1", "MATLAB"]);
}

#[test]
fn an_array_of_an_odd_shape_gets_a_hint() {
    let array = |shape| npy("|u1", "False", shape, &[0; 3_840]);
    let warnings = |shape| read(array(shape), "").warnings;
    assert!(warnings("(3, 1280)").contains("transpose"));
    assert!(warnings("(10, 128, 3)").contains("if so, give --axes 3"));
    assert!(warnings("(10, 3, 128)").contains("axes last"));
    assert_eq!([warnings("(60, 64)"), warnings("(60, 8, 8)")], ["", ""]);
    assert_refused(try_read(array("(3, 1280)"), "", Some(&named("x,y,z"))), &["transposed"]);
}

#[test]
fn a_far_cell_costs_nothing_and_a_duration_runs_past_a_day() {
    let row = |i| {
        format!(
            r#"<row><c s="2"><v>{}</v></c><c><v>{}</v></c></row>"#,
            f64::from(i) / 24.0,
            reading(i)
        )
    };
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>7</v></c></row>"#;
    let contents = read(workbook(&(row(0) + far), &(lines("", 200, row) + far)), "");
    assert_eq!(
        (contents.rows.concat(), contents.breaks.len()),
        (Vec::from_iter((0..200).map(reading)), 1)
    );
    assert_rate(&contents, 1.0 / 3_600.0);
    assert!(contents.warnings.contains("row 1048576, column 16384"));
}

#[test]
fn matlab_structs_and_integers_are_read_and_a_huge_array_is_refused_unexpanded() {
    let counts =
        array(12, [1, 2], "", &element(5, &[-70_000_i32, 3].map(i32::to_le_bytes).concat()));
    let fields = [
        element(5, &4_u32.to_le_bytes()),
        element(1, b"gs\0\0sr\0\0"),
        counts,
        doubles("", [1, 1], &[50.0]),
    ];
    let contents = read(compressed(&array(2, [1, 1], "run7", &fields.concat())), "");
    assert_eq!(
        (contents.layout.names.concat(), contents.rows.concat()),
        ("gs".into(), vec![-70_000.0, 3.0])
    );
    assert_rate(&contents, 50.0);
    let huge = compressed(&[14, 3 << 30].map(u32::to_le_bytes).concat());
    assert_refused(try_read(huge, "", None), &["expands to 3072 MiB"]);
}

#[test]
fn edge_impulse_cbor_may_be_followed_by_binary_values() {
    let head = &cbor()[..memchr::memmem::find(&cbor(), b"values").unwrap() + 6];
    let file = [
        head,
        b"\x9f\x70Ref-BINARY-i16  \xff",
        &[1_i16, -2, 300, 4].map(i16::to_le_bytes).concat(),
    ]
    .concat();
    assert_eq!(read(file, "").rows, [[1.0, -2.0], [300.0, 4.0]]);
}

#[test]
fn text_that_is_no_table_of_samples_is_named() {
    let universal = "    -1\n    58\npump\nNONE\n".to_owned() + &" 1.0E-02 2.0E-02\n".repeat(50);
    assert_refused(try_read(universal, "", None), &["UFF"]);
    assert_refused(try_read("{\n\"x\": [\n1,\n2\n]}", "", None), &["JSON Lines"]);
}
