//! Which values must share a unit. A filter's weights serve every place, so all the values of a
//! channel must be counted alike, wherever pools and gathers have moved them.

use super::operator::{Gather, Operator, Source};

/// Sets of items, which start apart and are joined.
pub struct Ties {
    /// Each item leads, in some steps, to the one that stands for its set.
    parents: Vec<usize>,
}

impl Ties {
    /// Items from 0 to `count`, each on its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    /// Joins the items that meet in a channel, given each value's item, and the operators that follow.
    ///
    /// Gives the constants that will be counted in an item's unit.
    pub fn follow(&mut self, mut items: Vec<usize>, following: &[Operator]) -> Vec<(usize, f32)> {
        let mut constants = Vec::new();
        for operator in following {
            match operator {
                Operator::Convolution(convolution) => {
                    self.join_channels(&items, convolution.window.channels);
                    if convolution.window.is_padded() {
                        constants
                            .extend(items.iter().copied().zip(convolution.padding.iter().copied()));
                    }
                    break;
                }
                Operator::Pool { window, .. } => self.join_channels(&items, window.channels),
                Operator::Amplitudes { .. } => {}
                Operator::Gather(gather) => {
                    for (source, like) in gather.sources.iter().zip(alike(operator)) {
                        if let Source::Constant(value) = *source {
                            constants.push((items[like], value));
                        }
                    }
                }
            }
            items = alike(operator).into_iter().map(|input| items[input]).collect();
        }
        constants
    }

    /// Joins the items of values that are `channels` apart.
    fn join_channels(&mut self, items: &[usize], channels: usize) {
        for (index, &item) in items.iter().enumerate().skip(channels) {
            self.join(item, items[index % channels]);
        }
    }

    /// Makes one set of those that two items are in.
    pub fn join(&mut self, item: usize, other: usize) {
        let (from, to) = (self.set_of(item), self.set_of(other));
        self.parents[from] = to;
    }

    /// The item that stands for the set that `item` is in.
    pub fn set_of(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }
}

/// For each output of a pool or a gather, an input that has its unit; and for a layer's, its filter.
pub fn alike(operator: &Operator) -> Vec<usize> {
    let Operator::Gather(Gather { sources, channels, .. }) = operator else {
        return (0..operator.outputs()).map(|output| output % operator.channels()).collect();
    };
    let input =
        |source: &Source| if let Source::Input(index) = *source { Some(index) } else { None };
    let in_channel =
        |channel| sources[channel..].iter().step_by(*channels).find_map(input).unwrap_or(0);
    let of_channels = Vec::from_iter((0..*channels).map(in_channel));
    sources
        .iter()
        .zip(of_channels.iter().cycle())
        .map(|(source, &other)| input(source).unwrap_or(other))
        .collect()
}
