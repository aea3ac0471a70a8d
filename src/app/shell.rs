//! The main thread: feeds input to the panels, passes their commands on, and paints what comes back.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use stridelab_lab::measure::Summary;
use stridelab_lab::run::RunError;
use stridelab_sim::{Simulation, View};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Window, WindowId};

use super::display::Display;
use super::paint_gate::PaintGate;
use super::pending_rows::Fate;
use super::surface::Surface;
use super::window_size::Screen;
use super::worker::{Message, Worker};
use super::{AppError, Options, files, icon};
use crate::render::{Staging, Upload};
use crate::ui::{Command, DOCK_HEIGHT, Event, Interface, PANEL_WIDTH, apply_theme};

/// A software adapter paints with the cores that are being timed, so without input it paints this seldom.
const SOFTWARE_PAINT_PERIOD: Duration = Duration::from_millis(400);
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
    uploads: Receiver<Upload>,
    view: Option<View>,
    /// The screen, until the window has learnt its true scale.
    unfitted: Option<Screen>,
    painted: Instant,
    paint_due: Option<Instant>,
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
        let screen = monitor.map(|monitor| Screen { pixels: monitor.size(), scale: monitor.scale_factor() });
        size = screen.map_or(size, |screen| screen.before_opening(is_wayland).fit(size));
        let attributes =
            Window::default_attributes().with_title("stridelab").with_window_icon(icon::icon()).with_inner_size(size);
        // The name by which a desktop finds `stridelab.desktop`, and under Wayland the icon.
        #[cfg(target_os = "linux")]
        let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "stridelab", "");
        let window = Arc::new(event_loop.create_window(attributes).map_err(AppError::no_display)?);
        let display = Display::new(Surface::new(event_loop, &window, options.adapter.as_deref())?);
        display.gpu().passed_over.iter().for_each(|it| _ = writeln!(std::io::stderr(), "{it}"));
        let context = egui::Context::default();
        apply_theme(&context);
        let max_side = display.gpu().device.limits().max_texture_dimension_2d as usize;
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(max_side),
        );

        // One buffer is filled while one waits and one is copied from. A software adapter gains nothing from that.
        let is_software = display.gpu().is_software();
        let (staging, uploads) = Staging::new(display.gpu(), if is_software { 1 } else { 3 }, &options.plan.budget);
        let ((messages, inbox), (outbox, events)) = (channel(), channel());
        let tell = Box::new(move |event| {
            // A snapshot ends each batch of events.
            let wakes = matches!(event, Event::Snapshot(_)) && !is_software;
            _ = outbox.send(event);
            if wakes {
                _ = proxy.send_event(());
            }
        });
        let worker = Worker::new(options, simulation, display.gpu().clone(), staging, tell)?;
        let (cancelled, paint_gate) = (worker.cancelled.clone(), worker.paint_gate.clone());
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
            view: None,
            unfitted: screen.filter(|screen| is_wayland && screen.scale > 1.0),
            painted,
            paint_due: Some(painted),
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
                files::browse(move |path| {
                    _ = messages.send(Message::Command(Command::Open(path.display().to_string())))
                });
            }
            _ => {}
        }
        _ = self.messages.send(Message::Command(command));
    }

    fn paint_by(&mut self, due: Instant) {
        self.paint_due = Some(self.paint_due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Takes in what the worker has sent. Runs while the window is hidden too, so that nothing piles up.
    fn listen(&mut self) {
        let period = if self.display.gpu().is_software() { SOFTWARE_PAINT_PERIOD } else { Duration::ZERO };
        while let Ok(event) = self.events.try_recv() {
            self.interface.hear(event);
            self.paint_by(self.painted + period);
        }
    }

    fn paint(&mut self) -> Result<(), AppError> {
        self.listen();
        (self.painted, self.paint_due) = (Instant::now(), None);
        let Some(target) = self.display.surface.acquire()? else {
            self.painted += RETRY_PERIOD;
            self.paint_by(self.painted);
            return Ok(());
        };
        let (context, mut scene) = (self.input.egui_ctx().clone(), None);
        let mut output = context.run_ui(self.input.take_egui_input(&self.window), |ui| {
            let response = self.interface.show(ui);
            response.commands.into_iter().for_each(|command| self.pass_on(command));
            scene = response.scene;
        });
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|root| root.repaint_delay);
        if let Some(due) = delay.and_then(|delay| self.painted.checked_add(delay)) {
            self.paint_by(due);
        }
        for command in output.viewport_output.values().flat_map(|root| &root.commands) {
            match *command {
                egui::ViewportCommand::Close => self.quit(),
                egui::ViewportCommand::Fullscreen(is_full) => {
                    self.window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
                }
                _ => {}
            }
        }
        if let Some((_, view)) = scene {
            self.draw_scene(view);
        }
        Ok(self.display.paint(target, scene.map(|(pixels, _)| pixels), &context, output)?)
    }

    /// Draws the newest upload, or the last one again if the camera has moved.
    fn draw_scene(&mut self, view: View) {
        let moved = self.view.replace(view) != Some(view);
        if moved {
            _ = self.messages.send(Message::View(view));
        }
        let newest = self.uploads.try_iter().reduce(|older, newer| {
            _ = self.messages.send(Message::Fate { serial: older.serial, fate: Fate::Skipped });
            newer
        });
        if moved || newest.is_some() {
            let (serial, messages) = (newest.as_ref().map(|upload| upload.serial), self.messages.clone());
            let report =
                move |time| _ = serial.map(|serial| messages.send(Message::Fate { serial, fate: Fate::Drawn(time) }));
            self.display.scene.draw(newest, &view, report);
        }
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
            _ = open.window.request_inner_size(Screen { scale, ..screen }.fit(size));
        }
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if !event_loop.exiting() => {
                open.paint_gate.set_painting(open.display.gpu().is_software());
                let painted = open.paint();
                open.paint_gate.set_painting(false);
                self.end_on_error(event_loop, painted);
            }
            _ if open.input.on_window_event(&open.window, &event).repaint => open.window.request_redraw(),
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
        if open.paint_due.take_if(|due| *due <= now).is_some() {
            open.window.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(
            open.paint_due.map_or(now + RETRY_PERIOD, |due| due.min(now + RETRY_PERIOD)),
        ));
        let polled = open.display.gpu().poll(false).map_err(AppError::from);
        self.end_on_error(event_loop, polled);
    }

    /// On macOS the process may end right after this, without `run_app` returning.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}
