//! Lines that hold their values among words, and samples that span several lines.

use super::*;

/// Repeats a sample in which `$a` to `$d` stand for readings, `$i` for its number, `$ms` for a clock
/// at 50 Hz and `$t` for the same as a time of day.
fn log(top: &str, sample: &str) -> String {
    lines(top, 300, |i| {
        let time = format!("10:00:{:02}.{:03}", i / 50, i % 50 * 20);
        let text = sample.replace("$ms", &(300 + 20 * i).to_string()).replace("$t", &time);
        let names = ["$a", "$b", "$c", "$d"].into_iter().zip(0..);
        let text = names.fold(text, |text, (name, n)| text.replace(name, &value(i, n).to_string()));
        text.replace("$i", &i.to_string())
    })
}

fn value(i: u32, channel: u32) -> f32 {
    reading(i + 5 * channel) - 2.0
}

/// Asserts that each sample gives the channels so named, with an `_` for each that has no name.
#[track_caller]
fn assert_channels(top: &str, samples: &[(&str, &str)]) {
    let mut failures = String::new();
    for (sample, names) in samples {
        let count = names.split(',').count() as u32;
        let rows =
            Vec::from_iter((0..300).map(|i| Vec::from_iter((0..count).map(|n| value(i, n)))));
        let text = log(top, sample);
        let Ok(Contents { layout, warnings, .. }) =
            try_read(&text, "", None).inspect_err(|error| {
                failures += &format!("{sample}: {error:#}\n");
            })
        else {
            continue;
        };
        let own = if layout.names.is_empty() {
            vec!["_"; layout.count].join(",")
        } else {
            layout.names.join(",")
        };
        let is_timed = sample.contains("$t") || sample.contains("$ms");
        let has_rate = layout.rate_hz.is_some_and(|hz| (hz - 50.0).abs() < 0.1);
        if own != *names
            || has_rate != is_timed
            || warnings.contains("torn")
            || read(&text, "").rows != rows
        {
            failures += &format!("{sample}: {own} at {:?}: {warnings}\n", layout.rate_hz);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn no_prefix_swallows_a_reading() {
    assert_channels(
        "",
        &[
            ("[2025-03-01 $t] $a,$b,$c", "_,_,_"),
            ("[$t] $a $b $c", "_,_,_"),
            ("$t > $a;$b;$c", "_,_,_"),
            ("2025-03-01T$tZ $a, $b, $c", "_,_,_"),
            ("[$ms] $a,$b,$c", "_,_,_"),
            ("$ms: $a,$b,$c", "_,_,_"),
            ("($a, $b, $c)", "_,_,_"),
            ("<$a,$b,$c>", "_,_,_"),
            ("data $a,$b,$c", "_,_,_"),
            ("$a/$b/$c", "_,_,_"),
            ("$IMU,$a,$b,$c*5A", "_,_,_"),
            ("$a V,$b mA", "_,_"),
            ("Sample $i: $a, $b", "Sample 1,Sample 2"),
            ("Acc: $a,$b, Gyr: $c,$d,", "Acc 1,Acc 2,Gyr 1,Gyr 2"),
            ("[IMU] $msms: Acc=($a, $b, $c)", "Acc 1,Acc 2,Acc 3"),
        ],
    );
}

#[test]
fn keys_name_the_channels_in_every_style() {
    assert_channels(
        "",
        &[
            ("x:$a,y:$b", "x,y"),
            ("x: $a y: $b m/s^2", "x,y"),
            ("x = $a g,\ty = $b g", "x,y"),
            ("X$a Y$b Z$c", "X,Y,Z"),
            (">x:$a | y:$b", "x,y"),
            ("Temp (C): $a, Rel. humidity [%]: $b", "Temp (C),Rel. humidity [%]"),
            ("ch 0: $a ch 1: $b", "ch 0,ch 1"),
            ("a[0]=$a a[1]=$b", "a[0],a[1]"),
            ("I ($ms) imu: x:$a, y:$b", "x,y"),
            ("[$t,000] <inf> main: x=$a y=$b", "x,y"),
            ("2025-03-01 $t - INFO - x=$a y=$b", "x,y"),
            ("Mar  1 $t pi imu[412]: x=$a y=$b", "x,y"),
            ("03-01 $t  412  412 D imu: x=$a y=$b", "x,y"),
            ("t=$ms state=RUN seq=$i x=$a y=$b", "x,y"),
            (r#"{"t_ms": $ms, "id": "pump 7", "x": $a, "y": $b, "ok": true}"#, "x,y"),
            (
                r#"{"at":"2025-03-01T$tZ","acc":{"x":$a,"y":$b},"gyro":{"x":$c,"y":$d}}"#,
                "acc x,acc y,gyro x,gyro y",
            ),
            (r#"plant/pump {"acc":[$a,$b,$c]}"#, "acc 1,acc 2,acc 3"),
            ("{'x': $a, 'y': $b}", "x,y"),
        ],
    );
}

#[test]
fn a_header_names_the_values_of_a_log_too() {
    let samples = [
        ("[$t] $a,$b,$c", "x,y,z"),
        ("$a V,$b V,$c A", "x,y,z"),
        ("$t,$a,\"($b, $c)\"", "y,z 1,z 2"),
    ];
    assert_channels("x,y,z\n", &samples);
    assert_channels("[09:59:59.000] x,y,z\n", &samples[..1]);
    assert_channels("part,note,x\n", &[("pump 2,rated 2.5 kW,$a", "x"), ("M1$i,ok,$a", "x")]);
    assert_eq!(read(log("", "x=$ag y=$b m/s^2"), "").layout.units, ["g", "m/s^2"]);
}

#[test]
fn a_sample_may_span_lines() {
    assert_channels(
        "",
        &[
            ("ax:$a,ay:$b\ngx:$c,gy:$d", "ax,ay,gx,gy"),
            ("Temp: $a *C\nHum: $b %\n-----", "Temp,Hum"),
            (
                "Port 0:  Range: $a mm  Amp: $b\nPort 1:  Range: $c mm  Amp: $d\n",
                "Port 0 Range,Port 0 Amp,Port 1 Range,Port 1 Amp",
            ),
            ("Accel X: $a, Y: $b\nGyro X: $c, Y: $d", "Accel X,Accel Y,Gyro X,Gyro Y"),
            ("Accel:\n X = $a\n Y = $b\nGyro:\n X = $c\n Y = $d", "Accel X,Accel Y,Gyro X,Gyro Y"),
            ("I ($ms) acc: x=$a y=$b\nI ($ms) gyro: x=$c y=$d", "acc x,acc y,gyro x,gyro y"),
            ("[$t] ACC $a,$b\n[$t] GYR $c,$d", "ACC 1,ACC 2,GYR 1,GYR 2"),
            ("ACC,$a,$b,$c\nTEMP,$d", "ACC 1,ACC 2,ACC 3,TEMP"),
            ("ACC,$a,$b\nGYR,$c,$d", "ACC column 2,ACC column 3,GYR column 2,GYR column 3"),
            (
                "{\"t_ms\":$ms,\"sensor\":\"a\",\"v\":$a}\n{\"t_ms\":$ms,\"sensor\":\"b\",\"v\":$b}",
                "a,b",
            ),
        ],
    );
}

#[test]
fn sensors_that_take_turns_by_number_are_not_pooled() {
    for top in ["node,ms,x\n", "which,ms,x\n", ""] {
        let text = lines(top, 900, |i| {
            format!(
                "{},{:.2},{}",
                i % 3,
                f64::from(i) / 100.0,
                reading(i / 3) + (i % 3 * 99) as f32
            )
        });
        assert_eq!(read(text, "").rows[1], [0.0, 99.0, 198.0].map(|it| it + reading(1)), "{top}");
    }
}

#[test]
fn a_line_that_a_fault_changes_is_still_read() {
    let healthy = log("", "I ($ms) imu: x:$a y:$b");
    for (line, warning) in [
        ("W (6300) imu: x:9 y:8 too loud!", ""),
        ("E (6300) imu: y:8 x:9", ""),
        ("E (6300) imu: x:9 y:8 code:17", "1 line with a value that fits no row"),
    ] {
        let contents = read(format!("{healthy}{line}\n"), "--rate 50");
        assert_eq!(contents.rows[300], [9.0, 8.0], "{line}");
        assert!(contents.warnings.contains(warning), "{line}");
    }
    assert!(read(log("", "v: $a V") + "v: 999 mV\n", "").rows[300][0].is_nan());
}

#[test]
fn a_slow_line_is_held_and_a_lost_one_is_missing() {
    let sample = |i: u32| {
        let temperature =
            if i.is_multiple_of(4) { format!("temp:{}\n", reading(i)) } else { String::new() };
        let first = if i == 200 { String::new() } else { format!("x:{}\n", reading(i)) };
        format!("{temperature}{first}y:{}", reading(i))
    };
    let rows = read(lines("", 300, sample), "").rows;
    assert_eq!((rows.len(), &rows[6][..]), (300, &[reading(4), reading(6), reading(6)][..]));
    assert!(rows[200][1].is_nan());
}

#[test]
fn a_comma_in_a_log_is_a_decimal_mark_only_where_nothing_else_can_be() {
    assert_eq!(
        read(log("", "x: $a; y: $b").replace('.', ","), "").rows[1],
        [value(1, 0), value(1, 1)]
    );
    assert_eq!(read("pos: 512,300\n".repeat(9), "").rows[0], [512.0, 300.0]);
}

#[test]
fn hexadecimal_counts_are_numbers_and_a_checksum_is_not() {
    let count = |i: u32| (i * 37 % 1_001).cast_signed() - 300;
    let spellings: [fn(u32, i32, i32) -> String; 4] = [
        |_, x, y| format!("{x:04X},{y:04X}"),
        |i, x, y| format!("{} {x:x} {y:x}", 20 * i),
        |_, x, y| format!("{x:#x};{y:#x}"),
        |_, x, y| format!("x={x:#06x} y={y:#06x}"),
    ];
    for spelling in spellings {
        let rows = read(lines("", 200, |i| spelling(i, count(i), count(i + 9))), "").rows;
        let expected = (0..200).map(|i| vec![count(i) as f32, count(i + 9) as f32]);
        assert_eq!(rows, Vec::from_iter(expected), "{}", spelling(1, 2, 3));
    }
    let summed =
        lines("x,y,crc\n", 99, |i| format!("{},{},{:04X}", count(i), count(i + 9), i * 661));
    let Contents { layout, warnings, .. } = read(summed, "");
    assert!(layout.names == ["x", "y"] && warnings.contains("more text than numbers: crc"));
}

#[test]
fn signed_counts_that_were_printed_unsigned_get_a_warning() {
    let warnings =
        |count: fn(u32) -> u16| read(lines("x\n", 200, |i| count(i).to_string()), "").warnings;
    assert!(warnings(|i| (i as u16 * 37 % 23).wrapping_sub(9)).contains("65536"));
    assert_eq!(
        [warnings(|i| i as u16 % 2 * 65_535), warnings(|i| (i * i * 4_001) as u16)],
        ["", ""]
    );
}
