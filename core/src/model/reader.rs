//! Reads the body that postcard wrote from a [`Contents`], field by field.
//!
//! A derived `Deserialize` gives the same result, and a test holds the two together. But it takes
//! three times the code, and keeps several copies of the contents on the stack. Here a failure is
//! noted and a zero is read instead, so there is one thing to check, at the end. Everything is
//! inlined, so that each field goes straight to its place in the caller's model.

use super::contents::Contents;
use crate::alarm::AlarmRule;
use crate::features::{Frames, Recipe, Shape, Spectrum, Statistics};
use crate::network::{Layer, Layers, Likelihood, Network, Variational};
use crate::records::Records;
use crate::score::{Codebook, Scoring, Term};
use crate::verdict::Score;
use crate::window::Sampling;

/// The contents, if `body` holds them and nothing else. They are not checked yet.
#[inline(always)]
pub fn contents(body: &[u8]) -> Option<Contents<'_>> {
    let mut read = Reader { rest: body, failed: false };
    let contents = Contents {
        sampling: Sampling {
            channel_count: read.u16(),
            names: read.bytes(),
            channels: Records::new(read.bytes()),
            rate_hz: read.flag().then(|| read.f32()),
            full_scale: read.flag().then(|| read.f32()),
            window: read.u16(),
            hop: read.u32(),
        },
        recipe: if read.flag() { read.summary() } else { Recipe::Raw },
        scales: Records::new(read.bytes()),
        network: Network {
            encoder: Layers::new(read.aligned()),
            decoder: Layers::new(read.aligned()),
            code_step: read.f32(),
            variational: if read.flag() { Some(read.variational()) } else { None },
        },
        scoring: Scoring { terms: [read.term(), read.term()], gain: read.u64() },
        typical: Score::from_bits(read.u32()),
        alarm: AlarmRule { needed: read.u8(), span: read.u8() },
        known_answer: read.u32(),
        notes: read.bytes(),
    };
    (read.rest.is_empty() && !read.failed).then_some(contents)
}

struct Reader<'a> {
    rest: &'a [u8],
    failed: bool,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn summary(&mut self) -> Recipe<'a> {
        let statistics = Statistics::from_bits(self.u8());
        let spectrum = self.flag().then(|| Spectrum {
            frame: self.u16(),
            stride: self.u16(),
            frames: if self.flag() { Frames::Stacked } else { Frames::Averaged },
            shape: if self.flag() { Shape::Triangular } else { Shape::Rectangular },
            edges: self.bytes(),
        });
        Recipe::Summary { statistics, spectrum }
    }

    #[inline(always)]
    fn variational(&mut self) -> Variational<'a> {
        let log_variance = Layer::new(self.aligned());
        let likelihood = match self.flag() {
            false => Likelihood::Gaussian { deviation: self.f32() },
            true => Likelihood::Bernoulli,
        };
        Variational { log_variance, likelihood }
    }

    #[inline(always)]
    fn term(&mut self) -> Option<Term<'a>> {
        if !self.flag() {
            return None;
        }
        Some(match self.flag() {
            false => Term::Residual { weight: self.u64() },
            true => Term::Centre(Codebook { steps: self.bytes(), centres: self.bytes() }),
        })
    }

    fn aligned(&mut self) -> &'a [u8] {
        let _padding = self.bytes();
        self.bytes()
    }

    #[inline(never)]
    fn bytes(&mut self) -> &'a [u8] {
        let len = self.u32() as usize;
        self.failed |= len > self.rest.len();
        self.rest.split_off(..len).unwrap_or_default()
    }

    /// Whether an option is present, or which of two variants follows.
    fn flag(&mut self) -> bool {
        self.number(1) == 1
    }

    #[inline(never)]
    fn f32(&mut self) -> f32 {
        f32::from_bits((0..4).fold(0, |bits, _| bits >> 8 | u32::from(self.u8()) << 24))
    }

    fn u16(&mut self) -> u16 {
        self.number(16) as u16
    }

    fn u32(&mut self) -> u32 {
        self.number(32)
    }

    #[inline(never)]
    fn number(&mut self, bits: u32) -> u32 {
        let number = self.u64();
        self.failed |= number.leading_zeros() < u64::BITS - bits;
        number as u32
    }

    /// Seven bits a byte, lowest first. The top bit says that more follow.
    #[inline(never)]
    fn u64(&mut self) -> u64 {
        let (mut number, mut place) = (0u64, 1u64);
        loop {
            let byte = self.u8();
            number |= place.wrapping_mul((byte & 0x7f).into());
            self.failed |= place == 0;
            if byte < 0x80 {
                return number;
            }
            place <<= 7;
        }
    }

    #[inline(never)]
    fn u8(&mut self) -> u8 {
        self.failed |= self.rest.is_empty();
        self.rest.split_off_first().copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_reads_what_postcard_reads_and_refuses_other_lengths() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut read = 0;
        for _ in 0..200_000 {
            // Mostly zeros and ones, which are valid anywhere, so that every variant turns up.
            let mut byte =
                || if rng.random_bool(0.1) { rng.random() } else { rng.random_range(0..2) };
            let bytes: [u8; 128] = core::array::from_fn(|_| byte());
            let Ok((expected, rest)) = postcard::take_from_bytes::<Contents>(&bytes) else {
                continue;
            };
            let len = bytes.len() - rest.len();
            assert_eq!(format!("{:?}", contents(&bytes[..len])), format!("{:?}", Some(expected)));
            assert!(contents(&bytes[..len - 1]).is_none());
            assert!(rest.is_empty() || contents(&bytes[..=len]).is_none());
            read += 1;
        }
        assert!(read > 5000, "{read}");
    }

    #[test]
    fn a_number_too_large_for_its_field_fails() {
        let fails = |rest, bits| {
            let mut read = Reader { rest, failed: false };
            read.number(bits);
            read.failed
        };
        assert!(!fails(&[1], 1) && fails(&[2], 1));
        assert!(!fails(&[0xff, 0xff, 0x03], 16) && fails(&[0x80, 0x80, 0x04], 16));
    }
}
