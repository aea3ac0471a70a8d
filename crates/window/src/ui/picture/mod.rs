//! The scene's area: the orbiting camera, touching, picking, and the caption.

pub mod cards;
pub mod guides;
mod tools;

use egui::{Align2, FontId, PointerButton, Rect, Sense, Stroke, Ui, Vec2, vec2};
use glam::DVec3;
use stridelab_report::units::{count, counted};
use stridelab_scene::Camera;
use stridelab_sim::{Followed, Size, View};

use self::tools::Tools;
use super::{Command, RecordingState, Snapshot, theme};

const RADIANS_PER_POINT: f64 = 0.006;
const PICK_REACH_POINTS: f32 = 12.0;

#[derive(Default)]
pub struct Viewport {
    /// The scene's own camera, and where the user has taken it.
    cameras: Option<(Camera, Camera)>,
    /// Whether colliders and attractors are outlined.
    pub shows_guides: bool,
    pub tools: Tools,
}

impl Viewport {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        pictures_per_second: Option<f64>,
        commands: &mut Vec<Command>,
    ) -> Option<(Rect, View)> {
        let (area, scale) = (ui.available_rect_before_wrap().intersect(ui.ctx().content_rect()), ui.pixels_per_point());
        let response = ui.interact(area, egui::Id::unique("scene"), Sense::CLICK | Sense::DRAG);
        let pixels = Rect::from_min_max((area.min * scale).ceil(), (area.max * scale).floor());
        if pixels.width() < 1.0 || pixels.height() < 1.0 {
            return None;
        }

        let (home, is_for_camera) = (snapshot.scene.camera, !self.tools.has_left_button(ui));
        self.cameras.take_if(|(own, _)| *own != home || is_for_camera && response.double_clicked());
        let (_, camera) = self.cameras.get_or_insert((home, home));
        let size = Size { width: pixels.width() as u32, height: pixels.height() as u32 };
        let is_dragged = is_for_camera && response.dragged_by(PointerButton::Primary);
        if is_dragged && !ui.input(|input| input.modifiers.shift) {
            orbit(camera, response.drag_delta());
        } else if is_dragged || response.dragged_by(PointerButton::Middle) {
            pan(camera, size, response.drag_delta() * scale);
        }
        if response.hovered() {
            zoom(
                camera,
                ui.input(|input| {
                    f64::from(input.zoom_delta()) * (f64::from(input.smooth_scroll_delta.y) / 300.0).exp()
                }),
            );
        }
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_for_camera && response.clicked()) {
            commands
                .push(Command::Pick { pixel: (pointer * scale - pixels.min).into(), reach: PICK_REACH_POINTS * scale });
        }

        let view = View::new(*camera, size);
        let on_screen = |point: [f32; 3]| Some((pixels.min + view.project(point)?.into()) / scale);
        if self.shows_guides {
            guides::paint(&ui.painter_at(area), &snapshot.scene, |point| on_screen(point.as_vec3().into()));
        }
        if snapshot.is_split {
            show_split(ui, area, snapshot);
        }
        self.tools.follow(ui, &response, pixels, commands);
        self.tools.show_buttons(ui);
        let text = caption(snapshot, pictures_per_second);
        let caption =
            ui.painter().layout(text.clone(), FontId::proportional(14.0), theme::BRIGHT, area.width() - 120.0);
        let place = Rect::from_min_size(area.left_bottom() + vec2(18.0, -16.0 - caption.size().y), caption.size());
        ui.painter().add(theme::card_frame().paint(place));
        ui.painter().galley(place.min, caption, theme::BRIGHT);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, &text));
        if let Some(particle) = &snapshot.followed {
            if let Followed::Live { particle, .. } = particle
                && let Some(centre) = on_screen(particle.position)
            {
                ui.painter_at(area).circle_stroke(centre, 9.0, Stroke::new(2.0, theme::BRIGHT));
                if !snapshot.paused {
                    // The ring must keep up with the pictures.
                    ui.ctx().request_repaint();
                }
            }
            cards::show_followed(ui, particle, snapshot, commands);
        }
        Some((pixels, view))
    }
}

fn show_split(ui: &Ui, area: Rect, snapshot: &Snapshot) {
    let (painter, middle) = (ui.painter_at(area), area.center_top() + vec2(0.0, 0.22 * area.height()));
    painter.vline(middle.x, area.y_range(), Stroke::new(1.0, theme::BRIGHT.gamma_multiply(0.5)));
    let left = if snapshot.resolved.sort == stridelab_sort::Sort::None { "the sort is off" } else { "sorted by depth" };
    for (text, side, shift) in [(left, Align2::RIGHT_CENTER, -14.0), ("in storage order", Align2::LEFT_CENTER, 14.0)] {
        let label = painter.layout_no_wrap(text.into(), FontId::proportional(15.0), theme::BRIGHT);
        let place = side.anchor_size(middle + vec2(shift, 0.0), label.size());
        painter.add(theme::card_frame().paint(place));
        painter.galley(place.min, label, theme::BRIGHT);
    }
}

fn caption(snapshot: &Snapshot, pictures_per_second: Option<f64>) -> String {
    let pace = match pictures_per_second {
        _ if snapshot.paused => ", paused".to_owned(),
        Some(rate) => format!(", {rate:.*} pictures a second", usize::from(rate < 10.0)),
        None => String::new(),
    };
    let renderer = snapshot.resolved.renderer.to_string().to_uppercase();
    let counts =
        format!("{} live, {} drawn by the {renderer}{pace}", count(snapshot.counts.live), count(snapshot.drawn));
    let warmup = (snapshot.warmup_left > 0).then(|| format!("Warming up: {} frames to go.", snapshot.warmup_left));
    let thinned = (snapshot.counts.visible > snapshot.max_drawn).then(|| {
        format!(
            "Drawing at most {} particles (draw-limit {}); all are simulated and sorted.",
            count(snapshot.max_drawn),
            snapshot.draw_limit
        )
    });
    let at_rest = snapshot.scene.cloud.as_ref().filter(|_| !snapshot.swirling);
    let at_rest = at_rest.map(|cloud| format!("W sets off a swirl. The file's {} axis is up; U turns it.", cloud.up));
    let recording = match &snapshot.recording {
        RecordingState::Writing { path, frames } => {
            Some(format!("Recording to {}: {}", path.display(), counted(*frames, "frame")))
        }
        _ => None,
    };
    let looping = snapshot.loop_progress.map(|share| format!("Saving a loop: {:.0}%", 100.0 * share));
    Vec::from_iter([thinned, warmup, at_rest, recording, looping, Some(counts)].into_iter().flatten()).join("\n")
}

fn orbit(camera: &mut Camera, drag: Vec2) {
    let offset = camera.position - camera.target;
    let yaw = offset.x.atan2(offset.z) - f64::from(drag.x) * RADIANS_PER_POINT;
    // Short of the poles, where the picture would spin.
    let pitch = (offset.y.atan2(offset.x.hypot(offset.z)) + f64::from(drag.y) * RADIANS_PER_POINT).clamp(-1.55, 1.55);
    camera.position =
        camera.target + DVec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos()) * offset.length();
}

/// Keeps what is at the target's depth under the pointer.
fn pan(camera: &mut Camera, size: Size, pixels: Vec2) {
    let view = View::new(*camera, size);
    let metres_per_pixel =
        camera.position.distance(camera.target) * f64::from(2.0 * view.slopes[1] / size.height as f32);
    let shift =
        (glam::Vec3::from(view.up) * pixels.y - glam::Vec3::from(view.right) * pixels.x).as_dvec3() * metres_per_pixel;
    (camera.position, camera.target) = (camera.position + shift, camera.target + shift);
}

fn zoom(camera: &mut Camera, factor: f64) {
    if factor != 1.0 {
        camera.position = camera.target + ((camera.position - camera.target) / factor).clamp_length(0.1, 1e7);
    }
}
