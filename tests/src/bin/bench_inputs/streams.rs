//! Models that `misfit train` makes of signals, each with a normal and an anomalous stream.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use bytemuck::cast_slice;
use misfit_core::link::Range;
use misfit_core::{Detector, Model};
use misfit_tests::signals::{csv, noise};
use misfit_tests::{Scratch, example};

use crate::Case;

/// The example recordings have three decimals. The made-up sound gets as many.
const RANGE: Range = Range { full_scale: None, micros_per_count: 1000.0 };
const WINDOW: usize = 256;
const RATE_HZ: usize = 16_000;

/// Three axes of the example recordings. A stream is one whole window.
pub fn vibration(cpu: &str) -> Result<Vec<Case>> {
    let scratch = Scratch::default();
    let streams = [windows(&example("test/normal"))?, windows(&example("test/anomaly"))?];
    let train = format!("train wrist/train --columns ax,ay,az --window {WINDOW} --cpu {cpu}");
    let make = |flags| inputs(&trained(&scratch, &format!("{train} {flags}")), 0, &streams);
    let peers_shape = make("--centres 16")?;
    Ok(vec![
        ("vibration", "wired", peers_shape.clone()),
        ("vibration-singly", "singly", peers_shape.clone()),
        ("wake", "wake", peers_shape.clone()),
        ("wake-parsed", "wake", peers_shape),
        ("vibration-default", "wired", make("")?),
    ])
}

/// A made-up hum. A stream is one second, after enough to be in full flow.
pub fn sound(cpu: &str) -> Result<Vec<Case>> {
    const LEAD_IN: usize = 2560;
    let scratch = Scratch::default();
    let readings = hum(12 * RATE_HZ, 0.0, 0).into_iter().map(|count| [f64::from(count) / 1e3]);
    scratch.write("hum.csv", csv("microphone", readings));
    let streams = [0.0, 400.0]
        .map(|whine| Vec::from_iter((1..9).map(|seed| hum(LEAD_IN + RATE_HZ, whine, seed))));
    let train = format!("train hum.csv --rate {RATE_HZ} --cpu {cpu}");
    let make = |flags| inputs(&trained(&scratch, &format!("{train} {flags}")), LEAD_IN, &streams);
    Ok(vec![
        ("sound", "blocks", make("--features mel --bands 32 --window 2560 --hop 1536")?),
        ("sound-default", "blocks", make("")?),
    ])
}

fn trained(scratch: &Scratch, command: &str) -> Vec<u8> {
    scratch.run(&format!("{command} -o model.misfit"));
    scratch.read("model.misfit")
}

/// The model, the size of a count and the counts that go untimed. Then the first of the normal
/// streams that ends on a normal verdict, with that score, and the same for the anomalous ones.
fn inputs(file: &[u8], lead_in: usize, streams: &[Vec<Vec<i16>>; 2]) -> Result<Vec<Vec<u8>>> {
    let model = Model::parse(file)?;
    let settings = [RANGE.micros_per_count.to_bits(), lead_in as u32];
    let mut inputs = vec![file.to_vec(), cast_slice(&settings).to_vec()];
    for (streams, anomalous) in streams.iter().zip([false, true]) {
        let mut judged = streams.iter().filter_map(|counts| {
            let mut memory = vec![0; model.ram_bytes()];
            let mut detector = Detector::new(&model, &mut memory).ok()?;
            detector.set_range(RANGE).ok()?;
            let mut rest = &counts[..];
            Some((counts, std::iter::from_fn(|| detector.push_block_i16(&mut rest)).last()?))
        });
        let (counts, verdict) = (judged.find(|(_, verdict)| verdict.anomalous == anomalous))
            .context("no stream ends on the wanted verdict")?;
        inputs.extend([cast_slice(counts).to_vec(), verdict.score.to_bits().to_le_bytes().into()]);
    }
    Ok(inputs)
}

/// The first window of each recording: the three accelerations, which follow the time, in counts.
fn windows(folder: &Path) -> Result<Vec<Vec<i16>>> {
    let mut paths = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let window = |path| {
        let text = fs::read_to_string(path)?;
        let rows = text.lines().skip(1).take(WINDOW);
        let cells = rows.flat_map(|line| line.split(',').skip(1).take(3));
        cells.map(|cell| Ok((cell.parse::<f32>()? / RANGE.value(1)).round() as i16)).collect()
    };
    paths.iter().map(window).collect()
}

/// Counts of a 100 Hz hum and its harmonics over noise, with a `whine` of this amplitude at 3 kHz.
fn hum(samples: usize, whine: f64, seed: u64) -> Vec<i16> {
    let mut noise = noise(seed);
    let sample = |index| {
        let tone = |hz: f64| (TAU * hz * index as f64 / RATE_HZ as f64).sin();
        let harmonics: f64 = [1.0, 2.0, 3.0, 5.0].iter().map(|n| tone(100.0 * n) / n).sum();
        (2000.0 * harmonics + whine * tone(3000.0) + 300.0 * noise()).round() as i16
    };
    (0..samples).map(sample).collect()
}
