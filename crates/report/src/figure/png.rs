//! A figure as a PNG, which resvg paints from its SVG.

use std::sync::Arc;

use resvg::tiny_skia::{FilterQuality, Pixmap, PixmapPaint, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{FontFamily, FontResolver, Options, Tree};

use super::system_fonts::{INSTALLED, plainest_face};
use super::text::{CODE_FONT, FONT, is_built_in};
use super::{Figure, Primitive};

const WIDTH_PIXELS: u32 = 1920;

/// Where letters come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fonts {
    /// No file is read. The font has Latin, Greek and Cyrillic.
    BuiltIn,
    /// The built-in font, and the system's for the letters that it lacks.
    WithSystem,
}

impl Figure {
    /// 1920 pixels wide.
    pub fn to_png(&self, fonts: Fonts) -> Vec<u8> {
        let scale = WIDTH_PIXELS as f32 / self.size.x;
        let mut pixels = Pixmap::new(WIDTH_PIXELS, (self.size.y * scale).round() as u32).expect("a figure has a size");
        resvg::render(&self.typeset(fonts), Transform::from_scale(scale, scale), &mut pixels.as_mut());
        // resvg is built without its decoders, so pictures are laid on top here.
        for (shape, _) in &self.shapes {
            let Primitive::Picture { min, max, picture } = shape else { continue };
            let stretch = (max - min) * scale / glam::Vec2::from(picture.size().map(|side| side as f32));
            let place = Transform::from_scale(stretch.x, stretch.y).post_translate(min.x * scale, min.y * scale);
            let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
            pixels.draw_pixmap(0, 0, picture.0.as_ref(), &paint, place, None);
        }
        pixels.encode_png().expect("memory takes every write")
    }

    pub(super) fn typeset(&self, fonts: Fonts) -> Tree {
        let (mut figure, mut needs_more) = (self.clone(), false);
        figure.shapes.retain(|(shape, _)| !matches!(shape, Primitive::Picture { .. }));
        for (shape, _) in &mut figure.shapes {
            if let Primitive::Text { text, .. } = shape
                && !text.chars().all(is_built_in)
            {
                // resvg mixes fonts in a text only if all give it as many glyphs, so no `fi` may become one.
                (*text, needs_more) = (text.replace('f', "f\u{200c}"), true);
            }
        }
        let database = if needs_more && fonts == Fonts::WithSystem { INSTALLED.clone() } else { Database::new() };
        typeset(&figure.to_svg(), database)
    }
}

pub(super) fn typeset(svg: &str, mut fonts: Database) -> Tree {
    let [built_in, code] = [FONT, CODE_FONT].map(|font| fonts.load_font_source(Source::Binary(Arc::new(font)))[0]);
    let font_resolver = FontResolver {
        select_font: Box::new(move |font, _| {
            Some(if font.families().contains(&FontFamily::Monospace) { code } else { built_in })
        }),
        select_fallback: Box::new(|letter, tried, fonts| {
            Some(plainest_face(fonts, letter)?.id).filter(|face| !tried.contains(face))
        }),
    };
    let options = Options { fontdb: Arc::new(fonts), font_resolver, ..Options::default() };
    Tree::from_str(svg, &options).expect("a figure's SVG is valid")
}
