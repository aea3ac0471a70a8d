//! Every kind of loop, in every layout, against the same closure over a `Vec`.

use std::fmt::Debug;

use stridelab::lanes::{ColumnSet, Isa, LanePass, Lanes as Vector, Mask, Simd, Words};
use stridelab::*;
use strum::VariantArray;

use crate::derived::{Unit, Wide, unit, wide};
use crate::{Lanes, filled};

/// With scattered holes, long runs and an empty chunk, or without any hole.
fn populate<T: Record, L: LayoutType>(
    layout: Layout,
    deletion: Deletion,
    make: fn(u32) -> T,
) -> (Store<T, L>, Vec<(Handle, T)>) {
    let strategy = Strategy::default().with_layout(layout).with_deletion(deletion);
    let mut store = Store::with_strategy(2000, strategy.with_block_size(BlockSize::new(16 << 10).unwrap())).unwrap();
    let mut entries: Vec<_> = (0..1003).map(|number| (store.insert(make(number)).unwrap(), make(number))).collect();
    let stays =
        |handle: Handle| !((256..512).contains(&handle.id()) || handle.id() < 200 && handle.id().is_multiple_of(7));
    store.retain(|handle, _| stays(handle));
    entries.retain(|&(handle, _)| stays(handle));
    entries.sort_by_key(|&(handle, _)| store.slots().slot_of(handle).unwrap());
    (store, entries)
}

fn loops_agree<T: Record + PartialEq + Debug + Send + Sync, L: LayoutType>(
    layout: Layout,
    make: fn(u32) -> T,
    health: fn(&mut T) -> &mut f32,
    column: Column<T, f32>,
) {
    for deletion in [Deletion::Holes, Deletion::Swap] {
        let (mut store, mut model) = populate::<T, L>(layout, deletion, make);
        assert_eq!(store.strategy().layout, layout);
        let mut rank = 0.0;
        store.for_each(|record| (*health(record), rank) = (*health(record) + rank, rank + 1.0));
        store.par_for_each(|record| *health(record) *= 2.0);
        store.for_each_with_handle(|handle, record| *health(record) += handle.id() as f32);
        for (rank, (handle, record)) in model.iter_mut().enumerate() {
            *health(record) = (*health(record) + rank as f32) * 2.0 + handle.id() as f32;
        }

        // Each reads itself, its neighbours, a record far away, and one that is gone.
        let (handles, mut rank) = (Vec::from_iter(model.iter().map(|entry| entry.0)), 0);
        store.for_each_with_others(|record, others| {
            *health(record) += 1.0;
            assert_eq!((others.own_handle(), others.get(Handle::from_bits(1 << 32).unwrap())), (handles[rank], None));
            for (handle, mut expected) in [0, 1, model.len() - 1, 400].map(|step| model[(rank + step) % model.len()]) {
                assert_eq!(
                    (others.get(handle), others.get_field(handle, column)),
                    (Some(expected), Some(*health(&mut expected)))
                );
            }
            (model[rank].1, rank) = (*record, rank + 1);
        });

        let (is_picked, mut visited) = (|mut record| *health(&mut record) % 3.0 < 1.0, Vec::new());
        let picked = Vec::from_iter(model.iter().filter(|entry| is_picked(entry.1)).map(|entry| entry.0));
        assert!(!picked.is_empty() && picked.len() < model.len());
        store.for_each_where(
            |record| is_picked(*record),
            |record, others| {
                assert_eq!(others.get(others.own_handle()), Some(*record));
                visited.push(others.own_handle());
                *health(record) += 3.0;
            },
        );
        assert_eq!(visited, picked);
        model.iter_mut().filter(|entry| is_picked(entry.1)).for_each(|entry| *health(&mut entry.1) += 3.0);

        for skipped in [0, 1, 70, model.len()] {
            let mut rest = store.iter();
            assert!(rest.by_ref().take(skipped).eq(model[..skipped].iter().copied()));
            assert_eq!(rest.len(), model.len() - skipped);
            assert_eq!(
                rest.fold(Vec::new(), |mut all, entry| {
                    all.push(entry);
                    all
                }),
                model[skipped..]
            );
        }
        let mut by_chunk = Vec::new();
        store.chunks().for_each(|chunk| chunk.iter().for_each(|entry| by_chunk.push(entry)));
        assert!(by_chunk == model && store.clone().iter().eq(model));
    }
}

fn in_every_layout<T: Record + PartialEq + Debug + Send + Sync>(
    make: fn(u32) -> T,
    health: fn(&mut T) -> &mut f32,
    column: Column<T, f32>,
) {
    Layout::VARIANTS.iter().for_each(|&layout| loops_agree::<T, Switchable>(layout, make, health, column));
    loops_agree::<T, SoaBlock>(Layout::SoaBlock, make, health, column);
}

#[test]
fn every_loop_visits_just_the_live_records_in_order() {
    in_every_layout(unit, |unit| &mut unit.health, column_of!(Unit, health));
}

#[test]
fn so_it_does_for_a_record_that_is_too_wide_to_unroll() {
    in_every_layout(wide, |wide| &mut wide.health, column_of!(Wide, health));
}

#[test]
fn a_static_layout_stays_whatever_the_strategy_says() {
    let (mut store, entries) = filled::<Lanes>(Strategy::default().with_layout(Layout::Soa), 100);
    assert!(store.as_layout_mut::<Aos>().is_none());
    store.as_layout_mut::<Soa>().unwrap().migrate(Strategy::default().with_deletion(Deletion::Swap)).unwrap();
    assert_eq!((store.strategy().layout, store.strategy().deletion), (Layout::Soa, Deletion::Swap));
    let copy = store.duplicate_as::<HotCold>(store.strategy()).unwrap();
    assert!(copy.strategy().layout == Layout::HotCold && copy.iter().eq(entries));
}

#[test]
fn tiles_lend_the_stores_own_lanes_with_a_mask_of_the_live_ones() {
    fn check<L: StaticLayout, const W: usize>() {
        let (mut store, mut model) = populate::<Unit, L>(L::LAYOUT, Deletion::Holes, unit);
        let mut live = Vec::new();
        for mut tile in store.tiles_mut::<W>() {
            live.extend((0..W).filter(|lane| tile.mask() >> lane & 1 == 1).map(|lane| tile.first_slot() + lane));
            let levels = *tile.get(column_of!(Unit, level));
            let [health, x] = tile.get_disjoint_mut([column_of!(Unit, health), column_of!(Unit, body.position.x)]);
            (0..W).for_each(|lane| health[lane] += x[lane] + f32::from(levels[lane]));
            tile.get_mut(column_of!(Unit, level)).fill(9);
        }
        for (_, unit) in &mut model {
            (unit.health, unit.level) = (unit.health + unit.body.position.x + f32::from(unit.level), 9);
        }
        assert!(store.slots().live().eq(live) && store.iter().eq(model));
    }
    check::<Aosoa8, 8>();
    check::<Aosoa16, 4>();
    check::<Soa, 64>();
    check::<SoaBlock, 16>();
}

#[test]
#[should_panic(expected = "named twice")]
fn a_tile_does_not_lend_a_column_twice() {
    let (mut store, _) = populate::<Unit, Soa>(Layout::Soa, Deletion::Holes, unit);
    store.tiles_mut::<8>().next().unwrap().get_disjoint_mut([column_of!(Unit, health); 2]);
}

/// Reaches columns in ways that the particles do not: across fields, across the hot and the cold, and at the end.
#[derive(Clone, Copy)]
struct Rotate;

impl LanePass<Lanes> for Rotate {
    const READS: ColumnSet = ColumnSet::of(0..11);
    const WRITES: ColumnSet = ColumnSet::of(1..6).and(ColumnSet::of(8..11));

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, records: &mut impl Vector<S>) {
        let ([a, b, c, d, e], [x, y, z]) = (records.load::<1, 5>(), records.load::<8, 3>());
        records.store::<1, 5>([b, c, d, e, a]);
        records.store::<8, 3>([y, z, x]);
        records.mark_for_removal((records.load::<0, 3>()[0] & simd.word(3)).eq(simd.word(0)).bits());
    }
}

#[test]
fn a_lane_pass_does_the_same_in_every_layout_on_every_kernel() {
    for (&layout, isa) in Layout::VARIANTS.iter().flat_map(|layout| Isa::available().map(move |isa| (layout, isa))) {
        let (mut store, mut entries) = filled::<Lanes>(Strategy::default().with_layout(layout), 4500);
        entries.drain(100..230).for_each(|(handle, _)| _ = store.remove(handle));
        store.run_lanes(isa, Rotate);
        store.remove_marked();
        entries.retain(|(_, record)| record.position[0] % 4 != 0);
        for (_, record) in &mut entries {
            let words: &mut [u32; 11] = bytemuck::cast_mut(record);
            words[1..6].rotate_left(1);
            words[8..].rotate_left(1);
        }
        assert!(store.iter().eq(entries), "{layout} {isa:?}");
    }
}
