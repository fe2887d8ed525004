//! Model files.

use std::path::{Path, PathBuf};

use misfit_trainer::commands::wording::{self, Line};
use misfit_trainer::model::ModelFile;
use misfit_trainer::output::{Guard, Kind};
use pyo3::prelude::*;

use super::errors::exception;

/// Checks a model's bytes.
fn checked(model: &[u8]) -> PyResult<ModelFile> {
    ModelFile::new(model.into()).map_err(|error| exception(error.into()))
}

#[pyfunction]
pub fn load(path: PathBuf) -> PyResult<Vec<u8>> {
    Ok(ModelFile::load(&path).map_err(exception)?.bytes().into())
}

#[pyfunction]
pub fn save(model: &[u8], path: PathBuf, force: bool) -> PyResult<()> {
    let output = Guard { force }.output(&path, Kind::MODEL, None::<&Path>);
    output.and_then(|output| output.write(model)).map_err(exception)
}

/// The lines of `misfit inspect`.
#[pyfunction]
pub fn describe(model: &[u8]) -> PyResult<Vec<Line>> {
    Ok(wording::describe(&checked(model)?))
}

/// The text of `misfit inspect --json`.
#[pyfunction]
pub fn inspect(model: &[u8]) -> PyResult<String> {
    Ok(misfit_trainer::commands::inspect::facts(&checked(model)?).to_string())
}
