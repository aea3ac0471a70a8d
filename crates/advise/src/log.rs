//! What a timed program writes about its run, a line for each event.
//!
//! | line | means |
//! |---|---|
//! | `enter STAGE NANOSECONDS` | a timed function is entered, so long after the first was |
//! | `call STAGE NANOSECONDS RECORDS REACHED DIGEST…` | it has returned. A digest is two hashes and the bits of two `f64` |
//! | `stopped` | there have been enough frames |
//! | `missed`, `crashed` or `memory`, then addresses | the program was ended there |
//! | `threads STAGE` | a second thread has entered a timed function |
//! | `limit`, `unbounded`, `unmovable` | it did something that cannot be timed |

use std::time::Duration;

use stridelab_measure::Lap;

/// Sums up one member of all records.
#[derive(Clone, Copy, Debug)]
pub struct Digest {
    pub hash: u64,
    /// A hash of only the numbers that the call changed, and 0 if there are none.
    pub change: u64,
    /// Weighted sums of its floating-point numbers, and of their magnitudes.
    pub sum: f64,
    pub magnitude: f64,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub stage: usize,
    pub ms: f64,
    /// From the start of the first call to that of this.
    pub started: Duration,
    /// The most that the array held during the call, and in a probe run, how far into it the call reached.
    pub records: u64,
    pub reached: u64,
    pub digests: Vec<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum LastWord {
    Stopped,
    Missed,
    Crashed,
    Memory,
    Threads,
    Limit,
    /// Nothing says how many records a pointer leads to.
    Unbounded,
    /// The array is constant, or shorter than `length`.
    Unmovable,
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub calls: Vec<Call>,
    /// How many frames come before the timed ones.
    pub skip: usize,
    /// The stage that was entered and has not returned.
    pub unfinished: Option<usize>,
    /// From the first call to the start of the last.
    pub span: Duration,
    pub last_word: Option<LastWord>,
    /// The stack at the last word, innermost first.
    pub addresses: Vec<u64>,
}

impl Log {
    pub fn parse(text: &str, skip: usize) -> Self {
        let mut log = Self { skip, ..Self::default() };
        for line in text.lines() {
            let mut words = line.split(' ');
            let kind = words.next().unwrap_or_default();
            let numbers = Vec::from_iter(words.filter_map(|word| word.parse::<i128>().ok()).map(|it| it as u64));
            match (kind, &numbers[..]) {
                ("enter", &[stage, since]) => {
                    (log.unfinished, log.span) = (Some(stage as usize), Duration::from_nanos(since))
                }
                ("call", &[stage, nanoseconds, records, reached, ref digests @ ..]) => {
                    let digest = |&[hash, change, sum, magnitude]: &[u64; 4]| Digest {
                        hash,
                        change,
                        sum: f64::from_bits(sum),
                        magnitude: f64::from_bits(magnitude),
                    };
                    let digests = digests.as_chunks().0.iter().map(digest).collect();
                    log.calls.push(Call {
                        stage: stage as usize,
                        ms: nanoseconds as f64 / 1e6,
                        started: log.span,
                        records,
                        reached,
                        digests,
                    });
                    log.unfinished = None;
                }
                // Other threads may log a little more before the process ends, so reading stops at the last word.
                ("threads", &[stage]) => {
                    return Self { unfinished: Some(stage as usize), last_word: Some(LastWord::Threads), ..log };
                }
                _ => {
                    if let Ok(word) = kind.parse() {
                        return Self { last_word: Some(word), addresses: numbers, ..log };
                    }
                }
            }
        }
        log
    }

    /// Each frame's time in each stage, and in all.
    pub fn lap(&self, stages: usize) -> Lap {
        let mut frames = Vec::new();
        for calls in self.frames() {
            let times = frames.push_mut(vec![None; stages + 1]);
            for call in calls {
                [call.stage, stages].into_iter().for_each(|at| *times[at].get_or_insert(0.0) += call.ms);
            }
        }
        Lap(frames)
    }

    /// A frame starts with each call of the function that was called first.
    pub fn all_frames(&self) -> impl Iterator<Item = &[Call]> {
        self.calls.chunk_by(|_, next| next.stage != self.calls[0].stage)
    }

    /// The timed ones.
    pub fn frames(&self) -> impl Iterator<Item = &[Call]> {
        self.all_frames().skip(self.skip)
    }

    /// Whether the program was ended, and did not end by itself.
    pub fn is_cut_short(&self) -> bool {
        self.last_word == Some(LastWord::Stopped) || self.unfinished.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_other_threads_log_around_the_last_word_does_not_hide_the_stage() {
        for (text, word) in [
            ("enter 1 0\ncall 1 5 9 9\nthreads 1\n", LastWord::Threads),
            ("enter 0 0\nthreads 1\ncall 0 5 9 9\nstopped\n", LastWord::Threads),
            ("enter 1 0\ncrashed 7\ncall 1 5 9 9\n", LastWord::Crashed),
        ] {
            let log = Log::parse(text, 0);
            assert_eq!((log.unfinished, log.last_word), (Some(1), Some(word)), "{text}");
        }
    }
}
