//! The numbers that an ONNX file holds.

use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};

use super::super::errors::{DAMAGED, unsupported};
use super::super::tensor::{Tensor, numbers};
use super::schema::{self, Attribute, Node, ValueInfo};

impl ValueInfo {
    /// Its sides, of which some may be open.
    pub(super) fn shape(&self) -> Option<Vec<Option<usize>>> {
        let sides = &self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?.sides;
        Some(
            sides
                .iter()
                .map(|side| usize::try_from(side.len).ok().filter(|&len| len > 0))
                .collect(),
        )
    }
}

impl Node {
    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// A `Constant` has one attribute, whose name tells which field holds its value.
    pub(super) fn constant(&self, folder: &Path) -> Result<Tensor> {
        let attribute = self.attributes.first().context(DAMAGED)?;
        let floats = attribute.floats.iter().map(|&value| value.into()).collect();
        match attribute.name.as_str() {
            "value" => attribute.tensor.as_ref().context(DAMAGED)?.values(folder),
            "value_float" => Ok(Tensor::scalar(attribute.float.into())),
            "value_floats" => Tensor::constant(&[attribute.floats.len() as i64], floats, false),
            "value_int" => Tensor::list([attribute.integer]).with_shape(&[]),
            "value_ints" => Ok(Tensor::list(attribute.integers.iter().copied())),
            _ => bail!(unsupported("a constant that is sparse or text")),
        }
    }
}

impl schema::Tensor {
    pub(super) fn values(&self, folder: &Path) -> Result<Tensor> {
        let external = self.external_bytes(folder)?;
        let bytes = external.as_ref().unwrap_or(&self.raw_data);
        let mut values = match self.data_type {
            schema::FLOAT => numbers(bytes, |raw| f32::from_le_bytes(raw).into()),
            schema::FLOAT16 => numbers(bytes, |raw| f16::from_le_bytes(raw).into()),
            schema::DOUBLE => numbers(bytes, f64::from_le_bytes),
            schema::BFLOAT16 => numbers(bytes, |raw| bf16::from_le_bytes(raw).into()),
            schema::BOOL => numbers(bytes, |[byte]| byte.into()),
            schema::INT32 => numbers(bytes, |raw| i32::from_le_bytes(raw).into()),
            schema::INT64 => numbers(bytes, |raw| i64::from_le_bytes(raw) as f64),
            other => bail!(
                "ONNX's tensor type {other} is not supported; export the network in floats, without quantization"
            ),
        };
        // A writer fills either the bytes or one of these.
        values.extend(self.float_data.iter().map(|&value| f64::from(value)));
        values.extend(&self.double_data);
        values.extend(self.int64_data.iter().map(|&value| value as f64));
        values.extend(self.int32_data.iter().map(|&value| match self.data_type {
            schema::FLOAT16 => f16::from_bits(value as u16).into(),
            schema::BFLOAT16 => bf16::from_bits(value as u16).into(),
            _ => f64::from(value),
        }));
        Tensor::constant(
            &self.dims,
            values,
            matches!(self.data_type, schema::INT32 | schema::INT64),
        )
    }

    /// The bytes of a tensor that is kept in a file of its own, as PyTorch does by default.
    fn external_bytes(&self, folder: &Path) -> Result<Option<Vec<u8>>> {
        let entry = |key| self.external_data.iter().find(|entry| entry.key == key);
        let Some(location) = entry("location").map(|entry| Path::new(&entry.value)) else {
            return Ok(None);
        };
        ensure!(
            location.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)),
            "its weights are in {location:?}, outside its folder; export it again"
        );
        let file = std::fs::read(folder.join(location)).with_context(|| {
            format!("its weights are in {location:?}; put that file in the same folder")
        })?;
        let number = |key| entry(key).map(|entry| entry.value.parse::<usize>()).transpose();
        let start = number("offset").context(DAMAGED)?.unwrap_or(0);
        let end = number("length").context(DAMAGED)?.map(|length| start.saturating_add(length));
        Ok(Some(file.get(start..end.unwrap_or(file.len())).context(DAMAGED)?.to_vec()))
    }
}
