//! A model that is compiled in must be the model that is parsed.

use misfit_core::migrate::Upgrade;
use misfit_core::{Detector, Model, Summary, Verdict};

/// The verdicts on noise that grows from a few counts until it is out of range.
fn verdicts(model: &Model) -> Vec<Verdict> {
    let mut memory = vec![0; model.ram_bytes()];
    model.self_test(&mut memory).unwrap();
    let (mut detector, mut state) = (Detector::new(model, &mut memory).unwrap(), 1u32);
    let samples = model.window() + 24 * model.hop();
    let verdicts = (0..samples).filter_map(|at| {
        let gain = 1e-3 * 1e7f32.powf(at as f32 / samples as f32);
        let noise = (0..model.channel_count()).map(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            gain * state as i32 as f32 / i32::MAX as f32
        });
        detector.push(&Vec::from_iter(noise))
    });
    verdicts.collect()
}

/// Every field but the kernels, whose addresses mean nothing.
fn fields(model: &Model) -> String {
    format!("{model:?}").split("kernels:").next().unwrap().into()
}

fn assert_same(compiled: &Model, file: &[u8]) {
    let mut upgraded = Vec::new();
    match Upgrade::of(file) {
        Ok(old) => old.write(&mut |piece| upgraded.extend(piece)),
        Err(_) => upgraded.extend(file),
    }
    let parsed = Model::parse(&upgraded).unwrap();
    assert_eq!(fields(compiled), fields(&parsed));
    assert_eq!(verdicts(compiled), verdicts(&parsed));

    let summary = Summary {
        id: parsed.id(),
        ram_bytes: parsed.ram_bytes(),
        learning_ram_bytes: parsed.learning_ram_bytes(),
        max_baseline_bytes: parsed.max_baseline_bytes(),
        channel_count: parsed.channel_count(),
        window: parsed.window(),
        hop: parsed.hop(),
        feature_count: parsed.feature_count(),
        code_len: parsed.code_len(),
        code_step: parsed.code_step(),
        rate_hz: parsed.rate_hz(),
        full_scale: parsed.full_scale(),
    };
    Summary::of(&upgraded, &mut |found| assert_eq!(*found, summary)).unwrap();
}

macro_rules! models {
    ($($name:ident: $path:literal,)+) => {$(
        #[test]
        fn $name() {
            assert_same(&misfit_embed::model!($path), include_bytes!($path));
        }
    )+};
}

models! {
    states: "../../tests/fixtures/models/v2/auto.misfit",
    added_states: "../../tests/fixtures/models/v2/added.misfit",
    self_taught: "../../tests/fixtures/models/v2/self-taught.misfit",
    envelope: "../../tests/fixtures/models/v2/envelope.misfit",
    mel: "../../tests/fixtures/models/v2/mel.misfit",
    codebook: "../../tests/fixtures/models/v2/pca.misfit",
    segments: "../../tests/fixtures/models/v2/cycle.misfit",
    table: "../../tests/fixtures/models/v2/table.misfit",
    variational: "../../tests/fixtures/models/v2/vae.misfit",
    found_events: "../../tests/fixtures/models/unreleased/strokes.misfit",
    told_events: "../../tests/fixtures/models/unreleased/told.misfit",
    paths: "../../tests/fixtures/models/unreleased/speeds.misfit",
    context: "../../tests/fixtures/models/unreleased/context.misfit",
    convolutions: "../../tests/fixtures/models/imported/convolutions.misfit",
    amplitudes: "../../tests/fixtures/models/imported/amplitudes.misfit",
    old_mel: "../../tests/fixtures/models/v1/mel.misfit",
    old_curves: "../../tests/fixtures/models/v1/cae.misfit",
    old_import: "../../tests/fixtures/models/v1/imported.misfit",
}
