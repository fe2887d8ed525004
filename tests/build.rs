//! Takes the Rust program of the first release through the upgrade steps in `CHANGELOG.md`.

use std::path::Path;
use std::{env, fs};

const FOLDER: &str = "fixtures/release";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}/program.rs");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER);
    let mut program = fs::read_to_string(folder.join("program.rs"))?;
    let steps = [
        // `misfit upgrade`, which the test does in memory.
        ("include_model!(", "crate::released_programs::upgraded(include_model!("),
        (".misfit\")", ".misfit\"))"),
        // The working memory that `misfit inspect` states now.
        ("STATED_RAM: usize = 699", "STATED_RAM: usize = 1200"),
    ];
    for (old, new) in steps {
        assert!(program.contains(old), "{old}");
        program = program.replace(old, new);
    }
    // What follows only lets it be included from another folder.
    let folder = folder.display().to_string().replace('\\', "/");
    for include in ["include_model!(\"", "include_bytes!(\"", "include_str!(\""] {
        program = program.replace(include, &format!("{include}{folder}/"));
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("program.rs"), program.replace("//!", "//"))
}
