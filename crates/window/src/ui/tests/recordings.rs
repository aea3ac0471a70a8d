//! The viewer of recordings.

use stridelab_lab::recording::document::Named;
use stridelab_lab::recording::{Recording, Row, Summary};
use stridelab_sim::cost::Timer;

use super::*;

/// Eighty frames, with a switch to SoA half way.
fn recording(name: &str, slowing: u64) -> Event {
    let mut recording = Recording::default();
    recording.heading.machine = Some("the lab's machine".into());
    for frame in 0..80 {
        let ((layout, ms), mut cost) =
            (if frame < 40 { (Layout::Aos, 8) } else { (Layout::Soa, 2) }, FrameCost::default());
        [Stage::Age.into(), Timer::Total]
            .into_iter()
            .for_each(|it| cost.times.add(it, Duration::from_millis(ms * slowing)));
        recording.push(&Row { frame, is_warmup: false, cost, settings: Settings { layout, ..Settings::default() } });
    }
    Event::Recording(Box::new(Named { name: name.into(), summary: Summary::of(&recording), recording }))
}

#[test]
fn a_recording_shows_its_switches_and_medians_and_a_slide_has_the_zoomed_axis() {
    let mut harness = showing(Snapshot::of(&simulation()));
    tell(&mut harness, recording("run.csv", 1));
    check_on_screen(&harness, &["0 to 39", "40 to 79"]);
    let whole = saved_slide(&mut harness);
    for text in [">at first: layout=aos<", ">layout=soa<", ">8.00<", ">2.00<", ">70<", "s machine<", "drift shows too"]
    {
        assert!(whole.contains(text), "{text}");
    }
    click(&mut harness, "Zoom in");
    let zoomed = saved_slide(&mut harness);
    assert!(zoomed.contains(">50<") && !zoomed.contains(">70<"));
}

#[test]
fn a_second_recording_is_held_against_the_first() {
    let mut harness = showing(Snapshot::of(&simulation()));
    tell(&mut harness, recording("old.csv", 3));
    tell(&mut harness, recording("new.csv", 1));
    check_on_screen(&harness, &["new.csv was 3.00× as fast as old.csv"]);
}
