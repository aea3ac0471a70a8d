//! The cost graph as a slide: the same lines, with the medians of each stretch and what a reader must know of them.

use std::collections::BTreeSet;
use std::ops::Range;

use stridelab_lab::timeline::{self, DRIFT_WARNING};
use stridelab_measure::{Provenance, median};
use stridelab_report::units::{count, counted};
use stridelab_report::{Block, Body, Chart, Document};
use stridelab_sim::cost::Timer;

use super::history::History;
use super::readings::SAME_COUNT;
use crate::ui::Snapshot;

pub fn document(history: &History, shown: &BTreeSet<Timer>, frames: Range<i64>, snapshot: &Snapshot) -> Document {
    let marks = history.marks().iter().filter(|mark| frames.contains(&mark.number));
    let tabled = marks.filter_map(|mark| mark.change.stage()).map(Timer::Stage).chain([Timer::Total]);
    let timelines = [history.timeline(tabled.chain(shown.iter().copied()), frames.clone())];
    let stretches = timelines[0].stretches(&frames);
    let lives = stretches.iter().filter_map(|stretch| {
        let is_warmup = timelines[0].is_warmup(&stretch.frames);
        let counted = history.within(stretch.frames.clone()).filter(|sample| sample.is_warmup == is_warmup);
        median(counted.map(|sample| sample.cost.live as f64))
    });
    let lives = Vec::from_iter(lives);
    let (least, most) = (lives.iter().copied().fold(f64::MAX, f64::min), lives.iter().copied().fold(0.0, f64::max));

    let mut warnings = Provenance { name: Some(snapshot.machine.clone()), details: None }.warnings();
    warnings.extend((stretches.len() > 1).then(|| DRIFT_WARNING.to_owned()));
    if most > SAME_COUNT.end() * least {
        let [least, most] = [least, most].map(|live| count(live as u64));
        warnings
            .push(format!("The stretches do not compare like with like: they have from {least} to {most} particles."));
    }
    let subject = format!("{}, {}", snapshot.scene.title(), counted(most as u64, "particle"));
    let title = format!("{}: the cost of each frame", snapshot.scene.title());
    let chart = Chart { title, body: Body::Lines(timeline::lines(&timelines, shown, &frames)) };
    let facts = Block::Facts(vec![("subject", subject), ("machine", snapshot.machine.clone())]);
    Document {
        title: String::new(),
        blocks: [Block::Chart(chart), facts].into_iter().chain(Block::warnings(&warnings)).collect(),
    }
}
