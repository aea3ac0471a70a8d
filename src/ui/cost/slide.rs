//! The cost graph as a chart for a slide: the screen's axes, and each stretch labelled with its setting and its medians.

use std::collections::BTreeSet;
use std::ops::Range;

use stridelab_input::short_count;
use stridelab_lab::{layouts, timers};
use stridelab_measure::median;
use stridelab_report::{Axes, Body, Chart, Lines, Mark};
use stridelab_sim::cost::Timer;

use super::history::History;

/// `top` is that of the scale. The warm-up is left out.
pub fn chart(history: &History, timers: &BTreeSet<Timer>, (in_view, top): &(Range<i64>, f64), scene: &str) -> Chart {
    let measured =
        |frames: Range<i64>| history.within(frames).filter(|it| !it.is_warmup && in_view.contains(&it.number));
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
    let stretches: Vec<(Range<i64>, String)> = stretches.collect();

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
    let lines = Lines {
        axes: Axes::Frames,
        series: series.filter(|series| !series.points.is_empty()).collect(),
        marks: marks.collect(),
        ceiling: Some(*top),
        across: Some(in_view.start as f64..in_view.end as f64),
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
    fn a_slide_is_16_by_9_with_the_screens_axes_and_names_each_stretch_and_the_machine() {
        let mut history = History::default();
        let frames = [(90, Layout::Aos), (8, Layout::Aos), (8, Layout::Aos), (70, Layout::Soa), (2, Layout::Soa)];
        for (number, (ms, layout)) in (-1..).zip(frames) {
            let mut cost = FrameCost::default();
            cost.times.add(Timer::Total, Duration::from_millis(ms));
            history.push(Sample { number, is_warmup: number < 0, cost }, Settings { layout, ..Settings::default() });
        }
        let chart = chart(&history, &[Timer::Total].into(), &(-1..600, 20.0), "test");
        let Body::Lines(lines) = &chart.body else { panic!("{chart:?}") };
        assert_eq!(lines.series[0].points, [[0.0, 8.0], [1.0, 8.0], [3.0, 2.0]]);
        let svg = chart.on_a_slide("this machine").to_svg();
        for text in [
            ">AoS<",
            ">total 8.00 ms<",
            ">SoA<",
            ">total 2.00 ms<",
            ">frame<",
            ">ms per frame<",
            ">600<",
            ">20<",
            ">this machine<",
        ] {
            assert!(svg.contains(text), "{text}");
        }
        assert_eq!(chart.on_a_slide("").to_pixels(320).0, [320, 180]);
    }
}
