//! `kernel=scalar` against plain loops that take one particle at a time, and branch.
//!
//! They have our physics and write our draw records. They leave out our guards against subnormal and infinite values and
//! against colours out of range, and have no holes to skip. Neither side is compiled for AVX2.

use std::collections::HashSet;

use stridelab_sim::cost::{Stage, Times};
use stridelab_sim::{DrawRecord, Particle, Physics, Simulation};
use stridelab_store::Layout;

use crate::handwritten::{Aos, Aosoa8, Columns, Drawing, Handwritten, Soa, advance, key_of, rgba_of};
use crate::race::*;

trait OneByOne: Handwritten {
    /// Visits each position and velocity.
    fn each_motion(&mut self, visit: impl Fn(&mut [f32; 3], &mut [f32; 3]));
    /// Visits each position, colour and emitter.
    fn each_look(&self, visit: impl FnMut([f32; 3], [f32; 3], u32));
}

impl OneByOne for Aos {
    fn each_motion(&mut self, visit: impl Fn(&mut [f32; 3], &mut [f32; 3])) {
        self.0.iter_mut().for_each(|it| visit(&mut it.position, &mut it.velocity));
    }

    fn each_look(&self, mut visit: impl FnMut([f32; 3], [f32; 3], u32)) {
        self.0.iter().for_each(|it| visit(it.position, it.color, it.emitter));
    }
}

impl<C: Columns> OneByOne for C {
    fn each_motion(&mut self, visit: impl Fn(&mut [f32; 3], &mut [f32; 3])) {
        for [x, y, z, vx, vy, vz] in self.motion() {
            for i in 0..8 {
                let (mut position, mut velocity) = ([x[i], y[i], z[i]], [vx[i], vy[i], vz[i]]);
                visit(&mut position, &mut velocity);
                ([x[i], y[i], z[i]], [vx[i], vy[i], vz[i]]) = (position, velocity);
            }
        }
    }

    fn each_look(&self, mut visit: impl FnMut([f32; 3], [f32; 3], u32)) {
        for group in 0..self.groups() {
            let [x, y, z, red, green, blue, emitter] = [0, 1, 2, 8, 9, 10, 11].map(|column| self.at(group, column));
            (0..8).for_each(|i| visit([x[i], y[i], z[i]], [red[i], green[i], blue[i]], emitter[i].to_bits()));
        }
    }
}

/// `styles` has each emitter's radius and alpha, in the bits that they take in a record. Returns how many show.
fn extract(
    particles: &impl OneByOne,
    styles: &[[u32; 4]],
    Drawing { view, radii, keys, records }: &mut Drawing,
) -> usize {
    let mut shown = 0;
    particles.each_look(|position, [red, green, blue], emitter| {
        let key = key_of(view, position, radii[emitter as usize]);
        if key != u32::MAX {
            let ([x, y, z], style) = (position.map(|it| it.to_bits() & !15), styles[emitter as usize]);
            let rgb = rgba_of(red, green, blue) & 0xff_ffff;
            (keys[shown], records[shown]) = (key, [x | style[0], y | style[1], z | style[2], rgb | style[3]]);
            shown += 1;
        }
    });
    shown
}

pub fn all() {
    let start = warmed_up("fountain", "particles=4M");
    one_layout::<Aos>(&start, Layout::Aos);
    one_layout::<Aosoa8>(&start, Layout::Aosoa8);
    one_layout::<Soa>(&start, Layout::Soa);
}

fn one_layout<H: OneByOne>(start: &Simulation, layout: Layout) {
    let (mut ours, particles) = (fork(start, &format!("layout={layout} threads=1 kernel=scalar")), particles_of(start));
    let (physics, mut drawing) = (Physics::new(start.scene()), Drawing::new(start));
    let style = |it: &stridelab_scene::Emitter| {
        DrawRecord::new([0.0; 3], it.size as f32 / 2.0, [0.0; 3], (it.opacity * 255.0 + 0.5) as u8).0
    };
    let styles = Vec::from_iter(start.scene().emitters.iter().map(style));
    // These loops have no births or deaths, so each round starts from the same particles.
    let mut their_frame = || {
        let (mut theirs, mut times) = (H::new(&particles), Times::default());
        times.measure(Stage::Move, || theirs.each_motion(|position, velocity| advance(&physics, position, velocity)));
        let shown = times.measure(Stage::Extract, || extract(&theirs, &styles, &mut drawing));
        (times, theirs, shown)
    };

    let (_, (_, theirs, shown)) = (frame_times(&mut ours), their_frame());
    let reached =
        HashSet::<_>::from_iter(particles_of(&ours).iter().map(|it: &Particle| it.position.map(f32::to_bits)));
    let missed =
        theirs.positions_and_ages().filter(|(position, _)| !reached.contains(&position.map(f32::to_bits))).count();
    assert!(missed <= particles.iter().filter(|it| it.death == start.clock()).count());
    assert!(shown.abs_diff(ours.keys().len()) < PARTICLES / 100);

    let laps =
        race(ROUNDS, vec![entry("ours", || frame_times(&mut ours)), entry("a plain scalar loop", || their_frame().0)]);
    for stage in [Stage::Move, Stage::Extract] {
        let [our_laps, their_laps] = [0, 1].map(|index| laps[index].map(|times| times.get(stage).unwrap()));
        print_row(&format!("`{stage}` on `fountain`, `{layout}`"), PARTICLES, &our_laps, &their_laps, None);
    }
}
