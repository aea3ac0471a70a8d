use std::sync::Arc;
use std::time::Duration;

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use stridelab::{Deletion, Layout};
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::cost::{FrameCost, Stage};
use stridelab_sim::settings::{Setting, Settings};
use stridelab_sim::{Followed, NoSink, Simulation, Size};

use crate::ui::{Command, Event, Interface, Snapshot, Task};

#[derive(Default)]
struct Seen {
    interface: Interface,
    commands: Vec<Command>,
}

fn simulation() -> Simulation {
    let scene = Arc::new(Scene::parse("test", "[[emitter]]\nburst = 100").unwrap());
    let mut simulation = Simulation::new(scene, Settings::default(), Size::default(), &Budget::unlimited()).unwrap();
    simulation.frame(&mut NoSink).unwrap();
    simulation
}

fn showing(snapshot: Snapshot) -> Harness<'static, Seen> {
    let show = |ui: &mut egui::Ui, seen: &mut Seen| seen.commands.extend(seen.interface.show(ui).commands);
    let mut harness = Harness::builder().with_size([1400.0, 1200.0]).build_ui_state(show, Seen::default());
    tell(&mut harness, Event::Snapshot(Box::new(snapshot)));
    harness
}

fn tell(harness: &mut Harness<Seen>, event: Event) {
    harness.state_mut().interface.hear(event);
    harness.run_steps(3);
}

fn click(harness: &mut Harness<Seen>, label: &str) -> Vec<Command> {
    harness.get_by_label(label).click();
    harness.run_steps(5);
    std::mem::take(&mut harness.state_mut().commands)
}

fn press(harness: &mut Harness<Seen>, key: Key) -> Vec<Command> {
    harness.key_press(key);
    harness.run_steps(3);
    std::mem::take(&mut harness.state_mut().commands)
}

#[test]
fn a_click_or_a_key_asks_for_its_switch() {
    let mut harness = showing(Snapshot::of(&simulation()));
    assert_eq!(click(&mut harness, "3 soa"), [Command::Switch(Setting::Layout(Layout::Soa))]);
    assert_eq!(press(&mut harness, Key::Num2), [Command::Switch(Setting::Layout(Layout::Aos))]);
    assert_eq!(click(&mut harness, "Record"), [Command::Record(true)]);
    assert!(harness.query_by_label("shift").is_none());
    click(&mut harness, "Order, deletion and allocation");
    assert_eq!(click(&mut harness, "shift"), [Command::Switch(Setting::Deletion(Deletion::Shift))]);
}

#[test]
fn a_key_pressed_twice_before_the_simulation_answers_steps_twice() {
    let mut harness = showing(Snapshot::of(&simulation()));
    let commands = [Key::D, Key::D, Key::Space, Key::Space].map(|key| press(&mut harness, key)).concat();
    let deletions = [Deletion::Swap, Deletion::Shift].map(Setting::Deletion).map(Command::Switch);
    assert_eq!(commands, [deletions, [true, false].map(Command::Pause)].concat());
}

#[test]
fn tab_and_enter_reach_the_controls() {
    let mut harness = showing(Snapshot::of(&simulation()));
    press(&mut harness, Key::Tab);
    assert_eq!(press(&mut harness, Key::Enter), [Command::Pause(true)]);
}

#[test]
fn a_switch_leaves_a_reading_of_before_and_after() {
    let mut harness = showing(Snapshot::of(&simulation()));
    for number in 0..6 {
        let (layout, micros) = if number < 3 { (Layout::Aos, 2200) } else { (Layout::Soa, 200) };
        let mut cost = Box::<FrameCost>::default();
        cost.times.add(Stage::Age, Duration::from_micros(micros));
        tell(&mut harness, Event::Frame { number, cost, settings: Settings { layout, ..Settings::default() } });
    }
    for reading in ["soa, was aos", "age 0.200 ms", "was 2.20 ms"] {
        assert!(harness.query_by_label_contains(reading).is_some(), "{reading}");
    }
}

#[test]
fn a_dead_particles_handle_is_called_stale() {
    let simulation = simulation();
    let followed = simulation.store().iter().next().map(|(handle, _)| Followed::Stale { handle, successor: None });
    let mut harness = showing(Snapshot { followed, ..Snapshot::of(&simulation) });
    assert!(harness.query_by_label_contains("The handle is stale").is_some());
    assert_eq!(click(&mut harness, "Let go"), [Command::Unfollow]);
}

#[test]
fn a_comparison_starts_from_the_running_value_and_can_be_cancelled() {
    let mut harness = showing(Snapshot::of(&simulation()));
    click(&mut harness, "Compare");
    click(&mut harness, "aos");
    let vary = "layout=aosoa8,soa".parse().unwrap();
    assert_eq!(click(&mut harness, "Run the comparison"), [Command::Compare(vary, Default::default())]);
    tell(&mut harness, Event::Task(Some(Task { phase: "measuring", done: 1, of: 9 })));
    assert_eq!(press(&mut harness, Key::Num2), []);
    assert_eq!(click(&mut harness, "Cancel"), [Command::Cancel]);
}

#[test]
fn the_page_keys_step_through_the_experiments_and_enter_runs_one() {
    let mut harness = showing(Snapshot::of(&simulation()));
    for key in [Key::PageDown, Key::PageDown, Key::PageDown, Key::PageUp] {
        press(&mut harness, key);
    }
    assert_eq!(press(&mut harness, Key::Enter), [Command::Experiment("tiles")]);
    press(&mut harness, Key::F1);
    assert!(harness.query_by_label("swirl a point cloud").is_some());
}

#[test]
fn the_command_line_names_what_differs_from_the_defaults() {
    let mut simulation = simulation();
    simulation.switch(Setting::Layout(Layout::Soa)).unwrap();
    simulation.color_by = stridelab_sim::ColorBy::Slot;
    assert_eq!(Snapshot::of(&simulation).command_line(), "stridelab test --layout soa --color-by slot");
}

#[test]
fn a_key_steps_past_a_value_that_was_refused() {
    let snapshot = Snapshot::of(&simulation());
    let mut harness = showing(snapshot.clone());
    for sort in ["radix-textbook", "radix-coarse", "stable"] {
        let asked = stridelab_sim::settings::Key::Sort.parse(sort).unwrap();
        assert_eq!(press(&mut harness, Key::S), [Command::Switch(asked)]);
        tell(&mut harness, Event::Refused(asked));
        tell(&mut harness, Event::Snapshot(Box::new(snapshot.clone())));
    }
}

#[test]
fn the_dock_comes_back_from_a_tiny_window_at_the_height_that_it_was_dragged_to() {
    let mut harness = showing(Snapshot::of(&simulation()));
    let top = |harness: &Harness<Seen>| harness.get_by_label("Spread").rect().top();
    let at_first = top(&harness);
    for lift in [0.0, 100.0] {
        if lift > 0.0 {
            // Just inside the dock, which the harness keeps 8 points from the bottom.
            let edge = egui::pos2(900.0, 1200.0 - 6.0 - crate::ui::DOCK_HEIGHT);
            harness.hover_at(edge);
            harness.drag_at(edge);
            harness.hover_at(edge - egui::vec2(0.0, lift));
            harness.run_steps(4);
            harness.drop_at(edge - egui::vec2(0.0, lift));
        }
        for size in [[1400.0, 1200.0], [1.0, 1.0], [1400.0, 1200.0]] {
            harness.set_size(size.into());
            harness.run_steps(4);
        }
        assert!((at_first - lift - top(&harness)).abs() < 4.0, "{at_first} {lift} {}", top(&harness));
    }
}
