//! What floats over the scene: the particle that is being followed, a problem, and a running task.

use egui::{Align2, Ui};
use stridelab_lab::layouts;
use stridelab_report::units::count;
use stridelab_sim::{Followed, IMMORTAL};
use stridelab_store::Handle;

use crate::ui::{Command, Snapshot, Task, theme};

pub(super) fn float(ui: &Ui, id: &str, corner: Align2, width: f32, contents: impl FnOnce(&mut Ui)) {
    let room = ui.max_rect().shrink(10.0);
    egui::Area::new(egui::Id::unique(id)).pivot(corner).fixed_pos(corner.pos_in_rect(&room)).show(ui.ctx(), |ui| {
        theme::card_frame().show(ui, |ui| {
            ui.set_width(width.min((room.width() - 16.0).max(100.0)));
            contents(ui);
        });
    });
}

pub fn show_problem(ui: &Ui, problem: &mut Option<String>) {
    let Some(text) = problem.clone() else { return };
    float(ui, "problem", Align2::CENTER_BOTTOM, 520.0, |ui| {
        ui.colored_label(theme::WARNING, text);
        if ui.button("Dismiss").clicked() {
            *problem = None;
        }
    });
}

/// Returns whether it was dismissed.
pub fn show_hint(ui: &Ui, hint: &str) -> bool {
    let mut is_dismissed = false;
    float(ui, "hint", Align2::CENTER_TOP, 760.0, |ui| {
        ui.horizontal_top(|ui| {
            is_dismissed = ui.small_button("OK").clicked();
            ui.add(egui::Label::new(egui::RichText::new(hint).color(theme::BRIGHT)).wrap());
        });
    });
    is_dismissed
}

/// For the back row: what is running.
pub fn show_title(ui: &Ui, snapshot: &Snapshot) {
    float(ui, "title", Align2::LEFT_TOP, 190.0, |ui| {
        let [name, meaning] = layouts::names(snapshot.settings.layout);
        ui.label(egui::RichText::new(name).size(28.0).color(theme::BRIGHT));
        ui.label(meaning);
        ui.weak(format!("{} particles", count(snapshot.counts.live)));
    });
}

pub fn show_task(ui: &Ui, task: Task, commands: &mut Vec<Command>) {
    float(ui, "task", Align2::CENTER_CENTER, 360.0, |ui| {
        ui.add(egui::ProgressBar::new(task.done as f32 / task.of.max(1) as f32).text(task.phase));
        if ui.button("Cancel").clicked() || ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            commands.push(Command::Cancel);
        }
    });
}

pub fn show_followed(ui: &Ui, followed: &Followed, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    float(ui, "followed", Align2::RIGHT_TOP, 290.0, |ui| describe(ui, followed, snapshot, commands));
}

fn name(handle: Handle) -> String {
    format!("id {}, generation {}", handle.id(), handle.generation())
}

fn describe(ui: &mut Ui, followed: &Followed, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    let triple = |[x, y, z]: [f32; 3]| format!("{x:.2}  {y:.2}  {z:.2}");
    match *followed {
        Followed::Live { handle, slot, address, particle } => {
            let death =
                if particle.death == IMMORTAL { "never".to_owned() } else { format!("step {}", particle.death) };
            let facts = [
                ("handle", name(handle)),
                ("slot", slot.to_string()),
                ("address", format!("{address:#x}")),
                ("position", triple(particle.position)),
                ("velocity", triple(particle.velocity)),
                ("age", format!("{:.2} s", particle.age)),
                ("death", death),
                ("color", triple(particle.color)),
                ("emitter", (particle.emitter as usize % snapshot.scene.emitters.len() + 1).to_string()),
            ];
            theme::facts(ui, facts);
        }
        Followed::Stale { handle, successor } => {
            ui.colored_label(theme::WARNING, "The handle is stale: its particle has died.");
            let now = successor
                .map_or("free".to_owned(), |successor| format!("reused by generation {}", successor.generation()));
            theme::facts(ui, [("handle", name(handle)), ("its id is", now)]);
        }
    }
    if ui.button("Let go").clicked() {
        commands.push(Command::Unfollow);
    }
}
