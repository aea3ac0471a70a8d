//! Everything that is indexed by slot, and so is replaced by a migration.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};

use super::SlotTable;
use super::bitmap::Bitmap;
use super::estimate::side_table_len;
use super::ids::UPDATES_PER_TASK;
use crate::{Deletion, Mapping, Schema, Strategy};

/// Which slot each id has, and the reverse.
///
/// Under a deletion that packs the records, they cover the ids in use. Under holes they pair every id that they have
/// room for with a slot, in use or not, and an id that was never minted has the slot of its own number.
pub struct LookUps {
    pub slot_of: Buffer<u32>,
    pub id_of: Buffer<u32>,
    /// Under holes, how many ids have been paired.
    paired: usize,
}

impl LookUps {
    /// Sets `slot_of` from the first `slots` entries of `id_of`.
    pub fn invert(&mut self, slots: usize) {
        let slot_of = self.slot_of.as_atomic();
        let ids = self.id_of[..slots].par_iter().enumerate().with_min_len(UPDATES_PER_TASK);
        ids.for_each(|(slot, &id)| slot_of[id as usize].store(slot as u32, Relaxed));
    }

    fn reserve(&mut self, ids: usize, slots: usize, is_packed: bool) -> Result<(), MemoryError> {
        self.slot_of.grow(if is_packed { ids } else { slots })?;
        self.id_of.grow(slots)?;
        if !is_packed {
            for id in self.paired..slots {
                (self.slot_of[id], self.id_of[id]) = (id as u32, id as u32);
            }
            self.paired = self.paired.max(slots);
        }
        Ok(())
    }
}

/// The order of the records in new tables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SlotOrder {
    /// As it was, except that holes taking over from another deletion go by id.
    Kept,
    ById,
}

pub struct SlotTables {
    pub table: SlotTable,
    pub live: Bitmap,
    /// The live slots that the next `remove_marked` empties.
    pub marked: Bitmap,
    /// `None` where a record's slot is its id: under holes, until the records are reordered.
    pub look_ups: Option<LookUps>,
    /// Whether the live records fill the first slots, as under `Swap` and `Shift`. Then there are look-ups.
    pub is_packed: bool,
    expected_slots: usize,
}

impl SlotTables {
    pub fn new(
        schema: &Schema,
        strategy: Strategy,
        capacity: usize,
        is_reordered: bool,
        budget: &Budget,
    ) -> Result<Self, MemoryError> {
        let mapping = Mapping::new(schema, strategy);
        let expected_slots = side_table_len(schema, capacity.next_multiple_of(mapping.block_slots()), budget);
        let mut tables = Self {
            table: SlotTable::new(mapping, strategy.allocation, capacity, budget)?,
            live: Bitmap::new(expected_slots, budget),
            marked: Bitmap::new(expected_slots, budget),
            look_ups: None,
            is_packed: strategy.deletion != Deletion::Holes,
            expected_slots,
        };
        if tables.is_packed || is_reordered {
            tables.add_look_ups(budget);
        }
        Ok(tables)
    }

    /// Adds empty ones if there are none. Tables that hold records must not get any.
    pub fn add_look_ups(&mut self, budget: &Budget) {
        let [slot_of, id_of] = [(); 2].map(|()| Buffer::new(self.expected_slots, budget));
        self.look_ups.get_or_insert(LookUps { slot_of, id_of, paired: 0 });
    }

    /// How many slots are in play, holes included, with `len` records and `ids` ids.
    #[inline(always)]
    pub fn extent(&self, len: usize, ids: usize) -> usize {
        if self.is_packed { len } else { ids }
    }

    pub fn reserve(&mut self, len: usize, ids: usize) -> Result<(), MemoryError> {
        let slots = self.extent(len, ids).next_multiple_of(self.table.mapping().block_slots());
        if let Some(look_ups) = &mut self.look_ups {
            look_ups.reserve(ids, slots, self.is_packed)?;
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
        let ids = |look_ups: &LookUps| if self.is_packed { look_ups.slot_of.len() } else { look_ups.paired };
        self.look_ups.as_ref().map_or(usize::MAX, ids).min(self.table.slots())
    }

    /// # Safety
    /// The id must be in use, or under holes have room reserved.
    #[inline(always)]
    pub unsafe fn slot_of(&self, id: u32) -> usize {
        // SAFETY: every such id has an entry.
        self.look_ups.as_ref().map_or(id, |look_ups| unsafe { *look_ups.slot_of.get_unchecked(id as usize) }) as usize
    }

    /// # Safety
    /// The slot must be below the extent.
    #[inline(always)]
    pub unsafe fn id_of(&self, slot: usize) -> u32 {
        // SAFETY: every slot below the extent has an entry.
        self.look_ups.as_ref().map_or(slot as u32, |look_ups| unsafe { *look_ups.id_of.get_unchecked(slot) })
    }

    /// Gives a new record its slot, beside `len` others.
    ///
    /// # Safety
    /// Room must have been reserved for the id, and for one more record.
    #[inline(always)]
    pub unsafe fn occupy(&mut self, id: u32, len: usize) -> usize {
        // SAFETY: the caller has reserved these entries.
        unsafe {
            let slot = match &mut self.look_ups {
                Some(look_ups) if self.is_packed => {
                    *look_ups.slot_of.get_unchecked_mut(id as usize) = len as u32;
                    *look_ups.id_of.get_unchecked_mut(len) = id;
                    len
                }
                _ => self.slot_of(id),
            };
            self.live.set_unchecked(slot, true);
            slot
        }
    }

    pub fn committed_bytes(&self) -> usize {
        let look_ups = self.look_ups.iter().map(|both| both.slot_of.committed_bytes() + both.id_of.committed_bytes());
        let bitmaps = self.live.committed_bytes() + self.marked.committed_bytes();
        self.table.committed_bytes() + bitmaps + look_ups.sum::<usize>()
    }
}
