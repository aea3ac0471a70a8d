//! The pictures, scenes, slides and pages that the user saves.

use std::path::Path;

use stridelab_report::Document;
use stridelab_report::figure::{Figure, Fonts};
use stridelab_sim::Simulation;

use super::Link;
use crate::ui::{Keepsake, SlideFormat};
use crate::{Fallible, Host, NamedFile};

/// The start of the names of files that are saved from this simulation.
pub fn stem(simulation: &Simulation) -> String {
    format!("stridelab-{}", Path::new(&simulation.scene().name).file_stem().unwrap_or_default().display())
}

fn encode(format: SlideFormat, slide: &Figure) -> Vec<u8> {
    match format {
        SlideFormat::Png => slide.to_png(Fonts::WithSystem),
        SlideFormat::Svg => slide.to_svg().into_bytes(),
    }
}

/// Returns a sentence that says where it went.
pub fn save(keepsake: Keepsake, simulation: &mut Simulation, link: &Link) -> Fallible<String> {
    let (host, stem) = (&*link.host, stem(simulation));
    let page = |stem: &str, document: Document| {
        host.save(stem, "html", document.to_html(stridelab_lab::timers::about).as_bytes())
    };
    match keepsake {
        Keepsake::Screenshot => host.save(&stem, "png", &screenshot(simulation, host)?),
        Keepsake::Scene => host.save(&stem, "toml", simulation.scene().to_text(simulation.view().camera)?.as_bytes()),
        Keepsake::Slide(format, slide) => host.save(&(stem + "-slide"), format.into(), &encode(format, &slide)),
        Keepsake::Slides { name, format, slides } => {
            let files = link.watching(|bar| {
                let files = slides.iter().zip(0..).map(|(slide, done)| {
                    let name = format!("{name}-{:02}.{}", done + 1, <&str>::from(format));
                    bar.report("saving slides", done, slides.len() as u64)
                        .then(|| NamedFile { name, bytes: encode(format, slide) })
                });
                files.collect::<Option<Vec<_>>>()
            });
            host.save_all(&format!("stridelab-{name}"), &files.ok_or("No slide was saved, since you cancelled.")?)
        }
        Keepsake::Page(document) => page(&(stem + "-result"), document),
        Keepsake::HandIn(document) => page("stridelab-lessons", document),
    }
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
