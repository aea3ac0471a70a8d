//! The picture that opens the lesson on sorting: `smoke`, of which only the left half is sorted.

use std::sync::{Arc, LazyLock};

use glam::{dvec3, vec2};
use stridelab_memory::Budget;
use stridelab_report::figure::{Anchor, Ink, Picture, Primitive};
use stridelab_scene::{Camera, Emitter, Scene};
use stridelab_sim::settings::{Particles, Settings};
use stridelab_sim::{SimError, Simulation, Size};

use super::slide::{CAPTION_TOP, Slide};
use crate::screen::Screen;

const SIZE: Size = Size { width: 1152, height: 444 };
/// So few that the slide appears at once. They are drawn larger, to hide as much as the scene's million do.
const PARTICLES: u64 = 100_000;

fn smoke() -> Result<Simulation, SimError> {
    let (scene, budget) =
        (Scene::open("smoke", stridelab_assets::SCENES).expect("it is built in"), Budget::unlimited());
    let widening = (scene.population() / PARTICLES as f64).sqrt();
    let emitters = scene.emitters.iter().map(|it| Emitter { size: it.size * widening, ..it.clone() }).collect();
    let settings = Settings { particles: Particles(Some(PARTICLES)), ..Settings::default() };
    // A closer look, at where the plumes cross.
    let camera = Camera { target: dvec3(0.4, 2.1, 0.0), fov: 27.0, ..scene.camera };
    let mut simulation = Simulation::new(Arc::new(Scene { emitters, camera, ..scene }), settings, SIZE, &budget)?;
    crate::run::warm_up(&mut simulation, &mut stridelab_measure::Unwatched)?;
    Ok(simulation)
}

static PICTURE: LazyLock<Result<Arc<Picture>, SimError>> = LazyLock::new(|| {
    let (mut simulation, mut screen) = (smoke()?, Screen::on_cpu(&Budget::unlimited()));
    simulation.set_split(true);
    simulation.frame(&mut screen)?;
    let picture = screen.read()?.and_then(|image| Picture::new(SIZE.width, SIZE.height, image.rgb()));
    Ok(Arc::new(picture.expect("a frame was drawn")))
});

pub fn draw(slide: &mut Slide) {
    let (min, max) = (vec2(10.0, 68.0), vec2(950.0, CAPTION_TOP - 4.0));
    let middle = min.x.midpoint(max.x);
    match &*PICTURE {
        Ok(picture) => slide.figure.shapes.push((Primitive::Picture { min, max, picture: picture.clone() }, Ink::Text)),
        Err(error) => {
            _ = slide.figure.paragraph(200.0, 18.0, &format!("The picture could not be drawn: {error}"), Ink::Quiet)
        }
    }
    slide.figure.line([vec2(middle, 40.0), vec2(middle, min.y)], 1.5, Ink::Text);
    slide.figure.sized_text(vec2(middle - 14.0, 53.0), Anchor::End, 19.0, "sorted from back to front", Ink::Text);
    slide.figure.sized_text(vec2(middle + 14.0, 53.0), Anchor::Start, 19.0, "in the order of storage", Ink::Text);
    let caption = "Each particle hides a part of what was drawn before it. Unsorted, smoke from behind and from \
                   the shadowed inside covers the front. So every frame sorts a million depths. In the running scene, V splits the picture \
                   like this.";
    slide.caption(None, caption);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_left_half_stays_as_it_was_and_a_fifth_of_the_smoke_on_the_right_differs_plainly() {
        let (mut simulation, mut screen) = (smoke().unwrap(), Screen::on_cpu(&Budget::unlimited()));
        // A glow would bleed across the line.
        simulation.adjust(Arc::new(Scene { glow: 0.0, ..Scene::clone(simulation.scene()) })).unwrap();
        let [bare, sorted, split] = [(0, false), (usize::MAX, false), (usize::MAX, true)].map(|(limit, is_split)| {
            simulation.set_split(is_split);
            screen.limit = limit;
            simulation.redraw(&mut screen).unwrap();
            Vec::from_iter(screen.read().unwrap().unwrap().rgb())
        });
        let count = |columns: std::ops::Range<usize>, other: &[[u8; 3]], steps: u8| {
            let pixels = (0..sorted.len()).filter(|pixel| columns.contains(&(pixel % SIZE.width as usize)));
            pixels.filter(|&pixel| sorted[pixel].iter().zip(other[pixel]).any(|(a, b)| a.abs_diff(b) > steps)).count()
        };
        let (middle, width) = (SIZE.width as usize / 2, SIZE.width as usize);
        assert_eq!(count(0..middle - 20, &split, 0), 0);
        let (covered, differing) = (count(middle..width, &bare, 4), count(middle..width, &split, 16));
        assert!(covered > 10_000 && 5 * differing >= covered, "{differing} of {covered}");
    }
}
