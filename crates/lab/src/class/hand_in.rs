//! One student's predictions and results, as a page.

use serde::{Deserialize, Serialize};
use stridelab_report::comparison::facts;
use stridelab_report::{Block, Document, Table};

use crate::lesson::{Lesson, Mark, Prediction};

/// Of the JSON, and the id of the page's element that holds it.
pub(super) const FORMAT: u32 = 1;
pub(super) const ELEMENT: &str = "stridelab-hand-in";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandIn {
    pub format: u32,
    /// It may be empty.
    pub student: String,
    pub lessons: Vec<LessonWork>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LessonWork {
    pub title: String,
    pub predictions: Vec<Prediction>,
    pub machine: String,
    /// Whether other programs took cores while it was measured.
    pub was_busy: bool,
    pub measurements: Vec<SpeedUp>,
}

/// How many times as fast `case` was as `against`, with its 95% interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedUp {
    pub title: String,
    pub case: String,
    pub against: String,
    pub case_ms: f64,
    pub against_ms: f64,
    pub speedup: f64,
    pub low: f64,
    pub high: f64,
}

impl LessonWork {
    fn of(lesson: &Lesson) -> Self {
        let comparison = lesson.measurement.as_ref().map(|measurement| &measurement.comparison);
        let claims = lesson.measurement.iter().flat_map(|measurement| &measurement.claims);
        let measurements = claims.filter_map(|claim| {
            let (ratio, [case_ms, against_ms]) = (claim.speedup(comparison?)?, claim.times_ms(comparison?)?);
            let [case, against] = [claim.case, claim.against].map(|it| Some(comparison?.cases[it].label.clone()));
            let (title, case, against) = (claim.says.clone(), case?, against?);
            Some(SpeedUp {
                title,
                case,
                against,
                case_ms,
                against_ms,
                speedup: ratio.ratio,
                low: ratio.low,
                high: ratio.high,
            })
        });
        Self {
            title: lesson.topic.title.into(),
            predictions: lesson.predictions(),
            machine: comparison.and_then(|it| it.machine.name.clone()).unwrap_or_default(),
            was_busy: comparison.is_some_and(|it| it.was_busy),
            measurements: measurements.collect(),
        }
    }
}

fn blocks_of(lesson: &Lesson) -> Vec<Block> {
    let rows =
        lesson.predictions().into_iter().map(|it| vec![it.question, it.predicted, it.happened, it.mark.word().into()]);
    let table = Table::new(4, &["question", "predicted", "happened", "mark"], rows);
    let mut blocks = vec![Block::Heading(lesson.topic.title.into())];
    blocks.push(if table.rows.len() > 1 { Block::Table(table) } else { Block::Text("Nothing was predicted.".into()) });
    blocks.extend(lesson.results().flatten());
    match &lesson.measurement {
        Some(it) => {
            blocks.extend(Block::warnings(&it.comparison.warnings).chain([Block::facts(facts(&it.comparison))]))
        }
        None => blocks.push(Block::Text("Nothing was measured.".into())),
    }
    blocks
}

/// The page for the lessons in which anything was predicted or measured. `None` if there are none.
pub fn hand_in(student: &str, lessons: &[Lesson]) -> Option<Document> {
    let done = Vec::from_iter(lessons.iter().filter(|it| it.has_work()));
    let work = HandIn {
        format: FORMAT,
        student: student.trim().into(),
        lessons: done.iter().map(|it| LessonWork::of(it)).collect(),
    };
    let marks = Vec::from_iter(work.lessons.iter().flat_map(|lesson| &lesson.predictions).map(|it| it.mark));
    let [right, wrong, undecided] =
        [Mark::Right, Mark::Wrong, Mark::Undecided].map(|mark| marks.iter().filter(|&&it| it == mark).count());
    let mut blocks =
        vec![Block::Finding(format!("Predictions: {right} right, {wrong} wrong and {undecided} undecided."))];
    blocks.extend(done.iter().flat_map(|lesson| blocks_of(lesson)));
    blocks.push(Block::Json { id: ELEMENT, text: serde_json::to_string(&work).expect("it has only text keys") });
    let by = if work.student.is_empty() { String::new() } else { format!(": {}", work.student) };
    (!done.is_empty()).then(|| Document { title: format!("stridelab lessons{by}"), blocks })
}
