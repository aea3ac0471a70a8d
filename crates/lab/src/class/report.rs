//! Each measurement across the machines of a class, and how its predictions fared.

use std::collections::HashMap;

use stridelab_measure::median;
use stridelab_report::palette::{GREY, SKY};
use stridelab_report::units::{counted, three_digits, time_digits};
use stridelab_report::{Bar, BarUnit, Block, Body, Chart, Document, Table};

use super::hand_in::{LessonWork, SpeedUp};
use super::{Class, Page};
use crate::lesson::Mark;

/// The items of each key, with the keys in the order in which they first occur.
fn grouped<K: Eq + std::hash::Hash, T>(items: impl Iterator<Item = T>, key_of: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key_of(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// One lesson of one page.
#[derive(Clone, Copy)]
struct Entry<'a> {
    page: &'a Page,
    lesson: &'a LessonWork,
}

impl Entry<'_> {
    fn name(&self) -> &str {
        if self.page.work.student.trim().is_empty() { &self.page.file } else { &self.page.work.student }
    }
}

fn measurement(mut found: Vec<(Entry, &SpeedUp)>) -> [Block; 3] {
    found.sort_by(|a, b| b.1.speedup.total_cmp(&a.1.speedup));
    let SpeedUp { title, case, against, .. } = found[0].1;
    let speedups = found.iter().map(|(_, it)| it.speedup);
    let [least, middle, most] = [speedups.clone().next_back(), median(speedups.clone()), speedups.clone().next()]
        .map(|it| three_digits(it.unwrap_or_default()));
    let [faster, slower] =
        [found.iter().filter(|(_, it)| it.low > 1.0).count(), found.iter().filter(|(_, it)| it.high < 1.0).count()];
    let text = match found.len() {
        1 => format!("{title}. On the one machine, `{case}` was {most}× as fast as `{against}`."),
        machines => format!(
            "{title}. On {machines} machines, `{case}` was from {least}× to {most}× as fast as `{against}`, with a median of \
            {middle}×. It was clearly faster on {faster}, and clearly slower on {slower}."
        ),
    };
    let bars = found.iter().map(|(entry, it)| Bar {
        color: if it.low > 1.0 || it.high < 1.0 { SKY } else { GREY },
        interval: Some(it.low..it.high),
        remark: entry.lesson.was_busy.then(|| "on a busy machine".into()),
        ..Bar::plain(entry.name(), it.speedup)
    });
    let rows = found.iter().map(|(entry, it)| {
        let machine = format!("{}{}", entry.lesson.machine, if entry.lesson.was_busy { " (busy)" } else { "" });
        let interval = format!("{} to {}", three_digits(it.low), three_digits(it.high));
        vec![
            entry.name().into(),
            machine,
            time_digits(it.against_ms),
            time_digits(it.case_ms),
            three_digits(it.speedup),
            interval,
        ]
    });
    let header = ["student", "machine", &format!("{against}, ms"), &format!("{case}, ms"), "speed-up", "95% interval"];
    let chart = Chart {
        title: format!("{case} against {against}"),
        body: Body::Bars { unit: BarUnit::SpeedUp, bars: bars.collect() },
    };
    [Block::Finding(text), Block::Chart(chart), Block::Table(Table::new(2, &header, rows))]
}

fn predictions(entries: &[Entry]) -> Option<Block> {
    let by_question = grouped(entries.iter().flat_map(|entry| &entry.lesson.predictions), |it| &it.question);
    let rows = by_question.iter().map(|answers| {
        let counts = [Mark::Right, Mark::Wrong, Mark::Undecided]
            .map(|mark| answers.iter().filter(|it| it.mark == mark).count().to_string());
        [answers[0].question.clone()].into_iter().chain(counts).collect()
    });
    (!by_question.is_empty()).then(|| Block::Table(Table::new(1, &["prediction", "right", "wrong", "undecided"], rows)))
}

impl Class {
    pub fn document(&self) -> Document {
        let read = format!(
            "{} read, and {} skipped.",
            counted(self.pages.len() as u64, "page"),
            counted(self.skipped.len() as u64, "file")
        );
        let mut blocks = vec![Block::Text(read)];
        blocks
            .extend(self.skipped.iter().map(|it| Block::Warning(format!("`{}` was skipped: {}.", it.file, it.reason))));
        let entries =
            self.pages.iter().flat_map(|page| page.work.lessons.iter().map(move |lesson| Entry { page, lesson }));
        for entries in grouped(entries, |entry| &entry.lesson.title) {
            blocks.push(Block::Heading(entries[0].lesson.title.clone()));
            let measured =
                entries.iter().flat_map(|&entry| entry.lesson.measurements.iter().map(move |it| (entry, it)));
            blocks.extend(
                grouped(measured, |(_, it)| [&it.title, &it.case, &it.against]).into_iter().flat_map(measurement),
            );
            blocks.extend(predictions(&entries));
        }
        Document { title: "stridelab report: a class".into(), blocks }
    }
}
