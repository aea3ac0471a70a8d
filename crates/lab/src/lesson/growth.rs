//! One array that doubles, beside blocks that never move, and what each insertion costs as they grow.

use std::sync::LazyLock;

use glam::vec2;
use stridelab_report::figure::{Anchor, Ink};
use stridelab_report::palette::{GREEN, GREY};
use stridelab_report::units::count;
use stridelab_store::{Allocation, BlockSize, Layout, MAX_RECORDS, Record, Store, Strategy};

use super::board::{Board, CellRow, MOVED, NEW, PLAIN, arrow, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;

const BLOCK_SLOTS: usize = 64;
/// The smallest block has 64 slots, so a square stands for several.
const PER_SQUARE: usize = 8;
const SQUARES: usize = 32;
const AT_FIRST: usize = 48;
/// The costs are first shown for the least, and can be doubled up to the most.
const CHARTED: [usize; 2] = [1024, 4096];

/// So large that the smallest block holds only 64.
#[derive(Clone, Copy, Record)]
#[record(crate = stridelab_store)]
pub struct Crate([u8; 256]);

fn empty(allocation: Allocation) -> Store<Crate> {
    let block_size = BlockSize::new(BLOCK_SLOTS * size_of::<Crate>()).expect("it is the least");
    let strategy = Strategy::default().with_layout(Layout::Aos).with_block_size(block_size);
    Store::new(MAX_RECORDS, strategy.with_allocation(allocation)).expect("it takes no memory yet")
}

/// Returns how many records the store copied to make room for it.
fn insert(store: &mut Store<Crate>) -> usize {
    let before = store.copied_bytes();
    store.insert(Crate([0; 256])).expect("a tiny store fits");
    (store.copied_bytes() - before) / size_of::<Crate>()
}

/// The records that each insertion copies: under doubling, under blocks, and under a constant step. The store's own step is
/// too large to show here, so that row is counted.
static COPIES: LazyLock<[Vec<usize>; 3]> = LazyLock::new(|| {
    let [doubling, blocks] = [Allocation::Doubling, Allocation::Blocks]
        .map(empty)
        .map(|mut store| (0..CHARTED[1]).map(|_| insert(&mut store)).collect());
    [doubling, blocks, (0..CHARTED[1]).map(|len| if len % BLOCK_SLOTS == 0 { len } else { 0 }).collect()]
});

/// The records that one of so many insertions writes on average, itself included.
fn mean_cost(row: usize, insertions: usize) -> f64 {
    1.0 + COPIES[row][..insertions].iter().sum::<usize>() as f64 / insertions as f64
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Memory,
    /// Of so many insertions, in so many rows of [`COPIES`].
    Costs {
        insertions: usize,
        rows: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum GrowthAction {
    Insert,
    Fill,
    ShowCosts,
    ShowConstantStep,
    TwiceAsMany,
}

pub struct GrowthCase {
    /// Under doubling, and under blocks.
    pub stores: [Store<Crate>; 2],
    /// Before the latest insertions: the number of records, and the slots of each store.
    len_before: usize,
    slots_before: [usize; 2],
    pub sight: Sight,
}

impl Default for GrowthCase {
    fn default() -> Self {
        let stores = [Allocation::Doubling, Allocation::Blocks].map(empty);
        let mut case = Self { stores, len_before: AT_FIRST, slots_before: [BLOCK_SLOTS; 2], sight: Sight::Memory };
        case.insert(AT_FIRST);
        case
    }
}

impl GrowthCase {
    fn len(&self) -> usize {
        self.stores[0].len()
    }

    fn slots(&self) -> [usize; 2] {
        self.stores.each_ref().map(|store| store.slots().allocated())
    }

    /// How many more records fit before either store must grow.
    fn room(&self) -> usize {
        self.slots()[0].min(self.slots()[1]) - self.len()
    }

    fn insert(&mut self, count: usize) {
        self.stores.iter_mut().for_each(|store| (0..count).for_each(|_| _ = insert(store)));
    }

    fn draw_store(&self, board: &mut Board, number: usize, top: f32) {
        let (store, slots) = (&self.stores[number], self.slots()[number]);
        let (piece_slots, has_copied) =
            if number == 0 { (slots, slots > self.slots_before[0]) } else { (BLOCK_SLOTS, false) };
        // Each doubling puts the array in the other of two rows.
        let [row_top, other_top] =
            [0, 1].map(|it| top + [26.0, 104.0][((piece_slots / BLOCK_SLOTS).ilog2() as usize + it) % 2]);
        for square in 0..slots / PER_SQUARE {
            let (slot, piece) = (square * PER_SQUARE, square * PER_SQUARE / piece_slots);
            let row = CellRow::new(12.0 + 16.0 * piece as f32, row_top, 22.8, 30.0);
            if has_copied && slot < self.slots_before[0] {
                let (freed, is_below) = (CellRow::new(12.0, other_top, 22.8, 30.0), row_top > other_top);
                freed.cell(&mut board.figure, square, Some(GREY), 1.0, "");
                let ends = if is_below {
                    [freed.at(square, 1.1), row.at(square, -0.1)]
                } else {
                    [freed.at(square, -0.1), row.at(square, 1.7)]
                };
                arrow(&mut board.figure, &ends, MOVED);
            }
            let color = if slot >= self.len_before {
                NEW
            } else if has_copied {
                MOVED
            } else {
                PLAIN
            };
            match slot < self.len() {
                true => board.mover([number, square], row.at(square, 0.0), |figure| {
                    row.cell(figure, square, Some(color), 1.0, "")
                }),
                false => row.cell(&mut board.figure, square, None, 1.0, ""),
            }
            if slot % piece_slots == 0 {
                board.figure.code(
                    row.at(square, 1.35) - vec2(10.0, 0.0),
                    12.0,
                    &format!("at {:#x}", store.slots().address(0, slot)),
                    Ink::Quiet,
                );
            }
        }
        if has_copied {
            let beside = vec2(20.0 + 22.8 * (self.slots_before[0] / PER_SQUARE) as f32, other_top + 15.0);
            board.figure.text(beside, Anchor::Start, "the old array: copied, and then freed", Ink::Quiet);
        }
        let (len, copied) = (self.len(), store.copied_bytes() / size_of::<Crate>());
        let facts =
            format!("{len} records in {slots} slots, so {} are spare. Copied so far: {copied} records.", slots - len);
        board.heading(top, &store.strategy().allocation.to_string(), &facts);
    }

    /// A spike for each insertion that copies. All rows have one scale.
    fn draw_costs(board: &mut Board, row: usize, insertions: usize) {
        let (top, mean) = (42.0 + 108.0 * row as f32, mean_cost(row, insertions));
        let (floor, [left, right]) = (top + 88.0, [12.0, 638.0]);
        let at = |insertion: usize, cost: usize| {
            vec2(
                left + (right - left) * insertion as f32 / insertions as f32,
                floor - 74.0 * cost as f32 / insertions as f32,
            )
        };
        let copies = &COPIES[row][..insertions];
        let name = ["doubling", "blocks", &format!("a constant step of {BLOCK_SLOTS}")][row].to_owned();
        let worst = count(1 + copies.iter().max().copied().unwrap_or(0) as u64);
        board.heading(top, &name, &format!("records written by one insertion: {worst} at worst"));
        for (insertion, &copied) in copies.iter().enumerate().filter(|(_, copied)| **copied > 0) {
            board.figure.rect(
                at(insertion, copied + 1) - vec2(1.5, 0.0),
                at(insertion, 0) + vec2(1.5, 0.0),
                Ink::Solid(MOVED),
            );
        }
        board.figure.line([at(0, 0), at(insertions, 0)], 1.0, Ink::Quiet);
        // On the spikes' scale the average would lie on the axis, so it has a chart of its own beside them.
        let width = 120.0 * (mean / mean_cost(2, CHARTED[1])) as f32;
        let corner = vec2(right + 30.0, floor);
        board.figure.text(corner - vec2(0.0, 34.0), Anchor::Start, &format!("average: {mean:.1}"), Ink::Text);
        board.figure.rect(corner - vec2(0.0, 20.0), corner + vec2(width, 0.0), Ink::Solid(GREEN));
    }

    fn memory_caption(&self) -> String {
        let ([doubled, added], [spare, _]) =
            ([0, 1].map(|it| self.slots()[it] > self.slots_before[it]), self.slots().map(|it| it - self.len()));
        match (doubled, added, self.room()) {
            (true, ..) if self.len_before == BLOCK_SLOTS => format!(
                "An array must be one piece, and the memory behind it may be taken. So doubling takes a new array twice as large, copies \
                all {} records, and frees the old one: every address changes. Blocks adds one block, and nothing moves.",
                self.len_before
            ),
            (true, ..) => format!(
                "Doubling copies {} records, twice as many as last time. But it also gains twice as much room, so the next copy is twice as \
                far away. That is why it doubles.",
                self.len_before
            ),
            (_, true, _) => format!(
                "Blocks adds one block, while doubling still has {spare} spare slots. Blocks never holds more than one block ahead of need. \
                In return, finding a record takes one more step: first its block, and then its place there."
            ),
            (.., 0) if spare > 0 => format!(
                "Blocks is full, but doubling has {spare} spare slots. That is its other price: up to half of its array is unused."
            ),
            (.., 0) if self.len() == BLOCK_SLOTS => {
                "Both stores are full, so neither can take the next record without more memory.".into()
            }
            (.., 0) => format!(
                "Both stores are full again. The last copy bought room for {} insertions, and none of those moved a record.",
                self.len() / 2
            ),
            (.., room) => format!(
                "Two stores hold the same records, and a square is {PER_SQUARE} slots. Both have room for {room} more, so an insertion only \
                writes its own record."
            ),
        }
    }
}

impl TinyCase for GrowthCase {
    type Action = GrowthAction;
    const BUTTONS: &[(GrowthAction, &str)] = &[
        (GrowthAction::Insert, "Insert eight"),
        (GrowthAction::Fill, "Fill the room"),
        (GrowthAction::ShowConstantStep, "Show the costs"),
        (GrowthAction::TwiceAsMany, "Twice as many"),
    ];
    const SCRIPT: &[Cue<GrowthAction>] = {
        use Cue::*;
        use GrowthAction::*;
        &[
            Do(Fill),
            Ask(Insert),
            Do(Fill),
            Do(Insert),
            Do(Fill),
            Do(Insert),
            Do(ShowCosts),
            Do(ShowConstantStep),
            Ask(TwiceAsMany),
        ]
    };

    fn allows(&self, action: GrowthAction) -> bool {
        let has_squares_left = self.len() < SQUARES * PER_SQUARE;
        match (action, self.sight) {
            (GrowthAction::Insert, _) => has_squares_left,
            (GrowthAction::Fill, _) => has_squares_left && self.room() > 0,
            (GrowthAction::ShowCosts, sight) => sight == Sight::Memory,
            (GrowthAction::ShowConstantStep, sight) => sight != Sight::Costs { insertions: CHARTED[0], rows: 3 },
            (GrowthAction::TwiceAsMany, sight) => {
                matches!(sight, Sight::Costs { insertions, .. } if insertions < CHARTED[1])
            }
        }
    }

    fn act(&mut self, action: GrowthAction) {
        self.sight = match (action, self.sight) {
            (GrowthAction::ShowCosts, _) => Sight::Costs { insertions: CHARTED[0], rows: 2 },
            (GrowthAction::TwiceAsMany, Sight::Costs { insertions, .. }) => {
                Sight::Costs { insertions: 2 * insertions, rows: 3 }
            }
            (GrowthAction::ShowConstantStep | GrowthAction::TwiceAsMany, _) => {
                Sight::Costs { insertions: CHARTED[0], rows: 3 }
            }
            (GrowthAction::Insert | GrowthAction::Fill, _) => {
                (self.len_before, self.slots_before) = (self.len(), self.slots());
                self.insert(if action == GrowthAction::Fill { self.room() } else { PER_SQUARE });
                Sight::Memory
            }
        };
    }

    fn draw(&self, board: &mut Board) {
        if let Sight::Costs { insertions, rows } = self.sight {
            legend(&mut board.figure, &[(MOVED, "an insertion that copies")]);
            board.figure.text(
                vec2(12.0, 17.0),
                Anchor::Start,
                &format!("{} insertions, from left to right", count(insertions as u64)),
                Ink::Quiet,
            );
            return (0..rows).for_each(|row| Self::draw_costs(board, row, insertions));
        }
        legend(&mut board.figure, &[(PLAIN, "8 records"), (MOVED, "just copied"), (NEW, "new")]);
        self.draw_store(board, 0, 56.0);
        self.draw_store(board, 1, 270.0);
    }

    fn caption(&self) -> String {
        let Sight::Costs { insertions, rows } = self.sight else { return self.memory_caption() };
        let [doubling, _, step] = [0, 1, 2].map(|row| mean_cost(row, insertions));
        match rows {
            2 => format!(
                "Most insertions write one record, and a few copy the whole array. Doubling's spikes get twice as high but also twice as rare, \
                so the average is only {doubling:.1}. That is its amortised cost. A frame, though, feels the spike and not the average."
            ),
            _ if insertions == CHARTED[0] => format!(
                "An array that grows by a constant step copies everything at every step. Its spikes get higher, but no rarer, so the average \
                is already {step:.1}, against doubling's {doubling:.1}."
            ),
            _ => format!(
                "With twice the records, doubling's average stays at {doubling:.1}. The constant step's goes from {:.1} to {step:.1}: twice as \
                many insertions, each about twice as dear. So its total is quadratic.",
                mean_cost(2, insertions / 2)
            ),
        }
    }

    fn question(&self, _: GrowthAction, after: &Self) -> Option<Question> {
        let Sight::Costs { insertions, .. } = after.sight else {
            let [copied_before, copied] = [self, after].map(|case| case.stores[0].copied_bytes() / size_of::<Crate>());
            let text =
                format!("{PER_SQUARE} more records are about to be inserted. How many records will doubling copy?");
            return Question::how_many(text, "record", [0, PER_SQUARE, self.len()], copied - copied_before);
        };
        let [half, all] = [insertions / 2, insertions].map(|it| COPIES[2][..it].iter().sum::<usize>() as f64);
        let answer = |factor: f64| format!("About {factor:.0} times as many");
        let text = "Now twice as many records are inserted. How many will the constant step copy in all, compared with before?";
        Question::new(text, [2.0, 4.0, 8.0].map(answer), answer(all / half))
    }
}
