//! A game's frame in plain closures: move, a tenth homing on handles, expiry, births, and a depth order. One thread.

use glam::Vec3;
use slotmap::{DefaultKey, DenseSlotMap};
use stridelab::{Aos, Aosoa8, Handle, LayoutType, Record, Soa, SoaField, Sorter, Store, column_of};

use crate::race::*;

const BULLETS: usize = 200_000;
const STEP_SECONDS: f32 = 1.0 / 60.0;
const FRAMES_PER_LAP: usize = 10;

#[derive(Clone, Copy)]
enum Kind {
    Tracer,
    Missile,
}

/// 48 bytes with any of the three kinds of key.
#[derive(Clone, Copy)]
struct Bullet<K> {
    position: Vec3,
    velocity: Vec3,
    seconds_left: f32,
    target: K,
    color: [u8; 4],
    damage: f32,
    kind: Kind,
}

/// The same, as a user of the store would declare it.
#[derive(Clone, Copy, Record)]
struct Ours {
    position: Vec3,
    velocity: Vec3,
    seconds_left: f32,
    target: Option<Handle>,
    color: [u8; 4],
    damage: f32,
    kind: Kind,
}

#[inline(always)]
fn steer(velocity: &mut Vec3, position: Vec3, goal: Vec3) {
    *velocity += (goal - position) * STEP_SECONDS;
}

trait World {
    type Key: Copy;
    fn len(&self) -> usize;
    fn fire(&mut self, bullet: Bullet<Option<Self::Key>>) -> Self::Key;
    fn fly_home_and_expire(&mut self);
    fn depths(&mut self, depths: &mut Vec<f32>);
}

impl<L: LayoutType> World for Store<Ours, L> {
    type Key = Handle;

    fn len(&self) -> usize {
        Store::len(self)
    }

    fn fire(
        &mut self,
        Bullet { position, velocity, seconds_left, target, color, damage, kind }: Bullet<Option<Handle>>,
    ) -> Handle {
        self.insert(Ours { position, velocity, seconds_left, target, color, damage, kind }).unwrap()
    }

    fn fly_home_and_expire(&mut self) {
        self.for_each(|bullet| {
            bullet.position += bullet.velocity * STEP_SECONDS;
            bullet.seconds_left -= STEP_SECONDS;
        });
        self.for_each_where(
            |bullet| bullet.target.is_some(),
            |bullet, others| {
                if let Some(goal) =
                    bullet.target.and_then(|target| others.get_field(target, column_of!(Ours, position)))
                {
                    steer(&mut bullet.velocity, bullet.position, goal);
                }
            },
        );
        self.retain(|_, bullet| bullet.seconds_left > 0.0);
    }

    fn depths(&mut self, depths: &mut Vec<f32>) {
        self.iter().for_each(|(_, bullet)| depths.push(bullet.position.z));
    }
}

impl World for DenseSlotMap<DefaultKey, Bullet<Option<DefaultKey>>> {
    type Key = DefaultKey;

    fn len(&self) -> usize {
        DenseSlotMap::len(self)
    }

    fn fire(&mut self, bullet: Bullet<Option<DefaultKey>>) -> DefaultKey {
        self.insert(bullet)
    }

    fn fly_home_and_expire(&mut self) {
        for bullet in self.values_mut() {
            bullet.position += bullet.velocity * STEP_SECONDS;
            bullet.seconds_left -= STEP_SECONDS;
        }
        for index in 0..DenseSlotMap::len(self) {
            if let Some(goal) = self.values_as_slice()[index].target.and_then(|target| Some(self.get(target)?.position))
            {
                let bullet = &mut self.values_as_mut_slice()[index];
                steer(&mut bullet.velocity, bullet.position, goal);
            }
        }
        self.retain(|_, bullet| bullet.seconds_left > 0.0);
    }

    fn depths(&mut self, depths: &mut Vec<f32>) {
        depths.extend(self.values_as_slice().iter().map(|bullet| bullet.position.z));
    }
}

struct Position(Vec3);
struct Velocity(Vec3);
struct SecondsLeft(f32);
/// Only missiles have one, so hecs visits only them.
struct Target(hecs::Entity);

#[derive(Default)]
struct Entities {
    world: hecs::World,
    expired: Vec<hecs::Entity>,
}

impl World for Entities {
    type Key = hecs::Entity;

    fn len(&self) -> usize {
        self.world.len() as usize
    }

    fn fire(&mut self, bullet: Bullet<Option<hecs::Entity>>) -> hecs::Entity {
        let (position, velocity, left) =
            (Position(bullet.position), Velocity(bullet.velocity), SecondsLeft(bullet.seconds_left));
        let rest = (bullet.color, bullet.damage, bullet.kind);
        match bullet.target {
            Some(target) => self.world.spawn((position, velocity, left, rest, Target(target))),
            None => self.world.spawn((position, velocity, left, rest)),
        }
    }

    fn fly_home_and_expire(&mut self) {
        let Self { world, expired } = self;
        world.query_mut::<(&mut Position, &Velocity, &mut SecondsLeft)>().into_iter().for_each(
            |(position, velocity, left)| {
                position.0 += velocity.0 * STEP_SECONDS;
                left.0 -= STEP_SECONDS;
            },
        );
        let positions = world.view::<&Position>();
        world.query::<(&Position, &mut Velocity, &Target)>().iter().for_each(|(position, velocity, target)| {
            if let Some(goal) = positions.get(target.0) {
                steer(&mut velocity.0, position.0, goal.0);
            }
        });
        drop(positions);
        let all = world.query_mut::<(hecs::Entity, &SecondsLeft)>().into_iter();
        all.filter(|(_, left)| left.0 <= 0.0).for_each(|(entity, _)| expired.push(entity));
        expired.drain(..).for_each(|entity| world.despawn(entity).unwrap());
    }

    fn depths(&mut self, depths: &mut Vec<f32>) {
        self.world.query_mut::<&Position>().into_iter().for_each(|position| depths.push(position.0.z));
    }
}

/// Returns the time of a lap, and a digest of the depths in their order.
fn playing<'a, W: World + 'a>(name: &str, mut world: W) -> Contestant<'a, (std::time::Duration, u64)> {
    let (mut random, mut recent, mut depths, mut sorter) =
        (fastrand::Rng::with_seed(7), Vec::new(), Vec::new(), Sorter::new());
    let mut frame = move || {
        world.fly_home_and_expire();
        if recent.len() > 4 * BULLETS {
            recent.drain(..3 * BULLETS);
        }
        for _ in world.len()..BULLETS {
            // A missile chases any of the bullets that were fired lately, some of which have burnt out.
            let is_missile = random.u8(..10) == 0;
            let target =
                is_missile.then(|| random.choice(&recent[recent.len().saturating_sub(BULLETS / 2)..]).copied());
            recent.push(world.fire(Bullet {
                position: Vec3::ZERO,
                velocity: (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * 80.0,
                seconds_left: 0.5 + 2.0 * random.f32(),
                target: target.flatten(),
                color: [255; 4],
                damage: 1.0,
                kind: if is_missile { Kind::Missile } else { Kind::Tracer },
            }));
        }
        depths.clear();
        world.depths(&mut depths);
        let order = sorter.order(&depths).unwrap();
        order
            .iter()
            .step_by(1000)
            .fold(0u64, |digest, &index| digest.wrapping_mul(31) ^ u64::from(depths[index as usize].to_bits()))
    };
    // Until births and deaths balance.
    (0..300).for_each(|_| _ = frame());
    entry(name, move || {
        let mut digest = 0;
        (timed(|| digest = (0..FRAMES_PER_LAP).map(|_| frame()).fold(0, u64::wrapping_add)), digest)
    })
}

pub fn all() {
    let laps = pool(1).install(|| {
        race(
            ROUNDS,
            vec![
                playing("`Soa`", Store::<Ours, Soa>::default()),
                playing("`SoaField`", Store::<Ours, SoaField>::default()),
                playing("`Aosoa8`", Store::<Ours, Aosoa8>::default()),
                playing("`Aos`", Store::<Ours, Aos>::default()),
                playing("`DenseSlotMap`", DenseSlotMap::new()),
                playing("hecs", Entities::default()),
            ],
        )
    });
    let digests = |laps: &Laps<(_, u64)>| Vec::from_iter(laps.rounds.iter().map(|lap| lap.1));
    assert!(laps.iter().all(|other| digests(other) == digests(&laps[0])));
    let times = Vec::from_iter(laps.iter().map(|laps| laps.map(|lap| lap.0)));
    for ours in &times[..4] {
        let work = format!("a game's frame, 200,000 bullets, {}", ours.name);
        print_row(&work, BULLETS * FRAMES_PER_LAP, ours, &fastest(times[4..].to_vec()), None);
    }
}
