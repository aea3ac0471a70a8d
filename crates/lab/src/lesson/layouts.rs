//! Sixteen particles in AoS and in another layout, and the cache lines that some work fetches in each.

use std::sync::{Arc, LazyLock};

use glam::vec2;
use stridelab_memory::{Budget, CACHE_LINE_BYTES};
use stridelab_report::figure::{Anchor, Ink};
use stridelab_report::units::counted;
use stridelab_scene::Scene;
use stridelab_sim::cost::Stage;
use stridelab_sim::settings::{Settings, Threads};
use stridelab_sim::{Simulation, Size, SweptColumns};
use stridelab_store::{Layout, Strategy};

use super::board::{Board, Mover, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;
use crate::cache_lines::{self, FIELD_COLORS, SLOTS};
use crate::fetches::{Fetches, draw_code};
use crate::{layouts, listing};

/// The particle that is looked up. In AoS it lies across two lines, as every other one does.
const LOOKED_UP: usize = 5;

/// The columns that the real passes read.
static SWEEPS: LazyLock<Vec<SweptColumns>> = LazyLock::new(|| {
    let scene = Arc::new(Scene::parse("lesson", "[[emitter]]\nburst = 1").expect("the scene is valid"));
    let settings = Settings { threads: Threads(Some(1)), ..Settings::default() };
    Simulation::new(scene, settings, Size::default(), &Budget::unlimited()).expect("a tiny scene fits").sweeps()
});

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Age,
    Move,
    Lookup,
}

impl Work {
    fn stage(self) -> Stage {
        match self {
            Self::Age => Stage::Age,
            Self::Move => Stage::Move,
            Self::Lookup => Stage::Lookup,
        }
    }
}

#[derive(Clone, Copy)]
pub enum LayoutAction {
    Arrange(Layout),
    Run(Work),
}

pub struct LayoutCase {
    pub layout: Layout,
    pub work: Work,
}

impl Default for LayoutCase {
    fn default() -> Self {
        Self { layout: Layout::Aos, work: Work::Age }
    }
}

impl LayoutCase {
    /// In AoS, and in the chosen layout.
    pub fn fetches(&self) -> [Fetches; 2] {
        [Layout::Aos, self.layout].map(|layout| {
            let mapping = cache_lines::mapping(Strategy::default().with_layout(layout));
            match SWEEPS.iter().find(|sweep| sweep.stage == self.work.stage()) {
                Some(sweep) => Fetches::of_sweep(mapping, sweep.reads.iter()),
                None => Fetches::of_lookup(mapping, LOOKED_UP),
            }
        })
    }
}

impl TinyCase for LayoutCase {
    type Action = LayoutAction;
    const BUTTONS: &[(LayoutAction, &str)] = &[
        (LayoutAction::Arrange(Layout::Soa), "In SoA"),
        (LayoutAction::Arrange(Layout::Aosoa8), "In AoSoA8"),
        (LayoutAction::Arrange(Layout::HotCold), "Hot and cold apart"),
        (LayoutAction::Run(Work::Age), "Run age"),
        (LayoutAction::Run(Work::Move), "Run move"),
        (LayoutAction::Run(Work::Lookup), "Look one up"),
    ];
    const SCRIPT: &[Cue<LayoutAction>] = {
        use LayoutAction::*;
        &[
            Cue::Ask(Arrange(Layout::Soa)),
            Cue::Do(Run(Work::Move)),
            Cue::Do(Arrange(Layout::HotCold)),
            Cue::Do(Arrange(Layout::Aosoa8)),
            Cue::Ask(Run(Work::Lookup)),
            Cue::Do(Arrange(Layout::Soa)),
        ]
    };

    fn allows(&self, action: LayoutAction) -> bool {
        match action {
            LayoutAction::Arrange(layout) => layout != self.layout,
            LayoutAction::Run(work) => work != self.work,
        }
    }

    fn act(&mut self, action: LayoutAction) {
        match action {
            LayoutAction::Arrange(layout) => self.layout = layout,
            LayoutAction::Run(work) => self.work = work,
        }
    }

    fn draw(&self, board: &mut Board) {
        legend(&mut board.figure, &Vec::from_iter(FIELD_COLORS.into_iter().zip(cache_lines::field_names())));
        // At first there is only AoS. Its cells glide across when a second layout appears.
        let shown = if self.layout == Layout::Aos { 1 } else { 2 };
        for (side, fetches) in self.fetches().iter().enumerate().take(shown) {
            let left = 8.0 + 404.0 * side as f32;
            board.figure.sized_text(vec2(left, 44.0), Anchor::Start, 17.0, &fetches.headline(), Ink::Text);
            let cells =
                fetches.draw(&mut board.figure, vec2(left, 58.0), 384.0).into_iter().filter(|_| side + 1 == shown);
            board.movers.extend(cells.map(|it| Mover {
                name: [it.cell.column, it.cell.slot],
                place: it.max,
                shapes: it.shapes,
            }));
            let code = match self.work {
                Work::Lookup => listing::lookup(&fetches.mapping),
                work => listing::pass(&fetches.mapping, work.stage()),
            };
            draw_code(&mut board.figure, vec2(left, 278.0), &code);
        }
    }

    fn caption(&self) -> String {
        let [in_aos, chosen] = self.fetches();
        let ([aos, lines], used) =
            ([&in_aos, &chosen].map(|it| counted(it.fetched_lines() as u64, "line")), chosen.used_bytes());
        let fetched = chosen.fetched_lines() * CACHE_LINE_BYTES;
        match (self.layout, self.work) {
            (Layout::Aos, _) => format!(
                "Memory delivers whole cache lines of {CACHE_LINE_BYTES} bytes, and each row is one. A cell is four bytes of the particle \
                with that number. This code uses only the solid cells, {used} bytes, but it must fetch every line that has one: \
                {lines}, or {fetched} bytes."
            ),
            (Layout::Soa, Work::Age) => format!(
                "SoA gives each number an array of its own, so the {SLOTS} ages lie side by side. The loop now fetches {lines} in place \
                of {aos}, and uses {used} of its {fetched} bytes. The additions are the same: only the waste is gone."
            ),
            (Layout::Soa, Work::Move) => format!(
                "Moving a particle needs its position and velocity, which is half of it. So SoA fetches {lines} against {aos}. The more of \
                a record a loop uses, the less a layout can save."
            ),
            (Layout::Soa, Work::Lookup) => format!(
                "This is the case that AoS wins. In SoA the numbers of particle {LOOKED_UP} lie far apart, so reading it whole fetches \
                {lines} against {aos}: {fetched} bytes to use {used}. A loop would use the rest of each line, but a look-up does not."
            ),
            (Layout::HotCold, Work::Age) => format!(
                "The hot array still keeps each age between a position and a velocity, so the loop fetches {lines} against {aos}. \
                Splitting saves only the cold fields' bytes."
            ),
            (Layout::HotCold, Work::Move) => format!(
                "A field is hot if the busiest loops use it, and cold if they do not. Here colour and emitter are cold: only drawing reads \
                them. With those in a second array, moving fetches {lines} against {aos}, and the code still has plain structs."
            ),
            (Layout::HotCold, Work::Lookup) => format!(
                "A whole particle has a hot part and a cold part, in two arrays. Reading both fetches {lines}, where AoS fetches {aos}."
            ),
            (_, Work::Age) => format!(
                "A tile's eight ages fill only half a cache line, and the other half comes along. So the loop fetches {lines} and uses \
                {used} of their {fetched} bytes. AoS fetches {aos}."
            ),
            (_, Work::Move) => format!(
                "AoSoA8 is an array of tiles, and each tile is a small SoA of eight particles. Moving fetches {lines} against {aos}, and \
                uses {used} of their {fetched} bytes. Yet all of one particle stays within its tile, and there is only one array."
            ),
            (_, Work::Lookup) => format!(
                "Game code often reads one whole record through a handle. Particle {LOOKED_UP} is spread over its whole tile, so that \
                fetches {lines} here, and {aos} in AoS. What helps a loop over one field hurts a look-up of all fields."
            ),
        }
    }

    fn question(&self, _: LayoutAction, after: &Self) -> Option<Question> {
        let ([in_aos, lines], name) = (after.fetches().map(|it| it.fetched_lines()), layouts::name(after.layout));
        if after.work != Work::Lookup {
            let text = format!(
                "The same particles are now arranged in {name}. How many cache lines will the same loop fetch there?"
            );
            return Question::how_many(text, "line", [1, 6, 12], lines);
        }
        let answers = ["AoS", name, "Both the same"];
        let happened = answers[if in_aos == lines { 2 } else { usize::from(lines < in_aos) }];
        Question::new(
            format!(
                "Now all twelve numbers of particle {LOOKED_UP} are read, and no other. Which layout fetches fewer lines?"
            ),
            answers,
            happened,
        )
    }
}
