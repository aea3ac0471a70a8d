//! The memory that a store will take, worked out before any is allocated.

use stridelab_memory::{Budget, Buffer};

use super::SlotTable;
use crate::{Deletion, MAX_RECORDS, Mapping, Schema, Strategy};

/// Upper bounds on what a store takes from its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryEstimate {
    /// Once it holds the records.
    pub held_bytes: u64,
    /// On the way there: `Doubling` and `Linear` hold two copies while they grow.
    pub peak_bytes: u64,
    /// The part of `held_bytes` that a migration replaces, and so holds twice for a moment.
    pub migrated_bytes: u64,
}

/// With 32 bits, addresses are as scarce as memory.
const OPEN_ENDED_SLOTS: usize = if usize::BITS > 32 { 1 << 22 } else { 1 << 16 };

/// How many entries the side tables reserve addresses for: no more than the budget could hold records.
///
/// The largest capacity says nothing of what a store will hold, so it starts with less. Tables move when outgrown.
pub(super) fn side_table_len(schema: &Schema, slots: usize, budget: &Budget) -> usize {
    let slots = if slots >= MAX_RECORDS { OPEN_ENDED_SLOTS } else { slots };
    slots.min(budget.limit_bytes() / schema.record_bytes())
}

impl MemoryEstimate {
    /// For a store of this capacity that never holds more than `len` records.
    pub fn new(schema: &Schema, capacity: usize, strategy: Strategy, len: usize, budget: &Budget) -> Self {
        let (mapping, allocation) = (Mapping::new(schema, strategy), strategy.allocation);
        let blocks = len.min(capacity).div_ceil(mapping.block_slots());
        let plans = || SlotTable::plans(&mapping, capacity);
        let records: u64 = plans().map(|plan| plan.held_bytes(allocation, blocks, budget) as u64).sum();
        let outgrown = plans().map(|plan| plan.outgrown_bytes(allocation, blocks)).max().unwrap_or(0) as u64;

        let slots = blocks * mapping.block_slots();
        let expected = side_table_len(schema, capacity.next_multiple_of(mapping.block_slots()), budget);
        let two_tables = 2 * Buffer::<u32>::peak_bytes(slots, expected, budget) as u64;
        let two_bitmaps = 2 * Buffer::<u64>::peak_bytes(slots / 64, expected.div_ceil(64), budget) as u64;
        let migrated = records + two_bitmaps + if strategy.deletion == Deletion::Holes { 0 } else { two_tables };
        let held = migrated + two_tables;
        Self { held_bytes: held, peak_bytes: held + outgrown, migrated_bytes: migrated }
    }
}
