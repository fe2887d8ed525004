//! Classifying the test digits by their seven nearest training digits.

use std::time::Instant;

use ndarray::{Array2, Axis};

use crate::digits::Digits;

const NEIGHBOURS: usize = 7;

/// The percentage classified rightly from these rows, and the seconds that one thread took.
pub fn classify(digits: &Digits, training: &Array2<f32>, test: &Array2<f32>) -> (f64, f64) {
    let started = Instant::now();
    let half_norms = training.map_axis(Axis(1), |row| 0.5 * row.dot(&row));
    let mut guesses = Vec::new();
    for block in test.axis_chunks_iter(Axis(0), 128) {
        for products in block.dot(&training.t()).rows() {
            // ‖a − b‖² ranks the training rows b as ‖b‖²/2 − a·b does.
            let distances = half_norms.iter().zip(products).map(|(norm, product)| norm - product);
            guesses.push(vote(distances, &digits.training_labels));
        }
    }
    let right = guesses.iter().zip(&digits.test_labels).filter(|(guess, label)| guess == label);
    (100.0 * right.count() as f64 / guesses.len() as f64, started.elapsed().as_secs_f64())
}

/// A tie goes to the lowest digit, as in scikit-learn.
fn vote(distances: impl Iterator<Item = f32>, labels: &[usize]) -> usize {
    let mut nearest = [(f32::INFINITY, 0); NEIGHBOURS];
    for (distance, &label) in distances.zip(labels) {
        if distance < nearest[NEIGHBOURS - 1].0 {
            nearest[NEIGHBOURS - 1] = (distance, label);
            nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
    }
    let votes = |digit: &usize| nearest.iter().filter(|(_, label)| label == digit).count();
    (0..10).rev().max_by_key(votes).unwrap_or_default()
}
