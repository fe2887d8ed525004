//! A running board at the other end of a serial port.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ed25519_compact::SecretKey;
use misfit_core::Model;
use misfit_core::link::{
    Alarm, BoardStatus, CHUNK_BYTES, LEASE_MS, Message, Offer, Order, Refusal, Reply, Request,
    Topic, split_model,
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
    resets: u32,
    /// Signs orders, for a board that has a key.
    pub secret_key: Option<SecretKey>,
}

/// The error for a port, which it names, on which no misfit firmware answers.
#[derive(Debug)]
pub struct Silent(String);

impl fmt::Display for Silent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let port = &self.0;
        write!(
            f,
            "no misfit firmware answers on {port}; check the port, or install it with `misfit flash`"
        )
    }
}

impl std::error::Error for Silent {}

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
            resets: 0,
            secret_key: None,
        })
    }

    /// The frames from the board that never arrived.
    pub fn lost_frames(&self) -> u64 {
        self.connection.lost_frames
    }

    /// How often the board has started anew since it first answered.
    pub fn resets(&self) -> u32 {
        self.resets
    }

    /// The next message on the line, whether it was asked for or not.
    fn next_message(&mut self) -> Result<Option<Message>> {
        let message = self.connection.receive()?;
        if message == Some(Message::Hello) && self.status.take().is_some() {
            self.resets += 1;
        }
        Ok(message)
    }

    fn ask(&mut self, request: &Request) -> Result<Result<Reply, Refusal>> {
        let (mut sent, mut heard) = (Vec::new(), Instant::now());
        // A command that is tidying up after Ctrl-C still waits for its replies.
        let was_interrupted = interrupted();
        for attempt in 1..=ATTEMPTS {
            sent.push(self.connection.send(request)?);
            let deadline = Instant::now() + attempt * REPLY_TIME;
            while Instant::now() < deadline {
                ensure!(attempt == 1 || was_interrupted || !interrupted(), "interrupted");
                let Some(message) = self.next_message()? else { continue };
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
        bail!(Silent(self.name.clone()))
    }

    /// Sends a request until it is answered. A refusal is a [`Refused`] error.
    pub fn request(&mut self, request: &Request) -> Result<Reply> {
        Ok(self.ask(request)?.map_err(Refused)?)
    }

    /// Gives an order, which it signs if the board has a key.
    pub fn order(&mut self, order: Order) -> Result<()> {
        let mut signature = None;
        if let Some(lock) = self.status()?.lock.filter(|_| !self.connection.is_version_1) {
            let secret = self.secret_key.as_ref().context(
                "this board obeys only the holder of its key; give the secret key with --key",
            )?;
            ensure!(*secret.public_key() == lock.key, "this board was flashed with another key");
            signature = Some(bytemuck::cast(*secret.sign(order.to_sign(lock.challenge), None)));
        }
        self.request(&Request::Order { order, signature }).map(drop)
    }

    /// All the pieces that a `request` for each offset gives.
    pub fn read(&mut self, request: fn(u32) -> Request) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let Reply::Piece(piece) = self.request(&request(bytes.len() as u32))? else {
                bail!(MISMATCH)
            };
            bytes.extend_from_slice(&piece);
            if piece.len() < CHUNK_BYTES {
                return Ok(bytes);
            }
        }
    }

    /// How the board is now.
    pub fn status(&mut self) -> Result<BoardStatus> {
        let Reply::Status(status) = self.request(&Request::Status)? else { bail!(MISMATCH) };
        // The clock tells of a reset whose `Hello` was lost.
        if self.status.as_ref().is_some_and(|before| status.uptime_ms < before.uptime_ms) {
            self.resets += 1;
        }
        self.status = Some(status.clone());
        Ok(status)
    }

    /// How the board was when it was last asked, which [`Self::receive`] does every second.
    pub fn recent_status(&mut self) -> Result<BoardStatus> {
        self.status.clone().map_or_else(|| self.status(), Ok)
    }

    /// What each of its sensors can supply. There is at least one.
    pub fn offers(&mut self) -> Result<Vec<Offer>> {
        let mut offers = BTreeMap::new();
        for _ in 0..ATTEMPTS {
            let Reply::Sensors(count) = self.request(&Request::Offer)? else { bail!(MISMATCH) };
            ensure!(count > 0, "this board has no sensor");
            self.unsolicited.retain(|message| {
                let Message::Offer { sensor, offer } = message else { return true };
                offers.insert(*sensor, offer.clone());
                false
            });
            if offers.len() == usize::from(count) {
                return Ok(offers.into_values().collect());
            }
        }
        bail!("the line to the board loses too many frames; check its cable")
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
        self.topic = topic;
        self.renew()?;
        self.unsolicited.clear();
        Ok(())
    }

    fn renew(&mut self) -> Result<()> {
        match self.ask(&Request::Listen(self.topic))? {
            // The topic pauses the model, and the board has a key.
            Err(Refusal::Unsigned) => self.order(Order::Listen(self.topic))?,
            answer => _ = answer.map_err(Refused)?,
        }
        self.renewed = Instant::now();
        Ok(())
    }

    /// The next message that the board sent unasked, or none if a moment passes without.
    pub fn receive(&mut self) -> Result<Option<Message>> {
        // Renewing at a third of the lease leaves time to repeat a renewal that is lost.
        if self.renewed.elapsed() < Duration::from_millis(LEASE_MS / 3) {
            return self
                .unsolicited
                .pop_front()
                .map_or_else(|| self.next_message(), |it| Ok(Some(it)));
        }
        // This also finds a board that has gone, and resumes with one that has reset.
        self.renew()?;
        self.status()?;
        Ok(None)
    }

    /// Replaces the board's model, calling `progress` with the bytes sent. If this fails, the
    /// board keeps the model that it had. `record` is the file, and any time of signing.
    pub fn push(
        &mut self,
        record: &[u8],
        signature: Option<[u8; 64]>,
        mut progress: impl FnMut(usize),
    ) -> Result<()> {
        let model = Model::parse(split_model(record).0)?;
        // The board checks these too, but only after the transfer.
        offer_for(&model, &self.offers()?).wire(&model).map_err(Refused)?;
        if self.status()?.lock.is_some() && signature.is_none() {
            bail!(Refused(Refusal::Unsigned));
        }

        let commit = Request::Commit { id: model.id(), signature: signature.map(bytemuck::cast) };
        let mut outcome = Err(Refusal::OutOfStep);
        for _ in 0..TRANSFERS {
            if outcome == Err(Refusal::OutOfStep) {
                outcome = self.transfer(record, &commit, &mut progress)?;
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
