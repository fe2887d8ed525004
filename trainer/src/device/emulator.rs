//! The firmware under QEMU, as a detector that answers a little later.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use misfit_core::link::{FEED_VALUES, Mark, Message, Reply, Request};
use misfit_core::{Model, Verdict};

use super::qemu::{PATIENCE, Qemu};
use super::{Firmware, connection::Connection, explain};
use crate::quantize::Cpu;

/// Requests sent ahead of their replies. They fit in a pipe, so a hung QEMU cannot block a write.
const AHEAD: usize = 32;

/// While profiling, each instruction moves QEMU's clock on by 2³ ns.
const ICOUNT: &str = "shift=3";
const INSTRUCTIONS_PER_SECOND: f64 = 1e9 / 8.0;

/// The machines for a CPU, the smallest first, each with its clock in Hz. A machine and its
/// firmware share a name.
fn machines(cpu: Cpu) -> &'static [(Firmware, f64)] {
    match cpu {
        Cpu::M0 => &[(Firmware::MICROBIT, 16e6), (Firmware::MPS2_AN385, 25e6)],
        Cpu::M4 => &[(Firmware::MPS2_AN386, 25e6)],
        Cpu::M55 => &[(Firmware::MPS3_AN547, 32e6)],
    }
}

/// The firmware under QEMU. Each sample carries a tag, which comes back with its verdict.
pub struct Emulator<T> {
    connection: Connection<Qemu>,
    machine: &'static str,
    clock_hz: f64,
    batch: heapless::Vec<f32, FEED_VALUES>,
    unanswered: usize,
    /// The tags of the latest samples, the last of which has the index `samples - 1`.
    tags: VecDeque<T>,
    samples: u64,
    verdicts: Vec<(T, Verdict)>,
}

/// What a window costs, on average.
pub struct Profile {
    /// QEMU's name for the machine.
    pub machine: &'static str,
    /// The windows that were measured.
    pub windows: u64,
    /// Instructions for the window, the features, the network and the score.
    pub instructions: [f64; 4],
}

impl<T> Emulator<T> {
    /// Boots the smallest machine that the model fits.
    pub fn start(file: &[u8], cpu: Cpu, profile: bool) -> Result<Self> {
        let mut fitted = Err(anyhow!("no machine"));
        for &(firmware, clock_hz) in machines(cpu) {
            if fitted.is_err() {
                let mut image = firmware.image()?;
                fitted = image.set_model(file).map(|()| (firmware.name, clock_hz, image));
            }
        }
        let (machine, clock_hz, image) = fitted?;
        let icount: &[&str] = if profile { &["-icount", ICOUNT] } else { &[] };
        let qemu = Qemu::start(machine, &image, &[&["-serial", "null"], icount].concat())?;
        let mut emulator = Self {
            connection: Connection::new(qemu),
            machine,
            clock_hz,
            batch: heapless::Vec::new(),
            unanswered: 0,
            tags: VecDeque::new(),
            samples: 0,
            verdicts: Vec::new(),
        };

        let Reply::Status(status) = emulator.ask(&Request::Status)? else { bail!(OUT_OF_STEP) };
        emulator.connection.port.loaded();
        if let Err(refusal) = status.model {
            bail!(explain(refusal, Some(&Model::parse(file)?), None));
        }
        if profile {
            emulator.ask(&Request::Profile)?;
        }
        Ok(emulator)
    }

    /// Sends one sample.
    pub fn push(&mut self, tag: T, sample: &[f32]) -> Result<()> {
        self.tags.push_back(tag);
        self.samples += 1;
        for &value in sample {
            _ = self.batch.push(value);
            if self.batch.is_full() {
                self.send_batch()?;
            }
        }
        Ok(())
    }

    /// Sends a break between two samples.
    pub fn mark(&mut self, mark: Mark) -> Result<()> {
        self.send_batch()?;
        self.send(&Request::Mark(mark))
    }

    /// Waits for the verdicts of all that has been sent.
    pub fn flush(&mut self) -> Result<()> {
        self.send_batch()?;
        while self.unanswered > 0 {
            self.await_reply()?;
        }
        self.tags.clear();
        Ok(())
    }

    /// The verdicts that have come back since the last call.
    pub fn verdicts(&mut self) -> impl Iterator<Item = (T, Verdict)> {
        self.verdicts.drain(..)
    }

    /// The cost so far, if the emulator was started to profile.
    pub fn profile(&mut self) -> Result<Profile> {
        let Reply::Cost(cost) = self.ask(&Request::Profile)? else { bail!(OUT_OF_STEP) };
        let per_tick = INSTRUCTIONS_PER_SECOND / self.clock_hz / cost.windows.max(1) as f64;
        let instructions = cost.ticks.map(|ticks| ticks as f64 * per_tick);
        Ok(Profile { machine: self.machine, windows: cost.windows, instructions })
    }

    fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.flush()?;
        self.send(request)?;
        self.await_reply()
    }

    fn send_batch(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        if batch.is_empty() { Ok(()) } else { self.send(&Request::Feed(batch)) }
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        if self.unanswered == AHEAD {
            self.await_reply()?;
        }
        self.unanswered += 1;
        self.connection.send(request).map(drop).map_err(|_| self.connection.port.failure())
    }

    /// Collects the verdicts that come before the next reply.
    fn await_reply(&mut self) -> Result<Reply> {
        let mut heard = Instant::now();
        loop {
            match self.connection.receive() {
                Ok(None) if heard.elapsed() < PATIENCE => continue,
                Ok(None) | Err(_) => return Err(self.connection.port.failure()),
                Ok(Some(_)) if self.connection.lost_frames > 0 => bail!(OUT_OF_STEP),
                Ok(Some(Message::Reply { result, .. })) => {
                    self.unanswered -= 1;
                    return result.map_err(|refusal| anyhow!(explain(refusal, None, None)));
                }
                Ok(Some(Message::Verdict { sample, verdict, .. })) => {
                    let oldest = self.samples - self.tags.len() as u64;
                    let at = sample.checked_sub(oldest).filter(|_| sample < self.samples);
                    let tag = at.and_then(|at| self.tags.drain(..=at as usize).next_back());
                    self.verdicts.push((tag.context(OUT_OF_STEP)?, verdict));
                }
                Ok(Some(_)) => {}
            }
            heard = Instant::now();
        }
    }
}

const OUT_OF_STEP: &str = "the firmware's answers do not match what was sent to it";
