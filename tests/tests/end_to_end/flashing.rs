//! `misfit flash`: the file that it writes, and the drive that it copies to.

use std::{fs, thread};

use misfit_tests::firmware::{eventually, run, try_run};
use misfit_tests::{Outcome, Scratch};

use crate::board::{assert_fails, with_fan};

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

#[test]
fn flash_writes_firmware_key_and_the_unchanged_model_as_one_file() {
    const KEY: usize = 0x27000;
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
        let flash = scope.spawn(|| try_run(scratch, "flash --drive drive"));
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
    // The second time, the same FAIL.TXT is there from the start.
    for _ in 0..2 {
        let failed =
            flash_to_drive(&scratch, Some("error: The transfer timed out.\r\ntype: user\r\n"));
        assert!(failed.status == Some(1) && failed.stderr.contains("timed out"), "{failed:?}");
    }
    assert!(flash_to_drive(&scratch, None).stdout.contains("is installed"));
    assert!(run(&scratch, "flash --drive drive").stderr.contains("has not come back"));
}
