//! Every layout that people bring trains and scores like the same numbers in a clean CSV.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use misfit_tests::{Outcome, Scratch, signals};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const ROWS: usize = 640;
/// A unit adds a feature, and only some layouts state one.
const TRAIN: &str = "--kind pca --layers 2 --window 16 --hop 16 --unit g";

type Sample = [f64; 3];
/// A name, the file, and the flags for what the file does not say.
type Layout = (&'static str, Vec<u8>, &'static str);

/// A 50 Hz vibration in steps of 1/128, which every format here stores exactly.
fn samples() -> Vec<Sample> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut wave = |i: usize, speed: f64| {
        ((i as f64 * speed).sin() * 60.0 + random.random_range(-20.0..20.0)).round() / 128.0
    };
    (0..ROWS).map(|i| [0.7, 1.1, 2.3].map(|speed| wave(i, speed))).collect()
}

fn text(top: &str, line: impl Fn(usize, Sample) -> String) -> String {
    top.to_owned() + &samples().into_iter().enumerate().map(|(i, s)| line(i, s)).collect::<String>()
}

fn clean() -> String {
    text("x,y,z\n", |_, [x, y, z]| format!("{x},{y},{z}\n"))
}

fn packed<const N: usize>(encode: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
    samples().concat().into_iter().flat_map(encode).collect()
}

fn plain_logs() -> Vec<Layout> {
    let bare = clean().split_off("x,y,z\n".len());
    let utf16 = format!("\u{feff}{}", clean().replace(',', "\t").replace('\n', "\r\n"));
    let indexed = text(",x,y,z\n", |i, [x, y, z]| format!("{i},{x},{y},{z}\n"));
    let aligned = text("    x     y     z\n", |_, [x, y, z]| format!("{x:12} {y:12} {z:12}\n"));
    let logs = [
        ("no header", bare.into()),
        ("semicolons", clean().replace(',', ";").into()),
        ("tabs", clean().replace(',', "\t").into()),
        ("aligned with spaces", aligned.into()),
        ("decimal commas", clean().replace(',', ";").replace('.', ",").into()),
        ("title and comments", format!("Pump 3, run 2\n# by hand\n\n{}", clean()).into()),
        ("BOM and CRLF", format!("\u{feff}{}", clean().replace('\n', "\r\n")).into()),
        ("carriage returns", clean().replace('\n', "\r").into()),
        ("UTF-16", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Windows-1252 title", [b"Pr\xfcfstand bei 20 \xb0C\n", clean().as_bytes()].concat()),
        ("a delimiter ending each line", clean().replace('\n', ",\n").into()),
        ("unnamed index", indexed.into()),
        ("torn last line", (clean() + "0.25,-0.").into()),
    ];
    logs.into_iter().map(|(name, bytes)| (name, bytes, "--rate 50")).collect()
}

fn serial_logs() -> Vec<Layout> {
    let boot =
        "rst:0x1 (POWERON_RESET),boot:0x13\r\nload:0x3fff0030,len:1344\r\nFound 1 sensor\r\n";
    let putty = "=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2024.01.31 23:24:46 =~=~=~=~=~=~=~=~=~=~=~=\r\n";
    // Lines reach the PC in bursts, so these times say nothing about the rate.
    let stamp = |i: usize| format!("23:24:{:02}.{:03} -> ", i / 100, i / 10 % 10 * 97);
    let logs = [
        ("boot messages", text(boot, |_, [x, y, z]| format!("{x}\t{y}\t{z}\r\n"))),
        ("keys", text("5,z:0.25\r\n", |_, [x, y, z]| format!("x:{x},y:{y},z:{z}\r\n"))),
        ("spaced keys", text(boot, |_, [x, y, z]| format!("X: {x} Y: {y} Z: {z}\r\n"))),
        ("arrival times", text("", |i, [x, y, z]| format!("{}{x} {y} {z}\n", stamp(i)))),
        (
            "arrival times and keys",
            text("", |i, [x, y, z]| format!("{}x:{x}\ty:{y}\tz:{z}\n", stamp(i))),
        ),
        (
            "PuTTY",
            text(&format!("{putty}25, 0.5\r\n"), |_, [x, y, z]| format!("{x}, {y}, {z}\r\n")),
        ),
    ];
    logs.into_iter().map(|(name, text)| (name, text.into(), "--rate 50")).collect()
}

fn exports() -> Vec<Layout> {
    let json = format!(
        r#"{{"protected":{{"ver":"v1","alg":"none"}},"signature":"00","payload":{{"device_type":"X",
        "interval_ms":20,"sensors":[{{"name":"x","units":"g"}},{{"name":"y","units":"g"}},
        {{"name":"z","units":"g"}}],"values":{:?}}}}}"#,
        samples()
    );
    let window =
        |rows: &[Sample]| rows.concat().iter().map(|v| format!("{v} ")).collect::<String>() + "\n";
    let sensor_logger = text("time,seconds_elapsed,z,y,x\n", |i, [x, y, z]| {
        let nanoseconds = i as u64 * 20_000_000 + [0, 3_000_000, 1_000_000][i % 3];
        format!(
            "{},{},{z},{y},{x}\n",
            1_700_000_000_000_000_000 + nanoseconds,
            nanoseconds as f64 / 1e9
        )
    });
    let historian = text("datetime;x;y;z;anomaly;changepoint\n", |i, [x, y, z]| {
        format!("2020-03-09 10:14:{:05.2};{x};{y};{z};0.0;0.0\n", i as f64 / 50.0)
    });
    let edge_impulse =
        text("timestamp,X,Y,Z\n", |i, [x, y, z]| format!("{},{x},{y},{z}\n", i * 20));
    vec![
        ("Edge Impulse CSV", edge_impulse.into(), ""),
        ("Edge Impulse JSON", json.into(), ""),
        (
            "NanoEdge",
            samples().chunks(16).map(window).collect::<String>().into(),
            "--axes 3 --rate 50",
        ),
        ("Sensor Logger", sensor_logger.into(), ""),
        ("historian", historian.into(), ""),
    ]
}

fn phyphox(delimiter: &str, decimal: &str) -> Vec<u8> {
    let axes = ["x", "y", "z"].map(|axis| format!("\"Acceleration {axis} (m/s^2)\""));
    let header = ["\"Time (s)\"", &axes.join(delimiter), "\"Absolute acceleration (m/s^2)\"\n"];
    let line = |i, [x, y, z]: Sample| {
        let values = [i as f64 / 50.0, x, y, z, x.hypot(y).hypot(z)];
        values.map(|value| format!("{value:.9E}").replace('.', decimal)).join(delimiter) + "\n"
    };
    text(&header.join(delimiter), line).into()
}

/// A WAV file with a chunk of odd length before its format and a `LIST` on each side of its data.
fn wav(tag: u8, extensible: bool, body: &[u8]) -> Vec<u8> {
    let chunk = |name: &[u8], body: &[u8]| {
        [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
    };
    let frame = (body.len() / ROWS) as u16;
    let outer_tag = if extensible { 0xfffe } else { tag.into() };
    let mut format =
        [outer_tag, 3, 50, 0, 50 * frame, 0, frame, frame / 3 * 8].map(u16::to_le_bytes).concat();
    if extensible {
        format.extend([22, 0, frame as u8 / 3 * 8, 0, 7, 0, 0, 0, tag]);
        format.extend(b"\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71");
    }
    let list = chunk(b"LIST", b"INFOISFT\x02\0\0\0x\0");
    let chunks =
        [chunk(b"JUNK", b"odd"), chunk(b"fmt ", &format), list.clone(), chunk(b"data", body), list];
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

fn binaries() -> Vec<Layout> {
    let npy = |descr: &str, fortran: &str, body: &[u8]| {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({ROWS}, 3), }}");
        [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), body].concat()
    };
    let by_column =
        (0..3).flat_map(|c| samples().into_iter().flat_map(move |s| s[c].to_be_bytes()));
    let idx = [[0, 0, 0x0d, 2], (ROWS as u32).to_be_bytes(), [0, 0, 0, 3]].concat();
    let count = |value: f64| (value * 128.0) as i8 as u8;
    let floats = packed(|value| (value as f32).to_le_bytes());
    vec![
        ("8-bit WAV", wav(1, false, &packed(|value| [count(value) ^ 0x80])), "--scale 1"),
        ("16-bit WAV", wav(1, false, &packed(|value| [0, count(value)])), "--scale 1"),
        ("24-bit WAV", wav(1, true, &packed(|value| [0, 0, count(value)])), "--scale 1"),
        ("32-bit WAV", wav(1, false, &packed(|value| [0, 0, 0, count(value)])), "--scale 1"),
        ("float WAV", wav(3, true, &floats), ""),
        ("double WAV", wav(3, false, &packed(f64::to_le_bytes)), ""),
        ("NumPy", npy("<f4", "False", &floats), "--rate 50"),
        ("NumPy by column", npy(">f8", "True", &by_column.collect::<Vec<u8>>()), "--rate 50"),
        ("IDX", [idx, packed(|value| (value as f32).to_be_bytes())].concat(), "--rate 50"),
    ]
}

/// A folder with the clean recording and `clean.misfit`, trained on it.
fn trained() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("clean.csv", clean());
    scratch.run(&format!("train clean.csv -o clean.misfit --rate 50 {TRAIN}"));
    scratch
}

fn scores(scratch: &Scratch, arguments: &str) -> Vec<(usize, f64)> {
    scratch.score(arguments).iter().map(|line| (line.row, line.score)).collect()
}

/// Each layout must score against the clean model, and train one that scores the same.
fn assert_like_clean(layouts: Vec<Layout>, stand_ins: &str) {
    let scratch = trained();
    let expected = scores(&scratch, "clean.misfit clean.csv");
    assert_eq!(expected.len(), ROWS / 16);
    for (name, bytes, flags) in layouts {
        let file = name.replace(' ', "-");
        scratch.write(&file, bytes);
        assert_eq!(
            scores(&scratch, &format!("clean.misfit {file} {stand_ins}")),
            expected,
            "{name}"
        );
        scratch.run(&format!("train {file} -o own.misfit {flags} {TRAIN}"));
        let own = scores(&scratch, &format!("own.misfit {file}"));
        // Columns in another order are summed in another order, which can move the last decimal.
        let agree = |(a, b): (&(usize, f64), &(usize, f64))| a.0 == b.0 && (a.1 - b.1).abs() < 5e-5;
        assert!(own.len() == expected.len() && own.iter().zip(&expected).all(agree), "{name}");
    }
}

#[test]
fn plain_logs_read_like_a_clean_file() {
    assert_like_clean(plain_logs(), "");
}

#[test]
fn serial_logs_read_like_a_clean_file() {
    assert_like_clean(serial_logs(), "");
}

#[test]
fn other_tools_exports_read_like_a_clean_file() {
    assert_like_clean(exports(), "");
}

#[test]
fn phyphox_dialects_read_like_a_clean_file() {
    let dialects = [(",", "."), ("\t", "."), (";", "."), ("\t", ","), (";", ",")];
    let layouts = dialects.map(|(delimiter, decimal)| ("phyphox", phyphox(delimiter, decimal), ""));
    assert_like_clean(layouts.into(), "--columns 2,3,4");
}

#[test]
fn binary_formats_read_like_a_clean_file() {
    assert_like_clean(binaries(), "--scale 1");
}

#[test]
fn no_window_spans_a_gap_in_time() {
    let scratch = trained();
    let time = |i: usize| (i + if i < 40 { 0 } else { 2 }) as f64 / 50.0;
    scratch.write(
        "gap.csv",
        text("time,x,y,z\n", |i, [x, y, z]| format!("{},{x},{y},{z}\n", time(i))),
    );
    let Outcome { stdout, stderr, .. } = scratch.run("score clean.misfit gap.csv");
    let row_and_status = |line: &str| {
        format!("{} {}", line.split(',').nth(1).unwrap(), line.rsplit(',').next().unwrap())
    };
    let verdicts: Vec<String> = stdout.lines().skip(1).take(4).map(row_and_status).collect();
    assert_eq!(verdicts, ["15 ok", "31 ok", "40 gap", "55 ok"]);
    assert!(stderr.contains("warning: gap.csv: 1 gap in time, at line 42"), "{stderr}");
}

#[test]
fn another_rate_is_refused_with_both_figures() {
    let scratch = trained();
    scratch.write(
        "slow.csv",
        text("t_ms,x,y,z\n", |i, [x, y, z]| format!("{},{x},{y},{z}\n", i * 40)),
    );
    let stderr = scratch.fail("score clean.misfit slow.csv");
    assert!(stderr.contains("25 Hz") && stderr.contains("50 Hz"), "{stderr}");
}

#[test]
fn a_missing_value_spoils_one_window_and_is_reported() {
    let scratch = trained();
    let line = |i, [x, y, z]: Sample| {
        if i == 20 { format!("{x},ovf,{z}\n") } else { format!("{x},{y},{z}\n") }
    };
    scratch.write("hole.csv", text("x,y,z\n", line));
    let Outcome { stdout, stderr, .. } = scratch.run("score clean.misfit hole.csv");
    assert_eq!(stdout.lines().filter(|line| line.ends_with(",invalid")).count(), 1);
    assert!(stderr.contains("1 row with an empty or NaN value, at line 22 (y)"), "{stderr}");
    assert_eq!(
        scores(&scratch, "clean.misfit hole.csv")[2..],
        scores(&scratch, "clean.misfit clean.csv")[2..]
    );
}

#[test]
fn standard_input_is_answered_while_it_is_still_open() {
    let scratch = trained();
    let mut command = scratch.command("score clean.misfit -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, verdicts) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().skip(1).try_for_each(|line| sender.send(line))
    });

    let clean = clean();
    let mut lines = clean.split_inclusive('\n');
    for (count, row) in [(17, ",15,"), (16, ",31,")] {
        // A message after the window's last row must not hold its verdict back.
        let burst = lines.by_ref().take(count).collect::<String>() + "battery low\n";
        input.write_all(burst.as_bytes()).unwrap();
        let verdict = verdicts.recv_timeout(Duration::from_secs(30)).unwrap().unwrap();
        assert!(verdict.contains(row), "{verdict}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_timestamp_in_fractions_is_milliseconds_from_edge_impulse_and_else_gets_a_warning() {
    let scratch = Scratch::default();
    for (names, rate, warns) in [("accX,accY,accZ", "2000 Hz", false), ("x,y,z", " 2 Hz", true)] {
        let line = |i, [x, y, z]: Sample| format!("{},{x},{y},{z}\n", i as f64 / 2.0);
        scratch.write("log.csv", text(&format!("timestamp,{names}\n"), line));
        let Outcome { stdout, stderr, .. } = scratch.run(&format!("train log.csv -o m {TRAIN}"));
        assert!(
            stdout.contains(rate) && stderr.contains("--time-unit") == warns,
            "{stdout}{stderr}"
        );
    }
}

/// The clean recording, so many times as loud.
fn louder(factor: f64) -> String {
    text("x,y,z\n", |_, [x, y, z]| format!("{},{y},{z}\n", factor * x))
}

#[test]
fn the_last_burst_is_the_one_with_the_highest_number() {
    let scratch = trained();
    for (number, factor) in [(2, 1.0), (30, 1.0), (100, 9.0)] {
        scratch.write(&format!("life/burst{number}.csv"), louder(factor));
    }
    let verdicts = scratch.run("score clean.misfit life --bursts --fields file,alarm").stdout;
    assert!(verdicts.ends_with("burst100.csv,1\n"), "{verdicts}");
}

#[test]
fn a_healthy_machine_does_not_hide_a_failing_one_of_the_same_dates() {
    let scratch = trained();
    for (day, factor) in [(1, 1.0), (2, 9.0), (3, 9.0)] {
        scratch.write(&format!("plant/pump1_2024030{day}T0800.csv"), louder(factor));
        scratch.write(&format!("plant/pump2_2024030{day}T0805.csv"), clean());
    }
    let Outcome { stdout, stderr, .. } =
        scratch.run("eval clean.misfit plant --bursts --report plant.html");
    let end = stdout.lines().find(|line| line.starts_with("at the end")).unwrap();
    assert!(!end.contains("normal") && stderr.contains("2 machines"), "{stdout}{stderr}");
    let verdicts = scratch.run("score clean.misfit plant --bursts --fields file,alarm").stdout;
    assert!(verdicts.lines().all(|line| !line.contains("pump2") || line.ends_with(",0")));
}

#[test]
fn machines_stay_apart_in_folders_and_in_long_files_whichever_of_them_fails() {
    let scratch = trained();
    let dated = |day: u32, factor: f64| {
        text("time,x,y,z\n", |row, [x, y, z]| {
            format!("2024-03-0{day} 08:00:{:05.2},{},{y},{z}\n", row as f64 / 50.0, factor * x)
        })
    };
    for (plant, factors) in [("first", [9.0, 1.0]), ("second", [1.0, 9.0])] {
        for (machine, factor) in ["fan", "pump"].into_iter().zip(factors) {
            scratch.write(&format!("{plant}/files/{machine}.csv"), dated(1, factor));
            for day in 1..4 {
                scratch.write(&format!("{plant}/folders/{machine}/{day}.csv"), dated(day, factor));
                scratch.write(
                    &format!("{plant}/names/{machine}_2024030{day}T0800.csv"),
                    louder(factor),
                );
            }
        }
        for data in ["files", "files --bursts", "folders", "folders --bursts", "names"] {
            let Outcome { stdout, stderr, .. } =
                scratch.run(&format!("eval clean.misfit {plant}/{data} --report plant.html"));
            let end = stdout.lines().find(|line| line.starts_with("at the end")).unwrap();
            let is_apart = !end.contains("normal") && stderr.contains("2 machines");
            assert!(is_apart, "{plant}/{data}: {stdout}{stderr}");
        }
    }
}

#[test]
fn a_model_of_bursts_needs_no_flag_to_read_bursts() {
    let scratch = Scratch::default();
    for burst in 0..60 {
        let rows = signals::vibration(256, 23.0, burst);
        let worn = rows.iter().map(|row| row.map(|g| 3.0 * g));
        scratch.write(&format!("good/{burst}.csv"), signals::csv("x,y,z", &rows));
        scratch.write(&format!("worn/{burst}.csv"), signals::csv("x,y,z", worn));
    }
    scratch.run("train good --rate 200 --bursts -o m");
    let verdicts = scratch.run("score m worn --fields warning").stdout;
    assert!(verdicts.ends_with("1\n"), "{verdicts}");
    assert_eq!(verdicts, scratch.run("score m worn --fields warning --bursts").stdout);
}
