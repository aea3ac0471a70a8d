//! The live particles as a point cloud.

use std::io::{self, Write};

use stridelab_scene::write_ply;

use crate::Simulation;

impl Simulation {
    /// Writes a PLY file, with the colours of birth. A cloud's particles go back to its file's coordinates.
    pub fn export(&self, out: &mut dyn Write) -> io::Result<()> {
        let points = self.store.iter().map(|(_, particle)| {
            let position = glam::Vec3::from(particle.position).as_dvec3();
            let position = self.scene.cloud.as_ref().map_or(position, |cloud| cloud.restore(position));
            (position, particle.color.map(|channel| (channel * 255.0 + 0.5) as u8))
        });
        write_ply(out, self.store.len(), points)
    }
}
