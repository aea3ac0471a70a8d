//! The frames since the latest switch: percentiles for each stage, and a histogram of one.

use egui::{RichText, Sense, Ui};
use stridelab_lab::timers;
use stridelab_measure::{Clock, Stats, Traffic};
use stridelab_report::Chart;
use stridelab_report::units::{time_digits, traffic_cells};
use stridelab_sim::cost::Timer;

use super::history::History;
use crate::ui::page::figure;
use crate::ui::{Snapshot, theme};

const TABLE_WIDTH: f32 = 480.0;
const MIN_HISTOGRAM: egui::Vec2 = egui::vec2(260.0, 170.0);

pub fn show(ui: &mut Ui, history: &History, snapshot: &Snapshot, chosen: &mut Timer) {
    let room = ui.available_size();
    let title = format!("{} since the latest switch; the last bar takes all that is slower", chosen.name());
    let chart = Chart { title, ..timers::spread(*chosen, history.times_ms(*chosen, history.stretch())) };
    let show_histogram = |ui: &mut Ui| {
        figure::show(
            ui,
            &chart.figure_in(glam::vec2(ui.available_width(), room.y.max(MIN_HISTOGRAM.y))),
            Sense::hover(),
        );
    };
    if room.x >= TABLE_WIDTH + MIN_HISTOGRAM.x {
        ui.horizontal_top(|ui| {
            egui::ScrollArea::vertical().show(ui, |ui| show_table(ui, history, snapshot, chosen));
            show_histogram(ui);
        });
    } else {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            show_table(ui, history, snapshot, chosen);
            show_histogram(ui);
        });
    }
}

fn show_table(ui: &mut Ui, history: &History, snapshot: &Snapshot, chosen: &mut Timer) {
    egui::Grid::new("percentiles").striped(true).spacing([14.0, 1.0]).min_col_width(52.0).show(ui, |ui| {
        for title in ["ms", "p50", "p99", "max", "touches", "GB/s", "of limit"] {
            theme::explain(ui.weak(title), title);
        }
        ui.end_row();
        for timer in Timer::all() {
            let Some(stats) = Stats::of(history.times_ms(timer, history.stretch())) else { continue };
            ui.selectable_value(chosen, timer, RichText::new(timer.name()).color(theme::color_of(timer)))
                .on_hover_text(timer.about());
            let swept = snapshot.swept.get(&timer).filter(|_| Clock::here().resolves(stats.p50_ms));
            let traffic =
                swept.zip(snapshot.bandwidth).map(|(&bytes, limit)| Traffic::new(bytes, stats.p50_ms, &limit));
            let figures = [stats.p50_ms, stats.p99_ms, stats.max_ms].map(time_digits);
            figures.into_iter().chain(traffic_cells(traffic.as_ref())).for_each(|figure| _ = ui.label(figure));
            ui.end_row();
        }
    });
}
