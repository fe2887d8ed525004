//! The pictures in docs/models.md, drawn by the `misfit` commands themselves.

use std::path::Path;

use anyhow::Result;
use ndarray::Array2;

use crate::digits::Digits;
use crate::misfit;
use crate::reference::Row;

/// The cells along each side of the latent space's picture.
const SIDE: usize = 20;

/// Draws the picture that shows off this row's `model`, if there is one, next to its file.
pub fn draw(row: &Row, model: &Path, digits: &Digits) -> Result<()> {
    let picture = model.with_file_name(format!("mnist-{}.png", row.name));
    let (command, input) = match row.name {
        "ae-8" | "ae-16" | "ae-64" | "ae-deep-8" => {
            ("reconstruct", digits.one_of_each(&digits.test))
        }
        "dae-64" => ("reconstruct", digits.one_of_each(&digits.noisy)),
        "vae-2" => ("decode", grid_of_codes()),
        "vae-16" => return misfit("generate -n 100", &[model], &picture),
        _ => return Ok(()),
    };
    let line = |row: ndarray::ArrayView1<f32>| row.map(f32::to_string).to_vec().join(",") + "\n";
    let csv = model.with_extension("csv");
    std::fs::write(&csv, String::from_iter(input.rows().into_iter().map(line)))?;
    misfit(command, &[model, &csv], &picture)
}

/// Codes that divide the prior into cells of about equal probability.
fn grid_of_codes() -> Array2<f32> {
    Array2::from_shape_fn((SIDE * SIDE, 2), |(cell, axis)| {
        let share = ([cell % SIDE, cell / SIDE][axis] as f32 + 0.5) / SIDE as f32;
        // The logistic distribution, scaled like this, is close to the normal.
        (share / (1.0 - share)).ln() / 1.7
    })
}
