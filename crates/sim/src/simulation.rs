//! A running scene: starting it, copying it and switching its settings. `frame.rs` steps it.

use std::sync::Arc;
use std::time::Duration;

use stridelab_memory::{Budget, Buffer};
use stridelab_platform::{Instant, Pool};
use stridelab_scene::Scene;
use stridelab_simd::Isa;
use stridelab_sort::Engine;
use stridelab_store::Store;

use crate::birth::emission::Emission;
use crate::cost::Times;
use crate::drawing::buffers::Extracted;
use crate::drawing::looks::{ColorBy, Looks};
use crate::drawing::previous_order::PreviousOrder;
use crate::drawing::thinning::Thinning;
use crate::neighbours::Neighbours;
use crate::settings::{Capacity, Key, Order, Particles, Renderer, Seed, Setting, Settings, Threads};
use crate::sizing::{Setup, Sizing, admit};
use crate::step::expiry::Schedule;
use crate::step::lookups::Watchers;
use crate::{DrawRecord, Particle, Physics, SimError, Size, View};

pub struct Simulation {
    pub(crate) scene: Arc<Scene>,
    pub(crate) settings: Settings,
    pub(crate) budget: Budget,
    pub(crate) sizing: Sizing,
    pub(crate) emission: Emission,
    pub(crate) physics: Physics,
    /// Whether a cloud is being stirred.
    swirling: bool,
    pub(crate) looks: Looks,
    pub color_by: ColorBy,
    /// What `renderer=auto` stands for. Whoever draws the frames sets it.
    pub auto_renderer: Renderer,
    pub(crate) view: View,
    pub(crate) isa: Isa,
    pub(crate) pool: Arc<Pool>,

    pub(crate) store: Store<Particle>,
    /// The number of the next step, warm-up included.
    pub(crate) clock: u32,
    pub(crate) dropped: u64,
    pub(crate) schedule: Option<Schedule>,
    pub(crate) watchers: Watchers,
    pub(crate) neighbours: Option<Neighbours>,
    /// The time of switches since the last frame, which the next one is charged.
    pub(crate) migration: Option<Duration>,

    pub(crate) extracted: Extracted,
    /// Where a frame's records go, unless the sink has memory for them.
    pub(crate) cpu_records: Buffer<DrawRecord>,
    pub(crate) ordering: Ordering,
    pub(crate) thinning: Thinning,
}

/// The sort's buffers, which are dropped when the sort or the threads are switched.
pub(crate) struct Ordering {
    pub engine: Engine,
    pub previous: PreviousOrder,
}

impl Ordering {
    fn new(sizing: &Sizing, budget: &Budget) -> Self {
        let slots = sizing.expected_slots;
        Self { engine: Engine::new(slots, budget), previous: PreviousOrder::new(slots, budget) }
    }
}

fn start_threads(threads: Threads) -> Result<Arc<Pool>, SimError> {
    Ok(Arc::new(Pool::new(threads.count())?))
}

impl Simulation {
    /// The scene before its first step, seen through its own camera.
    pub fn new(scene: Arc<Scene>, settings: Settings, size: Size, budget: &Budget) -> Result<Self, SimError> {
        Self::start(scene, settings, size, &budget.branch())
    }

    fn start(scene: Arc<Scene>, settings: Settings, size: Size, budget: &Budget) -> Result<Self, SimError> {
        Self::admit(&scene, settings, budget)?;
        let sizing = Sizing::new(&scene, &settings)?;
        let store = Store::with_budget(sizing.capacity, settings.strategy(), budget)?;
        let view = View::new(scene.camera, size);
        Self::around(store, 0, scene, settings, view, start_threads(settings.threads)?, budget)
    }

    fn admit(scene: &Scene, settings: Settings, budget: &Budget) -> Result<(), SimError> {
        admit(&[Setup { scene, settings }], 0, budget, |footprints| footprints[0].bytes())
    }

    /// The same particles at the same step, in newly allocated memory. `settings` must not change the particles.
    pub fn fork(&self, settings: Settings) -> Result<Self, SimError> {
        assert!(settings.gives_the_particles_of(&self.settings));
        let mut store = self.pool.install(|| self.store.duplicate(settings.strategy()))?;
        if self.goes_back_to_birth_order(settings) {
            self.pool.install(|| store.reorder_by_id())?;
        }
        let pool = if settings.threads == self.settings.threads {
            self.pool.clone()
        } else {
            start_threads(settings.threads)?
        };
        let mut fork = Self::around(store, self.clock, self.scene.clone(), settings, self.view, pool, &self.budget)?;
        // So its first frame finds the order and the buffers of a run that has been going for a while.
        fork.on_pool(|fork| fork.build_grid(0, &mut Times::default()))?;
        let (physics, swirling) = (self.physics.clone(), self.swirling);
        Ok(Self { dropped: self.dropped, physics, swirling, color_by: self.color_by, ..fork })
    }

    fn goes_back_to_birth_order(&self, settings: Settings) -> bool {
        self.neighbours.is_some() && (self.settings.order, settings.order) == (Order::Cell, Order::Birth)
    }

    fn around(
        store: Store<Particle>,
        clock: u32,
        scene: Arc<Scene>,
        settings: Settings,
        view: View,
        pool: Arc<Pool>,
        budget: &Budget,
    ) -> Result<Self, SimError> {
        let sizing = Sizing::new(&scene, &settings)?;
        Ok(Self {
            emission: Emission::new(&scene, sizing.scale, settings.seed.0.unwrap_or(scene.seed)),
            physics: Physics::with_more(&scene, &[], sizing.substeps),
            swirling: false,
            looks: Looks::new(&scene),
            color_by: ColorBy::Scene,
            auto_renderer: Renderer::Auto,
            isa: Isa::new(settings.kernel)?,
            schedule: Schedule::new(settings.expiry, &store, clock, budget)?,
            watchers: Watchers::new(settings.lookups.0, budget)?,
            neighbours: sizing.neighbours(&scene, budget),
            extracted: Extracted::new(sizing.expected_slots, budget),
            cpu_records: Buffer::new(sizing.expected_slots, budget),
            ordering: Ordering::new(&sizing, budget),
            thinning: Thinning::default(),
            budget: budget.clone(),
            dropped: 0,
            migration: None,
            scene,
            settings,
            sizing,
            view,
            pool,
            store,
            clock,
        })
    }

    /// Changes a setting before the next frame. If it is refused, the particles go on as they were.
    ///
    /// A setting that changes the particles restarts the scene, warm-up included.
    pub fn switch(&mut self, setting: Setting) -> Result<(), SimError> {
        let (settings, start) = (self.settings.with(setting), Instant::now());
        if settings == self.settings {
            return Ok(());
        }
        if setting.key().changes_particles() {
            return self.restart(self.scene.clone(), settings);
        }
        Self::admit(&self.scene, settings, &self.budget)?;
        self.ordering.engine.release_optional_memory();
        let strategy = settings.strategy();
        let restores_order = self.goes_back_to_birth_order(settings);
        let migrates = strategy != self.store.strategy() || restores_order || setting.key() == Key::Expiry;
        self.pool.install(|| self.store.migrate(strategy))?;
        match setting {
            Setting::Kernel(kernel) => self.isa = Isa::new(kernel)?,
            Setting::Order(_) if restores_order => self.pool.install(|| self.store.reorder_by_id())?,
            Setting::Threads(threads) => {
                self.pool = start_threads(threads)?;
                self.neighbours = self.sizing.neighbours(&self.scene, &self.budget);
            }
            Setting::Expiry(expiry) => self.schedule = Schedule::new(expiry, &self.store, self.clock, &self.budget)?,
            Setting::Lookups(lookups) => self.watchers = Watchers::new(lookups.0, &self.budget)?,
            _ => {}
        }
        if matches!(setting.key(), Key::Sort | Key::Threads) {
            self.ordering = Ordering::new(&self.sizing, &self.budget);
        }
        if migrates {
            *self.migration.get_or_insert_default() += start.elapsed();
        }
        self.settings = settings;
        Ok(())
    }

    /// Starts a scene from its beginning and keeps the view. If that is refused, the particles go on as they were.
    pub fn restart(&mut self, scene: Arc<Scene>, settings: Settings) -> Result<(), SimError> {
        *self = Self {
            view: self.view,
            color_by: self.color_by,
            auto_renderer: self.auto_renderer,
            ..Self::start(scene, settings, self.view.size, &self.budget)?
        };
        Ok(())
    }

    /// Goes on with the same particles in [an adjusted form](Scene::adjusted) of the scene. If that is refused, nothing
    /// changes.
    ///
    /// Returns whether handles still resolve. They do not if the store had to be replaced by a larger one.
    pub fn adjust(&mut self, scene: Arc<Scene>) -> Result<bool, SimError> {
        // The factor on every rate stays, so the count follows the scene.
        let count = |_| ((scene.population() * self.sizing.scale).round() as u64).max(1);
        let settings = Settings { particles: Particles(self.settings.particles.0.map(count)), ..self.settings };
        Self::admit(&scene, settings, &self.budget)?;
        let mut sizing = Sizing::new(&scene, &settings)?;
        let keeps_store = sizing.capacity <= self.store.capacity();
        if !keeps_store {
            let mut store = Store::with_budget(sizing.capacity, settings.strategy(), &self.budget)?;
            store.reserve(self.store.len())?;
            self.store.iter().try_for_each(|(_, particle)| store.insert(particle).map(drop))?;
            self.schedule = Schedule::new(settings.expiry, &store, self.clock, &self.budget)?;
            self.store = store;
        }
        sizing.capacity = self.store.capacity();
        self.emission = Emission::new(&scene, sizing.scale, self.seed());
        (self.physics, self.looks) = (Physics::with_more(&scene, &[], sizing.substeps), Looks::new(&scene));
        self.neighbours = sizing.neighbours(&scene, &self.budget);
        (self.scene, self.settings, self.sizing) = (scene, settings, sizing);
        if !keeps_store {
            self.release_buffers();
        }
        Ok(keeps_store)
    }

    /// Frees what only frames need, for a simulation that is kept to be forked.
    pub fn release_buffers(&mut self) {
        let slots = self.sizing.expected_slots;
        (self.extracted, self.cpu_records) = (Extracted::new(slots, &self.budget), Buffer::new(slots, &self.budget));
        self.ordering = Ordering::new(&self.sizing, &self.budget);
        self.neighbours = self.sizing.neighbours(&self.scene, &self.budget);
    }

    /// Starts or stops stirring a point cloud. Stopping keeps the drag, which brings it to rest.
    pub fn swirl(&mut self, swirling: bool) {
        if self.scene.cloud.is_some() {
            let [.., drag] = Scene::SWIRL;
            let forces = if swirling { Scene::SWIRL.to_vec() } else { vec![drag] };
            (self.physics, self.swirling) = (Physics::with_more(&self.scene, &forces, self.sizing.substeps), swirling);
        }
    }

    pub fn is_swirling(&self) -> bool {
        self.swirling
    }

    pub fn set_view(&mut self, view: View) {
        self.view = view;
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// The factor on each of the scene's rates and bursts, which `particles` sets.
    pub fn birth_scale(&self) -> f64 {
        self.sizing.scale
    }

    pub fn view(&self) -> View {
        self.view
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn store(&self) -> &Store<Particle> {
        &self.store
    }

    pub fn store_mut(&mut self) -> &mut Store<Particle> {
        &mut self.store
    }

    /// The settings as they were asked for.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The settings as they run, with `auto`, `all` and `scene` replaced by what they stand for.
    pub fn resolved_settings(&self) -> Settings {
        Settings {
            kernel: self.isa.kernel(),
            threads: Threads(Some(self.pool.threads() as u64)),
            particles: Particles(Some(self.sizing.population)),
            capacity: Capacity(Some(self.sizing.capacity as u64)),
            seed: Seed(Some(self.seed())),
            renderer: self.renderer(),
            ..self.settings
        }
    }

    /// It is `auto` only where nothing is drawn.
    pub fn renderer(&self) -> Renderer {
        if self.settings.renderer == Renderer::Auto { self.auto_renderer } else { self.settings.renderer }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.settings.seed.0.unwrap_or(self.scene.seed)
    }

    /// How many substeps each step is cut into. Only a fluid needs more than one.
    pub fn substeps(&self) -> u32 {
        self.sizing.substeps.count()
    }

    pub fn clock(&self) -> u32 {
        self.clock
    }

    /// How many steps of the warm-up are still to run.
    pub fn warmup_left(&self) -> u32 {
        self.scene.warmup.saturating_sub(self.clock)
    }
}
