//! No step leaves a particle inside a collider, or carries it through one.

use fastrand::Rng;
use stridelab_scene::Solid;

use super::*;

/// How far the deepest particle is inside any collider.
fn deepest(simulation: &Simulation, particles: &[Particle]) -> f64 {
    let depths = particles.iter().flat_map(|particle| {
        simulation.scene().colliders.iter().map(|collider| match collider.solid {
            Solid::Plane { point, normal } => normal.dot(point - wide(particle.position)),
            Solid::Sphere { position, radius } => radius - position.distance(wide(particle.position)),
        })
    });
    depths.fold(0.0, f64::max)
}

/// Checks after each frame that all `count` particles are alive and outside, and returns the last of them.
fn stay_outside(simulation: &mut Simulation, count: usize, frames: usize) -> Vec<Particle> {
    for frame in 0..frames {
        let particles = after(simulation, 1);
        let (depth, colliders) = (deepest(simulation, &particles), &simulation.scene().colliders);
        assert!(
            depth < 1e-4 && particles.len() == count,
            "{} {depth} m in frame {frame}: {colliders:?}",
            particles.len()
        );
    }
    after(simulation, 0)
}

#[test]
fn a_particle_comes_to_rest_at_the_tip_of_a_narrow_v_or_funnel() {
    for (slope, bounce) in [(0.03, 0.4), (0.001, 0.0), (0.3, 0.8)] {
        let planes = ["1, {}, 0", "-1, {}, 0", "0, {}, 1", "0, {}, -1"]
            .map(|normal| format!("{{ normal = [{}], bounce = {bounce} }}", normal.replace("{}", &slope.to_string())));
        for planes in [&planes[..2], &planes] {
            let scene = format!(
                "emitter = [{{ position = [0.001, 3, 0], burst = 1, speed = 0 }}]
                force = [{{ kind = 'gravity' }}]\ncollider = [{}]",
                planes.join(",")
            );
            with_defaults(&scene, |simulation| {
                let particle = stay_outside(simulation, 1, 900)[0];
                assert!(wide(particle.position).length() < 0.02 && wide(particle.velocity).length() < 0.5, "{scene}");
            });
        }
    }
}

#[test]
fn nothing_passes_through_the_crease_of_two_spheres() {
    for speed in [0, 30, 3000] {
        let scene = format!(
            "emitter = [{{ shape = 'line', position = [-0.2, 2, 0], end = [0.2, 2, 0], burst = 50, direction = [0, -1, 0], spread = 0, speed = {speed} }}]
            force = [{{ kind = 'gravity' }}]
            collider = [
                {{ kind = 'sphere', position = [-0.999, 0, 0], bounce = 0 }},
                {{ kind = 'sphere', position = [0.999, 0, 0], bounce = 0 }},
            ]"
        );
        with_defaults(&scene, |simulation| {
            let particles = stay_outside(simulation, 50, 200);
            assert!(particles.iter().all(|it| it.position[1] > 0.0 || it.position[0].abs() > 1.0), "{speed}");
        });
    }
}

#[test]
fn what_is_born_inside_comes_out_nearby_or_is_killed() {
    let born = "emitter = [{ shape = 'lattice', extent = 0.9, burst = 125, speed = 0 }]";
    let solids = [
        "{ kind = 'sphere' }",
        "{ point = [0, 1, 0] }",
        "{ kind = 'sphere', position = [0.1, 0, 0] }, { kind = 'sphere', position = [-0.1, 0, 0] }",
        "{ kind = 'sphere', position = [0, 0.1, 0] }, { point = [0, -0.6, 0] }",
    ];
    for solids in solids {
        with_defaults(&format!("{born}\ncollider = [{solids}]"), |simulation| {
            assert!(stay_outside(simulation, 125, 2).iter().all(|it| wide(it.position).length() < 1.3), "{solids}");
        });
        let killers = solids.replace(" }", ", kill = true }");
        with_defaults(&format!("{born}\ncollider = [{killers}]"), |it| assert_eq!(after(it, 1).len(), 0, "{killers}"));
    }
}

#[test]
fn an_emitter_on_a_killing_surface_loses_nothing_even_under_strong_drag() {
    for killer in ["{ kill = true }", "{ kind = 'sphere', position = [0, -1, 0], kill = true }"] {
        let scene = format!(
            "warmup = 0\nemitter = [{{ rate = 60 }}]\nforce = [{{ kind = 'drag', strength = 0.99 }}]\ncollider = [{killer}]"
        );
        with_defaults(&scene, |simulation| {
            let particles = after(simulation, 30);
            assert!(particles.len() == 30 && deepest(simulation, &particles) < 1e-4);
        });
    }
}

#[test]
fn random_heaps_of_colliders_hold_everything_out_with_the_same_bits_on_every_kernel() {
    let mut random = Rng::with_seed(7);
    for _ in 0..40 {
        let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
        let colliders = Vec::from_iter((0..9).map(|number| {
            let [x, y, z] = [(); 3].map(|()| between(-2.0, 2.0));
            let contact = format!("bounce = {}, friction = {}", between(0.0, 1.0), number % 2);
            match number % 3 {
                0 => format!("{{ point = [0, -3, 0], normal = [{x}, {}, {z}], {contact} }}", between(0.01, 1.0)),
                _ => format!(
                    "{{ kind = 'sphere', position = [{x}, {y}, {z}], radius = {}, {contact} }}",
                    between(0.1, 2.0)
                ),
            }
        }));
        let scene = format!(
            "emitter = [{{ shape = 'box', extent = 5, burst = 101, spread = 180, speed = [0, 60] }}]
            force = [{{ kind = 'gravity' }}, {{ kind = 'drag', strength = 0.9 }}]\ncollider = [{}]",
            colliders.join(",")
        );
        let first = std::cell::OnceCell::new();
        on_every_kernel(&scene, settings("threads=1 sort=none"), |simulation| {
            stay_outside(simulation, 101, 60);
            assert_eq!(simulation.checksum(), *first.get_or_init(|| simulation.checksum()));
        });
    }
}
