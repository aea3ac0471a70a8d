//! The sweep that extracts: by itself, or fused with the passes before it.

use stridelab_simd::{Isa, Simd};
use stridelab_store::lanes::{ColumnSet, LaneChunk, LanePass, Lanes};

use crate::drawing::extract::{ChunkOutput, Extract, Staged};
use crate::drawing::looks::{Ageing, ColorBy, Painted, Palette, Shading, Steady};
use crate::drawing::view::View;
use crate::particle::{AGE, DEATH, LOOK, MOTION, Particle};
use crate::step::passes::{Age, Expire, Move};
use crate::step::physics::Physics;

/// What extraction needs besides the particles.
#[derive(Clone, Copy)]
pub struct Extraction<'a> {
    pub isa: Isa,
    pub view: &'a View,
    pub palette: Palette<'a>,
    /// Ages and moves the particles in the same sweep.
    pub fused_with: Option<&'a Physics>,
    /// What a fused sweep does first.
    pub expire: Option<Expire>,
}

/// The form of the sweep that a frame needs.
#[derive(Clone, Copy)]
enum Form<'a> {
    Steady,
    Ageing,
    Painted,
    Fused(&'a Physics),
    FusedExpiring(&'a Physics),
    FusedRich(&'a Physics),
}

impl<'a> Extraction<'a> {
    fn form(&self) -> Form<'a> {
        let (painted, ageing) = (self.palette.color_by != ColorBy::Scene, self.palette.looks.change_over_life());
        match self.fused_with {
            Some(physics) if painted || ageing || physics.is_rich() => Form::FusedRich(physics),
            Some(physics) if self.expire.is_some() => Form::FusedExpiring(physics),
            Some(physics) => Form::Fused(physics),
            None if painted => Form::Painted,
            None if ageing => Form::Ageing,
            None => Form::Steady,
        }
    }

    pub fn reads(&self) -> ColumnSet {
        match self.form() {
            Form::Steady => Steady::READS,
            Form::Ageing => Ageing::READS,
            Form::Painted => Painted::READS,
            Form::Fused(_) => Fused::<Steady, false>::READS,
            Form::FusedExpiring(_) => Expiring::<Fused<Steady, false>>::READS,
            Form::FusedRich(_) => Fused::<Painted, true>::READS,
        }
    }

    /// Returns how many particles were written.
    pub fn run(&self, chunk: &mut LaneChunk<Particle>, output: ChunkOutput, staged: &mut Staged) -> u32 {
        let Self { isa, view, palette, expire, .. } = *self;
        match self.form() {
            Form::Steady => chunk.run(isa, Extract::<Steady>::new(view, palette, output, staged)).finish(),
            Form::Ageing => chunk.run(isa, Extract::<Ageing>::new(view, palette, output, staged)).finish(),
            Form::Painted => chunk.run(isa, Extract::<Painted>::new(view, palette, output, staged)).finish(),
            Form::Fused(physics) => {
                let extract = Extract::<Steady>::new(view, palette, output, staged);
                chunk.run(isa, Fused(Move::<false>(physics, isa), extract)).1.finish()
            }
            Form::FusedExpiring(physics) => {
                let extract = Extract::<Steady>::new(view, palette, output, staged);
                chunk.run(isa, Expiring(expire, Fused(Move::<false>(physics, isa), extract))).1.1.finish()
            }
            // A batch needs the whole chunk, so the passes take turns on it while it is in the cache.
            Form::FusedRich(physics) if physics.is_batched() => {
                if let Some(expire) = expire {
                    chunk.run(isa, expire);
                }
                chunk.run(isa, Age);
                physics.advance_batch(isa, chunk);
                Self { fused_with: None, ..*self }.run(chunk, output, staged)
            }
            Form::FusedRich(physics) => {
                let extract = Extract::<Painted>::new(view, palette, output, staged);
                chunk.run(isa, Expiring(expire, Fused(Move::<true>(physics, isa), extract))).1.1.finish()
            }
        }
    }
}

/// Age, move and extract in one sweep.
struct Fused<'a, 'o, L, const RICH: bool>(Move<'a, RICH>, Extract<'a, 'o, L>);

impl<L: Shading, const RICH: bool> LanePass<Particle> for Fused<'_, '_, L, RICH> {
    const READS: ColumnSet = if RICH { MOTION.and(AGE).and(DEATH).and(LOOK) } else { MOTION.and(AGE).and(LOOK) };
    const WRITES: ColumnSet = MOTION.and(AGE);

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        Age.step(simd, particles);
        let position = self.0.0.advance::<S, RICH>(simd, self.0.1, particles);
        self.1.emit(simd, position, particles);
    }
}

/// Another pass, and before it in the same sweep the scan for deaths, if there is one.
struct Expiring<P>(Option<Expire>, P);

impl<P: LanePass<Particle>> LanePass<Particle> for Expiring<P> {
    const READS: ColumnSet = P::READS.and(DEATH);
    const WRITES: ColumnSet = P::WRITES;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        if let Some(expire) = &mut self.0 {
            expire.step(simd, particles);
        }
        self.1.step(simd, particles);
    }
}
