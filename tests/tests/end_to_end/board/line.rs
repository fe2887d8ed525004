//! A serial line that is noisy or dead.

use std::io::{Read, Write};
use std::thread;
use std::time::Duration;

use misfit_tests::Scratch;
use misfit_trainer::device::Board;
use serialport::{SerialPort, TTYPort};

use super::{assert_fails, magnetic_model, with_qmp};

/// Copies bytes until either end closes, through `harm`.
fn relay(mut from: TTYPort, mut to: TTYPort, mut harm: impl FnMut(u8) -> Vec<u8> + Send + 'static) {
    from.set_timeout(Duration::from_secs(60)).unwrap();
    thread::spawn(move || {
        let mut buffer = [0; 1024];
        while let Ok(len @ 1..) = from.read(&mut buffer)
            && to.write_all(&Vec::from_iter(buffer[..len].iter().flat_map(|&b| harm(b)))).is_ok()
        {
        }
    });
}

/// Loses, adds to or changes one byte in every `period`.
fn bad_line(period: u32) -> impl FnMut(u8) -> Vec<u8> + Send {
    let mut count = 0;
    move |byte| {
        count += 1;
        match (count % period, count / period % 3) {
            (0, 0) => vec![],
            (0, 1) => [b"<DAPLink:Overflow>\n", &[byte][..]].concat(),
            (0, _) => vec![!byte],
            _ => vec![byte],
        }
    }
}

#[test]
fn a_push_gets_through_noise_and_a_reset() {
    let scratch = Scratch::default();
    magnetic_model(&scratch, "old.misfit", 1);
    magnetic_model(&scratch, "new.misfit", 2);
    let (board, mut qmp) = with_qmp(&scratch, "old.misfit");
    let far = serialport::new(&board.port, 115_200).open_native().unwrap();
    let (near, terminal) = TTYPort::pair().unwrap();
    relay(far.try_clone_native().unwrap(), near.try_clone_native().unwrap(), bad_line(97));
    relay(near, far, bad_line(499));

    let file = scratch.read("new.misfit");
    let mut host = Board::open(&terminal.name().unwrap()).unwrap();
    let mut progress = Vec::new();
    let note = |sent| {
        if progress.is_empty() {
            qmp.reset();
        }
        progress.push(sent);
    };
    host.push(&file, None, note).unwrap();
    assert_eq!(progress.iter().filter(|&&sent| sent == progress[0]).count(), 2, "{progress:?}");
    let status = host.status().unwrap();
    assert_eq!(status.model.unwrap().id, misfit_core::Model::parse(&file).unwrap().id());
    assert!(host.lost_frames() > 0, "the line did harm");
}

#[test]
fn a_port_with_no_firmware_behind_it_is_named() {
    let (_silent, terminal) = TTYPort::pair().unwrap();
    let monitor = format!("monitor --port {}", terminal.name().unwrap());
    assert_fails(&Scratch::default(), &monitor, "no misfit firmware answers");
}
