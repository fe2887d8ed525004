//! The tuned loops round the network against their plain definitions, on random values of every
//! size, at every length and alignment that matters to them.

use bytemuck::cast_slice;
use misfit_core::Status;
use misfit_core::internals::{
    Arena, Centres, Channel, Coded, Limit, Minifloat, Record, Records, Sampling, Scale, Scoring,
    States, Window, energy, furthest, largest, scale_round_centres,
};

const MOST: usize = 64;

pub struct Random(pub u32);

impl Random {
    pub fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.0 ^ self.0 >> 15
    }

    /// Signed values of up to this many bits, of which one in eight is at an end of that range.
    pub fn values<const N: usize>(&mut self, bits: usize) -> [i32; N] {
        core::array::from_fn(|_| {
            let value = match self.next() % 16 {
                0 => i32::MIN,
                1 => i32::MAX,
                _ => self.next() as i32,
            };
            value >> (32 - bits)
        })
    }

    fn halves<const N: usize>(&mut self, bits: usize) -> [i16; N] {
        self.values(bits).map(|value| value as i16)
    }
}

pub fn agree() {
    let random = &mut Random(1);
    for case in 0..5 * MOST {
        let (len, size) = (1 + case % MOST, case / MOST);
        differences(random, len, [2, 6, 12, 15, 16][size], case % 3);
        scaling(random, len, [8, 12, 16, 17, 32][size], case % 3);
        search(random, len, [3, 9, 12, 15, 16][size]);
        limits(random, len, [3, 9, 12, 15, 16][size], case % 4);
        rows(random, len, [4, 12, 15, 17, 30][size]);
        any_floats(random, (case % 241) as i32 - 120);
    }
}

fn differences(random: &mut Random, len: usize, bits: usize, offset: usize) {
    let (a, b): ([i16; MOST + 2], [i16; MOST]) = (random.halves(bits), random.halves(bits));
    let (a, b) = (&a[offset..][..len], &b[..len]);
    let mut sizes = a.iter().zip(b).map(|(a, &b)| u32::from(a.abs_diff(b)));
    assert_eq!(energy(a, b), sizes.clone().map(|size| u64::from(size * size)).sum::<u64>());
    assert_eq!(furthest(a, b), largest(&mut sizes));
}

fn scaling(random: &mut Random, len: usize, bits: usize, offset: usize) {
    let (features, centres): ([i32; MOST], [i32; MOST]) = (random.values(bits), random.values(4));
    let gains: [i32; MOST] = random.values(if len % 4 == 3 { 32 } else { 17 });
    // With a gain of one and no centre, features reach the very ends of the range.
    let gains =
        gains.map(|gain| if len % 4 == 1 { Scale::UNIT_GAIN } else { (gain & i32::MAX).max(1) });
    let centres = if len % 4 == 1 { [0; MOST] } else { centres };
    let mut bytes = [0; 8 * MOST + 2];
    for (record, gain) in bytes[offset..].as_chunks_mut().0.iter_mut().zip(gains) {
        *record = Scale { centre: 0, gain }.emit();
    }
    let shared = len.is_multiple_of(5);
    let scales = Records::new(&bytes[offset..][..if shared { 8 } else { 8 * len }]);
    let (mut scaled, mut expected) = ([7; MOST + 1], [7; MOST + 1]);
    for at in 0..len {
        let gain = gains[if shared { 0 } else { at }];
        expected[at] = Scale { centre: centres[at], gain }.apply(features[at]);
    }
    let in_range = scale_round_centres((&features[..len], 0), (scales, &centres), &mut scaled);
    assert_eq!(scaled, expected);
    assert_eq!(in_range, !expected.contains(&i16::MIN) && !expected.contains(&i16::MAX));
}

fn of_states(records: &[u8]) -> Scoring<'_> {
    Scoring { centres: Centres::States(States { limit_total: 0, records }), ..Scoring::default() }
}

/// One state of random centres, with no features and a weight of one.
fn search(random: &mut Random, len: usize, bits: usize) {
    const CENTRES: usize = 5;
    let (code, origin): ([i16; MOST], [i16; MOST]) = (random.halves(bits), random.halves(bits));
    let records_len = 3 + 2 * len + CENTRES * (3 + len);
    // The term's tag and limit total, its length as a varint, and the state's head.
    let head = [2, 0, records_len as u8 | 0x80, (records_len >> 7) as u8, CENTRES as u8, 0, 0x80];
    let mut term: [u8; 512] = random.values(8).map(|byte| byte as u8);
    term[..7].copy_from_slice(&head);
    term[7..][..2 * len].copy_from_slice(cast_slice(&origin[..len]));
    let term = &term[..4 + records_len];

    let weighted = term[7 + 2 * len..].chunks(3 + len).map(|centre| {
        let squares = code.iter().zip(origin).zip(&centre[3..]).map(|((value, origin), &count)| {
            let position = i64::from(count as i8) << (centre[0] % 8);
            (i64::from(value.saturating_sub(origin)) - position).pow(2) as u64
        });
        let radius = u64::from(Minifloat(centre[2]).value() >> 4);
        (squares.sum::<u64>() + radius * radius) * u64::from(Minifloat(centre[1]).value())
    });
    let scoring = of_states(&term[4..]);
    let (index, least) = weighted.enumerate().min_by_key(|&(_, total)| total).unwrap();
    let (spare, mut nearest) = (&mut [0; MOST], [0; MOST]);
    let found = scoring.measure(&mut Coded::new(&[], &code[..len], spare, &mut []), &[]);
    assert_eq!(found.total, least >> 12);
    found.matched.unwrap().write_code(&mut nearest);
    let centre = &term[7 + 2 * len + index * (3 + len)..][..3 + len];
    for ((value, origin), &count) in nearest.into_iter().zip(origin).zip(&centre[3..]) {
        assert_eq!(value, origin.wrapping_add(i16::from(count as i8) << (centre[0] % 8)));
    }
}

/// One state of random limits, and one centre.
fn limits(random: &mut Random, len: usize, bits: usize, offset: usize) {
    let (features, means): ([i16; MOST], [i16; MOST]) = (random.halves(bits), random.halves(bits));
    // After the state's head come an origin of one value, the limits, and a centre of four bytes.
    let records_len = 3 + 2 + 4 * len + 4;
    let head = [2, 0, records_len as u8 | 0x80, (records_len >> 7) as u8, 1, 0, 0x80];
    let mut room: [u8; 512] = random.values(8).map(|byte| byte as u8);
    let term = &mut room[offset..][..4 + records_len];
    term[..7].copy_from_slice(&head);
    for (limit, mean) in term[9..].chunks_mut(4).zip(&means[..len]) {
        limit[..2].copy_from_slice(&mean.to_le_bytes());
    }
    let limits = term[9..].as_chunks().0.iter().map(Limit::parse);
    let mut sizes = limits.zip(&features[..len]).map(|(limit, &feature)| limit.deviation(feature));
    let scoring = of_states(&term[4..]);
    let (features, spare, unusual) = (&features[..len], &mut [0], &mut [u32::MAX; 2]);
    let unusual = &mut unusual[..len.div_ceil(32)];
    let found =
        scoring.measure(&mut Coded::new(features, &[0], spare, unusual), &[]).matched.unwrap();
    assert_eq!(Some(found.deviation), sizes.clone().max());
    let marks = (0..32 * unusual.len()).map(|at| unusual[at / 32] >> (at % 32) & 1 == 1);
    let expected =
        sizes.clone().map(|size| size >= Limit::UNUSUAL).chain(core::iter::repeat(false));
    assert!(marks.zip(expected).all(|(mark, expected)| mark == expected));
    if found.deviation > Limit::REACHED {
        assert_eq!(found.state.cause(features, unusual), largest(&mut sizes));
    }
}

/// Windows of one sample, in which the last channel stands still.
fn rows(random: &mut Random, len: usize, bits: usize) {
    let channels: [Channel; MOST] = random.values(6).map(|value| Channel {
        offset: value,
        exponent: value as i8,
        frozen_log2: 2,
        lacks_velocity: false,
    });
    let records = channels.map(|channel| channel.emit());
    let sampling = Sampling {
        channel_count: len as u16,
        names: &[],
        channels: Records::new(records[..len].as_flattened()),
        rate_hz: None,
        full_scale: None,
        window: 1,
        hop: 1,
    };
    let mut memory = [-1; 6 * MOST];
    let mut window = Window::new(&sampling, &mut Arena(&mut memory));
    let (mut last, mut repeats) = ([0; MOST], [0; MOST]);
    for row in 0..6 {
        // In quarter steps, so that there are ties.
        let quarters: [i32; MOST] = random.values(bits);
        let mut readings: [f32; MOST] =
            core::array::from_fn(|at| quarters[at] as f32 / 4.0 * channels[at].step());
        readings[len - 1] = 0.0;
        if row == 5 {
            readings[len / 2] = [f32::NAN, f32::NEG_INFINITY][len % 2];
        }
        assert!(window.push(&readings[..len]));
        let mut status = None;
        for (at, found) in window.channels().enumerate().take(if row < 5 { len } else { 0 }) {
            let sample = channels[at].sample(readings[at]);
            assert_eq!(i32::from(found[0]), sample.clamp(i16::MIN.into(), i16::MAX.into()));
            repeats[at] = if found[0] == last[at] { repeats[at] + 1 } else { 1 };
            last[at] = found[0];
            status = status.or((i32::from(found[0]) != sample).then_some(Status::OutOfRange));
        }
        let frozen = repeats.iter().any(|&repeats| repeats >= 4).then_some(Status::Frozen);
        let expected = if row == 5 { Some(Status::Invalid) } else { status.or(frozen) };
        assert_eq!(window.inspect().map(|fault| fault.status), expected);
        window.slide();
    }
}

/// Readings of every size and sign, in a window of one sample of one channel.
fn any_floats(random: &mut Random, exponent: i32) {
    let channel = Channel {
        offset: exponent,
        exponent: exponent as i8,
        frozen_log2: 0,
        lacks_velocity: false,
    };
    let record = channel.emit();
    let sampling = Sampling {
        channel_count: 1,
        names: &[],
        channels: Records::new(&record),
        rate_hz: None,
        full_scale: None,
        window: 1,
        hop: 1,
    };
    let mut memory = [-1; 8];
    let mut window = Window::new(&sampling, &mut Arena(&mut memory));
    for (sign_and_exponent, bits) in random.values::<512>(32).into_iter().enumerate() {
        let reading = f32::from_bits((sign_and_exponent as u32) << 23 | bits as u32 >> 9);
        assert!(window.push(&[reading]));
        let expected = match reading.is_finite() {
            true => i16::try_from(channel.sample(reading)).map_err(|_| Status::OutOfRange),
            false => Err(Status::Invalid),
        };
        let sample = window.channels().next().unwrap()[0];
        assert_eq!(window.inspect().map_or(Ok(sample), |fault| Err(fault.status)), expected);
        window.slide();
    }
}
