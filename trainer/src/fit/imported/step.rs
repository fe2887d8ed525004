//! What the operators of every format come down to.

use anyhow::{Context, Result, anyhow, bail, ensure};
use ndarray::{Array2, ArrayD, array};

use crate::fit::network::Activation;

/// What to say of a file that contradicts itself.
pub(super) const DAMAGED: &str = "the file is damaged or cut short; export it again";

/// One operation on a row. A scale or shift keeps its shape, by which it is spread over the row.
#[derive(Clone, Debug)]
pub(super) enum Step {
    /// A matrix product, with one row of weights an output.
    Dense(Array2<f32>),
    Scale(ArrayD<f32>),
    Shift(ArrayD<f32>),
    Activate(Activation),
    /// A ReLU that the file only implies, by a range of integers that starts at 0.
    ClampAtZero,
}

/// The steps that lead to one of a network's outputs, or why they cannot be followed.
pub(super) type Route = Result<Vec<Step>>;

/// Lists the steps from the one input to each of the outputs.
///
/// `made_by` gives the steps that make a tensor, and the tensor that they start from. Going
/// backwards passes by the operators that merely work out a shape for a reshape.
pub(super) fn trace<Tensor: Copy + PartialEq>(
    inputs: &[Tensor],
    outputs: &[Tensor],
    operator_count: usize,
    made_by: impl Fn(Tensor) -> Result<(Vec<Step>, Tensor)>,
) -> Result<Vec<Route>> {
    let &[input] = inputs else {
        bail!("the network has {} inputs; export it with one", inputs.len());
    };
    Ok(outputs.iter().map(|&output| route(input, output, operator_count, &made_by)).collect())
}

fn route<Tensor: Copy + PartialEq>(
    input: Tensor,
    mut tensor: Tensor,
    operator_count: usize,
    made_by: impl Fn(Tensor) -> Result<(Vec<Step>, Tensor)>,
) -> Route {
    let mut operators = Vec::new();
    while tensor != input {
        ensure!(operators.len() < operator_count, DAMAGED);
        let (steps, source) = made_by(tensor)?;
        operators.push(steps);
        tensor = source;
    }
    Ok(operators.into_iter().rev().flatten().collect())
}

/// The operator `name`, which is one of Add, Sub, Mul and Div in any case, on a row and a constant.
///
/// Returns its steps, and which of the two operands is the row.
pub(super) fn arithmetic(
    name: &str,
    operands: [Option<ArrayD<f32>>; 2],
) -> Result<(Vec<Step>, usize)> {
    let (constant, row) = match operands {
        [None, Some(constant)] => (constant, 0),
        [Some(constant), None] => (constant, 1),
        _ => return Err(unsupported(&format!("{name} of two branches"))),
    };
    let steps = match (name.to_lowercase().as_str(), row) {
        ("add", _) => vec![Step::Shift(constant)],
        ("mul", _) => vec![Step::Scale(constant)],
        ("sub", 0) => vec![Step::Shift(-constant)],
        ("sub", _) => vec![Step::Scale(array![-1.0].into_dyn()), Step::Shift(constant)],
        ("div", 0) => vec![Step::Scale(constant.recip())],
        _ => return Err(unsupported(&format!("{name} of a constant by a row"))),
    };
    Ok((steps, row))
}

pub(super) fn matrix(constant: ArrayD<f32>) -> Result<Array2<f32>> {
    constant.into_dimensionality().context("a dense layer's weights are not a matrix")
}

/// `values` in the `shape` that a file gives them.
pub(super) fn shaped(shape: impl Iterator<Item = i64>, values: Vec<f32>) -> Result<ArrayD<f32>> {
    let shape: Vec<usize> =
        shape.map(usize::try_from).collect::<Result<_, _>>().context(DAMAGED)?;
    ensure!(!values.is_empty(), DAMAGED);
    ArrayD::from_shape_vec(shape, values).ok().context(DAMAGED)
}

/// Reads numbers of `N` bytes each.
pub(super) fn numbers<const N: usize, T>(bytes: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&chunk| read(chunk)).collect()
}

pub(super) fn unsupported(what: &str) -> anyhow::Error {
    anyhow!(
        "{what} is not supported; build the network as one chain of dense layers, \
         batch normalization, and ReLU, sigmoid or tanh"
    )
}
