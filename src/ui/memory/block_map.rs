//! The store's blocks, with their live slots and their holes.

use egui::{Rect, Sense, Ui, pos2, vec2};
use stridelab_report::palette::{SKY, VERMILION};
use stridelab_report::units::{bytes, count};
use stridelab_sim::Particle;

use crate::ui::{Snapshot, theme};

pub fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let Snapshot { occupation, counts, .. } = snapshot;
    ui.label(format!(
        "{} blocks of {} slots: {} live, {} holes. {} committed for {} of live particles.",
        count(occupation.extent.div_ceil(occupation.block_slots) as u64),
        count(occupation.block_slots as u64),
        count(counts.live),
        count(occupation.extent as u64 - counts.live),
        bytes(counts.committed_bytes),
        bytes(counts.live * size_of::<Particle>() as u64),
    ));
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
    let cell_slots = occupation.block_slots * occupation.blocks_per_cell;
    let width = (area.width() / occupation.live.len().max(1) as f32).min(24.0);
    for (index, &live) in occupation.live.iter().enumerate() {
        let left = area.left() + index as f32 * width;
        let in_play = cell_slots.min(occupation.extent - index * cell_slots);
        for (slots, color) in [(cell_slots, theme::WELL), (in_play, theme::color(VERMILION)), (live, theme::color(SKY))]
        {
            let top = area.bottom() - area.height() * slots as f32 / cell_slots as f32;
            let right = left + if width > 3.0 { width - 1.0 } else { width };
            ui.painter().rect_filled(Rect::from_min_max(pos2(left, top), pos2(right, area.bottom())), 0, color);
        }
    }
    let each = if occupation.blocks_per_cell == 1 {
        "a block".to_owned()
    } else {
        format!("{} blocks", occupation.blocks_per_cell)
    };
    theme::explanation(ui, format!("Each bar is {each}: live slots in blue, holes in orange."));
}
