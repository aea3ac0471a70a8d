//! The live particles as a point cloud.

use std::io::{self, Write};

use stridelab_scene::{MovingPoint, write_ply};

use crate::Simulation;

impl Simulation {
    /// Writes a PLY file, with the colours of birth. A cloud's particles go back to its file's coordinates.
    pub fn export(&self, out: &mut dyn Write) -> io::Result<()> {
        let points = self.store.iter().map(|(_, particle)| {
            let [mut position, mut velocity] =
                [particle.position, particle.velocity].map(|it| glam::Vec3::from(it).as_dvec3());
            if let Some(cloud) = &self.scene.cloud {
                (position, velocity) = (cloud.restore(position), cloud.restore_vector(velocity));
            }
            MovingPoint { position, color: particle.color.map(|channel| (channel * 255.0 + 0.5) as u8), velocity }
        });
        write_ply(out, self.store.len(), points)
    }
}
