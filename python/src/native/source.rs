//! Python's data as the trainer's sources.

use std::path::PathBuf;

use misfit_trainer::data::{self, MemoryTable};
use ndarray::Array2;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::errors::{MisfitError, exception};

/// One recording.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Source(data::Source);

#[pymethods]
impl Source {
    /// A copy of a two-dimensional array, with a name for every column or none.
    #[staticmethod]
    fn table(
        py: Python,
        name: String,
        names: Vec<String>,
        values: PyBuffer<f64>,
    ) -> PyResult<Self> {
        let &[rows, columns] = values.shape() else {
            return Err(MisfitError::new_err(format!(
                "{name} has {} dimensions; give rows of channels, or a list of such recordings",
                values.dimensions()
            )));
        };
        let values = Array2::from_shape_vec((rows, columns), values.to_vec(py)?);
        let values = values.map_err(|error| exception(error.into()))?;
        Ok(Self(data::Source::memory(name, MemoryTable { names, values })))
    }

    /// A file, or the data files in a folder. Messages call them `name`, if it is given.
    #[staticmethod]
    #[pyo3(signature = (path, name = None))]
    fn files(path: PathBuf, name: Option<String>) -> PyResult<Vec<Self>> {
        let mut sources = data::sources(&[path]).map_err(exception)?;
        if let Some(name) = name {
            sources.iter_mut().for_each(|source| source.name.clone_from(&name));
        }
        Ok(sources.into_iter().map(Self).collect())
    }
}

impl Source {
    /// The trainer's own type.
    pub fn unwrap_all(sources: Vec<Self>) -> Vec<data::Source> {
        sources.into_iter().map(|source| source.0).collect()
    }
}
