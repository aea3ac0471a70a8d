//! Weak references to records.

use std::fmt;
use std::num::NonZeroU32;

use crate::{Field, Record};

/// A weak reference to a record: it resolves until the record is removed, and never again.
///
/// A handle survives every migration. It is eight bytes, as is an `Option<Handle>`. Given to another store than
/// its own, it resolves to nothing or to an unrelated record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    id: u32,
    /// Odd. An id's generation is even while it is free, so no handle can name a hole.
    generation: NonZeroU32,
}

impl Handle {
    #[inline(always)]
    pub(crate) fn new(id: u32, generation: u32) -> Option<Self> {
        (generation % 2 == 1).then_some(Self::with_odd_generation(id, generation))
    }

    #[inline(always)]
    pub(crate) fn with_odd_generation(id: u32, generation: u32) -> Self {
        Self { id, generation: NonZeroU32::MIN | generation }
    }

    /// A number below the store's capacity that no other live record has. It suits an index into a side array.
    ///
    /// An id is retired after 2³¹ uses. Each that is may add one number past the capacity, to take its place.
    #[inline(always)]
    pub fn id(self) -> u32 {
        self.id
    }

    /// Tells this record from the others that had or will have its id.
    #[inline(always)]
    pub fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The handle as a number, which is never zero, to keep in a record.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation()) << 32 | u64::from(self.id)
    }

    /// The reverse of [`Self::to_bits`]. `None` for a number that no handle has, such as zero.
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Self::new(bits as u32, (bits >> 32) as u32)
    }
}

// SAFETY: the field covers every byte. It is one column, so that following a handle costs one cache line.
unsafe impl Record for Handle {
    const FIELDS: &'static [Field] = &[Field::sized("handle", 0, size_of::<Self>(), 1)];
}

// SAFETY: as above.
unsafe impl Record for Option<Handle> {
    const FIELDS: &'static [Field] = Handle::FIELDS;
}

impl fmt::Debug for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Handle({}v{})", self.id, self.generation)
    }
}
