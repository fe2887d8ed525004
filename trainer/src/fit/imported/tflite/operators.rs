//! TFLite's operators. Their channels come last.

use anyhow::{Context, Result, bail, ensure};
use ndarray::Array4;

use super::super::errors::{DAMAGED, unsupported};
use super::super::functions as f;
use super::super::graph::Operands;
use super::super::tensor::{Arithmetic, Border, Slide, Tensor, sides};
use super::schema::{self, options};
use super::table::Table;

/// An operator with its operands.
pub struct Call<'a> {
    pub name: &'a str,
    pub options: Option<Table<'a>>,
    pub operands: &'a Operands,
    /// The examples that the converter was told of.
    pub batch: i64,
    /// That of the latest `SPACE_TO_BATCH_ND`, which is how a convolution may be dilated.
    pub block: &'a [i64],
}

impl Call<'_> {
    pub fn apply(&self) -> Result<Vec<Tensor>> {
        let (input, operands) = (self.operands.get(0)?, self.operands);
        let arithmetic = |operation| {
            self.activated(input.arithmetic(operation, operands.get(1)?)?, options::ACTIVATION)
        };
        Ok(vec![match self.name {
            "FULLY_CONNECTED" => self.dense()?,
            "BATCH_MATMUL" if !self.is_set(options::ADJOINT[0])? => {
                let weights = operands.get(1)?;
                let matrix = weights.with_shape(&weights.shape()[weights.axis(-2)?..])?;
                input.dense(&if self.is_set(options::ADJOINT[1])? {
                    matrix
                } else {
                    matrix.transpose(&[1, 0])?
                })?
            }
            "CONV_2D" => self.convolve(operands.get(1)?, options::CONVOLUTION_ACTIVATION)?,
            "DEPTHWISE_CONV_2D" => self.convolve(
                &operands.get(1)?.transpose(&[3, 1, 2, 0])?,
                options::DEPTHWISE_ACTIVATION,
            )?,
            "TRANSPOSE_CONV" => self.spread()?,
            "MAX_POOL_2D" | "AVERAGE_POOL_2D" => self.pool()?,
            "MEAN" | "REDUCE_MAX" => input.reduce(
                &operands.integers(1)?,
                self.is_set(options::KEEP_AXES)?,
                self.name == "MEAN",
            )?,
            "RESIZE_NEAREST_NEIGHBOR" => self.resize()?,
            "RESIZE_BILINEAR" => self.interpolate()?,

            "ADD" => arithmetic(Arithmetic::Add)?,
            "SUB" => arithmetic(Arithmetic::Subtract)?,
            "MUL" => arithmetic(Arithmetic::Multiply)?,
            "DIV" => arithmetic(Arithmetic::Divide)?,
            "NEG" => input.multiply(&Tensor::scalar(-1.0))?,
            "LEAKY_RELU" => input.apply(
                f::LEAKY_RELU,
                &[f32::from_bits(self.integer(options::SLOPE)? as u32).into()],
            )?,
            "GELU" if self.is_set(options::APPROXIMATE)? => input.apply(f::TANH_GELU, &[])?,
            "QUANTIZE" | "DEQUANTIZE" | "CAST" => input.clone(),

            "SHAPE" => Tensor::list(input.sides()),
            "REDUCE_PROD" if input.rank() == 1 => Tensor::scalar(input.values()?.product()),
            "RESHAPE" => {
                let shape =
                    operands.optional(1).map_or(self.list(options::SHAPE), Tensor::integers)?;
                input.reshape_from_batch(&shape, self.batch)?
            }
            "SQUEEZE" => input.squeeze_examples(&self.list(options::SHAPE)?, self.batch)?,
            "EXPAND_DIMS" => input.unsqueeze(&operands.integers(1)?)?,
            "TRANSPOSE" => input.transpose(&operands.integers(1)?)?,
            "TILE" => input.tile(&operands.integers(1)?)?,
            "FILL" => operands.get(1)?.broadcast(&sides(&input.integers()?)?)?,
            "BROADCAST_TO" => input.broadcast(&sides(&operands.integers(1)?)?)?,
            "GATHER" => {
                input.gather(input.axis(self.integer(options::AXIS)?)?, operands.get(1)?)?
            }
            "CONCATENATION" => self.activated(
                Tensor::concatenate(&operands.all(), self.integer(options::AXIS)?)?,
                options::CONCATENATION_ACTIVATION,
            )?,
            "PACK" => {
                let axis = self.integer(options::PACKED_AXIS)?;
                let parts = operands.all().into_iter().map(|part| part.unsqueeze(&[axis]));
                Tensor::concatenate(&Vec::from_iter(&parts.collect::<Result<Vec<_>>>()?), axis)?
            }
            "SPLIT" => {
                let (whole, parts) =
                    (operands.get(1)?, sides(&[self.integer(options::PARTS)?])?[0]);
                let axis = whole.axis(input.values()?.sum() as i64)?;
                let len = whole.shape()[axis]
                    .checked_div(parts)
                    .filter(|&len| len > 0)
                    .context(DAMAGED)?;
                return whole.split(axis, &vec![len as i64; parts]);
            }
            "SPLIT_V" => {
                return input.split(
                    input.axis(operands.get(2)?.values()?.sum() as i64)?,
                    &operands.integers(1)?,
                );
            }
            "SLICE" => {
                let mut axes =
                    operands.integers(1)?.into_iter().zip(operands.integers(2)?).enumerate();
                axes.try_fold(input.clone(), |tensor, (axis, (start, len))| {
                    tensor.slice(
                        axis,
                        start,
                        if len < 0 { i64::MAX } else { start.saturating_add(len) },
                        1,
                    )
                })?
            }
            "STRIDED_SLICE" => self.strided_slice()?,
            "PAD" | "PADV2" => {
                let fill = operands
                    .optional(2)
                    .map_or(Ok(0.0), |fill| fill.values().map(|it| it.sum()))?;
                input.pad(&self.pairs(1)?, Border::Constant(fill))?
            }
            "MIRROR_PAD" => input.pad(
                &self.pairs(1)?,
                if self.is_set(options::IS_SYMMETRIC)? {
                    Border::Symmetric
                } else {
                    Border::Reflect
                },
            )?,
            "SPACE_TO_BATCH_ND" => {
                let padded =
                    input.pad(&[vec![[0; 2]], self.pairs(2)?].concat(), Border::Constant(0.0))?;
                self.in_blocks(&padded, Tensor::space_to_batch)?
            }
            "BATCH_TO_SPACE_ND" => {
                let crops = self.pairs(2)?.into_iter().map(|pair| pair.map(i64::saturating_neg));
                self.in_blocks(input, Tensor::batch_to_space)?
                    .pad(&Vec::from_iter([[0; 2]].into_iter().chain(crops)), Border::Edge)?
            }
            name => {
                let function =
                    f::named(name).ok_or_else(|| unsupported(&format!("the operator {name}")))?;
                Tensor::map(function, &operands.all())?
            }
        }])
    }

    fn dense(&self) -> Result<Tensor> {
        ensure!(
            !self.is_set(options::WEIGHTS_FORMAT)?,
            unsupported("FULLY_CONNECTED with shuffled weights")
        );
        let (mut input, weights) = (self.operands.get(0)?.clone(), self.operands.get(1)?);
        if !self.is_set(options::KEEP_RANK)? {
            input = input.reshape(&[-1, *weights.sides().last().context(DAMAGED)?])?;
        }
        self.activated(self.biased(input.dense(weights)?, 2)?, options::ACTIVATION)
    }

    /// The dilations follow the `activation` among the options.
    fn convolve(&self, weights: &Tensor, activation: u16) -> Result<Tensor> {
        let (mut image, kernel) = (self.operands.get(0)?.clone(), kernel(weights)?);
        // A batch can only be the interleaved parts of one image.
        let block = match (image.sides().as_slice(), self.block) {
            ([1, ..], _) => [1; 2],
            (_, &[down, across]) => [down, across],
            (&[parts, 1, ..], _) => [1, parts],
            (&[parts, ..], _) => [parts, 1],
            _ => bail!(DAMAGED),
        };
        image = image.batch_to_space(block)?;
        let slide = |at: usize| {
            let dilation = self.integer(activation + 2 - at as u16)?.max(1) * block[at];
            self.over(
                Slide::new(kernel.shape()[at + 1] as i64, self.stride(at)?, dilation)?,
                image.shape()[at + 1],
            )
        };
        let slides = [slide(0)?, slide(1)?];
        ensure!(block == [1; 2] || slides.iter().all(|slide| slide.stride == 1), DAMAGED);
        let sums = image.convolve(kernel, slides)?.space_to_batch(block)?;
        self.activated(self.biased(sums, 2)?, activation)
    }

    fn spread(&self) -> Result<Tensor> {
        let (shape, kernel, image) = (
            sides(&self.operands.integers(0)?)?,
            kernel(self.operands.get(1)?)?,
            self.operands.get(2)?,
        );
        // It undoes the shape of a convolution over its own output.
        let slide = |at: usize| {
            let (slide, outputs) = (
                Slide::new(kernel.shape()[at + 1] as i64, self.stride(at)?, 1)?,
                *shape.get(at + 1).context(DAMAGED)?,
            );
            slide.transposed(self.over(slide, outputs)?.before, outputs as i64)
        };
        let slides = [slide(0)?, slide(1)?];
        self.activated(
            self.biased(image.spread(kernel, slides)?, 3)?,
            options::CONVOLUTION_ACTIVATION,
        )
    }

    fn pool(&self) -> Result<Tensor> {
        let image = self.operands.get(0)?;
        let slide = |at: usize| {
            let slide = Slide::new(self.integer(options::POOL_SIZES[at])?, self.stride(at)?, 1)?;
            self.over(slide, *image.shape().get(at + 1).context(DAMAGED)?)
        };
        let pooled = image.pool([slide(0)?, slide(1)?], self.name == "AVERAGE_POOL_2D")?;
        self.activated(pooled, options::POOL_ACTIVATION)
    }

    fn resize(&self) -> Result<Tensor> {
        let (aligns, is_centred) =
            (self.is_set(options::NEAREST_ALIGNS)?, self.is_set(options::NEAREST_IS_CENTRED)?);
        let mut axes = (1..).zip(sides(&self.operands.integers(1)?)?);
        axes.try_fold(self.operands.get(0)?.clone(), |tensor, (axis, len)| {
            let last =
                tensor.shape().get(axis).and_then(|side| side.checked_sub(1)).context(DAMAGED)?;
            tensor.select(axis, len, |at| match aligns && len > 1 {
                true => (2 * at * last + len - 1) / (2 * (len - 1)),
                false => (2 * at + usize::from(is_centred)) * (last + 1) / (2 * len),
            })
        })
    }

    fn interpolate(&self) -> Result<Tensor> {
        let (image, sizes) = (self.operands.get(0)?, sides(&self.operands.integers(1)?)?);
        let factor = |at: usize| {
            let (&size, &side) = sizes.get(at).zip(image.shape().get(at + 1))?;
            size.checked_div(side).filter(|factor| factor * side == size)
        };
        match factor(0).zip(factor(1)) {
            Some(factors) if self.is_set(options::BILINEAR_IS_CENTRED)? => {
                image.interpolate(factors.into())
            }
            _ => {
                bail!(unsupported("RESIZE_BILINEAR by a fraction, or without half-pixel centres,"))
            }
        }
    }

    fn strided_slice(&self) -> Result<Tensor> {
        let [from_start, to_end, ellipsis, new_axes, dropped] =
            options::SLICE_MASKS.map(|mask| self.integer(mask));
        let (from_start, to_end, ellipsis, new_axes, dropped) =
            (from_start?, to_end?, ellipsis?, new_axes?, dropped?);
        let (starts, ends, steps) =
            (self.operands.integers(1)?, self.operands.integers(2)?, self.operands.integers(3)?);
        ensure!(starts.len() < 32 && !self.is_set(options::SLICE_HAS_LENGTHS)?, DAMAGED);
        let (mut tensor, mut axis) = (self.operands.get(0)?.clone(), 0);
        for (entry, ((&start, end), step)) in starts.iter().zip(ends).zip(steps).enumerate() {
            let has = |mask: i64| mask >> entry & 1 == 1;
            if has(ellipsis) {
                let later =
                    (entry + 1..starts.len()).filter(|later| new_axes >> later & 1 == 0).count();
                axis = tensor.rank().checked_sub(later).context(DAMAGED)?;
            } else if has(new_axes) {
                (tensor, axis) = (tensor.unsqueeze(&[axis as i64])?, axis + 1);
            } else if has(dropped) {
                tensor = tensor.gather(tensor.axis(axis as i64)?, &Tensor::scalar(start as f64))?;
            } else {
                let [first, last] =
                    if step < 0 { [i64::MAX, i64::MIN] } else { [i64::MIN, i64::MAX] };
                let (start, end) = (
                    if has(from_start) { first } else { start },
                    if has(to_end) { last } else { end },
                );
                (tensor, axis) = (tensor.slice(axis, start, end, step)?, axis + 1);
            }
        }
        Ok(tensor)
    }

    /// Runs an operator for images, with this one's block, on an image or a signal.
    fn in_blocks(
        &self,
        input: &Tensor,
        operator: fn(&Tensor, [i64; 2]) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match (&self.operands.integers(1)?[..], input.rank()) {
            (&[down, across], _) => operator(input, [down, across]),
            (&[down], 4) => operator(input, [down, 1]),
            (&[across], _) => operator(&input.unsqueeze(&[1])?, [1, across])?.squeeze(&[1]),
            _ => bail!(DAMAGED),
        }
    }

    fn over(&self, slide: Slide, inputs: usize) -> Result<Slide> {
        slide.over(
            inputs,
            if self.is_set(options::IS_UNPADDED)? { [0; 2] } else { slide.same_padding(inputs) },
        )
    }

    fn stride(&self, at: usize) -> Result<i64> {
        self.integer(options::STRIDES[at])
    }

    fn biased(&self, sums: Tensor, operand: usize) -> Result<Tensor> {
        self.operands.optional(operand).map_or(Ok(sums.clone()), |bias| sums.add(bias))
    }

    fn activated(&self, sums: Tensor, field: u16) -> Result<Tensor> {
        match *schema::ACTIVATION_NAMES.get(usize::from(self.byte(field)?)).context(DAMAGED)? {
            "NONE" => Ok(sums),
            name => sums.apply(
                f::named(name).ok_or_else(|| unsupported(&format!("the activation {name}")))?,
                &[],
            ),
        }
    }

    fn pairs(&self, operand: usize) -> Result<Vec<[i64; 2]>> {
        Ok(self.operands.integers(operand)?.as_chunks().0.into())
    }

    fn byte(&self, field: u16) -> Result<u8> {
        self.options.map_or(Ok(0), |options| options.byte(field))
    }

    fn is_set(&self, field: u16) -> Result<bool> {
        Ok(self.byte(field)? != 0)
    }

    fn integer(&self, field: u16) -> Result<i64> {
        self.options.map_or(Ok(0), |options| Ok((options.word(field)? as i32).into()))
    }

    fn list(&self, field: u16) -> Result<Vec<i64>> {
        self.options.map_or(Ok(Vec::new()), |options| {
            options.vector(field, |raw| i32::from_le_bytes(raw).into())
        })
    }
}

fn kernel(weights: &Tensor) -> Result<Array4<f64>> {
    weights.values()?.into_dimensionality().context(DAMAGED)
}
