//! Damaged and hostile data: refused with a reason, or else harmless.

#[path = "../../fuzz/src/lib.rs"]
mod fuzz;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use misfit_core::internals::{self, CRC_LEN, HEADER_LEN};
use misfit_core::{Error, Model};
use misfit_tests::Scratch;
use misfit_trainer::model::ModelFile;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const DATA: &str = "wrist/test/normal/pendulum_person10_right.csv";

/// Small models with every front end, kind of network and weight layout.
static MODELS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let scratch = Scratch::default();
    let train = |flags| {
        scratch.run(&format!("train wrist/train {flags} -o model"));
        scratch.read("model")
    };
    let imported = fixtures("models/imported", &["misfit"]).unwrap().into_iter();
    let imported = imported.map(|path| std::fs::read(path).unwrap());
    include_str!("../../fuzz/seeds/models.txt").lines().map(train).chain(imported).collect()
});

fn flipped(file: &[u8], bit: usize) -> Vec<u8> {
    let mut file = file.to_vec();
    file[bit / 8] ^= 1 << (bit % 8);
    file
}

/// A few runs of bytes replaced, mostly by the ends of a number's range.
fn mutated(bytes: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let ends: [&[u8]; 7] =
        [&[0], &[1], &[0x7f], &[0xff; 4], &[0, 0x80], &[0, 0, 0, 0x80], &[0xff, 0xff, 0xff, 0x7f]];
    let mut bytes = bytes.to_vec();
    for _ in 0..random.random_range(1..4) {
        let noise = [random.random()];
        let piece = if random.random() { ends.choose(random).unwrap() } else { &noise[..] };
        let start = random.random_range(0..=bytes.len());
        let replaced = if random.random_bool(0.9) { piece.len() } else { 0 };
        bytes.splice(start..bytes.len().min(start + replaced), piece.iter().copied());
    }
    bytes
}

#[test]
fn every_flipped_bit_is_refused() {
    for file in &*MODELS {
        for bit in 0..file.len() * 8 {
            let error = Model::parse(&flipped(file, bit)).unwrap_err();
            let expected = match bit / 8 {
                0..4 => error == Error::NotAModel,
                4..6 => matches!(error, Error::UnknownVersion { .. }),
                6..HEADER_LEN => matches!(error, Error::Truncated { .. } | Error::Damaged),
                _ => error == Error::Damaged,
            };
            assert!(expected, "bit {bit}: {error}");
        }
    }
}

#[test]
fn every_truncation_is_refused() {
    for file in &*MODELS {
        for len in 0..file.len() {
            let expected = match len {
                0 => Error::NotAModel,
                1..HEADER_LEN => Error::Truncated { needed: HEADER_LEN + CRC_LEN },
                _ => Error::Truncated { needed: file.len() },
            };
            assert_eq!(Model::parse(&file[..len]).unwrap_err(), expected);

            let mut resealed = [&file[..len.clamp(HEADER_LEN, file.len() - 5)], &[0; 4]].concat();
            internals::seal(&mut resealed);
            assert_eq!(Model::parse(&resealed).unwrap_err(), Error::Malformed);
        }
    }
}

#[test]
fn commands_name_the_damaged_file_and_print_no_result() {
    let (scratch, file) = (Scratch::default(), &MODELS[0]);
    let places = (0..=HEADER_LEN).chain((0..file.len()).rev().step_by(97));
    let harmed = places.flat_map(|at| [file[..at].to_vec(), flipped(file, at * 8 + at % 8)]);
    let commands = ["inspect bad", &format!("score bad {DATA}"), "export bad --c out"];
    for (bytes, command) in harmed.zip(commands.iter().cycle()) {
        scratch.write("bad", &bytes);
        let outcome = scratch.try_run(command);
        let message = format!("error: bad: {}; ", Model::parse(&bytes).unwrap_err());
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), ""));
        assert!(outcome.stderr.starts_with(&message), "{}", outcome.stderr);
    }
    assert!(!scratch.path("out").exists());
}

#[test]
fn whatever_parses_with_a_repaired_crc_runs() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    for file in &*MODELS {
        assert!(fuzz::model::exercise(file));
        let accepted = (0..1000).filter(|_| fuzz::model::exercise(&mutated(file, random))).count();
        assert!((100..1000).contains(&accepted), "{accepted} were accepted");
    }
}

#[test]
fn commands_survive_whatever_the_host_accepts() {
    let (scratch, random) = (Scratch::default(), &mut ChaCha8Rng::seed_from_u64(2));
    for file in &*MODELS {
        // Only the host reads the notes, which end the file, so they get half of the harm.
        let notes = file.len() - ModelFile::new(file.clone()).unwrap().contents().notes.len();
        for start in [0, notes - CRC_LEN].repeat(3) {
            let accepted = std::iter::repeat_with(|| {
                let mut bytes = [&file[..start], &mutated(&file[start..], random)].concat();
                internals::seal(&mut bytes);
                ModelFile::new(bytes).ok()
            });
            scratch.write("odd", accepted.take(10_000).flatten().next().unwrap().bytes());
            for command in ["inspect odd", "inspect odd --json", "export odd --c out"] {
                scratch.run(command);
            }
            let tune = format!("tune odd {DATA} --false-alarms 0.1 -o tuned");
            for command in [format!("score odd {DATA}"), tune] {
                let outcome = scratch.try_run(&command);
                assert!(matches!(outcome.status, Some(0 | 1)), "{command}: {}", outcome.stderr);
            }
        }
    }
}

#[test]
fn the_link_survives_any_bytes() {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    // Each body that is understood becomes a seed, which is how the deeper messages are reached.
    let mut seeds = vec![vec![0]];
    for _ in 0..20_000 {
        let bytes = mutated(seeds.choose(random).unwrap(), random);
        if fuzz::link::exercise(&bytes) && !seeds.contains(&bytes) {
            seeds.push(bytes);
        }
    }
    assert!(seeds.len() > 1000, "only {} bodies were understood", seeds.len());
}

#[test]
fn the_readers_survive_any_bytes() -> std::io::Result<()> {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    let mut accepted = 0;
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds/reader");
    let paths = std::fs::read_dir(folder)?.map(|entry| entry.unwrap().path());
    for path in BTreeSet::from_iter(paths) {
        let seed = std::fs::read(path)?;
        fuzz::reader::exercise(&seed);
        accepted += (0..100).filter(|_| fuzz::reader::exercise(&mutated(&seed, random))).count();
    }
    assert!(accepted > 200, "only {accepted} files were read");
    Ok(())
}

#[test]
fn the_importers_survive_any_bytes() -> std::io::Result<()> {
    let (random, mut accepted) = (&mut ChaCha8Rng::seed_from_u64(5), 0);
    for folder in ["import", "import/shapes"] {
        for path in fixtures(folder, &["onnx", "tflite"])? {
            let seed = std::fs::read(path)?;
            assert!(!fuzz::network::exercise(&seed[..seed.len() / 2]));
            // Neither format has a checksum, so some damage passes.
            accepted +=
                (0..40).filter(|_| fuzz::network::exercise(&mutated(&seed, random))).count();
        }
    }
    assert!(accepted > 200, "only {accepted} networks were read");
    Ok(())
}

fn fixtures(folder: &str, extensions: &[&str]) -> std::io::Result<BTreeSet<PathBuf>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder);
    let paths = std::fs::read_dir(folder)?.map(|entry| entry.unwrap().path());
    let is_wanted =
        |path: &PathBuf| extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
    Ok(paths.filter(is_wanted).collect())
}
