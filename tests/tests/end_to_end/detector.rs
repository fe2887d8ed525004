//! The library as firmware uses it, with a model from the real trainer.

use std::sync::LazyLock;

use misfit_core::internals::Contents;
use misfit_core::{Detector, Error, Model, Status, Verdict};
use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration};
use misfit_trainer::model::ModelFile;

const FLAGS: &str = "--rate 200 --window 128 --hop 128";

static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = Scratch::default();
    scratch.write("fan.csv", csv("x,y,z", vibration(50_000, 25.0, 1)));
    scratch.run(&format!("train fan.csv {FLAGS} -o m"));
    scratch.read("m")
});

fn with_detector<T>(file: &[u8], test: impl FnOnce(&mut Detector) -> T) -> T {
    let model = Model::parse(file).unwrap();
    test(&mut Detector::new(&model, &mut vec![0xaa; model.learning_ram_bytes()]).unwrap())
}

fn verdicts(detector: &mut Detector, rows: &[[f64; 3]]) -> Vec<Verdict> {
    rows.iter().filter_map(|row| detector.push(&row.map(|g| g as f32))).collect()
}

/// `windows` windows of a fan at `hz`, from a sensor that has been turned on its side.
fn remounted(windows: usize, hz: f64, seed: u64) -> Vec<[f64; 3]> {
    vibration(128 * windows, hz, seed).into_iter().map(|[x, y, z]| [z, 1.5 * x, y]).collect()
}

fn count_over(verdicts: &[Verdict]) -> usize {
    verdicts.iter().filter(|verdict| verdict.anomalous).count()
}

#[test]
fn the_stated_memory_works_at_any_address_and_a_byte_less_is_refused() {
    let rows = vibration(512, 31.0, 2);
    let expected = with_detector(&FILE, |detector| verdicts(detector, &rows));
    for shift in 0..4 {
        let shifted = [&vec![0; shift], &FILE[..]].concat();
        let model = Model::parse(&shifted[shift..]).unwrap();
        let needed = model.ram_bytes();
        let memory = &mut vec![0x55; needed + shift][shift..];
        assert_eq!(model.self_test(memory), Ok(()));
        assert_eq!(verdicts(&mut Detector::new(&model, memory).unwrap(), &rows), expected);
        assert_eq!(
            Detector::new(&model, &mut memory[1..]).err(),
            Some(Error::MemoryTooSmall { needed })
        );
    }
}

#[test]
fn counts_give_the_verdicts_of_their_readings() {
    let rows = vibration(2000, 27.0, 3);
    let counted = with_detector(&FILE, |detector| {
        detector.set_count_size(1.0 / 1024.0).unwrap();
        Vec::from_iter(
            rows.iter().filter_map(|row| detector.push_counts(&row.map(|g| (g * 1024.0) as i32))),
        )
    });
    assert_eq!(counted, with_detector(&FILE, |detector| verdicts(detector, &rows)));

    let per_g = [1024.0, 4096.0, 2048.0];
    let counted_apart = with_detector(&FILE, |detector| {
        assert_eq!(detector.set_count_sizes(&[1.0]), Err(Error::WrongLength { expected: 3 }));
        detector.set_count_sizes(&per_g.map(|counts| 1.0 / counts as f32)).unwrap();
        let counts = |row: &[f64; 3]| [0, 1, 2].map(|axis| (row[axis] * per_g[axis]) as i32);
        Vec::from_iter(rows.iter().filter_map(|row| detector.push_counts(&counts(row))))
    });
    assert_eq!(counted_apart, counted);
}

#[test]
fn a_knock_during_a_lesson_does_not_hide_later_faults() {
    with_detector(&FILE, |detector| {
        let mut lesson = vibration(128 * 40, 25.0, 7);
        lesson[128 * 30..][..150].iter_mut().step_by(3).for_each(|row| row[0] += 0.8);
        detector.relearn(40);
        verdicts(detector, &lesson);
        assert!(detector.baseline().is_some());
        assert_eq!(count_over(&verdicts(detector, &vibration(128 * 20, 33.0, 9))), 20);
    });
}

#[test]
fn misuse_is_never_reported_as_normal() {
    with_detector(&FILE, |detector| {
        let unsized_counts = (0..128).find_map(|_| detector.push_counts(&[0, 0, 1024]));
        let too_few = (0..128).find_map(|_| detector.push(&[0.0, 0.0]));
        for verdict in [unsized_counts, too_few].map(Option::unwrap) {
            assert_eq!((verdict.status, verdict.anomalous), (Status::Invalid, true));
        }
    });
}

#[test]
fn a_score_depends_on_its_own_window_alone() {
    let rows = [vibration(512, 60.0, 4), vibration(512, 25.0, 5)].concat();
    let together = with_detector(&FILE, |detector| verdicts(detector, &rows));
    for (window, verdict) in rows.chunks(128).zip(together) {
        assert_eq!(
            with_detector(&FILE, |detector| verdicts(detector, window))[0].score,
            verdict.score
        );
    }
}

#[test]
fn the_self_test_notices_other_arithmetic() {
    let file = ModelFile::new(FILE.clone()).unwrap();
    let Contents { network, .. } = file.contents();
    let mut bytes = FILE.clone();
    // One of the encoder's first weights, as a faulty kernel would misread it.
    let weight = bytes.windows(32).position(|it| it == &network.encoder.bytes()[..32]).unwrap() + 9;
    bytes[weight] ^= 0x10;
    misfit_core::internals::seal(&mut bytes);
    let model = Model::parse(&bytes).unwrap();
    assert_ne!(misfit_core::internals::contents(&model).network, network);
    assert_eq!(model.self_test(&mut vec![0; model.ram_bytes()]), Err(Error::SelfTestFailed));
}

#[test]
fn relearning_forgives_a_new_mounting_and_still_sees_faults() {
    let baseline = with_detector(&FILE, |detector| {
        assert_eq!(count_over(&verdicts(detector, &remounted(100, 25.0, 6))), 100);
        assert_eq!(detector.baseline(), None);
        detector.relearn(40);
        let lesson = verdicts(detector, &remounted(40, 25.0, 7));
        assert!(lesson.iter().all(|verdict| verdict.status == Status::Learning));
        // The alarm holds until the lesson has ended well.
        assert!(lesson[38].alarm && !lesson[39].alarm);
        detector.baseline().unwrap().to_vec()
    });
    with_detector(&FILE, |detector| {
        assert_eq!(detector.restore(&baseline[4..]), Err(Error::ForeignBaseline));
        detector.restore(&baseline).unwrap();
        let over = count_over(&verdicts(detector, &remounted(200, 25.0, 8)));
        assert!(over <= 20, "{over} is more than a tenth");
        assert_eq!(count_over(&verdicts(detector, &remounted(20, 45.0, 9))), 20);
        detector.forget();
        assert_eq!(count_over(&verdicts(detector, &remounted(20, 25.0, 8))), 20);
    });
}

#[test]
fn adapt_writes_the_model_that_the_device_becomes() {
    let scratch = Scratch::default();
    let (lesson, later) = (remounted(40, 25.0, 7), remounted(30, 26.0, 8));
    scratch.write("m", &*FILE);
    scratch.write("lesson.csv", csv("x,y,z", &lesson));
    scratch.run("adapt m lesson.csv -o adapted");
    let on_device = with_detector(&FILE, |detector| {
        detector.relearn(40);
        verdicts(detector, &lesson);
        verdicts(detector, &later)
    });
    let on_host = with_detector(&scratch.read("adapted"), |detector| verdicts(detector, &later));
    // The file has one gain where the device has two, which may round differently.
    let agree = |(a, b): (&Verdict, &Verdict)| a.score.to_bits().abs_diff(b.score.to_bits()) <= 2;
    assert!(on_host.len() == 30 && on_device.iter().zip(&on_host).all(agree));
}
