//! Sorts a lesson's windows into states.
//!
//! A window joins the nearest established state if it is close enough, or else the nearest
//! candidate, or else it starts a candidate. A candidate that soon gathers enough windows is
//! established. One that does not was a knock or a passage between speeds, and is dropped.

use bytemuck::{Pod, Zeroable};

use super::distances::Distances;
use super::dither::Dither;
use super::running_means;
use crate::features::Kind;
use crate::memory::{Arena, words};
use crate::score::Learned;
use crate::score::learned::{LIMIT_DEVIATIONS, LearnedState, ONE};
use crate::score::observation::{Observation, saturate};
use crate::verdict::Score;

/// A candidate is established by this many windows, which is more than a knock fills,
const ESTABLISHED: u16 = 8;
/// if they come within this many. So rare strays cannot add up to a state.
const CANDIDATE_LIFE: u32 = 64;
/// A lesson needs one established state, and as many windows again for the threshold.
pub const LEAST_WINDOWS: u32 = 2 * ESTABLISHED as u32;
/// A state is exact enough after this many windows. From then on it stays, and a slow drift starts
/// another.
const MOST_WINDOWS: u16 = 2048;
/// A window this many times further out than may join a state has no say in the threshold.
const GROSS: u32 = 3;
/// A state is kept if more than one of this many of its windows was anomalous before the lesson.
const NEW_EVERY: u16 = 16;
/// A short lesson sees less variety than the days after it. One of this many windows doubles the
/// threshold, and one ten times as long adds a tenth.
const SHORT_LESSON: u32 = 32;

/// What a lesson notes about one state.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    /// Its windows, or 0 if the place is vacant.
    count: u16,
    /// Those of them that were anomalous before the lesson.
    new: u16,
    /// The number of its first window.
    began: u32,
    /// That window's distance from the established states, or 0 if it was gross.
    first_distance: u32,
}

impl Tally {
    fn is_established(&self) -> bool {
        self.count >= ESTABLISHED
    }

    fn is_candidate(&self) -> bool {
        (1..ESTABLISHED).contains(&self.count)
    }

    fn is_kept(&self) -> bool {
        self.is_established() && self.new > self.count / NEW_EVERY
    }

    /// A state of few windows is itself uncertain, which makes its windows look further out.
    fn discount(&self, distance: u32) -> u32 {
        distance - distance / (u32::from(self.count) + 2) * 2
    }
}

/// How a lesson is going.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Progress {
    pub windows: u32,
    /// The number of the window that established the latest state.
    pub latest_state: u32,
    /// Anomalous windows that belong to no established state.
    pub left_out: u32,
    /// The windows that were anomalous before the lesson.
    pub new: u32,
    /// Those that found every place taken by an established state.
    unplaced: u32,
    pub distances: Distances,
}

/// A view of the memory that a lesson works in.
pub struct Learner<'m> {
    pub progress: &'m mut Progress,
    tallies: &'m mut [Tally],
    records: &'m mut [u8],
    features: usize,
}

impl<'m> Learner<'m> {
    /// The memory for so many `places`, each of which holds a state. Their records come first.
    pub fn words(features: usize, places: usize) -> usize {
        places * (words::<u8>(Learned::state_len(features)) + words::<Tally>(1))
            + words::<Progress>(1)
    }

    /// The records of the first `taken` of these `places`, and a learner for the others.
    pub fn in_memory(
        memory: &'m mut [i32],
        features: usize,
        taken: usize,
        places: usize,
    ) -> Option<(&'m [u8], Self)> {
        let (mut memory, len) = (Arena(memory), Learned::state_len(features));
        let (known, records) = memory.take(places * len).split_at_mut_checked(taken * len)?;
        let tallies = memory.take(places).get_mut(taken..)?;
        Some((known, Self { progress: memory.take(1).first_mut()?, tallies, records, features }))
    }

    /// Begins a lesson.
    pub fn clear(&mut self) {
        *self.progress = Progress::zeroed();
        self.tallies.iter_mut().for_each(|tally| tally.count = 0);
    }

    /// The established states that were not normal before.
    pub fn new_states(&self) -> usize {
        self.tallies.iter().filter(|tally| tally.is_kept()).count()
    }

    /// Whether enough windows to make a state have found no place.
    pub fn lacked_a_place(&self) -> bool {
        self.progress.unplaced >= ESTABLISHED.into()
    }

    /// How many states it can hold.
    pub fn places(&self) -> usize {
        self.tallies.len()
    }

    /// The state in this `place`, if it is one of the lesson's: an established one, or in a lesson
    /// too short to have any, a candidate.
    pub fn found(&self, place: usize) -> Option<LearnedState<'_>> {
        (self.weight(place) > 0).then(|| self.state(place))
    }

    fn weight(&self, place: usize) -> u16 {
        let is_short = !self.tallies.iter().any(Tally::is_established);
        let tally = self.tallies.get(place).filter(|tally| is_short || tally.is_established());
        tally.map_or(0, |tally| tally.count)
    }

    /// Learns from a `window`, which `is_new` if it was anomalous before the lesson. Only a new one
    /// starts a state, unless the lesson `wants_all`. `tolerance` gives that of an offset.
    pub fn push(
        &mut self,
        window: &Observation,
        is_new: bool,
        wants_all: bool,
        tolerance: &dyn Fn(usize) -> u32,
    ) {
        self.progress.new = self.progress.new.saturating_add(is_new.into());
        let now = self.progress.windows;
        self.progress.windows = now.saturating_add(1);
        for place in 0..self.tallies.len() {
            self.drop_candidate(place, |tally| now.wrapping_sub(tally.began) > CANDIDATE_LIFE);
        }

        // The distance of noise is near 2, and scatters more the fewer features it is a mean of.
        let reach = 13 * ONE / 4 + 16 * ONE / (self.features as u32).max(1);
        let established = self.nearest(window, Tally::is_established);
        let distance =
            established.filter(|&(_, distance)| distance < GROSS * reach).and_then(|(place, _)| {
                Some(self.tallies.get(place)?.discount(self.state(place).distance(window)))
            });
        if let Some((place, _)) = established.filter(|&(_, distance)| distance <= reach) {
            self.progress.distances.add(distance.unwrap_or(0));
            return self.join(place, window, is_new);
        }

        // Until there is a state, nothing says how far readings scatter, or logarithms that scatter
        // more than was guessed. So the first candidate finds out, from windows at any distance.
        let is_reading = |&kind: &Kind| kind == Kind::MEAN || kind == Kind::SAMPLE;
        let is_wanted = is_new || wants_all;
        let takes_any = is_wanted
            && established.is_none()
            && (now >= LEAST_WINDOWS || window.kinds.iter().any(is_reading));
        match self.nearest(window, Tally::is_candidate) {
            Some((place, distance)) if distance <= reach || takes_any => {
                self.join(place, window, is_new)
            }
            _ if is_wanted => {
                let first_distance = distance.unwrap_or(0);
                let tally = Tally { count: 1, new: is_new.into(), began: now, first_distance };
                let Some(place) = self.vacate() else {
                    self.progress.unplaced = self.progress.unplaced.saturating_add(1);
                    return self.progress.leave_out(&tally);
                };
                self.tallies.get_mut(place).into_iter().for_each(|slot| *slot = tally);
                for (index, &kind) in window.kinds.iter().enumerate() {
                    let like = established.and_then(|(like, _)| self.state(like).deviation(index));
                    let deviation = match kind {
                        Kind::OFFSET => tolerance(index) / LIMIT_DEVIATIONS,
                        _ => like.unwrap_or(0),
                    };
                    running_means::start(self.record(place), window, index, deviation);
                }
            }
            _ => {}
        }
    }

    /// Ends a lesson that is to add states. It drops all but the `room` earliest new ones.
    pub fn keep_new_states(&mut self, room: usize) {
        (0..self.tallies.len()).for_each(|place| self.drop_candidate(place, |_| true));
        self.tallies.iter_mut().filter(|it| !it.is_kept()).for_each(|tally| tally.count = 0);
        for _ in room..self.new_states() {
            let kept = self.tallies.iter_mut().filter(|tally| tally.is_kept());
            kept.max_by_key(|tally| tally.began).into_iter().for_each(|tally| tally.count = 0);
        }
    }

    /// Replaces the means in this `place` with their `departure` from a known state.
    pub fn set_departures(&mut self, place: usize, departure: &mut dyn FnMut(usize, i16) -> i16) {
        running_means::change_means(self.record(place), departure);
    }

    /// Makes [`Self::shift`] the mean departure of the states that were found, each by its windows.
    pub fn average_departures(&mut self) {
        let len = Learned::state_len(self.features);
        let mut windows = 0;
        for place in 0..self.tallies.len() {
            let weight = i32::from(self.weight(place));
            windows += weight;
            let Some((first, others)) = self.records.split_at_mut_checked(len) else { break };
            let Some(record) = place.checked_sub(1).and_then(|at| others.get(at * len..)) else {
                continue;
            };
            // With 14 fraction bits, so that its product with a difference fits.
            let share = (weight << 14).checked_div(windows).unwrap_or(0);
            running_means::change_means(first, &mut |index, mean| {
                let other = LearnedState(record).mean(index).unwrap_or(0);
                let step = (i32::from(other) - i32::from(mean)) * share;
                saturate(i32::from(mean) + ((step + (1 << 13)) >> 14))
            });
        }
    }

    /// How far each feature has moved, after [`Self::average_departures`].
    pub fn shift(&self) -> impl Iterator<Item = i16> {
        self.state(0).features().map(|(mean, _)| mean)
    }

    /// Completes the new states and moves them to the front. A window on the threshold gets this
    /// `total`, and a usual one has a trend of no more than the model's `typical` score.
    /// `stands` tells which state is the machine standing still.
    pub fn finish(&mut self, total: u64, typical: Score, stands: Option<usize>) {
        let threshold = self.progress.distances.threshold();
        let threshold = threshold + threshold * SHORT_LESSON / self.progress.windows.max(1);
        let gain = total.saturating_mul(1 << 16) / u64::from(threshold).max(1);
        let median = u64::from(self.progress.distances.median()).max(1);
        let trend_share =
            (u64::from(typical.to_bits()) * u64::from(threshold) / median).clamp(1, 0xffff) as u16;

        let (len, mut kept) = (Learned::state_len(self.features), 0);
        for place in 0..self.tallies.len() {
            let Some(&tally) = self.tallies.get(place).filter(|tally| tally.is_kept()) else {
                continue;
            };
            let discounted = gain - gain / (u64::from(tally.count) + 2) * 2;
            let trend_share = if stands == Some(place) { 0 } else { trend_share };
            running_means::finish(self.record(place), discounted, tally.count, trend_share);
            if let Some((front, record)) = self.records.split_at_mut_checked(place * len) {
                let vacant = front.iter_mut().skip(kept * len).take(len);
                vacant.zip(record).for_each(|(slot, byte)| *slot = *byte);
            }
            kept += 1;
        }
    }

    /// The place of the nearest of the `wanted` states, and its distance.
    fn nearest(&self, window: &Observation, wanted: fn(&Tally) -> bool) -> Option<(usize, u32)> {
        let places = self.tallies.iter().enumerate().filter(|(_, tally)| wanted(tally));
        places
            .map(|(place, tally)| (place, tally.discount(self.state(place).even_distance(window))))
            .min_by_key(|&(_, distance)| distance)
    }

    fn join(&mut self, place: usize, window: &Observation, is_new: bool) {
        let Some(tally) = self.tallies.get_mut(place).filter(|tally| tally.count < u16::MAX) else {
            return;
        };
        (tally.count, tally.new) = (tally.count + 1, tally.new.saturating_add(is_new.into()));
        let (count, now) = (tally.count, self.progress.windows);
        if count == ESTABLISHED {
            self.progress.latest_state = now;
        }
        if count <= MOST_WINDOWS {
            running_means::absorb(self.record(place), window, count, Dither::new(now));
        }
    }

    /// A vacant place, or else that of the weakest candidate.
    fn vacate(&mut self) -> Option<usize> {
        let places = self.tallies.iter().enumerate().filter(|(_, tally)| !tally.is_established());
        let (place, _) = places.min_by_key(|(_, tally)| (tally.count, tally.began))?;
        self.drop_candidate(place, |_| true);
        Some(place)
    }

    fn drop_candidate(&mut self, place: usize, is_due: impl Fn(&Tally) -> bool) {
        if let Some(tally) =
            self.tallies.get_mut(place).filter(|it| it.is_candidate() && is_due(it))
        {
            self.progress.leave_out(tally);
            tally.count = 0;
        }
    }

    fn state(&self, place: usize) -> LearnedState<'_> {
        let len = Learned::state_len(self.features);
        LearnedState(self.records.get(place * len..(place + 1) * len).unwrap_or_default())
    }

    fn record(&mut self, place: usize) -> &mut [u8] {
        let len = Learned::state_len(self.features);
        self.records.get_mut(place * len..(place + 1) * len).unwrap_or_default()
    }
}

impl Progress {
    /// Windows like these will come again, so the threshold must allow for them. They count once,
    /// since one event fills several windows.
    fn leave_out(&mut self, tally: &Tally) {
        self.left_out = self.left_out.saturating_add(tally.new.into());
        if tally.first_distance > 0 {
            self.distances.add(tally.first_distance);
        }
    }
}
