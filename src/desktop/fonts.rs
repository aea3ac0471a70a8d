//! Lets the window show names in scripts that its built-in font lacks.

use std::sync::Arc;

use egui::epaint::text::{FallbackRequest, FontData, FontInsert};
use stridelab_report::figure::{SystemFont, system_font_for};

pub fn fall_back_on_the_system(context: &egui::Context) {
    context.add_font_provider(Arc::new(|request: &FallbackRequest| {
        let SystemFont { name, file, index } = system_font_for(request.cluster.chars().next()?)?;
        Some(FontInsert::new(&name, FontData::from_blob(Arc::new(file), index), Vec::new()))
    }));
}
