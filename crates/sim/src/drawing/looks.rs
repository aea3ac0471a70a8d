//! The colour, size and opacity with which a particle is drawn.
//!
//! Each [`Shading`] is a form of `extract` of its own, so that a scene pays only for the fields that it needs.

use std::ops::{Add, Mul};

use glam::DVec3;
use stridelab_scene::{OverLife, Point, Scene};
use stridelab_simd::{Floats, Simd, Vec3, Words};
use stridelab_store::Store;
use stridelab_store::lanes::{ColumnSet, Lanes};

use crate::drawing::opacity::OpacityScale;
use crate::drawing::sink::DrawRecord;
use crate::math::unpack_color;
use crate::particle::{AGE, DEATH, LOOK, MOTION, POSITION, Particle, ParticleLanes};
use crate::step::physics::STEP_SECONDS;

/// A curve is tabulated at 2 to this power of places.
const CURVE_BITS: u32 = 8;
const CURVE_LEN: usize = 1 << CURVE_BITS;
/// From least to most. It rises in lightness, so it reads without telling hues apart.
pub const RAMP: [[u8; 3]; 5] = [[70, 50, 190], [30, 125, 225], [30, 190, 170], [190, 220, 70], [255, 245, 190]];

/// What the colour of a drawn particle shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumMessage, strum::VariantArray)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[strum(serialize_all = "kebab-case")]
pub enum ColorBy {
    /// The scene's own colours.
    #[default]
    Scene,
    /// From rest to twice the mean speed.
    Speed,
    /// From birth to twice the mean age.
    Age,
    /// From the first slot in storage to the last, which shows what a deletion does to the order in memory.
    Slot,
}

pub struct Looks {
    pub opacities: OpacityScale,
    /// Each emitter's size and opacity, padded so that a short table is one whole vector.
    styles: Vec<u32>,
    /// The same and a tint, for each emitter at each age. Empty if no look changes with age.
    styles_over_life: Vec<u32>,
    tints_over_life: Vec<u32>,
    ramp: Vec<u32>,
}

/// The value at each tabulated place of a line through evenly spaced stops.
fn curve<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(
    stops: &[T],
    otherwise: T,
) -> impl Iterator<Item = T> + Clone {
    (0..CURVE_LEN).map(move |place| {
        let [_, .., _] = stops else { return otherwise };
        let at = (place * (stops.len() - 1)) as f64 / (CURVE_LEN - 1) as f64;
        let before = (at as usize).min(stops.len() - 2);
        stops[before] * (before as f64 + 1.0 - at) + stops[before + 1] * (at - before as f64)
    })
}

fn pack(color: DVec3) -> u32 {
    let [red, green, blue] = (color * 255.0 + 0.5).to_array().map(|channel| channel as u8);
    u32::from_le_bytes([red, green, blue, 0])
}

impl Looks {
    pub fn new(scene: &Scene) -> Self {
        let faintest = scene.emitters.iter().filter_map(|it| Some(it.cloud()?.greatest_transparency)).max();
        // Each emitter with its full opacity, in the order of a particle's `emitter`. Only a cloud uses its later rows.
        let emitters = (0..=faintest.unwrap_or(0)).flat_map(|transparency| {
            scene.emitters.iter().map(move |it| {
                let used = transparency.min(it.cloud().map_or(0, |cloud| cloud.greatest_transparency));
                (it, it.opacity * Point::opacity_of(used))
            })
        });
        let any_changes = scene.emitters.iter().any(|emitter| emitter.over_life != OverLife::default());
        let changing = emitters.clone().filter(|_| any_changes);
        let over_life = changing.clone().flat_map(|(it, full)| {
            let factors = curve(&it.over_life.size, 1.0).zip(curve(&it.over_life.opacity, 1.0));
            factors.map(move |(size, opacity)| ((it.size * size).clamp(1e-6, 1e6), full * opacity))
        });
        let steady = emitters.map(|(it, opacity)| (it.size, opacity));
        let opacities = OpacityScale::fitting(steady.clone().chain(over_life.clone()).map(|(_, opacity)| opacity));

        let style = |(size, opacity)| DrawRecord::style(size, opacities.byte(opacity));
        let mut styles: Vec<u32> = steady.map(style).collect();
        styles.resize(styles.len().max(8), 0);
        let tints_over_life = changing.flat_map(|(it, _)| curve(&it.over_life.color, DVec3::ONE)).map(pack).collect();
        let ramp = curve(&RAMP.map(|color| DVec3::from(color.map(f64::from)) / 255.0), DVec3::ONE).map(pack).collect();
        Self { opacities, styles, styles_over_life: over_life.map(style).collect(), tints_over_life, ramp }
    }

    pub fn change_over_life(&self) -> bool {
        !self.styles_over_life.is_empty()
    }
}

/// The looks in one frame.
#[derive(Clone, Copy)]
pub struct Palette<'a> {
    pub looks: &'a Looks,
    /// The step whose particles are drawn.
    step: u32,
    pub color_by: ColorBy,
    /// Turns the quantity that is shown into a place on the ramp.
    places_per_unit: f32,
}

impl<'a> Palette<'a> {
    pub fn new(looks: &'a Looks, step: u32, color_by: ColorBy, store: &Store<Particle>) -> Self {
        let twice_the_mean = |quantity: fn(Particle) -> f32| {
            let words = store.slots().live_mask().iter().enumerate();
            let sampled = words.step_by(store.slots().count() / (64 * 1024) + 1).filter(|(_, word)| **word != 0);
            let values = sampled
                .filter_map(|(index, word)| store.get_at(64 * index + word.trailing_zeros() as usize))
                .map(quantity);
            let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
            2.0 * sum / f32::max(count, 1.0)
        };
        let top = match color_by {
            ColorBy::Scene => 1.0,
            ColorBy::Speed => twice_the_mean(|particle| glam::Vec3::from(particle.velocity).length()),
            ColorBy::Age => twice_the_mean(|particle| particle.age),
            ColorBy::Slot => store.slots().count() as f32,
        };
        Self { looks, step, color_by, places_per_unit: CURVE_LEN as f32 / top.max(1e-9) }
    }

    /// Where the particles are in the tables over life.
    #[inline(always)]
    fn place_over_life<S: Simd>(&self, simd: S, emitter: S::Words, particles: &impl Lanes<S>) -> S::Words {
        // A particle is last drawn in the step before its death.
        let steps_left = (particles.death() - simd.word(self.step) - simd.word(1)).min(simd.word(1 << 30));
        let lived = particles.age() / (particles.age() + steps_left.to_floats() * simd.float(STEP_SECONDS));
        emitter.shl(CURVE_BITS) + place_on_curve(simd, lived * simd.float(CURVE_LEN as f32))
    }

    /// The particles' sizes and opacities, as [`DrawRecord::style`] packs them. It reads the age, death and emitter.
    #[inline(always)]
    pub fn style<S: Simd>(&self, simd: S, particles: &impl Lanes<S>) -> S::Words {
        let emitter = particles.emitter();
        match self.looks.change_over_life() {
            true => simd.look_up(&self.looks.styles_over_life, self.place_over_life(simd, emitter, particles)),
            false => simd.look_up(&self.looks.styles, emitter),
        }
    }
}

pub struct Look<S: Simd> {
    pub color: Vec3<S>,
    /// As [`DrawRecord::style`] makes it.
    pub style: S::Words,
}

pub trait Shading {
    /// With the position.
    const READS: ColumnSet;

    /// `first_slot` is the chunk's.
    fn look<S: Simd>(simd: S, palette: &Palette, first_slot: usize, particles: &impl Lanes<S>) -> Look<S>;
}

/// A particle looks as it did at birth.
pub struct Steady;

impl Shading for Steady {
    const READS: ColumnSet = POSITION.and(LOOK);

    #[inline(always)]
    fn look<S: Simd>(simd: S, palette: &Palette, _: usize, particles: &impl Lanes<S>) -> Look<S> {
        let (color, emitter) = particles.look();
        Look { color, style: simd.look_up(&palette.looks.styles, emitter) }
    }
}

/// Follows the curves over life, if the scene has any.
pub struct Ageing;

impl Shading for Ageing {
    const READS: ColumnSet = POSITION.and(AGE).and(DEATH).and(LOOK);

    #[inline(always)]
    fn look<S: Simd>(simd: S, palette: &Palette, first_slot: usize, particles: &impl Lanes<S>) -> Look<S> {
        if !palette.looks.change_over_life() {
            return Steady::look(simd, palette, first_slot, particles);
        }
        let (color, emitter) = particles.look();
        let place = palette.place_over_life(simd, emitter, particles);
        let tint = unpack_color(simd, simd.look_up(&palette.looks.tints_over_life, place));
        Look { color: color.times(tint), style: simd.look_up(&palette.looks.styles_over_life, place) }
    }
}

/// The same, coloured by whatever the palette says.
pub struct Painted;

impl Shading for Painted {
    const READS: ColumnSet = MOTION.and(AGE).and(DEATH).and(LOOK);

    #[inline(always)]
    fn look<S: Simd>(simd: S, palette: &Palette, first_slot: usize, particles: &impl Lanes<S>) -> Look<S> {
        let look = Ageing::look(simd, palette, first_slot, particles);
        let quantity = match palette.color_by {
            ColorBy::Scene => return look,
            ColorBy::Speed => particles.motion().1.dot(particles.motion().1).sqrt(),
            ColorBy::Age => particles.age(),
            ColorBy::Slot => {
                simd.float(first_slot as f32) + (simd.word(particles.slot_in_chunk() as u32) + simd.iota()).to_floats()
            }
        };
        let place = place_on_curve(simd, quantity * simd.float(palette.places_per_unit));
        Look { color: unpack_color(simd, simd.look_up(&palette.looks.ramp, place)), ..look }
    }
}

#[inline(always)]
fn place_on_curve<S: Simd>(simd: S, place: S::Floats) -> S::Words {
    place.to_words_clamped(simd.float((CURVE_LEN - 1) as f32))
}
