//! Values as words of 32 bits, which mean the same on the PC and on a device.
//!
//! A type always takes the same number of words. So once a [`Reader`] is inlined, each field is a
//! copy from a known place, and no length is left to check.

/// A value that a plan can hold.
pub trait Planned<'a>: Sized {
    /// Any words give some value.
    fn read(plan: &mut Reader<'a, '_>) -> Self;

    /// [`Self::read`] into a value's own place, so that a struct's fields do not wait on the stack.
    #[inline(always)]
    fn fill(&mut self, plan: &mut Reader<'a, '_>) {
        *self = Self::read(plan);
    }

    /// The words that [`Self::read`] takes.
    fn write(&self, plan: &mut Writer);
}

/// The words that are left, and the model file that they refer to.
pub struct Reader<'a, 'p> {
    file: &'p &'a [u8],
    words: &'p [u32],
}

impl<'a, 'p> Reader<'a, 'p> {
    #[inline(always)]
    pub fn new(file: &'p &'a [u8], words: &'p [u32]) -> Self {
        Self { file, words }
    }

    /// Zero beyond the end.
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        self.words.split_off_first().copied().unwrap_or(0)
    }

    /// What [`Writer::padded`] wrote.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Self {
        Self::new(self.file, self.words.split_off(..count).unwrap_or_default())
    }
}

/// Hands out words one by one.
pub struct Writer<'w> {
    file: &'w [u8],
    sink: &'w mut dyn FnMut(u32),
    count: usize,
    fits: bool,
}

impl<'w> Writer<'w> {
    pub fn new(file: &'w [u8], sink: &'w mut dyn FnMut(u32)) -> Self {
        Self { file, sink, count: 0, fits: true }
    }

    pub fn word(&mut self, word: u32) {
        (self.sink)(word);
        self.count += 1;
    }

    /// Fills what `write` writes up to `count` words.
    pub fn padded(&mut self, count: usize, write: impl FnOnce(&mut Self)) {
        let end = self.count + count;
        write(self);
        self.fits &= self.count <= end;
        (self.count..end).for_each(|_| self.word(0));
    }

    /// Whether everything had room, and all bytes lay in the file.
    pub fn fits(&self) -> bool {
        self.fits
    }
}

/// Implements [`Planned`] for types that are stored as another: `Type as Stored: from, to;`.
macro_rules! planned_as {
    ($($type:ty as $stored:ty: $from:expr, $to:expr;)+) => {$(
        impl<'a> Planned<'a> for $type {
            #[inline(always)]
            fn read(plan: &mut Reader<'a, '_>) -> Self {
                ($from)(<$stored>::read(plan))
            }

            fn write(&self, plan: &mut Writer) {
                let to: fn(Self) -> $stored = $to;
                to(*self).write(plan);
            }
        }
    )+};
}
pub(super) use planned_as;

/// Implements [`Planned`] for a struct, given all of its fields. Or for an enum, given the words that
/// its largest variant takes and a tag for each variant but the last.
macro_rules! planned {
    (struct $type:ty { $($field:ident),+ $(,)? }) => {
        impl<'a> Planned<'a> for $type {
            #[inline(always)]
            fn read(plan: &mut Reader<'a, '_>) -> Self {
                Self { $($field: Planned::read(plan)),+ }
            }

            #[inline(always)]
            fn fill(&mut self, plan: &mut Reader<'a, '_>) {
                $(self.$field.fill(plan);)+
            }

            fn write(&self, plan: &mut Writer) {
                $(self.$field.write(plan);)+
            }
        }
    };
    (enum $type:ty {
        words: $words:literal,
        $($tag:tt => $variant:ident $(($value:ident))? $({ $field:ident })?),+ $(,)?
    }) => {
        impl<'a> Planned<'a> for $type {
            #[inline(always)]
            fn read(plan: &mut Reader<'a, '_>) -> Self {
                let (tag, _plan) = (plan.word(), &mut plan.take($words));
                match tag {
                    $($tag => {
                        $(let $value = Planned::read(_plan);)?
                        $(let $field = Planned::read(_plan);)?
                        Self::$variant $(($value))? $({ $field })?
                    })+
                }
            }

            fn write(&self, plan: &mut Writer) {
                plan.padded(1 + $words, |plan| match self {
                    $(Self::$variant $(($value))? $({ $field })? => {
                        plan.word($crate::plan::words::planned!(tag $tag));
                        $($value.write(plan);)?
                        $($field.write(plan);)?
                    })+
                });
            }
        }
    };
    (tag _) => { u32::MAX };
    (tag $tag:literal) => { $tag };
}
pub(super) use planned;

impl<'a> Planned<'a> for u32 {
    #[inline(always)]
    fn read(plan: &mut Reader) -> Self {
        plan.word()
    }

    fn write(&self, plan: &mut Writer) {
        plan.word(*self);
    }
}

planned_as! {
    bool as u32: |word| word & 1 == 1, u32::from;
    u8 as u32: |word| word as u8, u32::from;
    u16 as u32: |word| word as u16, u32::from;
    i16 as u32: |word| word as i16, |it| it as u32;
    i32 as u32: |word| word as i32, |it| it as u32;
    // The checks keep every size within 32 bits.
    usize as u32: |word| word as usize, |it| it as u32;
    f32 as u32: f32::from_bits, f32::to_bits;
    u64 as (u32, u32):
        |(low, high)| u64::from(high) << 32 | u64::from(low), |it| (it as u32, (it >> 32) as u32);
    [u16; 2] as (u16, u16): Self::from, Self::into;
}

impl<'a, A: Planned<'a>, B: Planned<'a>> Planned<'a> for (A, B) {
    #[inline(always)]
    fn read(plan: &mut Reader<'a, '_>) -> Self {
        (A::read(plan), B::read(plan))
    }

    fn write(&self, plan: &mut Writer) {
        self.0.write(plan);
        self.1.write(plan);
    }
}

impl<'a, T: Planned<'a>> Planned<'a> for Option<T> {
    #[inline(always)]
    fn read(plan: &mut Reader<'a, '_>) -> Self {
        let (is_some, value) = Planned::read(plan);
        bool::then_some(is_some, value)
    }

    fn write(&self, plan: &mut Writer) {
        self.is_some().write(plan);
        // Any value will do to fill the place of none.
        self.as_ref().unwrap_or(&T::read(&mut Reader::new(&&[][..], &[]))).write(plan);
    }
}

/// Bytes are where they begin and end in the file.
impl<'a> Planned<'a> for &'a [u8] {
    #[inline(always)]
    fn read(plan: &mut Reader<'a, '_>) -> Self {
        match plan.take(2).words.first_chunk() {
            Some(ends) => part(plan.file, ends),
            None => &[],
        }
    }

    fn write(&self, plan: &mut Writer) {
        let (file, own) = (plan.file.as_ptr_range(), self.as_ptr_range());
        let is_inside = file.start <= own.start && own.end <= file.end;
        plan.fits &= is_inside || self.is_empty();
        let start = if is_inside { own.start.addr() - file.start.addr() } else { 0 };
        (start, start + self.len()).write(plan);
    }
}

#[inline(never)]
fn part<'a>(file: &&'a [u8], &[start, end]: &[u32; 2]) -> &'a [u8] {
    file.get(start as usize..end as usize).unwrap_or_default()
}
