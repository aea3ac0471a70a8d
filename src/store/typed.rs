//! The store's public face.

use std::fmt;
use std::marker::PhantomData;

use super::{ChunkMut, Error, Handle, RawStore, Record, Strategy};
use crate::layout::Schema;
use crate::memory::Budget;

/// Many records of one type, reached through weak [`Handle`]s and kept as a [`Strategy`] says.
///
/// Records go in and come out by value, since most layouts keep no record in one piece.
pub struct Store<T> {
    raw: RawStore,
    record: PhantomData<T>,
}

impl<T: Record> Store<T> {
    /// An empty store that will hold at most `capacity` records, up to four billion.
    ///
    /// A generous capacity costs only addresses, unless the allocation is [`Fixed`](crate::Allocation::Fixed).
    pub fn new(capacity: usize, strategy: Strategy) -> Result<Self, Error> {
        Self::with_budget(capacity, strategy, &Budget::unlimited())
    }

    #[doc(hidden)]
    pub fn with_budget(capacity: usize, strategy: Strategy, budget: &Budget) -> Result<Self, Error> {
        let raw = RawStore::new(Schema::new(size_of::<T>(), T::FIELDS)?, capacity, strategy, budget)?;
        Ok(Self { raw, record: PhantomData })
    }

    #[doc(hidden)]
    pub fn duplicate(&self, strategy: Strategy) -> Result<Self, Error> {
        Ok(Self { raw: self.raw.duplicate(strategy)?, record: PhantomData })
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn raw(&self) -> &RawStore {
        &self.raw
    }

    #[doc(hidden)]
    pub fn raw_mut(&mut self) -> &mut RawStore {
        &mut self.raw
    }

    /// How many records there are.
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.raw.is_empty()
    }

    /// The most records that the store will hold.
    pub fn capacity(&self) -> usize {
        self.raw.capacity()
    }

    /// How the records are kept now.
    pub fn strategy(&self) -> Strategy {
        self.raw.strategy()
    }

    /// The memory taken from the system, side tables included.
    pub fn committed_bytes(&self) -> usize {
        self.raw.committed_bytes()
    }

    /// Adds a record. Fails if the store is full or memory has run out.
    #[inline]
    pub fn insert(&mut self, record: T) -> Result<Handle, Error> {
        self.raw.insert(bytemuck::bytes_of(&record))
    }

    /// Whether the handle's record is still there.
    #[inline]
    pub fn contains(&self, handle: Handle) -> bool {
        self.raw.slot(handle).is_some()
    }

    /// A copy of the record, or `None` if it has been removed.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<T> {
        Some(self.at(self.raw.slot(handle)?))
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn at(&self, slot: usize) -> T {
        self.raw.slots.table.get(slot)
    }

    /// Changes a record and returns what `change` does, or `None` if the record has been removed.
    #[inline]
    pub fn update<R>(&mut self, handle: Handle, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let slot = self.raw.slot(handle)?;
        let mut record = self.at(slot);
        let result = change(&mut record);
        self.raw.write(slot, bytemuck::bytes_of(&record));
        Some(result)
    }

    /// Takes a record out. Its handle will never resolve again.
    #[inline]
    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let slot = self.raw.slot(handle)?;
        let record = self.at(slot);
        self.raw.remove_at(slot);
        Some(record)
    }

    /// Removes every record for which `keep` is false. Under [`Shift`](crate::Deletion::Shift) they share one
    /// compaction.
    pub fn retain(&mut self, mut keep: impl FnMut(Handle, &T) -> bool) -> Result<(), Error> {
        // Flagged only after the last call, so that a panic in `keep` leaves no flag behind.
        let doomed: Vec<Handle> =
            self.iter().filter(|(handle, record)| !keep(*handle, record)).map(|(handle, _)| handle).collect();
        doomed.into_iter().for_each(|handle| self.raw.flag(handle));
        self.raw.remove_flagged();
        Ok(())
    }

    /// Removes every record and keeps the memory. No old handle will resolve again.
    pub fn clear(&mut self) {
        self.raw.clear();
    }

    /// Every record with its handle, in the order of their slots.
    pub fn iter(&self) -> impl Iterator<Item = (Handle, T)> + '_ {
        self.raw.live_slots().filter_map(|slot| Some((self.raw.handle_at(slot)?, self.at(slot))))
    }

    /// The records a chunk at a time, for loops over whole columns. Chunks without a record are skipped, and chunks
    /// may be sent to other threads.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_, T>> + Send {
        let columns = self.raw.schema().columns().len();
        self.raw.chunks().filter(|chunk| !chunk.is_vacant()).map(move |chunk| ChunkMut::new(chunk, columns))
    }

    /// Moves the records into another strategy, on rayon's threads, and keeps every handle.
    ///
    /// Both copies exist for a moment. If memory cannot hold them, the store stays as it was.
    pub fn migrate(&mut self, strategy: Strategy) -> Result<(), Error> {
        self.raw.migrate(strategy)
    }
}

impl<T: Record + fmt::Debug> fmt::Debug for Store<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
