//! A store through serde.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stridelab::*;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Record, Serialize, Deserialize)]
struct Node {
    next: Option<Handle>,
}

/// Format 1, which every later release must load. Id 0 is in use, 1 is free, 2 is retired, and 3 is in its second life.
fn saved() -> Value {
    json!({
        "format": 1, "capacity": 3, "layout": "soa", "deletion": "swap", "allocation": "blocks", "block_size": "256KiB",
        "column_padding": true, "generations": [1, 2, 0, 3], "free_ids": [1],
        "records": [[3, { "next": [0, 1] }], [0, { "next": [3, 1] }]],
    })
}

#[test]
fn format_1_loads_and_is_what_is_saved() {
    let mut store: Store<Node> = serde_json::from_value(saved()).unwrap();
    assert_eq!(serde_json::to_value(&store).unwrap(), saved());
    assert!(store.iter().map(|(_, node)| store.contains(node.next.unwrap())).eq([true, false]));
    assert_eq!(store.insert(Node { next: None }).unwrap().to_bits(), 3 << 32 | 1);
    assert_eq!(store.insert(Node { next: None }), Err(Error::Full(3)));
}

#[test]
fn live_stale_and_future_handles_survive_into_another_layout() {
    for &deletion in Deletion::VARIANTS {
        let mut store = Store::<Node, Soa>::with_strategy(9000, Strategy::default().with_deletion(deletion)).unwrap();
        let (mut random, mut issued) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..3000 {
            issued.push(store.insert(Node { next: random.choice(&issued).copied() }).unwrap());
            store.remove(*random.choice(&issued).unwrap());
        }
        store.retain(|handle, _| handle.id() % 5 > 0);
        let mut loaded: Store<Node, Aos> = serde_json::from_str(&serde_json::to_string(&store).unwrap()).unwrap();
        assert!(issued.iter().all(|&handle| loaded.get(handle) == store.get(handle)));
        assert!((0..1000).all(|_| loaded.insert(Node { next: None }) == store.insert(Node { next: None })));
        assert!(loaded.iter().eq(store.iter()) && loaded.strategy().layout == Layout::Aos);
    }
}

#[test]
fn format_1_loads_from_an_encoding_without_names_and_leaves_what_follows_it() {
    let records = [(3u32, Some((0u32, 1u32))), (0, Some((3, 1)))];
    let fields = (1u32, 3u64, "soa", "swap", "blocks", "256KiB", true, &[1u32, 2, 0, 3][..], &[1u32][..], &records[..]);
    let (store, after): (Store<Node>, u8) =
        postcard::from_bytes(&postcard::to_allocvec(&(fields, 77u8)).unwrap()).unwrap();
    assert_eq!((serde_json::to_value(&store).unwrap(), after), (saved(), 77));
}

#[test]
fn the_order_the_holes_and_the_marks_of_a_reordered_store_survive() {
    for &deletion in Deletion::VARIANTS {
        let mut store = Store::<Node>::new(9000, Strategy::default().with_deletion(deletion)).unwrap();
        let handles = Vec::from_iter((0..500).map(|_| store.insert(Node { next: None }).unwrap()));
        let (mut random, mut slots) = (fastrand::Rng::with_seed(2), Vec::from_iter(0..500));
        random.shuffle(&mut slots);
        store.reorder(&slots).unwrap();
        handles.iter().step_by(7).for_each(|&handle| _ = store.remove(handle));
        handles.iter().step_by(5).for_each(|&handle| store.mark_for_removal(handle));

        let as_text = serde_json::from_str(&serde_json::to_string(&store).unwrap()).unwrap();
        let as_bytes = postcard::from_bytes(&postcard::to_allocvec(&store).unwrap()).unwrap();
        let [expected, as_text, as_bytes] = [store, as_text, as_bytes].map(|mut store: Store<Node>| {
            let removed = store.remove_marked();
            (0..300).for_each(|_| _ = store.insert(Node { next: None }));
            (removed, Vec::from_iter(store.iter()))
        });
        assert!(expected.0 == 85 && as_text == expected && as_bytes == expected, "{deletion}");
    }
}

/// Saved by the first release, after `reorder(&[4, 2, 0, 3])` on five records of which the second was removed.
#[test]
fn a_reordered_store_of_format_1_loads_in_its_order() {
    let store: Store<Node> = serde_json::from_str(include_str!("format-1-reordered.json")).unwrap();
    assert!(store.iter().map(|(handle, _)| handle.id()).eq([4, 2, 0, 3]));
    assert!(store.iter().all(|(handle, node)| node.next.map(Handle::id) == handle.id().checked_sub(1)));
}

#[test]
fn a_saved_store_that_contradicts_itself_is_refused_by_name() {
    let cases = [
        ("format", json!(3), "has format 3"),
        ("format", json!(2), "has format 2, but no `extras`"),
        ("extras", json!({ "slot_ids": [], "marked_ids": [1] }), "marks id 1 for removal"),
        ("layout", json!("zigzag"), "unknown layout, `zigzag`"),
        ("capacity", json!(2), "3 records and free ids, past its capacity of 2"),
        ("free_ids", json!([1, 1]), "lists id 1 twice"),
        ("free_ids", json!([0]), "lists id 0 twice"),
        ("free_ids", json!([2]), "lists id 2 twice, or as free"),
        ("free_ids", json!([]), "id 1 neither as a record nor as free"),
        ("records", json!([[99, { "next": null }]]), "lists id 99"),
        ("records", json!([[0, { "next": [0, 2] }]]), "generation is odd, not 2"),
    ];
    for (key, value, words) in cases {
        let mut broken = saved();
        broken[key] = value;
        let error = serde_json::from_value::<Store<Node>>(broken).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
