//! Times or speed-ups as bars from zero, each with its interval and the range that was predicted for it.

use glam::vec2;

use super::scale::{Scale, Tick};
use super::{Anchor, BODY_TOP, Figure, Ink, MARGIN, TYPE_SIZE, shortened, text_width};
use crate::units::{three_digits, time_digits};
use crate::{Bar, BarUnit, palette};

const PITCH: f32 = 28.0;
const AXIS_HEIGHT: f32 = 46.0;
const PREDICTED: Ink = Ink::Solid(palette::PURPLE);

pub(super) fn height(bars: &[Bar]) -> f32 {
    BODY_TOP + PITCH * bars.len() as f32 + AXIS_HEIGHT
}

pub(super) fn draw(figure: &mut Figure, unit: BarUnit, bars: &[Bar]) {
    let figures = |bar: &Bar| {
        let remark = bar.remark.as_ref().map(|remark| format!(", {remark}")).unwrap_or_default();
        match unit {
            BarUnit::Milliseconds => format!("{} ms{remark}", time_digits(bar.time)),
            BarUnit::SpeedUp => format!("{}×{remark}", three_digits(bar.time)),
        }
    };
    let widest = |text: &dyn Fn(&Bar) -> String| {
        bars.iter().map(|bar| text_width(&text(bar), TYPE_SIZE)).fold(0.0, f32::max).min(0.36 * figure.size.x)
    };
    let label_width = widest(&|bar| bar.label.clone());
    let (left, right) = (label_width + 2.0 * MARGIN, figure.size.x - widest(&figures) - 2.0 * MARGIN);
    let longest = bars.iter().map(|bar| bar.interval.as_ref().map_or(bar.time, |it| it.end.max(bar.time)));
    let longest = longest.reduce(f64::max).filter(|&it| it > 0.0).unwrap_or(1.0);
    // A prediction that is far out would leave the bars no room.
    let bounds = bars.iter().flat_map(|bar| &bar.predicted).flat_map(|range| [range.start, range.end]);
    let top = bounds.filter(|&bound| bound < 4.0 * longest).fold(longest, f64::max) * 1.05;
    let across = Scale { values: 0.0..top, ends: [left, right] };

    let bottom = figure.size.y - AXIS_HEIGHT;
    let pitch = (bottom - BODY_TOP) / bars.len() as f32;
    let half = 0.29 * pitch;
    for Tick { value, label } in across.ticks_across(0.0) {
        let (x, ink) = (across.at(value), if value == 0.0 { Ink::Quiet } else { Ink::Rule });
        figure.line([vec2(x, BODY_TOP), vec2(x, bottom + 4.0)], 1.0, ink);
        figure.text(vec2(x, bottom + 14.0), Anchor::Middle, &label, Ink::Quiet);
    }
    let whiskers = if bars.iter().any(|bar| bar.interval.is_some()) { "; whiskers are 95% intervals" } else { "" };
    let caption = match unit {
        BarUnit::Milliseconds => format!("time in ms: shorter is faster{whiskers}"),
        BarUnit::SpeedUp => format!("speed-up: longer is faster{whiskers}"),
    };
    figure.text(vec2(MARGIN, bottom + 34.0), Anchor::Start, &caption, Ink::Quiet);
    if bars.iter().any(|bar| bar.predicted.is_some()) {
        let (label, y) = ("where it was predicted to end", bottom + 34.0);
        let x = figure.size.x - MARGIN - text_width(label, TYPE_SIZE);
        bracket(figure, [x - 40.0, x - 8.0], y + 3.0);
        figure.text(vec2(x, y), Anchor::Start, label, Ink::Quiet);
    }

    for (row, bar) in bars.iter().enumerate() {
        let y = BODY_TOP + pitch * (row as f32 + 0.5);
        if let Some(range) = &bar.predicted {
            let [start, end] = [range.start, range.end].map(|bound| across.at(bound));
            bracket(figure, [start.min(end - 2.0), end], y + pitch / 2.0 - 1.0);
        }
        figure.rect(vec2(left, y - half), vec2(across.at(bar.time).max(left + 1.0), y + half), Ink::Solid(bar.color));
        if let Some(interval) = &bar.interval {
            let [low, high] = [interval.start, interval.end].map(|end| across.at(end));
            figure.line([vec2(low, y), vec2(high, y)], 1.2, Ink::Text);
            [low, high].into_iter().for_each(|x| figure.line([vec2(x, y - 5.0), vec2(x, y + 5.0)], 1.2, Ink::Text));
        }
        figure.text(vec2(left - 8.0, y), Anchor::End, &shortened(&bar.label, label_width, TYPE_SIZE), Ink::Text);
        figure.text(vec2(right + MARGIN, y), Anchor::Start, &figures(bar), Ink::Text);
    }
}

/// Dashed, so that a range which was predicted cannot pass for a bar that was measured.
fn bracket(figure: &mut Figure, [left, right]: [f32; 2], y: f32) {
    let dashes = (0..).map(|dash| left + 8.0 * dash as f32).take_while(|&x| x < right);
    dashes.for_each(|x| figure.line([vec2(x, y), vec2(right.min(x + 4.0), y)], 1.5, PREDICTED));
    [left, right].into_iter().for_each(|x| figure.line([vec2(x, y - 6.0), vec2(x, y + 1.0)], 1.5, PREDICTED));
}
