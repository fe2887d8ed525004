//! The reader against the schema.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::schema::{Body, Part};
use super::*;
use crate::encoding::Cursor;
use crate::features::Block;
use crate::watch::Bounds;

/// More items than a random body has bytes.
type Sequence<T> = heapless::Vec<T, 160>;

/// A body in a form that is the same whoever read it.
fn canonical<B, P>(mut body: Body<B, P>, blocks: Vec<Block>, mut parts: Vec<Part>) -> String {
    let head = body.variational.as_mut().map(|(layer, _)| layer);
    for layers in [&mut body.encoder.1, &mut body.decoder.1].into_iter().chain(head) {
        layers.padding = &[];
    }
    // Of several parts of one kind, the last counts.
    let kind = |part: &Part| match part {
        Part::ResidualWeight(_) => 0,
        Part::Codebook(_) | Part::States(_) => 1,
        Part::Learned(_) => 2,
        Part::LessonKey(_) => 3,
        Part::BurstWindows(_) => 4,
        Part::Bounds(_) => 5,
        Part::Extrapolates => 6,
        Part::Context(_) => 7,
        Part::Paths(_) => 8,
    };
    parts.reverse();
    parts.sort_by_key(kind);
    parts.dedup_by_key(|part| kind(part));
    parts.retain(|&part| {
        !matches!(part, Part::ResidualWeight(0) | Part::BurstWindows(0) | Part::Bounds(Bounds([])))
    });
    parts.retain(|part| !matches!(part, Part::Context(it) if it.shifts.is_empty()));
    parts.retain(|part| !matches!(part, Part::Paths(it) if it.ends.is_empty()));
    let Body { sampling, scales, code_step, variational, gain, typical, alarm, .. } = &body;
    let layers = (&body.encoder.1, &body.decoder.1, code_step, variational);
    let ending = (gain, typical, alarm, body.trend, body.known_answer, body.notes);
    format!("{:?}", (sampling, blocks, scales, layers, parts, ending))
}

fn ours(bytes: &[u8]) -> Option<(String, [usize; 2], usize)> {
    let mut cursor = Cursor::new(bytes);
    let mut contents = crate::plan::empty().contents;
    let counts = read::body(&mut cursor, &mut contents);
    let body = Body::new(&contents);
    let (blocks, parts) = (body.blocks.iter().collect(), body.parts.iter().collect());
    (!cursor.has_failed()).then(|| (canonical(body, blocks, parts), counts, cursor.rest().len()))
}

fn postcards(bytes: &[u8]) -> Option<(String, [usize; 2], usize)> {
    let (body, rest) =
        postcard::take_from_bytes::<Body<Sequence<Block>, Sequence<Part>>>(bytes).ok()?;
    let (blocks, parts) = (body.blocks.to_vec(), body.parts.to_vec());
    let counts = [body.encoder.0, body.decoder.0];
    Some((canonical(body, blocks, parts), counts, rest.len()))
}

#[test]
fn the_reader_accepts_exactly_what_postcard_accepts() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..60_000 {
        // Mostly zeros and ones, which are valid anywhere, so that every variant turns up.
        let mut bytes = Vec::new();
        while bytes.len() < 120 {
            match random.random_range(0..100) {
                0..3 => bytes.push(random.random()),
                3..9 => bytes.push(random.random_range(2..10)),
                // The start of a varint that is longer than it need be, or than it may be.
                9..13 => {
                    bytes.push(0x80 | random.random_range(0..2));
                    bytes.extend(vec![0x80; random.random_range(0..10)]);
                }
                _ => bytes.push(random.random_range(0..2)),
            }
        }
        let expected = postcards(&bytes);
        assert_eq!(ours(&bytes), expected, "{bytes:x?}");
        match expected {
            Some((.., rest)) => {
                assert_eq!(ours(&bytes[..bytes.len() - rest - 1]), None);
                accepted += 1;
            }
            None => refused += 1,
        }
    }
    assert!(accepted > 2000 && refused > 2000, "{accepted} and {refused}");
}
