//! A running scene: starting it, copying it and switching its settings. `frame/` steps it.

use std::sync::Arc;
use std::time::Duration;

use stridelab_memory::{Budget, Buffer};
use stridelab_platform::{Instant, Pool};
use stridelab_scene::Scene;
use stridelab_simd::Isa;
use stridelab_sort::Engine;
use stridelab_store::{MAX_RECORDS, Store};

use crate::birth::emission::Emission;
use crate::cost::{Stage, Times};
use crate::drawing::buffers::Extracted;
use crate::drawing::looks::{ColorBy, Looks};
use crate::drawing::previous_order::PreviousOrder;
use crate::drawing::split::Split;
use crate::drawing::thinning::Thinning;
use crate::light::{Fit, Lighting};
use crate::neighbours::{FluidHistory, MAX_INTERACTING, Neighbours};
use crate::settings::{Key, Order, Particles, Renderer, Seed, Setting, Settings, Threads};
use crate::sizing::{Setup, Sizing, admit};
use crate::step::expiry::Schedule;
use crate::step::lookups::Watchers;
use crate::substeps::Substeps;
use crate::{DrawRecord, Particle, Physics, SimError, Size, Touch, View};

pub struct Simulation {
    pub(crate) scene: Arc<Scene>,
    pub(crate) settings: Settings,
    pub(crate) budget: Budget,
    /// How many frames are planned after the warm-up. It may run longer.
    planned_frames: u64,
    pub(crate) sizing: Sizing,
    pub(crate) substeps: Substeps,
    /// The [`Sizing::load`] that the substeps were chosen for.
    load: f64,
    pub(crate) emission: Emission,
    pub(crate) physics: Physics,
    /// Whether a cloud is being stirred.
    swirling: bool,
    pub(crate) touch: Option<Touch>,
    /// Whether the pointer has moved any step's particles, so that the scene's name no longer gives them.
    pub(crate) was_touched: bool,
    pub(crate) looks: Looks,
    pub(crate) lighting: Option<Lighting>,
    pub(crate) light_fit: Fit,
    /// Only while the picture is split.
    pub(crate) split: Option<Split>,
    pub color_by: ColorBy,
    /// What `renderer=auto` stands for. Whoever draws the frames sets it.
    pub auto_renderer: Renderer,
    pub(crate) view: View,
    pub(crate) isa: Isa,
    pub(crate) pool: Arc<Pool>,

    pub(crate) store: Store<Particle>,
    /// The number of the next step, warm-up included.
    pub(crate) clock: u32,
    /// Births that did not fit the capacity.
    pub(crate) over_capacity: u64,
    /// Particles that were removed because the colliders left them no room.
    pub(crate) without_room: u64,
    pub(crate) schedule: Option<Schedule>,
    pub(crate) watchers: Watchers,
    pub(crate) neighbours: Option<Neighbours>,
    pub(crate) fluid_history: FluidHistory,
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

/// The particles and the moment that a simulation begins with.
struct Origin {
    store: Store<Particle>,
    clock: u32,
    planned_frames: u64,
}

fn start_threads(threads: Threads) -> Result<Arc<Pool>, SimError> {
    Ok(Arc::new(Pool::new(threads.count())?))
}

impl Simulation {
    /// The scene before its first step, seen through its own camera.
    pub fn new(scene: Arc<Scene>, settings: Settings, size: Size, budget: &Budget) -> Result<Self, SimError> {
        Self::for_frames(scene, settings, 0, size, budget)
    }

    /// The same, with room for all that is born until `frames` after the warm-up, so that it need not be enlarged.
    pub fn for_frames(
        scene: Arc<Scene>,
        settings: Settings,
        frames: u64,
        size: Size,
        budget: &Budget,
    ) -> Result<Self, SimError> {
        Self::start(scene, settings, frames, size, &budget.branch())
    }

    fn start(
        scene: Arc<Scene>,
        settings: Settings,
        frames: u64,
        size: Size,
        budget: &Budget,
    ) -> Result<Self, SimError> {
        Self::admit(&scene, settings, frames, budget)?;
        let store = Store::with_budget(Sizing::new(&scene, &settings, frames)?.capacity, settings.strategy(), budget)?;
        let (view, pool) = (View::new(scene.camera, size), start_threads(settings.threads)?);
        Self::around(Origin { store, clock: 0, planned_frames: frames }, scene, settings, view, pool, budget)
    }

    fn admit(scene: &Scene, settings: Settings, frames: u64, budget: &Budget) -> Result<(), SimError> {
        admit(&[Setup { scene, settings }], frames, budget, |footprints| footprints[0].bytes())
    }

    /// The frames after the warm-up that are planned, or that have run if those are more.
    fn frames_to_hold(&self) -> u64 {
        self.planned_frames.max(self.clock.saturating_sub(self.scene.warmup).into())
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
        let origin = Origin { store, clock: self.clock, planned_frames: self.frames_to_hold() };
        let mut fork = Self::around(origin, self.scene.clone(), settings, self.view, pool, &self.budget)?;
        fork.fluid_history.copy_from(&self.fluid_history, self.store.slots().id_count_after(0))?;
        // So its first frame finds the order and the buffers of a run that has been going for a while.
        fork.on_pool(|fork| fork.build_grid(0, &mut Times::default()))?;
        (fork.swirling, fork.was_touched, fork.light_fit) = (self.swirling, self.was_touched, self.light_fit);
        if self.scene.cloud.is_some() {
            fork.physics = self.physics.clone();
        }
        Ok(Self { over_capacity: self.over_capacity, without_room: self.without_room, color_by: self.color_by, ..fork })
    }

    fn goes_back_to_birth_order(&self, settings: Settings) -> bool {
        self.neighbours.is_some() && (self.settings.order, settings.order) == (Order::Cell, Order::Birth)
    }

    fn around(
        Origin { store, clock, planned_frames }: Origin,
        scene: Arc<Scene>,
        settings: Settings,
        view: View,
        pool: Arc<Pool>,
        budget: &Budget,
    ) -> Result<Self, SimError> {
        let sizing = Sizing::new(&scene, &settings, planned_frames)?;
        let load = sizing.load(store.len());
        let substeps = Substeps::needed(&scene, sizing.radius_factor, load)?;
        Ok(Self {
            emission: Emission::new(&scene, sizing.scale, settings.seed.0.unwrap_or(scene.seed)),
            physics: Physics::with_more(&scene, &[], substeps),
            swirling: false,
            touch: None,
            was_touched: false,
            looks: Looks::new(&scene),
            lighting: Lighting::new(&scene, &settings, budget),
            light_fit: Fit::default(),
            split: None,
            color_by: ColorBy::Scene,
            auto_renderer: Renderer::Auto,
            isa: Isa::new(settings.kernel)?,
            schedule: Schedule::new(settings.expiry, &store, clock, budget)?,
            watchers: Watchers::new(settings.lookups.0, budget)?,
            neighbours: sizing.neighbours(&scene, substeps, budget),
            fluid_history: FluidHistory::new(&scene, sizing.expected_slots, budget),
            extracted: Extracted::new(sizing.expected_slots, budget),
            cpu_records: Buffer::new(sizing.expected_slots, budget),
            ordering: Ordering::new(&sizing, budget),
            thinning: Thinning::default(),
            budget: budget.clone(),
            over_capacity: 0,
            without_room: 0,
            migration: None,
            scene,
            settings,
            planned_frames,
            sizing,
            substeps,
            load,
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
        Self::admit(&self.scene, settings, self.frames_to_hold(), &self.budget)?;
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
                self.renew_neighbours();
            }
            Setting::Expiry(expiry) => self.schedule = Schedule::new(expiry, &self.store, self.clock, &self.budget)?,
            Setting::Lookups(lookups) => self.watchers = Watchers::new(lookups.0, &self.budget)?,
            _ => {}
        }
        if matches!(setting.key(), Key::Sort | Key::Threads) {
            self.ordering = Ordering::new(&self.sizing, &self.budget);
        }
        if matches!(setting.key(), Key::Light | Key::Threads) {
            self.lighting = Lighting::new(&self.scene, &settings, &self.budget);
        }
        if migrates {
            *self.migration.get_or_insert_default() += start.elapsed();
        }
        self.settings = settings;
        Ok(())
    }

    /// Starts a scene from its beginning and keeps the view. If that is refused, the particles go on as they were.
    pub fn restart(&mut self, scene: Arc<Scene>, settings: Settings) -> Result<(), SimError> {
        let is_split = self.is_split();
        *self = Self {
            view: self.view,
            color_by: self.color_by,
            auto_renderer: self.auto_renderer,
            ..Self::start(scene, settings, self.planned_frames, self.view.size, &self.budget)?
        };
        self.set_split(is_split);
        Ok(())
    }

    /// Goes on with the same particles in [an adjusted form](Scene::adjusted) of the scene. If that is refused, nothing
    /// changes.
    pub fn adjust(&mut self, scene: Arc<Scene>) -> Result<(), SimError> {
        // The factor on every rate stays, so the count follows the scene.
        let count = |_| ((scene.population() * self.sizing.scale).round() as u64).max(1);
        let settings = Settings { particles: Particles(self.settings.particles.0.map(count)), ..self.settings };
        Self::admit(&scene, settings, self.planned_frames, &self.budget)?;
        let sizing = Sizing::new(&scene, &settings, self.planned_frames)?;
        let load = sizing.load(self.store.len());
        let substeps = Substeps::needed(&scene, sizing.radius_factor, load)?;
        self.pool.install(|| self.store.raise_capacity(sizing.capacity))?;
        (self.emission, self.looks) = (Emission::new(&scene, sizing.scale, self.seed()), Looks::new(&scene));
        let has_grown = sizing.expected_slots > self.sizing.expected_slots;
        (self.scene, self.settings, self.sizing, self.load) = (scene, settings, sizing, load);
        self.set_substeps(substeps);
        self.lighting = Lighting::new(&self.scene, &settings, &self.budget);
        if has_grown {
            self.release_buffers();
        }
        Ok(())
    }

    /// Makes room for the next step's births, and returns how many of them fit. It changes no particle.
    pub(crate) fn admit_births(&mut self, times: &mut Times) -> Result<usize, SimError> {
        let load = self.sizing.load(self.store.len());
        if load != self.load {
            let substeps = Substeps::needed(&self.scene, self.sizing.radius_factor, load)?;
            if substeps != self.substeps {
                self.set_substeps(substeps);
            }
            self.load = load;
        }
        let wanted = self.store.len() as u64 + self.emission.count(self.clock);
        if self.settings.capacity.0.is_none() && wanted > self.store.capacity() as u64 {
            let capacity = wanted.max(2 * self.store.capacity() as u64).min(MAX_RECORDS as u64);
            times.measure(Stage::Spawn, || self.store.raise_capacity(capacity as usize))?;
        }
        let reached = wanted.min(self.store.capacity() as u64);
        if self.neighbours.is_some() && reached > MAX_INTERACTING + MAX_INTERACTING / 20 {
            return Err(SimError::TooManyInteracting { reached, most: MAX_INTERACTING });
        }
        Ok(reached as usize - self.store.len())
    }

    /// Works out anew all that depends on the scene's forces and the length of a substep.
    fn set_substeps(&mut self, substeps: Substeps) {
        (self.substeps, self.physics) = (substeps, Physics::with_more(&self.scene, &[], substeps));
        self.renew_neighbours();
    }

    fn renew_neighbours(&mut self) {
        self.neighbours = self.sizing.neighbours(&self.scene, self.substeps, &self.budget);
    }

    /// Frees what only frames need, for a simulation that is kept to be forked.
    pub fn release_buffers(&mut self) {
        let slots = self.sizing.expected_slots;
        (self.extracted, self.cpu_records) = (Extracted::new(slots, &self.budget), Buffer::new(slots, &self.budget));
        self.ordering = Ordering::new(&self.sizing, &self.budget);
        self.lighting = Lighting::new(&self.scene, &self.settings, &self.budget);
        self.renew_neighbours();
    }

    /// Starts or stops stirring a point cloud. Stopping keeps the drag, which brings it to rest.
    pub fn swirl(&mut self, swirling: bool) {
        if self.scene.cloud.is_some() {
            let [.., drag] = Scene::SWIRL;
            let forces = if swirling { Scene::SWIRL.to_vec() } else { vec![drag] };
            (self.physics, self.swirling) = (Physics::with_more(&self.scene, &forces, self.substeps), swirling);
        }
    }

    pub fn is_swirling(&self) -> bool {
        self.swirling
    }

    /// Puts the pointer on the particles for the steps to come, or takes it off.
    pub fn set_touch(&mut self, touch: Option<Touch>) {
        if touch.is_some() && self.touch.is_none() && !self.swirling {
            // A point cloud has no forces of its own, so this gives it the drag that brings it to rest again.
            self.swirl(false);
        }
        self.touch = touch;
    }

    pub fn touch(&self) -> Option<Touch> {
        self.touch
    }

    /// The scene's name for results, which says if the pointer has moved these particles.
    pub fn title(&self) -> String {
        self.scene.title() + if self.was_touched { " (touched)" } else { "" }
    }

    /// In a split picture only the left half is sorted. The right is drawn in storage order.
    pub fn set_split(&mut self, is_split: bool) {
        self.split = is_split.then(|| Split::new(self.sizing.expected_slots, &self.budget));
    }

    pub fn is_split(&self) -> bool {
        self.split.is_some()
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

    /// The settings as they run, with `auto`, `all` and `scene` replaced by what they stand for. An automatic capacity
    /// stays `auto`, since no count would stop as few births.
    pub fn resolved_settings(&self) -> Settings {
        Settings {
            kernel: self.isa.kernel(),
            threads: Threads(Some(self.pool.threads() as u64)),
            particles: Particles(Some(self.sizing.population)),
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
        self.substeps.count()
    }

    pub fn clock(&self) -> u32 {
        self.clock
    }

    /// How many steps of the warm-up are still to run.
    pub fn warmup_left(&self) -> u32 {
        self.scene.warmup.saturating_sub(self.clock)
    }
}
