//! The size at which the window opens.

use winit::dpi::{LogicalSize, PhysicalSize};

/// For a title bar and a task bar, in points.
const BARS_HEIGHT: f32 = 80.0;
const LEAST: LogicalSize<f32> = LogicalSize::new(640.0, 480.0);

#[derive(Clone, Copy)]
pub struct Monitor {
    pub pixels: PhysicalSize<u32>,
    pub scale: f64,
}

impl Monitor {
    /// Wayland rounds a monitor's scale up, from 1.25 to 2, and tells the true one only to a window that is open. Until
    /// then, the least scale that rounds so is assumed.
    pub fn before_opening(self, is_wayland: bool) -> Self {
        Self { scale: if is_wayland { (self.scale - 1.0).max(1.0) } else { self.scale }, ..self }
    }

    /// As much of `wanted` as there is room for.
    pub fn fit(self, wanted: LogicalSize<f32>) -> LogicalSize<f32> {
        let room = self.pixels.to_logical::<f32>(self.scale);
        let (width, height) = (room.width.max(LEAST.width), (room.height - BARS_HEIGHT).max(LEAST.height));
        LogicalSize::new(wanted.width.min(width), wanted.height.min(height))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_laptop_at_125_percent_under_wayland_gets_all_of_its_room() {
        let (pixels, wanted) = (PhysicalSize::new(1920, 1080), LogicalSize::new(1610.0, 1050.0));
        let opened = Monitor { pixels, scale: 2.0 }.before_opening(true).fit(wanted);
        assert_eq!(Monitor { pixels, scale: 1.25 }.fit(opened), LogicalSize::new(1536.0, 784.0));
        assert_eq!(Monitor { pixels, scale: 2.0 }.before_opening(false).fit(wanted), LogicalSize::new(960.0, 480.0));
    }
}
