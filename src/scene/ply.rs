//! The vertices of PLY files, in and out, through `serde_ply`.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

use glam::DVec3;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_ply::{ElementDef, PlyFormat, PlyHeader, PlyReader, PropertyType, ScalarType};

use super::Loading;
use super::cloud::Point;
use crate::memory::{Buffer, Need};
use crate::progress::Progress;

const MOST_HEADER_BYTES: u64 = 1 << 20;
const ROWS_A_REPORT: usize = 1 << 16;
/// The names that tools give to colours. The last is a Gaussian splat's, in spherical harmonics.
const COLOR_NAMES: [[&str; 3]; 4] = [
    ["red", "green", "blue"],
    ["diffuse_red", "diffuse_green", "diffuse_blue"],
    ["r", "g", "b"],
    ["f_dc_0", "f_dc_1", "f_dc_2"],
];
/// The constant harmonic, 1 / (2√π).
const FIRST_HARMONIC: f64 = 0.282_094_791_773_878_14;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: DVec3,
    pub color: [u8; 3],
    padding: [u8; 5],
}

/// The finite vertices of a file; at least one.
pub struct Scan {
    buffer: Buffer<Vertex>,
    len: usize,
    pub dropped: usize,
    pub has_colors: bool,
}

impl Scan {
    pub fn vertices(&self) -> &[Vertex] {
        &self.buffer[..self.len]
    }
}

pub fn read(file: impl Read, bytes: u64, loading: &mut Loading) -> Result<Scan, String> {
    let mut file = BufReader::with_capacity(1 << 16, file);
    let mut limited = file.by_ref().take(MOST_HEADER_BYTES);
    let mut head = Vec::new();
    limited.read_to_end(&mut head).map_err(|error| error.to_string())?;
    let mut body_start = &head[..];
    let header =
        PlyReader::from_reader(&mut body_start).map_err(|error| format!("no PLY header: {error}"))?.header().clone();
    let place = header.elem_defs.iter().position(|element| element.name.eq_ignore_ascii_case("vertex"));
    let place = place.filter(|&place| header.elem_defs[place].count > 0).ok_or("the file holds no points")?;
    check_length(&header, place, bytes.saturating_sub((head.len() - body_start.len()) as u64))?;

    let element = &header.elem_defs[place];
    let bytes_each = size_of::<Vertex>() + size_of::<Point>();
    let need =
        Need { count: element.count as u64, noun: "points", bytes_each, other_bytes: loading.budget.used_bytes() };
    need.check(loading.budget).map_err(|error| error.to_string())?;
    let (columns, mut buffer) = (Columns::of(element)?, Buffer::new(element.count, loading.budget));
    let vertices = buffer.scratch(element.count).map_err(|error| format!("{} points: {error}", element.count))?;
    // The library takes a number that ends the file for a cut one.
    let ending: &[u8] = if header.format == PlyFormat::Ascii { b"\n" } else { b"" };
    let rows = Rows { columns: &columns, vertices, progress: loading.progress };
    let len = read_rows(head.chain(file).chain(ending), place, rows).map_err(|error| error.to_string())?;
    if len == 0 {
        return Err("every point has a coordinate that is not a finite number".into());
    }
    Ok(Scan { buffer, len, dropped: element.count - len, has_colors: columns.color.is_some() })
}

fn read_rows(file: impl BufRead, place: usize, rows: Rows) -> Result<usize, serde_ply::DeserializeError> {
    let mut reader = PlyReader::from_reader(file)?;
    for _ in 0..place {
        reader.next_element::<Vec<Skipped>>()?;
    }
    (&mut reader).next_value_seed(rows)
}

#[derive(serde::Deserialize)]
struct Skipped {}

/// Refuses a header that promises more, up to the vertices, than the body can hold.
fn check_length(header: &PlyHeader, place: usize, body_bytes: u64) -> Result<(), String> {
    let mut least_bytes = 0u128;
    for element in &header.elem_defs[..=place] {
        let widths = element.properties.iter().map(|property| match (header.format, &property.property_type) {
            (PlyFormat::Ascii, _) => 1,
            (_, &(PropertyType::Scalar(scalar) | PropertyType::List { count_type: scalar, .. })) => width(scalar),
        });
        least_bytes += element.count as u128 * widths.sum::<u128>().max(1);
        if least_bytes > body_bytes.into() {
            let ElementDef { name, count, .. } = element;
            return Err(format!(
                "the header claims {count} of `{name}`, but only {body_bytes} bytes follow; is the file cut short?"
            ));
        }
    }
    Ok(())
}

fn width(scalar: ScalarType) -> u128 {
    match scalar {
        ScalarType::I8 | ScalarType::U8 => 1,
        ScalarType::I16 | ScalarType::U16 => 2,
        ScalarType::I32 | ScalarType::U32 | ScalarType::F32 => 4,
        ScalarType::F64 => 8,
    }
}

/// Which properties of a vertex matter.
struct Columns {
    /// For each property, its place among x, y, z, red, green and blue.
    roles: Vec<Option<usize>>,
    color: Option<ColorScale>,
}

/// Turns a stored value into one from 0 to 255.
#[derive(Clone, Copy)]
struct ColorScale {
    factor: f64,
    offset: f64,
}

impl Columns {
    fn of(element: &ElementDef) -> Result<Self, String> {
        let find = |name: &str| {
            element.properties.iter().enumerate().find_map(|(place, property)| match property.property_type {
                PropertyType::Scalar(scalar) if property.name.eq_ignore_ascii_case(name) => Some((place, scalar)),
                _ => None,
            })
        };
        let find_all = |[a, b, c]: [&str; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let position = find_all(["x", "y", "z"]).ok_or("the vertices need the properties x, y and z")?;
        let color = COLOR_NAMES.into_iter().find_map(|names| Some((names[0], find_all(names)?)));
        let mut roles = vec![None; element.properties.len()];
        let found = position.into_iter().chain(color.into_iter().flat_map(|(_, channels)| channels));
        found.enumerate().for_each(|(role, (place, _))| roles[place] = Some(role));
        let color = color.map(|(name, [(_, scalar), ..])| match (name, scalar) {
            ("f_dc_0", _) => ColorScale { factor: 255.0 * FIRST_HARMONIC, offset: 127.5 },
            (_, ScalarType::F32 | ScalarType::F64) => ColorScale { factor: 255.0, offset: 0.0 },
            (_, ScalarType::U16) => ColorScale { factor: 1.0 / 257.0, offset: 0.0 },
            _ => ColorScale { factor: 1.0, offset: 0.0 },
        });
        Ok(Self { roles, color })
    }
}

impl<'de> DeserializeSeed<'de> for &Columns {
    type Value = Vertex;

    fn deserialize<D: Deserializer<'de>>(self, row: D) -> Result<Vertex, D::Error> {
        row.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &Columns {
    type Value = Vertex;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a vertex")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<Vertex, A::Error> {
        let mut values = [0.0; 6];
        for &role in &self.roles {
            row.next_key::<IgnoredAny>()?;
            match role {
                Some(role) => values[role] = row.next_value()?,
                None => _ = row.next_value::<IgnoredAny>()?,
            }
        }
        let [x, y, z, channels @ ..] = values;
        let scaled = |scale: ColorScale| channels.map(|value| (value * scale.factor + scale.offset + 0.5) as u8);
        Ok(Vertex { position: DVec3::new(x, y, z), color: self.color.map(scaled).unwrap_or_default(), padding: [0; 5] })
    }
}

/// Packs the finite vertices at the front of `vertices`, and returns how many there are.
struct Rows<'a> {
    columns: &'a Columns,
    vertices: &'a mut [Vertex],
    progress: &'a mut dyn Progress,
}

impl<'de> DeserializeSeed<'de> for Rows<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, element: D) -> Result<usize, D::Error> {
        element.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("vertices")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<usize, A::Error> {
        let (count, mut kept) = (self.vertices.len(), 0);
        for row in 0..count {
            if row % ROWS_A_REPORT == 0 && !self.progress.report("reading", row as u64, count as u64) {
                return Err(A::Error::custom("reading was stopped"));
            }
            let broken =
                |error| A::Error::custom(format!("point {} of {count} is broken or missing: {error}", row + 1));
            if let Some(vertex) =
                rows.next_element_seed(self.columns).map_err(broken)?.filter(|it| it.position.is_finite())
            {
                self.vertices[kept] = vertex;
                kept += 1;
            }
        }
        Ok(kept)
    }
}

/// Writes binary doubles and a byte a colour. `points` is called twice, and must give `count` of them each time.
#[cfg(feature = "cli")]
pub fn write_ply<I: Iterator<Item = (DVec3, [u8; 3])>>(
    out: &mut dyn std::io::Write,
    count: usize,
    points: impl Fn() -> I,
) -> std::io::Result<()> {
    use serde::ser::{Serialize, SerializeSeq, Serializer};

    #[derive(serde::Serialize)]
    struct Row {
        x: f64,
        y: f64,
        z: f64,
        red: u8,
        green: u8,
        blue: u8,
    }
    #[derive(serde::Serialize)]
    struct File<T> {
        vertex: T,
    }
    struct Lazy<F>(usize, F);
    impl<I: Iterator<Item = (DVec3, [u8; 3])>, F: Fn() -> I> Serialize for Lazy<F> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut rows = serializer.serialize_seq(Some(self.0))?;
            for (DVec3 { x, y, z }, [red, green, blue]) in self.1() {
                rows.serialize_element(&Row { x, y, z, red, green, blue })?;
            }
            rows.end()
        }
    }
    let file = File { vertex: Lazy(count, points) };
    serde_ply::to_writer(&file, serde_ply::SerializeOptions::binary_le(), out).map_err(std::io::Error::other)
}
