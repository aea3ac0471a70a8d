//! Turns the events that `web/page/input.js` passes on into egui's, and egui's wishes into the browser's.
//!
//! Places arrive in CSS pixels, which are egui's points unless its interface is zoomed.

use std::sync::mpsc::Sender;

use egui::{CursorIcon, Event, Key, Modifiers, PointerButton, Pos2, TouchPhase, Vec2};
use stridelab_platform::Instant;
use stridelab_window::{Message, WindowSystem};
use wasm_bindgen::prelude::wasm_bindgen;

use super::{Page, browser};

pub struct Input {
    /// egui's own.
    pub zoom: f32,
    size: [u32; 2],
    pixels_per_css_pixel: f32,
    is_resized: bool,
    is_focused: bool,
    is_mac: bool,
    modifiers: Modifiers,
    events: Vec<Event>,
    max_texture_side: usize,
    start: Instant,
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Phase {
    Down,
    Move,
    Up,
    Gone,
}

impl Input {
    pub fn new(max_texture_side: usize, is_mac: bool) -> Self {
        Self {
            zoom: 1.0,
            size: [0; 2],
            pixels_per_css_pixel: 1.0,
            is_resized: false,
            is_focused: true,
            is_mac,
            modifiers: Modifiers::NONE,
            events: Vec::new(),
            max_texture_side,
            start: Instant::now(),
        }
    }

    pub fn has_news(&self) -> bool {
        self.is_resized || !self.events.is_empty()
    }
}

#[wasm_bindgen]
impl Page {
    /// The canvas has this many pixels now, and has been cleared.
    pub fn resize(&mut self, width: u32, height: u32, pixels_per_css_pixel: f32) {
        let input = &mut self.input;
        (input.size, input.pixels_per_css_pixel, input.is_resized) = ([width, height], pixels_per_css_pixel, true);
    }

    pub fn focus(&mut self, is_focused: bool) {
        self.input.is_focused = is_focused;
        self.input.events.push(Event::WindowFocused(is_focused));
    }

    pub fn modifiers(&mut self, alt: bool, ctrl: bool, shift: bool, meta: bool) {
        let mac_cmd = self.input.is_mac && meta;
        let modifiers = Modifiers { alt, ctrl, shift, mac_cmd, command: if self.input.is_mac { meta } else { ctrl } };
        if std::mem::replace(&mut self.input.modifiers, modifiers) != modifiers {
            self.input.events.push(Event::ModifiersChanged(modifiers));
        }
    }

    /// `name` and `code` are a `KeyboardEvent`'s.
    pub fn key(&mut self, name: &str, code: &str, pressed: bool, repeat: bool) {
        let (modifiers, events) = (self.input.modifiers, &mut self.input.events);
        let physical_key = Key::from_name(code.strip_prefix("Key").unwrap_or(code));
        let key = Key::from_name(name).or(physical_key);
        events.extend(key.map(|key| Event::Key { key, physical_key, pressed, repeat, modifiers }));
        if pressed && name.chars().count() == 1 && !modifiers.command {
            events.push(Event::Text(name.to_owned()));
        }
    }

    pub fn copy(&mut self) {
        self.input.events.push(Event::Copy);
    }

    pub fn paste(&mut self, text: String) {
        self.input.events.push(Event::Paste(text));
    }

    /// The mouse, or the first finger. `button` is a `PointerEvent`'s.
    pub fn pointer(&mut self, phase: Phase, x: f32, y: f32, button: i16) {
        let (pos, modifiers) = (Pos2::new(x, y) / self.input.zoom, self.input.modifiers);
        let button = match button {
            1 => PointerButton::Middle,
            2 => PointerButton::Secondary,
            _ => PointerButton::Primary,
        };
        self.input.events.push(match phase {
            Phase::Down => Event::PointerButton { pos, button, pressed: true, modifiers },
            Phase::Up => Event::PointerButton { pos, button, pressed: false, modifiers },
            Phase::Move => Event::PointerMoved(pos),
            Phase::Gone => Event::PointerGone,
        });
    }

    /// Any finger.
    pub fn touch(&mut self, phase: Phase, x: f32, y: f32, finger: u32) {
        let phase = match phase {
            Phase::Down => TouchPhase::Start,
            Phase::Move => TouchPhase::Move,
            Phase::Up => TouchPhase::End,
            Phase::Gone => TouchPhase::Cancel,
        };
        let (device_id, pos) = (egui::TouchDeviceId(0), Pos2::new(x, y) / self.input.zoom);
        self.input.events.push(Event::Touch { device_id, id: finger.into(), phase, pos, force: None });
    }

    pub fn wheel(&mut self, right: f32, down: f32) {
        self.input.events.push(Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: -Vec2::new(right, down) / self.input.zoom,
            phase: TouchPhase::Move,
            source: egui::MouseWheelSource::Unknown,
            modifiers: self.input.modifiers,
        });
    }
}

impl WindowSystem for Input {
    fn size(&self) -> [u32; 2] {
        self.size
    }

    fn take_input(&mut self) -> egui::RawInput {
        self.is_resized = false;
        let points = Vec2::from(self.size.map(|side| side as f32)) / (self.pixels_per_css_pixel * self.zoom);
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, points)),
            max_texture_side: Some(self.max_texture_side),
            time: Some(self.start.elapsed().as_secs_f64()),
            events: std::mem::take(&mut self.events),
            focused: self.is_focused,
            ..Default::default()
        };
        let viewport = input.viewports.entry(egui::ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(self.pixels_per_css_pixel);
        input
    }

    fn apply(&mut self, output: egui::PlatformOutput) {
        browser::set_cursor(match output.cursor_icon {
            CursorIcon::Text => "text",
            CursorIcon::PointingHand => "pointer",
            CursorIcon::Crosshair => "crosshair",
            CursorIcon::ResizeHorizontal | CursorIcon::ResizeEast | CursorIcon::ResizeWest => "ew-resize",
            CursorIcon::ResizeVertical | CursorIcon::ResizeNorth | CursorIcon::ResizeSouth => "ns-resize",
            _ => "default",
        });
        for command in output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                browser::copy_text(&text);
            }
        }
    }

    fn set_fullscreen(&mut self, is_full: bool) {
        browser::set_fullscreen(is_full);
    }

    /// The answer comes through [`Page::open_file`].
    fn browse(&mut self, _: Sender<Message>) {
        browser::choose_files();
    }
}
