//! Writing and reading files, on the model of the documentation's examples.

#![cfg(all(feature = "internals", feature = "stats", feature = "spectrum"))]

use misfit_core::internals::features::Block;
use misfit_core::internals::network::{LayerShape, Layers};
use misfit_core::internals::{
    Arena, BackEnd, Centres, Contents, FrontEnd, HEADER_LEN, List, Outline, TermShape, build,
    contents, lesson_key, scale_features, seal, write,
};
use misfit_core::{Detector, Error, Model, include_model};

const PUMP: &[u8] = include_model!("../src/pump.misfit");

fn pump() -> Contents<'static> {
    *contents(&Model::parse(PUMP).unwrap())
}

fn offset(part: &[u8], file: &[u8]) -> usize {
    part.as_ptr().addr() - file.as_ptr().addr()
}

#[test]
#[cfg(feature = "migrate")]
fn an_upgraded_file_is_what_the_writer_makes_of_its_contents() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/models/v1");
    for name in ["ae", "auto", "cae", "dae", "imported", "mel", "pca", "svd", "vae"] {
        let old = std::fs::read(format!("{folder}/{name}.misfit")).unwrap();
        let refusal = Model::parse(&old).unwrap_err();
        assert!(refusal.to_string().contains("`misfit upgrade`"), "{refusal}");
        let (upgrade, mut new) = (misfit_core::migrate::Upgrade::of(&old).unwrap(), Vec::new());
        upgrade.write(&mut |piece| new.extend(piece));
        let model = Model::parse(&new).unwrap();
        assert_eq!(upgrade.len(), new.len());
        assert_eq!(&model.lesson_key().to_le_bytes(), old.last_chunk().unwrap());
        assert_eq!(build::<Vec<u8>>(contents(&model)).unwrap(), new, "{name}");
    }
}

#[test]
fn layers_start_at_a_multiple_of_four_whatever_precedes_them() {
    for name in 1..5 {
        let names = "x".repeat(name) + "\ny\nz\n";
        let mut renamed = pump();
        renamed.sampling.names = names.as_bytes();
        let file: Vec<u8> = build(&renamed).unwrap();
        let network = contents(&Model::parse(&file).unwrap()).network;
        assert_eq!(
            [network.encoder, network.decoder].map(|it| offset(it.bytes(), &file) % 4),
            [0; 2]
        );
    }
}

#[test]
fn a_lessons_key_follows_what_is_known_and_not_the_threshold_or_the_alarm() {
    let (key, mut changed) = (lesson_key::<Vec<u8>>, pump());
    (changed.scoring.gain, changed.alarm.span, changed.notes) = (7, 9, &[]);
    assert_eq!(key(&changed), key(&pump()));
    changed.scoring.residual_weight += 1;
    assert_ne!(key(&changed), key(&pump()));
}

#[test]
fn unknown_tags_are_refused_by_name_and_number() {
    let old = pump();
    let file: Vec<u8> = write(&old);
    let refusal = |file: &[u8], at: usize, byte: u8| {
        let mut file = file.to_vec();
        file[at] = byte;
        seal(&mut file);
        Model::parse(&file).unwrap_err()
    };
    let find = |items: Vec<u8>| file.windows(items.len()).position(|it| it == items).unwrap();
    let blocks = find(List::<Block>::emit(&Vec::from_iter(old.recipe.blocks.iter())));
    let parts = find(postcard::to_extend(&(0u8, old.scoring.residual_weight), Vec::new()).unwrap());
    let layer = find(old.network.encoder.bytes().to_vec());
    for (at, byte, part, tag) in [
        (blocks, 99, "feature block", 99),
        (parts, 98, "part", 98),
        (layer + 4, 0xf1, "layer operator", 15),
        (layer + 4, 14, "weight layout", 14),
        (layer + 5, 97, "activation", 97),
    ] {
        assert_eq!(refusal(&file, at, byte), Error::UnknownPart { part, tag });
    }
    assert_eq!(refusal(&file, parts, 98).to_string(), "part 98 is unknown to this build");

    // The encoder's count of layers follows the scales.
    let ahead = (old.sampling, old.recipe.blocks, old.scales);
    let count = HEADER_LEN + postcard::to_extend(&ahead, Vec::new()).unwrap().len();
    assert_eq!((file[count], refusal(&file, count, 2)), (1, Error::Malformed));
}

#[test]
fn an_outline_gives_the_ram_and_bounds_the_file() {
    let (model, old) = (Model::parse(PUMP).unwrap(), pump());
    let shapes =
        |layers: Layers| -> Vec<LayerShape> { layers.iter().flat_map(|it| it.shape()).collect() };
    let Centres::Codebook(codebook) = old.scoring.centres else { panic!("it is a PCA") };
    let centres = codebook.centres.len() / (model.code_len() + 1);
    let terms = [TermShape::Residual, TermShape::Centre { centres }];
    let outline = Outline {
        context: Default::default(),
        sampling: old.sampling,
        recipe: old.recipe,
        scales: model.feature_count(),
        encoder: &shapes(old.network.encoder),
        decoder: &shapes(old.network.decoder),
        log_variance: None,
        terms: &terms,
        notes_len: old.notes.len(),
    };
    assert_eq!(outline.ram_bytes(), model.ram_bytes());
    assert!((PUMP.len()..PUMP.len() + 48).contains(&outline.max_file_bytes()));
}

#[test]
fn the_front_end_and_the_back_end_give_the_detectors_scores() {
    let model = Model::parse(PUMP).unwrap();
    let Contents { sampling, recipe, scales, network, scoring, .. } = contents(&model);
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    let mut memory = vec![-1; FrontEnd::words(sampling, recipe) + BackEnd::words(network)];
    let mut memory = Arena(&mut memory);
    let mut front_end = FrontEnd::new(sampling, recipe, &mut memory);
    let mut back_end = BackEnd::new(network, scoring, &mut memory);
    let mut scratch = vec![-1; FrontEnd::scratch_words(sampling, recipe)];

    let (mut expected, mut scores) = (Vec::new(), Vec::new());
    for t in 0..4 * model.window() {
        let row = [0.7, 1.1, 2.3].map(|speed| 0.05 * (speed * t as f32).sin());
        expected.extend(detector.push(&row).map(|verdict| verdict.score));
        if front_end.push(&row) {
            let (mut features, mut scaled) = (Vec::new(), vec![0; model.feature_count()]);
            assert_eq!(front_end.extract(&mut scratch, |it, _| features.extend(it)), None);
            scale_features(&features, scales.iter(), &mut scaled);
            scores.push(scoring.score(back_end.run(&scaled).measurement.total));
        }
    }
    assert!(scores.len() >= 4 && scores[0] != scores[1]);
    assert_eq!(scores, expected);
}
