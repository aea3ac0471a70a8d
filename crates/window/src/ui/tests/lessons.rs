//! The lessons, driven by their labels and keys.

use stridelab_lab::lesson::{Lesson, Mark, Measurement, Phase, TOPICS};
use stridelab_report::figure::{Anchor, Figure, Primitive};

use super::*;
use crate::ui::page::Page;

fn lesson<'a>(harness: &'a Harness<Seen>) -> &'a Lesson {
    let sheet = &harness.state().interface.sheet;
    let Some(Page::Lesson(place)) = sheet.page else { panic!("no lesson is open") };
    &sheet.lessons.all[place]
}

fn opened(name: &str) -> Harness<'static, Seen> {
    let mut harness = showing(Snapshot::of(&simulation()));
    harness.state_mut().interface.open_lesson(name);
    harness.run_steps(3);
    harness
}

/// Its experiment, on so few particles that it is quick.
fn measurement(name: &str) -> Measurement {
    let file = crate::built_in::LESSONS.iter().find(|file| file.name == name).unwrap();
    let text = file.text.replace("particles = \"1M\"", "particles = \"8k\"").replace("00k\"", "00\"");
    let text = if text.contains("cache =") { text } else { text.replace("threads =", "cache = 'warm'\nthreads =") };
    let experiment = Experiment::parse("tiny", &text, crate::built_in::SCENES).unwrap();
    let results = experiment.run(Duration::from_millis(1), None, &Budget::unlimited(), &mut Unwatched).unwrap();
    Measurement::new(&experiment, results.comparison)
}

#[test]
fn the_large_answers_can_be_clicked_and_a_wrong_one_is_marked() {
    let mut harness = opened("layouts");
    for label in ["Over six times as fast", "Next", "12 lines"] {
        click(&mut harness, label);
    }
    let predictions = lesson(&harness).predictions();
    assert_eq!(predictions[0].predicted, "Over six times as fast");
    assert_eq!(
        (&*predictions[1].predicted, &*predictions[1].happened, predictions[1].mark),
        ("12 lines", "1 line", Mark::Wrong)
    );
    assert!(lesson(&harness).slide().figure.to_svg().contains(">Wrong<"));
}

#[test]
fn a_clicker_alone_steps_through_a_lesson_measures_it_and_goes_on_to_the_next() {
    let mut harness = showing(Snapshot::of(&simulation()));
    harness.set_size([1280.0, 720.0].into());
    assert_eq!([Key::F5, Key::PageDown].map(|key| press(&mut harness, key)), [[], []]);
    assert_eq!(lesson(&harness).phase, Phase::Predict);
    press(&mut harness, Key::PageDown);
    check_on_screen(&harness, &["Back", "Save all slides", "Look one up", "Layouts"]);
    let commands = (0..20).map(|_| press(&mut harness, Key::PageDown)).find(|commands| !commands.is_empty());
    assert_eq!(commands, Some(vec![Command::Measure("layouts")]));
    tell(&mut harness, Event::Measured("layouts", Box::new(measurement("layouts"))));
    let places = [Key::PageDown, Key::PageDown, Key::PageDown, Key::PageUp].map(|key| {
        press(&mut harness, key);
        (lesson(&harness).topic.name, lesson(&harness).phase)
    });
    assert_eq!(
        places,
        [("layouts", Phase::Measure(1)), ("layouts", Phase::Rule), ("lanes", Phase::Predict), ("layouts", Phase::Rule)]
    );
}

#[test]
fn watching_it_run_loses_no_answer_and_the_page_to_hand_in_has_it() {
    let mut harness = opened("handles");
    press(&mut harness, Key::Num2);
    tell(&mut harness, Event::Measured("handles", Box::new(measurement("handles"))));
    let slide = lesson(&harness).slide().figure;
    click(&mut harness, "Watch it run");
    assert!(!harness.state().interface.sheet.is_open());
    press(&mut harness, Key::L);
    assert_eq!(lesson(&harness).slide().figure, slide);

    let [Command::Save(Keepsake::HandIn(page))] = &click(&mut harness, "Hand in")[..] else {
        panic!("nothing was saved")
    };
    let work = stridelab_lab::class::HandIn::parse(&page.to_html(|_| None)).unwrap();
    let [handles] = &work.lessons[..] else { panic!("{work:?}") };
    assert_eq!(
        (&*handles.predictions[0].predicted, &*handles.measurements[0].case),
        ("Up to three times as fast", "holes")
    );
    assert!(!handles.machine.is_empty() && page.blocks.iter().any(|block| matches!(block, Block::Chart(_))));
}

/// By the widths that egui gives the texts when it paints them.
fn check_texts_fit(context: &egui::Context, slide: &Figure, topic: &str) {
    let mut taken: Vec<(egui::Rect, &str)> = Vec::new();
    for (shape, _) in &slide.shapes {
        let (at, anchor, font, text) = match shape {
            Primitive::Text { at, anchor, size, text } => (at, *anchor, egui::FontId::proportional(*size), text),
            Primitive::Code { at, size, text } => (at, Anchor::Start, egui::FontId::monospace(*size), text),
            _ => continue,
        };
        let width =
            context.fonts_mut(|fonts| fonts.layout_no_wrap(text.clone(), font.clone(), egui::Color32::WHITE).size().x);
        let side = match anchor {
            Anchor::Start => egui::Align2::LEFT_CENTER,
            Anchor::Middle => egui::Align2::CENTER_CENTER,
            Anchor::End => egui::Align2::RIGHT_CENTER,
        };
        let place = side.anchor_size(at.to_array().into(), egui::vec2(width, 0.8 * font.size));
        let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, slide.size.to_array().into());
        assert!(whole.contains_rect(place), "{topic}: `{text}` leaves the slide");
        assert_eq!(taken.iter().find(|(other, _)| other.intersects(place)), None, "{topic}: `{text}` covers it");
        taken.push((place, text));
    }
}

#[test]
fn every_step_fits_its_slide_and_the_measurement_judges_the_students_prediction() {
    let harness = showing(Snapshot::of(&simulation()));
    for topic in &TOPICS {
        let (mut lesson, mut has_judged) = (Lesson::new(topic), false);
        while lesson.phase != Phase::Rule {
            let slide = lesson.slide();
            check_texts_fit(&harness.ctx, &slide.figure, topic.name);
            has_judged |= lesson.phase == Phase::Measure(0) && slide.figure.to_svg().contains("where it was predicted");
            match lesson.awaits_measurement() {
                true => lesson.take_measurement(measurement(topic.name)),
                false if slide.answers.is_empty() => _ = lesson.forward(),
                false => lesson.choose(0),
            }
        }
        check_texts_fit(&harness.ctx, &lesson.slide().figure, topic.name);
        assert!(has_judged && lesson.predictions().len() >= 3, "{}", topic.name);
    }
}

#[test]
fn a_step_is_saved_as_the_slide_that_is_shown_and_a_lesson_as_all_of_its_slides() {
    let mut harness = opened("deletion");
    [Key::Num1, Key::Num5].into_iter().for_each(|key| _ = press(&mut harness, key));
    harness.query_all_by_label("Save a slide").next().unwrap().click();
    harness.run_steps(3);
    assert_eq!(
        click(&mut harness, "As SVG"),
        [Command::Save(Keepsake::Slide(SlideFormat::Svg, lesson(&harness).slide().figure))]
    );

    click(&mut harness, "Save all slides");
    let commands = click(&mut harness, "As PNG");
    let [Command::Save(Keepsake::Slides { name: "deletion", format: SlideFormat::Png, slides })] = &commands[..] else {
        panic!()
    };
    assert!(
        slides.len() == 12 && slides[0].to_svg().contains("How fast") && slides[11].to_svg().contains("When to choose")
    );
}
