//! Which of a program's frames are timed: those in which its array is near its largest.

use serde::Serialize;

use crate::log::{Call, Log};

/// A frame is near the largest if it has this share of its records.
const NEAR: f64 = 0.9;
const MAX_FRAMES: usize = 2000;
/// Each lap must run through the frames before the stretch, so the first stretch of this length is taken.
const ENOUGH_FRAMES: usize = 30;
/// A smaller rise of the count is no growth.
const GROWTH: f64 = 1.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Stretch {
    /// How many frames come before it.
    pub skip: usize,
    /// The most that a lap may time.
    #[serde(skip)]
    pub frames: usize,
    /// How many frames the probe run saw, and the most records in any.
    pub probed_frames: usize,
    pub probed_records: u64,
    /// Whether the program would have gone on after those.
    pub was_cut_short: bool,
    /// Whether the count of records still rose in the last of them.
    pub is_growing: bool,
}

impl Stretch {
    /// All the frames of a generated program.
    pub fn whole(frames: usize, records: usize) -> Self {
        Self { frames, probed_frames: frames, probed_records: records as u64, ..Self::default() }
    }

    /// From the probe run. The user's `skip` overrides the choice.
    pub fn new(log: &Log, skip: Option<usize>) -> Self {
        let most = |calls: &[Call], of: fn(&Call) -> u64| calls.iter().map(of).max().unwrap_or(0);
        let (counts, reaches): (Vec<_>, Vec<_>) =
            log.all_frames().map(|calls| (most(calls, |it| it.records), most(calls, |it| it.reached))).unzip();
        let largest = |counts: &[u64]| counts.iter().max().copied().unwrap_or(0) as f64;
        // A pool has one length throughout, but the code reaches further into it as it fills.
        let least_count = NEAR * largest(&counts);
        let reaches = Vec::from_iter(
            counts.iter().zip(reaches).map(|(&count, reach)| (count as f64 >= least_count).then_some(reach)),
        );
        let least_reach = NEAR * reaches.iter().flatten().max().copied().unwrap_or(0) as f64;
        let near = Vec::from_iter(
            (0..counts.len()).filter(|&it| reaches[it].is_some_and(|reach| reach as f64 >= least_reach)),
        );
        let chosen = near.chunk_by(|a, b| a + 1 == *b).rev().max_by_key(|run| run.len().min(ENOUGH_FRAMES));
        let (skip, frames) = match skip {
            Some(skip) => (skip, counts.len().saturating_sub(skip)),
            None => chosen.map_or((0, 0), |run| (run[0], run.len())),
        };
        let (earlier, later) = counts.split_at(counts.len().min(skip + frames / 2));
        Self {
            skip,
            frames: frames.clamp(1, MAX_FRAMES),
            probed_frames: counts.len(),
            probed_records: largest(&counts) as u64,
            was_cut_short: log.is_cut_short(),
            is_growing: !earlier.is_empty()
                && largest(&later[later.len().saturating_sub(1)..]) > GROWTH * largest(earlier),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_long_stretch_near_the_largest_count_is_chosen() {
        let chosen = |frames: &[(usize, u64, u64)], skip| {
            let calls =
                frames.iter().map(|(times, count, reached)| format!("call 0 1 {count} {reached}\n").repeat(*times));
            let Stretch { skip, frames, is_growing, .. } =
                Stretch::new(&Log::parse(&String::from_iter(calls), 0), skip);
            (skip, frames, is_growing)
        };
        assert_eq!(chosen(&[(9, 50, 50)], None), (0, 9, false));
        assert_eq!(chosen(&[(300, 16, 16), (20, 900, 900), (5, 0, 0)], None), (300, 20, false));
        assert_eq!(chosen(&[(300, 16, 16), (20, 900, 900)], Some(7)), (7, 313, true));
        assert_eq!(chosen(&[(1, 99, 99), (1, 0, 0), (40, 95, 95), (1, 0, 0), (70, 99, 99)], None), (2, 40, false));
        assert_eq!(chosen(&[(8, 1000, 10), (3, 1000, 800)], None), (8, 3, false));
        assert_eq!(chosen(&Vec::from_iter((1..=100).map(|count| (1, count, count))), None), (89, 11, true));
    }
}
