use super::*;

/// Forty rows whose time starts at `first` and advances by `step`.
fn timed(header: &str, first: f64, step: f64) -> String {
    let row = |i: u8| format!("{},{}.5\n", first + f64::from(i) * step, i % 7);
    header.to_owned() + &(0..40).map(row).collect::<String>()
}

#[test]
fn columns_match_by_name_and_otherwise_by_position() {
    let wanted = named("acc x,Acc Y");
    let rows = |text, flags| try_read(text, flags, Some(&wanted)).map(|contents| contents.rows);
    assert_eq!(rows("ACC_Y,spare,accX\n2,9,1.5\n", "").unwrap(), [[1.5, 2.0]]);
    assert_eq!(rows("1.5,2\n", "").unwrap(), [[1.5, 2.0]]);
    assert_eq!(rows("b,a\n2,1.5\n", "--columns a,b").unwrap(), [[1.5, 2.0]]);
    assert_eq!(rows("2,9,1.5\n", "--columns 3,1").unwrap(), [[1.5, 2.0]]);
    assert_refused(
        try_read("b,a\n2,1.5\n", "", Some(&wanted)),
        &["\"acc x\"", "b, a", "--columns"],
    );
    assert_refused(try_read("1.5,2,3\n", "", Some(&wanted)), &["3 sensor channels where 2"]);
    assert_eq!(try_read("V-,V+\n1,2\n", "", Some(&named("V+,V-"))).unwrap().rows, [[2.0, 1.0]]);
}

#[test]
fn what_is_left_out_is_reported() {
    let text =
        ",Time (s),x,y,z,Absolute (g),note,spare,label\n0,0,1,2,2,3,a,,0\n1,1,1,2,2,3,b,,0\n";
    let layout = read(text, "").layout;
    assert_eq!(layout.names, ["x", "y", "z"]);
    assert_eq!(
        layout.left_out.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        "column 1 (an index), Time (s) (a clock), Absolute (g) (derived from other columns), \
         note (text), spare (empty), label (a label)"
    );
}

#[test]
fn labels_are_numbers_or_words() {
    let contents = read("x,state\n1,0\n2,1.0\n3,normal\n4,TRUE\n5,\n", "--label state");
    assert_eq!(contents.labels, [Some(false), Some(true), Some(false), Some(true), None]);
    assert_refused(
        try_read("x,y\n1,0\n2,-1\n", "--label y", None),
        &["line 3", "is -1", "--normal-label"],
    );
    let signed = |flags| read("x,y\n1,1\n2,-1\n", flags).labels;
    assert_eq!(signed("--label y --normal-label 1"), [Some(false), Some(true)]);
    assert_eq!(signed("--label y --normal-label -1"), [Some(true), Some(false)]);
    assert_refused(try_read("x,y\n1,0\n", "--label z", None), &["\"z\"", "x, y"]);
    assert_refused(try_read("x,y\n1,0\n", "--label y", Some(&named("x,y"))), &["sensor channel"]);
}

#[test]
fn the_unit_of_time_comes_from_name_size_or_flag() {
    for (header, first, step, flags) in [
        ("time,x\n", 0.0, 0.02, ""),
        ("timestamp,x\n", 0.0, 20.0, ""),
        ("t_us,x\n", 5.0, 2e4, ""),
        ("millis,x\n", 5.0, 20.0, ""),
        ("time,x\n", 1.7e9, 0.02, ""),
        ("time,x\n", 1.7e12, 20.0, ""),
        ("time,x\n", 1.7e18, 2e7, ""),
        ("time,x\n", 0.0, 2e4, "--time-unit us"),
        ("time,x\n", 0.0, 2e4, "--rate 50"),
        ("tick,x\n", 0.0, 20.0, "--time tick --time-unit ms"),
    ] {
        let Contents { layout, warnings, .. } = read(timed(header, first, step), flags);
        assert!((layout.rate_hz.unwrap() - 50.0).abs() < 1e-3, "{header} {step}: {layout:?}");
        assert_eq!((layout.count, warnings.as_str()), (1, ""), "{header} {step}");
    }
}

#[test]
fn a_doubtful_unit_is_announced_or_asked_for() {
    let contents = read(timed("time,x\n", 0.0, 20.0), "");
    assert!(contents.warnings.contains("50 Hz") && contents.warnings.contains("--time-unit"));
    assert_refused(try_read(timed("time,x\n", 0.0, 300.0), "", None), &["300", "--time-unit"]);
}

#[test]
fn a_nameless_column_that_ticks_is_a_clock() {
    let contents = read(timed("", 0.0, 0.02), "");
    assert_eq!((contents.layout.count, contents.layout.rate_hz), (1, Some(50.0)));
    assert!(contents.warnings.contains("--columns"));
    assert_eq!(read(timed("", 0.0, 0.02), "--columns 1,2").layout.count, 2);
}

#[test]
fn another_rate_is_refused_with_both_figures() {
    let wanted = Wanted { rate_hz: Some(476.0), ..named("x") };
    let at = |hz: f64, flags| try_read(timed("time,x\n", 0.0, 1.0 / hz), flags, Some(&wanted));
    assert_refused(at(143.0, ""), &["143 Hz", "476 Hz"]);
    assert_refused(at(600.0, ""), &["600 Hz", "476 Hz"]);
    assert_refused(at(143.0, "--rate 476"), &["143 Hz", "--time none"]);
    assert!(at(360.0, "").is_ok() && at(590.0, "").is_ok() && at(143.0, "--time none").is_ok());
    assert_refused(try_read(timed("time,x\n", 9.0, -0.1), "", None), &["backwards"]);
}

#[test]
fn long_and_backward_steps_are_gaps_and_jitter_is_not() {
    let times = [0.0, 1.0, 2.2, 3.0, 4.0, 6.5, 7.5, 10.1, 11.1, 11.1, 5.0, 6.0, 7.0];
    let text: String = times.iter().map(|time| format!("{time},1\n")).collect();
    let contents = read(format!("Time (s),x\n{text}"), "");
    assert_eq!(contents.breaks, [(0, Follows::Start), (7, Follows::Gap), (10, Follows::Gap)]);
    assert_eq!(contents.warnings, "log: 2 gaps in time, the first at line 9 (a step of 2.6 s)");
}

#[test]
fn a_rate_that_changes_later_is_reported() {
    let time = |i: u32| if i < 1_100 { i * 10 } else { 11_000 + (i - 1_100) * 2 };
    let text: String = (0..3_000).map(|i| format!("{},1\n", time(i))).collect();
    assert!(read(format!("ms,x\n{text}"), "").warnings.contains("starts at 100 Hz"));
}
