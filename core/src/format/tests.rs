//! The reader against the schema.

use core::fmt::Debug;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;

use super::schema::Body;
use super::*;
use crate::encoding::{Cursor, List};
use crate::features::{Block, Fft, Spectrum, Statistics};
use crate::score::Term;
use crate::trend::TrendRule;
use crate::verdict::Score;

/// More items than a random body has bytes.
type Sequence<T> = heapless::Vec<T, 160>;

/// A body in a form that is the same whoever read it: no padding, and lists as vectors.
fn canonical<'a, B, C, T, R>(
    mut body: Body<'a, B, C, T, R>,
    trend: impl Fn(&R, Score) -> TrendRule,
    lists: impl Fn(&B, &T) -> (Vec<Block<'a>>, Vec<Term<'a>>),
) -> String {
    let head = body.variational.as_mut().map(|(layer, _)| layer);
    for layers in [&mut body.encoder.1, &mut body.decoder.1].into_iter().chain(head) {
        layers.padding = &[];
    }
    let Body { sampling, scales, code_step, variational, gain, typical, alarm, .. } = &body;
    let layers = (&body.encoder.1, &body.decoder.1, code_step, variational);
    let ending =
        (gain, typical, alarm, trend(&body.trend, *typical), body.known_answer, body.notes);
    format!("{:?}", (sampling, lists(&body.blocks, &body.terms), scales, layers, ending))
}

fn ours(bytes: &[u8], version: u16) -> Option<(String, Option<[usize; 2]>, usize)> {
    let mut cursor = Cursor::new(bytes);
    let (contents, counts) = read::body(&mut cursor, version);
    (!cursor.has_failed()).then(|| {
        let body = Body::new(&contents, contents.recipe.blocks, |_| (), contents.scoring.terms, ());
        let text = canonical(
            body,
            |_, _| contents.trend,
            |blocks, terms| (blocks.iter().collect(), terms.iter().collect()),
        );
        (text, counts, cursor.rest().len())
    })
}

fn take<'a, T: Deserialize<'a> + Debug>(bytes: &'a [u8]) -> Option<(T, usize)> {
    postcard::take_from_bytes(bytes).ok().map(|(body, rest)| (body, rest.len()))
}

fn postcards(bytes: &[u8], version: u16) -> Option<(String, Option<[usize; 2]>, usize)> {
    if version == VERSION {
        let (body, rest) = take::<Body<Sequence<Block>, usize, Sequence<Term>, TrendRule>>(bytes)?;
        let counts = Some([body.encoder.0, body.decoder.0]);
        return Some((
            canonical(body, |&trend, _| trend, |blocks, terms| (blocks.to_vec(), terms.to_vec())),
            counts,
            rest,
        ));
    }
    let (body, rest) = take::<Body<version1::Recipe, (), [Option<Term>; 2], ()>>(bytes)?;
    // The type of a term has gained variants that version 1 does not have.
    if body.terms.iter().any(|term| matches!(term, Some(Term::States(_) | Term::Learned(_)))) {
        return None;
    }
    let text = canonical(
        body,
        |_, typical| TrendRule::implied(typical),
        |&recipe, terms| {
            let blocks = match recipe {
                version1::Recipe::Raw => [Some(Block::Samples), None],
                version1::Recipe::Summary { statistics, spectrum } => [
                    (statistics != Statistics::NONE).then_some(Block::Statistics(statistics)),
                    spectrum.map(|(frame, stride, frames, shape, edges)| {
                        let (fft, kept_frames) = (Fft::Bits32, 0);
                        Block::Spectrum(Spectrum {
                            frame,
                            stride,
                            frames,
                            shape,
                            edges,
                            fft,
                            kept_frames,
                        })
                    }),
                ],
            };
            (blocks.into_iter().flatten().collect(), terms.iter().flatten().copied().collect())
        },
    );
    Some((text, None, rest))
}

#[test]
fn the_reader_accepts_exactly_what_postcard_accepts() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for version in [1, VERSION] {
        let (mut accepted, mut refused) = (0, 0);
        for _ in 0..60_000 {
            // Mostly zeros and ones, which are valid anywhere, so that every variant turns up.
            let mut bytes = Vec::new();
            while bytes.len() < 120 {
                match random.random_range(0..100) {
                    0..3 => bytes.push(random.random()),
                    3..9 => bytes.push(2),
                    // The start of a varint that is longer than it need be, or than it may be.
                    9..13 => {
                        bytes.extend([0x80 | random.random_range(0..2)].into_iter().chain(vec![
                            0x80;
                            random
                                .random_range(
                                    0..10
                                )
                        ]))
                    }
                    _ => bytes.push(random.random_range(0..2)),
                }
            }
            let expected = postcards(&bytes, version);
            assert_eq!(ours(&bytes, version), expected, "version {version}: {bytes:x?}");
            match expected {
                Some((.., rest)) => {
                    assert_eq!(ours(&bytes[..bytes.len() - rest - 1], version), None);
                    accepted += 1;
                }
                None => refused += 1,
            }
        }
        assert!(accepted > 2000 && refused > 2000, "{accepted} and {refused}");
    }
}

#[test]
fn what_version_1_cannot_hold_is_refused_with_the_reason() {
    let level = Block::Statistics(Statistics::LEVEL);
    for blocks in [&[level, Block::Samples][..], &[level, level], &[]] {
        let bytes: Vec<u8> = List::emit(blocks);
        assert_eq!(version1::recipe(List::new(&bytes)).err(), Some(NotInVersion1::Blocks));
    }
    let bytes: Vec<u8> = List::emit(&[Term::Residual { weight: 1 }; 3]);
    assert_eq!(version1::terms(List::new(&bytes)), Err(NotInVersion1::Terms));
}
