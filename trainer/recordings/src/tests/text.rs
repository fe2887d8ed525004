use super::*;
use crate::limits;

#[test]
fn headers_are_found_below_and_above_other_things() {
    for (top, names) in [
        ("x,y\n", "x y"),
        ("Pump 3, second run\n\nx,y\n", "x y"),
        ("Exported,2024-01-31\nRate,50\n\nx,y\n", "x y"),
        ("sep=,\nx,y\n", "x y"),
        ("left,\nx,y\n", "x y"),
        ("x,y\n(g),(g)\n", "x y"),
        ("x,y\nmm,mm\n", "x y"),
        ("x,y\n-,-\n", "x y"),
        ("# x,y\n", "x y"),
        ("x,y\n# left, then right\n", "x y"),
        ("\"x\", \"y\",\n", "x y"),
        ("x,470\n", "x 470"),
        ("Starting up\n# rate: 50, range: 2\n", ""),
    ] {
        let contents = read(format!("{top}0.5,1\n2,-3.5\n4,1\n0,7\n"), "");
        assert_eq!(contents.layout.names.join(" "), names, "{top}");
        assert_eq!(contents.rows, [[0.5, 1.0], [2.0, -3.5], [4.0, 1.0], [0.0, 7.0]], "{top}");
    }
}

#[test]
fn a_boot_message_is_no_header() {
    for text in ["MPU6050 init OK\n1 2 3\n", "Waking the sensor...\n1 2 3\n", "Sensor ready\n1\n"] {
        assert!(read(text, "").layout.names.is_empty(), "{text}");
    }
}

#[test]
fn the_column_numbers_that_pandas_writes_are_no_row() {
    assert_eq!(read("0,1,2\n0.5,1.5,2.5\n", "").rows, [[0.5, 1.5, 2.5]]);
    assert_eq!(read("0,1,2\n1,1,2\n", "").rows.len(), 2);
}

#[test]
fn a_capture_states_its_range() {
    let contents = read("# full scale: 4 g\ntime,x\n0,1\n0.0025,2\n", "");
    assert_eq!((contents.layout.full_scale, contents.layout.rate_hz), (Some(4.0), Some(400.0)));
    assert_eq!(contents.warnings, "");
}

#[test]
fn faults_are_counted_and_never_become_zeros() {
    let text = "x,y\n1,2\n3,\n4\n\nnan,ovf\n5,6?\nx,y\n7,8\n1,2\n1,2\n9,-";
    let contents = read(text, "");
    let rows =
        "[[1.0, 2.0], [3.0, NaN], [NaN, NaN], [5.0, NaN], [7.0, 8.0], [1.0, 2.0], [1.0, 2.0]]";
    assert_eq!(format!("{:?}", contents.rows), rows);
    assert_eq!(
        contents.warnings,
        "log: 1 blank line skipped, at line 5\n\
         log: 3 torn or unreadable lines skipped, the first at line 4 (\"4\")\n\
         log: 2 rows with an empty or NaN value, the first at line 3 (y)\n\
         log: 1 row with text in place of a number, at line 7 (y)"
    );
}

#[test]
fn a_mostly_unreadable_file_is_refused_however_well_it_starts() {
    let text = "x,y\n".to_owned() + &"1.5,2\n".repeat(2_000) + &"1,5;2,5\n".repeat(2_001);
    assert_refused(try_read(text, "", None), &["2001 of 4001", "line 2002", "--delimiter"]);
    assert_refused(try_read("x,y\n", "", None), &["no rows"]);
    assert_refused(try_read(" \n", "", None), &["empty"]);
}

#[test]
fn ambiguous_commas_need_the_flag() {
    let text = "1,05\n2,5\n";
    assert_refused(try_read(text, "", None), &["line 1", "--decimal comma"]);
    assert_eq!(read(text, "--decimal comma").rows, [[1.05], [2.5]]);
    assert_eq!(read(text, "--decimal point").rows, [[1.0, 5.0], [2.0, 5.0]]);
    assert_eq!(read("512,300\n510,298\n", "").layout.count, 2);
    assert_refused(try_read("x,y\n1,5,2,5\n", "", None), &["line 2", "semicolons"]);
    assert_refused(try_read("x,y\n\"1,234\",987\n", "", None), &["thousands"]);
    assert_eq!(read("x,y\n\"1,234\",\"0,987\"\n", "").rows, [[1.234, 0.987]]);
}

#[test]
fn a_decimal_comma_may_first_appear_late() {
    assert_eq!(read("1;2\n".repeat(100) + "1,5;2\n", "").rows[100], [1.5, 2.0]);
}

#[test]
fn a_line_may_be_a_whole_window() {
    let text = "1 2 3 4 5 6\n7 8 9 10 11 12\n";
    let contents = read(text, "--axes 2");
    assert_eq!((contents.layout.example_len, &contents.rows[4][..]), (Some(3), &[9.0, 10.0][..]));
    assert_eq!(contents.breaks, [(0, Follows::Start), (3, Follows::Start)]);
    assert_eq!(try_read(text, "", Some(&contents.layout.wanted())).unwrap().rows, contents.rows);
    assert!(read("1 2 3 4 ".repeat(8), "--rate 50").warnings.contains("--axes"));
    assert_refused(try_read(text, "--axes 4", None), &["6 values", "--axes"]);
}

#[test]
fn limits_are_named() {
    assert_eq!(read("1.5,".repeat(limits::COLUMNS - 1) + "1", "").layout.count, limits::COLUMNS);
    assert_refused(try_read("1.5,".repeat(limits::COLUMNS) + "1", "", None), &["65536"]);
    assert_refused(try_read("\n".repeat(limits::HEAD_LINES) + "1", "", None), &["1000 lines"]);
    let endless =
        Recording::from_reader("log", std::io::repeat(b'1'), &ReadOptions::default(), None);
    assert_refused(endless.map(|_| Contents::default()), &["line 1", "4 MiB"]);
}

#[test]
fn edge_impulse_values_may_be_flat() {
    let json = |values| {
        format!(r#"{{"payload":{{"interval_ms":4,"sensors":[{{"name":"v"}}],"values":{values}}}}}"#)
    };
    let contents = read(json("[1, -0.5]"), "");
    assert_eq!((contents.rows.concat(), contents.layout.rate_hz), (vec![1.0, -0.5], Some(250.0)));
    assert_refused(try_read(json("[[1, 2]]"), "", None), &["have 2 values"]);
    assert_refused(try_read(json(r#"["1"]"#), "", None), &["must be a number"]);
}
