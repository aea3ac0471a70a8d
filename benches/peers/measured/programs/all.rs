//! The programs of `examples/advise/game.cpp` and `others.cpp`, in Rust. The benchmark hands this file to rustc.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Default)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl Vec3 {
    fn squared(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

fn noise(number: usize, stream: usize) -> f32 {
    let bits = ((number * 32 + stream + 1) as u64).wrapping_mul(0x9e3779b97f4a7c15);
    ((bits ^ bits >> 31).wrapping_mul(0xd6e8feb86659fd93) >> 40) as f32 / (1 << 24) as f32
}

fn somewhere(i: usize, stream: usize) -> Vec3 {
    Vec3 { x: noise(i, stream), y: noise(i, stream + 1), z: noise(i, stream + 2) }
}

#[derive(Clone, Copy, Default)]
struct Unit {
    id: u32,
    name: [u8; 28],
    position: Vec3,
    rotation: [f32; 4],
    is_blue: bool,
    target: *mut Unit,
    velocity: Vec3,
    aim: Vec3,
    is_selected: bool,
    experience: f64,
    inventory: [u16; 20],
    health: f32,
    max_health: f32,
    regeneration: f32,
    cooldown: f32,
    threat: f32,
    home: Vec3,
    mesh: u32,
    material: u32,
    animation: u32,
}

fn pick_target(i: usize, n: usize) -> usize {
    (i + 1 + (noise(i, 0) * 24.0) as usize) % n
}

fn spawn_unit(i: usize, target: *mut Unit) -> Unit {
    let (position, velocity) = (somewhere(i, 1) * 1000.0, somewhere(i, 4) * 8.0);
    let (health, cooldown) = (100.0 * noise(i, 7), noise(i, 8));
    Unit { target, position, velocity, health, max_health: 100.0, regeneration: 0.5, cooldown, ..Unit::default() }
}

fn integrate(unit: &mut Unit, seconds: f32) {
    unit.position = unit.position + unit.velocity * seconds;
}

fn heal(unit: &mut Unit, seconds: f32) {
    unit.health = (unit.health + unit.regeneration * seconds).min(unit.max_health);
}

fn reload(unit: &mut Unit, seconds: f32) {
    unit.cooldown = (unit.cooldown - seconds).max(0.0);
}

fn aim(unit: &mut Unit, target: &mut Unit) {
    unit.aim = target.position - unit.position;
    target.threat += 1.0;
}

#[derive(Clone, Copy, Default)]
struct Body {
    position: Vec3,
    velocity: Vec3,
    pull: Vec3,
    mass: f32,
    radius: f32,
    id: u32,
    name: [u8; 16],
}

fn make_body(i: usize) -> Body {
    Body { position: somewhere(i, 0), velocity: somewhere(i, 3), mass: 1.0 + noise(i, 6), ..Body::default() }
}

fn attraction(body: &Body, other: &Body) -> Vec3 {
    let offset = other.position - body.position;
    let inverse = 1.0 / (offset.squared() + 0.01).sqrt();
    offset * (other.mass * inverse * inverse * inverse)
}

fn drift(body: &mut Body) {
    body.position = body.position + body.velocity * 0.001;
}

#[derive(Clone, Copy, Default)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    density: f32,
    neighbour_count: u32,
    neighbours: [u32; 12],
    mass: f32,
    temperature: f32,
    colour: u32,
    phase: u32,
    cell: u32,
}

fn make_particle(i: usize, n: usize) -> Particle {
    let neighbours = std::array::from_fn(|k| ((i + 1 + (noise(i, 8 + k) * 200.0) as usize) % n) as u32);
    let (position, velocity, neighbour_count) = (somewhere(i, 0), somewhere(i, 3), 6 + (noise(i, 6) * 7.0) as u32);
    Particle { position, velocity, neighbour_count, neighbours, mass: 1.0, ..Particle::default() }
}

fn weight(particle: &Particle, other: &Particle) -> f32 {
    let reach = 3.0 - (other.position - particle.position).squared();
    other.mass * reach * reach * reach
}

fn advect(particle: &mut Particle) {
    particle.position = particle.position + particle.velocity * 0.001;
}

#[derive(Clone, Copy, Default)]
struct Projectile {
    position: Vec3,
    velocity: Vec3,
    life: f32,
    damage: f32,
    bounces: u32,
    owner: u32,
    is_heavy: u8,
    is_live: u8,
    trail: [f32; 20],
}

fn make_projectile(i: usize) -> Projectile {
    Projectile {
        position: somewhere(i, 0),
        velocity: (somewhere(i, 3) - Vec3 { x: 0.5, y: 0.5, z: 0.5 }) * 20.0,
        life: 10.0 * noise(i, 6),
        damage: 5.0,
        is_heavy: (noise(i, 7) < 0.3).into(),
        is_live: (noise(i, 8) < 0.9).into(),
        ..Projectile::default()
    }
}

fn fly(shot: &mut Projectile) {
    if shot.is_live == 0 {
        return;
    }
    if shot.is_heavy != 0 {
        shot.velocity.y -= 0.1;
    }
    shot.position = shot.position + shot.velocity * 0.01;
    if shot.position.y < 0.0 {
        shot.position.y = -shot.position.y;
        shot.velocity.y = -shot.velocity.y;
        shot.bounces += 1;
    }
}

fn expire(shot: &mut Projectile) {
    shot.life -= 0.01;
    if shot.life < 0.0 {
        shot.is_live = 0;
        shot.damage = 0.0;
    }
}
