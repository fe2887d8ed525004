//! A model that has a front end and knows nothing yet.

use anyhow::{Result, bail};
use misfit_core::Score;
use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use misfit_core::internals::network::{Network, ONE};
use misfit_core::internals::{Contents, Learned, Records, Scale, Scoring, TrendRule};

use crate::calibrate::{AbsoluteLimit, AlarmOptions, Calibration, Pace, Threshold, Timing};
use crate::model::{ModelFile, Notes};
use crate::plan::{self, Plan, Planner, Scaling, SensorFacts, SignalOptions, Target};

/// The states that there is room for, unless the caller states the RAM.
const DEFAULT_ROOM: u8 = 16;
/// The fewest that are worth having, and the most that are worth the time to search them.
const ROOM: std::ops::RangeInclusive<u8> = 4..=64;
/// A lesson puts the threshold at about twice the usual distance.
const TYPICAL: f32 = 0.5;
/// Successive windows overlap, so a high score often stays high.
const PERSISTENCE: f32 = 0.5;
/// A lesson's own least threshold is about half of a usual one.
const FLOOR: f32 = 0.5;

/// What a blank model is to be like.
#[derive(Clone, Debug, Default)]
pub struct BlankOptions {
    /// Windows and features.
    pub signal: SignalOptions,
    /// The bytes of working memory to fill with states.
    pub ram: Option<usize>,
    /// Whether the sensor will sample in bursts.
    pub bursts: bool,
    /// Where features are a warning and a danger, whatever it is taught.
    pub limits: Vec<AbsoluteLimit>,
}

/// A model for `sensor` that a lesson can teach.
pub fn blank(sensor: &SensorFacts, options: &BlankOptions) -> Result<ModelFile> {
    let BlankOptions { signal, ram, bursts, limits } = options;
    let pace = if *bursts { Pace::Bursts(None) } else { Pace::Continuous };
    let build = |plan, room| build(plan, room, pace)?.with_limits(limits);
    let (dataset, target) = (&sensor.noise()?, &Target::default());
    let summaries = &plan::summarise(dataset);
    let planner = Planner {
        dataset,
        summaries,
        signal,
        events: None,
        context: &[],
        scaling: Scaling::Standard,
        target,
    };
    let plans = planner.blank(sensor.full_scale)?;
    let Some(ram) = ram else { return build(&plans[0], DEFAULT_ROOM) };

    let mut least = usize::MAX;
    for plan in &plans {
        let fewest = *ROOM.start();
        let (needs, with_another) =
            (build(plan, fewest)?.cost().ram, build(plan, fewest + 1)?.cost().ram);
        if let Some(spare) = ram.checked_sub(needs) {
            let room = usize::from(fewest) + spare / (with_another - needs);
            return build(plan, room.min((*ROOM.end()).into()) as u8);
        }
        least = least.min(needs);
    }
    bail!("no model that can learn fits; the smallest needs --ram {least}")
}

fn build(plan: &Plan, room: u8, pace: Pace) -> Result<ModelFile> {
    let (sampling, recipe, features) = (plan.sampling(), plan.recipe(), plan.feature_count());
    let per_channel = recipe.features_per_channel(sampling.window);
    let scales =
        (0..features).map(|index| scale(recipe.describe(sampling.window, index % per_channel)));
    let scales = plan::record_bytes(&Vec::from_iter(scales));
    let learned = Some(Learned { room, records: &[] });

    let options = AlarmOptions::default();
    let threshold = Threshold {
        false_alarms: options.share(),
        calibration: Calibration { typical: TYPICAL, persistence: PERSISTENCE, ..<_>::default() },
        floor: FLOOR,
        relearned_from: 0,
        correlation_time: 1,
        is_by_hand: false,
    };
    let typical = Score::from_bits((TYPICAL * Score::THRESHOLD.to_bits() as f32) as u32);
    let contents = Contents {
        sampling,
        recipe,
        context: Default::default(),
        scales: Records::new(&scales),
        network: Network::NONE,
        // A total is a score's bits.
        scoring: Scoring { learned, gain: 1 << 32, ..Scoring::default() },
        alarm: threshold.alarm_rule(&options, Timing::new(&sampling, pace)),
        trend: TrendRule::implied(typical),
        typical,
        lesson_key: None,
        burst_windows: 0,
        bounds: Default::default(),
        known_answer: 0,
        notes: &[],
    };
    let notes = Notes {
        kind: "self-taught".into(),
        image: None,
        threshold,
        training_fingerprint: 0,
        unit: plan.unit,
        scale: None,
        pace,
    };
    ModelFile::build(contents, &notes)
}

/// A scale that clips nothing: a doubling of a logarithm is 1.0, and a step of a reading one count.
fn scale(feature: Feature) -> Scale {
    let per_count = match feature {
        Feature::Sample(_) => 1,
        _ if feature.is_logarithm() => LOG_ONE / i32::from(ONE),
        _ => LEVEL_ONE,
    };
    Scale { centre: 0, gain: Scale::UNIT_GAIN / per_count }
}
