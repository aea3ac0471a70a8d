//! One struct in one layout, in a store of its own, running frames of its passes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, SweptBytes};
use stridelab_sim::{Checksum, SimError, mix};
use stridelab_simd::{Isa, Kernel};
use stridelab_store::bytes::ByteStore;
use stridelab_store::{Handle, Layout, MemoryEstimate};
use strum::VariantArray;

use super::Candidate;
use super::access::{Sweep, Visit};
use super::arrangement::Arrangement;
use super::file::{PassModel, Scalar, Struct};
use super::program::Program;
use super::strided::Use;

pub struct Trial<'a> {
    subject: &'a Struct,
    record: Arrangement,
    programs: Vec<Program>,
    isa: Isa,
    pub store: ByteStore,
    /// The bits of a handle to each record, shuffled. Empty if nothing needs handles.
    handles: Buffer<u64>,
    output: Buffer<u8>,
    /// How many passes have run.
    clock: u64,
}

fn output_bytes(subject: &Struct) -> usize {
    subject.passes.iter().map(|pass| pass.output_bytes).max().unwrap_or(0)
}

/// Enough for whole chunks, and a byte a record even without output, so that it can be cut into chunks.
fn output_len(subject: &Struct, count: usize) -> usize {
    count.next_multiple_of(4096) * output_bytes(subject).max(1)
}

fn share_of(count: usize, share: f64) -> usize {
    (count as f64 * share).ceil() as usize
}

impl<'a> Trial<'a> {
    /// Refuses a count that memory cannot hold beside `other_bytes`.
    pub fn check(subject: &Struct, count: usize, other_bytes: usize, budget: &Budget) -> Result<(), SimError> {
        let arrangements = Vec::from_iter(Layout::VARIANTS.iter().map(|&layout| Arrangement::new(subject, layout)));
        Ok(budget.admit(count as u64, "records", |count| {
            let count = count as usize;
            let store =
                |it: &Arrangement| MemoryEstimate::new(&it.schema, count, it.strategy, count, budget).peak_bytes;
            let output_len = output_len(subject, count);
            let beside = Buffer::<u64>::peak_bytes(count, count, budget)
                + Buffer::<u8>::peak_bytes(output_len, output_len, budget);
            arrangements.iter().map(store).max().unwrap_or(0) + (beside + other_bytes) as u64
        })?)
    }

    pub fn new(subject: &'a Struct, candidate: Candidate, count: usize, budget: &Budget) -> Result<Self, SimError> {
        let record = Arrangement::new(subject, candidate.layout);
        let program = |pass: &PassModel| {
            Program::new(subject, pass, &record, |columns| pass.at_random || record.mapping.place_of(columns).is_some())
        };
        let mut trial = Self {
            programs: subject.passes.iter().map(program).collect(),
            store: ByteStore::new(record.schema.clone(), count, record.strategy, budget)?,
            isa: candidate.isa,
            handles: Buffer::new(count, budget),
            output: Buffer::new(output_len(subject, count), budget),
            clock: 0,
            subject,
            record,
        };
        trial.insert(count)?;
        trial.output.scratch(output_len(subject, count))?.fill(1);
        if subject.churn > 0.0 || subject.passes.iter().any(|pass| pass.at_random) {
            let handles = trial.handles.scratch(count)?;
            handles.iter_mut().zip(trial.store.latest_batch()).for_each(|(bits, handle)| *bits = handle.to_bits());
            fastrand::Rng::with_seed(0).shuffle(handles);
        }
        Ok(trial)
    }

    /// Each record gets other values, by its number.
    fn insert(&mut self, count: usize) -> Result<(), SimError> {
        let Self { subject, record, store, .. } = self;
        let fields = subject
            .fields
            .iter()
            .zip(&record.columns)
            .map(|(field, columns)| (field.arithmetic(), record.bytes_of(columns)));
        let (fields, record_bytes) = (Vec::from_iter(fields), record.schema.record_bytes());
        Ok(store.insert_many(count, |first, records| {
            for (number, record) in (first..).zip(records.chunks_exact_mut(record_bytes)) {
                record.fill(number as u8);
                for (index, (arithmetic, bytes)) in fields.iter().enumerate() {
                    let (value, field) = (1.0 + ((number + index) % 1021) as f32 / 1024.0, &mut record[bytes.clone()]);
                    match arithmetic {
                        Some(Scalar::F32) => field.as_chunks_mut().0.fill(value.to_ne_bytes()),
                        Some(_) => field.as_chunks_mut().0.fill(f64::from(value).to_ne_bytes()),
                        None => {}
                    }
                }
            }
        })?)
    }

    /// The milliseconds of each pass, of the churn, and of all together.
    pub fn frame(&mut self) -> Result<Vec<Option<f64>>, SimError> {
        let (subject, start) = (self.subject, Instant::now());
        let ms_since = |start: Instant| Some(start.elapsed().as_nanos() as f64 / 1e6);
        let mut times = Vec::new();
        for (index, pass) in subject.passes.iter().enumerate() {
            let start = Instant::now();
            (0..pass.repeat).try_for_each(|_| self.run(index))?;
            times.push(ms_since(start));
        }
        let churn_start = Instant::now();
        if subject.churn > 0.0 {
            self.churn()?;
        }
        times.extend([ms_since(churn_start).filter(|_| subject.churn > 0.0), ms_since(start)]);
        Ok(times)
    }

    /// Another stretch of the handles each time.
    fn next_handles(&mut self, share: f64) -> Range<usize> {
        let len = share_of(self.store.len(), share);
        let start = (mix(self.clock) % (self.store.len() - len + 1) as u64) as usize;
        self.clock += 1;
        start..start + len
    }

    fn run(&mut self, index: usize) -> Result<(), SimError> {
        let pass = &self.subject.passes[index];
        let (chosen, scalar) = (self.next_handles(pass.share), Isa::new(Kernel::Scalar)?);
        let Self { store, record, output, handles, .. } = self;
        let (program, key) = (&self.programs[index], mix(self.clock) as u8 | 1);
        if pass.at_random {
            scalar.run(Visit { store, record, program, handles: &handles[chosen], key, output });
            return Ok(());
        }
        // A multiple of every strip, so that all kernels change the same records.
        let (slots, chunk_slots) = (chosen.len().next_multiple_of(64), record.mapping.chunk_slots());
        let isa = if pass.simd { self.isa } else { scalar };
        let outputs = output.par_chunks_mut(chunk_slots * program.output_bytes.max(1));
        store.par_chunks().zip(outputs).take(slots.div_ceil(chunk_slots)).for_each(|(chunk, output)| {
            isa.run(Sweep { slots: chunk.slots().min(slots - chunk.first_slot()), chunk, program, key, output });
        });
        Ok(())
    }

    fn churn(&mut self) -> Result<(), SimError> {
        let chosen = self.next_handles(self.subject.churn);
        self.handles[chosen.clone()]
            .iter()
            .filter_map(|&bits| Handle::from_bits(bits))
            .for_each(|handle| self.store.mark_for_removal(handle));
        self.store.remove_marked();
        self.insert(chosen.len())?;
        self.handles[chosen]
            .iter_mut()
            .zip(self.store.latest_batch())
            .for_each(|(bits, handle)| *bits = handle.to_bits());
        Ok(())
    }

    /// Over the fields in the struct's order, so that it is the same in every layout.
    pub fn checksum(&self) -> Checksum {
        let mut plain = vec![0; self.record.schema.record_bytes()];
        let hashes = self.store.slots().live().map(|slot| {
            self.store.read(slot, &mut plain);
            let bytes = self.record.columns.iter().flat_map(|columns| plain[self.record.bytes_of(columns)].chunks(8));
            bytes.fold(slot as u64, |hash, word| {
                mix(hash ^ word.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)))
            })
        });
        Checksum(hashes.fold(0, u64::wrapping_add))
    }

    pub fn working_set_bytes(&self) -> usize {
        self.store.len() * (self.record.schema.record_bytes() + output_bytes(self.subject))
    }

    /// For each pass, in a frame.
    pub fn swept_bytes(&self) -> BTreeMap<usize, SweptBytes> {
        let swept = self.subject.passes.iter().zip(&self.programs).map(|(pass, program)| {
            let visits = (share_of(self.store.len(), pass.share) * pass.repeat) as f64;
            let fetched = |counts: fn(Use) -> bool| {
                let columns = program
                    .operands
                    .iter()
                    .filter(|operand| counts(operand.usage))
                    .flat_map(|operand| operand.columns.clone());
                let mapping = &self.record.mapping;
                visits
                    * if pass.at_random {
                        mapping.fetched_bytes_at_random(columns)
                    } else {
                        mapping.fetched_bytes(columns)
                    }
            };
            let updated = fetched(|usage| usage != Use::Read);
            SweptBytes { one_way: fetched(|_| true) - updated + visits * pass.output_bytes as f64, updated }
        });
        swept.enumerate().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIXED: &str = "count = 5003\nchurn = 0.02
        fields = [{ name = 'a', type = 'bool' }, { name = 'p', type = 'f32x3' }, { name = 'q', type = 'f32x7', group = 'x' },
            { name = 'd', type = 'f64x3' }, { name = 'n', type = 'u8x13', group = 'y' }, { name = 'i', type = 'i32x2' },
            { name = 'h', type = 'u16' }, { name = 'w', type = 'f32x2' }, { name = 'big', type = 'f32x20', group = 'y' }]";
    const PASSES: [&str; 5] = [
        "reads = ['q', 'n'], updates = 'p', work = 30, repeat = 2, output_bytes = 12",
        "reads = 'p', writes = ['w', 'q', 'n'], share = 0.3",
        "updates = ['a', 'd', 'n', 'i', 'h', 'big']",
        "updates = ['w', 'h', 'q'], reads = 'd', writes = 'i', access = 'random', share = 0.1, output_bytes = 3",
        "updates = ['q', 'w'], simd = false",
    ];

    #[test]
    fn doubles_get_a_column_each_and_the_work_of_their_pass() {
        let text =
            "count = 64\nfields = [{ name = 'd', type = 'f64x3' }]\npass = [{ name = 'it', updates = 'd', work = 10 }]";
        let subject = Struct::parse("s", text).unwrap();
        let candidate = Candidate { layout: Layout::Soa, isa: Isa::best() };
        let mut trial = Trial::new(&subject, candidate, 64, &Budget::unlimited()).unwrap();
        assert_eq!(trial.record.columns[0], 0..3);
        trial.frame().unwrap();
        let mut record = [0; 24];
        trial.store.read(0, &mut record);
        // Three additions to sum the ones and three to update them leave four operations: two links.
        let expected = 1.0 + ((3.0 * 0.5 + 0.25) * 0.5 + 0.25) * f64::from(1e-3f32 / 4.0);
        assert_eq!(record.as_chunks().0, [expected.to_ne_bytes(); 3]);
    }

    #[test]
    fn each_kind_of_pass_leaves_every_layout_with_the_same_changed_data() {
        for pass in PASSES {
            let text = format!("{MIXED}\npass = [{{ name = 'it', {pass} }}]");
            let [churning, subject] = [&text, &text.replace("0.02", "0")].map(|text| Struct::parse("s", text).unwrap());
            let after = |subject, layout, isa, frames| {
                let mut trial = Trial::new(subject, Candidate { layout, isa }, 5003, &Budget::unlimited()).unwrap();
                (0..frames).for_each(|_| _ = trial.frame().unwrap());
                trial.checksum()
            };
            let expected = after(&churning, Layout::Aos, Isa::best(), 2);
            assert_ne!(
                after(&subject, Layout::Aos, Isa::best(), 1),
                after(&subject, Layout::Aos, Isa::best(), 0),
                "{pass}"
            );
            assert_ne!(after(&subject, Layout::Aos, Isa::best(), 2), expected);
            for (&layout, isa) in
                Layout::VARIANTS.iter().flat_map(|layout| Isa::available().map(move |isa| (layout, isa)))
            {
                assert_eq!(after(&churning, layout, isa, 2), expected, "{pass} {layout} {isa:?}");
            }
        }
    }
}
