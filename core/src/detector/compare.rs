//! How the states that a lesson found differ from those that were known.

use super::Detector;
use super::baseline::Parts;
use super::lesson::{Lesson, Purpose};
use crate::features::{Kind, LOG_ONE, exp2, log2};
use crate::model::Model;
use crate::rise::in_decibels;
use crate::score::learned::LIMIT_DEVIATIONS;
use crate::score::observation::saturate;
use crate::verdict::Cause;

/// A state with a tenth of the amplitude of every other is the machine standing still.
const STANDSTILL: i32 = 10 * LOG_ONE / 3;

// These steps are never inlined, so that they take turns with the stack.
impl Detector<'_> {
    /// Matches each of the lesson's states with the known one that it is most like, and notes the worst
    /// differences in the report. For a shift, each state's means become its departures from that one.
    /// It gives the place of a state that is a standstill.
    #[inline(never)]
    pub(super) fn compare_with_known(&mut self) -> Option<usize> {
        // The loudness of the quietest state, with its place, and that of any other.
        let (mut quietest, mut others) = (None, i32::MAX);
        for place in 0..self.baseline.places() {
            let Some(cause) = self.measure_state(place, true) else { continue };
            self.note_difference(cause);
            // A tilted sensor must not decide which state it is.
            self.measure_state(place, false);
            let Some((own, known)) = self.match_state(place) else { continue };
            let earlier = *quietest.get_or_insert((own, place));
            quietest = Some(earlier.min((own, place)));
            others = others.min(known);
            others = if earlier.1 == place { others } else { others.min(own.max(earlier.0)) };
        }
        let stands =
            |&(own, _): &(i32, _)| others < i32::MAX && others.saturating_sub(own) >= STANDSTILL;
        quietest.filter(stands).map(|(_, place)| place)
    }

    /// Whether the sensor has been turned so far that an axis sees another's vibration. Its offset has
    /// moved, which no fault does, and it scatters twice as widely as is known, which no shift can mend.
    #[inline(never)]
    pub(super) fn is_turned(&mut self) -> bool {
        let (mut has_tilted, mut scatters) = (false, false);
        for place in 0..self.baseline.places() {
            let signs = self.measure_state(place, true).and_then(|_| self.signs_of_turning(place));
            let (tilt, scatter) = signs.unwrap_or_default();
            (has_tilted, scatters) = (has_tilted | tilt, scatters | scatter);
        }
        has_tilted && scatters
    }

    /// Matches the means of the state at `place` as if they were a window, if there is one there.
    /// Departures count from what this leaves in the search.
    #[inline(always)]
    fn measure_state(&mut self, place: usize, with_offsets: bool) -> Option<Cause> {
        self.take_as_window(place, with_offsets)?;
        self.search.measure(|| ());
        self.search.find(self.baseline.added());
        Some(self.search.matched(self.baseline.added()).cause())
    }

    #[inline(never)]
    fn take_as_window(&mut self, place: usize, with_offsets: bool) -> Option<()> {
        let learner = self.baseline.parts()?.learner;
        let state = learner.found(place)?;
        let mut means = state.features().map(|(mean, _)| mean);
        self.search.change_window(&mut |kind, _| {
            means.next().filter(|_| with_offsets || kind != Kind::OFFSET).unwrap_or(0)
        });
        Some(())
    }

    #[inline(never)]
    fn note_difference(&mut self, cause: Cause) -> Option<()> {
        let found = self.search.matched(self.baseline.added());
        let report = &mut self.lesson.as_mut()?.report;
        let score = self.model.contents.scoring.score(found.total).times(self.baseline.gain());
        let first = found.departure(cause.0[0].into()).filter(|_| score > report.difference)?;
        // A doubling is 6 dB.
        let decibels = first.distance.saturating_add(LOG_ONE / 12).div_euclid(LOG_ONE / 6);
        let decibels = if first.kind.is_logarithm() { decibels.clamp(-127, 127) as i8 } else { 0 };
        (report.difference, report.cause, report.decibels) = (score, cause, decibels);
        Some(())
    }

    /// The loudness of the state at `place`, which is the window, and that of its match or `i32::MAX`.
    #[inline(never)]
    fn match_state(&mut self, place: usize) -> Option<(i32, i32)> {
        let Self { model, search, baseline, lesson, .. } = self;
        let (Parts { centres, added, mut learner }, kinds) =
            (baseline.parts()?, search.observation.kinds);
        let (found, Lesson { purpose, report, .. }) = (search.matched(added), lesson.as_mut()?);
        let usual =
            |index| Some(found.distance(index)?.saturating_sub(found.departure(index)?.distance));
        let own = loudness(model, kinds, centres, &|index| found.distance(index));
        let known = loudness(model, kinds, centres, &usual);
        if let Some((own, known)) = own.zip(known) {
            report.louder = report.louder.max(in_decibels(own.saturating_sub(known)));
        }
        if *purpose == Purpose::Shift {
            learner.set_departures(place, &mut |index, mean| {
                let shift = kinds.get(index).map_or(0, |kind| kind.shift());
                let rounded = usual(index).unwrap_or(0).saturating_add(1 << shift >> 1) >> shift;
                saturate(i32::from(mean).saturating_sub(rounded))
            });
        }
        Some((own?, known.unwrap_or(i32::MAX)))
    }

    #[inline(never)]
    fn signs_of_turning(&mut self, place: usize) -> Option<(bool, bool)> {
        let Parts { added, learner, .. } = self.baseline.parts()?;
        let found = self.search.matched(added);
        let (state, mut has_tilted, mut scatters) = (learner.found(place)?, false, false);
        for (index, known) in (0..).map_while(|index| found.departure(index)).enumerate() {
            let range = (LIMIT_DEVIATIONS * state.deviation(index).unwrap_or(0)) as i32;
            has_tilted |=
                known.kind == Kind::OFFSET && known.distance.saturating_abs() > known.range;
            scatters |= known.kind.is_logarithm() && range << known.kind.shift() >> 1 > known.range;
        }
        Some((has_tilted, scatters))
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
