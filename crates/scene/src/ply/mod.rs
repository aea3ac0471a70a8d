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
use self::colors::{COLOR_NAMES, ColorScale, PACKED_NAMES, SPLAT_NAMES, splat_opacity, unpack};
use self::header::{Element, Encoding, NumberType, PlyHeader};
use super::Loading;
use super::Point;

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
    /// Whether red's place holds all three channels.
    is_packed: bool,
}

impl Columns {
    /// A packed colour's type is changed, so that its bits are read as they are.
    fn of(Element { properties, .. }: &mut Element) -> Result<Self, String> {
        let find = |name: &str| properties.iter().position(|it| it.name == name && it.list_length.is_none());
        let find_all = |[a, b, c]: [&str; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let position = find_all(["x", "y", "z"]).ok_or(match find("packed_position") {
            Some(_) => "this is a compressed Gaussian splat, which is not read; export it as an uncompressed PLY file",
            None => "the vertices need the properties x, y and z",
        })?;
        let color = COLOR_NAMES.into_iter().find_map(find_all);
        let opacity = find_all(SPLAT_NAMES).and(find("opacity"));
        let packed =
            PACKED_NAMES.into_iter().find_map(find).filter(|&it| color.is_none() && properties[it].scalar.bytes() == 4);
        let mut places = vec![None; properties.len()];
        let wanted = position.into_iter().chain(color.into_iter().flatten()).chain(packed).chain(opacity);
        wanted.enumerate().for_each(|(place, property)| places[property] = Some(place));
        let is_splat = color.is_some() && color == find_all(SPLAT_NAMES);
        packed.inspect(|&packed| properties[packed].scalar = NumberType::Unsigned { bytes: 4 });
        let color_type = color.map(|[red, ..]| red).or(packed).map(|red| properties[red].scalar);
        Ok(Self { places, color_type, is_splat, is_packed: packed.is_some() })
    }
}

/// Reads a file that is `bytes` long.
pub fn read(mut file: impl Read, bytes: u64, loading: &mut Loading) -> Result<Scan, String> {
    let mut start = Vec::new();
    file.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start).map_err(|error| error.to_string())?;
    let mut header = PlyHeader::parse(&start, bytes)?;
    let place = header.elements.iter().position(|element| element.name == "vertex" && element.count > 0);
    let place = place.ok_or("the file holds no points")?;
    let columns = Columns::of(&mut header.elements[place])?;
    let (element, budget, body_bytes) =
        (&header.elements[place], loading.budget, bytes.saturating_sub(header.bytes as u64));
    header.check_length(place, body_bytes)?;

    let bytes_for = |count: u64| {
        let count = count as usize;
        (Buffer::<Vertex>::peak_bytes(count, count, budget) + Buffer::<Point>::peak_bytes(count, count, budget)) as u64
    };
    budget.admit(element.count, "points", bytes_for).map_err(|error| error.to_string())?;
    let mut buffer = Buffer::new(element.count as usize, budget);
    let vertices = buffer.scratch(element.count as usize).map_err(|error| error.to_string())?;

    let mut body =
        BodyReader::new(BufReader::with_capacity(1 << 16, (&start[header.bytes..]).chain(file)), header.encoding);
    let mut each_row = |body: &mut BodyReader<_>,
                        element: &Element,
                        noun: &str,
                        places: &[Option<usize>],
                        take: &mut dyn FnMut([f64; 7])| {
        let mut values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, f64::INFINITY];
        (0..element.count).try_for_each(|row| {
            if row % ROWS_PER_REPORT == 0 && !(loading.progress)(row, element.count) {
                return Err("reading was stopped".to_owned());
            }
            let broken = |cause| format!("{noun} {} of {} is broken or missing: {cause}", row + 1, element.count);
            body.row(&element.properties, places, &mut values).map_err(broken).map(|()| take(values))
        })
    };
    for earlier in &header.elements[..place] {
        each_row(&mut body, earlier, &earlier.name, &vec![None; earlier.properties.len()], &mut drop)?;
    }
    let mut len = 0;
    each_row(&mut body, element, "point", &columns.places, &mut |[x, y, z, red, green, blue, opacity]| {
        let color = if columns.is_packed { unpack(red) } else { [red, green, blue].map(|channel| channel as f32) };
        let position = DVec3::new(x, y, z);
        if position.is_finite() {
            vertices[len] = Vertex { position, color, opacity_logit: opacity as f32 };
            len += 1;
        }
    })?;
    // A body that does not end where its header says was not laid out as the header says, and was misread.
    let later =
        Vec::from_iter(header.elements[place + 1..].iter().filter(|it| it.count > 0 && !it.properties.is_empty()));
    if (header.encoding != Encoding::Ascii || later.is_empty()) && !body.is_at_end()? {
        for later in later {
            each_row(&mut body, later, &later.name, &vec![None; later.properties.len()], &mut drop)?;
        }
        if body.has_surplus()? {
            return Err(overlong(&header, &start[header.bytes..], body_bytes));
        }
    }
    if len == 0 {
        return Err("every point has a coordinate that is not a finite number".into());
    }
    let color_scale = columns.color_type.map(|scalar| match columns.is_splat {
        true => ColorScale::SPLAT,
        false => ColorScale::fitting(scalar, vertices[..len].iter().flat_map(|vertex| vertex.color)),
    });
    Ok(Scan { buffer, len, dropped: element.count as usize - len, color_scale })
}

fn overlong(header: &PlyHeader, body: &[u8], body_bytes: u64) -> String {
    match header.binary_bytes().filter(|_| header.encoding != Encoding::Ascii) {
        _ if body.starts_with("\u{feff}".as_bytes()) => "the body starts with a byte-order mark; delete that".into(),
        Some(declared) => format!(
            "the body has {body_bytes} bytes, but the header declares {declared}; are its counts and types right?"
        ),
        None => "the body is longer than the header declares; are its counts and types right?".into(),
    }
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
