//! Narrows a network until its layers fit the flash that is left for them.

use crate::plan::layer_bytes;

/// Narrows `widths` until their layers fit the budget, or none can be narrower.
pub(super) fn within_budget(
    mut widths: Vec<usize>,
    features: usize,
    budget_bytes: Option<usize>,
) -> Vec<usize> {
    let bytes = |widths: &[usize]| -> usize {
        let inputs = [&features].into_iter().chain(widths);
        inputs.zip(widths).map(|(&a, &b)| layer_bytes(a, b) + layer_bytes(b, a)).sum()
    };
    while budget_bytes.is_some_and(|budget| bytes(&widths) > budget) && widths != [1] {
        widths[0] -= 1;
        // A hidden layer no wider than the next would be the real bottleneck.
        widths.dedup();
    }
    widths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_narrows_the_hidden_layer_and_then_the_code() {
        let widths = |budget| within_budget(vec![64, 16], 100, budget);
        assert_eq!(widths(None), [64, 16]);
        assert_eq!(widths(Some(8000)), [28, 16]);
        assert_eq!(widths(Some(2000)), [4]);
        assert_eq!(widths(Some(0)), [1]);
    }
}
