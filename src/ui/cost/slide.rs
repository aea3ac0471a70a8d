//! The cost graph as a chart for a slide: no warm-up, and each stretch labelled with its setting and its medians.

use std::collections::BTreeSet;
use std::ops::Range;

use stridelab_input::short_count;
use stridelab_lab::timers;
use stridelab_measure::{median, percentile};
use stridelab_report::{Axes, Body, Chart, Lines, Mark};
use stridelab_sim::cost::Timer;

use super::history::History;
use crate::ui::panel::layouts;

/// The labels of more would have no room.
const MAX_STRETCHES: usize = 4;

pub fn chart(history: &History, timers: &BTreeSet<Timer>, scene: &str) -> Chart {
    let measured = |frames: Range<i64>| history.within(frames).filter(|sample| !sample.is_warmup);
    let (all, marks) = (history.numbers(), history.marks());
    let first_label = match (marks.first(), history.settings()) {
        (Some(mark), _) => mark.change.replaced(),
        (None, settings) => layouts::name(settings.unwrap_or_default().layout).into(),
    };
    // A switch's own frame paid for the switch, and is left out.
    let starts =
        [(all.start, first_label)].into_iter().chain(marks.iter().map(|it| (it.number + 1, it.change.label())));
    let ends = marks.iter().map(|mark| mark.number).chain([all.end]);
    let stretches =
        starts.zip(ends).filter_map(|((start, label), end)| Some((measured(start..end).next()?.number..end, label)));
    let mut stretches: Vec<(Range<i64>, String)> = stretches.collect();
    stretches.drain(..stretches.len().saturating_sub(MAX_STRETCHES));

    let points = |frames: &Range<i64>, timer: Timer| {
        measured(frames.clone()).filter_map(move |it| Some([it.number as f64, it.cost.times.ms(timer)?]))
    };
    let times = |frames, timer| Vec::from_iter(points(frames, timer).map(|[_, time]| time));
    let series =
        timers.iter().map(|&timer| timers::series(timer, stretches.iter().flat_map(|(it, _)| points(it, timer))));
    let marks = stretches.iter().map(|(frames, label)| {
        let medians = timers.iter().filter_map(|&timer| Some(timers::median(timer, median(times(frames, timer))?)));
        Mark { at: frames.start as f64, label: label.clone(), medians: medians.collect() }
    });
    let usual =
        stretches.iter().flat_map(|(it, _)| timers.iter().filter_map(|&timer| percentile(&mut times(it, timer), 90)));
    let lines = Lines {
        axes: Axes::Frames,
        series: series.filter(|series| !series.points.is_empty()).collect(),
        marks: marks.collect(),
        ceiling: usual.reduce(f64::max).map(|time| 1.3 * time),
    };
    let count = history.settings().and_then(|settings| settings.particles.0).unwrap_or(0);
    let title = format!("{scene}, {} particles: the cost of each frame, with medians", short_count(count));
    Chart { title, body: Body::Lines(lines) }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use stridelab_sim::cost::FrameCost;
    use stridelab_sim::settings::Settings;
    use stridelab_store::Layout;

    use super::*;
    use crate::ui::cost::history::Sample;

    #[test]
    fn a_slide_is_16_by_9_without_the_warm_up_and_names_each_stretch() {
        let mut history = History::default();
        let frames = [(90, Layout::Aos), (8, Layout::Aos), (8, Layout::Aos), (70, Layout::Soa), (2, Layout::Soa)];
        for (number, (ms, layout)) in (-1..).zip(frames) {
            let mut cost = FrameCost::default();
            cost.times.add(Timer::Total, Duration::from_millis(ms));
            history.push(Sample { number, is_warmup: number < 0, cost }, Settings { layout, ..Settings::default() });
        }
        let chart = chart(&history, &[Timer::Total].into(), "test");
        let Body::Lines(lines) = &chart.body else { panic!("{chart:?}") };
        assert_eq!(lines.series[0].points, [[0.0, 8.0], [1.0, 8.0], [3.0, 2.0]]);
        let svg = chart.on_a_slide().to_svg();
        for text in [">AoS<", ">total 8.00 ms<", ">SoA<", ">total 2.00 ms<", ">frame<", ">ms per frame<"] {
            assert!(svg.contains(text), "{text}");
        }
        assert_eq!(chart.on_a_slide().to_pixels(320).0, [320, 180]);
    }
}
