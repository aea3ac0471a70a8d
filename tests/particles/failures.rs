//! A frame happens whole or not at all, and a run that is accepted finishes.

use std::sync::Arc;

use stridelab::MemoryError;
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::cost::Times;
use stridelab_sim::settings::{Key, Settings};
use stridelab_sim::{
    Destination, DrawRecord, NoSink, Picture, Request, Setup, SimError, Simulation, Sink, Size, admit,
};

use crate::settings;

/// Grows throughout, with deaths in every frame.
const GROWING: &str = "warmup = 4
    emitter = [{ rate = 150_000, life = [0.02, 0.4], spread = 40 }, { rate = 90_000, duration = 0.3 }]";
const FRAMES: usize = 24;

fn start(settings: Settings, budget: &Budget) -> Simulation {
    Simulation::new(Arc::new(Scene::parse("growing", GROWING).unwrap()), settings, Size::default(), budget).unwrap()
}

fn step(simulation: &mut Simulation) -> Result<(), SimError> {
    if simulation.warmup_left() > 0 { simulation.warm_up_step() } else { simulation.frame(&mut NoSink).map(drop) }
}

/// Each frame starts with no memory to spare, and gets just what it was refused, so every allocation fails once.
#[test]
fn a_frame_that_runs_out_of_memory_anywhere_changes_nothing_and_can_be_retried() {
    let choices = [
        "allocation=fixed expiry=buckets",
        "layout=soa allocation=doubling expiry=heap deletion=swap sort=stable occupancy=60%",
        "allocation=geometric expiry=tree deletion=shift sort=radix-textbook passes=fused lookups=50",
        "allocation=reserve layout=hot-cold block-size=16KiB sort=unstable",
    ];
    for words in choices {
        let (budget, settings) = (Budget::new(1 << 30), settings(words));
        let (mut squeezed, mut free) = (start(settings, &budget), start(settings, &Budget::unlimited()));
        let (mut hog, mut failures) = (budget.lease(), 0);
        for _ in 0..FRAMES {
            hog.resize(hog.bytes() + budget.limit_bytes() - budget.used_bytes()).unwrap();
            while let Err(error) = step(&mut squeezed) {
                let (SimError::Memory(cause) | SimError::Store(stridelab::Error::Memory(cause))) = error else {
                    panic!("{error}")
                };
                let MemoryError::OverBudget { wanted_bytes, .. } = cause else { panic!("{cause}") };
                assert_eq!((squeezed.clock(), squeezed.checksum()), (free.clock(), free.checksum()), "{words}");
                hog.resize(hog.bytes() - wanted_bytes).unwrap();
                failures += 1;
            }
            step(&mut free).unwrap();
        }
        drop(hog);
        assert!(failures >= 8, "{words}: {failures}");
        assert_eq!(squeezed.checksums().unwrap(), free.checksums().unwrap(), "{words}");
        assert_eq!(squeezed.counts().dropped, free.counts().dropped);
    }
}

struct Broken {
    gives_room: bool,
    records: Vec<DrawRecord>,
}

impl Sink for Broken {
    fn destination(&mut self, Request { slots, .. }: Request) -> Result<Destination<'_>, SimError> {
        self.records.resize(slots, DrawRecord([0; 4]));
        if self.gives_room {
            Ok(Destination::Pages(vec![(&mut self.records[..]).into()]))
        } else {
            Err(SimError::TooManyToDraw(0))
        }
    }

    fn submit(&mut self, _: Picture, _: &mut Times) -> Result<(), SimError> {
        Err(SimError::Device("lost".into()))
    }
}

#[test]
fn a_sink_that_has_no_room_stops_the_step_and_one_that_loses_the_picture_does_not() {
    let [mut troubled, mut free] = [(); 2].map(|()| start(settings("expiry=buckets"), &Budget::unlimited()));
    for _ in 0..FRAMES {
        for gives_room in [false, true] {
            assert!(troubled.frame(&mut Broken { gives_room, records: Vec::new() }).is_err());
        }
        free.frame(&mut NoSink).unwrap();
    }
    assert_eq!(troubled.checksums().unwrap(), free.checksums().unwrap());
}

#[test]
fn a_budget_of_exactly_the_estimate_is_enough_under_any_settings() {
    let scene = Scene::parse("growing", GROWING).unwrap();
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..30 {
        let keys = [Key::Layout, Key::Deletion, Key::Allocation, Key::BlockSize, Key::Sort, Key::Expiry, Key::Passes];
        let sizes = format!("particles={} threads={} lookups=9", random.u32(1..90_000), random.u32(1..5));
        let chosen = keys.map(|key| random.choice(key.choices()).unwrap());
        let settings = chosen.into_iter().fold(settings(&sizes), Settings::with);

        let estimate = std::cell::Cell::new(0);
        let note = |footprints: &[stridelab_sim::Footprint]| estimate.replace(footprints[0].bytes());
        admit(&[Setup { scene: &scene, settings }], 0, &Budget::unlimited(), note).unwrap();
        let budget = Budget::new(estimate.get() as usize);
        let mut simulation = start(settings, &budget);
        (0..FRAMES).try_for_each(|_| step(&mut simulation)).unwrap_or_else(|error| panic!("{settings:?}: {error}"));
        assert!(budget.used_bytes() > budget.limit_bytes() / 4, "{settings:?} is refused too readily");
    }
}
