//! Sliders for the scene's emitters, forces and colliders, which act on the running particles.

use egui::{Button, CollapsingHeader, Slider, SliderClamping, Ui};
use stridelab_scene::{Parameter, ParameterId, Part};

use crate::ui::{Command, Keepsake, Snapshot, theme};

#[derive(Default)]
pub struct Sliders {
    /// The one that is being dragged. The simulation's own value lags behind it.
    held: Option<(ParameterId, f64)>,
    /// A rate is shown as the births that really happen, which `particles` scales.
    birth_scale: f64,
}

/// More parts than this would take longer to list than a frame has.
const MAX_PARTS: usize = 40;

impl Sliders {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let (scene, mut parts) = (&snapshot.scene, snapshot.scene.parts());
        if parts.is_empty() {
            return theme::explanation(ui, "A point cloud has no sliders. Name it in a scene file to give it forces.");
        }
        parts.sort_by_key(|part| matches!(part, Part::Emitter(_)));
        self.birth_scale = snapshot.birth_scale;
        for &part in parts.iter().take(MAX_PARTS) {
            match &scene.parameters(part)[..] {
                [] => {}
                [only] if matches!(part, Part::Collider(_)) => {
                    self.show_one(ui, &format!("{} {}", scene.name_of(part), only.id.key), only, commands)
                }
                [only] => self.show_one(ui, &scene.name_of(part), only, commands),
                several => {
                    let is_open = !matches!(part, Part::Emitter(1..));
                    CollapsingHeader::new(scene.name_of(part)).default_open(is_open).show_unindented(ui, |ui| {
                        several.iter().for_each(|parameter| self.show_one(ui, parameter.id.key, parameter, commands));
                    });
                }
            }
        }
        if parts.len() > MAX_PARTS {
            theme::explanation(ui, format!("These are {MAX_PARTS} of the scene's {} parts.", parts.len()));
        }
        let save = ui.add(Button::new("Save as a scene file").selected(scene.is_adjusted));
        if save.on_hover_text("Writes the scene with these values and this camera to the current folder.").clicked() {
            commands.push(Command::Save(Keepsake::Scene));
        }
    }

    fn show_one(&mut self, ui: &mut Ui, label: &str, parameter: &Parameter, commands: &mut Vec<Command>) {
        let Parameter { id, ref usual, about, .. } = *parameter;
        let scale = if id.key == "rate" { self.birth_scale } else { 1.0 };
        let (current, usual) = (parameter.value * scale, usual.start() * scale..=usual.end() * scale);
        let mut value = self.held.filter(|(held, _)| *held == id).map_or(current, |(_, value)| value);
        ui.spacing_mut().slider_width = (ui.available_width() - 170.0).max(40.0);
        let slider =
            Slider::new(&mut value, usual.clone()).logarithmic(*usual.start() > 0.0).clamping(SliderClamping::Never);
        let slider = slider.custom_formatter(|value, _| stridelab_report::units::tick(value));
        let response = ui.add(slider.update_while_editing(false).text(label)).on_hover_text(about);
        if response.dragged() {
            self.held = Some((id, value));
        }
        // A larger population may need a larger store, which is too slow to make at each step of a drag.
        let waits = id.changes_population() && response.dragged();
        let is_released = self.held.take_if(|(held, _)| *held == id && !response.dragged()).is_some();
        if (response.changed() && !waits || is_released) && value != current {
            commands.push(Command::Adjust(id, value / scale));
        }
    }
}
