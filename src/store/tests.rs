//! The one case that the public interface cannot reach in a test's time: a generation that wraps.

use strum::VariantArray;

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
struct Number {
    value: u32,
}
crate::record!(Number { value });

#[test]
fn an_id_whose_generation_would_wrap_is_retired() {
    type Removal = fn(&mut Store<Number>, Handle);
    let removals: [Removal; 3] = [
        |store, handle| assert!(store.remove(handle).is_some()),
        |store, _| store.retain(|_, _| false).unwrap(),
        |store, _| store.clear(),
    ];
    for (&deletion, remove) in Deletion::VARIANTS.iter().flat_map(|deletion| removals.map(|way| (deletion, way))) {
        let mut store = Store::new(2, Strategy::default().with_deletion(deletion)).unwrap();
        let mut old = vec![store.insert(Number { value: 0 }).unwrap()];
        remove(&mut store, old[0]);
        store.raw_mut().ids.set_generation(0, u32::MAX - 3);
        for value in 1..=5 {
            let handle = store.insert(Number { value }).unwrap();
            assert_eq!(handle.id(), u32::from(value > 2));
            assert_eq!(store.get(handle), Some(Number { value }));
            assert!(old.iter().all(|&handle| store.get(handle).is_none()));
            remove(&mut store, handle);
            old.push(handle);
        }
        store.insert(Number { value: 6 }).unwrap();
        assert_eq!(store.insert(Number { value: 7 }), Err(Error::Full(2)));
    }
}

#[test]
fn one_id_among_thousands_that_go_at_once_is_retired() {
    let mut store = Store::new(5000, Strategy::default()).unwrap();
    store.raw_mut().insert_many(5000, |_, _| {}).unwrap();
    store.raw_mut().ids.set_generation(3, u32::MAX);
    store.retain(|_, _: &Number| false).unwrap();
    assert_eq!(store.raw().vacancies(), 4999);
}
