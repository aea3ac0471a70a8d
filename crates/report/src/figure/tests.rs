use stridelab_measure::{Ratio, Verdict};

use super::*;
use crate::{Axes, Bar, Mark, Median, Series, palette};

fn rects(figure: &Figure, wanted: Ink) -> Vec<[f32; 2]> {
    let spans = figure.shapes.iter().filter_map(|(shape, ink)| match shape {
        Primitive::Rect { min, max } if *ink == wanted => Some([min.x, max.x]),
        _ => None,
    });
    spans.collect()
}

#[track_caller]
fn check_texts_are_inside_and_apart(figure: &Figure) {
    let boxes = figure.shapes.iter().filter_map(|(shape, _)| {
        let Primitive::Text { at, anchor, size, text } = shape else { return None };
        let size = vec2(text_width(text, *size), *size);
        let min = *at - size * vec2(*anchor as u8 as f32 / 2.0, 0.5);
        Some((min, min + size, text))
    });
    let boxes: Vec<_> = boxes.collect();
    for (index, (min, max, text)) in boxes.iter().enumerate() {
        assert!(min.min_element() >= 0.0 && max.cmple(figure.size).all(), "{text} leaves the figure");
        for (other_min, other_max, other) in &boxes[..index] {
            assert!(min.cmpge(*other_max).any() || other_min.cmpge(*max).any(), "{text} covers {other}");
        }
    }
}

#[test]
fn bars_start_at_zero_and_are_as_long_as_their_times() {
    let ratio = Ratio { ratio: 0.25, low: 0.2, high: 0.3, verdict: Verdict::Faster };
    let fast = Bar { predicted: Some(0.0..4.0), ..Bar::plain("soa", 2.0).against(8.0, ratio) };
    let figure = Chart::of_times("age", [Bar::plain("aos", 8.0), fast]).on_a_page();
    let [slow, fast, predicted] = [Ink::Solid(palette::GREY), Ink::Solid(palette::SKY), Ink::Wash(palette::GREEN)]
        .map(|ink| *rects(&figure, ink).last().unwrap());
    for ([start, end], share) in [(fast, 0.25), (predicted, 0.5)] {
        assert!(start == slow[0] && ((end - start) / (slow[1] - slow[0]) - share).abs() < 1e-4);
    }
    check_texts_are_inside_and_apart(&figure);
}

#[test]
fn no_label_covers_another_however_close_the_switches_are() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 1..60 {
        let (first, spacing) = (f64::from(random.u32(..600)), f64::from(random.u32(1..40)));
        let marks = (0..count).map(|index| Mark {
            medians: vec![Median { name: "total", color: palette::GREY, ms: 1.5 }; count % 3],
            ..Mark::new(first + spacing * index as f64, "x".repeat(random.usize(1..60)))
        });
        let series = Series::thinned("total", palette::GREY, (0..600).map(|frame| [frame.into(), 1.0]));
        let chart = Chart::of_lines("title", Axes::Frames, vec![series], marks.collect());
        check_texts_are_inside_and_apart(&chart.on_a_slide("a machine"));
    }
}

#[test]
fn labels_move_only_as_far_as_they_must_and_the_oldest_go_first() {
    let place = |starts: &[f32]| {
        keep_apart(&Vec::from_iter(starts.iter().map(|&start| LabelSpan { start, width: 30.0 })), 0.0..100.0)
    };
    assert_eq!(place(&[5.0, 6.0]), [Some(5.0), Some(35.0)]);
    assert_eq!(place(&[0.0, 1.0, 90.0, 95.0]), [None, Some(1.0), Some(40.0), Some(70.0)]);
}

#[test]
fn a_histogram_names_both_axes_and_a_name_stays_text() {
    let chart = Chart { title: "<a>\0".into(), ..Chart::of_spread("total", palette::GREY, (10..=30).map(f64::from)) };
    check_texts_are_inside_and_apart(&chart.on_a_page());
    let svg = chart.on_a_page().to_svg();
    assert!([">frames<", ">ms per frame<", ">20<", ">&lt;a&gt; <"].iter().all(|text| svg.contains(text)), "{svg}");
}
