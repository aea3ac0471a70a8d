//! Births, plain forces and walls.

use glam::DVec3;
use stridelab_scene::Scene;
use stridelab_sim::settings::{Capacity, Settings};
use stridelab_sim::{IMMORTAL, NoSink, Size};

use crate::{after, on_every_kernel, wide};

#[test]
fn gravity_drag_attraction_and_a_bounce_follow_their_formulas() {
    let scene = "emitter = [{ burst = 11, position = [1, 0.5, 0], direction = [3, -4, 0], spread = 0, speed = 5 }]
        force = [{ kind = 'gravity' }, { kind = 'drag', strength = 0.3 }, { kind = 'attractor', position = [0, 2, 1] }]
        collider = [{ point = [0, 0.1, 0], bounce = 0.6 }]";
    let (mut position, mut velocity, mut bounces) = (DVec3::new(1.0, 0.5, 0.0), DVec3::new(3.0, -4.0, 0.0), 0);
    for _ in 0..20 {
        let towards = DVec3::new(0.0, 2.0, 1.0) - position;
        let acceleration = DVec3::new(0.0, -9.8, 0.0) + towards.normalize() * 20.0 / towards.length_squared();
        velocity = (velocity + acceleration / 60.0) * 0.7f64.powf(1.0 / 60.0);
        position += velocity / 60.0;
        if position.y < 0.1 {
            (position.y, velocity.y, bounces) = (0.1 + (0.1 - position.y) * 0.6, -velocity.y * 0.6, bounces + 1);
        }
    }
    assert_eq!(bounces, 1);
    on_every_kernel(scene, Settings::default(), |simulation| {
        let particles = after(simulation, 20);
        assert_eq!(particles.len(), 11);
        for particle in particles {
            assert!(
                wide(particle.position).distance(position) < 1e-5 && wide(particle.velocity).distance(velocity) < 1e-5
            );
            assert!((particle.age - 20.0 / 60.0).abs() < 1e-6);
        }
    });
}

#[test]
fn rate_times_time_particles_are_born() {
    for (rate, duration) in [(0.5, 100.0), (59.9, 100.0), (1234.5, 100.0), (100.0, 1.255)] {
        on_every_kernel(
            &format!("[[emitter]]\nrate = {rate}\nduration = {duration}"),
            Settings::default(),
            |simulation| {
                for step in 1..=400 {
                    let expected = rate * f64::min(f64::from(step) / 60.0, duration);
                    assert!((simulation.frame(&mut NoSink).unwrap().live as f64 - expected).abs() <= 1.0);
                }
            },
        );
    }
}

#[test]
fn a_particle_lives_as_long_as_its_life() {
    on_every_kernel("[[emitter]]\nburst = 9\nlife = 0.5", Settings::default(), |simulation| {
        assert_eq!((after(simulation, 30).len(), after(simulation, 1).len()), (9, 0));
    });
    on_every_kernel("[[emitter]]\nrate = 6000\nlife = [0.1, 0.3]", Settings::default(), |simulation| {
        let particles = after(simulation, 60);
        assert!(particles.len().abs_diff(1200) < 50 && particles.iter().all(|particle| particle.age < 0.3001));
    });
}

#[test]
fn a_cone_is_filled_evenly_and_never_left() {
    let scene = "[[emitter]]\nburst = 40_000\nspread = 60\ndirection = [1, 2, 2]\nspeed = [2, 4]";
    on_every_kernel(scene, Settings::default(), |simulation| {
        let velocities: Vec<DVec3> = after(simulation, 1).iter().map(|particle| wide(particle.velocity)).collect();
        let axis = DVec3::new(1.0, 2.0, 2.0) / 3.0;
        assert!(velocities.iter().all(|v| v.normalize().dot(axis) > 0.4999 && (1.9999..4.0001).contains(&v.length())));
        // The mean cosine over this cap is 0.75, and the mean speed 3.
        assert!((velocities.iter().sum::<DVec3>() / 40_000.0).distance(axis * 2.25) < 0.03);
    });
}

#[test]
fn a_fast_emitter_gives_an_even_stream_even_under_forces() {
    let scene = "emitter = [{ rate = 1000, spread = 0, speed = 100, direction = [1, 0, 0] }]
        force = [{ kind = 'gravity', acceleration = [50, 0, 0] }, { kind = 'drag' }]";
    on_every_kernel(scene, Settings::default(), |simulation| {
        let places: Vec<f32> = after(simulation, 60).iter().map(|particle| particle.position[0]).collect();
        let gaps: Vec<f32> = places.windows(2).map(|pair| pair[0] - pair[1]).collect();
        assert!(gaps.windows(2).all(|pair| (pair[0] / pair[1] - 1.0).abs() < 0.02));
        assert!(places[999].abs() < 1e-3 && (gaps[998] - 0.1).abs() < 1e-3);
    });
}

#[test]
fn a_particle_on_an_attractor_stays_finite_in_every_lane() {
    for offset in ["0", "1e-30", "1e-10"] {
        let scene = format!(
            "emitter = [{{ burst = 35, speed = 0, position = [{offset}, 0, 0] }}]
            force = [{{ kind = 'attractor', position = [0, 0, 0] }}]"
        );
        on_every_kernel(&scene, Settings::default(), |simulation| {
            let particles = after(simulation, 50);
            assert!(particles.len() == 35 && particles.iter().all(|particle| wide(particle.position).length() < 1e-9));
        });
    }
}

#[test]
fn a_hundred_metres_a_step_does_not_pass_through_a_floor() {
    let emitter = "emitter = [{ burst = 21, position = [0, 130, 0], direction = [0, -1, 0], speed = 6000 }]";
    on_every_kernel(&format!("{emitter}\n[[collider]]"), Settings::default(), |simulation| {
        for _ in 0..5 {
            assert_eq!(after(simulation, 1).iter().filter(|particle| particle.position[1] >= 0.0).count(), 21);
        }
    });
    on_every_kernel(&format!("{emitter}\n[[collider]]\nkill = true"), Settings::default(), |simulation| {
        assert_eq!((after(simulation, 1).len(), after(simulation, 1).len()), (21, 0));
    });
}

#[test]
fn an_emitter_on_a_killing_floor_loses_nothing_at_birth() {
    let scene = "emitter = [{ rate = 6000 }]\nforce = [{ kind = 'gravity' }]\ncollider = [{ kill = true }]";
    on_every_kernel(scene, Settings::default(), |simulation| assert_eq!(after(simulation, 30).len(), 3000));
}

#[test]
fn births_that_do_not_fit_are_counted() {
    let settings = Settings { capacity: Capacity(Some(1000)), ..Settings::default() };
    for (burst, live, dropped) in [(999, 999, 0), (1000, 1000, 0), (1001, 1000, 1), (10_000, 1000, 9000)] {
        let scene = format!("emitter = [{{ burst = 600 }}, {{ burst = {} }}]", burst - 600);
        on_every_kernel(&scene, settings, |simulation| {
            let cost = simulation.frame(&mut NoSink).unwrap();
            assert_eq!((cost.live, cost.dropped), (live, dropped));
            assert_eq!(after(simulation, 1).iter().filter(|particle| particle.emitter == 0).count(), 600);
        });
    }
}

#[test]
fn ten_thousand_steps_of_drag_leave_no_subnormal_velocity() {
    let scene = "emitter = [{ burst = 19, spread = 180 }]\nforce = [{ kind = 'drag', strength = 0.7 }]";
    on_every_kernel(scene, Settings::default(), |simulation| {
        for _ in 0..100 {
            assert!(
                after(simulation, 100).iter().flat_map(|particle| particle.velocity).all(|speed| !speed.is_subnormal())
            );
        }
        assert!(after(simulation, 0).iter().all(|particle| particle.velocity == [0.0; 3]));
    });
}

#[test]
fn a_particle_is_culled_only_when_none_of_it_can_show() {
    // At a depth of 10 m, a square view with a right angle is 20 m wide.
    let cases = [([10.9, 0.0, -10.0], 1), ([11.2, 0.0, -10.0], 0), ([0.0, -10.9, -10.0], 1), ([0.0, -11.2, -10.0], 0)];
    let depths = [([0.0, 0.0, -0.06], 1), ([0.0, 0.0, -0.04], 0), ([0.0, 0.0, 5.0], 0), ([0.0, 0.0, -1e9], 1)];
    for (position, visible) in cases.into_iter().chain(depths) {
        let scene = format!(
            "camera = {{ position = [0, 0, 0], target = [0, 0, -1], fov = 90 }}
            emitter = [{{ burst = 1, speed = 0, size = 2, position = {position:?} }}]"
        );
        on_every_kernel(&scene, Settings::default(), |simulation| {
            simulation.set_view(stridelab_sim::View::new(simulation.scene().camera, Size { width: 500, height: 500 }));
            assert_eq!(simulation.frame(&mut NoSink).unwrap().visible, visible, "{position:?}");
        });
    }
}

#[test]
fn any_number_set_to_an_extreme_is_refused_by_name_or_runs() {
    let scene = "format = 1\nseed = 5\nwarmup = 2\n[camera]\nposition = [1, 4, 14]\ntarget = [1, 3, 2]\nfov = 45\n\
        [[emitter]]\nposition = [1, 2, 3]\ndirection = [0, 1, 0]\nspread = 12\nspeed = [8, 11]\nlife = [2, 4]\n\
        rate = 300\nduration = 60\nburst = 7\nopacity = 1\nsize = 2\n[[force]]\nkind = 'gravity'\n\
        acceleration = [0, 9, 0]\n[[force]]\nkind = 'drag'\nstrength = 1\n[[force]]\nkind = 'attractor'\n\
        position = [0, 5, 0]\nstrength = 20\n[[collider]]\npoint = [0, 0, 0]\nnormal = [0, 1, 0]\nbounce = 1\n\
        friction = 1\n[[collider]]\nkind = 'sphere'\nposition = [1, 2, 3]\nradius = 1\nfriction = 2\n\
        [[force]]\nkind = 'wind'\nvelocity = [1, 0, 0]\nstrength = 1\n[[force]]\nkind = 'vortex'\nposition = [1, 2, 3]\n\
        axis = [0, 1, 0]\nradius = 1\nstrength = 3\npull = 2\nlift = 1\n[[force]]\nkind = 'turbulence'\nstrength = 2\n\
        scale = 4\nperiod = 8\n[[emitter]]\nshape = 'disc'\nradius = 2\naxis = [0, 1, 0]\nblur = 1\norbit = 1\nrays = 3\n\
        burst = 5\nevery = 1\nstart = 0\nscatter = [1, 1, 1]\nlife = 1\nsize_over_life = [1, 2]\n\
        opacity_over_life = [1, 0]\n[[emitter]]\nshape = 'box'\nextent = 2\nburst = 3\n[[emitter]]\nshape = 'line'\n\
        end = [1, 0, 0]\nburst = 3";
    let starts = (1..scene.len())
        .filter(|&at| scene.as_bytes()[at].is_ascii_digit() && !scene.as_bytes()[at - 1].is_ascii_digit());
    let (mut refused, mut ran) = (0, 0);
    for start in starts {
        let rest = scene[start..].trim_start_matches(|letter: char| letter.is_ascii_digit());
        let key = scene[..start].rsplit('\n').next().unwrap().split(' ').next().unwrap();
        for extreme in ["0", "-1", "nan", "inf", "1e38", "1e9", "1e-45"] {
            let text = format!("{}{extreme}{rest}", &scene[..start]);
            if let Err(error) = Scene::parse("test", &text) {
                assert!(error.to_string().contains(&format!("`{key}`")), "{error}");
                refused += 1;
                continue;
            }
            on_every_kernel(&text, Settings { capacity: Capacity(Some(100)), ..Settings::default() }, |simulation| {
                // `move` deletes what is not finite, so such a particle would show as a missing one.
                let particles = after(simulation, 5);
                let immortals = particles.iter().filter(|particle| particle.death == IMMORTAL).count() as f64;
                let emitters = simulation.scene().emitters.iter().filter(|emitter| emitter.life.is_none());
                let born: f64 = emitters.map(|emitter| emitter.burst).sum();
                assert!(immortals == born.round() || simulation.counts().dropped > 0, "{immortals} of {born}: {text}");
                assert!(particles.iter().all(|particle| wide(particle.velocity).is_finite()), "{text}");
            });
            ran += 1;
        }
    }
    assert!(refused > 100 && ran > 50);
}
