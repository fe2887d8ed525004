//! Relearning the baseline from the stream.
//!
//! A lesson has two halves. The first averages the features and moves their centres, so that the
//! average lands on the trained state that it is most like. The second scores windows against the
//! new centres and sets a gain, so that they score as normal windows did in training.

use super::baseline::{Baseline, UNIT_GAIN};
use super::lesson_scores::LessonScores;
use crate::back_end::BackEnd;
use crate::format::Contents;
use crate::scale::scale_features;
use crate::verdict::Score;

/// A short lesson sees less variety than the days after it, so the threshold falls at most this far.
const MAX_GAIN: u32 = 2 * UNIT_GAIN;

/// A lesson that is under way.
pub struct Lesson {
    /// The windows in each half.
    half: u16,
    phase: Phase,
    steps: &'static Steps,
}

#[derive(Clone, Copy)]
enum Phase {
    Centring { seen: u16 },
    Calibrating { left: u16, scores: LessonScores },
}

/// The detector reaches a lesson's code only through these pointers, which only [`Lesson::new`]
/// names. So firmware that never learns does not link that code.
struct Steps {
    observe: fn(&Lesson, &[i32], &mut [i32]),
    learn: fn(&mut Lesson, &Contents, &mut Baseline, &mut BackEnd, Score),
}

impl Lesson {
    pub fn new(windows: u16) -> Self {
        let steps = &Steps { observe: average, learn: advance };
        Self { half: (windows / 2).max(1), phase: Phase::Centring { seen: 0 }, steps }
    }

    /// Sees one channel's features, and may move their `centres`, before they are scaled.
    pub fn observe(&self, features: &[i32], centres: &mut [i32]) {
        (self.steps.observe)(self, features, centres);
    }

    /// Takes the window that was observed, and its `score` as trained. The lesson is over once the
    /// baseline is learned.
    pub fn learn(
        &mut self,
        contents: &Contents,
        baseline: &mut Baseline,
        back_end: &mut BackEnd,
        score: Score,
    ) {
        (self.steps.learn)(self, contents, baseline, back_end, score);
    }
}

/// In the first half, each centre is the running mean of its feature.
fn average(lesson: &Lesson, features: &[i32], centres: &mut [i32]) {
    if let Phase::Centring { seen } = lesson.phase {
        for (&feature, mean) in features.iter().zip(centres) {
            *mean = mean.saturating_add(feature.saturating_sub(*mean) / (i32::from(seen) + 1));
        }
    }
}

fn advance(
    Lesson { half, phase, .. }: &mut Lesson,
    contents: &Contents,
    baseline: &mut Baseline,
    back_end: &mut BackEnd,
    score: Score,
) {
    match phase {
        Phase::Centring { seen } if *seen + 1 < *half => *seen += 1,
        Phase::Centring { .. } => {
            move_onto_nearest_state(contents, baseline.centres(), back_end);
            *phase = Phase::Calibrating { left: *half, scores: LessonScores::default() };
        }
        Phase::Calibrating { left, scores } => {
            scores.add(score.to_bits(), *half);
            *left = left.saturating_sub(1);
            if *left == 0 {
                let (mean, peak) = scores.mean_and_peak(*half);
                baseline.set_gain(gain(contents.typical, mean, peak));
                baseline.is_learned = true;
            }
        }
    }
}

/// On entry the centres hold the lesson's average features.
fn move_onto_nearest_state(contents: &Contents, centres: &mut [i32], back_end: &mut BackEnd) {
    scale_features(centres, contents.scales.iter(), back_end.scaled);
    back_end.reconstruct();
    let measurement = back_end.measure();
    back_end.write_nearest_state(&measurement);
    let targets = contents.scales.iter().zip(&*back_end.split().2.output);
    for (centre, (scale, &target)) in centres.iter_mut().zip(targets) {
        *centre = scale.centre_for(*centre, target);
    }
}

/// A few windows give their mean far better than their tail, so the threshold keeps its trained
/// ratio to the mean; but it stays a quarter above the lesson's highest score, since one normal
/// window in 21 passes the highest of 20.
fn gain(typical: Score, mean: u32, peak: u32) -> u32 {
    // Scores and gains have 16 fraction bits. A typical score is under 1.0, so it can take 16 more.
    let by_mean = (typical.to_bits().min(0xffff) << 16) / mean.max(1);
    // Their product has 32, so the gain that brings the peak to 4/5 is 2^32 · 4/5 over it.
    let by_peak = u32::MAX / 5 * 4 / peak.max(1);
    by_mean.min(by_peak).clamp(1, MAX_GAIN)
}
