//! Draws egui's triangles on the CPU. Like egui's own shader, it blends premultiplied colours in gamma space.

use std::collections::HashMap;
use std::ops::Range;

use egui::epaint::{ClippedPrimitive, ColorImage, ImageData, Primitive, Vertex};
use egui::{Color32, Pos2, TextureId, TexturesDelta};
use glam::{Vec2, Vec4};

/// The panels as premultiplied `0xAARRGGBB`, which is zero where they leave the picture uncovered.
#[derive(Default)]
pub struct Layer {
    pub size: [usize; 2],
    pub pixels: Vec<u32>,
    textures: HashMap<TextureId, ColorImage>,
}

/// The pixels that a mesh may draw into.
struct Clipped<'a> {
    pixels: &'a mut [u32],
    width: usize,
    columns: Range<usize>,
    rows: Range<usize>,
}

/// `top` over `behind`, two channels to a multiplication.
#[inline]
pub fn over(top: u32, behind: u32) -> u32 {
    const PAIR: u32 = 0x00ff_00ff;
    let blend = |shift: u32| {
        let scaled = (behind >> shift & PAIR) * (255 - (top >> 24)) + 0x0080_0080;
        let sum = ((scaled + (scaled >> 8 & PAIR)) >> 8 & PAIR) + (top >> shift & PAIR);
        // An additive colour can carry into the ninth bit.
        ((sum | ((sum >> 8 & 0x0001_0001) * 255)) & PAIR) << shift
    };
    blend(0) | blend(8)
}

fn channels(color: Color32) -> Vec4 {
    color.to_array().map(f32::from).into()
}

fn pack(color: Vec4) -> u32 {
    let [red, green, blue, alpha] = (color + 0.5).to_array().map(|channel| channel as u8);
    u32::from_be_bytes([alpha, red, green, blue])
}

/// Bilinear, from 0 to 1.
fn sample(texture: &ColorImage, uv: Vec2) -> Vec4 {
    let [width, height] = texture.resolution();
    let place = (uv * Vec2::new(width as f32, height as f32) - 0.5).max(Vec2::ZERO);
    let (column, row) = (place.x as usize, place.y as usize);
    let texel = |column: usize, row: usize| channels(texture[(column.min(width - 1), row.min(height - 1))]);
    let across = |row| texel(column, row).lerp(texel(column + 1, row), place.x - column as f32);
    across(row).lerp(across(row + 1), place.y - row as f32) / 255.0
}

/// The pixels whose centres lie after `start` and no later than `end`. So two triangles never share a pixel.
fn centres_between(start: f32, end: f32, within: &Range<usize>) -> Range<usize> {
    within.start.max((start + 0.5) as u32 as usize)..within.end.min((end + 0.5) as u32 as usize)
}

impl Layer {
    /// Replaces the pixels, and takes the changes out of `textures`.
    pub fn paint(&mut self, size: [usize; 2], meshes: &[ClippedPrimitive], textures: &mut TexturesDelta, scale: f32) {
        for (id, deltas) in textures.set.drain() {
            deltas.into_iter().for_each(|delta| self.update_texture(id, delta.pos, &delta.image));
        }
        let [width, height] = size;
        self.size = size;
        self.pixels.clear();
        self.pixels.resize(width * height, 0);
        for ClippedPrimitive { clip_rect, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let Some(texture) = self.textures.get(&mesh.texture_id) else { continue };
            let clip = *clip_rect * scale;
            let columns = centres_between(clip.left(), clip.right(), &(0..width));
            let rows = centres_between(clip.top(), clip.bottom(), &(0..height));
            let mut target = Clipped { pixels: &mut self.pixels, width, columns, rows };
            for triangle in mesh.indices.as_chunks::<3>().0 {
                let vertices = triangle.map(|index| mesh.vertices[index as usize]);
                target.draw(vertices.map(|vertex| Vertex { pos: vertex.pos * scale, ..vertex }), texture);
            }
        }
        textures.free.drain().for_each(|id| _ = self.textures.remove(&id));
    }

    fn update_texture(&mut self, id: TextureId, place: Option<[usize; 2]>, ImageData::Color(patch): &ImageData) {
        let Some(([left, top], texture)) = place.zip(self.textures.get_mut(&id)) else {
            self.textures.insert(id, ColorImage::clone(patch));
            return;
        };
        let width = texture.width();
        let rows = texture.pixels_mut().chunks_mut(width).skip(top);
        for (row, texels) in rows.zip(patch.pixels().chunks(patch.width().max(1))) {
            row[left..left + texels.len()].copy_from_slice(texels);
        }
    }
}

impl Clipped<'_> {
    fn draw(&mut self, [a, b, c]: [Vertex; 3], texture: &ColorImage) {
        let corners = [a.pos, b.pos, c.pos];
        let uv = |vertex: Vertex| Vec2::new(vertex.uv.x, vertex.uv.y);
        // All but text and small discs uses the texture's white corner.
        let is_plain = [a, b, c].iter().all(|vertex| vertex.uv == egui::epaint::WHITE_UV);
        if is_plain && a.color == b.color && a.color == c.color {
            let color = pack(channels(a.color));
            return match a.color.is_opaque() {
                true => self.scan(corners, |pixels, _| pixels.fill(color)),
                false => self.scan(corners, |pixels, _| pixels.iter_mut().for_each(|it| *it = over(color, *it))),
            };
        }

        // The weights of `b` and `c` at a point are linear in it.
        let (to_b, to_c) = (b.pos - a.pos, c.pos - a.pos);
        let inverse_area = (to_b.x * to_c.y - to_b.y * to_c.x).recip();
        let (per_column, per_row) =
            (Vec2::new(to_c.y, -to_b.y) * inverse_area, Vec2::new(-to_c.x, to_b.x) * inverse_area);
        let colors = [channels(a.color), channels(b.color) - channels(a.color), channels(c.color) - channels(a.color)];
        self.scan(corners, |pixels, first| {
            let mut weights = per_column * (first.x - a.pos.x) + per_row * (first.y - a.pos.y);
            for pixel in pixels {
                let mut color = colors[0] + colors[1] * weights.x + colors[2] * weights.y;
                if !is_plain {
                    color *= sample(texture, uv(a) + (uv(b) - uv(a)) * weights.x + (uv(c) - uv(a)) * weights.y);
                }
                *pixel = over(pack(color), *pixel);
                weights += per_column;
            }
        });
    }

    /// Calls `fill` with the triangle's pixels in each row, and the centre of the first of them.
    fn scan(&mut self, mut corners: [Pos2; 3], mut fill: impl FnMut(&mut [u32], Pos2)) {
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        let slope = |from: Pos2, to: Pos2| (to.x - from.x) / (to.y - from.y);
        let long_slope = slope(top, bottom);
        for (from, to) in [(top, middle), (middle, bottom)] {
            let short_slope = slope(from, to);
            for row in centres_between(from.y, to.y, &self.rows) {
                let y = row as u32 as f32 + 0.5;
                let (long, short) = (top.x + (y - top.y) * long_slope, from.x + (y - from.y) * short_slope);
                let (left, right) = if long < short { (long, short) } else { (short, long) };
                let columns = centres_between(left, right, &self.columns);
                if !columns.is_empty() {
                    let first = Pos2::new(columns.start as u32 as f32 + 0.5, y);
                    fill(&mut self.pixels[row * self.width..][columns], first);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use stridelab_memory::Budget;
    use stridelab_raster::Image;
    use stridelab_sim::Size;

    use super::*;
    use crate::render::{Gpu, Wanted, read_pass};

    const SIZE: Size = Size { width: 300, height: 240 };
    const SCALE: f32 = 1.5;

    fn some_panels(context: &egui::Context, word: &str) -> (Vec<ClippedPrimitive>, TexturesDelta) {
        let output = context.run_ui(Default::default(), |ui| {
            ui.heading(word);
            _ = (ui.button("A button"), ui.radio(true, "A choice"), ui.add(egui::Slider::new(&mut 0.3, 0.0..=1.0)));
            let painter = ui.painter_at(egui::Rect::from_x_y_ranges(20.2..=150.7, 30.0..=140.0));
            painter.line_segment([Pos2::new(-50.0, 20.0), Pos2::new(400.0, 190.0)], (2.5, Color32::ORANGE));
            painter.circle_filled(Pos2::new(140.0, 90.0), 40.0, Color32::from_rgba_unmultiplied(0, 200, 255, 90));
            painter.circle_filled(Pos2::new(110.0, 95.0), 9.0, Color32::from_rgb_additive(200, 250, 0));
        });
        (context.tessellate(output.shapes, output.pixels_per_point), output.textures_delta)
    }

    #[test]
    fn the_panels_look_as_they_do_through_wgpu_also_after_new_letters() {
        let (gpu, context, mut layer) =
            (Gpu::headless(Wanted::Any).unwrap(), egui::Context::default(), Layer::default());
        let (format, options) = (wgpu::TextureFormat::Rgba8Unorm, egui_wgpu::RendererOptions::PREDICTABLE);
        let mut renderer = egui_wgpu::Renderer::new(&gpu.device, format, options);
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: [SIZE.width, SIZE.height], pixels_per_point: SCALE };
        context.set_pixels_per_point(SCALE);
        for word in ["first", "QUIZ 2345"] {
            let (meshes, mut textures) = some_panels(&context, word);
            for (id, deltas) in &textures.set {
                deltas.iter().for_each(|delta| renderer.update_texture(&gpu.device, &gpu.queue, *id, delta));
            }
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &meshes, &screen);
            let mut expected = Image::new(SIZE, &Budget::unlimited()).unwrap();
            read_pass(&gpu, format, &mut expected, |pass| renderer.render(pass, &meshes, &screen)).unwrap();

            layer.paint([SIZE.width as usize, SIZE.height as usize], &meshes, &mut textures, SCALE);
            let differs = |(found, expected): &(&u32, [u8; 3])| {
                found.to_be_bytes()[1..].iter().zip(expected).any(|(found, expected)| found.abs_diff(*expected) > 3)
            };
            assert_eq!(layer.pixels.iter().zip(expected.rgb()).filter(differs).count(), 0);
            assert!(expected.rgb().filter(|pixel| pixel[1] > 40).count() > 10_000);
        }
    }
}
