//! The lessons' words, and what the student may predict.

use super::player::{Player, Steps};
use super::{DeletionCase, GrowthCase, HandleCase, LayoutCase, RadixCase};

pub struct Topic {
    /// Also that of the experiment which measures it.
    pub name: &'static str,
    pub title: &'static str,
    /// What the list of lessons says of it.
    pub summary: &'static str,
    pub(super) idea: &'static str,
    pub(super) question: &'static str,
    pub(super) guesses: [Guess; 3],
    pub(super) start: fn() -> Box<dyn Steps>,
}

/// A range of speed-ups.
#[derive(Clone, Copy)]
pub struct Guess {
    pub label: &'static str,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

/// Below `low`, between the two, and above `high`.
const fn guesses(low: f64, high: f64, [below, between, above]: [&'static str; 3]) -> [Guess; 3] {
    [
        Guess { label: below, at_least: None, at_most: Some(low) },
        Guess { label: between, at_least: Some(low), at_most: Some(high) },
        Guess { label: above, at_least: Some(high), at_most: None },
    ]
}

const TWO_AND_SIX: [Guess; 3] =
    guesses(2.0, 6.0, ["Less than twice as fast", "Two to six times as fast", "Over six times as fast"]);

pub static TOPICS: [Topic; 5] = [
    Topic {
        name: "layouts",
        title: "Layouts",
        summary: "which cache lines a loop fetches",
        idea: "A particle has twelve numbers. An array of structures (AoS) keeps them side by side. A structure of arrays (SoA) gives \
               each its own array.",
        question: "A loop adds to the age of a million particles. How fast is it in SoA, compared with AoS?",
        guesses: TWO_AND_SIX,
        start: Player::<LayoutCase>::start,
    },
    Topic {
        name: "deletion",
        title: "Deletion",
        summary: "holes, swap and shift, side by side",
        idea: "When a record is removed, its slot can stay a hole, the last record can be swapped into it, or all later records can \
               shift down.",
        question: "Of a million particles, a few thousand die each frame. How fast does swap remove them, compared with shift?",
        guesses: TWO_AND_SIX,
        start: Player::<DeletionCase>::start,
    },
    Topic {
        name: "handles",
        title: "Handles",
        summary: "why an index or a pointer lies, and a handle does not",
        idea: "Records move and die, so an index or a pointer can go wrong unnoticed. A handle is checked each time. Where records \
               move, as under swap, it also needs a table to find the slot. Under holes its id is the slot.",
        question: "Among a million particles, how fast is a look-up by handle under holes, compared with swap?",
        guesses: guesses(1.1, 3.0, ["No faster", "Up to three times as fast", "Over three times as fast"]),
        start: Player::<HandleCase>::start,
    },
    Topic {
        name: "growth",
        title: "Growth",
        summary: "an array that doubles, and blocks that never move",
        idea: "A full store needs more memory. It can double its one array, as a vector does, or add one more block of a fixed size.",
        question: "A store grows to a million particles. In the worst frame, how fast do blocks insert, compared with doubling?",
        guesses: guesses(1.5, 20.0, ["About as fast", "Several times as fast", "Over twenty times as fast"]),
        start: Player::<GrowthCase>::start,
    },
    Topic {
        name: "radix",
        title: "Radix sort",
        summary: "sorting floats without comparing them",
        idea: "Particles are drawn from back to front, so each frame sorts them by depth. Quicksort compares each depth about twenty \
               times. A radix sort deals them out by their digits, and compares none.",
        question: "For a million depths, how fast is the radix sort, compared with quicksort?",
        guesses: guesses(2.0, 10.0, ["Less than twice as fast", "Two to ten times as fast", "Over ten times as fast"]),
        start: Player::<RadixCase>::start,
    },
];
