//! Counters and clocks that could pass for sensors, and stamps that could give a wrong rate.

use super::*;

#[test]
fn a_counter_is_no_sensor_under_any_name_or_in_any_place() {
    let counters: [fn(u32) -> u32; 3] = [|i| 9_000 + 2 * i, |i| i % 256, |i| i / 3];
    for counter in counters {
        let text =
            |top| lines(top, 600, |i| format!("{},{},{}", reading(i), counter(i), reading(i + 5)));
        let contents = read(text("x,Packet,y\n"), "--rate 256");
        assert_eq!(contents.layout.names, ["x", "y"]);
        assert!(contents.warnings.contains("Packet") && contents.warnings.contains("--columns"));
        assert_eq!(read(text("x,Packet,y\n"), "--columns x,Packet").layout.count, 2);

        let unnamed = read(text(""), "");
        assert_eq!(unnamed.rows, contents.rows);
        let scored = |count| try_read(text(""), "", Some(&Wanted { count, ..Wanted::default() }));
        assert_eq!(scored(2).unwrap().rows, contents.rows);
        assert_eq!(scored(3).unwrap().layout.count, 3, "a model that was trained on it keeps it");
    }
}

#[test]
fn a_time_in_parts_is_one_clock() {
    let clock = |i: u32| {
        format!("{},{},{}", 9 + (3_590 + i) / 3_600, (3_590 + i) / 60 % 60, (3_590 + i) % 60)
    };
    type Time<'a> = &'a dyn Fn(u32) -> String;
    let cases: [(&str, Time, f32); 6] = [
        ("", &clock, 1.0),
        ("", &|i| format!("{},{}", clock(i / 250), i % 250 * 4_000), 250.0),
        ("", &|i| format!("31,1,2024,{}", clock(i * 10)), 0.1),
        ("", &|i| format!("2024,2,{},{},0,0", 1 + i / 24, i % 24), 1.0 / 3_600.0),
        ("hour,min,sec,ms,x,y\n", &|i| format!("{},{}", clock(i / 50), i % 50 * 20), 50.0),
        ("date,Hour,x,y\n", &|i| format!("2024-02-{:02},{}", 1 + i / 24, i % 24), 1.0 / 3_600.0),
    ];
    for (top, time, hz) in cases {
        let contents =
            read(lines(top, 600, |i| format!("{},{},{}", time(i), reading(i), reading(i + 5))), "");
        assert_eq!(contents.rows[7], [reading(7), reading(12)], "{}", time(0));
        assert_eq!(contents.breaks.len(), 1, "{}", time(0));
        assert_rate(&contents, hz);
    }
    let statistics = lines("min,max\n", 99, |i| format!("{},{}", i % 5, i % 7 + 9));
    assert_eq!(read(statistics, "").layout.count, 2);
}

#[test]
fn stamps_in_bunches_give_the_mean_rate() {
    let bunched = |rows: u32, period: f64| {
        let time = |i: u32| f64::from(i / rows) * period + f64::from(i % rows) * 2e-4;
        lines("time,x\n", 2_000, |i| format!("{:.4},{}", time(i), reading(i)))
    };
    for rows in [3, 8, 32, 100] {
        for flags in ["", "--rate 100"] {
            let contents = read(bunched(rows, f64::from(rows) / 100.0), flags);
            assert_rate(&contents, 100.0);
            assert_eq!(contents.breaks.len(), 1);
            assert_eq!(contents.warnings.contains("bunches"), flags.is_empty());
        }
    }
    assert_rate(&read(bunched(100, 60.0), ""), 5_000.0);
    assert_rate(&read(bunched(100, 1.0), "--bursts"), 5_000.0);
}

#[test]
fn day_numbers_are_dates_under_any_name() {
    let timed = |name: &str, step: f64| {
        let line = |i| format!("{:.8},{}", 45_355.0 + f64::from(i) * step, reading(i));
        read(lines(&format!("{name},x\n"), 200, line), "")
    };
    for name in ["timestamp", "time", "Datum"] {
        for seconds in [1.0, 10.0, 60.0, 900.0, 3_600.0] {
            assert_rate(&timed(name, seconds / 86_400.0), 1.0 / seconds as f32);
        }
    }
    assert_rate(&timed("time", 0.01), 100.0);
    assert!(timed("time", 0.25).warnings.contains("--time-unit"));
}

#[test]
fn a_steady_clock_shows_a_lost_sample_and_a_coarse_one_does_not() {
    let warnings = |time: fn(u32) -> u32| {
        read(lines("ms,x\n", 900, |i| format!("{},{}", time(i), reading(i))), "").warnings
    };
    assert_eq!(
        warnings(|i| 10 * (i + i / 400)),
        "log: 2 lost samples in a steady clock, the first at line 402 (a step of 0.02 s)"
    );
    assert_eq!([warnings(|i| i * 4 / 3), warnings(|i| i * 21 / 20)], ["", ""]);
    assert_eq!(warnings(|i| 10 * i + if i == 400 { 9 } else { 0 }), "");
}
