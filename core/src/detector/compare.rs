//! How the states that a lesson found differ from those that were known.

use super::baseline::Parts;
use super::lesson::{LessonReport, Purpose};
use crate::features::{LOG_ONE, exp2, log2};
use crate::model::Model;
use crate::rise::in_decibels;
use crate::score::learned::LIMIT_DEVIATIONS;
use crate::score::observation::{Kind, saturate};
use crate::search::{Match, Search};

/// A state with a tenth of the amplitude of every other is the machine standing still.
const STANDSTILL: i32 = 10 * LOG_ONE / 3;

/// Matches each of the lesson's states with the known one that it is most like, and notes the worst
/// differences in the `report`. For a shift, each state's means become its departures from that one.
/// It gives the place of a state that is a standstill.
pub fn with_known(
    model: &Model,
    search: &mut Search,
    Parts { centres, added, learner }: &mut Parts,
    gain: u32,
    report: &mut LessonReport,
    purpose: Purpose,
) -> Option<usize> {
    // The loudness of the quietest state, with its place, and that of any other.
    let (mut quietest, mut others) = (None, i32::MAX);
    let kinds = search.observation.kinds;
    for place in 0..learner.places() {
        let Some(state) = learner.found(place) else { continue };
        let mut means = state.features();
        search.change_window(&mut |_, _| means.next().map_or(0, |(mean, _)| mean));
        drop(means);
        note_difference(model, &mut search.run(added, || ()), gain, report);

        // A tilted sensor must not decide which state it is.
        search.change_window(&mut |kind, mean| if kind == Kind::OFFSET { 0 } else { mean });
        let mut found = search.run(added, || ());
        found.cause();
        let usual =
            |index| Some(found.distance(index)?.saturating_sub(found.departure(index)?.distance));
        let own = loudness(model, kinds, centres, &|index| found.distance(index));
        let known = loudness(model, kinds, centres, &usual);
        if let Some((own, known)) = own.zip(known) {
            report.louder = report.louder.max(in_decibels(own.saturating_sub(known)));
        }
        if let Some(own) = own {
            let earlier = *quietest.get_or_insert((own, place));
            quietest = Some(earlier.min((own, place)));
            others = others.min(known.unwrap_or(i32::MAX));
            others = if earlier.1 == place { others } else { others.min(own.max(earlier.0)) };
        }
        if purpose == Purpose::Shift {
            learner.set_departures(place, &mut |index, mean| {
                let shift = kinds.get(index).map_or(0, |kind| kind.shift());
                let rounded = usual(index).unwrap_or(0).saturating_add(1 << shift >> 1) >> shift;
                saturate(i32::from(mean).saturating_sub(rounded))
            });
        }
    }
    let stands =
        |&(own, _): &(i32, _)| others < i32::MAX && others.saturating_sub(own) >= STANDSTILL;
    quietest.filter(stands).map(|(_, place)| place)
}

/// Whether the sensor has been turned so far that an axis sees another's vibration. Its offset has
/// moved, which no fault does, and it scatters twice as widely as is known, which no shift can mend.
pub fn is_turned(search: &mut Search, Parts { added, learner, .. }: &Parts) -> bool {
    let (mut has_tilted, mut scatters) = (false, false);
    for state in (0..learner.places()).filter_map(|place| learner.found(place)) {
        let mut means = state.features();
        search.change_window(&mut |_, _| means.next().map_or(0, |(mean, _)| mean));
        let mut found = search.run(added, || ());
        found.cause();
        for (index, known) in (0..).map_while(|index| found.departure(index)).enumerate() {
            let range = (LIMIT_DEVIATIONS * state.deviation(index).unwrap_or(0)) as i32;
            has_tilted |=
                known.kind == Kind::OFFSET && known.distance.saturating_abs() > known.range;
            scatters |= known.kind.is_logarithm() && range << known.kind.shift() >> 1 > known.range;
        }
    }
    has_tilted && scatters
}

fn note_difference(model: &Model, found: &mut Match, gain: u32, report: &mut LessonReport) {
    let (score, cause) = (model.contents.scoring.score(found.total).times(gain), found.cause());
    if let Some(first) = found.departure(cause.0[0].into()).filter(|_| score > report.difference) {
        // A doubling is 6 dB.
        let decibels = first.distance.saturating_add(LOG_ONE / 12).div_euclid(LOG_ONE / 6);
        let decibels = if first.kind.is_logarithm() { decibels.clamp(-127, 127) as i8 } else { 0 };
        (report.difference, report.cause, report.decibels) = (score, cause, decibels);
    }
}

/// The logarithm of the vibration of all channels together, which no turning of the sensor changes.
/// `distance` gives each feature's from its centre. Bands count beside the RMS, since a model may have
/// either alone. That changes no ratio of two such figures.
#[inline(never)]
fn loudness(
    model: &Model,
    kinds: &[Kind],
    centres: &[i32],
    distance: &dyn Fn(usize) -> Option<i32>,
) -> Option<i32> {
    let mut all = None;
    for (index, (&kind, &centre)) in kinds.iter().zip(centres).enumerate() {
        if model.measures_vibration
            && matches!(kind, Kind::RMS | Kind::BAND)
            && !model.contents.context.owns(index)
        {
            let channel = index.checked_div(model.sizes.per_channel)?;
            let step = i32::from(model.contents.sampling.channels.get(channel)?.exponent) * LOG_ONE;
            let log = centre.saturating_add(distance(index)?).saturating_add(step);
            all = Some(all.map_or(log, |all| add_powers(all, log)));
        }
    }
    all
}

/// The logarithm of `√(a² + b²)`, from those of `a` and `b`.
fn add_powers(a: i32, b: i32) -> i32 {
    let gap = a.abs_diff(b).min(16 * LOG_ONE as u32) as i32;
    // The lesser power as a share of the greater, with 16 fraction bits.
    let share = exp2(16 * LOG_ONE - 2 * gap);
    a.max(b).saturating_add((log2((1 << 16) + u64::from(share)) - 16 * LOG_ONE) / 2)
}
