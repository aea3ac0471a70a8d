//! A point cloud, centred so that `f32` keeps its detail, and the scene that shows one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use super::{Between, Camera, Coloring, Emitter, Force, Loading, Scene, Shape, ply};
use crate::memory::Buffer;
use crate::toml_file::FileError;

/// For a file without colours, from its lowest point to its highest.
const HEIGHT_COLORS: [DVec3; 2] = [DVec3::new(40.0, 110.0, 235.0), DVec3::new(255.0, 226.0, 150.0)];

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Point {
    pub position: [f32; 3],
    /// sRGB, and a spare byte.
    pub color: [u8; 4],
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
    pub(super) file: Option<PathBuf>,
    centre: DVec3,
    /// The power of two, which loses nothing, that makes the longest side 8 to 16 m. So one near plane, one camera
    /// and one swirl suit a tooth and a town.
    pub(super) zoom: f64,
}

impl Cloud {
    pub(super) fn open(path: &Path, loading: &mut Loading) -> Result<Self, FileError> {
        let read = std::fs::File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let read = read.map_err(|error| error.to_string()).and_then(|(bytes, file)| Self::read(file, bytes, loading));
        let cloud = read.map_err(|reason| FileError::new(&path.display().to_string(), reason))?;
        Ok(Self { file: Some(path.to_owned()), ..cloud })
    }

    /// Reads a PLY file that is `bytes` long.
    pub fn read(file: impl std::io::Read, bytes: u64, loading: &mut Loading) -> Result<Self, String> {
        let scan = ply::read(file, bytes, loading)?;
        let (vertices, positions) = (scan.vertices(), scan.vertices().iter().map(|vertex| vertex.position));
        let (min, max) = (positions.clone().fold(DVec3::MAX, DVec3::min), positions.fold(DVec3::MIN, DVec3::max));
        let (centre, half) = (min / 2.0 + max / 2.0, max / 2.0 - min / 2.0);
        let power_below = |value: f64| f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        let zoom = if half.max_element() < 1e-300 { 1.0 } else { 4.0 / power_below(half.max_element()) };

        let mut points = Buffer::new(vertices.len(), loading.budget);
        for (point, vertex) in
            points.scratch(vertices.len()).map_err(|error| error.to_string())?.iter_mut().zip(vertices)
        {
            let offset = vertex.position - centre;
            let by_height = || HEIGHT_COLORS[0].lerp(HEIGHT_COLORS[1], 0.5 + offset.y / half.y.max(1e-300) / 2.0);
            let [red, green, blue] =
                if scan.has_colors { vertex.color } else { by_height().to_array().map(|c| c as u8) };
            *point = Point { position: (offset * zoom).as_vec3().to_array(), color: [red, green, blue, 0] };
        }
        let facts = CloudFacts { count: vertices.len(), dropped: scan.dropped, min: min.into(), max: max.into() };
        Ok(Self { points, facts, file: None, centre, zoom })
    }

    pub fn points(&self) -> &[Point] {
        &self.points[..self.facts.count]
    }

    /// Half the sides of the box around the stored points.
    fn half_sides(&self) -> DVec3 {
        (DVec3::from(self.facts.max) - self.centre) * self.zoom
    }

    /// The distance from the centre to a corner of that box.
    pub(super) fn reach(&self) -> f64 {
        self.half_sides().length()
    }

    /// A place in the scene that shows this cloud, in the file's coordinates.
    pub fn restore(&self, position: DVec3) -> DVec3 {
        position / self.zoom + self.centre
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

impl Scene {
    /// What stirs a cloud that is at rest.
    pub const SWIRL: [Force; 3] = [
        Force::Vortex { position: DVec3::ZERO, axis: DVec3::Y, radius: 4.0, strength: 2.0, pull: 1.4, lift: 0.0 },
        Force::Turbulence { strength: 0.7, scale: 6.0, period: 10.0 },
        Force::Drag { strength: 0.55 },
    ];

    /// An immortal particle at rest on each point, and a camera that sees them all.
    pub(super) fn of_cloud(name: &str, cloud: Cloud) -> Self {
        let (half, reach, cloud) = (cloud.half_sides(), cloud.reach().max(1.0), Arc::new(cloud));
        // From the cloud's thinnest side, where most of it shows, and a little off that axis.
        let outlook = match half.min_element() {
            least if half.z <= 1.5 * least => DVec3::new(0.3, 0.25, 1.0),
            least if half.x == least => DVec3::new(1.0, 0.25, 0.3),
            _ => DVec3::new(0.2, 1.0, 0.7),
        };
        let emitter = Emitter {
            shape: Shape::Cloud { cloud: cloud.clone(), scale: 1.0 },
            speed: Between::only(0.0),
            burst: cloud.facts.count as f64,
            color: Coloring::OfPoint,
            // About the spacing of points that sample a surface.
            size: reach * (2.5 / (cloud.facts.count as f64).sqrt()).min(0.04),
            ..Emitter::DEFAULT
        };
        Self {
            name: name.to_owned(),
            seed: 0,
            warmup: 1,
            // A ball of radius 1 fits 45 degrees from 2.62 away.
            camera: Camera { position: outlook / outlook.length() * reach * 2.65, target: DVec3::ZERO, fov: 45.0 },
            grid: false,
            emitters: vec![emitter],
            forces: Vec::new(),
            colliders: Vec::new(),
            cloud: Some(cloud),
        }
    }
}
