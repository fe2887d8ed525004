//! What a C project needs beside its models: the library, its header, and ways to add them.

use super::{File, Target, target};

/// The files for a folder that holds `model` and perhaps `other_models`, by their C names.
pub fn files(target: &Target, model: &str, other_models: &[String]) -> Vec<File> {
    let mut models = Vec::from_iter(other_models.iter().map(String::as_str).chain([model]));
    models.sort_unstable();
    models.dedup();
    let source = |model| format!("\n    \"${{CMAKE_CURRENT_LIST_DIR}}/{model}.c\"");
    let values = [
        ("model", model),
        ("MODEL", &model.to_ascii_uppercase()),
        ("sources", &String::from_iter(models.into_iter().map(source))),
        ("target", target.name),
        ("chips", target.chips),
        ("flags", target.flags),
    ];
    vec![
        target::header(),
        target.library(),
        File::from_template("CMakeLists.txt", include_str!("templates/project.cmake"), &values),
        File::from_template("README-misfit.md", include_str!("templates/project.md"), &values),
    ]
}
