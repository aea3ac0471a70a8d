//! Colours and spacing.

use egui::{Color32, CornerRadius, Frame, RichText, TextStyle, Theme, Ui, vec2};
use stridelab_lab::timers;
use stridelab_report::palette;
use stridelab_sim::cost::Timer;

pub const PANEL: Color32 = Color32::from_rgb(0x15, 0x18, 0x1f);
pub const WELL: Color32 = Color32::from_rgb(0x0d, 0x0f, 0x14);
pub const SHADE: Color32 = Color32::from_rgb(0x20, 0x25, 0x2f);
pub const RULE: Color32 = Color32::from_rgb(0x2e, 0x34, 0x40);
pub const BRIGHT: Color32 = Color32::from_rgb(0xf0, 0xf3, 0xf8);
pub const QUIET: Color32 = Color32::from_rgb(0x98, 0xa1, 0xb0);
pub const WARNING: Color32 = Color32::from_rgb(0xff, 0xb4, 0x54);

pub fn color([red, green, blue]: palette::Color) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn color_of(timer: Timer) -> Color32 {
    color(timers::color(timer))
}

pub fn apply_theme(context: &egui::Context) {
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        for (text_style, size) in [(TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Small, 12.0)] {
            style.text_styles.insert(text_style, egui::FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(5.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 3.0);
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.25;
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
        visuals.selection.bg_fill = Color32::from_rgb(0x1f, 0x5f, 0xa8);
        visuals.selection.stroke.color = BRIGHT;
        visuals.weak_text_color = Some(QUIET);
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_rgb(0xcd, 0xd3, 0xdd);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_rgb(0xd8, 0xdd, 0xe5);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(0x27, 0x2c, 0x37);
        visuals.widgets.hovered.weak_bg_fill = Color32::from_rgb(0x36, 0x3d, 0x4c);
    });
}

pub fn panel_frame() -> Frame {
    Frame::new().fill(PANEL).inner_margin(10)
}

/// For what floats over the scene.
pub fn card_frame() -> Frame {
    Frame::new().fill(PANEL.gamma_multiply(0.92)).inner_margin(8).corner_radius(CornerRadius::same(5))
}

pub fn heading(ui: &mut Ui, text: &str) -> egui::Response {
    ui.add_space(4.0);
    ui.label(RichText::new(text).color(BRIGHT))
}

/// Shows on hover what `word` means, if it is a stage, a layout or the title of a column.
pub fn explain(response: egui::Response, word: &str) {
    if let Some(about) = timers::about(word) {
        response.on_hover_text(about);
    }
}

pub fn explanation(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap());
}

/// A name and a value on each line.
pub fn facts<'a>(ui: &mut Ui, facts: impl IntoIterator<Item = (&'a str, String)>) {
    let font = TextStyle::Body.resolve(ui.style());
    let lay_out =
        |(name, value): (&str, String)| (ui.painter().layout_no_wrap(name.into(), font.clone(), QUIET), value);
    let rows: Vec<_> = facts.into_iter().map(lay_out).collect();
    let name_width = rows.iter().map(|(name, _)| name.size().x).fold(0.0, f32::max);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for (name, value) in rows {
            ui.horizontal_top(|ui| {
                let gap = name_width - name.size().x + 7.0;
                ui.label(name);
                ui.add_space(gap);
                ui.add(egui::Label::new(value).wrap());
            });
        }
    });
}

/// Call it at the end of a scroll area's contents, so that the keyboard's focus stays in sight.
pub fn scroll_to_focus(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
    if let Some(widget) = focused.filter(|it| it.gained_focus() && ui.min_rect().contains(it.rect.center())) {
        ui.scroll_to_rect(widget.rect.expand(12.0), None);
    }
}
