//! Makes new particles, a vector at a time, from a hash of their spawn numbers.

use stridelab_simd::{Floats, Isa, Job, Mask, Simd, Vec3, Words};
use stridelab_store::{Error, Store};

use crate::birth::emission::{Births, Emission};
use crate::math::{draw, mix_lanes, on_cap, unit_interval};
use crate::particle::{COLUMNS, IMMORTAL, Particle};
use crate::step::physics::Physics;
use crate::substeps::Substep;

/// Inserts this substep's births and returns how many did not fit.
pub fn spawn(
    store: &mut Store<Particle>,
    emission: &Emission,
    physics: &Physics,
    isa: Isa,
    now: Substep,
) -> Result<u64, Error> {
    let (mut admitted, mut dropped) = (0, 0);
    // Each run of births with the rank of its first among all that are admitted.
    let mut runs: Vec<(usize, Births)> = Vec::new();
    for mut births in emission.births(now) {
        let wanted = births.spawn_numbers.end - births.spawn_numbers.start;
        let count = wanted.min((store.capacity() - store.len() - admitted) as u64);
        births.spawn_numbers.end = births.spawn_numbers.start + count;
        runs.push((admitted, births));
        admitted += count as usize;
        dropped += wanted - count;
    }
    store.insert_many(admitted, bytemuck::Zeroable::zeroed(), |first, records| {
        let records: &mut [u32] = bytemuck::cast_slice_mut(records);
        let end = first + records.len() / COLUMNS;
        let overlapping = runs[runs.partition_point(|&(rank, _)| rank <= first) - 1..].iter();
        for (rank, births) in overlapping.take_while(|&&(rank, _)| rank < end) {
            let ranks = first.max(*rank)..end.min(rank + births.spawn_numbers.clone().count());
            if !ranks.is_empty() {
                let records = &mut records[(ranks.start - first) * COLUMNS..(ranks.end - first) * COLUMNS];
                isa.run(Make { births, skipped: (ranks.start - rank) as u32, physics, now, records });
            }
        }
    })?;
    Ok(dropped)
}

struct Make<'a> {
    births: &'a Births<'a>,
    /// How many of the births come before these records.
    skipped: u32,
    physics: &'a Physics,
    now: Substep,
    records: &'a mut [u32],
}

impl Job for Make<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let mut index = simd.iota() + simd.word(self.skipped);
        let mut tail = [0; stridelab_simd::MAX_LANES * COLUMNS];
        for records in std::mem::take(&mut self.records).chunks_mut(S::LANES * COLUMNS) {
            let whole = records.len() == S::LANES * COLUMNS;
            let rows = if whole { &mut *records } else { &mut tail[..] };
            for (quad, columns) in self.particles(simd, index).into_iter().enumerate() {
                simd.write_quads(&mut rows[4 * quad..], COLUMNS, columns);
            }
            if !whole {
                records.copy_from_slice(&tail[..records.len()]);
            }
            index = index + simd.word(S::LANES as u32);
        }
    }
}

impl Make<'_> {
    /// A hash of the seed, the emitter and the 64-bit spawn number.
    #[inline(always)]
    fn identity<S: Simd>(&self, simd: S, index: S::Words) -> S::Words {
        let (first, key) = (self.births.spawn_numbers.start, self.births.key);
        let low = simd.word(first as u32) + index;
        let high = simd.word((first >> 32) as u32) + index.le(low).select_words(simd.word(0), simd.word(1));
        let high = mix_lanes(simd, high ^ simd.word((key >> 32) as u32));
        mix_lanes(simd, mix_lanes(simd, low ^ simd.word(key as u32)) + high)
    }

    /// The twelve columns of the births with these indices.
    #[inline(always)]
    fn particles<S: Simd>(&self, simd: S, index: S::Words) -> [[S::Words; 4]; 3] {
        let source = self.births.source;
        let identity = self.identity(simd, index);
        let mut draws = [identity; 5];
        for (bits, number) in draws.iter_mut().zip(1..) {
            *bits = draw(simd, identity, number);
        }
        let [mut tilt, mut turn, speed, life, tint] = draws;
        if let Some(rays) = source.rays {
            let ray = mix_lanes(simd, (tilt.shr(16) * simd.word(rays)).shr(16) ^ simd.word(self.births.key as u32));
            (tilt, turn) = (draw(simd, ray, 1), draw(simd, ray, 2));
        }

        let speed = simd.float(source.speed.base) + unit_interval(simd, speed) * simd.float(source.speed.range);
        let mut launch = on_cap(simd, &source.aim, source.cap_height, [tilt, turn]) * speed;
        let mut origin = Vec3::splat(simd, self.births.origin);
        let sample = source.place.sample(simd, identity, index, self.births.burst);
        if let Some(offset) = sample.offset {
            origin = origin + offset;
            source.place.add_orbit(simd, self.physics, origin, offset, &mut launch);
        }

        // A particle born partway through the substep is run backwards to its start. The full substep that
        // follows then leaves it where it belongs, and a stream comes out even.
        let delay = simd.float(self.births.first_delay)
            + (index & simd.word(u32::MAX >> 1)).to_floats() * simd.float(self.births.spacing);
        let kick = self.physics.accelerate::<S, true>(simd, origin, launch) - launch;
        let velocity = launch - kick * delay;
        let (Substep { step, index, of }, seconds) = (self.now, simd.float(self.physics.step_seconds));
        let mean_velocity = launch + kick * ((simd.float(1.0) - delay) * simd.float(0.5));
        let position = origin + mean_velocity * (simd.float(0.0) - delay * seconds);
        // Age and death count in whole steps.
        let delay = delay + simd.float(index as f32);
        let (age, delay) = (simd.float(0.0) - delay * seconds, delay / simd.float(of.count() as f32));

        let death = match source.life_steps {
            None => simd.word(IMMORTAL),
            Some(steps) => {
                let steps = simd.float(steps.base) + unit_interval(simd, life) * simd.float(steps.range) + delay;
                simd.word(step) + steps.to_words_clamped(simd.float(1e9)).min(simd.word(IMMORTAL - step))
            }
        };
        let color = match source.color {
            Some(color) => Vec3::splat(simd, color.base) + Vec3::splat(simd, color.range) * unit_interval(simd, tint),
            None => sample.color,
        };
        let emitter = simd.word(source.number) + sample.transparency * simd.word(source.emitter_count);
        [
            [position.x.to_bits(), position.y.to_bits(), position.z.to_bits(), velocity.x.to_bits()],
            [velocity.y.to_bits(), velocity.z.to_bits(), age.to_bits(), death],
            [color.x.to_bits(), color.y.to_bits(), color.z.to_bits(), emitter],
        ]
    }
}
