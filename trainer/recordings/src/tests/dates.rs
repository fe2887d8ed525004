//! The order of a date, times in several columns, and counts that only look like dates.

use std::fs;

use super::*;
use crate::sources;

/// Ten rows a second apart, at eight on this date.
fn burst(date: &str) -> String {
    lines("time,x\n", 10, |i| format!("{date} 08:00:0{i},{}", reading(i)))
}

/// The date of each of these files when they are given together, and the warnings.
fn dates(files: &[String]) -> (String, usize) {
    let folder = tempfile::tempdir().unwrap();
    files
        .iter()
        .zip(0..)
        .for_each(|(text, n)| fs::write(folder.path().join(n.to_string()), text).unwrap());
    let (mut dates, mut warnings) = (Vec::new(), 0);
    for source in sources(&[folder.path().into()]).unwrap() {
        let mut recording = Recording::open(&source, &ReadOptions::default(), None).unwrap();
        let stamp = recording.next_row().unwrap().unwrap().stamp.unwrap();
        dates.push(stamp.date().unwrap().date().to_string());
        warnings += recording.problems().iter().filter(|it| it.contains("--date-order")).count();
    }
    (dates.join(" "), warnings)
}

#[test]
fn the_order_of_a_date_is_settled_once_for_all_files() {
    for (written, read, warnings) in [
        ("05.03.2024 05.04.2024", "2024-03-05 2024-04-05", 0),
        ("03/05/2024 03/13/2024", "2024-03-05 2024-03-13", 0),
        ("05/03/2024 13/03/2024", "2024-03-05 2024-03-13", 0),
        ("03/05/2024 03/06/2024", "2024-03-05 2024-03-06", 1),
        ("24/03/05 24/03/06", "2024-03-05 2024-03-06", 1),
    ] {
        assert_eq!(dates(&Vec::from_iter(written.split(' ').map(burst))), (read.into(), warnings));
    }
    // Midnight comes long after the first rows.
    let long = lines("time,x\n", 3_000, |i| {
        format!("03/0{}/24 {}:{:02},1", 5 + i / 1_440, i / 60 % 24, i % 60)
    });
    assert_eq!(dates(&[long]), ("2024-03-05".into(), 0));
    let told = read(burst("03/05/24"), "--date-order mdy");
    assert_eq!((told.end.as_str(), told.warnings.as_str()), ("2024-03-05T08:00:09", ""));
}

#[test]
fn no_part_of_a_date_is_a_sensor() {
    // Every half hour from 15 December 2022, which is day 349.
    type Form = fn(u32, u32, u32) -> String;
    let forms: [(&str, Form); 9] = [
        ("", |d, h, m| format!("104,2022,{},{}", d + 334, 100 * h + m)),
        ("", |d, h, m| format!("2022,12,{d},{h},{m}")),
        ("", |d, h, m| format!("22,12,{d},{h},{m},0")),
        ("", |d, h, m| format!("202212{d},{h:02}{m:02}00")),
        ("stamp,x,y\n", |d, h, m| format!("202212{d}{h:02}{m:02}")),
        ("Jahr,Monat,Tag,Stunde,Min,x,y\n", |d, h, m| format!("2022,12,{d},{h},{m}")),
        ("Date,Time,x,y\n", |d, h, m| format!("{d}.12.2022,{h}:{m:02}")),
        ("minute,hour,doy,year,x,y\n", |d, h, m| format!("{m},{h},{},2022", d + 334)),
        ("time,hour,weekday,x,y\n", |d, h, m| format!("2022-12-{d} {h}:{m:02},{h},{}", d % 7)),
    ];
    for (top, form) in forms {
        let line = |i| {
            format!(
                "{},{},{}",
                form(15 + i / 48, i / 2 % 24, i % 2 * 30),
                reading(i),
                reading(i + 5)
            )
        };
        let contents = read(lines(top, 400, line), "");
        assert_eq!(contents.rows[7], [reading(7), reading(12)], "{}", line(0));
        assert_eq!(
            (contents.end.as_str(), contents.breaks.len()),
            ("2022-12-23T07:30:00", 1),
            "{}",
            line(0)
        );
    }
    let stamped = lines("secs,frac,x\n", 400, |i| {
        format!("{},{},{}", 4_000 + i / 50, i % 50 * 20_000_000, reading(i))
    });
    assert_rate(&read(&stamped, ""), 50.0);
    assert_eq!(read(&stamped, "").layout.names, ["x"]);
}

#[test]
fn what_only_ever_rises_is_no_sensor_however_unevenly() {
    let uneven = |i: u32| u64::from(20 * i + i * i % 19);
    for start in [0, 1_600_000_000_000] {
        let contents =
            read(lines("", 500, |i| format!("{},{}", start + uneven(i), reading(i))), "");
        assert!(
            contents.layout.count == 1
                && contents.layout.rate_hz.is_some_and(|hz| (hz - 50.0).abs() < 5.0)
        );
    }
    let meter = |i: u32| (i / 100 * 50 + (i % 100).min(50)).pow(2);
    let names = |second: &dyn Fn(u32) -> u32| {
        read(lines("x,y\n", 3_000, |i| format!("{},{}", reading(i), second(i))), "").layout.names
    };
    assert_eq!(names(&meter), ["x"]);
    assert_eq!(
        names(&|i| if i < 2_000 { meter(i) } else { meter(2_000) + i % 3 }),
        ["x", "y"],
        "a warm-up"
    );
    let clock = lines("", 99, |i| uneven(i).to_string());
    assert_refused(try_read(clock, "", None), &["holds sensor readings", "a clock"]);
}

#[test]
fn a_long_uptime_is_not_taken_for_a_date() {
    let read = |first: u64, step: u64| {
        read(lines("", 99, |i| format!("{},{}", first + step * u64::from(i), reading(i))), "")
    };
    for (first, step, hz) in [
        (1_250_000_000, 10_000, 100.0),
        (2e9 as u64, 2_500, 400.0),
        (2e12 as u64, 1e7 as u64, 100.0),
    ] {
        assert_rate(&read(first, step), hz);
        assert_eq!(read(first, step).end, "");
    }
    for step in [1, 10, 300, 420, 1_800, 21_600, 86_400] {
        assert_rate(&read(1_250_000_000, step), 1.0 / step as f32);
    }
}
