//! The same insertions and removals under holes, swap and shift, and how an insertion finds a hole.

use glam::vec2;
use stridelab_report::figure::{Anchor, Ink};
use stridelab_report::palette::{GREY, PURPLE};
use stridelab_report::units::counted;
use stridelab_store::{Deletion, Store};

use super::board::{Board, CellRow, Letter, MOVED, NEW, PLAIN, arrow, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;

const SLOTS: usize = 24;
const AT_FIRST: usize = 20;
const RUN: usize = 3;
/// Their places in [`DeletionCase::stores`].
const HOLES: usize = 0;
const SWAP: usize = 1;
const SHIFT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Stores,
    /// The holes as a linked list, and then beside the ring of free ids.
    List,
    Ring,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DeletionAction {
    Insert,
    RemoveOldest,
    RemoveMiddle,
    RemoveNewest,
    RemoveRun,
    Show(Sight),
}

pub struct DeletionCase {
    /// Under holes, swap and shift.
    pub stores: [Store<Letter>; 3],
    /// What each slot held before the latest action.
    before: [Vec<Option<Letter>>; 3],
    inserted: usize,
    latest: Option<DeletionAction>,
    removed: Vec<Letter>,
    sight: Sight,
}

pub fn contents(store: &Store<Letter>) -> Vec<Option<Letter>> {
    (0..store.slots().count()).map(|slot| store.get_at(slot)).collect()
}

fn records(count: usize) -> String {
    if count == 0 { "no record".into() } else { counted(count as u64, "record") }
}

impl Default for DeletionCase {
    fn default() -> Self {
        let stores = [Deletion::Holes, Deletion::Swap, Deletion::Shift].map(|it| Letter::store(AT_FIRST, SLOTS, it));
        let before = stores.each_ref().map(contents);
        Self { before, stores, inserted: AT_FIRST, latest: None, removed: Vec::new(), sight: Sight::Stores }
    }
}

impl DeletionCase {
    /// The old slot and the new of each record that the latest action moved in one store.
    fn moves(&self, store: usize) -> Vec<[usize; 2]> {
        let live = contents(&self.stores[store]).into_iter().enumerate().filter(|(_, letter)| letter.is_some());
        let pairs = live.filter_map(|(to, letter)| Some([self.before[store].iter().position(|&it| it == letter)?, to]));
        pairs.filter(|[from, to]| from != to).collect()
    }

    /// In the order in which insertions will take them. Under holes, an id is a slot.
    fn holes(&self) -> Vec<usize> {
        self.stores[HOLES].slots().free_ids().map(|id| id as usize).collect()
    }

    /// Where the latest record was inserted under holes.
    fn newest_slot(&self) -> Option<usize> {
        contents(&self.stores[HOLES]).iter().position(|&it| it == Some(Letter::nth(self.inserted - 1)))
    }

    /// `number` tells the rows of one store apart. `hole` gives what a hole shows.
    fn draw_slots(
        &self,
        board: &mut Board,
        store: usize,
        number: usize,
        top: f32,
        hole: impl Fn(usize) -> String,
    ) -> CellRow {
        let (now, moves, row) = (contents(&self.stores[store]), self.moves(store), CellRow::new(12.0, top, 32.5, 32.0));
        for slot in 0..SLOTS {
            row.note(&mut board.figure, slot, 1.55, slot);
            match now.get(slot) {
                Some(&Some(letter)) => {
                    let has_moved = moves.iter().any(|&[_, to]| to == slot);
                    let color = if !self.before[store].contains(&Some(letter)) {
                        NEW
                    } else if has_moved {
                        MOVED
                    } else {
                        PLAIN
                    };
                    let text = letter.0.to_string();
                    board.mover([number, letter.0 as usize], row.at(slot, 0.0), |figure| {
                        row.cell(figure, slot, Some(color), 17.0, &text)
                    });
                }
                Some(None) => row.cell(&mut board.figure, slot, Some(GREY), 14.0, &hole(slot)),
                None => row.cell(&mut board.figure, slot, None, 1.0, ""),
            }
        }
        row
    }

    fn draw_store(&self, board: &mut Board, number: usize) {
        let (store, moves, top) = (&self.stores[number], self.moves(number), 46.0 + 110.0 * number as f32);
        let row = self.draw_slots(board, number, number, top + 28.0, |_| "×".into());
        // The first move stands for all.
        if let Some(&[from, to]) = moves.first() {
            let ([from, to], lift) = ([from, to].map(|slot| row.at(slot, 0.0)), vec2(0.0, 12.0));
            arrow(&mut board.figure, &[from, from - lift, to - lift, to], MOVED);
        }
        let live = Vec::from_iter(store.slots().live());
        let runs = Vec::from_iter(live.chunk_by(|a, b| a + 1 == *b));
        for run in &runs {
            let ends = [row.at(run[0], 1.2) - vec2(14.0, 0.0), row.at(run[run.len() - 1], 1.2) + vec2(14.0, 0.0)];
            board.figure.line(ends, 3.0, Ink::Solid(PLAIN));
        }
        let [runs, holes] = [(runs.len(), "run"), (store.slots().count() - live.len(), "hole")]
            .map(|(number, noun)| counted(number as u64, noun));
        let remark = format!("moved {}. A loop visits {runs}, underlined, and skips {holes}.", records(moves.len()));
        board.heading(top, &store.strategy().deletion.to_string(), &remark);
    }

    /// The store has no such list. It is drawn from the same holes, in the same order.
    fn draw_list(&self, board: &mut Board) {
        let holes = self.holes();
        let head = holes
            .first()
            .map_or("it is empty".into(), |first| format!("it starts at slot {first}, and each hole holds the next"));
        board.heading(46.0, "A free list", &head);
        let next =
            |slot| holes.iter().skip_while(|&&hole| hole != slot).nth(1).map_or("end".into(), ToString::to_string);
        let row = self.draw_slots(board, HOLES, HOLES, 116.0, next);
        for (link, &[from, to]) in holes.array_windows().enumerate() {
            let ([from, to], lift) = (
                [(from, 5.0), (to, -5.0)].map(|(slot, x)| row.at(slot, 0.0) + vec2(x, 0.0)),
                vec2(0.0, 14.0 + 9.0 * (link % 5) as f32),
            );
            arrow(&mut board.figure, &[from, from - lift, to - lift, to], PURPLE);
        }
    }

    fn draw_ring(&self, board: &mut Board) {
        board.heading(214.0, "A ring of free ids", "an insertion takes the leftmost, and a removal adds at the right");
        let (ring, row) = (
            CellRow::new(12.0, 232.0, 32.5, 26.0),
            self.draw_slots(board, HOLES, self.stores.len(), 310.0, |_| "×".into()),
        );
        for (place, slot) in self.holes().into_iter().enumerate() {
            board.mover([self.stores.len() + 1, slot], ring.at(place, 0.0), |figure| {
                ring.cell(figure, place, Some(PURPLE), 14.0, &slot.to_string())
            });
            arrow(&mut board.figure, &[ring.at(place, 1.0), row.at(slot, 0.0)], PURPLE);
        }
    }

    fn removal_caption(&self, action: DeletionAction) -> String {
        let letters = Vec::from_iter(self.removed.iter().map(|letter| letter.0.to_string())).join(", ");
        let ([swapped, shifted], holes) =
            ([SWAP, SHIFT].map(|store| self.moves(store).len()), counted(self.holes().len() as u64, "hole"));
        let swap = match swapped {
            0 => "Under swap the gap was at the end, so nothing moves.".into(),
            _ => format!("Swap fills the gap with {} from the end, whatever the order.", records(swapped)),
        };
        let shift = match (shifted, action) {
            (0, _) => "Under shift no record was behind it, so nothing moves.".into(),
            (_, DeletionAction::RemoveOldest) => {
                format!("The oldest is shift's worst case: it is the first, so {} must move.", records(shifted))
            }
            (_, DeletionAction::RemoveRun) => {
                format!("Shift closes all gaps in one pass, so it moves {} only once.", records(shifted))
            }
            _ => format!("Shift keeps the order, so it must move the {} behind the gap.", records(shifted)),
        };
        match action {
            DeletionAction::RemoveRun => format!(
                "{letters} are removed together. {shift} {swap} Holes pays later: every loop must now step over {holes}."
            ),
            DeletionAction::RemoveOldest => {
                format!("{letters} is removed. {shift} {swap} So swap costs the same however many records there are.")
            }
            _ => format!(
                "{letters} is removed. Holes only marks its slot as free, so no other record changes its address. {swap} {shift}"
            ),
        }
    }
}

impl TinyCase for DeletionCase {
    type Action = DeletionAction;
    const BUTTONS: &[(DeletionAction, &str)] = &[
        (DeletionAction::Insert, "Insert"),
        (DeletionAction::RemoveOldest, "Remove the oldest"),
        (DeletionAction::RemoveMiddle, "A middle one"),
        (DeletionAction::RemoveNewest, "The newest"),
        (DeletionAction::RemoveRun, "Three"),
        (DeletionAction::Show(Sight::Ring), "Find a hole"),
        (DeletionAction::Show(Sight::Stores), "All three stores"),
    ];
    const SCRIPT: &[Cue<DeletionAction>] = {
        use DeletionAction::*;
        &[
            Cue::Ask(RemoveMiddle),
            Cue::Do(RemoveOldest),
            Cue::Do(RemoveRun),
            Cue::Do(Show(Sight::List)),
            Cue::Do(Show(Sight::Ring)),
            Cue::Ask(Insert),
        ]
    };

    fn allows(&self, action: DeletionAction) -> bool {
        let len = self.stores[HOLES].len();
        match action {
            DeletionAction::Insert => len < SLOTS && self.inserted < Letter::COUNT,
            DeletionAction::RemoveRun => len >= 2 * RUN + 2,
            DeletionAction::Show(sight) => sight != self.sight,
            _ => len > 0,
        }
    }

    fn act(&mut self, action: DeletionAction) {
        (self.before, self.latest) = (self.stores.each_ref().map(contents), Some(action));
        // Shift keeps the records in order of age.
        let by_age = Vec::from_iter(self.before[SHIFT].iter().flatten().copied());
        self.removed = match action {
            DeletionAction::Insert => {
                self.stores.iter_mut().for_each(|it| _ = it.insert(Letter::nth(self.inserted)).expect("it has room"));
                self.inserted += 1;
                Vec::new()
            }
            DeletionAction::Show(sight) => {
                self.sight = sight;
                Vec::new()
            }
            DeletionAction::RemoveOldest => vec![by_age[0]],
            DeletionAction::RemoveMiddle => vec![by_age[by_age.len() / 2]],
            DeletionAction::RemoveNewest => vec![by_age[by_age.len() - 1]],
            DeletionAction::RemoveRun => (1..=RUN).map(|part| by_age[part * by_age.len() / (RUN + 2)]).collect(),
        };
        for store in &mut self.stores {
            let doomed = Vec::from_iter(store.iter().filter(|(_, letter)| self.removed.contains(letter)));
            doomed.into_iter().for_each(|(handle, _)| store.mark_for_removal(handle));
            store.remove_marked();
        }
    }

    fn draw(&self, board: &mut Board) {
        if self.sight == Sight::Stores {
            legend(&mut board.figure, &[(MOVED, "just moved"), (NEW, "new"), (GREY, "hole")]);
            return (0..self.stores.len()).for_each(|store| self.draw_store(board, store));
        }
        legend(&mut board.figure, &[(NEW, "new"), (GREY, "hole")]);
        self.draw_list(board);
        match self.sight {
            Sight::Ring => self.draw_ring(board),
            _ => {
                board.figure.code(vec2(12.0, 210.0), 16.0, "slot = head; head = records[slot].next;", Ink::Text);
                let remark = "is all that an insertion does to find its slot.";
                board.figure.text(vec2(12.0, 236.0), Anchor::Start, remark, Ink::Quiet);
            }
        }
    }

    fn caption(&self) -> String {
        let holes = counted(self.holes().len() as u64, "hole");
        match self.latest {
            None | Some(DeletionAction::Show(Sight::Stores)) => format!(
                "Three stores hold the same {}. They differ only in what fills the slot of a record that is removed, because a loop \
                must not take an empty slot for a record.",
                counted(self.stores[HOLES].len() as u64, "record")
            ),
            Some(DeletionAction::Show(Sight::List)) => format!(
                "Under holes, an insertion must find a free slot without searching. The classic way links the {holes} into a list. A hole \
                has no record, so it can hold the link itself, and the list needs no memory of its own."
            ),
            Some(DeletionAction::Show(Sight::Ring)) => "A list must be followed link by link, and in a large store each link is a cache miss \
                that waits for the one before. So our store keeps the free ids in an array, used as a ring. A frame's births take theirs \
                as one slice, and SIMD loops may write over holes."
                .into(),
            Some(DeletionAction::Insert) => {
                let (letter, slot) = (Letter::nth(self.inserted - 1).0, self.newest_slot().unwrap_or_default());
                let reason = match slot < self.before[HOLES].len() {
                    true => "which had been free for longest. Taking the oldest hole leaves a freed id unused for as long as can be",
                    false => "a new one at the end, since there was no hole",
                };
                format!("Under holes, {letter} takes slot {slot}, {reason}. Swap and shift have no gaps, so they append without a search.")
            }
            Some(removal) => self.removal_caption(removal),
        }
    }

    fn question(&self, action: DeletionAction, after: &Self) -> Option<Question> {
        if action == DeletionAction::Insert {
            let (holes, end) = (self.holes(), self.stores[HOLES].slots().count());
            let mut slots = [*holes.iter().min()?, *holes.first()?, end];
            slots.sort_unstable();
            let [answers @ .., happened] =
                [slots[0], slots[1], slots[2], after.newest_slot()?].map(|slot| format!("Slot {slot}"));
            return Question::new("A record is inserted under holes. Which slot will it take?", answers, happened);
        }
        let text = format!(
            "{} is about to be removed. How many records will swap move, and how many will shift?",
            after.removed.first()?.0
        );
        let [swapped, shifted] = [SWAP, SHIFT].map(|store| after.moves(store).len());
        let answer = |[swap, shift]: [usize; 2]| format!("Swap {swap}, shift {shift}");
        Question::new(text, [[1, 1], [1, shifted], [shifted, shifted]].map(answer), answer([swapped, shifted]))
    }
}
