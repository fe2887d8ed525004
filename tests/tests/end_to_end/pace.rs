//! What the PC says of a sample rate and of the time for a window, against what a board finds.

use misfit_tests::{Scratch, firmware, signals};

#[test]
fn a_rate_that_a_board_would_not_trust_is_never_scored_in_silence() {
    let scratch = Scratch::default();
    let record = |rate_hz: f64| {
        let rows = signals::vibration(4000, 23.0, 1).into_iter().zip(0..);
        let rows = rows.map(|([x, y, z], row)| [f64::from(row) / rate_hz, x, y, z]);
        scratch.write("fan.csv", signals::csv("time,x,y,z", rows));
    };
    record(200.0);
    scratch.run("train fan.csv --window 64 -o fan.misfit");
    for (rate_hz, warns) in [(208.0, false), (192.0, false), (212.0, true), (240.0, true)] {
        record(rate_hz);
        let said = scratch.run("score fan.misfit fan.csv").stderr;
        let warning = format!("at {rate_hz} Hz, more than 5 % from the expected 200 Hz");
        assert_eq!(said.contains(&warning), warns, "{said}");
    }
}

#[test]
fn the_estimated_time_is_within_a_factor_of_three_of_the_counted_instructions() {
    let scratch = Scratch::default();
    for (name, rows) in [("fan.csv", 40_000), ("short.csv", 8192)] {
        scratch.write(name, signals::csv("x,y,z", signals::vibration(rows, 23.0, 1)));
    }
    let ratios = [
        "--window 256",
        "--window 64 --features stats",
        // Many centres in a short code, which cost more than their bytes suggest.
        "--window 1 --features raw",
        "--window 32 --features raw --kind pca",
        "--window 1024 --features mel --kind pca",
        "--window 1024 --features envelope --unit g --kind pca",
        "--window 4096 --hop 512 --kind pca",
    ]
    .map(|flags| {
        let trained = scratch.run(&format!("train fan.csv --rate 4000 {flags} -o fan.misfit"));
        assert!(trained.stdout.contains(" ms a window on a Cortex-M4"), "{trained:?}");
        let estimate = &scratch.json("inspect fan.misfit --json")["estimated_m4_instructions"];
        let profile = firmware::run(&scratch, "emulate fan.misfit short.csv --cpu m4 --profile");
        let total = profile.stderr.split_whitespace().skip_while(|&word| word != "total").nth(1);
        println!("{flags}: {estimate} estimated\n{}", profile.stderr);
        estimate.as_f64().unwrap() / total.unwrap().parse::<f64>().unwrap()
    });
    assert!(ratios.iter().all(|ratio| (0.33..3.0).contains(ratio)), "{ratios:?}");
}
