//! The library as a caller uses it, on rows in memory.

use std::collections::BTreeSet;

use misfit_core::Status;
use misfit_core::internals::scaled_features;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::*;
use crate::calibrate::AlarmOptions;
use crate::data::{self, Dataset, MemoryTable, ReadOptions, Source};
use crate::findings::Warning;
use crate::fit::Kind;
use crate::model::ModelFile;
use crate::plan::{self, Features, Planner, Scaling, SignalOptions};
use crate::progress::{Cancelled, Progress, ignore};
use crate::stream;

fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.sample(StandardNormal))
}

fn source(values: Array2<f64>) -> Source {
    Source::memory("rows", MemoryTable { names: Vec::new(), values })
}

fn dataset(values: Array2<f64>) -> Dataset {
    Dataset::read(&[source(values)], &ReadOptions::default(), &mut ignore).unwrap()
}

fn trained(dataset: &Dataset) -> ModelFile {
    train(dataset, &TrainOptions::default(), &mut ignore).unwrap().file
}

fn share_anomalous(file: &ModelFile, values: Array2<f64>) -> f64 {
    let scores = score(file, &[source(values)], &ReadOptions::default(), &mut ignore).unwrap();
    let over = scores.windows.iter().filter(|window| window.verdict.anomalous).count();
    over as f64 / scores.windows.len() as f64
}

#[test]
fn rows_in_memory_give_the_model_that_their_file_gives() {
    let mut values = noise(2000, 3, 0);
    values.column_mut(0).iter_mut().zip(0..).for_each(|(time, row)| *time = f64::from(row) / 50.0);
    values[[700, 2]] = f64::NAN;
    let lines = values.rows().into_iter().map(|row| format!("{},{},{}\n", row[0], row[1], row[2]));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("time,x,y\n{}", String::from_iter(lines))).unwrap();

    let names = ["time", "x", "y"].map(String::from).to_vec();
    let in_memory = vec![Source::memory("rows", MemoryTable { names, values })];
    let [in_memory, on_disk] = [in_memory, data::sources(&[file.path().into()]).unwrap()]
        .map(|sources| Dataset::read(&sources, &ReadOptions::default(), &mut ignore).unwrap());
    assert_eq!(trained(&in_memory), trained(&on_disk));
    let [Warning::Reading { problem, .. }] = &in_memory.warnings[..] else { panic!("one warning") };
    assert!(problem.starts_with("1 row with an empty or NaN value, at row 701"), "{problem}");
}

#[test]
fn training_sees_the_features_that_the_detector_sees() {
    // Two recordings, the first of them broken in two, and with a wild reading.
    let mut first = noise(3000, 2, 1);
    (first[[1001, 0]], first[[2000, 1]]) = (f64::NAN, 1e9);
    let read = ReadOptions { rate: Some(100.0), ..ReadOptions::default() };
    let sources = [source(first), source(noise(1500, 2, 2))];
    let dataset = &Dataset::read(&sources, &read, &mut ignore).unwrap();
    for (features, window, hop) in [
        (Features::Spectrum, 64, 24),
        (Features::Mel, 128, 128),
        (Features::Stats, 32, 50),
        (Features::Raw, 4, 7),
    ] {
        let signal =
            SignalOptions { window: Some(window), hop: Some(hop), features, ..<_>::default() };
        let options = TrainOptions { signal, keep_all: true, ..<_>::default() };
        let file = train(dataset, &options, &mut ignore).unwrap().file;
        let mut detected = Vec::new();
        let model = file.model();
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = misfit_core::Detector::new(&model, &mut memory).unwrap();
        for (_, row) in dataset.replay() {
            if stream::push(&mut detector, &stream::Step { row, ends_event: false })
                .is_some_and(|verdict| verdict.status == Status::Ok)
            {
                detected.push(scaled_features(&detector).to_vec());
            }
        }

        let (summaries, scaling) = (&plan::summarise(dataset), Scaling::Standard);
        let TrainOptions { signal, target, .. } = &options;
        let mut plan =
            Planner { dataset, summaries, signal, events: None, context: &[], scaling, target }
                .best()
                .unwrap();
        let windows = plan.windows(true, &mut ignore).unwrap();
        assert!(windows.rows.rows().into_iter().map(plan::counts).eq(detected), "{features:?}");
    }
}

#[test]
fn tuning_keeps_the_floor_of_a_constant_channel() {
    // The last channel reads 512, and `flicker` more in every other row.
    let rows = |count, seed, flicker: f64| {
        let mut values = noise(count, 4, seed);
        let readings = values.column_mut(3).into_iter().zip([0.0, flicker].into_iter().cycle());
        readings.for_each(|(reading, more)| *reading = 512.0 + more);
        values
    };
    // With no variation at all, nothing but the floor holds the threshold up.
    for constant in [rows(3000, 3, 0.0), rows(3000, 3, 0.0) * ndarray::array![0., 0., 0., 1.]] {
        let mut flickering = constant.clone();
        flickering.column_mut(3).assign(&rows(3000, 3, 1.0).column(3));
        let dataset = dataset(constant);
        let mut file = trained(&dataset);
        for false_alarms in [0.01, 0.02] {
            let alarm = AlarmOptions { false_alarms: Some(false_alarms), ..<_>::default() };
            let options = TuneOptions { alarm, ..TuneOptions::default() };
            file = tune(&file, Some(&dataset), &options, &mut ignore).unwrap().file;
            assert!(share_anomalous(&file, flickering.clone()) < 0.05);
        }
        assert_eq!(
            share_anomalous(&file, rows(100, 4, 50.0) + ndarray::array![0., 0., 0., 50.]),
            1.0
        );
    }
}

#[test]
fn a_model_still_detects_after_tuning_and_adapting() {
    let (normal, other) = (dataset(noise(600, 3, 5)), dataset(noise(600, 3, 6) + 0.5));
    let file = trained(&normal);
    let tuned = tune(&file, Some(&other), &TuneOptions::default(), &mut ignore).unwrap().file;
    let adapted = adapt(&file, &other, LessonOptions::default(), &mut ignore).unwrap().file;
    for file in [file, tuned, adapted] {
        let sources = [source(noise(200, 3, 7) * 2.0 + 12.0)];
        let scored = score(&file, &sources, &ReadOptions::default(), &mut ignore).unwrap();
        assert!(scored.windows.iter().all(|window| window.verdict.anomalous));
    }
}

#[test]
fn training_stops_at_whichever_report_is_cancelled() {
    let dataset = dataset(noise(300, 3, 8));
    for (kind, expected) in [(Kind::Auto, ["fitting", "reading"]), (Kind::Ae, ["epoch", "reading"])]
    {
        let mut options = TrainOptions::default();
        (options.network.kind, options.network.epochs) = (kind, Some(3));
        let mut stages = Vec::new();
        train(&dataset, &options, &mut |progress| {
            stages.push(match progress {
                Progress::Fitting { .. } => "fitting",
                Progress::Epoch(_) => "epoch",
                _ => "reading",
            });
            Ok(())
        })
        .unwrap();
        assert_eq!(BTreeSet::from_iter(stages.iter().copied()), BTreeSet::from(expected));
        for last in 1..=stages.len() {
            let mut reports = 0;
            let result = train(&dataset, &options, &mut |_| {
                reports += 1;
                if reports == last { Err(Cancelled) } else { Ok(()) }
            });
            assert!(result.is_err_and(|error| error.is::<Cancelled>()) && reports == last);
        }
    }
}

#[test]
fn options_that_no_flag_would_accept_are_refused() {
    let dataset = dataset(noise(300, 3, 9));
    let changes: [fn(&mut TrainOptions); 5] = [
        |options| options.signal.window = Some(0),
        |options| options.signal.hop = Some(0),
        |options| options.signal.bands = Some(0),
        |options| options.network.layers = vec![0],
        |options| options.alarm.false_alarms = Some(f64::NAN),
    ];
    for change in changes {
        let mut options = TrainOptions::default();
        change(&mut options);
        assert!(train(&dataset, &options, &mut ignore).is_err(), "{options:?}");
    }
}
