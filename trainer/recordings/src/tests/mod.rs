//! The reader as a whole, from bytes to rows. Each layout also goes through the real command in
//! `tests/tests/end_to_end/files.rs`.

mod binary;
mod clocks;
mod containers;
mod dates;
mod garbage;
mod headers;
mod live;
mod logs;
mod long;
mod matching;
mod text;

use std::io::Cursor;

use anyhow::Result;
use clap::Parser;

use super::{Follows, Layout, ReadOptions, Recording, Wanted};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: ReadOptions,
}

/// Everything that a file yields.
#[derive(Debug, Default)]
struct Contents {
    layout: Layout,
    rows: Vec<Vec<f32>>,
    labels: Vec<Option<bool>>,
    /// The rows that do not follow directly.
    breaks: Vec<(u64, Follows)>,
    warnings: String,
    /// The date of the last row.
    end: String,
}

fn try_read(bytes: impl AsRef<[u8]>, flags: &str, wanted: Option<&Wanted>) -> Result<Contents> {
    let Flags { options } =
        Flags::parse_from(["misfit"].into_iter().chain(flags.split_whitespace()));
    let input = Cursor::new(bytes.as_ref().to_vec());
    let mut recording = Recording::from_reader("log", input, &options, wanted)?;
    let mut contents = Contents { layout: recording.layout().clone(), ..Contents::default() };
    while let Some(row) = recording.next_row()? {
        assert_eq!(row.index, contents.rows.len() as u64);
        contents.rows.push(row.values.to_vec());
        contents.end =
            row.stamp.and_then(|it| it.date()).map(|it| it.to_string()).unwrap_or_default();
        contents.labels.push(row.label);
        if row.follows != Follows::Directly {
            contents.breaks.push((row.index, row.follows));
        }
    }
    contents.warnings =
        Vec::from_iter(recording.problems().iter().map(|problem| format!("log: {problem}")))
            .join("\n");
    Ok(contents)
}

/// Reads a file as training does, and checks that the model would then find the same rows in it.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>, flags: &str) -> Contents {
    let contents = try_read(&bytes, flags, None).unwrap();
    let scored = try_read(&bytes, flags, Some(&contents.layout.wanted())).unwrap();
    assert!(
        format!("{:?}", scored.rows) == format!("{:?}", contents.rows),
        "{:?}",
        contents.layout
    );
    contents
}

#[track_caller]
fn assert_refused(result: Result<Contents>, parts: &[&str]) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.starts_with("log: "), "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// A `top`, and then so many lines.
fn lines(top: &str, count: u32, line: impl Fn(u32) -> String) -> String {
    top.to_owned() + &(0..count).map(|i| line(i) + "\n").collect::<String>()
}

/// A reading that goes up and down.
fn reading(i: u32) -> f32 {
    (i * 37 % 23) as f32 / 4.0 + 0.125
}

#[track_caller]
fn assert_rate(contents: &Contents, hz: f32) {
    let rate = contents.layout.rate_hz.unwrap_or(0.0);
    assert!((rate / hz - 1.0).abs() < 2e-3, "{rate} Hz in place of {hz}: {:?}", contents.layout);
}

fn named(names: &str) -> Wanted {
    let names: Vec<String> = names.split(',').map(String::from).collect();
    Wanted { count: names.len(), names, ..Wanted::default() }
}
