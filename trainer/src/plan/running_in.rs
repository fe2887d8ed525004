//! Notices a machine that is still running in, and lets it go on.
//!
//! A new bearing polishes itself: its vibration falls for days, and its spectrum changes shape as it
//! does. The centres would take that for a fault. No rule on one window can help, since a real fault
//! can look just the same; what tells them apart is that this fall was already under way in training.
//! Such a machine is judged by its limits alone, and the lower ones are moved out of the way. Wear
//! adds vibration, and meets the upper ones.

use misfit_core::internals::Scale;
use misfit_core::internals::features::{Feature, LOG_ONE};
use misfit_core::internals::network::ONE;
use ndarray::s;

use super::Plan;
use super::scaled::ScaledWindows;

/// A third of the training data must have this many windows for its mean to be known.
const FEWEST_IN_A_THIRD: usize = 20;
/// From the first third to the last, a band has moved if it did so by its deviation and by this much.
const MOVED_DB: f32 = 1.0;
/// One band in this many must have fallen, and so must the channels' RMS on average.
const BANDS_PER_FALLEN: usize = 16;
/// A channel whose RMS moved by more than this, which is half its power, changed speed or load.
const MOST_RMS_DB: f32 = 3.0;
/// The lower limits leave room for the RMS to halve, and for anything else to fall twice as far.
const RMS_FALL_DB: f32 = 6.0;
const OTHER_FALL_DB: f32 = 12.0;

/// Marks the `windows` as running in and widens their tolerances, if they grew quieter. Only bursts
/// are known to be one machine in the order of time.
pub fn allow_for(plan: &Plan, windows: &mut ScaledWindows) {
    let third = windows.count() / 3;
    if !plan.dataset.is_bursts || third < FEWEST_IN_A_THIRD {
        return;
    }
    let kinds =
        Vec::from_iter((0..windows.scales.len()).map(|index| plan.units().feature(index).1));
    // A doubling is 6.02 dB.
    let per_decibel = Vec::from_iter(windows.scales.iter().map(|scale| {
        LOG_ONE as f32 / 6.02 / f32::from(ONE) * scale.gain as f32 / Scale::UNIT_GAIN as f32
    }));
    let (mut bands, mut fallen, mut louder_db) = (0, 0, 0.0);
    for ((column, kind), per_decibel) in
        windows.rows.columns().into_iter().zip(&kinds).zip(&per_decibel)
    {
        let (first, last) = (column.slice(s![..third]), column.slice(s![column.len() - third..]));
        let change = (last.sum() - first.sum()) / third as f32;
        let least = ((first.var(0.0) + last.var(0.0)) / 2.0).sqrt().max(MOVED_DB * per_decibel);
        match kind {
            Feature::Rms if change.abs() > MOST_RMS_DB * per_decibel => return,
            Feature::Rms => louder_db += change / per_decibel,
            Feature::Band { .. } => {
                (bands, fallen) = (bands + 1, fallen + usize::from(change < -least));
            }
            _ => {}
        }
    }
    windows.is_running_in = louder_db < 0.0 && fallen > 0 && fallen * BANDS_PER_FALLEN >= bands;
    for ((tolerance, kind), per_decibel) in
        windows.tolerances.iter_mut().zip(kinds).zip(per_decibel)
    {
        if windows.is_running_in && kind.is_logarithm() {
            let fall = if kind == Feature::Rms { RMS_FALL_DB } else { OTHER_FALL_DB };
            tolerance.below = tolerance.below.max(fall * per_decibel);
        }
    }
}
