//! How the stages of a frame look in charts, and what the words about them mean.

use stridelab_report::palette::{BLUE, Color, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW};
use stridelab_report::{Chart, Median, Series, glossary};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::{Key, Setting};

/// The palette's hues go to the stages that take most of a frame. The small stages differ in lightness.
pub fn color(timer: Timer) -> Color {
    match timer {
        Timer::Stage(Stage::Grid) => [0x7a, 0x5c, 0xc8],
        Timer::Stage(Stage::Reorder) => [0xf0, 0xd0, 0xb0],
        Timer::Stage(Stage::Interact) => [0xc8, 0x4a, 0x6c],
        Timer::Stage(Stage::Spawn) => YELLOW,
        Timer::Stage(Stage::Expire) => PURPLE,
        Timer::Stage(Stage::Age) => ORANGE,
        Timer::Stage(Stage::Move) => SKY,
        Timer::Stage(Stage::Extract) => GREEN,
        Timer::Stage(Stage::Remove) => VERMILION,
        Timer::Stage(Stage::Lookup) => [0x99, 0xdd, 0xbb],
        Timer::Stage(Stage::Sort) => BLUE,
        Timer::Stage(Stage::Upload) => [0xe0, 0xd4, 0xf8],
        Timer::Stage(Stage::Draw) => [0x9a, 0x86, 0xd8],
        Timer::Stage(Stage::Migrate) => [0xb4, 0xb4, 0xb4],
        Timer::Total => GREY,
        Timer::GpuDraw => [0xa8, 0x7c, 0x50],
    }
}

pub fn series(timer: Timer, points: impl IntoIterator<Item = [f64; 2]>) -> Series {
    Series::thinned(timer.name(), color(timer), points)
}

pub fn median(timer: Timer, ms: f64) -> Median {
    Median { name: timer.name(), color: color(timer), ms }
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
