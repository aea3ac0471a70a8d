//! The flock's steering: against a `Vec` of birds under a cell-sorted index, and under a k-d tree.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3A;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;
use stridelab_memory::Budget;
use stridelab_scene::{PairKind, Scene};
use stridelab_sim::cost::Stage;
use stridelab_sim::settings::Settings;
use stridelab_sim::{STEP_SECONDS, Simulation, Size};

use crate::handwritten::with_avx2;
use crate::race::*;

const BIRDS: usize = 1_000_000;
const FLOCK_ROUNDS: usize = 9;

/// Only what steering needs, so half a particle, and aligned for glam's vector instructions.
#[derive(Clone, Copy)]
struct Bird {
    position: Vec3A,
    velocity: Vec3A,
}

/// The scene's force, as changes of velocity in one step.
#[derive(Clone, Copy)]
struct Rules {
    radius: f32,
    separation: f32,
    alignment: f32,
    cohesion: f32,
    speed: f32,
    cruising: f32,
}

#[derive(Default)]
struct Sums {
    weight: f32,
    velocity: Vec3A,
    offset: Vec3A,
    push: Vec3A,
}

impl Rules {
    fn of(scene: &Scene) -> Self {
        let (radius, PairKind::Flock(flocking)) = (scene.pair_forces[0].radius as f32, scene.pair_forces[0].kind)
        else {
            panic!("the scene has no flock")
        };
        let peak_push = 0.64 / 5f32.sqrt();
        Self {
            radius,
            separation: flocking.separation as f32 * STEP_SECONDS / (radius * peak_push),
            alignment: 1.0 - (1.0 - flocking.alignment as f32).powf(STEP_SECONDS),
            cohesion: flocking.cohesion as f32 * STEP_SECONDS / radius,
            speed: flocking.speed.unwrap() as f32,
            cruising: 1.0 - 0.2f32.powf(STEP_SECONDS),
        }
    }

    /// Without the branch, birds out of reach add zeroes.
    #[inline(always)]
    fn add<const BRANCHES: bool>(&self, sums: &mut Sums, own: &Bird, other: &Bird) {
        let offset = other.position - own.position;
        let weight = 1.0 - offset.length_squared() * (1.0 / (self.radius * self.radius));
        if !BRANCHES || weight > 0.0 {
            let weight = if weight > 0.0 { weight } else { 0.0 };
            sums.weight += weight;
            sums.velocity += other.velocity * weight;
            sums.offset += offset * weight;
            sums.push += offset * (weight * weight);
        }
    }

    #[inline(always)]
    fn steer(&self, own: &Bird, sums: Sums) -> Vec3A {
        own.velocity
            + (sums.velocity / sums.weight - own.velocity) * self.alignment
            + sums.offset * (self.cohesion / sums.weight)
            - sums.push * self.separation
            + own.velocity * ((self.speed / own.velocity.length() - 1.0) * self.cruising)
    }
}

/// Birds in order of birth. Their new velocities are left in the order of the index.
struct Peer<'a> {
    birds: &'a [Bird],
    rules: Rules,
    /// A counting sort into a table of all cells of the bounding box, with an empty border.
    cells: Vec<u32>,
    starts: Vec<u32>,
    index: Vec<u32>,
    strides: [usize; 2],
    velocities: Vec<Vec3A>,
}

impl<'a> Peer<'a> {
    fn new(birds: &'a [Bird], rules: Rules) -> Self {
        let (cells, index, velocities) = (Vec::new(), vec![0; birds.len()], vec![Vec3A::ZERO; birds.len()]);
        let mut peer = Self { birds, rules, cells, starts: Vec::new(), index, strides: [0; 2], velocities };
        peer.sort_by_cell();
        peer
    }

    fn sort_by_cell(&mut self) {
        let corners = self.birds.par_iter().map(|bird| (bird.position, bird.position));
        let (low, high) = corners.reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap();
        let per_metre = 1.0 / self.rules.radius;
        let place = |position: Vec3A| ((position - low) * per_metre).to_array().map(|cells| cells as u32 + 1);
        let [width, height, depth] = place(high).map(|last| last + 2);
        let cells =
            self.birds.par_iter().map(|bird| place(bird.position)).map(|[x, y, z]| (z * height + y) * width + x);
        cells.collect_into_vec(&mut self.cells);
        self.strides = [width as usize, (width * height) as usize];
        self.starts.clear();
        self.starts.resize(self.strides[1] * depth as usize + 1, 0);
        self.cells.iter().for_each(|&cell| self.starts[cell as usize] += 1);
        self.starts.iter_mut().fold(0, |before, count| {
            *count += before;
            *count
        });
        for (bird, &cell) in self.cells.iter().enumerate() {
            self.starts[cell as usize] -= 1;
            self.index[self.starts[cell as usize] as usize] = bird as u32;
        }
    }

    /// The nine rows of three cells around a bird.
    #[inline(always)]
    fn candidates(&self, bird: u32) -> [&[u32]; 9] {
        let ([row, plane], cell) = (self.strides, self.cells[bird as usize] as usize);
        std::array::from_fn(|number| {
            let middle = cell + number % 3 * row + number / 3 * plane - row - plane;
            &self.index[self.starts[middle - 1] as usize..self.starts[middle + 2] as usize]
        })
    }

    fn steer_each(&mut self, sum: impl Fn(&Self, u32, &mut Sums) + Sync) {
        let mut velocities = std::mem::take(&mut self.velocities);
        velocities.par_chunks_mut(2048).zip(self.index.par_chunks(2048)).for_each(|(velocities, birds)| {
            with_avx2(
                #[inline(always)]
                || {
                    for (velocity, &bird) in velocities.iter_mut().zip(birds) {
                        let mut sums = Sums::default();
                        sum(self, bird, &mut sums);
                        *velocity = self.rules.steer(&self.birds[bird as usize], sums);
                    }
                },
            );
        });
        self.velocities = velocities;
    }

    fn by_cells<const BRANCHES: bool>(&mut self) {
        self.sort_by_cell();
        self.steer_each(
            #[inline(always)]
            |peer, bird, sums| {
                let (own, rules) = (peer.birds[bird as usize], peer.rules);
                for row in peer.candidates(bird) {
                    row.iter().for_each(|&other| rules.add::<BRANCHES>(sums, &own, &peer.birds[other as usize]));
                }
            },
        );
    }

    /// The birds are visited by cell, which keeps the tree in the cache. That order is not charged for.
    fn by_tree(&mut self) {
        let points: Vec<[f32; 3]> = self.birds.par_iter().map(|bird| bird.position.into()).collect();
        let tree = ImmutableKdTree::<f32, 3>::new_from_slice_parallel(&points).unwrap();
        self.steer_each(
            #[inline(always)]
            |peer, bird, sums| {
                let (own, rules) = (peer.birds[bird as usize], peer.rules);
                let near =
                    tree.query(&points[bird as usize]).within::<SquaredEuclidean<f32>>(rules.radius * rules.radius);
                near.unsorted().visit(|found| rules.add::<false>(sums, &own, &peer.birds[found.item as usize]));
            },
        );
    }
}

/// Our mean frame from one reordering up to the next, which is included.
fn steering_time(start: &Simulation, words: &str) -> Duration {
    let mut simulation = fork(start, words);
    let order =
        |simulation: &Simulation| Vec::from_iter((0..1000).map(|slot| simulation.store().slots().handle_at(slot)));
    let (before, mut sum, mut frames) = (order(&simulation), Duration::ZERO, 0);
    while order(&simulation) == before {
        let times = frame_times(&mut simulation);
        sum += [Stage::Grid, Stage::Reorder, Stage::Interact].into_iter().filter_map(|stage| times.get(stage)).sum();
        frames += 1;
    }
    sum / frames
}

/// The velocities after one step of the flock's force alone, by birth.
fn our_velocities(start: &Simulation) -> Vec<Vec3A> {
    let mut scene = Scene { forces: Vec::new(), ..Scene::clone(start.scene()) };
    scene.emitters.iter_mut().for_each(|emitter| emitter.start = 1.0);
    let mut alone =
        Simulation::new(Arc::new(scene), Settings::default(), Size::default(), &Budget::unlimited()).unwrap();
    particles_of(start).into_iter().for_each(|particle| _ = alone.store_mut().insert(particle).unwrap());
    frame_times(&mut alone);
    particles_of(&alone).into_iter().map(|particle| particle.velocity.into()).collect()
}

pub fn all() {
    let [start, small] = [BIRDS, BIRDS / 10]
        .map(|count| fork(&warmed_up("flock", &format!("particles={count} order=cell")), "order=birth sort=none"));
    let birds =
        particles_of(&start).into_iter().map(|it| Bird { position: it.position.into(), velocity: it.velocity.into() });
    let (birds, rules) = (Vec::from_iter(birds), Rules::of(start.scene()));
    let mut peers: [Peer; 5] = std::array::from_fn(|_| Peer::new(&birds, rules));
    let candidates: usize = (0..BIRDS as u32).flat_map(|bird| peers[0].candidates(bird)).map(<[u32]>::len).sum();

    let ours = ["order=cell threads=1", "order=cell layout=aos threads=1", "order=cell", "order=cell layout=aos"];
    let (one_thread, [branching, straight, par_branching, par_straight, tree]) = (pool(1), &mut peers);
    let mut contestants = Vec::from_iter(ours.map(|words| entry(words, || steering_time(&start, words))));
    contestants.extend([
        entry("`Vec<Bird>` and glam by cell, branching", || {
            timed(|| one_thread.install(|| branching.by_cells::<true>()))
        }),
        entry("`Vec<Bird>` and glam by cell, branchless", || {
            timed(|| one_thread.install(|| straight.by_cells::<false>()))
        }),
        entry("the same with rayon, branching", || timed(|| par_branching.by_cells::<true>())),
        entry("the same with rayon, branchless", || timed(|| par_straight.by_cells::<false>())),
        entry("kiddo with rayon", || timed(|| tree.by_tree())),
        entry("ours at 100k", || steering_time(&small, "order=cell") * 10),
    ]);
    let laps = race(FLOCK_ROUNDS, contestants);

    let expected = our_velocities(&start);
    for peer in &peers {
        let errors =
            peer.index.iter().zip(&peer.velocities).map(|(&bird, velocity)| velocity.distance(expected[bird as usize]));
        let worst = errors.fold(0.0, f32::max);
        assert!(worst < 1e-3, "a peer's velocity is off by {worst} m/s");
    }
    for (layout, index) in [("aosoa8", 0), ("aos", 1)] {
        print_row(&format!("`{layout}`, one thread"), BIRDS, &laps[index], &fastest(laps[4..6].to_vec()), None);
        for theirs in [fastest(laps[6..8].to_vec()), laps[8].clone()] {
            print_row(&format!("`{layout}`, all threads"), BIRDS, &laps[index + 2], &theirs, None);
        }
    }
    print_row("`aosoa8`, all threads", BIRDS, &laps[2], &laps[9], None);
    println!("\nA bird has {} candidates.", candidates / BIRDS);
}
