//! Where a job's frames are drawn: by the CPU's splatter, or by a GPU that the app supplies.

use stridelab_measure::Machine;
use stridelab_memory::Budget;
use stridelab_raster::{Image, Splatter};
use stridelab_sim::cost::{Stage, Times};
use stridelab_sim::settings::{Renderer, Settings};
use stridelab_sim::{Destination, Picture, Request, SimError, Sink, Size};

/// A sink that has finished each picture when `submit` returns.
pub trait GpuRenderer: Sink {
    /// Copies the latest picture into an image of its size.
    fn read(&self, image: &mut Image) -> Result<(), SimError>;

    /// The most that it takes from the budget, and from the main memory that its device may share.
    fn bytes(&self, slots: u64, size: Size) -> u64;

    /// This machine, with the adapter.
    fn machine(&self) -> Machine;
}

/// Draws each frame with the renderer that its settings name.
pub struct Screen {
    pub gpu: Option<Box<dyn GpuRenderer>>,
    /// What `renderer=auto` stands for.
    pub auto: Renderer,
    /// The renderer that draws, whichever the settings name.
    pub only: Option<Renderer>,
    /// The most particles to draw.
    pub limit: usize,
    /// The memory for the next picture. One of the wrong size is replaced.
    pub image: Option<Image>,
    splatter: Option<Splatter>,
    /// The latest frame's.
    request: Option<Request>,
    budget: Budget,
}

impl Screen {
    pub fn on_cpu(budget: &Budget) -> Self {
        let (auto, limit, budget) = (Renderer::Cpu, usize::MAX, budget.clone());
        Self { gpu: None, auto, only: None, limit, image: None, splatter: None, request: None, budget }
    }

    pub fn machine(&self) -> Machine {
        self.gpu.as_ref().map_or_else(Machine::probe, |gpu| gpu.machine())
    }

    /// The most memory for drawing this many slots under each of `settings` in turn.
    pub fn bytes(&self, settings: &[Settings], slots: u64, size: Size) -> u64 {
        let splats = |it: &&Settings| [it.renderer, self.auto].contains(&Renderer::Cpu) && it.renderer != Renderer::Gpu;
        let threads = settings.iter().filter(splats).map(|settings| settings.threads.count()).max();
        let splatter = threads.map_or(0, |threads| Splatter::bytes(size, slots as usize, threads, &self.budget));
        let gpu = self.gpu.as_ref().map_or(0, |gpu| gpu.bytes(slots, size));
        (splatter + Image::bytes(size, &self.budget)) as u64 + gpu
    }

    /// Refuses a picture that memory cannot hold even without particles.
    pub fn admit(&self, settings: &[Settings], size: Size) -> Result<(), SimError> {
        let rows_of = |pixels: u64| Size { height: pixels.div_ceil(size.width.into()).max(1) as u32, ..size };
        Ok(self.budget.whole().admit(size.pixels(), "pixels", |pixels| self.bytes(settings, 0, rows_of(pixels)))?)
    }

    /// The next picture gets newly allocated memory.
    pub fn release_memory(&mut self) {
        (self.splatter, self.image, self.request) = (None, None, None);
    }

    /// The latest frame's picture. `None` if no frame was drawn.
    pub fn read(&mut self) -> Result<Option<&Image>, SimError> {
        let Some(request) = self.request else { return Ok(None) };
        if let Some(gpu) = self.gpu.as_ref().filter(|_| request.renderer == Renderer::Gpu) {
            gpu.read(sized(&mut self.image, request.size, &self.budget)?)?;
        }
        Ok(self.image.as_ref())
    }

    /// The GPU, if it draws the latest frame.
    fn drawing_gpu(&mut self) -> Result<Option<&mut Box<dyn GpuRenderer>>, SimError> {
        let is_asked_for = self.request.is_some_and(|request| request.renderer == Renderer::Gpu);
        is_asked_for.then(|| self.gpu.as_mut().ok_or(SimError::NoGpu)).transpose()
    }
}

fn sized<'a>(image: &'a mut Option<Image>, size: Size, budget: &Budget) -> Result<&'a mut Image, SimError> {
    let kept = image.take().filter(|image| image.size() == size);
    Ok(image.insert(kept.map_or_else(|| Image::new(size, budget), Ok)?))
}

impl Sink for Screen {
    fn destination(&mut self, request: Request) -> Result<Destination<'_>, SimError> {
        let request = Request { renderer: self.only.unwrap_or(request.renderer), ..request };
        let Request { slots, size, renderer, .. } = *self.request.insert(request);
        if renderer != Renderer::Gpu {
            sized(&mut self.image, size, &self.budget)?;
            let kept = self.splatter.take().filter(|splatter| splatter.suits(size, slots));
            self.splatter = Some(kept.map_or_else(|| Splatter::new(size, slots, &self.budget), Ok)?);
        }
        self.drawing_gpu()?.map_or(Ok(Destination::CpuMemory), |gpu| gpu.destination(request))
    }

    fn limit(&self) -> usize {
        self.limit
    }

    fn submit(&mut self, picture: Picture, times: &mut Times) -> Result<(), SimError> {
        if let Some(gpu) = self.drawing_gpu()? {
            return gpu.submit(picture, times);
        }
        let (splatter, image) = self.splatter.as_mut().zip(self.image.as_mut()).expect("`destination` made them");
        times.measure(Stage::Draw, || splatter.draw(&picture, image));
        Ok(())
    }
}
