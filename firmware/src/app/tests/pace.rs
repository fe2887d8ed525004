//! What a board that keeps real time checks: the time for a window, and its sensor's rate.

use misfit_core::link::{Refusal, Reply, SensorFault};

use super::*;
use crate::Condition;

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

#[test]
fn a_sensor_whose_true_rate_is_not_the_models_needs_attention() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    rig.outside().window_us = Some(1);
    for (percent, is_wrong) in [(104, false), (106, true), (96, false), (94, true), (100, false)] {
        chip.state().rate_percent = percent;
        rig.pass(6100);
        assert_eq!(rig.showing() == Condition::Fault, is_wrong, "{percent} %");
        let Ok(Reply::Status(exact)) = rig.ask(&Request::ExactStatus) else { panic!("no status") };
        let expected = is_wrong.then_some(SensorFault::WrongRate {
            measured_millihertz: 2000 * percent,
            expected_millihertz: 200_000,
        });
        assert_eq!(exact.sensor_fault, expected);
        // The first release could not decode that.
        assert_eq!(rig.status().sensor_fault, is_wrong.then_some(SensorFault::Silent));
    }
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
