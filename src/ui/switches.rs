//! A row of buttons for any setting, and the keys that do the same.

use egui::{Button, Key as Keyboard, Ui};
use strum::VariantArray;

use super::{Command, RecordingState, Snapshot, theme};
use crate::layout::Layout;
use crate::settings::{Key, Setting};
use crate::simd::Isa;
use crate::sort::Sort;

/// The settings whose key steps to the next value.
const CYCLES: [(Keyboard, Key); 6] = [
    (Keyboard::K, Key::Kernel),
    (Keyboard::S, Key::Sort),
    (Keyboard::T, Key::Threads),
    (Keyboard::D, Key::Deletion),
    (Keyboard::A, Key::Allocation),
    (Keyboard::E, Key::Expiry),
];

/// What this machine can run, and the current value even if it is not a usual one.
fn choices(key: Key, snapshot: &Snapshot) -> Vec<Setting> {
    let mut choices = key.choices();
    choices.retain(|choice| !matches!(*choice, Setting::Kernel(kernel) if Isa::new(kernel).is_err()));
    let current = snapshot.settings.get(key);
    choices.extend(Some(current).filter(|current| !choices.contains(current)));
    choices
}

pub fn read_keys(ui: &Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    if ui.ctx().text_edit_focused() {
        return;
    }
    // Space presses the widget that has the focus, if there is one.
    let space_is_free = ui.memory(|memory| memory.focused().is_none());
    let command_for = |pressed: Keyboard| match pressed {
        Keyboard::Space => space_is_free.then_some(Command::Pause(!snapshot.paused)),
        Keyboard::Period => Some(Command::Step),
        Keyboard::Backspace => Some(Command::Restart),
        Keyboard::R => Some(Command::Record(!matches!(snapshot.recording, RecordingState::Writing { .. }))),
        Keyboard::Escape => Some(Command::Unfollow),
        _ => switch_for(pressed, snapshot).map(Command::Switch),
    };
    ui.input(|input| {
        for event in &input.events {
            if let egui::Event::Key { key, physical_key, pressed: true, repeat, modifiers } = *event
                && !(modifiers.command || modifiers.alt || repeat && key != Keyboard::Period)
            {
                // On some keyboards the digits need Shift, so their place counts too.
                let digit = physical_key.filter(|key| layout_for(*key).is_some());
                commands.extend(command_for(digit.unwrap_or(key)));
            }
        }
    });
}

fn layout_for(pressed: Keyboard) -> Option<Layout> {
    Layout::VARIANTS.get(pressed.name().parse::<usize>().ok()?.checked_sub(1)?).copied()
}

fn switch_for(pressed: Keyboard, snapshot: &Snapshot) -> Option<Setting> {
    layout_for(pressed).map(Setting::Layout).or_else(|| {
        let &(_, key) = CYCLES.iter().find(|&&(shortcut, _)| shortcut == pressed)?;
        let (choices, current) = (choices(key, snapshot), snapshot.settings.get(key));
        let next = choices.iter().position(|&choice| choice == current)? + 1;
        Some(choices[next % choices.len()])
    })
}

pub fn show_layouts(ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    const COLUMNS: usize = 3;
    let width = (ui.available_width() - (COLUMNS - 1) as f32 * ui.spacing().item_spacing.x) / COLUMNS as f32;
    for (row, layouts) in Layout::VARIANTS.chunks(COLUMNS).enumerate() {
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.x = 2.0;
            for (column, &layout) in layouts.iter().enumerate() {
                let button = Button::new(format!("{} {layout}", row * COLUMNS + column + 1))
                    .selected(layout == snapshot.settings.layout);
                if ui.add_sized([width, 30.0], button).on_hover_text(Setting::Layout(layout).about()).clicked() {
                    commands.push(Command::Switch(Setting::Layout(layout)));
                }
            }
        });
    }
    theme::explanation(ui, Setting::Layout(snapshot.settings.layout).about());
}

/// The key's name, a button for each value, and a sentence on the current one.
pub fn show(ui: &mut Ui, key: Key, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    let shortcut =
        CYCLES.iter().find(|&&(_, cycled)| cycled == key).map(|(shortcut, _)| format!("  ({})", shortcut.name()));
    theme::heading(ui, &format!("{key}{}", shortcut.unwrap_or_default()));
    let current = snapshot.settings.get(key);
    ui.horizontal_wrapped(|ui| {
        for choice in choices(key, snapshot) {
            if ui.add(Button::new(label(choice)).selected(choice == current)).on_hover_text(choice.about()).clicked() {
                commands.push(Command::Switch(choice));
            }
        }
    });
    theme::explanation(ui, current.about());
}

fn label(setting: Setting) -> String {
    setting.brief() + if setting == Setting::Sort(Sort::RadixCoarse) { " (inexact)" } else { "" }
}
