//! The tests of `stridelab info --check`.

use std::error::Error;
use std::sync::Arc;

use serde::Serialize;
use stridelab_lab::run::warm_up;
use stridelab_lab::screen::Screen;
use stridelab_measure::Unwatched;
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::settings::{Particles, Settings};
use stridelab_sim::{NoSink, Simulation};
use stridelab_simd::Isa;

use crate::built_in::SCENES;
use crate::pictures::check_picture;

/// `checksum` and `draw_checksum` of `stridelab run SCENE --particles 20k --frames 20`, on every platform.
const KNOWN: [(&str, [u64; 2]); 4] = [
    ("fountain", [0x41ef_0825_1936_2846, 0xa18c_4bf1_da94_5531]),
    ("drift", [0xbc1b_8248_7351_f389, 0x486a_c42f_4d06_58d4]),
    ("orbits", [0x75e3_9056_a8e7_08a6, 0xf3ed_41a0_a5a2_89b8]),
    ("growth", [0x4638_fb1b_e3dd_be3e, 0x6bb8_721d_0655_f397]),
];

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    /// What was found.
    pub detail: String,
}

impl Check {
    fn new(name: impl ToString, outcome: Result<&str, Box<dyn Error>>) -> Self {
        Self {
            name: name.to_string(),
            passed: outcome.is_ok(),
            detail: outcome.map_or_else(|it| it.to_string(), Into::into),
        }
    }

    pub fn of_kernel(isa: Isa) -> Self {
        let outcome = KNOWN.into_iter().try_for_each(|(scene, known)| check_scene(isa, scene, known));
        Self::new(isa.kernel(), outcome.map(|()| "four scenes give the known checksums"))
    }

    /// Of the CPU's renderer, with each kernel.
    pub fn of_splatter() -> Self {
        let screen = &mut Screen::on_cpu(&Budget::unlimited());
        let settings = Isa::available().map(|isa| Settings { kernel: isa.kernel(), ..Settings::default() });
        Self::of_picture("splatter", settings.map(|it| Ok(check_picture(screen, it)?.wrong_pixels)).sum())
    }

    pub fn of_picture(name: &str, wrong_pixels: Result<usize, Box<dyn Error>>) -> Self {
        let outcome = wrong_pixels.and_then(|wrong| match wrong {
            0 => Ok("the picture matches the plain reference"),
            _ => Err(format!("{wrong} pixels differ from the plain reference").into()),
        });
        Self::new(name, outcome)
    }
}

fn check_scene(isa: Isa, name: &str, known: [u64; 2]) -> Result<(), Box<dyn Error>> {
    let settings = Settings { kernel: isa.kernel(), particles: Particles(Some(20_000)), ..Settings::default() };
    let scene = Arc::new(Scene::open(name, SCENES)?);
    let mut simulation = Simulation::new(scene, settings, Default::default(), &Budget::unlimited())?;
    warm_up(&mut simulation, &mut Unwatched)?;
    (0..20).try_for_each(|_| simulation.frame(&mut NoSink).map(drop))?;
    let found = simulation.checksums().map(|it| [it.particles.0, it.draw.0])?;
    if found == known { Ok(()) } else { Err(format!("`{name}` gives {found:016x?}, not {known:016x?}").into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_checksum_is_a_mismatch() {
        let (name, [particles, draw]) = KNOWN[3];
        let error = check_scene(Isa::best(), name, [particles, draw ^ 1]).unwrap_err().to_string();
        assert!(error.starts_with("`growth` gives [4638fb1be3ddbe3e, 6bb8721d0655f397], not"), "{error}");
    }
}
