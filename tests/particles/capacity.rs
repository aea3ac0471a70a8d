//! Under `capacity=auto` no birth is dropped, and what does stop one is counted by its cause.

use fastrand::Rng;
use stridelab::Allocation;
use stridelab_sim::SimError;
use strum::VariantArray;

use super::*;

#[test]
fn an_endless_emitter_outgrows_its_first_capacity_under_every_allocation() {
    let checksums = Vec::from_iter(Allocation::VARIANTS.iter().map(|allocation| {
        let words = format!("allocation={allocation} block-size=16KiB threads=1 sort=none");
        let mut simulation = start("warmup = 0\n[[emitter]]\nrate = 120", &words);
        let first = after(&mut simulation, 1)[0];
        let (handle, _) = simulation.store().iter().next().unwrap();
        assert_eq!((after(&mut simulation, 2999).len(), simulation.counts().dropped), (6000, 0), "{allocation}");
        assert_eq!(simulation.store().get(handle).unwrap().velocity, first.velocity);
        simulation.checksum()
    }));
    assert!(checksums.iter().all(|checksum| *checksum == checksums[0]));
}

#[test]
fn random_scenes_have_the_particles_that_they_would_have_with_room_to_spare() {
    let mut random = Rng::with_seed(30);
    for _ in 0..40 {
        let emitters = (0..random.u32(1..4)).map(|_| {
            let life = [String::new(), format!("life = [0, {}]", 3.0 * random.f64()), "life = 0.03".into()];
            let repeats = [String::new(), format!("every = {}", 0.017 + random.f64().powi(3))];
            let (life, repeats) = (random.choice(life).unwrap(), random.choice(repeats).unwrap());
            format!("[[emitter]]\nrate = {}\nburst = {}\n{life}\n{repeats}\n", random.u32(0..60), random.u32(1..9))
        });
        let scene = String::from_iter(emitters.collect::<Vec<_>>());
        let particles = random.choice(["scene", "7", "90"]).unwrap();
        let [automatic, roomy] = ["auto", "1M"].map(|capacity| {
            let mut simulation =
                start(&scene, &format!("particles={particles} capacity={capacity} threads=1 sort=none"));
            after(&mut simulation, 800);
            (simulation.checksum(), simulation.counts().dropped)
        });
        assert_eq!(automatic, (roomy.0, 0), "{particles} of {scene}");
    }
}

#[test]
fn a_planned_run_has_its_capacity_from_the_start_unless_a_collider_may_make_that_needless() {
    let planned = |colliders: &str, frames| {
        let scene = Arc::new(Scene::parse("test", &format!("[[emitter]]\nrate = 6000\n{colliders}")).unwrap());
        Simulation::for_frames(scene, settings("threads=1"), frames, Size::default(), &Budget::new(64 << 20))
    };
    assert!(planned("", 3000).unwrap().store().capacity() >= 300_000);
    assert!(matches!(planned("", 1_000_000), Err(SimError::TooMany(_))));
    assert!(planned("[[collider]]\nkill = true", 1_000_000).is_ok());
}

#[test]
fn a_budget_that_runs_out_stops_the_frame_and_drops_nothing() {
    let scene = Arc::new(Scene::parse("test", "warmup = 0\n[[emitter]]\nrate = 600").unwrap());
    let budget = Budget::new(3 << 20);
    let mut simulation = Simulation::new(scene, settings("threads=1 sort=none"), Size::default(), &budget).unwrap();
    let error = (0..9000).find_map(|_| simulation.frame(&mut NoSink).err()).unwrap();
    assert!(error.to_string().contains("memory budget") && simulation.clock() > 700, "{error}");
    assert_eq!((simulation.counts().live, simulation.counts().dropped), (10 * u64::from(simulation.clock()), 0));
}

#[test]
fn births_for_which_the_colliders_leave_no_room_are_counted_and_killed_ones_are_not() {
    let cube = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
        .map(|normal| format!("{{ point = {:?}, normal = {normal:?} }},", normal.map(|it| -it)));
    let cases = [
        ("{}, { point = [0, -1, 0], normal = [0, -1, 0] }".to_owned(), 21),
        (cube.concat() + "{ kind = 'sphere', radius = 2 }", 21),
        ("{ point = [0, 9, 0], kill = true }".to_owned(), 0),
    ];
    for (colliders, without_room) in cases {
        for words in ["", "passes=fused layout=aos"] {
            on_every_kernel(
                &format!("emitter = [{{ burst = 21 }}]\ncollider = [{colliders}]"),
                settings(words),
                |it| {
                    let cost = it.frame(&mut NoSink).unwrap();
                    assert_eq!(
                        (cost.live, cost.dropped, cost.without_room),
                        (0, without_room, without_room),
                        "{colliders}"
                    );
                    assert_eq!(cost.warnings().any(|it| it.starts_with("21 births found no room")), without_room > 0);
                },
            );
        }
    }
}
