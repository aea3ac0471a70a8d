//! The window's icon: three cache lines, in which the colours of three fields sort themselves into columns.

use winit::window::Icon;

pub fn icon() -> Option<Icon> {
    let file = std::io::Cursor::new(include_bytes!("../../packaging/stridelab.png"));
    let mut reader = png::Decoder::new(file).read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    let frame = reader.next_frame(&mut pixels).ok()?;
    Icon::from_rgba(pixels, frame.width, frame.height).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_file_has_four_bytes_a_pixel() {
        assert!(super::icon().is_some());
    }
}
