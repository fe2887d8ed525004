//! A QEMU process that never outlives its owner.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::{collections::VecDeque, thread, time::Duration};

use anyhow::{Context, Error, Result, anyhow};
use tempfile::TempDir;

use super::Image;

const PROGRAM: &str = "qemu-system-arm";

/// How long QEMU may say nothing before it counts as hung. It boots in under a second, and the
/// rest is for a busy computer.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// Reads and writes QEMU's standard output and input. A read gives up after a short time.
pub struct Qemu {
    child: Child,
    input: ChildStdin,
    output: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
    stderr: File,
    /// The image's files, until QEMU shows that it has loaded them.
    files: Option<TempDir>,
}

impl Qemu {
    pub fn start(machine: &str, image: &Image, arguments: &[&str]) -> Result<Self> {
        let files = tempfile::tempdir().context("cannot make a temporary folder for QEMU")?;
        let mut command = Command::new(PROGRAM);
        command.args(["-machine", machine, "-display", "none", "-monitor", "none"]);
        // The firmware's log goes to the character device `log`.
        command.args(["-semihosting-config", "enable=on,target=native,chardev=log"]);
        if !arguments.iter().any(|argument| argument.contains("id=log")) {
            command.args(["-chardev", "null,id=log"]);
        }
        for (address, bytes) in image.pieces() {
            let path = files.path().join(format!("{address:08x}"));
            fs::write(&path, bytes).context("cannot write a temporary file for QEMU")?;
            let path = path.display().to_string().replace(',', ",,");
            command.args(["-device", &format!("loader,file={path},addr={address},force-raw=on")]);
        }
        let stderr = tempfile::tempfile()?;
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(stderr.try_clone()?);
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);

        let mut child = command.spawn().map_err(|error| {
            anyhow!(
                "cannot start {PROGRAM}: {error}; install QEMU, as with \
                 `sudo apt install qemu-system-arm` or `brew install qemu`"
            )
        })?;
        let input = child.stdin.take().expect("it is piped");
        let mut stdout = child.stdout.take().expect("it is piped");
        let (sender, output) = mpsc::sync_channel(1024);
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(len @ 1..) = stdout.read(&mut buffer)
                && sender.send(buffer[..len].to_vec()).is_ok()
            {}
        });
        Ok(Self { child, input, output, unread: VecDeque::new(), stderr, files: Some(files) })
    }

    /// Removes the image's files now, so that none is left if this process is killed.
    pub fn loaded(&mut self) {
        self.files = None;
    }

    /// Ends QEMU, which has stopped or fallen silent, and says what is known of the cause.
    pub fn failure(&mut self) -> Error {
        // Its pipes close a moment before it can be waited for.
        let ended = (0..20).find_map(|_| {
            thread::sleep(Duration::from_millis(10));
            self.child.try_wait().ok().flatten()
        });
        _ = self.child.kill();
        let mut stderr = String::new();
        _ = self.stderr.rewind().and_then(|()| self.stderr.read_to_string(&mut stderr));
        // The MPS boards warn that their network chip is not connected.
        let error_line = stderr.lines().find(|line| !line.contains("warning:"));
        let check = format!("check that {PROGRAM} is version 7.2 or later");
        match (ended, error_line) {
            (None, _) => anyhow!("QEMU hung: no answer in {} s; {check}", ANSWER_TIMEOUT.as_secs()),
            (Some(status), Some(line)) => anyhow!("QEMU stopped ({status}): {line}; {check}"),
            (Some(status), None) => {
                anyhow!("QEMU stopped ({status}): it was killed, or the firmware crashed")
            }
        }
    }
}

impl Read for Qemu {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.output.recv_timeout(Duration::from_millis(100)) {
                Ok(bytes) => self.unread = bytes.into(),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.unread.read(buffer)
    }
}

impl Write for Qemu {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}

impl Drop for Qemu {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Covers what `drop` cannot: this process being killed while QEMU hangs. Elsewhere, firmware
/// that is being fed still stops by itself when its input closes.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::{CommandExt, parent_id};

    let parent = std::process::id();
    let request = move || {
        // SAFETY: this request takes one integer and touches no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        if parent_id() == parent { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(request) };
}
