//! A checked model, and what it can tell about itself.

mod names;
mod units;

pub use units::in_units;

use core::mem::MaybeUninit;

use crate::error::Error;
use crate::features::{EventRule, Steps};
use crate::format::{self, Contents, Sizes};
use crate::plan::{self, Kernels};
use crate::score::{Centres, Learned};

/// A model file that has been checked. It borrows the bytes, so the weights stay in flash.
///
/// Parsing proves every length, shape and shift, and nothing that a [`Detector`](crate::Detector)
/// does with the model can fail or panic afterwards. The crate `misfit-embed` does it at build time,
/// and then firmware links only the code that its model runs.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    pub(crate) contents: Contents<'a>,
    pub(crate) sizes: Sizes,
    pub(crate) ram: Ram,
    pub(crate) steps: Steps<'a>,
    /// The states that training found.
    pub(crate) trained_states: u8,
    pub(crate) measures_vibration: bool,
    pub(crate) id: u32,
    pub(crate) kernels: Kernels,
}

/// The working memory that a detector needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ram {
    pub least_bytes: usize,
    /// With these it has so many places for the states of a lesson.
    pub learning_bytes: usize,
    pub learning_places: usize,
}

impl<'a> Model<'a> {
    /// Checks a whole model file, which may lie at any address. It runs fastest from a multiple of
    /// four, where [`include_model!`](crate::include_model) puts it.
    ///
    /// ```
    /// use misfit_core::{Error, Model};
    ///
    /// assert_eq!(Model::parse(b"time,x,y,z").unwrap_err(), Error::NotAModel);
    /// ```
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut model = plan::empty();
        model.read(bytes)?;
        Ok(model)
    }

    /// [`Self::parse`] into a given `place`, for a stack that has no room for a model.
    #[inline(always)]
    pub fn parse_in<'m>(
        place: &'m mut MaybeUninit<Self>,
        bytes: &'a [u8],
    ) -> Result<&'m Self, Error> {
        let model = plan::empty_in(place);
        model.read(bytes)?;
        Ok(model)
    }

    /// Fills an empty model. After an error it is unchecked, and must be dropped.
    #[inline(always)]
    fn read(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        let (layer_counts, id) = format::read(bytes, &mut self.contents)?;
        (self.sizes, self.id) = (self.contents.check(layer_counts)?, id);
        self.resolve();
        Ok(())
    }

    /// Works out all that follows from the contents, so that no window has to.
    #[inline(never)]
    fn resolve(&mut self) {
        let Self { contents, sizes, .. } = self;
        self.steps.follow(contents.recipe.blocks, contents.sampling.window);
        if let Centres::States(states) = contents.scoring.centres {
            self.trained_states = states.iter(sizes.features, sizes.code_len).count() as u8;
        }
        self.measures_vibration = self.steps.measures_vibration();
        self.ram = self.find_ram();
        self.kernels = Kernels::of(self);
    }

    /// The length of the model file that `bytes` begin, to cut it out of a larger flash region.
    /// The first ten bytes are enough.
    pub fn stated_len(bytes: &[u8]) -> Result<usize, Error> {
        format::envelope::stated_len(bytes)
    }

    /// The file's CRC-32, which tells models apart.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// What ties a stored lesson or history to this model. It outlasts an update that changes only
    /// the threshold or the rules of the alarm.
    pub fn lesson_key(&self) -> u32 {
        self.contents.lesson_key.unwrap_or(self.id)
    }

    /// The version of the file format, which is the only one that [`Self::parse`] takes.
    pub fn format_version(&self) -> u16 {
        format::envelope::VERSION
    }

    /// The readings in one sample.
    pub fn channel_count(&self) -> usize {
        self.contents.sampling.channel_count.into()
    }

    /// The channels in the order that a sample has them. Empty if the training data had no names.
    pub fn channel_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.contents.sampling.names()
    }

    /// The sample rate of the training data. Samples at another rate will not fit.
    pub fn rate_hz(&self) -> Option<f32> {
        self.contents.sampling.rate_hz
    }

    /// The sensor's range when the training data was recorded, if the recording stated it.
    pub fn full_scale(&self) -> Option<f32> {
        self.contents.sampling.full_scale
    }

    /// Whether it gives one verdict for each event, which then takes the place of a window.
    pub fn has_events(&self) -> bool {
        self.steps.event().is_some()
    }

    /// Whether it judges an event only when firmware [ends](crate::Detector::end_event) one, since it
    /// cannot find them itself.
    pub fn needs_marked_events(&self) -> bool {
        self.steps.event().is_some_and(|event| event.rule().trigger == EventRule::ALWAYS)
    }

    /// The samples in a window, or in a usual event.
    pub fn window(&self) -> usize {
        let window = self.contents.sampling.window.into();
        self.steps.event().map_or(window, |event| event.rule().usual) as usize
    }

    /// The samples from one verdict to the next. Between events it is the usual number.
    pub fn hop(&self) -> usize {
        self.steps.event().map_or(self.contents.sampling.hop, |event| event.rule().period) as usize
    }

    /// The features of a window: the network's inputs.
    pub fn feature_count(&self) -> usize {
        self.sizes.features
    }

    /// The values in a window's code.
    pub fn code_len(&self) -> usize {
        self.sizes.code_len
    }

    /// The real number that one count of a code stands for.
    pub fn code_step(&self) -> f32 {
        self.contents.network.code_step
    }

    /// Whether it has a front end and no knowledge, as `misfit blank` writes it.
    pub fn is_blank(&self) -> bool {
        self.contents.scoring.is_blank()
    }

    /// Whether it began blank, so that learned states are all that it has. It has no network.
    pub fn is_self_taught(&self) -> bool {
        cfg!(feature = "learn") && self.contents.scoring.is_self_taught()
    }

    /// The opposite of [`Self::is_self_taught`], in one comparison.
    pub(crate) fn has_network(&self) -> bool {
        self.sizes.code_len > 0
    }

    /// The learned states in its file.
    pub(crate) fn learned(&self) -> Learned<'a> {
        self.contents.scoring.learned.unwrap_or(Learned::NONE)
    }

    /// Whether there are any.
    #[inline(always)]
    pub(crate) fn has_learned_states(&self) -> bool {
        cfg!(feature = "learn") && !self.learned().records.is_empty()
    }

    /// How many states a device can add.
    pub(crate) fn room_to_learn(&self) -> usize {
        self.contents.scoring.room_to_learn(self.sizes.features)
    }

    /// Converts scaled features to the sensor's units, given where each is centred.
    pub(crate) fn write_in_units(&self, scaled: &[i16], centres: &[i32], out: &mut [f32]) {
        let Contents { sampling, scales, .. } = &self.contents;
        let per_channel = self.sizes.per_channel;
        let features = (sampling.channels.iter().take(self.channel_count()))
            .flat_map(|channel| (0..per_channel).map(move |i| (self.steps.describe(i), channel)));
        let values = scales.iter().zip(centres).zip(scaled);
        for ((slot, (feature, channel)), ((mut scale, &centre), &scaled)) in
            out.iter_mut().zip(features).zip(values)
        {
            scale.centre = centre;
            *slot = in_units(feature, channel, scale.undo(scaled));
        }
    }
}

/// Includes a model file as a `&'static [u8]`, aligned so that the kernels run at full speed.
///
/// The path is relative to the current file, as with [`include_bytes!`].
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        static FILE: &$crate::plan::Aligned<[u8]> = &$crate::plan::Aligned(*include_bytes!($path));
        &FILE.0
    }};
}
