//! Where, when and how a scene's particles are born.

use std::sync::Arc;

use glam::DVec3;

use super::Cloud;

/// How long an emitter that never stops, of particles that never die, counts towards the population.
const ENDLESS_SECONDS: f64 = 10.0;

/// Each particle gets a value evenly from between the two ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Between<T> {
    pub low: T,
    pub high: T,
}

impl<T: Copy> Between<T> {
    pub const fn only(value: T) -> Self {
        Self { low: value, high: value }
    }
}

/// Filled evenly, around the emitter's position. Discs and rings lie across the emitter's axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Point,
    Sphere {
        radius: f64,
    },
    Disc {
        radius: f64,
    },
    Ring {
        radius: f64,
    },
    /// The lengths of its sides.
    Box {
        extent: DVec3,
    },
    /// A box that each burst fills on a regular grid, layer by layer from below.
    Lattice {
        extent: DVec3,
    },
    /// From the emitter's position.
    Line {
        span: DVec3,
    },
    /// `scale` multiplies the cloud's points as they are stored.
    Cloud {
        cloud: Arc<Cloud>,
        scale: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coloring {
    /// sRGB, from 0 to 1.
    Between(Between<DVec3>),
    /// That of the cloud's point.
    OfPoint,
}

/// Factors at evenly spaced ages, from birth to death. An empty list changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OverLife {
    pub color: Vec<DVec3>,
    pub opacity: Vec<f64>,
    pub size: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub shape: Shape,
    pub position: DVec3,
    /// Of unit length.
    pub axis: DVec3,
    /// The standard deviation of a random offset from the shape, along x, y and z.
    pub blur: DVec3,
    /// Of unit length.
    pub direction: DVec3,
    /// The cone's half-angle.
    pub spread: f64,
    /// How many directions of the cone its particles share; `None` gives each its own. Each burst has others.
    pub rays: Option<u32>,
    pub speed: Between<f64>,
    /// The share that is added of the velocity of a circular orbit about the axis, under the scene's attractors.
    pub orbit: f64,
    /// `None` is immortal.
    pub life: Option<Between<f64>>,
    pub start: f64,
    pub rate: f64,
    /// How long `rate` and repeated bursts last; `None` is for ever.
    pub duration: Option<f64>,
    pub burst: f64,
    /// The time from one burst to the next.
    pub every: Option<f64>,
    /// The sides of a box, within which each burst has a place of its own.
    pub scatter: DVec3,
    pub color: Coloring,
    pub opacity: f64,
    /// The diameter.
    pub size: f64,
    pub over_life: OverLife,
}

impl Emitter {
    /// What a key that is left out stands for.
    pub(super) const DEFAULT: Self = Self {
        shape: Shape::Point,
        position: DVec3::ZERO,
        axis: DVec3::Y,
        blur: DVec3::ZERO,
        direction: DVec3::Y,
        spread: 12.0,
        rays: None,
        speed: Between { low: 8.0, high: 11.0 },
        orbit: 0.0,
        life: None,
        start: 0.0,
        rate: 0.0,
        duration: None,
        burst: 0.0,
        every: None,
        scatter: DVec3::ZERO,
        color: Coloring::Between(Between::only(DVec3::new(102.0 / 255.0, 170.0 / 255.0, 1.0))),
        opacity: 1.0,
        size: 0.02,
        over_life: OverLife { color: Vec::new(), opacity: Vec::new(), size: Vec::new() },
    };

    pub fn cloud(&self) -> Option<&Cloud> {
        if let Shape::Cloud { cloud, .. } = &self.shape { Some(cloud) } else { None }
    }

    /// How long its population takes to build up. A single burst is whole at once, and only dwindles after that.
    pub(super) fn build_up_seconds(&self) -> f64 {
        let keeps_emitting = self.rate > 0.0 || self.every.is_some();
        let longest_life = self.life.filter(|_| keeps_emitting).map_or(0.0, |life| life.high);
        self.duration.map_or(longest_life, |duration| duration.min(longest_life))
    }

    /// Births a second while it emits, with repeated bursts spread evenly.
    pub fn mean_rate(&self) -> f64 {
        self.rate + self.every.map_or(0.0, |every| self.burst / every)
    }

    /// Repeated bursts count as one burst and a rate, which covers the moment after each.
    pub fn population(&self, run_seconds: f64) -> f64 {
        let mean_life = self.life.map(|life| (life.low + life.high) / 2.0);
        let seconds =
            mean_life.into_iter().chain(self.duration).reduce(f64::min).unwrap_or(run_seconds.max(ENDLESS_SECONDS));
        self.burst + self.mean_rate() * seconds
    }
}
