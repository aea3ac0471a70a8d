//! Changing a scene's numbers while its particles fly.

use stridelab_scene::{ParameterId, Part};
use stridelab_sim::SimError;

use super::*;

const SCENE: &str = "warmup = 0\n[[emitter]]\nrate = 600\nlife = 1\n[[force]]\nkind = 'gravity'";
const GRAVITY: ParameterId = ParameterId { part: Part::Force(0), key: "acceleration" };
const RATE: ParameterId = ParameterId { part: Part::Emitter(0), key: "rate" };

fn running(words: &str, budget: &Budget) -> Simulation {
    let scene = Arc::new(Scene::parse("test", SCENE).unwrap());
    let mut simulation = Simulation::new(scene, settings(words), Size::default(), budget).unwrap();
    after(&mut simulation, 30);
    simulation
}

fn adjust(simulation: &mut Simulation, id: ParameterId, value: f64) -> Result<(), SimError> {
    let scene = simulation.scene().adjusted(id, value).unwrap();
    simulation.adjust(Arc::new(scene))
}

#[test]
fn a_force_acts_on_the_particles_that_are_there() {
    let mut simulation = running("", &Budget::unlimited());
    let (handle, before) = simulation.store().iter().next().unwrap();
    adjust(&mut simulation, GRAVITY, 30.0).unwrap();
    after(&mut simulation, 1);
    let gained = simulation.store().get(handle).unwrap().velocity[1] - before.velocity[1];
    assert!((gained - 0.5).abs() < 1e-5, "{gained}");
}

#[test]
fn a_higher_rate_keeps_the_particles_and_drops_no_birth_under_any_settings() {
    let outcomes = ["", "layout=soa deletion=swap expiry=heap allocation=fixed"].map(|words| {
        let mut simulation = running(words, &Budget::unlimited());
        let before = simulation.checksum();
        let (handle, particle) = simulation.store().iter().next().unwrap();
        adjust(&mut simulation, RATE, 6000.0).unwrap();
        assert_eq!((simulation.checksum(), simulation.store().get(handle)), (before, Some(particle)));
        assert!(after(&mut simulation, 90).len().abs_diff(6000) <= 1 && simulation.counts().dropped == 0);
        simulation.checksum()
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn a_rate_that_memory_cannot_hold_changes_nothing() {
    let [mut refused, mut untouched] = [(); 2].map(|()| running("threads=1", &Budget::new(64 << 20)));
    assert!(adjust(&mut refused, RATE, 2e6).is_err());
    assert_eq!(after(&mut refused, 5), after(&mut untouched, 5));
}
