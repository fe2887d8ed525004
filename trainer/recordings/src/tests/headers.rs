//! The lines above the data, as instruments write them, and what serial links add to each line.

use super::*;

#[test]
fn names_units_and_rate_are_found_among_settings() {
    let settings = lines("", 40, |i| format!("Setting {i},{i},{i}"));
    let bare: fn(u32) -> String = |i| format!("{},{}", reading(i), reading(i + 5));
    let timed: fn(u32) -> String =
        |i| format!("{},{},{}", f64::from(i) / 50.0, reading(i), reading(i + 5));
    let after_nothing: fn(u32) -> String = |i| format!("\t{}\t{}", reading(i), reading(i + 5));
    for (top, row, names, units) in [
        (";Title, rig, one\n;SampleRate, 50,Hz\n;Headers, a,b\n", bare, "a b", " "),
        ("# Sampling rate: 0.05 kHz\n# columns: a, b\n", bare, "a b", " "),
        ("Channels,Sample rate\n2,50\n\na,b\n[g],[m/s^2]\n", bare, "a b", "g m/s^2"),
        ("a,b,Start,Increment\nVolt,Volt,-1e-2,2e-2\n", bare, "a b", "Volt Volt"),
        ("axis,1,2\nsecond,Volt,Volt\n", timed, "1 2", "Volt Volt"),
        (",Rig,Rig\ntime,a,b\n,Analog,Analog\n[s],[Hz],[W]\n", timed, "a b", "Hz W"),
        ("stamp,a,b\ns,degC,%\n,Avg,Smp\n", timed, "a b", "degC %"),
        (&format!("{settings}time,a,b\n"), timed, "a b", " "),
        ("Y_Unit\tN\tg\t\nDelta_X\t0.02\t0.02\t\nX\ta\tb\tComment\n", after_nothing, "a b", "N g"),
    ] {
        let contents = read(lines(top, 100, row), "");
        assert_eq!(contents.layout.names.join(" "), names, "{top}");
        assert_eq!(contents.layout.units.join(" "), units, "{top}");
        assert_eq!(
            (contents.rows.len(), &contents.rows[0][..]),
            (100, &[reading(0), reading(5)][..]),
            "{top}"
        );
        assert_rate(&contents, 50.0);
    }
}

#[test]
fn a_noted_rate_yields_to_the_clock_and_can_be_ignored() {
    assert_rate(&read("# fs = 400\nTime (s),x\n0,1\n0.02,2\n", ""), 50.0);
    assert_refused(try_read("# fs = 400\nx\n1\n", "--rate 50", None), &["400 Hz", "--time none"]);
    assert_rate(&read("# fs = 400\nx\n1\n", "--rate 50 --time none"), 50.0);
}

#[test]
fn notes_beside_the_first_rows_are_no_channels() {
    let note = |i| ["Length,100", "Source,CH1", ","][usize::min(i as usize, 2)];
    let contents = read(
        lines("", 100, |i| format!("{},,{},{}", note(i), f64::from(i) / 250.0, reading(i))),
        "",
    );
    assert_eq!(contents.rows.concat(), Vec::from_iter((0..100).map(reading)));
    assert_rate(&contents, 250.0);
}

#[test]
fn what_a_link_puts_round_a_line_is_dropped() {
    for (before, after) in
        [("9:05:00.120 -> ", ""), ("\0", ""), ("\x02", "\x03"), ("\x1b[0;32m", "\x1b[0m")]
    {
        let contents =
            read(lines("", 50, |i| format!("{before}x:{}\ty:-1{after}", reading(i))), "");
        assert_eq!((contents.rows.len(), &contents.rows[1][..]), (50, &[reading(1), -1.0][..]));
        assert_eq!(
            (contents.layout.names.join(" "), contents.warnings),
            ("x y".into(), String::new())
        );
    }
}

#[test]
fn thousands_may_be_set_apart_by_spaces() {
    for space in [" ", "\u{a0}", "\u{202f}", "'"] {
        let text =
            format!("rpm;count\n1{space}485,5;-12{space}000\n985,25;1{space}000{space}000\n");
        assert_eq!(read(text, "").rows, [[1485.5, -12_000.0], [985.25, 1e6]]);
    }
    assert_eq!(read(b"rpm;amps\n1\xa0485,5;2\n", "").rows, [[1485.5, 2.0]]);
    assert_eq!(read("rpm\n1 485.5\n1 502.5\n", "").rows, [[1485.5], [1502.5]]);
    assert_eq!(read("512 300\n510 298\n", "").rows, [[512.0, 300.0], [510.0, 298.0]]);
}

#[test]
fn every_column_of_a_header_can_be_found_again() {
    let names = |top| {
        read(lines(top, 50, |i| format!("{},Ok,{},2.5", reading(i), reading(i + 5))), "")
            .layout
            .names
            .join("|")
    };
    assert_eq!(names("x,mode,,volts\n"), "x|column 3|volts");
    assert_eq!(
        names("Rig,Rig,Rig,Rig\nTemp,Volts,Volts,Volts\n[C],,[W],[V]\n"),
        "Temp|Volts|Volts"
    );
    assert_eq!(names("\"Temp\n(C)\",mode,\"Power\r\nin\r\n(W)\",U\n"), "Temp (C)|Power in (W)|U");
}

#[test]
fn a_name_in_another_encoding_is_never_garbled() {
    let text = b"x (m/s\xb2),y\n1,2\n";
    assert_refused(try_read(text, "", None), &["UTF-8", "--encoding"]);
    assert_refused(try_read(text, "", Some(&named("x (m/s²),y"))), &["UTF-8", "--encoding"]);
    assert_eq!(read(text, "--encoding latin1").layout.units, ["m/s²", ""]);
    assert_eq!(read(text, "--columns y").rows, [[2.0]]);
}
