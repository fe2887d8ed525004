//! Lists whose items differ in size, and are decoded where they lie in the model file.

use core::fmt::{self, Debug, Formatter};
use core::marker::PhantomData;

use super::cursor::Cursor;

/// A value that a [`List`] can hold.
pub trait Item<'a>: Sized {
    /// Reads the entry at `index` of a list in a file of this format `version`. An entry of
    /// version 1 can be vacant.
    fn read(cursor: &mut Cursor<'a>, version: u16, index: usize) -> Option<Self>;
}

/// Items back to back. They are decoded anew on every walk, so a list takes the same three words
/// of RAM however long it is and whichever kinds of item there are.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    bytes: &'a [u8],
    version: u16,
    item: PhantomData<T>,
}

impl<'a, T: Item<'a>> List<'a, T> {
    /// Borrows emitted items.
    pub fn new(bytes: &'a [u8]) -> Self {
        // The first version whose lists are plain postcard.
        Self { bytes, version: 2, item: PhantomData }
    }

    /// Reads past `count` entries, and keeps their bytes.
    #[inline(always)]
    pub(crate) fn take(cursor: &mut Cursor<'a>, version: u16, count: usize) -> Self {
        let all = cursor.rest();
        let mut index = 0;
        while index < count && !cursor.has_failed() {
            T::read(cursor, version, index);
            index += 1;
        }
        let bytes = all.get(..all.len() - cursor.rest().len()).unwrap_or_default();
        Self { bytes, version, item: PhantomData }
    }

    /// Each item in turn.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        Items {
            cursor: Cursor::new(self.bytes),
            version: self.version,
            index: 0,
            item: PhantomData,
        }
    }
}

struct Items<'a, T> {
    cursor: Cursor<'a>,
    version: u16,
    index: usize,
    item: PhantomData<T>,
}

impl<'a, T: Item<'a>> Iterator for Items<'a, T> {
    type Item = T;

    #[inline(never)]
    fn next(&mut self) -> Option<T> {
        while !self.cursor.rest().is_empty() {
            self.index += 1;
            if let item @ Some(_) = T::read(&mut self.cursor, self.version, self.index - 1) {
                return item;
            }
        }
        None
    }
}

#[cfg(any(test, feature = "internals"))]
impl<T: serde::Serialize> List<'_, T> {
    /// The bytes that [`Self::new`] borrows, in a buffer such as a `Vec<u8>`.
    pub fn emit<B: Default + Extend<u8>>(items: &[T]) -> B {
        // Postcard fails only when it runs out of room, and the buffer grows.
        let append = |bytes, item| postcard::to_extend(item, bytes).unwrap_or_default();
        items.iter().fold(B::default(), append)
    }
}

/// As a `Vec` of the items would be: their count, and then each.
#[cfg(feature = "internals")]
impl<'a, T: Item<'a> + serde::Serialize> serde::Serialize for List<'a, T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut items = serializer.serialize_seq(Some(self.iter().count()))?;
        self.iter().try_for_each(|item| items.serialize_element(&item))?;
        items.end()
    }
}

impl<'a, T: Item<'a>> Default for List<'a, T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<'a, T: Item<'a> + PartialEq> PartialEq for List<'a, T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<'a, T: Item<'a> + Debug> Debug for List<'a, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
