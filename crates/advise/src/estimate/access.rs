//! The two ways in which a pass reaches its records: a sweep of a chunk, and a visit through handles.

use std::cell::Cell;
use std::ops::Range;

use stridelab_simd::{Job, Simd};
use stridelab_store::bytes::{ByteChunk, ByteStore};
use stridelab_store::{Handle, Layout};

use super::arrangement::Arrangement;
use super::program::Program;
use super::strided::{MAX_STRIP_VECTORS, Strided, Use};

/// How many records a pass through handles fetches at a time.
const BATCH_RECORDS: usize = MAX_STRIP_VECTORS;

pub struct Sweep<'a, 'c> {
    pub chunk: ByteChunk<'c>,
    pub slots: usize,
    pub program: &'a Program,
    pub key: u8,
    pub output: &'a mut [u8],
}

impl Job for Sweep<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let through_scratch = self.chunk.mapping().layout() == Layout::AosScratch;
        let views =
            Strided::of_chunk(&mut self.chunk, self.program.operands.iter().map(|operand| operand.columns.clone()));
        self.program.run(simd, &views, self.slots, through_scratch, self.key, self.output);
    }
}

/// Fetches the used columns of a few records through their handles, works on those, and puts back what changed.
pub struct Visit<'a> {
    pub store: &'a mut ByteStore,
    pub record: &'a Arrangement,
    pub program: &'a Program,
    pub handles: &'a [u64],
    pub key: u8,
    pub output: &'a mut [u8],
}

impl Visit<'_> {
    /// The columns that are used in these ways, joined where the layout keeps them side by side.
    fn pieces(&self, left_out: Use) -> Vec<Range<usize>> {
        let operands = self.program.operands.iter().filter(|operand| operand.usage != left_out);
        let mut columns: Vec<usize> = operands.flat_map(|operand| operand.columns.clone()).collect();
        columns.sort_unstable();
        let runs = columns.chunk_by(|&a, &b| a + 1 == b && self.record.mapping.place_of(a..b + 1).is_some());
        runs.map(|run| run[0]..run[0] + run.len()).collect()
    }
}

impl Job for Visit<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (fetched, changed) = (self.pieces(Use::Write), self.pieces(Use::Read));
        let Self { store, record, program, handles, key, output } = self;
        let row_bytes = record.schema.record_bytes();
        let rows = vec![Cell::new(0); BATCH_RECORDS * row_bytes];
        let views = program
            .operands
            .iter()
            .map(|operand| Strided::of_rows(&rows, row_bytes, record.bytes_of(&operand.columns)));
        let (views, mut slots) = (Vec::from_iter(views), Vec::with_capacity(BATCH_RECORDS));
        let mut ahead = handles.chunks(BATCH_RECORDS).skip(1);
        for (handles, output) in
            handles.chunks(BATCH_RECORDS).zip(output.chunks_mut(BATCH_RECORDS * program.output_bytes.max(1)))
        {
            let next = ahead.next().unwrap_or_default().iter().filter_map(|&bits| Handle::from_bits(bits));
            next.for_each(|handle| store.slots().prefetch(handle));
            slots.clear();
            slots.extend(handles.iter().filter_map(|&bits| store.slots().slot_of(Handle::from_bits(bits)?)));
            let mut exchange = |pieces: &[Range<usize>], write| {
                pieces.iter().for_each(|columns| store.exchange(&slots, columns.clone(), &rows, write));
            };
            exchange(&fetched, false);
            program.run(simd, &views, handles.len(), false, key, output);
            exchange(&changed, true);
        }
    }
}
