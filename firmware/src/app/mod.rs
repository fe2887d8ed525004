//! The main loop.
//!
//! ```text
//! sensor → Sampler → RunningModel (the detector) → Board::show
//!             ↓ samples      ↓ verdicts
//!           History → the alarm log in flash
//!             ↓
//!           Link ⇄ host: requests, models, samples to feed
//! ```

mod alarms;
mod bursts;
mod buttons;
mod evidence;
mod feed;
mod history;
mod link;
mod profiler;
mod rate_meter;
mod requests;
mod running_model;
mod sampler;
#[cfg(test)]
mod tests;
mod validate;

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{Counters, Message, Refusal, SensorFault, Topic, rates_agree};

use self::sampler::{Input, Sampler};
use self::{bursts::Burst, evidence::Keeper, feed::Feed, history::History, link::Link};
use self::{running_model::RunningModel, validate::BOOT_SHARE};
use crate::store::alarm_log::{AlarmLog, Ring};
use crate::store::{self, Slot, SlotWriter};
use crate::{Board, Condition, Sensor};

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
    run_with(hardware, None);
}

/// Like [`run`], and keeps the latest alarms in the flash of `alarms`, for `misfit alarms`.
pub fn run_keeping_alarms<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot>(
    hardware: Hardware<'_, B, P, S, F>,
    alarms: &mut impl Slot,
) {
    run_with(hardware, Some(&mut Ring::open(alarms)));
}

fn run_with<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot>(
    hardware: Hardware<'_, B, P, S, F>,
    log: Option<&mut dyn AlarmLog>,
) {
    let Hardware { board, port, sensor, models, baselines, memory } = hardware;
    let (memory, scratch) = memory.split_at_mut(memory.len() / 2);
    let mut device = Device {
        board,
        link: Link::new(port),
        sampler: sensor.map(Sampler::new),
        log,
        counters: Counters::default(),
    };
    log!("{=str} starts", B::NAME);
    device.send(&Message::Hello);

    // One pass for each model, which stays borrowed from flash while it runs.
    while !device.link.closed() {
        let mut refusal = Refusal::NoModel;
        let (file, update) = store::open(models, |file| {
            let checked = device.try_out(file, scratch, BOOT_SHARE);
            checked.map_err(|why| refusal = device.refuse(why)).is_ok()
        });
        // `open` only lends a file to its closure, so the one that it chose is checked once more
        // to get a model that outlives the call.
        let model = file.ok_or(refusal).and_then(|file| device.check(file, scratch));
        let running = match &model {
            Ok((model, source)) => RunningModel::new(model, source.as_ref(), memory, baselines),
            Err(refusal) => Err(*refusal),
        };
        let mut app = App {
            device: &mut device,
            running,
            file: file.unwrap_or_default(),
            feed: Feed::default(),
            update,
            refused: None,
            scratch,
            history: History::default(),
            burst: None,
            keeper: Keeper::default(),
            replaced: false,
        };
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
struct Device<'l, B, P, S> {
    board: B,
    link: Link<P>,
    sampler: Option<Sampler<S>>,
    log: Option<&'l mut dyn AlarmLog>,
    counters: Counters,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor> Device<'_, B, P, S> {
    fn send(&mut self, message: &Message) {
        self.link.send(message, &mut self.counters);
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
struct App<'a, 'l, B, P, S, F> {
    device: &'a mut Device<'l, B, P, S>,
    running: Result<RunningModel<'a, F>, Refusal>,
    /// The running model's bytes.
    file: &'a [u8],
    feed: Feed,
    update: SlotWriter<'a, F>,
    refused: Option<requests::RefusedCommit>,
    /// Memory to try a new model on, which the history has at all other times.
    scratch: &'a mut [u8],
    history: History,
    /// While there is one, the history stands still.
    burst: Option<Burst>,
    keeper: Keeper,
    /// A new model has been sealed.
    replaced: bool,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, '_, B, P, S, F> {
    /// Its large parts are never inlined, so that they take turns with the stack. Together they
    /// would outgrow that of a Cortex-M0 with 16 KB of RAM.
    #[inline(never)]
    fn step(&mut self) {
        self.device.board.feed_watchdog();
        let backlog = self.sample();
        self.obey_buttons();
        if let Some(result) = self.running.as_mut().ok().and_then(RunningModel::save_baseline) {
            _ = self.device.after_flash_use(result);
        }
        let condition = self.condition();
        self.device.board.show(condition);
        // This may take a second, so the alarm has been shown first.
        if let Some(result) = self.keep_evidence() {
            _ = self.device.after_flash_use(result);
        }
        let host_active = self.serve();
        if !backlog && !self.send_burst() && !host_active {
            self.device.board.sleep();
        }
    }

    /// The input that the host records, or else the model's.
    fn input(&self, now_ms: u64) -> Input {
        let own = || self.running.as_ref().ok()?.input();
        recorded_input(self.device.link.topic(now_ms)).or_else(own).unwrap_or_default()
    }

    /// Passes on a batch of samples, and tells whether more may be waiting.
    #[inline(never)] // See `App::step`.
    fn sample(&mut self) -> bool {
        let now_ms = self.device.board.now_ms();
        let (topic, input) = (self.device.link.topic(now_ms), self.input(now_ms));
        let wants_bursts = matches!(topic, Topic::Bursts { .. });
        if self.burst.is_some() && !wants_bursts {
            self.release_scratch();
        }
        let Device { link, sampler: Some(sampler), counters, log, .. } = self.device else {
            return false;
        };
        let Some(batch) = sampler.poll(input, now_ms, counters) else { return false };

        if let Ok(running) = &mut self.running
            && running.input() == Some(input)
        {
            running.push_batch(&batch, |running, sample, verdict| {
                self.keeper.note(sample, verdict);
                if matches!(topic, Topic::Verdicts | Topic::Details) {
                    link.send(&running.message(topic, sample, now_ms, verdict), counters);
                }
            });
        }
        if self.burst.is_none() && (wants_bursts || log.is_some()) {
            self.history.push(&batch, self.scratch);
            if wants_bursts {
                self.start_burst_if_full(now_ms);
            }
        }
        if let Topic::Samples(_) = topic {
            self.device.send(&Message::Samples(batch.samples));
        }
        batch.is_full
    }

    /// Why the sensor cannot be trusted, if it cannot.
    fn sensor_fault(&mut self) -> Option<SensorFault> {
        let Device { board, sampler, .. } = self.device;
        let sampler = sampler.as_ref()?;
        sampler.fault().or_else(|| {
            let running = self.running.as_ref().ok()?;
            let (measured_hz, expected_hz) = (sampler.measured_hz()?, running.model.rate_hz()?);
            let is_wrong = running.input() == Some(sampler.input())
                && !rates_agree(measured_hz, expected_hz)
                && board.now_us().is_some();
            is_wrong.then_some(SensorFault::WrongRate {
                measured_millihertz: (measured_hz * 1000.0) as u32,
                expected_millihertz: (expected_hz * 1000.0) as u32,
            })
        })
    }

    fn condition(&mut self) -> Condition {
        let now_ms = self.device.board.now_ms();
        let (sensor_failed, input) = (self.sensor_fault().is_some(), self.input(now_ms));
        match &mut self.running {
            _ if sensor_failed => Condition::Fault,
            Ok(running) if running.input().is_none_or(|own| own == input) => running.condition(),
            Ok(_) | Err(Refusal::NoModel) => Condition::Idle,
            Err(_) => Condition::Fault,
        }
    }
}

/// What the host records, if it does.
fn recorded_input(topic: Topic) -> Option<Input> {
    match topic {
        Topic::Samples(settings) => Some(Input { sensor: 0, settings }),
        Topic::Bursts { sensor, settings } => Some(Input { sensor, settings }),
        _ => None,
    }
}

fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}
