//! Where the session sends its frames: records to the window's GPU, or finished pictures to the window.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stridelab_lab::screen::Screen;
use stridelab_measure::Machine;
use stridelab_memory::Budget;
use stridelab_raster::Image;
use stridelab_sim::cost::FrameCost;
use stridelab_sim::settings::{Renderer, Settings};
use stridelab_sim::{Footprint, NoSink, Setup, SimError, Simulation, Sink};

use crate::Host;
use crate::render::{DrawLimit, Gpu, GpuError, Staging};

#[derive(Default)]
pub struct Images {
    /// Drawn, and not yet shown.
    pub fresh: Option<Image>,
    /// Shown, and free to be drawn into again.
    pub spare: Option<Image>,
}

/// Passes finished pictures to the front, and their memory back.
#[derive(Clone, Default)]
pub struct Mailbox(Arc<Mutex<Images>>);

impl Mailbox {
    pub fn lock(&self) -> MutexGuard<'_, Images> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The adapter that paints the window, and the way to it.
pub struct WindowGpu {
    pub gpu: Gpu,
    pub staging: Staging,
}

/// What became of a frame's picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Sent {
    /// The window has not yet taken the last one.
    Nothing,
    Picture,
    Upload {
        serial: u64,
    },
}

pub struct PictureOutput {
    window_gpu: Option<WindowGpu>,
    /// Draws what the window's adapter does not.
    screen: Screen,
    mailbox: Mailbox,
    pub draw_limit: DrawLimit,
    /// How many particles the latest picture has.
    pub drawn: u64,
}

impl PictureOutput {
    pub fn new(window_gpu: Option<WindowGpu>, mailbox: Mailbox, draw_limit: DrawLimit, budget: &Budget) -> Self {
        Self { window_gpu, screen: Screen::on_cpu(budget), mailbox, draw_limit, drawn: 0 }
    }

    pub fn auto_renderer(&self) -> Renderer {
        self.window_gpu.as_ref().map_or(Renderer::Cpu, |it| it.gpu.auto_renderer())
    }

    pub fn machine(&self) -> Machine {
        self.window_gpu.as_ref().map_or_else(|| self.screen.machine(), |it| it.gpu.machine())
    }

    /// Opens an adapter for `renderer=gpu`, unless one is open. Returns whether it did.
    pub fn open_gpu(&mut self, host: &dyn Host, budget: &Budget) -> Result<bool, GpuError> {
        let is_missing = self.window_gpu.is_none() && self.screen.gpu.is_none();
        if is_missing {
            let on_gpu = Settings { renderer: Renderer::Gpu, ..Settings::default() };
            self.screen.gpu = host.open_screen(&[on_gpu], budget)?.gpu;
        }
        Ok(is_missing)
    }

    /// The window's adapter, if it draws this simulation.
    fn drawing_gpu(&mut self, simulation: &Simulation) -> Option<&mut WindowGpu> {
        self.window_gpu.as_mut().filter(|_| simulation.renderer() == Renderer::Gpu)
    }

    /// Refuses to restart with more particles than the window's adapter has memory for.
    pub fn admit(&mut self, running: &Simulation, Setup { scene, settings }: Setup) -> Result<(), SimError> {
        let slots = Footprint::new(scene, &settings, 0, running.budget())?.slots as usize;
        let gpu = self.drawing_gpu(running).filter(|_| slots > running.store().capacity().next_multiple_of(4096));
        gpu.map_or(Ok(()), |it| it.gpu.admit(slots))
    }

    /// What the draw limit comes to.
    pub fn max_drawn(&mut self, simulation: &Simulation) -> usize {
        self.draw_limit.on(self.drawing_gpu(simulation).map(|it| &it.gpu))
    }

    /// Whether the next frame can be drawn.
    pub fn has_room(&mut self, simulation: &Simulation) -> Result<bool, SimError> {
        match self.drawing_gpu(simulation) {
            // Only the window's thread polls, since on OpenGL that takes the context's lock.
            Some(WindowGpu { gpu, staging }) => gpu.check().map(|()| staging.has_room()),
            None => Ok(self.mailbox.lock().fresh.is_none()),
        }
    }

    /// Runs `frame`, which is [`Simulation::frame`] or [`Simulation::redraw`], and sends its picture on.
    pub fn draw(
        &mut self,
        simulation: &mut Simulation,
        frame: fn(&mut Simulation, &mut dyn Sink) -> Result<FrameCost, SimError>,
    ) -> Result<(FrameCost, Sent), SimError> {
        let limit = self.max_drawn(simulation);
        let (cost, sent) = if let Some(WindowGpu { staging, .. }) = self.drawing_gpu(simulation) {
            let serial = staging.submitted;
            staging.limit = limit;
            let cost = frame(simulation, staging)?;
            (cost, if staging.submitted > serial { Sent::Upload { serial } } else { Sent::Nothing })
        } else if self.has_room(simulation)? {
            self.screen.limit = limit;
            self.screen.image = self.screen.image.take().or_else(|| self.mailbox.lock().spare.take());
            let cost = frame(simulation, &mut self.screen)?;
            self.screen.read()?;
            self.mailbox.lock().fresh = self.screen.image.take();
            (cost, Sent::Picture)
        } else {
            (frame(simulation, &mut NoSink)?, Sent::Nothing)
        };
        if sent != Sent::Nothing {
            self.drawn = cost.drawn;
        }
        Ok((cost, sent))
    }
}
