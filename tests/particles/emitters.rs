//! Shapes, orbits, rays and repeated bursts.

use std::collections::HashSet;

use glam::DVec3;
use stridelab_sim::NoSink;

use crate::{after, wide, with_defaults};

/// Checks the offsets from the emitter: that each is inside, and their mean and mean square along each axis.
fn check_shape(keys: &str, is_inside: fn(DVec3) -> bool, mean: [f64; 3], mean_square: [f64; 3]) {
    with_defaults(&format!("[[emitter]]\nburst = 60_001\nspeed = 0\nposition = [1, 2, 3]\n{keys}"), |simulation| {
        let offsets =
            Vec::from_iter(after(simulation, 1).iter().map(|it| wide(it.position) - DVec3::new(1.0, 2.0, 3.0)));
        assert!(offsets.iter().all(|&offset| is_inside(offset)), "{keys}");
        let average = |of: fn(&DVec3) -> DVec3| offsets.iter().map(of).sum::<DVec3>() / 60_001.0;
        assert!(average(|it| *it).distance(mean.into()) < 0.025, "{keys}");
        assert!(average(|it| *it * *it).distance(mean_square.into()) < 0.04, "{keys}: {}", average(|it| *it * *it));
    });
}

#[test]
fn each_shape_is_filled_evenly() {
    check_shape("shape = 'sphere'\nradius = 2", |it| it.length() < 2.0001, [0.0; 3], [0.8; 3]);
    check_shape("shape = 'disc'\nradius = 2", |it| it.length() < 2.0001 && it.y == 0.0, [0.0; 3], [1.0, 0.0, 1.0]);
    let ring = "shape = 'ring'\nradius = 2\naxis = [5, 0, 0]";
    check_shape(ring, |it| (it.length() - 2.0).abs() < 1e-4, [0.0; 3], [0.0, 2.0, 2.0]);
    let in_box = |it: DVec3| it.abs().cmple(DVec3::new(1.5, 0.0, 3.0)).all();
    check_shape("shape = 'box'\nextent = [3, 0, 6]", in_box, [0.0; 3], [0.75, 0.0, 3.0]);
    let on_line = |it: DVec3| (0.0..=3.0).contains(&it.y) && it.x == 0.0;
    check_shape("shape = 'line'\nend = [1, 5, 3]", on_line, [0.0, 1.5, 0.0], [0.0, 3.0, 0.0]);
    check_shape("blur = [1, 0.5, 0]", |it| it.x.abs() < 3.5, [0.0; 3], [1.0, 0.25, 0.0]);
}

#[test]
fn an_inherited_orbit_is_a_circle_and_is_finite_on_the_axis() {
    let scene = "emitter = [{ shape = 'ring', radius = 4, burst = 21, speed = 0, orbit = 1, position = [0, 5, 0] },
        { shape = 'line', end = [0, 9, 0], burst = 21, speed = 0, orbit = 1 }]\nforce = [{ kind = 'attractor', strength = 36 }]";
    with_defaults(scene, |simulation| {
        let particles = after(simulation, 500);
        assert_eq!(particles.len(), 42);
        for particle in &particles[..21] {
            let (offset, velocity) = (wide(particle.position) - DVec3::Y * 5.0, wide(particle.velocity));
            assert!((offset.length() - 4.0).abs() < 0.04 && offset.cross(velocity).distance(DVec3::Y * 12.0) < 1e-3);
        }
    });
}

#[test]
fn bursts_repeat_on_time_each_in_its_own_place_with_its_own_rays() {
    let scene =
        "[[emitter]]\nburst = 500\nstart = 0.5\nevery = 0.125\nduration = 0.5\nscatter = 100\nrays = 7\nspeed = 1";
    with_defaults(scene, |simulation| {
        let live: Vec<u64> = (0..90).map(|_| simulation.frame(&mut NoSink).unwrap().live).collect();
        assert_eq!(Vec::from_iter((1..90).filter(|&step| live[step] > live[step - 1])), [30, 37, 45, 52]);
        let particles = after(simulation, 0);
        assert_eq!(HashSet::<_>::from_iter(particles.iter().map(|it| it.velocity.map(f32::to_bits))).len(), 4 * 7);
        let places = Vec::from_iter(particles.iter().step_by(500).map(|it| wide(it.position)));
        assert!(places.windows(2).all(|pair| pair[0].distance(pair[1]) > 3.0 && pair[0].abs().max_element() < 51.0));
    });
}

#[test]
fn the_natural_capacity_holds_repeated_bursts() {
    with_defaults("[[emitter]]\nburst = 100\nevery = 0.3\nlife = [0.6, 0.61]", |simulation| {
        assert_eq!((0..300).map(|_| simulation.frame(&mut NoSink).unwrap().dropped).max(), Some(0));
    });
}

#[test]
fn a_lattice_has_one_particle_in_the_middle_of_each_cell() {
    for (extent, cells) in [([4.0, 3.0, 5.0], [4, 3, 5]), ([6.0, 0.0, 7.0], [6, 1, 7])] {
        let count: usize = cells.iter().product();
        with_defaults(
            &format!("[[emitter]]\nshape = 'lattice'\nextent = {extent:?}\nburst = {count}\nspeed = 0"),
            |simulation| {
                let particles = after(simulation, 1);
                assert_eq!(particles.len(), count);
                for (index, particle) in particles.iter().enumerate() {
                    let cell = [index % cells[0], index / (cells[0] * cells[2]), index / cells[0] % cells[2]];
                    let expected = [0, 1, 2].map(|axis| cell[axis] as f32 - (cells[axis] - 1) as f32 / 2.0);
                    assert!(wide(particle.position).distance(wide(expected)) < 1e-6, "{particle:?}");
                }
            },
        );
    }
}
