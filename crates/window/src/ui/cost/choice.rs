//! Which stages have a line in the graph.

use std::collections::BTreeSet;

use stridelab_sim::cost::{Stage, Timer};

use super::history::History;

/// What a layout changes most, in most scenes.
const SWEEPS: [Stage; 2] = [Stage::Age, Stage::Move];
/// The other stages that simulate. Those that draw are large in every scene, and no layout changes them much.
const OTHERS: [Stage; 6] = [Stage::Grid, Stage::Interact, Stage::Spawn, Stage::Expire, Stage::Remove, Stage::Lookup];
/// How many times as long as the sweeps another stage must take to replace them, and then to stay.
const DOMINANCE: [f64; 2] = [4.0, 2.0];

#[derive(Default)]
pub struct LineChoice {
    /// The title of the running scene.
    scene: String,
    /// The lines that the user or a lesson picked, and the scene that they were picked for.
    picked: Option<(BTreeSet<Timer>, String)>,
    /// The stage that the scene spends its time in, if the sweeps are a sliver beside it.
    dominant: Option<Stage>,
    /// The frame of the latest switch, and the line that was added for it.
    followed: Option<(i64, Option<Stage>)>,
}

impl LineChoice {
    /// Adds the line of the stage in which the latest switch shows, in place of that for the switch before.
    pub fn follow(&mut self, history: &History, scene: String) {
        self.scene = scene;
        match history.marks().last() {
            Some(mark) if self.followed.is_some_and(|(frame, _)| frame == mark.number) => {}
            Some(mark) => self.followed = Some((mark.number, mark.change.stage())),
            None => (self.followed, self.dominant) = (None, self.dominant_in(history)),
        }
    }

    fn dominant_in(&self, history: &History) -> Option<Stage> {
        let time = |stage: Stage| history.median_ms(stage.into()).unwrap_or(0.0);
        let end = history.numbers().end;
        // Early in a warm-up there are births, and hardly any particles.
        let is_warmup = history.within(end - 1..end).any(|sample| sample.is_warmup);
        let others = OTHERS.into_iter().filter(|&stage| !(is_warmup && stage == Stage::Spawn));
        let least = DOMINANCE[usize::from(self.dominant.is_some())] * SWEEPS.map(time).iter().sum::<f64>();
        others.max_by(|&a, &b| time(a).total_cmp(&time(b))).filter(|&stage| time(stage) > least)
    }

    pub fn shown(&self) -> BTreeSet<Timer> {
        let picked = self.picked.as_ref().filter(|(_, scene)| *scene == self.scene).map(|(timers, _)| timers.clone());
        let opening = self.dominant.map_or(SWEEPS, |stage| [stage, Stage::Move]);
        let mut shown = picked.unwrap_or_else(|| opening.map(Timer::Stage).into());
        shown.extend(self.followed.and_then(|(_, stage)| stage).map(Timer::Stage));
        shown
    }

    pub fn choose(&mut self, timers: BTreeSet<Timer>, scene: String) {
        self.picked = Some((timers, scene));
        self.followed = self.followed.map(|(frame, _)| (frame, None));
    }

    pub fn toggle(&mut self, timer: Timer) {
        self.choose(&self.shown() ^ &[timer].into(), self.scene.clone());
    }
}
