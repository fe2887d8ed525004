//! Every operation of the autoencoder, with the exact bits of its results. The host compiles this
//! file too.

use core::fmt::{Result, Write};

use misfit_core::{Detector, Draw, Error, Model};

const MOST_VALUES: usize = 256;

/// Pushes `readings` into the model in `file`, and writes a line for each operation on each window.
pub fn write(file: &[u8], readings: &[f32], out: &mut dyn Write) -> Result {
    let model = Model::parse(file).unwrap();
    let mut memory = [0; 8192];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    let (features, code_len) = (model.feature_count(), model.code_len());
    for (seed, sample) in (0..).zip(readings.chunks(model.channel_count())) {
        let Some(verdict) = detector.push(sample) else { continue };
        writeln!(out, "score {}", verdict.score.to_bits())?;
        writeln!(out, "encode {:?}", detector.code())?;
        let mut code = [0; MOST_VALUES];
        code.iter_mut().zip(detector.code()).for_each(|(half, whole)| *half = whole / 2);

        line(out, "spread", code_len, |to| detector.spread(to))?;
        line(out, "reconstruct", features, |to| detector.reconstruct(to))?;
        line(out, "decode", features, |to| detector.decode(&code[..code_len], to))?;
        line(out, "generate", features, |to| detector.generate(seed, Draw::Mean, to))?;
        line(out, "sample", features, |to| detector.generate(seed, Draw::Sample, to))?;
    }
    Ok(())
}

fn line(
    out: &mut dyn Write,
    name: &str,
    len: usize,
    operation: impl FnOnce(&mut [f32]) -> core::result::Result<(), Error>,
) -> Result {
    let mut values = [0.0; MOST_VALUES];
    match operation(&mut values[..len]) {
        Ok(()) => writeln!(out, "{name} {:x?}", &values.map(f32::to_bits)[..len]),
        Err(error) => writeln!(out, "{name}: {error}"),
    }
}
