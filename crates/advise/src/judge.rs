//! Holds a run in some layout against a run of the unchanged program.
//!
//! A compiler may round differently in another layout: it fuses multiply-adds elsewhere, and under `-ffast-math` it
//! adds in another order. A simulation amplifies that. So the first call whose floats differ must be close, and nothing
//! after it is compared.
//!
//! Bytes that were never initialised may differ between builds. So a member also agrees if a call changed it alike.

use crate::log::Digest;
use crate::runner::Transcript;

/// Relative to the magnitude of a member's numbers in all records, and of a printed number.
const RECORD_TOLERANCE: f64 = 1e-4;
const PRINTED_TOLERANCE: f64 = 1e-3;

#[derive(Debug, PartialEq)]
pub enum Difference {
    /// The functions were called in another order, or on another number of records.
    Course {
        call: usize,
    },
    /// The number of a digest.
    Member {
        call: usize,
        digest: usize,
    },
    Output {
        line: usize,
        expected: String,
        found: String,
    },
}

/// What differs between two runs of the unchanged program, and so says nothing about a layout.
#[derive(Default)]
pub struct Unsteady {
    pub digests: Vec<usize>,
    pub lines: Vec<usize>,
    /// The first call at which the course differs. Nothing is compared from there on.
    pub course: Option<usize>,
}

#[derive(Default)]
pub struct Ruling {
    pub differences: Vec<Difference>,
    pub rounds_differently: bool,
    /// Whether any value of any member was seen to agree.
    pub has_compared: bool,
}

fn is_close(expected: Digest, found: Digest) -> bool {
    let slack = RECORD_TOLERANCE * expected.magnitude;
    slack > 0.0 && (expected.sum - found.sum).abs() <= slack && (expected.magnitude - found.magnitude).abs() <= slack
}

/// Whether two lines differ at most by the rounding of their fractions.
fn reads_alike(expected: &str, found: &str) -> bool {
    let words = |line| {
        Vec::from_iter(
            str::split(line, |it: char| !(it.is_alphanumeric() || ".-+".contains(it))).filter(|it| !it.is_empty()),
        )
    };
    let (expected, found): (Vec<&str>, Vec<&str>) = (words(expected), words(found));
    let is_alike = |(a, b): (&&str, &&str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) if a.contains('.') || b.contains('.') => {
            (x - y).abs() <= PRINTED_TOLERANCE * x.abs().max(0.1) || a == b
        }
        _ => a == b,
    };
    expected.len() == found.len() && expected.iter().zip(&found).all(is_alike)
}

pub fn rule(expected: &Transcript, found: &Transcript, unsteady: &Unsteady) -> Ruling {
    let mut ruling = Ruling::default();
    for (call, (ours, theirs)) in
        expected.log.calls.iter().zip(&found.log.calls).enumerate().take(unsteady.course.unwrap_or(usize::MAX))
    {
        if (ours.stage, ours.records) != (theirs.stage, theirs.records) {
            ruling.differences.push(Difference::Course { call });
        }
        for (digest, (&ours, &theirs)) in ours.digests.iter().zip(&theirs.digests).enumerate() {
            match () {
                _ if unsteady.digests.contains(&digest) => {}
                // A member without numbers has no hash.
                _ if ours.hash == theirs.hash => ruling.has_compared |= ours.hash != 0,
                _ if ours.change == theirs.change => ruling.has_compared |= ours.change != 0,
                _ if is_close(ours, theirs) => (ruling.rounds_differently, ruling.has_compared) = (true, true),
                _ => ruling.differences.push(Difference::Member { call, digest }),
            }
        }
        if ruling.rounds_differently || !ruling.differences.is_empty() {
            return ruling;
        }
    }
    let [ours, theirs] = [expected, found].map(|it| (it.log.calls.len(), it.log.last_word, it.log.unfinished));
    if unsteady.course.is_some() {
        return ruling;
    }
    if ours == theirs {
        let lines = |text| str::lines(text).map(Some).chain([None]);
        let pairs = lines(&expected.output).zip(lines(&found.output)).enumerate();
        let differing = pairs.filter(|(line, (a, b))| {
            a != b && !unsteady.lines.contains(line) && !a.zip(*b).is_some_and(|(a, b)| reads_alike(a, b))
        });
        ruling.differences.extend(differing.map(|(line, (a, b))| Difference::Output {
            line,
            expected: a.unwrap_or_default().into(),
            found: b.unwrap_or_default().into(),
        }));
    } else if !expected.log.is_cut_short() && !found.log.is_cut_short() {
        ruling.differences.push(Difference::Course { call: ours.0.min(theirs.0) });
    }
    ruling
}

impl Unsteady {
    /// Adds what differs between these two runs of the unchanged program.
    pub fn learn(&mut self, first: &Transcript, second: &Transcript) {
        while let differences @ [_, ..] = &rule(first, second, self).differences[..] {
            for difference in differences {
                match *difference {
                    Difference::Course { call } => self.course = Some(call),
                    Difference::Member { digest, .. } => self.digests.push(digest),
                    Difference::Output { line, .. } => self.lines.push(line),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::Log;

    /// A call for each sum, whose magnitude is 100.
    fn run(sums: &[f64], output: &str) -> Transcript {
        let call = |sum: &f64| format!("call 0 1 9 9 {0} {0} {0} {1}\n", sum.to_bits(), 100f64.to_bits());
        let log = Log::parse(&String::from_iter(sums.iter().map(call)), 0);
        Transcript { log, output: output.into(), took: Default::default(), failure: None }
    }

    #[test]
    fn rounding_is_allowed_for_and_nothing_else_is() {
        let differences = |sums, output| {
            rule(&run(&[1.0, 2.0], "e=1.5000 n=7000"), &run(sums, output), &Unsteady::default()).differences
        };
        assert_eq!(differences(&[1.0, 2.0], "e=1.5001 n=7000"), []);
        assert_eq!(differences(&[1.001, 50.0], "amplified"), []);
        assert_eq!(differences(&[1.0, 2.1], ""), [Difference::Member { call: 1, digest: 0 }]);
        assert_eq!(differences(&[1.0], ""), [Difference::Course { call: 1 }]);
        for output in ["e=1.5000 n=7001", "e=1.6000 n=7000", "e=1.5000 n=7000\nmore"] {
            assert!(matches!(differences(&[1.0, 2.0], output)[..], [Difference::Output { .. }]), "{output}");
        }
    }

    #[test]
    fn what_the_unchanged_program_does_not_repeat_is_not_held_against_a_layout() {
        let mut unsteady = Unsteady::default();
        unsteady.learn(&run(&[1.0], "at 5\nsum 1"), &run(&[3.0], "at 6\nsum 1"));
        let differences = |output| rule(&run(&[1.0], "at 5\nsum 1"), &run(&[9.0], output), &unsteady).differences.len();
        assert_eq!(["at 7\nsum 1", "at 7\nsum 2"].map(differences), [0, 1]);
    }
}
