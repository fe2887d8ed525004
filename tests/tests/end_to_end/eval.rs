//! `misfit eval`, and the reports of `eval` and `train`.

use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Line, Scratch};
use serde_json::json;

const WRIST: &str = "--normal wrist/test/normal --anomaly wrist/test/anomaly";

/// `m.misfit`, for two channels of unit noise at 10 Hz, with an alarm at two windows of two.
fn trained_on_noise(header: &str, flags: &str) -> Scratch {
    let (scratch, mut noise) = (Scratch::default(), noise(1));
    scratch.write("train.csv", csv(header, (0..4_000).map(|_| [noise(), noise()])));
    scratch
        .run(&format!("train train.csv -o m.misfit --rate 10 --alarm 2/2 --features raw {flags}"));
    scratch
}

/// A file of 200 rows that are far out within `wild`, and labelled within `labelled`.
fn staged(wild: &[(usize, usize)], labelled: &[(usize, usize)]) -> String {
    let within =
        |spans: &[(usize, usize)], row| spans.iter().any(|&(from, to)| (from..to).contains(&row));
    let row = |row| {
        let reading = if within(wild, row) { 15.0 } else { 0.1 } * [1.0, -1.0, 0.9][row % 3];
        [reading, -reading, f64::from(within(labelled, row))]
    };
    csv("x,y,broken", (0..200).map(row))
}

fn page(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("r.html")).unwrap()
}

#[test]
fn the_figures_are_those_of_the_score_command() {
    let (scratch, mut noise) = (trained_on_noise("x,y", "--window 1"), noise(2));
    scratch.write("good.csv", csv("x,y", (0..500).map(|_| [noise(), noise()])));
    scratch.write("bad.csv", csv("x,y", (0..300).map(|_| [2.0 * noise(), noise()])));
    let figures = scratch.json("eval m.misfit --normal good.csv --anomaly bad.csv --json");

    let (good, bad) = (scratch.score("m.misfit good.csv"), scratch.score("m.misfit bad.csv"));
    let wins =
        |a: &Line, b: &Line| (f64::from(a.score > b.score) + f64::from(a.score >= b.score)) / 2.0;
    let auc: f64 =
        bad.iter().flat_map(|a| good.iter().map(move |b| wins(a, b))).sum::<f64>() / 150_000.0;
    let over = |lines: &[Line]| {
        lines.iter().filter(|line| line.anomaly).count() as f64 / lines.len() as f64
    };
    assert!((0.6..0.9).contains(&auc), "{auc}");
    for (key, expected) in
        [("auc", auc), ("false_alarm_rate", over(&good)), ("detection_rate", over(&bad))]
    {
        assert!((figures[key].as_f64().unwrap() - expected).abs() < 1e-12, "{key}: {figures}");
    }
}

#[test]
fn events_delays_and_false_alarms_are_counted_from_labels() {
    let scratch = trained_on_noise("x,y", "--window 1");
    // Alarms come at rows 21 (false), 54 (4 late, and outlasting its event) and 101 (1 late).
    let wild = [(20, 25), (53, 65), (100, 110), (180, 181)];
    scratch.write("test.csv", staged(&wild, &[(50, 60), (100, 110), (150, 160)]));
    let figures = scratch.json("eval m.misfit test.csv --label broken --json");
    let events =
        json!({"total": 3, "caught": 2, "median_delay_rows": 2.5, "median_delay_seconds": 0.25});
    assert_eq!(figures["events"], events);
    assert_eq!((&figures["false_alarms"], &figures["normal_seconds"]), (&json!(1), &json!(17.0)));

    let text = scratch.run("eval m.misfit test.csv --label broken").stdout;
    for line in
        ["56.7 % of 30 anomalous", "6.47 % of 170 normal", "2 of 3", "1 in 17 s, or 212 an hour"]
    {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_brief_event_between_two_window_ends_counts() {
    let scratch = trained_on_noise("x,y", "--window 10 --hop 10");
    scratch.write("test.csv", staged(&[(42, 45)], &[(42, 45)]));
    let figures = scratch.json("eval m.misfit test.csv --label broken --json");
    assert_eq!((&figures["anomalous_windows"], &figures["auc"]), (&json!(1), &json!(1.0)));
}

#[test]
fn incomplete_or_contradictory_input_is_explained() {
    let scratch = trained_on_noise("x,y", "--window 1");
    let outcome = scratch.run("eval m.misfit --normal train.csv --json --report r.html");
    assert!(
        outcome.stdout.contains("\"auc\": null") && outcome.stderr.contains("only false alarms")
    );
    assert!(
        scratch.fail("eval m.misfit --normal train.csv --anomaly ./train.csv").contains("both")
    );
    assert!(
        scratch
            .fail("eval m.misfit --normal train.csv --report m.misfit")
            .contains("also an input")
    );
    scratch.write("brief.csv", "x,y\n9,9\n");
    assert!(
        scratch
            .run("eval m.misfit --anomaly brief.csv")
            .stderr
            .contains("cannot come on in 1 file")
    );
    for usage in ["eval m.misfit", "eval m.misfit train.csv", "train train.csv -o a --report ./a"] {
        assert_eq!(scratch.try_run(usage).status, Some(2), "{usage}");
    }
}

#[test]
fn the_reports_have_their_sections_and_load_nothing() {
    let scratch = Scratch::default();
    let assert_page = |has: &str, lacks: &str| {
        let page = page(&scratch);
        let common = [
            "Score and trend over time",
            "Distribution",
            "caused",
            "reconstruction",
            "Memory",
            "File by file",
        ];
        assert!(common.iter().chain([&has]).all(|title| page.contains(title)));
        for text in [lacks, "<script", "src=", "href=", "url(", "NaN", "inf,"] {
            assert!(!page.contains(text), "{text}");
        }
    };
    scratch.run("train wrist/train -o m.misfit --kind ae --epochs 5 --report r.html");
    assert_page("Learning curve", "ROC");
    scratch.run(&format!("eval m.misfit {WRIST} --report r.html"));
    assert_page("ROC curve", "Learning curve");
}

#[test]
fn names_stay_text_in_a_report() {
    let scratch = trained_on_noise("<u>x,y&amp", "--window 1 --report r.html");
    assert!(page(&scratch).contains("&#60;u&#62;x") && !page(&scratch).contains("<u>"));
    scratch.write("<u>.csv", staged(&[(0, 200)], &[]).replace("x,y,", "<u>x,y&amp,"));
    std::fs::rename(scratch.path("m.misfit"), scratch.path("<u>.misfit")).unwrap();
    scratch.run("eval <u>.misfit --normal train.csv --anomaly <u>.csv --report r.html");
    let page = page(&scratch);
    assert!(
        page.contains("&#60;u&#62;.csv") && page.contains("y&#38;amp") && !page.contains("<u>")
    );
}

#[test]
fn a_files_name_stays_text_in_the_tiles_and_episodes() {
    let scratch = Scratch::default();
    scratch.write("train.csv", csv("<u>x,y,z", vibration(9000, 25.0, 1)));
    scratch.write("later/0.csv", csv("<u>x,y,z", vibration(2000, 25.0, 2)));
    scratch.write("later/<img src=x onerror=f()>.csv", csv("<u>x,y,z", vibration(4000, 60.0, 3)));
    scratch.run("train train.csv --rate 200 -o m.misfit");
    scratch.run("eval m.misfit later --report r.html");
    let page = page(&scratch);
    let (tiles, cards) = page.split_once("<main>").unwrap();
    assert!([tiles, cards].iter().all(|part| part.contains("&#60;img src=x onerror=f()&#62;.csv")));
    assert!(cards.contains("On average") && !page.contains("<img") && !page.contains("<u>"));
}

#[test]
fn a_report_does_not_grow_with_the_data() {
    let (scratch, mut noise) = (trained_on_noise("x,y", "--window 1"), noise(3));
    let row = |row: u32| {
        let broken = f64::from(row % 100 > 60);
        [(noise() * (1.0 + broken) * 1e3).round() / 1e3, (noise() * 1e3).round() / 1e3, broken]
    };
    scratch.write("long.csv", csv("x,y,broken", (0..200_000).map(row)));
    scratch.run("eval m.misfit long.csv --label broken --report r.html");
    assert!(page(&scratch).contains("200000 windows") && page(&scratch).len() < 100_000);
}
