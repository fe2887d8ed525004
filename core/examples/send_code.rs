//! A device sends each window's code in place of the window, and the host decodes it.
//!
//! ```sh
//! cargo run -p misfit-core --example send_code -- MODEL RECORDING.csv
//! ```
//!
//! The recording has a header, and its last columns are the model's channels.

use std::error::Error;
use std::{env, fs};

use misfit_core::{Detector, Model};

/// The device's half: a packet of two bytes for each value of the code, when a window is complete.
fn sense(detector: &mut Detector, sample: &[f32]) -> Option<Vec<u8>> {
    detector.push(sample)?;
    Some(detector.code().iter().flat_map(|value| value.to_le_bytes()).collect())
}

/// The host's half: the window's features, from the packet and the same model file.
fn receive(
    detector: &mut Detector,
    packet: &[u8],
    features: &mut [f32],
) -> Result<(), misfit_core::Error> {
    let code: Vec<i16> = packet.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
    detector.decode(&code, features)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, recording] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: send_code MODEL RECORDING.csv".into());
    };
    let file = fs::read(model)?;
    let model = Model::parse(&file)?;
    let [mut device_memory, mut host_memory] = [(); 2].map(|()| vec![0; model.ram_bytes()]);
    let mut device = Detector::new(&model, &mut device_memory)?;
    let mut host = Detector::new(&model, &mut host_memory)?;
    let [mut sensed, mut received] = [(); 2].map(|()| vec![0.0; model.feature_count()]);

    for line in fs::read_to_string(recording)?.lines().skip(1) {
        let row = line.split(',').map(str::parse).collect::<Result<Vec<f32>, _>>()?;
        let sample = &row[row.len().saturating_sub(model.channel_count())..];
        let Some(packet) = sense(&mut device, sample) else { continue };
        receive(&mut host, &packet, &mut received)?;

        device.features(&mut sensed)?;
        let squares: f32 = sensed.iter().zip(&received).map(|(a, b)| (a - b).powi(2)).sum();
        let (error, window_bytes) =
            ((squares / sensed.len() as f32).sqrt(), 2 * model.window() * sample.len());
        println!("{} bytes in place of {window_bytes}, RMS error {error:.3}", packet.len());
    }
    Ok(())
}
