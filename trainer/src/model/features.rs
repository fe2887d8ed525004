//! What a model's features are, their units, and the values that it takes for normal.

use misfit_core::internals::features::Feature;
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Centres, Contents, Limit, Scale, in_units};

use super::ModelFile;
use crate::data::Unit;

/// A model without states is taken to expect a feature within this many of its deviations.
const USUAL_DEVIATIONS: i16 = 3;

/// Each feature's channel, and what it measures.
pub fn features(Contents { recipe, sampling, .. }: &Contents) -> Vec<(usize, Feature)> {
    let each = 0..recipe.features_per_channel(sampling.window);
    let features = Vec::from_iter(each.map(|index| recipe.describe(sampling.window, index)));
    let channels = 0..usize::from(sampling.channel_count);
    channels.flat_map(|channel| features.iter().map(move |&it| (channel, it))).collect()
}

/// The limits of each feature in each of the model's states, if it has any.
pub fn states(contents: &Contents) -> impl Iterator<Item = Vec<Limit>> {
    let sizes = contents.network.check().unwrap_or_default();
    let states = match contents.scoring.centres {
        Centres::States(states) => Some(states.iter(sizes.features, sizes.code_len)),
        _ => None,
    };
    states.into_iter().flatten().map(|state| state.limits().collect())
}

/// Each feature's lower limit, mean and upper limit in a `state`, in the sensor's units or decibels.
/// Without a state they are those of all the training data.
pub fn normal_ranges(contents: &Contents, state: Option<u8>) -> Vec<[f32; 3]> {
    let mut limits =
        state.and_then(|state| states(contents).nth(state.into())).into_iter().flatten();
    let range = |((channel, feature), scale): (_, Scale)| {
        let scaled =
            limits.next().map_or([-1, 0, 1].map(|side| side * USUAL_DEVIATIONS * ONE), ends);
        let channel = contents.sampling.channels.get(channel).expect("each channel has a record");
        scaled.map(|scaled| in_units(feature, channel, scale.undo(scaled)))
    };
    features(contents).into_iter().zip(contents.scales.iter()).map(range).collect()
}

impl ModelFile {
    /// The unit of a channel's readings, if it is an acceleration.
    pub fn unit_of(&self, channel: usize) -> Option<Unit> {
        self.units().get(channel).copied().flatten()
    }

    fn units(&self) -> Vec<Option<Unit>> {
        let (sampling, unit) = (self.contents().sampling, self.notes().unit);
        let channels = sampling.channels.iter().take(sampling.channel_count.into());
        channels.map(|channel| unit.filter(|_| !channel.lacks_velocity)).collect()
    }

    /// Each feature's name, with the unit of [`Detector::measured`](misfit_core::Detector::measured).
    pub fn feature_titles(&self) -> Vec<String> {
        self.titles(false)
    }

    /// The same, where logarithms may stay `in_decibels`.
    pub fn titles(&self, in_decibels: bool) -> Vec<String> {
        let (model, units) = (self.model(), self.units());
        let title = |((channel, feature), index): ((usize, Feature), _)| {
            let unit = match (feature, units[channel]) {
                _ if in_decibels && feature.is_logarithm() => "dB",
                (Feature::Velocity, Some(_)) => "mm/s",
                (Feature::Velocity, None) => "relative",
                (Feature::Kurtosis, _) => "ratio",
                (Feature::Duration, _) => "of the usual",
                (_, unit) => unit.map_or("input units", Unit::name),
            };
            format!("{} ({unit})", model.feature_name(index))
        };
        features(&self.contents()).into_iter().zip(0..).map(title).collect()
    }
}

fn ends(Limit { mean, above, below }: Limit) -> [i16; 3] {
    let [below, above] = [below, above].map(|it| (Limit::RECIPROCAL_ONE / it.value()) as i32);
    [-below, 0, above].map(|offset| (i32::from(mean) + offset) as f32 as i16)
}
