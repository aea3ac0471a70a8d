//! The half that the user sees: feeds input to the panels, passes their commands on, and paints what comes back.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use stridelab_platform::Instant;
use stridelab_sim::{Simulation, View};

use crate::display::{Display, Panels};
use crate::picture_rate::PictureRate;
use crate::render::{Gpu, Staging, Upload};
use crate::session::{Fate, Link, Mailbox, Message, PictureOutput, Session, WindowGpu};
use crate::ui::{Command, Event, Interface, apply_theme};
use crate::{AppError, Host, Options};

/// Without input, the CPU lays out and paints the panels this seldom. Pictures go on between those paints.
const CPU_PANEL_PERIOD: Duration = Duration::from_millis(125);
/// Nothing holds the CPU's paints to the display's rate, so this does.
const SHORTEST_CPU_PANEL_PERIOD: Duration = Duration::from_millis(15);
/// A software adapter paints with the cores that are being timed, so without input it paints this seldom.
const SOFTWARE_PANEL_PERIOD: Duration = Duration::from_millis(400);
/// How soon to try again when there was nothing to paint on.
const RETRY_PERIOD: Duration = Duration::from_millis(50);

/// What the panels need of the desktop or the page that shows them.
pub trait WindowSystem {
    /// In pixels.
    fn size(&self) -> [u32; 2];
    /// All that has happened since the last call.
    fn take_input(&mut self) -> egui::RawInput;
    /// The pointer's shape, and what was copied.
    fn apply(&mut self, output: egui::PlatformOutput);
    fn set_fullscreen(&mut self, is_full: bool);
    /// Asks which file to open, and sends the answer when there is one.
    fn browse(&mut self, answers: Sender<Message>);
}

pub struct Front {
    pub context: egui::Context,
    pub interface: Interface,
    display: Display,
    messages: Sender<Message>,
    cancelled: Arc<AtomicBool>,
    events: Receiver<Event>,
    /// Only where wgpu paints the window.
    uploads: Option<Receiver<Upload>>,
    mailbox: Mailbox,
    rate: PictureRate,
    /// The view that the session was last told of, and whether the picture is in sight.
    view: Option<View>,
    shows_scene: bool,
    /// When the panels were last laid out, and when that is next due.
    painted: Instant,
    panels_due: Option<Instant>,
}

impl Front {
    /// Makes both halves. `simulation` comes from [`Options::start`].
    pub fn open(
        options: Options,
        simulation: Simulation,
        display: Display,
        host: Box<dyn Host>,
    ) -> Result<(Self, Session), AppError> {
        let (budget, mailbox) = (&options.plan.budget, Mailbox::default());
        let stage_for = |gpu: &Gpu| {
            // One buffer is filled while one waits and one is copied from. A software adapter gains nothing from that.
            let (staging, uploads) = Staging::new(gpu, if gpu.is_software() { 1 } else { 3 }, budget);
            (WindowGpu { gpu: gpu.clone(), staging }, uploads)
        };
        let (window_gpu, uploads) = display.gpu().map(stage_for).unzip();
        if window_gpu.is_some() {
            options.plan.check(|slots| slots * Staging::BYTES_PER_SLOT)?;
        }
        let output = PictureOutput::new(window_gpu, mailbox.clone(), options.draw_limit, budget);
        let ((messages, inbox), (outbox, events), cancelled) = (channel(), channel(), Arc::<AtomicBool>::default());
        let link = Link { host, events: outbox, cancelled: cancelled.clone() };
        let session = Session::new(options, simulation, output, link, inbox)?;
        let (context, painted) = (egui::Context::default(), Instant::now());
        apply_theme(&context);
        let front = Self {
            context,
            interface: Interface::default(),
            display,
            messages,
            cancelled,
            events,
            uploads,
            mailbox,
            rate: PictureRate::default(),
            view: None,
            shows_scene: false,
            painted,
            panels_due: Some(painted),
        };
        Ok((front, session))
    }

    pub fn display(&self) -> &Display {
        &self.display
    }

    pub fn send(&self, message: Message) {
        if matches!(message, Message::Quit | Message::Command(Command::Cancel)) {
            self.cancelled.store(true, Relaxed);
        }
        _ = self.messages.send(message);
    }

    /// Has the panels laid out again, by that time.
    pub fn refresh_by(&mut self, due: Instant) {
        let due = if self.display.gpu().is_none() { due.max(self.painted + SHORTEST_CPU_PANEL_PERIOD) } else { due };
        self.panels_due = Some(self.panels_due.map_or(due, |earlier| earlier.min(due)));
    }

    /// `None` if nothing in them has changed.
    pub fn panels_due(&self) -> Option<Instant> {
        self.panels_due
    }

    /// Whether a new picture can be shown beside the panels as they are.
    pub fn has_picture_to_copy(&self) -> bool {
        self.display.gpu().is_none() && self.shows_scene && self.mailbox.lock().fresh.is_some()
    }

    /// Takes in what the session has sent. Call it while the window is hidden too, so that nothing piles up.
    pub fn listen(&mut self) {
        let period = match self.display.gpu() {
            None => CPU_PANEL_PERIOD,
            Some(gpu) if gpu.is_software() => SOFTWARE_PANEL_PERIOD,
            Some(_) => Duration::ZERO,
        };
        while let Ok(event) = self.events.try_recv() {
            self.interface.hear(event);
            self.refresh_by(self.painted + period);
        }
    }

    /// Unless the paint `must_be_whole`, the CPU keeps panels that are not due.
    pub fn paint(&mut self, system: &mut dyn WindowSystem, must_be_whole: bool) -> Result<(), AppError> {
        self.listen();
        let now = Instant::now();
        if !self.display.acquire(system.size())? {
            (self.painted, self.shows_scene) = (now + RETRY_PERIOD, false);
            self.panels_due = Some(self.painted);
            return Ok(());
        }
        let keeps_panels =
            self.display.gpu().is_none() && !must_be_whole && self.panels_due.is_none_or(|due| now < due);
        let earlier_view = self.view;
        let panels = (!keeps_panels).then(|| self.lay_out_panels(system, now));
        if let Some(view) = self.view.filter(|_| self.shows_scene) {
            let moved = self.view != earlier_view;
            if moved {
                self.send(Message::View(view));
            }
            if self.take_picture() | self.draw_upload(view, moved) {
                self.rate.count(now);
            }
        }
        self.display.paint(panels)
    }

    fn lay_out_panels(&mut self, system: &mut dyn WindowSystem, now: Instant) -> Panels {
        (self.painted, self.panels_due) = (now, None);
        self.interface.pictures_per_second = self.rate.per_second();
        let (context, mut scene) = (self.context.clone(), None);
        let output = context.run_ui(system.take_input(), |ui| {
            let response = self.interface.show(ui);
            for command in response.commands {
                match command {
                    Command::Browse => system.browse(self.messages.clone()),
                    command => self.send(Message::Command(command)),
                }
            }
            scene = response.scene;
        });
        (self.view, self.shows_scene) = (scene.map(|(_, view)| view).or(self.view), scene.is_some());
        let egui::FullOutput { platform_output, textures_delta, shapes, pixels_per_point, viewport_output } = output;
        system.apply(platform_output);
        let delay = viewport_output.get(&egui::ViewportId::ROOT).map(|root| root.repaint_delay);
        if let Some(due) = delay.and_then(|delay| now.checked_add(delay)) {
            self.refresh_by(due);
        }
        for command in viewport_output.values().flat_map(|root| &root.commands) {
            match *command {
                egui::ViewportCommand::Close => self.send(Message::Quit),
                egui::ViewportCommand::Fullscreen(is_full) => system.set_fullscreen(is_full),
                _ => {}
            }
        }
        let (meshes, scene) = (context.tessellate(shapes, pixels_per_point), scene.map(|(pixels, _)| pixels));
        Panels { meshes, textures: textures_delta, pixels_per_point, scene }
    }

    /// Returns whether the session had a finished picture.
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
            let report = move |time| {
                serial
                    .into_iter()
                    .for_each(|serial| _ = messages.send(Message::Fate { serial, fate: Fate::Drawn(time) }))
            };
            display.draw(newest, &view, report);
        }
        serial.is_some()
    }
}
