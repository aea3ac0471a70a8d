//! Opens the renderers that a job's settings ask for.

use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_sim::settings::{Renderer, Settings};

#[cfg(feature = "gui")]
pub use crate::render::GpuError as ScreenError;

#[cfg(not(feature = "gui"))]
#[derive(Debug, thiserror::Error)]
#[error("this build cannot use a GPU; use `--renderer cpu`, or build with the `gui` feature")]
pub struct ScreenError;

/// For a job that draws only if `is_asked`, or if one of its settings names a renderer.
pub fn screen_if_named(
    is_asked: bool,
    all_settings: &[Settings],
    adapter: Option<&str>,
    budget: &Budget,
) -> Result<Option<Screen>, ScreenError> {
    let draws = is_asked || all_settings.iter().any(|settings| settings.renderer != Renderer::Auto);
    draws.then(|| open_screen(all_settings, adapter, budget)).transpose()
}

/// Opens an adapter only if it is named or may draw. `adapter` is a part of its name.
#[cfg(feature = "gui")]
pub fn open_screen(all_settings: &[Settings], adapter: Option<&str>, budget: &Budget) -> Result<Screen, ScreenError> {
    use crate::render::{Gpu, Offscreen, Wanted};

    let names = |renderer| all_settings.iter().any(|settings| settings.renderer == renderer);
    let gpu = if names(Renderer::Gpu) || adapter.is_some() {
        Some(Gpu::headless(Wanted::Any.unless_named(adapter))?)
    } else if names(Renderer::Auto) {
        Gpu::headless(Wanted::Real).inspect_err(ScreenError::note_passed_over).ok()
    } else {
        None
    };
    let mut screen = Screen::on_cpu(budget);
    if let Some(gpu) = gpu {
        gpu.note_passed_over();
        screen.auto = gpu.auto_renderer();
        if names(Renderer::Gpu) || names(Renderer::Auto) && screen.auto == Renderer::Gpu {
            screen.gpu = Some(Box::new(Offscreen::new(&gpu, budget)));
        }
    }
    Ok(screen)
}

#[cfg(not(feature = "gui"))]
pub fn open_screen(all_settings: &[Settings], _adapter: Option<&str>, budget: &Budget) -> Result<Screen, ScreenError> {
    let needs_gpu = all_settings.iter().any(|settings| settings.renderer == Renderer::Gpu);
    if needs_gpu { Err(ScreenError) } else { Ok(Screen::on_cpu(budget)) }
}
