//! What the library does for its callers: one plain function a task.
//!
//! Each drives the stages from `data` to `model`, returns what it found as values, and prints
//! nothing. Those that read data take a callback that follows their progress and can cancel them.
//!
//! ```
//! use misfit_trainer::data::{Dataset, MemoryTable, ReadOptions, Source};
//! use misfit_trainer::progress::ignore;
//! use misfit_trainer::tasks::{self, TrainOptions};
//! use ndarray::{Array2, array};
//!
//! let source = |values| [Source::memory("rows", MemoryTable { names: Vec::new(), values })];
//! let normal = Array2::from_shape_fn((500, 2), |(row, column)| (row as f64 + column as f64).sin());
//! let read = ReadOptions::default();
//! let dataset = Dataset::read(&source(normal), &read, &mut ignore)?;
//! let model = tasks::train(&dataset, &TrainOptions::default(), &mut ignore)?.file;
//!
//! let scores = tasks::score(&model, &source(array![[5.0, -5.0]]), &read, &mut ignore)?;
//! assert!(scores.windows[0].verdict.anomalous);
//! # anyhow::Ok(())
//! ```

mod adapt;
mod blank;
mod coding;
mod import;
mod known_faults;
mod monitoring;
mod normal;
mod score;
mod speeds;
#[cfg(test)]
mod tests;
mod train;
mod tune;

pub use adapt::{Adapted, FEWEST_LESSON_WINDOWS, LessonOptions, adapt, with_baseline};
pub use blank::{BlankOptions, blank};
pub use coding::{NamedRows, decode, encode, generate, reconstruct};
pub use import::{ImportOptions, import, read_for_import};
pub use known_faults::{read_faults, train_against};
pub use normal::read_for;
pub use score::{ScoredWindow, Scores, score};
pub use train::{TrainOptions, Trained, train};
pub use tune::{TuneOptions, Tuned, tune};
