//! Both kinds of lesson, with the exact bits of what they teach. The host compiles this file too.

use core::fmt::{Result, Write};

use misfit_core::{Detector, Model};

/// Has the model in `file` add the states in `counts`, which are 1,024ths, and then relearn from them.
pub fn write(file: &[u8], counts: &[i16], out: &mut dyn Write) -> Result {
    let model = Model::parse(file).unwrap();
    let mut memory = [0; 8192];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    detector.set_count_size(1.0 / 1024.0).unwrap();

    detector.learn(None).unwrap();
    pass(&mut detector, counts, out)?;
    detector.finish_learning();
    pass(&mut detector, counts, out)?;
    detector.relearn(30);
    pass(&mut detector, counts, out)
}

fn pass(detector: &mut Detector, mut counts: &[i16], out: &mut dyn Write) -> Result {
    detector.restart();
    while let Some(verdict) = detector.push_block_i16(&mut counts) {
        write!(
            out,
            "{}/{}/{:?} ",
            verdict.score.to_bits(),
            verdict.trend.to_bits(),
            verdict.state
        )?;
    }
    writeln!(out, "\n{:?}", detector.lesson())?;
    writeln!(out, "{:x?}", detector.baseline())
}
