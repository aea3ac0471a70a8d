//! One frame: its stages in order, each under its timer.
//!
//! A frame happens whole or not at all. It first reserves all the memory that it will use, which changes no particle,
//! and only then takes its step, which can no longer fail.

pub mod extraction;

use rayon::prelude::*;
use stridelab_platform::Instant;
use stridelab_scene::Scene;
use stridelab_sort::{Segments, Sort};

use self::extraction::Extraction;
use crate::birth::spawn::spawn;
use crate::cost::{FrameCost, Stage, Timer, Times};
use crate::drawing::buffers::Extracted;
use crate::drawing::looks::Palette;
use crate::light::Unlit;
use crate::settings::{Order, Passes, Renderer};
use crate::step::passes::{Age, Expire, Move};
use crate::{Destination, IMMORTAL, NoSink, Picture, Request, SimError, Simulation, Sink, Style};

/// The last frames of a warm-up run in full, so that the first recorded frame finds its buffers in place.
const FULL_WARMUP_FRAMES: u32 = 2;

/// The largest factor on the radii of a thinned picture.
const MAX_WIDENING: f32 = 6.0;

const RESERVED: &str = "the frame has reserved its memory";

fn extracting_stage(fused: bool) -> Stage {
    if fused { Stage::Move } else { Stage::Extract }
}

/// What became of a frame's records.
#[derive(Clone, Copy)]
enum Delivery {
    Undrawn,
    Drawn {
        /// How many records the sink is to read from CPU memory.
        copied: usize,
        /// The most to draw, if more are visible.
        limit: Option<usize>,
    },
}

impl Simulation {
    /// Steps the particles, and extracts and sorts them for `sink`.
    ///
    /// After an error the particles are as they were, unless the sink refused the finished picture.
    pub fn frame(&mut self, sink: &mut dyn Sink) -> Result<FrameCost, SimError> {
        let mut cost = self.on_pool(|this| {
            let (mut times, start) = (Times::default(), Instant::now());
            let (fused, limit) = (this.settings.passes == Passes::Fused, sink.limit());
            let births = this.births(&mut times)?;
            this.build_grid(births, &mut times)?;
            let destination = this.reserve_picture(sink, births, fused, &mut times)?;
            this.reserve_step(births, &mut times)?;

            this.step_until_the_last_move(fused, &mut times);
            if !fused {
                this.age_and_move(&mut times);
            }
            let delivery = this.extract(destination, limit, this.clock, fused, &mut times);
            times.measure(Stage::Remove, || this.remove_marked());
            if this.settings.lookups.0 > 0 {
                times.measure(Stage::Lookup, || this.watchers.look(&this.store, this.clock));
            }
            let drawn = this.sort_and_deliver(sink, delivery, &mut times);
            times.add(Timer::Total, start.elapsed());
            let cost = drawn.map(|drawn| this.cost(times, drawn));
            this.end_step();
            cost
        })?;
        if let Some(migration) = self.migration.take() {
            cost.times.add(Stage::Migrate, migration);
            cost.times.add(Timer::Total, migration);
        }
        Ok(cost)
    }

    /// One step of a warm-up that nobody watches. It gives the same particles as [`Self::frame`], sooner.
    pub fn warm_up_step(&mut self) -> Result<(), SimError> {
        if self.warmup_left() <= FULL_WARMUP_FRAMES {
            return self.frame(&mut NoSink).map(drop);
        }
        self.on_pool(|this| {
            let mut times = Times::default();
            let births = this.births(&mut times)?;
            this.build_grid(births, &mut times)?;
            this.reserve_step(births, &mut times)?;
            this.step_until_the_last_move(false, &mut times);
            this.age_and_move(&mut times);
            this.remove_marked();
            this.end_step();
            Ok(())
        })
    }

    /// Extracts and sorts the particles as they are, without a step.
    pub fn redraw(&mut self, sink: &mut dyn Sink) -> Result<FrameCost, SimError> {
        self.on_pool(|this| {
            let (mut times, limit) = (Times::default(), sink.limit());
            let destination = this.reserve_picture(sink, 0, false, &mut times)?;
            let delivery = this.extract(destination, limit, this.clock.saturating_sub(1), false, &mut times);
            let drawn = this.sort_and_deliver(sink, delivery, &mut times)?;
            Ok(this.cost(times, drawn))
        })
    }

    /// The counts as they stand, without times.
    pub fn counts(&self) -> FrameCost {
        self.cost(Times::default(), 0)
    }

    /// The depth keys of the latest frame.
    pub fn keys(&self) -> Segments<'_> {
        self.extracted.segments()
    }

    pub(crate) fn on_pool<R: Send>(&mut self, work: impl FnOnce(&mut Self) -> R + Send) -> R {
        self.pool.clone().install(|| work(self))
    }

    /// How many particles the next step adds.
    fn births(&mut self, times: &mut Times) -> Result<usize, SimError> {
        if self.clock == IMMORTAL - 1 {
            return Err(SimError::ClockRanOut);
        }
        self.admit_births(times)
    }

    /// Reordering replaces the store's memory, so this comes before any is reserved for births.
    pub(crate) fn build_grid(&mut self, births: usize, times: &mut Times) -> Result<(), SimError> {
        let Some(neighbours) = &mut self.neighbours else { return Ok(()) };
        times.measure(Stage::Grid, || neighbours.reserve(Extracted::slots_for(&self.store, births)))?;
        self.fluid_history.reserve(self.store.slots().id_count_after(births))?;
        times.measure(Stage::Grid, || neighbours.build_grid(&mut self.store, &self.fluid_history, self.isa));
        if self.settings.order == Order::Cell {
            times.measure(Stage::Reorder, || neighbours.reorder(&mut self.store))?;
        }
        Ok(())
    }

    fn reserve_step(&mut self, births: usize, times: &mut Times) -> Result<(), SimError> {
        times.measure(Stage::Spawn, || self.store.reserve(births))?;
        Ok(self.schedule.as_mut().map_or(Ok(()), |schedule| schedule.reserve(births))?)
    }

    /// The stage that is charged for preparing a picture.
    fn delivering_stage(&self) -> Stage {
        if self.renderer() == Renderer::Cpu { Stage::Draw } else { Stage::Upload }
    }

    /// Makes room to extract and sort the particles and these births. Each stage is charged for its own buffers.
    fn reserve_picture<'s>(
        &mut self,
        sink: &'s mut dyn Sink,
        births: usize,
        fused: bool,
        times: &mut Times,
    ) -> Result<Destination<'s>, SimError> {
        let (slots, sort) = (Extracted::slots_for(&self.store, births), self.settings.sort);
        times.measure(Stage::Sort, || {
            self.ordering.engine.reserve(sort, slots)?;
            let ids = self.store.slots().id_count_after(births);
            if sort == Sort::Stable { self.ordering.previous.reserve(slots, ids) } else { Ok(()) }
        })?;
        if let Some(lighting) = &mut self.lighting {
            times.measure(Stage::Light, || lighting.reserve())?;
        }
        let (start, reads_records) = (Instant::now(), self.lighting.is_some() || self.split.is_some());
        self.split.as_mut().map_or(Ok(()), |split| split.reserve(slots))?;
        let destination =
            sink.destination(Request { slots, size: self.view.size, renderer: self.renderer(), reads_records })?;
        assert!(
            !(reads_records && matches!(destination, Destination::Pages(_))),
            "the sink did not heed `reads_records`"
        );
        if !matches!(destination, Destination::Nowhere) {
            times.add(self.delivering_stage(), start.elapsed());
        }
        times.measure(extracting_stage(fused), || {
            self.extracted.reserve(slots)?;
            self.cpu_records.scratch(if matches!(destination, Destination::Pages(_)) { 0 } else { slots }).map(drop)
        })?;
        Ok(destination)
    }

    /// Runs every substep, but leaves the last one's move to the caller, who may fuse it with other passes.
    fn step_until_the_last_move(&mut self, fused: bool, times: &mut Times) {
        self.physics.set_step(self.clock);
        self.physics.set_touch(self.touch, &self.view, self.substeps);
        self.was_touched |= self.touch.is_some();
        for now in self.substeps.of_step(self.clock) {
            if now.index > 0 {
                self.advance(times);
                times.measure(Stage::Remove, || self.remove_marked());
            }
            if let Some(neighbours) = &mut self.neighbours {
                neighbours.interact(&mut self.store, &mut self.fluid_history, &self.physics, self.isa, times);
            }
            let Self { store, emission, physics, isa, .. } = self;
            self.over_capacity +=
                times.measure(Stage::Spawn, || spawn(store, emission, physics, *isa, now)).expect(RESERVED);
            if let Some(schedule) = self.schedule.as_mut().filter(|_| emission.has_mortals()) {
                times.measure(Stage::Expire, || schedule.add_births(store, now.step));
            }
        }
        // Where nothing can expire, no strategy has anything to do.
        if self.emission.has_mortals() {
            times.measure(Stage::Expire, || match &mut self.schedule {
                Some(schedule) => schedule.expire(&mut self.store, self.clock),
                None if fused => {}
                None => self.store.run_lanes(self.isa, Expire { step: self.clock }),
            });
        }
    }

    fn remove_marked(&mut self) {
        self.store.remove_marked();
        self.without_room += self.physics.without_room.take();
    }

    /// Whether deaths are found by reading every particle.
    pub(crate) fn scans(&self) -> bool {
        self.schedule.is_none() && self.emission.has_mortals()
    }

    fn age_and_move(&mut self, times: &mut Times) {
        times.measure(Stage::Age, || self.store.run_lanes(self.isa, Age));
        self.advance(times);
    }

    fn advance(&mut self, times: &mut Times) {
        times.measure(Stage::Move, || match self.physics.is_rich() {
            true if self.physics.is_batched() => {
                let chunks = self.store.par_lane_chunks();
                chunks.for_each(|mut chunk| self.physics.advance_batch(self.isa, &mut chunk));
            }
            true => self.store.run_lanes(self.isa, Move::<true>(&self.physics, self.isa)),
            false => self.store.run_lanes(self.isa, Move::<false>(&self.physics, self.isa)),
        });
    }

    fn extract(
        &mut self,
        destination: Destination,
        limit: usize,
        step: u32,
        fused: bool,
        times: &mut Times,
    ) -> Delivery {
        let (expire, delivering) = (self.scans().then_some(Expire { step }), self.delivering_stage());
        let Self { store, extracted, cpu_records, .. } = self;
        let (slots, is_drawn) = (Extracted::slots_for(store, 0), !matches!(destination, Destination::Nowhere));
        let (copied, pages) = match destination {
            Destination::Pages(pages) => (0, pages),
            _ => (slots, vec![(&mut cpu_records[..slots]).into()]),
        };
        let palette = times.measure(extracting_stage(fused), || {
            let palette = Palette::new(&self.looks, step, self.color_by, store);
            let job = Extraction {
                isa: self.isa,
                view: &self.view,
                palette,
                fused_with: fused.then_some(&self.physics),
                expire,
            };
            extracted.extract(store, pages, |chunk, output, staged| job.run(chunk, output, staged));
            palette
        });
        if let Some(lighting) = &mut self.lighting {
            let unlit = Unlit { store, palette, extracted, records: &mut cpu_records[..slots], step, isa: self.isa };
            times.measure(Stage::Light, || lighting.shine(&mut self.light_fit, unlit));
        }

        // These two need to know whose record is whose, which removal would obscure.
        if self.settings.sort == Sort::Stable {
            times.measure(Stage::Sort, || self.ordering.previous.identify(store.slots(), extracted));
        }
        let visible = extracted.segments().len();
        if !is_drawn || visible <= limit {
            return if is_drawn { Delivery::Drawn { copied, limit: None } } else { Delivery::Undrawn };
        }
        // Steps of a sixteenth keep the share, and so the choice, steady while the count wavers.
        let share = 16.0 / (16.0 * visible as f64 / limit as f64).ceil();
        times.measure(delivering, || self.thinning.choose(store.slots(), extracted, share));
        Delivery::Drawn { copied, limit: Some(limit) }
    }

    /// Returns how many particles were drawn.
    fn sort_and_deliver(
        &mut self,
        sink: &mut dyn Sink,
        delivery: Delivery,
        times: &mut Times,
    ) -> Result<usize, SimError> {
        let (delivering, ordering, extracted) = (self.delivering_stage(), &mut self.ordering, &self.extracted);
        let sorted = times.measure(Stage::Sort, || match self.settings.sort {
            Sort::Stable => ordering.previous.sort(&mut ordering.engine, extracted),
            sort => ordering.engine.sort(sort, self.isa, extracted.segments()).map(drop),
        });
        sorted.expect(RESERVED);
        let all = ordering.engine.order();
        let Delivery::Drawn { copied, limit } = delivery else { return Ok(0) };
        let order = limit.map_or(all, |limit| times.measure(delivering, || self.thinning.apply(all, limit)));
        let records = &self.cpu_records[..copied];
        let share = if all.is_empty() { 1.0 } else { order.len() as f32 / all.len() as f32 };
        let order =
            self.split.as_mut().map_or(order, |it| times.measure(delivering, || it.apply(order, records, &self.view)));
        let (widening, Scene { grid, blend, glow, .. }) = (share.sqrt().recip().min(MAX_WIDENING), &*self.scene);
        let style = Style { widening, opacities: self.looks.opacities, grid: *grid, blend: *blend, glow: *glow as f32 };
        let ground_light = self.lighting.as_ref().and_then(|lighting| lighting.ground.as_ref());
        let picture = Picture { records, order, style, ground_light, view: &self.view, isa: self.isa };
        sink.submit(picture, times)?;
        Ok(order.len())
    }

    fn cost(&self, times: Times, drawn: usize) -> FrameCost {
        FrameCost {
            times,
            live: self.store.len() as u64,
            visible: self.ordering.engine.order().len() as u64,
            drawn: drawn as u64,
            dropped: self.over_capacity + self.without_room,
            without_room: self.without_room,
            committed_bytes: self.store.committed_bytes() as u64,
        }
    }

    /// Advances the clock, and culls to the occupancy when the warm-up ends.
    fn end_step(&mut self) {
        self.clock += 1;
        let share = self.settings.occupancy.share();
        if self.clock == self.scene.warmup.max(1) && share < 1.0 {
            let (seed, threshold) = (self.seed(), (share * u64::MAX as f64) as u64);
            self.store.retain(|_, particle| particle.hash(seed) < threshold);
        }
    }
}
