//! What a board that keeps real time checks: the time for a window, and its sensor's rate.

use misfit_core::link::{Refusal, Reply, SensorFault};

use super::*;

#[test]
fn a_model_that_takes_over_half_the_time_is_refused_with_both_figures() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.outside().window_us = Some(21_000);
    let too_slow = |needed_us, available_us| Err(Refusal::TooSlow { needed_us, available_us });
    assert_eq!(rig.push(&variant(|it| it.sampling.hop = 8), None), too_slow(21_000, 20_000));
    assert_eq!(rig.push(&variant(|it| it.sampling.hop = 9), None), Ok(()));

    // However long the hop, the sensor's FIFO holds only 31 samples.
    rig.outside().window_us = Some(80_000);
    assert_eq!(rig.push(&variant(|it| it.sampling.hop = 999), None), too_slow(80_000, 77_500));
}

/// Runs the sensor at each percentage of 200 Hz, and checks which are taken for `expected_hz`.
#[track_caller]
fn assert_takes(rig: &mut Rig, chip: &FakeChip, expected_hz: u32, rates: &[(u32, bool)]) {
    rig.outside().window_us = Some(1);
    for &(percent, is_taken) in rates {
        chip.state().rate_percent = percent;
        rig.pass(6100);
        let fault = (!is_taken).then_some(SensorFault::WrongRate {
            measured_millihertz: 2000 * percent,
            expected_millihertz: 1000 * expected_hz,
        });
        assert_eq!(
            (rig.status().sensor_fault, rig.showing() != Condition::Fault),
            (fault, is_taken)
        );
    }
}

#[test]
fn a_sensor_may_be_15_percent_from_its_nominal_rate_and_5_from_one_that_was_measured() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    assert_takes(&mut rig, &chip, 200, &[(116, false), (114, true), (84, false), (86, true)]);

    rig.push(&variant(|it| it.sampling.rate_hz = Some(220.0)), None).unwrap();
    assert_takes(&mut rig, &chip, 220, &[(110, true), (106, true), (104, false), (94, false)]);
    assert_eq!(rig.teach(Order::Relearn { windows: 24, force: false }, 32), LessonState::Saved);
    let mut rig = Rig::boot(rig.power_off(), &chip);
    assert_takes(&mut rig, &chip, 188, &[(94, true), (98, true), (100, false)]);

    let last = MODEL.model().feature_count() as u16 - 1;
    let names = (0..=last).map(|index| match rig.ask(&Request::FeatureName(index)) {
        Ok(Reply::Name(name)) => name,
        other => panic!("{other:?}"),
    });
    let names = Vec::from_iter(names);
    assert!(names.iter().any(|name| name.ends_with("–94 Hz")), "{names:?}");
}

#[test]
fn a_commit_that_is_repeated_while_it_is_checked_is_refused_once() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.outside().window_us = Some(21_000);
    let file = variant(|it| it.sampling.hop = 8);
    let refusal = rig.push(&file, None).unwrap_err();
    assert_eq!(rig.ask(&Request::Commit { id: rig::id(&file), signature: None }), Err(refusal));
    assert_eq!(rig.status().counters.refused_models, 1);
    rig.outside().window_us = Some(1);
    assert_eq!(rig.push(&file, None), Ok(()));
}

#[test]
fn a_model_that_would_never_give_a_verdict_is_refused() {
    let marked = include_bytes!("../../../../tests/fixtures/models/unreleased/told.misfit");
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    assert_eq!(rig.push(marked, None), Err(Refusal::Incompatible));
}
