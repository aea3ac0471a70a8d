//! Tints draw records by the sunlight at their places.

use bytemuck::Zeroable;
use stridelab_scene::Light;
use stridelab_simd::{Floats, Job, Simd, Vec3};

use super::depths::{BLOCK, Lookups, OpticalDepths};
use crate::DrawRecord;
use crate::math::{narrow3, pack_channels, unpack_color};

pub struct Shading<'a> {
    pub depths: OpticalDepths<'a>,
    pub light: &'a Light,
    /// A chunk's places, which are whole blocks. Only the first `len` are in use.
    pub records: &'a mut [DrawRecord],
    pub len: usize,
}

impl Job for Shading<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (shadow, gain) =
            (self.light.shadow * 255.0, (self.light.color * self.light.intensity - self.light.shadow) * 255.0);
        let (shadow, gain, full) =
            (Vec3::splat(simd, narrow3(shadow)), Vec3::splat(simd, narrow3(gain)), simd.float(255.0));
        let (mut lookups, mut colors) = (Lookups::zeroed(), [0; BLOCK]);
        for block in self.records[..self.len.next_multiple_of(BLOCK)].as_chunks_mut::<BLOCK>().0 {
            for lane in (0..BLOCK).step_by(S::LANES) {
                let [x, y, z, rgba] = simd.read_quads(bytemuck::cast_slice(&block[lane..]), 4);
                lookups.ask(simd, lane, self.depths, DrawRecord::unpack(simd, [x, y, z]).0);
                simd.write(&mut colors[lane..], rgba);
            }
            lookups.fetch(self.depths);
            for lane in (0..BLOCK).step_by(S::LANES) {
                let rgba = simd.read(&colors[lane..]);
                let tint = shadow + gain * lookups.sunlight(simd, lane);
                let lit = unpack_color(simd, rgba).times(tint);
                // Dimming all channels alike keeps the hue, where clipping one would turn orange into yellow.
                let dimming = full / lit.x.at_least(lit.y).at_least(lit.z).at_least(full);
                let rgb = pack_channels(simd, lit * dimming);
                simd.write(&mut colors[lane..], rgb | rgba & simd.word(0xff << 24));
            }
            for (record, color) in block.iter_mut().zip(colors) {
                record.0[3] = color;
            }
        }
    }
}
