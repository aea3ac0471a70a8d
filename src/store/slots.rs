//! Everything that is indexed by slot, and so is replaced by a migration.

use super::estimate::side_table_len;
use super::{Deletion, Strategy};
use crate::layout::{Bitmap, Mapping, Schema, Table};
use crate::memory::{Budget, Buffer, MemoryError};

/// The look-up tables of a deletion that moves records. The live records fill the first slots.
pub(super) struct Dense {
    pub slot_of: Buffer<u32>,
    pub id_of: Buffer<u32>,
}

pub(super) struct Slots {
    pub table: Table,
    pub live: Bitmap,
    /// The live slots that the next `remove_flagged` empties.
    pub flagged: Bitmap,
    /// `None` under holes, where a record's slot is its id.
    pub dense: Option<Dense>,
}

impl Slots {
    pub fn new(schema: &Schema, strategy: Strategy, capacity: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let mapping = Mapping::new(schema, strategy.tiling());
        let most_slots = side_table_len(schema, capacity.next_multiple_of(mapping.block_slots()), budget);
        let look_up = || Buffer::new(most_slots, budget);
        Ok(Self {
            table: Table::new(mapping, strategy.allocation, capacity, budget)?,
            live: Bitmap::new(most_slots, budget),
            flagged: Bitmap::new(most_slots, budget),
            dense: (strategy.deletion != Deletion::Holes).then(|| Dense { slot_of: look_up(), id_of: look_up() }),
        })
    }

    /// How many slots are in play, holes included, with `len` records and `ids` ids.
    #[inline(always)]
    pub fn extent(&self, len: usize, ids: usize) -> usize {
        if self.dense.is_some() { len } else { ids }
    }

    #[inline]
    pub fn reserve(&mut self, len: usize, ids: usize) -> Result<(), MemoryError> {
        if let Some(dense) = &mut self.dense {
            dense.slot_of.grow(ids)?;
        }
        let extent = self.extent(len, ids);
        if extent <= self.table.slots() { Ok(()) } else { self.grow(extent) }
    }

    /// The table grows last, so that its size vouches for the others.
    #[cold]
    fn grow(&mut self, extent: usize) -> Result<(), MemoryError> {
        let slots = extent.next_multiple_of(self.table.mapping().block_slots());
        self.live.grow(slots)?;
        self.flagged.grow(slots)?;
        if let Some(dense) = &mut self.dense {
            dense.id_of.grow(slots)?;
        }
        self.table.grow(slots)
    }

    #[inline(always)]
    pub fn slot_of(&self, id: usize) -> usize {
        self.dense.as_ref().map_or(id, |dense| dense.slot_of[id] as usize)
    }

    #[inline(always)]
    pub fn id_of(&self, slot: usize) -> usize {
        self.dense.as_ref().map_or(slot, |dense| dense.id_of[slot] as usize)
    }

    /// Notes that `id` now lies in `slot`.
    #[inline(always)]
    pub fn assign(&mut self, id: usize, slot: usize) {
        if let Some(dense) = &mut self.dense {
            (dense.slot_of[id], dense.id_of[slot]) = (slot as u32, id as u32);
        }
    }

    pub fn committed_bytes(&self) -> usize {
        let look_ups = self.dense.iter().map(|dense| dense.slot_of.committed_bytes() + dense.id_of.committed_bytes());
        let bitmaps = self.live.committed_bytes() + self.flagged.committed_bytes();
        self.table.committed_bytes() + bitmaps + look_ups.sum::<usize>()
    }
}
