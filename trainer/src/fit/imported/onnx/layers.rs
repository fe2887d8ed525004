//! ONNX's operators that mix elements. Their channels come first.

use anyhow::{Context, Result, bail, ensure};
use ndarray::Array4;

use super::super::errors::{DAMAGED, unsupported};
use super::super::tensor::{Border, Slide, Tensor};
use super::Call;

/// The output, if the operator is one of these.
pub fn apply(call: &Call) -> Result<Option<Tensor>> {
    let input = call.input()?;
    let places = Vec::from_iter(2..input.rank() as i64);
    let reduce = |is_average| {
        input.reduce(&call.list("axes", 1)?, call.integer("keepdims", 1) != 0, is_average)
    };
    Ok(Some(match call.name() {
        // MatMul is Gemm with every attribute at its default.
        "Gemm" | "MatMul" => dense(call)?,
        "Conv" => as_image(input, |image| convolve(call, image))?,
        "ConvTranspose" => as_image(input, |image| spread(call, image))?,
        "MaxPool" => as_image(input, |image| pool(call, image, false))?,
        "AveragePool" => as_image(input, |image| pool(call, image, true))?,
        "GlobalMaxPool" => input.reduce(&places, true, false)?,
        "GlobalAveragePool" => input.reduce(&places, true, true)?,
        "ReduceMax" => reduce(false)?,
        "ReduceMean" => reduce(true)?,
        _ => return Ok(None),
    }))
}

/// Runs an operator for images with their channels last on a signal or an image with them first.
pub fn as_image(input: &Tensor, operator: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let output = operator(&channels_last(input)?)?.transpose(&[0, 3, 1, 2])?;
    if input.rank() == 3 { output.squeeze(&[2]) } else { Ok(output) }
}

fn channels_last(tensor: &Tensor) -> Result<Tensor> {
    match tensor.rank() {
        3 => tensor.unsqueeze(&[2])?.transpose(&[0, 2, 3, 1]),
        4 => tensor.transpose(&[0, 2, 3, 1]),
        _ => bail!(unsupported("a convolution or pooling in other than one or two dimensions")),
    }
}

fn dense(call: &Call) -> Result<Tensor> {
    ensure!(!call.is_set("transA"), unsupported("Gemm with transA"));
    let times = |tensor: &Tensor, name| tensor.multiply(&Tensor::scalar(call.float(name, 1.0)));
    let weights = times(call.operands.get(1)?, "alpha")?;
    let sums = call.input()?.dense(&if call.is_set("transB") {
        weights
    } else {
        weights.transpose(&[1, 0])?
    })?;
    call.operands.optional(2).map_or(Ok(sums.clone()), |bias| sums.add(&times(bias, "beta")?))
}

fn convolve(call: &Call, image: &Tensor) -> Result<Tensor> {
    let kernel = kernel(call.operands.get(1)?)?;
    let slide = |at: usize| {
        let (slide, side) =
            (slide(call, at, kernel.shape()[at + 1] as i64)?, image.shape()[at + 1]);
        slide.over(side, padding(call, at, slide.same_padding(side)))
    };
    let slides = [slide(0)?, slide(1)?];
    biased(call, image.convolve(kernel, slides)?)
}

fn spread(call: &Call, image: &Tensor) -> Result<Tensor> {
    // The weights are `[channels, a group's filters, …]`, and must be `[filters, a group's channels, …]`.
    let (weights, groups) = (call.operands.get(1)?, call.integer("group", 1));
    let sides = weights.sides();
    let (&[_, filters], taps) = sides.split_first_chunk().context(DAMAGED)?;
    let by_group =
        weights.reshape(&[groups, -1, filters, taps.iter().product()])?.transpose(&[0, 2, 1, 3])?;
    let kernel = kernel(&by_group.reshape(&[&[groups * filters, -1], taps].concat())?)?;
    let slide = |at: usize| {
        let (slide, side) =
            (slide(call, at, kernel.shape()[at + 1] as i64)?, image.sides()[at + 1]);
        let stride = slide.stride as i64;
        let full = ((side - 1) * stride + slide.span())
            .saturating_add(along(call.integers("output_padding"), at).unwrap_or(0));
        let wanted = along(call.integers("output_shape"), at);
        let excess = full.saturating_sub(wanted.unwrap_or(side * stride)).max(0);
        let [before, after] = match (wanted, call.text("auto_pad", "NOTSET")) {
            (Some(_), "NOTSET") => [excess - excess / 2, excess / 2],
            _ => padding(call, at, [excess / 2, excess - excess / 2]),
        };
        slide
            .transposed(before, wanted.unwrap_or(full.saturating_sub(before).saturating_sub(after)))
    };
    let slides = [slide(0)?, slide(1)?];
    biased(call, image.spread(kernel, slides)?)
}

fn pool(call: &Call, image: &Tensor, is_average: bool) -> Result<Tensor> {
    let (mut slides, mut zeros) = ([Slide::NONE; 2], [[0; 2]; 4]);
    for at in 0..2 {
        let slide = slide(call, at, along(call.integers("kernel_shape"), at).unwrap_or(1))?;
        let side = image.shape()[at + 1];
        let [before, after] = padding(call, at, slide.same_padding(side));
        // A last window may hang over the end, if it starts before the padding there.
        let overhang = if call.is_set("ceil_mode") { slide.stride as i64 - 1 } else { 0 };
        slides[at] = slide.over(side, [before, after.saturating_add(overhang)])?;
        let starts = side.saturating_add_signed(before as isize).div_ceil(slide.stride);
        slides[at].outputs = slides[at].outputs.min(starts.max(1));
        if call.is_set("count_include_pad") {
            (zeros[at + 1], slides[at].before) = ([before, after], 0);
        }
    }
    image.pad(&zeros, Border::Constant(0.0))?.pool(slides, is_average)
}

fn kernel(weights: &Tensor) -> Result<Array4<f64>> {
    Ok(channels_last(weights)?.values()?.into_dimensionality()?)
}

fn biased(call: &Call, sums: Tensor) -> Result<Tensor> {
    call.operands.optional(2).map_or(Ok(sums.clone()), |bias| sums.add(bias))
}

fn slide(call: &Call, at: usize, taps: i64) -> Result<Slide> {
    let setting = |name| along(call.integers(name), at).unwrap_or(1);
    Slide::new(taps, setting("strides"), setting("dilations"))
}

/// What comes before and after the lines or the columns. `same` is what would keep their number.
fn padding(call: &Call, at: usize, same: [i64; 2]) -> [i64; 2] {
    let pads = call.integers("pads");
    let (before, after) = pads.split_at(pads.len() / 2);
    match call.text("auto_pad", "NOTSET") {
        "SAME_UPPER" => same,
        "SAME_LOWER" => [same[1], same[0]],
        _ => [before, after].map(|pads| along(pads, at).unwrap_or(0)),
    }
}

/// The entry of a list for the lines or the columns. A signal's list has only the columns'.
fn along(list: &[i64], at: usize) -> Option<i64> {
    list.get((list.len() + at).checked_sub(2)?).copied()
}
