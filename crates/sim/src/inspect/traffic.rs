//! The memory that each sweep must touch, worked out from the layout's mapping.

use std::collections::BTreeMap;

use stridelab_memory::SweptBytes;
use stridelab_store::lanes::{ColumnSet, LanePass};

use crate::cost::{Stage, Timer};
use crate::drawing::looks::Palette;
use crate::frame::extraction::Extraction;
use crate::light::Deposit;
use crate::neighbours::Neighbours;
use crate::particle::{AGE, COLUMNS, MOTION, Particle};
use crate::settings::Passes;
use crate::step::passes::{Age, Expire, Move};
use crate::{DrawRecord, Simulation};

/// The columns of a particle that one sweep uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweptColumns {
    pub stage: Stage,
    pub reads: ColumnSet,
    writes: ColumnSet,
    extracts: bool,
}

impl SweptColumns {
    fn of<T: LanePass<Particle>>(stage: Stage) -> Self {
        Self { stage, reads: T::READS, writes: T::WRITES, extracts: false }
    }
}

impl Simulation {
    /// The sweeps that a frame runs, in their order.
    pub fn sweeps(&self) -> Vec<SweptColumns> {
        let fused_with = (self.settings.passes == Passes::Fused).then_some(&self.physics);
        let palette = Palette::new(&self.looks, self.clock, self.color_by, &self.store);
        let expire = self.scans().then_some(Expire { step: self.clock });
        let reads = Extraction { isa: self.isa, view: &self.view, palette, fused_with, expire }.reads();
        let scan = expire.filter(|_| fused_with.is_none()).map(|_| SweptColumns::of::<Expire>(Stage::Expire));
        let mut sweeps = Vec::from_iter(scan);
        match fused_with {
            Some(_) => sweeps.push(SweptColumns { stage: Stage::Move, reads, writes: MOTION.and(AGE), extracts: true }),
            None => sweeps.extend([
                SweptColumns::of::<Age>(Stage::Age),
                SweptColumns::of::<Move<false>>(Stage::Move),
                SweptColumns { stage: Stage::Extract, reads, writes: ColumnSet::NONE, extracts: true },
            ]),
        }
        sweeps
    }

    /// The distinct bytes that a frame reads or writes: the store's lines that any stage uses, and the buffers.
    pub fn touched_bytes(&self) -> u64 {
        let (counts, sweeps) = (self.counts(), self.sweeps());
        let mut columns = sweeps.iter().fold(ColumnSet::NONE, |columns, sweep| columns.and(sweep.reads));
        if self.lighting.is_some() {
            columns = columns.and(Deposit::READS);
        }
        if self.settings.lookups.0 > 0 {
            columns = ColumnSet::of(0..COLUMNS);
        }
        let drawing = size_of::<DrawRecord>() + size_of::<u32>() + self.settings.sort.touched_bytes_per_key();
        let neighbours = self.neighbours.as_ref().map_or(0, |_| Neighbours::touched_bytes_per_particle())
            + self.fluid_history.touched_bytes_per_particle();
        self.bytes_on_lines(columns) as u64 + counts.visible * drawing as u64 + counts.live * neighbours as u64
    }

    /// Holes count unless a sweep would skip them.
    fn bytes_on_lines(&self, columns: ColumnSet) -> f64 {
        let slots = self.store.slots();
        let groups_in_use =
            bytemuck::cast_slice::<u64, u8>(slots.live_mask()).iter().filter(|&&group| group != 0).count();
        slots.mapping().fetched_bytes(columns.iter()) * 8.0 * groups_in_use as f64
    }

    /// See [`SweptBytes::skipped`]. Such lines belong to other columns of the same arrays.
    fn skipped_bytes(&self, columns: ColumnSet) -> f64 {
        let array = |column: usize| self.store.slots().mapping().place_of(column..column + 1).map(|place| place.array);
        let beside = (0..COLUMNS).filter(|&other| columns.iter().any(|column| array(column) == array(other)));
        let whole = beside.fold(ColumnSet::NONE, |whole, column| whole.and(ColumnSet::of(column..column + 1)));
        let touched = self.bytes_on_lines(columns);
        (self.bytes_on_lines(whole) - touched).min(touched)
    }

    /// For the sweeps of a frame of the particles as they stand.
    pub fn swept_bytes(&self) -> BTreeMap<Timer, SweptBytes> {
        let sweeps = self.sweeps().into_iter().map(|sweep| {
            let (touched, updated) = (self.bytes_on_lines(sweep.reads), self.bytes_on_lines(sweep.writes));
            let visible = if sweep.extracts { self.counts().visible } else { 0 };
            let output = visible as f64 * (size_of::<DrawRecord>() + size_of::<u32>()) as f64;
            let earlier_substeps = if sweep.stage == Stage::Move { self.substeps() - 1 } else { 0 };
            let earlier = self.bytes_on_lines(MOTION) * f64::from(earlier_substeps);
            let skipped = self.skipped_bytes(sweep.reads) + self.skipped_bytes(MOTION) * f64::from(earlier_substeps);
            (
                sweep.stage.into(),
                SweptBytes { one_way: touched - updated + output, updated: updated + earlier, skipped },
            )
        });
        sweeps.collect()
    }
}
