//! No collider and no fluid adds energy, and a perfect bounce loses none.

use fastrand::Rng;
use stridelab_scene::Force;

use super::*;

const QUICK: &str = "threads=1 sort=none";

/// In J/kg. Semi-implicit Euler keeps the velocity half a step behind the position, so this brings it level.
fn energy(simulation: &Simulation, particle: &Particle) -> f64 {
    let (position, mut acceleration, mut potential) = (wide(particle.position), DVec3::ZERO, 0.0);
    for force in &simulation.scene().forces {
        match *force {
            Force::Gravity { acceleration: gravity } => {
                (acceleration, potential) = (acceleration + gravity, potential - gravity.dot(position));
            }
            Force::Attractor { position: centre, strength } => {
                let distance = centre.distance(position);
                acceleration += (centre - position) * strength / distance.powi(3);
                potential -= strength / distance;
            }
            _ => unreachable!("no other force conserves energy"),
        }
    }
    let half_step = 1.0 / 120.0 / f64::from(simulation.substeps());
    (wide(particle.velocity) + acceleration * half_step).length_squared() / 2.0 + potential
}

fn energies_after(simulation: &mut Simulation, frames: usize) -> Vec<f64> {
    after(simulation, frames).iter().map(|particle| energy(simulation, particle)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A floor, and four walls that are `half` from the origin.
fn tank(half: f64, contact: &str) -> String {
    let walls = [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]]
        .map(|normal| format!("{{ point = {:?}, normal = {normal:?}, {contact} }},", normal.map(|it| -half * it)));
    format!("{}{{ {contact} }}", walls.concat())
}

#[test]
fn a_perfect_bounce_keeps_the_energy_on_a_floor_in_a_box_among_spheres_and_on_a_planet() {
    let (gravity, attractor) = ("{ kind = 'gravity' }", "{ kind = 'attractor', position = [0, 0, 0], strength = 60 }");
    let cases = [
        (gravity, "{ bounce = 1 }".to_owned()),
        (gravity, tank(2.0, "bounce = 1")),
        (gravity, "{ bounce = 1 }, { kind = 'sphere', position = [0.3, 0, 0], bounce = 1 }".to_owned()),
        (attractor, "{ kind = 'sphere', radius = 2, bounce = 1 }".to_owned()),
    ];
    for (force, colliders) in cases {
        let scene = format!(
            "emitter = [{{ shape = 'box', extent = 1, position = [0, 3, 0], burst = 64, spread = 180, speed = [0, 4] }}]
            force = [{force}]\ncollider = [{colliders}]"
        );
        let mut simulation = start(&scene, QUICK);
        let (first, last) = (energies_after(&mut simulation, 1), energies_after(&mut simulation, 3000));
        let gained = first.iter().zip(&last).map(|(first, last)| last - first).fold(0.0, f64::max);
        let lost = mean(&first) - mean(&last);
        assert!(gained < 0.05 && lost < 0.01 * mean(&first).abs(), "{gained} and {lost}: {scene}");
    }
}

#[test]
fn a_lively_bounce_leaves_its_square_of_the_height() {
    let scene = "emitter = [{ burst = 1, position = [0, 5, 0], speed = 0 }]
        force = [{ kind = 'gravity' }]\ncollider = [{ bounce = 0.8 }]";
    with_defaults(scene, |simulation| {
        let (before, bounced) = (energies_after(simulation, 1)[0], energies_after(simulation, 90)[0]);
        assert!((bounced / before - 0.64).abs() < 1e-4, "{bounced} of {before}");
        assert!(after(simulation, 900)[0].position[1].abs() < 1e-3);
    });
}

fn random_colliders(random: &mut Rng, count: u32) -> String {
    let colliders = (0..count).map(|_| {
        let bounce = random.choice([0.0, 0.25, 0.6, 0.61, 0.9, 1.0, 1.0, 1.0]).unwrap();
        let contact = format!("bounce = {bounce}, friction = {}", random.choice([0.0, 0.0, 0.0, 0.6]).unwrap());
        let [x, z] = [(); 2].map(|()| 4.0 * random.f64() - 2.0);
        match random.bool() {
            true => format!("{{ normal = [{x}, {}, {z}], {contact} }},", 0.05 + random.f64().powi(2)),
            false => {
                let (y, radius) = (3.0 * random.f64(), 0.2 + 1.5 * random.f64());
                format!("{{ kind = 'sphere', position = [{x}, {y}, {z}], radius = {radius}, {contact} }},")
            }
        }
    });
    colliders.collect()
}

#[test]
fn no_particle_gains_energy_among_random_colliders() {
    let mut random = Rng::with_seed(1);
    for _ in 0..60 {
        let (count, gravity) = (random.u32(2..10), random.choice([0.0, 2.0, 9.8, 9.8, 40.0]).unwrap());
        let scene = format!(
            "emitter = [{{ shape = 'box', extent = 3, position = [0, 4, 0], burst = 32, spread = 180, speed = [0, 12] }}]
            force = [{{ kind = 'gravity', acceleration = [0, -{gravity}, 0] }}]
            collider = [{}{{ point = [0, -0.5, 0], bounce = 1 }}]",
            random_colliders(&mut random, count)
        );
        let mut simulation = start(&scene, QUICK);
        // The first step brings out those that were born inside.
        let mut least = energies_after(&mut simulation, 1);
        for frame in 0..100 {
            for (least, energy) in least.iter_mut().zip(energies_after(&mut simulation, 6)) {
                // The step cannot resolve less than the energy of a few steps' fall from rest.
                let resolution = 4.0 * (gravity / 60f64).powi(2) + 2e-4 * least.abs() + 1e-6;
                assert!(energy <= *least + resolution, "{energy} after {least}, in frame {}: {scene}", 6 * frame);
                *least = least.min(energy);
            }
        }
    }
}

#[test]
fn what_is_born_deep_in_a_wall_is_not_thrown_out() {
    for bounce in [0.4, 1.0] {
        let scene = format!(
            "emitter = [{{ burst = 1, position = [0, -5, 0], speed = 0 }}]
            force = [{{ kind = 'gravity' }}]\ncollider = [{{ bounce = {bounce} }}]"
        );
        with_defaults(&scene, |simulation| assert!((0..30).all(|_| after(simulation, 1)[0].position[1].abs() < 0.01)));
    }
}

#[test]
fn a_particle_slides_down_a_narrow_groove_without_losing_energy() {
    for bounce in [0.0, 0.4, 1.0] {
        let scene = format!(
            "emitter = [{{ burst = 1, speed = 0 }}]\nforce = [{{ kind = 'gravity', acceleration = [0, -9.8, 1] }}]
            collider = [{{ normal = [1, 0.1, 0], bounce = {bounce} }}, {{ normal = [-1, 0.1, 0], bounce = {bounce} }}]"
        );
        with_defaults(&scene, |simulation| {
            let [.., speed] = after(simulation, 120)[0].velocity;
            assert!((speed - 2.0).abs() < 0.02, "{speed} m/s with a bounce of {bounce}");
        });
    }
}

#[test]
fn no_random_fluid_ever_has_more_energy_than_it_was_born_with() {
    let mut random = Rng::with_seed(2);
    for _ in 0..30 {
        let radius = random.choice([0.3, 1.0, 1.0, 5.0, 100.0]).unwrap();
        let (shape, side) = (random.choice(["lattice", "box"]).unwrap(), random.choice([0.3, 1.5, 3.0, 3.0]).unwrap());
        let speed = random.choice([0.0, 0.0, 3.0, 30.0]).unwrap() * f64::sqrt(radius);
        let (viscosity, bounce) =
            (random.choice([0.0, 0.0, 0.1, 1.0]).unwrap(), random.choice([0.0, 0.4, 1.0]).unwrap());
        let ball = format!(
            "{{ kind = 'sphere', position = [{}, 0, 0], radius = {}, bounce = {bounce} }},",
            2.0 * radius,
            0.4 * radius
        );
        let scene = format!(
            "emitter = [{{ shape = '{shape}', extent = {}, position = [0, {}, 0], burst = 216, spread = 180, speed = [0, {speed}] }}]
            force = [{{ kind = 'fluid', radius = {radius}, viscosity = {viscosity} }}, {{ kind = 'gravity' }}]
            collider = [{}{}]",
            side * radius,
            (side / 2.0 + random.choice([0.0, 2.0]).unwrap()) * radius,
            if random.bool() { &ball } else { "" },
            tank(random.choice([1.5, 2.5]).unwrap() * radius, &format!("bounce = {bounce}"))
        );
        let mut simulation = start(&scene, QUICK);
        let born_with = mean(&energies_after(&mut simulation, 1));
        for frame in 0..60 {
            let energy = mean(&energies_after(&mut simulation, 5));
            assert!(energy <= 1.01 * born_with, "{energy} after {born_with}, in frame {}: {scene}", 5 * frame);
        }
    }
}

#[test]
fn still_water_stays_still_however_large_its_particles() {
    for radius in [10.0, 100.0, 1e4] {
        let scene = format!(
            "emitter = [{{ shape = 'lattice', extent = {}, position = [0, {}, 0], burst = 216, speed = 0 }}]
            force = [{{ kind = 'fluid', radius = {radius} }}, {{ kind = 'gravity' }}]\ncollider = [{}]",
            3.0 * radius,
            1.5 * radius,
            tank(1.5 * radius, "bounce = 0.4")
        );
        let mut simulation = start(&scene, QUICK);
        for _ in 0..5 {
            let particles = after(&mut simulation, 60);
            let top = particles.iter().map(|it| f64::from(it.position[1])).fold(0.0, f64::max) / (3.0 * radius);
            // Against the speed of a fall from the top.
            let speed = mean(&Vec::from_iter(particles.iter().map(|it| wide(it.velocity).length())));
            let speed = speed / (2.0 * 9.8 * 3.0 * radius).sqrt();
            assert!((0.85..1.05).contains(&top) && speed < 0.05, "{top} and {speed} at {radius} m");
        }
    }
}

#[test]
fn a_jet_from_a_point_rises_no_higher_than_its_speed_takes_it_and_fills_its_volume() {
    let scene = format!(
        "warmup = 0\nemitter = [{{ rate = 100, duration = 4 }}]
        force = [{{ kind = 'fluid' }}, {{ kind = 'gravity' }}]\ncollider = [{}]",
        tank(2.5, "bounce = 0.4")
    );
    let mut simulation = start(&scene, QUICK);
    let heights = |particles: Vec<Particle>| Vec::from_iter(particles.iter().map(|it| f64::from(it.position[1])));
    let top = (0..60).flat_map(|_| heights(after(&mut simulation, 5))).fold(0.0, f64::max);
    // The fastest leaves at 11 m/s, which is good for 6.2 m.
    assert!((4.0..6.6).contains(&top), "{top} m");
    // 400 cubes of half a metre, over 25 m².
    let depth = 2.0 * mean(&heights(after(&mut simulation, 400)));
    assert!((depth - 2.0).abs() < 0.15, "{depth} m");
}
