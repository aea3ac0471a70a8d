//! Reordering, and reading through lists of slots.

use super::*;

fn with_blocks() -> impl Iterator<Item = Strategy> {
    strategies().into_iter().filter(|strategy| strategy.allocation == Allocation::Blocks)
}

fn backwards<T: Record + Pod>(store: &Store<T>) -> Vec<u32> {
    Vec::from_iter(store.slots().live()).into_iter().rev().map(|slot| slot as u32).collect()
}

#[test]
fn a_reordered_store_keeps_its_order_handles_and_marks_through_a_migration_and_a_copy() {
    for strategy in with_blocks() {
        let (mut store, _) = filled::<Mixed>(strategy, 1300);
        store.retain(|_, record| record.level > 60);
        let mut entries: Vec<_> = store.iter().collect();
        let doomed = entries[17].0;
        store.mark_for_removal(doomed);
        store.reorder(&backwards(&store)).unwrap();
        entries.reverse();
        assert!(store.slots().live().eq(0..entries.len()));

        store.migrate(strategy.with_layout(Layout::Aosoa16)).unwrap();
        assert_eq!(store.clone().iter().collect::<Vec<_>>(), entries, "{strategy:?}");
        let newcomer = store.insert(Mixed::zeroed()).unwrap();
        assert_eq!(store.slots().slot_of(newcomer), Some(entries.len()));
        assert_eq!((store.remove_marked(), store.contains(doomed)), (1, false));

        store.reorder_by_id().unwrap();
        assert!(store.iter().map(|(handle, _)| handle.id()).is_sorted());
        assert!(entries.iter().all(|&(handle, record)| store.get(handle) == (handle != doomed).then_some(record)));
    }
}

#[test]
fn an_order_that_repeats_lacks_or_invents_a_slot_is_refused_by_that_slot() {
    let (mut store, mut entries) = filled::<Mixed>(Strategy::default(), 4);
    store.remove(entries.remove(1).0);
    for (order, slot) in [(&[0, 2, 2][..], 2), (&[3, 0], 2), (&[0, 1, 2], 1), (&[0, 2, 3, 999], 999)] {
        assert_eq!(store.reorder(order), Err(Error::Order(slot)));
    }
    assert_eq!(store.iter().collect::<Vec<_>>(), entries);
}

#[test]
fn gathering_reads_the_listed_slots_in_every_layout() {
    for strategy in with_blocks() {
        let (store, entries) = filled::<Lanes>(strategy, 1300);
        let mut rows = vec![[0; 3]; entries.len()];
        store.gather::<2, 3>(&backwards(&store), &mut rows);
        let expected = entries.iter().rev().map(|(_, record)| [record.position[2], record.health, record.colour[0]]);
        assert!(rows.into_iter().eq(expected), "{strategy:?}");
    }
}

#[test]
#[should_panic(expected = "no such slot")]
fn gathering_past_the_last_slot_panics() {
    filled::<Lanes>(Strategy::default(), 5).0.gather::<0, 1>(&[5], &mut [[0]]);
}
