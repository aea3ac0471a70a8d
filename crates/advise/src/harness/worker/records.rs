//! The worker's memory, and its calls into the built library.
//!
//! The library is the user's code and may do anything. What is sound here is sound as far as that code is; the rest is
//! why this runs in a process of its own.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::time::Instant;

use region::{Allocation, Protection};

use super::protocol::{Activity, Difference, LapOrder, LapResult, Reply, Start};
use super::server::send;
use crate::harness::shape::Shape;
use crate::harness::storage::Layout;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

type Setup = unsafe extern "C" fn(records: *mut u8, n: usize);
type Reset = unsafe extern "C" fn();
type Transfer = unsafe extern "C" fn(memory: *mut u8, n: usize, first: usize, count: usize, records: *mut u8);
type Sweep = unsafe extern "C" fn(memory: *mut u8, n: usize, origin: *mut u8);

/// How many bytes of records are checked at a time. They stay in the cache.
const BATCH_BYTES: usize = 16 << 10;

/// Zeroed pages of the system's default kind, as `malloc` would get them, with a guard page on each side.
struct Pages {
    mapping: Allocation,
    bytes: usize,
}

impl Pages {
    fn new(bytes: usize) -> Outcome<Self> {
        let mapping = region::alloc(bytes + 2 * region::page::size(), Protection::NONE)?;
        let mut pages = Self { mapping, bytes };
        pages.protect(Protection::READ_WRITE)?;
        Ok(pages)
    }

    fn start(&mut self) -> *mut u8 {
        self.mapping.as_mut_ptr::<u8>().wrapping_add(region::page::size())
    }

    fn protect(&mut self, protection: Protection) -> Outcome<()> {
        // SAFETY: the range is inside our own mapping, and `&mut self` shows that nothing borrows it.
        Ok(unsafe { region::protect(self.start(), self.bytes, protection) }?)
    }

    /// # Safety
    /// The pages must be accessible.
    unsafe fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the range is inside our own mapping, and the caller says that it is accessible.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.bytes) }
    }
}

pub struct Records {
    library: libloading::Library,
    shape: Shape,
    count: usize,
    /// The user's own array. Pointers between records point into it.
    own: Pages,
    /// What `setup` made.
    initial: Pages,
    /// Every other layout, in turn.
    container: Pages,
    batch: Pages,
    flush: Vec<u64>,
}

impl Records {
    pub fn new(Start { library, shape, count, container_bytes, flush_bytes, .. }: Start) -> Outcome<Self> {
        send(&Reply::Doing(Activity::Loading));
        let mut records = Self {
            // SAFETY: running this library's initialisers is what the user asked for.
            library: unsafe { libloading::Library::new(library) }?,
            own: Pages::new(count * shape.bytes)?,
            initial: Pages::new(count * shape.bytes)?,
            container: Pages::new(container_bytes)?,
            batch: Pages::new(BATCH_BYTES)?,
            flush: vec![1; flush_bytes / 8],
            shape,
            count,
        };
        send(&Reply::Doing(Activity::Setup));
        // SAFETY: the generator gave the function this type, and `own` has room for the records.
        unsafe { records.library.get::<Setup>(b"stridelab_setup")?(records.own.start(), count) };
        send(&Reply::Doing(Activity::Copying));
        // SAFETY: both are still accessible.
        unsafe { records.initial.bytes().copy_from_slice(records.own.bytes()) };
        Ok(records)
    }

    fn memory(&mut self, layout: Layout) -> *mut u8 {
        if layout == Layout::Aos { self.own.start() } else { self.container.start() }
    }

    /// # Safety
    /// `F` must be the type that the generator gave this function.
    unsafe fn function<F: Copy>(&self, name: &str) -> Outcome<F> {
        // SAFETY: the caller vouches for the type, and the library stays loaded as long as the process runs.
        Ok(*unsafe { self.library.get::<F>(name.as_bytes()) }?)
    }

    pub fn lap(&mut self, order: &LapOrder, is_guarded: bool) -> Outcome<LapResult> {
        let times_ms = self.run(order, is_guarded)?;
        let mut sums = [0u64; 4];
        self.read_back(order.layout, |_, records| {
            let (blocks, rest) = records.as_chunks::<32>();
            let mut last = [0; 32];
            last[..rest.len()].copy_from_slice(rest);
            for block in blocks.iter().chain([&last]) {
                for (sum, word) in sums.iter_mut().zip(block.as_chunks().0) {
                    *sum = mix(*sum, u64::from_le_bytes(*word));
                }
            }
        })?;
        Ok(LapResult { times_ms, checksum: sums.into_iter().fold(0, mix) })
    }

    fn run(&mut self, order: &LapOrder, is_guarded: bool) -> Outcome<Vec<Vec<f64>>> {
        let (layout, count) = (order.layout, self.count);
        let (memory, origin) = (self.memory(layout), self.own.start());
        // SAFETY: these are the generator's types.
        let (put, reset, sweeps) = unsafe {
            let sweeps = order.steps.iter().map(|step| self.function::<Sweep>(&layout.pass_symbol(step.pass)));
            let sweeps = sweeps.collect::<Outcome<Vec<_>>>()?;
            (self.function::<Transfer>(&layout.symbol("put"))?, self.function::<Reset>("stridelab_reset")?, sweeps)
        };
        send(&Reply::Doing(Activity::Copying));
        self.own.protect(if is_guarded && layout != Layout::Aos {
            Protection::NONE
        } else {
            Protection::READ_WRITE
        })?;
        // SAFETY: `memory` is accessible and has room for this layout, and `initial` holds `count` records.
        unsafe { put(memory, count, 0, count, self.initial.start()) };
        send(&Reply::Doing(Activity::Reset));
        // SAFETY: it takes nothing.
        unsafe { reset() };
        send(&Reply::Doing(Activity::Passes));
        let frame = |_| {
            black_box(self.flush.iter().step_by(8).fold(0, |all, word| all ^ word));
            let times = order.steps.iter().zip(&sweeps).map(|(step, sweep)| {
                if order.is_watched {
                    send(&Reply::Doing(Activity::Pass(step.pass)));
                }
                let start = Instant::now();
                // SAFETY: `memory` holds `count` records in the layout that this function was generated for.
                (0..step.sweeps).for_each(|_| unsafe { sweep(memory, count, origin) });
                start.elapsed().as_nanos() as f64 / 1e6
            });
            times.collect()
        };
        let times = (0..order.frames).map(frame).collect();
        send(&Reply::Doing(Activity::Copying));
        Ok(times)
    }

    /// Shows `visit` the records that the last lap left, without their padding, and the number of the first.
    fn read_back(&mut self, layout: Layout, mut visit: impl FnMut(usize, &[u8])) -> Outcome<()> {
        // SAFETY: that is the generator's type.
        let take = unsafe { self.function::<Transfer>(&layout.symbol("take")) }?;
        let (memory, per_batch) = (self.memory(layout), BATCH_BYTES / self.shape.bytes);
        for first in (0..self.count).step_by(per_batch) {
            let count = per_batch.min(self.count - first);
            // SAFETY: the lap left `memory` accessible and full, and the batch, which always is, has room for these.
            let batch = unsafe {
                take(memory, self.count, first, count, self.batch.start());
                &mut self.batch.bytes()[..count * self.shape.bytes]
            };
            batch.chunks_mut(self.shape.bytes).for_each(|record| self.shape.padding.clear(record));
            visit(first, batch);
        }
        Ok(())
    }

    /// Runs the lap in the user's own array and then as ordered.
    pub fn compare(&mut self, order: &LapOrder) -> Outcome<Difference> {
        let (shape, mut difference) = (self.shape.clone(), Difference::default());
        let mut expected = Vec::with_capacity(self.count * shape.bytes);
        self.run(&LapOrder { layout: Layout::Aos, ..order.clone() }, true)?;
        self.read_back(Layout::Aos, |_, records| expected.extend_from_slice(records))?;
        self.run(order, true)?;
        self.read_back(order.layout, |first, records| {
            let pairs = expected[first * shape.bytes..].chunks(shape.bytes).zip(records.chunks(shape.bytes));
            for (index, (expected, found)) in pairs.enumerate().filter(|(_, (expected, found))| expected != found) {
                if difference.records == 0 {
                    let range = |column: usize| shape.columns[column].range();
                    let columns = (0..shape.columns.len()).filter(|&it| expected[range(it)] != found[range(it)]);
                    let columns = Vec::from_iter(columns);
                    let values = [expected, found].map(|record| record[range(columns[0])].to_vec());
                    difference = Difference { records: 0, first_record: first + index, columns, values };
                }
                difference.records += 1;
            }
        })?;
        Ok(difference)
    }
}

fn mix(sum: u64, word: u64) -> u64 {
    let product = (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}
