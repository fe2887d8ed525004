//! Sampling, alarms, faults and relearning.

use misfit_core::Status;
use misfit_core::internals::{Channel, Record, Records};
use misfit_core::link::{Alarm, LEASE_MS, Refusal, Reply, Samples, Seam, SensorFault, Settings};

use super::*;
use crate::sensor::Lsm303agr;
use crate::{Button, Sensor};

const MODEL_SETTINGS: Settings = Settings { rate: 6, range: 1 };

fn batches(rig: &mut Rig) -> Vec<Samples> {
    let samples = |message| if let Message::Samples(batch) = message { Some(batch) } else { None };
    rig.heard.drain(..).filter_map(samples).collect()
}

fn kept(rig: &mut Rig, number: u32) -> Option<Alarm> {
    let Ok(Reply::Alarm(alarm)) = rig.ask(&Request::Alarm(number)) else { panic!("no reply") };
    alarm
}

#[test]
fn the_host_knows_what_the_microbit_offers() {
    let offer = Lsm303agr::new(healthy(), healthy()).offer();
    assert_eq!(offer, misfit_trainer::device::microbit_v2_offer());
}

#[test]
fn live_verdicts_equal_the_hosts_on_a_recording_of_the_same_signal() {
    let mut recording = Rig::boot(flash_with_model(), &healthy());
    assert_eq!(recording.ask(&Request::Offer), Ok(Reply::Sensors(1)));
    let Some(Message::Offer { sensor: 0, offer }) = recording.heard.pop() else {
        panic!("no offer")
    };
    let (rate_hz, range) = offer.get(recording.status().model.unwrap().settings.unwrap()).unwrap();
    assert_eq!((rate_hz, range.full_scale), (200.0, Some(4.0)));

    // The first sample comes with the request, which is read after the sensor.
    let listen = |topic| {
        let mut rig = Rig::boot(flash_with_model(), &healthy());
        let request =
            misfit_core::link::Encoder::new(0).encode(&Request::Listen(topic)).unwrap().to_vec();
        rig.outside().to_board.extend(request);
        rig.pass(2500);
        rig
    };
    let counts: Vec<i32> = batches(&mut listen(Topic::Samples(MODEL_SETTINGS)))
        .into_iter()
        .flat_map(|batch| batch.counts)
        .collect();
    let first = machine(23.0, 1.0)(1).map(|g| (g / 0.00782).round() as i32);
    let samples = [first].into_iter().chain(counts.as_chunks().0.iter().copied());
    let expected = score_on_host(samples.map(|[x, _, z]| [z, x].map(|count| range.value(count))));
    assert_eq!(expected.len(), 14);
    assert_eq!(listen(Topic::Verdicts).verdicts(), expected);
}

#[test]
fn a_verdict_names_the_last_sample_of_its_window_wherever_that_lies_in_a_batch() {
    let every_third = variant(|contents| contents.sampling.hop = 3);
    let mut flash = Flash::blank();
    crate::store::save(&mut flash.models, &every_third).unwrap();
    let mut rig = Rig::boot(flash, &healthy());
    rig.ask(&Request::Listen(Topic::Verdicts)).unwrap();
    // Batches of 2 to 26 samples, of which the application reads 16 at a time.
    for stall_ms in (0..=120).step_by(10) {
        rig.stall(stall_ms);
        rig.pass(10);
    }
    let index =
        |m: &Message| if let Message::Verdict { sample, .. } = m { Some(*sample) } else { None };
    let indices = Vec::from_iter(rig.heard.iter().filter_map(index));
    assert_eq!(indices, Vec::from_iter((63..183).step_by(3)));
}

#[test]
fn a_model_whose_step_is_far_below_a_count_still_runs() {
    let tiny = Channel { offset: 0, exponent: -100, frozen_log2: 0, lacks_velocity: false }.emit();
    let mut contents = MODEL.contents();
    contents.sampling.channels = Records::new(&tiny);
    let file = ModelFile::build(contents, &MODEL.notes()).unwrap();
    for (g, status) in [(0.0, Status::Ok), (1.0, Status::OutOfRange)] {
        let mut rig = Rig::boot(Flash::blank(), &FakeChip::new(move |_| [0.0, 1.0, g]));
        rig.push(file.bytes(), None).unwrap();
        assert_eq!(rig.watch(4)[0].status, status);
    }
}

#[test]
fn a_fault_raises_the_alarm_and_the_last_sixteen_are_kept() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    rig.pass(30 * WINDOW_MS);
    assert!(!rig.outside().shown.iter().any(|condition| condition.needs_attention()));
    assert_eq!(kept(&mut rig, 0), None);

    for _ in 0..20 {
        chip.state().signal = machine(71.0, 1.0);
        rig.pass(6 * WINDOW_MS);
        assert_eq!(rig.showing(), Condition::Alarm);
        chip.state().signal = machine(23.0, 1.0);
        rig.pass(10 * WINDOW_MS);
        assert!(!rig.showing().needs_attention());
    }
    assert_eq!(rig.heard, [Message::Hello], "nobody was listening");
    let oldest = kept(&mut rig, 0).unwrap();
    assert_eq!((oldest.number, kept(&mut rig, 20)), (4, None));
    assert!((500..2500).contains(&(oldest.until_ms.unwrap() - oldest.from_ms)), "{oldest:?}");

    let cause = oldest.worst.cause.features().next().unwrap();
    let name = MODEL.model().feature_name(cause).to_string();
    let name = Reply::Name(name.as_str().try_into().unwrap());
    assert_eq!(rig.ask(&Request::FeatureName(cause)), Ok(name));
}

#[test]
fn an_overrun_is_a_gap_that_is_counted_and_never_normal() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.watch(3);
    rig.stall(500);
    let verdicts = rig.watch(4);
    assert_eq!((verdicts[0].status, verdicts[0].anomalous), (Status::Gap, true));
    assert_eq!(verdicts[1].status, Status::Ok);
    let counters = rig.status().counters;
    assert_eq!((counters.gaps, counters.lost_samples, counters.sensor_faults), (1, 103, 0));
}

#[test]
fn a_failed_sensor_needs_attention_until_it_is_back() {
    type Harm = fn(&mut crate::sensor::fake::State);
    let faults: [(Harm, _); 3] = [
        (|chip| chip.holds_data_for = 1, SensorFault::Bus),
        (|chip| chip.registers[0x0f] = 0xc7, SensorFault::WrongIdentity { found: 0xc7 }),
        (|chip| chip.registers[0x20] = 0x07, SensorFault::Silent),
    ];
    for (harm, fault) in faults {
        let chip = healthy();
        let mut rig = Rig::boot(flash_with_model(), &chip);
        rig.pass(1000);
        chip.state().power_on();
        for _ in 0..300 {
            harm(&mut chip.state());
            rig.pass(10);
        }
        assert_eq!((rig.showing(), rig.status().sensor_fault), (Condition::Fault, Some(fault)));

        chip.state().holds_data_for = 0;
        chip.state().power_on();
        assert_eq!(rig.watch(12)[0].status, Status::Gap);
        assert!(matches!(rig.showing(), Condition::Watching(_)));
        assert_eq!(rig.status().sensor_fault, None);
    }
}

#[test]
fn a_sensor_that_overruns_at_every_read_needs_attention() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.pass(1000);
    for _ in 0..10 {
        rig.stall(300);
        rig.pass(10);
    }
    assert_eq!(rig.showing(), Condition::Fault);
}

#[test]
fn one_bad_transfer_is_only_a_gap() {
    let chip = healthy();
    let mut rig = Rig::boot(flash_with_model(), &chip);
    rig.pass(1000);
    chip.state().nack_after = Some(1);
    assert_eq!(rig.watch(8)[0].status, Status::Gap);
    assert!(!rig.outside().shown.iter().any(|condition| condition.needs_attention()));
    assert_eq!(rig.status().counters.sensor_faults, 1);
}

#[test]
fn a_recording_at_other_settings_pauses_the_model_until_the_host_has_gone() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    let impossible = Topic::Samples(Settings { rate: 8, range: 0 });
    assert_eq!(rig.ask(&Request::Listen(impossible)), Err(Refusal::Unsupported));
    assert_eq!(rig.ask(&Request::Feed([0.0].into())), Err(Refusal::Unsupported));
    assert_eq!(rig.ask(&Request::FeedCounts([0, 0].into())), Err(Refusal::Unsupported));

    rig.ask(&Request::Listen(Topic::Samples(Settings { rate: 7, range: 0 }))).unwrap();
    rig.pass(1000);
    assert!(rig.showing() == Condition::Paused && rig.showing().needs_attention());
    let batches = batches(&mut rig);
    assert_eq!(batches.iter().map(|batch| batch.counts.len()).sum::<usize>(), 3 * 1343);
    assert!(batches.windows(2).all(|pair| {
        pair[1].seam == Seam::None
            && pair[1].first == pair[0].first + pair[0].counts.len() as u64 / 3
    }));

    rig.pass(LEASE_MS as u32);
    rig.heard.clear();
    rig.pass(1000);
    assert!(matches!(rig.showing(), Condition::Watching(_)));
    assert_eq!(rig.heard, []);
    assert!(!rig.outside().shown.contains(&Condition::Alarm));
}

#[test]
fn noise_is_counted_and_another_version_is_answered() {
    let mut rig = Rig::boot(Flash::blank(), &healthy());
    let mut host = misfit_core::link::Encoder::new(0);
    let frame = host.encode(&Request::Listen(Topic::Nothing)).unwrap();
    rig.outside().to_board.extend(&frame[4..]);
    assert_eq!(rig.status().counters.bad_frames, 0, "the reset cut that frame, and not the line");
    rig.outside().to_board.extend(b"AT+GMR\r\n");
    assert_eq!(rig.status().counters.bad_frames, 1);
    assert_eq!((rig.status().model, rig.showing()), (Err(Refusal::NoModel), Condition::Idle));

    let mut older_host = misfit_core::link::Encoder::new(0).of_version(1);
    rig.outside().to_board.extend(older_host.encode(&Request::Status).unwrap());
    rig.pass(10);
    assert_eq!(rig.heard, [Message::Hello, Message::Hello]);

    let from_a_later_host = misfit_core::link::Encoder::new(7).encode(&99u8).unwrap().to_vec();
    rig.outside().to_board.extend(from_a_later_host);
    rig.pass(10);
    assert_eq!(rig.heard[2..], [Message::Reply { to: 7, result: Err(Refusal::Unsupported) }]);
    rig.heard.clear();
    assert_eq!(rig.status().counters.bad_frames, 2, "that is no fault");
}

#[test]
fn a_learned_baseline_outlasts_the_power_and_can_be_forgotten() {
    let remounted = FakeChip::new(machine(23.0, 0.3));
    let settled = |rig: &mut Rig| {
        rig.pass(10 * WINDOW_MS);
        (rig.lesson_state(), rig.showing() == Condition::Alarm)
    };
    let mut rig = Rig::boot(flash_with_model(), &remounted);
    rig.pass(200 * WINDOW_MS);
    assert_eq!(settled(&mut rig), (LessonState::None, true), "it never learns unasked");

    rig.outside().pressed = Some(Button::Learn);
    rig.pass(30 * WINDOW_MS);
    assert_eq!(
        (rig.lesson_state(), rig.showing()),
        (LessonState::Running, Condition::LearningInAlarm)
    );
    rig.pass(11 * WINDOW_MS);
    assert_eq!(settled(&mut rig), (LessonState::Saved, false));

    let mut rig = Rig::boot(rig.power_off(), &remounted);
    assert_eq!(settled(&mut rig), (LessonState::Saved, false));
    remounted.state().signal = machine(71.0, 0.3);
    assert_eq!(settled(&mut rig), (LessonState::Saved, true));

    remounted.state().signal = machine(23.0, 0.3);
    rig.outside().pressed = Some(Button::Forget);
    assert_eq!(settled(&mut rig), (LessonState::None, true));
    assert_eq!(settled(&mut Rig::boot(rig.power_off(), &remounted)), (LessonState::None, true));
}

#[test]
fn a_baseline_that_flash_did_not_take_is_reported() {
    let flash = flash_with_model();
    let supply = flash.supply.clone();
    let mut rig = Rig::boot(flash, &healthy());
    supply.cut_after(3);
    assert_eq!((rig.relearn(), rig.status().counters.flash_faults), (LessonState::Unsaved, 1));
    assert_eq!(Rig::boot(rig.power_off(), &healthy()).lesson_state(), LessonState::None);
}

#[test]
fn a_lesson_does_not_hide_a_frozen_sensor() {
    let mut rig = Rig::boot(flash_with_model(), &FakeChip::new(|_| [0.0, 0.0, 1.0]));
    rig.begin_lesson(Order::Relearn { windows: 1000, force: false }, 60);
    assert_eq!(rig.verdicts().pop().unwrap().status, Status::Frozen);
    assert_eq!((rig.lesson_state(), rig.showing()), (LessonState::Running, Condition::Alarm));
}

#[test]
fn a_trend_over_its_level_shows_as_changed_and_leaves_the_pin_low() {
    let mut rig = Rig::boot(flash_with_model(), &healthy());
    rig.pass(100 * WINDOW_MS);
    assert!(matches!(rig.showing(), Condition::Watching(_)));
    let level = misfit_core::Score::from_bits(MODEL.contents().typical.to_bits() / 4);
    rig.push(&variant(|it| it.trend.level = level), None).unwrap();
    rig.pass(100 * WINDOW_MS);
    assert!(matches!(rig.showing(), Condition::Changed(_)) && !rig.showing().needs_attention());
}
