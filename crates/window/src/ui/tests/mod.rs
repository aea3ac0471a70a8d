mod cost;
mod lessons;
mod recordings;

use std::sync::Arc;
use std::time::Duration;

use egui::{Key, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use stridelab_lab::experiment::Experiment;
use stridelab_measure::Unwatched;
use stridelab_memory::Budget;
use stridelab_report::Block;
use stridelab_scene::{ParameterId, Part, Scene};
use stridelab_sim::cost::{FrameCost, Stage};
use stridelab_sim::settings::{Renderer, Setting, Settings};
use stridelab_sim::{Followed, NoSink, Simulation, Size};
use stridelab_store::{Deletion, Layout};

use crate::ui::{Command, Event, Interface, Keepsake, Notice, SlideFormat, Snapshot, Task};

#[derive(Default)]
struct Seen {
    interface: Interface,
    commands: Vec<Command>,
}

fn simulation() -> Simulation {
    let scene = Arc::new(Scene::parse("test", "[[emitter]]\nburst = 100\n[[force]]\nkind = 'drag'").unwrap());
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

fn saved_slide(harness: &mut Harness<Seen>) -> String {
    click(harness, "Save a slide");
    let [Command::Save(Keepsake::Slide(SlideFormat::Svg, slide))] = &click(harness, "As SVG")[..] else {
        panic!("nothing was saved")
    };
    slide.to_svg()
}

#[test]
fn a_click_or_a_key_asks_for_its_switch() {
    let mut harness = showing(Snapshot::of(&simulation()));
    assert_eq!(click(&mut harness, "SoA"), [Command::Switch(Setting::Layout(Layout::Soa))]);
    assert_eq!(press(&mut harness, Key::Num2), [Command::Switch(Setting::Layout(Layout::Aos))]);
    assert_eq!(click(&mut harness, "Record"), [Command::Record(true)]);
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
    for (label, command) in [("Pause", Command::Pause(true)), ("SoA", Command::Switch(Setting::Layout(Layout::Soa)))] {
        assert!((0..16).any(|_| press(&mut harness, Key::Tab).is_empty() && harness.get_by_label(label).is_focused()));
        assert_eq!(press(&mut harness, Key::Enter), [command]);
    }
}

fn switch_from_aos_to_soa(harness: &mut Harness<Seen>) {
    for number in 0..6 {
        let (layout, micros) = if number < 3 { (Layout::Aos, 2200) } else { (Layout::Soa, 200) };
        let mut cost = Box::<FrameCost>::default();
        cost.times.add(Stage::Age, Duration::from_micros(micros));
        tell(
            harness,
            Event::Frame { number, is_warmup: false, cost, settings: Settings { layout, ..Settings::default() } },
        );
    }
}

#[test]
fn a_switch_leaves_a_reading_of_before_and_after_and_a_reload_keeps_it_in_the_graph() {
    let mut harness = showing(Snapshot::of(&simulation()));
    assert!(harness.query_by_label_contains("Try this").is_some());
    switch_from_aos_to_soa(&mut harness);
    assert!(harness.query_by_label_contains("Try this").is_none());
    assert!(harness.query_by_label_contains("Press L for the lessons").is_some());
    for reading in ["SoA, was AoS", "age 0.200 ms", "was 2.20 ms"] {
        assert!(harness.query_by_label_contains(reading).is_some(), "{reading}");
    }
    tell(&mut harness, Event::Reloaded);
    let settings = Settings { layout: Layout::Soa, ..Settings::default() };
    tell(&mut harness, Event::Frame { number: 6, is_warmup: false, cost: Box::default(), settings });
    let history = &harness.state().interface.history;
    assert_eq!((history.numbers(), history.marks().len()), (0..7, 2));
}

#[test]
fn the_right_button_or_a_tool_touches_the_particles_until_it_is_let_go_and_the_graph_marks_it() {
    use egui::PointerButton::{Primary, Secondary};
    use stridelab_sim::Gesture;
    let mut harness = showing(Snapshot::of(&simulation()));
    let hold = |harness: &mut Harness<Seen>, button| {
        let pos = egui::pos2(800.0, 400.0);
        harness.hover_at(pos);
        for pressed in [true, false] {
            harness.event(egui::Event::PointerButton { pos, button, pressed, modifiers: egui::Modifiers::NONE });
            harness.run_steps(3);
        }
        let gesture =
            |command| if let Command::Touch(touch) = command { Some(touch.map(|it| it.gesture)) } else { None };
        Vec::from_iter(harness.state_mut().commands.drain(..).filter_map(gesture))
    };
    assert_eq!(hold(&mut harness, Primary), []);
    assert_eq!(hold(&mut harness, Secondary), [Some(Gesture::Stir), None]);
    click(&mut harness, "Pull");
    assert_eq!(hold(&mut harness, Primary), [Some(Gesture::Pull), None]);
    press(&mut harness, Key::H);
    assert_eq!(hold(&mut harness, Secondary), [Some(Gesture::Blast), None]);

    for (number, gesture) in [(0, Some(Gesture::Blast)), (1, None)] {
        tell(&mut harness, Event::Touched(gesture));
        tell(
            &mut harness,
            Event::Frame { number, is_warmup: false, cost: Box::default(), settings: Settings::default() },
        );
    }
    let marks = harness.state().interface.history.marks().iter().map(|mark| mark.change.label());
    assert_eq!(Vec::from_iter(marks), ["blast", "let go"]);
    assert_eq!([Key::V, Key::M].map(|key| press(&mut harness, key)), [[Command::Split(true)], [Command::Loop]]);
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
    harness.state_mut().interface.open_experiment("one-field");
    for key in [Key::PageDown, Key::PageDown, Key::PageUp] {
        press(&mut harness, key);
    }
    assert_eq!(press(&mut harness, Key::Enter), [Command::Experiment("tiles".into())]);
    press(&mut harness, Key::F1);
    assert!(harness.query_by_label("swirl a point cloud").is_some());
}

#[test]
fn a_result_can_be_opened_again_after_a_change_of_tab() {
    let mut harness = showing(Snapshot::of(&simulation()));
    let blocks = vec![Block::Finding("`soa` wins.".into()), Block::Text("The details".into())];
    tell(&mut harness, Event::Result(stridelab_report::Document { title: "compare".into(), blocks }));
    harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Num4);
    harness.run_steps(4);
    assert!(harness.query_by_label("The details").is_none());
    click(&mut harness, "1. soa wins.");
    assert!(harness.query_by_label("The details").is_some());
}

#[test]
fn word_of_a_saved_file_covers_no_slide_and_goes_away() {
    for keys in [&[Key::L][..], &[Key::F5, Key::L]] {
        let mut harness = showing(Snapshot::of(&simulation()));
        keys.iter().for_each(|&key| _ = press(&mut harness, key));
        tell(&mut harness, Event::Notice(Notice::Done("Saved a.png".into())));
        assert!(!harness.get_by_label("Saved a.png").rect().intersects(harness.get_by_label("Layouts").rect()));
        harness.run_steps(40);
        assert!(harness.query_by_label("Saved a.png").is_none());
    }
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

#[test]
fn the_scene_is_picked_adjusted_and_saved_from_the_panel() {
    let mut harness = showing(Snapshot::of(&simulation()));
    harness.get_by_role_and_label(Role::ComboBox, "Scene").click();
    harness.run_steps(3);
    assert_eq!(click(&mut harness, "galaxy"), [Command::Open("galaxy".into())]);

    click(&mut harness, "Forces and emitters");
    harness.run_steps(20);
    harness.get_by_role_and_label(Role::Slider, "drag").click();
    harness.run_steps(3);
    let commands = std::mem::take(&mut harness.state_mut().commands);
    let drag = ParameterId { part: Part::Force(0), key: "strength" };
    assert!(matches!(commands[..], [Command::Adjust(id, 0.45..0.55), ..] if id == drag), "{commands:?}");
    assert_eq!(click(&mut harness, "Save as a scene file"), [Command::Save(Keepsake::Scene)]);
    click(&mut harness, "Show colliders and attractors");
    assert!(harness.state().interface.viewport.shows_guides);
}

#[test]
fn the_memory_tab_shows_two_layouts_with_their_structs_and_loops() {
    let mut harness = showing(Snapshot::of(&simulation()));
    click(&mut harness, "Memory");
    for label in ["AoSoA8: 2 of 12 lines fetched", "AoS: 12 of 12 lines fetched", "12.0 bytes for each byte used"] {
        assert!(harness.query_by_label(label).is_some(), "{label}");
    }
    assert_eq!(harness.query_all_by_label_contains("struct ").count(), 2);
    assert_eq!(harness.query_all_by_label_contains("+= dt").count(), 2);
}

/// 1280×720 at 150%, in points.
const SMALL_SCREEN: egui::Vec2 = egui::vec2(1280.0 / 1.5, 720.0 / 1.5);

#[track_caller]
fn check_on_screen(harness: &Harness<Seen>, labels: &[&str]) {
    let screen = harness.ctx.content_rect();
    for label in labels {
        let found = harness.query_by_label(label).or_else(|| harness.query_all_by_label_contains(label).next());
        let place = found.unwrap_or_else(|| panic!("no `{label}`")).rect();
        assert!(screen.contains_rect(place), "`{label}` is at {place:?}, outside {screen:?}");
    }
}

fn on_a_small_screen() -> Harness<'static, Seen> {
    let mut harness = showing(Snapshot::of(&simulation()));
    crate::ui::apply_theme(&harness.ctx);
    harness.set_size(SMALL_SCREEN);
    harness.run_steps(4);
    harness
}

#[test]
fn nothing_essential_leaves_a_small_zoomed_screen() {
    let mut harness = on_a_small_screen();
    let controls = ["Open…", "Pause", "Record", "AoS", "SoA", "AoSoA8", "Hot and cold", "Present", "Lessons"];
    check_on_screen(&harness, &[&controls[..], &["Try this"]].concat());
    switch_from_aos_to_soa(&mut harness);
    check_on_screen(&harness, &["age 0.200 ms", "was 2.20 ms"]);
    let graph = harness.get_by_label("The cost of each frame").rect();
    assert!(graph.width() > 510.0 && graph.height() > 120.0 && graph.bottom() < SMALL_SCREEN.y, "{graph:?}");
    click(&mut harness, "Memory");
    check_on_screen(&harness, &["AoSoA8: 2 of 12 lines fetched", "AoS: 12 of 12 lines fetched"]);
}

#[test]
fn an_experiments_verdict_and_its_chart_fit_a_small_zoomed_screen() {
    let folder = tempfile::tempdir().unwrap();
    let (path, built_in) = (folder.path().join("mine.toml"), crate::built_in::EXPERIMENTS[0].text);
    std::fs::write(&path, built_in.replace("particles = \"2M\"", "particles = \"2k\"\ncache = \"warm\"")).unwrap();
    let experiment = Experiment::open(path.to_str().unwrap(), &[], crate::built_in::SCENES).unwrap();
    let results = experiment.run(Duration::from_millis(1), None, &Budget::unlimited(), &mut Unwatched).unwrap();
    let mut result = experiment.document(&results, String::new());
    // A debug build's warning would come first.
    result.blocks.retain(|block| !matches!(block, Block::Warning(_)));

    let mut harness = on_a_small_screen();
    tell(&mut harness, Event::Experiment(Box::new(experiment)));
    check_on_screen(&harness, &["Run it"]);
    assert_eq!(click(&mut harness, "Run it"), [Command::Experiment(path.display().to_string())]);
    tell(&mut harness, Event::Result(result));
    check_on_screen(&harness, &["Save as a page", "Save a slide", "we measured"]);
    let chart = harness.get_by_label_contains("The time of").rect();
    assert!(harness.ctx.content_rect().contains_rect(chart), "{chart:?}");
}

#[test]
fn presenting_leaves_the_picture_and_one_graph_in_large_type() {
    let mut harness = showing(Snapshot::of(&simulation()));
    switch_from_aos_to_soa(&mut harness);
    press(&mut harness, Key::F5);
    assert!(harness.query_by_label("Record").is_none() && harness.ctx.zoom_factor() > 2.0);
    check_on_screen(&harness, &["array of small SoAs", "total did not run"]);
    assert_eq!(press(&mut harness, Key::Num2), [Command::Switch(Setting::Layout(Layout::Aos))]);
    press(&mut harness, Key::Escape);
    assert!(harness.query_by_label("Record").is_some() && harness.ctx.zoom_factor() == 1.0);
}

#[test]
fn on_a_mac_the_keys_say_cmd() {
    for (system, label) in
        [(egui::os::OperatingSystem::Mac, "Cmd and Q"), (egui::os::OperatingSystem::Windows, "Ctrl and Q")]
    {
        let mut harness = showing(Snapshot::of(&simulation()));
        harness.ctx.set_os(system);
        press(&mut harness, Key::F1);
        assert!(harness.query_by_label(label).is_some(), "{label}");
    }
}

#[test]
fn a_gpu_time_that_never_came_is_unknown() {
    let mut harness = showing(Snapshot::of(&simulation()));
    let settings = Settings { renderer: Renderer::Gpu, ..Settings::default() };
    harness.state_mut().interface.hear(Event::Frame { number: 0, is_warmup: false, cost: Box::default(), settings });
    harness.run();
    click(&mut harness, "gpu_draw");
    assert!(harness.query_by_label("gpu_draw unknown").is_some());
}

#[test]
fn the_first_screen_tells_the_counts_and_the_pace_and_the_panel_switches_the_renderer() {
    let mut snapshot = Snapshot { drawn: 1200, ..Snapshot::of(&simulation()) };
    (snapshot.counts.live, snapshot.resolved.renderer) = (1500, Renderer::Cpu);
    let mut harness = showing(snapshot);
    harness.state_mut().interface.pictures_per_second = Some(31.2);
    harness.run();
    assert!(harness.query_by_label_contains("1,500 live, 1,200 drawn by the CPU, 31 pictures a second").is_some());
    for label in ["Drawing", "gpu"] {
        harness.get_by_label(label).click_accesskit();
        harness.run();
    }
    assert_eq!(harness.state().commands, [Command::Switch(Setting::Renderer(Renderer::Gpu))]);
}

#[test]
fn shift_steps_a_setting_backwards_and_ctrl_with_a_digit_chooses_a_tab() {
    let mut harness = showing(Snapshot::of(&simulation()));
    harness.key_press_modifiers(egui::Modifiers::SHIFT, Key::D);
    harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Num4);
    harness.run_steps(6);
    assert_eq!(harness.state().commands, [Command::Switch(Setting::Deletion(Deletion::Shift))]);
    assert!(harness.query_by_label("Run the comparison").is_some());
}

#[test]
fn each_esc_undoes_one_thing() {
    let mut harness = showing(Snapshot::of(&simulation()));
    let commands = [Key::F1, Key::Escape, Key::Escape].map(|key| press(&mut harness, key));
    assert_eq!(commands, [vec![], vec![], vec![Command::Unfollow]]);
}

#[test]
fn the_graph_takes_up_the_stage_of_the_latest_switch_and_drops_it_at_the_next() {
    let (mut harness, sort) = (showing(Snapshot::of(&simulation())), stridelab_sort::Sort::Stable);
    let switched = Settings { sort, ..Settings::default() };
    let frames = [Settings::default(), switched, Settings { layout: Layout::Soa, ..switched }].into_iter().zip(0..);
    let shows_sort = frames.map(|(settings, number)| {
        tell(&mut harness, Event::Frame { number, is_warmup: false, cost: Box::default(), settings });
        harness.query_by_label("sort not yet timed").is_some()
    });
    assert_eq!(Vec::from_iter(shows_sort), [false, true, false]);
}

#[test]
fn the_panel_scrolls_to_the_focus() {
    let mut harness = on_a_small_screen();
    let label = "Forces and emitters";
    assert!(!harness.ctx.content_rect().contains_rect(harness.get_by_label(label).rect()));
    assert!((0..60).any(|_| press(&mut harness, Key::Tab).is_empty() && harness.get_by_label(label).is_focused()));
    harness.run_steps(8);
    check_on_screen(&harness, &[label]);
}

#[test]
fn the_memory_tab_speaks_of_blocks_only_where_there_are_any() {
    let mut simulation = simulation();
    for (allocation, words) in [("blocks", "1 block of 4,096 slots"), ("doubling", "One piece of memory with")] {
        simulation.switch(stridelab_sim::settings::Key::Allocation.parse(allocation).unwrap()).unwrap();
        let mut harness = showing(Snapshot::of(&simulation));
        click(&mut harness, "Memory");
        assert!(harness.query_by_label_contains(words).is_some(), "{words}");
    }
}

#[test]
fn the_rate_slider_counts_the_births_that_happen() {
    let scene = Arc::new(Scene::parse("test", "[[emitter]]\nrate = 1000\nlife = 1").unwrap());
    let settings = Settings::default().with(stridelab_sim::settings::Key::Particles.parse("4k").unwrap());
    let mut harness =
        showing(Snapshot::of(&Simulation::new(scene, settings, Size::default(), &Budget::unlimited()).unwrap()));
    click(&mut harness, "Forces and emitters");
    let rate = harness.get_by_role_and_label(Role::Slider, "rate");
    assert_eq!(egui_kittest::kittest::NodeT::accesskit_node(&rate).numeric_value().map(f64::round), Some(4000.0));
}
