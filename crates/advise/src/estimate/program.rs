//! The model of a pass: sum the floats that it reads, work on the sum, and fold it into what it changes.
//!
//! The arithmetic is the same, in the same order, in every layout and on every kernel, so all end with the same data.

use std::hint::black_box;
use std::ops::Range;

use stridelab_simd::{Floats, Simd, Words};

use super::arrangement::Arrangement;
use super::doubles;
use super::file::{PassModel, Scalar, Struct};
use super::strided::{MAX_STRIP_VECTORS, Strided, Use, strip_slots, strip_vectors};

/// Adjacent columns that are used in one way.
pub struct Operand {
    pub columns: Range<usize>,
    pub usage: Use,
    arithmetic: Option<Scalar>,
}

/// The work on the operands of one precision, which are those read, then those updated, then those written.
pub struct Arithmetic {
    operands: Range<usize>,
    /// Within those.
    pub updated: Range<usize>,
    /// Each is a multiplication and an addition.
    pub links: usize,
    /// Keeps the values from growing by more than a thousandth a pass.
    pub gain: f32,
}

impl Arithmetic {
    /// The two precisions share a pass's `work` by their numbers of columns.
    fn new(all: &[Operand], scalar: Scalar, work: usize) -> Self {
        let start = all.iter().position(|operand| operand.arithmetic == Some(scalar)).unwrap_or(0);
        let operands = start..start + all.iter().filter(|operand| operand.arithmetic == Some(scalar)).count();
        let own = &all[operands.clone()];
        let updated = own.partition_point(|operand| operand.usage == Use::Read)
            ..own.partition_point(|operand| operand.usage != Use::Write);
        let count = |operands: &[Operand]| operands.iter().map(|operand| operand.columns.len()).sum::<usize>();
        let (inputs, updates) = (count(&own[..updated.end]), count(&own[updated.clone()]));
        let both = count(&all[..all.partition_point(|operand| operand.arithmetic.is_some())]);
        let links = (work * count(own) / both.max(1)).saturating_sub(inputs + updates).div_ceil(2);
        Self { operands, updated, links, gain: 1e-3 / (inputs + 1) as f32 }
    }
}

pub struct Program {
    /// The floats, the doubles, and then all else.
    pub operands: Vec<Operand>,
    floats: Arithmetic,
    doubles: Arithmetic,
    pub output_bytes: usize,
}

impl Program {
    /// `are_adjacent` tells which columns may be loaded together.
    pub fn new(
        subject: &Struct,
        pass: &PassModel,
        record: &Arrangement,
        are_adjacent: impl Fn(Range<usize>) -> bool,
    ) -> Self {
        let mut operands: Vec<Operand> = Vec::new();
        for (arithmetic, max_columns) in [(Some(Scalar::F32), 4), (Some(Scalar::F64), 1), (None, usize::MAX)] {
            for usage in [Use::Read, Use::Update, Use::Write] {
                let fields = (0..pass.uses.len()).filter(|&field| {
                    pass.uses[field] == Some(usage) && subject.fields[field].arithmetic() == arithmetic
                });
                for column in fields.flat_map(|field| record.columns[field].clone()) {
                    let takes_it = |last: &&mut Operand| {
                        (last.usage, last.arithmetic, last.columns.end) == (usage, arithmetic, column)
                            && last.columns.len() < max_columns
                            && are_adjacent(last.columns.start..column + 1)
                    };
                    match operands.last_mut().filter(takes_it) {
                        Some(last) => last.columns.end += 1,
                        None => operands.push(Operand { columns: column..column + 1, usage, arithmetic }),
                    }
                }
            }
        }
        let [floats, doubles] = [Scalar::F32, Scalar::F64].map(|scalar| Arithmetic::new(&operands, scalar, pass.work));
        Self { operands, floats, doubles, output_bytes: pass.output_bytes }
    }

    /// Runs over the first `slots` of `views`, one for each operand. `key` is what other fields are changed with.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        views: &[Strided<S>],
        slots: usize,
        through_scratch: bool,
        key: u8,
        output: &mut [u8],
    ) {
        // The sums stay in registers only if their array is no longer than a strip.
        match const { strip_vectors::<S>() } {
            4 => self.run_strips::<S, 4>(simd, views, slots, through_scratch, key, output),
            8 => self.run_strips::<S, 8>(simd, views, slots, through_scratch, key, output),
            _ => self.run_strips::<S, MAX_STRIP_VECTORS>(simd, views, slots, through_scratch, key, output),
        }
    }

    #[inline(always)]
    fn run_strips<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        views: &[Strided<S>],
        slots: usize,
        through_scratch: bool,
        key: u8,
        output: &mut [u8],
    ) {
        let (floats, doubles) = (&views[self.floats.operands.clone()], &views[self.doubles.operands.clone()]);
        let first_other = floats.len() + doubles.len();
        let columns = floats[..self.floats.updated.end].iter().map(Strided::words).sum();
        let mut scratch = vec![[simd.float(0.0); VECTORS]; if through_scratch { columns } else { 0 }];
        let (mut seen, mut seen_floats, key_bytes) = (0, simd.word(0), u64::from_ne_bytes([key; 8]));
        for strip in 0..slots.div_ceil(strip_slots::<S>()) {
            views.iter().for_each(|view| view.look_ahead(strip));
            if !floats.is_empty() {
                seen_floats = seen_floats ^ self.compute(simd, floats, strip, &mut scratch);
            }
            if !doubles.is_empty() {
                doubles::compute(&self.doubles, doubles, strip);
            }
            for (view, operand) in views.iter().zip(&self.operands).skip(first_other) {
                match operand.usage {
                    Use::Read => view.each_word(
                        strip,
                        Use::Read,
                        #[inline(always)]
                        |word| {
                            seen ^= word;
                            word
                        },
                    ),
                    Use::Update => view.each_word(
                        strip,
                        Use::Update,
                        #[inline(always)]
                        |word| word ^ key_bytes,
                    ),
                    Use::Write => view.each_word(
                        strip,
                        Use::Write,
                        #[inline(always)]
                        |_| key_bytes,
                    ),
                }
            }
            if self.output_bytes > 0 {
                let bytes = self.output_bytes * strip_slots::<S>();
                output[strip * bytes..][..bytes].fill(key);
            }
        }
        black_box((seen, seen_floats, output));
    }

    /// Returns a digest of the results, so that a pass that only reads cannot be left out.
    #[inline(always)]
    fn compute<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        floats: &[Strided<S>],
        strip: usize,
        scratch: &mut [[S::Floats; VECTORS]],
    ) -> S::Words {
        /// Evaluates `$body` for each `$word` of each `$vector` of a view's strip.
        macro_rules! each {
            ($view:expr, $usage:expr, |$vector:ident, $column:pat_param, $word:ident| $body:expr) => {
                match $view.words() {
                    1 => each!(1, $view, $usage, $vector, $column, $word, $body),
                    2 => each!(2, $view, $usage, $vector, $column, $word, $body),
                    3 => each!(3, $view, $usage, $vector, $column, $word, $body),
                    _ => each!(4, $view, $usage, $vector, $column, $word, $body),
                }
            };
            ($words:literal, $view:expr, $usage:expr, $vector:ident, $column:pat_param, $word:ident, $body:expr) => {
                $view.each_vector::<$words>(
                    simd,
                    strip,
                    $usage,
                    #[inline(always)]
                    |$vector, words| {
                        for ($column, $word) in words.iter_mut().enumerate() {
                            $body;
                        }
                    },
                )
            };
        }
        let (mut sums, vectors, mut first) = ([simd.float(0.0); VECTORS], 0..strip_vectors::<S>(), 0);
        for view in &floats[..self.floats.updated.end] {
            if scratch.is_empty() {
                each!(view, Use::Read, |vector, _, word| sums[vector] = simd.apart(sums[vector] + word.as_floats()));
            } else {
                each!(view, Use::Read, |vector, column, word| scratch[first + column][vector] = word.as_floats());
                first += view.words();
            }
        }
        for column in &*scratch {
            for vector in vectors.clone() {
                sums[vector] = simd.apart(sums[vector] + column[vector]);
            }
        }
        for _ in 0..self.floats.links {
            for vector in vectors.clone() {
                sums[vector] = simd.apart(sums[vector] * simd.float(0.5) + simd.float(0.25));
            }
        }
        let mut digest = simd.word(0);
        for vector in vectors {
            sums[vector] = simd.apart(sums[vector] * simd.float(self.floats.gain));
            digest = digest ^ sums[vector].to_bits();
        }
        for view in floats[self.floats.updated.clone()].iter().rev() {
            if scratch.is_empty() {
                each!(view, Use::Update, |vector, _, word| *word =
                    simd.apart(word.as_floats() + sums[vector]).to_bits());
            } else {
                first -= view.words();
                each!(view, Use::Write, |vector, column, word| *word =
                    simd.apart(scratch[first + column][vector] + sums[vector]).to_bits());
            }
        }
        for view in &floats[self.floats.updated.end..] {
            each!(view, Use::Write, |vector, _, word| *word = (sums[vector] + simd.float(1.0)).to_bits());
        }
        digest
    }
}
