//! Where version 1 differs. In place of counted lists it has a [`Recipe`] and two optional terms,
//! and it does not count its layers. It is released, so nothing here may change.
//!
//! A recipe reads as a list too: its tags 0 and 1 with their first field are the bytes of the
//! blocks of samples and of statistics, and its optional spectrum is a second entry.

use serde::{Deserialize, Serialize};

use crate::encoding::Cursor;
use crate::features::{BandShape, Frames, Statistics};
#[cfg(feature = "internals")]
use crate::{encoding::List, features::Block, features::Fft, score::Term};

/// The entries for terms. Each is an option.
pub const TERM_ENTRIES: usize = 2;
/// The tag of a block that is a spectrum.
const SPECTRUM_TAG: u32 = 2;

/// The feature blocks that version 1 can state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Recipe<'a> {
    Raw,
    Summary {
        statistics: Statistics,
        #[serde(borrow)]
        spectrum: Option<Spectrum<'a>>,
    },
}

/// The first five fields of a [`Spectrum`](crate::features::Spectrum). Its FFT has 32 bits, and it
/// keeps no frames.
pub type Spectrum<'a> = (u16, u16, Frames, BandShape, &'a [u8]);

/// The entries of the recipe that `cursor` is at: one for tag 0, and two for tag 1.
pub fn block_entries(cursor: &Cursor) -> usize {
    1 + cursor.rest().first().map_or(0, |&tag| usize::from(tag & 1))
}

/// Reads the start of a recipe's entry, and gives the tag of its block if it has one.
pub fn block_tag(cursor: &mut Cursor, index: usize) -> Option<u32> {
    if index == 0 { released_tag(cursor) } else { cursor.is_some().then_some(SPECTRUM_TAG) }
}

/// Reads the start of a term's entry, and gives its tag if it has one.
pub fn term_tag(cursor: &mut Cursor) -> Option<u32> {
    if cursor.is_some() { released_tag(cursor) } else { None }
}

/// Version 1 has two kinds of recipe and two of term. The error's name is never shown.
fn released_tag(cursor: &mut Cursor) -> Option<u32> {
    Some(cursor.tag("", 1))
}

/// Why some contents cannot be written as version 1.
#[cfg(feature = "internals")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotInVersion1 {
    /// It has either the samples alone, or statistics followed by a spectrum with the 32-bit FFT
    /// and no kept frames.
    Blocks,
    /// It has at most two terms, each a residual or a centre.
    Terms,
}

#[cfg(feature = "internals")]
pub fn recipe<'a>(blocks: List<'a, Block<'a>>) -> Result<Recipe<'a>, NotInVersion1> {
    let mut blocks = blocks.iter();
    let (statistics, spectrum) = match [blocks.next(), blocks.next(), blocks.next()] {
        [Some(Block::Samples), None, _] => return Ok(Recipe::Raw),
        [Some(Block::Statistics(chosen)), None, _] => (chosen, None),
        [Some(Block::Spectrum(spectrum)), None, _] => (Statistics::NONE, Some(spectrum)),
        [Some(Block::Statistics(chosen)), Some(Block::Spectrum(spectrum)), None] => {
            (chosen, Some(spectrum))
        }
        _ => return Err(NotInVersion1::Blocks),
    };
    if spectrum.is_some_and(|it| it.fft != Fft::Bits32 || it.kept_frames > 0) {
        return Err(NotInVersion1::Blocks);
    }
    let spectrum = spectrum.map(|it| (it.frame, it.stride, it.frames, it.shape, it.edges));
    Ok(Recipe::Summary { statistics, spectrum })
}

#[cfg(feature = "internals")]
pub fn terms<'a>(
    terms: List<'a, Term<'a>>,
) -> Result<[Option<Term<'a>>; TERM_ENTRIES], NotInVersion1> {
    let released = terms.iter().all(|term| matches!(term, Term::Residual { .. } | Term::Centre(_)));
    let mut terms = terms.iter();
    let entries = core::array::from_fn(|_| terms.next());
    if released && terms.next().is_none() { Ok(entries) } else { Err(NotInVersion1::Terms) }
}
