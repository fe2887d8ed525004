//! The lesson that moves all that is known, as after remounting. It needs no memory of its own.
//!
//! The first half averages the features and moves their centres, so that the average lands on the
//! known state that it is most like. The second scores windows against the new centres and sets a
//! gain, so that they score as normal windows did in training.

use super::Detector;
use super::baseline::UNIT_GAIN;
use super::lesson::{Lesson, LessonOutcome, Steps};
use super::lesson_scores::LessonScores;
use crate::features::{LOG_ONE, log2};
use crate::learn::Dither;
use crate::scale::scale_features;
use crate::score::Measurement;
use crate::verdict::Score;

/// There is no memory to keep windows in until it is clear which were a knock. So this many make a
/// rough average, which is thrown away, and show how far from it a window usually is.
const ROUGH_WINDOWS: u16 = 6;
/// After them, a window is left out if its squared distance is this many doublings over the usual.
const KNOCK: i32 = 5 * LOG_ONE / 2;
/// The usual distance follows about this many of the latest windows.
const USUAL_WINDOWS: u16 = 16;

/// A lesson of this many windows doubles a rise of the threshold, and one ten times as long adds a tenth.
const SHORT_LESSON: u32 = 10;

/// How far relearning has come.
#[derive(Clone, Copy)]
// With a wider tag, building a detector links 740 bytes of `memcpy`.
#[repr(u8)]
pub enum Phase {
    /// The centres hold the mean of `averaged` of the windows `seen`. `usual` is the mean
    /// logarithm of a window's squared distance from them.
    Centring {
        seen: u16,
        averaged: u16,
        usual: i32,
    },
    Calibrating(LessonScores),
}

impl Phase {
    /// How many of a lesson's `windows` it has had.
    pub fn seen(self, windows: u16) -> u16 {
        match self {
            Self::Centring { seen, .. } => seen,
            Self::Calibrating(scores) => scores.count().saturating_add(windows / 2),
        }
    }
}

impl Detector<'_> {
    /// Takes the next `windows` windows (an even number; 40 is good) as the new normal, as after
    /// remounting the sensor. Keep the machine in one state meanwhile: the others move with it.
    /// Windows with a sensor fault are reported and do not count, so with a lasting one the lesson
    /// never ends. A detector that [`is_blank`](Self::is_blank) learns from nothing instead.
    ///
    /// The detector never does this unasked, or it would learn a growing fault.
    pub fn relearn(&mut self, windows: u16) {
        if self.is_blank() && self.learn(Some(windows)).is_ok() {
            return;
        }
        let steps = &Steps { observe: average_roughly, learn: advance };
        let phase = Phase::Centring { seen: 0, averaged: 0, usual: 0 };
        self.lesson = Some(Lesson::new(steps, (windows & !1).max(2), Some(phase)));
        self.baseline.seal(self.model, false);
        self.clear_history();
    }

    /// Relearning overwrites the centres, so if it is cut short they go back to the trained ones.
    pub(super) fn give_up_relearning(&mut self) {
        if Lesson::running(&self.lesson).is_some_and(|lesson| lesson.phase.is_some()) {
            let added = self.baseline.added;
            self.baseline.forget(self.model);
            self.baseline.added = added;
            self.baseline.seal(self.model, added > 0);
        }
    }
}

/// A lesson knows nothing of the floor that training put under the threshold, so it never lowers
/// that. And of any scatter that training did not see, it sees only a part, the less the fewer its
/// `windows`: so a rise gets a margin.
fn with_margin(gain: u32, windows: u16) -> u32 {
    // The threshold t is 1 / gain, and becomes t + (t − 1) · SHORT_LESSON / windows.
    let (gain, windows) = (gain.min(UNIT_GAIN), u32::from(windows));
    let divisor = windows + SHORT_LESSON * (UNIT_GAIN - gain) / UNIT_GAIN;
    (gain * windows).checked_div(divisor).unwrap_or(gain).max(1)
}

/// A short lesson cannot spare any windows, so its rough average is its only one.
fn is_rough(seen: u16, half: u16) -> bool {
    seen < ROUGH_WINDOWS || half < 2 * ROUGH_WINDOWS
}

fn average_roughly(lesson: &Lesson, features: &[i32], centres: &mut [i32]) {
    if let Some(Phase::Centring { seen, .. }) = lesson.phase
        && is_rough(seen, lesson.windows / 2)
    {
        for (&feature, mean) in features.iter().zip(centres) {
            *mean = mean.saturating_add(feature.saturating_sub(*mean) / (i32::from(seen) + 1));
        }
    }
}

fn advance(detector: &mut Detector, measurement: &Measurement) {
    let Detector { model, back_end, baseline, lesson: Some(lesson), .. } = detector else { return };
    let half = lesson.windows / 2;
    match &mut lesson.phase {
        Some(Phase::Centring { seen, averaged, usual }) => {
            let squares = back_end.scaled.iter().map(|&scaled| i32::from(scaled).pow(2) as u64);
            let distance = log2(squares.sum());
            if !is_rough(*seen, half) && distance <= usual.saturating_add(KNOCK) {
                let (mut dither, scales) =
                    (Dither::new((*seen).into()), model.contents.scales.iter());
                for ((mean, scale), &scaled) in
                    baseline.centres().iter_mut().zip(scales).zip(&*back_end.scaled)
                {
                    *mean = mean.saturating_add(
                        dither.divide(scale.distance(scaled), averaged.saturating_add(1)),
                    );
                }
                // A first window that scaling clipped has not replaced the rough average yet.
                *averaged =
                    averaged.saturating_add((*averaged > 0 || !back_end.is_clipped()).into());
            }
            // The first window is its own average, so the second replaces its distance.
            let weight = i32::from((*seen).min(USUAL_WINDOWS));
            *usual += (distance - *usual).checked_div(weight).unwrap_or(0);
            *seen = seen.saturating_add(1);
            if *seen >= half {
                lesson.phase = Some(Phase::Calibrating(LessonScores::default()));
                move_onto_nearest_state(detector);
            }
        }
        Some(Phase::Calibrating(scores)) => {
            let score = model.contents.scoring.score(measurement.total);
            if let Some(gain) = scores.add(score, half, model.contents.typical) {
                baseline.set_gain(with_margin(gain, lesson.windows));
                baseline.seal(model, true);
                // A window scored about what its average did, and what its scatter does now.
                let typical = model.contents.typical.to_bits().min(0xffff);
                let by_scatter = (typical << 16) / gain.max(1);
                let difference = lesson.difference.to_bits().saturating_add(by_scatter);
                (lesson.difference, lesson.outcome) =
                    (Score::from_bits(difference), LessonOutcome::Learned);
            }
        }
        None => {}
    }
}

/// On entry the centres hold the lesson's average features. It is scored as the model was trained.
fn move_onto_nearest_state(detector: &mut Detector) {
    let scales = &detector.model.contents.scales;
    let mut parts = detector.baseline.parts();
    scale_features(parts.centres, scales.iter(), detector.back_end.scaled);
    for (index, (&mean, scale)) in parts.centres.iter().zip(scales.iter()).enumerate() {
        parts.observation.set(index, &[mean], &[scale.centre]);
    }
    detector.back_end.reconstruct();
    let measurement = detector.measure();
    let score = detector.model.contents.scoring.score(measurement.total);
    detector.note_difference(score, &measurement, |detector, index| {
        let trained = detector.model.contents.scales.get(index)?.centre;
        Some(detector.baseline.centres().get(index)?.saturating_sub(trained))
    });

    // Each centre moves as far as its feature has, from its mean in that state.
    for index in 0..detector.model.sizes.features {
        let usual = detector.usual(index).unwrap_or(0);
        let Some(centre) = detector.baseline.centres().get_mut(index) else { break };
        *centre = centre.saturating_sub(usual);
    }
}
