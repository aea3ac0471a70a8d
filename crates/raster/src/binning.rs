//! Projects a batch of the sorted particles, and groups the discs by the tiles that they touch, keeping their order.
//!
//! A batch has room for four copies of each disc, which is enough for any disc that is no larger than a tile. If
//! its discs are larger and do not fit, it groups them by bins of 2 × 2 tiles, or 4 × 4, and so on.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_sim::DrawRecord;
use stridelab_simd::{Job, MAX_LANES, Mask, Simd, Words};

use crate::disc::{Disc, Extent, Projection};
use crate::tile::{HEIGHT_BITS, MAX_TILES_PER_PAGE, TilePage, WIDTH_BITS};

/// A batch's discs and entries stay in the second-level cache until they are grouped.
pub const BATCH_PARTICLES: usize = 8192;
const MAX_ENTRIES: usize = 4 * BATCH_PARTICLES;
/// How many particles go through each step together. Later blocks' records are fetched meanwhile.
const BLOCK: usize = 64;

/// Loops that store to computed addresses first load this many indices. Where the CPU does not speculate past such a
/// store, as on many virtual machines, each load would otherwise wait for the address before it.
const UNROLLED: usize = 4;

/// An entry is a bin in the upper half of a word, and the index of a disc in the lower.
const BIN_SHIFT: u32 = 16;
const NO_ENTRY: u32 = u32::MAX;

/// The remainder spares a bounds check.
#[inline(always)]
fn bin_of(entry: u32) -> usize {
    (entry >> BIN_SHIFT) as usize % MAX_TILES_PER_PAGE
}

/// The discs of a batch, bin after bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BinnedBatch {
    /// A whole vector can be read from the last disc.
    discs: [Disc; MAX_ENTRIES + MAX_LANES],
    /// A bin is 2 to this power of tiles wide and high.
    level: u32,
    _padding: [u32; 15],
}

/// One thread's working memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Scratch {
    discs: [Disc; BATCH_PARTICLES],
    entries: [u32; MAX_ENTRIES + 4 * BLOCK + MAX_LANES],
    /// For each entry, how many came before it in its bin.
    ranks: [u16; MAX_ENTRIES],
    /// For each bin, how many entries it has, and later where they start.
    counts: [u32; MAX_TILES_PER_PAGE],
}

/// The discs that may touch one tile. `discs` goes on past `len`, for at least one vector.
pub struct DiscRun<'a> {
    pub discs: &'a [Disc],
    pub len: usize,
}

impl BinnedBatch {
    /// `starts` is what [`Binning`] left beside this batch. Bins are numbered as the tiles of the page are.
    #[inline(always)]
    pub fn run_for(&self, starts: &[u32], [column, row]: [usize; 2], tiles_across: usize) -> DiscRun<'_> {
        let bin = (row >> self.level) * tiles_across + (column >> self.level);
        DiscRun { discs: &self.discs[starts[bin] as usize..], len: (starts[bin + 1] - starts[bin]) as usize }
    }
}

pub struct Binning<'a> {
    pub projection: &'a Projection,
    pub page: &'a TilePage,
    pub records: &'a [DrawRecord],
    /// At most [`BATCH_PARTICLES`].
    pub order: &'a [u32],
    pub scratch: &'a mut Scratch,
    pub batch: &'a mut BinnedBatch,
    /// Receives where each bin's discs start. It has a place for each tile, and one more for the end.
    pub starts: &'a mut [u32],
}

/// For each disc of a block, the bins that it touches.
#[derive(Zeroable)]
struct Spans {
    more_columns: [u32; BLOCK],
    more_rows: [u32; BLOCK],
    /// Its entries for the 2 × 2 bins at its top left, with [`NO_ENTRY`] for those that it misses.
    corners: [u32; 4 * BLOCK],
}

impl Job for Binning<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        // This ends, since at some level the whole page is one bin.
        self.batch.level = 0;
        let len = loop {
            match self.list_entries(simd) {
                Some(len) => break len,
                None => self.batch.level += 1,
            }
        };

        let (Scratch { discs, entries, ranks, counts }, mut total) = (self.scratch, 0);
        for (start, count) in self.starts.iter_mut().zip(counts.iter_mut().chain([&mut 0])) {
            *start = total;
            total += std::mem::replace(count, total);
        }
        let place_of = |entry: u32, rank: u16| (counts[bin_of(entry)] as usize + usize::from(rank)) % MAX_ENTRIES;
        let ((entry_groups, last_entries), (rank_groups, last_ranks)) =
            (entries[..len].as_chunks::<UNROLLED>(), ranks[..len].as_chunks::<UNROLLED>());
        for (entries, ranks) in entry_groups.iter().zip(rank_groups) {
            let moves: [(usize, Disc); UNROLLED] = std::array::from_fn(|at| {
                (place_of(entries[at], ranks[at]), discs[entries[at] as usize % BATCH_PARTICLES])
            });
            for (place, disc) in moves {
                self.batch.discs[place] = disc;
            }
        }
        for (&entry, &rank) in last_entries.iter().zip(last_ranks) {
            self.batch.discs[place_of(entry, rank)] = discs[entry as usize % BATCH_PARTICLES];
        }
    }
}

impl Binning<'_> {
    /// Fills the scratch memory, and counts each bin's entries. Returns how many there are, if they fit.
    #[inline(always)]
    fn list_entries<S: Simd>(&mut self, simd: S) -> Option<usize> {
        let (mut records, mut spans) = ([DrawRecord::zeroed(); BLOCK], Spans::zeroed());
        let (mut len, mut counted) = (0, 0);
        self.scratch.counts[..self.starts.len().min(MAX_TILES_PER_PAGE)].fill(0);
        for (block, indices) in self.order.chunks(BLOCK).enumerate() {
            self.gather(indices, &mut records);

            len = match self.project(simd, block * BLOCK, &records, &mut spans) {
                Reach::TwoByTwo => self.list_corners(simd, &spans, len),
                Reach::Wider => self.list_spans(&spans, len)?,
            };
            if len > MAX_ENTRIES {
                return None;
            }
            counted = self.count(counted..len - (len - counted) % UNROLLED);
        }
        for index in counted..len {
            let count = &mut self.scratch.counts[bin_of(self.scratch.entries[index])];
            self.scratch.ranks[index] = std::mem::replace(count, *count + 1) as u16;
        }
        Some(len)
    }

    #[inline(always)]
    fn gather(&self, indices: &[u32], records: &mut [DrawRecord; BLOCK]) {
        let Some(indices) = indices.as_array::<BLOCK>() else {
            // The rest have no alpha, so they get no entry.
            records.fill(DrawRecord::zeroed());
            return records.iter_mut().zip(indices).for_each(|(record, &index)| *record = self.records[index as usize]);
        };
        // Eight at a time, which the compiler unrolls.
        for (records, indices) in records.as_chunks_mut::<8>().0.iter_mut().zip(indices.as_chunks::<8>().0) {
            for (record, &index) in records.iter_mut().zip(indices) {
                *record = self.records[index as usize];
            }
        }
    }

    /// Ranks some whole groups of entries. Returns their end.
    #[inline(always)]
    fn count(&mut self, range: Range<usize>) -> usize {
        let entries = self.scratch.entries[range.clone()].as_chunks::<UNROLLED>().0;
        for (&entries, ranks) in entries.iter().zip(self.scratch.ranks[range.clone()].as_chunks_mut::<UNROLLED>().0) {
            for (entry, rank) in entries.into_iter().zip(ranks) {
                let count = &mut self.scratch.counts[bin_of(entry)];
                *rank = std::mem::replace(count, *count + 1) as u16;
            }
        }
        range.end
    }

    #[inline(always)]
    fn prefetch(&self, first: usize, count: usize) {
        if let Some(indices) = self.order.get(first..first + count) {
            for &index in indices {
                prefetch(self.records.as_ptr().wrapping_add(index as usize));
            }
        }
    }

    /// Makes the discs of the block that starts at `first`, and their spans.
    #[inline(always)]
    fn project<S: Simd>(&mut self, simd: S, first: usize, records: &[DrawRecord; BLOCK], spans: &mut Spans) -> Reach {
        let (page, level) = (self.page, self.batch.level);
        let (zero, one, none) = (simd.word(0), simd.word(1), simd.word(NO_ENTRY));
        let (next_column, next_row) = (simd.word(1 << BIN_SHIFT), simd.word((page.tiles_across() as u32) << BIN_SHIFT));
        let mut is_wider = 0;
        for lane in (0..BLOCK).step_by(S::LANES) {
            self.prefetch(first + 2 * BLOCK + lane, S::LANES);
            // The lines that the discs will be scattered to. About one disc in eight is in two bins.
            for disc in (first + lane..first + lane + S::LANES).step_by(CACHE_LINE_BYTES / size_of::<Disc>()) {
                prefetch(self.batch.discs.as_ptr().wrapping_add(disc + disc / 8));
            }
            let discs = self.projection.discs(simd, &records[lane..]);
            discs.write(simd, &mut self.scratch.discs[first + lane..]);

            let radius = discs.drawn_radius(simd);
            let columns = Extent::around(simd, discs.x, radius, page.width);
            let rows = Extent::around(simd, discs.y - simd.float(page.rows.start as f32), radius, page.rows.len());
            let shows = discs.can_show(simd) & (columns.first + one).le(columns.end) & (rows.first + one).le(rows.end);
            let (left, top) = (columns.first.shr(WIDTH_BITS + level), rows.first.shr(HEIGHT_BITS + level));
            let more_columns = (columns.end - one).shr(WIDTH_BITS + level) - left;
            let more_rows = (rows.end - one).shr(HEIGHT_BITS + level) - top;
            is_wider |= (shows & simd.word(2).le(more_columns | more_rows)).bits();

            let entry = top * next_row + left.shl(BIN_SHIFT) + simd.word((first + lane) as u32) + simd.iota();
            let hidden = shows.select_words(zero, none);
            let no_right = more_columns.eq(zero).select_words(none, hidden);
            let no_below = more_rows.eq(zero).select_words(none, hidden);
            let corners = [
                entry | hidden,
                (entry + next_column) | no_right,
                (entry + next_row) | no_below,
                (entry + next_row + next_column) | no_right | no_below,
            ];
            simd.write_quads(&mut spans.corners[4 * lane..], 4, corners);
            simd.write(&mut spans.more_columns[lane..], more_columns);
            simd.write(&mut spans.more_rows[lane..], more_rows);
        }
        if is_wider == 0 { Reach::TwoByTwo } else { Reach::Wider }
    }

    /// Appends the block's entries after `len`, without a branch. Returns the new length.
    #[inline(always)]
    fn list_corners<S: Simd>(&mut self, simd: S, spans: &Spans, mut len: usize) -> usize {
        for lanes in spans.corners.chunks_exact(S::LANES) {
            let entries = simd.read(lanes);
            let keep = entries.eq(simd.word(NO_ENTRY)).bits() ^ S::ALL;
            simd.write(&mut self.scratch.entries[len..], entries.compress(keep));
            len += keep.count_ones() as usize;
        }
        len
    }

    /// The same for discs of any size. `None` if their entries do not fit.
    fn list_spans(&mut self, spans: &Spans, mut len: usize) -> Option<usize> {
        let tiles_across = self.page.tiles_across() as u32;
        for disc in (0..BLOCK).filter(|disc| spans.corners[4 * disc] != NO_ENTRY) {
            for row in 0..=spans.more_rows[disc] {
                for column in 0..=spans.more_columns[disc] {
                    let entry = spans.corners[4 * disc] + ((row * tiles_across + column) << BIN_SHIFT);
                    *self.scratch.entries.get_mut(len)? = entry;
                    len += 1;
                }
            }
        }
        Some(len)
    }
}

/// How many bins the largest disc of a block touches.
enum Reach {
    TwoByTwo,
    Wider,
}
