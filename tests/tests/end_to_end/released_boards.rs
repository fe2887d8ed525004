//! Boards that the releases left behind: today's command with their firmware, and today's firmware
//! with their flash.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use misfit_tests::Scratch;
use misfit_tests::firmware::{self, run};
use misfit_trainer::data::{self, ReadOptions};
use misfit_trainer::device::{Board, Firmware, Image, REAL, Replay, VirtualBoard};
use serde_json::Value;

use crate::board::{assert_fails, monitor};
use crate::flashing::board_from_hex;

pub fn fixture(part: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(part)
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn recorded(part: &str) -> Vec<Value> {
    json_lines(&fs::read_to_string(fixture(part)).unwrap())
}

/// The virtual board in a folder of `images`, playing a recording at ten times its speed.
pub fn playing(images: &Path, recording: &Path) -> Image {
    let options = ReadOptions { rate: Some(200.0), ..ReadOptions::default() };
    let replay = Replay::read(&data::sources(&[recording.into()]).unwrap(), &options);
    let mut image = Firmware::VIRTUAL_BOARD.image_in(images).unwrap();
    image.set_recording(replay.unwrap().pack(10.0).unwrap()).unwrap();
    image
}

/// Boots it from the flash of a released `board`.
pub fn boot(images: &Path, board: &str, recording: &str) -> (VirtualBoard, File) {
    let mut image = playing(images, &fixture(recording));
    for piece in fs::read_dir(fixture(board).join("flash")).unwrap().map(|it| it.unwrap().path()) {
        let address = u32::from_str_radix(piece.file_stem().unwrap().to_str().unwrap(), 16);
        image.set_piece(address.unwrap(), fs::read(piece).unwrap());
    }
    let board = VirtualBoard::start(&image, &[]).unwrap();
    // QEMU looks for a new user of its terminal only once a second.
    let attached = File::open(&board.port).unwrap();
    (board, attached)
}

pub fn todays_images() -> PathBuf {
    firmware::folder_with(&["virtual-board"])
}

/// The scores of one pass through a recording of `pass` samples must be those that a release gave.
#[track_caller]
pub fn assert_scores(port: &str, pass: u64, verdicts: &str) {
    let scores = |lines: Vec<Value>| {
        let score = |it: &Value| Some((it["sample"].as_u64()? % pass, it["score"].to_string()));
        std::collections::BTreeSet::from_iter(lines.iter().filter_map(score))
    };
    let mut live = monitor(&Scratch::default(), port, 3 * recorded(verdicts).len());
    live.retain(|line| line["sample"].as_u64() >= Some(pass));
    assert_eq!(scores(live), scores(recorded(verdicts)), "{verdicts}");
}

/// The board's first alarms must be those that were listed then, when some had no level.
#[track_caller]
pub fn assert_alarms(port: &str, board: &str) {
    let listed = json_lines(&run(&Scratch::default(), &format!("alarms --port {port}")).stdout);
    for (index, then) in recorded(&format!("{board}/alarms.jsonl")).iter().enumerate() {
        let same = |(key, value): (&String, &Value)| listed[index][key] == *value;
        assert_eq!(listed[index].get("level"), Some(&then["level"]));
        assert!(then.as_object().unwrap().iter().all(same), "{then} is now {}", listed[index]);
    }
}

#[test]
fn todays_firmware_boots_from_the_flash_of_the_first_release() {
    let (board, _attached) = boot(&todays_images(), "release", "release/remounted.csv");
    assert_scores(&board.port, 512, "release/verdicts.jsonl");
}

#[test]
fn todays_firmware_boots_from_the_flash_of_the_second_release() {
    for name in ["release2/format-1", "release2/keyed"] {
        let (board, _attached) = boot(&todays_images(), name, "release2/played.csv");
        assert_scores(&board.port, 768, &format!("{name}/verdicts.jsonl"));
        assert_alarms(&board.port, name);
        if name.ends_with("keyed") {
            let scratch = Scratch::default();
            symlink(fixture(name), scratch.path("keyed")).unwrap();
            assert_fails(&scratch, &format!("learn --forget --port {}", board.port), "its key");
            let push = format!("push keyed/model.misfit --port {}", board.port);
            assert!(run(&scratch, &push).stdout.contains("with what it has learned"));
        }
    }
}

#[test]
fn the_microbits_flash_is_laid_out_as_in_both_releases() {
    let today = REAL[0].image_in(&firmware::folder_with(&["microbit-v2"])).unwrap();
    for release in ["release/images", "release2/images"] {
        let then = REAL[0].image_in(&fixture(release)).unwrap();
        for region in ["models", "baselines", "alarms"] {
            // The first release kept no alarms.
            if region != "alarms" || release == "release2/images" {
                assert_eq!(today.region(region).unwrap(), then.region(region).unwrap());
            }
        }
    }
}

#[test]
fn a_board_that_runs_the_second_release_is_read_back_and_moves_to_todays_firmware() {
    for (name, model, key) in
        [("release2/format-1", "", ""), ("release2/keyed", "old/model.misfit", "--key old/key.pub")]
    {
        let scratch = Scratch::default();
        symlink(fixture(name), scratch.path("old")).unwrap();
        symlink(fixture("release2/played.csv"), scratch.path("played.csv")).unwrap();
        // This recording raises no alarm, so those that it has kept stay as they are.
        scratch.write("still.csv", crate::board::recording(600, 23.0, 0.9, 1));
        let (board, _attached) =
            boot(&fixture("release2/images"), name, scratch.path("still.csv").to_str().unwrap());
        let port = format!("--port {}", board.port);
        assert_fails(&scratch, &format!("monitor {port}"), "update the board with `misfit flash`");
        assert_alarms(&board.port, name);
        let named = if model.is_empty() { String::new() } else { format!("--model {model}") };
        run(&scratch, &format!("learn {port} --save taught.misfit {named}"));
        assert_eq!(
            scratch.score("taught.misfit played.csv"),
            scratch.score("old/taught.misfit played.csv")
        );

        if !key.is_empty() {
            assert_fails(
                &scratch,
                &format!("flash {port} -o new.hex"),
                "name the file; and its key",
            );
        }
        run(&scratch, &format!("flash {model} {key} {port} -o new.hex"));
        drop(board);
        let board = board_from_hex(&scratch.read("new.hex"), &scratch.path("played.csv"));
        let _attached = File::open(&board.port).unwrap();
        assert_scores(&board.port, 768, &format!("{name}/verdicts.jsonl"));
        assert_alarms(&board.port, name);
        let lock = Board::open(&board.port).unwrap().status().unwrap().lock;
        assert_eq!(lock.is_some(), !key.is_empty());
    }
}

#[test]
fn a_board_that_runs_the_first_release_is_not_flashed_unless_forced() {
    let scratch = Scratch::default();
    let (board, _attached) = boot(&fixture("release/images"), "release", "release/remounted.csv");
    let flash = format!("flash --port {} -o new.hex", board.port);
    assert_fails(&scratch, &flash, "name the file; and what it has learned");
    assert!(!scratch.path("new.hex").exists());
    run(&scratch, &format!("{flash} --force"));
}
