//! A point cloud, centred so that `f32` keeps its detail.

use std::path::{Path, PathBuf};

use glam::DVec3;
use stridelab_input::toml_file::FileError;
use stridelab_memory::Buffer;

use super::{Loading, Point, Up, ply};

/// For a file without colours, from its lowest point to its highest.
const HEIGHT_COLORS: [DVec3; 2] = [DVec3::new(40.0, 110.0, 235.0), DVec3::new(255.0, 226.0, 150.0)];
/// A stray is kept this close, so that its coordinates and their sum stay finite in `f32`.
const FARTHEST: DVec3 = DVec3::splat(1e37);
/// How many points decide where the bulk is.
const MAX_SAMPLES: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Bounds {
    min: DVec3,
    max: DVec3,
}

impl Bounds {
    fn around(positions: impl Iterator<Item = DVec3>) -> Self {
        let nothing = Self { min: DVec3::MAX, max: DVec3::MIN };
        positions.fold(nothing, |Self { min, max }, position| Self { min: min.min(position), max: max.max(position) })
    }

    /// Leaves out the strays: points that are further from the middle 96% than that is long.
    fn of_the_bulk(positions: impl ExactSizeIterator<Item = DVec3> + Clone) -> Self {
        let sample: Vec<DVec3> = positions.clone().step_by(positions.len().div_ceil(MAX_SAMPLES)).collect();
        let trimmed = (sample.len() + 30) / 50;
        let ends = [0, 1, 2].map(|axis| {
            let mut values: Vec<f64> = sample.iter().map(|position| position[axis]).collect();
            values.sort_unstable_by(f64::total_cmp);
            [values[trimmed], values[values.len() - 1 - trimmed]]
        });
        let [low, high] = [0, 1].map(|end| DVec3::from(ends.map(|ends| ends[end])));
        let margin = Some((high - low).max_element()).filter(|&side| side > 0.0).unwrap_or(f64::INFINITY);
        Self::around(
            positions.filter(|position| position.cmpge(low - margin).all() && position.cmple(high + margin).all()),
        )
    }
}

/// In the file's coordinates.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct CloudFacts {
    pub count: usize,
    /// Points with a coordinate that is not a finite number.
    pub dropped: usize,
    pub min: [f64; 3],
    pub max: [f64; 3],
}

pub struct Cloud {
    /// Never empty.
    points: Buffer<Point>,
    pub facts: CloudFacts,
    pub up: Up,
    /// That of its faintest point.
    pub greatest_transparency: u8,
    /// Whether its file has any.
    pub(super) has_colors: bool,
    pub(super) file: Option<PathBuf>,
    /// Of the bulk, in the file's coordinates.
    centre: DVec3,
    /// Of the box around the bulk, as the points are stored.
    pub(super) half_sides: DVec3,
    /// The power of two, which loses nothing, that makes the bulk's longest side 8 to 16 m. So one near plane, one camera
    /// and one swirl suit a tooth and a town.
    pub(super) zoom: f64,
}

impl Cloud {
    pub(super) fn open(path: &Path, up: Up, loading: &mut Loading) -> Result<Self, FileError> {
        let read = stridelab_platform::open_file(path).map(|file| (file.bytes, file.reader));
        let read =
            read.map_err(|error| error.to_string()).and_then(|(bytes, file)| Self::read(file, bytes, up, loading));
        let cloud = read.map_err(|reason| FileError::new(&path.display().to_string(), reason))?;
        Ok(Self { file: Some(path.to_owned()), ..cloud })
    }

    /// Reads a PLY file that is `bytes` long.
    pub fn read(file: impl std::io::Read, bytes: u64, up: Up, loading: &mut Loading) -> Result<Self, String> {
        let scan = ply::read(file, bytes, loading)?;
        let (vertices, positions) = (scan.vertices(), scan.vertices().iter().map(|vertex| vertex.position));
        let (all, bulk) = (Bounds::around(positions.clone()), Bounds::of_the_bulk(positions));
        let (centre, half) = (bulk.min / 2.0 + bulk.max / 2.0, up.to_scene(bulk.max / 2.0 - bulk.min / 2.0).abs());
        let power_below = |value: f64| f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        let zoom = if half.max_element() < 1e-300 { 1.0 } else { 4.0 / power_below(half.max_element()) };

        let mut points = Buffer::new(vertices.len(), loading.budget);
        for (point, vertex) in
            points.scratch(vertices.len()).map_err(|error| error.to_string())?.iter_mut().zip(vertices)
        {
            let offset = up.to_scene(vertex.position - centre);
            let height = (0.5 + offset.y / half.y.max(1e-300) / 2.0).clamp(0.0, 1.0);
            let by_height = || HEIGHT_COLORS[0].lerp(HEIGHT_COLORS[1], height).to_array().map(|channel| channel as u8);
            *point = Point {
                position: (offset * zoom).clamp(-FARTHEST, FARTHEST).as_vec3().to_array(),
                color: scan.color(vertex).unwrap_or_else(by_height),
                transparency: Point::transparency_of(scan.opacity(vertex)),
            };
        }
        let greatest_transparency = points[..vertices.len()].iter().map(|point| point.transparency).max().unwrap_or(0);
        let (count, dropped) = (vertices.len(), scan.dropped);
        let facts = CloudFacts { count, dropped, min: all.min.into(), max: all.max.into() };
        let half_sides = up.to_scene(bulk.max - centre).abs() * zoom;
        let has_colors = scan.color(&vertices[0]).is_some();
        Ok(Self { points, facts, up, greatest_transparency, has_colors, file: None, centre, half_sides, zoom })
    }

    pub fn points(&self) -> &[Point] {
        &self.points[..self.facts.count]
    }

    /// The distance from the centre to a corner of the box around the bulk.
    pub(super) fn reach(&self) -> f64 {
        self.half_sides.length()
    }

    /// A place in the scene that shows this cloud, in the file's coordinates.
    pub fn restore(&self, position: DVec3) -> DVec3 {
        self.restore_vector(position) + self.centre
    }

    /// The same for a difference of positions, such as a velocity.
    pub fn restore_vector(&self, vector: DVec3) -> DVec3 {
        self.up.to_file(vector) / self.zoom
    }
}

impl PartialEq for Cloud {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.facts == other.facts && self.points() == other.points()
    }
}

impl std::fmt::Debug for Cloud {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.facts.fmt(formatter)
    }
}
