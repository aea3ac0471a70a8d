//! Sends pixels over an X11 connection, in the window's own format: for VNC's 16 bits, for 30 bits, and for `ssh -X`.

use std::error::Error;

use stridelab_window::AppError;
use stridelab_window::display::{Area, Canvas};
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::shm::ConnectionExt as _;
use x11rb::protocol::xproto::{self, ConnectionExt as _, ImageFormat, ImageOrder, VisualClass};
use x11rb::rust_connection::RustConnection;

/// Of a `PutImage` request with a long length.
const HEADER_BYTES: usize = 28;

/// `None` under Wayland.
pub fn id_of(window: &Window) -> Option<xproto::Window> {
    match window.window_handle().ok()?.as_raw() {
        RawWindowHandle::Xlib(handle) => Some(handle.window as u32),
        RawWindowHandle::Xcb(handle) => Some(handle.window.get()),
        _ => None,
    }
}

/// A forwarded server lists MIT-SHM too, so only an attempt tells. It has its own connection, which it may break.
pub fn shares_memory() -> bool {
    let attempt = || -> Result<(), Box<dyn Error>> {
        let ((connection, _), memory) = (x11rb::connect(None)?, tempfile::tempfile_in("/dev/shm")?);
        memory.set_len(4096)?;
        Ok(connection.shm_attach_fd(connection.generate_id()?, memory, true)?.check()?)
    };
    attempt().is_ok()
}

/// How a server wants a row of pixels.
struct Format {
    /// For red, green and blue, what each of the 256 levels adds to a pixel.
    levels: [[u32; 256]; 3],
    pixel_bytes: usize,
    row_multiple_bytes: usize,
    is_big_endian: bool,
}

fn levels_of(mask: u32) -> [u32; 256] {
    let shift = mask.trailing_zeros() % u32::BITS;
    std::array::from_fn(|level| (((level as u64 * u64::from(mask >> shift) + 127) / 255) as u32) << shift)
}

impl Format {
    fn row_bytes(&self, pixels: usize) -> usize {
        (pixels * self.pixel_bytes).next_multiple_of(self.row_multiple_bytes)
    }

    fn encode(&self, pixels: &[u32], row: &mut [u8]) {
        let unused_bits = 32 - 8 * self.pixel_bytes;
        for (pixel, bytes) in pixels.iter().zip(row.chunks_exact_mut(self.pixel_bytes)) {
            let [_, red, green, blue] = pixel.to_be_bytes().map(usize::from);
            let value = self.levels[0][red] | self.levels[1][green] | self.levels[2][blue];
            let value = if self.is_big_endian { (value << unused_bits).swap_bytes() } else { value };
            bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, part)| *byte = part);
        }
    }
}

pub struct Wire {
    connection: RustConnection,
    window: xproto::Window,
    context: xproto::Gcontext,
    depth: u8,
    format: Format,
    size: [usize; 2],
    pixels: Vec<u32>,
}

impl Wire {
    pub fn new(window: xproto::Window) -> Result<Self, Box<dyn Error>> {
        let (connection, _) = x11rb::connect(None)?;
        let (setup, depth) = (connection.setup(), connection.get_geometry(window)?.reply()?.depth);
        let id = connection.get_window_attributes(window)?.reply()?.visual;
        let mut visuals = setup.roots.iter().flat_map(|screen| &screen.allowed_depths).flat_map(|it| &it.visuals);
        let has_channels = |class| [VisualClass::TRUE_COLOR, VisualClass::DIRECT_COLOR].contains(&class);
        let visual = visuals.find(|it| it.visual_id == id && has_channels(it.class));
        let packing = setup.pixmap_formats.iter().find(|it| it.depth == depth && it.bits_per_pixel >= 8);
        let (visual, packing) = visual.zip(packing).ok_or_else(|| {
            format!("this X display has a palette, at a depth of {depth}; start it with a depth of 16 or more")
        })?;
        let format = Format {
            levels: [visual.red_mask, visual.green_mask, visual.blue_mask].map(levels_of),
            pixel_bytes: usize::from(packing.bits_per_pixel / 8),
            row_multiple_bytes: usize::from(packing.scanline_pad / 8),
            is_big_endian: setup.image_byte_order == ImageOrder::MSB_FIRST,
        };
        let context = connection.generate_id()?;
        connection.create_gc(context, window, &xproto::CreateGCAux::new().graphics_exposures(0))?.check()?;
        Ok(Self { connection, window, context, depth, format, size: [0; 2], pixels: Vec::new() })
    }

    /// In bands of rows that each fit a request.
    fn send(&self, Area { columns, rows }: Area) -> Result<(), Box<dyn Error>> {
        let row_bytes = self.format.row_bytes(columns.len());
        let band_rows = ((self.connection.maximum_request_bytes().min(1 << 20) - HEADER_BYTES) / row_bytes).max(1);
        let mut band = vec![0; band_rows.min(rows.len()) * row_bytes];
        for top in rows.clone().step_by(band_rows) {
            let height = band_rows.min(rows.end - top);
            let band = &mut band[..height * row_bytes];
            for (row, bytes) in (top..).zip(band.chunks_mut(row_bytes)) {
                self.format.encode(&self.pixels[row * self.size[0]..][columns.clone()], bytes);
            }
            let (width, height, x, y) = (columns.len() as u16, height as u16, columns.start as i16, top as i16);
            let (window, context) = (self.window, self.context);
            // The window may just have been destroyed, which the event loop will hear.
            self.connection
                .put_image(ImageFormat::Z_PIXMAP, window, context, width, height, x, y, 0, self.depth, band)?
                .ignore_error();
        }
        // Waiting for an answer keeps pictures from piling up on a slow link.
        Ok(self.connection.get_input_focus()?.reply().map(drop)?)
    }
}

impl Canvas for Wire {
    fn present(&mut self, size: [usize; 2], paint: &mut dyn FnMut(&mut [u32], u8) -> Area) -> Result<(), AppError> {
        let age = u8::from(std::mem::replace(&mut self.size, size) == size);
        self.pixels.resize(size[0] * size[1], 0);
        let changed = paint(&mut self.pixels, age);
        self.send(changed).map_err(AppError::paint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orange_is_packed_as_each_kind_of_server_wants_it() {
        let packed = |masks: [u32; 3], pixel_bytes, is_big_endian| {
            let format = Format { levels: masks.map(levels_of), pixel_bytes, row_multiple_bytes: 4, is_big_endian };
            let mut row = vec![0; format.row_bytes(1)];
            format.encode(&[0xff_8000], &mut row);
            row
        };
        assert_eq!(packed([0xf800, 0x07e0, 0x001f], 2, false), [0x00, 0xfc, 0, 0]);
        assert_eq!(packed([0xf800, 0x07e0, 0x001f], 2, true), [0xfc, 0x00, 0, 0]);
        assert_eq!(packed([0xff, 0xff00, 0xff_0000], 3, false), [0xff, 0x80, 0, 0]);
        assert_eq!(packed([0x3ff << 20, 0x3ff << 10, 0x3ff], 4, true), (0x3ffu32 << 20 | 514 << 10).to_be_bytes());
    }
}
