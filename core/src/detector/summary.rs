//! A model's figures, for a stack that has no room for a [`Model`](crate::Model).

use super::{baseline::stored_len, ram_bytes};
use crate::error::Error;
use crate::format::{self, Contents, Sizes};
use crate::plan;

/// Each field is what the model's method of that name gives.
#[allow(missing_docs)]
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub id: u32,
    pub ram_bytes: usize,
    pub learning_ram_bytes: usize,
    pub max_baseline_bytes: usize,
    pub channel_count: usize,
    pub window: usize,
    pub hop: usize,
    pub feature_count: usize,
    pub code_len: usize,
    pub code_step: f32,
    pub rate_hz: Option<f32>,
    pub full_scale: Option<f32>,
}

impl Summary {
    /// Checks a file as [`Model::parse`](crate::Model::parse) does, and gives `take` its figures.
    #[inline(always)]
    pub fn of(bytes: &[u8], take: &mut dyn FnMut(&Self)) -> Result<(), Error> {
        let mut contents = plan::empty().contents;
        let (layer_counts, id) = format::read(bytes, &mut contents)?;
        sum_up(&contents, &contents.check(layer_counts)?, id, take);
        Ok(())
    }
}

#[inline(never)] // The summary is not on the stack during the check.
fn sum_up(contents: &Contents, sizes: &Sizes, id: u32, take: &mut dyn FnMut(&Summary)) {
    let Contents { sampling, recipe, scoring, network, .. } = contents;
    let event = recipe.event().map(|event| event.rule());
    let room = scoring.room_to_learn(sizes.features);
    let learning_ram_bytes = ram_bytes(sampling, sizes, room + 1);
    take(&Summary {
        id,
        ram_bytes: if scoring.is_blank() {
            learning_ram_bytes
        } else {
            ram_bytes(sampling, sizes, 1)
        },
        learning_ram_bytes,
        max_baseline_bytes: stored_len(sizes.features, room),
        channel_count: sampling.channel_count.into(),
        window: event.map_or(sampling.window.into(), |rule| rule.usual) as usize,
        hop: event.map_or(sampling.hop, |rule| rule.period) as usize,
        feature_count: sizes.features,
        code_len: sizes.code_len,
        code_step: network.code_step,
        rate_hz: sampling.rate_hz,
        full_scale: sampling.full_scale,
    });
}
