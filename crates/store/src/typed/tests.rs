//! The one case that the public interface cannot reach in a test's time: a generation that wraps.

use strum::VariantArray;

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[record(crate = crate)]
struct Number {
    value: u32,
    /// So that a block has only 64 slots.
    ballast: [u8; 8192],
}

#[test]
fn an_id_whose_generation_would_wrap_is_retired_and_a_new_one_takes_its_place() {
    type Removal = fn(&mut Store<Number>, Handle);
    let removals: [Removal; 4] = [
        |store, handle| assert!(store.remove(handle).is_some()),
        |store, _| store.retain(|_, _| false),
        |store, _| store.clear(),
        |store, handle| {
            store.mark_for_removal(handle);
            store.remove_marked();
        },
    ];
    for (&deletion, remove) in Deletion::VARIANTS.iter().flat_map(|deletion| removals.map(|way| (deletion, way))) {
        let strategy = Strategy::default().with_deletion(deletion).with_allocation(Allocation::Fixed);
        let (mut store, mut old) = (Store::new(1, strategy).unwrap(), Vec::new());
        // Each id is used twice, and they outnumber the slots that the capacity paid for.
        for value in 0..200 {
            let number = Number { value, ballast: [7; 8192] };
            let handle = store.insert(number).unwrap();
            assert_eq!((handle.id(), store.get(handle)), (value / 2, Some(number)));
            assert_eq!(store.insert(number), Err(Error::Full(1)));
            assert!(old.iter().all(|&handle| !store.contains(handle)));
            remove(&mut store, handle);
            if value % 2 == 0 {
                store.raw.ids.set_generation(handle.id(), u32::MAX - 1);
            }
            old.push(handle);
        }
    }
}

#[test]
fn one_id_among_thousands_that_go_at_once_is_retired() {
    let mut store = Store::new(5000, Strategy::default()).unwrap();
    let blank = Handle::from_bits(u64::MAX).unwrap();
    store.insert_many(5000, blank, |_, _| {}).unwrap();
    store.raw.ids.set_generation(3, u32::MAX);
    store.retain(|_, _| false);
    store.insert_many(5000, blank, |_, _| {}).unwrap();
    assert!(store.latest_batch().map(Handle::id).eq((0..=5000).filter(|&id| id != 3)));
}
