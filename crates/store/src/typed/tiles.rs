//! The store's own memory as arrays of lanes, for SIMD that is written by hand. This is where holes show.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::Store;
use crate::layout::fixed::ColumnAddresses;
use crate::{Column, Record, StaticLayout};

/// `W` consecutive slots, of which at least one holds a record. See [`Store::tiles_mut`].
pub struct Tile<'a, T, L, const W: usize> {
    /// The arrays of the tile's block.
    bases: &'a [*mut u8],
    first_slot: usize,
    mask: u64,
    borrow: PhantomData<&'a mut Store<T, L>>,
}

// SAFETY: it stands for an exclusive borrow of some records.
unsafe impl<T: Send, L, const W: usize> Send for Tile<'_, T, L, W> {}

impl<T: Record, L: StaticLayout> Store<T, L> {
    /// The records `W` at a time, with each column as an array of `W` lanes in the store's own memory.
    ///
    /// `W` is a power of two: up to 8 in `Aosoa8`, 16 in `Aosoa16`, and 64 in `Soa` and `SoaBlock`. Other layouts keep
    /// no lanes side by side, and do not compile; nor does a record of more than 64 columns.
    #[inline]
    pub fn tiles_mut<const W: usize>(&mut self) -> impl Iterator<Item = Tile<'_, T, L, W>> {
        const {
            assert!(W.is_power_of_two() && W <= L::LAYOUT.rule().lanes_side_by_side(), "this layout has no such tiles");
            assert!(ColumnAddresses::<T, L>::COLUMNS > 0, "tiles need a record of at most 64 columns");
        }
        let (table, live) = (&self.raw.tables.table, self.slots().live_mask());
        (0..live.len() * (64 / W)).filter_map(move |tile| {
            let first_slot = tile * W;
            let mask = live[first_slot / 64] >> (first_slot % 64) & u64::MAX >> (64 - W);
            (mask != 0).then(|| {
                // SAFETY: the tile has a live slot, so its block exists.
                let bases = unsafe { table.block_of(first_slot, ColumnAddresses::<T, L>::ARRAYS) };
                Tile { bases, first_slot, mask, borrow: PhantomData }
            })
        })
    }
}

impl<T: Record, L: StaticLayout, const W: usize> Tile<'_, T, L, W> {
    /// Bit *i* tells whether lane *i* holds a record. The other lanes hold zeroes or old values, and writing to them
    /// does no harm.
    #[inline(always)]
    pub fn mask(&self) -> u64 {
        self.mask
    }

    /// The [slot](Store::slots) of lane 0.
    #[inline(always)]
    pub fn first_slot(&self) -> usize {
        self.first_slot
    }

    #[inline(always)]
    fn locate<V: Pod>(&self, column: Column<T, V>) -> *mut [V; W] {
        let mut found = None;
        unrolled!(ColumnAddresses::<T, L>::COLUMNS, |index| {
            let place = &ColumnAddresses::<T, L>::ADDRESSES.places[index];
            if place.record_offset == column.bytes().start && place.bytes == size_of::<V>() {
                found = Some(self.bases[place.array].wrapping_add(place.offset(self.first_slot)).cast::<[V; W]>());
            }
        });
        let lanes = found.expect("a tile lends single columns, such as a number or one element of a short array");
        assert!(lanes.is_aligned(), "this layout does not align a column of this type");
        lanes
    }

    /// The lanes of one column.
    ///
    /// # Panics
    /// Unless the field is exactly one column: a number, or one element of a vector that is split into columns.
    #[inline(always)]
    pub fn get<V: Pod>(&self, column: Column<T, V>) -> &[V; W] {
        // SAFETY: the lanes are aligned and this tile's own. A hole holds zeroes or an earlier `V`, which is plain data.
        unsafe { &*self.locate(column) }
    }

    /// The lanes of one column, to change.
    ///
    /// # Panics
    /// As [`Self::get`] does.
    #[inline(always)]
    pub fn get_mut<V: Pod>(&mut self, column: Column<T, V>) -> &mut [V; W] {
        // SAFETY: as in `get`, and `&mut self` makes the access exclusive.
        unsafe { &mut *self.locate(column) }
    }

    /// The lanes of several columns of one type at once.
    ///
    /// # Panics
    /// As [`Self::get`] does, and if a column is named twice.
    #[inline(always)]
    pub fn get_disjoint_mut<V: Pod, const N: usize>(&mut self, columns: [Column<T, V>; N]) -> [&mut [V; W]; N] {
        let mut lanes = [std::ptr::null_mut(); N];
        for (index, column) in columns.iter().enumerate() {
            assert!(columns[..index].iter().all(|other| other.bytes() != column.bytes()), "a column is named twice");
            lanes[index] = self.locate(*column);
        }
        // SAFETY: as in `get_mut`; columns that differ do not overlap.
        lanes.map(|lanes| unsafe { &mut *lanes })
    }
}
