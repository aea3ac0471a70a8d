//! Flocks and fluids, and the order in which their particles are stored.

use fastrand::Rng;
use stridelab_scene::{ParameterId, Part};
use stridelab_sim::cost::Stage;
use stridelab_sim::settings::Setting;

use super::*;

/// Both forces, births and deaths, and a point from which more are born than may act.
const CHURN: &str = "warmup = 0
    emitter = [
        { shape = 'box', extent = 5, rate = 6007, life = [0.05, 0.3], spread = 180, speed = [0, 20] },
        { burst = 150, spread = 180, speed = [0, 3] },
    ]
    force = [{ kind = 'flock', speed = 5 }, { kind = 'fluid', radius = 0.7 }, { kind = 'gravity' }]
    collider = [{ point = [0, -2, 0] }]";

#[test]
fn every_layout_order_deletion_kernel_and_thread_count_gives_the_same_bits_through_switches() {
    let finish = |mut simulation: Simulation, switches: &[Setting]| {
        after(&mut simulation, 12);
        for &setting in switches {
            simulation.switch(setting).unwrap();
            after(&mut simulation, 2);
        }
        after(&mut simulation, 10 - 2 * switches.len());
        simulation.checksum().to_string()
    };
    let expected = finish(start(CHURN, ""), &[]);
    assert_eq!(expected, "600a21ba08c0292d", "the same on every platform");
    let kernels = Isa::available().map(|isa| Setting::Kernel(isa.kernel())).collect();
    let threads = ["1", "3"].map(|text| Key::Threads.parse(text).unwrap()).to_vec();
    let (free, mut random) =
        ([Key::Layout.choices(), Key::Order.choices(), Key::Deletion.choices(), kernels, threads], Rng::with_seed(4));
    for layout in &free[0] {
        for order in &free[1] {
            for deletion in &free[2] {
                let [kernel, threads] = [3, 4].map(|key| *random.choice(&free[key]).unwrap());
                let words =
                    format!("layout={layout} order={order} deletion={deletion} kernel={kernel} threads={threads}");
                let switches = Vec::from_iter(free.iter().map(|values| *random.choice(values).unwrap()));
                assert_eq!(finish(start(CHURN, &words), &switches), expected, "{words}, then {switches:?}");
            }
        }
    }
}

#[test]
fn a_flock_steers_as_its_three_rules_say() {
    let scene = "emitter = [{ shape = 'box', extent = 6, burst = 600, spread = 180 }]
        force = [{ kind = 'flock', radius = 1.5, separation = 3, alignment = 0.8, cohesion = 7, speed = 4 }]";
    with_defaults(scene, |simulation| {
        let (before, stepped) = (after(simulation, 1), after(simulation, 1));
        for (own, stepped) in before.iter().zip(stepped) {
            let (mut weights, mut steering, mut push, velocity) = (0.0, DVec3::ZERO, DVec3::ZERO, wide(own.velocity));
            for other in &before {
                let offset = (wide(other.position) - wide(own.position)) / 1.5;
                let weight = (1.0 - offset.length_squared()).max(0.0);
                weights += weight;
                steering += weight
                    * ((wide(other.velocity) - velocity) * (1.0 - 0.2f64.powf(1.0 / 60.0)) + offset * 7.0 / 60.0);
                push -= weight * weight * offset * 3.0 / 60.0 / (0.64 / 5f64.sqrt());
            }
            let cruising = (velocity.normalize() * 4.0 - velocity) * (1.0 - 0.2f64.powf(1.0 / 60.0));
            assert!(wide(stepped.velocity).distance(velocity + steering / weights + push + cruising) < 1e-4);
        }
    });
}

#[test]
fn a_flock_keeps_a_shared_velocity_and_evens_out_others_at_any_scale() {
    for (radius, speed) in [(100.0, 0.05), (1e4, 1e-6), (1e-3, 500.0)] {
        let birds = |direction| {
            format!(
                "{{ shape = 'sphere', radius = {}, burst = 25, direction = {direction}, spread = 0, speed = {speed} }}",
                radius / 8.0
            )
        };
        let flock = |first, second| {
            let force =
                format!("{{ kind = 'flock', radius = {radius}, separation = 0, alignment = 0.9, cohesion = 0 }}");
            let scene = format!("emitter = [{}, {}]\nforce = [{force}]", birds(first), birds(second));
            after(&mut start(&scene, "threads=1"), 300)
        };
        assert!(flock("[1, 0, 0]", "[1, 0, 0]").iter().all(|bird| bird.velocity == [speed as f32, 0.0, 0.0]));
        if speed < radius {
            let mean = DVec3::new(0.5, 0.5, 0.0) * speed;
            assert!(
                flock("[1, 0, 0]", "[0, 1, 0]").iter().all(|bird| wide(bird.velocity).distance(mean) < 0.01 * speed)
            );
        }
    }
}

#[test]
fn a_fluid_at_rest_keeps_its_volume_and_gains_no_energy_in_a_minute() {
    // As deep as `splash`, in a narrow tank. Drag brings it to rest, and is then taken off so that it hides no gain.
    let scene = "emitter = [{ shape = 'lattice', position = [0, 9.425, 0], extent = [3.25, 18.85, 3.25], burst = 725, blur = 0.03, speed = 0 }]
        force = [{ kind = 'fluid', radius = 1.3 }, { kind = 'gravity', acceleration = [0, -4.9, 0] }, { kind = 'drag', strength = 0.9 }]
        collider = [
            { bounce = 0 },
            { point = [-1.625, 0, 0], normal = [1, 0, 0], bounce = 0 }, { point = [1.625, 0, 0], normal = [-1, 0, 0], bounce = 0 },
            { point = [0, 0, -1.625], normal = [0, 0, 1], bounce = 0 }, { point = [0, 0, 1.625], normal = [0, 0, -1], bounce = 0 },
        ]";
    let mut simulation = start(scene, "threads=1 sort=none");
    let mean = |particles: &[Particle], of: fn(&Particle) -> f64| particles.iter().map(of).sum::<f64>() / 725.0;
    let energy =
        |particle: &Particle| 4.9 * f64::from(particle.position[1]) + wide(particle.velocity).length_squared() / 2.0;
    let at_rest = mean(&after(&mut simulation, 900), energy);
    let without_drag = simulation.scene().adjusted(ParameterId { part: Part::Force(1), key: "strength" }, 0.0);
    simulation.adjust(Arc::new(without_drag.unwrap())).unwrap();
    for _ in 0..12 {
        let particles = after(&mut simulation, 300);
        let volume = 2.0 * mean(&particles, |particle| particle.position[1].into()) * 3.25 * 3.25;
        assert!((volume / (725.0 * 0.65f64.powi(3)) - 1.0).abs() < 0.05, "{volume} m³");
        assert!(mean(&particles, energy) <= at_rest * 1.001, "{} against {at_rest}", mean(&particles, energy));
        assert!(mean(&particles, |particle| wide(particle.velocity).length()) < 0.1);
    }
}

#[test]
fn the_order_of_cells_brings_neighbours_together_and_birth_order_comes_back() {
    let scene = "emitter = [{ shape = 'box', extent = 20, burst = 30_000, speed = 0 }]\nforce = [{ kind = 'flock' }]";
    let mut simulation = start(scene, "");
    let gap = |particles: Vec<Particle>| {
        particles.windows(2).map(|pair| wide(pair[0].position).distance(wide(pair[1].position))).sum::<f64>() / 30_000.0
    };
    let handles = |simulation: &Simulation| Vec::from_iter(simulation.store().iter().map(|(handle, _)| handle));
    assert!(gap(after(&mut simulation, 2)) > 10.0);
    let (by_birth, earlier_particles) = (handles(&simulation), after(&mut simulation, 0));

    simulation.switch(Key::Order.parse("cell").unwrap()).unwrap();
    let times = simulation.frame(&mut NoSink).unwrap().times;
    assert!([Stage::Grid, Stage::Reorder, Stage::Interact].into_iter().all(|stage| times.get(stage).is_some()));
    assert!(gap(after(&mut simulation, 1)) < 1.5);
    for (&handle, earlier) in by_birth.iter().zip(earlier_particles) {
        assert!(wide(simulation.store().get(handle).unwrap().position).distance(wide(earlier.position)) < 0.1);
    }

    assert_eq!(handles(&simulation.fork(settings("")).unwrap()), by_birth);
    simulation.switch(Key::Order.parse("birth").unwrap()).unwrap();
    assert!(simulation.frame(&mut NoSink).unwrap().times.get(Stage::Reorder).is_none());
    assert_eq!(handles(&simulation), by_birth);
}

#[test]
fn a_scene_names_its_opening_settings_and_what_is_given_wins() {
    let scene = |table: &str| Scene::parse("s.toml", &format!("[[emitter]]\nburst = 1\n[settings]\n{table}")).unwrap();
    let named = scene("Order = 'Cell'\nblock_size = '64KiB'\nthreads = 3");
    let opening = Settings::opening(&named, &[Key::Threads.parse("all").unwrap()]);
    assert_eq!(opening, Ok(settings("order=cell block-size=64KiB")));
    for (table, complaint) in
        [("order = 'tidy'", "`tidy` is not a value of `order`"), ("odrer = 1", "`odrer` is not a setting")]
    {
        let error = Settings::opening(&scene(table), &[]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("s.toml, line 4: {complaint}")), "{error}");
    }
}
