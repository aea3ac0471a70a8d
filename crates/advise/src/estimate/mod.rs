//! The quick estimate: a struct that is described by its fields, built in the store, with a model of its passes.

mod access;
mod arrangement;
pub mod declarations;
mod document;
mod doubles;
mod file;
mod program;
mod strided;
mod trial;

use std::time::{Duration, Instant};

use serde::Serialize;
use stridelab_lab::SettingTexts;
use stridelab_lab::compare::{CompareError, check_agreement};
use stridelab_measure::{Case, Comparison, Lap, Laps, Load, Machine, Progress, Ratio, Stat, Streamer};
use stridelab_memory::Budget;
use stridelab_sim::SimError;
use stridelab_sim::settings::{Cache, Key, Threads};
use stridelab_simd::{Isa, Kernel};
use stridelab_store::Layout;
use strum::VariantArray;

pub use self::file::{KEYS, Struct};
use self::trial::Trial;
use super::choice;

const FRAMES_PER_LAP: usize = 3;
/// A count that takes no more memory than this is quick, and is measured even when the time is up.
const ALWAYS_MEASURED_BYTES: usize = 16 << 20;
/// The model's ratios have been off by up to this factor against real code, so a smaller lead names no winner.
const KNOWN_ERROR: f64 = 1.45;
const EASIEST_FIRST: [Layout; 4] = [Layout::HotCold, Layout::SoaField, Layout::Soa, Layout::Aosoa16];

pub struct Advise {
    pub subject: Struct,
    pub threads: Threads,
    pub cache: Cache,
    pub duration: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub layout: Layout,
    pub isa: Isa,
}

/// The comparison of some candidates at one count, with scalar `aos` first.
#[derive(Serialize)]
pub struct Contest {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub count: usize,
    #[serde(serialize_with = "as_text")]
    pub best: Layout,
    #[serde(serialize_with = "as_text")]
    pub best_scalar: Layout,
    #[serde(skip)]
    pub candidates: Vec<Candidate>,
    /// The time of all laps, without emptying the caches, over their number.
    #[serde(skip)]
    lap_time: Duration,
}

fn as_text<S: serde::Serializer>(layout: &Layout, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(layout)
}

/// Why ten times the count was not measured.
#[derive(Clone, Copy)]
enum LeftOut {
    Memory,
    /// It would have taken this long.
    Time(Duration),
}

#[derive(Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub contest: Contest,
    /// The finalists at a tenth and at ten times the count, as far as memory and time allow.
    pub other_counts: Vec<Contest>,
    #[serde(skip)]
    left_out: Option<LeftOut>,
    pub record_bytes: usize,
    /// With the fields in falling order of alignment.
    pub reordered_bytes: usize,
    /// Of the recommended layout.
    pub rust: String,
    pub c: String,
}

impl Advise {
    pub fn run(&self, budget: &Budget, progress: &mut dyn Progress) -> Result<Advice, CompareError> {
        let (subject, count) = (&self.subject, self.subject.count);
        let start = Instant::now();
        let contest = self.contest(count, Layout::VARIANTS, self.duration.mul_f64(0.65), budget, progress)?;
        let finalists = [Layout::Soa, contest.best, contest.best_scalar];
        let (mut other_counts, mut left_out) = (Vec::new(), None);
        for (other, share) in [(count.div_ceil(10), 0.1), (count * 10, 0.25)] {
            let needed = contest.shortest_time(&finalists, other);
            let is_large = other > count && other * subject.record_bytes() > ALWAYS_MEASURED_BYTES;
            if is_large && needed > self.duration.saturating_sub(start.elapsed()) {
                left_out = Some(LeftOut::Time(needed));
                continue;
            }
            match self.contest(other, &finalists, self.duration.mul_f64(share), budget, progress) {
                Err(CompareError::Sim(_)) => left_out = Some(LeftOut::Memory),
                contest => other_counts.push(contest?),
            }
        }
        let (rust, c) = (declarations::rust(subject, contest.best), declarations::c(subject, contest.best));
        let (record_bytes, reordered_bytes) = (subject.record_bytes(), subject.reordered_bytes());
        Ok(Advice { contest, other_counts, left_out, record_bytes, reordered_bytes, rust, c })
    }

    /// Compares `aos` and these layouts, with scalar code and with SIMD.
    pub fn contest(
        &self,
        count: usize,
        layouts: &[Layout],
        duration: Duration,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<Contest, CompareError> {
        let (subject, machine) = (&self.subject, Machine::probe());
        let flush_bytes = if self.cache == Cache::Cold { machine.cache_flush_bytes(self.threads.count()) } else { 0 };
        Trial::check(subject, count, flush_bytes, budget)?;
        let mut kernels = vec![Isa::new(Kernel::Scalar).map_err(SimError::from)?, Isa::best()];
        kernels.dedup();
        let others = Layout::VARIANTS.iter().filter(|&layout| layouts.contains(layout) && *layout != Layout::Aos);
        let layouts = [&Layout::Aos].into_iter().chain(others);
        let candidates: Vec<Candidate> =
            kernels.iter().flat_map(|&isa| layouts.clone().map(move |&layout| Candidate { layout, isa })).collect();

        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.count()).build().map_err(SimError::from)?;
        let mut flusher =
            (flush_bytes > 0).then(|| Streamer::for_flushing(&machine, self.threads.count(), budget)).transpose()?;
        let mut ends: Vec<Option<(Case, Load)>> = vec![None; candidates.len()];
        let (start, mut flushing) = (Instant::now(), Duration::ZERO);
        let laps = Laps::interleave(candidates.len(), duration, progress, |case, go_on| {
            let mut trial = pool.install(|| Trial::new(subject, candidates[case], count, budget))?;
            let mut frame = || {
                flushing += flusher.as_mut().map_or(Duration::ZERO, |flusher| flusher.stream(false));
                trial.frame()
            };
            let frames = (0..FRAMES_PER_LAP).take_while(|_| go_on()).map(|_| pool.install(&mut frame));
            let lap = Lap(frames.collect::<Result<_, _>>()?);
            ends[case].get_or_insert_with(|| self.describe(candidates[case], &trial));
            Ok::<_, SimError>(lap)
        })?;
        let working = start.elapsed().saturating_sub(flushing);
        drop(flusher);
        let (cases, loads): (Vec<Case>, Vec<Load>) = ends.into_iter().flatten().unzip();
        let laps = laps.ok_or(CompareError::Stopped)?;
        check_agreement(&cases, |_| 0)?;
        let mut comparison = Comparison::new(&subject.name, &machine, Stat::P50, &subject.stage_names(), cases, laps);
        comparison.add_traffic(&machine, budget, &loads);
        let lap_time = working / (comparison.rounds * candidates.len()) as u32;
        let contest = Contest { comparison, count, best: Layout::Aos, best_scalar: Layout::Aos, candidates, lap_time };
        Ok(contest.with_winners())
    }

    fn describe(&self, Candidate { layout, isa }: Candidate, trial: &Trial) -> (Case, Load) {
        let settings = [
            (Key::Layout, layout.to_string()),
            (Key::Kernel, isa.kernel().to_string()),
            (Key::Threads, self.threads.count().to_string()),
            (Key::Cache, self.cache.to_string()),
        ];
        let case = Case {
            label: format!("{layout}, {}", isa.kernel()),
            settings: SettingTexts(settings.into()).into(),
            count: None,
            checksum: trial.checksum().to_string(),
            live: trial.store.len() as u64,
            committed_bytes: trial.store.committed_bytes() as u64,
            working_set_bytes: trial.working_set_bytes() as u64,
            touched_bytes: None,
            stages: Vec::new(),
        };
        (case, Load { threads: self.threads.count(), swept: trial.swept_bytes() })
    }
}

impl Contest {
    pub fn case_of(&self, layout: Layout, isa: Isa) -> usize {
        self.candidates.iter().position(|&other| other == Candidate { layout, isa }).expect("it took part")
    }

    /// The time of one stage in a layout, over that in `aos` with the same kernel.
    pub fn against_aos(&self, Candidate { layout, isa }: Candidate, stage: usize) -> Option<Ratio> {
        self.comparison.laps.ratio(self.case_of(layout, isa), self.case_of(Layout::Aos, isa), &[stage], Stat::P50)
    }

    /// About how long the fewest rounds of `aos` and these layouts would take at another count.
    fn shortest_time(&self, layouts: &[Layout], count: usize) -> Duration {
        let takes_part =
            |candidate: &&Candidate| candidate.layout == Layout::Aos || layouts.contains(&candidate.layout);
        let laps = Ratio::MIN_ROUNDS * self.candidates.iter().filter(takes_part).count();
        self.lap_time.mul_f64(laps as f64 * count as f64 / self.count as f64)
    }

    fn with_winners(self) -> Self {
        Self { best: self.winner(Isa::best()), best_scalar: self.winner(self.candidates[0].isa), ..self }
    }

    fn winner(&self, isa: Isa) -> Layout {
        self.leaders(isa).first().copied().unwrap_or(Layout::Aos)
    }

    /// The layouts that the model cannot tell from the fastest, if they beat `aos` by more than its error. The easiest
    /// to adopt is first.
    fn leaders(&self, isa: Isa) -> Vec<Layout> {
        let rivals = self.candidates.iter().filter(|candidate| candidate.isa == isa);
        let ratios =
            rivals.filter_map(|&rival| Some((rival.layout, self.against_aos(rival, self.comparison.total())?)));
        let mut leaders = choice::leaders(ratios, KNOWN_ERROR);
        leaders.sort_by_key(|layout| EASIEST_FIRST.iter().position(|easy| easy == layout).unwrap_or(usize::MAX));
        leaders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_winner_with_each_kernel_is_held_against_aos_with_the_same_kernel() {
        let (scalar, best) = (Isa::new(Kernel::Scalar).unwrap(), Isa::best());
        let layouts = [Layout::Aos, Layout::Soa, Layout::HotCold];
        let candidates =
            Vec::from_iter([scalar, best].iter().flat_map(|&isa| layouts.map(|layout| Candidate { layout, isa })));
        let winners = |times: [f64; 6]| {
            let laps = Laps(times.map(|time| vec![Lap(vec![vec![Some(time)]]); Ratio::MIN_ROUNDS]).into());
            let comparison =
                Comparison::new("", &Machine::probe(), Stat::P50, &["total"], vec![Case::default(); 6], laps);
            let (candidates, lap_time) = (candidates.clone(), Duration::ZERO);
            let contest =
                Contest { comparison, count: 1, best: Layout::Aos, best_scalar: Layout::Aos, candidates, lap_time };
            let Contest { best_scalar, best, .. } = contest.with_winners();
            [best_scalar, best]
        };
        // Without a vector kernel there is only one contest.
        let or_same = |alone, with_simd| [alone, if scalar == best { alone } else { with_simd }];
        assert_eq!(winners([10.0, 9.0, 5.0, 4.0, 1.0, 3.0]), or_same(Layout::HotCold, Layout::Soa));
        assert_eq!(winners([10.0, 2.0, 5.0, 1.0, 1.5, 3.0]), or_same(Layout::Soa, Layout::Aos));
    }
}
