//! `for_each` with plain closures, against loops written by hand for a layout and against other SoA containers.
//!
//! All are compiled alike, for the target's baseline instruction set unless `RUSTFLAGS` says otherwise. One thread.

use std::hint::black_box;

use glam::Vec4;
use soa_rs::Soars;
use stridelab::{Aosoa8, LayoutType, Record, Soa, Store};

use crate::race::*;

const STEP: f32 = 1.0 / 64.0;

#[derive(Clone, Copy, Record, Soars)]
struct Body {
    x: f32,
    y: f32,
    z: f32,
    vx: f32,
    vy: f32,
    vz: f32,
    age: f32,
    rest: [f32; 5],
}

mod derived {
    #[derive(soa_derive::StructOfArray)]
    pub struct Body {
        pub x: f32,
        pub y: f32,
        pub z: f32,
        pub vx: f32,
        pub vy: f32,
        pub vz: f32,
        pub age: f32,
        pub rest: [f32; 5],
    }
}

fn bodies(count: usize) -> impl Iterator<Item = Body> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| {
        let [x, y, z, vx, vy, vz] = [(); 6].map(|()| random.f32() - 0.5);
        Body { x, y, z, vx, vy, vz, age: 0.0, rest: [0.0; 5] }
    })
}

/// The branch: a body that is past a wall, and moving on, turns round.
#[inline(always)]
fn bounce(y: f32, vy: &mut f32) {
    if y * *vy > 0.01 {
        *vy = -*vy;
    }
}

trait Loops {
    fn one_field(&mut self);
    fn six_fields(&mut self);
    fn branch(&mut self);
    /// The same for the same bodies.
    fn digest(&mut self) -> u64;
}

fn digest(values: impl Iterator<Item = [f32; 4]>) -> u64 {
    values.flatten().map(|value| u64::from(value.to_bits())).sum()
}

impl<L: LayoutType> Loops for Store<Body, L> {
    fn one_field(&mut self) {
        self.for_each(|body| body.age += STEP);
    }

    fn six_fields(&mut self) {
        self.for_each(|body| {
            (body.x, body.y, body.z) = (body.x + body.vx * STEP, body.y + body.vy * STEP, body.z + body.vz * STEP)
        });
    }

    fn branch(&mut self) {
        self.for_each(|body| bounce(body.y, &mut body.vy));
    }

    fn digest(&mut self) -> u64 {
        digest(self.iter().map(|(_, body)| [body.x, body.z, body.vy, body.age]))
    }
}

/// x, y, z, their velocities, and the age. An axis at a time is the fastest way through them.
type Columns<'a> = [&'a mut [f32]; 7];

trait HasColumns {
    fn columns(&mut self) -> Columns<'_>;
}

struct ByColumns<C>(C);

impl<C: HasColumns> Loops for ByColumns<C> {
    fn one_field(&mut self) {
        self.0.columns()[6].iter_mut().for_each(|age| *age += STEP);
    }

    fn six_fields(&mut self) {
        let [x, y, z, vx, vy, vz, _] = self.0.columns();
        for (positions, velocities) in [(x, vx), (y, vy), (z, vz)] {
            positions.iter_mut().zip(velocities).for_each(|(position, velocity)| *position += *velocity * STEP);
        }
    }

    fn branch(&mut self) {
        let [_, y, _, _, vy, ..] = self.0.columns();
        // With a store on both paths, or it would not be vectorised.
        y.iter().zip(vy).for_each(|(&y, vy)| *vy = bounced(y, *vy));
    }

    fn digest(&mut self) -> u64 {
        let [x, _, z, _, vy, _, age] = self.0.columns();
        digest((0..x.len()).map(|index| [x[index], z[index], vy[index], age[index]]))
    }
}

#[inline(always)]
fn bounced(y: f32, mut vy: f32) -> f32 {
    bounce(y, &mut vy);
    vy
}

impl HasColumns for [Vec<f32>; 7] {
    fn columns(&mut self) -> Columns<'_> {
        self.each_mut().map(|column| &mut column[..])
    }
}

impl HasColumns for soa_rs::Soa<Body> {
    fn columns(&mut self) -> Columns<'_> {
        let all = self.slices_mut();
        [all.x, all.y, all.z, all.vx, all.vy, all.vz, all.age]
    }
}

impl HasColumns for derived::BodyVec {
    fn columns(&mut self) -> Columns<'_> {
        [&mut self.x, &mut self.y, &mut self.z, &mut self.vx, &mut self.vy, &mut self.vz, &mut self.age]
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([[f32; 8]; 12]);

impl Loops for Vec<Tile> {
    fn one_field(&mut self) {
        self.iter_mut().for_each(|tile| tile.0[6].iter_mut().for_each(|age| *age += STEP));
    }

    fn six_fields(&mut self) {
        for Tile(tile) in self {
            for axis in 0..3 {
                tile[axis] = std::array::from_fn(|lane| tile[axis][lane] + tile[axis + 3][lane] * STEP);
            }
        }
    }

    fn branch(&mut self) {
        // The compiler leaves the plain loop over a tile's lanes scalar, so this one is SIMD by hand.
        for Tile(tile) in self {
            let (ys, speeds) = (tile[1], &mut tile[4]);
            for (y, vy) in ys.as_chunks::<4>().0.iter().zip(speeds.as_chunks_mut::<4>().0) {
                let (y, speed) = (Vec4::from_array(*y), Vec4::from_array(*vy));
                *vy = Vec4::select((y * speed).cmpgt(Vec4::splat(0.01)), -speed, speed).to_array();
            }
        }
    }

    fn digest(&mut self) -> u64 {
        digest(self.iter().flat_map(|Tile(tile)| (0..8).map(|lane| [0, 2, 4, 6].map(|column| tile[column][lane]))))
    }
}

/// A component for each number, so that hecs is SoA too.
struct Part<const COLUMN: usize>(f32);

impl Loops for hecs::World {
    fn one_field(&mut self) {
        self.query_mut::<&mut Part<6>>().into_iter().for_each(|age| age.0 += STEP);
    }

    fn six_fields(&mut self) {
        fn axis<const P: usize, const V: usize>(world: &mut hecs::World) {
            world.query_mut::<(&mut Part<P>, &Part<V>)>().into_iter().for_each(|(at, speed)| at.0 += speed.0 * STEP);
        }
        [axis::<0, 3>, axis::<1, 4>, axis::<2, 5>].into_iter().for_each(|axis| axis(self));
    }

    fn branch(&mut self) {
        self.query_mut::<(&Part<1>, &mut Part<4>)>().into_iter().for_each(|(y, vy)| vy.0 = bounced(y.0, vy.0));
    }

    fn digest(&mut self) -> u64 {
        let parts = self.query_mut::<(&Part<0>, &Part<2>, &Part<4>, &Part<6>)>();
        digest(parts.into_iter().map(|(x, z, vy, age)| [x.0, z.0, vy.0, age.0]))
    }
}

fn store<L: LayoutType>(count: usize) -> Box<dyn Loops> {
    let mut store = Store::<Body, L>::default();
    bodies(count).for_each(|body| _ = store.insert(body).unwrap());
    Box::new(store)
}

fn contestants(count: usize) -> Vec<(&'static str, Box<dyn Loops>)> {
    let mut columns: [Vec<f32>; 7] = Default::default();
    let (mut tiles, mut vectors, mut world) =
        (vec![Tile([[0.0; 8]; 12]); count / 8], derived::BodyVec::new(), hecs::World::new());
    for (index, Body { x, y, z, vx, vy, vz, age, rest }) in bodies(count).enumerate() {
        for (column, value) in [x, y, z, vx, vy, vz, age].into_iter().enumerate() {
            columns[column].push(value);
            tiles[index / 8].0[column][index % 8] = value;
        }
        vectors.push(derived::Body { x, y, z, vx, vy, vz, age, rest });
        world.spawn((
            Part::<0>(x),
            Part::<1>(y),
            Part::<2>(z),
            Part::<3>(vx),
            Part::<4>(vy),
            Part::<5>(vz),
            Part::<6>(age),
            rest,
        ));
    }
    vec![
        ("`Soa`", store::<Soa>(count)),
        ("`Aosoa8`", store::<Aosoa8>(count)),
        ("a loop for that layout", Box::new(ByColumns(columns))),
        ("a loop for that layout", Box::new(tiles)),
        ("soa-rs", Box::new(ByColumns(bodies(count).collect::<soa_rs::Soa<Body>>()))),
        ("soa_derive", Box::new(ByColumns(vectors))),
        ("hecs", Box::new(world)),
    ]
}

pub fn all() {
    type Work = fn(&mut (dyn Loops + 'static));
    let works: [(&str, Work); 3] =
        [("one field", Loops::one_field), ("six fields", Loops::six_fields), ("a branch", Loops::branch)];
    for (count, size, repeats) in [(2_000_000, "2M", 1), (2000, "2,000", 2000)] {
        let mut all = contestants(count);
        for (name, work) in works {
            let entries = all.iter_mut().map(|(name, loops)| {
                entry(name, move || timed(|| (0..repeats).for_each(|_| work(black_box(&mut **loops)))))
            });
            let laps = race(3 * ROUNDS, entries.collect());
            let row = |ours: &Laps, theirs: &Laps| {
                print_row(&format!("{name}, {size}, {}", ours.name), count * repeats, ours, theirs, None)
            };
            row(&laps[0], &laps[2]);
            row(&laps[0], &fastest(laps[4..].to_vec()));
            row(&laps[1], &laps[3]);
        }
        let digests = Vec::from_iter(all.iter_mut().map(|(_, loops)| loops.digest()));
        assert!(digests.iter().all(|&digest| digest == digests[0]), "{digests:?}");
    }
}
