//! Sixteen particles in AoS and in another layout, and the cache lines that a pass fetches in each.

use std::sync::Arc;

use glam::vec2;
use stridelab_memory::Budget;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_scene::Scene;
use stridelab_sim::cost::Stage;
use stridelab_sim::settings::{Setting, Settings, Threads};
use stridelab_sim::{NoSink, Simulation, Size};
use stridelab_store::{Layout, Mapping};

use super::cells::{CellRow, legend, outline};
use super::player::TinyCase;
use crate::cache_lines::{self, CELLS_PER_LINE, FIELD_COLORS, SLOTS};
use crate::{layouts, listing};

#[derive(Clone, Copy)]
pub enum LayoutAction {
    Layout(Layout),
    Pass(Stage),
}

pub struct LayoutCase {
    pub simulation: Simulation,
    pass: Stage,
}

impl Default for LayoutCase {
    fn default() -> Self {
        let text = format!("warmup = 0\n[[emitter]]\nburst = {SLOTS}\n[[force]]\nkind = 'gravity'");
        let scene = Arc::new(Scene::parse("lesson", &text).expect("the scene is valid"));
        let settings = Settings { layout: Layout::Soa, threads: Threads(Some(1)), ..Settings::default() };
        let mut simulation =
            Simulation::new(scene, settings, Size::default(), &Budget::unlimited()).expect("a tiny scene fits");
        simulation.frame(&mut NoSink).expect("a tiny scene fits");
        Self { simulation, pass: Stage::Age }
    }
}

impl LayoutCase {
    fn mappings(&self) -> [Mapping; 2] {
        let store = self.simulation.store();
        [cache_lines::mapping(store.strategy().with_layout(Layout::Aos)), store.slots().mapping().clone()]
    }

    fn used_columns(&self) -> Vec<usize> {
        let sweeps = self.simulation.sweeps().into_iter().filter(|sweep| sweep.stage == self.pass);
        sweeps.flat_map(|sweep| Vec::from_iter(sweep.reads.iter())).collect()
    }

    /// How many lines the pass fetches in AoS, and in the chosen layout.
    pub fn fetched(&self) -> [usize; 2] {
        let used = self.used_columns();
        self.mappings().map(|it| cache_lines::of(&it).iter().filter(|line| line.is_fetched(&used)).count())
    }

    fn draw_layout(&self, slide: &mut Figure, left: f32, mapping: &Mapping, fetched: usize) {
        let (lines, used) = (cache_lines::of(mapping), self.used_columns());
        let title = format!("{}: {fetched} of {} cache lines fetched", layouts::name(mapping.layout()), lines.len());
        slide.sized_text(vec2(left, 46.0), Anchor::Start, 17.0, &title, Ink::Text);
        for (number, line) in lines.iter().enumerate() {
            let row = CellRow::new(left, 62.0 + 18.5 * number as f32, 23.5, 14.5);
            for (place, cell) in line.cells.iter().enumerate().filter_map(|(place, cell)| Some((place, (*cell)?))) {
                let (color, is_used, centre) =
                    (FIELD_COLORS[cell.field], used.contains(&cell.column), row.at(place, 0.5));
                let half = row.pitch / 2.0 - vec2(0.5, 0.0);
                slide.rect(centre - half, centre + half, if is_used { Ink::Solid(color) } else { Ink::Wash(color) });
                let ink = if is_used { Ink::Solid([0; 3]) } else { Ink::Quiet };
                slide.sized_text(centre, Anchor::Middle, 11.0, &cell.slot.to_string(), ink);
            }
            if line.is_fetched(&used) {
                let corner = row.corner - vec2(1.5, 0.5);
                outline(slide, corner, corner + row.pitch * vec2(CELLS_PER_LINE as f32, 1.0) + 1.0, Ink::Text);
            }
        }
        for (number, line) in listing::pass(mapping, self.pass).iter().enumerate() {
            let indent = line.text.len() - line.text.trim_start().len();
            let at = vec2(left + 10.0 * indent as f32, 293.0 + 12.5 * number as f32);
            slide.sized_text(at, Anchor::Start, 12.0, line.text.trim_start(), Ink::Text);
        }
    }
}

impl TinyCase for LayoutCase {
    type Action = LayoutAction;
    const BUTTONS: &[(LayoutAction, &str)] = &[
        (LayoutAction::Layout(Layout::Soa), "In SoA"),
        (LayoutAction::Layout(Layout::Aosoa8), "In AoSoA8"),
        (LayoutAction::Layout(Layout::HotCold), "Hot and cold apart"),
        (LayoutAction::Pass(Stage::Age), "Run age"),
        (LayoutAction::Pass(Stage::Move), "Run move"),
    ];
    const SCRIPT: &[LayoutAction] = &[
        LayoutAction::Pass(Stage::Move),
        LayoutAction::Layout(Layout::HotCold),
        LayoutAction::Layout(Layout::Aosoa8),
        LayoutAction::Pass(Stage::Age),
    ];

    fn allows(&self, action: LayoutAction) -> bool {
        match action {
            LayoutAction::Layout(layout) => layout != self.simulation.settings().layout,
            LayoutAction::Pass(pass) => pass != self.pass,
        }
    }

    fn act(&mut self, action: LayoutAction) {
        match action {
            LayoutAction::Layout(layout) => self.simulation.switch(Setting::Layout(layout)).expect("a tiny scene fits"),
            LayoutAction::Pass(pass) => self.pass = pass,
        }
    }

    fn draw(&self, slide: &mut Figure) {
        legend(slide, &Vec::from_iter(FIELD_COLORS.into_iter().zip(cache_lines::field_names())));
        for ((mapping, fetched), left) in self.mappings().iter().zip(self.fetched()).zip([12.0, 412.0]) {
            self.draw_layout(slide, left, mapping, fetched);
        }
    }

    fn caption(&self) -> String {
        let ([in_aos, fetched], [name, meaning]) = (self.fetched(), layouts::names(self.simulation.settings().layout));
        format!(
            "A row is a 64-byte cache line, and a cell is four bytes of the particle with that number. The pass `{}` uses only the bright \
            cells, but memory delivers whole lines: {in_aos} in AoS, and {fetched} in {name} ({meaning}).",
            self.pass
        )
    }
}
