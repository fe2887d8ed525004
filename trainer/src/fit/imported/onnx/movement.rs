//! ONNX's operators that move elements, or work out shapes.

use anyhow::{Context, Result, bail, ensure};

use super::super::errors::{DAMAGED, unsupported};
use super::super::tensor::{Border, Tensor, sides};
use super::{Call, layers};

/// The output, if the operator is one of these.
pub fn apply(call: &Call) -> Result<Option<Tensor>> {
    let (input, operands) = (call.input()?, call.operands);
    Ok(Some(match call.name() {
        "Shape" => Tensor::list(input.sides()).slice(
            0,
            call.integer("start", 0),
            call.integer("end", i64::MAX),
            1,
        )?,
        "Reshape" => {
            let mut shape = call.list("shape", 1)?;
            // A 0 keeps the side that the input has there.
            shape
                .iter_mut()
                .zip(input.sides())
                .filter(|(side, _)| **side == 0)
                .for_each(|(side, kept)| *side = kept);
            input.reshape_from_batch(&shape, call.batch)?
        }
        "Flatten" => {
            let outer = input.sides()[..input.axis(call.integer("axis", 1))?].iter().product();
            input.reshape(&[outer, -1])?
        }
        "Squeeze" => input.squeeze_examples(&call.list("axes", 1)?, call.batch)?,
        "Unsqueeze" => input.unsqueeze(&call.list("axes", 1)?)?,
        "Transpose" => match call.integers("perm") {
            [] => input.transpose(&Vec::from_iter((0..input.rank() as i64).rev()))?,
            order => input.transpose(order)?,
        },
        "Concat" => Tensor::concatenate(&operands.all(), call.integer("axis", 0))?,
        "Gather" => input.gather(input.axis(call.integer("axis", 0))?, operands.get(1)?)?,
        // PyTorch indexes one axis this way.
        "GatherND" if !call.is_set("batch_dims") => {
            let indices = operands.get(1)?;
            ensure!(indices.shape().last() == Some(&1), unsupported("GatherND over several axes"));
            input.gather(input.axis(0)?, &indices.squeeze(&[-1])?)?
        }
        "Tile" => input.tile(&operands.integers(1)?)?,
        "Expand" => {
            let mut shape = operands.integers(1)?;
            if let Some(batch) =
                shape.first_mut().filter(|side| **side == call.batch && !input.is_constant())
            {
                *batch = 1;
            }
            input.broadcast(&sides(&shape)?)?
        }
        "Slice" => slice(call)?,
        "Pad" => pad(call)?,
        "Resize" | "Upsample" => resize(call)?,
        _ => return Ok(None),
    }))
}

pub fn split(call: &Call) -> Result<Vec<Tensor>> {
    let (input, parts) = (call.input()?, call.node.outputs.len().max(1));
    let (axis, mut lengths) = (input.axis(call.integer("axis", 0))?, call.list("split", 1)?);
    if lengths.is_empty() {
        lengths = vec![input.shape()[axis].div_ceil(parts) as i64; parts];
    }
    input.split(axis, &lengths)
}

/// The `count` axes that an operator's lists are for: those that it names, or else the first.
fn axes(call: &Call, operand: usize, count: usize) -> Result<Vec<usize>> {
    let named = call.list("axes", operand)?;
    let axes = if named.is_empty() { (0..count as i64).collect() } else { named };
    ensure!(axes.len() == count, DAMAGED);
    axes.into_iter().map(|axis| call.input()?.axis(axis)).collect()
}

fn slice(call: &Call) -> Result<Tensor> {
    let (starts, ends, steps) =
        (call.list("starts", 1)?, call.list("ends", 2)?, call.list("steps", 4)?);
    let mut axes = axes(call, 3, starts.len())?.into_iter().zip(starts).zip(ends).enumerate();
    axes.try_fold(call.input()?.clone(), |tensor, (index, ((axis, start), end))| {
        tensor.slice(axis, start, end, steps.get(index).copied().unwrap_or(1))
    })
}

fn pad(call: &Call) -> Result<Tensor> {
    let (input, pads) = (call.input()?, call.list("pads", 1)?);
    let border = match call.text("mode", "constant") {
        "constant" => Border::Constant(call.number("value", 2, 0.0)?),
        "edge" => Border::Edge,
        "reflect" => Border::Reflect,
        "wrap" => Border::Wrap,
        _ => bail!(DAMAGED),
    };
    let (mut amounts, count) = (vec![[0; 2]; input.rank()], pads.len() / 2);
    for (index, axis) in axes(call, 3, count)?.into_iter().enumerate() {
        amounts[axis] = [pads[index], pads[count + index]];
    }
    input.pad(&amounts, border)
}

fn resize(call: &Call) -> Result<Tensor> {
    let input = call.input()?;
    // Up to operator set 10 there is no region before the scales, and places count from a corner.
    let is_old = call.node.inputs.len() <= 2;
    let given = |operand| call.operands.optional(operand).filter(|it| it.len() > 0);
    let (values, are_sizes) = match (given(3), given(if is_old { 1 } else { 2 })) {
        (Some(sizes), _) => (sizes.values()?.into_iter().collect(), true),
        (None, Some(scales)) => (scales.values()?.into_iter().collect(), false),
        (None, None) => {
            let scales = call.node.attribute("scales").context(DAMAGED)?.floats.iter();
            (Vec::from_iter(scales.map(|&scale| f64::from(scale))), false)
        }
    };
    let mut scales = vec![1.0; input.rank()];
    for (axis, value) in
        axes(call, usize::MAX, values.len())?.into_iter().zip(values).filter(|it| it.0 > 0)
    {
        scales[axis] = if are_sizes { value / input.shape()[axis] as f64 } else { value };
    }
    let placing = call
        .text("coordinate_transformation_mode", if is_old { "asymmetric" } else { "half_pixel" });
    let is_centred = matches!(placing, "half_pixel" | "pytorch_half_pixel");
    match call.text("mode", "nearest") {
        "nearest" => {}
        "linear"
            if is_centred
                && scales.get(1) == Some(&1.0)
                && scales.iter().all(|scale| scale.fract() == 0.0 && *scale >= 1.0) =>
        {
            let factor = |axis: usize| if axis < 2 { 1 } else { scales[axis] as usize };
            return layers::as_image(input, |image| {
                image.interpolate([factor(input.rank() - 2), factor(input.rank() - 1)])
            });
        }
        mode => bail!(unsupported(&format!(
            "resizing in the mode {mode:?} with {placing:?} by {scales:?}"
        ))),
    }
    let round: fn(f64) -> f64 =
        match call.text("nearest_mode", if is_old { "floor" } else { "round_prefer_floor" }) {
            "floor" => f64::floor,
            "ceil" => f64::ceil,
            "round_prefer_ceil" => |x| (x + 0.5).floor(),
            _ => |x| (x - 0.5).ceil(),
        };
    ensure!(
        is_centred || matches!(placing, "asymmetric" | "align_corners" | "tf_half_pixel_for_nn"),
        unsupported(&format!("resizing with {placing:?}"))
    );
    scales.iter().zip(input.shape()).enumerate().try_fold(
        input.clone(),
        |tensor, (axis, (&scale, &side))| {
            // The small term keeps a quotient that should be whole from falling just short.
            let (len, last) = ((side as f64 * scale + 1e-6).floor(), side as f64 - 1.0);
            let place = |at: f64| match placing {
                "asymmetric" => at / scale,
                "align_corners" => at * last / (len - 1.0).max(1.0),
                "tf_half_pixel_for_nn" => (at + 0.5) / scale,
                _ => (at + 0.5) / scale - 0.5,
            };
            tensor.select(axis, len as usize, |at| {
                round((place(at as f64) * 1e9).round() / 1e9).min(last) as usize
            })
        },
    )
}
