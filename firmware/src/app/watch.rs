//! A model at work: its detector, its baseline in flash and its alarms.

use heapless::Vec;
use misfit_core::internals::baseline_in_use;
use misfit_core::link::{Baseline, MAX_CHANNELS, Range, Refusal, Running, Seam, Settings, Wiring};
use misfit_core::{Detector, Model, Verdict};

use super::alarms::Alarms;
use crate::Condition;
use crate::store::{self, Slot};

pub struct Watch<'a, F> {
    pub model: &'a Model<'a>,
    pub detector: Detector<'a>,
    pub alarms: Alarms,
    wiring: Option<&'a Wiring>,
    baselines: &'a mut [F; 2],
    baseline: Baseline,
    last: Option<Verdict>,
}

impl<'a, F: Slot> Watch<'a, F> {
    pub fn new(
        model: &'a Model<'a>,
        wiring: Option<&'a Wiring>,
        memory: &'a mut [u8],
        baselines: &'a mut [F; 2],
    ) -> Result<Self, Refusal> {
        let mut detector = Detector::new(model, memory)?;
        let (stored, _) = store::open(baselines, |_| true);
        let restored = stored.is_some_and(|stored| detector.restore(stored).is_ok());
        let baseline = if restored { Baseline::Learned } else { Baseline::Trained };
        log!("running model {=u32:08x}, learned baseline: {=bool}", model.id(), restored);
        let alarms = Alarms::default();
        Ok(Self { model, detector, alarms, wiring, baselines, baseline, last: None })
    }

    pub fn settings(&self) -> Option<Settings> {
        self.wiring.map(|wiring| wiring.settings)
    }

    pub fn running(&mut self) -> Running {
        let (_, gain) = baseline_in_use(&mut self.detector);
        Running { id: self.model.id(), settings: self.settings(), baseline: self.baseline, gain }
    }

    pub fn condition(&self) -> Condition {
        match self.last {
            // Faulty windows raise it even during a lesson, which they would never let end.
            Some(verdict) if verdict.alarm => Condition::Alarm,
            _ if self.detector.is_learning() => Condition::Learning,
            Some(verdict) => Condition::Watching(verdict.score),
            None => Condition::Idle,
        }
    }

    pub fn join(&mut self, seam: Seam) {
        match seam {
            Seam::None => {}
            Seam::Restart => self.detector.restart(),
            Seam::Loss => self.detector.gap(),
        }
    }

    /// Takes one sample of all the sensor's channels. It goes in as the floats that `misfit
    /// capture` would write, so the verdicts equal those of `misfit score` on that recording.
    pub fn push_counts(&mut self, counts: &[i32], range: Range, now_ms: u64) -> Option<Verdict> {
        let mut sample = Vec::<f32, MAX_CHANNELS>::new();
        for &channel in &self.wiring?.channels {
            sample.push(range.value(*counts.get(usize::from(channel))?)).ok()?;
        }
        let verdict = self.detector.push(&sample)?;
        self.note(verdict, now_ms);
        Some(verdict)
    }

    pub fn note(&mut self, verdict: Verdict, now_ms: u64) {
        self.last = Some(verdict);
        self.alarms.note(verdict, now_ms);
    }

    pub fn learn(&mut self, windows: u16) {
        log!("learning from {=u16} windows", windows);
        // What the window holds so far may be the hand that asked.
        self.detector.restart();
        self.detector.relearn(windows);
        (self.baseline, self.last) = (Baseline::Learning, None);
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
        erase(self.baselines)?;
        self.detector.forget();
        self.baseline = Baseline::Trained;
        Ok(())
    }
}

/// Removes the learned baseline from flash, if there is one.
pub fn erase<F: Slot>(baselines: &mut [F; 2]) -> Result<(), Refusal> {
    if store::open(baselines, |_| true).0.is_some_and(|stored| !stored.is_empty()) {
        store::save(baselines, &[])?;
    }
    Ok(())
}
