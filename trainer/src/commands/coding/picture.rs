//! Rows of pixels as a grid of grey images.

use std::io::Write;

use anyhow::{Result, ensure};
use misfit_core::internals::network::ONE;
use ndarray::{Array2, ArrayView2, s};

use crate::model::ModelFile;
use crate::tasks::NamedRows;

/// More examples than this make a picture that nobody can look at.
const MOST_EXAMPLES: usize = 400;
/// This many examples or fewer stand side by side. More make a square.
const ONE_LINE: usize = 16;
/// The grey of the lines between cells.
const BORDER: u8 = 96;

/// The shape and brightness of a model's images.
pub struct Picture {
    height: usize,
    width: usize,
    /// The reading of a pixel at full brightness.
    white: f32,
}

impl Picture {
    /// Unless the model was not trained on images.
    pub fn of(file: &ModelFile) -> Option<Self> {
        let (height, width) = file.notes().image?;
        let contents = file.contents();
        let (channel, scale) =
            contents.sampling.channels.iter().zip(contents.scales.iter()).next()?;
        let fits = height.checked_mul(width) == Some(contents.network.features());
        fits.then(|| Self { height, width, white: channel.reading(scale.undo(ONE)) })
    }

    /// Whether a file starts as a PNG of 8-bit greys with no chunk between its header and its pixels.
    pub fn could_write(start: &[u8]) -> bool {
        start.starts_with(b"\x89PNG")
            && start.get(24..26) == Some(&[8, 0])
            && start.get(37..41) == Some(b"IDAT")
    }

    /// Draws a cell for each row. A row may hold several images, which its cell stacks.
    pub fn write(&self, table: &NamedRows, out: &mut dyn Write) -> Result<()> {
        let total = table.rows().len();
        ensure!(total > 0, "there is no example to draw; give data with at least one");
        if total > MOST_EXAMPLES {
            eprintln!("warning: the picture shows the first {MOST_EXAMPLES} of {total} examples");
        }
        let cells: Vec<&[f32]> = table.rows().take(MOST_EXAMPLES).collect();
        let (count, height, width) = (cells.len(), cells[0].len() / self.width, self.width);
        let square = ((count * height / self.height) as f32).sqrt().ceil() as usize;
        let across = if count <= ONE_LINE { count } else { square };

        let size = (count.div_ceil(across) * (height + 1) - 1, across * (width + 1) - 1);
        let mut canvas = Array2::from_elem(size, BORDER);
        for (index, cell) in cells.into_iter().enumerate() {
            let (top, left) = (index / across * (height + 1), index % across * (width + 1));
            let greys = ArrayView2::from_shape((height, width), cell)?
                .mapv(|reading| (255.0 * reading / self.white).round() as u8);
            canvas.slice_mut(s![top..top + height, left..left + width]).assign(&greys);
        }
        let mut png =
            png::Encoder::new(out, size.1.try_into()?, size.0.try_into()?).write_header()?;
        png.write_image_data(&canvas.into_raw_vec_and_offset().0)?;
        Ok(png.finish()?)
    }
}
