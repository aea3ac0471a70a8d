//! The keyboard's shortcuts.

use egui::os::OperatingSystem;
use egui::{Key as Keyboard, Ui};
use stridelab_scene::Up;
use stridelab_sim::ColorBy;
use stridelab_sim::settings::Setting;
use stridelab_store::Layout;
use strum::VariantArray;

use super::panel::switches::{CYCLES, choices};
use super::{Command, Keepsake, RecordingState, Snapshot};

pub const LIST: &[(&str, &str)] = &[
    ("1 to 8", "layouts"),
    (
        "K S T D A E I",
        "the next kernel, sort, threads, deletion, allocation, expiry, light; with Shift, the one before",
    ),
    ("Ctrl and 1 to 5", "the tabs"),
    ("L", "the lessons; in one, Left and Right step, and the digits answer or act"),
    ("C", "colour by the scene, speed, age or storage slot"),
    ("H", "the next tool for the left button or a finger: orbit, stir, pull, blast"),
    ("V", "split the picture: sorted on the left, and in storage order on the right"),
    ("G", "show colliders and attractors"),
    ("F5", "present: full screen, large type, the picture and one graph"),
    ("Space", "pause"),
    ("Full stop", "one step"),
    ("Backspace", "restart"),
    ("R", "record"),
    ("P", "save a picture of the scene, with every particle drawn"),
    ("M", "save the next four seconds as a looping GIF"),
    ("O", "open a scene, a point cloud, an experiment or a recording; or drop one on the window"),
    ("W", "swirl a point cloud"),
    ("U", "turn a point cloud: the next of its axes points up"),
    ("Page Up, Page Down", "step through the lessons, and on to the experiments; Enter runs one"),
    ("Ctrl and + or -", "zoom the interface"),
    ("Tab", "move among the controls; Enter presses one"),
    ("Esc", "close this page, stop presenting, cancel, or let go of a particle"),
    ("Ctrl and Q", "quit, on a desktop"),
    ("drag", "orbit, or use the tool; with Shift or the middle button, pan"),
    ("right button", "stir the particles, or use the tool"),
    ("wheel", "zoom"),
    ("click", "follow a particle"),
    ("double click", "back to the scene's own camera"),
];

/// `text`, in which Ctrl stands for the key that shortcuts use on that system.
pub fn for_system(text: &str, system: OperatingSystem) -> String {
    text.replace("Ctrl", if system.is_mac() { "Cmd" } else { "Ctrl" })
}

/// `refused` is the latest switch that did not happen, if nothing was switched since. Pressing the key again skips
/// the refused value.
pub fn read(ui: &Ui, snapshot: &mut Snapshot, refused: &mut Option<Setting>, commands: &mut Vec<Command>) {
    if ui.ctx().text_edit_focused() {
        return;
    }
    // Space presses the widget that has the focus, if there is one.
    let space_is_free = ui.memory(|memory| memory.focused().is_none());
    ui.input(|input| {
        for event in &input.events {
            if let egui::Event::Key { key, physical_key, pressed: true, repeat, modifiers } = *event
                && !(modifiers.command || modifiers.alt || repeat && key != Keyboard::Period)
                && (key != Keyboard::Space || space_is_free)
            {
                // On some keyboards the digits need Shift, so their place counts too.
                let digit = physical_key.filter(|key| layout_for(*key).is_some());
                let command = command_for(digit.unwrap_or(key), modifiers.shift, snapshot, refused);
                commands.extend(command.inspect(|command| snapshot.anticipate(command)));
            }
        }
    });
}

fn command_for(
    pressed: Keyboard,
    is_backwards: bool,
    snapshot: &Snapshot,
    refused: &mut Option<Setting>,
) -> Option<Command> {
    Some(match pressed {
        Keyboard::Space => Command::Pause(!snapshot.paused),
        Keyboard::Period => Command::Step,
        Keyboard::Backspace => Command::Restart,
        Keyboard::R => Command::Record(!matches!(snapshot.recording, RecordingState::Writing { .. })),
        Keyboard::P => Command::Save(Keepsake::Screenshot),
        Keyboard::M => Command::Loop,
        Keyboard::V => Command::Split(!snapshot.is_split),
        Keyboard::O => Command::Browse,
        Keyboard::W => Command::Swirl(!snapshot.swirling),
        Keyboard::U => Command::Up(next(Up::VARIANTS, snapshot.scene.cloud.as_ref()?.up, is_backwards)),
        Keyboard::C => Command::ColorBy(next(ColorBy::VARIANTS, snapshot.color_by, is_backwards)),
        _ => Command::Switch(switch_for(pressed, is_backwards, snapshot, refused)?),
    })
}

/// From 0 for the key 1.
fn place_of(digit: Keyboard) -> Option<usize> {
    digit.name().parse::<usize>().ok()?.checked_sub(1)
}

/// The digit that was just pressed with these modifiers, from 0 for the key 1.
pub fn digit(ui: &Ui, wanted: egui::Modifiers) -> Option<usize> {
    let place = |event: &egui::Event| match *event {
        egui::Event::Key { key, physical_key, pressed: true, modifiers, .. } if modifiers.matches_logically(wanted) => {
            physical_key.and_then(place_of).or(place_of(key))
        }
        _ => None,
    };
    ui.input(|input| input.events.iter().find_map(place)).filter(|_| !ui.ctx().text_edit_focused())
}

fn layout_for(pressed: Keyboard) -> Option<Layout> {
    Layout::VARIANTS.get(place_of(pressed)?).copied()
}

fn switch_for(
    pressed: Keyboard,
    is_backwards: bool,
    snapshot: &Snapshot,
    refused: &mut Option<Setting>,
) -> Option<Setting> {
    layout_for(pressed).map(Setting::Layout).or_else(|| {
        let &(_, key) = CYCLES.iter().find(|&&(shortcut, _)| shortcut == pressed)?;
        let latest = refused.take_if(|refused| refused.key() == key).unwrap_or(snapshot.settings.get(key));
        Some(next(&choices(key, snapshot), latest, is_backwards))
    })
}

fn next<T: Copy + PartialEq>(all: &[T], current: T, is_backwards: bool) -> T {
    let step = if is_backwards { all.len() - 1 } else { 1 };
    all[all.iter().position(|&one| one == current).map_or(0, |place| (place + step) % all.len())]
}
