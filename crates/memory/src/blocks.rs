//! The allocation strategies. Each yields a row of equal blocks; they differ in where the next block comes from.

use std::ptr::NonNull;

use super::region::{Region, whole_pages};
use super::{Budget, HUGE_PAGE_BYTES, MemoryError};

/// Where a store gets memory as it grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Allocation {
    /// Equal blocks from virtual memory: nothing moves, and growing never stalls.
    #[default]
    Blocks,
    /// One huge address range, committed as it fills: contiguous, and nothing moves.
    Reserve,
    /// A chain of ever larger buffers: nothing moves, but up to half may lie unused.
    Geometric,
    /// Allocate twice the size, copy and free, as a C++ vector does: expect a spike at each doubling.
    Doubling,
    /// Allocate a constant step more, copy and free: the copying adds up to quadratic time.
    Linear,
    /// One array, sized up front for the whole capacity: no growth, and no saving when half empty.
    Fixed,
}

/// The sizes that a row of blocks is built to.
#[derive(Clone, Copy, Debug)]
pub struct BlockPlan {
    pub block_bytes: usize,
    /// The part of a block that holds records; the rest is padding, at most half a percent.
    pub payload_bytes: usize,
    /// Bytes skipped at the start of every region, to put this row on other cache sets than its neighbours.
    pub stagger_bytes: usize,
    pub max_blocks: usize,
    /// How many blocks [`Allocation::Linear`] adds at a time.
    pub linear_step: usize,
    /// Whether [`Allocation::Blocks`] takes its first few blocks one by one, for a row that may well stay short.
    pub starts_small: bool,
}

/// How many blocks a row that starts small takes before its first slab.
const SINGLE_BLOCKS: usize = 4;

impl BlockPlan {
    fn single_blocks(&self) -> usize {
        if self.starts_small { SINGLE_BLOCKS } else { 0 }
    }

    fn bytes_for(&self, blocks: usize) -> usize {
        blocks.saturating_mul(self.block_bytes).saturating_add(self.stagger_bytes)
    }

    fn blocks_in(&self, bytes: usize) -> usize {
        bytes.saturating_sub(self.stagger_bytes) / self.block_bytes
    }

    /// The smallest multiple of a huge page that records fill to within 1%, or all that the row can ever need.
    pub fn slab_bytes(&self) -> usize {
        let well_filled = |&bytes: &usize| (bytes - self.blocks_in(bytes) * self.payload_bytes) * 101 <= bytes;
        let whole_row = self.bytes_for(self.max_blocks);
        (HUGE_PAGE_BYTES..whole_row).step_by(HUGE_PAGE_BYTES).find(well_filled).unwrap_or(whole_row)
    }

    /// What a row takes from `budget` once it has grown to `blocks`.
    pub fn held_bytes(&self, allocation: Allocation, blocks: usize, budget: &Budget) -> usize {
        let one_region = |blocks: usize| whole_pages(self.bytes_for(blocks.min(self.max_blocks)));
        match allocation {
            Allocation::Fixed => one_region(self.max_blocks),
            Allocation::Reserve if budget.counts_addresses() => one_region(self.max_blocks),
            _ if blocks == 0 => 0,
            Allocation::Reserve => one_region(blocks).next_multiple_of(HUGE_PAGE_BYTES).min(one_region(usize::MAX)),
            Allocation::Blocks => {
                let slab_bytes = whole_pages(self.slab_bytes());
                let singles = blocks.min(self.single_blocks());
                let slabs = (blocks - singles).div_ceil(self.blocks_in(slab_bytes));
                slabs.saturating_mul(slab_bytes).saturating_add(singles * one_region(1))
            }
            Allocation::Geometric => {
                let (mut had, mut bytes) = (0, 0usize);
                while had < blocks {
                    let region_bytes = one_region(had.clamp(1, self.max_blocks - had));
                    (had, bytes) = (had + self.blocks_in(region_bytes), bytes.saturating_add(region_bytes));
                }
                bytes
            }
            Allocation::Doubling => one_region(blocks.next_power_of_two()),
            Allocation::Linear => one_region(blocks.next_multiple_of(self.linear_step)),
        }
    }

    /// The old copy that a row holds, for a moment, in its last step to `blocks`.
    pub fn outgrown_bytes(&self, allocation: Allocation, blocks: usize) -> usize {
        let old_blocks = match allocation {
            Allocation::Doubling => blocks.next_power_of_two() / 2,
            Allocation::Linear => blocks.next_multiple_of(self.linear_step).saturating_sub(self.linear_step),
            _ => 0,
        };
        if old_blocks == 0 { 0 } else { whole_pages(self.bytes_for(old_blocks)) }
    }
}

/// A row of zeroed blocks, each aligned to a cache line if the plan's sizes are.
pub struct Blocks {
    allocation: Allocation,
    plan: BlockPlan,
    bases: Vec<NonNull<u8>>,
    regions: Vec<Region>,
    budget: Budget,
    copied_bytes: usize,
}

// SAFETY: `bases` point into `regions`, which this value owns and never reads through a shared reference.
unsafe impl Send for Blocks {}
// SAFETY: as above.
unsafe impl Sync for Blocks {}

impl Blocks {
    pub fn new(allocation: Allocation, plan: BlockPlan, budget: &Budget) -> Result<Self, MemoryError> {
        let mut row =
            Self { allocation, plan, bases: Vec::new(), regions: Vec::new(), budget: budget.clone(), copied_bytes: 0 };
        let whole_row = plan.bytes_for(plan.max_blocks);
        match allocation {
            Allocation::Fixed => row.append(whole_row)?,
            Allocation::Reserve => row.regions.push(Region::reserve(whole_row, budget)?),
            _ => {}
        }
        Ok(row)
    }

    /// Makes the row at least `blocks` long. On failure the blocks it had keep their contents.
    pub fn grow(&mut self, blocks: usize) -> Result<(), MemoryError> {
        let plan = self.plan;
        assert!(blocks <= plan.max_blocks, "a row cannot outgrow its plan");
        while self.bases.len() < blocks {
            let had = self.bases.len();
            match self.allocation {
                Allocation::Blocks if had < plan.single_blocks() => self.append(plan.bytes_for(1))?,
                Allocation::Blocks => self.append(plan.slab_bytes())?,
                Allocation::Geometric => self.append(plan.bytes_for(had.clamp(1, plan.max_blocks - had)))?,
                Allocation::Doubling => self.relocate(blocks.next_power_of_two())?,
                Allocation::Linear => self.relocate(blocks.next_multiple_of(plan.linear_step))?,
                Allocation::Reserve | Allocation::Fixed => self.commit(blocks)?,
            }
        }
        Ok(())
    }

    /// Lets the row grow to `max_blocks`, unless it has taken all its addresses at the start. Nothing moves.
    pub fn raise_limit(&mut self, max_blocks: usize) {
        if !matches!(self.allocation, Allocation::Reserve | Allocation::Fixed) {
            self.plan.max_blocks = self.plan.max_blocks.max(max_blocks);
        }
    }

    fn append(&mut self, bytes: usize) -> Result<(), MemoryError> {
        self.regions.push(Region::allocate(bytes, &self.budget)?);
        self.list_last_region(0);
        Ok(())
    }

    fn commit(&mut self, blocks: usize) -> Result<(), MemoryError> {
        let wanted_bytes = self.plan.bytes_for(blocks);
        self.regions[0].commit(wanted_bytes.next_multiple_of(HUGE_PAGE_BYTES))?;
        if self.regions[0].committed_bytes() < wanted_bytes {
            return Err(MemoryError::Refused { wanted_bytes, reason: "an earlier refusal ended the range".into() });
        }
        self.list_last_region(self.bases.len());
        Ok(())
    }

    fn relocate(&mut self, blocks: usize) -> Result<(), MemoryError> {
        let larger = Region::allocate(self.plan.bytes_for(blocks.min(self.plan.max_blocks)), &self.budget)?;
        if let Some(old) = self.regions.pop() {
            // SAFETY: both regions have committed this many bytes, and they are separate mappings.
            unsafe { old.base().copy_to_nonoverlapping(larger.base(), self.plan.bytes_for(self.bases.len())) };
            self.copied_bytes += self.bases.len() * self.plan.payload_bytes;
        }
        self.bases.clear();
        self.regions.push(larger);
        self.list_last_region(0);
        Ok(())
    }

    /// Adds the committed blocks of the newest region to the row, from its block `first` on.
    fn list_last_region(&mut self, first: usize) {
        let region = self.regions.last().expect("a region was just added");
        let blocks =
            (first..self.plan.blocks_in(region.committed_bytes())).take(self.plan.max_blocks - self.allocated());
        // SAFETY: each of these blocks lies in the committed part of the region.
        self.bases.extend(blocks.map(|block| unsafe { region.base().add(self.plan.bytes_for(block)) }));
    }

    /// How many blocks it has memory for, which may be more than were asked for.
    pub fn allocated(&self) -> usize {
        self.bases.len()
    }

    /// The first byte of a block. Panics past the end of the row.
    #[inline(always)]
    pub fn base(&self, block: usize) -> *mut u8 {
        self.bases[block].as_ptr()
    }

    pub fn plan(&self) -> &BlockPlan {
        &self.plan
    }

    /// The bytes of records that growing has copied so far.
    pub fn copied_bytes(&self) -> usize {
        self.copied_bytes
    }

    pub fn committed_bytes(&self) -> usize {
        self.regions.iter().map(Region::committed_bytes).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slab_is_the_fewest_huge_pages_that_blocks_fill() {
        let slab_mib = |block_bytes, stagger_bytes| {
            BlockPlan {
                block_bytes,
                payload_bytes: block_bytes,
                stagger_bytes,
                max_blocks: 1 << 20,
                linear_step: 1,
                starts_small: false,
            }
            .slab_bytes()
                >> 20
        };
        assert_eq!(slab_mib(4096 * 48, 0), 6);
        assert_eq!(slab_mib(4096 * 4, 0), 2);
        // The stagger costs one block of 128 KiB, which is under 1% only from 14 MiB on.
        assert_eq!(slab_mib(32768 * 4, 320), 14);
    }
}
