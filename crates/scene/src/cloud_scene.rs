//! The scene that shows a point cloud.

use std::sync::Arc;

use glam::DVec3;

use crate::{Between, Camera, Cloud, Coloring, Emitter, Force, Light, Scene, Shape};

impl Scene {
    /// What stirs a cloud that is at rest.
    pub const SWIRL: [Force; 3] = [
        Force::Vortex { position: DVec3::ZERO, axis: DVec3::Y, radius: 4.0, strength: 2.0, pull: 1.4, lift: 0.0 },
        Force::Turbulence { strength: 0.7, scale: 6.0, period: 10.0 },
        Force::Drag { strength: 0.55 },
    ];

    /// An immortal particle at rest on each point, and a camera that sees all but the strays.
    pub(super) fn of_cloud(name: &str, cloud: Cloud) -> Self {
        let (half, reach, cloud) = (cloud.half_sides, cloud.reach().max(1.0), Arc::new(cloud));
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
            blend: Default::default(),
            glow: 0.0,
            // Without colours, only shadows can show its shape.
            light: (!cloud.has_colors).then_some(Light { density: 1.5, ..Light::DEFAULT }),
            text: Default::default(),
            is_adjusted: false,
            grid: false,
            emitters: vec![emitter],
            forces: Vec::new(),
            pair_forces: Vec::new(),
            colliders: Vec::new(),
            settings: Vec::new(),
            cloud: Some(cloud),
        }
    }
}
