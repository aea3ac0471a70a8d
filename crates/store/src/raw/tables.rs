//! Everything that is indexed by slot, and so is replaced by a migration.

use stridelab_memory::{Budget, Buffer, MemoryError};

use super::SlotTable;
use super::bitmap::Bitmap;
use super::estimate::side_table_len;
use crate::{Deletion, Mapping, Schema, Strategy};

/// The look-up tables of a deletion that moves records. The live records fill the first slots.
pub struct Dense {
    pub slot_of: Buffer<u32>,
    pub id_of: Buffer<u32>,
}

pub struct SlotTables {
    pub table: SlotTable,
    pub live: Bitmap,
    /// The live slots that the next `remove_marked` empties.
    pub marked: Bitmap,
    /// `None` under holes, where a record's slot is its id.
    pub dense: Option<Dense>,
}

impl SlotTables {
    pub fn new(schema: &Schema, strategy: Strategy, capacity: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let mapping = Mapping::new(schema, strategy);
        let expected_slots = side_table_len(schema, capacity.next_multiple_of(mapping.block_slots()), budget);
        let look_up = || Buffer::new(expected_slots, budget);
        Ok(Self {
            table: SlotTable::new(mapping, strategy.allocation, capacity, budget)?,
            live: Bitmap::new(expected_slots, budget),
            marked: Bitmap::new(expected_slots, budget),
            dense: (strategy.deletion != Deletion::Holes).then(|| Dense { slot_of: look_up(), id_of: look_up() }),
        })
    }

    /// How many slots are in play, holes included, with `len` records and `ids` ids.
    #[inline(always)]
    pub fn extent(&self, len: usize, ids: usize) -> usize {
        if self.dense.is_some() { len } else { ids }
    }

    pub fn reserve(&mut self, len: usize, ids: usize) -> Result<(), MemoryError> {
        let slots = self.extent(len, ids).next_multiple_of(self.table.mapping().block_slots());
        if let Some(dense) = &mut self.dense {
            dense.slot_of.grow(ids)?;
            dense.id_of.grow(slots)?;
        }
        if slots <= self.table.slots() {
            return Ok(());
        }
        self.live.grow(slots)?;
        self.marked.grow(slots)?;
        // The table grows last, so that its size vouches for the others.
        self.table.grow(slots)
    }

    /// How many slots, and as many ids, every table has room for.
    pub fn reserved(&self) -> usize {
        self.dense.as_ref().map_or(usize::MAX, |dense| dense.slot_of.len()).min(self.table.slots())
    }

    /// # Safety
    /// The id must be in use.
    #[inline(always)]
    pub unsafe fn slot_of(&self, id: u32) -> usize {
        // SAFETY: every id in use has an entry.
        self.dense.as_ref().map_or(id, |dense| unsafe { *dense.slot_of.get_unchecked(id as usize) }) as usize
    }

    /// # Safety
    /// The slot must be below the extent.
    #[inline(always)]
    pub unsafe fn id_of(&self, slot: usize) -> u32 {
        // SAFETY: every slot below the extent has an entry.
        self.dense.as_ref().map_or(slot as u32, |dense| unsafe { *dense.id_of.get_unchecked(slot) })
    }

    /// Gives a new record its slot, beside `len` others.
    ///
    /// # Safety
    /// Room must have been reserved for the id, and for one more record.
    #[inline(always)]
    pub unsafe fn occupy(&mut self, id: u32, len: usize) -> usize {
        let slot = if self.dense.is_some() { len } else { id as usize };
        // SAFETY: the caller has reserved these entries.
        unsafe {
            if let Some(dense) = &mut self.dense {
                *dense.slot_of.get_unchecked_mut(id as usize) = slot as u32;
                *dense.id_of.get_unchecked_mut(slot) = id;
            }
            self.live.set_unchecked(slot, true);
        }
        slot
    }

    pub fn committed_bytes(&self) -> usize {
        let look_ups = self.dense.iter().map(|dense| dense.slot_of.committed_bytes() + dense.id_of.committed_bytes());
        let bitmaps = self.live.committed_bytes() + self.marked.committed_bytes();
        self.table.committed_bytes() + bitmaps + look_ups.sum::<usize>()
    }
}
