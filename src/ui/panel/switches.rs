//! A row of buttons for any setting.

use egui::{Button, Ui};
use stridelab_sim::settings::{Key, Setting};
use stridelab_simd::Isa;
use stridelab_sort::Sort;

use crate::ui::keys::CYCLES;
use crate::ui::{Command, Snapshot, theme};

/// What this machine can run, and the current value even if it is not a usual one.
pub fn choices(key: Key, snapshot: &Snapshot) -> Vec<Setting> {
    let mut choices = key.choices();
    choices.retain(|choice| !matches!(*choice, Setting::Kernel(kernel) if Isa::new(kernel).is_err()));
    let current = snapshot.settings.get(key);
    choices.extend(Some(current).filter(|current| !choices.contains(current)));
    choices
}

/// The key's name, a button for each value, and a sentence on the current one.
pub fn show(ui: &mut Ui, key: Key, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    let shortcut =
        CYCLES.iter().find(|&&(_, cycled)| cycled == key).map(|(shortcut, _)| format!("  ({})", shortcut.name()));
    theme::heading(ui, &format!("{key}{}", shortcut.unwrap_or_default())).on_hover_text(key.about());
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
