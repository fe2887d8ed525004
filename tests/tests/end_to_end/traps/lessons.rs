//! A lesson neither blinds a model nor teaches it a fault.

use anyhow::Result;
use misfit_trainer::data::ReadOptions;
use misfit_trainer::findings::RefusedLesson;
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, LessonOptions};

use super::{Row, Sensor, Trained, sources, train};

fn adapted(model: &Trained, rows: &[Row], options: LessonOptions) -> Result<Trained> {
    let read = ReadOptions::default();
    let dataset = tasks::read_for(&model.file, &sources(&[rows]), &read, &mut ignore)?;
    let file = tasks::adapt(&model.file, &dataset, options, &mut ignore)?.file;
    Ok(Trained { file, warnings: String::new(), findings: String::new() })
}

#[test]
fn a_lesson_through_three_speeds_matches_each_with_its_own() {
    let sensor = Sensor::new();
    let speeds = || {
        [(0.5, 23.0), (1.0, 47.0), (1.6, 71.0)].map(|(size, hz)| sensor.shaking(40_000, size, hz))
    };
    let model = train(&speeds().concat(), "--rate 400");
    let remounted =
        |rows: &[Row]| Vec::from_iter(rows.iter().map(|&[x, y, z]| [1.3 * x, y + 0.1, z]));
    for change in [<[Row]>::to_vec, remounted] {
        let taught = adapted(&model, &change(&speeds().concat()), <_>::default()).unwrap();
        speeds().iter().for_each(|speed| taught.accepts(&change(speed)));
        taught.catches(&change(&sensor.whining(20_000)));
    }
}

#[test]
fn a_machine_that_shakes_three_times_as_hard_is_learned_only_by_force() {
    let sensor = Sensor::new();
    let model = train(&sensor.healthy(120_000), "--rate 400");
    let rough = || sensor.shaking(24_000, 3.0, 47.0);
    for add in [false, true] {
        let options = LessonOptions { add, ..<_>::default() };
        let refusal = adapted(&model, &rough(), options).err().unwrap().downcast().unwrap();
        assert!(matches!(refusal, RefusedLesson::Louder { decibels: 8.0..11.0, .. }), "{refusal}");
        let forced = adapted(&model, &rough(), LessonOptions { force: true, ..options });
        forced.unwrap().accepts(&rough());
    }
}
