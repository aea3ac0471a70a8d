//! Copies a typed record, or part of one, in and out of a layout whose addresses are known at compile time.
//!
//! Every copy is straight-line code, one column after another. So the optimiser drops the columns that nobody uses.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use crate::layout::TileLane;
use crate::layout::fixed::{ColumnAddresses, MAX_UNROLLED};
use crate::raw::{Runs, SlotTable, Span};
use crate::{Place, Record, StaticLayout};

/// Where each array has the first slot of a chunk.
pub(crate) type Bases = [*mut u8; MAX_UNROLLED];

/// Turns a [`Place`]'s offset into an address.
pub(crate) trait Arrays: Copy {
    /// # Safety
    /// The offset must be that of a slot inside the arrays.
    unsafe fn address(self, array: usize, offset: usize) -> *mut u8;
}

/// For slots that are counted from the start of a chunk.
impl Arrays for &Bases {
    #[inline(always)]
    unsafe fn address(self, array: usize, offset: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe { self[array].add(offset) }
    }
}

/// For the slots of one block, as [`SlotTable::block_of`] gives it.
impl Arrays for &[*mut u8] {
    #[inline(always)]
    unsafe fn address(self, array: usize, offset: usize) -> *mut u8 {
        self[array].wrapping_add(offset)
    }
}

/// Copies between a place in the store and one in a plain value, in the direction that `WRITES` says.
#[inline(always)]
unsafe fn copy<const WRITES: bool>(stored: *mut u8, plain: *mut u8, bytes: usize) {
    let (from, to) = if WRITES { (plain, stored) } else { (stored, plain) };
    // SAFETY: the caller vouches for both places.
    unsafe { ptr::copy_nonoverlapping(from, to, bytes) }
}

impl<T: Record, S: StaticLayout> ColumnAddresses<T, S> {
    /// Copies `bytes` of a record, a column at a time. `plain` is where the first of them goes or comes from.
    ///
    /// # Safety
    /// The record must not be too wide to unroll. The slot must be inside the arrays, with no other writer, and if
    /// `WRITES` no other reader.
    #[inline(always)]
    pub unsafe fn copy_columns<const WRITES: bool>(
        arrays: impl Arrays,
        at: TileLane,
        bytes: Range<usize>,
        plain: *mut u8,
    ) {
        unrolled!(Self::COLUMNS, |column| {
            // SAFETY: as the caller promises.
            unsafe { Self::copy_column::<WRITES>(column, arrays, at, bytes.start..bytes.end, plain) }
        });
    }

    #[inline(always)]
    unsafe fn copy_column<const WRITES: bool>(
        column: usize,
        arrays: impl Arrays,
        at: TileLane,
        bytes: Range<usize>,
        plain: *mut u8,
    ) {
        let place = &Self::ADDRESSES.places[column];
        let Range { start, end } = place.overlap(&bytes);
        if start < end {
            // SAFETY: the overlap lies inside the column, and inside the plain bytes.
            unsafe {
                let stored = arrays.address(place.array, place.offset_at(at) + start - place.record_offset);
                copy::<WRITES>(stored, plain.add(start - bytes.start), end - start);
            }
        }
    }

    /// [`Self::copy_columns`] for any slot of a table, and for a record of any width.
    ///
    /// # Safety
    /// The table must hold `T` at the addresses of `S` and have memory for the slot, with no other writer, and if
    /// `WRITES` no other reader.
    #[inline(always)]
    unsafe fn copy_in_table<const WRITES: bool>(table: &SlotTable, slot: usize, bytes: Range<usize>, plain: *mut u8) {
        // SAFETY: as the caller promises; each part lies inside the slot and inside the plain bytes.
        unsafe {
            if const { Self::COLUMNS == 0 } {
                return table
                    .each_part(slot, bytes, |stored, offset, len| copy::<WRITES>(stored, plain.add(offset), len));
            }
            let bases = table.block_of(slot, Self::ARRAYS);
            if const { Self::IS_PLAIN } {
                let row = const { Place::in_rows(size_of::<T>(), 0..size_of::<T>()) };
                copy::<WRITES>(bases[0].wrapping_add(row.offset(slot) + bytes.start), plain, bytes.end - bytes.start);
            } else {
                Self::copy_columns::<WRITES>(bases, TileLane::of(slot, Self::TILE_SHIFT), bytes, plain);
            }
        }
    }

    /// Where each array has the span's first slot.
    ///
    /// # Safety
    /// The span's table must hold `T` at the addresses of `S`, and `T` must not be too wide to unroll.
    #[inline(always)]
    pub unsafe fn bases(span: &Span) -> Bases {
        // SAFETY: a span lies inside the table.
        let (block, first) = (unsafe { span.table.block_of(span.first_slot, Self::ARRAYS) }, span.first_slot);
        let mut bases = [ptr::dangling_mut(); MAX_UNROLLED];
        // A span starts on a tile, so every slot before it takes a whole row.
        unrolled!(Self::ARRAYS, |array| bases[array] =
            block[array].wrapping_add(first * Self::ADDRESSES.arrays[array].row_bytes));
        bases
    }

    /// # Safety
    /// As for [`Self::copy_columns`], and the slot must be live.
    #[inline(always)]
    pub unsafe fn load(bases: &Bases, at: TileLane) -> T {
        let mut record = MaybeUninit::<T>::uninit();
        // SAFETY: the columns are all of the record but its padding, and a live slot holds a valid one.
        unsafe {
            Self::copy_columns::<false>(bases, at, 0..size_of::<T>(), record.as_mut_ptr().cast());
            record.assume_init()
        }
    }

    /// # Safety
    /// As for [`Self::copy_columns`].
    #[inline(always)]
    pub unsafe fn store(bases: &Bases, at: TileLane, mut record: T) {
        // SAFETY: as the caller promises.
        unsafe { Self::copy_columns::<true>(bases, at, 0..size_of::<T>(), (&raw mut record).cast()) }
    }

    /// Folds over the slots of `runs`, in loops that the compiler can vectorise. `visit` gets each slot both ways.
    #[inline(always)]
    pub fn fold_slots<B>(runs: Runs, mut folded: B, mut visit: impl FnMut(B, usize, TileLane) -> B) -> B {
        for Range { mut start, end } in runs {
            if const { Self::TILE_SHIFT == 0 } {
                for slot in start..end {
                    folded = visit(folded, slot, TileLane { tile: slot, lane: 0 });
                }
                continue;
            }
            let width = 1 << Self::TILE_SHIFT;
            while start < end {
                let TileLane { tile, lane: first_lane } = TileLane::of(start, Self::TILE_SHIFT);
                if first_lane > 0 || end - start < width {
                    folded = visit(folded, start, TileLane { tile, lane: first_lane });
                    start += 1;
                    continue;
                }
                let end_tile = end >> Self::TILE_SHIFT;
                for tile in tile..end_tile {
                    for lane in 0..width {
                        folded = visit(folded, tile * width + lane, TileLane { tile, lane });
                    }
                    // Emits no instruction. It makes the compiler vectorise along each tile's lanes. Otherwise it tries
                    // across tiles, and a closure with a branch takes nearly three times as long.
                    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
                }
                start = end & !(width - 1);
            }
        }
        folded
    }
}

/// The `V` that lies `offset` bytes into the record in a slot.
///
/// # Safety
/// The table must hold `T` at the addresses of `S`. The slot must have held a record, or lie among plain data, and nothing may
/// write it meanwhile. Every `T` must have a `V` there.
#[inline(always)]
pub(crate) unsafe fn read<T: Record, V, S: StaticLayout>(_: S, table: &SlotTable, slot: usize, offset: usize) -> V {
    let mut value = MaybeUninit::<V>::uninit();
    // SAFETY: as the caller promises; only padding is left unwritten.
    unsafe {
        ColumnAddresses::<T, S>::copy_in_table::<false>(
            table,
            slot,
            offset..offset + size_of::<V>(),
            value.as_mut_ptr().cast(),
        );
        value.assume_init()
    }
}

/// The reverse of [`read`].
///
/// # Safety
/// As for [`read`], but the slot only needs memory, and nothing may read it meanwhile either.
#[inline(always)]
pub(crate) unsafe fn write<T: Record, V, S: StaticLayout>(
    _: S,
    table: &SlotTable,
    slot: usize,
    offset: usize,
    mut value: V,
) {
    // SAFETY: as the caller promises.
    unsafe {
        ColumnAddresses::<T, S>::copy_in_table::<true>(
            table,
            slot,
            offset..offset + size_of::<V>(),
            (&raw mut value).cast(),
        )
    }
}

/// Asks for the memory a little way past a slot, where the next insertions are likely to go. An insertion makes so many
/// small stores that the CPU would otherwise wait for one line at a time. With many arrays, asking costs as much.
///
/// # Safety
/// The table must hold `T` at the addresses of `S`, and have memory for the slot.
#[inline(always)]
pub(crate) unsafe fn prefetch_after<T: Record, S: StaticLayout>(_: S, table: &SlotTable, slot: usize) {
    if const { ColumnAddresses::<T, S>::ARRAYS == 1 } {
        // SAFETY: as the caller promises.
        let base = unsafe { table.block_of(slot, 1) }[0];
        stridelab_memory::prefetch(
            base.wrapping_add((slot + 32) * ColumnAddresses::<T, S>::ADDRESSES.arrays[0].row_bytes),
        );
    }
}
