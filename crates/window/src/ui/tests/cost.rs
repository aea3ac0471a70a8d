//! The live graph, its readings and its slide.

use stridelab_sim::settings::Key as SettingKey;

use super::*;

/// Frames below 0 belong to the warm-up.
fn run(harness: &mut Harness<Seen>, numbers: std::ops::Range<i64>, settings: Settings, times: &[(Stage, u64)]) {
    for number in numbers {
        let mut cost = Box::new(FrameCost { live: 1000, ..FrameCost::default() });
        times.iter().for_each(|&(stage, micros)| cost.times.add(stage, Duration::from_micros(micros)));
        harness.state_mut().interface.hear(Event::Frame { number, is_warmup: number < 0, cost, settings });
    }
    harness.run_steps(2);
}

#[test]
fn a_slide_names_every_switch_of_the_last_twenty_seconds_with_its_scene_count_and_warnings() {
    let machine = "a laptop / debug build".to_owned();
    let mut harness = showing(Snapshot { machine, ..Snapshot::of(&simulation()) });
    let switches = [
        (SettingKey::Layout, "aos", "AoS"),
        (SettingKey::Layout, "soa", "SoA"),
        (SettingKey::Deletion, "swap", "deletion swap"),
        (SettingKey::Deletion, "shift", "deletion shift"),
        (SettingKey::Deletion, "holes", "deletion holes"),
        (SettingKey::Allocation, "reserve", "allocation reserve"),
        (SettingKey::Sort, "radix-textbook", "sort radix-textbook"),
    ];
    let mut settings = Settings::default();
    run(&mut harness, -240..-200, settings, &[(Stage::Age, 700)]);
    for ((key, value, _), start) in switches.into_iter().zip((-200..).step_by(170)) {
        settings = settings.with(key.parse(value).unwrap());
        run(&mut harness, start..start + 170, settings, &[(Stage::Age, 2200)]);
    }
    let slide = saved_slide(&mut harness);
    for (.., label) in switches {
        assert!(slide.contains(&format!(">{label}<")), "{label}");
    }
    for words in
        [">at first: AoSoA8<", ">0.700<", ">2.20<", ">test, 1,000 particles<", ">This is a debug build", ">a laptop"]
    {
        assert!(slide.contains(words), "{words}");
    }
}

#[test]
fn the_graph_opens_on_the_stage_that_a_scene_spends_its_time_in() {
    for (interact_micros, reading) in [(100, "age 0.100 ms"), (30_000, "interact 30.0 ms")] {
        let mut harness = showing(Snapshot::of(&simulation()));
        let times = [(Stage::Age, 100), (Stage::Move, 200), (Stage::Interact, interact_micros), (Stage::Draw, 9000)];
        run(&mut harness, 0..9, Settings::default(), &times);
        assert!(harness.query_by_label(reading).is_some(), "{reading}");
    }
}

#[test]
fn a_switch_while_paused_says_that_it_is_not_yet_timed() {
    let mut snapshot = Snapshot { paused: true, ..Snapshot::of(&simulation()) };
    let mut harness = showing(snapshot.clone());
    run(&mut harness, 0..9, snapshot.resolved, &[(Stage::Age, 2200)]);
    snapshot.resolved.layout = Layout::Soa;
    tell(&mut harness, Event::Snapshot(Box::new(snapshot.clone())));
    // The first step after it pays for the switch, and is no reading either.
    for (frame, now) in [(9..9, "age not yet timed"), (9..10, "age not yet timed"), (10..11, "age 0.200 ms")] {
        run(&mut harness, frame, snapshot.resolved, &[(Stage::Age, 200)]);
        check_on_screen(&harness, &["SoA, was AoSoA8", now, "was 2.20 ms"]);
    }
}
