//! Any file gives an error, or rows of the shape that it states, which a model of it can score.

use std::io::Cursor;

use misfit_recordings::{Layout, ReadOptions, Recording, Wanted};

/// Reads `bytes` as `train` does and then as `score` does, with flags that their length chooses.
pub fn exercise(bytes: &[u8]) -> bool {
    let mut options = ReadOptions::default();
    match bytes.len() % 12 {
        0 => options.axes = Some(2),
        1 => options.label = Some("3".into()),
        2 => options.time = Some("1".into()),
        3 => options.rate = Some(10.0),
        4 => options.decimal = Some(b','),
        5 => options.columns = vec!["x".into(), "2".into()],
        _ => {}
    }
    let names = vec!["x".into(), "y".into()];
    let (rate_hz, window) = (Some(10.0), Some(2));
    read(bytes, &options, Some(&Wanted { names, count: 2, rate_hz, window, ..Wanted::default() }));
    let Some(layout) = read(bytes, &options, None) else { return false };
    assert!(
        read(bytes, &options, Some(&layout.wanted())).is_some(),
        "a model refuses its own file"
    );
    true
}

fn read(bytes: &[u8], options: &ReadOptions, wanted: Option<&Wanted>) -> Option<Layout> {
    let input = Cursor::new(bytes.to_vec());
    let mut recording = Recording::from_reader("file", input, options, wanted).ok()?;
    let layout = recording.layout().clone();
    assert!(layout.count > 0 && wanted.is_none_or(|wanted| wanted.count == layout.count));
    assert!([0, layout.count].contains(&layout.names.len()));
    assert!(layout.rate_hz.is_none_or(|hz| hz.is_normal() && hz > 0.0));
    assert!(layout.full_scale.is_none_or(|range| range.is_finite() && range > 0.0));
    assert!(layout.image.is_none_or(|(height, width)| height * width == layout.count));
    // A few bytes of gzip can hold more rows than there is time for.
    for index in 0..5_000 {
        let Some(row) = recording.next_row().ok()? else { break };
        assert_eq!((row.index, row.values.len()), (index, layout.count));
        assert!(!row.values.iter().any(|value| value.is_infinite()));
    }
    recording.problems();
    Some(layout)
}
