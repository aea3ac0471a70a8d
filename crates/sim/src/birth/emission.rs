//! Who is born in which step. A pure function of the clock, so that no error builds up.

use std::ops::Range;

use glam::DVec3;
use stridelab_scene::{Coloring, STEPS_PER_SECOND, Scene};

use crate::birth::shapes::BirthShape;
use crate::math::{frame_of, mix, narrow, narrow3, sin_cos, unit_of};
use crate::substeps::{Substep, Substeps};

/// `base + range * u` for a random `u` from 0 to 1.
#[derive(Clone, Copy)]
pub struct Spread<T> {
    pub base: T,
    pub range: T,
}

/// An emitter, scaled to the run's population and ready for lanes.
#[derive(Clone)]
pub struct ScaledEmitter {
    pub number: u32,
    /// In the whole scene.
    pub emitter_count: u32,
    pub place: BirthShape,
    /// The cone's axis comes last.
    pub aim: [[f32; 3]; 3],
    /// One minus the cosine of the cone's half-angle.
    pub cap_height: f32,
    pub rays: Option<u32>,
    pub speed: Spread<f32>,
    pub life_steps: Option<Spread<f32>>,
    /// `None` takes the colours of a cloud's points.
    pub color: Option<Spread<[f32; 3]>>,
    key: u64,
    position: DVec3,
    scatter: DVec3,
    first_step: u32,
    burst: u64,
    /// At least 1.
    steps_between_bursts: Option<f64>,
    rate: f64,
    duration: f64,
}

/// Consecutive births of one emitter in one substep.
#[derive(Clone)]
pub struct Births<'a> {
    pub source: &'a ScaledEmitter,
    /// Seeds the hash of the spawn number.
    pub key: u64,
    pub origin: [f32; 3],
    pub spawn_numbers: Range<u64>,
    /// The size of the burst that these begin, if they do.
    pub burst: Option<u64>,
    /// How much of the substep has passed at the first birth, and from one birth to the next.
    pub first_delay: f32,
    pub spacing: f32,
}

impl ScaledEmitter {
    /// How many have been born at the emitter's rate before this many steps of its own have passed.
    fn streamed_before(&self, steps: f64) -> u64 {
        (self.rate * steps / STEPS_PER_SECOND).min(self.rate * self.duration) as u64
    }

    fn stream(&self, Substep { step, index, of }: Substep) -> Births<'_> {
        let passed = f64::from(step) * f64::from(of.count()) + f64::from(index);
        // Whole steps are exact, so no birth is lost or repeated where the number of substeps changes.
        let [before, after] = [passed, passed + 1.0].map(|it| self.streamed_before(it / f64::from(of.count())));
        let spacing = of.per_second() / self.rate;
        Births {
            source: self,
            key: self.key,
            origin: narrow3(self.position),
            spawn_numbers: self.burst + before..self.burst + after,
            burst: None,
            first_delay: ((before + 1) as f64 * spacing - passed).clamp(0.0, 1.0) as f32,
            spacing: spacing.min(1.0) as f32,
        }
    }

    /// A repeat falls on the step nearest to its time.
    fn burst(&self, step: u32) -> Option<Births<'_>> {
        let mut key = self.key;
        if step > 0 {
            let period = self.steps_between_bursts?;
            let [earlier, latest] = [-0.5, 0.5].map(|edge| ((f64::from(step) + edge) / period) as u64);
            if earlier == latest || f64::from(step) >= self.duration * STEPS_PER_SECOND {
                return None;
            }
            key = mix(key ^ latest);
        }
        let shift = DVec3::from([1, 2, 3].map(|axis| unit_of(mix(mix(key) ^ axis)) - 0.5)) * self.scatter;
        let (origin, spawn_numbers, burst) = (narrow3(self.position + shift), 0..self.burst, Some(self.burst));
        Some(Births { source: self, key, origin, spawn_numbers, burst, first_delay: 0.0, spacing: 0.0 })
    }
}

#[derive(Clone)]
pub struct Emission {
    sources: Vec<ScaledEmitter>,
}

impl Emission {
    pub fn new(scene: &Scene, scale: f64, seed: u64) -> Self {
        let mut bursts_so_far = 0.0;
        let sources = scene.emitters.iter().zip(0..).map(|(emitter, number)| {
            // Rounding the running total keeps the sum of the bursts exact.
            let before = (bursts_so_far * scale).round();
            bursts_so_far += emitter.burst;
            let spread = |low: f64, high: f64| Spread { base: narrow(low), range: narrow(high - low) };
            let half_sine = sin_cos(emitter.spread / 2.0).0;
            ScaledEmitter {
                number,
                emitter_count: scene.emitters.len() as u32,
                place: BirthShape::new(emitter),
                aim: frame_of(emitter.direction),
                cap_height: narrow(2.0 * half_sine * half_sine),
                rays: emitter.rays,
                speed: spread(emitter.speed.low, emitter.speed.high),
                life_steps: emitter.life.map(|life| spread(life.low * STEPS_PER_SECOND, life.high * STEPS_PER_SECOND)),
                color: match emitter.color {
                    Coloring::Between(ends) => {
                        Some(Spread { base: narrow3(ends.low), range: narrow3(ends.high - ends.low) })
                    }
                    Coloring::OfPoint => None,
                },
                key: mix(mix(seed) ^ u64::from(number)),
                position: emitter.position,
                scatter: emitter.scatter,
                first_step: (emitter.start * STEPS_PER_SECOND).round() as u32,
                burst: ((bursts_so_far * scale).round() - before) as u64,
                steps_between_bursts: emitter.every.map(|every| every * STEPS_PER_SECOND),
                // More than any store holds, and little enough that spawn numbers never overflow.
                rate: (emitter.rate * scale).min(2e11),
                duration: emitter.duration.unwrap_or(f64::MAX),
            }
        });
        Self { sources: sources.collect() }
    }

    /// In order of emitter and spawn number, which is the order in which they are admitted.
    pub fn births(&self, now: Substep) -> impl Iterator<Item = Births<'_>> {
        let started =
            self.sources.iter().filter_map(move |source| Some((source, now.step.checked_sub(source.first_step)?)));
        let births = started.flat_map(move |(source, step)| {
            let burst = source.burst(step).filter(|_| now.index == 0);
            burst.into_iter().chain([source.stream(Substep { step, ..now })])
        });
        births.filter(|births| !births.spawn_numbers.is_empty())
    }

    /// How many births are due in a step.
    pub fn count(&self, step: u32) -> u64 {
        let births = Substeps::ONE.of_step(step).flat_map(|now| self.births(now));
        births.map(|births| births.spawn_numbers.end - births.spawn_numbers.start).sum()
    }

    pub fn has_mortals(&self) -> bool {
        self.sources.iter().any(|source| source.life_steps.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emission_after_thirty_days_is_as_on_the_first() {
        let scene = Scene::parse("s", "[[emitter]]\nrate = 333_333.5\n[[emitter]]\nrate = 0.5").unwrap();
        let emission = Emission::new(&scene, 1.0, 0);
        let two_seconds_from = |first: u32| {
            let substeps = (first..first + 120).flat_map(|step| Substeps::ONE.of_step(step));
            Vec::from_iter(substeps.flat_map(|now| emission.births(now)))
        };
        let (early, late) = (two_seconds_from(0), two_seconds_from(30 * 86_400 * 60));
        assert_eq!((early.len(), late.len()), (121, 121));
        for (early, late) in early.iter().zip(&late) {
            assert_eq!(early.spawn_numbers.clone().count(), late.spawn_numbers.clone().count());
            assert!((early.first_delay - late.first_delay).abs() < 1e-6);
        }
    }
}
