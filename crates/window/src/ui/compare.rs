//! Chooses what an interleaved comparison varies.

use egui::{Button, Ui};
use stridelab_lab::compare::{DEFAULT_DURATION, Vary};
use stridelab_measure::Stat;
use stridelab_sim::settings::{Key, Setting};
use stridelab_store::Layout;

use super::panel::switches;
use super::{Command, Snapshot, theme};

pub struct CompareTab {
    key: Key,
    /// Of any key, so that they are still there after a look at another.
    chosen: Vec<Setting>,
    stat: Stat,
}

impl Default for CompareTab {
    fn default() -> Self {
        let chosen = [Layout::Aosoa8, Layout::Aos, Layout::Soa].map(Setting::Layout).into();
        Self { key: Key::Layout, chosen, stat: Stat::default() }
    }
}

impl CompareTab {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let seconds = DEFAULT_DURATION.as_secs();
        ui.label(format!(
            "Replays the next frames under each choice, in shuffled rounds for about {seconds} s, so that drift cannot pass \
            for a difference. The picture stands still meanwhile."
        ));
        theme::heading(ui, "Vary");
        ui.horizontal_wrapped(|ui| {
            for key in Key::all().filter(|key| !matches!(key, Key::Capacity | Key::Seed)) {
                ui.selectable_value(&mut self.key, key, key.to_string()).on_hover_text(key.about());
            }
        });
        let current = snapshot.settings.get(self.key);
        theme::heading(ui, &format!("Hold these against {}, which is running", current.brief()));
        let mut values = vec![current];
        ui.horizontal_wrapped(|ui| {
            for choice in switches::choices(self.key, snapshot).into_iter().filter(|&choice| choice != current) {
                let mut is_chosen = self.chosen.contains(&choice);
                ui.checkbox(&mut is_chosen, choice.brief()).on_hover_text(choice.about());
                self.chosen.retain(|&other| other != choice);
                self.chosen.extend(is_chosen.then_some(choice));
                values.extend(is_chosen.then_some(choice));
            }
        });
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            let button = Button::new("Run the comparison").selected(true).min_size([0.0, 30.0].into());
            if ui.add_enabled(values.len() > 1, button).clicked() {
                commands.push(Command::Compare(Vary(values), self.stat));
            }
            ui.weak("by each round's");
            for stat in [Stat::P50, Stat::P99, Stat::Max] {
                theme::explain(ui.radio_value(&mut self.stat, stat, stat.to_string()), &stat.to_string());
            }
        });
    }
}
