//! `--limit`: absolute limits, which hold whatever was trained or taught.

use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Scratch, firmware};

/// A machine whose x axis moves at 9.6 mm/s, times `size`.
fn shaking(seconds: usize, size: f64, seed: u64) -> String {
    csv("x,y,z", vibration(200 * seconds, 23.0, seed).iter().map(|&[x, y, z]| [size * x, y, z]))
}

fn last_line(scratch: &Scratch, arguments: &str) -> String {
    let scores = scratch.run(&format!("score {arguments} --fields level,alarm")).stdout;
    scores.lines().last().unwrap().into()
}

#[test]
fn a_velocity_over_its_limit_warns_though_it_was_trained_so() {
    let scratch = Scratch::default();
    scratch.write("normal.csv", shaking(200, 1.0, 1));
    scratch.write("worse.csv", shaking(20, 1.2, 2));
    let training = scratch.run("train normal.csv --rate 200 --unit g --limit velocity=7.1,11 -o m");
    assert!(training.stdout.contains("z velocity (mm/s): warning above 7.1, danger above 11"));
    let warning = "x velocity (mm/s) is already past its warning limit of 7.1 in 100";
    assert!(
        training.stderr.contains(warning) && !training.stderr.contains("y velocity"),
        "{training:?}"
    );
    assert_eq!(last_line(&scratch, "m normal.csv"), "warning,0");
    assert_eq!(last_line(&scratch, "m worse.csv"), "danger,1");

    let arguments = "m worse.csv --fields score,level,rise,alarm,change";
    let emulated = firmware::run(&scratch, &format!("emulate {arguments}")).stdout;
    assert_eq!(emulated, scratch.run(&format!("score {arguments}")).stdout);

    // A lesson moves what is normal, and no limit.
    scratch.run("adapt m worse.csv -o adapted");
    assert_eq!(last_line(&scratch, "adapted worse.csv"), "danger,1");
    scratch.run("tune m --limit velocity=none -o free");
    assert_eq!(last_line(&scratch, "free normal.csv"), "normal,0");
}

#[test]
fn a_limit_may_be_a_lower_one_and_is_added_to_a_model_without_data() {
    let (scratch, mut noise) = (Scratch::default(), noise(1));
    let mut log =
        |rows, bar: f64| csv("oil,water", (0..rows).map(|_| [bar + 0.1 * noise(), 60.0 + noise()]));
    scratch.write("normal.csv", log(3000, 4.0));
    scratch.write("low.csv", log(60, 3.4));
    scratch.run("train normal.csv --rate 1 -o m");
    scratch.run("tune m --limit oil=3.7,3.6 -o limited");
    let limit = &scratch.json("inspect limited --json")["limits"][0];
    assert!((limit["danger"].as_f64().unwrap() - 3.6).abs() < 0.01, "{limit}");
    assert_eq!(last_line(&scratch, "limited normal.csv"), "normal,0");
    assert_eq!(last_line(&scratch, "limited low.csv"), "danger,1");
    assert!(!last_line(&scratch, "m low.csv").starts_with("danger"));

    assert!(scratch.fail("tune m --limit fuel=1,2 -o x").contains("its features are oil"));
    assert!(scratch.fail("tune m --limit velocity=1,2 -o x").contains("--unit g"));
    assert!(
        scratch.try_run("tune m --limit oil=3,7,3,6 -o x").stderr.contains("NAME=WARNING,DANGER")
    );
}

#[test]
fn a_blank_model_keeps_its_limits_through_a_lesson() {
    let scratch = Scratch::default();
    scratch.write("normal.csv", shaking(200, 1.0, 1));
    let sensor = "--channels x,y,z --rate 200 --full-scale 2 --unit g";
    scratch.run(&format!("blank {sensor} --limit velocity=2.8,4.5 -o blank"));
    scratch.run("adapt blank normal.csv -o m");
    assert_eq!(last_line(&scratch, "m normal.csv"), "danger,1");
}
