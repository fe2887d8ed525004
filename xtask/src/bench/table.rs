//! The figures beside those of Arm's own libraries, as Markdown.

use super::footprint::Footprint;
use super::speed::Speed;

/// Modelled cycles, or instructions on the Cortex-M55. `docs/performance.md` says how they were taken.
const BASELINES: [(&str, &str, u64, &str); 14] = [
    ("m0", "tiny", 20_133, "CMSIS-NN"),
    ("m0", "small", 177_044, "CMSIS-NN"),
    ("m0", "mlperf", 2_191_802, "CMSIS-NN"),
    ("m0", "fft256", 43_010, "CMSIS-DSP q15"),
    ("m0", "fft1024", 206_914, "CMSIS-DSP q15"),
    ("m4", "tiny", 7_260, "CMSIS-NN"),
    ("m4", "small", 59_340, "CMSIS-NN"),
    ("m4", "mlperf", 719_712, "CMSIS-NN"),
    ("m4", "fft256", 17_203, "CMSIS-DSP f32"),
    ("m4", "fft1024", 69_526, "CMSIS-DSP f32"),
    ("m4", "vibration", 51_609, "three f32 FFTs"),
    ("m55", "tiny", 1_456, "CMSIS-NN"),
    ("m55", "small", 6_268, "CMSIS-NN"),
    ("m55", "mlperf", 60_318, "CMSIS-NN"),
];

pub fn print(speeds: &[Speed], footprints: &[Footprint]) {
    println!(
        "| CPU | name      | instructions | modelled cycles | baseline                 | speed-up |"
    );
    println!(
        "| --- | --------- | -----------: | --------------: | -----------------------: | -------: |"
    );
    for Speed { name, cpu, count, .. } in speeds {
        let instructions = grouped(count.instructions);
        let cycles = count.cycles.map(grouped).unwrap_or_default();
        let baseline = BASELINES.iter().find(|row| (row.0, row.1) == (cpu, name));
        let (baseline, ratio) = baseline.map_or_else(Default::default, |&(_, _, cost, peer)| {
            let ratio = cost as f64 / count.cycles.unwrap_or(count.instructions) as f64;
            (format!("{peer} {:>9}", grouped(cost)), format!("{ratio:.2}×"))
        });
        println!(
            "| {cpu:3} | {name:9} | {instructions:>12} | {cycles:>15} | {baseline:>24} | {ratio:>8} |"
        );
    }

    let line = |first: &str, cell: &dyn Fn(&Footprint) -> String| {
        let cells: String = footprints.iter().map(|cpu| format!(" {:>6} |", cell(cpu))).collect();
        println!("| {first:18} |{cells}");
    };
    println!();
    line("bytes", &|footprint| footprint.cpu.into());
    line(&"-".repeat(18), &|_| "-----:".into());
    for (index, (name, _)) in footprints[0].sizes.iter().enumerate() {
        line(name, &|footprint| grouped(footprint.sizes[index].1));
    }
}

fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
