//! The large figures beside the graph: medians before and after the latest switch.

use std::collections::BTreeSet;

use egui::{RichText, Ui};
use stridelab_lab::report::units::{ms, speed};
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Setting;

use super::history::History;
use super::theme::{self, color_of};

pub fn show(ui: &mut Ui, history: &History, mut timers: BTreeSet<Timer>) {
    match history.marks().last() {
        Some(mark) => {
            ui.label(format!("{}, was {}", Setting::label(mark.changes.clone()), Setting::label(mark.replaced.clone())))
        }
        None => ui.label("Switch something to compare."),
    };
    timers.insert(Timer::Total);
    for timer in timers {
        let reading = history.reading(timer);
        let now = reading.now_ms.map_or("none".to_owned(), ms);
        ui.add_space(2.0);
        ui.label(RichText::new(format!("{} {now}", timer.name())).size(27.0).color(if timer == Timer::Total {
            theme::BRIGHT
        } else {
            color_of(timer)
        }));
        if let Some(before_ms) = reading.before_ms {
            let change = match reading.now_ms.map(|now_ms| now_ms / before_ms) {
                Some(ratio) if !(1.0 / 1.1..=1.1).contains(&ratio) => format!(": {}", speed(ratio)),
                _ => String::new(),
            };
            ui.add_space(-6.0);
            ui.label(RichText::new(format!("was {}{change}", ms(before_ms))).size(17.0));
        }
    }
    if let Some(growth) = history.growth().filter(|growth| !(0.9..=1.1).contains(growth)) {
        ui.colored_label(theme::WARNING, format!("There are {growth:.1}× as many particles now."));
    }
    theme::explanation(ui, "Medians of up to 120 frames, one after the other, so drift shows too.");
}
