//! What extraction makes of curves over life, and of colouring by a quantity.

use stridelab_sim::cost::Times;
use stridelab_sim::{
    ColorBy, Destination, DrawRecord, OpacityScale, Picture, RAMP, Request, SimError, Simulation, Sink,
};

use crate::{after, with_defaults};

#[derive(Default)]
struct Capture(Vec<DrawRecord>, OpacityScale);

impl Sink for Capture {
    fn destination(&mut self, Request { slots, .. }: Request) -> Result<Destination<'_>, SimError> {
        self.0 = vec![DrawRecord([0; 4]); slots];
        Ok(Destination::Pages(vec![(&mut self.0[..]).into()]))
    }

    fn submit(&mut self, picture: Picture, _: &mut Times) -> Result<(), SimError> {
        self.1 = picture.style.opacities;
        Ok(())
    }
}

fn records(simulation: &mut Simulation) -> Vec<DrawRecord> {
    let mut capture = Capture::default();
    simulation.redraw(&mut capture).unwrap();
    capture.0
}

/// Of each record, as a renderer reads it.
pub fn opacities(simulation: &mut Simulation) -> Vec<f32> {
    let mut capture = Capture::default();
    simulation.redraw(&mut capture).unwrap();
    let opacity = |record: &DrawRecord| match (record.0[3] >> 24, capture.1) {
        (byte, OpacityScale::Logarithmic { base, step }) if byte > 0 => f32::from_bits(base + byte * step),
        (byte, _) => byte as f32 / 255.0,
    };
    capture.0.iter().map(opacity).collect()
}

#[test]
fn every_opacity_is_kept_to_a_few_percent_beside_any_others() {
    for expected in [&[0.0019][..], &[1.0, 0.0, 0.5, 0.21], &[1.0, 0.3, 0.0019, 0.0], &[0.9, 0.03, 1e-4, 1e-7]] {
        let emitters =
            expected.iter().map(|opacity| format!("[[emitter]]\nburst = 1\nspeed = 0\nopacity = {opacity}\n"));
        with_defaults(&String::from_iter(emitters), |simulation| {
            after(simulation, 1);
            let found = opacities(simulation);
            assert!(found.iter().zip(expected).all(|(found, it)| (found - it).abs() <= 0.05 * it), "{found:?}");
        });
    }
}

#[test]
fn colour_opacity_and_size_follow_their_curves() {
    let scene = "[[emitter]]\nburst = 3\nspeed = 0\nlife = 1\nsize = 0.5\nopacity = 0.5\ncolor = '#ff80ff'
        color_over_life = ['#ffff00', '#00ffff', '#000000']\nopacity_over_life = [1, 0]\nsize_over_life = [1, 5]";
    with_defaults(scene, |simulation| {
        for (rgb, opacity, radius) in
            [([128, 128, 128], 0.375, 0.5), ([0, 128, 255], 0.25, 0.75), ([0, 64, 128], 0.125, 1.0)]
        {
            after(simulation, 15);
            let [x, y, z, color] = records(simulation)[2].0;
            let found = f32::from_bits(((x & 15 | (y & 15) << 4 | (z & 15) << 8) << 17) + (95 << 23));
            assert!((found - radius).abs() < 0.01, "{found}");
            assert!(color.to_le_bytes().iter().zip(rgb).all(|(found, it)| found.abs_diff(it) <= 2), "{color:08x}");
            assert!((opacities(simulation)[2] - opacity).abs() < 0.008);
        }
    });
}

#[test]
fn a_quantity_is_shown_on_the_ramp_and_changes_no_checksum() {
    // Half are at rest, and the other half are born 30 steps later and move.
    let scene = "emitter = [{ burst = 1024, speed = 0 }, { burst = 1024, speed = 1, start = 0.5 }]";
    with_defaults(scene, |simulation| {
        after(simulation, 31);
        let expected = simulation.checksums().unwrap();
        for (color_by, ends) in [(ColorBy::Speed, [0, 4]), (ColorBy::Age, [4, 0]), (ColorBy::Slot, [0, 4])] {
            simulation.color_by = color_by;
            let records = records(simulation);
            for (record, stop) in [records[0], records[2047]].into_iter().zip(ends) {
                let found = record.0[3].to_le_bytes();
                assert!(
                    found.iter().zip(RAMP[stop]).all(|(found, it)| found.abs_diff(it) <= 16),
                    "{color_by} {found:?}"
                );
            }
            assert_eq!(simulation.checksums().unwrap(), expected);
        }
    });
}
