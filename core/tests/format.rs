//! Both format versions, on a model that the release wrote.

#![cfg(all(feature = "internals", feature = "stats", feature = "spectrum"))]

use misfit_core::internals::features::Block;
use misfit_core::internals::format::{NotInVersion1, WriteError, write};
use misfit_core::internals::network::{LayerShape, Layers};
use misfit_core::internals::{
    Arena, BackEnd, Contents, FrontEnd, HEADER_LEN, List, Outline, Scoring, Term, TermShape, build,
    contents, scale_features, seal,
};
use misfit_core::{Detector, Error, Model, include_model};

const RELEASED: &[u8] = include_model!("../src/pump.misfit");

fn released() -> Contents<'static> {
    contents(&Model::parse(RELEASED).unwrap()).clone()
}

fn offset(part: &[u8], file: &[u8]) -> usize {
    part.as_ptr().addr() - file.as_ptr().addr()
}

#[test]
fn a_released_file_goes_to_version_2_and_back_byte_for_byte() {
    let old = Model::parse(RELEASED).unwrap();
    let file: Vec<u8> = build(contents(&old), 2).unwrap();
    let new = Model::parse(&file).unwrap();
    assert_eq!([old.format_version(), new.format_version()], [1, 2]);
    assert_eq!(format!("{:?}", contents(&new)), format!("{:?}", contents(&old)));
    assert_eq!(new.ram_bytes(), old.ram_bytes());
    assert_eq!(build::<Vec<u8>>(contents(&new), 1).unwrap(), RELEASED);
}

#[test]
fn layers_start_at_a_multiple_of_four_whatever_precedes_them() {
    for (version, name) in [1, 2].into_iter().flat_map(|it| (1..5).map(move |len| (it, len))) {
        let names = "x".repeat(name) + "\ny\nz\n";
        let mut renamed = released();
        renamed.sampling.names = names.as_bytes();
        let file: Vec<u8> = build(&renamed, version).unwrap();
        let network = contents(&Model::parse(&file).unwrap()).network;
        assert_eq!(
            [network.encoder, network.decoder].map(|it| offset(it.bytes(), &file) % 4),
            [0; 2]
        );
    }
}

#[test]
fn a_third_term_needs_version_2() {
    let old = released();
    let terms = Vec::from_iter(old.scoring.terms.iter().chain([Term::Residual { weight: 9 }]));
    let bytes: Vec<u8> = List::emit(&terms);
    let new = Contents { scoring: Scoring { terms: List::new(&bytes), ..old.scoring }, ..old };
    assert_eq!(build::<Vec<u8>>(&new, 1), Err(WriteError::NotInVersion1(NotInVersion1::Terms)));
    assert_eq!(build::<Vec<u8>>(&new, 3), Err(WriteError::UnknownVersion { found: 3 }));
    let file: Vec<u8> = build(&new, 2).unwrap();
    assert_eq!(Vec::from_iter(contents(&Model::parse(&file).unwrap()).scoring.terms.iter()), terms);
}

#[test]
fn unknown_tags_are_refused_by_name_and_number() {
    let old = released();
    let file: Vec<u8> = write(&old, 2).unwrap();
    let refusal = |file: &[u8], at: usize, byte: u8| {
        let mut file = file.to_vec();
        file[at] = byte;
        seal(&mut file);
        Model::parse(&file).unwrap_err()
    };
    let find = |items: Vec<u8>| file.windows(items.len()).position(|it| it == items).unwrap();
    let blocks = find(List::<Block>::emit(&Vec::from_iter(old.recipe.blocks.iter())));
    let terms = find(List::<Term>::emit(&Vec::from_iter(old.scoring.terms.iter())));
    let layer = find(old.network.encoder.bytes().to_vec());
    for (at, byte, part, tag) in [
        (blocks, 99, "feature block", 99),
        (terms, 98, "score term", 98),
        (layer + 4, 0xf1, "layer operator", 15),
        (layer + 4, 14, "weight layout", 14),
        (layer + 5, 97, "activation", 97),
    ] {
        assert_eq!(refusal(&file, at, byte), Error::UnknownPart { part, tag });
    }
    assert_eq!(refusal(&file, terms, 98).to_string(), "score term 98 is unknown to this build");
    let in_version_1 = offset(old.network.encoder.bytes(), RELEASED) + 4;
    assert_eq!(refusal(RELEASED, in_version_1, 0xf1), Error::Malformed);

    // The encoder's count of layers follows the scales.
    let ahead = (old.sampling, old.recipe.blocks, old.scales);
    let count = HEADER_LEN + postcard::to_extend(&ahead, Vec::new()).unwrap().len();
    assert_eq!((file[count], refusal(&file, count, 2)), (1, Error::Malformed));
}

#[test]
fn an_outline_gives_the_ram_and_bounds_the_file() {
    let (model, old) = (Model::parse(RELEASED).unwrap(), released());
    let shapes =
        |layers: Layers| -> Vec<LayerShape> { layers.iter().flat_map(|it| it.shape()).collect() };
    let terms = Vec::from_iter(old.scoring.terms.iter().map(|term| match term {
        Term::Centre(it) => {
            TermShape::Centre { centres: it.centres.len() / (model.code_len() + 1) }
        }
        _ => TermShape::Residual,
    }));
    let outline = Outline {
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
    for version in [1, 2] {
        let len = build::<Vec<u8>>(&old, version).unwrap().len();
        assert!((len..len + 48).contains(&outline.max_file_bytes()), "{len}");
    }
}

#[test]
fn the_front_end_and_the_back_end_give_the_detectors_scores() {
    let model = Model::parse(RELEASED).unwrap();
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
