//! Any ONNX or TFLite file gives an error, or a network that can be quantized and run.

use std::path::Path;

use misfit_trainer::fit::imported::{Boundary, Imported};
use misfit_trainer::quantize::{Cpu, quantize};
use ndarray::Array2;

/// Larger networks are valid, but would take all the time.
const MOST_VALUES: usize = 2_000;

/// Imports `bytes`, with a folder that holds no further weights.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(imported) = Imported::new(bytes.into(), Path::new("none"), Some(8)) else {
        return false;
    };
    let float = imported.autoencoder(&Boundary::default()).expect("it was accepted");
    if float
        .encoder
        .iter()
        .chain(&float.decoder)
        .any(|it| it.inputs().max(it.outputs()) > MOST_VALUES)
    {
        return true;
    }
    let rows =
        Array2::from_shape_fn((2, imported.inputs()), |(row, at)| ((row + 3 * at) as f32).sin());
    assert_eq!(float.reconstruct(rows.view()).dim(), rows.dim());
    if let Ok(integer) = quantize(&float, rows.view(), Cpu::M4) {
        assert_eq!(integer.network().check().map(|sizes| sizes.features), Ok(imported.inputs()));
    }
    true
}
