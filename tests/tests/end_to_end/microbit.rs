//! The micro:bit's own image, as `misfit flash` writes it, on the model of the board in Renode.
//!
//! Renode is slow to start, so one board goes through every stage in turn.

use std::fs;
use std::path::Path;

use misfit_tests::firmware::{run, try_run};
use misfit_tests::renode::Microbit;
use misfit_tests::{Scratch, signals};
use misfit_trainer::device::{Board, REAL};
use serde_json::Value;
use xtask::setup::{self, Program};

use crate::board::{in_alarm, monitor};
use crate::kept_alarms::{assert_scores_alike, saved_alarms};

const IDLE: &str = "...../...../..#../...../.....";
const LEARNING: &str = "..#../..#../..#../..#../..#..";
const SETTLED: &str = ".#.#./.#.#./.#.#./.#.#./.#.#.";
const ALARM: &str = "#####/#####/#####/#####/#####";
const LEARNING_IN_ALARM: &str = "##.##/##.##/##.##/##.##/##.##";
const REFUSED: &str = "#####/...../#####/...../#####";
const FAULT: &str = "#...#/...../...../...../#...#";
/// `PerformanceInMips` in the model.
const INSTRUCTIONS_A_SECOND: f64 = 43e6;

/// A board, and the folder that its commands run in.
struct Bench {
    board: Microbit,
    scratch: Scratch,
}

impl Bench {
    #[track_caller]
    fn misfit(&self, arguments: &str) -> String {
        let outcome = run(&self.scratch, &format!("{arguments} --port port"));
        outcome.stderr + &outcome.stdout
    }

    #[track_caller]
    fn refusal(&self, arguments: &str) -> String {
        let outcome = try_run(&self.scratch, &format!("{arguments} --port port"));
        assert_eq!(outcome.status, Some(1), "{outcome:?}");
        outcome.stderr
    }

    /// The board stands still meanwhile, which leaves the processor to the trainer.
    fn train(&mut self, arguments: &str) {
        self.board.run("pause");
        self.scratch.run(&format!("train {arguments}"));
        self.board.run("start");
    }

    fn shake(&mut self, name: &str) {
        self.board.play("sensor", &self.scratch.path(name));
    }

    fn reset(&mut self) {
        self.board.run("machine RequestReset");
        self.board.pass(0.5);
    }

    fn program(&mut self, arguments: &str) {
        run(&self.scratch, &format!("flash {arguments} -o board.hex"));
        self.board.program(&self.scratch.path("board.hex"));
    }

    /// Waits for a picture, and checks edge pin 0 against it.
    #[track_caller]
    fn shows(&mut self, picture: &str) {
        self.board.wait_for_leds(picture, |leds| leds == picture);
        assert_eq!(
            self.board.is("pins Ring0"),
            [ALARM, LEARNING_IN_ALARM, REFUSED, FAULT].contains(&picture)
        );
    }

    #[track_caller]
    fn watches(&mut self) {
        // The bottom row, and one more for each level below danger.
        let is_watching = |leds: &str| leds.starts_with("...../...../") && leds.contains("/#");
        self.board.wait_for_leds("it watches", is_watching);
        assert!(!self.board.is("pins Ring0"));
    }

    /// Has it watch for some windows, with no alarm and nothing to warn of.
    #[track_caller]
    fn is_quiet_for(&self, windows: usize) {
        let said = self.misfit(&format!("monitor --windows {windows}"));
        let verdicts = said.lines().filter(|line| line.contains(r#""event":"verdict""#));
        let is_quiet = |line: &&str| line.contains(r#""alarm":false"#) && line.contains(r#""ok""#);
        assert_eq!(verdicts.filter(is_quiet).count(), windows, "{said}");
        assert!(!said.contains("warning: "), "{said}");
    }

    /// The share of two seconds in which the processor executes nothing. It is printed, for the docs.
    fn sleep_share(&mut self, what: &str) -> f64 {
        let [before, after] = [0.0, 2.0].map(|seconds| {
            self.board.pass(seconds);
            self.board.run("pause");
            let seen = (self.board.count("cpu ExecutedInstructions") as f64, self.board.seconds);
            self.board.run("start");
            seen
        });
        let share = 1.0 - (after.0 - before.0) / INSTRUCTIONS_A_SECOND / (after.1 - before.1);
        println!("asleep for {:.1} % of the time while it watches {what}", 100.0 * share);
        share
    }
}

/// A machine as the accelerometer feels it in its 2 g range, with `gravity` on the z axis.
fn machine(rate_hz: f64, rows: usize, tone: f64, gravity: f64) -> String {
    let rows = signals::vibration(rows, tone, 1).into_iter().zip(0..);
    let counted = |g: f64| (g / 0.0039).round() * 39.0 / 1e4;
    let row = |([x, y, z], row): ([f64; 3], u32)| {
        [f64::from(row) / rate_hz, counted(x), counted(y), counted(z + gravity - 1.0)]
    };
    signals::csv("# full scale: 2 g\ntime,x,y,z", rows.map(row))
}

#[test]
#[ignore = "slow: `cargo xtask release renode` runs it"]
fn the_image_works_on_the_model_of_the_board() {
    let scratch = Scratch::default();
    scratch.write("normal.csv", machine(400.0, 40_000, 23.0, 1.0));
    scratch.write("fault.csv", machine(400.0, 40_000, 71.0, 1.0));
    scratch.write("remounted.csv", machine(400.0, 40_000, 23.0, 0.5));
    run(&scratch, "flash -o board.hex");
    let mut bench = Bench { board: Microbit::start(&scratch, "board.hex"), scratch };
    bench.shake("normal.csv");

    type Stage = fn(&mut Bench);
    let stages: [(&str, Stage); _] = [
        ("start", it_starts_as_the_makers_advise),
        ("out of the box", the_buttons_alone_teach_it),
        ("capture and push", a_capture_trains_a_model_that_is_pushed_without_loss),
        ("alarm", an_alarm_lights_the_leds_and_outlasts_a_reset),
        ("buttons", the_buttons_relearn_and_forget),
        ("danger", danger_is_acknowledged_and_learned_only_by_force),
        ("sensor faults", a_sensor_that_fails_or_drifts_needs_attention),
        ("pace", it_keeps_up_with_long_windows_and_refuses_what_it_cannot),
        ("microphone", the_microphone_records_in_bursts_and_a_voice_raises_the_alarm),
        ("signatures", a_board_with_a_key_takes_only_a_signed_model),
    ];
    for (name, stage) in stages {
        println!("{name}, from {:.0} s of the board's time", bench.board.seconds);
        stage(&mut bench);
        assert_eq!(bench.board.errors(), [""; 0]);
    }
    let board = &mut bench.board;
    let counts = ["uart0 Overruns", "twim0 CutShort", "nvmc WholeErases", "pins MostRowsLit"];
    assert_eq!(counts.map(|count| board.count(count)), [0, 0, 0, 1]);
    let spare = board.count("paint Untouched");
    println!("{spare} bytes of stack were never used, in {:.0} s", board.seconds);
    assert!(spare > 2048);
}

fn it_starts_as_the_makers_advise(bench: &mut Bench) {
    bench.shows(IDLE);
    let wanted = ["nvmc CacheOn", "pins LedsHaveHighDrive", "pins MicrophonePowered"];
    assert_eq!(wanted.map(|property| bench.board.is(property)), [true, true, false]);
    let mut host = Board::open(bench.scratch.path("port").to_str().unwrap()).unwrap();
    assert_eq!(host.offers().unwrap(), (REAL[0].board.offers)());
}

fn the_buttons_alone_teach_it(bench: &mut Bench) {
    assert!(bench.refusal("monitor").contains("knows nothing yet"));
    bench.board.press("A", 1.2);
    bench.shows(LEARNING);
    bench.shows(SETTLED);
    bench.board.press("A", 0.2);
    bench.watches();
    bench.shake("fault.csv");
    bench.shows(ALARM);

    // That is normal too.
    bench.board.press("AB", 1.2);
    bench.shows(LEARNING_IN_ALARM);
    bench.watches();
    bench.reset();
    bench.is_quiet_for(12);
    bench.shake("normal.csv");
    bench.reset();
    bench.is_quiet_for(12);
    bench.program("");
    bench.shows(IDLE);
}

fn a_capture_trains_a_model_that_is_pushed_without_loss(bench: &mut Bench) {
    let report = bench.misfit("capture --seconds 8 -o got.csv");
    assert!(report.contains("at 400 Hz, measured 400 Hz; none lost"), "{report}");
    let values = |name: &str| -> Vec<f32> {
        let text = String::from_utf8(bench.scratch.read(name)).unwrap();
        let rows = text.lines().filter(|line| !line.starts_with(['#', 't']));
        let cells = rows.flat_map(|line| line.split(',').skip(1));
        cells.map(|cell| cell.parse().unwrap()).collect()
    };
    let (got, played) = (values("got.csv"), values("normal.csv"));
    assert!(got.len() == 3 * 3200 && played.windows(got.len()).any(|stretch| stretch == got));

    bench.train("got.csv --window 64 --hop 16 --alarm 8/10 -o fan.misfit");
    bench.board.run("sensor Overwritten 0");
    bench.misfit("push fan.misfit");
    bench.is_quiet_for(12);
    bench.watches();
    assert_eq!(bench.board.count("sensor Overwritten"), 0);
}

fn an_alarm_lights_the_leds_and_outlasts_a_reset(bench: &mut Bench) {
    bench.shake("fault.csv");
    bench.shows(ALARM);
    assert_eq!(in_alarm(&monitor(&bench.scratch, "port", 3)), 3);
    bench.shake("normal.csv");
    bench.watches();
    assert_eq!(bench.board.count("sensor Overwritten"), 0, "keeping the alarm lost no sample");

    bench.reset();
    bench.watches();
    let alarms = saved_alarms(&bench.scratch, "port");
    assert_eq!((alarms.len(), &alarms[0]["seconds_ago"]), (1, &Value::Null));
    assert_scores_alike(&bench.scratch, "fan.misfit", &alarms[0]);
}

fn the_buttons_relearn_and_forget(bench: &mut Bench) {
    bench.shake("remounted.csv");
    bench.shows(ALARM);
    bench.board.press("A", 1.2);
    bench.shows(LEARNING_IN_ALARM);
    bench.watches();
    bench.is_quiet_for(10);
    bench.board.press("B", 1.2);
    bench.shows(ALARM);
    bench.shake("normal.csv");
    bench.watches();
}

fn danger_is_acknowledged_and_learned_only_by_force(bench: &mut Bench) {
    bench.scratch.write("failing.csv", crate::board::failing(40_000, 400.0));
    bench.shake("failing.csv");
    bench.shows(ALARM);
    bench.board.press("A", 1.2);
    bench.shows(REFUSED);
    bench.shows(ALARM);
    bench.board.press("B", 0.2);
    bench.board.wait_for_leds("danger", |leds| leds.starts_with("...../#"));
    assert!(!bench.board.is("pins Ring0"));
    bench.board.press("A", 10.5);
    bench.board.wait_for_leds("normal", |leds| leds.starts_with("...../...../...../...../#"));
    bench.shake("normal.csv");
    bench.board.press("B", 1.2);
    bench.reset();
}

fn a_sensor_that_fails_or_drifts_needs_attention(bench: &mut Bench) {
    for (harm, cure, warning) in [
        ("sensor Present false", "sensor Present true", "the sensor does not answer"),
        ("pins SdaStuck true", "pins SdaStuck false", "the sensor's bus is stuck"),
        ("sensor Drift 1.2", "sensor Drift 1.02", "Hz and the model needs 400 Hz"),
    ] {
        bench.board.run(harm);
        bench.shows(FAULT);
        let said = bench.misfit("monitor --windows 0");
        assert!(said.contains(warning), "{said}");
        bench.board.run(cure);
        bench.watches();
    }
    bench.board.run("sensor Drift 1");
    bench.reset();
}

fn it_keeps_up_with_long_windows_and_refuses_what_it_cannot(bench: &mut Bench) {
    bench.train("normal.csv -o usual.misfit");
    bench.misfit("push usual.misfit");
    bench.watches();
    assert!(bench.sleep_share("vibration at 400 Hz") > 0.9);

    bench.scratch.write("fast.csv", machine(1344.0, 100_000, 23.0, 1.0));
    bench.shake("fast.csv");
    let long = "fast.csv --window 4096 --ram 48K";
    bench.train(&format!("{long} --hop 512 -o long.misfit"));
    bench.misfit("push long.misfit");
    bench.board.run("sensor Overwritten 0");
    bench.is_quiet_for(3);

    bench.scratch.write("short.csv", machine(1344.0, 12_000, 23.0, 1.0));
    bench.train("short.csv --window 4096 --ram 48K --hop 16 --kind pca -o slow.misfit");
    let refusal = bench.refusal("push slow.misfit");
    assert!(refusal.contains("ms, and it has 5.95 ms for one"), "{refusal}");
    let took_ms = refusal.split_once("a window took ").unwrap().1.split(' ').next().unwrap();
    let estimate =
        &bench.scratch.json("inspect slow.misfit --json")["estimated_seconds_per_window"];
    let ratio = 1000.0 * estimate.as_f64().unwrap() / took_ms.parse::<f64>().unwrap();
    assert!((0.33..3.0).contains(&ratio), "{estimate} s estimated, and it took {took_ms} ms");
    let said = bench.misfit("monitor --windows 1");
    assert!(said.contains("refused models 1") && !said.contains("gaps"), "{said}");
    assert_eq!(bench.board.count("sensor Overwritten"), 0);
    bench.reset();
}

fn the_microphone_records_in_bursts_and_a_voice_raises_the_alarm(bench: &mut Bench) {
    const HEADER_BYTES: usize = 44;
    setup::programs(&[Program::ALSA_SOUNDS]).unwrap();
    let sounds = Path::new("/usr/share/sounds/alsa");
    let [mut mixed, voice] =
        ["Noise.wav", "Front_Center.wav"].map(|it| fs::read(sounds.join(it)).unwrap());
    let voice = voice[HEADER_BYTES..].as_chunks().0.iter().map(|&it| i16::from_le_bytes(it));
    for (sample, voice) in mixed[HEADER_BYTES..].as_chunks_mut().0.iter_mut().zip(voice) {
        *sample = i16::from_le_bytes(*sample).saturating_add(voice).to_le_bytes();
    }
    bench.scratch.write("voice.wav", mixed);

    bench.board.play("microphone", &sounds.join("Noise.wav"));
    let report = bench.misfit("capture --channel sound --seconds 2 -o sound.csv");
    assert!(report.contains("at 16000 Hz in 2 bursts; none lost"), "{report}");
    let text = String::from_utf8(bench.scratch.read("sound.csv")).unwrap();
    assert!(text.starts_with("# full scale: 1 FS\n# count size: 0.00012207031\ntime,sound\n"));
    let values = text.lines().skip(3).map(|row| row.split_once(',').unwrap().1.parse().unwrap());
    let first: Vec<f64> = values.take(1600).collect();
    let mean = |power: i32| first.iter().map(|value| value.powi(power)).sum::<f64>() / 1600.0;
    assert!(mean(1).abs() < 0.002, "the bias has settled and is gone: {}", mean(1));
    // The recording's RMS is 0.032, and the model's microphone and the ADC pass 0.94 of it.
    assert!((0.02..0.04).contains(&mean(2).sqrt()), "{}", mean(2).sqrt());

    bench.train("sound.csv --window 1024 --alarm 4/5 -o sound.misfit");
    bench.misfit("push sound.misfit");
    bench.is_quiet_for(40);
    assert!(bench.sleep_share("sound") > 0.7);
    bench.board.play("microphone", &bench.scratch.path("voice.wav"));
    bench.board.wait_for_leds("the alarm is on", |leds| leds == ALARM);
    bench.board.play("microphone", &sounds.join("Noise.wav"));
    bench.watches();
    let alarms = saved_alarms(&bench.scratch, "port");
    assert_scores_alike(&bench.scratch, "sound.misfit", alarms.last().unwrap());

    bench.shake("normal.csv");
    bench.misfit("push fan.misfit");
    bench.watches();
    assert!(!bench.board.is("pins MicrophonePowered"));
}

fn a_board_with_a_key_takes_only_a_signed_model(bench: &mut Bench) {
    bench.scratch.run("keygen ours");
    bench.scratch.run("keygen theirs");
    bench.program("usual.misfit --key ours.pub");
    bench.watches();
    assert!(bench.refusal("push fan.misfit").contains("only signed models"));
    bench.scratch.run("sign fan.misfit --key theirs");
    assert!(bench.refusal("push fan.misfit").contains("signature is not of this file"));
    bench.scratch.run("sign fan.misfit --key ours");
    let pushed = bench.misfit("push fan.misfit");
    let id = &bench.scratch.json("inspect fan.misfit --json")["id"];
    assert!(pushed.contains(id.as_str().unwrap()), "{pushed}");
    bench.reset();
    bench.is_quiet_for(3);
}
