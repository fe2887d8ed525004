//! What a model knows of its context channels.

use misfit_core::Model;
use misfit_core::internals::{Head, contents, in_units};

use super::features::features;

/// One context channel's readings, from the least to the greatest.
#[derive(Clone, Debug, PartialEq)]
pub struct ContextRange {
    /// The channel's name.
    pub name: String,
    /// Those that training saw.
    pub trained: [f32; 2],
    /// Those in which windows are judged.
    pub known: [f32; 2],
}

/// Each of the model's context channels.
pub fn contexts(model: &Model) -> Vec<ContextRange> {
    let (contents, row_len) = (contents(model), 1 + model.feature_count());
    let features = features(contents);
    let range = |(head, _, rows): (Head, _, &[[u8; 4]])| {
        let (index, feature) = features[usize::from(head.feature)];
        let channel = contents.sampling.channels.get(index).expect("each channel has a record");
        let knot =
            |row: usize| in_units(feature, channel, i32::from_le_bytes(rows[row * row_len]) as f32);
        let (name, last) =
            (model.feature_name((features.len() + index) as u16), head.knots as usize - 1);
        ContextRange {
            name: name.to_string(),
            trained: [1, last - 1].map(knot),
            known: [0, last].map(knot),
        }
    };
    contents.context.terms().filter(|(head, ..)| head.input == Head::READING).map(range).collect()
}
