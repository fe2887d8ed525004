use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use super::*;
use crate::formats::Request;

/// Hands over one line at a time, as a serial port does, and counts them.
struct Port {
    lines: Vec<Cursor<String>>,
    sent: Rc<Cell<usize>>,
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for (at, line) in self.lines.iter_mut().enumerate() {
            if let count @ 1.. = line.read(buffer)? {
                self.sent.set(at + 1);
                return Ok(count);
            }
        }
        Ok(0)
    }
}

/// For each row, how many lines had been sent when it was delivered.
fn deliveries(text: &str) -> Vec<usize> {
    let sent = Rc::new(Cell::new(0));
    let lines = text.split_inclusive('\n').map(|line| Cursor::new(line.into())).collect();
    let port = Box::new(Port { lines, sent: sent.clone() });
    let (options, wanted) = (ReadOptions::default(), named("x,y"));
    let request = Request { options: &options, live: true, wanted: Some(&wanted), siblings: None };
    let mut recording = Recording::of_bytes("port", port, request).unwrap();
    std::iter::from_fn(|| recording.next_row().unwrap().map(|_| sent.get())).collect()
}

#[test]
fn a_row_is_delivered_before_the_next_line_is_read() {
    assert_eq!(deliveries("x,y\n1,2\n3,4\n5,6\n"), [2, 3, 4]);
    assert_eq!(deliveries("y;spare;x\r\n1;0;2\r\n3,5;0;4\r\n5;0;6\r\n"), [2, 3, 4]);
    assert_eq!(deliveries("1.5 2\n3 4\n5 6\n"), [1, 2, 3]);
    assert_eq!(deliveries("Found 2 sensors\n5,y:2\nx:1,y:2\nx:3,y:4\nx:3,y:4\n"), [3, 4, 5]);
}

#[test]
fn a_clock_delays_only_the_first_rows() {
    let rows: String = (0..8).map(|i| format!("0.{i},1,2\n")).collect();
    assert_eq!(deliveries(&format!("time,x,y\n{rows}")), [6, 6, 6, 6, 6, 7, 8, 9]);
}

#[test]
fn a_sample_of_several_lines_is_delivered_with_its_last() {
    assert_eq!(deliveries(&"x:1\ny:2\n".repeat(4)), [4, 4, 6, 8]);
}
