//! Learning from nothing, adding states, and lessons that can be trusted.

#[path = "../../device/src/bin/checks/learning.rs"]
mod transcript;

use misfit_core::{Detector, Error, LessonOutcome, Model};
use misfit_tests::Scratch;
use misfit_tests::firmware::run;
use misfit_tests::signals::{csv, noise, vibration};
use misfit_trainer::model::ModelFile;
use xtask::bench::Image;
use xtask::cross::Cpu;

use crate::board::{Virtual, assert_fails, in_alarm, monitor, recording, with_fan};

const BLANK: &str = "blank --channels x,y,z --rate 200 --full-scale 4 --window 64";

/// This many windows of 64 samples, with a hop of 32.
fn speed(hz: f64, windows: usize, seed: u64) -> Vec<[f64; 3]> {
    vibration(32 * (windows + 1), hz, seed)
}

/// A folder with the models `blank` and `trained`, which knows `low.csv`, and other recordings.
fn fan() -> Scratch {
    let scratch = Scratch::default();
    for (name, hz) in [("low", 17.0), ("medium", 41.0), ("high", 67.0), ("fault", 89.0)] {
        scratch.write(&format!("{name}.csv"), csv("x,y,z", speed(hz, 150, 1)));
        scratch.write(&format!("{name}-later.csv"), csv("x,y,z", speed(hz, 300, 2)));
    }
    scratch.run(&format!("{BLANK} -o blank"));
    scratch.run("train low.csv --rate 200 --window 64 -o trained");
    scratch
}

fn share_over(scratch: &Scratch, arguments: &str) -> f64 {
    let lines = scratch.score(arguments);
    lines.iter().filter(|line| line.anomaly).count() as f64 / lines.len() as f64
}

/// The score of each window, as the command prints it.
fn push(detector: &mut Detector, rows: &[[f64; 3]]) -> Vec<f64> {
    detector.reset();
    let verdicts = rows.iter().filter_map(|row| detector.push(&row.map(|g| g as f32)));
    verdicts.map(|verdict| verdict.score.to_string().parse().unwrap()).collect()
}

#[test]
fn a_blank_model_learns_states_that_come_one_after_another() {
    let scratch = fan();
    assert!(scratch.fail("score blank low.csv").contains("this model is blank"));
    let taught = scratch.run("adapt blank low.csv medium.csv high.csv -o taught");
    assert!(taught.stdout.contains("3 states") && taught.stderr.is_empty(), "{taught:?}");
    for (state, speed) in ["low", "medium", "high"].into_iter().enumerate() {
        assert!(share_over(&scratch, &format!("taught {speed}-later.csv")) < 0.03);
        let health = scratch.run(&format!("score taught {speed}-later.csv --fields state,warning"));
        assert!(health.stdout.lines().skip(1).all(|line| line == format!("{state},0")));
    }
    let fault = scratch.score("taught fault.csv");
    assert!(fault.iter().all(|line| line.anomaly && line.cause.contains("Hz")));
    assert_eq!(scratch.json("inspect taught --json")["learned_states"], 3);
    assert!(scratch.fail("encode taught low.csv").contains("has no autoencoder"));

    let cut_short = scratch.run("adapt blank low.csv medium.csv --windows 170 -o taught");
    assert!(cut_short.stderr.contains("there may be more"), "{cut_short:?}");
    assert!(scratch.fail("adapt blank low.csv --windows 10 -o taught").contains("at least 16"));
}

#[test]
fn adding_a_speed_keeps_the_others_and_their_sensitivity() {
    let scratch = fan();
    scratch.run("adapt blank low.csv -o self-taught");
    for model in ["trained", "self-taught"] {
        let added = scratch.run(&format!("adapt {model} high.csv --add --windows 60 -o added"));
        assert!(
            added.stderr.contains("differs grossly") && added.stderr.contains(" dB"),
            "{added:?}"
        );
        assert_eq!(
            scratch.score("added low-later.csv"),
            scratch.score(&format!("{model} low-later.csv"))
        );
        assert!(share_over(&scratch, "added high-later.csv") < 0.03);
        assert!(!scratch.run("score added high-later.csv --fields warning").stdout.contains('1'));
        assert_eq!(share_over(&scratch, "added medium.csv fault.csv"), 1.0);

        let again = scratch.run("adapt added high-later.csv --add -o again");
        assert!(again.stdout.contains("nothing") && again.stderr.is_empty(), "{again:?}");
        assert_eq!(scratch.score("again fault.csv"), scratch.score("added fault.csv"));
        scratch.run("tune added low-later.csv high-later.csv -o tuned");
    }
    let advice = scratch.try_run("tune trained high.csv -o tuned").stderr;
    assert!(advice.contains("`misfit adapt --add`"), "{advice}");
}

#[test]
fn it_says_when_there_is_no_room_left() {
    let scratch = fan();
    let refusal = scratch.fail(&format!("{BLANK} --bands 8 --ram 500 -o small"));
    let least = refusal.trim().rsplit(' ').next().unwrap();
    assert!(
        scratch
            .run(&format!("{BLANK} --bands 8 --ram {least} -o small"))
            .stdout
            .contains("of at most 4")
    );
    scratch.write("fifth.csv", csv("x,y,z", speed(54.0, 60, 3)));
    let full = scratch.run("adapt small low.csv medium.csv high.csv fault.csv fifth.csv -o full");
    assert!(full.stderr.contains("no room for more than 4"), "{full:?}");
    assert!(share_over(&scratch, "full low-later.csv") < 0.03);
    assert!(scratch.fail("adapt full fifth.csv --add -o more").contains("no room"));
}

#[test]
fn a_knock_is_not_learned_wherever_it_falls() {
    let scratch = fan();
    let louder = speed(17.0, 100, 4).into_iter().map(|[x, y, z]| [2.0 * x, y, z]);
    scratch.write("louder.csv", csv("x,y,z", louder));
    for start in [10, 150, 400, 600, 900, 1200] {
        let mut rows = speed(17.0, 40, 3);
        for (tick, row) in (0..20).map(f64::from).zip(&mut rows[start..]) {
            *row = row.map(|g| g + 0.9 * (-tick / 5.0).exp() * (1.9 * tick).cos());
        }
        scratch.write("knocked.csv", csv("x,y,z", rows));
        for model in ["trained", "blank"] {
            scratch.run(&format!("adapt {model} knocked.csv -o taught"));
            assert!(share_over(&scratch, "taught low-later.csv") < 0.05, "{model}, row {start}");
            assert!(share_over(&scratch, "taught louder.csv") > 0.9, "{model}, row {start}");
        }
    }
}

#[test]
fn a_long_lesson_keeps_the_threshold_and_its_floor() {
    let scratch = Scratch::default();
    let write = |name: &str, rows: usize, level: f64, size: f64, flicker: usize| {
        let mut noise = noise(rows as u64);
        let row = |index| [level + size * noise(), size * noise(), (512 + index % flicker) as f64];
        scratch.write(name, csv("x,y,z", (0..rows).map(row)));
    };
    write("train.csv", 5000, 0.0, 1.0, 1);
    scratch.run("train train.csv -o m");
    write("moved.csv", 20_000, 1.0, 1.0, 1);
    write("fault.csv", 1000, 6.0, 1.0, 1);
    scratch.run("adapt m moved.csv -o adapted");
    assert!(share_over(&scratch, "adapted moved.csv") < 0.02);
    assert!(share_over(&scratch, "adapted fault.csv") > 0.8);

    write("still.csv", 2000, 0.0, 0.01, 1);
    write("flicker.csv", 500, 0.0, 1.0, 2);
    let summary = scratch.run("adapt m still.csv -o adapted").stdout;
    let before = summary.split_once(" times the trained").unwrap().0;
    let ratio: f64 = before.rsplit(' ').next().unwrap().parse().unwrap();
    assert!((1.0..2.0).contains(&ratio), "{summary}");
    assert!(share_over(&scratch, "adapted flicker.csv") < 0.05);
}

#[test]
fn a_device_learns_the_commands_bits_and_restores_only_whole_ones() {
    let scratch = fan();
    for name in ["blank", "trained"] {
        let file = scratch.read(name);
        let model = Model::parse(&file).unwrap();
        let mut memory = vec![0xa5; model.learning_ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory).unwrap();
        assert!(push(&mut detector, &speed(67.0, 5, 1)).iter().all(|&score| score > 1.0));
        detector.learn(Some(150)).unwrap();
        push(&mut detector, &speed(67.0, 150, 1));
        assert_eq!(detector.lesson().unwrap().outcome, LessonOutcome::Learned);
        let stored = detector.baseline().unwrap().to_vec();

        scratch.write("stored", &stored);
        scratch.run(&format!("adapt {name} --baseline stored -o read-back"));
        scratch.run(&format!("adapt {name} high.csv --add -o adapted"));
        assert_eq!(scratch.read("read-back"), scratch.read("adapted"));
        let scores =
            Vec::from_iter(scratch.score("adapted high-later.csv").iter().map(|it| it.score));
        assert_eq!(push(&mut detector, &speed(67.0, 300, 2)), scores);

        detector.forget();
        for bit in 0..8 * stored.len() {
            let mut damaged = stored.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(
                detector.restore(&damaged).is_err()
                    && detector.restore(&stored[..bit / 8]).is_err()
            );
        }
        let mut padded = stored.clone();
        padded.resize(model.max_baseline_bytes(), 0);
        detector.restore(&padded).unwrap();
        assert_eq!(push(&mut detector, &speed(67.0, 300, 2)), scores);
    }

    let file = scratch.read("trained");
    let model = Model::parse(&file).unwrap();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    let too_small = Err(Error::MemoryTooSmall { needed: model.learning_ram_bytes() });
    assert_eq!(
        (detector.learn(None), detector.restore(&scratch.read("stored"))),
        (too_small, too_small)
    );
}

#[test]
fn a_baseline_without_a_checksum_cannot_silence_the_detector() {
    let old = include_bytes!("../../fixtures/models/v1/auto.misfit");
    let file = ModelFile::new(old.to_vec()).unwrap();
    let model = file.model();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    let mut released = vec![0; 4 * (model.feature_count() + 2)];
    released[..4].copy_from_slice(old.last_chunk::<4>().unwrap());
    assert_eq!(detector.restore(&released), Err(Error::Damaged));
    released[6] = 1;
    assert_eq!(detector.restore(&released), Ok(()));
}

#[test]
fn every_cpu_learns_the_same_bits() {
    let scratch = fan();
    let rows = [speed(41.0, 40, 1), speed(67.0, 30, 1)].concat();
    let counts = Vec::from_iter(rows.as_flattened().iter().map(|g| (g * 1024.0) as i16));
    let (mut inputs, mut expected) = (Vec::new(), String::new());
    for model in ["blank", "trained"] {
        transcript::write(&scratch.read(model), &counts, &mut expected).unwrap();
        inputs.extend([scratch.read(model), bytemuck::cast_slice(&counts).to_vec()]);
    }
    assert_eq!(expected.matches("outcome: Learned").count(), 4);
    assert_eq!(expected.matches(" states: 2").count(), 6);
    for cpu in Cpu::TESTED {
        assert_eq!(Image::check("learning", cpu, &inputs).unwrap(), expected, "{}", cpu.name());
    }
}

#[test]
fn a_board_is_taught_and_read_back() {
    let scratch = with_fan();
    scratch.run(&format!("{BLANK} -o blank"));
    scratch.write("faster.csv", recording(12_000, 47.0, 1.0, 3));
    for (model, flag) in [("blank", ""), ("fan.misfit", "--add")] {
        let board = Virtual::start(&scratch, &format!("faster.csv --model {model} --speed 20"));
        let learn = |flags: &str| format!("learn --port {} {flags}", board.port);
        assert_fails(&scratch, &learn("--save taught"), "has learned nothing");
        let taught = run(&scratch, &learn(flag));
        assert!(taught.stdout.contains("learned and saved"), "{taught:?}");
        assert_eq!(taught.stderr.contains("differs grossly"), model != "blank", "{taught:?}");
        assert_eq!(in_alarm(&monitor(&scratch, &board.port, 20)), 0);

        run(&scratch, &learn("--save taught"));
        assert!(share_over(&scratch, "taught faster.csv") < 0.03);
        assert_eq!(share_over(&scratch, "taught normal.csv") > 0.5, model == "blank");
    }
}

#[test]
fn another_machine_that_scatters_more_is_learned_without_blinding_the_model() {
    let scratch = fan();
    // No two of its windows shake alike.
    let machine = |windows, seed, scatter: f64| {
        let (mut noise, mut strength) = (noise(seed), 1.0);
        let rows =
            speed(19.0, windows, seed).into_iter().enumerate().map(move |(row, [x, y, z])| {
                strength = if row % 64 == 0 { (scatter * noise()).exp() } else { strength };
                [x * strength, y * strength, z]
            });
        csv("x,y,z", rows)
    };
    let mut outcomes = Vec::new();
    for scatter in (0..16).map(|step| 0.03 * f64::from(step)) {
        scratch.write("other.csv", machine(24, 1, scatter));
        let outcome = scratch.try_run("adapt trained other.csv -o adapted");
        let threshold =
            outcome.stdout.split_once(" times the trained").map(|it| it.0.rsplit(' ').next());
        assert!(threshold.flatten().is_none_or(|it| it.parse::<f64>().unwrap() < 3.0));
        if outcome.status == Some(0) {
            assert_eq!(share_over(&scratch, "adapted fault.csv"), 1.0, "{scatter}");
        }
        outcomes.push((outcome.status == Some(0), threshold.is_some()));
    }
    // It is shifted, then gets states of its own, and at last is refused.
    outcomes.dedup();
    assert_eq!(outcomes, [(true, true), (true, false), (false, false)]);
}
