//! The window on a page, which runs the session and then the front in each of the browser's frames.

mod browser;
mod display;
mod host;
mod input;

use std::time::Duration;

use stridelab_lab::recording::Summary;
use stridelab_lab::run::RunError;
use stridelab_platform::Instant;
use stridelab_window::ui::{Command, DOCK_HEIGHT, PANEL_WIDTH};
use stridelab_window::{AppError, Fallible, Front, Message, Pacer, Session, Work};
use wasm_bindgen::prelude::{JsError, JsValue, wasm_bindgen};

use self::host::Browser;
use self::input::Input;
use crate::address::{self, Address, Topic};

/// The browser's frames jitter, and a step that is put off waits for a whole one.
const EARLINESS: Duration = Duration::from_millis(4);
/// How long laps go on before the page paints its progress, and hears of Cancel.
const LAPS_PERIOD: Duration = Duration::from_millis(50);

#[wasm_bindgen]
pub struct Page {
    front: Front,
    /// Until something fails.
    session: Option<Session>,
    pacer: Pacer,
    input: Input,
    fixed_size: Option<[f32; 2]>,
}

#[wasm_bindgen]
impl Page {
    /// `query` has the address's names and values in turn.
    pub async fn open(canvas: JsValue, query: Vec<String>, browser: String, agent: String) -> Result<Page, JsError> {
        std::panic::set_hook(Box::new(|panic| browser::fail(&format!("stridelab has stopped: {panic}"))));
        stridelab_platform::name_system(browser);
        Self::start(canvas, &query, &agent).await.map_err(|error| JsError::new(&error.to_string()))
    }

    /// In CSS pixels, if the address names a size.
    #[wasm_bindgen(js_name = fixedSize)]
    pub fn fixed_size(&self) -> Option<Vec<f32>> {
        self.fixed_size.map(Vec::from)
    }

    /// Opens a file that `holdFile` was given.
    #[wasm_bindgen(js_name = openFile)]
    pub fn open_file(&self, name: String) {
        self.front.send(Message::Command(Command::Open(name)));
    }

    /// Shows a problem that leaves the page running.
    pub fn complain(&self, text: String) {
        self.front.send(Message::Problem(text));
    }

    /// Does what is due, and paints. Once the frames that the address asks for are over, returns their summary as JSON.
    pub fn frame(&mut self) -> Result<Option<String>, JsError> {
        if self.input.has_news() {
            self.front.refresh_by(Instant::now());
        }
        let outcome = self.work().map_err(AppError::from).and_then(|summary| self.paint().map(|()| summary));
        if outcome.is_err() {
            // This hands over a recording that was being made.
            _ = self.session.take().map(|session| session.finish(Ok(())));
        }
        Ok(outcome?.map(|summary| serde_json::to_string_pretty(&summary)).transpose()?)
    }
}

#[wasm_bindgen(js_name = holdFile)]
pub fn hold_file(name: &str, bytes: Vec<u8>) {
    stridelab_platform::hold_file(name, bytes);
}

impl Page {
    async fn start(canvas: JsValue, query: &[String], agent: &str) -> Fallible<Self> {
        let address = Address::parse(query.as_chunks().0.iter().map(|[name, value]| [&**name, &**value]))?;
        let options = address.options()?;
        let simulation = options.start()?;
        let (display, lack_of_gpu) = display::open(canvas, &options.plan, address.takes_any_adapter).await?;
        let system = egui::os::OperatingSystem::from_user_agent(agent);
        let input = Input::new(display.max_texture_side(), system.is_mac());
        let (mut front, mut session) = Front::open(options, simulation, display, Box::new(Browser { lack_of_gpu }))?;
        front.context.set_os(system);
        front.interface.link_for = Some(|command| browser::link_with(address::query_of(command).concat()));
        match address.topic {
            Some(Topic::Lesson(name)) => front.interface.open_lesson(name),
            Some(Topic::Experiment(name)) => front.interface.open_experiment(name),
            None => {}
        }
        session.begin(None);
        let fixed_size = address.size.map(|size| [size.width as f32 + PANEL_WIDTH, size.height as f32 + DOCK_HEIGHT]);
        Ok(Self { front, session: Some(session), pacer: Pacer::new(Instant::now()), input, fixed_size })
    }

    /// Returns the summary, after the last of the frames that the address asks for.
    fn work(&mut self) -> Result<Option<Summary>, RunError> {
        let (Some(session), start) = (&mut self.session, Instant::now()) else { return Ok(None) };
        if session.next_work()? == Work::Lap {
            while session.next_work()? == Work::Lap && start.elapsed() < LAPS_PERIOD {
                session.perform(Work::Lap)?;
            }
            return Ok(None);
        }
        while session.next_work()? != Work::Lap
            && let Ok(message) = session.inbox.try_recv()
        {
            session.hear(message)?;
        }
        match session.next_work()? {
            Work::Finished => return session.hold(),
            // The progress bar is painted before the first lap.
            Work::Lap => self.front.refresh_by(start),
            Work::Step if self.pacer.wait(start) > EARLINESS => {}
            Work::Step => {
                self.pacer.step(start);
                session.perform(Work::Step)?;
            }
            work => session.perform(work)?,
        }
        Ok(None)
    }

    fn paint(&mut self) -> Result<(), AppError> {
        self.front.listen();
        if self.front.has_picture_to_copy() || self.front.panels_due().is_some_and(|due| due <= Instant::now()) {
            self.input.zoom = self.front.context.zoom_factor();
            self.front.paint(&mut self.input, false)?;
        }
        Ok(self.front.display().gpu().map_or(Ok(()), |gpu| gpu.check())?)
    }
}
