//! Lists whose items differ in size, and are decoded where they lie in the model file.

use core::fmt::{self, Debug, Formatter};
use core::marker::PhantomData;

use super::cursor::Cursor;

/// A value that a [`List`] can hold.
pub trait Item<'a>: Sized {
    /// Reads one item, or makes the cursor fail.
    fn read(cursor: &mut Cursor<'a>) -> Option<Self>;
}

/// Items back to back, as a file holds them.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    bytes: &'a [u8],
    item: PhantomData<T>,
}

impl<'a, T: Item<'a>> List<'a, T> {
    /// Borrows emitted items.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, item: PhantomData }
    }

    /// What [`Self::new`] borrowed.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Reads a count and past that many items, and keeps their bytes.
    #[inline(always)]
    pub(crate) fn take(cursor: &mut Cursor<'a>) -> Self {
        let count = cursor.usize();
        Self::new(cursor.span(|cursor| _ = (0..count).all(|_| T::read(cursor).is_some())))
    }

    /// Each item in turn.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut cursor = Cursor::new(self.bytes);
        core::iter::from_fn(move || T::read(&mut cursor))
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
