//! The plain statistics that the stages of training share.

mod distances;
pub mod kmeans;

pub use distances::{for_each_distances, least};

/// A mean or a quantile is known to a few per cent from this many values, so it is given no more.
pub const SAMPLE_SIZE: usize = 1000;
/// Clusters and principal components have settled by this many windows.
pub const FITTED_WINDOWS: usize = 6000;

/// The value that this `share` of `values` does not exceed. There must be at least one.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let rank = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// At most `most` of `items`, evenly spread.
pub fn spread_evenly<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    sample_indices(items.len(), most).into_iter().map(|index| items[index]).collect()
}

/// At most `most` of the indices below `len`, evenly spread.
pub fn sample_indices(len: usize, most: usize) -> Vec<usize> {
    let count = len.min(most);
    (0..count).map(|index| index * len / count).collect()
}

/// The indices that have each label, leaving out the labels that none has.
pub fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().enumerate().for_each(|(index, &label)| members[label].push(index));
    members.retain(|indices| !indices.is_empty());
    members
}
