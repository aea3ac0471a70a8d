//! The pointer as a force.

use glam::Vec2;
use stridelab_sim::settings::Key;
use stridelab_sim::{Gesture, Particle, Simulation, Touch};
use stridelab_simd::Isa;
use strum::VariantArray;

use crate::{after, start};

const AT_REST: &str =
    "[[emitter]]\nshape = 'box'\nposition = [0, 3, 0]\nextent = [16, 8, 8]\nburst = 3001\nspeed = 0\n";
const POINTER: Vec2 = Vec2::new(700.0, 340.0);

fn hold(simulation: &mut Simulation, gesture: Gesture, pixels_per_frame: f32, frames: usize) -> Vec<Particle> {
    for frame in 0..frames {
        simulation
            .set_touch(Some(Touch { gesture, pixel: (POINTER + Vec2::X * pixels_per_frame * frame as f32).into() }));
        after(simulation, 1);
    }
    simulation.set_touch(None);
    after(simulation, 0)
}

#[test]
fn each_gesture_moves_what_is_under_the_pointer_its_own_way_and_nothing_else() {
    for &gesture in Gesture::VARIANTS {
        let mut simulation = start(AT_REST, "");
        let (before, view) = (after(&mut simulation, 1), simulation.view());
        let (now, reach, mut inside) = (hold(&mut simulation, gesture, 0.0, 5), gesture.reach() * 720.0, 0);
        for (before, now) in before.iter().zip(&now) {
            let [from, to] = [before, now].map(|it| Vec2::from(view.project(it.position).unwrap()) - POINTER);
            if from.length() > 1.1 * reach {
                assert_eq!(before.position, now.position);
            } else if (0.1 * reach..0.7 * reach).contains(&from.length()) {
                let (outward, around) = ((to - from).dot(from), (to - from).perp_dot(from).abs());
                inside += 1;
                assert!(match gesture {
                    Gesture::Stir => around > 3.0 * outward.abs(),
                    Gesture::Pull => outward < -around,
                    Gesture::Blast => outward > 3.0 * around,
                });
            }
        }
        assert!(inside > 20 && simulation.title() == "test (touched)");
    }
}

#[test]
fn a_moving_pointer_drags_the_particles_along() {
    let mean_speed = |pixels_per_frame| {
        let mut simulation = start(AT_REST, "");
        hold(&mut simulation, Gesture::Stir, pixels_per_frame, 20).iter().map(|it| it.velocity[0]).sum::<f32>() / 3001.0
    };
    assert!(mean_speed(8.0) > 0.05 && mean_speed(-8.0) < -0.05);
}

#[test]
fn a_touch_gives_the_same_particles_in_every_layout_kernel_and_form_of_move() {
    for more in [
        "",
        "[[force]]\nkind = 'gravity'\n[[collider]]\n",
        "[[collider]]\nkind = 'sphere'",
        "[[force]]\nkind = 'fluid'",
    ] {
        let checksum = |words: &str| {
            let mut simulation = start(&[AT_REST, more].concat(), words);
            Gesture::VARIANTS.iter().for_each(|&gesture| _ = hold(&mut simulation, gesture, 9.0, 3));
            after(&mut simulation, 2);
            simulation.checksum()
        };
        let (expected, kernels) = (checksum(""), Vec::from_iter(Isa::available().map(Isa::kernel)));
        for (number, layout) in Key::Layout.choices().into_iter().enumerate() {
            let (kernel, passes) = (kernels[number % kernels.len()], ["separate", "fused", "fused"][number % 3]);
            assert_eq!(
                checksum(&format!("layout={layout} kernel={kernel} passes={passes}")),
                expected,
                "{layout} {more}"
            );
        }
    }
}
