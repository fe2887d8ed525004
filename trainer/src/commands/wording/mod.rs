//! The English for what the library returns. Every caller that shows it to people uses this.
//!
//! A `Warning`, a `Finding` and a `LeftOut` column display as a sentence, and [`describe`] and
//! [`summary`] give labelled lines.

mod events;
mod findings;
mod lesson;
mod model;
mod warnings;
mod watching;

pub use findings::{label, summary};
pub use lesson::added;
pub use model::describe;

/// A short label, and plain words.
pub type Line = (&'static str, String);
