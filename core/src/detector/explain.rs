//! Takes what the context explains off a window, before it is judged.

use super::Detector;
use crate::context::Context;
use crate::level::Level;
use crate::search::{Match, Search};
use crate::verdict::{Cause, Status};
use crate::watch::Bound;
use crate::window::Fault;

/// A window with its context.
struct Explained<'w> {
    context: &'w Context<'w>,
    state: &'w [i32],
    measured: &'w [i32],
    centres: &'w [i32],
}

impl Explained<'_> {
    /// Gives the search each feature less its effect, and less what is `forgiven` of it. A context's
    /// own features go on their centres. It tells whether any effect is in doubt.
    #[inline(never)]
    fn put_into(&self, search: &mut Search, forgiven: &[i32]) -> bool {
        let mut has_doubt = false;
        search.is_clipped = false;
        for (index, (&feature, &centre)) in self.measured.iter().zip(self.centres).enumerate() {
            let value = self.context.effect(index, self.state).map_or(centre, |[effect, doubt]| {
                has_doubt |= doubt > 0;
                feature - effect - forgiven.get(index).unwrap_or(&0)
            });
            search.set_feature(index, value, centre);
        }
        has_doubt
    }

    /// Moves each feature towards the nearest state, as far as its doubt allows.
    #[inline(always)]
    fn forgive(&self, search: &mut Search, added: &[u8], forgiven: &mut [i32]) {
        search.measure(|| ());
        let before = search.find(added).total;
        search.matched(added).cause();
        self.find_forgiven(&search.matched(added), forgiven);
        self.put_into(search, forgiven);
        search.measure(|| ());
        // Features that belong together may have been moved apart.
        if search.find(added).total > before {
            self.put_into(search, &[]);
        }
    }

    #[inline(never)]
    fn find_forgiven(&self, found: &Match, forgiven: &mut [i32]) {
        for (index, slot) in forgiven.iter_mut().enumerate() {
            let [_, doubt] = self.context.effect(index, self.state).unwrap_or_default();
            *slot = found.departure(index).map_or(0, |it| it.distance.min(doubt).max(-doubt));
        }
    }
}

impl Detector<'_> {
    /// Replaces the window that the search has just taken. `true` means that its context is
    /// unknown, so that there is no judging it. The alarm and the level then hold.
    #[inline(never)]
    pub(super) fn explain(&mut self, fault: &mut Option<Fault>) -> bool {
        let Self { model, search, baseline, measured, conditions, .. } = self;
        let (context, per_channel) = (&model.contents.context, model.sizes.per_channel.max(1));
        let own_words = conditions.len().saturating_sub(measured.len());
        let Some((state, forgiven)) = conditions.split_at_mut_checked(own_words) else {
            return false;
        };
        let unknown = context.follow(measured, state);
        let window = Explained { context, state, measured, centres: baseline.centres() };
        if window.put_into(search, &[]) {
            window.forgive(search, baseline.added(), forgiven);
        }

        let mut channel = unknown.map(|feature| usize::from(feature) / per_channel);
        if let Some(Fault { status, channel: faulty, .. }) = *fault {
            // However far a context goes, that is not the machine's fault. Nor is it the sensor's if
            // a speed stays at zero.
            let is_far =
                status == Status::OutOfRange || (status == Status::Frozen && unknown.is_some());
            if !is_far || !context.owns(usize::from(faulty) * per_channel) {
                self.forget_conditions();
                return false;
            }
            (channel, *fault) = (Some(faulty.into()), None);
        }
        // An absolute limit holds in any context.
        let is_kept = |bound: Bound| {
            measured
                .get(usize::from(bound.feature))
                .is_none_or(|&it| bound.level(it) == Level::Normal)
        };
        let Some(channel) = channel.filter(|_| model.contents.bounds.iter().all(is_kept)) else {
            return false;
        };
        if !self.watch.is_alarm(&model.contents.rules()) {
            // In a cause, the channels are numbered after the features.
            self.blame.cause = Cause::one((model.sizes.features + channel) as u16);
        }
        true
    }

    /// Starts the context's running means again.
    #[inline(always)]
    pub(super) fn forget_conditions(&mut self) {
        self.conditions.first_mut().into_iter().for_each(|age| *age = 0);
    }
}
