//! Feeds the parser that `FORMAT` names, and then uses what it accepted. `scripts/fuzz` runs it.
#![no_main]

use std::sync::{Arc, LazyLock};

use stridelab_advise::Subject;
use stridelab_lab::experiment::Experiment;
use stridelab_lab::recording::{Recording, Summary};
use stridelab_memory::Budget;
use stridelab_lab::recording::document::{Named, self};
use stridelab_input::toml_file::BuiltIn;
use stridelab_scene::{Cloud, Loading, Scene};
use stridelab_sim::settings::{Capacity, Settings, Threads};
use stridelab_sim::{NoSink, Simulation, Size};

static FORMAT: LazyLock<String> = LazyLock::new(|| std::env::var("FORMAT").expect("FORMAT names a parser"));

fn run(scene: Scene) {
    let settings = Settings { capacity: Capacity(Some(64)), threads: Threads(Some(1)), ..Settings::default() };
    let mut simulation = match Simulation::new(Arc::new(scene), settings, Size::default(), &Budget::unlimited()) {
        Err(stridelab_sim::SimError::TooManySubsteps { .. }) => return,
        started => started.unwrap(),
    };
    for _ in 0..3 {
        simulation.frame(&mut NoSink).unwrap();
    }
    assert!(simulation.store().iter().all(|(_, particle)| particle.position.iter().all(|at| at.is_finite())));
}

fn report(recording: Recording) {
    let document = document::document(&[Named { name: "fuzz".into(), summary: Summary::of(&recording), recording }]);
    assert!(!document.to_text().is_empty() && !document.to_html(stridelab_lab::timers::about).contains("<script"));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match FORMAT.as_str() {
        "scene" => Scene::parse("fuzz", &text).into_iter().for_each(run),
        "struct" => drop(Subject::parse("fuzz", &text)),
        "experiment" => drop(Experiment::parse("fuzz", &text, &[BuiltIn { name: "fountain", text: "[[emitter]]\nrate = 9" }])),
        "recording" => Recording::parse(&text).into_iter().for_each(report),
        "cloud" => {
            let mut loading = Loading { budget: &Budget::new(256 << 20), progress: &mut |_, _| true, built_in: &[] };
            for point in Cloud::read(bytes, bytes.len() as u64, Default::default(), &mut loading).iter().flat_map(Cloud::points) {
                assert!(point.position.iter().all(|at| at.is_finite()));
            }
        }
        other => panic!("there is no parser of {other}"),
    }
});
