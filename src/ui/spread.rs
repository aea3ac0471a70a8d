//! The frames since the latest switch: percentiles for each stage, and a histogram of one.

use egui::{RichText, Ui};
use egui_plot::{Bar, BarChart, Plot};
use stridelab_lab::measure::{Bin, Stats, Traffic, histogram};
use stridelab_lab::report::units::{three_digits, traffic_cells};
use stridelab_sim::cost::Timer;

use super::history::History;
use super::{Snapshot, theme};

pub fn show(ui: &mut Ui, history: &History, snapshot: &Snapshot, chosen: &mut Timer) {
    ui.horizontal_top(|ui| {
        egui::ScrollArea::vertical().show(ui, |ui| show_table(ui, history, snapshot, chosen));
        let bins = histogram(history.times_ms(*chosen, history.stretch()));
        show_histogram(ui, &bins, theme::color_of(*chosen), &format!("{}, ms, since the latest switch", chosen.name()));
    });
}

pub fn show_histogram(ui: &mut Ui, bins: &[Bin], color: egui::Color32, axis: &str) {
    let bars = bins.iter().map(|bin| {
        Bar::new(bin.low_ms.midpoint(bin.high_ms), bin.frames as f64).width(bin.high_ms - bin.low_ms).fill(color)
    });
    let plot = Plot::new("histogram").allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    let plot = plot.x_axis_label(axis).y_axis_label("frames");
    plot.show(ui, |plot| plot.bar_chart(BarChart::new("", bars.collect()).color(color)));
}

fn show_table(ui: &mut Ui, history: &History, snapshot: &Snapshot, chosen: &mut Timer) {
    egui::Grid::new("percentiles").striped(true).spacing([14.0, 1.0]).min_col_width(52.0).show(ui, |ui| {
        for title in ["ms", "p50", "p99", "max", "touches", "GB/s", "of limit"] {
            ui.weak(title);
        }
        ui.end_row();
        for timer in Timer::all() {
            let Some(stats) = Stats::of(history.times_ms(timer, history.stretch())) else { continue };
            ui.selectable_value(chosen, timer, RichText::new(timer.name()).color(theme::color_of(timer)));
            let swept = snapshot.swept.get(&timer);
            let traffic =
                swept.zip(snapshot.bandwidth).map(|(&bytes, limit)| Traffic::new(bytes, stats.p50_ms, &limit));
            let figures = [stats.p50_ms, stats.p99_ms, stats.max_ms].map(three_digits);
            figures.into_iter().chain(traffic_cells(traffic.as_ref())).for_each(|figure| _ = ui.label(figure));
            ui.end_row();
        }
    });
}
