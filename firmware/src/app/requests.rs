//! The answer to each of the host's requests.

use core::fmt::Write as _;

use embedded_io::{Read, ReadReady, Write};
use heapless::String;
use misfit_core::link::{BoardStatus, Mark, Message, Refusal, Reply, Request, Topic};

use super::{App, running_model::RunningModel, sampler::Sampler, validate::authenticate};
use crate::{Board, Sensor, Slot};

impl<'a, B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'a, B, P, S, F> {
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
        let offer = self.device.sampler.as_ref().map(Sampler::offer).ok_or(Refusal::Unsupported);
        match *request {
            Request::Status => return Ok(Reply::Status(self.status())),
            Request::Offer => return Ok(Reply::Offer(offer?.clone())),
            Request::Alarm(number) => {
                return Ok(Reply::Alarm(self.running()?.alarms.since(number)));
            }
            Request::FeatureName(index) => {
                let mut name = String::new();
                _ = write!(name, "{}", self.running()?.model.feature_name(index));
                return Ok(Reply::Name(name));
            }
            Request::Listen(topic) => {
                if let Topic::Samples(settings) = topic {
                    offer?.get(settings).ok_or(Refusal::Unsupported)?;
                }
                self.device.link.listen(topic, self.device.board.now_ms());
            }
            Request::Begin { len } => match self.update.begin(len as usize) {
                Err(why @ Refusal::TooLarge { .. }) => return Err(self.device.refuse(why)),
                result => self.device.after_flash_use(result)?,
            },
            Request::Write { offset, ref bytes } => {
                self.device.after_flash_use(self.update.write(offset as usize, bytes))?;
            }
            Request::Commit { id, signature } => self.commit(id, signature)?,
            Request::Learn { windows } => self.running()?.learn(windows),
            Request::Forget => {
                let result = self.running()?.forget();
                self.device.after_flash_use(result)?;
            }
            // The rest would mix with a sensor's samples.
            _ if offer.is_ok() => return Err(Refusal::Unsupported),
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

    fn running(&mut self) -> Result<&mut RunningModel<'a, F>, Refusal> {
        self.running.as_mut().map_err(|why| *why)
    }

    fn status(&mut self) -> BoardStatus {
        // The capacity of `BoardStatus::board`.
        const { assert!(B::NAME.len() <= 24) };
        BoardStatus {
            board: B::NAME.try_into().unwrap_or_default(),
            uptime_ms: self.device.board.now_ms(),
            model: self.running().map(|running| running.status()),
            sensor_fault: self.device.sampler.as_ref().and_then(Sampler::fault),
            needs_signature: self.device.board.key().is_some(),
            counters: self.device.counters,
        }
    }

    fn commit(&mut self, id: u32, signature: Option<[[u8; 32]; 2]>) -> Result<(), Refusal> {
        let Ok(file) = self.update.received() else {
            // The host repeats a commit whose reply was lost.
            let done = self.running.as_ref().is_ok_and(|running| running.model.id() == id);
            return if done { Ok(()) } else { Err(Refusal::OutOfStep) };
        };
        let device = &mut *self.device;
        let checked = (device.board.key())
            .map_or(Ok(()), |key| authenticate(file, key, signature))
            .and_then(|()| device.limits(self.scratch).check(file))
            .and_then(|(model, _)| if model.id() == id { Ok(()) } else { Err(Refusal::Damaged) })
            .map_err(|why| device.refuse(why));
        device.after_flash_use(checked.and_then(|()| self.update.seal()))?;
        self.replaced = true;
        Ok(())
    }
}
