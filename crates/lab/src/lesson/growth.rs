//! One array that doubles, beside blocks that never move.

use glam::vec2;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_report::palette::GREY;
use stridelab_store::{Allocation, BlockSize, Layout, MAX_RECORDS, Record, Store, Strategy};

use super::cells::{CellRow, MOVED, NEW, PLAIN, arrow, legend};
use super::player::TinyCase;

/// The smallest block has 64 slots, so a square stands for several.
const PER_SQUARE: usize = 8;
const SQUARES: usize = 32;
const AT_FIRST: usize = 48;

/// So large that the smallest block holds only 64.
#[derive(Clone, Copy, Record)]
#[record(crate = stridelab_store)]
pub struct Crate([u8; 256]);

#[derive(Clone, Copy)]
pub enum GrowthAction {
    Insert,
    Fill,
}

pub struct GrowthCase {
    /// Under doubling, and under blocks.
    pub stores: [Store<Crate>; 2],
    /// Before the latest action: the number of records, and the slots of each store.
    len_before: usize,
    slots_before: [usize; 2],
}

impl Default for GrowthCase {
    fn default() -> Self {
        let block_size = BlockSize::new(64 * size_of::<Crate>()).expect("it is the least");
        let strategy = Strategy::default().with_layout(Layout::Aos).with_block_size(block_size);
        let store =
            |allocation| Store::new(MAX_RECORDS, strategy.with_allocation(allocation)).expect("it takes no memory yet");
        let mut case = Self {
            stores: [Allocation::Doubling, Allocation::Blocks].map(store),
            len_before: AT_FIRST,
            slots_before: [0; 2],
        };
        case.insert(AT_FIRST);
        case.slots_before = case.slots();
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
        for store in &mut self.stores {
            (0..count).for_each(|_| _ = store.insert(Crate([0; 256])).expect("a tiny store fits"));
        }
    }

    fn draw_store(&self, slide: &mut Figure, number: usize, top: f32) {
        let (store, has_copied) = (&self.stores[number], number == 0 && self.slots()[0] > self.slots_before[0]);
        let (slots, piece_slots) =
            (self.slots()[number], [self.slots()[0], store.slots().mapping().block_slots()][number]);
        let [old, copied] = [self.slots_before[0] / PER_SQUARE, store.copied_bytes() / size_of::<Crate>()];
        let row_top = top + if number == 0 { 96.0 } else { 26.0 };
        for square in 0..slots / PER_SQUARE {
            let (slot, piece) = (square * PER_SQUARE, square * PER_SQUARE / piece_slots);
            let row = CellRow::new(12.0 + 16.0 * piece as f32, row_top, 22.8, 30.0);
            let color = if slot >= self.len_before {
                NEW
            } else if has_copied {
                MOVED
            } else {
                PLAIN
            };
            row.cell(slide, square, (slot < self.len()).then_some(color), 1.0, "");
            if slot % piece_slots == 0 {
                let address = format!("at {:#x}", store.slots().address(0, slot));
                slide.sized_text(row.at(square, 1.4) - vec2(10.0, 0.0), Anchor::Start, 13.0, &address, Ink::Quiet);
            }
            if has_copied && square < old {
                let freed = CellRow::new(12.0, top + 26.0, 22.8, 30.0);
                freed.cell(slide, square, Some(GREY), 1.0, "");
                arrow(slide, &[freed.at(square, 1.1), row.at(square, -0.1)], MOVED);
            }
        }
        if has_copied {
            slide.text(
                vec2(20.0 + 22.8 * old as f32, top + 41.0),
                Anchor::Start,
                "the old array: copied, and then freed",
                Ink::Quiet,
            );
        }
        slide.sized_text(vec2(12.0, top), Anchor::Start, 18.0, &store.strategy().allocation.to_string(), Ink::Text);
        let facts = format!(
            "{} records in {slots} slots, so {} are spare. Copied so far: {copied} records.",
            self.len(),
            slots - self.len()
        );
        slide.text(vec2(110.0, top + 1.0), Anchor::Start, &facts, Ink::Quiet);
    }
}

impl TinyCase for GrowthCase {
    type Action = GrowthAction;
    const BUTTONS: &[(GrowthAction, &str)] =
        &[(GrowthAction::Insert, "Insert eight"), (GrowthAction::Fill, "Fill the room")];
    const SCRIPT: &[GrowthAction] = {
        use GrowthAction::*;
        &[Fill, Insert, Fill, Insert, Fill, Insert]
    };

    fn allows(&self, action: GrowthAction) -> bool {
        self.len() < SQUARES * PER_SQUARE && (matches!(action, GrowthAction::Insert) || self.room() > 0)
    }

    fn act(&mut self, action: GrowthAction) {
        (self.len_before, self.slots_before) = (self.len(), self.slots());
        self.insert(if matches!(action, GrowthAction::Fill) { self.room() } else { PER_SQUARE });
    }

    fn draw(&self, slide: &mut Figure) {
        legend(slide, &[(PLAIN, "8 records"), (MOVED, "just copied"), (NEW, "new")]);
        self.draw_store(slide, 0, 56.0);
        self.draw_store(slide, 1, 262.0);
    }

    fn caption(&self) -> String {
        let [doubled, added] = [0, 1].map(|store| self.slots()[store] > self.slots_before[store]);
        match (doubled, added) {
            (true, _) => format!(
                "Both were full. Doubling takes an array twice as large, copies all {} records, and frees the old one, so every \
                address changes. Blocks adds one block, and nothing moves.",
                self.len_before
            ),
            (_, true) => "Blocks was full, and adds one block. Doubling still has the spare room that it took ahead of need.".into(),
            _ if self.room() == 0 => "The room is used up. The next insertion needs more memory.".into(),
            _ => "Two stores hold the same records, and a square is eight slots. While there is room, an insertion only writes its record.".into(),
        }
    }
}
