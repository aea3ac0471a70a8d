//! A handle, a raw index and a pointer to one record, in a store that removes by swapping.

use glam::vec2;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_report::palette::{GREEN, GREY, PURPLE, VERMILION};
use stridelab_store::{Deletion, Handle, Store};

use super::cells::{CellRow, Letter, PLAIN, legend};
use super::player::TinyCase;

const SLOTS: usize = 16;
const AT_FIRST: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum HandleAction {
    RemoveAnother,
    RemoveKept,
    Insert,
    Reallocate,
    Keep,
}

/// What one way of reaching the record yields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Right,
    /// It says that the record is gone, which is true.
    Stale,
    Other(char),
    UnusedSlot,
    FreedMemory,
}

pub struct HandleCase {
    pub store: Store<Letter>,
    kept: Letter,
    handle: Handle,
    index: usize,
    address: usize,
    inserted: usize,
    /// The latest action, and the record that it inserted or removed.
    latest: Option<(HandleAction, Handle, Letter)>,
}

impl Default for HandleCase {
    fn default() -> Self {
        let store = Letter::store(AT_FIRST, SLOTS, Deletion::Swap);
        let ((handle, kept), index) = (store.iter().last().expect("it has records"), AT_FIRST - 1);
        Self { address: store.slots().address(0, index), store, kept, handle, index, inserted: AT_FIRST, latest: None }
    }
}

impl HandleCase {
    /// Of the handle, the index and the pointer.
    pub fn answers(&self) -> [Answer; 3] {
        let of = |letter: Letter| if letter == self.kept { Answer::Right } else { Answer::Other(letter.0) };
        let at = |slot| self.store.get_at(slot).map_or(Answer::UnusedSlot, of);
        let pointed_at = (0..SLOTS).find(|&slot| self.store.slots().address(0, slot) == self.address);
        [
            self.store.get(self.handle).map_or(Answer::Stale, of),
            at(self.index),
            pointed_at.map_or(Answer::FreedMemory, at),
        ]
    }

    fn another(&self) -> Option<(Handle, Letter)> {
        self.store.iter().filter(|&(_, letter)| letter != self.kept).nth(self.store.len() / 4)
    }

    fn draw_tables(&self, slide: &mut Figure) {
        let slots = self.store.slots();
        let [records, ids, ring] = [54.0, 132.0, 222.0].map(|top| CellRow::new(110.0, top, 42.5, 30.0));
        let color = |letter| if letter == self.kept { PURPLE } else { PLAIN };
        for cell in 0..SLOTS {
            let letter = self.store.get_at(cell);
            records.cell(slide, cell, letter.map(color), 17.0, &String::from_iter(letter.map(|it| it.0)));
            [records, ids].into_iter().for_each(|row| row.note(slide, cell, -0.35, cell));
            let (generation, handle) = (slots.generations().get(cell), slots.handle_with_id(cell as u32));
            let fill = generation.map(|_| handle.and_then(|it| self.store.get(it)).map_or(GREY, color));
            ids.cell(slide, cell, fill, 17.0, &generation.map(u32::to_string).unwrap_or_default());
            let slot = handle.and_then(|it| slots.slot_of(it));
            generation
                .into_iter()
                .for_each(|_| ids.note(slide, cell, 1.4, slot.map_or("free".into(), |it| it.to_string())));
        }
        slots
            .free_ids()
            .enumerate()
            .for_each(|(place, id)| ring.cell(slide, place, Some(GREY), 15.0, &format!("id {id}")));
        let (free, advice) = (slots.free_ids().count(), "an insertion takes the leftmost");
        let text = if free == 0 { "empty, so an insertion makes a new id" } else { advice };
        if free < 11 {
            slide.text(ring.at(free, 0.5) - vec2(16.0, 0.0), Anchor::Start, text, Ink::Quiet);
        }
        let names = [(records, -0.35, "slot"), (records, 0.5, "record"), (ids, -0.35, "id"), (ids, 0.5, "generation")];
        for (row, down, name) in names.into_iter().chain([(ids, 1.4, "its slot"), (ring, 0.5, "free ring")]) {
            row.name(slide, down, name);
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
    ];
    const SCRIPT: &[HandleAction] = {
        use HandleAction::*;
        &[RemoveAnother, Insert, Keep, Reallocate, RemoveKept, Insert]
    };

    fn allows(&self, action: HandleAction) -> bool {
        match action {
            HandleAction::Insert => self.store.len() < SLOTS && self.inserted < Letter::COUNT,
            HandleAction::RemoveAnother => self.another().is_some(),
            HandleAction::RemoveKept => self.store.contains(self.handle),
            HandleAction::Reallocate | HandleAction::Keep => !self.store.is_empty(),
        }
    }

    fn act(&mut self, action: HandleAction) {
        let mut subject = (self.handle, self.kept);
        match action {
            HandleAction::Insert => {
                let letter = Letter::nth(self.inserted);
                (subject, self.inserted) =
                    ((self.store.insert(letter).expect("it has room"), letter), self.inserted + 1);
            }
            HandleAction::RemoveAnother | HandleAction::RemoveKept => {
                subject = self.another().filter(|_| action == HandleAction::RemoveAnother).unwrap_or(subject);
                self.store.remove(subject.0);
            }
            HandleAction::Reallocate => self.store = self.store.clone(),
            HandleAction::Keep => {
                ((self.handle, self.kept), self.index) =
                    (self.store.iter().last().expect("it has records"), self.store.len() - 1);
                self.address = self.store.slots().address(0, self.index);
            }
        }
        self.latest = Some((action, subject.0, subject.1));
    }

    fn draw(&self, slide: &mut Figure) {
        legend(slide, &[(PURPLE, "the record that you kept")]);
        self.draw_tables(slide);
        let (handle, kept) = (self.handle, self.kept.0);
        let ways = [
            format!("handle: id {}, generation {}", handle.id(), handle.generation()),
            format!("index: slot {}", self.index),
            format!("pointer: {:#x}", self.address),
        ];
        for (row, (way, answer)) in ways.iter().zip(self.answers()).enumerate() {
            let (color, text) = match answer {
                Answer::Right => (GREEN, format!("right: it gives {kept}")),
                Answer::Stale => (GREEN, format!("right: it says that {kept} is gone")),
                Answer::Other(letter) => (VERMILION, format!("it lies: it gives {letter}, as if that were {kept}")),
                Answer::UnusedSlot => (VERMILION, "it lies: it gives the old bytes of an unused slot".into()),
                Answer::FreedMemory => (VERMILION, "it lies: it points into memory that was freed".into()),
            };
            let top = 274.0 + 32.0 * row as f32;
            slide.sized_text(vec2(12.0, top + 13.0), Anchor::Start, 17.0, way, Ink::Text);
            CellRow::new(290.0, top, 500.0, 27.0).cell(slide, 0, Some(color), 17.0, &text);
        }
    }

    fn caption(&self) -> String {
        let kept = self.kept.0;
        let Some((action, handle, Letter(letter))) = self.latest.filter(|it| it.0 != HandleAction::Keep) else {
            return format!(
                "You keep {kept} in three ways. A handle is an id and a generation. It counts only while the id's generation in the \
                table is the same, and then the table gives the slot."
            );
        };
        let (id, generation) = (handle.id(), handle.generation());
        match action {
            HandleAction::Insert if generation > 1 => format!(
                "{letter} takes the next slot, and id {id} from the free ring. That id's generation rises to {generation}, so no old \
                handle can be taken for one to {letter}. An index or a pointer has no such check."
            ),
            HandleAction::Insert => format!("{letter} takes the next slot. The free ring is empty, so it gets the new id {id}."),
            HandleAction::Reallocate => {
                "The records move to new memory, as they do when a vector grows. Slots and ids stay, but every address changes.".into()
            }
            _ => format!(
                "{letter} is removed, and the last record fills any gap. Id {id} joins the free ring, and its generation rises to {}, \
                which makes every handle to {letter} stale. A record that moved keeps its id, and the table has its new slot.",
                generation + 1
            ),
        }
    }
}
