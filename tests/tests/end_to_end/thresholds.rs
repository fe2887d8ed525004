//! Choosing by known faults: `eval`'s table, `tune --threshold` and `train --anomaly`.

use std::f64::consts::TAU;

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, noise, vibration};

/// A folder with `m`, trained on unit noise; `good.csv`, which is alike; and `bad.csv`, which is not.
fn trained() -> Scratch {
    let (scratch, mut noise) = (Scratch::default(), noise(1));
    for (name, size) in [("train.csv", 1.0), ("good.csv", 1.0), ("bad.csv", 4.0)] {
        scratch.write(name, csv("x,y", (0..1000).map(|_| [size * noise(), noise()])));
    }
    scratch.run("train train.csv -o m");
    scratch
}

const BOTH: &str = "--normal good.csv --anomaly bad.csv";

#[test]
fn each_line_of_the_table_is_what_tuning_to_it_gives() {
    let scratch = trained();
    let table = &scratch.json(&format!("eval m {BOTH} --json"))["thresholds"];
    assert_eq!(table.as_array().unwrap().len(), 8);
    for line in table.as_array().unwrap() {
        scratch.run(&format!("tune m --threshold {} -o tuned", line["threshold"]));
        let tuned = scratch.json(&format!("eval tuned {BOTH} --json"));
        for key in ["false_alarm_rate", "detection_rate"] {
            let difference = tuned[key].as_f64().unwrap() - line[key].as_f64().unwrap();
            assert!(difference.abs() < 0.002, "{line}: {key} is {}", tuned[key]);
        }
    }
    let text = scratch.run(&format!("eval m {BOTH}")).stdout;
    assert!(text.contains("\nthreshold  false alarms        caught\n     0.25 "), "{text}");
    assert!(!scratch.run("eval m --normal good.csv").stdout.contains("caught"));
}

#[test]
fn each_file_has_its_own_figures() {
    let scratch = trained();
    let files = &scratch.json(&format!("eval m {BOTH} --json"))["files"];
    for (index, (name, rate, other)) in [
        ("good.csv", "false_alarm_rate", "detection_rate"),
        ("bad.csv", "detection_rate", "false_alarm_rate"),
    ]
    .into_iter()
    .enumerate()
    {
        let (file, lines) = (&files[index], scratch.score(&format!("m {name}")));
        let over = lines.iter().filter(|line| line.anomaly).count() as f64 / 1000.0;
        assert!(file["file"] == name && file[rate] == over && file[other].is_null(), "{file}");
        assert_eq!(file["first_alarm_row"], lines.iter().find(|line| line.alarm).unwrap().row);
        let highest = lines.iter().map(|line| line.score).fold(0.0, f64::max);
        assert!((file["max_score"].as_f64().unwrap() / highest - 1.0).abs() < 1e-3, "{file}");
    }
}

#[test]
fn a_threshold_that_is_set_by_hand_promises_only_what_the_data_showed() {
    let scratch = trained();
    for (level, said) in
        [(50.0, "hardly any of 1000"), (1.0, "about 1 % of"), (0.01, "half or more")]
    {
        scratch.run(&format!("tune m --threshold {level} -o tuned"));
        let inside = scratch.run("inspect tuned").stdout;
        assert!(inside.contains(&format!("set by hand; {said}")), "{inside}");
    }
    let again = scratch.run("tune tuned good.csv --false-alarms 0.02 -o tuned").stdout;
    assert!(again.contains("for 2 % false alarms"), "{again}");
}

#[test]
fn tuning_asks_for_data_only_when_it_needs_some() {
    let scratch = trained();
    scratch.run("tune m --alarm 2/3 -o tuned");
    assert_eq!(scratch.json("inspect tuned --json")["alarm"]["span"], 3);
    for flags in
        ["", "--false-alarms 0.1", "--threshold 0", "good.csv --threshold 2 --false-alarms 0.1"]
    {
        assert_eq!(scratch.try_run(&format!("tune m {flags} -o tuned")).status, Some(2), "{flags}");
    }
}

#[test]
fn known_faults_are_reported_on_and_never_learned() {
    let scratch = trained();
    scratch.write("all/train.csv", scratch.read("train.csv"));
    scratch.write("all/faults/bad.csv", scratch.read("bad.csv"));
    let summary = scratch.run("train all --anomaly all/faults -o got").stdout;
    assert_eq!(scratch.read("got"), scratch.read("m"));
    let caught = scratch.score("m bad.csv").iter().filter(|line| line.anomaly).count() / 10;
    assert!(summary.contains(&format!("catches {caught} % of 1000 unseen windows\n")), "{summary}");
    assert!(scratch.fail("train all --anomaly all -o got").contains("give normal data too"));
    assert!(scratch.fail("train all --anomaly bad.csv -o bad.csv").contains("also an input"));
}

#[test]
fn a_faint_lasting_fault_chooses_a_front_end_that_sees_it() {
    let scratch = Scratch::default();
    let axis = |rows, seed, hum: f64| {
        let rows = vibration(rows, 25.0, seed).into_iter().zip(0..);
        csv("x", rows.map(|([x, ..], row)| [x + hum * (TAU * 0.39 * f64::from(row)).sin()]))
    };
    scratch.write("normal.csv", axis(60_000, 1, 0.0));
    for (name, seed) in [("known/1.csv", 2), ("known/2.csv", 3), ("later.csv", 4)] {
        scratch.write(name, axis(20_000, seed, 0.009));
    }
    let caught = |flags: &str| {
        let summary = scratch.run(&format!("train normal.csv --rate 200 {flags} -o m")).stdout;
        let figures = scratch.json("eval m --anomaly later.csv --json");
        (figures["detection_rate"].as_f64().unwrap(), summary)
    };
    let ((by_default, _), (chosen, summary)) = (caught(""), caught("--anomaly known"));
    assert!(chosen > by_default + 0.3, "{by_default} by default, and {chosen}: {summary}");
    assert!(summary.contains("front ends, and the default"), "{summary}");
}
