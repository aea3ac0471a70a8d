//! The lessons' words, and what the student may predict.

use super::Phase;
use super::deletion::DeletionCase;
use super::growth::GrowthCase;
use super::handles::HandleCase;
use super::lanes::LaneCase;
use super::layouts::LayoutCase;
use super::player::{Player, Steps};
use super::radix::RadixCase;

pub struct Topic {
    /// Also that of the experiment which measures it.
    pub name: &'static str,
    pub title: &'static str,
    /// What the list of lessons says of it.
    pub summary: &'static str,
    pub(super) opens_with_picture: bool,
    pub(super) idea: &'static str,
    pub(super) question: &'static str,
    pub(super) guesses: [Guess; 3],
    pub(super) start: fn() -> Box<dyn Steps>,
    pub(super) rule: &'static [Advice],
}

impl Topic {
    pub fn first_phase(&self) -> Phase {
        if self.opens_with_picture { Phase::Picture } else { Phase::Predict }
    }
}

pub struct Advice {
    pub choose: &'static str,
    pub when: &'static str,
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

pub static TOPICS: [Topic; 6] = [
    Topic {
        name: "layouts",
        title: "Layouts",
        summary: "which cache lines a loop fetches",
        opens_with_picture: false,
        idea: "A particle has twelve numbers. An array of structures (AoS) keeps them side by side. A structure of arrays (SoA) gives \
               each number its own array.",
        question: "A loop adds to the age of a million particles. How fast is it in SoA, compared with AoS?",
        guesses: TWO_AND_SIX,
        start: Player::<LayoutCase>::start,
        rule: &[
            Advice { choose: "SoA", when: "if your hot loops sweep many records and use a few fields of each." },
            Advice {
                choose: "AoS",
                when: "if you reach records one at a time and use most of their fields, or if they all fit the cache.",
            },
            Advice {
                choose: "Hot and cold apart, or AoSoA",
                when: "if you do both. Either way, keep together what is used together, and count the cache lines.",
            },
        ],
    },
    Topic {
        name: "lanes",
        title: "Lanes",
        summary: "eight particles in one register",
        opens_with_picture: false,
        idea: "A SIMD register holds several numbers, one in each lane: eight on most PCs, and four or sixteen elsewhere. One \
               instruction works on them all. And to add to every age, SoA fetches about a tenth of the bytes that AoS does.",
        question: "Ten times eight is 80. How fast is that loop in SoA with SIMD, compared with AoS and one lane?",
        guesses: guesses(25.0, 60.0, ["Less than 25 times as fast", "25 to 60 times as fast", "Over 60 times as fast"]),
        start: Player::<LaneCase>::start,
        rule: &[
            Advice {
                choose: "Fewer bytes",
                when: "if a loop does little with each record. It waits for memory, and lanes do not shorten that.",
            },
            Advice {
                choose: "SIMD, in SoA or in tiles as wide as a register",
                when: "if a loop does much arithmetic with each record. There each field arrives with one load.",
            },
            Advice {
                choose: "One lane",
                when: "if each record takes its own long branch. In a vector, every lane pays for every branch that any takes.",
            },
        ],
    },
    Topic {
        name: "deletion",
        title: "Deletion",
        summary: "holes, swap and shift, side by side",
        opens_with_picture: false,
        idea: "When a record is removed, its slot can stay a hole, the last record can be swapped into it, or all later records can \
               shift down.",
        question: "Of a million particles, a few thousand die each frame. How fast does swap remove them, compared with shift?",
        guesses: TWO_AND_SIX,
        start: Player::<DeletionCase>::start,
        rule: &[
            Advice {
                choose: "Holes",
                when: "if records must not move, and new ones soon fill the gaps, so that the store stays nearly full.",
            },
            Advice {
                choose: "Swap",
                when: "if the order does not matter and the count rises and falls. Loops then never meet a gap.",
            },
            Advice {
                choose: "Shift",
                when: "only if the order matters. Then remove a whole frame's dead in one pass, and not one by one.",
            },
        ],
    },
    Topic {
        name: "handles",
        title: "Handles",
        summary: "why an index or a pointer lies, and a handle does not",
        opens_with_picture: false,
        idea: "Records move and die, so an index or a pointer can go wrong unnoticed. A handle is checked each time. Where records \
               move, as under swap, it also needs a table to find the slot. Under holes its id is the slot.",
        question: "Among a million particles, how fast is a look-up by handle under holes, compared with swap?",
        guesses: guesses(1.1, 3.0, ["No faster", "Up to three times as fast", "Over three times as fast"]),
        start: Player::<HandleCase>::start,
        rule: &[
            Advice {
                choose: "A handle",
                when: "if you keep it while records may be removed, as from one frame to the next. It costs a check.",
            },
            Advice {
                choose: "An index",
                when: "if nothing is removed while you keep it. It survives the array's growth.",
            },
            Advice {
                choose: "A pointer",
                when: "only if nothing is removed or inserted while you keep it, as inside one loop.",
            },
        ],
    },
    Topic {
        name: "growth",
        title: "Growth",
        summary: "an array that doubles, and blocks that never move",
        opens_with_picture: false,
        idea: "A full store needs more memory. It can double its one array, as a vector does, or add one more block of a fixed size.",
        question: "A store passes half a million particles, and its array doubles. In that frame, how fast do blocks insert, compared \
                   with doubling?",
        guesses: guesses(1.5, 6.0, ["About as fast", "Up to six times as fast", "Over six times as fast"]),
        start: Player::<GrowthCase>::start,
        rule: &[
            Advice {
                choose: "Doubling",
                when: "if only the total time matters, and one array is simplest. Never grow it by a constant step.",
            },
            Advice { choose: "Blocks", when: "if no single frame may be slow, or if addresses must stay valid." },
            Advice {
                choose: "All the room at the start",
                when: "if you know the largest count. Then nothing ever grows.",
            },
        ],
    },
    Topic {
        name: "radix",
        title: "Radix sort",
        summary: "sorting floats without comparing them",
        opens_with_picture: true,
        idea: "Quicksort compares each of a million depths about twenty times. The textbook's radix sort compares none. It deals \
               them out by their four bytes, in four passes, starting with the lowest.",
        question: "For a million depths, how fast is that radix sort, compared with quicksort?",
        guesses: guesses(1.0, 3.0, ["Slower", "Up to three times as fast", "Over three times as fast"]),
        start: Player::<RadixCase>::start,
        rule: &[
            Advice {
                choose: "A radix sort",
                when: "for many short keys, such as depths. Start with the top digit if they do not fit the cache.",
            },
            Advice {
                choose: "A comparison sort",
                when: "for a few hundred keys or fewer, for long keys, or for an order that is not that of their bits.",
            },
            Advice {
                choose: "No sort",
                when: "if the particles only add their light, as sparks do. A sum is the same in any order.",
            },
        ],
    },
];
