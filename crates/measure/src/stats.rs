//! Summaries of a list of times.

use serde::Serialize;

/// The nearest-rank percentile: the least value that `percent` of all are at or below. Reorders `values`.
pub fn percentile(values: &mut [f64], percent: usize) -> Option<f64> {
    let rank = (values.len() * percent).div_ceil(100).max(1);
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    percentile(&mut values.into_iter().collect::<Vec<_>>(), 50)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Stats {
    pub mean_ms: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

impl Stats {
    /// `None` if there are no times.
    pub fn of(times_ms: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut times: Vec<f64> = times_ms.into_iter().collect();
        // Whole nanoseconds, the resolution of the times themselves.
        let mean_ms = (times.iter().sum::<f64>() / times.len() as f64 * 1e6).round() / 1e6;
        let [p50_ms, p99_ms, max_ms] = [50, 99, 100].map(|percent| percentile(&mut times, percent));
        Some(Self { mean_ms, p50_ms: p50_ms?, p99_ms: p99_ms?, max_ms: max_ms? })
    }
}

/// Which figure stands for the frames of one round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stat {
    #[default]
    P50,
    P99,
    Max,
    Mean,
}

impl Stat {
    pub fn of(self, stats: Stats) -> f64 {
        match self {
            Self::P50 => stats.p50_ms,
            Self::P99 => stats.p99_ms,
            Self::Max => stats.max_ms,
            Self::Mean => stats.mean_ms,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub low_ms: f64,
    pub high_ms: f64,
    pub frames: usize,
}

/// Equal bins from the least time to a little past p99. The last also takes whatever is slower.
pub fn histogram(times_ms: impl IntoIterator<Item = f64>) -> Vec<Bin> {
    const BINS: usize = 40;
    let mut times: Vec<f64> = times_ms.into_iter().collect();
    let Some((least, p99)) = percentile(&mut times, 0).zip(percentile(&mut times, 99)) else { return Vec::new() };
    let width = ((p99 - least) * 1.1 / BINS as f64).max(1e-6).max(least * 1e-4);
    let edge = |bin: usize| least + bin as f64 * width;
    let mut bins: Vec<Bin> =
        (0..BINS).map(|bin| Bin { low_ms: edge(bin), high_ms: edge(bin + 1), frames: 0 }).collect();
    times.iter().for_each(|time| bins[(((time - least) / width) as usize).min(BINS - 1)].frames += 1);
    bins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_in_a_hundred_moves_the_mean_and_the_max_but_not_p99() {
        let times = (0..100).map(|frame| if frame == 37 { 1000.0 } else { 10.0 });
        assert_eq!(Stats::of(times), Some(Stats { mean_ms: 19.9, p50_ms: 10.0, p99_ms: 10.0, max_ms: 1000.0 }));
        assert_eq!(Stats::of([3.0]), Some(Stats { mean_ms: 3.0, p50_ms: 3.0, p99_ms: 3.0, max_ms: 3.0 }));
        assert_eq!(Stats::of([]), None);
        assert_eq!((median([4.0, 1.0, 3.0, 2.0]), median([5.0, 1.0, 3.0])), (Some(2.0), Some(3.0)));
    }

    #[test]
    fn each_stat_of_one_to_a_hundred() {
        let stats = Stats::of((1..=100).map(f64::from)).unwrap();
        assert_eq!([Stat::P50, Stat::P99, Stat::Max, Stat::Mean].map(|stat| stat.of(stats)), [50.0, 99.0, 100.0, 50.5]);
    }

    #[test]
    fn a_histogram_reaches_past_p99_and_keeps_the_spike_in_its_last_bin() {
        let bins = histogram([[1.0; 50], [5.0; 50]].concat().into_iter().chain([900.0]));
        let filled = bins.iter().enumerate().filter(|(_, bin)| bin.frames > 0);
        assert_eq!(Vec::from_iter(filled.map(|(index, bin)| (index, bin.frames))), [(0, 50), (36, 50), (39, 1)]);
        assert!((bins[36].low_ms..bins[36].high_ms).contains(&5.0));
    }
}
