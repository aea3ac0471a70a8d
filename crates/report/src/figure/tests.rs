use resvg::usvg::fontdb::Database;
use resvg::usvg::{Group, Node, Text};
use stridelab_measure::{Ratio, Verdict};

use super::*;
use crate::{Axes, Bar, Block, Document, Lines, Mark, MedianColumn, MedianRow, Medians, Series, palette};

fn rects(figure: &Figure, wanted: Ink) -> Vec<[f32; 2]> {
    let spans = figure.shapes.iter().filter_map(|(shape, ink)| match shape {
        Primitive::Rect { min, max } if *ink == wanted => Some([min.x, max.x]),
        _ => None,
    });
    spans.collect()
}

fn texts(figure: &Figure) -> impl Iterator<Item = (Vec2, Anchor, &str)> {
    figure.shapes.iter().filter_map(|(shape, _)| match shape {
        Primitive::Text { at, anchor, text, .. } => Some((*at, *anchor, &**text)),
        _ => None,
    })
}

fn typeset_texts(group: &Group) -> Vec<&Text> {
    let nested = group.children().iter().map(|node| match node {
        Node::Text(text) => vec![&**text],
        Node::Group(group) => typeset_texts(group),
        _ => Vec::new(),
    });
    nested.flatten().collect()
}

/// By the outlines of the glyphs as resvg shapes them, with the lengths that the SVG asks for taken out.
#[track_caller]
fn check_texts_are_inside_and_apart(figure: &Figure) {
    let tree = png::typeset(&figure.to_svg().replace(" textLength=", " data-length="), Database::new());
    let set = typeset_texts(tree.root());
    assert_eq!(set.len(), texts(figure).count());
    let boxes =
        Vec::from_iter(set.iter().map(|text| (text.flattened().bounding_box().unwrap(), text.chunks()[0].text())));
    for (index, (ink, text)) in boxes.iter().enumerate() {
        let is_inside = ink.left().min(ink.top()) >= 0.0 && vec2(ink.right(), ink.bottom()).cmple(figure.size).all();
        assert!(is_inside, "{text} leaves the figure");
        for (other_ink, other) in &boxes[..index] {
            assert!(ink.intersect(other_ink).is_none(), "{text} covers {other}");
        }
    }
}

fn slide(blocks: impl IntoIterator<Item = Block>) -> Figure {
    Document { title: String::new(), blocks: blocks.into_iter().collect() }.on_a_slide().unwrap()
}

/// 600 frames, with these switches.
fn switching(marks: Vec<Mark>) -> Lines {
    let column =
        |mark: &Mark| MedianColumn { label: mark.label.clone(), is_warmup: mark.at < 100.0, times_ms: vec![Some(1.5)] };
    let rows = vec![MedianRow { name: "total".into(), color: Some(palette::GREY) }];
    let medians = Medians { rows, columns: marks.iter().map(column).collect() };
    let series = vec![Series::thinned("total", palette::GREY, (0..=600).map(|frame| [frame.into(), 1.0]))];
    Lines { series, marks, medians, opening: Some("at first: AoS".into()), ..Lines::default() }
}

fn chart_of(lines: Lines) -> Block {
    Block::Chart(Chart { title: "title".into(), body: Body::Lines(lines) })
}

#[test]
fn bars_start_at_zero_and_are_as_long_as_their_times() {
    let ratio = Ratio { ratio: 0.25, low: 0.2, high: 0.3, verdict: Verdict::Faster };
    let fast = Bar { predicted: Some(0.0..4.0), ..Bar::plain("W".repeat(80), 2.0).against(8.0, ratio) };
    let figure = Chart::of_times("age", [Bar::plain("aos", 8.0), fast]).on_a_page();
    let [slow, fast] = [palette::GREY, palette::SKY].map(|color| *rects(&figure, Ink::Solid(color)).last().unwrap());
    // The predicted range is a bracket, whose two ends are drawn last.
    let mut bracket = figure.shapes.iter().rev().filter_map(|(shape, ink)| match shape {
        Primitive::Line { points, .. } if *ink == Ink::Solid(palette::PURPLE) => Some(points[0].x),
        _ => None,
    });
    let [end, start] = [(); 2].map(|()| bracket.next().unwrap());
    let predicted = [start, end];
    for ([start, end], share) in [(fast, 0.25), (predicted, 0.5)] {
        assert!(start == slow[0] && ((end - start) / (slow[1] - slow[0]) - share).abs() < 1e-4);
    }
    check_texts_are_inside_and_apart(&figure);
}

#[test]
fn every_switch_is_named_at_its_own_line_on_a_slide_and_in_the_window() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (mut at, most) = (f64::from(random.u32(..600)), random.u32(2..150));
        let marks = (0..7).map(|number| {
            let label = format!("{number}{}", &"allocation geometric"[..random.usize(..20)].trim_end());
            at = (at + f64::from(random.u32(1..most))) % 600.0;
            Mark { at, label }
        });
        let mut marks = Vec::from_iter(marks);
        marks.sort_by(|a, b| a.at.total_cmp(&b.at));
        let lines = switching(marks.clone());
        for figure in [lines.compact(vec2(950.0, 280.0), None), slide([chart_of(lines)])] {
            let plot = figure.plot.clone().unwrap();
            for mark in &marks {
                let mut flags = texts(&figure).filter(|(at, ..)| at.y < plot.min.y);
                let (at, anchor, _) = flags.find(|(.., text)| text.starts_with(&mark.label)).expect(&mark.label);
                let x = plot.min.x + (plot.max.x - plot.min.x) * mark.at as f32 / 600.0;
                assert!((at.x - x - if anchor == Anchor::End { -4.0 } else { 4.0 }).abs() < 0.01, "{mark:?}");
                let is_its_line = |(shape, _): &(Primitive, Ink)| {
                    matches!(shape, Primitive::Line { points, .. }
                        if (points[0].x - x).abs() < 0.01 && (points[0].y..points[1].y).contains(&at.y))
                };
                assert!(figure.shapes.iter().any(is_its_line), "{mark:?}");
            }
        }
    }
}

#[test]
fn a_slide_leaves_room_for_a_switch_in_its_last_frame() {
    let figure = slide([chart_of(switching(vec![Mark { at: 600.0, label: "sort radix-textbook".into() }]))]);
    let (at, anchor, _) = texts(&figure).find(|(.., text)| *text == "sort radix-textbook").unwrap();
    assert!(anchor == Anchor::Start && at.x > figure.plot.as_ref().unwrap().max.x);
    check_texts_are_inside_and_apart(&figure);
}

#[test]
fn no_label_covers_another_however_close_the_switches_are_and_any_left_out_are_counted() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [1, 2, 5, 12, 25, 59] {
        let (first, spacing) = (f64::from(random.u32(..300)), f64::from(random.u32(1..=300 / count)));
        let marks = (0..count).map(|index| Mark {
            at: first + spacing * f64::from(index),
            label: format!("#{}", ["W", "i", "m0"][random.usize(..3)].repeat(random.usize(1..40))),
        });
        let figure = slide([chart_of(switching(marks.collect()))]);
        check_texts_are_inside_and_apart(&figure);
        let plot_top = figure.plot.as_ref().unwrap().min.y;
        let named = texts(&figure).filter(|(at, _, text)| at.y < plot_top && text.starts_with('#')).count();
        let remark = format!("no room to name {} line", count as usize - named);
        assert_eq!(figure.to_svg().contains(&remark), named < count as usize);
    }
}

#[test]
fn an_axis_never_repeats_a_label_and_each_label_is_the_value_at_its_place() {
    for time in [0.0, 1e-6, 3e-5, 0.00021, 0.7, 16.0, 123_456.0, 9e11] {
        let series = Series::thinned("total", palette::GREY, [[0.0, time], [1.0, time]]);
        let lines = Chart::of_lines("", Axes::Frames, vec![series], Vec::new()).on_a_page();
        let histogram = Chart::of_spread("total", palette::GREY, [time; 3]).on_a_page();
        let bars = Chart::of_times("", [Bar::plain("a", time)]).on_a_page();
        let axes = [(&lines, Anchor::End), (&histogram, Anchor::End)].into_iter();
        for (figure, side) in axes.chain([&lines, &histogram, &bars].map(|figure| (figure, Anchor::Middle))) {
            let labels = texts(figure).filter(|&(_, anchor, _)| anchor == side);
            let ticks = Vec::from_iter(labels.filter_map(|(at, _, text)| Some((at, text.parse::<f64>().ok()?))));
            assert!(ticks.len() > 1, "{time}");
            let slopes = ticks.array_windows().map(|[a, b]| (b.1 - a.1) / f64::from(b.0.distance(a.0)));
            let slopes = Vec::from_iter(slopes);
            assert!(slopes.iter().all(|slope| *slope > 0.0 && (slope / slopes[0] - 1.0).abs() < 1e-3), "{ticks:?}");
        }
    }
}

#[test]
fn a_histogram_names_both_axes_and_a_name_stays_text() {
    let spread = Chart::of_spread("total", palette::GREY, (10..=30).map(f64::from));
    let chart = Chart { title: "<a>\0\u{ffff}".into(), ..spread };
    check_texts_are_inside_and_apart(&chart.on_a_page());
    let svg = chart.on_a_page().to_svg();
    assert!([">frames<", ">ms per frame<", ">20<", ">&lt;a&gt;<"].iter().all(|text| svg.contains(text)), "{svg}");
}

#[test]
fn a_slide_keeps_every_warning_and_its_facts_however_long_its_words_are() {
    let warnings = Vec::from_iter((0..6).map(|number| format!("{}end{number}", "Mind the WIDE gap. ".repeat(9))));
    let facts = [("subject", Some("fountain, 1,000 particles".into())), ("machine", Some("M".repeat(200)))];
    let blocks = [Block::Finding("WWW wins by far. ".repeat(40)), chart_of(switching(Vec::new())), Block::facts(facts)];
    let figure = slide(blocks.into_iter().chain(Block::warnings(&warnings)));
    check_texts_are_inside_and_apart(&figure);
    let svg = figure.to_svg();
    assert!((0..6).all(|number| svg.contains(&format!("end{number}"))) && svg.contains(">fountain, 1,000 particles<"));
}

#[test]
fn a_png_is_painted_with_the_built_in_font_alone() {
    let mut figure = Figure::blank_slide();
    figure.sized_text(vec2(400.0, 225.0), Anchor::Middle, 100.0, "SoA", Ink::Text);
    let pixels = resvg::tiny_skia::Pixmap::decode_png(&figure.to_png(Fonts::BuiltIn)).unwrap();
    assert_eq!([pixels.width(), pixels.height()], [1920, 1080]);
    assert!((2_000..40_000).contains(&pixels.pixels().iter().filter(|pixel| pixel.red() < 128).count()));
}

#[cfg(target_os = "linux")]
#[test]
fn letters_that_the_built_in_font_lacks_come_from_the_system() {
    let mut figure = Figure::blank_slide();
    figure.text(vec2(10.0, 20.0), Anchor::Start, "the first file, 测试.csv, and בדיקה.csv", Ink::Text);
    let glyphs = |fonts| {
        let tree = figure.typeset(fonts);
        let spans = typeset_texts(tree.root())[0].layouted();
        Vec::from_iter(spans.iter().flat_map(|span| &span.positioned_glyphs).map(|glyph| glyph.id.0))
    };
    // Glyph 0 is the box that stands for a missing letter.
    assert!(glyphs(Fonts::BuiltIn).contains(&0));
    assert!(!glyphs(Fonts::WithSystem).contains(&0), "install fonts for Chinese and Hebrew, as scripts/test does");
}
