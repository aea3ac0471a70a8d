//! Runs a pass over a chunk. The only place where instruction set, access pattern and holes meet.

use std::marker::PhantomData;
use std::ops::Range;

use super::particle::{COLUMNS, Part};
use crate::layout::pattern::{Columns, Fields, Rows, Tiles};
use crate::layout::{Access, Chunk, Marks, Pattern, Scratch, Span, View};
use crate::simd::{Floats, Isa, Job, Simd, Vec3, Words};

/// Work done to one vector of particles at a time.
///
/// A vector may hold holes. They are stepped like particles, which is cheaper than masking them and does no harm.
pub trait Pass: Sized {
    const READS: &'static [Part];
    const WRITES: &'static [Part];

    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>);
}

/// Runs `pass` over the chunk and hands it back.
pub fn sweep<T: Pass>(isa: Isa, chunk: &mut Chunk, pass: T) -> T {
    match chunk.mapping().access() {
        Access::Columns => isa.run(Direct::<T, Columns>(chunk, pass, PhantomData)),
        Access::Tiles8 => isa.run(Direct::<T, Tiles<8>>(chunk, pass, PhantomData)),
        Access::Tiles16 => isa.run(Direct::<T, Tiles<16>>(chunk, pass, PhantomData)),
        Access::Rows => isa.run(Direct::<T, Rows>(chunk, pass, PhantomData)),
        Access::Fields => isa.run(Direct::<T, Fields>(chunk, pass, PhantomData)),
        Access::Scratch => isa.run(ThroughScratch(chunk, pass)),
    }
}

/// A span for each [`Part`].
struct Spans<'a, P> {
    motion: Span<'a, P, 6>,
    position: Span<'a, P, 3>,
    age: Span<'a, P, 1>,
    death: Span<'a, P, 1>,
    look: Span<'a, P, 4>,
}

/// Evaluates `$body` with each `$span` bound to that part's span of the matching `$spans`.
macro_rules! with_span {
    ($part:expr, $($span:ident in $spans:expr),+ => $body:expr) => {
        match $part {
            Part::Motion => { $(let $span = &$spans.motion;)+ $body }
            Part::Position => { $(let $span = &$spans.position;)+ $body }
            Part::Age => { $(let $span = &$spans.age;)+ $body }
            Part::Death => { $(let $span = &$spans.death;)+ $body }
            Part::Look => { $(let $span = &$spans.look;)+ $body }
        }
    };
}

impl<'a, P: Pattern> Spans<'a, P> {
    #[inline(always)]
    fn new(view: &View<'a, COLUMNS>) -> Self {
        Self {
            motion: view.span(Part::Motion.columns().start),
            position: view.span(Part::Position.columns().start),
            age: view.span(Part::Age.columns().start),
            death: view.span(Part::Death.columns().start),
            look: view.span(Part::Look.columns().start),
        }
    }

    #[inline(always)]
    fn prefetch<S: Simd>(&self, parts: &[Part], slot: usize) {
        for &part in parts {
            with_span!(part, span in self => span.prefetch::<S>(slot + P::PREFETCH_SLOTS));
        }
    }

    #[inline(always)]
    fn copy_to<S: Simd, Q: Pattern>(&self, simd: S, target: &Spans<Q>, parts: &[Part], slot: usize) {
        for &part in parts {
            with_span!(part, from in self, to in target => to.store(simd, slot, from.load(simd, slot)));
        }
    }
}

/// One vector of particles.
pub struct Lanes<'a, 'm, S, P> {
    simd: S,
    spans: &'a Spans<'a, P>,
    marks: &'a mut Marks<'m>,
    /// In the spans, which may cover only part of the chunk.
    slot: usize,
    chunk_slot: usize,
}

#[inline(always)]
fn vec3<S: Simd>(x: S::Words, y: S::Words, z: S::Words) -> Vec3<S> {
    Vec3 { x: x.as_floats(), y: y.as_floats(), z: z.as_floats() }
}

impl<S: Simd, P: Pattern> Lanes<'_, '_, S, P> {
    /// Position and velocity.
    #[inline(always)]
    pub fn motion(&self) -> (Vec3<S>, Vec3<S>) {
        let [x, y, z, vx, vy, vz] = self.spans.motion.load(self.simd, self.slot);
        (vec3(x, y, z), vec3(vx, vy, vz))
    }

    #[inline(always)]
    pub fn set_motion(&mut self, position: Vec3<S>, velocity: Vec3<S>) {
        let (Vec3 { x, y, z }, Vec3 { x: vx, y: vy, z: vz }) = (position, velocity);
        let columns = [x.to_bits(), y.to_bits(), z.to_bits(), vx.to_bits(), vy.to_bits(), vz.to_bits()];
        self.spans.motion.store(self.simd, self.slot, columns);
    }

    #[inline(always)]
    pub fn position(&self) -> Vec3<S> {
        let [x, y, z] = self.spans.position.load(self.simd, self.slot);
        vec3(x, y, z)
    }

    #[inline(always)]
    pub fn age(&self) -> S::Floats {
        self.spans.age.load(self.simd, self.slot)[0].as_floats()
    }

    #[inline(always)]
    pub fn set_age(&mut self, age: S::Floats) {
        self.spans.age.store(self.simd, self.slot, [age.to_bits()]);
    }

    #[inline(always)]
    pub fn death(&self) -> S::Words {
        self.spans.death.load(self.simd, self.slot)[0]
    }

    /// Colour and emitter.
    #[inline(always)]
    pub fn look(&self) -> (Vec3<S>, S::Words) {
        let [red, green, blue, emitter] = self.spans.look.load(self.simd, self.slot);
        (vec3(red, green, blue), emitter)
    }

    /// The first lane's slot in the chunk.
    #[inline(always)]
    pub fn chunk_slot(&self) -> usize {
        self.chunk_slot
    }

    /// A bit for each lane that holds a particle which is not about to be removed.
    #[inline(always)]
    pub fn surviving(&self) -> u32 {
        self.marks.surviving(self.chunk_slot) & S::ALL
    }

    /// Flags the particles in these lanes for removal.
    #[inline(always)]
    pub fn flag(&mut self, lanes: u32) {
        if lanes != 0 {
            self.marks.flag(self.chunk_slot, lanes);
        }
    }
}

/// Holes are skipped in aligned groups of this many slots.
const fn group<S: Simd>() -> usize {
    if S::LANES > 8 { S::LANES } else { 8 }
}

/// Steps the slots `run` of spans that begin at the chunk's slot `base`.
#[inline(always)]
fn step_run<S: Simd, P: Pattern, T: Pass>(
    simd: S,
    pass: &mut T,
    spans: &Spans<P>,
    marks: &mut Marks,
    base: usize,
    run: Range<usize>,
) {
    for group_number in run.start / group::<S>()..run.end / group::<S>() {
        let first = group_number * group::<S>();
        spans.prefetch::<S>(T::READS, first);
        for vector in 0..group::<S>() / S::LANES {
            let slot = first + vector * S::LANES;
            pass.step(simd, &mut Lanes { simd, spans, marks, slot, chunk_slot: base + slot });
        }
    }
}

struct Direct<'a, 'c, T, P>(&'a mut Chunk<'c>, T, PhantomData<P>);

impl<T: Pass, P: Pattern> Job for Direct<'_, '_, T, P> {
    type Output = T;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> T {
        let Self(chunk, mut pass, _) = self;
        let mut rest = 0..chunk.slots();
        let (view, marks) = chunk.view::<COLUMNS>();
        let spans = Spans::<P>::new(&view);
        while let Some(run) = marks.next_run(rest.clone(), group::<S>()) {
            rest.start = run.end;
            step_run(simd, &mut pass, &spans, marks, 0, run);
        }
        pass
    }
}

/// Transposes the parts that the pass reads into a small SoA buffer, steps that, and writes back what changed.
struct ThroughScratch<'a, 'c, T>(&'a mut Chunk<'c>, T);

impl<T: Pass> Job for ThroughScratch<'_, '_, T> {
    type Output = T;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> T {
        let Self(chunk, mut pass) = self;
        let slots = chunk.slots();
        let (view, marks) = chunk.view::<COLUMNS>();
        let mut scratch = Scratch::<COLUMNS>::new();
        let columns = Spans::<Columns>::new(&scratch.view());
        for base in (0..slots).step_by(Scratch::<COLUMNS>::SLOTS) {
            let mut rest = base..slots.min(base + Scratch::<COLUMNS>::SLOTS);
            let rows = Spans::<Rows>::new(&view.part(rest.clone()));
            while let Some(run) = marks.next_run(rest.clone(), group::<S>()) {
                rest.start = run.end;
                let run = run.start - base..run.end - base;
                for slot in run.clone().step_by(S::LANES) {
                    if slot.is_multiple_of(group::<S>()) {
                        rows.prefetch::<S>(T::READS, slot);
                    }
                    rows.copy_to(simd, &columns, T::READS, slot);
                }
                step_run(simd, &mut pass, &columns, marks, base, run.clone());
                for slot in run.step_by(S::LANES) {
                    columns.copy_to(simd, &rows, T::WRITES, slot);
                }
            }
        }
        pass
    }
}
