//! A handle, a raw index and a pointer to one record, under holes and under swap.

use glam::vec2;
use stridelab_report::figure::{Anchor, Ink};
use stridelab_report::palette::{GREEN, GREY, ORANGE, PURPLE, VERMILION};
use stridelab_store::{Deletion, Handle, Store};

use super::board::{Board, CellRow, Letter, PLAIN, arrow, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;

const SLOTS: usize = 16;
const AT_FIRST: usize = 12;
const MAX_REALLOCATIONS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum HandleAction {
    RemoveAnother,
    RemoveKept,
    Insert,
    Reallocate,
    Keep,
    OtherDeletion,
}

/// What one way of reaching the record yields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Right,
    /// It says that the record is gone, which is true.
    Stale,
    Other(char),
    EmptySlot,
    FreedMemory,
}

/// A store, and the three ways in which one of its records is kept.
pub struct Keeper {
    pub store: Store<Letter>,
    /// The stores that it was copied from. They stand for freed memory, and are held so that no address is used twice.
    freed: Vec<Store<Letter>>,
    handle: Handle,
    index: usize,
    pub address: usize,
}

impl Keeper {
    fn new(store: Store<Letter>, freed: Vec<Store<Letter>>, kept: Letter) -> Self {
        let handle = find(&store, kept);
        let index = store.slots().slot_of(handle).expect("it was just found");
        Self { address: store.slots().address(0, index), store, freed, handle, index }
    }

    fn points_into_array(&self) -> bool {
        self.store.slots().address(0, self.index) == self.address
    }
}

fn find(store: &Store<Letter>, letter: Letter) -> Handle {
    store.iter().find(|&(_, other)| other == letter).expect("both stores hold the same records").0
}

/// What the latest action did in the store that is shown.
#[derive(Clone, Copy)]
struct Latest {
    action: HandleAction,
    /// The record that was inserted or removed, and its handle.
    letter: Letter,
    handle: Handle,
    /// The record that took its slot.
    moved: Option<Letter>,
}

pub struct HandleCase {
    /// The one that is shown comes first. Every action goes to both.
    pub keepers: [Keeper; 2],
    pub kept: Letter,
    inserted: usize,
    latest: Option<Latest>,
}

impl Default for HandleCase {
    fn default() -> Self {
        let kept = Letter::nth(AT_FIRST - 4);
        let keepers = [Deletion::Holes, Deletion::Swap]
            .map(|it| Keeper::new(Letter::store(AT_FIRST, SLOTS, it), Vec::new(), kept));
        Self { keepers, kept, inserted: AT_FIRST, latest: None }
    }
}

impl HandleCase {
    fn store(&self) -> &Store<Letter> {
        &self.keepers[0].store
    }

    fn swaps(&self) -> bool {
        self.store().strategy().deletion == Deletion::Swap
    }

    /// Of the handle, the index and the pointer.
    pub fn answers(&self) -> [Answer; 3] {
        let keeper = &self.keepers[0];
        let of = |letter: Letter| if letter == self.kept { Answer::Right } else { Answer::Other(letter.0) };
        let at_index = keeper.store.get_at(keeper.index).map_or(Answer::EmptySlot, of);
        let at_address = if keeper.points_into_array() { at_index } else { Answer::FreedMemory };
        [keeper.store.get(keeper.handle).map_or(Answer::Stale, of), at_index, at_address]
    }

    fn another(&self) -> Option<Letter> {
        self.store().iter().map(|(_, letter)| letter).filter(|&letter| letter != self.kept).nth(self.store().len() / 4)
    }

    /// Returns its last row.
    fn draw_table(&self, board: &mut Board) -> CellRow {
        let (slots, figure) = (self.store().slots(), &mut board.figure);
        let [ids, generations, places] =
            [76.0, 96.0, 123.0].map(|top| CellRow::new(110.0, top, 42.5, if top < 80.0 { 18.0 } else { 24.0 }));
        for (id, generation) in slots.generations().iter().enumerate() {
            let handle = slots.handle_with_id(id as u32);
            let color = handle.map_or(GREY, |it| if it == self.keepers[0].handle { PURPLE } else { PLAIN });
            ids.note(figure, id, 0.5, id);
            generations.cell(figure, id, Some(color), 16.0, &generation.to_string());
            let slot = handle.and_then(|it| slots.slot_of(it)).map(|slot| slot.to_string());
            self.swaps().then(|| places.cell(figure, id, Some(color), 16.0, &slot.unwrap_or_default()));
        }
        let rows = [(ids, "id"), (generations, "generation"), (places, "its slot")];
        let rows = &rows[..if self.swaps() { 3 } else { 2 }];
        rows.iter().for_each(|(row, name)| row.name(figure, 0.5, name));
        rows[rows.len() - 1].0
    }

    /// Each reallocation puts the array in the other of two rows. Returns the row that it is in.
    fn draw_arrays(&self, board: &mut Board) -> CellRow {
        let keeper = &self.keepers[0];
        let [row, other] =
            [0, 1].map(|it| CellRow::new(110.0, [192.0, 270.0][(keeper.freed.len() + it) % 2], 42.5, 26.0));
        for slot in 0..SLOTS {
            row.note(&mut board.figure, slot, -0.35, slot);
            match keeper.store.get_at(slot) {
                Some(letter) => board.mover([0, letter.0 as usize], row.at(slot, 0.0), |figure| {
                    row.cell(
                        figure,
                        slot,
                        Some(if letter == self.kept { PURPLE } else { PLAIN }),
                        17.0,
                        &letter.0.to_string(),
                    )
                }),
                None => row.cell(&mut board.figure, slot, None, 1.0, ""),
            }
            (!keeper.points_into_array()).then(|| other.cell(&mut board.figure, slot, Some(GREY), 14.0, "?"));
        }
        row.name(&mut board.figure, -0.35, "slot");
        row.name(&mut board.figure, 0.5, "records");
        (!keeper.points_into_array()).then(|| other.name(&mut board.figure, 0.5, "freed"));
        let pointed_at = if keeper.points_into_array() { row } else { other };
        for (row, side, anchor, name) in
            [(row, -1.0, Anchor::End, "index"), (pointed_at, 1.0, Anchor::Start, "pointer")]
        {
            let tip = row.at(keeper.index, 1.0) + vec2(7.0 * side, 1.0);
            arrow(&mut board.figure, &[tip + vec2(0.0, 20.0), tip], ORANGE);
            board.figure.text(tip + vec2(5.0 * side, 15.0), anchor, name, Ink::Text);
        }
        row
    }

    fn draw_answers(&self, board: &mut Board) {
        let (kept, row) = (self.kept.0, CellRow::new(12.0, 338.0, 261.0, 30.0));
        for (place, (way, answer)) in ["handle", "index", "pointer"].into_iter().zip(self.answers()).enumerate() {
            let (color, text) = match answer {
                Answer::Right => (GREEN, format!("right, it gives {kept}")),
                Answer::Stale => (GREEN, format!("right, {kept} is gone")),
                Answer::Other(letter) => (VERMILION, format!("wrong, it gives {letter} for {kept}")),
                Answer::EmptySlot => (VERMILION, "wrong, an empty slot".into()),
                Answer::FreedMemory => (VERMILION, "wrong, freed memory".into()),
            };
            row.cell(&mut board.figure, place, Some(color), 16.0, &format!("{way}: {text}"));
        }
    }
}

impl TinyCase for HandleCase {
    type Action = HandleAction;
    const BUTTONS: &[(HandleAction, &str)] = &[
        (HandleAction::Insert, "Insert"),
        (HandleAction::RemoveAnother, "Remove another"),
        (HandleAction::RemoveKept, "Remove the kept one"),
        (HandleAction::Reallocate, "Reallocate"),
        (HandleAction::Keep, "Keep the last"),
        (HandleAction::OtherDeletion, "Holes or swap"),
    ];
    const SCRIPT: &[Cue<HandleAction>] = {
        use Cue::*;
        use HandleAction::*;
        &[Do(RemoveKept), Ask(Insert), Do(OtherDeletion), Do(Keep), Ask(Reallocate), Ask(RemoveAnother)]
    };

    fn allows(&self, action: HandleAction) -> bool {
        let (store, keeper) = (self.store(), &self.keepers[0]);
        match action {
            HandleAction::Insert => store.len() < SLOTS && self.inserted < Letter::COUNT,
            HandleAction::RemoveAnother => self.another().is_some(),
            HandleAction::RemoveKept => store.contains(keeper.handle),
            HandleAction::Reallocate => {
                !store.is_empty() && keeper.points_into_array() && keeper.freed.len() < MAX_REALLOCATIONS
            }
            HandleAction::Keep => !store.is_empty(),
            HandleAction::OtherDeletion => true,
        }
    }

    fn act(&mut self, action: HandleAction) {
        let mut latest = Latest { action, letter: self.kept, handle: self.keepers[0].handle, moved: None };
        match action {
            HandleAction::Insert => {
                (latest.letter, self.inserted) = (Letter::nth(self.inserted), self.inserted + 1);
                [latest.handle, _] =
                    self.keepers.each_mut().map(|it| it.store.insert(latest.letter).expect("it has room"));
            }
            HandleAction::RemoveAnother | HandleAction::RemoveKept => {
                latest.letter = self.another().filter(|_| action == HandleAction::RemoveAnother).unwrap_or(self.kept);
                latest.handle = find(self.store(), latest.letter);
                let slot = self.store().slots().slot_of(latest.handle);
                self.keepers.iter_mut().for_each(|it| _ = it.store.remove(find(&it.store, latest.letter)));
                latest.moved = slot.and_then(|slot| self.store().get_at(slot));
            }
            HandleAction::Reallocate => {
                for Keeper { store, freed, .. } in &mut self.keepers {
                    freed.push(std::mem::replace(store, store.clone()));
                }
            }
            HandleAction::Keep => {
                self.kept = self.store().iter().last().expect("it has records").1;
                for keeper in &mut self.keepers {
                    *keeper =
                        Keeper::new(std::mem::take(&mut keeper.store), std::mem::take(&mut keeper.freed), self.kept);
                }
            }
            HandleAction::OtherDeletion => self.keepers.reverse(),
        }
        self.latest = Some(latest);
    }

    fn draw(&self, board: &mut Board) {
        legend(&mut board.figure, &[(PURPLE, "the record that you keep"), (GREY, "free")]);
        board.heading(17.0, if self.swaps() { "Under swap" } else { "Under holes" }, "");
        let (table, records, handle) = (self.draw_table(board), self.draw_arrays(board), self.keepers[0].handle);
        let (column, slot) = (table.at(handle.id() as usize, 1.0), self.store().slots().slot_of(handle));
        let card = CellRow::new((column.x - 112.0).min(570.0), 32.0, 228.0, 24.0);
        card.cell(
            &mut board.figure,
            0,
            Some(PURPLE),
            15.0,
            &format!("handle: id {}, generation {}", handle.id(), handle.generation()),
        );
        arrow(&mut board.figure, &[vec2(column.x, 56.0), vec2(column.x, 77.0)], PURPLE);
        match slot.map(|slot| records.at(slot, -0.65)) {
            Some(tip) => arrow(&mut board.figure, &[column, vec2(column.x, 158.0), vec2(tip.x, 158.0), tip], PURPLE),
            None => board.figure.text(column + vec2(0.0, 13.0), Anchor::Middle, "no match", Ink::Solid(VERMILION)),
        }
        self.draw_answers(board);
    }

    fn caption(&self) -> String {
        let kept = self.kept.0;
        let Some(Latest { action, letter: Letter(letter), handle, moved }) = self.latest else {
            return format!(
                "You keep {kept} in three ways. A handle is an id and a generation, and it counts only while the table has the same \
                generation for that id. Under holes a record never changes its slot, so the id is the slot."
            );
        };
        let (id, generation) = (handle.id(), self.store().slots().generations()[handle.id() as usize]);
        match (action, moved) {
            (HandleAction::Keep, _) => format!(
                "Now you keep {kept}, the last record, and all three ways lead to it. The handle takes the longest way, since it reads the \
                table first. That is the price of being checked."
            ),
            (HandleAction::OtherDeletion, _) if self.swaps() => "This store has had the same removals, but under swap, where records change \
                their slots. An id must stay the same for life, so it can no longer be the slot. The table gets a second row, from id to slot."
                .into(),
            (HandleAction::OtherDeletion, _) => "This store has had the same removals, but under holes, where no record changes its slot. So \
                the id is the slot, and the table needs only the generations."
                .into(),
            (HandleAction::Insert, _) if generation > 1 => format!(
                "{letter} reuses id {id}, and the generation rises again, to {generation}. An odd number means that the id is in use, and no \
                earlier handle has this one, so none can be taken for {letter}. An index or a pointer has no such check."
            ),
            (HandleAction::Insert, _) => format!("No id is free, so {letter} gets the new id {id}, whose first generation is {generation}."),
            (HandleAction::Reallocate, _) => "The records move to new memory, as they do when a vector grows, and the old memory is freed. \
                Every address changes, so the pointer dangles. Slots and ids count from the array's start, wherever that is, so they stay."
                .into(),
            (_, Some(Letter(moved))) => format!(
                "{letter} is removed, and {moved} moves into its slot. Nobody can tell the indices and pointers to {moved}, wherever they are \
                kept. But all its handles go through one entry of the table, and the store mends that."
            ),
            (_, None) => format!(
                "{letter} is removed, and the generation of id {id} rises to {generation}. The store cannot find the handles to {letter}, but \
                it need not: they all say {}, so each fails its check when it is next used.",
                handle.generation()
            ),
        }
    }

    fn question(&self, action: HandleAction, after: &Self) -> Option<Question> {
        let (kept, newcomer) = (self.kept.0, after.latest?.letter.0);
        if action == HandleAction::Insert {
            let answer = |answer| match answer {
                Answer::Right => format!("{kept}"),
                Answer::Other(letter) => format!("{letter}"),
                _ => "An empty slot".into(),
            };
            let text =
                format!("A new record, {newcomer}, is about to be inserted. What will your index to {kept} give then?");
            return Question::new(
                text,
                [Answer::Right, Answer::Other(newcomer), Answer::EmptySlot].map(answer),
                answer(after.answers()[1]),
            );
        }
        let answers = ["Only the handle", "The handle and the index", "All three"];
        let still_right = after.answers().into_iter().take_while(|&answer| answer == Answer::Right).count();
        let event = match action {
            HandleAction::Reallocate => {
                "The array is about to move to new memory, as a vector does when it grows".into()
            }
            _ => format!("Another record, {newcomer}, is about to be removed"),
        };
        Question::new(
            format!("{event}. Which will still lead to {kept}?"),
            answers,
            answers[still_right.checked_sub(1)?],
        )
    }
}
