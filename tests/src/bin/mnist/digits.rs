//! The images, one a row, with pixels from 0 to 255.

use std::path::{Path, PathBuf};

use anyhow::Result;
use misfit_trainer::data::{self, ReadOptions, Recording};
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Fashion-MNIST's sandals, sneakers and ankle boots.
const SHOES: [usize; 3] = [5, 7, 9];

pub struct Digits {
    pub training_file: PathBuf,
    pub training: Array2<f32>,
    pub training_labels: Vec<usize>,
    pub test: Array2<f32>,
    pub test_labels: Vec<usize>,
    /// The test digits with normal noise of 0.3 times white, clipped.
    pub noisy: Array2<f32>,
    /// Fashion-MNIST's test images.
    pub fashion: Array2<f32>,
    /// The rows of `fashion` that are shoes.
    pub shoes: Vec<usize>,
}

impl Digits {
    pub fn load(mnist: &Path, fashion: &Path) -> Result<Self> {
        let training_file = mnist.join("train-images-idx3-ubyte.gz");
        let test = read(&mnist.join("t10k-images-idx3-ubyte.gz"))?;
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut noise = || 0.3 * 255.0 * rng.sample::<f32, _>(StandardNormal);
        let articles = labels(&fashion.join("t10k-labels-idx1-ubyte.gz"))?;
        Ok(Self {
            training: read(&training_file)?,
            training_file,
            training_labels: labels(&mnist.join("train-labels-idx1-ubyte.gz"))?,
            test_labels: labels(&mnist.join("t10k-labels-idx1-ubyte.gz"))?,
            noisy: test.mapv(|pixel| (pixel + noise()).clamp(0.0, 255.0)),
            test,
            fashion: read(&fashion.join("t10k-images-idx3-ubyte.gz"))?,
            shoes: (0..articles.len()).filter(|&row| SHOES.contains(&articles[row])).collect(),
        })
    }

    /// The first of each digit among `images`, which are in the order of the test digits.
    pub fn one_of_each(&self, images: &Array2<f32>) -> Array2<f32> {
        let first = |digit| self.test_labels.iter().position(|&label| label == digit);
        images.select(Axis(0), &Vec::from_iter((0..10).filter_map(first)))
    }
}

fn read(path: &Path) -> Result<Array2<f32>> {
    let source = &data::sources(&[path.to_owned()])?[0];
    let mut recording = Recording::open(source, &ReadOptions::default(), None)?;
    let mut rows = Array2::zeros((0, recording.layout().count));
    while let Some(row) = recording.next_row()? {
        rows.push_row(row.values.into())?;
    }
    Ok(rows)
}

fn labels(path: &Path) -> Result<Vec<usize>> {
    Ok(read(path)?.iter().map(|&label| label as usize).collect())
}
