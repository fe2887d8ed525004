//! The answer to each of the host's requests.

use core::fmt::Write as _;

use embedded_io::{Read, ReadReady, Write};
use heapless::String;
use misfit_core::link::{BoardStatus, Mark, Message, Refusal, Reply, Request, Topic};

use super::{App, admit::authenticate, sampler::Sampler, watch::Watch};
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
            Request::Alarm(number) => return Ok(Reply::Alarm(self.watch()?.alarms.since(number))),
            Request::FeatureName(index) => {
                let mut name = String::new();
                _ = write!(name, "{}", self.watch()?.model.feature_name(index));
                return Ok(Reply::Name(name));
            }
            Request::Listen(topic) => {
                if let Topic::Samples(settings) = topic {
                    offer?.get(settings).ok_or(Refusal::Unsupported)?;
                }
                self.device.link.listen(topic, self.device.board.now_ms());
            }
            Request::Begin { len } => match self.spare.begin(len as usize) {
                Err(why @ Refusal::TooLarge { .. }) => return Err(self.device.refuse(why)),
                result => self.device.flashed(result)?,
            },
            Request::Write { offset, ref bytes } => {
                self.device.flashed(self.spare.write(offset as usize, bytes))?;
            }
            Request::Commit { id, signature } => self.commit(id, signature)?,
            Request::Learn { windows } => self.watch()?.learn(windows),
            Request::Forget => {
                let result = self.watch()?.forget();
                self.device.flashed(result)?;
            }
            // The rest would mix with a sensor's samples.
            _ if offer.is_ok() => return Err(Refusal::Unsupported),
            Request::Feed(ref values) => self.feed(values)?,
            Request::Mark(Mark::Gap) => self.watch()?.detector.gap(),
            Request::Mark(Mark::Restart) => self.watch()?.detector.restart(),
            Request::Mark(Mark::Reset) => self.watch()?.detector.reset(),
            Request::Profile => {
                return Ok(Reply::Cost(self.feed.take_cost(&mut self.device.board)));
            }
            _ => return Err(Refusal::Unsupported),
        }
        Ok(Reply::Done)
    }

    fn watch(&mut self) -> Result<&mut Watch<'a, F>, Refusal> {
        self.watch.as_mut().map_err(|why| *why)
    }

    fn status(&mut self) -> BoardStatus {
        const { assert!(B::NAME.len() <= 24) };
        BoardStatus {
            board: B::NAME.try_into().unwrap_or_default(),
            uptime_ms: self.device.board.now_ms(),
            model: self.watch().map(|watch| watch.running()),
            sensor_fault: self.device.sampler.as_ref().and_then(Sampler::fault),
            needs_signature: self.device.board.key().is_some(),
            counters: self.device.counters,
        }
    }

    fn commit(&mut self, id: u32, signature: Option<[[u8; 32]; 2]>) -> Result<(), Refusal> {
        let Ok(file) = self.spare.received() else {
            // The host repeats a commit whose reply was lost.
            let done = self.watch.as_ref().is_ok_and(|watch| watch.model.id() == id);
            return if done { Ok(()) } else { Err(Refusal::OutOfStep) };
        };
        let device = &mut *self.device;
        let checked = (device.board.key())
            .map_or(Ok(()), |key| authenticate(file, key, signature))
            .and_then(|()| device.admission(self.scratch).admit(file))
            .and_then(|(model, _)| if model.id() == id { Ok(()) } else { Err(Refusal::Damaged) })
            .map_err(|why| device.refuse(why));
        device.flashed(checked.and_then(|()| self.spare.seal()))?;
        self.replaced = true;
        Ok(())
    }

    fn feed(&mut self, values: &[f32]) -> Result<(), Refusal> {
        let watch = self.watch.as_mut().map_err(|why| *why)?;
        let available = self.scratch.len() as u32;
        let (_, floats, _) = bytemuck::pod_align_to_mut(self.scratch);
        let sample = floats.get_mut(..watch.model.channel_count());
        let sample = sample.ok_or(Refusal::TooLittleRam { available })?;
        for &value in values {
            let scored = self.feed.push(value, sample, &mut watch.detector, &mut self.device.board);
            if let Some((sample, verdict)) = scored {
                let at_ms = self.device.board.now_ms();
                watch.note(verdict, at_ms);
                self.device.send(&Message::Verdict { sample, at_ms, verdict });
            }
        }
        Ok(())
    }
}
