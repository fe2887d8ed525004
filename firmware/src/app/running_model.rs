//! A model at work: its detector, its baseline in flash and its alarms.

use core::fmt::Write;

use heapless::{String, Vec};
use misfit_core::internals::{Stage, baseline_in_use, contents, push_wired_profiled};
use misfit_core::link::{
    MAX_CHANNELS, Message, Refusal, Running, Seam, SensorFault, is_near_nominal, rates_agree,
};
use misfit_core::{Detector, Level, Model, Status, Verdict};

use super::alarms::Alarms;
use super::lessons::{Kind, Phase};
use super::sampler::{Batch, Input, Source};
use crate::Condition;
use crate::store::{Slot, baselines::Baselines};

/// How long the work on flash may hold back a verdict before the board shows that it is not watching.
const MOST_DELAY_MS: u64 = 3000;
/// How long the board shows that it has refused a lesson.
const REFUSAL_MS: u64 = 10_000;

type Channels = Vec<u8, MAX_CHANNELS>;

pub struct RunningModel<'a, F> {
    pub model: &'a Model<'a>,
    pub detector: Detector<'a>,
    pub alarms: Alarms,
    /// Where the model's channels lie in a sample of counts. None if it can take only floats.
    count_channels: Option<Channels>,
    pub source: Option<&'a Source>,
    pub baselines: Baselines<'a, F>,
    pub phase: Phase,
    /// That of the running lesson or the latest.
    pub latest_kind: Kind,
    /// The alarm and the level as that lesson found them.
    pub history_before: [u8; Detector::HISTORY_LEN],
    /// When it last refused a lesson at the buttons.
    pub refused_at_ms: Option<u64>,
    /// The detector knows more than flash does.
    pub is_unsaved: bool,
    pub last: Option<Verdict>,
    pub memory_bytes: u32,
    /// When work on flash first cost samples, if there has been no verdict since.
    held_up_at_ms: Option<u64>,
}

impl<'a, F: Slot> RunningModel<'a, F> {
    /// There is no `source` on a board without a sensor.
    #[inline(always)] // Into `App::start`, so that the stack holds one copy less.
    pub fn new(
        model: &'a Model<'a>,
        source: Option<&'a Source>,
        memory: &'a mut [u8],
        baselines: &'a mut [F; 2],
    ) -> Result<Self, Refusal> {
        let memory_bytes = memory.len() as u32;
        let mut detector = measuring_detector(model, memory, source.is_some())?;
        let count_channels = match source {
            Some(Source { wiring, range, .. }) => {
                let takes_counts = floats_hold_steps(model) && detector.set_range(*range).is_ok();
                takes_counts.then(|| wiring.channels.clone())
            }
            None => count_in_steps(&mut detector, model),
        };
        let baselines = Baselines::open(baselines, |stored| detector.restore(stored).is_ok());
        let restored = detector.baseline().is_some();
        log!("running model {=u32:08x}, learned baseline: {=bool}", model.id(), restored);
        let alarms = Alarms::default();
        Ok(Self {
            model,
            detector,
            alarms,
            count_channels,
            source,
            baselines,
            phase: Phase::Over,
            latest_kind: Kind::Learn(None),
            history_before: [0; _],
            refused_at_ms: None,
            is_unsaved: false,
            last: None,
            memory_bytes,
            held_up_at_ms: None,
        })
    }

    pub fn takes_counts(&self) -> bool {
        self.count_channels.is_some()
    }

    pub fn input(&self) -> Option<Input> {
        self.source.map(|source| source.input)
    }

    pub fn status(&mut self) -> Running {
        let (_, gain) = baseline_in_use(&self.detector);
        let settings = self.input().filter(|input| input.sensor == 0).map(|input| input.settings);
        Running {
            id: self.model.id(),
            settings,
            is_blank: self.detector.is_blank(),
            lesson: self.lesson_state(),
            report: self.detector.lesson(),
            gain,
            lesson_rate_hz: self.baselines.preface().rate_hz,
        }
    }

    /// The fault of a sensor that runs at `measured_hz`, if the model cannot take that rate.
    pub fn wrong_rate(&self, measured_hz: f32) -> Option<SensorFault> {
        let nominal_hz = self.source?.rate_hz;
        // A model whose rate is not the nominal one has it from a capture.
        let captured_hz = self.model.rate_hz().filter(|&rate_hz| rate_hz != nominal_hz);
        // A lesson measures the rate anew.
        let known_hz =
            self.baselines.preface().rate_hz.or(captured_hz).filter(|_| self.phase == Phase::Over);
        let is_right = match known_hz {
            Some(known_hz) => rates_agree(measured_hz, known_hz),
            None => is_near_nominal(measured_hz, nominal_hz),
        };
        (!is_right).then_some(SensorFault::WrongRate {
            measured_millihertz: (measured_hz * 1000.0) as u32,
            expected_millihertz: (known_hz.unwrap_or(nominal_hz) * 1000.0) as u32,
        })
    }

    /// Whether work on flash keeps every window from filling, as an endless transfer does.
    pub fn is_overdue(&self, now_ms: u64) -> bool {
        self.held_up_at_ms.zip(self.source).is_some_and(|(since_ms, source)| {
            let window_ms = self.model.window() as f32 * 1000.0 / source.rate_hz;
            self.wants_samples() && now_ms - since_ms > MOST_DELAY_MS + 2 * window_ms as u64
        })
    }

    pub fn condition(&mut self, now_ms: u64) -> Condition {
        let is_settled = self.is_settled() || matches!(self.phase, Phase::Waiting { .. });
        let in_lesson = self.phase != Phase::Over;
        let has_refused = self.refused_at_ms.is_some_and(|at_ms| now_ms - at_ms < REFUSAL_MS);
        match self.last {
            _ if has_refused && !in_lesson => Condition::Refused,
            // The windows of a sensor fault do not count, so its lesson would never end, and
            // showing that would hide the fault for good.
            Some(Verdict { alarm: true, status: Status::Ok | Status::Learning, .. })
                if in_lesson =>
            {
                Condition::LearningInAlarm
            }
            Some(Verdict { alarm: true, .. }) => Condition::Alarm,
            _ if is_settled => Condition::Settled,
            _ if in_lesson => Condition::Learning,
            _ if self.detector.is_blank() => Condition::Idle,
            Some(Verdict { level, score, rise, .. }) => match level {
                Level::Normal => Condition::Watching(score),
                Level::Changed => Condition::Changed(rise),
                Level::Warning => Condition::Warning(rise),
                Level::Danger => Condition::Danger(rise),
            },
            None => Condition::Idle,
        }
    }

    /// Silences the alarm at once, since the next verdict may be long in coming.
    pub fn acknowledge(&mut self, now_ms: u64) {
        self.detector.acknowledge();
        if let Some(last) = &mut self.last {
            last.alarm = false;
            self.alarms.record(*last, now_ms);
        }
    }

    /// Scores a sensor's samples, and calls `report` with each verdict and its sample's index.
    /// The verdicts equal those of `misfit score` on a capture of the same samples.
    pub fn push_batch(&mut self, batch: &Batch, mut report: impl FnMut(&mut Self, u64, Verdict)) {
        if !self.wants_samples() {
            return;
        }
        match batch.samples.seam {
            // The board's own work on flash is no reason for an alarm.
            _ if batch.lost_to_flash => {
                self.detector.restart();
                self.held_up_at_ms.get_or_insert(batch.samples.at_ms);
            }
            // Events may be hours apart, so here no verdict need show that samples come again.
            Seam::None if self.model.has_events() => self.held_up_at_ms = None,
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
            if !self.wants_samples() {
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

    /// The name of a feature at the rate of the lesson, cut short if it is long.
    #[inline(never)] // See `App::poll`.
    pub fn feature_name(&self, index: u16) -> String<64> {
        let timed = self.baselines.preface().rate_hz.map(|rate_hz| self.model.at_rate(rate_hz));
        let mut name = String::new();
        _ = write!(name, "{}", timed.as_ref().unwrap_or(self.model).feature_name(index));
        name
    }

    /// The message for the latest verdict.
    pub fn message(&mut self, sample: u64, at_ms: u64, verdict: Verdict) -> Message {
        let velocities =
            (0..self.model.channel_count()).filter_map(|it| self.detector.velocity(it));
        let (changes, velocity) = (self.detector.changes(&verdict), velocities.reduce(f32::max));
        Message::Verdict { sample, at_ms, verdict, changes, velocity }
    }

    pub fn record(&mut self, mut verdict: Verdict, now_ms: u64) {
        // A lesson's last window ends the alarm, but the lesson may yet be given up.
        verdict.alarm |= verdict.status == Status::Learning && self.last.is_some_and(|it| it.alarm);
        (self.last, self.held_up_at_ms) = (Some(verdict), None);
        self.alarms.record(verdict, now_ms);
    }

    pub fn awaits_a_lesson(&self) -> bool {
        self.phase == Phase::Over && self.detector.is_blank()
    }

    /// A blank model would find every window anomalous, so it gets none outside a lesson. Nor is any
    /// judged by a lesson that may yet be given up.
    pub fn wants_samples(&self) -> bool {
        self.detector.is_learning() || (self.phase == Phase::Over && !self.detector.is_blank())
    }
}

/// A detector that keeps its features as measured at the end of `memory`, if that leaves it enough.
fn measuring_detector<'a>(
    model: &'a Model<'a>,
    memory: &'a mut [u8],
    may_be_taught: bool,
) -> Result<Detector<'a>, Refusal> {
    // One word more, since the end may be out of alignment.
    let rest = memory.len().saturating_sub(size_of::<i32>() * (model.feature_count() + 1));
    let can_learn = may_be_taught && memory.len() >= model.learning_ram_bytes();
    let enough = if can_learn { model.learning_ram_bytes() } else { model.ram_bytes() };
    let (memory, room) = memory.split_at_mut(if rest < enough { memory.len() } else { rest });
    let mut detector = Detector::new(model, memory)?;
    if let Some(room) = bytemuck::pod_align_to_mut(room).1.get_mut(..model.feature_count()) {
        detector.keep_measured(room)?;
    }
    Ok(detector)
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
