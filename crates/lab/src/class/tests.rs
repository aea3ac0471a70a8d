use stridelab_report::{Block, Document};

use super::hand_in::{ELEMENT, LessonWork, SpeedUp};
use super::*;

fn page(student: &str, speedup: f64) -> String {
    let (title, case, against) = ("Ages".into(), "SoA".into(), "AoS".into());
    let measured = SpeedUp {
        title,
        case,
        against,
        case_ms: 1.0,
        against_ms: speedup,
        speedup,
        low: 0.8 * speedup,
        high: 1.2 * speedup,
    };
    let lesson = LessonWork {
        title: "Layouts".into(),
        predictions: Vec::new(),
        machine: "a CPU".into(),
        was_busy: false,
        measurements: vec![measured],
    };
    let text = serde_json::to_string(&HandIn { format: 1, student: student.into(), lessons: vec![lesson] }).unwrap();
    Document { title: student.into(), blocks: vec![Block::Json { id: ELEMENT, text }] }.to_html(|_| None)
}

fn class_of(files: &[(&str, String)]) -> Class {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
    }
    Class::read(folder.path()).unwrap()
}

#[test]
fn a_measurement_is_shown_across_the_machines_however_the_pages_were_saved() {
    let resaved = format!("\u{feff}{}", page("", 12.0).replace("><", ">\r\n<").replace("<script", "<SCRIPT"));
    let class = class_of(&[
        ("a.html", page("first", 1.1)),
        ("b/work.HTM", resaved),
        ("c.html", page("third", 8.0)),
        (".hidden", "".into()),
    ]);
    let text = class.document().to_text().replace('\n', " ");
    assert!(
        text.contains("On 3 machines, `SoA` was from 1.10× to 12.0× as fast as `AoS`, with a median of 8.00×."),
        "{text}"
    );
    assert!(
        text.contains("faster on 2, and clearly slower on 0") && text.contains("work.HTM") && class.skipped.is_empty(),
        "{text}"
    );
}

#[test]
fn a_broken_page_is_skipped_by_name_with_its_cause() {
    let good = page("a student", 8.0);
    let broken = [
        ("copy.html", good.clone(), "a copy of a.html"),
        ("cut.html", good[..good.find("speedup").unwrap()].into(), "damaged"),
        ("deep.html", good.replace("{\"format\"", &"[".repeat(100_000)), "damaged"),
        ("edited.html", good.replace("\"speedup\":8.0", "\"speedup\":9.0"), "contradict"),
        ("empty.html", String::new(), "not a page that"),
        ("huge.html", good.clone() + &" ".repeat(16 << 20), "more than 16 MiB"),
        ("later.html", good.replace("\"format\":1", "\"format\":2"), "format 2"),
        ("notes.txt", good.clone(), "not an .html"),
        ("zero.html", page("", 0.0), "contradict"),
    ];
    let class = class_of(&Vec::from_iter(broken.iter().map(|it| (it.0, it.1.clone())).chain([("a.html", good)])));
    assert_eq!((class.pages.len(), class.skipped.len()), (1, broken.len()));
    for (skipped, (name, _, cause)) in class.skipped.iter().zip(broken) {
        assert!(skipped.file == name && skipped.reason.contains(cause), "{skipped:?}");
    }
}

#[test]
fn a_students_words_stay_text_in_the_page_and_in_the_report() {
    let name = "</script><img src=x> id=\"stridelab-hand-in\">{}";
    let class = class_of(&[("a.html", page(&format!("{name}\u{1b}[2J"), 8.0))]);
    assert_eq!(class.pages[0].work.student, format!("{name} [2J"));
    assert!(!page(name, 8.0).contains("<img") && !class.document().to_html(|_| None).contains("<img"));
}
