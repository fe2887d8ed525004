//! The serial line, over C's two callbacks.

use core::convert::Infallible;
use core::slice;

use embedded_io::{ErrorType, Read, ReadReady, Write};

use super::config::misfit_app_config;

pub struct Port {
    config: &'static misfit_app_config,
    /// C can tell whether a byte has come only by handing it over.
    peeked: Option<u8>,
}

impl Port {
    pub fn new(config: &'static misfit_app_config) -> Self {
        Self { config, peeked: None }
    }

    fn take(&self, to: &mut [u8]) -> usize {
        let misfit_app_config { context, read, .. } = *self.config;
        // SAFETY: the header's contract.
        read.map_or(0, |read| unsafe { read(context, to.as_mut_ptr(), to.len()) }).min(to.len())
    }
}

impl ErrorType for Port {
    type Error = Infallible;
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        let mut byte = 0;
        if self.peeked.is_none() && self.take(slice::from_mut(&mut byte)) == 1 {
            self.peeked = Some(byte);
        }
        Ok(self.peeked.is_some())
    }
}

impl Read for Port {
    /// The application reads only once a byte is ready.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let (Some(byte), [first, rest @ ..]) = (self.peeked.take(), buffer) else { return Ok(0) };
        *first = byte;
        Ok(1 + self.take(rest))
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        if let Some(write) = self.config.write {
            // SAFETY: the header's contract.
            unsafe { write(self.config.context, bytes.as_ptr(), bytes.len()) };
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
