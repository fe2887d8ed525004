//! Signed counts that were printed as unsigned, so that −1 reads 65535.

use crate::preview::{CONVINCING_STEPS, steps};

/// The size of the number type, if `values` keep jumping between its two ends and are far smoother
/// once those at the top are taken for negative.
pub fn wraps_at(values: &[f64]) -> Option<f64> {
    let highest = values.iter().copied().fold(0.0, f64::max);
    let size =
        [12, 16, 24, 32].map(|bits| 2_f64.powi(bits)).into_iter().find(|&size| highest < size)?;
    // A switch jumps between the ends too, but only between two values.
    let varies_near = |end: f64| {
        let mut near = values.iter().filter(|&&value| (value - end).abs() < size / 8.0);
        near.next().is_some_and(|first| near.any(|value| value != first))
    };
    let are_counts = values.iter().all(|value| *value >= 0.0 && value.fract() == 0.0);
    if !(are_counts && values.len() > CONVINCING_STEPS && varies_near(0.0) && varies_near(size)) {
        return None;
    }
    let travel = |steps: Vec<f64>| steps.into_iter().map(f64::abs).sum::<f64>();
    let signed = values.iter().map(|&value| if value < size / 2.0 { value } else { value - size });
    (2.0 * travel(steps(signed)) < travel(steps(values.iter().copied()))).then_some(size)
}
