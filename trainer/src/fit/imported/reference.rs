//! What an imported network itself makes of some windows, to hold a model against.

use misfit_core::internals::network::{Amplitude, Network, ONE};
use ndarray::{Array2, ArrayView2, Axis};

use crate::plan;

/// Reconstructions from features that no scale has rounded or cut short.
pub struct Reference {
    /// The index of each window.
    pub(super) windows: Vec<usize>,
    /// What goes into the network and what comes out, in scaled units, with a row for each window.
    pub(super) rows: [Array2<f64>; 2],
    pub(super) amplitudes: Vec<Amplitude>,
}

impl Reference {
    /// How far an `integer` network's outputs for the `scaled` windows are from these, as a root mean
    /// square over that of the inputs' deviations, or of the outputs' if those are greater.
    pub fn difference(&self, integer: &Network, scaled: ArrayView2<f32>) -> f64 {
        let (mut code, mut output) = (vec![0; integer.code_len()], vec![0; scaled.ncols()]);
        let (mut scratch, mut squares) = (vec![0; integer.scratch_words()], 0.0);
        for (&window, exact) in self.windows.iter().zip(self.rows[1].rows()) {
            integer.encode(&plan::counts(scaled.row(window)), &mut code, &mut scratch);
            integer.decode(&code, &mut output, &mut scratch);
            for ((&count, amplitude), exact) in output.iter().zip(&self.amplitudes).zip(exact) {
                squares += (f64::from(amplitude.of_reconstruction(count)) / f64::from(ONE) - exact)
                    .powi(2);
            }
        }
        let [inputs, outputs] = self.rows.each_ref().map(|it| it.var_axis(Axis(0), 0.0).sum());
        // Data that never varies is measured against a tenth of the scaled unit.
        let variance = Some(inputs.max(outputs))
            .filter(|&it| it > 0.0)
            .unwrap_or(0.01 * scaled.ncols() as f64);
        (squares / self.windows.len() as f64 / variance).sqrt()
    }
}
