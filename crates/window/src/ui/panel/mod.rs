//! The panel on the left: transport, layouts and the main settings on top, and the rest folded.

pub mod layouts;
pub mod sliders;
pub mod switches;

use egui::{Button, CollapsingHeader, RichText, Ui};
use stridelab_report::units::{bytes, count};
use stridelab_scene::Up;
use stridelab_sim::settings::Key;
use stridelab_sim::{ColorBy, RAMP};
use strum::{EnumMessage, VariantArray};

use self::layouts::LayoutButtons;
use self::sliders::Sliders;
use super::{Command, Keepsake, RecordingState, Snapshot, theme};
use crate::built_in::SCENES;
use crate::render::DrawLimit;

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, VariantArray)]
enum Fold {
    #[strum(serialize = "Kernel and threads")]
    Compute,
    #[strum(serialize = "Order and block size")]
    Storage,
    #[strum(serialize = "Passes, expiry and look-ups")]
    Work,
    #[strum(serialize = "Particle count and seed")]
    Scene,
}

impl Fold {
    fn of(key: Key) -> Option<Self> {
        match key {
            Key::Layout | Key::Deletion | Key::Allocation | Key::Sort | Key::Light | Key::Renderer | Key::Cache => None,
            Key::Kernel | Key::Threads => Some(Self::Compute),
            Key::Order | Key::BlockSize | Key::ColumnPadding => Some(Self::Storage),
            Key::Passes | Key::Expiry | Key::Lookups => Some(Self::Work),
            Key::Particles | Key::Capacity | Key::Occupancy | Key::Seed => Some(Self::Scene),
        }
    }
}

#[derive(Default)]
pub struct ControlPanel {
    /// The key and text of a value that is being typed, and why the last one was refused.
    typed: std::collections::HashMap<Key, String>,
    refusal: Option<String>,
    layouts: LayoutButtons,
    sliders: Sliders,
}

impl ControlPanel {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, shows_guides: &mut bool, commands: &mut Vec<Command>) {
        show_scene_picker(ui, snapshot, commands);
        show_transport(ui, snapshot, commands);
        theme::heading(ui, "Layout: how the fields lie in memory").on_hover_text(Key::Layout.about());
        self.layouts.show(ui, snapshot, commands);
        for key in [Key::Deletion, Key::Allocation, Key::Sort] {
            switches::show_briefly(ui, key, snapshot, commands);
        }
        // A migration allocates everything at once, so only a restart shows how a strategy grows.
        let grows = snapshot.scene.emitters.iter().any(|emitter| emitter.rate > 0.0 && emitter.life.is_none());
        if grows && ui.button("Restart to watch it grow").clicked() {
            commands.push(Command::Restart);
        }
        show_warnings(ui, snapshot);
        ui.separator();
        for &fold in Fold::VARIANTS {
            CollapsingHeader::new(<&str>::from(fold)).show_unindented(ui, |ui| {
                self.show_fold(ui, fold, snapshot, commands);
                ui.separator();
            });
        }
        CollapsingHeader::new("Drawing").show_unindented(ui, |ui| show_drawing(ui, snapshot, commands));
        CollapsingHeader::new("Memory and machine").show_unindented(ui, |ui| show_facts(ui, snapshot));
        CollapsingHeader::new("Forces and emitters").show_unindented(ui, |ui| {
            ui.checkbox(shows_guides, "Show colliders and attractors").on_hover_text("G");
            self.sliders.show(ui, snapshot, commands);
        });
    }

    fn show_fold(&mut self, ui: &mut Ui, fold: Fold, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        if fold == Fold::Scene {
            theme::explanation(ui, "Each of these restarts the scene.");
        }
        if let (Fold::Scene, Some(cloud)) = (fold, &snapshot.scene.cloud) {
            theme::heading(ui, "up  (U)");
            ui.horizontal_wrapped(|ui| {
                for &up in Up::VARIANTS {
                    if ui.add(Button::new(up.to_string()).selected(up == cloud.up)).clicked() {
                        commands.push(Command::Up(up));
                    }
                }
            });
            theme::explanation(ui, "The file's axis that points up: often z in a survey, and -y in a splat.");
        }
        for key in Key::all().filter(|&key| Fold::of(key) == Some(fold)) {
            switches::show(ui, key, snapshot, commands);
            if matches!(key, Key::Particles | Key::Capacity | Key::Seed) {
                self.show_entry(ui, key, commands);
            }
        }
        if let Some(refusal) = self.refusal.as_ref().filter(|_| fold == Fold::Scene) {
            ui.colored_label(theme::WARNING, refusal);
        }
    }

    fn show_entry(&mut self, ui: &mut Ui, key: Key, commands: &mut Vec<Command>) {
        let text = self.typed.entry(key).or_default();
        let field = ui.add(egui::TextEdit::singleline(text).hint_text(format!("or type {key}, and Enter")));
        if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
            let parsed = key.parse(text).inspect(|_| text.clear());
            self.refusal = parsed.as_ref().err().map(ToString::to_string);
            commands.extend(parsed.map(Command::Switch));
        }
    }
}

fn show_scene_picker(ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        let label = ui.colored_label(theme::BRIGHT, "Scene");
        let name = std::path::Path::new(&snapshot.scene.name).file_name().unwrap_or_default().to_string_lossy();
        let picker = egui::ComboBox::from_id_salt("scene").selected_text(name).height(400.0).truncate();
        let width = ui.available_width() - 70.0;
        let shown = ui.allocate_ui(egui::vec2(width, 22.0), |ui| {
            picker.width(width).show_ui(ui, |ui| {
                for scene in SCENES {
                    let entry = ui.selectable_label(scene.name == snapshot.scene.name, scene.name);
                    if entry.on_hover_text(scene.about()).clicked() {
                        commands.push(Command::Open(scene.name.to_owned()));
                    }
                }
            })
        });
        shown.inner.response.labelled_by(label.id);
        let about = "O: a scene, a point cloud, an experiment or a recording. Or drop the file on the window.";
        if ui.button("Open…").on_hover_text(about).clicked() {
            commands.push(Command::Browse);
        }
    });
    if snapshot.scene.cloud.is_some()
        && ui.add(Button::new("Swirl").selected(snapshot.swirling)).on_hover_text("W").clicked()
    {
        commands.push(Command::Swirl(!snapshot.swirling));
    }
}

fn show_transport(ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    let is_recording = matches!(snapshot.recording, RecordingState::Writing { .. });
    let buttons = [
        (if snapshot.paused { "Resume" } else { "Pause" }, "Space", snapshot.paused, Command::Pause(!snapshot.paused)),
        ("Step", "Full stop", false, Command::Step),
        ("Restart", "Backspace", false, Command::Restart),
        (if is_recording { "Stop" } else { "Record" }, "R", is_recording, Command::Record(!is_recording)),
    ];
    ui.columns(buttons.len(), |columns| {
        for (ui, (label, key, lit, command)) in columns.iter_mut().zip(buttons) {
            ui.spacing_mut().button_padding.x = 0.0;
            if ui.add_sized([ui.available_width(), 26.0], Button::new(label).selected(lit)).on_hover_text(key).clicked()
            {
                commands.push(command);
            }
        }
    });
}

fn show_facts(ui: &mut Ui, snapshot: &Snapshot) {
    let Snapshot { counts, resolved, .. } = snapshot;
    let facts = [
        ("scene", snapshot.scene.title()),
        ("live", format!("{} ({} in view)", count(counts.live), count(counts.visible))),
        ("memory", format!("{} store, {} in all", bytes(counts.committed_bytes), bytes(snapshot.used_bytes))),
        ("kernel", format!("{}, threads: {}", resolved.kernel, resolved.threads)),
        ("sort", format!("{}{}", resolved.sort, if resolved.sort.is_exact() { "" } else { " (inexact)" })),
        ("adapter", snapshot.adapter.clone()),
    ];
    theme::facts(ui, facts);
}

fn show_warnings(ui: &mut Ui, snapshot: &Snapshot) {
    for warning in snapshot.counts.warnings() {
        ui.colored_label(theme::WARNING, warning);
    }
    if cfg!(debug_assertions) {
        ui.label(RichText::new("This is a debug build, whose times say little.").color(theme::WARNING));
    }
}

fn show_drawing(ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    switches::show(ui, Key::Renderer, snapshot, commands);
    switches::show(ui, Key::Light, snapshot, commands);
    theme::heading(ui, "draw-limit").on_hover_text("The most particles that are drawn.");
    ui.horizontal_wrapped(|ui| {
        let counts = [0, 10_000, 100_000, 1_000_000].map(DrawLimit::Count);
        for limit in [DrawLimit::Auto, DrawLimit::All].into_iter().chain(counts) {
            if ui.add(Button::new(limit.to_string()).selected(limit == snapshot.draw_limit)).clicked() {
                commands.push(Command::LimitDrawing(limit));
            }
        }
    });
    theme::explanation(ui, "Thins what is drawn, never what is simulated, extracted and sorted.");
    theme::heading(ui, "color-by  (C)").on_hover_text("What the colour of a particle shows.");
    ui.horizontal_wrapped(|ui| {
        for &color_by in ColorBy::VARIANTS {
            let button = ui.add(Button::new(color_by.to_string()).selected(color_by == snapshot.color_by));
            if button.on_hover_text(color_by.get_documentation().unwrap_or_default()).clicked() {
                commands.push(Command::ColorBy(color_by));
            }
        }
    });
    theme::explanation(ui, snapshot.color_by.get_documentation().unwrap_or_default());
    if snapshot.color_by != ColorBy::Scene {
        let (area, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 8.0), egui::Sense::hover());
        let width = area.width() / RAMP.len() as f32;
        for (step, color) in RAMP.into_iter().enumerate() {
            let left = area.left() + width * step as f32;
            ui.painter().rect_filled(area.with_min_x(left).with_max_x(left + width), 0.0, theme::color(color));
        }
    }
    ui.horizontal_wrapped(|ui| {
        let buttons = [
            ("Sort only the left half  (V)", snapshot.is_split, Command::Split(!snapshot.is_split)),
            ("Save a picture  (P)", false, Command::Save(Keepsake::Screenshot)),
            ("Save a loop  (M)", snapshot.loop_progress.is_some(), Command::Loop),
        ];
        for (label, is_lit, command) in buttons {
            commands.extend(ui.add(Button::new(label).selected(is_lit)).clicked().then_some(command));
        }
    });
}
