//! Sorts a lesson's windows into states.
//!
//! A window joins the nearest established state if it is close enough, or else the nearest
//! candidate, or else it starts a candidate. A candidate that soon gathers enough windows is
//! established. One that does not was a knock or a passage between speeds, and is dropped.

use bytemuck::{Pod, Zeroable};

use super::distances::Distances;
use super::dither::Dither;
use super::observation::{Kind, Observation};
use super::state::{self, ONE, State, TOLERATED_DEVIATIONS};
use crate::format::Contents;
use crate::memory::{Arena, words};
use crate::score::Learned;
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
    /// The lowest score, before the lesson, of the latest few windows.
    pub least_recent_score: u32,
    /// Stands in for a candidate when there is no room for one.
    unplaced: Tally,
    distances: Distances,
}

/// A view of the memory that a lesson works in.
pub struct Learner<'m> {
    pub progress: &'m mut Progress,
    tallies: &'m mut [Tally],
    records: &'m mut [u8],
    features: usize,
}

impl<'m> Learner<'m> {
    /// The memory for `room` states. Their records come first.
    pub fn words(features: usize, room: usize) -> usize {
        room * (words::<u8>(Learned::state_len(features)) + words::<Tally>(1))
            + words::<Progress>(1)
    }

    /// A learner for the places from `taken` up to `room`.
    pub fn in_memory(
        memory: &'m mut [i32],
        features: usize,
        taken: usize,
        room: usize,
    ) -> Option<Self> {
        let (mut memory, len) = (Arena(memory), Learned::state_len(features));
        let records = memory.take(room * len).get_mut(taken * len..)?;
        let tallies = memory.take(room).get_mut(taken..)?;
        Some(Self { progress: memory.take(1).first_mut()?, tallies, records, features })
    }

    /// Begins a lesson.
    pub fn clear(&mut self) {
        *self.progress = Progress::zeroed();
        self.tallies.iter_mut().for_each(|tally| tally.count = 0);
    }

    /// The states that [`Self::finish`] would keep.
    pub fn new_states(&self) -> usize {
        self.tallies.iter().filter(|tally| tally.is_kept()).count()
    }

    /// Whether a state has turned up that there was no room for.
    pub fn lacked_room(&self) -> bool {
        self.progress.unplaced.is_established()
    }

    /// Learns from a `window`, which `is_new` if it was anomalous before the lesson.
    pub fn push(
        &mut self,
        window: &Observation,
        is_new: bool,
        contents: &Contents,
        per_channel: usize,
    ) {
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
        let is_unguessed = |&kind: &Kind| kind == Kind::MEAN || kind == Kind::SAMPLE;
        let takes_any = is_new
            && established.is_none()
            && (now >= LEAST_WINDOWS || window.kinds.iter().any(is_unguessed));
        match self.nearest(window, Tally::is_candidate) {
            Some((place, distance)) if distance <= reach || takes_any => {
                self.join(place, window, is_new)
            }
            _ if is_new => {
                let tally =
                    Tally { count: 1, new: 1, began: now, first_distance: distance.unwrap_or(0) };
                let Some(place) = self.vacate() else { return self.note_unplaced(tally) };
                self.tallies.get_mut(place).into_iter().for_each(|slot| *slot = tally);
                for index in 0..self.features {
                    let deviation = match (window.kinds.get(index), established) {
                        (Some(&Kind::LOGARITHM), _) => 0,
                        (Some(&Kind::OFFSET), _) => {
                            window.tolerated_offset(index, contents, per_channel)
                                / TOLERATED_DEVIATIONS
                        }
                        (_, like) => like
                            .and_then(|(like, _)| self.state(like).deviation(index))
                            .unwrap_or(0),
                    };
                    state::start(self.record(place), window, index, deviation);
                }
            }
            _ => {}
        }
    }

    /// Completes the new states and moves them to the front. A window on the threshold gets this
    /// `total`, and a usual one has a trend of no more than the model's `typical` score.
    pub fn finish(&mut self, total: u64, typical: Score) {
        (0..self.tallies.len()).for_each(|place| self.drop_candidate(place, |_| true));
        let threshold = self.progress.distances.threshold();
        let threshold = threshold + threshold * SHORT_LESSON / self.progress.windows.max(1);
        let gain = total.saturating_mul(1 << 16) / u64::from(threshold).max(1);
        let median = u64::from(self.progress.distances.median()).max(1);
        let trend_share =
            (u64::from(typical.to_bits()) * u64::from(threshold) / median).min(0xffff) as u16;

        let (len, mut kept) = (Learned::state_len(self.features), 0);
        for place in 0..self.tallies.len() {
            let Some(&tally) = self.tallies.get(place).filter(|tally| tally.is_kept()) else {
                continue;
            };
            let discounted = gain - gain / (u64::from(tally.count) + 2) * 2;
            state::finish(self.record(place), discounted, tally.count, trend_share);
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
            state::absorb(self.record(place), window, count, Dither::new(now));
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

    fn note_unplaced(&mut self, tally: Tally) {
        self.progress.leave_out(&tally);
        let unplaced = &mut self.progress.unplaced;
        if unplaced.is_established() || tally.began.wrapping_sub(unplaced.began) <= CANDIDATE_LIFE {
            unplaced.count = unplaced.count.saturating_add(1);
        } else {
            *unplaced = tally;
        }
    }

    fn state(&self, place: usize) -> State<'_> {
        let len = Learned::state_len(self.features);
        State(self.records.get(place * len..(place + 1) * len).unwrap_or_default())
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
