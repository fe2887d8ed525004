//! ONNX's operators on single elements.

use anyhow::{Context, Result};
use ndarray::Array1;

use super::super::errors::DAMAGED;
use super::super::functions as f;
use super::super::tensor::{Arithmetic, Tensor};
use super::{Call, schema};

/// The output, if the operator is one of these.
pub fn apply(call: &Call) -> Result<Option<Tensor>> {
    let (input, operands) = (call.input()?, call.operands);
    let arithmetic = |operation| input.arithmetic(operation, operands.get(1)?);
    let alpha = |default| call.float("alpha", default);
    Ok(Some(match call.name() {
        "Identity" | "Dropout" | "CastLike" => input.clone(),
        "Cast" => input
            .cast([schema::INT32, schema::INT64].map(i64::from).contains(&call.integer("to", 0)))?,
        "Add" => arithmetic(Arithmetic::Add)?,
        "Sub" => arithmetic(Arithmetic::Subtract)?,
        "Mul" => arithmetic(Arithmetic::Multiply)?,
        "Div" => arithmetic(Arithmetic::Divide)?,
        "Neg" => input.multiply(&Tensor::list([-1]).with_shape(&[])?)?,
        "Scaler" => {
            let floats = |name, default| {
                let given = call.node.attribute(name).map(|it| it.floats.clone());
                let values = given.filter(|it| !it.is_empty()).unwrap_or(vec![default]);
                Tensor::from(Array1::from(values).mapv(f64::from).into_dyn())
            };
            input
                .arithmetic(Arithmetic::Subtract, &floats("offset", 0.0))?
                .multiply(&floats("scale", 1.0))?
        }
        "BatchNormalization" => {
            // These have a value for each channel, and the channels come first.
            let shape = [vec![-1], vec![1; input.rank().checked_sub(2).context(DAMAGED)?]].concat();
            let [scale, bias, mean, variance] =
                [1, 2, 3, 4].map(|at| operands.get(at)?.reshape(&shape));
            let deviation = variance?
                .apply(|[x, epsilon, _]| (x + epsilon).sqrt(), &[call.float("epsilon", 1e-5)])?;
            let gain = scale?.arithmetic(Arithmetic::Divide, &deviation)?;
            input.arithmetic(Arithmetic::Subtract, &mean?)?.multiply(&gain)?.add(&bias?)?
        }
        "Clip" => input.apply(
            f::CLIP,
            &[call.number("min", 1, f64::MIN)?, call.number("max", 2, f64::MAX)?],
        )?,
        "LeakyRelu" => input.apply(f::LEAKY_RELU, &[alpha(0.01)])?,
        "Elu" => input.apply(f::SELU, &[alpha(1.0), 1.0])?,
        "Selu" => input.apply(f::SELU, &[alpha(1.673_263_2), call.float("gamma", 1.050_701)])?,
        "Celu" => input
            .apply(|[x, a, _]| if x < 0.0 { a * (x / a).exp_m1() } else { x }, &[alpha(1.0)])?,
        "HardSigmoid" => input.apply(
            |[x, a, b]| (a * x + b).clamp(0.0, 1.0),
            &[alpha(0.2), call.float("beta", 0.5)],
        )?,
        "ThresholdedRelu" => input.apply(|[x, a, _]| if x > a { x } else { 0.0 }, &[alpha(1.0)])?,
        "Swish" => input.apply(|[x, a, _]| x * f::sigmoid(a * x), &[alpha(1.0)])?,
        "Gelu" if call.text("approximate", "none") == "tanh" => input.apply(f::TANH_GELU, &[])?,
        name => match f::named(name) {
            Some(function) => Tensor::map(function, &operands.all())?,
            None => return Ok(None),
        },
    }))
}
