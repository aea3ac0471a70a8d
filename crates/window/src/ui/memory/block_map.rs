//! The store's blocks, with their live slots and their holes.

use egui::{Rect, Sense, Ui, pos2, vec2};
use stridelab_report::palette::{SKY, VERMILION};
use stridelab_report::units::{bytes, count, counted};
use stridelab_sim::Particle;
use stridelab_store::Allocation;

use crate::ui::{Snapshot, theme};

pub fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let Snapshot { occupation, counts, .. } = snapshot;
    let (blocks, slots) = (occupation.extent.div_ceil(occupation.block_slots) as u64, occupation.block_slots as u64);
    let pieces = match snapshot.settings.allocation {
        Allocation::Blocks => format!("{} of {}", counted(blocks, "block"), counted(slots, "slot")),
        Allocation::Geometric => format!("A chain of buffers with {}", counted(occupation.allocated as u64, "slot")),
        _ => format!("One piece of memory with {}", counted(occupation.allocated as u64, "slot")),
    };
    ui.label(format!(
        "{pieces}: {} live, {}. {} committed for {} of live particles.",
        count(counts.live),
        counted(occupation.extent as u64 - counts.live, "hole"),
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
    let each = counted(cell_slots as u64, "slot");
    theme::explanation(ui, format!("Each bar is {each}: live ones in blue, holes in orange."));
}
