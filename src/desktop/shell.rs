//! The main thread: opens the window, passes its events to the front, and asks for a paint when one is due.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use stridelab_lab::recording::{Recorder, Summary};
use stridelab_lab::run::RunError;
use stridelab_sim::Simulation;
use stridelab_sim::settings::Renderer;
use stridelab_window::render::Gpu;
use stridelab_window::ui::{Command, DOCK_HEIGHT, PANEL_WIDTH};
use stridelab_window::{AppError, Front, Message, Options, WindowSystem};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Window, WindowId};

use super::host::{Desktop, OnDisk};
use super::paint_gate::PaintGate;
use super::window_size::Monitor;
use super::{DesktopOptions, dialog, display, icon, reason, thread};

/// How long a paint on the cores that are being timed waits for a frame to end.
const PATIENCE: Duration = Duration::from_millis(30);
/// How often to check on the session's thread.
const POLL_PERIOD: Duration = Duration::from_millis(50);

pub struct Shell {
    /// Until the event loop lets a window be made.
    unopened: Option<(Options, DesktopOptions, Simulation)>,
    proxy: EventLoopProxy<()>,
    open: Option<Open>,
    outcome: Result<Option<Summary>, AppError>,
}

struct Open {
    system: Winit,
    front: Front,
    session: JoinHandle<Result<Option<Summary>, RunError>>,
    paint_gate: PaintGate,
    /// The screen, until the window has learnt its true scale.
    unfitted: Option<Monitor>,
    /// Whether the window has been asked for a paint. Any other paint is the system's wish, and must be whole.
    is_paint_requested: bool,
}

struct Winit {
    window: Arc<Window>,
    input: egui_winit::State,
}

impl WindowSystem for Winit {
    fn size(&self) -> [u32; 2] {
        self.window.inner_size().into()
    }

    fn take_input(&mut self) -> egui::RawInput {
        self.input.take_egui_input(&self.window)
    }

    fn apply(&mut self, output: egui::PlatformOutput) {
        self.input.handle_platform_output(&self.window, output);
    }

    fn set_fullscreen(&mut self, is_full: bool) {
        self.window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
    }

    fn browse(&mut self, answers: Sender<Message>) {
        let open = |path: &std::path::Path| Message::Command(Command::Open(path.display().to_string()));
        dialog::browse(move |answer| _ = answers.send(answer.map_or_else(|text| Message::Problem(text.into()), open)));
    }
}

impl Shell {
    pub fn new(options: Options, desktop: DesktopOptions, simulation: Simulation, proxy: EventLoopProxy<()>) -> Self {
        Self { unopened: Some((options, desktop, simulation)), proxy, open: None, outcome: Ok(None) }
    }

    pub fn finish(mut self) -> Result<Option<Summary>, AppError> {
        self.close();
        self.outcome
    }

    /// Waits for the session to save its recording.
    fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        open.front.send(Message::Quit);
        let outcome = open.session.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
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

impl Open {
    fn new(
        event_loop: &ActiveEventLoop,
        (options, mut desktop, simulation): (Options, DesktopOptions, Simulation),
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
        let window = Arc::new(event_loop.create_window(attributes).map_err(|error| AppError::Window(reason(error)))?);
        let starts_on_gpu = options.plan.settings.renderer == Renderer::Gpu;
        let display = display::open(event_loop, &window, desktop.adapter.as_deref(), starts_on_gpu)?;

        let (files, paint_gate) = (desktop.record.take(), PaintGate::default());
        let host = Desktop { options: desktop, paint_gate: paint_gate.clone(), proxy };
        let (front, mut session) = Front::open(options, simulation, display, Box::new(host))?;
        super::fonts::fall_back_on_the_system(&front.context);
        let recorder = files.map(Recorder::start).transpose().map_err(RunError::from)?;
        let session = std::thread::spawn(move || {
            let spared = recorder.as_ref().and_then(Recorder::spared);
            session.begin(recorder.map(|recorder| Box::new(OnDisk(recorder)) as _));
            let outcome = thread::serve(&mut session);
            let summary = session.finish(outcome);
            spared.iter().filter(|spared| spared.partial.exists()).for_each(|spared| eprintln!("{spared}"));
            summary
        });
        let (scale, max_side) = (Some(window.scale_factor() as f32), Some(front.display().max_texture_side()));
        let input =
            egui_winit::State::new(front.context.clone(), egui::ViewportId::ROOT, &window, scale, None, max_side);
        let unfitted = screen.filter(|screen| is_wayland && screen.scale > 1.0);
        Ok(Self { system: Winit { window, input }, front, session, paint_gate, unfitted, is_paint_requested: false })
    }

    /// Whether a paint uses the cores that are being timed.
    fn shares_cores(&self) -> bool {
        self.front.display().gpu().is_none_or(Gpu::is_software)
    }

    /// `None` if nothing has changed.
    fn next_paint(&self, now: Instant) -> Option<Instant> {
        if self.front.has_picture_to_copy() {
            return Some(now);
        }
        let waits = self.shares_cores() && self.paint_gate.is_stepping();
        self.front.panels_due().map(|due| if waits { due + PATIENCE } else { due })
    }

    fn paint(&mut self) -> Result<(), AppError> {
        if self.shares_cores() {
            self.paint_gate.begin_paint();
        }
        let painted = self.front.paint(&mut self.system, !std::mem::take(&mut self.is_paint_requested));
        self.paint_gate.end_paint();
        painted
    }
}

impl ApplicationHandler for Shell {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(unopened) = self.unopened.take() {
            let opened = Open::new(event_loop, unopened, self.proxy.clone()).map(|open| self.open = Some(open));
            self.end_on_error(event_loop, opened);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        let Winit { window, input } = &mut open.system;
        if let WindowEvent::ScaleFactorChanged { scale_factor: scale, .. } = event
            && let Some(screen) = open.unfitted.take()
        {
            let size = window.inner_size().to_logical(window.scale_factor());
            _ = window.request_inner_size(Monitor { scale, ..screen }.fit(size));
        }
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if !event_loop.exiting() => {
                let painted = open.paint();
                self.end_on_error(event_loop, painted);
            }
            _ if input.on_window_event(window, &event).repaint => open.front.refresh_by(Instant::now()),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if open.session.is_finished() {
            return event_loop.exit();
        }
        open.front.listen();
        let now = Instant::now();
        let mut wake = now + POLL_PERIOD;
        match open.next_paint(now) {
            Some(due) if due <= now => {
                open.is_paint_requested = true;
                open.system.window.request_redraw();
            }
            due => wake = due.map_or(wake, |due| due.min(wake)),
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(wake));
        let polled = open.front.display().gpu().map_or(Ok(()), |gpu| gpu.poll(false)).map_err(AppError::from);
        self.end_on_error(event_loop, polled);
    }

    /// On macOS the process may end right after this, without `run_app` returning.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}
