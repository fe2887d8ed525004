//! The answer to each of the host's requests.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{
    BoardStatus, CHUNK_BYTES, Lock, Mark, Message, Offer, Refusal, Reply, Request, Topic,
    split_model,
};

use super::running_model::RunningModel;
use super::{App, recorded_input};
use crate::{Board, Sensor, Slot};

impl<'a, B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'a, B, P, S, F> {
    /// Answers at most one request, and tells whether any bytes had come.
    #[inline(never)] // See `App::poll`.
    pub(super) fn serve(&mut self) -> bool {
        let heard = self.device.link.fill(&mut self.device.counters);
        if let Some(frame) = self.device.link.receive(&mut self.device.counters) {
            let result = self.answer(&frame.body);
            self.device.send(&Message::Reply { to: frame.sequence, result });
        }
        heard
    }

    fn answer(&mut self, request: &Request) -> Result<Reply, Refusal> {
        let has_key = self.device.board.key().is_some();
        match *request {
            Request::Status => return Ok(Reply::Status(self.status())),
            Request::Offer => return Ok(Reply::Sensors(self.send_offers())),
            Request::ReadAlarm { number, offset } => {
                let log = self.device.board.alarms().ok_or(Refusal::Unsupported)?;
                return Ok(Reply::AlarmPiece(log.read(number, offset)));
            }
            Request::Alarm(number) => {
                return Ok(Reply::Alarm(self.running()?.alarms.since(number)));
            }
            Request::FeatureName(index) => {
                return Ok(Reply::Name(self.running()?.feature_name(index)));
            }
            Request::Listen(topic) if has_key && self.would_pause(topic) => {
                return Err(Refusal::Unsigned);
            }
            Request::Listen(topic) => self.listen(topic)?,
            Request::Begin { len } => self.begin(len)?,
            Request::Write { offset, ref bytes } => self.write(offset, bytes)?,
            Request::Commit { id, signature } => self.commit(id, signature)?,
            Request::Order { order, signature } => self.obey(order, signature)?,
            // The line is open to anyone, and whoever signs their models may want them kept secret.
            Request::ReadModel(_) if has_key => return Err(Refusal::Unsupported),
            Request::ReadModel(offset) => {
                return Ok(piece(split_model(self.update.in_use).0, offset));
            }
            Request::ReadBaseline(offset) => {
                return Ok(piece(self.running()?.detector.baseline().unwrap_or_default(), offset));
            }
            // The rest would mix with a sensor's samples, or change the verdicts with no signature.
            _ if self.device.sampler.is_some() || has_key => return Err(Refusal::Unsupported),
            Request::Feed(ref values) => self.feed_floats(values)?,
            Request::FeedCounts(ref counts) => self.feed_counts(counts)?,
            Request::Mark(Mark::Gap) => self.running()?.detector.gap(),
            Request::Mark(Mark::Restart) => self.running()?.detector.restart(),
            Request::Mark(Mark::Reset) => self.running()?.detector.reset(),
            Request::Mark(Mark::EndEvent) => self.end_event()?,
            Request::Profile => {
                return Ok(Reply::Cost(self.feed.take_cost(&mut self.device.board)));
            }
            _ => return Err(Refusal::Unsupported),
        }
        Ok(Reply::Done)
    }

    fn offer_of(&self, sensor: u8) -> Result<Offer, Refusal> {
        let offer = self.device.sampler.as_ref().and_then(|sampler| sampler.offer_of(sensor));
        offer.ok_or(Refusal::Unsupported)
    }

    /// Sends each sensor's offer, and tells how many there are.
    #[inline(never)] // See `App::poll`.
    fn send_offers(&mut self) -> u8 {
        let mut sensor = 0;
        while sensor < u8::MAX
            && let Ok(offer) = self.offer_of(sensor)
        {
            self.device.send(&Message::Offer { sensor, offer });
            sensor += 1;
        }
        sensor
    }

    /// Whether `topic` starts a recording that pauses the model, rather than renews one.
    fn would_pause(&mut self, topic: Topic) -> bool {
        topic != self.device.link.topic(self.device.board.now_ms())
            && recorded_input(topic).is_some_and(|input| self.is_paused_by(input))
    }

    #[inline(never)] // See `App::poll`.
    pub(super) fn listen(&mut self, topic: Topic) -> Result<(), Refusal> {
        if let Some(input) = recorded_input(topic) {
            self.offer_of(input.sensor)?.get(input.settings).ok_or(Refusal::Unsupported)?;
        }
        let now_ms = self.device.board.now_ms();
        // A recording holds nothing from before it was asked for.
        if matches!(topic, Topic::Bursts { .. }) && topic != self.device.link.topic(now_ms) {
            self.release_scratch();
        }
        self.device.link.listen(topic, now_ms);
        Ok(())
    }

    pub(super) fn running(&mut self) -> Result<&mut RunningModel<'a, F>, Refusal> {
        self.running.as_mut().map_err(|why| *why)
    }

    #[inline(never)] // See `App::poll`.
    fn status(&mut self) -> BoardStatus {
        // The capacity of `BoardStatus::board`.
        const { assert!(B::NAME.len() <= 24) };
        let (signed_at_ms, challenge) = (self.update.signed_at_ms, self.challenge());
        BoardStatus {
            board: B::NAME.try_into().unwrap_or_default(),
            uptime_ms: self.device.board.now_ms(),
            model: self.running().map(|running| running.status()),
            sensor_fault: self.sensor_fault(),
            lock: self.device.board.key().map(|key| Lock { key, signed_at_ms, challenge }),
            counters: self.device.counters,
        }
    }
}

fn piece(bytes: &[u8], offset: u32) -> Reply {
    let rest = bytes.get(offset as usize..).unwrap_or_default();
    let piece = heapless::Vec::from_slice(rest.get(..CHUNK_BYTES).unwrap_or(rest));
    Reply::Piece(piece.unwrap_or_default())
}
