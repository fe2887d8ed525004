//! What moves a window across the threshold besides its score: firmware's own threshold, and readings
//! beyond the samples' range.
#![cfg(all(feature = "spectrum", feature = "stats"))]

use misfit_core::{Detector, Error, Model, Status, Verdict};

static PUMP: &[u8] = include_bytes!("../src/pump.misfit");

/// The first verdict on a tone of this size, in a detector that `prepare` has set up.
fn verdict(tone: impl Fn(u16) -> f32, prepare: impl Fn(&mut Detector)) -> Verdict {
    let model = Model::parse(PUMP).unwrap();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    prepare(&mut detector);
    let noise = |time: u16| f32::from(time * 7 % 11) / 200.0;
    (0..).find_map(|time| detector.push(&[tone(time), noise(time), 1.0 + noise(time)])).unwrap()
}

fn tone(size: f32) -> impl Fn(u16) -> f32 {
    move |time| size * f32::from(time).sin()
}

#[test]
fn a_threshold_divides_the_score_until_it_is_set_again() {
    let score = |thresholds: &[f32]| {
        let set = |detector: &mut Detector| {
            thresholds.iter().for_each(|&threshold| detector.set_threshold(threshold).unwrap());
            for bad in [0.0, -1.0, 1e3, f32::NAN] {
                assert_eq!(detector.set_threshold(bad), Err(Error::BadThreshold));
            }
            detector.reset();
        };
        verdict(tone(0.2), set).score.to_f32()
    };
    assert!((score(&[]) / score(&[9.0, 2.5]) - 2.5).abs() < 0.01);
    assert_eq!(score(&[9.0, 1.0]), score(&[]));
}

#[test]
fn a_severe_fault_has_a_cause_but_is_never_learned() {
    let severe = verdict(tone(500.0), |detector| detector.set_threshold(100.0).unwrap());
    assert!(severe.anomalous && severe.status == Status::Ok);
    let features = Model::parse(PUMP).unwrap().feature_count();
    assert!(severe.cause.features().next().is_some_and(|at| usize::from(at) < features));

    let wild = |time| if time == 5 { 500.0 } else { tone(0.2)(time) };
    for faulty in [verdict(tone(500.0), |detector| detector.relearn(40)), verdict(wild, |_| ())] {
        assert!(faulty.anomalous && faulty.status == Status::OutOfRange);
    }
}
