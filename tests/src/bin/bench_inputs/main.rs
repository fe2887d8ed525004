//! Writes what the images of `cargo xtask bench` run on, with the host's answers. Every model is
//! made by the `misfit` command.
//!
//! Usage: `bench_inputs CPU FOLDER`. Each case gets a folder, whose files are numbered in the order
//! in which `tests/device/src/bin/bench.rs` reads them. The first names the job.

mod networks;
mod streams;

use std::path::Path;
use std::{env, fs};

use anyhow::{Result, bail};
use bytemuck::cast_slice;
use misfit_core::internals::features;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A name, a job and the job's inputs.
type Case = (&'static str, &'static str, Vec<Vec<u8>>);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [cpu, folder] = &arguments[..] else { bail!("run `cargo xtask bench`") };
    let mut cases = vec![fft("fft256", 256), fft("fft1024", 1024)];
    cases.extend(networks::cases(cpu)?);
    cases.extend(streams::vibration(cpu)?);
    cases.extend(streams::sound(cpu)?);
    for (name, job, inputs) in cases {
        let folder = Path::new(folder).join(name);
        fs::create_dir_all(&folder)?;
        for (index, input) in [job.into()].into_iter().chain(inputs).enumerate() {
            fs::write(folder.join(format!("{index:02}")), input)?;
        }
    }
    Ok(())
}

fn fft(name: &'static str, points: usize) -> Case {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let samples: Vec<i16> = (0..points).map(|_| rng.random()).collect();
    let mut bins = vec![0; points + 2];
    features::real_fft(&samples, &mut bins);
    (name, "fft", vec![cast_slice(&samples).to_vec(), cast_slice(&bins).to_vec()])
}
