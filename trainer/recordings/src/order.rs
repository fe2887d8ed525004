//! The order in which bursts were recorded, whatever order their files were named in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::bursts::{date_in, year_first};
use crate::columns::Wanted;
use crate::options::ReadOptions;
use crate::recording::Recording;
use crate::source::Source;
use crate::time_unit::Start;

/// Where a burst lies among those of its machine, whichever others there are: by its date, and then
/// by the numbers in its name. Those without a date come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlaceInTime {
    micros: Option<i64>,
    name: String,
}

impl PlaceInTime {
    /// A date in the name spares opening the file.
    pub fn of(source: &Source, options: &ReadOptions, wanted: &Wanted) -> Self {
        let date = date_in(&source.name).or_else(|| own_date(source, options, Some(wanted)));
        Self { micros: date.map(|it| (it * 1e6) as i64), name: with_numbers_aligned(&source.name) }
    }
}

/// The indices of `sources` in the order in which to read them. Only bursts change places.
pub fn reading_order(
    sources: &[Source],
    options: &ReadOptions,
    wanted: Option<&Wanted>,
) -> Vec<usize> {
    if options.bursts {
        in_time_order(sources, options, wanted)
    } else {
        (0..sources.len()).collect()
    }
}

/// The indices of `sources` in the order of their dates or, if any has none, of the numbers in their
/// names. The files of several machines over the same dates are not mixed: each machine's come together.
pub fn in_time_order(
    sources: &[Source],
    options: &ReadOptions,
    wanted: Option<&Wanted>,
) -> Vec<usize> {
    let mut order = Vec::from_iter(0..sources.len());
    let Some(dates) = dates(sources, options, wanted) else {
        // `healthy/ worn/` stay as they were given, while `burst10 burst2` change places.
        let series = |index: &usize| series_name(&sources[*index].name);
        for run in order.chunk_by_mut(|a, b| series(a) == series(b)) {
            run.sort_by_cached_key(|&index| with_numbers_aligned(&sources[index].name));
        }
        return order;
    };
    order.sort_by_cached_key(|&index| with_numbers_aligned(&sources[index].name));
    order.sort_by(|&a, &b| dates[a].total_cmp(&dates[b]));
    let groups = alike_names(sources, &order);
    let mut spans =
        Vec::from_iter(groups.iter().map(|it| [it[0], it[it.len() - 1]].map(|index| dates[index])));
    // A single file that is named unlike the rest is no machine.
    spans.retain(|[first, last]| first < last);
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let are_side_by_side = spans.array_windows().any(|[earlier, later]| later[0] < earlier[1]);
    if are_side_by_side { groups.concat() } else { order }
}

/// When each source begins, by its own clock or else by its name.
fn dates(sources: &[Source], options: &ReadOptions, wanted: Option<&Wanted>) -> Option<Vec<f64>> {
    let own = |source: &Source| own_date(source, options, wanted);
    let have_clocks = sources.len() > 1 && own(&sources[0]).is_some();
    let date =
        |source| have_clocks.then(|| own(source)).flatten().or_else(|| date_in(&source.name));
    sources.iter().map(date).collect()
}

fn own_date(source: &Source, options: &ReadOptions, wanted: Option<&Wanted>) -> Option<f64> {
    // A pipe can be read only once.
    source.path().filter(|path| path.is_file())?;
    match Recording::open(source, options, wanted).ok()?.layout().start? {
        Start::Date(seconds) => Some(seconds),
        Start::Seconds(_) => None,
    }
}

/// Groups the sources whose names differ only in a date or in the numbers that count the bursts:
/// `pump1_007` goes with `pump1_008`, and not with `pump2_007`. Each group keeps the `order`.
fn alike_names(sources: &[Source], order: &[usize]) -> Vec<Vec<usize>> {
    let mut names = Vec::from_iter(sources.iter().map(|source| without_dates(&source.name)));
    loop {
        let mut groups = BTreeMap::<&str, Vec<usize>>::new();
        order.iter().for_each(|&index| groups.entry(&names[index]).or_default().push(index));
        let do_recur = 2 * groups.len() <= order.len();
        if do_recur || !names.iter().any(|name| name.contains(is_digit)) {
            return groups.into_values().collect();
        }
        for name in &mut names {
            let end = name.rfind(is_digit).map_or(0, |last| last + 1);
            name.replace_range(name[..end].trim_end_matches(is_digit).len()..end, "");
        }
    }
}

/// A path without what looks like a date, and without the time that follows that.
fn without_dates(path: &str) -> String {
    let pieces = pieces(path);
    let (mut kept, mut is_in_date) = (String::new(), false);
    for (at, piece) in pieces.iter().enumerate() {
        is_in_date = match pieces[at..] {
            [text, ..] if !text.starts_with(is_digit) => is_in_date && ".-_:T /\\".contains(text),
            [year, ..] if year.len() >= 4 && year.starts_with("20") => true,
            [_, mark @ ("." | "-"), _, same, year, ..] if same == mark && year.len() > 1 => true,
            _ => is_in_date,
        };
        kept += if is_in_date { "" } else { piece };
    }
    kept
}

/// What the files of one series share: their folder but for its numbers, and their name up to its first.
fn series_name(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind(['/', '\\']).unwrap_or(0));
    folder.replace(is_digit, "") + name.split(is_digit).next().unwrap_or(name)
}

/// With zeros before each number, the order of the alphabet is that of the numbers.
fn with_numbers_aligned(path: &str) -> String {
    let aligned = |piece: &str| match piece.starts_with(is_digit) {
        true => format!("{piece:0>20}"),
        false => piece.to_owned(),
    };
    pieces(&year_first(path)).into_iter().map(aligned).collect()
}

/// The numbers in a text, and what lies between them.
fn pieces(mut text: &str) -> Vec<&str> {
    let next = || {
        let is_number = is_digit(text.chars().next()?);
        let piece;
        (piece, text) =
            text.split_at(text.find(|c| is_digit(c) != is_number).unwrap_or(text.len()));
        Some(piece)
    };
    std::iter::from_fn(next).collect()
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Asserts that `files` come in this order when they are given by the alphabet. After each name
    /// is the day on which its clock starts, if it has one.
    #[track_caller]
    fn assert_order(files: &str) {
        let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
        for file in files.split(' ') {
            let (name, day) = file.split_once('@').unwrap_or((file, ""));
            let row = |second| match day {
                "" => "1\n".to_owned(),
                _ => format!("2024-03-{day:0>2} 08:00:0{second},1\n"),
            };
            paths.push(folder.path().join(name));
            fs::create_dir_all(paths[paths.len() - 1].parent().unwrap()).unwrap();
            fs::write(&paths[paths.len() - 1], String::from_iter((0..5).map(row))).unwrap();
        }
        let mut given = paths.clone();
        given.sort();
        let sources = crate::sources(&given).unwrap();
        let order = in_time_order(&sources, &ReadOptions::default(), None);
        assert_eq!(Vec::from_iter(order.into_iter().map(|index| given[index].clone())), paths);
    }

    #[test]
    fn bursts_go_by_their_dates_and_else_by_their_numbers() {
        assert_order("burst2 burst11 burst100_failed");
        assert_order("30.01.2024 02.02.2024");
        assert_order("day2/9 day2/10 day10/1");
        assert_order("z@1 b@2 y@3 a@4");
        assert_order("b_20240301T0800 a_20240302T0800 b_20240303T0800");
        assert_order("02.03.2024@2 03.03.2024@3 02.04.2024@4 03.04.2024@5");
        assert_order("20240301_0800 20240301_2000 20240302_0800 20240302_2000");
        assert_order("new/1@1 new/2@2 aged/1@3 aged/2@4");
    }

    #[test]
    fn machines_over_the_same_dates_stay_apart() {
        assert_order("a/x9@1 a/x10@3 b/x9@2 b/x10@4");
        assert_order("pump1_9@1 pump1_10@3 pump2_9@1 pump2_10@3");
        assert_order("20240301T0800_a 20240302T0800_a 20240301T0800_b 20240302T0800_b");
        assert_order("p1_20240301T0800 p1_20240302T0800 p2_20240301T0805 p2_20240302T0805");
    }
}
