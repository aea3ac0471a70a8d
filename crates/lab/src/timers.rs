//! How the stages of a frame look in charts, and what the words about them mean.

use stridelab_report::palette::{Color, GREEN, GREY, ORANGE, VERMILION};
use stridelab_report::{Chart, glossary};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::{Key, Setting};

/// Each can be read on white and on black. The stages that most frames spend their time in differ most in hue.
pub fn color(timer: Timer) -> Color {
    match timer {
        Timer::Stage(Stage::Grid) => [0x5c, 0xb8, 0x2e],
        Timer::Stage(Stage::Reorder) => [0xa8, 0x74, 0x44],
        Timer::Stage(Stage::Interact) => [0xe8, 0x38, 0x4f],
        Timer::Stage(Stage::Spawn) => [0xb8, 0xb4, 0x14],
        Timer::Stage(Stage::Expire) => [0x12, 0xb5, 0xc4],
        Timer::Stage(Stage::Age) => ORANGE,
        Timer::Stage(Stage::Move) => [0x30, 0x90, 0xf0],
        Timer::Stage(Stage::Extract) => GREEN,
        Timer::Stage(Stage::Light) => [0xfc, 0x84, 0x6c],
        Timer::Stage(Stage::Remove) => VERMILION,
        Timer::Stage(Stage::Lookup) => [0x38, 0x82, 0x80],
        Timer::Stage(Stage::Sort) => [0xde, 0x52, 0xa8],
        Timer::Stage(Stage::Upload) => [0x94, 0x70, 0xa8],
        Timer::Stage(Stage::Draw) => [0x8c, 0x68, 0xe8],
        Timer::Stage(Stage::Migrate) => [0xc0, 0x70, 0x74],
        Timer::Total => GREY,
        Timer::GpuDraw => [0x78, 0x88, 0x40],
    }
}

pub fn spread(timer: Timer, times_ms: impl IntoIterator<Item = f64>) -> Chart {
    Chart::of_spread(timer.name(), color(timer), times_ms)
}

/// The meaning of a column's title, a stage or a layout.
pub fn about(word: &str) -> Option<&'static str> {
    let timer = || Timer::all().find(|timer| timer.name() == word).map(Timer::about);
    match word {
        "ns per particle" => Some("A frame's time in nanoseconds, divided by the number of live particles."),
        "live" => Some("How many particles there are."),
        _ => glossary::about(word).or_else(timer).or_else(|| Key::Layout.parse(word).ok().map(Setting::about)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache_lines::FIELD_COLORS;

    /// In CIELAB, where a distance of 2 can just be seen side by side.
    fn lab(color: Color) -> glam::Vec3 {
        let linear = glam::Vec3::from(color.map(|channel| ((f32::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4)));
        let rows = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]];
        let [x, y, z] = rows.map(|row| linear.dot(row.into()).cbrt());
        glam::vec3(116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z))
    }

    #[test]
    fn no_stage_has_the_colour_of_another_or_of_a_field() {
        let all = Vec::from_iter(Timer::all().map(color).chain(FIELD_COLORS));
        for (index, &one) in all.iter().enumerate() {
            for &other in &all[..index] {
                assert!(lab(one).distance(lab(other)) > 20.0, "{one:x?} and {other:x?}");
            }
        }
        let large = [Stage::Age, Stage::Move, Stage::Extract, Stage::Sort].map(|stage| lab(color(stage.into())));
        assert!((0..4).all(|one| (0..one).all(|other| large[one].distance(large[other]) > 60.0)));
    }
}
