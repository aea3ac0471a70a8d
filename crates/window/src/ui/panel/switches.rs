//! A row of buttons for any setting.

use egui::{Button, Key as Keyboard, Ui};
use stridelab_sim::settings::{Key, Setting, Threads};
use stridelab_simd::Isa;
use stridelab_sort::Sort;

use crate::availability::obstacle;
use crate::ui::{Command, Snapshot, theme};

/// The settings whose key steps to the next value.
pub const CYCLES: [(Keyboard, Key); 7] = [
    (Keyboard::K, Key::Kernel),
    (Keyboard::S, Key::Sort),
    (Keyboard::T, Key::Threads),
    (Keyboard::D, Key::Deletion),
    (Keyboard::A, Key::Allocation),
    (Keyboard::E, Key::Expiry),
    (Keyboard::I, Key::Light),
];

/// What this machine can run, and the current value even if it is not a usual one.
pub fn choices(key: Key, snapshot: &Snapshot) -> Vec<Setting> {
    let mut choices = key.choices();
    choices.retain(|choice| !matches!(*choice, Setting::Kernel(kernel) if Isa::new(kernel).is_err()));
    choices.retain(|&choice| obstacle(choice).is_none());
    let current = snapshot.settings.get(key);
    choices.extend(Some(current).filter(|current| !choices.contains(current)));
    choices
}

fn title(key: Key) -> String {
    let shortcut = CYCLES.iter().find(|&&(_, cycled)| cycled == key).map(|(it, _)| format!("  ({})", it.name()));
    format!("{key}{}", shortcut.unwrap_or_default())
}

fn show_buttons(ui: &mut Ui, key: Key, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    for choice in choices(key, snapshot) {
        let button = Button::new(label(choice)).selected(choice == snapshot.settings.get(key));
        if ui.add(button).on_hover_text(choice.about()).clicked() {
            commands.push(Command::Switch(choice));
        }
    }
    // Where only one thread is offered, two stand for more.
    let more = (key == Key::Threads).then_some(Setting::Threads(Threads(Some(2))));
    for (choice, reason) in key.choices().into_iter().chain(more).filter_map(|it| Some((it, obstacle(it)?))) {
        ui.add_enabled(false, Button::new(label(choice)))
            .on_disabled_hover_text(format!("Unavailable here: {reason}."));
    }
}

/// The key's name, a button for each value, and a sentence on the current one.
pub fn show(ui: &mut Ui, key: Key, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    theme::heading(ui, &title(key)).on_hover_text(key.about());
    ui.horizontal_wrapped(|ui| show_buttons(ui, key, snapshot, commands));
    theme::explanation(ui, snapshot.settings.get(key).about());
}

/// The same in less room, with the sentences only on hover.
pub fn show_briefly(ui: &mut Ui, key: Key, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing, ui.spacing_mut().button_padding.x) = (egui::vec2(3.0, 3.0), 5.0);
        ui.colored_label(theme::BRIGHT, title(key) + " ").on_hover_text(key.about());
        show_buttons(ui, key, snapshot, commands);
    });
}

fn label(setting: Setting) -> String {
    setting.brief() + if setting == Setting::Sort(Sort::RadixCoarse) { " (inexact)" } else { "" }
}
