//! The store, through its public interface, against a `HashMap`.

extern crate stridelab_store as stridelab;

mod derived;
mod loops;
mod marks;
mod order;
#[cfg(feature = "serde")]
mod saved;

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use stridelab::*;
use strum::VariantArray;

/// Lanes, an odd-sized column, a wide one, and a cold field between hot ones.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Record)]
struct Mixed {
    id: u64,
    position: [u32; 3],
    #[record(cold)]
    name: [u8; 3],
    level: u8,
    health: u32,
    #[record(cold)]
    flags: [u16; 2],
}

/// Lanes only, which take the store's fast paths.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Record)]
struct Lanes {
    position: [u32; 3],
    health: u32,
    #[record(cold)]
    colour: [u32; 7],
}

fn random_record<T: Record + Pod>(random: &mut Rng) -> T {
    let mut record = T::zeroed();
    random.fill(bytemuck::bytes_of_mut(&mut record));
    record
}

fn strategies() -> Vec<Strategy> {
    let small_blocks = Strategy::default().with_block_size(BlockSize::new(16 << 10).unwrap());
    let layouts = Layout::VARIANTS.iter().map(|&layout| small_blocks.with_layout(layout));
    let deletions = layouts.flat_map(|base| Deletion::VARIANTS.iter().map(move |&way| base.with_deletion(way)));
    deletions.flat_map(|base| Allocation::VARIANTS.iter().map(move |&way| base.with_allocation(way))).collect()
}

fn filled<T: Record + Pod>(strategy: Strategy, count: usize) -> (Store<T>, Vec<(Handle, T)>) {
    let (mut store, mut random) = (Store::new(count + 100, strategy).unwrap(), Rng::with_seed(3));
    let records = (0..count).map(|_| random_record(&mut random));
    let entries = records.map(|record| (store.insert(record).unwrap(), record)).collect();
    (store, entries)
}

fn agrees_with_a_hash_map<T: Record + Pod + PartialEq + std::fmt::Debug + Send + Sync>() {
    const CAPACITY: usize = 1500;
    let all = strategies();
    for (seed, &home) in all.iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let mut store = Store::<T>::new(CAPACITY, home).unwrap();
        let mut model = HashMap::new();
        let mut issued: Vec<Handle> = Vec::new();
        for _ in 0..2500 {
            let known = random.choice(&issued[issued.len().saturating_sub(3000)..]).copied();
            match (random.u32(..1000), known) {
                (0..4, _) => {
                    let away = random.choice(&all).unwrap().with_column_padding(random.bool());
                    let away = away.with_block_size(BlockSize::new(16 << random.u32(10..13)).unwrap());
                    store.migrate(if store.strategy() == home { away } else { home }).unwrap();
                }
                (4..7, _) => {
                    let batch: Vec<T> =
                        (0..random.usize(..=CAPACITY - model.len())).map(|_| random_record(&mut random)).collect();
                    let copy = |first: usize, to: &mut [T]| to.copy_from_slice(&batch[first..][..to.len()]);
                    store.insert_many(batch.len(), T::zeroed(), copy).unwrap();
                    for (handle, record) in store.latest_batch().zip(batch) {
                        assert!(model.insert(handle, record).is_none());
                        issued.push(handle);
                    }
                }
                (7..11, _) => {
                    let share = random.u8(..);
                    store.retain(|_, record| bytemuck::bytes_of(record)[0] > share);
                    model.retain(|_, record| bytemuck::bytes_of(record)[0] > share);
                }
                (11..15, _) => {
                    let mut slots: Vec<u32> = store.slots().live().map(|slot| slot as u32).collect();
                    random.shuffle(&mut slots);
                    store.reorder(&slots).unwrap();
                }
                (15, _) => store.reorder_by_id().unwrap(),
                (16..300, Some(handle)) => assert_eq!(store.remove(handle), model.remove(&handle)),
                (300..450, Some(handle)) => assert_eq!(store.get(handle), model.get(&handle).copied()),
                (450..550, Some(handle)) => {
                    let new = random_record(&mut random);
                    let replace = |record: &mut T| std::mem::replace(record, new);
                    assert_eq!(store.update(handle, replace), model.get_mut(&handle).map(replace));
                }
                _ => {
                    let record = random_record(&mut random);
                    match store.insert(record) {
                        Ok(handle) => {
                            assert!(model.insert(handle, record).is_none());
                            issued.push(handle);
                        }
                        Err(error) => assert_eq!((error, model.len()), (Error::Full(CAPACITY), CAPACITY)),
                    }
                }
            }
            assert_eq!(store.len(), model.len());
        }
        assert_eq!(store.iter().collect::<HashMap<_, _>>(), model, "{home:?}");
        assert!(issued.iter().all(|handle| store.get(*handle) == model.get(handle).copied()), "{home:?}");
        assert_eq!(issued.iter().collect::<std::collections::HashSet<_>>().len(), issued.len());
    }
}

#[test]
fn every_strategy_agrees_with_a_hash_map_on_mixed_columns() {
    agrees_with_a_hash_map::<Mixed>();
}

#[test]
fn every_strategy_agrees_with_a_hash_map_on_lanes() {
    agrees_with_a_hash_map::<Lanes>();
}

#[test]
fn only_doubling_and_linear_move_a_record_under_holes() {
    for strategy in strategies().into_iter().filter(|strategy| strategy.deletion == Deletion::Holes) {
        let mut store = Store::new(200_000, strategy).unwrap();
        let [neighbour, watched] = [(); 2].map(|()| store.insert(Lanes::zeroed()).unwrap());
        let address = |store: &Store<Lanes>| store.slots().address(3, store.slots().slot_of(watched).unwrap());
        let before = address(&store);
        store.remove(neighbour);
        let moved = (0..15).fold(false, |moved, _| {
            store.insert_many(10_000, Lanes::zeroed(), |_, _| {}).unwrap();
            moved | (address(&store) != before)
        });
        assert_eq!(moved, matches!(strategy.allocation, Allocation::Doubling | Allocation::Linear), "{strategy:?}");
    }
}

#[test]
fn shift_keeps_order_and_swap_moves_the_last_record() {
    for &layout in Layout::VARIANTS {
        let strategy = Strategy::default().with_layout(layout).with_block_size(BlockSize::new(16 << 10).unwrap());
        let (mut store, mut entries) = filled::<Mixed>(strategy.with_deletion(Deletion::Shift), 2000);
        store.remove(entries.remove(5).0);
        store.retain(|_, record| record.level > 60);
        entries.retain(|(_, record)| record.level > 60);
        assert_eq!(store.iter().collect::<Vec<_>>(), entries);

        store.migrate(strategy.with_deletion(Deletion::Swap)).unwrap();
        store.remove(entries.swap_remove(7).0);
        assert_eq!(store.iter().collect::<Vec<_>>(), entries);
    }
}

#[test]
fn holes_are_reused_oldest_first() {
    let (mut store, entries) = filled::<Lanes>(Strategy::default(), 10);
    for index in [7, 2, 5] {
        store.remove(entries[index].0);
    }
    assert_eq!([(); 4].map(|()| store.insert(Lanes::zeroed()).unwrap().id()), [7, 2, 5, 10]);
}

#[test]
fn no_handle_from_before_a_clear_resolves_after_a_refill() {
    for &deletion in Deletion::VARIANTS {
        let (mut store, old) = filled::<Mixed>(Strategy::default().with_deletion(deletion), 300);
        store.remove(old[9].0);
        store.clear();
        assert_eq!(store.iter().count(), 0);
        let new: Vec<_> = (0..400).map(|_| store.insert(Mixed::zeroed()).unwrap()).collect();
        assert!(old.iter().all(|&(handle, _)| !store.contains(handle)));
        assert!(store.iter().map(|(handle, _)| handle).eq(new));
    }
}

#[test]
fn a_foreign_handle_finds_a_live_record_or_nothing() {
    let (_, foreign) = filled::<Mixed>(Strategy::default(), 50_000);
    for &deletion in Deletion::VARIANTS {
        let (mut store, own) = filled::<Mixed>(Strategy::default().with_deletion(deletion), 10);
        store.remove(own[3].0);
        let resolving = foreign.iter().filter(|&&(handle, _)| store.get(handle).is_some());
        assert!(resolving.map(|(handle, _)| handle.id()).eq((0..10).filter(|&id| id != 3)));
        assert_eq!(store.remove(Handle::from_bits(u64::MAX).unwrap()), None);
    }
    assert_eq!(Handle::from_bits(2 << 32 | 3), None, "an even generation would name a hole");
    assert_eq!(Handle::from_bits(foreign[7].0.to_bits()), Some(foreign[7].0));
    assert_eq!(size_of::<Option<Handle>>(), 8);
}

#[test]
fn survivors_of_emptied_blocks_come_through_a_migration() {
    let all = strategies();
    for (index, &from) in all.iter().enumerate() {
        // Five blocks of 512 slots.
        let (mut store, mut entries) = filled::<Mixed>(from, 5 * 512);
        store.retain(|handle, _| handle.id() / 512 % 2 == 1);
        entries.retain(|(handle, _)| handle.id() / 512 % 2 == 1);
        store.migrate(all[(index * 37 + 11) % all.len()]).unwrap();
        assert_eq!(store.len(), 1024);
        assert!(entries.iter().all(|&(handle, record)| store.get(handle) == Some(record)));
    }
}

#[test]
fn a_migration_past_the_budget_is_refused_and_changes_nothing() {
    let budget = Budget::new(20 << 20);
    let mut store = Store::<Mixed>::with_budget(400_000, Strategy::default(), &budget).unwrap();
    let handles: Vec<_> = (0..400_000).map(|id| store.insert(Mixed { id, ..Mixed::zeroed() }).unwrap()).collect();
    let used = budget.used_bytes();
    let refusal = store.migrate(Strategy::default().with_layout(Layout::Soa)).unwrap_err();
    assert!(refusal.to_string().contains("memory budget of 20.0 MiB"), "{refusal}");
    assert_eq!((store.strategy(), budget.used_bytes()), (Strategy::default(), used));
    assert!(handles.iter().zip(0..).all(|(&handle, id)| store.get(handle).unwrap().id == id));
}

#[test]
fn blocks_commit_at_most_one_percent_and_a_slab_an_array_more_than_needed() {
    for &layout in Layout::VARIANTS {
        for block_size in ["16KiB", "256KiB", "2MiB"] {
            let strategy = Strategy::default().with_layout(layout).with_block_size(block_size.parse().unwrap());
            let mut store = Store::<Lanes>::new(100_000_000, strategy).unwrap();
            for _ in 0..12 {
                store.insert_many(77_777, Lanes::zeroed(), |_, _| {}).unwrap();
                // A record, its generation, its place in the free ring and two bits.
                let need = store.len() as f64 * (44.0 + 8.25);
                // An estimate for one record has one slab of every group; two side tables grow by huge pages.
                let one = MemoryEstimate::new(
                    &Schema::of::<Lanes>().unwrap(),
                    100_000_000,
                    strategy,
                    1,
                    &Budget::unlimited(),
                );
                let most = need * 1.01 + one.held_bytes as f64 + f64::from(4 << 20);
                assert!((need..=most).contains(&(store.committed_bytes() as f64)), "{strategy:?}");
            }
        }
    }
}

#[test]
fn columns_read_and_write_the_same_values_in_every_layout() {
    for strategy in strategies().into_iter().filter(|strategy| strategy.allocation == Allocation::Blocks) {
        for (block_size, count) in [("16KiB", 1100), ("2MiB", 4096 + 150)] {
            let (mut store, mut entries) =
                filled::<Mixed>(strategy.with_block_size(block_size.parse().unwrap()), count);
            store.remove(entries.remove(70).0);
            let mut live = 0;
            for chunk in store.chunks_mut() {
                let (ids, y) =
                    (chunk.column(column_of!(Mixed, id)), chunk.column(column_of!(Mixed, position).element(1)));
                let mut health = chunk.column_mut(column_of!(Mixed, health));
                let mut names = chunk.column_mut(column_of!(Mixed, name));
                for index in 0..chunk.len() {
                    health[index] ^= y[index];
                    names[index][2] = ids[index] as u8;
                    live += 1;
                }
                drop(y);
                chunk.column_mut(column_of!(Mixed, position)).iter_mut().for_each(|position| position.rotate_left(1));
            }
            assert_eq!(live, count - 1);
            for (handle, mut record) in entries {
                record.health ^= record.position[1];
                record.name[2] = record.id as u8;
                record.position.rotate_left(1);
                assert_eq!(store.get(handle), Some(record), "{strategy:?}");
            }
        }
    }
}

#[test]
#[should_panic(expected = "borrowed")]
fn a_field_cannot_be_borrowed_while_part_of_it_is_being_written() {
    let (mut store, _) = filled::<Mixed>(Strategy::default().with_layout(Layout::Soa), 10);
    let chunk = store.chunks_mut().next().unwrap();
    let _x = chunk.column_mut(column_of!(Mixed, position).element(0));
    chunk.column(column_of!(Mixed, position));
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "it needs unwinding")]
fn a_panicking_closure_leaves_the_store_as_it_was() {
    let (mut store, entries) = filled::<Mixed>(Strategy::default().with_deletion(Deletion::Swap), 10);
    let attempts: [fn(&mut Store<Mixed>, Handle); 2] = [
        |store, handle| store.update(handle, |record| assert_eq!(std::mem::take(&mut record.id), 0)).unwrap(),
        |store, handle| store.retain(|other, _| if other == handle { panic!() } else { false }),
    ];
    for attempt in attempts {
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(&mut store, entries[5].0))).is_err());
        store.retain(|_, _| true);
        assert_eq!(store.iter().collect::<Vec<_>>(), entries);
    }
}

#[test]
fn a_capacity_past_the_limit_is_refused() {
    assert_eq!(Store::<Mixed>::new(usize::MAX, Strategy::default()).unwrap_err(), Error::Capacity(usize::MAX));
}

fn live_in_chunks(store: &mut Store<Lanes>) -> Vec<usize> {
    store.chunks_mut().map(|chunk| chunk.len()).collect()
}

#[test]
fn chunks_follow_a_large_removal_and_a_clear_and_skip_what_is_vacant() {
    for &deletion in Deletion::VARIANTS {
        let (mut store, entries) = filled::<Lanes>(Strategy::default().with_deletion(deletion), 70_000);
        store.retain(|handle, _| (69_000..69_100).contains(&handle.id()));
        assert_eq!(live_in_chunks(&mut store), [100]);
        assert!(entries[69_000..69_100].iter().all(|&(handle, record)| store.get(handle) == Some(record)));
        store.remove(entries[69_000].0);
        assert_eq!(store.slots().handle_at(store.slots().count()), None);

        store.mark_for_removal(entries[69_001].0);
        store.clear();
        assert!(store.is_empty());
        store.insert(Lanes::zeroed()).unwrap();
        assert_eq!((live_in_chunks(&mut store), store.remove_marked()), (vec![1], 0));
    }
}

#[test]
fn a_batch_under_swap_is_filled_from_the_end() {
    let (mut store, _) = filled::<Lanes>(Strategy::default().with_deletion(Deletion::Swap), 7);
    store.retain(|handle, _| ![1, 2, 5].contains(&handle.id()));
    assert!(store.iter().map(|(handle, _)| handle.id()).eq([0, 6, 4, 3]));
    assert_eq!(live_in_chunks(&mut store), [4]);
}

#[test]
fn a_duplicate_resolves_and_hands_out_the_same_handles() {
    let (mut store, entries) = filled::<Lanes>(Strategy::default(), 10);
    for index in [7, 2, 5] {
        store.remove(entries[index].0);
    }
    store.insert(Lanes::zeroed()).unwrap();
    let copy = store.duplicate(Strategy::default().with_layout(Layout::Soa)).unwrap();
    let [original, copy] = [store, copy].map(|mut store| {
        (0..3).for_each(|_| _ = store.insert(Lanes::zeroed()).unwrap());
        store.iter().collect::<Vec<_>>()
    });
    assert_eq!((original.len(), &original), (11, &copy));
}

#[test]
fn committed_bytes_are_all_that_the_store_took_and_the_largest_capacity_takes_none() {
    for strategy in strategies() {
        let budget = Budget::unlimited();
        let mut store = Store::<Lanes>::with_budget(9000, strategy, &budget).unwrap();
        store.insert_many(5000, Lanes::zeroed(), |_, _| {}).unwrap();
        store.retain(|handle, _| handle.id() > 9);
        assert_eq!(store.committed_bytes(), budget.used_bytes(), "{strategy:?}");
    }
    assert_eq!(Store::<Lanes>::new(4_000_000_000, Strategy::default()).unwrap().committed_bytes(), 0);
}

#[test]
fn column_slices_have_no_element_for_a_hole() {
    for strategy in strategies().into_iter().filter(|strategy| strategy.allocation == Allocation::Blocks) {
        let mut store = Store::new(10, strategy).unwrap();
        let handles = [10, 10, 10].map(|health| store.insert(Lanes { health, ..Lanes::zeroed() }).unwrap());
        let health = column_of!(Lanes, health);
        for (removed, sum) in [(1, 20), (0, 10)] {
            store.remove(handles[removed]);
            assert_eq!(store.chunks().map(|chunk| chunk.column(health).iter().sum::<u32>()).sum::<u32>(), sum);
            store.chunks_mut().for_each(|chunk| chunk.column_mut(health).iter_mut().for_each(|it| *it = 100 / *it));
        }
        assert_eq!(store.get_field(handles[2], health), Some(10));
    }
}

#[test]
fn a_slice_is_the_stores_own_memory_just_where_the_docs_say() {
    let is_borrowed = |layout, is_whole_vector: bool| {
        let (store, _) = filled::<Lanes>(Strategy::default().with_layout(layout), 100);
        let (chunk, position) = (store.chunks().next().unwrap(), column_of!(Lanes, position));
        let start = if is_whole_vector {
            chunk.column(position).as_ptr().addr()
        } else {
            chunk.column(position.element(0)).as_ptr().addr()
        };
        start == store.slots().address(0, 0)
    };
    let layouts_that_lend =
        |whole| Vec::from_iter(Layout::VARIANTS.iter().copied().filter(|&it| is_borrowed(it, whole)));
    assert_eq!(
        [layouts_that_lend(false), layouts_that_lend(true)],
        [vec![Layout::Soa, Layout::SoaBlock], vec![Layout::SoaField]]
    );
}

#[test]
fn a_default_store_of_a_few_records_stays_small() {
    let mut store = Store::<Lanes, Soa>::default();
    store.insert(Lanes::zeroed()).unwrap();
    assert!(store.committed_bytes() < 1 << 20, "{}", store.committed_bytes());
    store.insert_many(5_000_000, Lanes::zeroed(), |first, records| records[0].health = first as u32).unwrap();
    assert_eq!(store.get_at(1 + 128 * 39_000).unwrap().health, 128 * 39_000);
}

#[test]
fn a_raised_capacity_takes_more_records_and_keeps_the_handles_and_marks() {
    for strategy in strategies() {
        let (mut store, mut random) = (Store::<Mixed>::new(700, strategy).unwrap(), Rng::with_seed(3));
        let mut entries = Vec::new();
        for capacity in [700, 701, 3000] {
            let address = |store: &Store<Mixed>| (!store.is_empty()).then(|| store.slots().address(0, 0));
            let before = address(&store);
            store.raise_capacity(capacity).unwrap();
            assert!(
                matches!(strategy.allocation, Allocation::Fixed | Allocation::Reserve) || address(&store) == before
            );
            while store.len() < capacity {
                let record = random_record(&mut random);
                entries.push((store.insert(record).unwrap(), record));
            }
            assert_eq!(store.insert(Mixed::zeroed()), Err(Error::Full(capacity)));
            store.mark_for_removal(entries[capacity - 1].0);
        }
        store.raise_capacity(1).unwrap();
        assert!(entries.iter().all(|&(handle, record)| store.get(handle) == Some(record)), "{strategy:?}");
        assert_eq!((store.capacity(), store.remove_marked()), (3000, 3));
    }
}
