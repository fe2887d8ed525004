//! A virtual board's hardware, reached through QEMU's machine protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use misfit_trainer::device::{Image, VirtualBoard};
use serde_json::{Value, json};

use crate::Scratch;

/// The connection to one QEMU.
pub struct Qmp(BufReader<UnixStream>);

impl Qmp {
    /// Boots `image`, passing further `arguments` to QEMU.
    pub fn start(scratch: &Scratch, image: &Image, arguments: &[&str]) -> (VirtualBoard, Self) {
        let socket = format!("unix:{},server=on,wait=off", scratch.path("qmp").display());
        let board = VirtualBoard::start(image, &[arguments, &["-qmp", &socket]].concat()).unwrap();
        let mut qmp = Self(BufReader::new(UnixStream::connect(scratch.path("qmp")).unwrap()));
        qmp.execute("qmp_capabilities", json!({}));
        (board, qmp)
    }

    /// Presses the reset button.
    pub fn reset(&mut self) {
        self.execute("system_reset", json!({}));
    }

    /// Sets what the magnetometer with the id `mag` reads.
    pub fn set_field(&mut self, microtesla: [f64; 3]) {
        for (axis, value) in ["mag-x", "mag-y", "mag-z"].into_iter().zip(microtesla) {
            let (path, value) = ("/machine/peripheral/mag", (value * 1000.0) as i64);
            self.execute("qom-set", json!({ "path": path, "property": axis, "value": value }));
        }
    }

    /// Whether the alarm's LED is lit.
    pub fn alarm_led(&mut self) -> bool {
        let line = json!({ "command-line": "xp /1wx 0x40028000" });
        self.execute("human-monitor-command", line).as_str().unwrap().trim().ends_with('1')
    }

    /// Stops the board, and gives `len` bytes of its memory.
    pub fn dump(&mut self, scratch: &Scratch, address: u32, len: u32) -> Vec<u8> {
        self.execute("stop", json!({}));
        let file = scratch.path("dump");
        self.execute("memsave", json!({ "val": address, "size": len, "filename": file }));
        scratch.read("dump")
    }

    fn execute(&mut self, command: &str, arguments: Value) -> Value {
        let request = json!({ "execute": command, "arguments": arguments });
        self.0.get_mut().write_all(request.to_string().as_bytes()).unwrap();
        let lines = self.0.by_ref().lines();
        let mut replies = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let reply =
            replies.find(|reply| reply["return"] != Value::Null || reply["error"].is_object());
        reply.unwrap().get("return").expect("QEMU accepts it").clone()
    }
}
