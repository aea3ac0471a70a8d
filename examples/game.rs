//! A small game in the store: `cargo run --release --no-default-features --features serde --example game`.
//!
//! Bullets fly, a tenth of them home on another, and all burn out. Halfway through, the game is saved and loaded.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use stridelab::{Handle, LayoutType, Record, Sorter, Store, column_of};

/// Change this one word to `Aos` or `Aosoa8`. Nothing else changes, and neither does the outcome.
type Chosen = stridelab::Soa;

const STEP_SECONDS: f32 = 1.0 / 60.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Tracer,
    Missile { agility: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Record, Serialize, Deserialize)]
struct Bullet {
    position: Vec3,
    velocity: Vec3,
    seconds_left: f32,
    kind: Kind,
    target: Option<Handle>,
    #[record(cold)]
    is_friendly: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Game<L: LayoutType> {
    bullets: Store<Bullet, L>,
    /// What the next missile homes on.
    latest: Option<Handle>,
    seed: u64,
}

impl<L: LayoutType> Game<L> {
    fn new() -> Self {
        Self { bullets: Store::default(), latest: None, seed: 7 }
    }

    fn frame(&mut self, population: usize) -> Result<(), stridelab::Error> {
        self.bullets.for_each(|bullet| {
            bullet.position += bullet.velocity * STEP_SECONDS;
            bullet.seconds_left -= STEP_SECONDS;
        });
        self.bullets.for_each_with_others(|bullet, others| {
            // A handle is weak: once the target has burnt out, the missile flies straight on.
            if let (Kind::Missile { agility }, Some(target)) = (bullet.kind, bullet.target)
                && let Some(goal) = others.get_field(target, column_of!(Bullet, position))
            {
                bullet.velocity += (goal - bullet.position) * agility * STEP_SECONDS;
            }
        });
        self.bullets.retain(|_, bullet| bullet.seconds_left > 0.0);
        (self.bullets.len()..population).try_for_each(|_| self.fire())
    }

    fn fire(&mut self) -> Result<(), stridelab::Error> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let is_missile = random.u8(..10) == 0;
        self.latest = Some(self.bullets.insert(Bullet {
            position: Vec3::ZERO,
            velocity: (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * 80.0,
            seconds_left: 0.5 + 2.0 * random.f32(),
            kind: if is_missile { Kind::Missile { agility: 3.0 } } else { Kind::Tracer },
            target: self.latest.filter(|_| is_missile),
            is_friendly: random.bool(),
        })?);
        self.seed = random.get_seed();
        Ok(())
    }

    /// The order in which to draw the bullets.
    fn far_to_near(&self, sorter: &mut Sorter) -> Result<Vec<Handle>, stridelab::MemoryError> {
        let (handles, depths): (Vec<Handle>, Vec<f32>) =
            self.bullets.iter().map(|(it, bullet)| (it, bullet.position.z)).unzip();
        Ok(sorter.order(&depths)?.iter().map(|&index| handles[index as usize]).collect())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut game = Game::<Chosen>::new();
    (0..60).try_for_each(|_| game.frame(200_000))?;

    let saved = serde_json::to_string(&game)?;
    let mut game: Game<Chosen> = serde_json::from_str(&saved)?;
    let is_chasing = |(_, bullet): &(Handle, Bullet)| bullet.target.is_some_and(|target| game.bullets.contains(target));
    println!(
        "loaded {} bullets, of which {} still have their target",
        game.bullets.len(),
        game.bullets.iter().filter(is_chasing).count()
    );

    (0..60).try_for_each(|_| game.frame(200_000))?;
    let farthest = game.far_to_near(&mut Sorter::new())?[0];
    println!("in {}, the farthest is {:?}", game.bullets.strategy().layout, game.bullets.get(farthest));
    Ok(())
}

#[test]
fn every_layout_plays_the_same_game_and_a_saved_game_goes_on_in_another() {
    use stridelab::{Aos, Aosoa8, Soa};

    fn played<L: LayoutType>(mut game: Game<L>, frames: usize) -> Game<L> {
        (0..frames).for_each(|_| game.frame(1500).unwrap());
        game
    }
    fn ending<L: LayoutType>(game: Game<L>) -> Vec<(Handle, Option<Bullet>)> {
        game.far_to_near(&mut Sorter::new()).unwrap().into_iter().map(|it| (it, game.bullets.get(it))).collect()
    }
    let expected = ending(played(Game::<Aos>::new(), 100));
    assert!(expected.len() == 1500 && expected.iter().any(|(handle, _)| handle.generation() > 1));
    assert_eq!(ending(played(Game::<Soa>::new(), 100)), expected);

    let saved = serde_json::to_string(&played(Game::<Soa>::new(), 60)).unwrap();
    assert_eq!(ending(played(serde_json::from_str::<Game<Aosoa8>>(&saved).unwrap(), 40)), expected);
}
