//! The files that put a model into firmware in C or C++. Nothing here writes to disk.

pub mod arduino;
mod assembly;
pub mod c_project;
pub mod decoder;
pub mod model_source;
mod plan;
mod target;

pub use plan::Plan;
pub use target::{TARGETS, Target, packing_of};

/// A file's name, with `/` after any folder, and its contents.
pub struct File {
    /// Its name.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl File {
    fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// Whether an export could have written a file that starts so. Every file's first line is the
    /// same in every export.
    pub fn could_be(&self, start: &[u8]) -> bool {
        start.starts_with(self.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default())
    }

    /// A file of `templates/`, with each `@key@` replaced by its value.
    fn from_template(name: impl Into<String>, template: &str, values: &[(&str, &str)]) -> Self {
        let fill =
            |text: String, (key, value): &(&str, &str)| text.replace(&format!("@{key}@"), value);
        Self::new(name, values.iter().fold(template.into(), fill))
    }
}
