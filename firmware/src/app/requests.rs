//! The answer to each of the host's requests.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{
    BoardStatus, CHUNK_BYTES, Mark, Message, Offer, Refusal, Reply, Request, Topic,
};

use super::App;
use super::running_model::{RunningModel, feature_name};
use super::validate::{UPDATE_SHARE, authenticate};
use crate::{Board, Sensor, Slot};

/// A commit of the present transfer that was refused.
#[derive(Clone, Copy)]
pub struct RefusedCommit {
    id: u32,
    signature: Option<[[u8; 32]; 2]>,
    why: Refusal,
}

impl<'a, B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'a, '_, B, P, S, F> {
    /// Answers at most one request, and tells whether any bytes had come.
    pub(super) fn serve(&mut self) -> bool {
        let heard = self.device.link.fill(&mut self.device.counters);
        if let Some(frame) = self.device.link.receive(&mut self.device.counters) {
            let result = self.answer(&frame.body);
            self.device.send(&Message::Reply { to: frame.sequence, result });
        }
        heard
    }

    fn answer(&mut self, request: &Request) -> Result<Reply, Refusal> {
        match *request {
            Request::Status => return Ok(Reply::Status(self.status().as_released())),
            Request::ExactStatus => return Ok(Reply::Status(self.status())),
            Request::Offer => return self.offer_of(0).map(Reply::Offer),
            Request::OfferOf(sensor) => return self.offer_of(sensor).map(Reply::Offer),
            Request::Evidence { number, offset } => {
                let log = self.device.log.as_ref().ok_or(Refusal::Unsupported)?;
                return Ok(Reply::Evidence(log.read(number, offset)));
            }
            Request::Alarm(number) => {
                return Ok(Reply::Alarm(self.running()?.alarms.since(number)));
            }
            Request::FeatureName(index) => {
                return Ok(Reply::Name(feature_name(self.running()?.model, index)));
            }
            Request::Listen(topic) => self.listen(topic)?,
            Request::Begin { len } => self.begin(len)?,
            Request::Write { offset, ref bytes } => {
                self.device.after_flash_use(self.update.write(offset as usize, bytes))?;
            }
            Request::Commit { id, signature } => self.commit(id, signature)?,
            Request::Learn { windows } => self.running()?.learn(windows),
            Request::Add { windows } => self.running()?.add(Some(windows))?,
            Request::Finish => self.running()?.detector.finish_learning(),
            Request::Lesson => {
                let detector = &mut self.running()?.detector;
                return Ok(Reply::Lesson {
                    is_blank: detector.is_blank(),
                    report: detector.lesson(),
                });
            }
            // The line is open to anyone, and whoever signs their models may want them kept secret.
            Request::ReadModel(_) if self.device.board.key().is_some() => {
                return Err(Refusal::Unsupported);
            }
            Request::ReadModel(offset) => return Ok(piece(self.file, offset)),
            Request::ReadBaseline(offset) => {
                return Ok(piece(self.running()?.detector.baseline().unwrap_or_default(), offset));
            }
            Request::Forget => {
                let result = self.running()?.forget();
                self.device.after_flash_use(result)?;
            }
            // The rest would mix with a sensor's samples.
            _ if self.device.sampler.is_some() => return Err(Refusal::Unsupported),
            Request::Feed(ref values) => self.feed_floats(values)?,
            Request::FeedCounts(ref counts) => self.feed_counts(counts)?,
            Request::Mark(Mark::Gap) => self.running()?.detector.gap(),
            Request::Mark(Mark::Restart) => self.running()?.detector.restart(),
            Request::Mark(Mark::Reset) => self.running()?.detector.reset(),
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

    fn listen(&mut self, topic: Topic) -> Result<(), Refusal> {
        if let Some(input) = super::recorded_input(topic) {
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

    fn running(&mut self) -> Result<&mut RunningModel<'a, F>, Refusal> {
        self.running.as_mut().map_err(|why| *why)
    }

    #[inline(never)] // See `App::step`.
    fn status(&mut self) -> BoardStatus {
        // The capacity of `BoardStatus::board`.
        const { assert!(B::NAME.len() <= 24) };
        BoardStatus {
            board: B::NAME.try_into().unwrap_or_default(),
            uptime_ms: self.device.board.now_ms(),
            model: self.running().map(|running| running.status()),
            sensor_fault: self.sensor_fault(),
            needs_signature: self.device.board.key().is_some(),
            counters: self.device.counters,
        }
    }

    fn begin(&mut self, len: u32) -> Result<(), Refusal> {
        self.refused = None;
        match self.update.begin(len as usize) {
            Err(why @ Refusal::TooLarge { .. }) => Err(self.device.refuse(why)),
            result => self.device.after_flash_use(result),
        }
    }

    fn commit(&mut self, id: u32, signature: Option<[[u8; 32]; 2]>) -> Result<(), Refusal> {
        // The checks can outlast the host's patience, and its repeats must not run them again.
        if let Some(refused) = self.refused.filter(|it| (it.id, it.signature) == (id, signature)) {
            return Err(refused.why);
        }
        self.release_scratch();
        let Ok(file) = self.update.received() else {
            // The host repeats a commit whose reply was lost.
            let done = self.running.as_ref().is_ok_and(|running| running.model.id() == id);
            return if done { Ok(()) } else { Err(Refusal::OutOfStep) };
        };
        let device = &mut *self.device;
        let checked = (device.board.key())
            .map_or(Ok(()), |key| authenticate(file, key, signature))
            .and_then(|()| device.try_out(file, self.scratch, UPDATE_SHARE))
            .and_then(|model| if model.id() == id { Ok(()) } else { Err(Refusal::Damaged) })
            .map_err(|why| device.refuse(why));
        self.refused = checked.err().map(|why| RefusedCommit { id, signature, why });
        device.after_flash_use(checked.and_then(|()| self.update.seal()))?;
        self.replaced = true;
        Ok(())
    }
}

fn piece(bytes: &[u8], offset: u32) -> Reply {
    let rest = bytes.get(offset as usize..).unwrap_or_default();
    let piece = heapless::Vec::from_slice(rest.get(..CHUNK_BYTES).unwrap_or(rest));
    Reply::Piece(piece.unwrap_or_default())
}
