//! The pictures, scenes, slides and pages that the user saves.

use std::path::Path;

use stridelab_report::figure::Fonts;
use stridelab_sim::Simulation;

use crate::ui::Keepsake;
use crate::{Fallible, Host};

/// The start of the names of files that are saved from this simulation.
pub fn stem(simulation: &Simulation) -> String {
    format!("stridelab-{}", Path::new(&simulation.scene().name).file_stem().unwrap_or_default().display())
}

/// Returns a sentence that says where it went.
pub fn save(keepsake: Keepsake, simulation: &mut Simulation, host: &dyn Host) -> Fallible<String> {
    let (suffix, extension, bytes) = match keepsake {
        Keepsake::Screenshot => ("", "png", screenshot(simulation, host)?),
        Keepsake::Scene => ("", "toml", simulation.scene().to_text(simulation.view().camera)?.into_bytes()),
        Keepsake::Svg(slide) => ("-slide", "svg", slide.to_svg().into_bytes()),
        Keepsake::Png(slide) => ("-slide", "png", slide.to_png(Fonts::WithSystem)),
        Keepsake::Page(document) => ("-result", "html", document.to_html(stridelab_lab::timers::about).into_bytes()),
    };
    host.save(&(stem(simulation) + suffix), extension, &bytes)
}

/// On a screen of its own, so that the window's queue and draw limit stay out of it.
fn screenshot(simulation: &mut Simulation, host: &dyn Host) -> Fallible<Vec<u8>> {
    let settings = host.screenshot_settings(simulation.resolved_settings());
    let mut screen = host.open_screen(&[settings], simulation.budget())?;
    screen.only = Some(settings.renderer);
    simulation.redraw(&mut screen)?;
    let mut bytes = Vec::new();
    stridelab_lab::write_png(screen.read()?.ok_or("nothing was drawn")?, &mut bytes)?;
    Ok(bytes)
}
