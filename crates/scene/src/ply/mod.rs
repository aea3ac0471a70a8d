//! The vertices of PLY files, in and out.
//!
//! The reader is ours because real files stray from the format in ways that the libraries refuse: lines that end in
//! CR, comments that are not UTF-8, 64-bit integers, and decimals in columns of integers.

mod body;
mod colors;
mod header;

use std::io::{self, BufReader, Read, Write};

use glam::DVec3;
use stridelab_memory::Buffer;

use self::body::BodyReader;
use self::colors::{COLOR_NAMES, ColorScale, SPLAT_NAMES, splat_opacity};
use self::header::{Element, Header, NumberType};
use super::Loading;
use super::cloud::Point;

const MAX_HEADER_BYTES: u64 = 1 << 20;
const ROWS_PER_REPORT: u64 = 1 << 16;

/// As the file has it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: DVec3,
    color: [f32; 3],
    opacity_logit: f32,
}

/// The finite vertices of a file; at least one.
pub struct Scan {
    buffer: Buffer<Vertex>,
    len: usize,
    pub dropped: usize,
    color_scale: Option<ColorScale>,
}

impl Scan {
    pub fn vertices(&self) -> &[Vertex] {
        &self.buffer[..self.len]
    }

    /// sRGB, if the file has colours.
    pub fn color(&self, vertex: &Vertex) -> Option<[u8; 3]> {
        self.color_scale.map(|scale| vertex.color.map(|channel| scale.apply(channel)))
    }

    /// From 0 to 1.
    pub fn opacity(&self, vertex: &Vertex) -> f64 {
        splat_opacity(vertex.opacity_logit)
    }
}

/// Which properties of a vertex matter.
struct Columns {
    /// For each property, its place among x, y, z, red, green, blue and a splat's opacity.
    places: Vec<Option<usize>>,
    color_type: Option<NumberType>,
    is_splat: bool,
}

impl Columns {
    fn of(Element { properties, .. }: &Element) -> Result<Self, String> {
        let find = |name: &str| properties.iter().position(|it| it.name == name && it.list_length.is_none());
        let find_all = |[a, b, c]: [&str; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let position = find_all(["x", "y", "z"]).ok_or(match find("packed_position") {
            Some(_) => "this is a compressed Gaussian splat, which is not read; export it as an uncompressed PLY file",
            None => "the vertices need the properties x, y and z",
        })?;
        let color = COLOR_NAMES.into_iter().find_map(find_all);
        let opacity = find_all(SPLAT_NAMES).and(find("opacity"));
        let mut places = vec![None; properties.len()];
        let wanted = position.into_iter().chain(color.into_iter().flatten()).chain(opacity);
        wanted.enumerate().for_each(|(place, property)| places[property] = Some(place));
        let is_splat = color.is_some() && color == find_all(SPLAT_NAMES);
        Ok(Self { places, color_type: color.map(|[red, ..]| properties[red].scalar), is_splat })
    }
}

/// Reads a file that is `bytes` long.
pub fn read(mut file: impl Read, bytes: u64, loading: &mut Loading) -> Result<Scan, String> {
    let mut start = Vec::new();
    file.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start).map_err(|error| error.to_string())?;
    let header = Header::parse(&start)?;
    let place = header.elements.iter().position(|element| element.name == "vertex" && element.count > 0);
    let place = place.ok_or("the file holds no points")?;
    let (element, budget) = (&header.elements[place], loading.budget);
    let columns = Columns::of(element)?;
    header.check_length(place, bytes.saturating_sub(header.bytes as u64))?;

    let bytes_for = |count: u64| {
        let count = count as usize;
        (Buffer::<Vertex>::peak_bytes(count, count, budget) + Buffer::<Point>::peak_bytes(count, count, budget)) as u64
    };
    budget.admit(element.count, "points", bytes_for).map_err(|error| error.to_string())?;
    let mut buffer = Buffer::new(element.count as usize, budget);
    let vertices = buffer.scratch(element.count as usize).map_err(|error| error.to_string())?;

    let mut body =
        BodyReader::new(BufReader::with_capacity(1 << 16, (&start[header.bytes..]).chain(file)), header.encoding);
    let mut each_row = |element: &Element, noun: &str, places: &[Option<usize>], take: &mut dyn FnMut([f64; 7])| {
        let mut values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, f64::INFINITY];
        (0..element.count).try_for_each(|row| {
            if row % ROWS_PER_REPORT == 0 && !loading.progress.report("reading", row, element.count) {
                return Err("reading was stopped".to_owned());
            }
            let broken = |cause| format!("{noun} {} of {} is broken or missing: {cause}", row + 1, element.count);
            body.row(&element.properties, places, &mut values).map_err(broken).map(|()| take(values))
        })
    };
    for earlier in &header.elements[..place] {
        each_row(earlier, &earlier.name, &vec![None; earlier.properties.len()], &mut drop)?;
    }
    let mut len = 0;
    each_row(element, "point", &columns.places, &mut |[x, y, z, red, green, blue, opacity]| {
        let (position, color) = (DVec3::new(x, y, z), [red, green, blue].map(|channel| channel as f32));
        if position.is_finite() {
            vertices[len] = Vertex { position, color, opacity_logit: opacity as f32 };
            len += 1;
        }
    })?;
    if len == 0 {
        return Err("every point has a coordinate that is not a finite number".into());
    }
    let color_scale = columns.color_type.map(|scalar| match columns.is_splat {
        true => ColorScale::SPLAT,
        false => ColorScale::fitting(scalar, vertices[..len].iter().flat_map(|vertex| vertex.color)),
    });
    Ok(Scan { buffer, len, dropped: element.count as usize - len, color_scale })
}

/// One particle in an exported file.
pub struct MovingPoint {
    pub position: DVec3,
    pub color: [u8; 3],
    /// In the position's unit, per second.
    pub velocity: DVec3,
}

/// Writes `count` points in binary: the position as doubles, the colour as bytes, and the velocity as floats.
pub fn write_ply(out: &mut dyn Write, count: usize, points: impl Iterator<Item = MovingPoint>) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {count}")?;
    for (kind, names) in
        [("double", ["x", "y", "z"]), ("uchar", ["red", "green", "blue"]), ("float", ["vx", "vy", "vz"])]
    {
        names.iter().try_for_each(|name| writeln!(out, "property {kind} {name}"))?;
    }
    writeln!(out, "end_header")?;
    for MovingPoint { position, color, velocity } in points {
        out.write_all(position.to_array().map(f64::to_le_bytes).as_flattened())?;
        out.write_all(&color)?;
        out.write_all(velocity.as_vec3().to_array().map(f32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}
