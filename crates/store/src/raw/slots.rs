//! A store's slots, for code that works in the order of memory.

use super::{RawStore, set_bits};
use crate::{Handle, Mapping};

/// Where a store's records lie now, holes included. Any removal or migration may change that.
#[derive(Clone, Copy)]
pub struct Slots<'a>(pub(crate) &'a RawStore);

impl<'a> Slots<'a> {
    /// One more than the highest slot that can hold a record.
    #[inline]
    pub fn count(self) -> usize {
        self.0.extent()
    }

    /// How many slots have memory, spare ones included.
    pub fn allocated(self) -> usize {
        self.0.tables.table.allocated_slots()
    }

    /// The generation of each id so far. It is odd while the id is in use.
    pub fn generations(self) -> &'a [u32] {
        self.0.ids.generations()
    }

    /// The ring of free ids, in the order in which insertions will take them.
    pub fn free_ids(self) -> impl Iterator<Item = u32> + 'a {
        self.0.ids.free_ids(usize::MAX).into_iter().flatten().copied()
    }

    /// What [`Self::count`] will be after this many insertions.
    pub fn count_after(self, insertions: usize) -> usize {
        self.0.tables.extent(self.0.len + insertions, self.id_count_after(insertions))
    }

    /// One more than the highest [id](Handle::id) there will be after this many insertions, to size a side array.
    pub fn id_count_after(self, insertions: usize) -> usize {
        self.0.ids.minted_after(insertions)
    }

    /// Bit *i* of word *w* tells whether slot `64 * w + i` holds a record.
    #[inline]
    pub fn live_mask(self) -> &'a [u64] {
        self.0.tables.live.words(self.count())
    }

    /// The slots that hold a record, ascending.
    pub fn live(self) -> impl Iterator<Item = usize> + 'a {
        set_bits(self.live_mask())
    }

    /// The slot of a handle's record, if it is still there.
    #[inline(always)]
    pub fn slot_of(self, handle: Handle) -> Option<usize> {
        self.0.slot_of(handle)
    }

    /// The record in a slot, unless it is a hole.
    #[inline(always)]
    pub fn handle_at(self, slot: usize) -> Option<Handle> {
        // SAFETY: the slot is below the extent.
        (slot < self.count()).then(|| unsafe { self.0.tables.id_of(slot) }).and_then(|id| self.handle_with_id(id))
    }

    /// The live record that has this id.
    #[inline(always)]
    pub fn handle_with_id(self, id: u32) -> Option<Handle> {
        self.0.ids.handle(id)
    }

    /// Asks for the cache line that resolving this handle will need.
    #[inline(always)]
    pub fn prefetch(self, handle: Handle) {
        self.0.ids.prefetch(handle);
    }

    /// Where each column lies.
    #[inline(always)]
    pub fn mapping(self) -> &'a Mapping {
        self.0.mapping()
    }

    /// The address of one column of a slot, to show or compare.
    ///
    /// # Panics
    /// If there is no such column, or no memory for the slot yet.
    pub fn address(self, column: usize, slot: usize) -> usize {
        self.0.tables.table.locate(&self.mapping().columns[column], slot).addr()
    }
}
