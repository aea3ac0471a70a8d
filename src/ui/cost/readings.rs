//! The large figures beside the graph: medians before and after the latest switch.

use std::collections::BTreeSet;

use egui::{RichText, Ui};
use stridelab_report::units::{ms, speed};
use stridelab_sim::cost::Timer;

use super::history::History;
use crate::ui::theme::{self, color_of};

const METHOD: &str = "Medians of up to 120 frames, one after the other, so drift shows too.";

/// In a column, or where `is_row` in one row of columns.
pub fn show(ui: &mut Ui, history: &History, mut timers: BTreeSet<Timer>, is_row: bool) {
    timers.insert(Timer::Total);
    if is_row {
        ui.columns(timers.len(), |columns| {
            columns.iter_mut().zip(timers).for_each(|(ui, timer)| show_one(ui, history, timer, 19.0));
        });
    } else {
        match history.marks().last() {
            Some(mark) => ui.label(format!("{}, was {}", mark.change.label(), mark.change.replaced())),
            None => ui.label("Switch something to compare."),
        };
        timers.into_iter().for_each(|timer| show_one(ui, history, timer, 27.0));
    }
    if let Some(growth) = history.growth().filter(|growth| !(0.9..=1.1).contains(growth)) {
        ui.colored_label(theme::WARNING, format!("There are {growth:.1}× as many particles now."));
    }
    if !is_row {
        theme::explanation(ui, METHOD);
    }
}

fn show_one(ui: &mut Ui, history: &History, timer: Timer, size: f32) {
    let (reading, color) =
        (history.reading(timer), if timer == Timer::Total { theme::BRIGHT } else { color_of(timer) });
    let absent = if timer == Timer::GpuDraw { "unknown" } else { "none" };
    let now = RichText::new(format!("{} {}", timer.name(), reading.now_ms.map_or(absent.to_owned(), ms)));
    ui.add(egui::Label::new(now.size(size).color(color)).truncate())
        .on_hover_text(format!("{}\n{METHOD}", timer.about()));
    if let Some(before_ms) = reading.before_ms {
        let change = match reading.now_ms.map(|now_ms| now_ms / before_ms) {
            Some(ratio) if !(1.0 / 1.1..=1.1).contains(&ratio) => format!(": {}", speed(ratio)),
            _ => String::new(),
        };
        ui.add_space(-6.0);
        let before = RichText::new(format!("was {}{change}", ms(before_ms))).size((0.63 * size).max(13.5));
        ui.add(egui::Label::new(before).truncate());
    }
}
