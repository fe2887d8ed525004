//! Chooses the window and the features.

mod bands;
mod cycle;
mod machine;

use anyhow::{Result, ensure};
use bands::{Bands, LONGEST_FRAME};
use machine::{ENVELOPE_LEAST_HZ, EnvelopeBands};
use misfit_core::internals::features::{Block, MIN_FRAME, Recipe, Spectrum, Statistics};
use misfit_core::internals::{List, Sampling};

use super::options::{Features, SignalOptions};
use super::summary::ChannelSummary;
use crate::data::{Dataset, HOUR};
use crate::findings::Cycle;

/// Below this rate a signal is a process's levels rather than a vibration.
pub const SLOW_HZ: f32 = 10.0;
/// From this rate on, a single channel is taken for audio.
const AUDIO_HZ: f32 = 8000.0;
/// A window is shortened until the data holds this many, or it is this short.
const ENOUGH_WINDOWS: usize = 100;
const SHORTEST_WINDOW: u16 = 32;
/// Noisy slow channels are averaged over this many rows.
const SLOW_WINDOW: u16 = 4;
/// The RMS of fewer rows is mostly chance, and good only for showing a jump or a swing.
pub const SHORTEST_RMS: u16 = 8;
/// More features than this spread the data and the budget too thin.
pub const MOST_FEATURES: usize = 128;

/// A window and its features.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureChoice {
    /// Whether rows are successive readings rather than separate examples.
    pub is_signal: bool,
    /// Whether the readings are slow enough to be a process's levels.
    pub is_slow: bool,
    pub window: u16,
    pub hop: u32,
    /// The cycle that the window spans.
    pub cycle: Option<Cycle>,
    /// The recipe's feature blocks, as the model file holds them.
    blocks: Vec<u8>,
}

/// The statistics, the bands and what is `added` or, with neither of the first, the samples themselves.
fn blocks(statistics: Statistics, bands: Option<&Bands>, added: [Option<Block>; 2]) -> Vec<u8> {
    let mut blocks = Vec::new();
    if statistics != Statistics::NONE {
        blocks.push(Block::Statistics(statistics));
    }
    blocks.extend(bands.map(Bands::block));
    if blocks.is_empty() {
        blocks.push(Block::Samples);
    } else {
        blocks.extend(added.into_iter().flatten());
    }
    List::emit(&blocks)
}

impl FeatureChoice {
    /// For these `blocks`, which take events a row at a time.
    pub fn of_events(blocks: Vec<u8>) -> Self {
        Self { is_signal: true, is_slow: false, window: 1, hop: 1, cycle: None, blocks }
    }

    /// That of a model.
    pub fn like(sampling: &Sampling, recipe: Recipe) -> Self {
        let Sampling { window, hop, rate_hz, .. } = *sampling;
        let blocks = List::emit(&Vec::from_iter(recipe.blocks.iter()));
        let (is_signal, is_slow) =
            (window > 1 || rate_hz.is_some(), rate_hz.is_some_and(|hz| hz < SLOW_HZ));
        Self { is_signal, is_slow, window, hop, cycle: None, blocks }
    }

    pub fn recipe(&self) -> Recipe<'_> {
        Recipe::new(&self.blocks)
    }

    /// The same, after a `change` to each spectrum.
    pub fn with_spectra(&self, change: impl Fn(&mut Spectrum)) -> Self {
        let mut blocks = Vec::from_iter(self.recipe().blocks.iter());
        for block in &mut blocks {
            if let Block::Spectrum(spectrum) = block {
                change(spectrum);
            }
        }
        Self { blocks: List::emit(&blocks), ..self.clone() }
    }

    /// The samples that an RMS or a ripple is taken over.
    pub fn samples_summed_up(&self) -> u32 {
        let rule = self.recipe().event().map(|event| event.rule());
        rule.map_or(self.window.into(), |rule| rule.usual / u32::from(rule.ripples.max(1)))
    }

    /// The bands that one frame is divided into.
    pub fn band_count(&self) -> usize {
        self.recipe().spectrum().map_or(0, |spectrum| spectrum.band_count())
    }

    pub fn features_per_channel(&self) -> usize {
        self.recipe().features_per_channel(self.window)
    }
}

/// The front ends that suit the data and obey the flags: the best first, then ever smaller ones.
pub fn candidates(
    dataset: &Dataset,
    summaries: &[ChannelSummary],
    options: &SignalOptions,
    context: &[usize],
) -> Result<Vec<FeatureChoice>> {
    ensure!(
        options.window != Some(0) && options.hop != Some(0) && options.bands != Some(0),
        "the window, the hop and the bands must each be 1 or more"
    );
    let layout = &dataset.layout;
    let summarised = !matches!(options.features, Features::Auto | Features::Raw);
    let wants_bands =
        matches!(options.features, Features::Spectrum | Features::Mel | Features::Envelope)
            || options.bands.is_some()
            || options.log_bands;
    ensure!(
        !(wants_bands && matches!(options.features, Features::Raw | Features::Stats)),
        "these --features have no bands; drop --bands and --log-bands, or use --features spectrum"
    );
    let is_signal = layout.rate_hz.is_some()
        || layout.example_len.is_some()
        || options.window.is_some()
        || options.hop.is_some()
        || summarised
        || wants_bands;
    let is_slow = layout.rate_hz.is_some_and(|hz| hz < SLOW_HZ);
    let chooser = Chooser { dataset, options, is_signal, is_slow, wants_bands };

    let stated =
        options.window.or(layout.example_len.map(|len| len.try_into().unwrap_or(u16::MAX)));
    let windows = match stated {
        Some(window) => vec![window],
        None if !is_signal => vec![1],
        None if is_slow && !summarised && !wants_bands => {
            // A mean of the hour across midnight would be midday.
            let has_hour = layout.names.last().is_some_and(|name| name == HOUR);
            vec![if options.features == Features::Auto && !has_hour {
                slow_window(dataset, summaries)
            } else {
                1
            }]
        }
        None => chooser.windows(),
    };
    ensure!(
        !wants_bands || windows[0] >= MIN_FRAME,
        "frequency bands need a window of {MIN_FRAME} samples or more; raise --window, or use \
         --features stats"
    );
    ensure!(
        options.features != Features::Envelope || chooser.envelope(windows[0], 0).is_some(),
        "an envelope needs a rate of {ENVELOPE_LEAST_HZ} Hz or more and a window of 16 ms or more; \
         use --features spectrum"
    );
    // Shorter windows are tried before fewer bands. Four halvings take the most bands, 32, to none.
    let each_size = |halvings| windows.iter().map(move |&window| (window, halvings));
    let all =
        (0..=4).flat_map(each_size).map(|(window, halvings)| chooser.front_end(window, halvings));
    let is_free = stated.is_none() && options.hop.is_none() && options.features == Features::Auto;
    let may_span_a_cycle = is_slow && is_free && !wants_bands && context.is_empty();
    let mut unique = if may_span_a_cycle { cycle::front_ends(dataset) } else { Vec::new() };
    all.for_each(|front_end| {
        if !unique.contains(&front_end) {
            unique.push(front_end)
        }
    });
    Ok(unique)
}

/// Averaging lets a small lasting shift stand out from noise; without noise it only adds delay.
fn slow_window(dataset: &Dataset, summaries: &[ChannelSummary]) -> u16 {
    // At this roughness, a quarter of the variance is new at each reading.
    let noisy = summaries.iter().any(|summary| !summary.is_constant() && summary.roughness > 0.25);
    if noisy && dataset.window_count(SLOW_WINDOW.into(), 1) >= ENOUGH_WINDOWS {
        SLOW_WINDOW
    } else {
        1
    }
}

struct Chooser<'a> {
    dataset: &'a Dataset,
    options: &'a SignalOptions,
    is_signal: bool,
    is_slow: bool,
    wants_bands: bool,
}

impl Chooser<'_> {
    fn is_audio(&self) -> bool {
        let layout = &self.dataset.layout;
        layout.count == 1 && layout.rate_hz.is_some_and(|hz| hz >= AUDIO_HZ)
    }

    /// The best window for a fast signal, then its halves, which need less memory.
    fn windows(&self) -> Vec<u16> {
        // Each is long enough to hold several turns of the shafts that are watched at such a rate,
        // and so to have bins of about 10 Hz or less.
        let mut window = match self.dataset.layout.rate_hz.unwrap_or(100.0) {
            _ if self.options.features == Features::Raw => SHORTEST_WINDOW,
            _ if self.is_audio() => LONGEST_FRAME,
            ..25.0 => 64,
            ..=100.0 => 128,
            ..=1000.0 => 256,
            ..=4000.0 => 512,
            ..=14_000.0 => 1024,
            _ => LONGEST_FRAME,
        };
        window = self.lengthened_for_velocity(window);
        // A burst with no room for two windows is one.
        window = self.burst_len().filter(|&len| len / 2 < window).unwrap_or(window);
        // Short captures of equal length are used whole.
        window = window.min(self.dataset.typical_stretch().try_into().unwrap_or(u16::MAX));
        let halves = |window: &u16| Some(window / 2).filter(|&half| half >= SHORTEST_WINDOW);
        let all = Vec::from_iter(std::iter::successors(Some(window), halves));
        let enough = |&window: &u16| {
            self.dataset.window_count(window.into(), self.hop(window) as usize) >= ENOUGH_WINDOWS
        };
        // Resolution is worth more than windows: shorten to a quarter at most.
        let first = all.iter().position(enough).unwrap_or(all.len() - 1).min(2);
        all[first..].to_vec()
    }

    fn hop(&self, window: u16) -> u32 {
        let default = if self.is_slow && window <= SLOW_WINDOW { 1 } else { window.div_ceil(2) };
        self.options.hop.unwrap_or(self.hop_in_burst(window).unwrap_or(default).into())
    }

    /// The front end for `window`, with half as many bands for each of the `halvings`.
    fn front_end(&self, window: u16, halvings: u32) -> FeatureChoice {
        let has_spectrum = self.wants_bands || window >= if self.is_slow { 64 } else { MIN_FRAME };
        let (statistics, bands) = match self.options.features {
            Features::Raw => (Statistics::NONE, None),
            Features::Stats => (Statistics::ALL, None),
            Features::Mel => (Statistics::NONE, self.bands(window, halvings)),
            _ if has_spectrum => (Statistics::ALL, self.bands(window, halvings)),
            _ if window == 1 => (Statistics::NONE, None),
            // A mean hides a reading that swings or jumps, so the RMS goes only if there is no room.
            // Needed by the traps `a_slow_reading_that_starts_to_swing_is_caught` and
            // `a_pump_that_is_on_or_off_may_not_stay_in_between`.
            _ if self.is_slow && window < SHORTEST_RMS && halvings > 0 => (Statistics::LEVEL, None),
            _ => (Statistics::LEVEL | Statistics::RMS, None),
        };
        let envelope = self.envelope(window, halvings);
        let added = [self.velocity(window), envelope.as_ref().map(EnvelopeBands::block)];
        let Self { is_signal, is_slow, .. } = *self;
        FeatureChoice {
            is_signal,
            is_slow,
            window,
            hop: self.hop(window),
            cycle: None,
            blocks: blocks(statistics, bands.as_ref(), added),
        }
    }
}
