//! Writes what the images of `cargo xtask bench` run on, with the host's answers.
//!
//! Usage: `bench_inputs CPU FOLDER`. The files are numbered in the order in which
//! `tests/device/src/bin/bench.rs` reads them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use misfit_core::internals::features::{self, Block, Recipe};
use misfit_core::internals::network::{Activation, Layers, Network};
use misfit_core::internals::{
    Channel, Contents, List, Record, Records, Sampling, Scale, Scoring, VERSION, build, contents,
};
use misfit_core::{Detector, Model, Verdict};
use misfit_tests::{example, misfit};
use misfit_trainer::quantize::{Cpu, IntegerLayer};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Each network's widths down to the code.
const NETWORKS: [(&str, &[usize]); 3] =
    [("tiny", &[32, 16, 4]), ("small", &[128, 64, 16]), ("mlperf", &[640, 128, 128, 128, 128, 8])];
/// The recordings have three decimals.
const COUNT_SIZE: f32 = 0.001;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [cpu_name, folder] = &arguments[..] else { bail!("run `cargo xtask bench`") };
    let cpu = match cpu_name.as_str() {
        "m0" => Cpu::M0,
        "m55" => Cpu::M55,
        _ => Cpu::M4,
    };
    let mut count = 0;
    let mut write = |name: &str, bytes: &[u8]| {
        count += 1;
        fs::write(PathBuf::from(folder).join(format!("{count:02}-{name}")), bytes)
    };
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let vibration = train(cpu_name)?;
    let trained = Model::parse(&vibration)?;

    for (name, widths) in NETWORKS {
        let file = random_model(&mut rng, widths, cpu, contents(&trained))?;
        let network = contents(&Model::parse(&file)?).network;
        let input: Vec<i16> = (0..widths[0]).map(|_| rng.random::<i8>().into()).collect();
        let (mut code, mut output) = (vec![0; network.code_len()], vec![0; input.len()]);
        let mut scratch = vec![0; network.scratch_words()];
        network.encode(&input, &mut code, &mut scratch);
        network.decode(&code, &mut output, &mut scratch);
        write(&format!("{name}.misfit"), &file)?;
        write(&format!("{name}.input"), bytemuck::cast_slice(&input))?;
        write(&format!("{name}.output"), bytemuck::cast_slice(&output))?;
    }
    for points in [256, 1024] {
        let samples: Vec<i16> = (0..points).map(|_| rng.random()).collect();
        let mut bins = vec![0; points + 2];
        features::real_fft(&samples, &mut bins);
        write(&format!("fft{points}.input"), bytemuck::cast_slice(&samples))?;
        write(&format!("fft{points}.output"), bytemuck::cast_slice(&bins))?;
    }
    write("vibration.misfit", &vibration)?;
    write("vibration.count-size", &COUNT_SIZE.to_le_bytes())?;
    for (name, recordings, anomalous) in
        [("normal", "test/normal", false), ("anomalous", "test/anomaly", true)]
    {
        let (samples, verdict) = find_window(&trained, &example(recordings), anomalous)?;
        write(&format!("{name}.input"), bytemuck::cast_slice(&samples))?;
        write(&format!("{name}.output"), &verdict.score.to_bits().to_le_bytes())?;
    }
    Ok(())
}

/// The model that default training gives.
fn train(cpu: &str) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let model = scratch.path().join("vibration.misfit");
    let flags = ["--columns", "ax,ay,az", "--window", "256", "--cpu", cpu, "-o"];
    let output = misfit().arg("train").arg(example("train")).args(flags).arg(&model).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(fs::read(model)?)
}

/// The first window of the first recording that begins with the wanted verdict.
fn find_window(model: &Model, folder: &Path, anomalous: bool) -> Result<(Vec<i32>, Verdict)> {
    let recordings = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    for recording in recordings.collect::<Result<BTreeSet<_>>>()? {
        let samples = first_window(&recording, model.window())?;
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(model, &mut memory)?;
        detector.set_count_size(COUNT_SIZE)?;
        let verdict = samples.chunks(3).find_map(|sample| detector.push_counts(sample));
        if let Some(verdict) = verdict.filter(|verdict| verdict.anomalous == anomalous) {
            return Ok((samples, verdict));
        }
    }
    bail!("no recording in {} begins with the right verdict", folder.display())
}

/// The three accelerations, which follow the time, in counts.
fn first_window(recording: &Path, window: usize) -> Result<Vec<i32>> {
    let text = fs::read_to_string(recording)?;
    let cells = text.lines().skip(1).take(window).flat_map(|line| line.split(',').skip(1).take(3));
    cells.map(|cell| Ok((cell.parse::<f32>()? / COUNT_SIZE).round() as i32)).collect()
}

/// A model file for raw rows, with bytes in and out of every layer.
fn random_model(
    rng: &mut ChaCha8Rng,
    widths: &[usize],
    cpu: Cpu,
    trained: &Contents,
) -> Result<Vec<u8>> {
    let (mut encoder, mut decoder) = (Vec::new(), Vec::new());
    for pair in widths.windows(2) {
        encoder.extend(random_layer(rng, pair[1], pair[0]).pack(cpu)?.bytes());
    }
    for pair in widths.windows(2).rev() {
        decoder.extend(random_layer(rng, pair[0], pair[1]).pack(cpu)?.bytes());
    }
    let channel = Channel { offset: 0, exponent: 0, frozen_log2: 0 }.emit();
    let scale = Scale { centre: 0, gain: Scale::UNIT_GAIN }.emit();
    let blocks: Vec<u8> = List::emit(&[Block::Samples]);
    let contents = Contents {
        sampling: Sampling {
            channel_count: widths[0].try_into()?,
            names: &[],
            channels: Records::new(&channel),
            window: 1,
            hop: 1,
            ..trained.sampling
        },
        recipe: Recipe::new(&blocks),
        scales: Records::new(&scale),
        network: Network {
            encoder: Layers::new(&encoder),
            decoder: Layers::new(&decoder),
            code_step: 1.0,
            variational: None,
        },
        scoring: Scoring { terms: List::default(), ..trained.scoring },
        ..trained.clone()
    };
    Ok(build(&contents, VERSION)?)
}

/// A ReLU layer: zero is at −128, so about half of the outputs saturate there.
fn random_layer(rng: &mut ChaCha8Rng, rows: usize, columns: usize) -> IntegerLayer {
    const SHIFT: u8 = 21;
    let weights = Array2::from_shape_simple_fn((rows, columns), || rng.random::<i8>());
    let typical = f64::from(1 << SHIFT) / (64.0 * (columns as f64).sqrt());
    let multipliers: Vec<i16> =
        (0..rows).map(|_| (typical * rng.random_range(1.0..1.5)) as i16).collect();
    let biases = weights.rows().into_iter().zip(&multipliers).map(|(row, &multiplier)| {
        let input_offset: i64 = row.iter().map(|&weight| 128 * i64::from(weight)).sum();
        rng.random_range(-4096..4096) + input_offset - (128 << SHIFT) / i64::from(multiplier)
    });
    let (biases, activation) = (biases.collect(), Activation::Byte);
    IntegerLayer { weights, biases, multipliers, shift: SHIFT, byte_inputs: true, activation }
}
