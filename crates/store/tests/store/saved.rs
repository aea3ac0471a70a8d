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
        store.retain(|handle, _| handle.id() % 5 > 0).unwrap();
        let mut loaded: Store<Node, Aos> = serde_json::from_str(&serde_json::to_string(&store).unwrap()).unwrap();
        assert!(issued.iter().all(|&handle| loaded.get(handle) == store.get(handle)));
        assert!((0..1000).all(|_| loaded.insert(Node { next: None }) == store.insert(Node { next: None })));
        assert!(loaded.iter().eq(store.iter()) && loaded.strategy().layout == Layout::Aos);
    }
}

#[test]
fn a_saved_store_that_contradicts_itself_is_refused_by_name() {
    let cases = [
        ("format", json!(2), "has format 2"),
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
