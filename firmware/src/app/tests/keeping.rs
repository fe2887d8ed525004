//! Alarms in flash, and recording in bursts, which share the history.

use misfit_core::link::{AlarmRecord, Refusal, Reply, Seam, Settings};

use super::rig::MEMORY_BYTES;
use super::*;
use crate::store::fake::FakeSlot;

pub fn flash_with_log(pages: usize) -> Flash {
    let flash = flash_with_model();
    let [alarms, _] = FakeSlot::pair(pages, &flash.supply);
    Flash { alarms: Some(alarms), ..flash }
}

/// Each alarm in flash, with its samples.
pub fn kept(rig: &mut Rig) -> Vec<(AlarmRecord, Vec<[i16; 3]>)> {
    let (mut all, mut number, mut bytes) = (Vec::new(), 0, Vec::new());
    while let Ok(Reply::AlarmPiece(Some(piece))) =
        rig.ask(&Request::ReadAlarm { number, offset: bytes.len() as u32 })
    {
        bytes.extend(piece.bytes);
        number = piece.number;
        if bytes.len() == piece.len as usize {
            let (record, counts) = postcard::take_from_bytes(&bytes).unwrap();
            let samples = counts.chunks(6).map(bytemuck::pod_read_unaligned);
            all.push((record, samples.collect()));
            (number, bytes) = (number + 1, Vec::new());
        }
    }
    all
}

fn flap(rig: &mut Rig, chip: &FakeChip) {
    for (hz, windows) in [(71.0, 6), (23.0, 10)] {
        chip.state().signal = machine(hz, 1.0);
        rig.pass(windows * WINDOW_MS);
    }
}

#[test]
fn an_alarm_outlasts_the_power_with_the_window_that_raised_it() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_log(16), &chip);
    (0..3).for_each(|_| flap(&mut rig, &chip));
    let alarms = kept(&mut Rig::boot(rig.power_off(), &chip));
    assert_eq!(alarms.len(), 3);
    for (record, samples) in alarms {
        let (rate_hz, range) = record.sensor.get(Settings::default()).unwrap();
        assert_eq!((rate_hz, record.model, samples.len()), (200.0, MODEL.model().id(), 64));
        let readings = samples.iter().map(|&[x, _, z]| [z, x].map(|it| range.value(it.into())));
        let scored = score_on_host(readings)[0];
        assert_eq!((scored.score, scored.cause), (record.score, record.cause));
        let cause = scored.cause.features().map(|it| MODEL.model().feature_name(it).to_string());
        assert!(record.alarm && cause.eq(record.cause_names.iter().map(|it| it.as_str())));
    }
}

#[test]
fn an_alarm_that_flaps_is_rationed_and_one_that_lasts_is_kept_when_there_is_credit() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_log(8), &chip);
    (0..30).for_each(|_| flap(&mut rig, &chip));
    chip.state().signal = machine(71.0, 1.0);
    rig.pass(10 * WINDOW_MS);
    assert!(kept(&mut rig).iter().all(|(record, _)| record.at_ms < 50_000));

    rig.outside().now_ms += 4 * 3600 * 1000;
    rig.pass(2 * WINDOW_MS);
    let (last, samples) = kept(&mut rig).pop().unwrap();
    assert!((10..20).contains(&last.skipped) && samples.len() == 64, "{last:?}");
}

#[test]
fn a_window_that_the_log_could_never_hold_leaves_the_verdict_alone() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_log(2), &chip);
    flap(&mut rig, &chip);
    let alarms = kept(&mut rig);
    assert!(matches!(&alarms[..], [(it, samples)] if it.alarm && samples.is_empty()));

    let mut rig = Rig::boot(flash_with_model(), &chip);
    assert_eq!(rig.ask(&Request::ReadAlarm { number: 0, offset: 0 }), Err(Refusal::Unsupported));
}

#[test]
fn bursts_fill_the_memory_and_are_unbroken_within() {
    let ramp = FakeChip::new(|index| [(index % 500) as f32 * 0.0039, 0.0, 1.0]);
    let mut rig = Rig::boot(Flash::blank(), &ramp);
    let bursts = |sensor| Request::Listen(Topic::Bursts { sensor, settings: Settings::default() });
    assert_eq!(rig.ask(&bursts(1)), Err(Refusal::Unsupported));
    rig.ask(&bursts(0)).unwrap();
    rig.pass(2000);

    let mut got: Vec<Vec<i32>> = Vec::new();
    for message in rig.heard.drain(..) {
        let Message::Samples(samples) = message else { continue };
        got.extend((samples.seam == Seam::Restart).then(Vec::new));
        got.last_mut().unwrap().extend(samples.counts.iter().step_by(3));
    }
    assert_eq!(Vec::from_iter(got.iter().map(Vec::len)), [MEMORY_BYTES / 6; 2]);
    assert!(got.iter().all(|x| x.windows(2).all(|pair| pair[1] == (pair[0] + 1) % 500)));
}
