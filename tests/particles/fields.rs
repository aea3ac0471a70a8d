//! Wind, vortices, turbulence, spheres and friction.

use glam::DVec3;
use stridelab_sim::Simulation;

use crate::{after, wide, with_defaults};

/// Emitters of 19 particles each, which is whole vectors and a tail, at rest unless `more` says otherwise.
fn at(places: impl IntoIterator<Item = DVec3>, more: &str) -> String {
    let more = if more.is_empty() { "speed = 0" } else { more };
    places
        .into_iter()
        .map(|it| format!("[[emitter]]\nburst = 19\nposition = {:?}\nspread = 0\n{more}\n", it.to_array()))
        .collect()
}

/// The position and velocity that all the particles of one emitter share.
fn only(simulation: &mut Simulation, frames: usize) -> (DVec3, DVec3) {
    let particles = after(simulation, frames);
    assert!(particles.len() == 19 && particles.iter().all(|particle| particle == &particles[0]));
    (wide(particles[0].position), wide(particles[0].velocity))
}

#[test]
fn wind_closes_its_share_of_the_difference_in_a_second() {
    let scene = at([DVec3::ZERO], "speed = 4") + "[[force]]\nkind = 'wind'\nvelocity = [10, 0, 0]\nstrength = 0.75";
    with_defaults(&scene, |simulation| assert!(only(simulation, 60).1.distance(DVec3::new(7.5, 1.0, 0.0)) < 1e-4));
}

#[test]
fn a_vortex_turns_pulls_and_lifts_by_its_profile_and_is_finite_on_its_axis() {
    let force = "[[force]]\nkind = 'vortex'\nposition = [0, 0, 1]\nradius = 2\nstrength = 30\npull = 12\nlift = 6";
    for distance in [0.0, 1e-30, 0.5, 2.0, 7.0] {
        let softened = distance * distance + 4.0;
        let expected = DVec3::new(-12.0 * 4.0 * distance, 6.0 * 4.0, -30.0 * 4.0 * distance) / softened / 60.0;
        with_defaults(&(at([DVec3::new(distance, 5.0, 1.0)], "") + force), |simulation| {
            assert!(only(simulation, 1).1.distance(expected) < 1e-6, "{distance}");
        });
    }
}

/// By central differences over 2 mm, the divergence stays under 1% of the typical term in it.
#[test]
fn turbulence_has_its_strength_and_no_divergence() {
    let mut random = fastrand::Rng::with_seed(3);
    let centres = (0..150).map(|_| DVec3::from([(); 3].map(|()| 16.0 * random.f64() - 8.0)));
    let places =
        centres.flat_map(|centre| DVec3::AXES.map(|axis| [centre + axis * 1e-3, centre - axis * 1e-3])).flatten();
    with_defaults(&(at(places, "") + "[[force]]\nkind = 'turbulence'\nstrength = 5"), |simulation| {
        let pushes: Vec<DVec3> = after(simulation, 1).iter().step_by(19).map(|it| wide(it.velocity) * 60.0).collect();
        let root_mean = |squares: Vec<f64>| (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        assert!((root_mean(pushes.iter().map(|push| push.length_squared()).collect()) - 5.0).abs() < 0.4);
        let terms =
            pushes.chunks(6).map(|six| DVec3::from([0, 1, 2].map(|axis| (six[2 * axis] - six[2 * axis + 1])[axis])));
        let typical = root_mean(terms.clone().map(|terms| terms.length_squared() / 3.0).collect());
        assert!(typical > 1e-3 && terms.clone().all(|terms| terms.element_sum().abs() < 0.01 * typical));
    });
}

#[test]
fn turbulence_changes_with_time() {
    let scene = at([DVec3::ONE], "speed = 0\nevery = 2\nlife = 0.1") + "[[force]]\nkind = 'turbulence'";
    with_defaults(&scene, |simulation| assert!(only(simulation, 1).1.angle_between(only(simulation, 120).1) > 0.1));
}

#[test]
fn a_sphere_reflects_about_the_normal_where_the_path_enters_at_any_speed() {
    for speed in [180.0, 6000.0] {
        let emitter = at([DVec3::new(0.6, 3.0, 0.0)], &format!("direction = [0, -1, 0]\nspeed = {speed}"));
        let (normal, falling) = (DVec3::new(0.6, 0.8, 0.0), DVec3::NEG_Y * speed);
        let velocity = falling - normal * falling.dot(normal) * 1.5;
        let position = normal + velocity * (1.0 / 60.0 - 2.2 / speed);
        with_defaults(&format!("{emitter}[[collider]]\nkind = 'sphere'\nbounce = 0.5"), |simulation| {
            let found = only(simulation, 1);
            assert!(found.0.distance(position) < 1e-3 && found.1.distance(velocity) < 1e-5 * speed, "{found:?}");
        });
        with_defaults(&format!("{emitter}[[collider]]\nkind = 'sphere'\nkill = true"), |it| {
            assert_eq!(after(it, 1), [])
        });
        let beside = format!("{emitter}[[collider]]\nkind = 'sphere'\nradius = 0.59\nkill = true");
        with_defaults(&beside, |simulation| assert_eq!(only(simulation, 2).1, falling));
    }
}

#[test]
fn a_particle_at_a_spheres_centre_stays_finite_and_one_on_its_top_rests() {
    let sphere = "[[force]]\nkind = 'gravity'\n[[collider]]\nkind = 'sphere'\nbounce = 0\nfriction = 1";
    for height in [0.0, 1e-30, 1e-17] {
        with_defaults(&(at([DVec3::Y * height], "") + sphere), |simulation| assert!(only(simulation, 9).0.is_finite()));
    }
    let slope = DVec3::new(0.6, 0.8, 0.0);
    with_defaults(&(at([slope], "") + sphere), |simulation| assert!(only(simulation, 600).0.distance(slope) < 1e-3));
}

#[test]
fn friction_slows_a_slide_by_its_coefficient_times_gravity_and_then_holds() {
    let floor = "[[force]]\nkind = 'gravity'\nacceleration = [0, -10, 0]\n[[collider]]\nbounce = 0\nfriction = 0.3";
    with_defaults(&(at([DVec3::ZERO], "direction = [1, 0, 0]\nspeed = 6") + floor), |simulation| {
        assert!(only(simulation, 60).1.distance(DVec3::X * 3.0) < 1e-4);
        let (position, velocity) = only(simulation, 600);
        assert!(position.distance(DVec3::X * 6.0) < 0.06 && velocity == DVec3::ZERO, "{position}");
    });
}
