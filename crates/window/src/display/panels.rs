//! The panels, ready to paint.

/// What egui has laid out.
pub struct Panels {
    pub meshes: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
    /// Where the picture shows through them, in whole pixels.
    pub scene: Option<egui::Rect>,
}
