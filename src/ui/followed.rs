//! The card of the particle that is being followed through its handle.

use egui::Ui;

use super::{Command, theme};
use crate::sim::{Followed, IMMORTAL};
use crate::store::Handle;

fn name(handle: Handle) -> String {
    format!("id {}, generation {}", handle.id(), handle.generation())
}

pub fn show(ui: &mut Ui, followed: &Followed, commands: &mut Vec<Command>) {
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
                ("emitter", particle.emitter.to_string()),
            ];
            theme::facts(ui, "followed", facts);
        }
        Followed::Stale { handle, successor } => {
            ui.colored_label(theme::WARNING, "The handle is stale: its particle has died.");
            let now = successor
                .map_or("free".to_owned(), |successor| format!("reused by generation {}", successor.generation()));
            theme::facts(ui, "stale", [("handle", name(handle)), ("its id is", now)]);
        }
    }
    if ui.button("Let go").clicked() {
        commands.push(Command::Unfollow);
    }
}
