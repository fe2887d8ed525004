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
mod feed;
mod history;
mod keeper;
mod lessons;
mod link;
mod orders;
mod profiler;
mod rate_meter;
mod requests;
mod running_model;
mod sampler;
#[cfg(test)]
mod tests;
mod update;
mod validate;

use core::future::poll_fn;
use core::mem::{self, MaybeUninit};
use core::pin::pin;
use core::task::{self, Context, Waker};

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{Counters, Message, Refusal, SensorFault, Topic};

use self::sampler::{Input, Sampler};
use self::{bursts::Burst, feed::Feed, history::History, keeper::Keeper, link::Link};
use self::{running_model::RunningModel, update::Update, validate::Checked};
use crate::store::{self, Slot};
use crate::{Board, Condition, Sensor};

/// Everything that the application runs on. What is optional comes as methods of [`Board`].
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
    let mut passes = pin!(run_in_passes(hardware));
    while passes.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
}

/// The same for firmware that has a main loop of its own: each poll of this future does one pass.
///
/// It waits for nothing, so poll it with any waker. [`Board::sleep`] tells when there is no work.
pub async fn run_in_passes<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot>(
    hardware: Hardware<'_, B, P, S, F>,
) {
    let Hardware { board, port, sensor, models, baselines, memory } = hardware;
    let (memory, scratch) = memory.split_at_mut(memory.len() / 2);
    let mut device = Device::new(board, port, sensor);
    device.boot(models);

    // One round for each model, which stays borrowed from flash while it runs.
    while !device.link.closed() {
        let mut place = MaybeUninit::uninit();
        let (model, update) = device.choose_model(models, &mut place, scratch);
        let mut app = App {
            device: &mut device,
            running: Err(Refusal::NoModel),
            update,
            feed: Feed::default(),
            last_order: None,
            scratch,
            history: History::default(),
            burst: None,
            keeper: Keeper::default(),
        };
        app.start(&model, memory, baselines);
        loop {
            match app.poll() {
                Poll::Busy => {}
                Poll::Idle => app.device.board.sleep(),
                Poll::Over => break,
            }
            end_pass().await;
        }
    }
}

/// Returns to whoever polls, once.
fn end_pass() -> impl Future<Output = ()> {
    let mut has_returned = false;
    poll_fn(move |context| {
        if mem::replace(&mut has_returned, true) {
            return task::Poll::Ready(());
        }
        context.waker().wake_by_ref();
        task::Poll::Pending
    })
}

/// What comes after one pass of the application.
enum Poll {
    /// More work is waiting.
    Busy,
    /// There is none until the sensor or the host sends more.
    Idle,
    /// The model has been replaced, or the port has ended.
    Over,
}

/// What outlasts a change of model.
struct Device<B, P, S> {
    board: B,
    link: Link<P>,
    sampler: Option<Sampler<S>>,
    counters: Counters,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor> Device<B, P, S> {
    #[inline(never)] // See `App::poll`.
    fn new(board: B, port: P, sensor: Option<S>) -> Self {
        let (link, sampler) = (Link::new(port), sensor.map(Sampler::new));
        Self { board, link, sampler, counters: Counters::default() }
    }

    #[inline(never)] // See `App::poll`.
    fn boot(&mut self, models: &mut [impl Slot; 2]) {
        log!("{=str} starts", B::NAME);
        self.send(&Message::Hello);
        self.board.feed_watchdog();
        _ = self.after_flash_use(store::upgrade_model(models));
    }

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
struct App<'a, B, P, S, F> {
    device: &'a mut Device<B, P, S>,
    running: Result<RunningModel<'a, F>, Refusal>,
    update: Update<'a, F>,
    feed: Feed,
    last_order: Option<orders::Obeyed>,
    /// Memory to try a new model on, which the history has at all other times.
    scratch: &'a mut [u8],
    history: History,
    /// While there is one, the history stands still.
    burst: Option<Burst>,
    keeper: Keeper,
}

impl<'a, B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'a, B, P, S, F> {
    #[inline(never)] // See `App::poll`.
    fn start(&mut self, model: &'a Checked, memory: &'a mut [u8], baselines: &'a mut [F; 2]) {
        self.running = match model {
            Ok((model, source)) => RunningModel::new(model, source.as_ref(), memory, baselines),
            Err(refusal) => Err(*refusal),
        };
    }

    /// Does one pass of the work, and waits for nothing but flash and the port's transmitter.
    ///
    /// Its large parts are never inlined, so that they take turns with the stack. Together they
    /// would outgrow that of a Cortex-M0 with 16 KB of RAM.
    #[inline(never)]
    fn poll(&mut self) -> Poll {
        self.device.board.feed_watchdog();
        let backlog = self.sample();
        self.obey_buttons();
        self.tend_lesson();
        let condition = self.condition();
        self.device.board.show(condition);
        // This may take a second, so the alarm has been shown first.
        if let Some(result) = self.keep_alarm() {
            _ = self.device.after_flash_use(result);
        }
        let host_active = self.serve();
        if self.update.is_sealed || self.device.link.closed() {
            Poll::Over
        } else if backlog || self.send_burst() || host_active {
            Poll::Busy
        } else {
            Poll::Idle
        }
    }

    /// The input that the host records, or else the model's.
    fn input(&self, now_ms: u64) -> Input {
        let own = || self.running.as_ref().ok()?.input();
        recorded_input(self.device.link.topic(now_ms)).or_else(own).unwrap_or_default()
    }

    /// Whether sampling this `input` keeps the model from watching, or from its lesson.
    fn is_paused_by(&self, input: Input) -> bool {
        let at_work = self.running.as_ref().ok().filter(|running| !running.awaits_a_lesson());
        at_work.and_then(RunningModel::input).is_some_and(|own| own != input)
    }

    /// Passes on a batch of samples, and tells whether more may be waiting.
    #[inline(never)] // See `App::poll`.
    fn sample(&mut self) -> bool {
        let now_ms = self.device.board.now_ms();
        let (topic, input) = (self.device.link.topic(now_ms), self.input(now_ms));
        let wants_bursts = matches!(topic, Topic::Bursts { .. });
        if self.burst.is_some() && !wants_bursts {
            self.release_scratch();
        }
        let Device { link, sampler: Some(sampler), counters, board } = self.device else {
            return false;
        };
        let Some(batch) = sampler.poll(input, now_ms, counters) else { return false };

        if let Ok(running) = &mut self.running
            && running.input() == Some(input)
        {
            running.push_batch(&batch, |running, sample, verdict| {
                self.keeper.note(sample, verdict);
                board.note(verdict);
                if matches!(topic, Topic::Verdicts | Topic::Lesson) {
                    link.send(&running.message(sample, now_ms, verdict), counters);
                }
            });
        }
        if self.burst.is_none() && (wants_bursts || board.alarms().is_some()) {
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
            let is_timed = running.input() == Some(sampler.input()) && board.now_us().is_some();
            running.wrong_rate(sampler.measured_hz().filter(|_| is_timed)?)
        })
    }

    fn condition(&mut self) -> Condition {
        let now_ms = self.device.board.now_ms();
        let (sensor_failed, input) = (self.sensor_fault().is_some(), self.input(now_ms));
        let is_recording = self.is_paused_by(input);
        match &mut self.running {
            _ if sensor_failed => Condition::Fault,
            Ok(running) if is_recording || running.is_overdue(now_ms) => Condition::Paused,
            Ok(running) => running.condition(now_ms),
            Err(Refusal::NoModel) => Condition::Idle,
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
