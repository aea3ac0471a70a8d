//! Opening, reloading, adjusting and restarting the session's scene.

use std::sync::Arc;

use stridelab_lab::experiment::Experiment;
use stridelab_lab::run::RunError;
use stridelab_memory::Budget;
use stridelab_scene::{Loading, ParameterId, Scene, Up};
use stridelab_sim::Setup;
use stridelab_sim::settings::{Renderer, Settings};

use super::watch::SceneWatch;
use super::{Link, Session};
use crate::built_in::{EXPERIMENTS, SCENES};
use crate::ui::{Adjustment, Event};
use crate::{Fallible, availability};

/// Reads a file that may name point clouds, under a progress bar.
fn read<T>(budget: &Budget, link: &Link, load: impl FnOnce(&mut Loading) -> T) -> T {
    link.watching(|bar| {
        load(&mut Loading { budget, progress: &mut |done, of| bar.report("reading", done, of), built_in: SCENES })
    })
}

pub(super) fn read_experiment(name: &str, budget: &Budget, link: &Link) -> Fallible<Experiment> {
    Ok(read(budget, link, |loading| Experiment::load(name, EXPERIMENTS, loading))?)
}

impl Session {
    /// A scene file is watched even if it is broken, so that mending it opens it. `event` tells the panels.
    pub(super) fn open_scene(&mut self, name: &str, event: Event) -> Fallible<()> {
        let watch = SceneWatch::new(name);
        let is_watched = watch.is_some();
        self.watch = watch.or(self.watch.take());
        let (budget, plan) = (self.simulation.budget().whole(), &self.options.plan);
        let scene = read(&budget, &self.link, |loading| Scene::load_with_up(name, plan.up, loading))?;
        let scene = Scene { warmup: plan.warmup.unwrap_or(scene.warmup), ..scene };
        // What the user has switched stays, unless this scene and the last open differently in it.
        let opening = |scene: &Scene| Settings::opening(scene, &plan.given);
        let (before, after) = (opening(self.simulation.scene())?, opening(&scene)?);
        let mut settings = after.changes_from(&before).fold(self.simulation.settings(), Settings::with);
        if scene.cloud.is_some() && name != self.simulation.scene().name {
            // A count that was chosen for another scene would thin or repeat its points.
            (settings.particles, settings.capacity) = Default::default();
        } else if is_watched && Some(settings.particles) == self.options.suggested_count {
            settings.particles = after.particles;
        }
        availability::check(settings.iter())?;
        self.prepare(settings.renderer)?;
        self.restart(Arc::new(scene), settings, event)?;
        self.watch.take_if(|_| !is_watched);
        Ok(())
    }

    pub(super) fn reload_if_changed(&mut self) {
        if let Some(name) = self.watch.as_mut().and_then(|watch| watch.has_changed().then(|| watch.name.clone())) {
            let event = if name == self.simulation.scene().name { Event::Reloaded } else { Event::Restarted };
            let outcome = self.open_scene(&name, event);
            self.needs_redraw = true;
            self.answer(outcome);
        }
    }

    pub(super) fn turn_cloud(&mut self, up: Up) -> Fallible<()> {
        if self.simulation.scene().cloud.is_none() {
            return Ok(());
        }
        let (before, name) = (std::mem::replace(&mut self.options.plan.up, up), self.simulation.scene().name.clone());
        self.open_scene(&name, Event::Restarted).inspect_err(|_| self.options.plan.up = before)
    }

    pub(super) fn adjust(&mut self, id: ParameterId, now: f64) -> Fallible<()> {
        let before = self.simulation.scene().clone();
        let scene = before.adjusted(id, now)?;
        self.release_rows(None)?;
        self.simulation.adjust(Arc::new(scene))?;
        self.logbook.turn_to(&self.simulation);
        let was = before.parameters(id.part).iter().find(|parameter| parameter.id == id).map_or(now, |it| it.value);
        let name = format!("{} {}", before.name_of(id.part), id.key);
        self.link.tell(Event::Adjusted(Adjustment { id, name, was, now }));
        Ok(())
    }

    /// `event` tells the panels.
    pub(super) fn restart(&mut self, scene: Arc<Scene>, settings: Settings, event: Event) -> Result<(), RunError> {
        self.release_rows(None)?;
        self.output.admit(&self.simulation, Setup { scene: &scene, settings })?;
        self.simulation.restart(scene, settings)?;
        self.logbook.turn_to(&self.simulation);
        (self.followed, self.gesture) = (None, None);
        self.link.tell(event);
        Ok(())
    }

    /// Refuses `gpu` if there is no adapter.
    pub(super) fn prepare(&mut self, renderer: Renderer) -> Fallible<()> {
        if renderer == Renderer::Gpu && self.output.open_gpu(&*self.link.host, &self.options.plan.budget)? {
            self.release_rows(None)?;
            self.logbook.machine = self.output.machine();
            self.logbook.turn_to(&self.simulation);
        }
        Ok(())
    }
}
