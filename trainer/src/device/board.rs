//! A running board at the other end of a serial port.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use misfit_core::Model;
use misfit_core::link::{
    Alarm, BoardStatus, CHUNK_BYTES, LEASE_MS, Message, Offer, Refusal, Reply, Request, Topic,
};
use serialport::SerialPort;

use super::{Refused, connection::Connection, interrupted, port};

/// The sends of one request. With the waits below they give a noisy line 23 s in all.
const ATTEMPTS: u32 = 12;
/// Each attempt waits this much longer than the last, so repeats cannot swamp a slow board.
const REPLY_TIME: Duration = Duration::from_millis(300);
/// A board that sends nothing at all for this long has gone.
const SILENCE: Duration = Duration::from_secs(6);
/// The attempts at a transfer that a reset cuts short. One reset is bad luck, three a fault.
const TRANSFERS: usize = 3;

/// A running board at the other end of a serial port.
pub struct Board {
    connection: Connection<Box<dyn SerialPort>>,
    name: String,
    /// What came unasked while a reply was awaited.
    unsolicited: VecDeque<Message>,
    topic: Topic,
    renewed: Instant,
    status: Option<BoardStatus>,
    /// True until the firmware shows otherwise.
    has_exact_status: bool,
}

impl Board {
    /// Opens the port. Nothing is sent yet.
    pub fn open(name: &str) -> Result<Self> {
        // From here on Ctrl-C has to unwind, so that the board is told to stop sending.
        interrupted();
        Ok(Self {
            connection: Connection::new(port::open(name)?),
            name: name.into(),
            unsolicited: VecDeque::new(),
            topic: Topic::Nothing,
            renewed: Instant::now(),
            status: None,
            has_exact_status: true,
        })
    }

    /// The frames from the board that never arrived.
    pub fn lost_frames(&self) -> u64 {
        self.connection.lost_frames
    }

    fn ask(&mut self, request: &Request) -> Result<Result<Reply, Refusal>> {
        let (mut sent, mut heard) = (Vec::new(), Instant::now());
        for attempt in 1..=ATTEMPTS {
            sent.push(self.connection.send(request)?);
            let deadline = Instant::now() + attempt * REPLY_TIME;
            while Instant::now() < deadline {
                ensure!(attempt == 1 || !interrupted(), "interrupted");
                let Some(message) = self.connection.receive()? else { continue };
                heard = Instant::now();
                match message {
                    Message::Reply { to, result } if sent.contains(&to) => return Ok(result),
                    Message::Reply { .. } => {}
                    message => self.unsolicited.push_back(message),
                }
            }
            if heard.elapsed() > SILENCE {
                break;
            }
        }
        bail!(
            "no misfit firmware answers on {}; check the port, or install it with `misfit flash`",
            self.name
        )
    }

    /// Sends a request until it is answered. A refusal is a [`Refused`] error.
    pub fn request(&mut self, request: &Request) -> Result<Reply> {
        Ok(self.ask(request)?.map_err(Refused)?)
    }

    /// How the board is now.
    pub fn status(&mut self) -> Result<BoardStatus> {
        let Reply::Status(mut status) = self.request(&Request::Status)? else { bail!(MISMATCH) };
        // The first released firmware counts a request that it lacks as a bad frame, so such
        // requests are sent only when they are needed.
        if status.may_be_inexact() && self.has_exact_status {
            match self.ask(&Request::ExactStatus)? {
                Ok(Reply::Status(exact)) => status = exact,
                _ => self.has_exact_status = false,
            }
        }
        self.status = Some(status.clone());
        Ok(status)
    }

    /// How the board was when it was last asked, which [`Self::receive`] does every second.
    pub fn recent_status(&mut self) -> Result<BoardStatus> {
        self.status.clone().map_or_else(|| self.status(), Ok)
    }

    /// What its first sensor can supply.
    pub fn offer(&mut self) -> Result<Offer> {
        let Reply::Offer(offer) = self.request(&Request::Offer)? else { bail!(MISMATCH) };
        Ok(offer)
    }

    /// What each of its sensors can supply, up to the first that is `wanted`.
    pub fn offers_until(&mut self, wanted: impl Fn(&Offer) -> bool) -> Result<Vec<Offer>> {
        let mut offers = vec![self.offer()?];
        while !offers.last().is_some_and(&wanted)
            && let Ok(sensor) = u8::try_from(offers.len())
            && let Ok(Reply::Offer(offer)) = self.ask(&Request::OfferOf(sensor))?
        {
            offers.push(offer);
        }
        Ok(offers)
    }

    /// The offer of the sensor that has the channels of `model`, or else that of the first.
    pub fn offer_for(&mut self, model: &Model) -> Result<Offer> {
        Ok(offer_for(model, &self.offers_until(|offer| offer.has_channels_of(model))?).clone())
    }

    /// The alarms that it has in RAM, the oldest first.
    pub fn alarms(&mut self) -> Result<Vec<Alarm>> {
        let mut alarms: Vec<Alarm> = Vec::new();
        loop {
            let number = alarms.last().map_or(0, |alarm| alarm.number.saturating_add(1));
            match self.request(&Request::Alarm(number))? {
                Reply::Alarm(Some(alarm)) if alarms.last() != Some(&alarm) => alarms.push(alarm),
                _ => return Ok(alarms),
            }
        }
    }

    /// The name of a feature of the running model.
    pub fn feature_name(&mut self, index: u16) -> Result<String> {
        let Reply::Name(name) = self.request(&Request::FeatureName(index))? else {
            bail!(MISMATCH)
        };
        Ok(name.as_str().into())
    }

    /// Has the board send verdicts or samples, which [`Self::receive`] then gives.
    pub fn listen(&mut self, topic: Topic) -> Result<()> {
        self.request(&Request::Listen(topic))?;
        (self.topic, self.renewed) = (topic, Instant::now());
        self.unsolicited.clear();
        Ok(())
    }

    /// The next message that the board sent unasked, or none if a moment passes without.
    pub fn receive(&mut self) -> Result<Option<Message>> {
        if let Some(message) = self.unsolicited.pop_front() {
            return Ok(Some(message));
        }
        // Renewing at a third of the lease leaves time to repeat a renewal that is lost.
        if self.renewed.elapsed() < Duration::from_millis(LEASE_MS / 3) {
            return self.connection.receive();
        }
        // This also finds a board that has gone, and resumes with one that has reset.
        self.request(&Request::Listen(self.topic))?;
        self.renewed = Instant::now();
        self.status()?;
        Ok(None)
    }

    /// Replaces the board's model, calling `progress` with the bytes sent. If this fails, the
    /// board keeps the model that it had.
    pub fn push(
        &mut self,
        file: &[u8],
        signature: Option<[u8; 64]>,
        mut progress: impl FnMut(usize),
    ) -> Result<()> {
        let model = Model::parse(file)?;
        // The board checks these too, but only after the transfer.
        self.offer_for(&model)?.wire(&model).map_err(Refused)?;
        if self.status()?.needs_signature && signature.is_none() {
            bail!(Refused(Refusal::Unsigned));
        }

        let commit = Request::Commit { id: model.id(), signature: signature.map(bytemuck::cast) };
        let mut outcome = Err(Refusal::OutOfStep);
        for _ in 0..TRANSFERS {
            if outcome == Err(Refusal::OutOfStep) {
                outcome = self.transfer(file, &commit, &mut progress)?;
            }
        }
        Ok(outcome.map_err(Refused)?)
    }

    fn transfer(
        &mut self,
        file: &[u8],
        commit: &Request,
        progress: &mut impl FnMut(usize),
    ) -> Result<Result<(), Refusal>> {
        let writes = file.chunks(CHUNK_BYTES).zip((0..).step_by(CHUNK_BYTES));
        let writes = writes.map(|(bytes, offset)| Request::Write {
            offset,
            bytes: bytes.iter().copied().collect(),
        });
        let begin = Request::Begin { len: file.len() as u32 };
        for request in [begin].into_iter().chain(writes).chain([commit.clone()]) {
            ensure!(!interrupted(), "interrupted; the board keeps the model that it had");
            if let Err(refusal) = self.ask(&request)? {
                return Ok(Err(refusal));
            }
            if let Request::Write { offset, bytes } = request {
                progress(offset as usize + bytes.len());
            }
        }
        Ok(Ok(()))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // If this is lost, the lease runs out instead.
        if self.topic != Topic::Nothing {
            _ = self.connection.send(&Request::Listen(Topic::Nothing));
        }
    }
}

pub(super) const MISMATCH: &str = "the board answered another question; reset it and try again";

/// The offer that has the channels of `model`, or else the first.
pub fn offer_for<'a>(model: &Model, offers: &'a [Offer]) -> &'a Offer {
    offers.iter().find(|offer| offer.has_channels_of(model)).unwrap_or(&offers[0])
}
