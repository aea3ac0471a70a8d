//! Who is born in which step. A pure function of the clock, so that no error builds up.

use std::ops::Range;

use super::math::{across, mix, narrow, narrow3, sin_cos};
use super::sink::DrawRecord;
use crate::scene::{STEPS_PER_SECOND, Scene};

/// `base + range * u` for a random `u` from 0 to 1.
#[derive(Clone, Copy)]
pub struct Spread<T> {
    pub base: T,
    pub range: T,
}

/// An emitter, scaled to the run's population and ready for lanes.
#[derive(Clone)]
pub struct Source {
    pub number: u32,
    /// Seeds the hash of the spawn number.
    pub key: u64,
    pub position: [f32; 3],
    pub direction: [f32; 3],
    pub across: [[f32; 3]; 2],
    /// One minus the cosine of the cone's half-angle.
    pub cap_height: f32,
    pub speed: Spread<f32>,
    pub life_steps: Option<Spread<f32>>,
    pub color: Spread<[f32; 3]>,
    burst: u64,
    rate: f64,
    duration: f64,
}

/// Consecutive births of one emitter in one step.
#[derive(Clone)]
pub struct Births<'a> {
    pub source: &'a Source,
    pub spawn_numbers: Range<u64>,
    /// How much of the step has passed at the first birth, and from one birth to the next.
    pub first_delay: f32,
    pub spacing: f32,
}

impl Source {
    /// How many have been born at the emitter's rate before this step.
    fn streamed_before(&self, step: u32) -> u64 {
        (self.rate * f64::from(step) / STEPS_PER_SECOND).min(self.rate * self.duration) as u64
    }

    fn births(&self, step: u32) -> [Births<'_>; 2] {
        let burst = 0..if step == 0 { self.burst } else { 0 };
        let (before, after) = (self.streamed_before(step), self.streamed_before(step + 1));
        let spacing = STEPS_PER_SECOND / self.rate;
        let first_delay = ((before + 1) as f64 * spacing - f64::from(step)).clamp(0.0, 1.0) as f32;
        let stream = self.burst + before..self.burst + after;
        [
            Births { source: self, spawn_numbers: burst, first_delay: 0.0, spacing: 0.0 },
            Births { source: self, spawn_numbers: stream, first_delay, spacing: spacing.min(1.0) as f32 },
        ]
    }
}

#[derive(Clone)]
pub struct Emission {
    sources: Vec<Source>,
    /// Each emitter's size and opacity, padded so that a short table is one whole vector.
    pub styles: Vec<u32>,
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
            Source {
                number,
                key: mix(mix(seed) ^ u64::from(number)),
                position: narrow3(emitter.position),
                direction: narrow3(emitter.direction),
                across: across(emitter.direction).map(narrow3),
                cap_height: narrow(2.0 * half_sine * half_sine),
                speed: spread(emitter.speed.low, emitter.speed.high),
                life_steps: emitter.life.map(|life| spread(life.low * STEPS_PER_SECOND, life.high * STEPS_PER_SECOND)),
                color: Spread {
                    base: narrow3(emitter.color.low),
                    range: narrow3(emitter.color.high - emitter.color.low),
                },
                burst: ((bursts_so_far * scale).round() - before) as u64,
                // More than any store holds, and little enough that spawn numbers never overflow.
                rate: (emitter.rate * scale).min(2e11),
                duration: emitter.duration.unwrap_or(f64::MAX),
            }
        });
        let mut styles: Vec<u32> =
            scene.emitters.iter().map(|emitter| DrawRecord::style(emitter.size, emitter.opacity)).collect();
        styles.resize(styles.len().max(8), 0);
        Self { sources: sources.collect(), styles }
    }

    /// In order of emitter and spawn number, which is the order in which they are admitted.
    pub fn births(&self, step: u32) -> impl Iterator<Item = Births<'_>> {
        self.sources
            .iter()
            .flat_map(move |source| source.births(step))
            .filter(|births| !births.spawn_numbers.is_empty())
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
        let two_seconds_from =
            |first: u32| (first..first + 120).flat_map(|step| emission.births(step)).collect::<Vec<_>>();
        let (early, late) = (two_seconds_from(0), two_seconds_from(30 * 86_400 * 60));
        assert_eq!((early.len(), late.len()), (121, 121));
        for (early, late) in early.iter().zip(&late) {
            assert_eq!(early.spawn_numbers.clone().count(), late.spawn_numbers.clone().count());
            assert!((early.first_delay - late.first_delay).abs() < 1e-6);
        }
    }
}
