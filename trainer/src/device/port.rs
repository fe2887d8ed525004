//! A serial port that one command has at a time.

use std::time::Duration;

use anyhow::{Result, anyhow};
use serialport::{ClearBuffer, ErrorKind, SerialPort, SerialPortBuilder, SerialPortType};

/// The rate of the link, which `docs/link.md` fixes.
const BAUD: u32 = 115_200;
/// How long a read of the port waits, and so how soon Ctrl-C is noticed.
const READ_TIMEOUT: Duration = Duration::from_millis(50);

pub fn open(name: &str) -> Result<Box<dyn SerialPort>> {
    let port = open_alone(serialport::new(name, BAUD).timeout(READ_TIMEOUT));
    let mut port =
        port.map_err(|error| anyhow!("cannot open {name}: {error}; {}", hint(&error)))?;
    // An Arduino's USB port sends nothing without this. A pseudo-terminal has no such line.
    _ = port.write_data_terminal_ready(true);
    port.clear(ClearBuffer::Input)?;
    Ok(port)
}

/// Takes a file lock, which ends with this process however that ends. The terminal's own exclusive
/// mode would outlast a killed process for as long as an emulator holds the other end.
#[cfg(unix)]
#[allow(unsafe_code)]
fn open_alone(builder: SerialPortBuilder) -> serialport::Result<Box<dyn SerialPort>> {
    use std::os::fd::AsRawFd;

    let port = builder.exclusive(false).open_native()?;
    // SAFETY: the call touches no memory, and `port` keeps the descriptor open.
    if unsafe { libc::flock(port.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } != 0 {
        return Err(serialport::Error::new(ErrorKind::NoDevice, "it is in use"));
    }
    Ok(Box::new(port))
}

#[cfg(not(unix))]
fn open_alone(builder: SerialPortBuilder) -> serialport::Result<Box<dyn SerialPort>> {
    builder.open()
}

fn hint(error: &serialport::Error) -> String {
    if error.kind == ErrorKind::Io(std::io::ErrorKind::PermissionDenied) {
        return "join the group that owns it, usually `dialout`, and log in again".into();
    }
    let ports = serialport::available_ports().unwrap_or_default().into_iter();
    let usb = ports.filter(|port| matches!(port.port_type, SerialPortType::UsbPort(_)));
    match usb.map(|port| port.port_name).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "plug the board in, and close other programs on it".into(),
        names => format!("close other programs on it, or choose from {names}"),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn a_port_has_one_user_and_no_lock_that_could_outlive_it() {
        let (_emulator, terminal) = serialport::TTYPort::pair().unwrap();
        let name = terminal.name().unwrap();
        let _first = open(&name).unwrap();
        assert!(open(&name).err().unwrap().to_string().contains("close other programs"));

        // Root may open a terminal that is in exclusive mode, so the mode itself is asked for.
        let mut is_exclusive: libc::c_int = 1;
        // SAFETY: this request writes one integer, to the place that it is given.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCGEXCL, &raw mut is_exclusive) };
        assert_eq!(is_exclusive, 0);
    }
}
