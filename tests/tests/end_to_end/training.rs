//! What `misfit train` chooses, refuses and warns about.

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, noise, vibration};

fn with_fan() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("fan.csv", csv("x,y,z", vibration(30_000, 25.0, 1)));
    scratch
}

fn table(rows: usize, columns: usize, seed: u64) -> String {
    let mut noise = noise(seed);
    let header = Vec::from_iter((0..columns).map(|column| format!("f{column}"))).join(",");
    csv(&header, (0..rows).map(|_| Vec::from_iter((0..columns).map(|_| noise()))))
}

#[test]
fn the_example_needs_no_flags_and_tells_exercises_apart() {
    let scratch = Scratch::default();
    let summary = scratch.run("train wrist/train -o m").stdout;
    for said in [
        "ax, ay, az, wx, wy, wz",
        "50 Hz",
        "in float",
        "in int8",
        "needless alarms a month",
        "flash",
        "RAM",
    ] {
        assert!(summary.contains(said), "{said}: {summary}");
    }
    let figures =
        scratch.json("eval m --normal wrist/test/normal --anomaly wrist/test/anomaly --json");
    assert!(figures["auc"].as_f64().unwrap() > 0.99, "{figures}");
    let inside = scratch.json("inspect m --json");
    assert_eq!(
        (&inside["kind"], &inside["flash_bytes"]),
        (&"auto".into(), &scratch.read("m").len().into())
    );
}

#[test]
fn the_same_data_and_seed_give_the_same_bytes_on_any_number_of_threads() {
    let scratch = Scratch::default();
    for kind in ["auto", "ae --epochs 5"] {
        let train = |seed: u8, threads: &str| {
            let mut command =
                scratch.command(&format!("train wrist/train -o m --seed {seed} --kind {kind}"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            scratch.read("m")
        };
        assert_eq!(train(7, "1"), train(7, "3"));
        assert_ne!(train(7, "1"), train(8, "1"));
    }
}

#[test]
fn a_small_budget_is_kept_and_still_detects() {
    let scratch = with_fan();
    scratch.write("faster.csv", csv("x,y,z", vibration(2000, 45.0, 2)));
    scratch.run("train fan.csv --rate 200 --flash 2K --ram 2K -o m");
    let inside = scratch.json("inspect m --json");
    assert!(["flash_bytes", "ram_bytes"].iter().all(|key| inside[key].as_u64().unwrap() <= 2048));
    assert!(scratch.score("m faster.csv").iter().all(|line| line.anomaly));
}

#[test]
fn an_impossible_budget_names_one_that_works() {
    let scratch = with_fan();
    for (flags, limit) in
        [("", "--flash 100"), ("", "--ram 50"), ("--layers 32,8 --epochs 1", "--flash 1K")]
    {
        let train = format!("train fan.csv --rate 200 -o m {flags}");
        let message = scratch.fail(&format!("{train} {limit}"));
        let enough = message.split("needs ").nth(1).unwrap().split(';').next().unwrap();
        scratch.run(&format!("{train} {enough}"));
    }
}

#[test]
fn a_network_that_cannot_work_is_refused_before_it_trains() {
    let scratch = with_fan();
    // Either would train for hours.
    let train = "train fan.csv --rate 200 -o m --epochs 1000000 --layers";
    assert!(scratch.fail(&format!("{train} 512,64 --flash 16K")).contains("needs --flash"));
    assert!(
        scratch.fail(&format!("{train} {}", ["4096"; 9].join(","))).contains("million weights")
    );
}

#[test]
fn pca_takes_the_most_columns_that_a_model_can_have() {
    let scratch = Scratch::default();
    let mut noise = noise(5);
    let mut row = || Vec::from_iter((0..16_384).map(|_| format!("{:.1}", noise()))).join(",");
    scratch.write("wide.csv", Vec::from_iter((0..20).map(|_| row())).join("\n"));
    assert!(
        scratch.run("train wide.csv --kind pca --layers 4 -o m").stdout.contains("16384-4-16384")
    );
}

#[test]
fn each_sort_of_data_gets_its_own_front_end() {
    let scratch = with_fan();
    let mut noise = noise(3);
    scratch.write("sound.csv", csv("mic", (0..120_000).map(|_| [noise()])));
    scratch.write("tank.csv", csv("level", (0..500).map(|i| [(f64::from(i) / 30.0).sin()])));
    scratch.write("table.csv", table(300, 5, 4));
    for (data, window, feature) in [
        ("fan.csv --rate 200", 256, "z 95–100 Hz"),
        ("fan.csv --rate 200 --features stats", 256, "z kurtosis"),
        ("fan.csv --rate 200 --log-bands --bands 7", 256, "z 50–100 Hz"),
        ("fan.csv --window 8 --features raw", 8, "z[7]"),
        ("sound.csv --rate 16000", 2048, "8000 Hz"),
        ("sound.csv --rate 16000 --features mel", 2048, "8000 Hz frame 3"),
        ("tank.csv --rate 0.1", 1, "level"),
        ("table.csv", 1, "f4"),
    ] {
        scratch.run(&format!("train {data} -o m"));
        let inside = scratch.json("inspect m --json");
        let last = inside["features"].as_array().unwrap().last().unwrap().as_str().unwrap();
        assert!(inside["window"] == window && last.ends_with(feature), "{data}: {inside}");
    }
}

#[test]
fn several_states_are_normal_and_what_lies_between_them_is_not() {
    let scratch = Scratch::default();
    let states = |rows, seed| {
        let mut noise = noise(seed);
        let still =
            (0..rows).map(|_| [0.0, 0.0, 1.0].map(|g| g + (2.0 * noise()).round() / 1024.0));
        csv(
            "x,y,z",
            [Vec::from_iter(still), vibration(rows, 20.0, seed), vibration(rows, 70.0, seed + 1)]
                .concat(),
        )
    };
    scratch.write("train.csv", states(25_600, 1));
    scratch.write("again.csv", states(12_800, 5));
    scratch.write("between.csv", csv("x,y,z", vibration(3000, 45.0, 9)));
    scratch.run("train train.csv --rate 200 -o m");
    let again = scratch.score("m again.csv");
    assert!(again.iter().filter(|line| line.anomaly).count() <= 10);
    assert!(again.iter().all(|line| !line.alarm));
    assert!(scratch.score("m between.csv").iter().all(|line| line.anomaly));
}

#[test]
fn fewer_examples_than_features_give_a_model_or_a_clear_error() {
    let scratch = Scratch::default();
    scratch.write("wide.csv", table(12, 60, 5));
    for kind in ["auto", "pca", "svd", "ae --epochs 20"] {
        let warnings = scratch.run(&format!("train wide.csv --kind {kind} -o m")).stderr;
        assert!(
            warnings.contains("too little data") && warnings.contains("rows more"),
            "{warnings}"
        );
        assert!(scratch.score("m wide.csv").iter().all(|line| line.score < 2.0), "{kind}");
    }
    scratch.write("two.csv", table(2, 60, 5));
    assert!(scratch.fail("train two.csv -o m").contains("at least 4"));
}

#[test]
fn what_will_hurt_is_warned_about_and_clean_data_is_not() {
    let scratch = with_fan();
    for flags in ["", "--window 32 --bands 16"] {
        assert_eq!(scratch.run(&format!("train fan.csv --rate 200 -o m {flags}")).stderr, "");
    }
    let fan = vibration(30_000, 25.3, 1);
    let changed = |change: fn(usize, [f64; 3]) -> [f64; 3]| {
        csv("x,y,z", fan.iter().enumerate().map(|(i, row)| change(i, *row)))
    };
    scratch.write("short.csv", csv("x,y,z", &fan[..3000]));
    scratch.write("clipped.csv", changed(|_, [x, y, z]| [x.min(0.15), y, z]));
    scratch.write("constant.csv", changed(|_, [x, _, z]| [x, 0.0, z]));
    scratch.write("glitch.csv", changed(|i, [x, y, z]| [x, y, if i == 999 { 1e9 } else { z }]));
    scratch.write("marked.csv", csv("x,y,z,label", fan.iter().map(|&[x, y, z]| [x, y, z, 0.0])));
    for day in 0..5 {
        scratch.write(
            &format!("week/{day}.csv"),
            csv("x,y,z", vibration(6000, if day == 3 { 60.0 } else { 25.0 }, day)),
        );
    }
    for (data, warning) in [
        ("short.csv --rate 200", " s more"),
        ("clipped.csv --rate 200", "clipped at the end of the sensor's range: x;"),
        ("constant.csv --rate 200", "constant in the training data: y;"),
        ("glitch.csv --rate 200", "1 wild reading of z (1000000000.0): glitch.csv (row 999)"),
        ("glitch.csv --rate 200 --keep-all", "beside the others, so 2 windows were left out"),
        ("week --rate 200", "3.csv: unlike every other recording"),
        ("short.csv", "give --rate"),
        ("marked.csv --rate 200", "give --label label"),
        ("fan.csv --rate 200 --epochs 5", "--epochs has no effect"),
        ("fan.csv --rate 200 --kind pca --layers 1 --epochs 5", "--epochs has no effect"),
        ("fan.csv --rate 200 --window 32 --bands 17", "room for only 16;"),
    ] {
        let warnings = scratch.run(&format!("train {data} -o m")).stderr;
        assert!(warnings.contains(warning) && warnings.lines().count() == 1, "{data}: {warnings}");
    }
}

#[test]
fn rows_that_are_marked_as_faults_are_not_learned() {
    let scratch = Scratch::default();
    let marked =
        |hz, mark| vibration(4000, hz, 1).into_iter().map(move |[x, y, z]| [x, y, z, mark]);
    scratch.write("fault.csv", csv("x,y,z,fault", marked(60.0, 1.0)));
    scratch.write("both.csv", csv("x,y,z,fault", marked(25.0, 0.0).chain(marked(60.0, 1.0))));
    let is_caught = || scratch.score("m fault.csv").iter().all(|line| line.anomaly);

    let trained = scratch.run("train both.csv --rate 200 --anomaly fault.csv --window 64 -o m");
    assert!(trained.stdout.contains("4000 labelled anomalous left out") && is_caught());
    assert!(!trained.stderr.contains("--label"), "{trained:?}");
    scratch.run("train both.csv --rate 200 --window 64 --label none -o m");
    assert!(!is_caught());
    assert!(scratch.fail("train fault.csv --rate 200 -o m").contains("--label none"));
}

#[test]
fn a_few_saved_alarms_cast_no_doubt_on_the_recording_beside_them() {
    let scratch = Scratch::default();
    scratch.write("normal.csv", csv("x,y,z", vibration(20_000, 25.0, 1)));
    for alarm in 0..2 {
        scratch.write(&format!("alarms/{alarm}.csv"), csv("x,y,z", vibration(64, 61.0, alarm)));
    }
    let trained = scratch.run("train normal.csv alarms --rate 200 --window 64 --keep-all -o m");
    assert_eq!(trained.stderr, "");
}

#[test]
fn runs_that_differ_are_pointed_out_and_like_ones_are_not() {
    let scratch = Scratch::default();
    for (step, differ) in [(0.0, false), (15.0, true)] {
        for run in 0..5u8 {
            let rows = vibration(6000, 20.0 + step * f64::from(run), run.into());
            scratch.write(&format!("runs/{run}.csv"), csv("x,y,z", rows));
        }
        assert_eq!(
            scratch.run("train runs --rate 200 -o m").stdout.contains("they differ"),
            differ
        );
    }
}

#[test]
fn rows_labelled_anomalous_are_not_learned() {
    let scratch = Scratch::default();
    let mut noise = noise(6);
    let rows = (0..1000)
        .map(|i| f64::from(u8::from(i % 4 == 0)))
        .map(|bad| [noise() + 9.0 * bad, noise(), bad]);
    scratch.write("marked.csv", csv("a,b,fault", rows));
    assert!(
        scratch
            .run("train marked.csv --label fault -o m")
            .stdout
            .contains("250 labelled anomalous")
    );
    assert!(scratch.score("m marked.csv").iter().step_by(4).all(|line| line.anomaly));
}

#[test]
fn a_failed_command_loses_nothing() {
    let scratch = with_fan();
    let data = scratch.read("fan.csv");
    assert!(scratch.fail("train fan.csv -o ./fan.csv").contains("also an input"));
    assert_eq!(scratch.read("fan.csv"), data);
    scratch.write("m", "the old model");
    scratch.fail("train fan.csv --flash 10 -o m");
    assert_eq!(scratch.read("m"), b"the old model");
}

#[test]
fn wrong_usage_is_status_two() {
    let scratch = Scratch::default();
    for flags in [
        "--alarm 5/4",
        "--false-alarms 2",
        "--window 0",
        "--flash big",
        "--kind pca --noise mask:0.1",
    ] {
        assert_eq!(
            scratch.try_run(&format!("train wrist/train -o m {flags}")).status,
            Some(2),
            "{flags}"
        );
    }
}

#[test]
fn a_copy_of_a_recording_is_left_out() {
    let scratch = Scratch::default();
    scratch.run("train wrist/train -o expected");
    let outcome = scratch.run("train wrist/train wrist/train/pendulum_person02_left.csv -o got");
    assert!(outcome.stderr.contains("since it holds the same as"), "{outcome:?}");
    assert_eq!(scratch.read("got"), scratch.read("expected"));
}

#[test]
fn a_model_never_replaces_a_recording() {
    let scratch = Scratch::default();
    let recording = csv("x,y,z", vibration(500, 25.0, 1));
    ["a.csv", "b.csv", "piped"].iter().for_each(|name| scratch.write(name, &recording));
    assert!(scratch.fail("train -o a.csv b.csv").contains("a.csv is not a model"));
    let piped = std::fs::File::open(scratch.path("piped")).unwrap();
    let output = scratch.command("train - -o piped").stdin(piped).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("also an input"));
    assert!(["a.csv", "piped"].iter().all(|name| scratch.read(name) == recording.as_bytes()));

    for _ in 0..2 {
        scratch.run("train a.csv -o fan.model");
    }
}

#[test]
fn the_centres_can_be_limited_and_a_name_keeps_its_inch_mark() {
    let scratch = Scratch::default();
    scratch.write("t.csv", table(200, 3, 1).replace("f1,f2", r#"pipe 5", "f2""#));
    let summary = scratch.run("train t.csv --centres 7 -o m").stdout;
    assert!(summary.contains("nearest of 7 centres"), "{summary}");
    assert!(summary.contains("f0, pipe 5\", f2\n"), "{summary}");
}
