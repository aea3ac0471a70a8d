//! The store's public face: making one, and changing its strategy. The other files add its records and its loops.

pub(crate) mod access;
mod chunks;
mod iter;
mod loops;
mod others;
mod records;
#[cfg(feature = "serde")]
mod saved;
mod sweep;
#[cfg(test)]
mod tests;
mod tiles;

use std::fmt;
use std::marker::PhantomData;

pub use self::chunks::{Chunk, ChunkMut, ColumnMut, ColumnRef};
pub use self::others::Others;
pub use self::records::RecordMut;
pub use self::tiles::Tile;
use crate::raw::{Moves, RawStore};
use crate::{Budget, Error, LayoutType, MAX_RECORDS, Record, Schema, Slots, StaticLayout, Strategy, Switchable};

/// Many records of one type, reached through weak [`Handle`](crate::Handle)s.
///
/// `Store<Unit, Soa>` has its layout in its type, and knows its addresses at compile time. `Store<Unit>` can
/// [switch](Store::migrate) layouts while it runs: it has the code for each, and chooses once per chunk of a loop.
/// Everything else is the same in both.
///
/// Records go in and come out by value, since most layouts keep no record in one piece.
#[repr(transparent)]
pub struct Store<T, L = Switchable> {
    /// Holds `T`, in the layout that `L` fixes, if it does.
    pub(crate) raw: RawStore,
    types: PhantomData<OwnsExactly<T, L>>,
}

/// A store owns its records, and their type has no subtype that would do instead.
type OwnsExactly<T, L> = (T, fn(T) -> L);

impl<T: Record> Store<T> {
    /// An empty store that will hold at most `capacity` records, up to four billion.
    ///
    /// A generous capacity costs only addresses, unless the allocation is [`Fixed`](crate::Allocation::Fixed).
    pub fn new(capacity: usize, strategy: Strategy) -> Result<Self, Error> {
        Self::with_strategy(capacity, strategy)
    }

    /// The same store with its layout in its type, if that is the layout that it has now.
    pub fn as_layout_mut<S: StaticLayout>(&mut self) -> Option<&mut Store<T, S>> {
        // SAFETY: both are transparent over a `RawStore`, which has the layout, and no method of the result changes it.
        (self.strategy().layout == S::LAYOUT).then(|| unsafe { &mut *std::ptr::from_mut(self).cast() })
    }
}

impl<T: Record, L: LayoutType> Store<T, L> {
    fn around(raw: RawStore) -> Self {
        Self { raw, types: PhantomData }
    }

    fn own(strategy: Strategy) -> Strategy {
        strategy.with_layout(L::STATIC_LAYOUT.unwrap_or(strategy.layout))
    }

    /// As [`Store::new`], for any layout type. A static one takes the place of the strategy's layout.
    pub fn with_strategy(capacity: usize, strategy: Strategy) -> Result<Self, Error> {
        Self::with_budget(capacity, strategy, &Budget::unlimited())
    }

    /// The same, for a store that fails rather than take more memory than `budget` has left.
    pub fn with_budget(capacity: usize, strategy: Strategy, budget: &Budget) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= 4096, "a record may be aligned to at most 4,096 bytes") };
        RawStore::new(Schema::of::<T>()?, capacity, Self::own(strategy), budget).map(Self::around)
    }

    /// How many records there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most records that the store will hold.
    pub fn capacity(&self) -> usize {
        self.raw.capacity
    }

    /// Lets the store hold at least `capacity` records, and keeps every handle.
    ///
    /// No record moves, except under [`Fixed`](crate::Allocation::Fixed) and [`Reserve`](crate::Allocation::Reserve),
    /// where this is a [migration](Self::migrate) into a larger range.
    pub fn raise_capacity(&mut self, capacity: usize) -> Result<(), Error> {
        self.raw.raise_capacity(capacity)
    }

    /// How the records are kept now.
    #[inline]
    pub fn strategy(&self) -> Strategy {
        self.raw.strategy
    }

    /// The memory taken from the system, side tables included.
    pub fn committed_bytes(&self) -> usize {
        self.raw.committed_bytes()
    }

    /// The bytes of records that growing has copied, since the store was made or last migrated. Only
    /// [`Doubling`](crate::Allocation::Doubling) and [`Linear`](crate::Allocation::Linear) copy any.
    pub fn copied_bytes(&self) -> usize {
        self.raw.tables.table.copied_bytes()
    }

    /// Where the records lie now.
    #[inline]
    pub fn slots(&self) -> Slots<'_> {
        Slots(&self.raw)
    }

    /// Takes the memory for `additional` more records now, so that inserting them cannot fail.
    pub fn reserve(&mut self, additional: usize) -> Result<(), Error> {
        self.raw.reserve(additional)
    }

    /// Removes every record and keeps the memory. No old handle will resolve again.
    pub fn clear(&mut self) {
        self.raw.clear();
    }

    /// Moves the records into another strategy, on rayon's threads, and keeps every handle. A static layout stays.
    ///
    /// Both copies exist for a moment. If memory cannot hold them, the store stays as it was.
    pub fn migrate(&mut self, strategy: Strategy) -> Result<(), Error> {
        self.raw.migrate(Self::own(strategy))
    }

    /// Moves the record in `slots[i]` to slot `i`, on rayon's threads, and keeps every handle. The list must have
    /// each of the [live slots](Slots::live) once.
    ///
    /// It takes memory for a second copy, and keeps that for the next call, until a migration or
    /// [`Self::reorder_by_id`]. Under [`Holes`](crate::Deletion::Holes) a handle then takes
    /// one more look-up.
    pub fn reorder(&mut self, slots: &[u32]) -> Result<(), Error> {
        let copy = |moves: Moves| {
            with_static_layout!(L, moves.source.mapping().layout(), |fixed| for (to, &from) in
                (moves.first_slot..).zip(moves.from)
            {
                // SAFETY: both tables hold `T` in this layout, and `Moves` vouches for the slots.
                unsafe {
                    let record = access::read::<T, T, _>(fixed, moves.source, from as usize, 0);
                    access::write::<T, T, _>(fixed, moves.target, to, 0, record);
                }
            })
        };
        // SAFETY: `copy` writes one record for each of `moves.from`, from the first target slot on.
        unsafe { self.raw.reorder(slots, copy) }
    }

    /// Puts the records in the order of their [ids](crate::Handle::id), which undoes [`Self::reorder`] under `Holes`.
    pub fn reorder_by_id(&mut self) -> Result<(), Error> {
        self.raw.reorder_by_id()
    }

    /// A copy in another strategy, in which the same handles resolve.
    pub fn duplicate(&self, strategy: Strategy) -> Result<Self, Error> {
        self.duplicate_as(strategy)
    }

    /// The same, in another layout type.
    pub fn duplicate_as<M: LayoutType>(&self, strategy: Strategy) -> Result<Store<T, M>, Error> {
        self.raw.duplicate(Store::<T, M>::own(strategy)).map(Store::around)
    }
}

impl<T: Record, L: LayoutType> Default for Store<T, L> {
    /// An empty store with the default strategy and the largest capacity. It takes no memory until it is used.
    ///
    /// # Panics
    /// If the record has no bytes or more than 64 KiB.
    fn default() -> Self {
        Self::with_strategy(MAX_RECORDS, Strategy::default()).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T: Record, L: LayoutType> Clone for Store<T, L> {
    /// The same handles resolve in both, and both will hand out the same new ones.
    ///
    /// # Panics
    /// If memory runs out. [`Store::duplicate`] returns that as an error.
    fn clone(&self) -> Self {
        self.duplicate(self.strategy()).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T: Record + fmt::Debug, L: LayoutType> fmt::Debug for Store<T, L> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
