//! What a C project needs beside its models: the library, its header, and ways to add them.

use std::collections::BTreeSet;

use super::{File, Target};

/// The library for `target`, and how to add it and the model whose C name is `model`.
pub fn files(target: &Target, model: &str) -> Vec<File> {
    let values = [
        ("model", model),
        ("MODEL", &model.to_ascii_uppercase()),
        ("target", target.name),
        ("chips", target.chips),
        ("flags", target.flags),
    ];
    vec![
        target.header(),
        target.library(),
        File::from_template("README-misfit.md", include_str!("templates/project.md"), &values),
    ]
}

/// `CMakeLists.txt` for a folder that holds `models`, by their C names.
pub fn cmake_lists(models: &BTreeSet<String>) -> File {
    let source = |model| format!("\n    \"${{CMAKE_CURRENT_LIST_DIR}}/{model}.c\"");
    let sources = String::from_iter(models.iter().map(source));
    let template = include_str!("templates/project.cmake");
    File::from_template("CMakeLists.txt", template, &[("sources", &sources)])
}
