//! Blocks of counts against the floats that a capture of them is read as.

#![cfg(all(feature = "link", feature = "internals", feature = "stats", feature = "spectrum"))]

use misfit_core::internals::{Arena, Channel, Record, Records, Sampling, Window};
use misfit_core::link::Range;
use misfit_core::{Detector, Error, Model, Status, Verdict, include_model};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The LSM303AGR's four ranges, the LSM303DLHC's, a count of 2⁻¹⁴ g, and two of a replayed file.
const MICROS: [f32; 8] = [3900.0, 7820.0, 15630.0, 46900.0, 1000.0, 61.035156, 1.0, 1e5];

/// How many of `counts` give another sample in blocks than as floats.
fn differences(range: Range, channel: Channel, counts: &[i32]) -> usize {
    const LENGTH: u16 = 4096;
    let record = channel.emit();
    let sampling = Sampling {
        channel_count: 1,
        names: &[],
        channels: Records::new(&record),
        rate_hz: None,
        full_scale: None,
        window: LENGTH,
        hop: LENGTH.into(),
    };
    let mut memory = vec![0; Window::words(&sampling)];
    let mut window = Window::new(&sampling, &mut Arena(&mut memory));
    window.set_count_sizes(|_| Some(range.count_size())).unwrap();
    let mut differences = 0;
    for block in counts.chunks_exact(LENGTH.into()) {
        window.clear();
        assert!(window.push_block(&mut { block }, &window.own_columns()));
        let mut in_range = true;
        for (&sample, &count) in window.channels().next().unwrap().iter().zip(block) {
            let expected = channel.sample(range.value(count));
            in_range &= i16::try_from(expected).is_ok();
            differences += usize::from(i32::from(sample) != expected.clamp(-32_768, 32_767));
        }
        differences += usize::from(window.inspect().is_none() != in_range);
    }
    differences
}

#[test]
fn every_16_bit_count_gives_the_sample_of_its_float() {
    let counts = Vec::from_iter(-32_768..32_768);
    for micros_per_count in MICROS {
        let range = Range { full_scale: None, micros_per_count };
        // From 2¹⁶ steps a count, which leaves one count in range, to 2¹² counts a step.
        let of_a_count = range.value(1).log2().round() as i8;
        for exponent in of_a_count - 16..=of_a_count + 12 {
            for offset in [0, -250_000] {
                let channel = Channel { offset, exponent, frozen_log2: 0, lacks_velocity: false };
                assert_eq!(differences(range, channel, &counts), 0, "{range:?} {channel:?}");
            }
        }
    }
}

#[test]
fn so_do_32_bit_counts_at_any_size() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..500 {
        let micros_per_count = random.random_range(-10.0..20.0f32).exp2();
        let range = Range { full_scale: None, micros_per_count };
        let exponent = range.value(1).log2() as i8 + random.random_range(-8..14);
        let offset = random.random::<i32>() >> random.random_range(17..32);
        let channel = Channel { offset, exponent, frozen_log2: 0, lacks_velocity: false };
        let mut count =
            || (channel.reading(random.random_range(-33e3..33e3)) / range.value(1)) as i32;
        let counts = Vec::from_iter((0..4096).map(|_| count()));
        assert_eq!(differences(range, channel, &counts), 0, "{range:?} {channel:?}");
    }
}

const RANGE: Range = Range { full_scale: None, micros_per_count: 3900.0 };

/// The verdicts that `push` gives for `rows` in blocks of 25, with a gap before the twentieth.
fn verdicts<T, const N: usize>(
    rows: &[[T; N]],
    push: impl Fn(&mut Detector, &mut &[T]) -> Option<Verdict>,
) -> Vec<Verdict> {
    let model = Model::parse(include_model!("../src/pump.misfit")).unwrap();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    let too_large = Range { micros_per_count: 1e30, ..RANGE };
    assert_eq!(detector.set_range(too_large), Err(Error::BadCountSize));
    detector.set_range(RANGE).unwrap();
    let mut verdicts = Vec::new();
    for (index, block) in rows.chunks(25).enumerate() {
        if index == 19 {
            detector.gap();
        }
        let mut block = block.as_flattened();
        verdicts.extend(std::iter::from_fn(|| push(&mut detector, &mut block)));
        assert!(block.is_empty());
    }
    verdicts
}

/// Samples of a sensor with four channels, and one wild count.
fn sensor_rows() -> Vec<[i16; 4]> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut rows =
        Vec::from_iter((0..3000).map(|_| [(); 4].map(|()| random.random_range(-99..99))));
    rows[2000][0] = i16::MAX;
    rows
}

#[test]
fn wired_blocks_give_the_verdicts_of_their_floats() {
    let rows = sensor_rows();
    let floats = rows.iter().map(|row| [3, 0, 2].map(|column| RANGE.value(row[column].into())));
    let expected = verdicts(&Vec::from_iter(floats), |detector, block| {
        std::iter::from_fn(|| block.split_off(..3)).find_map(|sample| detector.push(sample))
    });
    for status in [Status::Ok, Status::Gap, Status::OutOfRange] {
        assert!(expected.iter().any(|verdict| verdict.status == status), "{status:?}");
    }
    assert_eq!(verdicts(&rows, |it, block| it.push_wired(block, 4, &[3, 0, 2])), expected);
    let wide = Vec::from_iter(rows.iter().map(|row| row.map(i32::from)));
    assert_eq!(verdicts(&wide, |it, block| it.push_wired(block, 4, &[3, 0, 2])), expected);
}

#[test]
fn wiring_that_does_not_suit_is_never_normal() {
    for (stride, channels) in [(4, &[0, 1][..]), (4, &[0, 1, 2, 3]), (4, &[0, 1, 4]), (0, &[0; 3])]
    {
        let all = verdicts(&sensor_rows(), |it, block| it.push_wired(block, stride, channels));
        let refused = |verdict: &Verdict| matches!(verdict.status, Status::Invalid | Status::Gap);
        assert!(all.len() > 1 && all.iter().all(refused), "{stride} {channels:?}");
    }
}

#[test]
fn blocks_of_16_bits_give_the_verdicts_of_32() {
    let rows = Vec::from_iter(sensor_rows().into_iter().map(|[x, y, z, _]| [x, y, z]));
    let wide = Vec::from_iter(rows.iter().map(|row| row.map(i32::from)));
    let expected = verdicts(&wide, |detector, block| detector.push_block(block));
    assert!(expected.iter().any(|verdict| verdict.status == Status::Ok));
    assert_eq!(verdicts(&rows, |detector, block| detector.push_block_i16(block)), expected);
}
