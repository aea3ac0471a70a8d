//! The simulation, against values worked out in `f64` and against itself.
#![cfg(feature = "sim")]

mod adjusting;
mod capacity;
mod clouds;
mod colliders;
mod determinism;
mod emitters;
mod energy;
mod failures;
mod fields;
mod fluids;
mod light;
mod looks;
mod neighbours;
mod physics;
mod touch;
mod traffic;

use std::sync::Arc;
use stridelab_assets as built_in;

use glam::{DVec3, Vec3};
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::settings::{Key, Settings};
use stridelab_sim::{NoSink, Particle, Simulation, Size};
use stridelab_simd::Isa;

/// A built-in name or a path.
fn open(name: &str) -> Scene {
    Scene::open(name, built_in::SCENES).unwrap()
}

fn settings(words: &str) -> Settings {
    let pairs = words.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.fold(Settings::default(), |settings, (key, value)| {
        settings.with(Key::named(key).unwrap().parse(value).unwrap())
    })
}

fn start(scene: &str, words: &str) -> Simulation {
    let scene = Arc::new(Scene::parse("test", scene).unwrap());
    Simulation::new(scene, settings(words), Size::default(), &Budget::unlimited()).unwrap()
}

fn on_every_kernel(scene: &str, settings: Settings, check: impl Fn(&mut Simulation)) {
    let scene = Arc::new(Scene::parse("test", scene).unwrap());
    for isa in Isa::available() {
        let settings = Settings { kernel: isa.kernel(), ..settings };
        check(&mut Simulation::new(scene.clone(), settings, Size::default(), &Budget::unlimited()).unwrap());
    }
}

fn after(simulation: &mut Simulation, frames: usize) -> Vec<Particle> {
    (0..frames).for_each(|_| _ = simulation.frame(&mut NoSink).unwrap());
    simulation.store().iter().map(|(_, particle)| particle).collect()
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn with_defaults(scene: &str, check: impl Fn(&mut Simulation)) {
    on_every_kernel(scene, Settings::default(), check);
}
