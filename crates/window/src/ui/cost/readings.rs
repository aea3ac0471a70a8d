//! The large figures beside the graph: medians before and after the latest switch.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use egui::{RichText, Ui};
use stridelab_measure::Clock;
use stridelab_report::units::{ms, speed};
use stridelab_sim::cost::Timer;

use super::history::{Change, History, Reading};
use crate::ui::theme::{self, color_of};

const METHOD: &str = "Medians of up to 120 frames, one after the other, so drift shows too.";

/// Counts whose ratio lies in this range are taken as the same.
pub const SAME_COUNT: RangeInclusive<f64> = 0.9..=1.1;

/// In a column, or where `is_row` in one row of columns. `untimed` is a switch after which no frame has run.
pub fn show(ui: &mut Ui, history: &History, untimed: Option<Change>, mut timers: BTreeSet<Timer>, is_row: bool) {
    timers.insert(Timer::Total);
    let is_waiting = untimed.is_some() || history.within(history.stretch()).next().is_none();
    let show_one = |ui: &mut Ui, timer: Timer, size: f32| {
        let reading = history.reading(timer);
        let before_ms = if untimed.is_some() { reading.now_ms.or(reading.before_ms) } else { reading.before_ms };
        let absent = match timer {
            _ if is_waiting => "not yet timed",
            Timer::GpuDraw => "unknown",
            _ => "did not run",
        };
        show_reading(ui, timer, Reading { now_ms: reading.now_ms.filter(|_| !is_waiting), before_ms }, absent, size);
    };
    if is_row {
        ui.columns(timers.len(), |columns| columns.iter_mut().zip(timers).for_each(|(ui, it)| show_one(ui, it, 19.0)));
    } else {
        match untimed.as_ref().or(history.marks().last().map(|mark| &mark.change)) {
            Some(change) => ui.label(format!("{}, was {}", change.label(), change.replaced())),
            None => ui.label("Switch something to compare."),
        };
        timers.into_iter().for_each(|timer| show_one(ui, timer, 27.0));
    }
    if let Some(growth) = history.growth().filter(|growth| !is_waiting && !SAME_COUNT.contains(growth)) {
        ui.colored_label(theme::WARNING, format!("There are {growth:.1}× as many particles now."));
    }
    if !is_row {
        theme::explanation(ui, METHOD);
    }
}

/// `absent` stands in for a time that is missing.
fn show_reading(ui: &mut Ui, timer: Timer, reading: Reading, absent: &str, size: f32) {
    let color = if timer == Timer::Total { theme::BRIGHT } else { color_of(timer) };
    let now = RichText::new(format!("{} {}", timer.name(), reading.now_ms.map_or(absent.to_owned(), ms)));
    ui.add(
        egui::Label::new(now.size(if reading.now_ms.is_some() { size } else { size.min(20.0) }).color(color))
            .truncate(),
    )
    .on_hover_text(format!("{}\n{METHOD}", timer.about()));
    if let Some(before_ms) = reading.before_ms {
        let change = match reading
            .now_ms
            .filter(|now_ms| Clock::here().resolves(now_ms.min(before_ms)))
            .map(|now_ms| now_ms / before_ms)
        {
            Some(ratio) if ratio.is_normal() && !(1.0 / 1.1..=1.1).contains(&ratio) => format!(": {}", speed(ratio)),
            _ => String::new(),
        };
        ui.add_space(-6.0);
        let before = RichText::new(format!("was {}{change}", ms(before_ms))).size((0.63 * size).max(13.5));
        ui.add(egui::Label::new(before).truncate());
    }
}
