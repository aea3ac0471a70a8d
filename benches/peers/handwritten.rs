//! The passes as a careful programmer would write them for one layout, with no abstraction in between.
//!
//! They do our arithmetic in our order, so the results can be compared. They leave out our guards against
//! subnormal and infinite values, and have no holes to skip.

use glam::Vec3;
use stridelab_sim::{NEAR_METRES, Particle, Physics, SOFTENING_RADIUS, STEP_SECONDS, View};

/// Runs `work` compiled for AVX2, if the CPU has it.
#[inline(always)]
pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn enter<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the feature has just been detected.
        return unsafe { enter(work) };
    }
    work()
}

#[inline(always)]
fn pull(kick: f32, distance_squared: f32) -> f32 {
    const SOFTEST: f32 = SOFTENING_RADIUS * SOFTENING_RADIUS;
    let distance_squared = if distance_squared > SOFTEST { distance_squared } else { SOFTEST };
    kick / (distance_squared * distance_squared.sqrt())
}

/// One particle, with glam.
#[inline(always)]
pub fn advance(physics: &Physics, position: &mut [f32; 3], velocity: &mut [f32; 3]) {
    let (mut p, mut v) = (Vec3::from(*position), Vec3::from(*velocity) + Vec3::from(physics.gravity));
    for attractor in &physics.attractors {
        let towards = Vec3::from(attractor.position) - p;
        v += towards * pull(attractor.kick, towards.length_squared());
    }
    v *= physics.retained;
    p += v * STEP_SECONDS;
    for wall in &physics.walls {
        let normal = Vec3::from(wall.normal);
        let (height, approach) = (normal.dot(p) - wall.offset, normal.dot(v));
        if let Some(rebound) = wall.rebound.filter(|_| height < 0.0 && approach < 0.0) {
            p -= normal * (height * rebound);
            v -= normal * (approach * rebound);
        }
    }
    (*position, *velocity) = (p.into(), v.into());
}

/// The same with the scene `orbits` as constants, which lets the compiler unroll and vectorise.
#[inline(always)]
pub fn advance_in_orbits(position: &mut [f32; 3], velocity: &mut [f32; 3]) {
    const ATTRACTORS: [([f32; 3], f64); 4] =
        [([-2.0, 5.0, 0.0], 20.0), ([2.0, 5.0, 0.0], 20.0), ([0.0, 6.5, -1.0], 15.0), ([0.0, 3.5, -1.0], 15.0)];
    let (p, mut v) = (Vec3::from(*position), Vec3::from(*velocity));
    for (attractor, strength) in ATTRACTORS {
        let towards = Vec3::from(attractor) - p;
        v += towards * pull((strength / 60.0) as f32, towards.length_squared());
    }
    (*position, *velocity) = ((p + v * STEP_SECONDS).into(), v.into());
}

type Eight = [f32; 8];

#[inline(always)]
fn lanes(value: impl Fn(usize) -> f32) -> Eight {
    let mut lanes = [0.0; 8];
    for (lane, place) in lanes.iter_mut().enumerate() {
        *place = value(lane);
    }
    lanes
}

/// Eight particles, in a scene without walls, in loops that the compiler vectorises.
#[inline(always)]
fn advance_eight(physics: &Physics, [x, y, z, vx, vy, vz]: [&mut Eight; 6]) {
    let p = [*x, *y, *z];
    let [gx, gy, gz] = physics.gravity;
    let mut v = [lanes(|i| vx[i] + gx), lanes(|i| vy[i] + gy), lanes(|i| vz[i] + gz)];
    for attractor in &physics.attractors {
        let [ax, ay, az] = attractor.position;
        let d = [lanes(|i| ax - p[0][i]), lanes(|i| ay - p[1][i]), lanes(|i| az - p[2][i])];
        let pull = lanes(|i| pull(attractor.kick, d[0][i] * d[0][i] + d[1][i] * d[1][i] + d[2][i] * d[2][i]));
        for axis in 0..3 {
            v[axis] = lanes(|i| v[axis][i] + d[axis][i] * pull[i]);
        }
    }
    for (axis, (position, velocity)) in [(x, vx), (y, vy), (z, vz)].into_iter().enumerate() {
        let slowed = lanes(|i| v[axis][i] * physics.retained);
        (*velocity, *position) = (slowed, lanes(|i| p[axis][i] + slowed[i] * STEP_SECONDS));
    }
}

/// What extraction reads and writes besides the particles.
pub struct Drawing {
    pub view: View,
    pub radii: Vec<f32>,
    pub keys: Vec<u32>,
    pub records: Vec<[u32; 4]>,
}

/// The depth key, or `u32::MAX` for a particle that cannot show.
#[inline(always)]
pub fn key_of(view: &View, position: [f32; 3], radius: f32) -> u32 {
    let offset = Vec3::from(position) - Vec3::from(view.eye);
    let (x, y, depth) = (offset.dot(view.right.into()), offset.dot(view.up.into()), offset.dot(view.forward.into()));
    let shows = (depth > NEAR_METRES)
        & (x.abs() - radius < depth * view.slopes[0])
        & (y.abs() - radius < depth * view.slopes[1]);
    if shows { depth.to_bits() ^ (u32::MAX >> 1) } else { u32::MAX }
}

#[inline(always)]
pub fn rgba_of(red: f32, green: f32, blue: f32) -> u32 {
    // Adding 2²³ leaves the rounded value in the low bits, and vectorises where a saturating cast does not.
    let byte = |value: f32| (value * 255.0 + 8_388_608.0).to_bits() & 0xff;
    byte(red) | byte(green) << 8 | byte(blue) << 16 | 0xff << 24
}

#[inline(always)]
pub fn record_of(Particle { position: [x, y, z], color: [red, green, blue], .. }: Particle) -> [u32; 4] {
    [x.to_bits(), y.to_bits(), z.to_bits(), rgba_of(red, green, blue)]
}

impl Drawing {
    #[inline(always)]
    fn extract_eight(&mut self, mut shown: usize, [x, y, z, red, green, blue, emitter]: [&Eight; 7]) -> usize {
        let radius = lanes(|i| self.radii[emitter[i].to_bits() as usize]);
        let keys = lanes(|i| f32::from_bits(key_of(&self.view, [x[i], y[i], z[i]], radius[i])));
        let rgba = lanes(|i| f32::from_bits(rgba_of(red[i], green[i], blue[i])));
        let (key_room, record_room, first) = (&mut self.keys[shown..][..8], &mut self.records[shown..][..8], shown);
        for i in 0..8 {
            key_room[(shown - first) % 8] = keys[i].to_bits();
            record_room[(shown - first) % 8] = [x[i].to_bits(), y[i].to_bits(), z[i].to_bits(), rgba[i].to_bits()];
            shown += usize::from(keys[i].to_bits() != u32::MAX);
        }
        shown
    }
}

pub trait Handwritten {
    fn new(particles: &[Particle]) -> Self;
    /// Sets a byte for each eight particles, with a bit for each that dies.
    fn expire(&self, step: u32, dying: &mut [u8]);
    fn age(&mut self);
    fn advance(&mut self, physics: &Physics);
    /// Returns how many show.
    fn extract(&self, drawing: &mut Drawing) -> usize;
    fn positions_and_ages(&self) -> impl Iterator<Item = ([f32; 3], f32)>;
}

#[inline(always)]
fn dying_of(step: u32, death: impl Fn(usize) -> u32) -> u8 {
    (0..8).fold(0, |bits, lane| bits | u8::from(death(lane) == step) << lane)
}

pub struct Aos(pub Vec<Particle>);

impl Handwritten for Aos {
    fn new(particles: &[Particle]) -> Self {
        Self(particles.to_vec())
    }

    #[inline(always)]
    fn expire(&self, step: u32, dying: &mut [u8]) {
        for (bits, eight) in dying.iter_mut().zip(self.0.as_chunks::<8>().0) {
            *bits = dying_of(step, |lane| eight[lane].death);
        }
    }

    #[inline(always)]
    fn age(&mut self) {
        for particle in &mut self.0 {
            particle.age += STEP_SECONDS;
        }
    }

    #[inline(always)]
    fn advance(&mut self, physics: &Physics) {
        for particle in &mut self.0 {
            advance(physics, &mut particle.position, &mut particle.velocity);
        }
    }

    #[inline(always)]
    fn extract(&self, Drawing { view, radii, keys, records }: &mut Drawing) -> usize {
        let mut shown = 0;
        for particle in &self.0 {
            let key = key_of(view, particle.position, radii[particle.emitter as usize]);
            (keys[shown], records[shown]) = (key, record_of(*particle));
            shown += usize::from(key != u32::MAX);
        }
        shown
    }

    fn positions_and_ages(&self) -> impl Iterator<Item = ([f32; 3], f32)> {
        self.0.iter().map(|particle| (particle.position, particle.age))
    }
}

/// Twelve columns in groups of eight, as tiles or as arrays.
pub trait Columns {
    fn with_groups(groups: usize) -> Self;
    fn groups(&self) -> usize;
    fn at(&self, group: usize, column: usize) -> &Eight;
    fn at_mut(&mut self, group: usize, column: usize) -> &mut Eight;
    fn motion(&mut self) -> impl Iterator<Item = [&mut Eight; 6]>;
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([Eight; 12]);

/// The hardware does not foresee a part of each tile, so these loops prefetch, which makes them up to four times as fast.
pub struct Aosoa8(Vec<Tile>);

#[inline(always)]
fn prefetch_in_later_tile(column: &Eight) {
    stridelab_memory::prefetch(std::ptr::from_ref(column).cast::<Tile>().wrapping_add(32));
}

impl Columns for Aosoa8 {
    fn with_groups(groups: usize) -> Self {
        Self(vec![Tile([[0.0; 8]; 12]); groups])
    }

    fn groups(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn at(&self, group: usize, column: usize) -> &Eight {
        prefetch_in_later_tile(&self.0[group].0[column]);
        &self.0[group].0[column]
    }

    #[inline(always)]
    fn at_mut(&mut self, group: usize, column: usize) -> &mut Eight {
        prefetch_in_later_tile(&self.0[group].0[column]);
        &mut self.0[group].0[column]
    }

    #[inline(always)]
    fn motion(&mut self) -> impl Iterator<Item = [&mut Eight; 6]> {
        self.0.iter_mut().map(|Tile([x, y, z, vx, vy, vz, ..])| {
            [&*x, z, vy].into_iter().for_each(prefetch_in_later_tile);
            [x, y, z, vx, vy, vz]
        })
    }
}

/// Each array starts a few lines further into its allocation, so that they fall on different cache sets.
pub struct Soa([Vec<Eight>; 12]);

const STAGGER_GROUPS: usize = 10;

impl Columns for Soa {
    fn with_groups(groups: usize) -> Self {
        Self(std::array::from_fn(|column| vec![[0.0; 8]; groups + column * STAGGER_GROUPS]))
    }

    fn groups(&self) -> usize {
        self.0[0].len()
    }

    #[inline(always)]
    fn at(&self, group: usize, column: usize) -> &Eight {
        &self.0[column][group + column * STAGGER_GROUPS]
    }

    #[inline(always)]
    fn at_mut(&mut self, group: usize, column: usize) -> &mut Eight {
        &mut self.0[column][group + column * STAGGER_GROUPS]
    }

    #[inline(always)]
    fn motion(&mut self) -> impl Iterator<Item = [&mut Eight; 6]> {
        let mut columns =
            self.0.iter_mut().enumerate().map(|(column, groups)| groups[column * STAGGER_GROUPS..].iter_mut());
        let [x, y, z, vx, vy, vz] = std::array::from_fn(|_| columns.next().unwrap());
        x.zip(y).zip(z).zip(vx).zip(vy).zip(vz).map(|(((((x, y), z), vx), vy), vz)| [x, y, z, vx, vy, vz])
    }
}

impl<C: Columns> Handwritten for C {
    fn new(particles: &[Particle]) -> Self {
        let mut columns = C::with_groups(particles.len() / 8);
        for (slot, &particle) in particles[..particles.len() / 8 * 8].iter().enumerate() {
            for (column, value) in bytemuck::cast::<_, [f32; 12]>(particle).into_iter().enumerate() {
                columns.at_mut(slot / 8, column)[slot % 8] = value;
            }
        }
        columns
    }

    #[inline(always)]
    fn expire(&self, step: u32, dying: &mut [u8]) {
        for (group, bits) in dying[..self.groups()].iter_mut().enumerate() {
            let deaths = self.at(group, 7);
            *bits = dying_of(step, |lane| deaths[lane].to_bits());
        }
    }

    #[inline(always)]
    fn age(&mut self) {
        for group in 0..self.groups() {
            let ages = self.at_mut(group, 6);
            *ages = lanes(|i| ages[i] + STEP_SECONDS);
        }
    }

    #[inline(always)]
    fn advance(&mut self, physics: &Physics) {
        for motion in self.motion() {
            advance_eight(physics, motion);
        }
    }

    #[inline(always)]
    fn extract(&self, drawing: &mut Drawing) -> usize {
        let mut shown = 0;
        for group in 0..self.groups() {
            let at = |column| self.at(group, column);
            shown = drawing.extract_eight(shown, [at(0), at(1), at(2), at(8), at(9), at(10), at(11)]);
        }
        shown
    }

    fn positions_and_ages(&self) -> impl Iterator<Item = ([f32; 3], f32)> {
        let value = |slot: usize, column| self.at(slot / 8, column)[slot % 8];
        (0..8 * self.groups()).map(move |slot| ([0, 1, 2].map(|axis| value(slot, axis)), value(slot, 6)))
    }
}

impl Drawing {
    pub fn new(simulation: &stridelab_sim::Simulation) -> Self {
        let (scene, room) = (simulation.scene(), simulation.store().capacity() + 8);
        let radii = scene.emitters.iter().map(|emitter| emitter.size as f32 / 2.0).collect();
        Self {
            view: View::new(scene.camera, Default::default()),
            radii,
            keys: vec![0; room],
            records: vec![[0; 4]; room],
        }
    }
}
