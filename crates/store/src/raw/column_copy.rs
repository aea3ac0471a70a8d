//! Copies 64 slots at a time between two tables of one schema, column by column, whatever their layouts.

use stridelab_memory::{CACHE_LINE_BYTES, prefetch};

use super::table::{SlotTable, copy_small};
use crate::{LANE_BYTES, Place};

/// One word of a bitmap. A block is a multiple of it.
const SLOTS: usize = 64;
/// Every layout has one stride within so many aligned slots.
const GROUP: usize = 8;

/// Where a column has its groups, counted from the first of the 64 slots.
struct Side {
    place: Place,
    groups: [usize; SLOTS / GROUP],
    stride: usize,
    /// This column's share of the next 64 slots of its array. A column at a time is not an order that the hardware's
    /// prefetchers follow.
    lines_ahead: Vec<usize>,
}

impl Side {
    fn all_of(table: &SlotTable) -> impl Iterator<Item = Self> {
        let columns = &table.mapping().columns;
        let mut asked = std::collections::HashSet::new();
        columns.iter().map(move |&place| {
            let ahead = (SLOTS..2 * SLOTS).map(|slot| place.offset(slot));
            let share = place
                .distance(SLOTS)
                .div_ceil(CACHE_LINE_BYTES)
                .div_ceil(columns.iter().filter(|it| it.array == place.array).count());
            let new = ahead.filter(|offset| asked.insert((place.array, offset / CACHE_LINE_BYTES)));
            let lines_ahead = new.take(share).map(|offset| offset - place.offset(0)).collect();
            let groups = std::array::from_fn(|group| place.distance(group * GROUP));
            Self { place, groups, stride: place.distance(1), lines_ahead }
        })
    }

    #[inline(always)]
    fn start(&self, table: &SlotTable, word: usize) -> *mut u8 {
        let start = table.locate(&self.place, word * SLOTS);
        self.lines_ahead.iter().for_each(|&line| prefetch(start.wrapping_add(line)));
        start
    }
}

pub(super) struct ColumnCopy<'a> {
    source: &'a SlotTable,
    target: &'a SlotTable,
    /// In the source and in the target.
    columns: Vec<(Side, Side)>,
}

impl<'a> ColumnCopy<'a> {
    pub fn new(source: &'a SlotTable, target: &'a SlotTable) -> Self {
        Self { source, target, columns: Side::all_of(source).zip(Side::all_of(target)).collect() }
    }

    /// Copies the slots from `64 * word` on.
    ///
    /// # Safety
    /// The tables must have one schema. Nothing else may write these slots of the source, or read or write them in the
    /// target, meanwhile.
    pub unsafe fn copy_word(&self, word: usize) {
        for (from, to) in &self.columns {
            let (origin, target) = (from.start(self.source, word), to.start(self.target, word));
            let starts = from.groups.iter().zip(&to.groups);
            let starts = starts.map(|(&from, &to)| (origin.wrapping_add(from), target.wrapping_add(to)));
            // SAFETY: the 64 slots lie in the blocks that `locate` found, and the caller has them to itself.
            unsafe {
                match (to.place.bytes, from.stride, to.stride) {
                    (LANE_BYTES, LANE_BYTES, LANE_BYTES) => copy_groups(starts, 1, GROUP * LANE_BYTES, 0, 0),
                    (LANE_BYTES, LANE_BYTES, stride) => copy_groups(starts, GROUP, LANE_BYTES, LANE_BYTES, stride),
                    (LANE_BYTES, from, to) => copy_groups(starts, GROUP, LANE_BYTES, from, to),
                    (bytes, from, to) => copy_groups(starts, GROUP, bytes, from, to),
                }
            }
        }
    }
}

/// Inlined, so that the caller's constants shape the loop.
///
/// # Safety
/// As for [`copy_small`], for `lanes` values from each pair of starts.
#[inline(always)]
unsafe fn copy_groups(
    starts: impl Iterator<Item = (*mut u8, *mut u8)>,
    lanes: usize,
    bytes: usize,
    from_stride: usize,
    to_stride: usize,
) {
    for (from, to) in starts {
        for lane in 0..lanes {
            // SAFETY: as the caller promises.
            unsafe { copy_small(from.add(lane * from_stride), to.add(lane * to_stride), bytes) };
        }
    }
}
