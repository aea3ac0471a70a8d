//! The same insertions and removals under holes, swap and shift.

use glam::vec2;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_report::palette::GREY;
use stridelab_report::units::counted;
use stridelab_store::{Deletion, Store};

use super::cells::{CellRow, Letter, MOVED, NEW, PLAIN, arrow, legend};
use super::player::TinyCase;

const SLOTS: usize = 24;
const AT_FIRST: usize = 20;
const RUN: usize = 6;

#[derive(Clone, Copy)]
pub enum DeletionAction {
    Insert,
    RemoveOldest,
    RemoveMiddle,
    RemoveNewest,
    RemoveRun,
}

pub struct DeletionCase {
    /// Under holes, swap and shift.
    pub stores: [Store<Letter>; 3],
    /// What each slot held before the latest action.
    before: [Vec<Option<Letter>>; 3],
    inserted: usize,
    removed: Vec<Letter>,
}

fn contents(store: &Store<Letter>) -> Vec<Option<Letter>> {
    (0..store.slots().count()).map(|slot| store.get_at(slot)).collect()
}

impl Default for DeletionCase {
    fn default() -> Self {
        let stores = [Deletion::Holes, Deletion::Swap, Deletion::Shift].map(|it| Letter::store(AT_FIRST, SLOTS, it));
        Self { before: stores.each_ref().map(contents), stores, inserted: AT_FIRST, removed: Vec::new() }
    }
}

impl DeletionCase {
    /// The old slot and the new of each record that the latest action moved in one store.
    fn moves(&self, store: usize) -> Vec<[usize; 2]> {
        let live = contents(&self.stores[store]).into_iter().enumerate().filter(|(_, letter)| letter.is_some());
        let pairs = live.filter_map(|(to, letter)| Some([self.before[store].iter().position(|&it| it == letter)?, to]));
        pairs.filter(|[from, to]| from != to).collect()
    }

    fn draw_store(&self, slide: &mut Figure, number: usize) {
        let (store, moves, top) = (&self.stores[number], self.moves(number), 46.0 + 110.0 * number as f32);
        let (now, row) = (contents(store), CellRow::new(12.0, top + 28.0, 32.5, 32.0));
        for slot in 0..SLOTS {
            let (color, text) = match now.get(slot) {
                Some(&Some(letter)) if !self.before[number].contains(&Some(letter)) => (Some(NEW), letter.0),
                Some(Some(letter)) => {
                    (Some(if moves.iter().any(|it| it[1] == slot) { MOVED } else { PLAIN }), letter.0)
                }
                Some(None) => (Some(GREY), '×'),
                None => (None, ' '),
            };
            row.cell(slide, slot, color, 17.0, &text.to_string());
            row.note(slide, slot, 1.55, slot);
        }
        // The first move stands for all.
        if let Some(&[from, to]) = moves.first() {
            let ([from, to], lift) = ([from, to].map(|slot| row.at(slot, 0.0)), vec2(0.0, 12.0));
            arrow(slide, &[from, from - lift, to - lift, to], MOVED);
        }
        let live = Vec::from_iter(store.slots().live());
        let runs = Vec::from_iter(live.chunk_by(|a, b| a + 1 == *b));
        for run in &runs {
            let ends = [row.at(run[0], 1.2) - vec2(14.0, 0.0), row.at(run[run.len() - 1], 1.2) + vec2(14.0, 0.0)];
            slide.line(ends, 3.0, Ink::Solid(PLAIN));
        }
        slide.sized_text(vec2(12.0, top), Anchor::Start, 18.0, &store.strategy().deletion.to_string(), Ink::Text);
        let [moved, runs, holes] = [(moves.len(), "record"), (runs.len(), "run"), (now.len() - live.len(), "hole")]
            .map(|(number, noun)| counted(number as u64, noun));
        slide.text(
            vec2(80.0, top + 1.0),
            Anchor::Start,
            &format!("moved {moved}. A sweep visits {runs}, underlined, and skips {holes}."),
            Ink::Quiet,
        );
    }
}

impl TinyCase for DeletionCase {
    type Action = DeletionAction;
    const BUTTONS: &[(DeletionAction, &str)] = &[
        (DeletionAction::Insert, "Insert"),
        (DeletionAction::RemoveOldest, "Remove the oldest"),
        (DeletionAction::RemoveMiddle, "Remove a middle one"),
        (DeletionAction::RemoveNewest, "Remove the newest"),
        (DeletionAction::RemoveRun, "Remove six"),
    ];
    const SCRIPT: &[DeletionAction] = &[
        DeletionAction::RemoveMiddle,
        DeletionAction::RemoveOldest,
        DeletionAction::Insert,
        DeletionAction::RemoveRun,
    ];

    fn allows(&self, action: DeletionAction) -> bool {
        let len = self.stores[0].len();
        match action {
            DeletionAction::Insert => len < SLOTS && self.inserted < Letter::COUNT,
            DeletionAction::RemoveRun => len > RUN,
            _ => len > 0,
        }
    }

    fn act(&mut self, action: DeletionAction) {
        self.before = self.stores.each_ref().map(contents);
        // Shift keeps the records in order of age.
        let by_age = Vec::from_iter(self.before[2].iter().flatten().copied());
        self.removed = match action {
            DeletionAction::Insert => {
                self.stores.iter_mut().for_each(|it| _ = it.insert(Letter::nth(self.inserted)).expect("it has room"));
                self.inserted += 1;
                Vec::new()
            }
            DeletionAction::RemoveOldest => vec![by_age[0]],
            DeletionAction::RemoveMiddle => vec![by_age[by_age.len() / 2]],
            DeletionAction::RemoveNewest => vec![by_age[by_age.len() - 1]],
            DeletionAction::RemoveRun => by_age[1..][..RUN].to_vec(),
        };
        for store in &mut self.stores {
            let doomed = Vec::from_iter(store.iter().filter(|(_, letter)| self.removed.contains(letter)));
            doomed.into_iter().for_each(|(handle, _)| store.mark_for_removal(handle));
            store.remove_marked();
        }
    }

    fn draw(&self, slide: &mut Figure) {
        legend(slide, &[(MOVED, "just moved"), (NEW, "new"), (GREY, "hole")]);
        (0..3).for_each(|store| self.draw_store(slide, store));
    }

    fn caption(&self) -> String {
        let letters = Vec::from_iter(self.removed.iter().map(|letter| letter.0.to_string())).join(", ");
        let [swapped, shifted] = [1, 2].map(|store| counted(self.moves(store).len() as u64, "record"));
        match &self.removed[..] {
            [] if self.inserted == AT_FIRST => {
                "Three stores hold the same twenty records. They differ only in what fills the slot of a record that is removed.".into()
            }
            [] => format!(
                "{} is inserted. Holes reuses the slot that has been free for longest, if there is one. The others have no gap, so they append.",
                Letter::nth(self.inserted - 1).0
            ),
            _ => format!(
                "Removed: {letters}. Holes moves nothing, but each sweep must now step over the gap. Swap fills it with {swapped} \
                from the end, and loses the order. Shift keeps the order by moving all {shifted} behind it."
            ),
        }
    }
}
