//! Everything that is settled before fitting: the window, the features, their scaling and the budget.
//!
//! ```text
//! dataset → summary → front_end or events, steps → Plan → windows → context → noise_floor → scaling → ScaledWindows
//! ```
//!
//! The windows are screened just before they are scaled, so that what is set aside sways no scale.
//! Fitting gets the `ScaledWindows`, which can `split` themselves, and a [`Budget`].

mod blank;
mod budget;
pub(crate) mod checks;
mod clock_error;
pub(crate) mod context;
mod correlation;
mod events;
mod front_end;
mod noise_floor;
mod options;
mod scaled;
mod scaling;
mod shortcuts;
mod split;
mod steps;
mod summary;
mod units;
mod windows;

use anyhow::{Result, bail, ensure};
pub use blank::SensorFacts;
pub use budget::{Budget, Cost, LAYER_HEADER_BYTES, LinearSize, NOTES_BYTES, layer_bytes};
use context::Explanation;
pub(crate) use events::Events;
use front_end::FeatureChoice;
use misfit_core::internals::features::Recipe;
use misfit_core::internals::{
    Channel, MAX_FEATURES, MAX_SAMPLES, Record, Records, Sampling, Scale,
};
pub(crate) use noise_floor::{LIMIT_DEVIATIONS, NoiseFloor};
pub use options::{Cpu, Features, SignalOptions, Target};
pub(crate) use scaled::ScaledWindows;
pub use scaling::Scaling;
pub(crate) use scaling::counts;
pub(crate) use split::Split;
use steps::SampleUse;
pub(crate) use summary::{ChannelSummary, summarise};
pub(crate) use units::FeatureUnits;
use windows::Windows;
pub(crate) use windows::as_timed;

use crate::data::{Accelerations, Dataset, FileScale, Unit};
use crate::progress::OnProgress;

/// A front end is worth having if the budget leaves room for this much behind it: enough to tell
/// a machine's few speeds and loads apart.
const USEFUL: LinearSize = LinearSize { code_len: 8, centres: 16, states: 1 };
/// The smallest model. Kernels work on four rows at a time, so a shorter code would cost the same.
const MINIMAL: LinearSize = LinearSize { code_len: 4, centres: 1, states: 0 };

/// How a dataset's rows become a model's features, and the device that the model is for.
pub(crate) struct Plan<'a> {
    pub dataset: &'a Dataset,
    pub summaries: &'a [ChannelSummary],
    pub target: &'a Target,
    /// The unit of the accelerations, if there are any.
    pub unit: Option<Unit>,
    /// The channels that explain the others, and what they explain once the windows have been taken.
    context: &'a [usize],
    pub explanation: Explanation,
    scaling: Scaling,
    choice: FeatureChoice,
    channels: Vec<Channel>,
    /// The channels' names and steps, as the model file holds them.
    names: String,
    channel_records: Vec<u8>,
}

/// What a [`Plan`] is made from.
#[derive(Clone, Copy)]
pub(crate) struct Planner<'a> {
    pub dataset: &'a Dataset,
    pub summaries: &'a [ChannelSummary],
    pub signal: &'a SignalOptions,
    /// The events that take the place of windows, if any do.
    pub events: Option<&'a Events>,
    /// The channels that explain the others.
    pub context: &'a [usize],
    pub scaling: Scaling,
    pub target: &'a Target,
}

impl<'a> Planner<'a> {
    /// The plan with the best front end, whatever it costs. It is for a network whose size is
    /// already settled, which is held to the target once it is built.
    pub fn best(self) -> Result<Plan<'a>> {
        Ok(self.candidates()?.swap_remove(0).with_rounded_stillness().with_shortcuts())
    }

    /// The best plan that leaves room in the target for a useful model, or else for a minimal one.
    pub fn best_affordable(self) -> Result<Plan<'a>> {
        let mut plans = self.candidates()?;
        for size in [USEFUL, LinearSize { states: 0, ..USEFUL }, MINIMAL] {
            if let Some(index) = plans.iter().position(|plan| plan.budget().allows(size)) {
                return Ok(plans.swap_remove(index).with_rounded_stillness().with_shortcuts());
            }
        }
        let costs = plans.iter().map(|plan| plan.budget().cost(MINIMAL));
        let least = costs.min_by_key(|cost| cost.flash + cost.ram).expect("there is a plan");
        bail!("no model of this data fits; the smallest needs {}", least.flags_beyond(self.target))
    }

    /// The plan with the front end of another model, whose channels have this `unit`.
    pub fn like(self, sampling: &Sampling, recipe: Recipe, unit: Option<Unit>) -> Plan<'a> {
        let channels = Vec::from_iter(sampling.channels.iter().take(sampling.channel_count.into()));
        let plan = self.plan(FeatureChoice::like(sampling, recipe), None);
        Plan { unit, channel_records: record_bytes(&channels), channels, ..plan }
    }

    /// At least one plan that the format allows: the best first, then ever smaller ones.
    fn candidates(self) -> Result<Vec<Plan<'a>>> {
        let choices = match self.events {
            Some(events) => events.front_ends(&self.channels(SampleUse::Summarised, true)),
            None => front_end::candidates(self.dataset, self.summaries, self.signal, self.context)?,
        };
        let accelerations = self.accelerations()?;
        let plan = |choice| self.plan(choice, accelerations.as_ref());
        let mut plans = Vec::from_iter(choices.into_iter().map(plan));
        let features = plans[0].feature_count();
        plans.retain(|plan| {
            let samples = plan.channels.len() * usize::from(plan.choice.window);
            plan.feature_count() <= MAX_FEATURES && samples <= MAX_SAMPLES
        });
        if plans.is_empty() {
            bail!(
                "a model can have {MAX_FEATURES} features and {MAX_SAMPLES} samples in a window, and \
                 this one has {features} features; use a shorter --window or fewer --columns"
            );
        }
        Ok(plans)
    }

    /// The accelerations, once their readings are seen to be in a unit at all.
    fn accelerations(self) -> Result<Option<Accelerations>> {
        let (layout, stated) = (&self.dataset.layout, self.signal.unit.as_ref());
        let Some(found) = Accelerations::of(layout, stated)? else { return Ok(None) };
        // Sensors do count in thousandths of g, but none in whole g or m/s².
        let mut each = self.summaries.iter().zip(&found.channels).filter(|it| *it.1);
        let are_whole = layout.scale.is_none() && each.all(|(summary, _)| summary.is_whole);
        ensure!(
            stated.is_none() || !(layout.is_counts || (are_whole && found.unit != Unit::MilliG)),
            "the data holds integers, which are not yet in {}; {}",
            found.unit.name(),
            FileScale::HOW_TO_STATE
        );
        Ok(Some(found))
    }

    fn channels(self, sample_use: SampleUse, is_signal: bool) -> Vec<Channel> {
        let mut channels = steps::channels(self.summaries, sample_use, is_signal);
        for (index, (channel, summary)) in channels.iter_mut().zip(self.summaries).enumerate() {
            // A setting that stands still, or a reading that does between events, may do so for weeks.
            let may_stand = self.events.is_some() || self.context.contains(&index);
            if may_stand && summary.longest_still >= steps::STILL_BY_CHANCE {
                channel.frozen_log2 = 0;
            }
        }
        channels
    }

    fn plan(self, choice: FeatureChoice, accelerations: Option<&Accelerations>) -> Plan<'a> {
        let Self { dataset, summaries, scaling, target, context, .. } = self;
        let sample_use = SampleUse::of(&choice.recipe(), scaling);
        let mut channels = self.channels(sample_use, choice.is_signal);
        for (channel, is_one) in
            channels.iter_mut().zip(accelerations.iter().flat_map(|it| &it.channels))
        {
            channel.lacks_velocity = !is_one;
        }
        let names =
            dataset.layout.names.iter().map(|name| name.replace('\n', " ") + "\n").collect();
        let channel_records = record_bytes(&channels);
        let unit = accelerations.map(|it| it.unit);
        Plan {
            dataset,
            summaries,
            target,
            unit,
            context,
            explanation: Explanation::default(),
            scaling,
            choice,
            channels,
            names,
            channel_records,
        }
    }
}

impl Plan<'_> {
    pub fn sampling(&self) -> Sampling<'_> {
        Sampling {
            channel_count: self.channels.len() as u16,
            names: self.names.as_bytes(),
            channels: Records::new(&self.channel_records),
            rate_hz: self.dataset.layout.rate_hz,
            full_scale: self.dataset.layout.full_scale,
            window: self.choice.window,
            hop: self.choice.hop,
        }
    }

    pub fn recipe(&self) -> Recipe<'_> {
        self.choice.recipe()
    }

    pub fn feature_count(&self) -> usize {
        self.channels.len() * self.choice.features_per_channel()
    }

    pub fn units(&self) -> FeatureUnits<'_> {
        let Self { choice, channels, summaries, .. } = self;
        FeatureUnits { choice, channels, summaries }
    }

    /// What the target leaves for the network and the score.
    pub fn budget(&self) -> Budget<'_> {
        let features = self.feature_count();
        let share_a_scale = SampleUse::of(&self.recipe(), self.scaling) == SampleUse::SharedUnit;
        Budget {
            sampling: self.sampling(),
            recipe: self.recipe(),
            context: self.explanation.context(),
            features,
            scale_records: if share_a_scale { 1 } else { features },
            target: self.target,
            has_paths: false,
        }
    }

    /// The dataset's windows, as the network will see them.
    pub fn windows(&mut self, keep_all: bool, progress: &mut OnProgress) -> Result<ScaledWindows> {
        let mut windows = windows::extract(self, progress)?;
        self.explanation = Explanation::of(self, &mut windows)?;
        Ok(ScaledWindows::new(windows, self, keep_all, None))
    }

    /// The same as the front end gives them.
    pub fn unscaled_windows(&self, progress: &mut OnProgress) -> Result<Windows> {
        windows::extract(self, progress)
    }

    /// All of the `windows`, with the `scales` of a network that is not fitted to them.
    pub fn scaled_by(&self, windows: Windows, scales: Vec<Scale>) -> ScaledWindows {
        ScaledWindows::new(windows, self, true, Some(scales))
    }
}

/// The bytes of [`Records`]: just one record if all are equal.
pub(crate) fn record_bytes<const N: usize, T: Record<N> + PartialEq>(records: &[T]) -> Vec<u8> {
    let all_equal = records.iter().all(|record| *record == records[0]);
    records.iter().take(if all_equal { 1 } else { usize::MAX }).flat_map(T::emit).collect()
}
