//! The firmware under QEMU, as a detector that answers a little later.

use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use misfit_core::internals::{Channel, contents};
use misfit_core::link::{BATCH_COUNTS, FEED_VALUES, Mark, Message, Refusal, Reply, Request};
use misfit_core::{Changes, Model, Verdict};

use super::qemu::{ANSWER_TIMEOUT, Qemu};
use super::{EMULATED, Machine, Refused, connection::Connection};
use crate::quantize::Cpu;

/// The most requests sent ahead of their replies. They fit in a pipe, so a hung QEMU cannot block a write.
const MAX_UNANSWERED: usize = 32;

/// While profiling, each instruction moves QEMU's clock on by 2³ ns.
const ICOUNT: &str = "shift=3";
const INSTRUCTIONS_PER_SECOND: f64 = 1e9 / 8.0;

/// The firmware under QEMU. Each sample carries a tag, which comes back with its verdict.
pub struct Emulator<T> {
    connection: Connection<Qemu>,
    machine: Machine,
    /// How to turn each channel's readings into counts. Empty if the firmware takes only floats.
    channels: Vec<Channel>,
    /// The values that have not been sent yet. One of the two is always empty.
    counts: heapless::Vec<i32, BATCH_COUNTS>,
    floats: heapless::Vec<f32, FEED_VALUES>,
    unanswered: usize,
    /// The tags of the latest samples, the last of which has the index `samples - 1`.
    tags: VecDeque<T>,
    samples: u64,
    verdicts: Vec<(T, Verdict, Changes)>,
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
        let model = Model::parse(file)?;
        // Firmware with no room for the features as measured rounds their changes otherwise.
        let wanted = model.ram_bytes() + size_of::<i32>() * (model.feature_count() + 1);
        let mut fitted = Err(anyhow!("no machine"));
        for firmware in EMULATED.iter().filter(|firmware| firmware.board.cpu == cpu) {
            let mut image = firmware.image()?;
            let has_room = wanted <= image.region("work")?.1 as usize / 2;
            fitted = image.set_model(file).map(|()| (firmware.board, image));
            if fitted.is_ok() && has_room {
                break;
            }
        }
        let (machine, image) = fitted?;
        let icount: &[&str] = if profile { &["-icount", ICOUNT] } else { &[] };
        let qemu = Qemu::start(machine.name, &image, &[&["-serial", "null"], icount].concat())?;
        let mut emulator = Self {
            connection: Connection::new(qemu),
            machine,
            channels: Vec::new(),
            counts: heapless::Vec::new(),
            floats: heapless::Vec::new(),
            unanswered: 0,
            tags: VecDeque::new(),
            samples: 0,
            verdicts: Vec::new(),
        };

        let Reply::Status(status) = emulator.ask(&Request::Status)? else { bail!(OUT_OF_STEP) };
        emulator.connection.port.loaded();
        status.model.map_err(Refused)?;
        // Firmware takes no counts for more channels than a sensor has.
        match emulator.ask(&Request::FeedCounts(heapless::Vec::new())) {
            Ok(_) => {
                let channels = contents(&model).sampling.channels.iter();
                emulator.channels = channels.take(model.channel_count()).collect();
            }
            Err(error) if error.downcast_ref() == Some(&Refused(Refusal::Unsupported)) => {}
            Err(error) => return Err(error),
        }
        if profile {
            emulator.ask(&Request::Profile)?;
        }
        Ok(emulator)
    }

    /// Sends one sample, as counts if it can: those take the path that a sensor's samples take.
    pub fn push(&mut self, tag: T, sample: &[f32]) -> Result<()> {
        self.tags.push_back(tag);
        self.samples += 1;
        // No count stands for a missing value.
        if sample.len() == self.channels.len() && sample.iter().all(|value| value.is_finite()) {
            self.push_counts(sample)
        } else {
            self.push_floats(sample)
        }
    }

    fn push_counts(&mut self, sample: &[f32]) -> Result<()> {
        if !self.floats.is_empty() || self.counts.len() + sample.len() > BATCH_COUNTS {
            self.send_batch()?;
        }
        // A count is one step of its channel. The firmware takes the offset off again, and so
        // stores the very sample that the reading would have become.
        let count = |(channel, &reading): (&Channel, _)| {
            channel.sample(reading).saturating_add(channel.offset)
        };
        self.counts.extend(self.channels.iter().zip(sample).map(count));
        Ok(())
    }

    fn push_floats(&mut self, sample: &[f32]) -> Result<()> {
        for &value in sample {
            if !self.counts.is_empty() || self.floats.is_full() {
                self.send_batch()?;
            }
            self.floats.extend([value]);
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
    pub fn verdicts(&mut self) -> impl Iterator<Item = (T, Verdict, Changes)> {
        self.verdicts.drain(..)
    }

    /// The cost so far, if the emulator was started to profile.
    pub fn profile(&mut self) -> Result<Profile> {
        let Reply::Cost(cost) = self.ask(&Request::Profile)? else { bail!(OUT_OF_STEP) };
        let per_tick = INSTRUCTIONS_PER_SECOND / self.machine.clock_hz / cost.windows.max(1) as f64;
        let instructions = cost.ticks.map(|ticks| ticks as f64 * per_tick);
        Ok(Profile { machine: self.machine.name, windows: cost.windows, instructions })
    }

    fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.flush()?;
        self.send(request)?;
        self.await_reply()
    }

    fn send_batch(&mut self) -> Result<()> {
        let request = if !self.counts.is_empty() {
            Request::FeedCounts(mem::take(&mut self.counts))
        } else if !self.floats.is_empty() {
            Request::Feed(mem::take(&mut self.floats))
        } else {
            return Ok(());
        };
        self.send(&request)
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        if self.unanswered == MAX_UNANSWERED {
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
                _ if self.connection.is_version_1 => bail!("this firmware is of an older misfit"),
                Ok(None) if heard.elapsed() < ANSWER_TIMEOUT => continue,
                Ok(None) | Err(_) => return Err(self.connection.port.failure()),
                Ok(Some(_)) if self.connection.lost_frames > 0 => bail!(OUT_OF_STEP),
                Ok(Some(Message::Reply { result, .. })) => {
                    self.unanswered -= 1;
                    return Ok(result.map_err(Refused)?);
                }
                Ok(Some(Message::Verdict { sample, verdict, changes, .. })) => {
                    let oldest = self.samples - self.tags.len() as u64;
                    let at = sample.checked_sub(oldest).filter(|_| sample < self.samples);
                    let tag = at.and_then(|at| self.tags.drain(..=at as usize).next_back());
                    self.verdicts.push((tag.context(OUT_OF_STEP)?, verdict, changes));
                }
                Ok(Some(_)) => {}
            }
            heard = Instant::now();
        }
    }
}

const OUT_OF_STEP: &str = "the firmware's answers do not match what was sent to it";
