//! The memory that each sweep must touch, worked out from the layout's mapping.

use std::collections::BTreeMap;

use super::particle::Part;
use super::passes::parts_of;
use super::{DrawRecord, Simulation};
use crate::cost::{Stage, Timer};
use crate::settings::Passes;

/// Whole cache lines, each counted once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweptBytes {
    /// Only read, or only written.
    pub one_way: f64,
    /// Read, and written back.
    pub updated: f64,
}

impl Simulation {
    /// For the sweeps of a frame of the particles as they stand. Holes count unless a sweep would skip them.
    pub fn swept_bytes(&self) -> BTreeMap<Timer, SweptBytes> {
        let store = self.store.raw();
        let groups_in_use =
            bytemuck::cast_slice::<u64, u8>(store.live_words()).iter().filter(|&&group| group != 0).count();
        let bytes_of = |parts: Vec<Part>| {
            store.mapping().fetched_bytes(parts.iter().flat_map(|part| part.columns())) * 8.0 * groups_in_use as f64
        };
        let sweeps: &[&[Stage]] = match self.settings.passes {
            Passes::Separate => &[&[Stage::Age], &[Stage::Move], &[Stage::Extract]],
            Passes::Fused => &[&[Stage::Move, Stage::Age, Stage::Extract]],
        };
        let scan = self.schedule.is_none().then_some(&[Stage::Expire][..]);
        let sweeps = sweeps.iter().copied().chain(scan).map(|stages| {
            let parts = |kind: usize| {
                stages.iter().filter_map(|&stage| parts_of(stage)).flat_map(|parts| parts[kind]).copied().collect()
            };
            let (touched, updated) = (bytes_of(parts(0)), bytes_of(parts(1)));
            let visible = if stages.contains(&Stage::Extract) { self.counts().visible } else { 0 };
            let output = visible as f64 * (size_of::<DrawRecord>() + size_of::<u32>()) as f64;
            (stages[0].into(), SweptBytes { one_way: touched - updated + output, updated })
        });
        sweeps.collect()
    }
}
