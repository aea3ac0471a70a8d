//! Water comes to rest at any scale, in as many substeps as that takes.

use stridelab_sim::{MAX_SUBSTEPS, SimError};

use super::*;

/// A cube of `side`³ particles in a square tank of this width, whose depth it fills `layers` high.
fn tank(width: f64, side: u32, layers: u32, more_forces: &str) -> String {
    let (spacing, half) = (width / f64::from(side), width / 2.0);
    let (depth, burst) = (spacing * f64::from(layers), side * side * layers);
    format!(
        "emitter = [{{ shape = 'lattice', position = [0, {}, 0], extent = [{width}, {depth}, {width}], burst = {burst}, blur = {}, speed = 0 }}]
        force = [{more_forces} {{ kind = 'fluid', radius = {} }}, {{ kind = 'gravity' }}]
        collider = [
            {{ bounce = 0 }},
            {{ point = [-{half}, 0, 0], normal = [1, 0, 0] }}, {{ point = [{half}, 0, 0], normal = [-1, 0, 0] }},
            {{ point = [0, 0, -{half}], normal = [0, 0, 1] }}, {{ point = [0, 0, {half}], normal = [0, 0, -1] }},
        ]",
        depth / 2.0,
        spacing / 40.0,
        2.0 * spacing
    )
}

#[test]
fn water_from_ten_centimetres_to_a_hundred_metres_deep_comes_to_rest() {
    for depth in [0.1, 1.0, 10.0, 100.0] {
        let mut simulation = start(&tank(depth / 6.0, 4, 24, ""), "threads=1 sort=none");
        let frames = (3000 / simulation.substeps() as usize).min(1500);
        let particles = after(&mut simulation, frames);
        let top = particles.iter().map(|particle| f64::from(particle.position[1])).fold(0.0, f64::max);
        let speed = particles.iter().map(|particle| wide(particle.velocity).length()).sum::<f64>() / 384.0;
        assert!(particles.len() == 384 && (0.85..1.06).contains(&(top / depth)), "{top} m of {depth}");
        // Against the speed of a fall from the top.
        assert!(speed < 0.02 * (2.0 * 9.8 * depth).sqrt(), "{speed} m/s at {depth} m");
    }
}

#[test]
fn more_particles_take_more_substeps_and_too_many_are_refused_with_what_to_change() {
    let scene = Arc::new(Scene::parse("test", &tank(4.0, 20, 10, "")).unwrap());
    let substeps = |scene: &Arc<Scene>, words| {
        Simulation::new(scene.clone(), settings(words), Size::default(), &Budget::unlimited()).map(|it| it.substeps())
    };
    // 9.8 × 2 m / (1,800 × radius² × 0.08) is 0.85 for a radius of 0.4 m, 3.4 for 0.2 m and 13.6 for 0.1 m.
    assert_eq!(["", "particles=32k", "particles=256k"].map(|words| substeps(&scene, words).unwrap()), [1, 2, 4]);
    assert_eq!(substeps(&Arc::new(open("splash")), "").unwrap(), 1);
    let error =
        substeps(&Arc::new(Scene::parse("test", &tank(0.001, 20, 10, "")).unwrap()), "particles=32k").unwrap_err();
    assert!(
        matches!(error, SimError::TooManySubsteps { most: MAX_SUBSTEPS, .. }) && error.to_string().contains("`radius`")
    );
}

#[test]
fn a_flock_past_the_limit_is_refused_before_any_memory_is_taken() {
    let made =
        Simulation::new(Arc::new(open("flock")), settings("particles=501M"), Size::default(), &Budget::unlimited());
    assert!(matches!(made, Err(SimError::TooManyInteracting { most: 500_000_000, .. })));
}

#[test]
fn a_flock_of_no_strength_leaves_a_fluid_as_it_is() {
    let checksum = |more_forces: &str| {
        let mut simulation = start(&tank(1.0, 8, 8, more_forces), "");
        after(&mut simulation, 10);
        simulation.checksum()
    };
    for radius in [0.01, 1.0, 50.0] {
        let flock = format!("{{ kind = 'flock', radius = {radius}, separation = 0, alignment = 0, cohesion = 0 }},");
        assert_eq!(checksum(&flock), checksum(""), "{radius}");
    }
}

#[test]
fn substeps_keep_rates_lives_and_gravity_and_give_the_same_bits_in_every_setting() {
    // So small a fluid needs substeps, and no two of these particles are within its radius.
    let scene = "warmup = 0
        emitter = [{ rate = 1000, life = 0.25, position = [0, 9, 0], direction = [1, 0, 0], spread = 0, speed = 10 }]
        force = [{ kind = 'fluid', radius = 0.002 }, { kind = 'gravity' }]
        collider = [{}, { point = [2, 0, 0], normal = [-1, 0, 0], kill = true }]";
    let mut expected = None;
    for words in ["", "expiry=heap passes=fused", "expiry=buckets deletion=swap order=cell layout=aos kernel=scalar"] {
        let mut simulation = start(scene, words);
        let particles = after(&mut simulation, 30);
        assert!(simulation.substeps() > 4 && particles.len().abs_diff(200) <= 1, "{}", particles.len());
        for Particle { position: [x, y, _], age, .. } in particles {
            assert!((x - 10.0 * age).abs() < 1e-4 && (y - 9.0 + 4.9 * age * age).abs() < 4e-3, "{x} {y} at {age}");
        }
        assert_eq!(simulation.checksum(), *expected.get_or_insert(simulation.checksum()), "{words}");
    }
}

#[test]
fn an_endless_tap_gets_more_substeps_as_its_water_deepens_and_a_fork_goes_on_alike() {
    let scene = tank(0.2, 1, 1, "").replace("shape = 'lattice'", "shape = 'box', rate = 4").replace("burst = 1,", "");
    let mut simulation = start(&scene, "threads=1 sort=none");
    let at_first = simulation.substeps();
    after(&mut simulation, 700);
    let mut fork = simulation.fork(settings("layout=soa deletion=swap order=cell threads=2")).unwrap();
    assert_eq!([&mut simulation, &mut fork].map(|it| after(it, 620).len()), [88; 2]);
    assert!(simulation.substeps() > at_first && fork.checksum() == simulation.checksum());
}

#[test]
fn particles_in_one_place_give_the_same_bits_whichever_slots_they_have() {
    // The short-lived ones shuffle the slots. The others are a crowd, and differ only in their colours and lives.
    let scene = "emitter = [
            { burst = 200, life = [0.02, 0.1], position = [9, 1, 0] },
            { burst = 150, speed = 0, start = 0.05, position = [0, 0.1, 0], life = [0.2, 2], color = ['#000000', '#ffffff'] },
        ]
        force = [{ kind = 'fluid' }, { kind = 'gravity' }]\ncollider = [{ bounce = 0 }]";
    let checksums = ["", "deletion=swap", "deletion=shift order=cell"].map(|words| {
        let mut simulation = start(scene, words);
        after(&mut simulation, 60);
        simulation.checksum()
    });
    assert_eq!(checksums, [checksums[0]; 3]);
}
