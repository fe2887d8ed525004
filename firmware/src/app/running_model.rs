//! A model at work: its detector, its baseline in flash and its alarms.

use core::fmt::Write;

use heapless::{String, Vec};
use misfit_core::internals::{Stage, baseline_in_use, contents, push_wired_profiled};
use misfit_core::link::{Baseline, MAX_CHANNELS, Message, Refusal, Running, Seam, Topic};
use misfit_core::{Detector, Model, Verdict};

use super::alarms::Alarms;
use super::sampler::{Batch, Input, Source};
use crate::Condition;
use crate::store::{self, Slot};

type Channels = Vec<u8, MAX_CHANNELS>;

pub struct RunningModel<'a, F> {
    pub model: &'a Model<'a>,
    pub detector: Detector<'a>,
    pub alarms: Alarms,
    /// Where the model's channels lie in a sample of counts. None if it can take only floats.
    count_channels: Option<Channels>,
    source: Option<&'a Source>,
    baselines: &'a mut [F; 2],
    baseline: Baseline,
    last: Option<Verdict>,
    memory_bytes: u32,
    /// Whether the lesson ends by itself when new states stop turning up.
    ends_once_settled: bool,
}

impl<'a, F: Slot> RunningModel<'a, F> {
    /// There is no `source` on a board without a sensor.
    #[inline(never)] // Its copies of the detector would stay in the main loop's stack frame.
    pub fn new(
        model: &'a Model<'a>,
        source: Option<&'a Source>,
        memory: &'a mut [u8],
        baselines: &'a mut [F; 2],
    ) -> Result<Self, Refusal> {
        let memory_bytes = memory.len() as u32;
        let mut detector = measuring_detector(model, memory)?;
        let count_channels = match source {
            Some(Source { wiring, range, .. }) => {
                let takes_counts = floats_hold_steps(model) && detector.set_range(*range).is_ok();
                takes_counts.then(|| wiring.channels.clone())
            }
            None => count_in_steps(&mut detector, model),
        };
        let (stored, _) = store::open(baselines, |_| true);
        let restored = stored.is_some_and(|stored| detector.restore(stored).is_ok());
        let baseline = if restored { Baseline::Learned } else { Baseline::Trained };
        log!("running model {=u32:08x}, learned baseline: {=bool}", model.id(), restored);
        let alarms = Alarms::default();
        Ok(Self {
            model,
            detector,
            alarms,
            count_channels,
            source,
            baselines,
            baseline,
            last: None,
            memory_bytes,
            ends_once_settled: false,
        })
    }

    pub fn takes_counts(&self) -> bool {
        self.count_channels.is_some()
    }

    pub fn input(&self) -> Option<Input> {
        self.source.map(|source| source.input)
    }

    pub fn status(&mut self) -> Running {
        let (_, gain) = baseline_in_use(&mut self.detector);
        let settings = self.input().filter(|input| input.sensor == 0).map(|input| input.settings);
        Running { id: self.model.id(), settings, baseline: self.baseline, gain }
    }

    pub fn condition(&mut self) -> Condition {
        let is_settled = self.is_settled();
        match self.last {
            // A sensor fault raises the alarm during a lesson too. Its windows do not count, so the
            // lesson would never end, and showing `Learning` would hide the fault for good.
            Some(verdict) if verdict.alarm => Condition::Alarm,
            _ if is_settled => Condition::Settled,
            _ if self.detector.is_learning() => Condition::Learning,
            _ if self.detector.is_blank() => Condition::Idle,
            Some(verdict) if verdict.warning => Condition::Warning(verdict.score),
            Some(verdict) => Condition::Watching(verdict.score),
            None => Condition::Idle,
        }
    }

    /// Scores a sensor's samples, and calls `report` with each verdict and its sample's index.
    /// The verdicts equal those of `misfit score` on a capture of the same samples.
    pub fn push_batch(&mut self, batch: &Batch, mut report: impl FnMut(&mut Self, u64, Verdict)) {
        if self.is_waiting_for_lesson() {
            return;
        }
        match batch.samples.seam {
            // The board's own work on flash is no reason for an alarm.
            _ if batch.lost_to_flash => self.detector.restart(),
            Seam::None => {}
            Seam::Restart => self.detector.restart(),
            Seam::Loss => self.detector.gap(),
        }
        let (mut counts, mut next_index) = (&batch.samples.counts[..], batch.samples.first);
        while let Some((index, verdict)) = if self.takes_counts() {
            self.push_counts(&mut counts, batch.channels, &mut next_index, &mut |_| ())
        } else {
            self.push_as_floats(&mut counts, batch, &mut next_index)
        } {
            self.record(verdict, batch.samples.at_ms);
            report(self, index, verdict);
            if self.is_waiting_for_lesson() {
                return;
            }
        }
    }

    /// Takes samples of `stride` counts off the front of `counts` until one gives a verdict, and
    /// moves `next_index` past them. The verdict comes with the index of the last one taken.
    pub fn push_counts(
        &mut self,
        counts: &mut &[i32],
        stride: usize,
        next_index: &mut u64,
        stage_ended: &mut dyn FnMut(Stage),
    ) -> Option<(u64, Verdict)> {
        let (channels, before) = (self.count_channels.as_ref()?, counts.len());
        let verdict =
            push_wired_profiled(&mut self.detector, counts, stride, channels, stage_ended);
        *next_index += (before - counts.len()).checked_div(stride)? as u64;
        verdict.map(|verdict| (*next_index - 1, verdict))
    }

    /// The same by way of the floats that a capture is read as. It serves a model with a step that
    /// is too far from the size of a count for the detector, or [too fine](floats_hold_steps).
    #[cold]
    fn push_as_floats(
        &mut self,
        counts: &mut &[i32],
        batch: &Batch,
        next_index: &mut u64,
    ) -> Option<(u64, Verdict)> {
        loop {
            let sample = counts.split_off(..batch.channels)?;
            let mut readings = Vec::<f32, MAX_CHANNELS>::new();
            for &channel in &self.source?.wiring.channels {
                readings.push(batch.range.value(*sample.get(usize::from(channel))?)).ok()?;
            }
            *next_index += 1;
            if let Some(verdict) = self.detector.push(&readings) {
                return Some((*next_index - 1, verdict));
            }
        }
    }

    /// The latest verdict, in the form that `topic` asks for.
    pub fn message(&mut self, topic: Topic, sample: u64, at_ms: u64, verdict: Verdict) -> Message {
        if topic != Topic::Details {
            return Message::Verdict { sample, at_ms, verdict };
        }
        let (health, changes) = (verdict.health(), self.detector.changes(&verdict));
        Message::Details { sample, at_ms, verdict, health, changes }
    }

    pub fn record(&mut self, verdict: Verdict, now_ms: u64) {
        self.last = Some(verdict);
        self.alarms.record(verdict, now_ms);
        if self.ends_once_settled && self.is_settled() {
            self.detector.finish_learning();
        }
    }

    /// Whether a lesson is running in which new states have stopped turning up.
    fn is_settled(&mut self) -> bool {
        self.detector.is_learning() && self.detector.lesson().is_some_and(|it| it.is_settled())
    }

    /// A blank model would find every window anomalous, so it gets none outside a lesson.
    fn is_waiting_for_lesson(&self) -> bool {
        self.detector.is_blank() && !self.detector.is_learning()
    }

    /// Relearns or, if it is blank, learns from nothing.
    pub fn learn(&mut self, windows: u16) {
        log!("learning from {=u16} windows", windows);
        self.detector.relearn(windows);
        self.begin_lesson();
    }

    /// Adds states, from this many windows or until the detector is told to finish.
    pub fn add(&mut self, windows: Option<u16>) -> Result<(), Refusal> {
        let available = self.memory_bytes;
        self.detector.learn(windows).map_err(|_| Refusal::TooLittleRam { available })?;
        log!("adding states");
        self.begin_lesson();
        Ok(())
    }

    /// The same until new states stop turning up, for at most this many windows.
    pub fn add_until_settled(&mut self, most_windows: u16) -> Result<(), Refusal> {
        self.add(Some(most_windows))?;
        self.ends_once_settled = true;
        Ok(())
    }

    fn begin_lesson(&mut self) {
        // The samples so far may hold the shake of the hand that pressed the button.
        self.detector.restart();
        (self.baseline, self.last, self.ends_once_settled) = (Baseline::Learning, None, false);
    }

    /// Writes the baseline to flash if learning has just ended.
    pub fn save_baseline(&mut self) -> Option<Result<(), Refusal>> {
        if self.baseline != Baseline::Learning || self.detector.is_learning() {
            return None;
        }
        let learned = self.detector.baseline();
        let saved = store::save(self.baselines, learned.unwrap_or_default());
        self.baseline = match (learned, saved) {
            (None, _) => Baseline::Trained,
            (Some(_), Ok(())) => Baseline::Learned,
            (Some(_), Err(_)) => Baseline::Unsaved,
        };
        log!("finished learning");
        Some(saved)
    }

    /// Goes back to the model as trained, now and after a reset.
    pub fn forget(&mut self) -> Result<(), Refusal> {
        erase_baseline(self.baselines)?;
        self.detector.forget();
        self.baseline = Baseline::Trained;
        self.last = self.last.filter(|_| !self.detector.is_blank());
        Ok(())
    }
}

/// A detector that keeps its features as measured at the end of `memory`, if that leaves it enough.
fn measuring_detector<'a>(
    model: &'a Model<'a>,
    memory: &'a mut [u8],
) -> Result<Detector<'a>, Refusal> {
    // One word more, since the end may be out of alignment.
    let rest = memory.len().saturating_sub(size_of::<i32>() * (model.feature_count() + 1));
    let can_learn = memory.len() >= model.learning_ram_bytes();
    let enough = if can_learn { model.learning_ram_bytes() } else { model.ram_bytes() };
    let (memory, room) = memory.split_at_mut(if rest < enough { memory.len() } else { rest });
    let mut detector = Detector::new(model, memory)?;
    if let Some(room) = bytemuck::pod_align_to_mut(room).1.get_mut(..model.feature_count()) {
        detector.keep_measured(room)?;
    }
    Ok(detector)
}

/// The name of a feature, cut short if it is long.
pub fn feature_name(model: &Model, index: u16) -> String<64> {
    let mut name = String::new();
    _ = write!(name, "{}", model.feature_name(index));
    name
}

/// Whether an `f32` holds every half step that a sample can have. If not, a count gives a finer
/// sample than the host gets from a capture.
fn floats_hold_steps(model: &Model) -> bool {
    let mut channels = contents(model).sampling.channels.iter().take(model.channel_count());
    channels.all(|channel| channel.offset.unsigned_abs() < (1 << 23) - (1 << 15))
}

/// Has a count stand for one step of its channel, as the host's do, if a sensor could have that
/// many channels. Gives the channels in their own order.
fn count_in_steps(detector: &mut Detector, model: &Model) -> Option<Channels> {
    let (mut steps, mut channels) = (Vec::<f32, MAX_CHANNELS>::new(), Channels::new());
    for channel in contents(model).sampling.channels.iter().take(model.channel_count()) {
        steps.push(channel.step()).ok()?;
        channels.push(channels.len() as u8).ok()?;
    }
    detector.set_count_sizes(&steps).ok().map(|()| channels)
}

/// Removes the learned baseline from flash, if there is one.
pub fn erase_baseline<F: Slot>(baselines: &mut [F; 2]) -> Result<(), Refusal> {
    if store::open(baselines, |_| true).0.is_some_and(|stored| !stored.is_empty()) {
        store::save(baselines, &[])?;
    }
    Ok(())
}
