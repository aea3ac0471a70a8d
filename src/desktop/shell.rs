//! The main thread: feeds input to the panels, passes their commands on, and paints what comes back.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use stridelab_lab::recording::Summary;
use stridelab_lab::run::RunError;
use stridelab_memory::Budget;
use stridelab_sim::settings::Renderer;
use stridelab_sim::{Simulation, View};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Window, WindowId};

use super::display::{Display, Panels};
use super::output::{Mailbox, PictureOutput, WindowGpu};
use super::paint_gate::PaintGate;
use super::pending_rows::Fate;
use super::picture_rate::PictureRate;
use super::window_size::Monitor;
use super::worker::{Message, Worker};
use super::{AppError, Options, files, icon};
use crate::render::{Gpu, Staging, Upload};
use crate::ui::{Command, DOCK_HEIGHT, Event, Interface, PANEL_WIDTH, apply_theme};

/// Without input, the CPU lays out and paints the panels this seldom. Pictures go on between those paints.
const CPU_PANEL_PERIOD: Duration = Duration::from_millis(125);
/// Nothing holds the CPU's paints to the display's rate, so this does.
const SHORTEST_CPU_PANEL_PERIOD: Duration = Duration::from_millis(15);
/// A software adapter paints with the cores that are being timed, so without input it paints this seldom.
const SOFTWARE_PANEL_PERIOD: Duration = Duration::from_millis(400);
/// How long a paint on those cores waits for a frame to end.
const PATIENCE: Duration = Duration::from_millis(30);
/// egui's font atlas needs no more.
const CPU_TEXTURE_SIDE: u32 = 8192;
/// How soon to try again when there was nothing to paint on, and how often to check on the worker.
const RETRY_PERIOD: Duration = Duration::from_millis(50);

pub struct Shell {
    /// Until the event loop lets a window be made.
    unopened: Option<(Options, Simulation)>,
    proxy: EventLoopProxy<()>,
    open: Option<Open>,
    outcome: Result<Option<Summary>, AppError>,
}

struct Open {
    window: Arc<Window>,
    display: Display,
    input: egui_winit::State,
    interface: Interface,
    worker: JoinHandle<Result<Option<Summary>, RunError>>,
    messages: Sender<Message>,
    cancelled: Arc<AtomicBool>,
    paint_gate: PaintGate,
    events: Receiver<Event>,
    /// Only where wgpu paints the window.
    uploads: Option<Receiver<Upload>>,
    mailbox: Mailbox,
    rate: PictureRate,
    /// The view that the worker was last told of, and whether the picture is in sight.
    view: Option<View>,
    shows_scene: bool,
    /// The screen, until the window has learnt its true scale.
    unfitted: Option<Monitor>,
    /// When the panels were last laid out, and when that is next due.
    painted: Instant,
    paint_due: Option<Instant>,
    /// Whether the window has been asked for a paint. Any other paint is the system's wish, and must be whole.
    is_paint_requested: bool,
}

impl Shell {
    pub fn new(options: Options, simulation: Simulation, proxy: EventLoopProxy<()>) -> Self {
        Self { unopened: Some((options, simulation)), proxy, open: None, outcome: Ok(None) }
    }

    pub fn finish(mut self) -> Result<Option<Summary>, AppError> {
        self.close();
        self.outcome
    }

    /// Waits for the worker to save its recording.
    fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        open.quit();
        let outcome = open.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if self.outcome.is_ok() {
            self.outcome = outcome.map_err(AppError::from);
        }
    }

    fn end_on_error(&mut self, event_loop: &ActiveEventLoop, outcome: Result<(), AppError>) {
        if let Err(error) = outcome {
            self.outcome = Err(error);
            event_loop.exit();
        }
    }
}

/// One buffer is filled while one waits and one is copied from. A software adapter gains nothing from that.
fn stage_for(gpu: &Gpu, budget: &Budget) -> (WindowGpu, Receiver<Upload>) {
    let (staging, uploads) = Staging::new(gpu, if gpu.is_software() { 1 } else { 3 }, budget);
    (WindowGpu { gpu: gpu.clone(), staging }, uploads)
}

impl Open {
    fn new(
        event_loop: &ActiveEventLoop,
        options: Options,
        simulation: Simulation,
        proxy: EventLoopProxy<()>,
    ) -> Result<Self, AppError> {
        let mut size = LogicalSize::new(
            options.plan.size.width as f32 + PANEL_WIDTH,
            options.plan.size.height as f32 + DOCK_HEIGHT,
        );
        let is_wayland = matches!(event_loop.display_handle().map(|it| it.as_raw()), Ok(RawDisplayHandle::Wayland(_)));
        let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        let screen = monitor.map(|monitor| Monitor { pixels: monitor.size(), scale: monitor.scale_factor() });
        size = screen.map_or(size, |screen| screen.before_opening(is_wayland).fit(size));
        let attributes =
            Window::default_attributes().with_title("stridelab").with_window_icon(icon::icon()).with_inner_size(size);
        // The name by which a desktop finds `stridelab.desktop`, and under Wayland the icon.
        #[cfg(target_os = "linux")]
        let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "stridelab", "");
        let window = Arc::new(event_loop.create_window(attributes).map_err(AppError::window)?);
        let starts_on_gpu = options.plan.settings.renderer == Renderer::Gpu;
        let display = Display::open(event_loop, &window, options.adapter.as_deref(), starts_on_gpu)?;
        let context = egui::Context::default();
        apply_theme(&context);
        super::fonts::fall_back_on_the_system(&context);
        let max_side =
            display.gpu().map_or(CPU_TEXTURE_SIDE, |gpu| gpu.device.limits().max_texture_dimension_2d) as usize;
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(max_side),
        );

        let (budget, mailbox, paint_gate) = (&options.plan.budget, Mailbox::default(), PaintGate::default());
        let (window_gpu, uploads) = display.gpu().map(|gpu| stage_for(gpu, budget)).unzip();
        if window_gpu.is_some() {
            options.plan.check(|slots| slots * Staging::BYTES_PER_SLOT)?;
        }
        let output = PictureOutput::new(window_gpu, mailbox.clone(), options.draw_limit, budget);
        let ((messages, inbox), (outbox, events)) = (channel(), channel());
        let tell = Box::new(move |event| {
            // A snapshot ends each batch of events.
            let wakes = matches!(event, Event::Snapshot(_));
            _ = outbox.send(event);
            if wakes {
                _ = proxy.send_event(());
            }
        });
        let worker = Worker::new(options, simulation, output, paint_gate.clone(), tell)?;
        let cancelled = worker.cancelled.clone();
        let worker = std::thread::spawn(move || worker.run(&inbox));
        let (interface, painted) = (Interface::default(), Instant::now());
        Ok(Self {
            window,
            display,
            input,
            interface,
            worker,
            messages,
            cancelled,
            paint_gate,
            events,
            uploads,
            mailbox,
            rate: PictureRate::default(),
            view: None,
            shows_scene: false,
            unfitted: screen.filter(|screen| is_wayland && screen.scale > 1.0),
            painted,
            paint_due: Some(painted),
            is_paint_requested: false,
        })
    }

    fn quit(&self) {
        self.cancelled.store(true, Relaxed);
        _ = self.messages.send(Message::Quit);
    }

    fn pass_on(&self, command: Command) {
        let messages = self.messages.clone();
        match command {
            Command::Cancel => self.cancelled.store(true, Relaxed),
            Command::Browse => {
                let open = |path: &std::path::Path| Message::Command(Command::Open(path.display().to_string()));
                files::browse(move |answer| _ = messages.send(answer.map_or_else(Message::Problem, open)));
            }
            _ => {}
        }
        _ = self.messages.send(Message::Command(command));
    }

    /// Whether a paint uses the cores that are being timed.
    fn shares_cores(&self) -> bool {
        self.display.gpu().is_none_or(Gpu::is_software)
    }

    fn paint_by(&mut self, due: Instant) {
        let due = if self.display.gpu().is_none() { due.max(self.painted + SHORTEST_CPU_PANEL_PERIOD) } else { due };
        self.paint_due = Some(self.paint_due.map_or(due, |earlier| earlier.min(due)));
    }

    /// `None` if nothing has changed.
    fn next_paint(&self, now: Instant) -> Option<Instant> {
        if self.display.gpu().is_none() && self.shows_scene && self.mailbox.lock().fresh.is_some() {
            return Some(now);
        }
        let waits = self.shares_cores() && self.paint_gate.is_stepping();
        self.paint_due.map(|due| if waits { due + PATIENCE } else { due })
    }

    /// Takes in what the worker has sent. Runs while the window is hidden too, so that nothing piles up.
    fn listen(&mut self) {
        let period = match self.display.gpu() {
            None => CPU_PANEL_PERIOD,
            Some(gpu) if gpu.is_software() => SOFTWARE_PANEL_PERIOD,
            Some(_) => Duration::ZERO,
        };
        while let Ok(event) = self.events.try_recv() {
            self.interface.hear(event);
            self.paint_by(self.painted + period);
        }
    }

    fn paint(&mut self) -> Result<(), AppError> {
        self.listen();
        let (now, is_requested) = (Instant::now(), std::mem::take(&mut self.is_paint_requested));
        if !self.display.acquire(self.window.inner_size().into())? {
            (self.painted, self.shows_scene) = (now + RETRY_PERIOD, false);
            self.paint_due = Some(self.painted);
            return Ok(());
        }
        let keeps_panels = self.display.gpu().is_none() && is_requested && self.paint_due.is_none_or(|due| now < due);
        let earlier_view = self.view;
        let panels = (!keeps_panels).then(|| self.lay_out_panels(now));
        if let Some(view) = self.view.filter(|_| self.shows_scene) {
            let moved = self.view != earlier_view;
            if moved {
                _ = self.messages.send(Message::View(view));
            }
            if self.take_picture() | self.draw_upload(view, moved) {
                self.rate.count(now);
            }
        }
        self.display.paint(panels)
    }

    fn lay_out_panels(&mut self, now: Instant) -> Panels {
        (self.painted, self.paint_due) = (now, None);
        self.interface.pictures_per_second = self.rate.per_second();
        let (context, mut scene) = (self.input.egui_ctx().clone(), None);
        let output = context.run_ui(self.input.take_egui_input(&self.window), |ui| {
            let response = self.interface.show(ui);
            response.commands.into_iter().for_each(|command| self.pass_on(command));
            scene = response.scene;
        });
        (self.view, self.shows_scene) = (scene.map(|(_, view)| view).or(self.view), scene.is_some());
        let egui::FullOutput { platform_output, textures_delta, shapes, pixels_per_point, viewport_output } = output;
        self.input.handle_platform_output(&self.window, platform_output);
        let delay = viewport_output.get(&egui::ViewportId::ROOT).map(|root| root.repaint_delay);
        if let Some(due) = delay.and_then(|delay| now.checked_add(delay)) {
            self.paint_by(due);
        }
        for command in viewport_output.values().flat_map(|root| &root.commands) {
            match *command {
                egui::ViewportCommand::Close => self.quit(),
                egui::ViewportCommand::Fullscreen(is_full) => {
                    self.window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
                }
                _ => {}
            }
        }
        let (meshes, scene) = (context.tessellate(shapes, pixels_per_point), scene.map(|(pixels, _)| pixels));
        Panels { meshes, textures: textures_delta, pixels_per_point, scene }
    }

    /// Returns whether the worker had a finished picture.
    fn take_picture(&mut self) -> bool {
        let fresh = self.mailbox.lock().fresh.take();
        let Some(image) = fresh else { return false };
        let spare = self.display.show(image);
        self.mailbox.lock().spare = spare;
        true
    }

    /// Draws the newest upload, or the last one again if the camera has moved. Returns whether there was a new one.
    fn draw_upload(&mut self, view: View, moved: bool) -> bool {
        let (Display::Gpu(display), Some(uploads)) = (&mut self.display, &self.uploads) else { return false };
        let newest = uploads.try_iter().reduce(|older, newer| {
            _ = self.messages.send(Message::Fate { serial: older.serial, fate: Fate::Skipped });
            newer
        });
        let (serial, messages) = (newest.as_ref().map(|upload| upload.serial), self.messages.clone());
        if moved || newest.is_some() {
            let report =
                move |time| _ = serial.map(|serial| messages.send(Message::Fate { serial, fate: Fate::Drawn(time) }));
            display.draw(newest, &view, report);
        }
        serial.is_some()
    }
}

impl ApplicationHandler for Shell {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some((options, simulation)) = self.unopened.take() {
            let opened =
                Open::new(event_loop, options, simulation, self.proxy.clone()).map(|open| self.open = Some(open));
            self.end_on_error(event_loop, opened);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        if let WindowEvent::ScaleFactorChanged { scale_factor: scale, .. } = event
            && let Some(screen) = open.unfitted.take()
        {
            let size = open.window.inner_size().to_logical(open.window.scale_factor());
            _ = open.window.request_inner_size(Monitor { scale, ..screen }.fit(size));
        }
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if !event_loop.exiting() => {
                if open.shares_cores() {
                    open.paint_gate.begin_paint();
                }
                let painted = open.paint();
                open.paint_gate.end_paint();
                self.end_on_error(event_loop, painted);
            }
            _ if open.input.on_window_event(&open.window, &event).repaint => open.paint_by(Instant::now()),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if open.worker.is_finished() {
            return event_loop.exit();
        }
        open.listen();
        let now = Instant::now();
        let mut wake = now + RETRY_PERIOD;
        match open.next_paint(now) {
            Some(due) if due <= now => {
                open.is_paint_requested = true;
                open.window.request_redraw();
            }
            due => wake = due.map_or(wake, |due| due.min(wake)),
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(wake));
        let polled = open.display.gpu().map_or(Ok(()), |gpu| gpu.poll(false)).map_err(AppError::from);
        self.end_on_error(event_loop, polled);
    }

    /// On macOS the process may end right after this, without `run_app` returning.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}
