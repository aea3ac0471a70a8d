//! Outlines of the scene's colliders and attractors, drawn over the picture.

use std::f64::consts::TAU;

use egui::{Align2, FontId, Painter, Pos2, Rect, Stroke};
use glam::DVec3;
use stridelab_report::palette::{GREEN, ORANGE, VERMILION};
use stridelab_scene::{Contact, Force, Part, Scene, Solid};

use crate::ui::theme;

const SEGMENTS: u32 = 48;

/// `project` gives the point on the screen, unless it is behind the camera.
pub fn paint(painter: &Painter, scene: &Scene, project: impl Fn(DVec3) -> Option<Pos2>) {
    let curve = |stroke: Stroke, point_at: &dyn Fn(f64) -> DVec3| {
        let points =
            Vec::from_iter((0..=SEGMENTS).map(|step| project(point_at(f64::from(step) / f64::from(SEGMENTS)))));
        for ends in points.array_windows().filter_map(|&[a, b]| Some([a?, b?])) {
            painter.line_segment(ends, Stroke::new(stroke.width + 2.0, theme::WELL));
            painter.line_segment(ends, stroke);
        }
    };
    // A label that would cover another is left out.
    let mut taken: Vec<Rect> = Vec::new();
    let mut label = |at: DVec3, part, color| {
        let text = painter.layout_no_wrap(scene.name_of(part), FontId::proportional(13.0), color);
        let place = project(at).map(|at| Align2::CENTER_BOTTOM.anchor_size(at - egui::vec2(0.0, 11.0), text.size()));
        if let Some(place) = place.filter(|&place| !taken.iter().any(|other| other.intersects(place))) {
            painter.rect_filled(place.expand2(egui::vec2(3.0, 0.0)), 3, theme::WELL);
            painter.galley(place.min, text, color);
            taken.push(place);
        }
    };
    for (index, collider) in scene.colliders.iter().enumerate() {
        let color = theme::color(if collider.contact == Contact::Kill { VERMILION } else { GREEN });
        let stroke = Stroke::new(2.0, color.lerp_to_gamma(theme::BRIGHT, 0.3));
        let circle = |centre: DVec3, normal: DVec3, radius: f64| {
            let (right, up) = normal.any_orthonormal_pair();
            curve(stroke, &|turn| centre + (right * (TAU * turn).cos() + up * (TAU * turn).sin()) * radius);
        };
        match collider.solid {
            Solid::Sphere { position, radius } => {
                DVec3::AXES.into_iter().for_each(|axis| circle(position, axis, radius));
                label(position + DVec3::Y * radius, Part::Collider(index), color);
            }
            // A plane has no edge, so it is shown where the camera looks, with its normal.
            Solid::Plane { point, normal } => {
                let (target, radius) = (scene.camera.target, scene.camera.position.distance(scene.camera.target) / 8.0);
                let centre = target - normal * normal.dot(target - point);
                [0.5, 1.0].into_iter().for_each(|share| circle(centre, normal, share * radius));
                curve(stroke, &|along| centre + normal * along * radius / 2.0);
                label(centre + normal * radius / 2.0, Part::Collider(index), color);
            }
        }
    }
    for (index, force) in scene.forces.iter().enumerate() {
        if let Force::Attractor { position, .. } = *force
            && let Some(centre) = project(position)
        {
            painter.circle_filled(centre, 3.0, theme::color(ORANGE));
            painter.circle_stroke(centre, 8.0, Stroke::new(1.5, theme::color(ORANGE)));
            label(position, Part::Force(index), theme::color(ORANGE));
        }
    }
}
