//! The module `misfit._native`.

mod errors;
mod model;
mod source;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use misfit_trainer::commands::wording::Line;
    use pyo3::prelude::*;

    use super::worker::{Arguments, run};
    #[pymodule_export]
    use super::{
        errors::{MisfitError, MisfitWarning},
        model::{describe, inspect, load, save},
        source::Source,
    };
    use crate::tasks::{self, Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `misfit` command, and gives its exit status.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| misfit_trainer::commands::run(arguments))
    }

    #[pyfunction]
    fn train(py: Python, call: Arguments, faults: Vec<Source>) -> PyResult<(Vec<u8>, Vec<Line>)> {
        let faults = Source::unwrap_all(faults);
        run(py, call, move |call, caller| tasks::train(call, &faults, caller))
    }

    #[pyfunction]
    fn import_network(
        py: Python,
        call: Arguments,
        network: (Option<PathBuf>, Vec<u8>),
    ) -> PyResult<(Vec<u8>, Vec<Line>)> {
        run(py, call, move |call, caller| tasks::import(call, network, caller))
    }

    #[pyfunction]
    fn evaluate(
        py: Python,
        call: Arguments,
        normal: Vec<Source>,
        anomaly: Vec<Source>,
    ) -> PyResult<String> {
        let known = [normal, anomaly].map(Source::unwrap_all);
        run(py, call, move |call, caller| tasks::evaluate(call, known, caller))
    }

    #[pyfunction]
    fn export(py: Python, call: Arguments, name: String) -> PyResult<Vec<PathBuf>> {
        run(py, call, move |call, caller| tasks::export(call, &name, caller))
    }

    #[pyfunction]
    fn blank(py: Python, call: Arguments) -> PyResult<Vec<u8>> {
        run(py, call, tasks::blank)
    }

    #[pyfunction]
    fn score(py: Python, call: Arguments) -> PyResult<Vec<u8>> {
        run(py, call, tasks::score)
    }

    #[pyfunction]
    fn features(py: Python, call: Arguments) -> PyResult<Vec<u8>> {
        run(py, call, tasks::features)
    }

    #[pyfunction]
    fn tune(py: Python, call: Arguments) -> PyResult<Vec<u8>> {
        run(py, call, tasks::tune)
    }

    #[pyfunction]
    fn adapt(py: Python, call: Arguments) -> PyResult<Vec<u8>> {
        run(py, call, tasks::adapt)
    }

    #[pyfunction]
    fn encode(py: Python, call: Arguments) -> PyResult<Table> {
        run(py, call, tasks::encode)
    }

    #[pyfunction]
    fn decode(py: Python, call: Arguments) -> PyResult<Table> {
        run(py, call, tasks::decode)
    }
}
