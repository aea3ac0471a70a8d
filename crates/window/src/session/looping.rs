//! Keeps the next few seconds of the view as a GIF, whose end fades into its start.

use glam::Vec2;
use stridelab_lab::screen::Screen;
use stridelab_lab::{GIF_BYTES_PER_PIXEL, GIF_EVERY, GifWriter};
use stridelab_memory::Lease;
use stridelab_sim::settings::Renderer;
use stridelab_sim::{Simulation, Size, Touch, View};

use crate::Fallible;

const PICTURES: usize = 80;
const HUNDREDTHS_PER_PICTURE: u16 = 5;
/// The first pictures are held back, and the last ones fade into them.
const FADING_PICTURES: usize = 10;
/// A larger view is drawn smaller, which keeps the file to about 10 MB.
const MAX_PIXELS: f64 = 720.0 * 400.0;

pub struct Looping {
    size: Size,
    /// Of its own, so that the window's queue and draw limit stay out of it.
    screen: Screen,
    gif: GifWriter<Vec<u8>>,
    opening: Vec<Vec<[u8; 3]>>,
    steps: u64,
    _lease: Lease,
}

impl Looping {
    pub fn start(simulation: &Simulation) -> Fallible<Self> {
        let (view, mut lease) = (simulation.view().size, simulation.budget().lease());
        let scale = (MAX_PIXELS / view.pixels() as f64).sqrt().min(1.0);
        let [width, height] = [view.width, view.height].map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
        let size = Size { width, height };
        // The file has at worst 12 bits for each pixel, in a vector that doubles.
        lease.resize((GIF_BYTES_PER_PIXEL as usize + 3 * (FADING_PICTURES + 1 + PICTURES)) * size.pixels() as usize)?;
        let mut screen = Screen::on_cpu(simulation.budget());
        screen.only = Some(Renderer::Cpu);
        Ok(Self {
            size,
            screen,
            gif: GifWriter::start(Vec::new(), size)?,
            opening: Vec::new(),
            steps: 0,
            _lease: lease,
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.steps as f32 / (GIF_EVERY * (FADING_PICTURES + PICTURES) as u64) as f32
    }

    /// Call it after each step, until its progress is 1.
    pub fn follow(&mut self, simulation: &mut Simulation) -> Fallible<()> {
        self.steps += 1;
        if !self.steps.is_multiple_of(GIF_EVERY) {
            return Ok(());
        }
        let (number, pixels) = ((self.steps / GIF_EVERY - 1) as usize, self.picture_of(simulation)?);
        match number.checked_sub(PICTURES) {
            _ if number < FADING_PICTURES => self.opening.push(pixels),
            None => self.gif.push(pixels.into_iter(), HUNDREDTHS_PER_PICTURE)?,
            Some(faded) => {
                let share = (faded + 1) as f32 / (FADING_PICTURES + 1) as f32;
                let mixed = pixels.iter().zip(&self.opening[faded]).map(|(&end, &start)| mix(end, start, share));
                self.gif.push(mixed, HUNDREDTHS_PER_PICTURE)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Fallible<Vec<u8>> {
        Ok(self.gif.finish()?)
    }

    fn picture_of(&mut self, simulation: &mut Simulation) -> Fallible<Vec<[u8; 3]>> {
        let shown = simulation.view();
        simulation.set_view(View::new(shown.camera, self.size));
        let drawn = simulation.redraw(&mut self.screen);
        simulation.set_view(shown);
        drawn?;
        let mut pixels = Vec::from_iter(self.screen.read()?.ok_or("nothing was drawn")?.rgb());
        simulation.touch().into_iter().for_each(|touch| draw_pointer(&mut pixels, self.size, touch, shown.size));
        Ok(pixels)
    }
}

fn mix(from: [u8; 3], to: [u8; 3], share: f32) -> [u8; 3] {
    [0, 1, 2].map(|channel| (f32::from(from[channel]) * (1.0 - share) + f32::from(to[channel]) * share + 0.5) as u8)
}

/// A dot, and a ring at its reach, as the window has them. `touch` is in a picture of the size `shown`.
fn draw_pointer(pixels: &mut [[u8; 3]], size: Size, touch: Touch, shown: Size) {
    let middle = |size: Size| Vec2::new(size.width as f32, size.height as f32) / 2.0;
    let centre = middle(size) + (Vec2::from(touch.pixel) - middle(shown)) * (size.height as f32 / shown.height as f32);
    let reach = touch.gesture.reach() * size.height as f32;
    for (pixel, index) in pixels.iter_mut().zip(0..) {
        let distance = Vec2::new((index % size.width) as f32, (index / size.width) as f32).distance(centre);
        let cover = (3.5 - distance).max(0.5 * (1.2 - (distance - reach).abs()));
        *pixel = mix(*pixel, [u8::MAX; 3], cover.clamp(0.0, 1.0));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use stridelab_memory::Budget;
    use stridelab_scene::Scene;
    use stridelab_sim::NoSink;

    use super::*;

    #[test]
    fn a_loop_has_four_seconds_of_the_view_and_changes_no_particle() {
        let (scene, size) =
            (Arc::new(Scene::parse("s", "[[emitter]]\nrate = 60\nsize = 1").unwrap()), Size { width: 16, height: 9 });
        let [mut filmed, mut other] =
            [(); 2].map(|()| Simulation::new(scene.clone(), Default::default(), size, &Budget::unlimited()).unwrap());
        let mut looping = Looping::start(&filmed).unwrap();
        while looping.progress() < 1.0 {
            [&mut filmed, &mut other].into_iter().for_each(|it| _ = it.frame(&mut NoSink).unwrap());
            looping.follow(&mut filmed).unwrap();
        }
        let bytes = looping.finish().unwrap();
        let frames = Vec::from_iter(gif::Decoder::new(&bytes[..]).unwrap().into_iter().map(Result::unwrap));
        assert_eq!(frames.iter().map(|frame| frame.delay).sum::<u16>(), 400);
        assert!(
            frames.iter().all(|frame| (frame.width, frame.height) == (16, 9)) && frames[0].buffer != frames[79].buffer
        );
        assert_eq!((filmed.checksum(), filmed.view()), (other.checksum(), other.view()));
    }
}
