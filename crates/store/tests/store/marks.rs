//! Safe calls, in orders and with panics that must not corrupt a store.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytemuck::Zeroable;
use stridelab::*;
use strum::VariantArray;

use crate::{Lanes, filled, strategies};

#[test]
fn a_mark_stays_with_its_record_through_every_other_removal_and_migration() {
    for seed in 0..40 {
        let (mut random, all) = (fastrand::Rng::with_seed(seed), strategies());
        let (mut store, entries) = filled::<Lanes>(*random.choice(&all).unwrap(), 200);
        let mut issued: Vec<Handle> = entries.iter().map(|entry| entry.0).collect();
        let (mut model, mut marked): (HashMap<_, _>, _) = (entries.into_iter().collect(), HashSet::new());
        for health in 0..600 {
            let handle = *random.choice(&issued).unwrap();
            match random.u8(..100) {
                0..30 => {
                    store.mark_for_removal(handle);
                    marked.insert(handle);
                }
                30..55 => assert_eq!(store.remove(handle), model.remove(&handle)),
                55..60 => {
                    store.retain(|other, _| other.id() % 40 != handle.id() % 40);
                    model.retain(|other, _| other.id() % 40 != handle.id() % 40);
                }
                60 => store.migrate(*random.choice(&all).unwrap()).unwrap(),
                61 => store = store.clone(),
                62..66 => assert_eq!(store.remove_marked(), marked.drain().filter_map(|it| model.remove(&it)).count()),
                _ => {
                    let record = Lanes { health, ..Lanes::zeroed() };
                    issued.push(store.insert(record).unwrap());
                    assert!(model.insert(issued[issued.len() - 1], record).is_none());
                }
            }
        }
        assert_eq!(store.iter().collect::<HashMap<_, _>>(), model);
    }
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "it needs unwinding")]
fn a_panic_while_making_many_records_inserts_none() {
    for &deletion in Deletion::VARIANTS {
        let mut store = Store::new(5000, Strategy::default().with_deletion(deletion)).unwrap();
        store.insert_many(500, Lanes::zeroed(), |_, _| {}).unwrap();
        store.retain(|handle, _| handle.id() % 2 == 0);
        let mut untouched = store.clone();
        let blank = Lanes { health: 7, ..Lanes::zeroed() };
        assert!(
            catch_unwind(AssertUnwindSafe(|| store.insert_many(2000, blank, |first, _| assert!(first < 1000))))
                .is_err()
        );
        assert_eq!((store.len(), store.latest_batch().count()), (250, 0));
        assert_eq!(store.insert(blank), untouched.insert(blank));
        assert!(store.iter().eq(untouched.iter()));
    }
}

#[test]
fn a_forgotten_borrow_loses_only_its_own_change() {
    let (mut store, entries) = filled::<Lanes>(Strategy::default(), 10);
    let mut record = store.get_mut(entries[3].0).unwrap();
    record.health ^= 1;
    std::mem::forget(record);
    assert!(store.iter().eq(entries));
}
