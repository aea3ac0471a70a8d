//! The search, against one that tries every pair.

use glam::Vec3 as Point;
use stridelab_simd::Mask;
use stridelab_store::{Layout, Strategy};
use strum::VariantArray;

use super::packed::Seen;
use super::search::Interaction;
use super::within_cells::MAX_ACTING_PER_CELL;
use super::*;
use crate::math::{mix, unit_of};

/// Counts the neighbours, and adds up their tags, which they carry as their first note.
#[derive(Clone, Copy)]
struct Census(Reach);

impl Interaction<2, 2> for Census {
    const COLUMNS: usize = 7;

    fn reach(&self) -> Reach {
        self.0
    }

    fn terms<S: Simd>(&self, simd: S, _: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 2] {
        let is_near = distance_squared.lt(simd.float(self.0.radius * self.0.radius));
        [is_near.select(simd.float(1.0), simd.float(0.0)), is_near.select(other.notes[0], simd.float(0.0))]
    }

    fn finish<S: Simd>(&self, _: S, _: &Seen<S>, sums: [S::Floats; 2]) -> [S::Floats; 2] {
        sums
    }
}

fn tag(point: Point) -> f32 {
    (point.to_array().iter().fold(0, |hash, value| mix(hash ^ u64::from(value.to_bits()))) % 9973) as f32
}

/// Each point's count and sum of tags, from a store in which every other slot is a hole.
fn census(points: &[Point], radius: f32, layout: Layout, isa: Isa) -> Vec<[f32; 2]> {
    let budget = Budget::unlimited();
    let mut store = Store::new(2 * points.len(), Strategy::default().with_layout(layout)).unwrap();
    let doubled = Vec::from_iter(points.iter().flat_map(|&point| [point; 2]));
    for point in &doubled {
        store.insert(Particle { position: point.to_array(), ..bytemuck::Zeroable::zeroed() }).unwrap();
    }
    store.retain(|handle, _| handle.id() % 2 == 0);
    let (mut grid, mut results) = (Grid::new(doubled.len(), &budget), Buffer::<u32>::new(0, &budget));
    grid.reserve(doubled.len()).unwrap();
    // Only the second grid knows the bounds, and so can have dense keys.
    (0..2).for_each(|_| grid.build(&mut store, Cells::new(radius.into()), &|_, _| 0, isa));
    results.grow(2 * doubled.len()).unwrap();
    let mut packed = Packed::new(doubled.len(), &budget);
    packed.reserve(doubled.len()).unwrap();
    packed.fill(&store, grid.slots(), isa);
    packed.annotate(grid.slots(), |(), it| [tag(doubled[it.slot as usize]), 0.0]);
    Search { grid: &grid, places: packed.places(), isa }.run(&Census(Reach::new(radius.into())), results.as_atomic());
    results.chunks(4).take(points.len()).map(|words| [words[0], words[1]].map(f32::from_bits)).collect()
}

fn scattered(seed: u64, count: u64, centre: Point, sides: Point) -> Vec<Point> {
    let draw = |number: u64| Point::from([0, 1, 2].map(|axis| unit_of(mix(seed << 32 | (3 * number + axis))) as f32));
    (0..count).map(|number| centre + (draw(number) - 0.5) * sides).collect()
}

#[test]
fn the_neighbours_are_those_of_a_search_through_every_pair() {
    for radius in [1.0, 0.3] {
        let cell = radius * 1.0001;
        let lattice =
            |step: f32| (0..343).map(move |n| (Point::from([n % 7, n / 7 % 7, n / 49].map(|n| n as f32)) - 3.0) * step);
        let around =
            |seed, centre: [f32; 3]| scattered(seed, 150, Point::from(centre) * cell, Point::splat(4.0 * radius));
        let kinds: [(&str, Vec<Point>); 7] = [
            ("even", scattered(1, 2500, Point::ZERO, Point::splat(8.0 * radius))),
            (
                "a thread longer than a row of keys",
                scattered(2, 2500, Point::ZERO, Point::new(4000.0, 2.0, 0.1) * radius),
            ),
            ("on borders", lattice(cell / 2.0).chain(lattice(radius)).chain(lattice(radius.next_down())).collect()),
            ("coincident", [-2.5, 0.0, 0.4].into_iter().flat_map(|at| [Point::splat(at); 30]).collect()),
            // The key of this cell is zero.
            (
                "where keys wrap",
                [around(3, [-1492.0, -401.0, -811.0]), around(4, [0.0; 3]), around(5, [1627.0, -1.0, 0.0])].concat(),
            ),
            ("far out", [-1e6, 4e6, 2e7].into_iter().flat_map(|far| around(6, [far, -far, 0.0])).collect()),
            (
                "huge",
                [1e16, -1e30, f32::MAX, f32::MIN]
                    .into_iter()
                    .flat_map(|far| around(7, [0.0; 3]).into_iter().map(move |point| point.with_x(far)))
                    .collect(),
            ),
        ];
        for (kind, points) in kinds {
            let expected = Vec::from_iter(points.iter().map(|own| {
                let near = points.iter().filter(|other| own.distance_squared(**other) < radius * radius);
                near.fold([0.0; 2], |[count, tags], &other| [count + 1.0, tags + tag(other)])
            }));
            assert!(expected.iter().any(|[count, _]| *count > 2.0), "{kind}");
            for (isa, &layout) in Isa::available().flat_map(|isa| Layout::VARIANTS.iter().map(move |it| (isa, it))) {
                assert!(census(&points, radius, layout, isa) == expected, "{kind}, {radius}, {layout}, {isa:?}");
            }
        }
    }
    let wrapping = Cells::new(1.0).at([-1492.0, -401.0, -811.0].map(|n: f32| (n * 1.0001).to_bits()));
    assert_eq!(cells::Numbering::WIDE.key(wrapping), 0);
}

/// The points by rank, in cells of 1 m.
fn ranked(grid: &mut Grid, points: &[Point], isa: Isa) -> Vec<Point> {
    let mut store = Store::new(points.len(), Strategy::default()).unwrap();
    for point in points {
        store.insert(Particle { position: point.to_array(), ..bytemuck::Zeroable::zeroed() }).unwrap();
    }
    grid.reserve(points.len()).unwrap();
    grid.build(&mut store, Cells::new(1.0), &|_, _| 0, isa);
    grid.slots().iter().map(|&slot| points[slot as usize]).collect()
}

#[test]
fn each_cell_is_in_order_of_x_whatever_ties_and_crowds_lie_beside_it() {
    // Cells of a few points up to a few dozen, two crowds, and a tie in x after every 500th point.
    let mut points = scattered(1, 12_000, Point::ZERO, Point::splat(12.0));
    for (seed, count) in [(2, 40), (3, 200), (4, 5000)] {
        points.extend(scattered(seed, count, Point::splat(seed as f32), Point::splat(0.2)));
    }
    points.extend(Vec::from_iter(points.iter().step_by(500).map(|point| point.with_y(point.y.next_up()))));
    let bits = |point: &Point| point.to_array().map(f32::to_bits);
    let key = |point: &Point| cells::Numbering::WIDE.key(Cells::new(1.0).at(bits(point)));
    let mut expected = points.clone();
    expected.sort_by(|a, b| key(a).cmp(&key(b)).then(a.x.total_cmp(&b.x)).then(bits(a).cmp(&bits(b))));

    let reversed = Vec::from_iter(points.iter().rev().copied());
    for isa in Isa::available() {
        let [forwards, backwards] =
            [&points, &reversed].map(|points| ranked(&mut Grid::new(points.len(), &Budget::unlimited()), points, isa));
        let (mut first, mut crowds) = (0, 0);
        for cell in expected.chunk_by(|a, b| key(a) == key(b)) {
            let acting = first..first + cell.len().min(MAX_ACTING_PER_CELL);
            assert_eq!(forwards[acting.clone()], backwards[acting.clone()], "{isa:?}");
            if cell.len() > MAX_ACTING_PER_CELL {
                crowds += 1;
            } else {
                assert_eq!(forwards[acting], *cell, "{isa:?}");
            }
            first += cell.len();
        }
        assert_eq!(crowds, 2);
    }
}

#[test]
fn the_order_does_not_depend_on_the_grids_before() {
    let (budget, isa) = (Budget::unlimited(), Isa::best());
    let mut used = Grid::new(512, &budget);
    for seed in 0..300 {
        // Boxes that grow and shrink along each axis, and that cross the limit of dense keys.
        let draw = |number: u64| scattered(seed, 2, Point::splat(0.5), Point::ONE)[number as usize];
        let points = scattered(seed, 512, (draw(0) - 0.5) * 1800.0, 1.0 + draw(1).powf(4.0) * 40.0);
        assert_eq!(ranked(&mut used, &points, isa), ranked(&mut Grid::new(512, &budget), &points, isa), "{seed}");
    }
}

#[test]
fn only_64_of_a_crowded_cell_act_and_the_same_64_in_any_order() {
    // Two crowds whose cells share a key, and a lone particle beside one of them.
    let crowd = |seed, centre: [f32; 3]| scattered(seed, 3000, Point::from(centre) * 1.0001, Point::splat(0.2));
    let mut points = [crowd(1, [0.0; 3]), crowd(2, [1627.0, -1.0, 0.0]), vec![Point::X * 0.6]].concat();
    let forwards = census(&points, 1.0, Layout::Soa, Isa::best());
    let counts = |range: std::ops::Range<usize>, count: usize| forwards[range].iter().all(|it| it[0] == count as f32);
    assert!(counts(0..3000, MAX_ACTING_PER_CELL + 1) && counts(3000..6000, MAX_ACTING_PER_CELL));
    assert_eq!(forwards[6000], forwards[0]);
    points.reverse();
    assert!(census(&points, 1.0, Layout::Aos, Isa::best()).into_iter().rev().eq(forwards));
}
