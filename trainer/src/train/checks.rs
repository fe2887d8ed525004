//! What in the training data or the flags will hurt, and what to do about it.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use super::corpus::Corpus;
use super::front_end::FrontEnd;
use super::options::Options;
use super::survey::Survey;
use super::windows::Origin;
use crate::fit::Kind;
use crate::words;

/// A recording is odd if it lies this many times further from its nearest fellow than is usual.
const ODD_DISTANCE: f32 = 4.0;
/// Comparing recordings is quadratic, so each is compared with at most this many.
const MAX_FELLOWS: usize = 500;

/// Flags that could not be obeyed.
pub fn flags(options: &Options, front_end: &FrontEnd) -> impl Iterator<Item = String> + use<> {
    let (kind, made) = (options.network.kind(), front_end.band_count());
    let is_closed_form = matches!(kind, Kind::Auto | Kind::Pca | Kind::Svd);
    let epochs = options.network.epochs.filter(|_| is_closed_form).map(|_| {
        format!("--epochs has no effect, since {kind} is solved in one step; it is for --kind ae")
    });
    let bands = options.signal.bands.filter(|&asked| usize::from(asked) > made).map(|asked| {
        format!(
            "--bands asks for {asked}, but the spectrum of this window has room for only {made}; \
             ask for fewer"
        )
    });
    epochs.into_iter().chain(bands)
}

/// Constant and clipped channels, and a signal that was taken for a table.
pub fn channels(corpus: &Corpus, surveys: &[Survey], is_signal: bool) -> Vec<String> {
    let named = |pick: fn(&Survey) -> bool| {
        let picked = surveys.iter().enumerate().filter(|(_, survey)| pick(survey));
        let names = Vec::from_iter(picked.map(|(channel, _)| corpus.channel_name(channel)));
        (!names.is_empty() && corpus.layout.image.is_none()).then(|| words::list(&names))
    };
    let constant = named(Survey::is_constant).map(|names| {
        format!(
            "constant in the training data: {names}; any real change there will be anomalous, so \
             check the sensor or leave it out with --columns"
        )
    });
    let clipped = named(|survey| survey.is_clipped).filter(|_| is_signal).map(|names| {
        format!(
            "clipped at the end of the sensor's range: {names}; record again with a wider range"
        )
    });
    let signal = (!is_signal && looks_like_a_signal(corpus)).then(|| {
        "the rows look like a signal, but with no rate each is taken as a separate example; if they \
         are samples in time, give --rate HZ"
            .to_owned()
    });
    [constant, clipped, signal].into_iter().flatten().collect()
}

/// Whether most channels resemble themselves a few rows earlier, as drift and vibration both do.
fn looks_like_a_signal(corpus: &Corpus) -> bool {
    let (width, length) = (corpus.layout.count, corpus.len().min(4000));
    if length < 100 || width > 32 {
        return false;
    }
    let values = corpus.rows(0..length).flatten().map(|&value| f64::from(value)).collect();
    let rows = Array2::from_shape_vec((length, width), values).expect("rows are whole");
    let rows = &rows - rows.mean_axis(Axis(0)).expect("there are rows");
    let is_correlated = |channel: &ndarray::ArrayView1<f64>| {
        let at_lag = |lag: usize| {
            channel.iter().zip(channel.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>()
        };
        (1..=8).any(|lag| at_lag(lag).abs() > 0.4 * at_lag(0))
    };
    2 * rows.columns().into_iter().filter(is_correlated).count() >= width
}

/// Windows that were left out for a reading far beyond all others.
pub fn glitches(corpus: &Corpus, glitches: &[(Origin, usize)]) -> Option<String> {
    let &(first, channel) = glitches.first()?;
    Some(format!(
        "{}: {} has a wild reading, so {} left out; if such readings are normal, record more of them",
        corpus.sources[first.source],
        corpus.channel_name(channel),
        words::count(glitches.len(), "window") + if glitches.len() == 1 { " was" } else { " were" },
    ))
}

/// The one recording, if any, whose average of some feature is far from that of all the others.
pub fn odd_recording(corpus: &Corpus, rows: ArrayView2<f32>, origins: &[Origin]) -> Option<String> {
    let (mut start, mut means) = (0, Vec::new());
    let mut variances = Array1::zeros(rows.ncols());
    for group in origins.chunk_by(|a, b| a.source == b.source) {
        let rows = rows.slice_axis(Axis(0), (start..start + group.len()).into());
        means.push((group[0].source, rows.mean_axis(Axis(0))?));
        variances
            .scaled_add(group.len() as f32 / origins.len() as f32, &rows.var_axis(Axis(0), 0.0));
        start += group.len();
    }
    if means.len() < 3 {
        return None;
    }
    // In deviations within a recording; the floor is for recordings of a single window.
    let scatter = variances.mapv(|variance: f32| variance.sqrt().max(0.2));
    let distance = |a: &Array1<f32>, b: &Array1<f32>| {
        Zip::from(a)
            .and(b)
            .and(&scatter)
            .fold(0.0f32, |most, a, b, scatter| most.max((a - b).abs() / scatter))
    };
    let fellows = means.iter().step_by(means.len().div_ceil(MAX_FELLOWS));
    let mut isolation = Vec::from_iter(means.iter().map(|(source, mean)| {
        let others = fellows.clone().filter(|(other, _)| other != source);
        (others.map(|(_, other)| distance(mean, other)).fold(f32::MAX, f32::min), *source)
    }));
    isolation.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((usual, _), &(furthest, source)) = (isolation[isolation.len() / 2], isolation.last()?);
    (furthest > ODD_DISTANCE * usual.max(1.0)).then(|| {
        format!(
            "{}: unlike every other recording, and now learned as normal; if it holds a fault or a \
             loose sensor, leave it out",
            corpus.sources[source]
        )
    })
}
