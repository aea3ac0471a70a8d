//! The lessons, driven by their labels and keys, and checked on their stores.

use stridelab_lab::lesson::{
    Answer, DeletionCase, GrowthCase, HandleCase, LayoutCase, Lesson, Phase, RadixCase, TOPICS,
};
use stridelab_report::figure::{Anchor, Figure, Primitive};

use super::*;
use crate::ui::page::Page;

fn lesson<'a>(harness: &'a Harness<Seen>) -> &'a Lesson {
    let Some(Page::Lesson(lesson)) = &harness.state().interface.sheet.page else { panic!("no lesson is open") };
    lesson
}

fn act(harness: &mut Harness<Seen>, labels: &[&str]) {
    for label in labels {
        harness.query_all_by_label_contains(label).next().unwrap_or_else(|| panic!("no `{label}`")).click();
        harness.run_steps(3);
    }
}

/// At its tiny case.
fn opened(title: &str) -> Harness<'static, Seen> {
    let mut harness = showing(Snapshot::of(&simulation()));
    act(&mut harness, &["Lessons", &format!("{title}: "), "Next"]);
    harness
}

#[test]
fn layouts_fetch_the_lines_that_the_pass_uses() {
    let mut harness = opened("Layouts");
    let fetched = |harness: &Harness<Seen>| lesson(harness).case::<LayoutCase>().unwrap().fetched();
    assert_eq!(fetched(&harness), [12, 1]);
    act(&mut harness, &["In AoSoA8", "Run move"]);
    assert_eq!(fetched(&harness), [12, 6]);
    assert_eq!(lesson(&harness).case::<LayoutCase>().unwrap().simulation.store().strategy().layout, Layout::Aosoa8);
}

#[test]
fn each_deletion_fills_the_gap_in_its_own_way_and_back_undoes_it() {
    let mut harness = opened("Deletion");
    let rows = |harness: &Harness<Seen>| {
        lesson(harness).case::<DeletionCase>().unwrap().stores.each_ref().map(|store| {
            String::from_iter((0..store.slots().count()).map(|slot| store.get_at(slot).map_or('.', |it| it.0)))
        })
    };
    act(&mut harness, &["Remove the oldest"]);
    let after_one = rows(&harness);
    assert_eq!(after_one, [".BCDEFGHIJKLMNOPQRST", "TBCDEFGHIJKLMNOPQRS", "BCDEFGHIJKLMNOPQRST"]);
    act(&mut harness, &["Insert"]);
    assert_eq!(rows(&harness), ["UBCDEFGHIJKLMNOPQRST", "TBCDEFGHIJKLMNOPQRSU", "BCDEFGHIJKLMNOPQRSTU"]);
    act(&mut harness, &["Back"]);
    assert_eq!(rows(&harness), after_one);
}

#[test]
fn only_the_handle_never_lies() {
    use Answer::*;
    let mut harness = opened("Handles");
    let steps = [
        ("Remove another", [Right, UnusedSlot, UnusedSlot]),
        ("Insert", [Right, Other('M'), Other('M')]),
        ("Keep the last", [Right; 3]),
        ("Reallocate", [Right, Right, FreedMemory]),
        ("Remove the kept one", [Stale, UnusedSlot, FreedMemory]),
    ];
    for (label, answers) in steps {
        act(&mut harness, &[label]);
        assert_eq!(lesson(&harness).case::<HandleCase>().unwrap().answers(), answers, "{label}");
    }
    let slots = lesson(&harness).case::<HandleCase>().unwrap().store.slots();
    assert_eq!((Vec::from_iter(slots.free_ids()), slots.generations()[3]), (vec![3], 4));
}

#[test]
fn doubling_copies_and_blocks_stay() {
    let mut harness = opened("Growth");
    let facts = |harness: &Harness<Seen>| {
        let stores = lesson(harness).case::<GrowthCase>().unwrap().stores.each_ref();
        (stores.map(|it| it.slots().address(0, 0)), stores.map(|it| [it.slots().allocated(), it.copied_bytes() / 256]))
    };
    act(&mut harness, &["Fill the room", "Insert eight", "Fill the room"]);
    let (before, _) = facts(&harness);
    act(&mut harness, &["Insert eight"]);
    let (after, sizes) = facts(&harness);
    assert!(after[0] != before[0] && after[1] == before[1]);
    assert_eq!(sizes, [[256, 64 + 128], [192, 0]]);
}

#[test]
fn the_keyboard_alone_predicts_sorts_and_measures_while_presenting() {
    let mut harness = showing(Snapshot::of(&simulation()));
    harness.set_size([1280.0, 720.0].into());
    let keys = [Key::F5].into_iter().chain([Key::PageDown; 5]).chain([Key::Num2]).chain([Key::ArrowRight; 12]);
    keys.for_each(|key| assert_eq!(press(&mut harness, key), []));
    let is_sorted = |harness: &Harness<Seen>| lesson(harness).case::<RadixCase>().unwrap().arranged().is_sorted();
    assert!(!is_sorted(&harness));
    press(&mut harness, Key::Enter);
    assert!(is_sorted(&harness));
    check_on_screen(&harness, &["Back", "Save a slide", "Other depths", "Radix sort: step 14"]);
    assert_eq!([Key::Enter; 2].map(|key| press(&mut harness, key)), [vec![], vec![Command::Measure("radix")]]);
}

fn words_of(slide: &Figure) -> String {
    let texts = slide
        .shapes
        .iter()
        .filter_map(|it| if let Primitive::Text { text, .. } = &it.0 { Some(&**text) } else { None });
    Vec::from_iter(texts).join(" ")
}

/// By the widths that egui gives the texts when it paints them.
fn check_texts_fit(context: &egui::Context, slide: &Figure, topic: &str) {
    let mut taken: Vec<(egui::Rect, &str)> = Vec::new();
    for (shape, _) in &slide.shapes {
        let Primitive::Text { at, anchor, size, text } = shape else { continue };
        let font = egui::FontId::proportional(*size);
        let width = context.fonts_mut(|fonts| fonts.layout_no_wrap(text.clone(), font, egui::Color32::WHITE).size().x);
        let side = match anchor {
            Anchor::Start => egui::Align2::LEFT_CENTER,
            Anchor::Middle => egui::Align2::CENTER_CENTER,
            Anchor::End => egui::Align2::RIGHT_CENTER,
        };
        let place = side.anchor_size(at.to_array().into(), egui::vec2(width, 0.8 * size));
        let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, slide.size.to_array().into());
        assert!(whole.contains_rect(place), "{topic}: `{text}` leaves the slide");
        assert_eq!(taken.iter().find(|(other, _)| other.intersects(place)), None, "{topic}: `{text}` covers it");
        taken.push((place, text));
    }
}

#[test]
fn every_step_fits_its_slide_and_the_last_judges_the_students_prediction() {
    let harness = showing(Snapshot::of(&simulation()));
    for topic in &TOPICS {
        let mut lesson = Lesson::new(topic);
        lesson.choose(0);
        let file = crate::built_in::LESSONS.iter().find(|file| file.name == topic.name).unwrap();
        let text = file.text.replace("particles = \"1M\"", "particles = \"2k\"\nwarmup = 20").replace("200k", "200");
        let text = if text.contains("cache =") { text } else { text.replace("threads =", "cache = 'warm'\nthreads =") };
        let mut experiment = Experiment::parse("tiny", &text, crate::built_in::SCENES).unwrap();
        let results = experiment.run(Duration::from_millis(1), None, &Budget::unlimited(), &mut Unwatched).unwrap();
        let mut slides = vec![Lesson::new(topic).slide()];
        while lesson.phase != Phase::Measure {
            slides.push(lesson.slide());
            lesson.forward();
        }
        lesson.take_result(experiment.claims.remove(0), results.comparison);
        slides.push(lesson.slide());
        for slide in &slides {
            check_texts_fit(&harness.ctx, slide, topic.name);
        }
        assert!(slides.len() > 6 && words_of(&lesson.slide()).contains("× or less"), "{}", topic.name);
    }
}

#[test]
fn a_step_is_saved_as_the_slide_that_is_shown() {
    let mut harness = opened("Deletion");
    act(&mut harness, &["Remove six"]);
    harness.query_all_by_label("Save a slide").next().unwrap().click();
    harness.run_steps(3);
    assert_eq!(click(&mut harness, "As SVG"), [Command::Save(Keepsake::Svg(lesson(&harness).slide()))]);
}
