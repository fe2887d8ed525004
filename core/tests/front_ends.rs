//! `cargo xtask test` runs this with the front ends and without them.

use misfit_core::{Error, Model, include_model};

#[test]
fn a_model_parses_exactly_when_its_front_end_is_built_in() {
    let expected = match (cfg!(feature = "stats"), cfg!(feature = "spectrum")) {
        (false, _) => Some(Error::MissingFeature { name: "stats" }),
        (_, false) => Some(Error::MissingFeature { name: "spectrum" }),
        _ => None,
    };
    assert_eq!(Model::parse(include_model!("../src/pump.misfit")).err(), expected);
}
