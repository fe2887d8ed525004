//! Every kind of model through every operation: on the command line, and on every CPU under QEMU.

#[path = "../../device/src/bin/checks/coding.rs"]
mod transcript;

use std::io::Cursor;

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, noise, vibration};
use ndarray::{Array2, Axis, s};
use xtask::bench::Image;
use xtask::cross::Cpu;

const KINDS: [&str; 6] = ["pca", "svd", "ae", "dae", "cae", "vae"];

/// Five sensors in different units that follow two hidden causes.
fn plant(rows: usize, seed: u64) -> Array2<f64> {
    let mut noise = noise(seed);
    let row = |_| {
        let (a, b) = (noise(), noise());
        [20.0 + 3.0 * a, 9.0 * b, 5.0 * (a + b) - 40.0, 2.0 * (a - b), 30.0 + 4.0 * b]
            .map(|reading| reading + 0.1 * noise())
    };
    Array2::from(Vec::from_iter((0..rows).map(row)))
}

/// 6 × 8 images, each of a bright blob somewhere along the middle.
fn blobs(count: usize, seed: u64) -> Array2<f64> {
    let mut noise = noise(seed);
    let centres = Vec::from_iter((0..count).map(|_| 3.5 + 2.5 * noise().tanh()));
    Array2::from_shape_fn((count, 48), |(image, pixel)| {
        let (down, across) = ((pixel / 8) as f64 - 2.5, (pixel % 8) as f64 - centres[image]);
        (300.0 * (-(down * down + across * across) / 3.0).exp()).min(255.0).round()
    })
}

fn idx(images: &Array2<f64>) -> Vec<u8> {
    let header = [0x803, images.nrows() as u32, 6, 8].map(u32::to_be_bytes).concat();
    header.into_iter().chain(images.iter().map(|&pixel| pixel as u8)).collect()
}

fn text(header: &str, rows: &Array2<f64>) -> String {
    csv(header, rows.rows().into_iter().map(|row| row.to_vec()))
}

/// `plant.csv` and `blobs.idx` to train on, and `new.csv` and `new.idx` from seed 1.
fn with_data() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("plant.csv", text("a,b,c,d,e", &plant(400, 0)));
    scratch.write("new.csv", text("a,b,c,d,e", &plant(50, 1)));
    scratch.write("blobs.idx", idx(&blobs(400, 0)));
    scratch.write("new.idx", idx(&blobs(10, 1)));
    scratch
}

fn array(scratch: &Scratch, command: &str) -> Array2<f64> {
    scratch.run(&format!("{command} -o out.npy"));
    let file = scratch.read("out.npy");
    let (header, data) = file.split_at(10 + usize::from(u16::from_le_bytes([file[8], file[9]])));
    let shape = str::from_utf8(&header[10..]).unwrap().split(['(', ')']).nth(1).unwrap();
    let (rows, columns) = shape.trim_end_matches(", ").split_once(", ").unwrap();
    let values = data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect();
    Array2::from_shape_vec((rows.parse().unwrap(), columns.parse().unwrap()), values).unwrap()
}

fn picture(scratch: &Scratch, command: &str) -> Array2<f64> {
    scratch.run(&format!("{command} -o out.png"));
    let mut png = png::Decoder::new(Cursor::new(scratch.read("out.png"))).read_info().unwrap();
    let mut greys = Array2::zeros((png.info().height as usize, png.info().width as usize));
    png.next_frame(greys.as_slice_mut().unwrap()).unwrap();
    greys.mapv(f64::from)
}

fn rms(difference: Array2<f64>) -> f64 {
    difference.pow2().mean().unwrap().sqrt()
}

#[test]
fn every_kind_reconstructs_in_the_inputs_units_and_decodes_its_own_codes() {
    let scratch = with_data();
    for kind in KINDS {
        // Uncentred data needs a direction more, for its mean.
        let layers = match kind {
            "pca" => "2",
            "svd" => "3",
            _ => "16,2",
        };
        scratch.run(&format!("train plant.csv --kind {kind} --layers {layers} --epochs 100 -o m"));
        assert_eq!(scratch.json("inspect m --json")["kind"], kind);
        let reconstructed = array(&scratch, "reconstruct m new.csv");
        let error = rms(&reconstructed - plant(50, 1));
        assert!(error < 0.8, "{kind}: {error}, where the readings' deviation is 5.7");
        for codes in ["codes.csv", "codes.npy"] {
            scratch.run(&format!("encode m new.csv -o {codes}"));
            assert_eq!(array(&scratch, &format!("decode m {codes}")), reconstructed, "{kind}");
        }
    }
}

#[test]
fn fewer_examples_than_features_are_enough() {
    let (scratch, mut noise) = (Scratch::default(), noise(0));
    let mut rows = |count| Array2::from_shape_simple_fn((count, 60), &mut noise);
    let header = Vec::from_iter((0..60).map(|column| format!("s{column}"))).join(",");
    scratch.write("few.csv", text(&header, &rows(12)));
    scratch.write("far.csv", text(&header, &(rows(1) * 5.0)));
    for kind in KINDS.into_iter().chain(["pca --variance 1"]) {
        scratch.run(&format!("train few.csv --kind {kind} --epochs 20 -o m"));
        assert!(scratch.score("m far.csv")[0].anomaly, "{kind}");
    }
}

#[test]
fn a_signal_has_one_row_a_window_under_its_features_names() {
    let scratch = Scratch::default();
    scratch.write("fan.csv", csv("x,y,z", vibration(6400, 30.0, 0)));
    scratch.run("train fan.csv --rate 200 --window 64 --hop 64 --kind pca --layers 3 -o m");
    let codes = scratch.run("encode m fan.csv").stdout;
    assert!(codes.starts_with("code_1,code_2,code_3\n"));
    assert_eq!(codes.lines().count(), 101);
    let features = scratch.run("reconstruct m fan.csv").stdout;
    assert!(features.lines().next().unwrap().contains("z RMS"));
    assert_eq!(features.lines().count(), 101);
}

#[test]
fn a_missing_reading_keeps_its_row_and_a_far_code_is_reported() {
    let scratch = with_data();
    scratch.run("train plant.csv --kind pca --layers 2 -o m");
    scratch.write("holed.csv", "a,b,c,d,e\n20,0,-40,0,30\n20,nan,-40,0,30\n20,0,-40,0,30\n");
    scratch.run("encode m holed.csv -o codes.csv");
    let missing = array(&scratch, "decode m codes.csv").mapv(f64::is_nan);
    assert_eq!(missing.column(4).to_vec(), [false, true, false]);
    scratch.write("far.csv", "0,0\n30000,0\n");
    assert!(scratch.run("decode m far.csv").stderr.contains("clipped 1 code"));
    scratch.write("long.csv", "0,0,0\n0,0,0\n");
    assert!(scratch.fail("decode m long.csv").ends_with("choose them with --columns\n"));
}

#[test]
fn a_variational_model_generates_data_like_its_own() {
    let scratch = with_data();
    scratch.run("train plant.csv --kind vae --layers 2 -o m");
    let [mean, sampled] =
        ["", "--sample"].map(|flag| array(&scratch, &format!("generate m -n 2000 {flag}")));
    let data = plant(400, 0);
    let deviations = data.std_axis(Axis(0), 0.0);
    let shift = mean.mean_axis(Axis(0)).unwrap() - data.mean_axis(Axis(0)).unwrap();
    assert!((shift / &deviations).iter().all(|shift| shift.abs() < 0.2));
    let spread = mean.std_axis(Axis(0), 0.0) / deviations;
    assert!(spread.iter().all(|spread| (0.9..1.1).contains(spread)), "{spread}");
    let scatter = rms(&sampled - &mean);
    assert!((0.05..0.3).contains(&scatter), "{scatter}, where the data's noise is 0.1");

    assert_eq!(array(&scratch, "generate m -n 3 --seed 0"), mean.slice(s![..3, ..]));
    assert_ne!(array(&scratch, "generate m -n 3 --seed 1"), mean.slice(s![..3, ..]));

    let posterior = array(&scratch, "encode m new.csv --spread");
    assert_eq!(posterior.slice(s![.., ..2]), array(&scratch, "encode m new.csv"));
    assert!(posterior.slice(s![.., 2..]).iter().all(|spread| (0.005..0.1).contains(spread)));
    scratch.run("encode m new.csv --spread -o codes.csv");
    assert_eq!(array(&scratch, "decode m codes.csv"), array(&scratch, "reconstruct m new.csv"));
}

#[test]
fn images_are_denoised_and_drawn_under_their_inputs() {
    let scratch = with_data();
    scratch.run("train blobs.idx --kind dae --layers 16,2 --epochs 150 -o m");
    let (clean, mut noise) = (blobs(10, 1), noise(2));
    let noisy = clean.mapv(|pixel| (pixel + 76.0 * noise()).clamp(0.0, 255.0).round());
    scratch.write("noisy.idx", idx(&noisy));
    let denoised = array(&scratch, "reconstruct m noisy.idx");
    assert!(rms(&denoised - &clean) < 0.4 * rms(&noisy - &clean));

    let grid = picture(&scratch, "reconstruct m noisy.idx");
    assert_eq!(grid.dim(), (12, 10 * 9 - 1));
    let second = |top: usize| grid.slice(s![top..top + 6, 9..17]).flatten().into_owned();
    assert_eq!(second(0), noisy.row(1));
    assert!((second(6) - denoised.row(1)).iter().all(|difference| difference.abs() < 0.6));
}

#[test]
fn a_bernoulli_decoder_samples_black_and_white() {
    let scratch = with_data();
    scratch.run("train blobs.idx --kind vae --layers 16,1 --epochs 50 -o m");
    let pixels = array(&scratch, "generate m -n 25 --sample").round();
    assert!(pixels.iter().all(|&pixel| pixel == 0.0 || pixel == 255.0));
    assert!((pixels.mean().unwrap() / blobs(400, 0).mean().unwrap() - 1.0).abs() < 0.2);
    assert_eq!(picture(&scratch, "generate m -n 25").dim(), (5 * 7 - 1, 5 * 9 - 1));
}

#[test]
fn what_cannot_be_done_names_its_cause_and_writes_nothing() {
    let scratch = with_data();
    scratch.run("train plant.csv --kind pca --layers 2 -o m");
    for (command, cause) in [
        ("generate m -n 1 -o out.csv", "--kind vae"),
        ("encode m new.csv --spread -o out.csv", "--kind vae"),
        ("reconstruct m new.csv -o out.png", "not images"),
        ("reconstruct m new.csv -o out.jpg", ".npy"),
        ("decode m new.csv -o out.csv", "code_1"),
        ("train plant.csv --output sigmoid -o out.csv", "reaches only 0 to 1"),
        ("train plant.csv --contraction 1e30 -o out.csv", "diverged"),
    ] {
        let message = scratch.fail(command);
        assert!(message.contains(cause), "{command}: {message}");
        assert!(!scratch.path(command.rsplit(' ').next().unwrap()).exists(), "{command}");
    }
    assert!(scratch.fail("reconstruct m new.csv -o new.csv").contains("also an input"));
}

#[test]
fn every_kind_and_operation_gives_the_hosts_bits_on_every_cpu() {
    let scratch = with_data();
    scratch.write("fan.csv", csv("x,y,z", vibration(3200, 30.0, 0)));
    let (table, images) = (plant(3, 1), blobs(3, 1));
    let signal = Array2::from(vibration(128, 41.0, 1));
    let models = [
        ("plant.csv --kind pca", &table),
        ("plant.csv --kind svd", &table),
        ("plant.csv --kind ae --layers 9 --activation tanh", &table),
        ("plant.csv --kind cae --layers 7,5,3 --activation sigmoid", &table),
        ("plant.csv --kind vae --layers 7,2", &table),
        ("blobs.idx --kind dae --layers 9,3 --output relu", &images),
        ("blobs.idx --kind vae --layers 9,3", &images),
        ("fan.csv --rate 200 --window 64 --kind vae --layers 9,3", &signal),
    ];
    for cpu in Cpu::TESTED {
        let (mut inputs, mut expected) = (Vec::new(), String::new());
        for (flags, readings) in models {
            scratch.run(&format!("train {flags} --epochs 10 --cpu {} -o m", cpu.packing().name()));
            let readings = Vec::from_iter(readings.iter().map(|&reading| reading as f32));
            transcript::write(&scratch.read("m"), &readings, &mut expected).unwrap();
            inputs.extend([scratch.read("m"), bytemuck::cast_slice(&readings).to_vec()]);
        }
        assert_eq!(expected.matches("\nreconstruct [").count(), 8 * 3);
        assert_eq!(expected.matches("\nsample [").count(), 3 * 3);
        assert_eq!(Image::check("coding", cpu, &inputs).unwrap(), expected, "{}", cpu.name());
    }
}
