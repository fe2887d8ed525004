//! `misfit flash`: the file that it writes, and the drive that it copies to.

use std::path::Path;
use std::{fs, thread};

use misfit_tests::firmware::{self, eventually, run, try_run};
use misfit_tests::{Outcome, Scratch};
use misfit_trainer::device::{Board, REAL, VirtualBoard};

use crate::board::{Virtual, assert_fails, in_alarm, monitor, recording, with_fan};
use crate::released_boards::playing;

/// The micro:bit's flash as an Intel HEX file leaves it, if it held zeros before.
fn programmed(hex: &[u8]) -> Vec<u8> {
    let (mut flash, mut bank, mut end) = (vec![0; 512 << 10], 0, 0);
    for record in ihex::Reader::new(str::from_utf8(hex).unwrap()) {
        match record.unwrap() {
            ihex::Record::ExtendedLinearAddress(upper) => bank = usize::from(upper) << 16,
            ihex::Record::Data { offset, value } => {
                let at = bank + usize::from(offset);
                assert!(at >= end, "the board's programmer needs rising addresses");
                if at / 4096 >= end.div_ceil(4096) {
                    flash[at / 4096 * 4096..][..4096].fill(0xff);
                }
                end = at + value.len();
                flash[at..end].copy_from_slice(&value);
            }
            _ => {}
        }
    }
    flash
}

const KEY: usize = 0x27000;

/// A virtual board that holds what a HEX file leaves in a micro:bit's flash.
pub fn board_from_hex(hex: &[u8], recording: &Path) -> VirtualBoard {
    let images = firmware::folder_with(&["microbit-v2", "virtual-board"]);
    let (flash, microbit) = (programmed(hex), REAL[0].image_in(&images).unwrap());
    let mut image = playing(&images, recording);
    image.set_key(flash[KEY..][..32].try_into().unwrap()).unwrap();
    for (region, slots) in [("models", 2), ("baselines", 2), ("alarms", 1)] {
        let (start, len) = microbit.region(region).unwrap();
        let first = &flash[start as usize..][..len as usize / slots];
        image.set_piece(image.region(region).unwrap().0, first.to_vec());
    }
    VirtualBoard::start(&image, &[]).unwrap()
}

#[test]
fn flash_carries_over_all_that_a_board_holds_or_refuses() {
    let scratch = with_fan();
    scratch.write("remounted.csv", recording(12_000, 23.0, 0.9, 4));
    scratch.run("train normal.csv --window 32 --kind pca -o other.misfit");
    scratch.run("keygen key");
    scratch.run("sign other.misfit --key key");
    scratch.run("sign fan.misfit --key key");
    let board = Virtual::start(&scratch, "remounted.csv --key key.pub --speed 20");
    let (port, _attached) =
        (format!("--port {}", board.port), fs::File::open(&board.port).unwrap());
    run(&scratch, &format!("push fan.misfit {port}"));
    monitor(&scratch, &board.port, 10);
    run(&scratch, &format!("relearn {port} --key key"));
    assert_fails(&scratch, &format!("flash other.misfit {port} -o new.hex"), "for another model");
    let said = run(&scratch, &format!("flash fan.misfit {port} -o new.hex")).stdout;
    assert!(said.contains("keeps what it has learned, 1 alarm, its key"), "{said}");
    let before = Board::open(&board.port).unwrap().status().unwrap().lock.unwrap();
    drop(board);

    let board = board_from_hex(&scratch.read("new.hex"), &scratch.path("remounted.csv"));
    let (port, _attached) =
        (format!("--port {}", board.port), fs::File::open(&board.port).unwrap());
    assert_eq!(in_alarm(&monitor(&scratch, &board.port, 20)), 0);
    assert_eq!(run(&scratch, &format!("alarms {port}")).stdout.lines().count(), 1);
    assert_fails(&scratch, &format!("push other.misfit {port} --force"), "was signed later");
    let after = Board::open(&board.port).unwrap().status().unwrap().lock.unwrap();
    assert!(after.key == before.key && after.challenge.orders > 1000, "{after:?}");
}

#[test]
fn flash_writes_firmware_key_and_the_unchanged_model_as_one_file() {
    const SLOTS: [usize; 4] = [0x30000, 0x58000, 0x28000, 0x2c000];
    let scratch = with_fan();
    scratch.run("keygen key");
    run(&scratch, "flash -o bare.hex");
    run(&scratch, "flash fan.misfit --board microbit-v2 --key key.pub -o fan.hex");
    let [bare, fan] = ["bare.hex", "fan.hex"].map(|name| programmed(&scratch.read(name)));

    assert_eq!(bare[..4], 0x2000_8000_u32.to_le_bytes(), "the stack pointer");
    assert_eq!(bare[..KEY], fan[..KEY]);
    assert!(SLOTS[1..].iter().chain([&KEY]).all(|&at| bare[at..at + 32] == [0xff; 32]));
    scratch.run("blank --channels x,y,z --rate 400 --full-scale 2 -o blank.misfit");
    assert!(bare[SLOTS[0] + 16..].starts_with(&scratch.read("blank.misfit")));
    assert!(
        fan[SLOTS[0] + 16..].starts_with(&scratch.read("fan.misfit"))
            && fan[KEY..KEY + 32] != [0xff; 32]
    );
    assert_fails(&scratch, "flash fan.misfit -o fan.misfit", "also an input");
    assert!(bare[KEY - 4096..KEY].iter().all(|&byte| byte == 0xff), "the alarms are erased");
}

/// Runs `misfit flash` on a folder that answers as a drive does: the file goes, and `answer` comes.
fn flash_to_drive(scratch: &Scratch, answer: Option<&str>) -> Outcome {
    // The firmware may have to be built first.
    run(scratch, "flash -o bare.hex");
    thread::scope(|scope| {
        let flash = scope.spawn(|| try_run(scratch, "flash --drive drive --erase"));
        let (hex, copied) = (scratch.read("bare.hex"), scratch.path("drive/misfit.hex"));
        eventually("it is copied", || fs::read(&copied).ok().filter(|bytes| *bytes == hex));
        match answer {
            Some(text) => {
                // In one step, as a drive that comes back has it.
                scratch.write("FAIL.TXT", text);
                fs::rename(scratch.path("FAIL.TXT"), scratch.path("drive/FAIL.TXT")).unwrap();
            }
            None => _ = fs::remove_file(scratch.path("drive/FAIL.TXT")),
        }
        fs::remove_file(copied).unwrap();
        flash.join().unwrap()
    })
}

#[test]
fn flash_believes_only_the_right_drive_and_reports_what_it_answers() {
    let scratch = Scratch::default();
    let details = |id, mode| format!("Unique ID: {id}360212345678\r\nDaplink Mode: {mode}\r\n");
    scratch.write("drive/DETAILS.TXT", details("9901", "Interface"));
    assert_fails(&scratch, "flash --drive drive", "micro:bit v1");
    scratch.write("drive/DETAILS.TXT", details("9904", "Bootloader"));
    assert_fails(&scratch, "flash --drive drive", "MAINTENANCE drive");
    assert!(!scratch.path("drive/misfit.hex").exists());

    scratch.write("drive/DETAILS.TXT", details("9904", "Interface"));
    assert_fails(&scratch, "flash --drive drive", "cannot tell what the board holds");
    // The second time, the same FAIL.TXT is there from the start.
    for _ in 0..2 {
        let failed =
            flash_to_drive(&scratch, Some("error: The transfer timed out.\r\ntype: user\r\n"));
        assert!(failed.status == Some(1) && failed.stderr.contains("timed out"), "{failed:?}");
    }
    assert!(flash_to_drive(&scratch, None).stdout.contains("is installed"));
    assert!(run(&scratch, "flash --drive drive --erase").stderr.contains("has not come back"));
}
