//! Whatever the model parser accepts can be run.

use misfit_core::internals::features::Block;
use misfit_core::internals::{self, CRC_LEN, HEADER_LEN};
use misfit_core::{Detector, Draw, Error, Model, Score, Status, Verdict};
use misfit_trainer::commands::wording::describe;
use misfit_trainer::model::ModelFile;

/// Roughly the most samples to work through for one window. Costlier models are valid, but would
/// take all the time.
const MOST_WORK: usize = 200_000;
/// Models that cost less get enough windows to relearn.
const LITTLE_WORK: usize = 2_000;

/// Repairs the header and CRC of `bytes`, and does everything that can be done with the model.
pub fn exercise(bytes: &[u8]) -> bool {
    let mut file = bytes.to_vec();
    file.resize(file.len().max(HEADER_LEN + CRC_LEN), 0);
    internals::seal(&mut file);
    let Ok(model) = Model::parse(&file) else { return false };
    assert!([0, model.channel_count()].contains(&model.channel_names().count()));
    if work(&model) > MOST_WORK {
        return true;
    }

    let mut memory = vec![0xa5; model.learning_ram_bytes() + 1];
    let mut detector = Detector::new(&model, &mut memory[1..]).expect("at any alignment");
    if work(&model) < LITTLE_WORK {
        stream(&model, &mut detector);
    }
    code(&model, &mut detector);

    // The host refuses a wrong known answer, so that is repaired too.
    let file = internals::build(internals::contents(&model)).unwrap();
    match ModelFile::new(file) {
        Ok(file) => assert!(!describe(&file).is_empty()),
        Err(error) => assert_eq!(error, Error::Malformed, "only its notes can be wrong"),
    }
    true
}

fn work(model: &Model) -> usize {
    let in_block = |block| match block {
        Block::Spectrum(spectrum) => {
            let frame = usize::from(spectrum.frame);
            (model.window().saturating_sub(frame) / usize::from(spectrum.stride).max(1) + 1) * frame
        }
        _ => model.window(),
    };
    let blocks = internals::contents(model).recipe.blocks;
    model.channel_count() * blocks.iter().map(in_block).sum::<usize>()
}

fn stream(model: &Model, detector: &mut Detector) {
    let mut state = model.id();
    let mut noise = move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as i32
    };
    // Each channel's own steps, so that the samples are in range whatever the model says.
    let channels = &internals::contents(model).sampling.channels;
    let mut window = |detector: &mut Detector, shift: u32| {
        judge(model, detector, |detector| {
            let readings = channels.iter().take(model.channel_count());
            let readings = readings.map(|channel| channel.reading((noise() >> shift) as f32));
            detector.push(&Vec::from_iter(readings))
        });
    };
    window(detector, 16);
    detector.relearn(4);
    for shift in [16, 30, 22, 17] {
        window(detector, shift);
    }
    if let Some(stored) = detector.baseline().map(<[u8]>::to_vec) {
        detector.restore(&stored).unwrap();
        // The first release stored no checksum, so in version 1 any centres may follow the gain.
        let centres =
            (8..stored.len()).map(|at| if at % 4 == 3 { 0x80 - (at % 8 / 4) as u8 } else { 0 });
        let header = [model.id(), 1 << 16].into_iter().flat_map(u32::to_le_bytes);
        _ = detector.restore(&Vec::from_iter(header.chain(centres)));
    }
    if detector.learn(Some(Detector::LEAST_LEARNING_WINDOWS)).is_ok() {
        (0..Detector::LEAST_LEARNING_WINDOWS)
            .for_each(|at| window(detector, if at < 3 { 16 } else { 24 }));
        detector.finish_learning();
    }
    window(detector, 16);
    window(detector, 8);

    detector.gap();
    let mut floats = [f32::NAN, f32::MAX, f32::MIN, 1e-45, f32::INFINITY].into_iter().cycle();
    judge(model, detector, |detector| {
        detector.push(&Vec::from_iter(floats.by_ref().take(model.channel_count())))
    });
    _ = [1e-3, 1e-30, 1e30].into_iter().find(|&size| detector.set_count_size(size).is_ok());
    let mut counts = [i32::MIN, i32::MAX, 0, -1, 1000].into_iter().cycle();
    judge(model, detector, |detector| {
        detector.push_counts(&Vec::from_iter(counts.by_ref().take(model.channel_count())))
    });
    let samples = (0..model.channel_count() * model.window() + 1).map(|_| noise() >> 20);
    let block = Vec::from_iter(samples);
    let mut rest = block.as_slice();
    while detector.push_block(&mut rest).is_some() {}
    assert!(rest.is_empty());
    let block = Vec::from_iter(block.iter().map(|&count| (count << 4) as i16));
    let mut rest = block.as_slice();
    while detector.push_block_i16(&mut rest).is_some() {}
    assert!(rest.is_empty());
}

/// Pushes until a window has been judged, and checks the verdict.
fn judge(
    model: &Model,
    detector: &mut Detector,
    mut push: impl FnMut(&mut Detector) -> Option<Verdict>,
) {
    detector.start_event();
    let verdict = (0..model.window())
        .find_map(|_| push(detector).filter(|verdict| verdict.status != Status::Gap))
        .or_else(|| detector.end_event())
        .expect("a window of samples gives a verdict");
    assert_eq!(verdict.anomalous, verdict.score > Score::THRESHOLD);
    assert!(
        verdict.anomalous
            || matches!(verdict.status, Status::Ok | Status::Learning | Status::UnknownContext)
    );
    for index in verdict.cause.features() {
        assert!(usize::from(index) < model.feature_count() + model.channel_count());
        _ = model.feature_name(index).to_string();
    }
    _ = detector.changes(&verdict).map(|change| change.map(|change| change.to_string()));
    detector.measured(&mut vec![0.0; model.feature_count()]).unwrap();
    _ = detector.velocity(0);
    assert_eq!(Verdict::unpack(&verdict.pack()).map(|it| it.cause), Some(verdict.cause));
    if model.hop() > model.window() {
        detector.restart();
    }
}

fn code(model: &Model, detector: &mut Detector) {
    assert_eq!(detector.code().len(), model.code_len());
    let mut features = vec![0.0; model.feature_count()];
    detector.features(&mut features).unwrap();
    detector.reconstruct(&mut features).unwrap();
    let ends = [i16::MIN, i16::MAX, i16::MIN].into_iter().cycle().take(model.code_len());
    detector.decode(&Vec::from_iter(ends), &mut features).unwrap();
    let variational = detector.spread(&mut vec![0.0; model.code_len()]);
    assert_eq!(detector.generate(model.id().into(), Draw::Sample, &mut features), variational);
    for index in [0, model.feature_count() as u16 - 1, u16::MAX] {
        _ = model.feature_name(index).to_string();
    }
}
