//! The window's icon: three cache lines, in which the colours of three fields sort themselves into columns.

use stridelab_lab::report::palette::{GREEN, ORANGE, SKY};
use winit::window::Icon;

const SIDE: u32 = 64;

pub fn icon() -> Option<Icon> {
    let pixels = (0..SIDE * SIDE).flat_map(|pixel| {
        let [x, y] = [pixel % SIDE, pixel / SIDE].map(|at| at.wrapping_sub(7));
        let is_cell = [x, y].iter().all(|&at| at < 54 && at % 18 < 14);
        let field = if y < 18 { x / 18 } else { y / 18 };
        let [red, green, blue] = if is_cell { [ORANGE, SKY, GREEN][field as usize] } else { [0x15, 0x18, 0x1f] };
        [red, green, blue, 255]
    });
    Icon::from_rgba(pixels.collect(), SIDE, SIDE).ok()
}
