//! The main loop.
//!
//! ```text
//! sensor → Sampler → RunningModel (the detector) → Board::show
//!             ↓ samples      ↓ verdicts
//!           Link ⇄ host: requests, models, samples to feed
//! ```

mod alarms;
mod feed;
mod link;
mod profiler;
mod requests;
mod running_model;
mod sampler;
#[cfg(test)]
mod tests;
mod validate;

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{Counters, Message, Refusal, Settings, Topic};

use self::{
    feed::Feed, link::Link, running_model::RunningModel, sampler::Sampler, validate::Limits,
};
use crate::store::{self, Slot, SlotWriter};
use crate::{Board, Button, Condition, Sensor};

/// The windows that the button has the board learn from, as `misfit learn` does by default.
const BUTTON_WINDOWS: u16 = 40;

/// Everything that the application runs on. What later versions need comes as methods of [`Board`].
pub struct Hardware<'a, B, P, S, F> {
    /// The clock, lights and buttons.
    pub board: B,
    /// The serial line to the host.
    pub port: P,
    /// A board without one is fed by the host.
    pub sensor: Option<S>,
    /// Flash for the running model and the next.
    pub models: &'a mut [F; 2],
    /// Flash for the learned baseline and the next.
    pub baselines: &'a mut [F; 2],
    /// Half is for the running model, and half to try a new one on without disturbing it.
    pub memory: &'a mut [u8],
}

/// Runs the application until the port reports its end, which a serial line never does.
pub fn run<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot>(
    hardware: Hardware<'_, B, P, S, F>,
) {
    let Hardware { board, port, sensor, models, baselines, memory } = hardware;
    let (memory, scratch) = memory.split_at_mut(memory.len() / 2);
    let mut device = Device {
        board,
        link: Link::new(port),
        sampler: sensor.map(Sampler::new),
        counters: Counters::default(),
    };
    log!("{=str} starts", B::NAME);
    device.send(&Message::Hello);

    // One pass for each model, which stays borrowed from flash while it runs.
    while !device.link.closed() {
        let mut refusal = Refusal::NoModel;
        let (file, update) = store::open(models, |file| {
            let checked = device.limits(scratch).check(file);
            checked.map_err(|why| refusal = device.refuse(why)).is_ok()
        });
        // `open` only lends a file to its closure, so the one that it chose is checked once more
        // to get a model that outlives the call.
        let model = file.ok_or(refusal).and_then(|file| device.limits(scratch).check(file));
        let running = match &model {
            Ok((model, wiring)) => {
                let input = wiring.as_ref().zip(device.sampler.as_ref().map(Sampler::offer));
                RunningModel::new(model, input, memory, baselines)
            }
            Err(refusal) => Err(*refusal),
        };
        let feed = Feed::default();
        let mut app = App { device: &mut device, running, feed, update, scratch, replaced: false };
        while !app.replaced && !app.device.link.closed() {
            app.step();
        }
        // A model starts as trained, even one that ran before. If the power fails before this
        // erase, the old baseline stays, but it holds its model's id and so no other model takes it.
        if app.replaced {
            _ = device.after_flash_use(running_model::erase_baseline(baselines));
        }
    }
}

/// What outlasts a change of model.
struct Device<B, P, S> {
    board: B,
    link: Link<P>,
    sampler: Option<Sampler<S>>,
    counters: Counters,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor> Device<B, P, S> {
    fn send(&mut self, message: &Message) {
        self.link.send(message, &mut self.counters);
    }

    fn limits<'a>(&'a self, memory: &'a mut [u8]) -> Limits<'a> {
        Limits { offer: self.sampler.as_ref().map(Sampler::offer), memory }
    }

    fn refuse(&mut self, why: Refusal) -> Refusal {
        log!("refused a model: {}", why);
        count(&mut self.counters.refused_models);
        why
    }

    /// Every use of flash passes through here: it can fail, and it stalls the processor.
    fn after_flash_use(&mut self, result: Result<(), Refusal>) -> Result<(), Refusal> {
        if let Some(sampler) = &mut self.sampler {
            sampler.note_flash_stall();
        }
        if result == Err(Refusal::Flash) {
            log!("flash failed");
            count(&mut self.counters.flash_faults);
        }
        result
    }
}

/// A device with one model, or with none.
struct App<'a, B, P, S, F> {
    device: &'a mut Device<B, P, S>,
    running: Result<RunningModel<'a, F>, Refusal>,
    feed: Feed,
    update: SlotWriter<'a, F>,
    /// Memory to try a new model on.
    scratch: &'a mut [u8],
    /// A new model has been sealed.
    replaced: bool,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    fn step(&mut self) {
        self.device.board.feed_watchdog();
        let backlog = self.sample();
        self.obey_buttons();
        if let Some(result) = self.running.as_mut().ok().and_then(RunningModel::save_baseline) {
            _ = self.device.after_flash_use(result);
        }
        let condition = self.condition();
        self.device.board.show(condition);
        let host_active = self.serve();
        if !backlog && !host_active {
            self.device.board.sleep();
        }
    }

    /// The settings that the host records with, or else the model's.
    fn settings(&self, now_ms: u64) -> Settings {
        match (self.device.link.topic(now_ms), &self.running) {
            (Topic::Samples(settings), _) => settings,
            (_, Ok(running)) => running.settings().unwrap_or_default(),
            (_, Err(_)) => Settings::default(),
        }
    }

    /// Passes on a batch of samples, and tells whether more may be waiting.
    fn sample(&mut self) -> bool {
        let now_ms = self.device.board.now_ms();
        let (topic, settings) = (self.device.link.topic(now_ms), self.settings(now_ms));
        let Device { link, sampler: Some(sampler), counters, .. } = self.device else {
            return false;
        };
        let Some(batch) = sampler.poll(settings, now_ms, counters) else { return false };

        if let Ok(running) = &mut self.running
            && running.settings() == Some(settings)
        {
            running.push_batch(&batch, topic, |message| link.send(message, counters));
        }
        let full = batch.samples.counts.len() + batch.channels > batch.samples.counts.capacity();
        if let Topic::Samples(_) = topic {
            link.send(&Message::Samples(batch.samples), counters);
        }
        full
    }

    fn obey_buttons(&mut self) {
        match (self.device.board.pressed(), &mut self.running) {
            (Some(Button::Learn), Ok(running)) => running.learn(BUTTON_WINDOWS),
            (Some(Button::Forget), Ok(running)) => {
                _ = self.device.after_flash_use(running.forget())
            }
            _ => {}
        }
    }

    fn condition(&mut self) -> Condition {
        let now_ms = self.device.board.now_ms();
        let sensor_failed =
            self.device.sampler.as_ref().is_some_and(|sampler| sampler.fault().is_some());
        let settings = self.settings(now_ms);
        match &self.running {
            _ if sensor_failed => Condition::Fault,
            Ok(running) if running.settings().is_none_or(|own| own == settings) => {
                running.condition()
            }
            Ok(_) | Err(Refusal::NoModel) => Condition::Idle,
            Err(_) => Condition::Fault,
        }
    }
}

fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}
